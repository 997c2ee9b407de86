//! What a job left at `$PROOFGATE_COVERAGE`.

use std::fmt;
use std::path::{Path, PathBuf};

use crate::workspace::TempFolder;

/// A file or a folder, which lasts as long as this value. Most runs in copies never look at it.
pub(crate) struct CoverageOutput {
    path: PathBuf,
    /// The job's own folder, unless it used the lab's.
    _folder: Option<TempFolder>,
}

impl CoverageOutput {
    /// `None` if nothing is at `path`.
    pub(super) fn at(path: PathBuf, folder: Option<TempFolder>) -> Option<Self> {
        path.symlink_metadata().is_ok().then_some(Self { path, _folder: folder })
    }

    pub(crate) fn path(&self) -> &Path {
        &self.path
    }
}

impl fmt::Debug for CoverageOutput {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.path.fmt(f)
    }
}
