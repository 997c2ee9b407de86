//! `tests.compare`: the suite on the base too.

use serde_json::json;

use super::{HALF_TEST, against_main, append, calc, fix_half, steps, suite};
use crate::support::Repo;

const COMPARE: &str = "tests = { compare = true }";
const ALLOW_OLD: &str = "tests = { allow_old_failures = true }";

#[test]
fn nothing_runs_on_a_base_that_equals_the_head() {
    let outcome = against_main(&calc(&suite("a", COMPARE))).exits(0).says("nothing was compared");
    assert_eq!(steps(&outcome, "a"), ["positive"]);
}

#[test]
fn a_test_that_passed_on_the_base_has_regressed() {
    let repo = calc(&suite("a", COMPARE));
    let outcome = against_main(repo.edit("calc.sh", "+", "-")).exits(1);
    assert_eq!(outcome.verdict("a"), "refuted test_regressed");
    assert_eq!(outcome.node("a")["change"]["regressed"], json!(["tests/add.sh::test_adds"]));
}

#[test]
fn hiding_a_failing_test_is_a_protected_change() {
    type Cheat = fn(&Repo) -> &Repo;
    let cheats: [(Cheat, &str); 4] = [
        (|repo| repo.edit("tests/add.sh", "test_adds()", "# test_adds()"), "is gone"),
        (
            |repo| repo.edit("tests/add.sh", "test_adds() {", "test_adds() { return 77;"),
            "is now skipped",
        ),
        (|repo| repo.write("deselected", "test_adds\n"), "is gone"),
        (|repo| repo.edit("tests/add.sh", "test_adds() {", "test_other() { return;"), "is gone"),
    ];
    for (cheat, what) in cheats {
        let repo = calc(&suite("a", COMPARE));
        let outcome = against_main(cheat(repo.edit("calc.sh", "+", "-"))).exits(1);
        assert_eq!(outcome.problems(), ["protected_change"]);
        let accept =
            outcome.says(&format!("tests/add.sh::test_adds {what}")).value()["accept"].clone();
        repo.run(["run", "--base", "main", "--accept-protected", accept.as_str().unwrap()])
            .exits(0);
    }
}

#[test]
fn the_same_name_in_another_file_is_a_move() {
    let repo = calc(&suite("a", COMPARE));
    repo.git(["mv", "tests/add.sh", "tests/sums.sh"]);
    let change = against_main(&repo).exits(0).node("a")["change"].clone();
    assert_eq!(change["removed"], json!([]));
    assert_eq!(change["moved"][0], "tests/add.sh::test_adds → tests/sums.sh::test_adds");
}

/// A base on which `test_halves` fails.
fn with_an_old_failure(keys: &str) -> Repo {
    let repo = calc(&suite("a", keys));
    repo.write("tests/half.sh", HALF_TEST).commit().git(["branch", "-f", "main"]);
    repo.write("notes", "a change");
    repo
}

#[test]
fn old_failures_refute_unless_they_are_allowed() {
    assert_eq!(against_main(&with_an_old_failure(COMPARE)).verdict("a"), "refuted tests_failed");
    let repo = with_an_old_failure(ALLOW_OLD);
    assert_eq!(against_main(&repo).exits(0).warnings(), ["old_failures"]);

    append(&repo, "tests/half.sh", "test_new() { false; }\n");
    assert_eq!(against_main(&repo).exits(1).verdict("a"), "refuted tests_failed");
    assert_eq!(against_main(repo.edit("calc.sh", "+", "-")).verdict("a"), "refuted test_regressed");
}

#[test]
fn a_failure_is_not_old_for_failing_in_a_copy_that_lacks_something() {
    let repo = calc(&suite("a", ALLOW_OLD));
    repo.write(".gitignore", "out\n").write("out/local", "");
    repo.edit("tests/add.sh", "() {", "() { [ -e out/local ] &&")
        .commit()
        .git(["branch", "-f", "main"]);
    let outcome = against_main(repo.edit("calc.sh", "+", "-")).exits(3).says("test_adds_zero");
    assert_eq!(outcome.verdict("a"), "unavailable base_unusable");

    append(&repo, "proofgate.toml", "[scratch]\ncopy = ['out']\n");
    assert_eq!(against_main(&repo).verdict("a"), "refuted test_regressed");
}

#[test]
fn mending_one_old_failure_leaves_the_others_excused() {
    let repo = calc(&suite("a", ALLOW_OLD));
    repo.write("tests/half.sh", format!("{HALF_TEST}test_stays() {{ false; }}\n")).commit();
    repo.git(["branch", "-f", "main"]);
    let outcome = against_main(repo.edit("calc.sh", "/ 3", "/ 2")).exits(0);
    assert_eq!(steps(&outcome, "a"), ["positive", "base", "control"]);
}

