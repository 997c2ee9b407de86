use insta::assert_snapshot;

use super::{STATE, Workflow, committed_receipt, node, repo_of};
use crate::support::Repo;

#[test]
fn a_bare_closeout_completes_a_fresh_clone() {
    let repo = repo_of(&[("a", r#"write_scopes = ["a.txt"]"#), ("b", r#"dependencies = ["a"]"#)]);
    assert_snapshot!(repo.show("closeout"), @r"
    exit: 0
    --- stdout
    a  check passed ([TOOK])
    b  check passed ([TOOK])

    passed
    ");
    let state = repo.state();
    assert_eq!([&state["status"], &state["nodes"]["b"]["status"]], ["completed", "done"]);
    assert_eq!(state["nodes"]["a"]["proof"]["phase"], "workflow_completion");
    assert_eq!(repo.read_json(&repo.receipts()[0]), committed_receipt(&repo));
    assert_snapshot!(repo.show("status"), @r"
    exit: 0
    --- stdout
    done  a  a.txt is ok
    done  b  b.txt is ok (after a)

    workflow main is completed, at revision 1: 2 done
    ");
    repo.refuses("abort", &["invalid_transition"]);
}

#[test]
fn a_later_node_that_breaks_an_earlier_one_fails_closeout() {
    let repo = repo_of(&[("early", ""), ("late", r#"write_scopes = ["early.txt"]"#)]);
    repo.work_on("early").accepts("start late");
    repo.write("early.txt", "wrong\n").accepts("complete late");
    repo.commit();
    assert_eq!(repo.status_of("early"), "done");
    let refusal = repo.refuses("closeout", &[]).exits(1);
    assert_eq!(
        [refusal.verdict("early"), refusal.verdict("late")],
        ["refuted positive_failed", "proved"]
    );
    assert_snapshot!(repo.show("closeout"), @r"
    exit: 1
    --- stdout
    early  failed ([TOOK])
    late   check passed ([TOOK])

    error[positive_failed]: early: the command exited 1
      it must show: early.txt is ok
      $ grep -H ok early.txt

    failed: `early` did not pass
    next: fix what the output shows
          `proofgate explain positive_failed` says more
    ");
}

#[test]
fn everything_in_the_way_is_reported_at_once() {
    let repo = repo_of(&[
        ("busy", ""),
        ("failed", ""),
        ("scoped", r#"write_scopes = ["docs"]"#),
        ("wrong", r#"requirement_ids = ["R1"]"#),
    ]);
    let requirements = "[requirement.R1]\ntext = \"Right\"\n[requirement.R2]\ntext = \"Fast\"\n";
    repo.write("proofgate.toml", repo.read("proofgate.toml") + requirements)
        .remove("wrong.txt")
        .commit();
    repo.accepts("start busy");
    repo.remove("failed.txt").accepts("start failed");
    repo.accepts("complete failed --failed");
    repo.write("failed.txt", "ok again\n").write("notes.md", "");
    assert_snapshot!(repo.show("closeout"), @r"
    exit: 1
    --- stdout
    busy    check passed ([TOOK])
    failed  check passed ([TOOK])
    scoped  check passed ([TOOK])
    wrong   failed ([TOOK])

    error[workflow_incomplete]: busy is still running
      hint: finish it with `proofgate complete busy`
    error[workflow_incomplete]: failed is recorded as failed
      hint: try again with `proofgate start failed`, then complete it
    error[workflow_incomplete]: no node proves requirement R2
      hint: add it to the `requirement_ids` of the nodes that prove it
    error[dirty_tree]: 2 uncommitted changes: failed.txt (changed), notes.md (added)
      hint: commit or stash them; `--allow-dirty` proves the working files instead
    error[scope_missing]: docs, a scope of scoped, does not exist
      hint: create or restore the path: the node is to write it
    error[workflow_incomplete]: requirement R1 does not hold without wrong
      hint: get each of its nodes proved

    error[positive_failed]: wrong: the command exited 2
      it must show: wrong.txt is ok
      $ grep -H ok wrong.txt
      │ grep: wrong.txt: No such file or directory
      hint: fix what the output shows
      hint: `proofgate log wrong` shows the whole output

    failed: `wrong` did not pass; 6 errors
    next: follow the hints above
          `proofgate explain positive_failed` says more
    ");
}

#[test]
fn a_requirement_is_satisfied_by_its_nodes() {
    let repo =
        repo_of(&[("a", r#"requirement_ids = ["R1"]"#), ("b", r#"requirement_ids = ["R1"]"#)]);
    repo.write(
        "proofgate.toml",
        repo.read("proofgate.toml") + "[requirement.R1]\ntext = \"Right\"\n",
    );
    repo.commit().accepts("closeout");
    let requirement = &repo.state()["requirements"]["R1"];
    assert_eq!([&requirement["status"], &requirement["evidence"]], ["satisfied", "proved by a, b"]);
}

#[test]
fn uncommitted_changes_are_refused_even_when_git_is_told_to_look_away() {
    let repo = repo_of(&[("a", "")]);
    repo.write("a.txt", "wrong\n").commit().write("a.txt", "ok\n");
    repo.git(["update-index", "--assume-unchanged", "a.txt"]);
    assert_eq!(repo.git(["status", "--porcelain"]), "");
    repo.refuses("closeout", &["dirty_tree"]).exits(1).says("a.txt");
    assert_eq!(repo.accepts("closeout --allow-dirty").warnings(), ["dirty_tree"]);
    assert_eq!(committed_receipt(&repo)["predicate"]["workflow"]["dirty"], true);
}

#[test]
fn nothing_is_committed_before_the_first_commit_and_nothing_can_be_without_git() {
    let repo = Repo::new();
    repo.write("a.txt", "ok")
        .write("proofgate.toml", node("a", ""))
        .refuses("closeout", &["dirty_tree"]);
    let plain = Repo::without_git();
    plain.write("a.txt", "ok").write("proofgate.toml", node("a", ""));
    assert_eq!(plain.accepts("closeout").warnings(), ["dirty_tree"]);
}

#[test]
fn a_branch_that_moves_on_is_closed_out_again() {
    let repo = repo_of(&[("a", "")]);
    let first = repo.accepts("closeout").value();
    repo.write("a.txt", "wrong\n").commit();
    let status = repo.accepts("status");
    assert_eq!(status.value()["closeout"]["current"], false);
    assert_eq!(status.says("a.txt was").warnings(), ["stale_receipt"]);
    repo.refuses("closeout", &[]).exits(1);

    repo.write("a.txt", "ok again\n").write("b.txt", "ok");
    repo.write("proofgate.toml", node("a", "") + &node("b", "")).commit().accepts("start b");
    assert_eq!(repo.state()["status"], "running");
    repo.accepts("complete b");
    assert_ne!(repo.accepts("closeout").value()["tree"], first["tree"]);
    assert_eq!(repo.state()["nodes"]["a"]["result"], "a.txt:ok again\n");
    committed_receipt(&repo);
    assert_eq!(repo.path(".proofgate/workflows/main.receipts").read_dir().unwrap().count(), 1);
}

#[test]
fn an_unchanged_tree_is_proved_again() {
    let repo = repo_of(&[("a", "")]);
    repo.edit("proofgate.toml", "grep -H", "echo >>../runs; grep -H").commit();
    for command in ["run", "closeout", "closeout"] {
        repo.accepts(command);
    }
    assert_eq!(repo.read("../runs").lines().count(), 3);
}

#[test]
fn a_refusal_leaves_no_receipt_at_the_path_asked_for() {
    let repo = repo_of(&[("a", "")]);
    repo.accepts("closeout --receipt receipt.json --junit junit.xml");
    assert_eq!(repo.read_json("receipt.json"), committed_receipt(&repo));
    assert_eq!(repo.accepts("status").value()["closeout"]["current"], true);
    repo.write("notes.md", "");
    repo.refuses("closeout --receipt receipt.json --junit junit.xml", &["dirty_tree"]);
    assert!(!repo.path("receipt.json").exists());
    assert!(repo.read("junit.xml").contains("dirty_tree"));
}

#[test]
fn a_state_that_cannot_be_written_leaves_no_receipt() {
    let repo = repo_of(&[("a", "")]);
    // A long requirement makes the state, and not the receipt, too large for `ulimit -f`.
    let requirement = format!("[requirement.R1]\ntext = \"{}\"\n", "x".repeat(30_000));
    repo.write("proofgate.toml", node("a", r#"requirement_ids = ["R1"]"#) + &requirement).commit();
    let limited = "trap '' XFSZ; ulimit -f 24; proofgate closeout --json --receipt ../receipt.json --junit ../junit.xml";
    let outcome = repo.finish(repo.program("sh").args(["-c", limited])).exits(3).says("main.json");
    assert_eq!(
        (outcome.problems(), outcome.verdict("a")),
        (vec!["io_error".to_owned()], "proved".to_owned())
    );
    assert!(
        repo.receipts().is_empty()
            && !repo.path("../receipt.json").exists()
            && !repo.path(STATE).exists()
    );
    assert_eq!(repo.path(".proofgate/workflows/main.receipts").read_dir().unwrap().count(), 0);
    assert!(repo.read("../junit.xml").contains("io_error"));
}

#[test]
fn a_receipt_that_cannot_be_written_leaves_the_state_open() {
    let repo = repo_of(&[("a", "")]);
    repo.work_on("a").write(".proofgate/workflows/main.receipts", "in the way");
    repo.refuses("closeout", &["io_error"]).exits(3);
    repo.remove(".proofgate/workflows/main.receipts");
    // The proof puts a folder in the copy's place.
    repo.edit("proofgate.toml", "grep -H", "mkdir ../receipt.json; grep -H").commit();
    repo.refuses("closeout --receipt ../receipt.json", &["io_error"]).exits(3);
}

#[test]
fn a_signed_closeout_keeps_a_receipt_that_verifies() {
    let repo = repo_of(&[("a", "")]);
    repo.accepts("keygen --out ../ci.pem");
    repo.accepts("closeout --mutation-id unsigned");
    repo.refuses("closeout --mutation-id unsigned --key ../ci.pem", &["mutation_conflict"]);
    let closed = repo.accepts("closeout --key ../ci.pem").value();
    repo.json([
        "verify-receipt",
        closed["receipt"].as_str().unwrap(),
        "--public-key",
        "../ci.pem.pub",
    ])
    .exits(0);
}

#[test]
fn pruning_spares_the_receipt_that_the_state_names() {
    let repo = repo_of(&[("a", "")]);
    let path = repo.accepts("closeout").value()["receipt"].as_str().unwrap().to_owned();
    let published = repo.receipts().remove(0);
    for index in 0..100 {
        repo.write(format!(".proofgate/receipts/29990101T000000.{index:06}Z-0000.json"), "{}");
    }
    repo.accepts("run");
    assert!(!published.exists());
    assert_eq!(repo.read_json(path), committed_receipt(&repo));
    assert_eq!(repo.accepts("status").value()["closeout"]["current"], true);
}

#[test]
fn a_waiver_lets_a_run_pass_and_no_closeout() {
    let repo = repo_of(&[("a", "")]);
    let waiver =
        "[[waiver]]\nnode = \"a\"\nreason = \"upstream is down\"\nexpires = \"2999-01-01\"\n";
    repo.write("proofgate.toml", node("a", "") + waiver).remove("a.txt").commit().branch("change");
    repo.accepts("run --base main");
    let refusal = repo.refuses("closeout --base main --workflow main", &[]).exits(1);
    assert_eq!(refusal.verdict("a"), "refuted positive_failed");
    assert_eq!(refusal.says("a closeout takes none").warnings(), ["waived"]);
}

#[test]
fn an_edit_that_keeps_size_and_time_is_seen() {
    let repo = repo_of(&[("a", "")]);
    repo.write("b.txt", "one").commit().accepts("run");
    let modified = repo.path("b.txt").metadata().unwrap().modified().unwrap();
    repo.write("b.txt", "two");
    std::fs::File::open(repo.path("b.txt")).unwrap().set_modified(modified).unwrap();
    repo.refuses("closeout", &["dirty_tree"]).says("b.txt");
}

#[test]
fn the_base_protects_its_plan_from_a_closeout_too() {
    let repo = repo_of(&[("a", ""), ("b", "")]);
    repo.branch("change").remove("b.txt").write("proofgate.toml", node("a", "")).commit();
    let refusal = repo.ask("closeout --base main").exits(1);
    assert!(refusal.problems().contains(&"protected_change".to_owned()), "{refusal}");
    assert!(!repo.path(".proofgate/workflows/change.json").exists());
    let digest = refusal.value()["accept"].as_str().unwrap().to_owned();
    repo.accepts(&format!("closeout --base main --accept-protected {digest}"));
}

#[test]
fn input_is_for_coordinators_documents_only() {
    let repo = repo_of(&[("a", "")]);
    repo.write("../input.json", r#"{"summary": "s", "validation": "v", "requirements": {}}"#);
    repo.refuses("closeout --input ../input.json", &["usage"]).exits(2);
}

#[test]
fn a_requirement_whose_node_gave_no_answer_could_not_be_verified() {
    let repo = repo_of(&[("a", "requirement_ids = ['R']\n[requirement.R]\ntext = 'It works'")]);
    repo.edit("proofgate.toml", "grep -H", "no-such-program").commit();
    repo.refuses("closeout", &[]).exits(3).says("requirement R does not hold without a");
}
