//! The tree digest.

use std::ffi::OsStr;
use std::fs::{self, File};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::symlink;

use sha2::{Digest, Sha256};

use super::good;
use crate::support::{Repo, eventually, project};

fn digest(repo: &Repo) -> String {
    repo.run(["tree"]).exits(0).stdout.trim().to_owned()
}

fn paths(repo: &Repo) -> Vec<String> {
    let entries = repo.json(["tree", "--list"]).value()["entries"].as_array().unwrap().clone();
    entries.iter().map(|entry| entry["path"].as_str().unwrap().to_owned()).collect()
}

#[test]
fn the_digest_is_that_of_the_documented_bytes_with_or_without_git() {
    let mut bytes = Vec::new();
    let mut field =
        |field: &[u8]| bytes.extend([&(field.len() as u64).to_be_bytes(), field].concat());
    field(b"tree-v1");
    for (path, kind, content) in [
        ("a.txt", "file", "a\n"),
        ("bin/run", "executable", "#!/bin/sh\n\n"),
        ("link", "link", "a.txt"),
    ] {
        field(path.as_bytes());
        field(kind.as_bytes());
        field(&Sha256::digest(content));
    }
    let expected = hex::encode(Sha256::digest(&bytes));
    for repo in [Repo::new(), Repo::without_git()] {
        repo.write("a.txt", "a\n").script("bin/run", "");
        symlink("a.txt", repo.path("link")).unwrap();
        assert_eq!(digest(&repo), expected);
        assert_eq!(repo.command(["tree", "--bytes"]).output().unwrap().stdout, bytes);
    }
    assert!(
        fs::read_to_string(project("docs/reference/formats.md")).unwrap().contains(&expected),
        "{expected}"
    );
}

#[test]
fn path_kind_mode_and_content_all_count() {
    let repo = Repo::new();
    let mut seen = vec![digest(&repo)];
    let mut differs = |repo: &Repo| {
        let digest = digest(repo);
        assert!(!seen.contains(&digest), "step {}", seen.len());
        seen.push(digest);
    };
    differs(repo.write("a", "#!/bin/sh\nx\n"));
    differs(repo.script("a", "x"));
    differs(repo.script("a", "y"));
    differs(repo.remove("a").script("b", "y"));
    differs(repo.remove("b").write("b", "target"));
    symlink("target", repo.remove("b").path("b")).unwrap();
    differs(&repo);
    if cfg!(target_os = "linux") {
        differs(repo.write(OsStr::from_bytes(b"odd\xff\nname"), ""));
        differs(repo.commit().write(OsStr::from_bytes(b"odd\xff\nname"), "edited"));
    }
}

#[test]
fn only_gitignore_files_exclude_and_never_a_tracked_file() {
    let repo = Repo::with_plan(&good("a"));
    repo.write("tracked.log", "").commit().write(".gitignore", "*.log\n").write("ignored.log", "");
    repo.write(".git/info/exclude", "excluded\n").write("excluded", "");
    repo.write("../home/.config/git/ignore", "global\n").write("global", "");
    repo.write("hiding/.gitignore", "*\n").write("hiding/code", "");
    assert_eq!(paths(&repo), [".gitignore", "excluded", "global", "proofgate.toml", "tracked.log"]);

    repo.run(["run"]).exits(0);
    let tree = &repo.read_json(&repo.receipts()[0])["predicate"]["tree"];
    assert_eq!(
        tree["untracked_ignore_files"],
        serde_json::json!([".gitignore", "hiding/.gitignore"])
    );
    assert_eq!(tree["sha256"], digest(&repo));
}

#[test]
fn submodules_and_nested_repositories_are_walked() {
    let library = Repo::new();
    library.write("code", "1").commit();
    let repo = Repo::new();
    let source = library.root();
    repo.git([
        "-c",
        "protocol.file.allow=always",
        "submodule",
        "-q",
        "add",
        source.to_str().unwrap(),
        "sub",
    ]);
    repo.commit().git(["clone", "-q", source.to_str().unwrap(), "nested"]);
    assert_eq!(paths(&repo), [".gitmodules", "nested/code", "sub/code"]);
    let before = digest(&repo);
    assert_ne!(digest(repo.write("sub/code", "2")), before);
}

