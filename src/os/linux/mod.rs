//! Linux.

mod mounts;
pub(super) mod namespaces;
pub(super) mod processes;

pub(crate) use mounts::masks_below;
