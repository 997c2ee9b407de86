//! The folder of nightly certificates, and how many nights in a row count.

use std::cmp::Reverse;
use std::path::{Path, PathBuf};
use std::{fs, io};

use jiff::civil::Date;
use jiff::tz::Offset;
use serde::{Deserialize, Serialize};

use super::Certificate;
use crate::digest::Digest;
use crate::error::{Code, Error, Problem, Result};
use crate::plan::Trust;
use crate::receipt::{Receipt, RunPredicate};
use crate::workspace::write::{self, Access};
use crate::workspace::{Commit, Workspace};

/// Over ten years of nights.
const MAX_FILES: usize = 4096;

#[derive(Debug)]
pub(crate) struct NightlyHistory {
    folder: PathBuf,
    /// Newest first. The dates only order the files until a signature has vouched for them.
    rows: Vec<(Date, PathBuf)>,
    /// About the files that have no date to be placed by.
    pub(crate) warnings: Vec<Problem>,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) struct Streak {
    pub(crate) required: usize,
    /// Newest first. The count stops once there are enough.
    pub(crate) nights: Vec<Night>,
    /// Why there are too few.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub(super) ended_by: String,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) struct Night {
    date: Date,
    commit: Commit,
    /// The certificate's id.
    id: Digest,
}

impl Streak {
    pub(super) fn without_history(required: usize) -> Self {
        Self { required, nights: Vec::new(), ended_by: "no `--history` was given".to_owned() }
    }
}

impl NightlyHistory {
    /// Lists the `.json` files of `folder`, which need not exist yet.
    pub(crate) fn open(folder: &Path) -> Result<Self> {
        let list = || -> io::Result<Vec<PathBuf>> {
            let entries = fs::read_dir(folder)?.take(MAX_FILES + 1);
            entries.map(|entry| Ok(entry?.path())).collect()
        };
        let mut paths = match list() {
            Err(error) if error.kind() == io::ErrorKind::NotFound => Vec::new(),
            listed => listed.map_err(|source| Error::Unreadable { path: folder.into(), source })?,
        };
        if paths.len() > MAX_FILES {
            let message =
                format!("{} holds more files than the limit of {MAX_FILES}", folder.display());
            let problem = Problem::new(Code::InputTooLarge, message);
            return Err(problem.hint("move the oldest certificates out").into());
        }
        paths.retain(|path| path.extension().is_some_and(|extension| extension == "json"));
        paths.sort();

        let (mut rows, mut warnings) = (Vec::new(), Vec::new());
        for path in paths {
            match Receipt::read(&path).and_then(|receipt| receipt.statement()) {
                Ok(statement) => rows.push((date_of(&statement.predicate), path)),
                Err(error) => warnings.extend(error.problems().into_iter().map(|problem| {
                    problem.hint("it counts for no night; move it out of the history")
                })),
            }
        }
        rows.sort_by_key(|(date, _)| Reverse(*date));
        Ok(Self { folder: folder.to_owned(), rows, warnings })
    }

    /// Counts back from the day of `run`, or the day before, to the first night that does not count.
    pub(super) fn streak(
        &self,
        required: usize,
        run: &RunPredicate,
        project: &str,
        trust: &Trust,
        workspace: &Workspace,
    ) -> Result<Streak> {
        let day_before = |date: Date| date.yesterday().unwrap_or(Date::MIN);
        let today = date_of(run);
        let mut date = if self.has(today) { today } else { day_before(today) };
        let mut nights = Vec::new();
        let ended_by = loop {
            let mut rows = self.rows.iter().filter(|(its, _)| *its == date).map(|(_, path)| path);
            let fault = match (self.rows.first(), rows.next(), rows.next()) {
                _ if nights.len() >= required => break String::new(),
                (Some((newest, path)), _, _) if *newest > today => {
                    format!("{} is dated {newest}, which is in the future", path.display())
                }
                (_, None, _) => format!("there is no certificate of {date}"),
                (_, Some(one), Some(other)) => {
                    format!("{} and {} are both of {date}", one.display(), other.display())
                }
                (_, Some(path), None) => match night(path, date, run, project, trust, workspace)? {
                    Ok(night) => {
                        nights.push(night);
                        date = day_before(date);
                        continue;
                    }
                    Err(fault) => fault,
                },
            };
            break fault;
        };
        Ok(Streak { required, nights, ended_by })
    }

    /// Adds the certificate of `run` and gives its path, unless that day has one: a retry must not
    /// replace a red night.
    pub(crate) fn add(&self, run: &RunPredicate, certificate: &[u8]) -> Result<Option<PathBuf>> {
        let date = date_of(run);
        let path = self.folder.join(format!("{date}.json"));
        if self.has(date) {
            return Ok(None);
        }
        match write::create(&path, certificate, Access::Everyone) {
            // Another run has filed the day's since the folder was listed.
            Err(Error::Refused(_already_exists)) => Ok(None),
            created => created.map(|()| Some(path)),
        }
    }

    fn has(&self, date: Date) -> bool {
        self.rows.iter().any(|(its, _)| *its == date)
    }
}

/// By its start, which a schedule fixes, and not by its end, which may fall either side of midnight.
fn date_of(run: &RunPredicate) -> Date {
    Offset::UTC.to_datetime(run.started_at).date()
}

/// The night that the file at `path` vouches for, or why it does not. It is read anew and believed
/// only once its signature is: the proofs have run since the folder was listed.
fn night(
    path: &Path,
    date: Date,
    tonight: &RunPredicate,
    project: &str,
    trust: &Trust,
    workspace: &Workspace,
) -> Result<Result<Night, String>> {
    let load = || -> Result<_> {
        let receipt = Receipt::read(path)?;
        receipt.authenticate(trust)?;
        let run: RunPredicate = receipt.statement()?.predicate;
        Ok((receipt.id(), run, Certificate::of(&receipt)?))
    };
    let (id, run, certificate) = match load() {
        Ok(loaded) => loaded,
        Err(error) => return Ok(Err(error.to_string())),
    };
    let is_behind = |commit| match workspace.git().zip(tonight.commit.as_ref()) {
        Some((git, head)) => git.descends_from(head, commit),
        None => Ok(false),
    };
    let fault = match (certificate, &run.commit) {
        (None, _) => "is not a certificate".to_owned(),
        _ if date_of(&run) != date => "was replaced while the commands ran".to_owned(),
        (Some(certificate), _) if !certificate.counts_as_a_night(&run) => "is red".to_owned(),
        (Some(other), _) if other.project != project => format!("is about {}", other.project),
        _ if run.tool != tonight.tool => format!("is by {} {}", run.tool.name, run.tool.version),
        (_, Some(commit)) if is_behind(commit)? => {
            return Ok(Ok(Night { date, commit: commit.clone(), id }));
        }
        _ => "is about a commit that is not behind HEAD in this clone".to_owned(),
    };
    Ok(Err(format!("{} {fault}", path.display())))
}
