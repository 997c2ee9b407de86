//! All that differs between Linux and macOS. Both give the items that are named here.

mod confinement;
mod during;
mod process;
#[cfg(all(test, target_os = "linux"))]
#[path = "macos/sandbox_profile.rs"]
mod sandbox_profile;
#[cfg_attr(target_os = "linux", path = "linux/mod.rs")]
#[cfg_attr(target_os = "macos", path = "macos/mod.rs")]
mod system;

pub(crate) use confinement::{Confinement, Servers};
pub(crate) use during::During;
pub(crate) use process::Process;
pub(crate) use system::namespaces::{PathHandle, isolate, seal_namespaces};
pub(crate) use system::processes::{
    adopt_orphans, children, environment_of, keep_memory_private, own_executable, processes,
    signal_at_parents_death,
};
pub(crate) use system::{
    Confiner, forbids_programs, is_in_memory, masks_below, mount_overlays, temp_folders,
};
