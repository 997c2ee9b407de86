//! Keeps a run in a copy from doing harm. It runs programs that nobody wrote: old code under new
//! tests, altered code and old commits.

mod own_home;
mod refusal;
mod tools;

use std::path::{Path, PathBuf};
use std::sync::{LazyLock, Mutex, PoisonError};

use super::Job;
use super::launch::Site;
use crate::error::{Error, Result};
use crate::os::{self, Confinement, Confiner, Servers};
use crate::plan::ScratchSettings;
use crate::process::Environment;
use crate::workspace::{Workspace, real_home};
use own_home::OwnHomes;
pub(crate) use refusal::Refusal;
pub(crate) use tools::PrivateCaches;
pub(super) use tools::cache_folders;

static CONFINER: LazyLock<Option<Confiner>> = LazyLock::new(Confiner::find);

/// How well the runs in copies are confined.
#[derive(Clone, Copy)]
pub(crate) enum Protection {
    Confined(&'static Confiner),
    /// The plan allows writes anywhere.
    TurnedOff,
    /// The system cannot confine a command.
    Unavailable,
}

pub(super) struct Limits {
    /// The checkout and the home folder. A temporary folder that holds one of them cannot be written.
    precious: Vec<PathBuf>,
    /// `[scratch] writable`.
    allowed: Vec<PathBuf>,
    altered_code_has_network: bool,
    /// What was refused to runs that passed all the same, such as a tool's own log.
    harmless: Mutex<Vec<Refusal>>,
    pub(super) own_homes: OwnHomes,
}

impl Limits {
    pub(super) fn new(workspace: &Workspace, settings: &ScratchSettings) -> Self {
        let home = real_home();
        let place = |text: &String| match (Path::new(text).strip_prefix("~"), &home) {
            (Ok(below), Some(home)) => home.join(below),
            _ => workspace.root().join(text),
        };
        let allowed = settings.writable.iter().map(place).collect();
        let precious = [workspace.checkout().to_owned()].into_iter().chain(home).collect();
        Self {
            precious,
            allowed,
            altered_code_has_network: settings.network,
            harmless: Mutex::default(),
            own_homes: OwnHomes::default(),
        }
    }

    pub(super) fn protection(&self) -> Protection {
        if self.allowed.iter().any(|path| path == Path::new("/")) {
            return Protection::TurnedOff;
        }
        CONFINER.as_ref().map_or(Protection::Unavailable, Protection::Confined)
    }

    /// Whether no run in a copy can write to `checkout`, so that its files may be lent.
    pub(super) fn protects(&self, checkout: &Path) -> bool {
        matches!(self.protection(), Protection::Confined(_))
            && !real(&self.allowed).iter().any(|allowed| checkout.starts_with(allowed))
    }

    /// Those of `files`, which lie in `checkout`, that a run can be kept from reading. `None` if that cannot be done.
    pub(super) fn unreadable(
        &self,
        checkout: &Path,
        mut files: Vec<PathBuf>,
    ) -> Option<Vec<PathBuf>> {
        let Protection::Confined(confiner) = self.protection() else { return None };
        let allowed = real(&self.allowed);
        files.retain(|file| file.is_file() && !allowed.iter().any(|it| file.starts_with(it)));
        (self.protects(checkout) && confiner.can_refuse_reading(checkout, &files)).then_some(files)
    }

    /// What mutated code can connect to although it should not.
    pub(super) fn still_reachable(&self) -> Option<String> {
        match self.protection() {
            Protection::Confined(confiner) if !self.altered_code_has_network => {
                confiner.still_reachable()
            }
            _ => None,
        }
    }

    /// Which of a run's `refusals` may have made it fail.
    pub(super) fn blame(
        &self,
        job: Job<'_>,
        refusals: Vec<Refusal>,
        has_failed: bool,
    ) -> Option<Refusal> {
        let mut harmless = self.harmless.lock().unwrap_or_else(PoisonError::into_inner);
        if has_failed {
            // In a home folder of its own, it may also have lacked a file of the user's.
            let refusal = refusals.into_iter().find(|refusal| !harmless.contains(refusal));
            return refusal.or_else(|| self.own_homes.of_job(job));
        }
        harmless.extend(refusals);
        None
    }

    /// Gives `job` places to write to in `env`, and says what it may do. `None` if it is not confined.
    pub(super) fn apply(
        &self,
        job: Job<'_>,
        site: &Site<'_>,
        report_folder: &Path,
        env: &mut Environment,
    ) -> Result<Option<(&'static Confiner, Confinement)>> {
        let system_temps = os::temp_folders();
        let temps = real(system_temps.iter().chain(&env.get("TMPDIR").map(PathBuf::from)));
        let own = vec![site.folder.to_owned(), site.temp.to_owned()];
        let mut writable = own.clone();
        match job.quarantine {
            Some(quarantine) => {
                // Jest and Node keep compiled code in the temp folder, and two suites may use one name there.
                use_temp_folder(env, site.temp);
                writable.push(quarantine.caches.lend(env).to_owned());
                quarantine.apply(env);
            }
            None => writable.extend(tools::share_caches(env, job, &site.folder.join("tools"))),
        }
        let confiner = match self.protection() {
            Protection::Confined(confiner) => confiner,
            Protection::TurnedOff => return Ok(None),
            Protection::Unavailable => {
                let home = site.temp.join("home");
                return tools::move_home(env, &home)
                    .map(|()| None)
                    .map_err(Error::io("create", &home));
            }
        };

        if self.own_homes.of_job(job).is_some() {
            let home = report_folder.join("home");
            tools::move_home(env, &home).map_err(Error::io("create", &home))?;
        }

        let holds_nothing = |temp: &PathBuf| !self.precious.iter().any(|it| it.starts_with(temp));
        writable.extend(temps.into_iter().filter(holds_nothing));
        writable.extend(site.barrier.overlays().iter().map(|overlay| overlay.covered().to_owned()));
        writable.extend(self.allowed.iter().cloned().chain([report_folder.to_owned()]));
        let writable = real(&writable);
        let can_write = |path: &Path| {
            path.canonicalize().is_ok_and(|path| writable.iter().any(|it| path.starts_with(it)))
        };
        if !can_write(Path::new(env.get("TMPDIR").unwrap_or("/tmp".as_ref()))) {
            use_temp_folder(env, site.temp);
        }
        if !system_temps.first().is_some_and(|usual| can_write(usual)) {
            tools::tell_java(env, "java.io.tmpdir", site.temp);
        }
        let servers = match job.quarantine {
            Some(_) if !self.altered_code_has_network => Servers::Own { socket_folders: own },
            _ => Servers::Any,
        };
        Ok(Some((
            confiner,
            Confinement { writable, unreadable: site.barrier.unreadable().to_vec(), servers },
        )))
    }
}

fn use_temp_folder(env: &mut Environment, folder: &Path) {
    for name in ["TMPDIR", "TMP", "TEMP"] {
        if name == "TMPDIR" || env.get(name).is_some() {
            env.set(name, folder);
        }
    }
}

/// Those of `paths` that exist, without links.
fn real<'a>(paths: impl IntoIterator<Item = &'a PathBuf>) -> Vec<PathBuf> {
    paths.into_iter().filter_map(|path| path.canonicalize().ok()).collect()
}
