//! All that differs between Linux and macOS. Both give the items that are named here.

#[cfg_attr(target_os = "linux", path = "linux/mod.rs")]
#[cfg_attr(target_os = "macos", path = "macos/mod.rs")]
mod system;

pub(crate) use system::masks_below;
