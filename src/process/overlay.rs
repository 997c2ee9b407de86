//! Shows a command other files at the path of a folder, in a mount namespace of its own.
//!
//! The folder's own files show through where the others have none, and nothing is written to it.

use std::ffi::{OsStr, OsString};
use std::fs;
use std::io;
use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};
use std::process::Command;

use nix::sys::stat::{Mode, SFlag, mknod};

use super::tool;

pub(super) const ROLE: &str = "__overlay";

/// A folder that holds all that one overlay mount needs, under names that need no escaping.
#[derive(Debug, Clone)]
pub(crate) struct Overlay {
    folder: PathBuf,
}

impl Overlay {
    /// Prepares, in the new `folder`, to show the files of `shown` in front of those of `covered`.
    pub(crate) fn prepare(
        folder: PathBuf,
        covered: &Path,
        shown: Option<&Path>,
    ) -> io::Result<Self> {
        fs::create_dir_all(folder.join("writes"))?;
        symlink(covered, folder.join("covered"))?;
        match shown {
            Some(shown) => symlink(shown, folder.join("shown"))?,
            None => fs::create_dir(folder.join("shown"))?,
        }
        Ok(Self { folder })
    }

    /// Keeps the file or folder at `path`, below the covered folder, from showing through.
    pub(crate) fn hide(&self, path: &Path) -> io::Result<()> {
        let mark = self.folder.join("writes").join(path);
        fs::create_dir_all(mark.parent().unwrap_or(&self.folder))?;
        // To overlayfs, the character device 0 means "deleted".
        Ok(mknod(&mark, SFlag::S_IFCHR, Mode::empty(), 0)?)
    }

    /// Whether the kernel mounts these. Containers and hardened systems often refuse.
    pub(crate) fn can_mount(overlays: &[Self]) -> bool {
        let try_once = || {
            tool::output(Command::new(crate::os::own_executable()?).args(Self::arguments(overlays)))
        };
        cfg!(target_os = "linux") && try_once().is_ok_and(|output| output.status.success())
    }

    /// The arguments that make this binary mount `overlays`, and then take on the role that follows them.
    pub(super) fn arguments(overlays: &[Self]) -> Vec<OsString> {
        let folders = overlays.iter().map(|overlay| overlay.folder.as_os_str());
        [OsStr::new(ROLE)]
            .into_iter()
            .chain(folders)
            .chain([OsStr::new("--")])
            .map(Into::into)
            .collect()
    }
}

#[cfg(target_os = "linux")]
pub(super) mod stage {
    use std::ffi::OsString;
    use std::fs;
    use std::io;
    use std::os::unix::process::CommandExt;
    use std::path::Path;
    use std::process::{Command, ExitCode};

    use nix::mount::{MsFlags, mount};
    use nix::sched::{CloneFlags, unshare};
    use nix::unistd::{getegid, geteuid};

    const NONE: Option<&str> = None;

    pub(in crate::process) fn serve() -> ExitCode {
        let mut arguments = std::env::args_os().skip(2);
        let folders: Vec<OsString> = arguments.by_ref().take_while(|word| word != "--").collect();
        let next_role: Vec<OsString> = arguments.collect();
        let go_on = || -> io::Result<()> {
            enter_namespace()?;
            folders.iter().try_for_each(|folder| mount_from(Path::new(folder)))?;
            if next_role.is_empty() {
                return Ok(());
            }
            Err(Command::new(crate::os::own_executable()?)
                .arg0("proofgate")
                .args(next_role)
                .current_dir("/")
                .exec())
        };
        go_on().map_or(ExitCode::FAILURE, |()| ExitCode::SUCCESS)
    }

    fn enter_namespace() -> io::Result<()> {
        let (user, group) = (geteuid(), getegid());
        // In a user namespace, root would lose its access to the files of other users.
        if user.is_root() {
            unshare(CloneFlags::CLONE_NEWNS)?;
        } else {
            unshare(CloneFlags::CLONE_NEWNS | CloneFlags::CLONE_NEWUSER)?;
            fs::write("/proc/self/setgroups", "deny")?;
            fs::write("/proc/self/uid_map", format!("{user} {user} 1"))?;
            fs::write("/proc/self/gid_map", format!("{group} {group} 1"))?;
        }
        // No mount may spread to the machine.
        Ok(mount(NONE, "/", NONE, MsFlags::MS_REC | MsFlags::MS_SLAVE, NONE)?)
    }

    fn mount_from(folder: &Path) -> io::Result<()> {
        std::env::set_current_dir(folder)?;
        let covered = fs::read_link("covered")?;
        if holds_a_mount(&covered)? {
            return Err(io::ErrorKind::Unsupported.into());
        }
        // `volatile` spares a sync of the whole disk at the end, and needs a new work folder each time.
        let work = tempfile::Builder::new().prefix("work").tempdir_in(".")?.keep();
        let work = work.file_name().unwrap_or_default().display();
        let options = format!(
            "lowerdir=shown:covered,upperdir=writes,workdir={work},userxattr,index=off,volatile"
        );
        Ok(mount(Some("overlay"), &covered, Some("overlay"), MsFlags::empty(), Some(&*options))?)
    }

    /// An overlay would hide what is mounted below `folder`, such as a container's volume.
    fn holds_a_mount(folder: &Path) -> io::Result<bool> {
        let below = format!("{}/", folder.display()).replace(' ', "\\040");
        let mounts = fs::read("/proc/self/mountinfo")?;
        let mounts = String::from_utf8_lossy(&mounts);
        Ok(mounts
            .lines()
            .filter_map(|line| line.split(' ').nth(4))
            .any(|at| at.starts_with(&below)))
    }
}
