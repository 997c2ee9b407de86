//! `--rerun`, which trusts no record.

use super::*;

fn rerun(work: &Work, run: Value) -> Outcome {
    work.verify_with(&["--rerun"], &claim(&run))
}

#[test]
fn it_needs_no_id_and_no_ledger() {
    let work = Work::new();
    work.write(".proofgate/ledger/00000000.jsonl", "garbage\n");
    let outcome =
        rerun(&work, json!({ "command": "pytest && test -f util.py", "cwd": "lib", "passed": 2 }));
    assert_eq!(
        work.read_json(outcome.exits(0).value()["receipt"].as_str().unwrap())["predicate"]["rerun"],
        true
    );
}

#[test]
fn a_recorded_pass_does_not_help() {
    let work = Work::new();
    let claim = claim(&work.exec("pytest"));
    work.write("../home/outage", "");
    let outcome =
        work.feed(work.proofgate(&["verify-evidence", "--rerun", "-"]), claim.to_string());
    insta::assert_snapshot!(outcome, @r"
    exit: 1
    --- stdout
    `pytest` ended with:
      │ ============================= test session starts ==============================
      │ collected 2 items
      │ =========================== short test summary info ============================
      │ FAILED test_app.py::test_add - assert 0
      │ ========================= 1 failed, 1 passed in [TOOK] ==========================

    error[execution_failed]: `pytest` exited 1
      hint: fix the failure and run the command again with `proofgate exec`
    error[tests_failed]: `pytest` shows 1 failed test: test_app.py::test_add
      hint: fix the code so that these tests pass

    refused: 2 errors
    next: follow the hints above
          `proofgate explain execution_failed` says more
    ");
}

#[test]
fn the_same_rules_apply() {
    let work = Work::new();
    for (run, code) in [
        (json!({ "command": "pytest; touch ran" }), "masked_status"),
        (json!({ "command": "touch ran; echo 5 passed" }), "no_tests"),
        (json!({ "command": "pytest", "passed": 3 }), "count_mismatch"),
        (json!({ "command": "pytest", "cwd": ".." }), "file_unavailable"),
        (json!({ "command": "echo >> app.py && pytest" }), "stale_evidence"),
    ] {
        assert_eq!(rerun(&work, run).exits(1).problems(), [code]);
    }
    assert!(!work.path("ran").exists());
}

#[test]
fn a_timeout_is_no_verdict_and_leaves_no_old_receipt() {
    let work = Work::new();
    work.write("../receipt.json", "old");
    let flags = ["--rerun", "--timeout", "0.1", "--receipt", "../receipt.json"];
    let outcome = work.verify_with(&flags, &claim(&json!({ "command": "sleep 600; pytest" })));
    assert_eq!(outcome.exits(3).problems(), ["timeout"]);
    assert!(!work.path("../receipt.json").exists());
}
