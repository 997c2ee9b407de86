//! The files that a failed run wrote. A test that records its snapshot on the first run and passes
//! on the second has not passed on the same files.

use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use jiff::{SignedDuration, Timestamp};

use crate::error::Result;
use crate::workspace::{Tree, Workspace};

/// Files are dated by a coarser clock than processes are.
const CLOCK_TICK: SignedDuration = SignedDuration::from_millis(10);
/// Folders and files that tools write for themselves.
#[rustfmt::skip]
const TOOLS_NAMES: [&str; 17] = [
    "__pycache__", "node_modules", "site-packages", ".venv", "venv", ".tox", ".nox", ".hypothesis", "target",
    "build", "dist", ".gradle", ".next", "coverage", "htmlcov", ".nyc_output", ".proofgate",
];
const TOOLS_ENDINGS: [&str; 7] =
    ["_cache", ".cache", ".log", ".coverage", ".pyc", ".egg-info", ".tsbuildinfo"];
/// Parts of the paths in which tests keep what they expect.
const EXPECTATIONS: [&str; 6] = ["snap", "golden", "expected", "approved", "baseline", "cassette"];

pub(crate) struct Leftovers {
    root: PathBuf,
    /// Those that are part of the tree.
    visible: Vec<PathBuf>,
    /// Those that git ignores, each with the time of its last change.
    ignored: Vec<(PathBuf, Timestamp)>,
}

impl Leftovers {
    /// What was written since `start`, when the files were the tree `before`.
    pub(crate) fn since(workspace: &Workspace, before: &Tree, start: Timestamp) -> Result<Self> {
        let (root, after) = (workspace.root(), workspace.scan(Some(before))?);
        let is_recent = |time: &Timestamp| time.duration_since(start) >= -CLOCK_TICK;
        let changed = after.tree.changes_since(before).into_iter();
        let visible = changed
            .map(|file| file.path.as_path().to_owned())
            .filter(|path| !is_a_tools(path))
            .filter(|path| changed_at(&root.join(path)).is_none_or(|time| is_recent(&time)))
            .collect();
        let from_root = |path: &Path| path.strip_prefix(root).unwrap_or(path).to_owned();
        let mut ignored = Vec::new();
        for top in &after.ignored {
            let walk = walkdir::WalkDir::new(root.join(top)).follow_root_links(false).into_iter();
            let entries = walk.filter_entry(|entry| !is_a_tools(&from_root(entry.path())));
            for file in entries.flatten().filter(|entry| entry.file_type().is_file()) {
                let time = changed_at(file.path()).filter(is_recent);
                ignored.extend(time.map(|time| (from_root(file.path()), time)));
            }
        }
        Ok(Self { root: root.to_owned(), visible, ignored })
    }

    /// After a retry, those that may be why it passed. An ignored file that each run writes anew,
    /// such as `test.db`, is only output.
    pub(crate) fn that_may_decide(&self) -> Vec<String> {
        let may_decide = |(path, then): &&(PathBuf, Timestamp)| {
            let name = path.to_string_lossy().to_lowercase();
            changed_at(&self.root.join(path))
                .is_some_and(|now| now == *then || EXPECTATIONS.iter().any(|it| name.contains(it)))
        };
        let ignored = self.ignored.iter().filter(may_decide).map(|(path, _)| path);
        self.visible.iter().chain(ignored).map(|path| path.display().to_string()).collect()
    }
}

fn is_a_tools(path: &Path) -> bool {
    path.iter().filter_map(|name| name.to_str()).any(|name| {
        TOOLS_NAMES.contains(&name) || TOOLS_ENDINGS.iter().any(|ending| name.ends_with(ending))
    })
}

fn changed_at(path: &Path) -> Option<Timestamp> {
    let status = path.symlink_metadata().ok()?;
    Timestamp::new(status.ctime(), status.ctime_nsec().try_into().ok()?).ok()
}