#[test]
fn a_clone_a_linked_work_tree_and_a_plain_copy_agree() {
    let repo = Repo::copy_of("calc");
    repo.git(["clone", "-q", ".", "../clone"]);
    repo.git(["clone", "-q", ".", "../plain"]);
    fs::remove_dir_all(repo.path("../plain/.git")).unwrap();
    repo.git(["worktree", "add", "-q", "../linked"]);
    for folder in ["../clone", "../plain", "../linked"] {
        assert_eq!(repo.run(["-C", folder, "tree"]).stdout.trim(), digest(&repo), "{folder}");
    }
}

#[test]
fn links_are_not_followed_and_pipes_are_not_opened() {
    let repo = Repo::new();
    repo.write("../outside/secret", "");
    symlink("../outside", repo.path("out")).unwrap();
    symlink("loop", repo.path("loop")).unwrap();
    repo.finish(repo.program("mkfifo").arg("pipe")).exits(0);
    assert_eq!(paths(&repo), ["loop", "out"]);
}

#[test]
fn the_cache_catches_a_same_size_edit_with_its_time_restored() {
    let repo = Repo::new();
    repo.write("file", "one");
    eventually("the file is old enough to be cached", || {
        digest(&repo);
        repo.path(".proofgate/cache/tree").exists()
    });
    let (before, modified) =
        (digest(&repo), repo.path("file").metadata().unwrap().modified().unwrap());
    File::open(repo.write("file", "two").path("file")).unwrap().set_modified(modified).unwrap();
    assert_ne!(digest(&repo), before);

    let after = digest(&repo);
    assert_eq!(digest(repo.write(".proofgate/cache/tree", "damaged")), after);
}

#[test]
fn a_linked_work_tree_is_no_part_of_the_tree() {
    let repo = Repo::with_plan(
        "protect = ['**/conftest.py']\n[node.a]\nevidence = 'e'\npositive = 'ls'\nnegative = 'test -e b'",
    );
    let before = digest(repo.write("conftest.py", "").commit());
    repo.git(["worktree", "add", "-q", ".claude/worktrees/job"]);
    repo.write(".claude/worktrees/job/conftest.py", "edited");
    assert_eq!(digest(&repo), before);
    repo.run(["run", "--base", "main", "--receipt", "../receipt.json"]).exits(0);
    let tree = &repo.read_json("../receipt.json")["predicate"]["tree"];
    assert_eq!(tree["work_trees"][0], ".claude/worktrees/job");
}

#[test]
fn a_git_file_alone_hides_nothing() {
    let repo = Repo::with_plan(
        "protect = ['**/conftest.py']\n[node.a]\nevidence = 'e'\npositive = 'ls'\nnegative = 'test -e b'",
    );
    repo.write(".gitignore", "ignored").write("src/tracked", "").commit();
    repo.git(["worktree", "add", "-q", "../real"]);
    let pointer = repo.read("../real/.git");
    repo.write("copied/.git", &pointer).write("copied/code", "");
    repo.write("dangling/.git", "gitdir: ../.git/worktrees/none").write("dangling/code", "");
    repo.write(".git/info/exclude", "copied\ndangling");
    // A registered work tree that was moved onto a folder of the project.
    repo.write("src/.git", &pointer).write("src/code", "");
    repo.write(".git/worktrees/real/gitdir", repo.path("src/.git").to_str().unwrap());
    let paths = paths(&repo);
    for path in ["copied/code", "dangling/code", "src/code", "src/tracked"] {
        assert!(paths.iter().any(|it| it == path), "{path} is not in {paths:?}");
    }
    repo.write("ignored/.git", &pointer).write("ignored/conftest.py", "");
    repo.run(["run", "--base", "main"]).exits(1).says("ignored/conftest.py is protected");
}
