//! Linux.

mod confiner;
mod landlock_rules;
mod mounts;
pub(super) mod namespaces;
mod overlay;
mod own_network;
pub(super) mod processes;

use std::path::PathBuf;

pub(crate) use confiner::Confiner;
pub(crate) use mounts::{forbids_programs, is_in_memory, masks_below};
pub(crate) use overlay::mount_overlays;

/// Where programs write whatever `TMPDIR` says. The first is the usual one.
pub(crate) fn temp_folders() -> Vec<PathBuf> {
    ["/tmp", "/var/tmp", "/dev/shm"].map(PathBuf::from).into()
}
