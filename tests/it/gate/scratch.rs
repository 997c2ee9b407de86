//! The copies in which base and red runs happen.

use std::fs;

use super::{against_main, append, calc, fix_half, good, land, steps, suite};
use crate::support::Repo;

const BOTH: &str = "tests = { compare = true }\nred = { keep = ['tests/**'], each_change = true }";

fn is_red(repo: &Repo) -> bool {
    repo.json(["run", "--require-red"]).verdict("a") == "proved"
}

#[test]
fn the_users_files_index_and_branches_are_untouched_even_inside_a_git_hook() {
    let repo = calc(&suite("a", BOTH));
    append(
        &repo,
        "tests/add.sh",
        "test_uses_git() { git init -q ../own && git -C ../own add -A; }\n",
    );
    fix_half(&repo).git(["add", "tests/half.sh"]);
    let state = || {
        let files =
            ["index", "config", "HEAD"].map(|name| fs::read(repo.path(".git").join(name)).unwrap());
        let views = ["for-each-ref", "count-objects", "worktree list", "stash list"];
        (files, views.map(|view| repo.git(view.split(' '))), repo.run(["tree"]).stdout)
    };
    let before = state();
    let mut command = repo.command(["--json", "run"]);
    command.env("GIT_DIR", repo.path(".git")).env("GIT_INDEX_FILE", repo.path(".git/index"));
    assert_eq!(steps(&repo.finish(&mut command).exits(0), "a"), ["positive", "base", "red"]);
    assert!(state() == before);
    assert_eq!(repo.temp_files(), [""; 0]);
}

#[test]
fn the_copy_has_files_that_an_archive_or_a_sparse_checkout_would_drop() {
    let repo = calc(&suite("a", BOTH));
    repo.write(".gitattributes", "run-tests.sh export-ignore\n")
        .commit()
        .git(["branch", "-f", "main"]);
    repo.git(["sparse-checkout", "set", "--no-cone", "/*"]);
    assert!(is_red(fix_half(&repo)));
}

#[test]
fn a_build_comes_along_only_when_the_plan_says_so() {
    for (settings, exit) in [
        ("", 3),
        ("[scratch]\ncopy = ['dist']", 0),
        ("[scratch]\nsetup = 'mkdir dist && touch dist/library'", 0),
        ("[scratch]\ncopy = ['dist']\nsetup = 'ls absent'", 3),
    ] {
        let repo = calc(&(suite("a", "tests = { compare = true }") + settings));
        repo.write(".gitignore", "dist\n").write("dist/library", "");
        repo.edit("run-tests.sh", "status=0", "ls dist/library || exit 1; status=0");
        land(&repo);
        against_main(fix_half(&repo)).exits(exit);
    }
}

#[test]
fn a_test_that_fails_in_any_copy_is_no_red() {
    let repo = calc(&good("other"));
    repo.write(".gitignore", "out\n")
        .write("out/data", "")
        .write("tests/data.sh", "test_data() { test -e out/data; }\n");
    append(&repo, "proofgate.toml", &suite("a", "red = { keep = ['tests/**'] }"));
    assert_eq!(against_main(&repo).exits(3).verdict("a"), "unavailable base_unusable");
}

#[test]
fn a_variable_that_points_into_the_root_points_into_the_copy() {
    let repo = calc(&suite("a", &format!("{BOTH}\nenv.pass = ['CALC_SOURCE']")));
    fix_half(&repo);
    repo.finish(repo.command(["run", "--require-red"]).env("CALC_SOURCE", repo.root())).exits(0);
}

#[test]
fn a_plan_in_a_subfolder_gets_the_whole_repository() {
    let repo = Repo::copy_of("calc");
    fs::create_dir(repo.path("part")).unwrap();
    repo.git(["mv", "calc.sh", "tests", "part"]);
    repo.write("part/proofgate.toml", suite("a", BOTH).replace("sh run", "sh ../run"))
        .commit()
        .branch("work");
    repo.edit("part/calc.sh", "/ 3", "/ 2").write("part/tests/half.sh", super::HALF_TEST);
    repo.run(["-C", "part", "run", "--require-red"])
        .exits(0)
        .says("1 test fails without this change");
}
