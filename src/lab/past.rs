//! A copy of the project that is moved from one past commit to the next, and stands in for the root.
//!
//! Installed dependencies may lead back to the user's checkout, as an editable install does. So
//! commands see the copy at that path too or, where the kernel refuses, the checkout is watched.

use std::path::Path;

use super::overlays::Overlays;
use super::tripwire::{Opening, Tripwire};
use super::{BYTECODE_VARIABLE, Scratch, scratch, toolchains};
use crate::error::{Error, Result};
use crate::plan::ScratchSettings;
use crate::process::{Environment, Overlay};
use crate::workspace::{Commit, Git, OriginalCheckout, Scan, TreePath, Workspace, reopen_folders};

pub(crate) struct PastCheckout<'a> {
    workspace: &'a Workspace,
    git: &'a Git,
    scan: &'a Scan,
    scratch: Scratch,
    original: OriginalCheckout,
}

impl<'a> PastCheckout<'a> {
    /// Holds only what `[scratch] copy` brings, until it is moved.
    pub(crate) fn new(
        workspace: &'a Workspace,
        git: &'a Git,
        scan: &'a Scan,
        settings: &ScratchSettings,
    ) -> Result<Self> {
        let scratch = Scratch::of_commit(workspace, None, scan, &settings.copy)?;
        let top_level = workspace.top_level();
        let can_mount = || {
            Overlays::prepare(&scratch.top_level, top_level, &[], &Environment::inherited())
                .is_ok_and(|overlays| Overlay::can_mount(&overlays.mounts))
        };
        let original = OriginalCheckout {
            top_level: top_level.to_owned(),
            files: from_top(workspace, scan.tree.entries().iter().map(|entry| &entry.path)),
            is_covered: settings.overlay != Some(false) && can_mount(),
        };
        Ok(Self { workspace, git, scan, scratch, original })
    }

    /// Holds the files of `commit`, and of the ignored ones only dependencies and what was brought.
    pub(crate) fn move_to(&self, commit: &Commit) -> Result<Workspace> {
        let Scratch { top_level, carried, .. } = &self.scratch;
        let is_spared =
            |folder: &Path| toolchains::dependency_folders().any(|name| folder.ends_with(name));
        reopen_folders(top_level, |folder| !is_spared(folder));
        self.git.check_out(commit, top_level, self.workspace.shows_no_modes(&self.scan.tree)?)?;
        let brought = from_top(self.workspace, carried);
        let brought = brought.iter().map(|path| format!("/{}", globset::escape(&path.to_string())));
        let lasting = toolchains::dependency_folders().map(str::to_owned);
        let spared = brought.chain(lasting).map(|pattern| format!("--exclude={pattern}"));
        if let Some(git) = Workspace::open(top_level)?.git() {
            git.run(["clean".to_owned(), "-ffdxq".to_owned()].into_iter().chain(spared))?;
        }

        let root = self.scratch.root();
        let mut past = Workspace::open(root)?.standing_in_for(self.original.clone());
        // An old .gitignore may not know what was brought, which is still no part of the commit.
        let ignored = past.scan(None)?.ignored;
        let is_ignored = |path: &&TreePath| ignored.iter().any(|it| path.as_path().starts_with(it));
        for path in carried.iter().filter(|path| !is_ignored(path)) {
            past.leave_out(&root.join(path));
        }
        Ok(past)
    }

    /// Whether its dependencies are its own, so that others may be installed in their place.
    pub(crate) fn owns_dependencies(&self) -> bool {
        !self.scratch.carries_a_link()
    }

    /// Does `work`, and gives the files that it opened in the user's checkout although one of
    /// `commits` has another version of them.
    pub(crate) fn watching<T>(
        &self,
        commits: [&Commit; 2],
        work: impl FnOnce() -> T,
    ) -> Result<(T, Vec<TreePath>)> {
        if self.original.is_covered {
            return Ok((work(), Vec::new()));
        }
        let mut differing = Vec::new();
        for commit in commits {
            let changes = self.workspace.changes(&self.scan.tree, commit)?;
            differing.extend(from_top(self.workspace, changes.iter().map(|file| &file.path)));
        }
        differing.retain(|path| self.original.top_level.join(path).is_file());
        let tripwire = Tripwire::set(self.workspace, self.scan, &differing);
        let done = work();
        let openings = tripwire.into_iter().flat_map(Tripwire::tripped);
        Ok((done, openings.map(|(Opening::Of(file) | Opening::FarFrom(file))| file).collect()))
    }
}

fn from_top<'a>(
    workspace: &Workspace,
    paths: impl IntoIterator<Item = &'a TreePath>,
) -> Vec<TreePath> {
    let from_top = |path| TreePath::parse(workspace.root_from_top().join(path));
    paths.into_iter().filter_map(from_top).collect()
}

/// Keeps a command that starts in `cwd`, below `top_level`, away from the user's checkout.
///
/// The overlays take the place of `usual`, and keep the first of those, which covers the stand-in.
pub(super) fn keep_from(
    original: &OriginalCheckout,
    top_level: &Path,
    cwd: &Path,
    usual: &[Overlay],
    env: &mut Environment,
) -> Result<Option<Overlays>> {
    let prepare = || Overlays::prepare(top_level, &original.top_level, &original.files, env);
    let overlays = original.is_covered.then(prepare).transpose();
    let mut overlays = overlays.map_err(Error::io("cover", &original.top_level))?;
    overlays.iter_mut().for_each(|overlays| overlays.mounts.extend(usual.first().cloned()));
    scratch::redirect(env, &original.top_level, top_level);
    toolchains::keep_builds_apart(env, &original.top_level, top_level, cwd);
    // Bytecode stays beside its source, and goes with each move.
    env.set(BYTECODE_VARIABLE, "");
    Ok(overlays)
}
