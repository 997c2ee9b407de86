//! What proofgate keeps between commands: logs, receipts, state, executions and caches.

mod blobs;
mod in_use;
mod lock;
mod logs;
mod output;
mod trees;

use std::ffi::OsStr;
use std::fmt;
use std::fs::{self, DirBuilder};
use std::os::unix::fs::DirBuilderExt;
use std::path::{Path, PathBuf};

use jiff::Timestamp;

use crate::digest::Digest;
use crate::error::{Code, Error, Problem, Result};
use crate::workspace::{self, Tree, Workspace, write};
pub(crate) use blobs::Blobs;
pub(crate) use in_use::InUse;
use in_use::remove_unless_in_use;
pub(crate) use lock::Lock;
pub(crate) use logs::RunLogs;
pub(crate) use output::{Output, OutputLog};

const DEFAULT_FOLDER: &str = ".proofgate";
const RECEIPTS: &str = "receipts";
/// Beside the receipts, all that proofgate keeps in a store.
const OWN_NAMES: [&str; 9] =
    [".gitignore", "cache", "ledger", "locks", "logs", "results", "sessions", "trees", "workflows"];
const KEPT_RECEIPTS: usize = 100;

/// Nothing is created until something is stored.
#[derive(Debug, Clone)]
pub(crate) struct Store {
    path: PathBuf,
}

impl Store {
    /// The store at `chosen`, else the one in `root`.
    pub(crate) fn locate(root: &Path, chosen: Option<&Path>) -> Result<Self> {
        let path = match chosen {
            Some(chosen) => {
                std::path::absolute(chosen).map_err(Error::io("use the store", chosen))?
            }
            None => root.join(DEFAULT_FOLDER),
        };
        // A commit can hold a link, and must not decide where proofgate writes.
        if chosen.is_none() && path.is_symlink() {
            let problem =
                Problem::new(Code::StoreCorrupt, format!("{} is a symbolic link", path.display()));
            return Err(problem.hint("remove it; `--store DIR` keeps the store elsewhere").into());
        }
        if path.canonicalize().is_ok_and(|real| root.starts_with(real)) {
            let problem =
                Problem::new(Code::Usage, format!("the store {} holds the root", path.display()));
            return Err(problem.hint("give `--store` a folder of its own").into());
        }
        Ok(Self { path })
    }

    /// The store of the checkout at `other`, if this is that of the one at `root`.
    pub(crate) fn beside(&self, root: &Path, other: &Path) -> Result<Self> {
        if self.path == root.join(DEFAULT_FOLDER) {
            Self::locate(other, None)
        } else {
            Ok(self.clone())
        }
    }

    /// Whether `path` is among the records of the `chosen` store, or of any store in its usual place.
    pub(crate) fn keeps(path: &Path, chosen: Option<&Path>) -> bool {
        let Some(path) = workspace::resolve(path) else { return false };
        let chosen =
            chosen.and_then(|it| it.canonicalize().ok().or_else(|| workspace::resolve(it)));
        let is_record = |name: &OsStr| RecordId::begins(name.as_encoded_bytes());
        let stores = path
            .ancestors()
            .filter(|folder| folder.ends_with(DEFAULT_FOLDER) || chosen.as_deref() == Some(folder));
        stores.filter_map(|store| path.strip_prefix(store).ok()).any(|within| {
            OWN_NAMES.iter().any(|own| within.starts_with(own))
                || within.starts_with(RECEIPTS) && within.file_name().is_some_and(is_record)
        })
    }

    pub(crate) fn path(&self) -> &Path {
        &self.path
    }

    /// Whether git tracks a file in the store. A commit could then plant what a run takes for its own cache.
    pub(crate) fn is_tracked(&self, workspace: &Workspace, tree: &Tree) -> bool {
        let Some(folder) = workspace.tree_path(&self.path) else { return false };
        let mut inside = tree
            .entries()
            .iter()
            .filter_map(|entry| entry.path.as_path().strip_prefix(&folder).ok());
        inside.any(|path| path != Path::new(".gitignore"))
    }

    /// A folder in the store, ready to be written to.
    pub(crate) fn folder(&self, name: impl AsRef<Path>) -> Result<PathBuf> {
        let folder = self.path.join(name);
        if folder.is_dir() {
            write::remove_abandoned(&folder);
        } else {
            // A folder that already holds other things must not be hidden from git.
            let is_new = fs::read_dir(&self.path)
                .map_or(true, |entries| entries.flatten().all(|it| write::is_staged(&it)));
            create_private(&self.path)?;
            if is_new {
                write::replace_cache(&self.path.join(".gitignore"), b"*\n")?;
            }
            create_private(&folder)?;
        }
        Ok(folder)
    }

    /// Where a new receipt goes. The oldest make room for it.
    pub(crate) fn new_receipt(&self) -> Result<PathBuf> {
        let folder = self.folder(RECEIPTS)?;
        prune(&folder, KEPT_RECEIPTS - 1);
        Ok(folder.join(format!("{}.json", RecordId::now())))
    }

    /// The stored receipts, newest first.
    pub(crate) fn receipts(&self) -> Vec<PathBuf> {
        records(&self.path.join(RECEIPTS))
    }
}

fn create_private(folder: &Path) -> Result<()> {
    DirBuilder::new()
        .recursive(true)
        .mode(0o700)
        .create(folder)
        .map_err(Error::io("create", folder))
}

/// A name for something stored, which sorts by time: `20260901T090000.000000Z-1f2e`.
#[derive(Debug, Clone)]
pub(crate) struct RecordId(String);

impl RecordId {
    pub(crate) fn now() -> Self {
        Self(format!(
            "{}-{:04x}",
            Timestamp::now().strftime("%Y%m%dT%H%M%S%.6fZ"),
            std::process::id() & 0xffff
        ))
    }

    fn begins(name: &[u8]) -> bool {
        name.len() >= 28
            && name[..8].iter().all(u8::is_ascii_digit)
            && name[8] == b'T'
            && name[22..24] == *b"Z-"
    }
}

impl fmt::Display for RecordId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

/// What `folder` holds under a [`RecordId`], newest first.
pub(crate) fn records(folder: &Path) -> Vec<PathBuf> {
    let entries = fs::read_dir(folder).into_iter().flatten().flatten();
    let mut names: Vec<_> = entries
        .map(|entry| entry.file_name())
        .filter(|name| RecordId::begins(name.as_encoded_bytes()))
        .collect();
    names.sort_unstable_by(|a, b| b.cmp(a));
    names.into_iter().map(|name| folder.join(name)).collect()
}

/// Removes all but the newest `kept` records of `folder`.
fn prune(folder: &Path, kept: usize) {
    remove(records(folder).into_iter().skip(kept));
}

/// Of what `folder` holds under a digest, removes all but the `kept` that were modified last.
pub(crate) fn prune_unused(folder: &Path, kept: usize) {
    let entries = fs::read_dir(folder).into_iter().flatten().flatten();
    let mut dated: Vec<_> = entries
        .filter(|entry| entry.file_name().to_string_lossy().parse::<Digest>().is_ok())
        .filter_map(|entry| Some((entry.metadata().ok()?.modified().ok()?, entry.path())))
        .collect();
    dated.sort_unstable();
    remove(dated.into_iter().rev().skip(kept).map(|(_, path)| path));
}

/// What cannot be removed waits for the next time.
fn remove(paths: impl Iterator<Item = PathBuf>) {
    for old in paths {
        if fs::remove_file(&old).is_err() {
            remove_unless_in_use(&old);
        }
    }
}
