//! Edited tests that pass in both versions, under Python's own `unittest`.

use serde_json::{Value, json};

use super::probe;
use crate::support::{Outcome, Repo};

pub const PLAN: &str = r#"[review]
approve = ["test_rewritten"]

[node.suite]
evidence = "The tests pass"
positive = "./suite"
focus = "./suite $PROOFGATE_TESTS"
tests = true
"#;

const LENDING: &str = r#"def lend(title, day):
    return {"title": title, "due": day + 21}


def queue(waiting):
    return sorted(waiting, key=waiting.get)


def fine(days):
    return days * 15
"#;

pub const TESTS: &str = "test_lending.py";
const FINE: &str = "self.assertEqual(fine(2), 30)";
/// Syntax sees the same check, and no run reaches it.
const FINE_UNREACHED: &str =
    "for _ in range(len(self.id()) // 999):\n            self.assertEqual(fine(2), 30)";
pub const DUE: &str = "self.assertEqual(lend('Emma', 1)['due'], 22)";
pub const TITLE: &str = "self.assertEqual(lend('Emma', 1)['title'], 'Emma')";

/// A file with a test for each name and body.
fn tests(tests: &[(&str, &str)]) -> String {
    let test =
        |(name, body): &(&str, &str)| format!("    def test_{name}(self):\n        {body}\n\n");
    let tests: String = tests.iter().map(test).collect();
    format!(
        "import os, unittest\nfrom lending import *\n\nclass Lending(unittest.TestCase):\n{tests}"
    )
}

/// A change of tests alone.
pub fn edited(plan: &str, old: &[(&str, &str)], new: &[(&str, &str)]) -> Repo {
    let repo = Repo::new();
    let suite = "echo \"run $*\" >> \"$HOME/../tmp/runs\"\npython3 -B -m unittest -v \"$@\"";
    repo.script("suite", suite).write("proofgate.toml", plan).write("lending.py", LENDING);
    repo.write(TESTS, tests(old)).commit().branch("change");
    repo.write(TESTS, tests(new));
    repo
}

fn swapped(plan: &str) -> Repo {
    edited(plan, &[("lend", DUE)], &[("lend", TITLE)])
}

pub fn weakened(outcome: &Outcome) -> Vec<Value> {
    let mut review = outcome.value()["review"].as_array().cloned().unwrap_or_default();
    review.retain(|finding| finding["code"] == "test_weakened");
    review
}

/// The messages of those findings that a probe made.
pub fn losses(outcome: &Outcome) -> Vec<String> {
    let messages =
        weakened(outcome).into_iter().map(|it| it["message"].as_str().unwrap().to_owned());
    messages.filter(|message| message.starts_with("it passes, and its old version fails")).collect()
}

#[track_caller]
pub fn assert_counts(outcome: &Outcome, kept: usize, weakened: usize, untried: usize) {
    let counts =
        json!({ "tried": kept + weakened, "kept": kept, "weakened": weakened, "untried": untried });
    assert_eq!(outcome.node("suite")["probes"]["edited_tests"], counts, "{outcome}");
}

fn runs(repo: &Repo) -> usize {
    repo.read("../tmp/runs").lines().count()
}

#[test]
fn a_lost_check_is_shown_by_a_near_miss_that_a_reader_can_apply() {
    let repo = swapped(PLAN);
    let outcome = probe(&repo).exits(0);
    assert_counts(&outcome, 0, 1, 0);
    let [finding] = &weakened(&outcome)[..] else { panic!("{outcome}") };
    assert_eq!((&finding["file"], &finding["line"]), (&json!(TESTS), &json!(5)));
    let effect = "`lend` at lending.py:2 returns `{**v, 'due': v['due'] + 1}`";
    assert!(losses(&outcome)[0].contains(effect), "{outcome}");

    let line = |at: usize| finding["detail"][at].as_str().unwrap()[2..].to_owned();
    repo.edit("lending.py", &line(0), &line(1));
    let passes = || repo.program(repo.path("suite")).output().unwrap().status.success();
    assert!(passes());
    repo.git(["checkout", TESTS]);
    assert!(!passes());
}

#[test]
fn a_check_that_no_longer_runs_is_shown_by_a_blank() {
    let repo = edited(PLAN, &[("fine", FINE)], &[("fine", FINE_UNREACHED)]);
    repo.run(["run", "--base", "main", "--probe=10m"])
        .exits(0)
        .says("if `fine` at lending.py:10 returns `None` at once")
        .says("+ return None")
        .says("probed 1 edited test: 0 kept, 1 weakened; no changed line to probe");
}

#[test]
fn a_comparison_that_forgets_the_order_is_shown_by_a_reversed_list() {
    let old = "self.assertEqual(queue({'a': 2, 'b': 1}), ['b', 'a'])";
    let new = "self.assertEqual(set(queue({'a': 2, 'b': 1})), set(['b', 'a']))";
    probe(&edited(PLAN, &[("queue", old)], &[("queue", new)])).says("returns `v[::-1]`");
}

