//! Shows a command other files at the path of a folder, in a mount namespace of its own.
//!
//! The folder's own files show through where the others have none, and nothing is written to it.

use std::ffi::{OsStr, OsString};
use std::fs;
use std::io;
use std::os::unix::fs::symlink;
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Command, ExitCode};

use nix::sys::stat::{Mode, SFlag, mknod};

use super::tool;
use crate::digest::Digest;
use crate::os;

pub(super) const ROLE: &str = "__overlay";

/// A folder that holds all that one overlay mount needs, under names that need no escaping.
#[derive(Debug, Clone)]
pub(crate) struct Overlay {
    folder: PathBuf,
    covered: PathBuf,
}

impl Overlay {
    /// Prepares, in the new `folder`, to show the files of `shown` in front of those of `covered`.
    pub(crate) fn prepare(
        folder: PathBuf,
        covered: &Path,
        shown: Option<&Path>,
    ) -> io::Result<Self> {
        fs::create_dir_all(folder.join("writes"))?;
        fs::create_dir(folder.join("uncovered"))?;
        symlink(covered, folder.join("covered"))?;
        match shown {
            Some(shown) => symlink(shown, folder.join("shown"))?,
            None => fs::create_dir(folder.join("shown"))?,
        }
        Ok(Self { folder, covered: covered.to_owned() })
    }

    pub(crate) fn covered(&self) -> &Path {
        &self.covered
    }

    /// Leaves the file, socket or folder at `path`, below the covered folder, as it is there, but read-only.
    pub(crate) fn uncover(&self, path: &Path) -> io::Result<()> {
        let (real, mount_point) = (self.covered.join(path), self.folder.join("writes").join(path));
        let Ok(status) = real.metadata() else { return Ok(()) };
        fs::create_dir_all(mount_point.parent().unwrap_or(&self.folder))?;
        if status.is_dir() {
            fs::create_dir_all(mount_point)?
        } else {
            fs::write(mount_point, "")?
        }
        let name = Digest::of(path.as_os_str().as_encoded_bytes()).to_string();
        symlink(real, self.folder.join("uncovered").join(name))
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
        let try_once =
            || tool::output(Command::new(os::own_executable()?).args(Self::arguments(overlays)));
        try_once().is_ok_and(|output| output.status.success())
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

/// Mounts the overlays that the arguments name, and goes on in the role that follows them.
pub(super) fn serve() -> ExitCode {
    let mut arguments = std::env::args_os().skip(2);
    let folders: Vec<PathBuf> =
        arguments.by_ref().take_while(|it| it != "--").map(Into::into).collect();
    let next_role: Vec<OsString> = arguments.collect();
    let go_on = || -> io::Result<()> {
        os::mount_overlays(&folders)?;
        if next_role.is_empty() {
            return Ok(());
        }
        Err(Command::new(os::own_executable()?)
            .arg0("proofgate")
            .args(next_role)
            .current_dir("/")
            .exec())
    };
    go_on().map_or(ExitCode::FAILURE, |()| ExitCode::SUCCESS)
}
