//! Tests whose failure is not the alteration's doing.

use super::*;

#[test]
fn a_test_that_is_listed_as_flaky_notices_nothing() {
    let repo = changed("", &["pay"], &[], &["wobbly: grep -q pay shop.py", "own: true"]);
    repo.edit("proofgate.toml", "tests = true", "tests = { flaky = ['wobbly'] }");
    let outcome = repo.json(["run", "--base", "main", "--probe", "--protected", "report"]);
    assert_eq!(unnoticed(&outcome), [2], "{outcome}");
}

#[test]
fn a_test_that_already_fails_notices_nothing() {
    let repo =
        changed("", &["pay", "validate"], &["broken: false"], &["pays: grep -q pay shop.py"]);
    repo.edit("proofgate.toml", "tests = true", "tests = { allow_old_failures = true }");
    let outcome = repo.json(["run", "--base", "main", "--probe", "--protected", "report"]).exits(0);
    assert_eq!(outcome.node("suite")["probes"], counts(1, 1, 0, 0), "{outcome}");
}

#[test]
fn a_failure_that_does_not_repeat_notices_nothing() {
    let fails_once = "wobbly: ! grep -q pass shop.py || ! mkdir $HOME/../tmp/failed";
    let repo = changed("", &["pay", "validate"], &[fails_once], &["own: true"]);
    assert_eq!(unnoticed(&probe(&repo)), [2, 3]);
    assert!(repo.path("../tmp/failed").exists());
}

#[test]
fn a_test_that_has_come_and_gone_is_not_believed_again() {
    let wobbly = "wobbly: ! grep -q pass shop.py || { grep -q validate shop.py && ! mkdir $HOME/../tmp/failed; }";
    let repo = changed("", &["pay", "validate"], &[wobbly], &["own: true"]);
    let outcome = probe(&repo).says("failed only tests that come and go");
    assert_eq!(outcome.node("suite")["probes"], counts(0, 1, 0, 1));
}
