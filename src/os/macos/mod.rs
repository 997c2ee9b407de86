//! macOS.

pub(super) mod namespaces;
pub(super) mod processes;

use std::path::{Path, PathBuf};

/// None: a sandbox mounts nothing here. It refuses the read instead.
pub(crate) fn masks_below(_folder: &Path) -> Vec<PathBuf> {
    Vec::new()
}
