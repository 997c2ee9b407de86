use insta::assert_snapshot;

use super::{STATE, Workflow, node, repo_of};
use crate::support::Repo;

const AFTER_A: &str = r#"dependencies = ["a"]"#;

#[test]
fn a_node_goes_from_pending_to_done() {
    let repo = repo_of(&[("a", r#"write_scopes = ["a.txt"]"#), ("b", AFTER_A), ("c", "")]);
    assert_snapshot!(repo.show("status"), @r"
    exit: 0
    --- stdout
    pending  a  a.txt is ok (can start)
    pending  b  b.txt is ok (waits for a)
    pending  c  c.txt is ok (can start)

    workflow main has not begun: 3 pending
    ");
    assert_snapshot!(repo.show("start a"), @r"
    exit: 0
    --- stdout
    a is running
    workflow main is running, at revision 1
    ");
    repo.write("a.txt", "ok now\n");
    assert_snapshot!(repo.show("complete a"), @r"
    exit: 0
    --- stdout
    a  check passed ([TOOK])

    a is done
    workflow main is running, at revision 2
    ");
    repo.accepts("start c");
    assert_snapshot!(repo.show("status"), @r"
    exit: 0
    --- stdout
    done     a  a.txt is ok
    pending  b  b.txt is ok (can start; after a)
    running  c  c.txt is ok (since [TIME])

    workflow main is running, at revision 3: 1 done, 1 running, 1 pending
    ");

    let stored = &repo.state()["nodes"]["a"];
    assert_eq!(stored["result"], "a.txt:ok now\n");
    assert_eq!(stored["proof"]["phase"], "node_completion");
    assert_eq!(stored["proof"]["positive_exit_code"], 0);
    assert_eq!(stored["proof"]["negative_exit_code"], 1);
    assert_eq!(repo.state()["revision"], 3);
}

#[test]
fn status_writes_nothing() {
    let repo = repo_of(&[("a", "")]);
    repo.accepts("status");
    assert!(!repo.path(".proofgate").exists());

    repo.accepts("closeout");
    repo.write("proofgate.toml", node("a", "") + &node("b", ""));
    let listing = || {
        let entries = walkdir::WalkDir::new(repo.path(".proofgate")).sort_by_file_name();
        let stamp = |entry: walkdir::DirEntry| {
            (entry.metadata().unwrap().modified().unwrap(), entry.into_path())
        };
        entries.into_iter().map(Result::unwrap).map(stamp).collect::<Vec<_>>()
    };
    let before = listing();
    assert_eq!(repo.status_of("b"), "pending");
    assert_eq!(listing(), before);
}

#[test]
fn steps_out_of_order_are_refused() {
    let repo = repo_of(&[("a", ""), ("b", AFTER_A)]);
    repo.refuses("start b", &["invalid_transition"]).exits(1).says("it waits for a");
    repo.refuses("complete a", &["invalid_transition"]).says("proofgate start a");
    repo.refuses("start aa", &["unknown_node"]).exits(2).says("did you mean `a`");
    repo.refuses("abort", &["no_workflow"]).exits(2);
    repo.accepts("start a");
    repo.refuses("start a", &["invalid_transition"]).says("it is running");
    repo.accepts("complete a");
    repo.refuses("complete a", &["invalid_transition"]).says("it is done");
    repo.refuses("start a", &["invalid_transition"]);
    repo.work_on("b");
}

#[test]
fn a_caller_cannot_supply_a_result() {
    let repo = repo_of(&[("a", "")]);
    repo.accepts("start a");
    repo.refuses("complete a --result fine", &["usage"]).exits(2);
}

#[test]
fn completion_needs_the_polarity_that_it_claims() {
    let repo = repo_of(&[("a", ""), ("b", AFTER_A)]);
    repo.accepts("start a");
    repo.refuses("complete a --failed", &["proof_mismatch"]).exits(1);
    repo.write("a.txt", "wrong\n");
    assert_eq!(repo.refuses("complete a", &[]).exits(1).verdict("a"), "refuted positive_failed");
    assert_snapshot!(repo.show("complete a"), @r"
    exit: 1
    --- stdout
    a  failed ([TOOK])

    error[positive_failed]: a: the command exited 1
      it must show: a.txt is ok
      $ grep -H ok a.txt
      hint: fix what the output shows

    refused: nothing was recorded for a
    ");

    assert_snapshot!(repo.show("complete a --failed"), @r"
    exit: 0
    --- stdout
    a  failed ([TOOK])

    error[positive_failed]: a: the command exited 1
      it must show: a.txt is ok
      $ grep -H ok a.txt
      hint: fix what the output shows

    a has failed
    workflow main is running, at revision 2
    ");
    assert_eq!(repo.state()["nodes"]["a"]["proof"]["negative_exit_code"], 0);
    repo.refuses("start b", &["invalid_transition"]);

    repo.write("a.txt", "ok\n").accepts("start a");
    assert!(repo.state()["nodes"]["a"]["proof"].is_null());
    repo.accepts("complete a");
    let attempts = &repo.state()["nodes"]["a"]["attempts"];
    assert_eq!([&attempts[0]["outcome"], &attempts[1]["outcome"]], ["failed", "succeeded"]);
}

#[test]
fn doubtful_proofs_record_neither_outcome() {
    let repo = repo_of(&[("a", "")]);
    repo.accepts("start a");
    repo.edit("proofgate.toml", "! grep -qs", "grep -qs");
    for command in ["complete a", "complete a --failed"] {
        assert_eq!(
            repo.refuses(command, &[]).exits(1).verdict("a"),
            "inconclusive proof_inconclusive"
        );
    }
    repo.edit("proofgate.toml", "grep -H", "no-such-program");
    for command in ["complete a", "complete a --failed"] {
        assert_eq!(repo.refuses(command, &[]).exits(3).verdict("a"), "unavailable launch_failed");
    }
}

#[test]
fn proofs_that_edit_the_tree_complete_nothing() {
    let repo = repo_of(&[("a", "")]);
    repo.edit("proofgate.toml", "grep -H", "echo ok again >a.txt; grep -H").accepts("start a");
    repo.refuses("complete a", &["tree_changed"]).exits(1);
}

#[test]
fn complete_runs_only_its_own_node() {
    let repo = repo_of(&[("a", ""), ("b", AFTER_A)]);
    repo.work_on("a").remove("a.txt").accepts("start b");
    assert_eq!(repo.accepts("complete b").value()["nodes"].as_array().unwrap().len(), 1);
}

#[test]
fn a_node_without_a_negative_command_or_output_can_be_completed() {
    let repo = Repo::with_plan(
        r#"
        [node.suite]
        evidence = "The tests pass"
        positive = "cat results.tap"
        tests = true
        [node.quiet]
        evidence = "The results exist"
        positive = "test -f results.tap"
        negative = "test ! -f results.tap"
        silent = true
        "#,
    );
    repo.write("results.tap", "TAP version 13\n1..1\nnot ok 1 - adds\n").accepts("start suite");
    assert_eq!(repo.accepts("complete suite --failed").verdict("suite"), "refuted tests_failed");
    repo.edit("results.tap", "not ok", "ok").work_on("suite").work_on("quiet");
    let nodes = &repo.state()["nodes"];
    assert!(nodes["suite"]["proof"]["negative_exit_code"].is_null());
    assert!(nodes["quiet"]["result"].is_null());
}

#[test]
fn complete_needs_a_red_proof_to_fail_on_the_base() {
    let repo = repo_of(&[("a", "")]);
    let fix = node("fix", r#"red = { keep = ["tests/**"] }"#);
    repo.write("fix.txt", "wrong\n").commit().branch("early").write("fix.txt", "ok\n").commit();
    repo.branch("late")
        .write("fix.txt", "ok still\n")
        .write("proofgate.toml", node("a", "") + &fix);
    repo.accepts("start fix");
    assert_eq!(
        repo.ask("complete fix --base early").exits(1).verdict("fix"),
        "inconclusive never_red"
    );
    repo.ask("complete fix --base nowhere").exits(3);
    assert_eq!(repo.accepts("complete fix").verdict("fix"), "proved");
}

#[test]
fn editing_a_contract_reopens_its_node_and_keeps_the_work() {
    let repo = repo_of(&[("a", "write_scopes = [\"a.txt\"]\ntitle = \"Old\""), ("b", AFTER_A)]);
    repo.accepts("start a");
    repo.write("a.txt", "ok now\n").accepts("complete a");
    repo.edit("proofgate.toml", "\"Old\"", "\"New\"\ntimeout = 60 # no part of the contract");
    assert_eq!(repo.status_of("a"), "done");

    repo.edit("proofgate.toml", "grep -H ok a", "grep -H now a");
    assert_snapshot!(repo.show("status"), @r"
    exit: 0
    --- stdout
    pending  a  New (can start; reopened by an edit of the plan)
    pending  b  b.txt is ok (waits for a)

    warning[node_reopened]: a was done, but an edit of the plan reopened it
      hint: complete the node again as it is now

    workflow main is running, at revision 2: 2 pending
    ");
    repo.refuses("start b", &["invalid_transition"]);
    assert_eq!(repo.accepts("start a").warnings(), ["node_reopened"]);
    repo.accepts("complete a");
    assert_eq!(repo.state()["nodes"]["a"]["result"], "a.txt:ok now\n");
}

#[test]
fn nodes_come_and_go_with_the_plan() {
    let repo = repo_of(&[("a", ""), ("b", "")]);
    repo.work_on("a").accepts("start b");
    repo.write("c.txt", "ok")
        .write("proofgate.toml", node("a", "") + &node("c", AFTER_A))
        .work_on("c");
    let nodes = repo.state()["nodes"].as_object().unwrap().keys().cloned().collect::<Vec<_>>();
    assert_eq!(nodes, ["a", "c"]);
}

#[test]
fn abort_is_final_and_needs_no_valid_plan() {
    let repo = repo_of(&[("a", ""), ("b", ""), ("c", "")]);
    repo.work_on("a").accepts("start b");
    let plan = repo.read("proofgate.toml");
    repo.write("proofgate.toml", "[node.a");
    assert_snapshot!(repo.show("abort --reason obsolete"), @r"
    exit: 0
    --- stdout
    cancelled b, c
    workflow main is aborted, at revision 4
    ");
    repo.write("proofgate.toml", plan);
    assert_eq!(["a", "b", "c"].map(|id| repo.status_of(id)), ["done", "cancelled", "cancelled"]);
    assert!(repo.read(STATE).contains("obsolete"));
    for command in ["start c", "complete b", "abort"] {
        repo.refuses(command, &["invalid_transition"]).exits(1).says("was aborted");
    }
    repo.refuses("closeout", &["workflow_incomplete"]).exits(1);
    repo.accepts("start c --workflow second");
}

#[test]
fn each_branch_has_a_workflow_of_its_own() {
    let repo = repo_of(&[("a", "")]);
    repo.work_on("a").branch("fix/a");
    assert_eq!(repo.status_of("a"), "pending");
    assert_eq!(repo.accepts("start a").value()["workflow"], "fix-a-bd4be54f");
    assert_eq!(repo.accepts("status --workflow fix/a").node("a")["status"], "running");
    assert_eq!(repo.accepts("status --workflow main").node("a")["status"], "done");
    repo.git(["checkout", "-q", "--detach"]);
    assert_eq!(repo.accepts("start a").value()["workflow"], "HEAD");
}