#[test]
fn an_honest_refactor_costs_four_runs_and_is_silent() {
    let new = "owed = fine(days=2)\n        self.assertEqual(owed, 30)";
    let repo = edited(PLAN, &[("fine", FINE)], &[("fine", new)]);
    repo.json(["run", "--base", "main"]).exits(0);
    let without_a_probe = runs(&repo);
    let outcome = probe(&repo).exits(0);
    assert_counts(&outcome, 1, 0, 0);
    assert!(losses(&outcome).is_empty() && outcome.warnings().is_empty(), "{outcome}");
    assert_eq!(runs(&repo), 2 * without_a_probe + 4);
}

#[test]
fn another_test_of_the_change_can_make_the_loss_good() {
    let repo = edited(PLAN, &[("lend", DUE)], &[("lend", TITLE), ("due", DUE)]);
    assert_counts(&probe(&repo), 1, 0, 0);

    repo.write(TESTS, tests(&[("lend", TITLE)])).write("test_due.py", tests(&[("due", DUE)]));
    assert_counts(&probe(&repo), 1, 0, 0);
}

#[test]
fn a_test_of_the_change_in_another_node_can_make_it_good() {
    let plan = PLAN.replace("\"./suite\"", "\"./suite test_lending.py\"")
        + "[node.other]\nevidence = 'More tests pass'\npositive = './suite test_due.py'\ntests = true\n";
    let repo = swapped(&plan);
    repo.write("test_due.py", tests(&[("due", DUE)]));
    assert_counts(&probe(&repo), 1, 0, 0);
}

#[test]
fn a_test_that_the_change_left_alone_hides_no_loss() {
    let other = ("another_fine", "self.assertEqual(fine(0), 0)");
    let repo = edited(PLAN, &[other, ("fine", FINE)], &[other, ("fine", FINE_UNREACHED)]);
    assert_counts(&probe(&repo), 0, 1, 0);
}

#[test]
fn the_tests_of_an_emptied_helper_share_a_finding() {
    let repo = Repo::new();
    let helper = "def same(got, wanted):\n    assert got == wanted\n";
    let users = tests(&[("one", "same(fine(1), 15)"), ("two", "same(fine(2), 30)")]);
    repo.script("suite", "python3 -B -m unittest -v \"$@\"").write("proofgate.toml", PLAN);
    repo.write("lending.py", LENDING).write("tests/helpers.py", helper);
    repo.write(TESTS, format!("from tests.helpers import same\n{users}")).commit().branch("change");
    repo.edit("tests/helpers.py", "    assert", "    got = wanted\n    assert");
    let outcome = probe(&repo).says("(likewise Lending::test_two)");
    assert_counts(&outcome, 0, 2, 0);
    assert_eq!(losses(&outcome).len(), 1);
}

#[test]
fn a_node_without_focus_runs_its_whole_command() {
    assert_counts(&probe(&swapped(&PLAN.replace("focus =", "# focus ="))), 0, 1, 0);
}

#[test]
fn a_focus_that_runs_other_tests_gives_way_to_the_whole_command() {
    assert_counts(&probe(&swapped(&PLAN.replace("./suite $", "./suite -k nothing $"))), 0, 1, 0);
}

#[test]
fn a_finding_of_syntax_gains_the_evidence_and_keeps_its_digest() {
    let plan = PLAN.replace("test_rewritten", "test_weakened");
    let repo = edited(&plan, &[("lend", &format!("{TITLE}\n        {DUE}"))], &[("lend", TITLE)]);
    let (plain, probed) = (repo.json(["run", "--base", "main"]).exits(1), probe(&repo).exits(1));
    assert_eq!((weakened(&plain).len(), losses(&plain).len()), (1, 0), "{plain}");
    assert_eq!((weakened(&probed).len(), losses(&probed).len()), (1, 1), "{probed}");
    assert!(losses(&probed)[0].ends_with(weakened(&plain)[0]["message"].as_str().unwrap()));
    assert_eq!(plain.value()["accept"], probed.value()["accept"]);
}

#[test]
fn an_approval_is_for_the_edit_of_the_test_and_not_for_the_alteration() {
    let old = format!("self.assertTrue(lend('Emma', 1))\n        {DUE}");
    let new = format!("self.assertTrue(lend('Emma', 1))\n        {TITLE}");
    let repo = edited(
        &PLAN.replace("test_rewritten", "test_weakened"),
        &[("lend", &old)],
        &[("lend", &new)],
    );
    repo.json(["run", "--base", "main"]).exits(0);
    let digest = probe(&repo).exits(1).value()["accept"].as_str().unwrap().to_owned();
    let approved =
        || repo.json(["run", "--base", "main", "--probe=10m", "--accept-protected", &digest]);
    repo.edit("lending.py", "day + 21", "21 + day");
    approved().exits(0);
    repo.edit(TESTS, "assertTrue(lend('Emma'", "assertTrue(lend('Ulysses'");
    approved().exits(1);
}

