//! A change in a real repository, for tests.

use std::fs;
use std::process::Command;

use super::{Before, Change};
use crate::workspace::Workspace;

/// Lends `look` the change from the files `old` to the files `new`.
pub(super) fn changed<T>(
    old: &[(&str, &str)],
    new: &[(&str, &str)],
    look: impl FnOnce(&Change) -> T,
) -> T {
    let root = tempfile::tempdir().unwrap();
    let write = |files: &[(&str, &str)]| {
        for (path, text) in files {
            let path = root.path().join(path);
            fs::create_dir_all(path.parent().unwrap()).unwrap();
            fs::write(path, text).unwrap();
        }
    };
    write(old);
    for arguments in ["init -q", "add -A", "commit -q --allow-empty -m old"] {
        let mut git = Command::new("git");
        git.env_clear().env("PATH", std::env::var_os("PATH").unwrap()).current_dir(&root);
        git.args(["-c", "user.name=t", "-c", "user.email=t@example.com"]);
        assert!(git.args(arguments.split(' ')).status().unwrap().success());
    }
    old.iter().for_each(|(path, _)| fs::remove_file(root.path().join(path)).unwrap());
    write(new);
    let workspace = Workspace::open(root.path()).unwrap();
    let scan = workspace.scan(None).unwrap();
    let before = Before::from(workspace.head().cloned());
    look(&Change::since(before, &workspace, &scan).unwrap())
}
