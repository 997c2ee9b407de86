//! Content that no commit holds, stored by digest.
//!
//! The names are not the files' own, so that no test runner collects them from the store.

use std::collections::HashSet;
use std::ffi::OsString;
use std::fs;
use std::path::{Path, PathBuf};

use crate::digest::Digest;
use crate::error::Result;
use crate::read;
use crate::workspace::write;

const MAX_ITEM: u64 = 1 << 30;

pub(crate) struct Blobs {
    folder: PathBuf,
    /// What was put here since it was opened.
    fresh: HashSet<OsString>,
}

impl Blobs {
    pub(crate) fn new(folder: PathBuf) -> Self {
        Self { folder, fresh: HashSet::new() }
    }

    pub(crate) fn put(&mut self, bytes: &[u8]) -> Result<Digest> {
        let digest = Digest::of(bytes);
        if self.get(digest).is_none() {
            write::replace_cache(&self.folder.join(digest.to_string()), bytes)?;
        }
        self.fresh.insert(digest.to_string().into());
        Ok(digest)
    }

    pub(crate) fn get(&self, digest: Digest) -> Option<Vec<u8>> {
        let bytes = read::bytes(&self.folder.join(digest.to_string()), MAX_ITEM).ok()?;
        (Digest::of(&bytes) == digest).then_some(bytes)
    }

    pub(crate) fn folder(&self) -> &Path {
        &self.folder
    }

    /// Puts here all that `other` holds.
    pub(crate) fn put_all(&mut self, other: &Self) -> Result<()> {
        let entries = fs::read_dir(&other.folder).into_iter().flatten().flatten();
        let digests = entries.filter_map(|entry| entry.file_name().to_str()?.parse().ok());
        for bytes in digests.filter_map(|digest| other.get(digest)) {
            self.put(&bytes)?;
        }
        Ok(())
    }

    /// Removes what was not put here since it was opened.
    pub(crate) fn sweep(self) {
        let entries = fs::read_dir(&self.folder).into_iter().flatten().flatten();
        for stale in entries.filter(|entry| !self.fresh.contains(&entry.file_name())) {
            let _retried_later = fs::remove_file(stale.path());
        }
    }
}
