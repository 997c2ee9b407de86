//! Files that the system or an agent's sandbox leaves in any folder. Untracked, they are no part of the tree.
//!
//! It takes both the name and the form. An empty `pytest.ini` or `.coveragerc` switches the real
//! settings off, so being empty is not enough, and a `.DS_Store` may be made to hold anything.

use std::io::Read;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::{FileTypeExt, MetadataExt};
use std::path::Path;

use super::TreePath;
use crate::read;

/// The settings of shells, git, editors and agents, which no test runner reads. A sandbox keeps a
/// command from creating them by mounting `/dev/null` on an empty file of that name.
#[rustfmt::skip]
const GUARDED_SETTINGS: &[&str] = &[
    ".profile", ".bashrc", ".bash_profile", ".bash_login", ".bash_logout", ".bash_aliases",
    ".zshrc", ".zshenv", ".zprofile", ".zlogin", ".zlogout", ".ripgreprc",
    ".gitconfig", ".gitmodules", ".husky", ".vscode", ".idea",
    ".mcp.json", ".agents", ".claude", ".codex", ".copilot", ".cursor", ".gemini",
];

/// Whether the file at `path` below `root` is such a file, unless git tracks it.
pub(super) fn is_litter(root: &Path, path: &TreePath) -> bool {
    let name = path.as_path().file_name().unwrap_or_default().as_bytes();
    if name == b".DS_Store" {
        is_plain_file_starting_with(&root.join(path), b"\0\0\0\x01Bud1")
    } else if name.starts_with(b"._") {
        // AppleDouble: a file's attributes, on a disk that has no place for them.
        is_plain_file_starting_with(&root.join(path), b"\0\x05\x16\x07")
    } else {
        is_guarded(path) && is_placeholder(&root.join(path))
    }
}

/// True of `.bashrc`, `api/.vscode` and `.claude/skills`.
fn is_guarded(path: &TreePath) -> bool {
    let mut hidden_parts =
        path.as_bytes().split(|byte| *byte == b'/').filter(|it| it.starts_with(b"."));
    hidden_parts.any(|part| GUARDED_SETTINGS.iter().any(|name| name.as_bytes() == part))
}

/// Inside the sandbox it is the device, and outside it the read-only file beneath.
fn is_placeholder(path: &Path) -> bool {
    path.symlink_metadata().is_ok_and(|status| {
        let is_mount_point = status.is_file() && status.len() == 0 && status.mode() & 0o333 == 0;
        is_mount_point || status.file_type().is_char_device()
    })
}

fn is_plain_file_starting_with<const N: usize>(path: &Path, magic: &[u8; N]) -> bool {
    let mut start = [0; N];
    path.symlink_metadata().is_ok_and(|status| status.is_file())
        && read::open(path).and_then(|mut file| file.read_exact(&mut start)).is_ok()
        && start == *magic
}