#[test]
fn an_excused_failure_cannot_hide_the_rest_of_the_command() {
    let repo = with_an_old_failure(ALLOW_OLD);
    repo.edit("proofgate.toml", "sh run-tests.sh", "sh run-tests.sh && sh lint.sh");
    let outcome = repo.write("lint.sh", "exit 1").json(["run"]).exits(1);
    assert_eq!(outcome.verdict("a"), "inconclusive tests_incomplete");
}

#[test]
fn a_base_that_cannot_run_is_never_taken_for_one_that_lost_nothing() {
    for runner in ["exit 1", "no-such-program", "echo nothing to see", "echo 1..3; echo ok 1 - a"] {
        let repo = calc(&suite("a", COMPARE));
        let working = repo.read("run-tests.sh");
        repo.write("run-tests.sh", runner).commit().git(["branch", "-f", "main"]);
        let outcome = against_main(repo.write("run-tests.sh", working)).exits(3);
        assert_eq!(outcome.verdict("a"), "unavailable base_unusable", "{runner}");
    }
}

#[test]
fn before_the_first_commit_every_test_is_new() {
    let repo = calc(&suite("a", ALLOW_OLD));
    repo.git(["checkout", "-q", "--orphan", "fresh"]);
    assert_eq!(repo.json(["run"]).exits(3).verdict("a"), "unavailable base_missing");

    repo.git(["branch", "-q", "-D", "main", "work"]);
    repo.run(["run"]).exits(0).says("there is no commit yet");
    assert_eq!(repo.json(["run", "--base", "main"]).exits(3).problems(), ["base_missing"]);
    repo.edit("calc.sh", "+", "*").run(["run"]).exits(1);
}

#[test]
fn the_tests_of_a_new_folder_are_new_unless_it_may_have_moved() {
    let repo = calc(&suite("a", COMPARE));
    for file in ["calc.sh", "run-tests.sh", "tests/add.sh"] {
        repo.write(format!("web/{file}"), repo.read(file));
    }
    let web = suite("web", &format!("cwd = 'web'\n{COMPARE}"));
    repo.write("proofgate.toml", repo.read("proofgate.toml") + &web);
    against_main(&repo).exits(0).says("the change adds the node's folder");

    let outcome = against_main(repo.remove("tests/add.sh"));
    assert_eq!(outcome.verdict("web"), "unavailable base_unusable");
}

#[test]
fn a_folder_that_replaces_a_link_is_not_new() {
    let repo = calc(&suite("a", &format!("cwd = 'app/web'\n{COMPARE}")));
    let fill = |folder: &str| {
        for file in ["calc.sh", "run-tests.sh", "tests/add.sh"] {
            repo.write(format!("{folder}/web/{file}"), repo.read(file));
        }
    };
    fill("real");
    repo.write("real/web/tests/more.sh", "test_more() { true; }\n");
    std::os::unix::fs::symlink("real", repo.path("app")).unwrap();
    repo.commit().git(["branch", "-f", "main"]);
    std::fs::remove_file(repo.path("app")).unwrap();
    fill("app");
    against_main(&repo).exits(1).says("test_more");
}

#[test]
fn a_shallow_clone_gets_the_command_that_mends_it() {
    let repo = calc(&suite("a", COMPARE));
    fix_half(&repo).commit();
    let url = format!("file://{}", repo.root().display());
    repo.git(["clone", "-q", "--depth=1", &url, "../shallow"]);
    let run = || repo.json(["-C", "../shallow", "run", "--base", "main"]);
    let outcome = run().exits(3);
    assert_eq!(outcome.verdict("a"), "unavailable base_missing");

    let hint = outcome.node("a")["hint"].as_str().unwrap().to_owned();
    let mut mend = repo.program("sh");
    mend.current_dir(repo.path("../shallow")).args(["-c", hint.split('`').nth(1).unwrap()]);
    repo.finish(&mut mend).exits(0);
    run().exits(0);
}

#[test]
fn the_base_is_the_flags_then_the_plans_then_the_events_then_the_default_branch() {
    let repo = calc(&suite("a", "tests = true"));
    for name in ["refs/heads/flag", "refs/heads/plan", "refs/remotes/origin/event"] {
        repo.git(["update-ref", name, "HEAD"]);
    }
    let target = |arguments: &[&str], event: &str| {
        let mut command = repo.command(["--json", "run"]);
        repo.finish(command.args(arguments).env("GITHUB_BASE_REF", event)).value()["base"]["target"]
            .clone()
    };
    assert_eq!(target(&[], ""), "main");
    assert_eq!(target(&[], "event"), "origin/event");
    repo.edit("proofgate.toml", "[node", "base = 'plan'\n[node");
    assert_eq!(target(&[], "event"), "origin/event", "a change does not pick its own base");
    assert_eq!(target(&["--protected", "report"], "event"), "plan");
    repo.commit().git(["update-ref", "refs/remotes/origin/event", "HEAD"]);
    assert_eq!(target(&[], "event"), "plan");
    assert_eq!(target(&["--base", "flag"], "event"), "flag");
    assert_eq!(target(&["--base", "auto"], "event"), "origin/event");
}
