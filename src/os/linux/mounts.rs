//! What is mounted below a folder.

use std::ffi::OsString;
use std::fs;
use std::io;
use std::os::unix::ffi::OsStringExt;
use std::os::unix::fs::{FileTypeExt, MetadataExt};
use std::path::{Path, PathBuf};

use nix::sys::statfs::{TMPFS_MAGIC, statfs};
use nix::sys::statvfs::{FsFlags, statvfs};

pub(super) struct Mount {
    at: PathBuf,
    is_in_memory: bool,
}

/// The files and folders below `folder` that a sandbox hides by mounting something empty over them.
pub(crate) fn masks_below(folder: &Path) -> Vec<PathBuf> {
    let mounts = mounts_below(folder).unwrap_or_default();
    mounts.into_iter().filter(Mount::is_a_mask).map(|mount| mount.at).collect()
}

/// Whether `folder` lies on a `noexec` mount.
pub(crate) fn forbids_programs(folder: &Path) -> bool {
    statvfs(folder).is_ok_and(|status| status.flags().contains(FsFlags::ST_NOEXEC))
}

pub(crate) fn is_in_memory(folder: &Path) -> bool {
    statfs(folder).is_ok_and(|status| status.filesystem_type() == TMPFS_MAGIC)
}

pub(super) fn mounts_below(folder: &Path) -> io::Result<Vec<Mount>> {
    let table = fs::read("/proc/self/mountinfo")?;
    let mounts = table.split(|byte| *byte == b'\n').filter_map(Mount::parse);
    Ok(mounts.filter(|mount| mount.at != folder && mount.at.starts_with(folder)).collect())
}

impl Mount {
    /// A line such as `36 35 0:5 /null /shop/.env ro shared:2 - devtmpfs udev rw`.
    fn parse(line: &[u8]) -> Option<Self> {
        let mut fields = line.split(|byte| *byte == b' ');
        let at = unescape(fields.nth(4)?);
        let file_system = fields.skip_while(|field| *field != b"-").nth(1)?;
        Some(Self { at, is_in_memory: file_system == b"tmpfs" })
    }

    /// `/dev/null`, an empty tmpfs, or one with no permissions. A container's volume is none of these.
    fn is_a_mask(&self) -> bool {
        let Ok(status) = self.at.symlink_metadata() else { return false };
        let is_closed = status.mode() & 0o444 == 0;
        let is_empty_folder = || self.at.read_dir().is_ok_and(|mut it| it.next().is_none());
        status.file_type().is_char_device() || self.is_in_memory && (is_closed || is_empty_folder())
    }
}

/// The kernel writes a space as `\040`, and does the same to tabs, line ends and backslashes.
fn unescape(mut field: &[u8]) -> PathBuf {
    let mut path = Vec::new();
    loop {
        field = match field {
            [b'\\', a @ b'0'..=b'3', b @ b'0'..=b'7', c @ b'0'..=b'7', rest @ ..] => {
                path.push((a - b'0') << 6 | (b - b'0') << 3 | (c - b'0'));
                rest
            }
            [byte, rest @ ..] => {
                path.push(*byte);
                rest
            }
            [] => return OsString::from_vec(path).into(),
        };
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_mount_point_may_have_any_name() {
        let mount = Mount::parse(br"36 35 0:5 / /my\040shop/a\134b ro shared:2 - tmpfs none rw");
        let mount = mount.unwrap();
        assert_eq!((mount.at, mount.is_in_memory), (r"/my shop/a\b".into(), true));
        assert!(Mount::parse(b"").is_none());
    }
}
