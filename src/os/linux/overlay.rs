//! Mounts the overlay that a folder describes.

use std::fs::{self, File};
use std::io;
use std::os::fd::AsRawFd;
use std::os::unix::fs::OpenOptionsExt;
use std::path::{Path, PathBuf};

use nix::mount::{MsFlags, mount};
use nix::sched::CloneFlags;
use nix::sys::statvfs::{FsFlags, statvfs};

use super::{mounts, namespaces};

const NONE: Option<&str> = None;

/// Enters a mount namespace, and mounts the overlay of each of `folders` there.
///
/// Such a folder has the links `covered` and `shown`, the folder `writes`, and in `uncovered` a link
/// to each path that stays as it is below `covered`.
pub(crate) fn mount_overlays(folders: &[PathBuf]) -> io::Result<()> {
    namespaces::enter_as_the_same_user(CloneFlags::CLONE_NEWNS)?;
    // No mount may spread to the machine.
    mount(NONE, "/", NONE, MsFlags::MS_REC | MsFlags::MS_SLAVE, NONE)?;
    folders.iter().try_for_each(|folder| mount_from(folder))
}

fn mount_from(folder: &Path) -> io::Result<()> {
    std::env::set_current_dir(folder)?;
    let covered = fs::read_link("covered")?;
    // An overlay would hide what is mounted below, such as a container's volume.
    if !mounts::mounts_below(&covered)?.is_empty() {
        return Err(io::ErrorKind::Unsupported.into());
    }
    let mut uncovered = Vec::new();
    for entry in fs::read_dir("uncovered")? {
        let path = entry?.path().read_link()?;
        let handle = File::options().read(true).custom_flags(nix::libc::O_PATH).open(&path)?;
        uncovered.push((handle, path));
    }
    // `volatile` spares a sync of the whole disk at the end, and needs a new work folder each time.
    let work = tempfile::Builder::new().prefix("work").tempdir_in(".")?.keep();
    let work = work.file_name().unwrap_or_default().display();
    let options = format!(
        "lowerdir=shown:covered,upperdir=writes,workdir={work},userxattr,index=off,volatile"
    );
    mount(Some("overlay"), &covered, Some("overlay"), MsFlags::empty(), Some(&*options))?;
    uncovered.iter().try_for_each(|(handle, path)| show_read_only(handle, path))
}

fn show_read_only(handle: &File, at: &Path) -> io::Result<()> {
    let source = format!("/proc/self/fd/{}", handle.as_raw_fd());
    mount(Some(&*source), at, NONE, MsFlags::MS_BIND, NONE)?;
    // In a user namespace, a mount must keep the restrictions that it came with.
    let (present, mut flags) = (statvfs(at)?.flags(), MsFlags::MS_RDONLY);
    flags.set(MsFlags::MS_NOSUID, present.contains(FsFlags::ST_NOSUID));
    flags.set(MsFlags::MS_NODEV, present.contains(FsFlags::ST_NODEV));
    flags.set(MsFlags::MS_NOEXEC, present.contains(FsFlags::ST_NOEXEC));
    Ok(mount(NONE, at, NONE, MsFlags::MS_BIND | MsFlags::MS_REMOUNT | flags, NONE)?)
}
