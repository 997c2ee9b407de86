//! What `stat` says of a copy's files, to find out cheaply what a command did to them.

use std::collections::BTreeMap;
use std::fs::Metadata;
use std::os::unix::fs::MetadataExt;
use std::path::Path;

use super::toolchains;
use crate::workspace::{TreePath, reopen_folders};

/// By path from the top level. Installed dependencies and safe caches are left out.
#[derive(Default)]
pub(super) struct Stamps(BTreeMap<TreePath, FileStamp>);

#[derive(PartialEq, Eq)]
enum FileStamp {
    Folder,
    File { inode: u64, size: u64, modified: (i64, i64), mode: u32 },
}

/// What has happened to the files since their stamps were taken.
#[derive(Default)]
pub(super) struct Touched {
    pub(super) created: Vec<TreePath>,
    /// Written to, replaced or removed.
    pub(super) altered: Vec<TreePath>,
}

impl Stamps {
    pub(super) fn take(top_level: &Path) -> Self {
        let walk = walkdir::WalkDir::new(top_level).min_depth(1).into_iter();
        let is_stamped = |entry: &walkdir::DirEntry| {
            entry.file_name() != ".git"
                && !(entry.file_type().is_dir() && toolchains::outlasts_a_trial(entry.path()))
        };
        let stamp = |entry: walkdir::DirEntry| {
            let path = TreePath::parse(entry.path().strip_prefix(top_level).ok()?)?;
            Some((path, FileStamp::of(&entry.metadata().ok()?)))
        };
        Self(walk.filter_entry(is_stamped).flatten().filter_map(stamp).collect())
    }

    /// Reopens the folders that a command closed, which would hide its files and keep them.
    pub(super) fn touched(&self, top_level: &Path) -> Touched {
        reopen_folders(top_level, |it| !it.ends_with(".git") && !toolchains::outlasts_a_trial(it));
        let now = Self::take(top_level).0;
        let created = now.keys().filter(|path| !self.0.contains_key(path));
        let altered = self.0.iter().filter(|(path, stamp)| now.get(path) != Some(stamp));
        Touched {
            created: created.cloned().collect(),
            altered: altered.map(|(path, _)| path.clone()).collect(),
        }
    }

    /// The files, not the folders.
    pub(super) fn files(&self) -> impl Iterator<Item = &TreePath> {
        self.0.iter().filter(|(_, stamp)| **stamp != FileStamp::Folder).map(|(path, _)| path)
    }
}

impl FileStamp {
    fn of(status: &Metadata) -> Self {
        let modified = (status.mtime(), status.mtime_nsec());
        match status.is_dir() {
            true => Self::Folder,
            false => Self::File {
                inode: status.ino(),
                size: status.size(),
                modified,
                mode: status.mode(),
            },
        }
    }
}
