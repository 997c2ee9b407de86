//! Linux.

mod mounts;

pub(crate) use mounts::masks_below;
