//! Finds a program on PATH.

use std::ffi::OsStr;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

/// The first program called `name` in the folders of `path`, a value of PATH. Relative folders
/// start at `cwd`, and are passed over without one.
pub(crate) fn find_program(path: &OsStr, name: &str, cwd: Option<&Path>) -> Option<PathBuf> {
    let folders = std::env::split_paths(path).filter_map(|folder| match cwd {
        Some(cwd) => Some(cwd.join(folder)),
        None => folder.is_absolute().then_some(folder),
    });
    folders.map(|folder| folder.join(name)).find(|file| {
        file.metadata().is_ok_and(|it| it.is_file() && it.permissions().mode() & 0o111 != 0)
    })
}

/// The program that proofgate's own PATH leads to from any folder.
pub(crate) fn installed_program(name: &str) -> Option<PathBuf> {
    find_program(&std::env::var_os("PATH")?, name, None)
}

#[cfg(test)]
mod tests {
    use std::fs;

    use super::*;

    #[test]
    fn a_file_that_cannot_be_run_is_passed_over() {
        let root = tempfile::tempdir().unwrap();
        for (folder, mode) in [("plain", 0o644), ("bin", 0o755)] {
            let file = root.path().join(folder).join("tool");
            fs::create_dir(root.path().join(folder)).unwrap();
            fs::write(&file, "").unwrap();
            fs::set_permissions(&file, fs::Permissions::from_mode(mode)).unwrap();
        }
        let found = |cwd| find_program("plain:bin".as_ref(), "tool", cwd);
        assert_eq!(found(Some(root.path())), Some(root.path().join("bin/tool")));
        assert_eq!(found(None), None);
    }
}
