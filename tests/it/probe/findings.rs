//! What is reported, and what that does to the run.

use super::*;

const PAYS: &str = "pays: grep -q pay shop.py";

#[test]
fn a_line_that_no_test_notices_is_advice() {
    let repo = changed("", &["pay", "validate"], &[], &[PAYS]);
    let shown =
        repo.run(["run", "--base", "main", "--probe=10m"]).says("probing 2 changed lines, at most");
    insta::assert_snapshot!(repo.redact(&shown.stdout), @r"
    suite  2 tests passed ([TOOK])

    suite: probed 2 lines: 1 mutant caught, 1 survived

    warning[unnoticed_change]: shop.py:3
      every test passes without this statement
      - validate()
      + pass

    passed: 1 warning
    ");

    let outcome = probe(&repo).exits(0);
    assert_eq!(outcome.node("suite")["probes"], counts(1, 1, 0, 0));
    let finding = &outcome.value()["review"][0];
    assert_eq!(
        finding["message"],
        "every test passes without this statement: `validate()` → `pass`"
    );
    assert_eq!((&finding["file"], &finding["node"]), (&json!("shop.py"), &json!("suite")));
    let receipt = repo.receipts().pop().unwrap();
    repo.run(["verify-receipt", receipt.to_str().unwrap()]).exits(0);
}

#[test]
fn it_fails_the_run_only_under_approve() {
    let repo = changed("review.approve = ['unnoticed_change']", &["pay", "validate"], &[], &[PAYS]);
    repo.json(["run", "--base", "main"]).exits(0);
    let refused = probe(&repo).exits(1);
    assert_eq!(refused.problems(), ["protected_change"]);
    let digest = refused.value()["accept"].as_str().unwrap().to_owned();
    repo.json(["run", "--base", "main", "--probe", "--accept-protected", &digest]).exits(0);
}

#[test]
fn an_old_test_may_notice_what_the_changes_own_do_not() {
    let repo = changed("", &["pay", "validate"], &["valid: ! grep -q pass shop.py"], &[PAYS]);
    let outcome = probe(&repo).exits(0);
    assert_eq!(outcome.node("suite")["probes"], counts(2, 0, 0, 0));
}

#[test]
fn what_the_own_tests_notice_costs_no_run_of_the_whole_suite() {
    let repo = changed("", &["pay", "prepay"], &[], &["both: ! grep -q pass shop.py"]);
    assert_eq!(probe(&repo).node("suite")["probes"], counts(2, 0, 0, 0));
    assert_eq!(whole_runs(&repo), 1);
}

#[test]
fn an_alteration_that_does_not_build_is_not_noticed() {
    let repo = changed("scratch.setup = 'grep -q pay shop.py'", &["pay"], &[], &[PAYS]);
    assert_eq!(probe(&repo).node("suite")["probes"], counts(0, 0, 1, 0));

    let repo = changed("", &["pay"], &[], &[PAYS]);
    repo.edit("suite", "[ $# = 0 ]", "grep -q pay shop.py || exit 1\n[ $# = 0 ]");
    assert_eq!(probe(&repo).node("suite")["probes"], counts(0, 0, 1, 0));
}

#[test]
fn lines_in_a_branch_that_is_never_needed_are_left_out() {
    let repo = changed("", &[], &[], &[PAYS]);
    repo.write("shop.py", "def order(n):\n    pay()\n    if n:\n        one()\n        if n.x:\n            two()\n            three()\n");
    let outcome = probe(&repo);
    assert_eq!(unnoticed(&outcome), [3]);
    assert_eq!(outcome.node("suite")["probes"], counts(1, 1, 0, 0));
}

#[test]
fn the_same_gap_in_several_places_is_one_finding() {
    let repo = changed("", &[], &[], &[PAYS]);
    let orders = "def a():\n    check()\n    pay()\n    ship()\ndef b():\n    check()\n";
    let twice = probe(repo.write("shop.py", orders)).says("and likewise on line 6: `check()`");
    assert_eq!(unnoticed(&twice), [2, 4]);
    assert_eq!(twice.node("suite")["probes"], counts(1, 3, 0, 0));

    let thrice = probe(repo.write("shop.py", format!("{orders}def c():\n    check()\n")));
    let identity = |outcome: &Outcome| outcome.value()["review"][0]["identity"].take();
    assert_ne!(identity(&twice), identity(&thrice));
}

#[test]
fn three_gaps_of_a_kind_in_one_function_are_one_finding() {
    let outcome = probe(&changed("", &["one", "pay", "two", "three"], &[], &[PAYS]));
    assert_eq!(unnoticed(&outcome.says("and likewise on line 4, line 5: `one()`")), [2]);
}

fn functions(number: usize) -> String {
    (0..number).map(|index| format!("def f{index}():\n    call{index}()\n")).collect()
}

#[test]
fn ten_findings_are_shown_and_the_rest_share_a_run() {
    let repo = changed("", &[], &[], &["own: true"]);
    let outcome = probe(repo.write("shop.py", functions(15)));
    assert_eq!(unnoticed(&outcome), [2, 4, 6, 8, 10, 12, 14, 16, 18, 20]);
    assert_eq!(outcome.node("suite")["probes"], counts(0, 15, 0, 0));
    // The root, the check that the file is loaded, ten alone, and five together.
    assert_eq!(whole_runs(&repo), 13);

    let in_parallel = repo.run(["run", "--base", "main", "--probe=10m", "-j", "4"]);
    in_parallel.says("15 survived (10 shown)").says("shop.py:20\n");
}

#[test]
fn a_shared_run_that_fails_is_taken_apart() {
    let repo = changed("", &[], &["late: ! grep -A1 f12 shop.py | grep -q pass"], &["own: true"]);
    let outcome = probe(repo.write("shop.py", functions(14)));
    assert_eq!(outcome.node("suite")["probes"], counts(1, 13, 0, 0));
}

#[test]
fn two_alterations_that_cancel_out_are_no_findings() {
    let balanced = "balanced: [ $(grep -c call shop.py) != 1 ]";
    let repo = changed("", &[], &[balanced], &["own: true"]);
    assert_eq!(
        probe(repo.write("shop.py", functions(2))).node("suite")["probes"],
        counts(2, 0, 0, 0)
    );
}

/// A second node, whose one test is `check`.
fn other_node(check: &str, settings: &str) -> String {
    let positive = format!(
        "echo 1..1; if {check}; then echo ok - other; else echo not ok - other; exit 1; fi"
    );
    format!(
        "[node.other]\nevidence = 'More tests pass'\npositive = '{positive}'\ntests = true\n{settings}"
    )
}

#[test]
fn a_line_is_unnoticed_only_if_no_node_notices() {
    let calls = ["pay", "validate", "log_in"];
    let other = other_node("! test -s shop.py || grep -q validate shop.py", "");
    let outcome = probe(&changed(&other, &calls, &[], &[PAYS])).exits(0);
    assert_eq!(unnoticed(&outcome), [4]);
    assert_eq!(outcome.node("other")["probes"]["noticed"], 1);
    assert_eq!(outcome.node("suite")["probes"], counts(1, 1, 0, 0));
}

#[test]
fn a_node_that_is_not_proved_might_notice_anything_in_its_paths() {
    for (paths, expected) in [("", vec![]), ("paths = ['web/**']", vec![3])] {
        let repo =
            changed(&other_node("test -f absent", paths), &["pay", "validate"], &[], &[PAYS]);
        assert_eq!(unnoticed(&probe(&repo).exits(1)), expected);
    }
}

#[test]
fn a_reused_node_is_probed_afresh() {
    let repo = changed("", &["pay", "validate"], &[], &[PAYS]);
    probe(&repo).exits(0);
    let plain = repo.json(["run", "--base", "main", "--reuse"]).exits(0);
    assert!(plain.node("suite")["probes"].is_null() && unnoticed(&plain).is_empty(), "{plain}");
    let probed = repo.json(["run", "--base", "main", "--reuse", "--probe"]).exits(0);
    assert_eq!((probed.node("suite")["reused"].take(), unnoticed(&probed)), (json!(true), vec![3]));
}

#[test]
fn with_nothing_to_probe_it_says_so_and_runs_nothing_more() {
    let repo = changed("", &[], &[], &["own: true"]);
    repo.write("shop.py", "# Only a comment\n");
    repo.run(["run", "--base", "main", "--probe"]).exits(0).says("suite: no changed line to probe");
    assert_eq!(repo.read("../tmp/runs"), "run \n");

    let repo = Repo::without_git();
    repo.script("suite", SUITE).write("proofgate.toml", NODE);
    repo.write("shop.py", functions(1)).write("tests/test_own.py", tests(&["own: true"]));
    let outcome = repo.json(["run", "--probe"]).exits(0).says("nothing was probed");
    assert_eq!(outcome.warnings(), ["not_probed"]);
}

#[test]
fn a_changed_file_that_cannot_be_read_is_named() {
    let repo = changed("", &[], &[], &["own: true"]);
    repo.write("shop.py", format!("def order(a):\n    return a{}\n", " or a".repeat(600)));
    let outcome = probe(&repo).exits(0).says("not probed: shop.py (it is nested too deeply)");
    assert_eq!(outcome.warnings(), ["not_probed"]);
}

#[test]
fn a_plan_without_tests_is_told_what_it_lacks() {
    let repo = Repo::with_plan(
        "[node.a]\nevidence = 'It holds'\npositive = 'ls shop.py'\nnegative = 'grep TODO shop.py'\n",
    );
    repo.branch("change").write("shop.py", functions(1));
    probe(&repo).exits(0).says("no node that ran has `tests`");
}
