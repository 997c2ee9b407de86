//! The workspace's files as one digest.

use std::cmp::Ordering;

use serde::{Deserialize, Serialize};

use super::TreePath;
use super::oddities::Oddity;
use crate::digest::{Digest, Hasher};

pub(crate) const ALGORITHM: &str = "tree-v1";

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Kind {
    File,
    Executable,
    Link,
}

impl Kind {
    pub(crate) fn name(self) -> &'static str {
        match self {
            Self::File => "file",
            Self::Executable => "executable",
            Self::Link => "link",
        }
    }
}

#[derive(Debug, Clone)]
pub(crate) struct Entry {
    pub(crate) path: TreePath,
    pub(crate) kind: Kind,
    /// Of the content, or of a link's target.
    pub(crate) digest: Digest,
    /// Present if any later edit is sure to change it.
    pub(super) stamp: Option<Stamp>,
    /// A sandbox hides the file, so this is what HEAD has and not what can be read.
    pub(crate) is_masked: bool,
}

impl Entry {
    pub(super) fn new(path: TreePath, kind: Kind, digest: Digest) -> Self {
        Self { path, kind, digest, stamp: None, is_masked: false }
    }
}

/// What `stat` says of a file. No program can set ctime, so an edit shows even with mtime restored.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) struct Stamp {
    pub(super) inode: u64,
    pub(super) size: u64,
    pub(super) modified_ns: i64,
    pub(super) changed_ns: i64,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
pub(crate) struct FileChange {
    pub(crate) path: TreePath,
    pub(crate) kind: ChangeKind,
    /// What it was before, unless it is new or a submodule.
    #[serde(skip)]
    pub(crate) earlier_kind: Option<Kind>,
    /// The present commit, if this is a submodule that moved without a file to show it.
    #[serde(skip)]
    pub(crate) submodule_commit: Option<String>,
    /// The setting of git that made this difference, or hides it.
    #[serde(skip)]
    pub(crate) oddity: Option<Oddity>,
}

impl FileChange {
    pub(crate) fn new(path: TreePath, kind: ChangeKind, earlier_kind: Option<Kind>) -> Self {
        Self { path, kind, earlier_kind, submodule_commit: None, oddity: None }
    }
}

impl std::fmt::Display for FileChange {
    /// "src/a.py was changed".
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{} was {}", self.path, self.kind)?;
        self.oddity.map_or(Ok(()), |oddity| write!(f, " ({oddity})"))
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum ChangeKind {
    Added,
    Modified,
    Removed,
}

impl std::fmt::Display for ChangeKind {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(match self {
            Self::Added => "added",
            Self::Modified => "changed",
            Self::Removed => "removed",
        })
    }
}

#[derive(Debug, Clone)]
pub(crate) struct Tree {
    /// Sorted by path.
    entries: Vec<Entry>,
    digest: Digest,
}

impl Tree {
    pub(super) fn new(entries: Vec<Entry>) -> Self {
        let mut hasher = Hasher::default();
        encode(&entries, &mut |bytes| hasher.update(bytes));
        Self { entries, digest: hasher.finish() }
    }

    /// For `entries` that have been found equal to those of `other`.
    pub(super) fn same_as(other: &Self, entries: Vec<Entry>) -> Self {
        Self { entries, digest: other.digest }
    }

    pub(crate) fn digest(&self) -> Digest {
        self.digest
    }

    /// The bytes whose SHA-256 is the digest.
    pub(crate) fn preimage(&self) -> Vec<u8> {
        let mut preimage = Vec::new();
        encode(&self.entries, &mut |bytes| preimage.extend_from_slice(bytes));
        preimage
    }

    /// Sorted by path.
    pub(crate) fn entries(&self) -> &[Entry] {
        &self.entries
    }

    pub(crate) fn get(&self, path: &TreePath) -> Option<&Entry> {
        self.entries
            .binary_search_by(|entry| entry.path.cmp(path))
            .ok()
            .map(|index| &self.entries[index])
    }

    /// The tree that a workspace would have if it lacked the `unwanted` files.
    pub(crate) fn without(&self, unwanted: impl Fn(&TreePath) -> bool) -> Self {
        Self::new(self.entries.iter().filter(|entry| !unwanted(&entry.path)).cloned().collect())
    }

    /// The tree that a workspace would have if it had these files too.
    pub(crate) fn with(
        mut self,
        files: impl IntoIterator<Item = (TreePath, Kind, Digest)>,
    ) -> Self {
        let added = files.into_iter().map(|(path, kind, digest)| Entry::new(path, kind, digest));
        self.entries.extend(added);
        self.entries.sort_by(|a, b| a.path.cmp(&b.path));
        Self::new(self.entries)
    }

    /// The files that were written to since `earlier`, and hold what they held then.
    pub(crate) fn rewritten_since<'a>(
        &'a self,
        earlier: &'a Self,
    ) -> impl Iterator<Item = &'a TreePath> {
        let is_rewritten = |old: &&Entry| {
            self.get(&old.path)
                .is_some_and(|new| new.digest == old.digest && new.stamp != old.stamp)
        };
        earlier
            .entries
            .iter()
            .filter(|old| old.stamp.is_some())
            .filter(is_rewritten)
            .map(|old| &old.path)
    }

    /// What turned `earlier` into this tree, sorted by path.
    pub(crate) fn changes_since(&self, earlier: &Self) -> Vec<FileChange> {
        let (mut old, mut new) =
            (earlier.entries.iter().peekable(), self.entries.iter().peekable());
        let mut changes = Vec::new();
        loop {
            let order = match (old.peek(), new.peek()) {
                (None, None) => return changes,
                (Some(_), None) => Ordering::Less,
                (None, Some(_)) => Ordering::Greater,
                (Some(old), Some(new)) => old.path.cmp(&new.path),
            };
            let (old, new) = (old.next_if(|_| order.is_le()), new.next_if(|_| order.is_ge()));
            let (entry, kind) = match (old, new) {
                (Some(old), None) => (old, ChangeKind::Removed),
                (None, Some(new)) => (new, ChangeKind::Added),
                (Some(old), Some(new)) if (old.kind, old.digest) != (new.kind, new.digest) => {
                    (new, ChangeKind::Modified)
                }
                _ => continue,
            };
            changes.push(FileChange::new(entry.path.clone(), kind, old.map(|old| old.kind)));
        }
    }
}

/// Each field stands behind its length as 8 big-endian bytes.
fn encode(entries: &[Entry], emit: &mut impl FnMut(&[u8])) {
    let mut field = |bytes: &[u8]| {
        emit(&(bytes.len() as u64).to_be_bytes());
        emit(bytes);
    };
    field(ALGORITHM.as_bytes());
    for entry in entries {
        field(entry.path.as_bytes());
        field(entry.kind.name().as_bytes());
        field(&entry.digest.0);
    }
}
