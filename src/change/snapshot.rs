//! The files at a moment that no commit records, such as the start of an agent's session.
//!
//! A snapshot is HEAD, the tree's list of digests, and a copy of the few files that differ from
//! HEAD. That is enough to build the files again when a failure asks for it.

use std::collections::HashSet;
use std::ffi::OsStr;
use std::os::unix::ffi::{OsStrExt, OsStringExt};
use std::path::Path;

use serde::{Deserialize, Serialize};

use crate::digest::Digest;
use crate::error::{Code, Problem, Result};
use crate::read;
use crate::store::Blobs;
use crate::workspace::{Commit, Entry, Globs, Kind, Scan, Tree, TreePath, Workspace};

/// The most uncommitted content that one snapshot keeps.
const MAX_KEPT: u64 = 32 << 20;

pub(crate) struct Snapshot {
    pub(crate) commit: Option<Commit>,
    pub(crate) tree: Tree,
    /// The content that the commit lacks.
    pub(crate) blobs: Blobs,
}

/// What is stored to find a snapshot again.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct SnapshotRecord {
    pub(crate) tree: Digest,
    /// The tree's manifest, among the blobs.
    manifest: Digest,
}

impl SnapshotRecord {
    /// Puts the uncommitted files in `blobs`, the `protected` ones first.
    pub(crate) fn take(
        workspace: &Workspace,
        scan: &Scan,
        protected: &Globs,
        blobs: &mut Blobs,
    ) -> Result<Self> {
        let size = |entry: &Entry| {
            workspace.root().join(&entry.path).symlink_metadata().map_or(0, |found| found.len())
        };
        let mut wanted: Vec<_> = uncommitted(workspace, &scan.tree)?
            .into_iter()
            .map(|entry| (!protected.matches(&entry.path), size(entry), entry))
            .collect();
        // Smallest first, so that what does not fit is data rather than settings or code.
        wanted.sort_by_key(|(unprotected, size, _)| (*unprotected, *size));
        let mut room = MAX_KEPT;
        for (_, size, entry) in wanted {
            if let Some(left) = room.checked_sub(size)
                && let Some(bytes) = content(workspace.root(), entry)
            {
                blobs.put(&bytes)?;
                room = left;
            }
        }
        Ok(Self { tree: scan.tree.digest(), manifest: blobs.put(&scan.tree.to_manifest())? })
    }

    /// `commit` is what HEAD was when the snapshot was taken.
    pub(crate) fn open(&self, commit: Option<Commit>, blobs: Blobs) -> Result<Snapshot> {
        match blobs.get(self.manifest).and_then(|bytes| Tree::from_manifest(&bytes)) {
            Some(tree) => Ok(Snapshot { commit, tree, blobs }),
            None => {
                let message =
                    format!("the session's baseline in {} is damaged", blobs.folder().display());
                Err(Problem::new(Code::StoreCorrupt, message).hint("start a new session").into())
            }
        }
    }
}

/// The files that HEAD does not have as they are.
///
/// This believes git's index, which spares hashing every file. Restoring checks each file's digest.
fn uncommitted<'a>(workspace: &Workspace, tree: &'a Tree) -> Result<Vec<&'a Entry>> {
    let Some((git, head)) = workspace.git().zip(workspace.head()) else {
        return Ok(tree.entries().iter().collect());
    };
    let listed = git.run(["diff-index", "-z", "--name-only", "--relative", head.as_str(), "--"])?;
    let touched = listed.split(|byte| *byte == 0).map(OsStr::from_bytes);
    let mut suspects: HashSet<TreePath> = touched.filter_map(TreePath::parse).collect();
    let tracked: HashSet<&TreePath> = git.tracked()?.iter().collect();
    let paths = tree.entries().iter().map(|entry| &entry.path);
    suspects.extend(paths.filter(|path| !tracked.contains(path)).cloned());
    if suspects.is_empty() {
        return Ok(Vec::new());
    }
    let changes = workspace.changes_among(tree, head, |path| suspects.contains(path))?;
    Ok(changes.iter().filter_map(|change| tree.get(&change.path)).collect())
}

/// A file's bytes, or a link's target.
fn content(root: &Path, entry: &Entry) -> Option<Vec<u8>> {
    let path = root.join(&entry.path);
    match entry.kind {
        Kind::Link => Some(path.read_link().ok()?.into_os_string().into_vec()),
        Kind::File | Kind::Executable => read::bytes(&path, MAX_KEPT).ok(),
    }
}
