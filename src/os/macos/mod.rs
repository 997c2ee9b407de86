//! macOS.

mod confiner;
pub(super) mod namespaces;
pub(super) mod processes;

use std::io;
use std::path::{Path, PathBuf};

pub(crate) use confiner::Confiner;

/// Its temporary folders allow programs.
pub(crate) fn forbids_programs(_folder: &Path) -> bool {
    false
}

pub(crate) fn mount_overlays(_folders: &[PathBuf]) -> io::Result<()> {
    Err(io::ErrorKind::Unsupported.into())
}

/// None: a sandbox mounts nothing here. It refuses the read instead.
pub(crate) fn masks_below(_folder: &Path) -> Vec<PathBuf> {
    Vec::new()
}
