//! A green head whose base cannot be compared with: a reviewer can allow exactly that change.

use super::{against_main, append, calc, good, land, suite};
use crate::support::{Outcome, Repo};

const BOTH: &str = "tests = { compare = true }\nred = { keep = ['tests/**'], each_change = true }";

/// A change that repairs a base whose suite does not start. Another node waits for the suite's.
fn repair() -> Repo {
    let repo = calc(&format!("{}{}dependencies = ['a']\n", suite("a", BOTH), good("b")));
    let working = repo.read("run-tests.sh");
    land(repo.write("run-tests.sh", "exit 1")).write("run-tests.sh", working);
    repo
}

fn allowing(repo: &Repo, refused: &Outcome, flags: &str) -> Outcome {
    let digest = refused.value()["accept"].as_str().unwrap().to_owned();
    repo.json(format!("run --base main --accept-protected {digest} {flags}").split_whitespace())
}

#[test]
fn the_refusal_says_what_could_not_be_compared_and_how_to_allow_it() {
    insta::assert_snapshot!(repair().run(["run", "--base", "main"]), @r"
    exit: 3
    --- stdout
    b  check passed ([TOOK])
    a  not compared; 2 tests passed ([TOOK])

    error[base_unusable]: a: the run on the base exited 1, and it gave no list of tests
      $ sh run-tests.sh

    could not verify: `a` could not be compared with the old code
    next: make the command work in a fresh copy of the repository with `[scratch]` `setup`, `copy` or `share = false`; or, since the new code passes its own checks, have a reviewer approve the change with `--accept-protected [DIGEST]`
          `proofgate explain base_unusable` says more
    ");
}

#[test]
fn the_digest_lets_that_change_through_and_the_receipt_says_so() {
    let repo = repair();
    let refused = against_main(&repo).exits(3);
    let allowed = allowing(&repo, &refused, "--require-red --receipt ../receipt.json").exits(0);
    assert_eq!([allowed.verdict("a"), allowed.verdict("b")], ["proved", "proved"]);
    let receipt = repo.read_json("../receipt.json");
    assert_eq!(receipt["predicate"]["protected"]["accepted"], true);
    assert_eq!(receipt["predicate"]["nodes"][0]["uncompared"], refused.node("a")["message"]);
    repo.run(["verify-receipt", "../receipt.json"]).exits(0).says("was not compared with the base");

    repo.run(["run", "--base", "main", "--reuse"]).exits(3);
    allowing(repo.commit(), &refused, "").exits(0);
}

#[test]
fn the_digest_allows_no_later_edit_and_no_failure() {
    let repo = repair();
    let refused = against_main(&repo).exits(3);
    let edited = allowing(repo.edit("tests/add.sh", "test_adds()", "# ()"), &refused, "");
    assert_eq!(edited.exits(1).says("test_adds is gone").verdict("a"), "unavailable base_unusable");
    repo.edit("tests/add.sh", "# ()", "test_adds()");

    let broken = against_main(append(&repo, "tests/add.sh", "test_new() { false; }\n")).exits(1);
    assert!(broken.value()["accept"].is_null());
}

#[test]
fn a_merge_queue_does_not_stop_what_was_reviewed() {
    let repo = repair();
    let mut queue = repo.command(["--json", "run", "--base", "main"]);
    let outcome = repo.finish(queue.env("GITHUB_EVENT_NAME", "merge_group")).exits(0);
    assert_eq!(outcome.warnings(), ["base_unusable"]);
    repo.run(["run"]).exits(3);
}
