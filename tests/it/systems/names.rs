//! Names that differ only in case or in Unicode's form, and folders that are reached through a link.

use std::fs;
use std::os::unix::fs::symlink;

use super::*;

const COMPOSED: &str = "deploy/caf\u{e9}.txt";
const DECOMPOSED: &str = "deploy/cafe\u{301}.txt";

fn as_on_macos(repo: &Repo) -> &Repo {
    repo.git(["config", "core.ignoreCase", "true"]);
    repo.git(["config", "core.precomposeUnicode", "true"]);
    repo
}

/// The disk decides: by default the first branch is for macOS, and the second for Linux.
#[test]
fn another_spelling_is_a_change_only_where_it_is_another_name() {
    for (tracked, listed) in
        [(COMPOSED, DECOMPOSED), ("deploy/keys", "deploy/KEYS"), ("deploy", "Deploy")]
    {
        let repo = fixed_calc(&[(COMPOSED, "1"), ("deploy/keys", "2")]);
        let before = digest(as_on_macos(repo.commit()));
        fs::rename(repo.path(tracked), repo.path("../moved")).unwrap();
        fs::rename(repo.path("../moved"), repo.path(listed)).unwrap();
        let closeout = repo.run(["closeout", "--base", "main"]);
        if repo.path(tracked).exists() {
            closeout.exits(0);
            assert_eq!(digest(&repo), before, "{listed}");
        } else {
            closeout.exits(1).says("(removed)");
            assert_ne!(digest(&repo), before, "{listed}");
        }
    }
}

#[cfg(target_os = "linux")]
#[test]
fn a_link_is_no_other_spelling() {
    let repo = fixed_calc(&[("deploy/keys", "1")]);
    let before = digest(as_on_macos(repo.write(".gitignore", "keys\n!KEYS\n")));
    fs::hard_link(repo.path("deploy/keys"), repo.path("deploy/KEYS")).unwrap();
    repo.git(["config", "core.ignoreCase", "false"]);
    assert_ne!(digest(&repo), before);

    fs::rename(repo.path("tests"), repo.path("Tests")).unwrap();
    symlink("Tests", repo.path("tests")).unwrap();
    repo.run(["tree", "--list"]).says("Tests/half.sh");
}

#[test]
fn gitignore_matches_names_as_git_is_set_to() {
    let repo = fixed_calc(&[(".gitignore", "*.log\nbuild/\nbr\u{fb}l\u{e9}\n")]);
    let before = digest(as_on_macos(repo.commit()));
    repo.write("A.LOG", "").write("Build/a", "").write("bru\u{302}le\u{301}", "");
    assert_eq!(digest(&repo), before);
    repo.run(["closeout"]).exits(0);

    repo.git(["config", "core.ignoreCase", "false"]);
    repo.run(["closeout"]).exits(1).says("2 uncommitted changes: A.LOG (added)");
}

/// On macOS, /tmp and /var are links into /private.
#[test]
fn a_project_and_a_temp_folder_may_lie_behind_a_link() {
    let repo = fixed_calc(&[]);
    symlink(".", repo.path("../linked")).unwrap();
    let linked = repo.root().with_file_name("linked");
    let (root, receipt) = (linked.join("repo"), linked.join("repo/receipt.json"));
    let run = |arguments: &[&str]| {
        let mut command = repo.command(arguments);
        command.current_dir(&root).env("PWD", &root).env("TMPDIR", linked.join("tmp"));
        repo.finish(command.env("HOME", linked.join("home"))).exits(0)
    };
    run(&RUN_TESTS);
    repo.write("claim.json", run(&["claim", "--summary", "Half is half"]).stdout);
    run(&["verify-evidence", root.join("claim.json").to_str().unwrap()]);
    repo.remove("claim.json").commit();
    let (plan, receipt) = (root.join("proofgate.toml"), receipt.to_str().unwrap());
    let proved = run(&[
        "--json",
        "--plan",
        plan.to_str().unwrap(),
        "run",
        "--base",
        "main",
        "--receipt",
        receipt,
    ]);
    assert_eq!((proved.verdict("suite"), proved.warnings()), ("proved".to_owned(), Vec::new()));
    run(&["-C", root.to_str().unwrap(), "verify-receipt", receipt]);
}
