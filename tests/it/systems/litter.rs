//! Files that Finder and sandboxes leave in a project.

use std::fs::{self, Permissions};
use std::os::unix::fs::PermissionsExt;

use super::*;

const FINDER: &[u8] = b"\0\0\0\x01Bud1\0\0\x10\0";

fn plant(repo: &Repo, path: &str, content: &str) {
    fs::set_permissions(repo.write(path, content).path(path), Permissions::from_mode(0o444))
        .unwrap();
}

#[test]
fn placeholders_may_come_and_go() {
    let repo = fixed_calc(&[]);
    let placeholders = [".bashrc", ".gitmodules", ".claude/skills", "tests/.vscode"];
    placeholders.iter().for_each(|path| plant(&repo, path, ""));
    repo.run(RUN_TESTS).exits(0);
    repo.run(["run", "--base", "main"]).exits(0);
    placeholders.iter().for_each(|path| _ = repo.remove(path));
    verify_claim(&repo).exits(0);
}

#[test]
fn finders_files_stop_no_claim_and_no_closeout() {
    let repo = fixed_calc(&[]);
    repo.commit().run(RUN_TESTS).exits(0);
    repo.write("tests/.DS_Store", FINDER).write("deploy/.DS_Store", FINDER);
    repo.write("._calc.sh", b"\0\x05\x16\x07\0\x02\0\0");
    verify_claim(&repo).exits(0);
    assert!(repo.json(["run", "--warn-unstaged"]).exits(0).warnings().is_empty());
    repo.run(["closeout", "--base", "main"]).exits(0);
}

#[test]
fn litter_beside_the_root_is_no_change_either() {
    let repo = Repo::new();
    let plan = "[node.a]\nevidence = 'It holds'\npositive = 'ls'\nnegative = 'test -e absent'";
    repo.write("api/proofgate.toml", plan).commit().write(".DS_Store", FINDER);
    plant(&repo, ".zshrc", "");
    repo.run(["-C", "api", "closeout"]).exits(0);
    repo.write("notes", "")
        .run(["-C", "api", "closeout"])
        .exits(1)
        .says("notes (outside the root)");
}

#[test]
fn what_only_looks_like_litter_is_in_the_tree() {
    let repo = fixed_calc(&[]);
    let mut before = digest(&repo);
    let mut is_a_change = |what: &str| {
        assert_ne!(std::mem::replace(&mut before, digest(&repo)), before, "{what}");
    };
    for (path, content) in [
        ("pytest.ini", ""),
        (".pytest.ini", ""),
        (".coveragerc", ""),
        ("tests/__init__.py", ""),
        (".profile", "exit 0"),
        (".DS_Store", "half() { echo 3; }"),
    ] {
        plant(&repo, path, content);
        is_a_change(path);
    }
    repo.write(".bashrc", "");
    is_a_change("a writable file");
    plant(&repo, ".zshrc", "");
    repo.git(["add", ".zshrc"]);
    is_a_change("a tracked placeholder");
    repo.write("tests/.DS_Store", FINDER).git(["add", "tests/.DS_Store"]);
    is_a_change("a tracked .DS_Store");
}
