//! `red`: the positive must fail without the change.

use serde_json::json;

use super::{HALF_TEST, against_main, append, calc, fix_half, good, steps, suite};
use crate::support::Repo;

const KEEP: &str = "red = { keep = ['tests/**'] }";
const EACH_CHANGE: &str = "red = { keep = ['tests/**'], each_change = true }";
const NEW_API: (&str, &str) = ("twice() { echo $(($1 * 2)); }\n", "test_doubles() { twice 2; }\n");

/// A branch that adds the node `fix`.
fn with_new_node(keys: &str) -> Repo {
    let repo = calc(&good("other"));
    append(&repo, "proofgate.toml", &suite("fix", keys));
    repo
}

#[test]
fn a_fix_is_proved_by_the_test_that_fails_without_it() {
    let repo = with_new_node(KEEP);
    // The test and the fix are separate commits, and main moves on meanwhile.
    repo.write("tests/half.sh", HALF_TEST).commit().git(["checkout", "-q", "main"]);
    repo.edit("calc.sh", "/ 3", "/ 2").commit().git(["checkout", "-q", "work"]);
    let outcome = against_main(fix_half(&repo).commit()).exits(0);
    assert_eq!(
        outcome.node("fix")["change"]["fail_without"],
        json!(["tests/half.sh::test_halves"])
    );
    assert_eq!(steps(&outcome, "fix"), ["positive", "red", "control"]);
}

#[test]
fn a_hollow_test_is_never_red_and_an_undone_fix_is_refuted() {
    let repo = with_new_node(KEEP);
    fix_half(&repo).write("tests/half.sh", "test_halves() { :; }\n");
    assert_eq!(against_main(&repo).exits(1).verdict("fix"), "inconclusive never_red");
    fix_half(repo.edit("calc.sh", "/ 2", "/ 3")).edit("calc.sh", "/ 2", "/ 3");
    assert_eq!(against_main(&repo).exits(1).verdict("fix"), "refuted tests_failed");
}

#[test]
fn a_test_that_cannot_load_is_the_wrong_red_unless_expected() {
    for (keys, verdict) in [
        (KEEP, "inconclusive wrong_red"),
        ("red = { keep = ['tests/**'], expect = 'twice: ' }", "proved"),
        ("red = { keep = ['tests/**'], expect = 'out of range' }", "inconclusive wrong_red"),
    ] {
        let repo = with_new_node(keys);
        append(&repo, "calc.sh", NEW_API.0).write("tests/twice.sh", NEW_API.1);
        assert_eq!(against_main(&repo).verdict("fix"), verdict, "{keys}");
    }
}

#[test]
fn code_that_the_base_lacks_is_the_wrong_red_and_data_is_not() {
    const WRONG: &str = "inconclusive wrong_red";
    for (positive, verdict) in [
        ("./new.sh", WRONG),
        ("sh new.sh", WRONG),
        (". ./new.sh && ls", WRONG),
        ("./new.sh | grep fine", WRONG),
        ("bash -c ./new.sh | grep fine", WRONG),
        ("PATH=$PWD:$PATH; new.sh | grep fine", WRONG),
        ("grep fine data", "proved"),
        ("grep fine < data", "proved"),
        ("grep -s fine data || { echo 404: not found; exit 1; }", "proved"),
    ] {
        let repo = calc(&good("other"));
        let node = super::node("fix", positive, "test -e absent");
        append(&repo, "proofgate.toml", &(node + KEEP));
        repo.script("new.sh", "echo fine").write("data", "fine\n");
        assert_eq!(against_main(&repo).verdict("fix"), verdict, "{positive}");
    }
}

#[test]
fn a_black_box_check_needs_no_test_runner() {
    let repo = calc(&good("other"));
    let node = "[node.fix]\nevidence = 'e'\npositive = 'grep \"/ 2\" calc.sh'\nnegative = 'grep \"/ 3\" calc.sh'\n";
    append(fix_half(&repo), "proofgate.toml", &format!("{node}{KEEP}"));
    assert_eq!(against_main(&repo).exits(0).verdict("fix"), "proved");
}

#[test]
fn a_flaky_test_does_not_count_as_red() {
    let repo = with_new_node(&format!("{KEEP}\ntests = {{ flaky = ['test_halves'] }}"));
    assert_eq!(against_main(fix_half(&repo)).exits(1).verdict("fix"), "inconclusive never_red");
}

#[test]
fn the_red_run_is_skipped_once_the_fix_has_landed() {
    let repo = with_new_node(KEEP);
    fix_half(&repo).commit().git(["branch", "-f", "main"]);
    let outcome = against_main(repo.write("notes", "later work")).exits(0).says("has landed");
    assert_eq!(steps(&outcome, "fix"), ["positive"]);
}

