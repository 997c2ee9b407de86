//! Keeps a run in a copy from loading the head's files by the checkout's own path.

use std::path::{Path, PathBuf};

use super::copy::{ProjectCopy, paths_within};
use super::overlays::Overlays;
use super::{Job, Lab, Trial, Variant, bytecode, past, toolchains};
use crate::conventions::Role;
use crate::error::Result;
use crate::process::Overlay;
use crate::read;
use crate::workspace::{OriginalCheckout, TreePath};

/// The longest file of tests that is searched for the checkout's path.
const MAX_TEST_FILE: u64 = 1 << 20;

pub(super) enum Barrier {
    /// The checkout's path leads to the copy.
    Overlays(Overlays),
    /// The checkout's version of the files that the job must take from the copy.
    Unreadable(Vec<PathBuf>),
    None,
}

impl Barrier {
    pub(super) fn overlays(&self) -> &[Overlay] {
        match self {
            Self::Overlays(overlays) => &overlays.mounts,
            Self::Unreadable(_) | Self::None => &[],
        }
    }

    pub(super) fn unreadable(&self) -> &[PathBuf] {
        match self {
            Self::Unreadable(files) => files,
            Self::Overlays(_) | Self::None => &[],
        }
    }

    /// Those of `files` that a traceback or a complaint names by their path in `checkout`.
    pub(super) fn named_in_output(
        &self,
        checkout: &Path,
        files: &[TreePath],
        trials: &[Trial],
    ) -> Vec<TreePath> {
        let is_named = |path: &Path| trials.iter().any(|trial| trial.log.names(path));
        if matches!(self, Self::Overlays(_)) || files.is_empty() || !is_named(checkout) {
            return Vec::new();
        }
        files.iter().filter(|file| is_named(&checkout.join(file))).cloned().collect()
    }
}

impl Lab<'_> {
    /// For a `copy` that holds `variant`, and so is not as the head in the `differing` files.
    pub(super) fn barrier(
        &self,
        copy: &ProjectCopy,
        differing: &[TreePath],
        variant: &Variant,
        job: Job<'_>,
    ) -> Result<Barrier> {
        let workspace = self.setup.workspace;
        if self.setup.plan.scratch.overlay != Some(false) && self.can_mount.get() != Some(&false) {
            let shared = self.contents()?.shared_paths(copy.dependencies);
            let env = job.node.env.environment();
            let overlays =
                Overlays::prepare(&copy.top_level, workspace.top_level(), differing, &shared, &env);
            if let Ok(mut overlays) = overlays
                && *self.can_mount.get_or_init(|| Overlay::can_mount(&overlays.mounts))
            {
                if let Some(original) = workspace.original().filter(|it| it.is_covered) {
                    overlays.put_behind(past::cover(original, &copy.top_level, &env)?);
                }
                return Ok(Barrier::Overlays(overlays));
            }
        }
        // A control is kept from the same files as the run that it speaks for, or a test that loads
        // the head's code would fail only without the change. With the head's build, that code is meant.
        let mut files = self.edited_by_commands().clone();
        files.extend(differing.iter().cloned());
        if !variant.has_the_heads_build() {
            files.extend(self.changed().iter().cloned());
        }
        let mut unreadable = loadable(workspace.top_level(), &files);
        if let Some(original) = workspace.original() {
            unreadable.extend(loadable(&original.top_level, &original.differing));
        }
        Ok(self.refusing(unreadable))
    }

    /// For a workspace that is itself a copy of `original`.
    pub(super) fn barrier_at_a_past_commit(
        &self,
        original: &OriginalCheckout,
        job: Job<'_>,
    ) -> Result<Barrier> {
        if !original.is_covered {
            return Ok(self.refusing(loadable(&original.top_level, &original.differing)));
        }
        let (top_level, env) = (self.setup.workspace.top_level(), job.node.env.environment());
        past::cover(original, top_level, &env).map(Barrier::Overlays)
    }

    fn refusing(&self, files: Vec<PathBuf>) -> Barrier {
        let unreadable = self.limits.unreadable(self.setup.workspace.checkout(), files);
        unreadable.map_or(Barrier::None, Barrier::Unreadable)
    }

    /// What may have led `jobs` to the files that they could not read: their command, a file of
    /// tests in the copy at `top_level`, or a link on PATH. A test that hides the error leaves no other sign.
    pub(super) fn way_to_unreadable_files(
        &self,
        barrier: &Barrier,
        top_level: &Path,
        jobs: &[Job<'_>],
    ) -> Option<String> {
        let (workspace, unreadable) = (self.setup.workspace, barrier.unreadable());
        if unreadable.is_empty() {
            return None;
        }
        let checkout = workspace.checkout();
        // `/app` and `/app/src` may lead to `/app/src/shop.py`, and `/app/data/rates.csv` cannot.
        let leads_there = |text: &[u8]| {
            paths_within(text, checkout).iter().any(|below| {
                let below = below.to_string_lossy();
                let below = below.split([' ', ':', ';', ')', '`']).next().unwrap_or_default();
                unreadable.iter().any(|file| file.starts_with(checkout.join(below)))
            })
        };
        if jobs.iter().any(|job| leads_there(job.command.as_bytes())) {
            return Some("its command".to_owned());
        }
        for entry in self.setup.scan.tree.entries() {
            let file = top_level.join(workspace.root_from_top()).join(&entry.path);
            if may_hold_tests(&entry.path)
                && read::bytes(&file, MAX_TEST_FILE).is_ok_and(|text| leads_there(&text))
            {
                return Some(entry.path.to_string());
            }
        }
        let env = jobs.first()?.node.env.environment();
        let folders = std::env::split_paths(env.get("PATH")?);
        let folders = folders.filter(|it| it.is_absolute() && !it.starts_with(checkout));
        let programs = folders.filter_map(|folder| folder.read_dir().ok()).flatten().flatten();
        let mut links = programs.filter(|it| it.file_type().is_ok_and(|kind| kind.is_symlink()));
        let link =
            links.find(|it| it.path().canonicalize().is_ok_and(|to| to.starts_with(checkout)))?;
        Some(format!("the link {}", link.path().display()))
    }
}

fn may_hold_tests(path: &TreePath) -> bool {
    let name = path.as_path().file_name().unwrap_or_default().to_string_lossy().to_lowercase();
    toolchains::may_be_a_source(path.as_path())
        && (Role::by_folders(&path.to_string()) == Role::Test
            || name.contains("test")
            || name.contains("spec"))
}

/// The paths below `top_level` through which a run could load the code or data of `files`.
/// Tools that are installed there look upward for `package.json`, and would fail on it.
fn loadable<'a>(top_level: &Path, files: impl IntoIterator<Item = &'a TreePath>) -> Vec<PathBuf> {
    let is_loadable = |path: &&TreePath| {
        toolchains::may_be_a_source(path.as_path()) && !path.as_path().ends_with("package.json")
    };
    let paths = files.into_iter().filter(is_loadable).map(|path| top_level.join(path));
    paths.flat_map(|path| bytecode::beside(&path).into_iter().chain([path])).collect()
}