#[test]
fn a_stored_pass_does_not_stand_in_for_the_probe() {
    let repo = swapped(PLAN);
    repo.json(["run", "--base", "main"]).exits(0);
    assert_counts(&repo.json(["run", "--base", "main", "--reuse", "--probe=10m"]), 0, 1, 0);
}

#[test]
fn an_old_version_that_fails_by_chance_proves_nothing() {
    // It fails once, in the first run whose code is blanked.
    let old = "mark = os.path.expanduser('~/../tmp/failed')\n        \
        if fine(2) is None and not os.path.exists(mark):\n            os.mkdir(mark)\n            self.fail()";
    let repo = edited(PLAN, &[("fine", old)], &[("fine", "self.assertNotEqual(fine(2), 0)")]);
    let outcome = probe(&repo).says("always or by chance");
    assert_counts(&outcome, 0, 0, 1);
    assert!(repo.path("../tmp/failed").exists());
}

#[test]
fn a_test_that_is_listed_as_flaky_proves_nothing() {
    let plan = PLAN.replace("tests = true", "tests = { flaky = ['test_lend'] }");
    assert!(losses(&probe(&swapped(&plan))).is_empty());
}

#[test]
fn tests_that_fail_in_a_copy_are_untried() {
    let repo = swapped(PLAN);
    let in_the_root = format!("self.assertEqual(os.getcwd(), '{}')", repo.root().display());
    repo.write(TESTS, tests(&[("lend", TITLE), ("place", &in_the_root)]));
    let outcome =
        probe(&repo).says("some edited tests were not probed: a copy without a mutant failed");
    assert_counts(&outcome, 0, 0, 1);
}

#[test]
fn a_test_that_calls_no_function_of_the_product_is_untried_and_costs_no_run() {
    let repo = edited(
        PLAN,
        &[("sum", "self.assertEqual(1 + 1, 2)")],
        &[("sum", "self.assertEqual(1 + 2, 3)")],
    );
    repo.json(["run", "--base", "main"]);
    let without_a_probe = runs(&repo);
    let outcome =
        probe(&repo).says("found no function of the product to mutate for Lending::test_sum");
    assert_counts(&outcome, 0, 0, 1);
    assert_eq!(runs(&repo), 2 * without_a_probe);
}

#[test]
fn a_test_that_notices_nothing_in_either_version_is_untried() {
    let repo = edited(PLAN, &[("fine", "fine(2)")], &[("fine", "fine(days=2)")]);
    let outcome = probe(&repo).says("no mutant made Lending::test_fine fail");
    assert_counts(&outcome, 0, 0, 1);
}

#[test]
fn a_checkout_inside_the_temporary_folder_is_probed_too() {
    // A copy may not write to that folder then.
    let repo = swapped(PLAN);
    repo.edit("suite", "$HOME/../tmp/runs", "/dev/null");
    let mut command = repo.command(["run", "--base", "main", "--probe=10m", "--json"]);
    assert_counts(&repo.finish(command.env("TMPDIR", repo.root().parent().unwrap())), 0, 1, 0);
}

#[test]
fn a_test_is_not_called_kept_if_the_recording_failed() {
    let repo = swapped(PLAN);
    repo.edit(
        "suite",
        "-m unittest",
        "-c 'import os, unittest; os.open = None; unittest.main(None)'",
    );
    assert_counts(&probe(&repo).says("did not show what the functions"), 0, 0, 1);
}

#[test]
fn a_module_may_start_with_a_docstring_and_a_future_import() {
    let repo = swapped(PLAN);
    let start = "'''Loans.'''\nfrom __future__ import annotations\n";
    repo.write("lending.py", format!("{start}{LENDING}"));
    assert_counts(&probe(&repo), 0, 1, 0);
}

#[test]
fn the_changed_lines_keep_a_part_of_the_budget() {
    let repo = swapped(PLAN);
    // Only a probe sets this variable, so each of its runs outlasts the budget.
    let slow = "[ -z \"${RUSTC_WRAPPER+set}\" ] || { echo >> \"$HOME/../tmp/slow\"; sleep 1000; }\npython3";
    repo.edit("suite", "python3", slow);
    repo.write("lending.py", format!("{LENDING}\ndef close(shelf):\n    shelf.lock_up()\n"));
    let outcome = repo.json(["run", "--base", "main", "--probe=6s", "-j", "1"]);
    assert_counts(&outcome.says("before every edited test was probed"), 0, 0, 1);
    assert_eq!(repo.read("../tmp/slow").lines().count(), 2, "each stage began one run");
}
