//! Linux.

mod confiner;
mod landlock_rules;
mod mounts;
pub(super) mod namespaces;
mod overlay;
mod own_network;
pub(super) mod processes;

pub(crate) use confiner::Confiner;
pub(crate) use mounts::{forbids_programs, masks_below};
pub(crate) use overlay::mount_overlays;
