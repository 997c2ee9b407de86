//! macOS.

mod confiner;
pub(super) mod namespaces;
pub(super) mod processes;
mod sandbox_profile;

use std::io;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::LazyLock;

pub(crate) use confiner::Confiner;

/// Where programs write whatever `TMPDIR` says. The first is the usual one.
pub(crate) fn temp_folders() -> Vec<PathBuf> {
    // `mktemp`, Java and Apple's compilers ask confstr(3) for these, which lie below /var/folders.
    static FOLDERS: LazyLock<Vec<PathBuf>> = LazyLock::new(|| {
        let ask = |name| {
            let said = Command::new("/usr/bin/getconf").arg(name).output().ok()?.stdout;
            Some(PathBuf::from(str::from_utf8(&said).ok()?.trim_end()))
                .filter(|it| it.is_absolute())
        };
        let users = ["DARWIN_USER_TEMP_DIR", "DARWIN_USER_CACHE_DIR"].into_iter().filter_map(ask);
        users.chain(["/tmp".into(), "/var/tmp".into()]).collect()
    });
    FOLDERS.clone()
}

/// Its temporary folders allow programs.
pub(crate) fn forbids_programs(_folder: &Path) -> bool {
    false
}

/// Its temporary folders lie on a disk.
pub(crate) fn is_in_memory(_folder: &Path) -> bool {
    false
}

pub(crate) fn mount_overlays(_folders: &[PathBuf]) -> io::Result<()> {
    Err(io::ErrorKind::Unsupported.into())
}

/// None: a sandbox mounts nothing here. It refuses the read instead.
pub(crate) fn masks_below(_folder: &Path) -> Vec<PathBuf> {
    Vec::new()
}
