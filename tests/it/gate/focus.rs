//! `focus`: runs in copies take only the changed test files, where that is sound.

use serde_json::json;

use super::{HALF_TEST, append, calc, fix_half, land, suite};
use crate::support::{Outcome, Repo};

const FOCUS: &str = "sh run-tests.sh $PROOFGATE_TESTS";
const WHOLE: &str = "sh run-tests.sh";

fn focused(focus: &str) -> Repo {
    let keys = format!("red = {{ keep = ['tests/**'], each_change = true }}\nfocus = '{focus}'");
    let repo = calc(&suite("a", &keys));
    land(repo.edit("run-tests.sh", "in tests/*.sh", "in ${@:-tests/*.sh}"));
    repo
}

/// The commands of the red runs.
fn reds(outcome: &Outcome) -> Vec<String> {
    let commands = outcome.node("a")["commands"].as_array().unwrap().clone();
    let reds = commands.iter().filter(|command| command["step"] == "red");
    reds.map(|command| command["command"].as_str().unwrap().to_owned()).collect()
}

fn required(repo: &Repo) -> Outcome {
    repo.json(["run", "--require-red", "--receipt", "../receipt.json"])
}

#[test]
fn only_the_changed_test_files_run_without_the_change() {
    let repo = focused(FOCUS);
    let outcome = required(fix_half(&repo)).exits(0);
    assert_eq!(reds(&outcome), [FOCUS]);
    assert_eq!(outcome.node("a")["change"]["fail_without"], json!(["tests/half.sh::test_halves"]));
    assert!(!repo.run(["log", "a", "--step", "red"]).stdout.contains("test_adds"));
}

/// A fix whose test runs `on_the_base` first wherever `half` is still wrong.
fn fix_with_slow_red(timeout: &str, on_the_base: &str) -> Repo {
    let repo = focused(FOCUS);
    land(append(&repo, "proofgate.toml", &format!("timeout = '{timeout}'\n")));
    let test =
        format!("test_halves() {{ [ \"$(half 6)\" = 3 ] || {{ {on_the_base}; false; }}; }}\n");
    fix_half(&repo).write("tests/half.sh", test);
    repo
}

#[test]
fn a_test_that_hangs_without_the_fix_does_not_hold_up_advice() {
    let repo = fix_with_slow_red("20s", "sleep 600");
    let outcome = repo.json(["run", "--receipt", "../receipt.json"]).exits(0);
    assert_eq!(outcome.warnings(), ["timeout"]);
    assert_eq!(reds(&outcome), [FOCUS, FOCUS]);
    outcome.says("the tests seem to hang without the change");
    repo.run(["verify-receipt", "../receipt.json"]).exits(0);
}

#[test]
fn a_copy_that_is_slow_only_once_still_shows_the_fix() {
    let repo = fix_with_slow_red("20s", "mkdir $TMPDIR/built && sleep 600");
    let outcome = repo.json(["run"]).exits(0);
    assert_eq!(outcome.warnings(), [""; 0]);
    assert_eq!(outcome.node("a")["change"]["fail_without"], json!(["tests/half.sh::test_halves"]));
}

#[test]
fn a_required_red_that_hangs_names_the_way_out() {
    let outcome = required(&fix_with_slow_red("5s", "sleep 600")).exits(3);
    assert_eq!(outcome.verdict("a"), "unavailable timeout");
    outcome.says("give its test a time limit of its own");
}

#[test]
fn the_receipt_of_a_focused_fix_verifies() {
    let repo = focused(FOCUS);
    fix_half(repo.edit("proofgate.toml", ", each_change = true", ""));
    let proved = repo.json(["run", "--protected", "report", "--receipt", "../receipt.json"]);
    assert_eq!(reds(&proved.exits(0)), [FOCUS]);
    repo.run(["verify-receipt", "../receipt.json"]).exits(0);
}

#[test]
fn a_change_that_other_tests_may_read_takes_the_whole_command() {
    type Reach = fn(&Repo) -> &Repo;
    let reaches: [Reach; 3] = [
        |repo| repo.write("tests/data/wanted.txt", "3"),
        |repo| repo.write("tests/with space/a.sh", ""),
        |repo| land(append(repo, "tests/add.sh", "[ -e tests/half.sh ] && . tests/half.sh || :\n")),
    ];
    for reach in reaches {
        let repo = focused(FOCUS);
        assert_eq!(reds(&required(fix_half(reach(&repo))).exits(0)), [WHOLE]);
    }
}

#[test]
fn a_mended_test_in_another_file_is_found() {
    let repo = focused(FOCUS);
    land(repo.write("tests/half.sh", HALF_TEST));
    append(repo.edit("calc.sh", "/ 3", "/ 2"), "tests/add.sh", "test_idle() { :; }\n");
    assert_eq!(
        repo.json(["run"]).node("a")["change"]["fail_without"],
        json!(["tests/half.sh::test_halves"])
    );
}

#[test]
fn a_focus_that_does_not_work_costs_a_run_and_changes_no_verdict() {
    for focus in [
        "sh absent.sh $PROOFGATE_TESTS",
        "sh run-tests.sh tests/add.sh",
        "sh run-tests.sh ./$PROOFGATE_TESTS",
    ] {
        let outcome = required(fix_half(&focused(focus))).exits(0).says("so the whole command ran");
        assert_eq!(reds(&outcome), [focus, WHOLE]);
    }
}

#[test]
fn a_test_that_fails_only_alone_is_no_red() {
    let repo = focused(FOCUS);
    land(append(
        repo.write(".gitignore", "ready\n"),
        "tests/add.sh",
        "test_prepares() { touch ready; }\n",
    ));
    append(&repo, "calc.sh", "# a remark\n")
        .write("tests/later.sh", "test_later() { [ -e ready ]; }\n");
    assert_eq!(required(&repo).verdict("a"), "inconclusive never_red");
    assert_eq!(repo.json(["run"]).node("a")["change"]["fail_without"], json!([]));
}