#[test]
fn a_new_fix_node_without_a_change_or_a_base_is_not_proved() {
    let repo = with_new_node(KEEP);
    assert_eq!(against_main(&repo).exits(1).verdict("fix"), "inconclusive never_red");
    let outcome = fix_half(&repo).json(["run", "--base", "absent"]).exits(3);
    assert_eq!(outcome.verdict("fix"), "unavailable base_missing");
}

#[test]
fn break_always_runs_and_must_make_a_test_fail() {
    for (command, verdict) in [
        ("sed s/+/-/ calc.sh > new && mv new calc.sh", "proved"),
        ("echo >> calc.sh", "inconclusive never_red"),
        ("ls", "inconclusive never_red"),
        ("ls absent", "inconclusive wrong_red"),
    ] {
        let repo = calc(&suite("a", &format!("red = {{ break = '{command}' }}")));
        assert_eq!(against_main(&repo).verdict("a"), verdict, "{command}");
        assert_eq!(repo.git(["status", "--porcelain"]), "");
    }
}

#[test]
fn each_change_tells_which_tests_need_the_change() {
    let repo = calc(&suite("suite", &format!("tests = {{ compare = true }}\n{EACH_CHANGE}")));
    fix_half(&repo).edit(
        "tests/add.sh",
        "test_adds_zero() { [ \"$(add 1 0)\" = 1 ]; }",
        "test_idle() { :; }",
    );
    insta::assert_snapshot!(repo.run(["run"]), @r"
    exit: 1
    --- stdout
    suite  3 tests passed ([TOOK])

    suite: 1 test fails without this change, and so tests it
      tests/half.sh::test_halves

    suite: 1 new test passes without this change too
      tests/add.sh::test_idle

    needs approval[protected_change]: node `suite`: the test tests/add.sh::test_adds_zero is gone

    needs approval: 1 removed test (compared with main)
    next: undo the change, or have a reviewer approve it with `--accept-protected [DIGEST]`
          `proofgate explain protected_change` says more
    ");
    assert_eq!(
        repo.json(["run"]).node("suite")["change"],
        json!({
            "fail_without": ["tests/half.sh::test_halves"],
            "pass_either_way": ["tests/add.sh::test_idle"],
            "removed": ["tests/add.sh::test_adds_zero"],
        })
    );
}

#[test]
fn each_change_finds_a_fix_that_extends_an_old_test() {
    let repo = calc(&suite("suite", EACH_CHANGE));
    repo.edit("calc.sh", "/ 3", "/ 2").edit("tests/add.sh", "= 3 ]", "= \"$(half 6)\" ]");
    let outcome = repo.json(["run", "--require-red"]).exits(0);
    assert_eq!(outcome.node("suite")["change"]["fail_without"], json!(["tests/add.sh::test_adds"]));
}

#[test]
fn each_change_only_warns_unless_red_is_required() {
    let idle_test = "test_idle() { :; }\n";
    for (code, test, warnings, required) in [
        ("# a refactor\n", idle_test, &["never_red"][..], "inconclusive never_red"),
        (NEW_API.0, NEW_API.1, &["wrong_red"], "inconclusive never_red"),
        ("# no test at all\n", "", &[], "inconclusive never_red"),
        ("", idle_test, &["never_red"], "proved"),
        ("", "", &[], "proved"),
    ] {
        let repo = calc(&suite("suite", EACH_CHANGE));
        append(append(&repo, "calc.sh", code), "tests/add.sh", test);
        assert_eq!(against_main(&repo).exits(0).warnings(), warnings, "{code}{test}");
        assert_eq!(repo.json(["run", "--require-red"]).verdict("suite"), required, "{code}{test}");
    }
}

#[test]
fn a_change_outside_a_nodes_paths_needs_no_red() {
    let repo = calc(&suite("suite", &format!("{EACH_CHANGE}\npaths = ['calc.sh', 'tests']")));
    repo.write("README", "words").run(["run", "--require-red"]).exits(0);
}

#[test]
fn requiring_red_of_a_plan_that_has_none_is_no_pass() {
    let repo = calc(&(suite("suite", "tests = true") + &suite("landed", KEEP)));
    repo.run(["run", "--require-red"]).exits(0);
    assert_eq!(fix_half(&repo).json(["run", "--require-red"]).exits(1).problems(), ["never_red"]);
    append(&repo, "proofgate.toml", &suite("fix", KEEP)).run(["run", "--require-red"]).exits(0);
}

#[test]
fn a_misspelt_keep_is_named_as_the_cause() {
    let repo = with_new_node("red = { keep = ['test/**'] }");
    against_main(fix_half(&repo)).exits(1).says("`keep` matches no changed file");
}
