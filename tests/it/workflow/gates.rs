use insta::assert_snapshot;

use super::{Workflow, repo_of};
use crate::support::Repo;

/// `work`, judged by `style` and `safety` in two rounds, and `ship` after it.
fn gated() -> Repo {
    repo_of(&[
        ("work", r#"gate = { judges = ["style", "safety"], rounds = 2 }"#),
        ("style", ""),
        ("safety", r#"dependencies = ["work"]"#),
        ("ship", r#"dependencies = ["work"]"#),
    ])
}

fn reject_a_round(repo: &Repo) {
    repo.work_on("work").work_on("safety").write("style.txt", "ugly").accepts("start style");
    repo.accepts("complete style --failed");
    repo.write("style.txt", "ok\n");
}

#[test]
fn a_gated_node_is_judging_until_all_its_judges_pass() {
    let repo = gated();
    repo.refuses("start style", &["invalid_transition"]).says("judges work");
    repo.work_on("work").work_on("safety");
    assert_snapshot!(repo.show("status"), @r"
    exit: 0
    --- stdout
    judging  work    work.txt is ok (waits for the verdict of style; round 1 of 2)
    done     safety  safety.txt is ok (voted for work)
    pending  ship    ship.txt is ok (waits for work)
    pending  style   style.txt is ok (can start; judges work)

    workflow main is running, at revision 4: 1 done, 1 judging, 2 pending
    ");
    repo.refuses("start ship", &["invalid_transition"]);
    repo.accepts("start style");
    assert_snapshot!(repo.show("complete style"), @r"
    exit: 0
    --- stdout
    style  check passed ([TOOK])

    style is done
    work is done: its judges passed it
    workflow main is running, at revision 6
    ");
    repo.work_on("ship").accepts("closeout");
}

#[test]
fn a_rejected_round_begins_again_with_every_judge() {
    let repo = gated();
    reject_a_round(&repo);
    assert_snapshot!(repo.show("status"), @r"
    exit: 0
    --- stdout
    pending  work    work.txt is ok (can start; round 2 of 2)
    pending  safety  safety.txt is ok (judges work, which does not await a verdict)
    pending  ship    ship.txt is ok (waits for work)
    pending  style   style.txt is ok (judges work, which does not await a verdict)

    workflow main is running, at revision 6: 4 pending
    ");
    repo.work_on("work").work_on("style");
    assert_eq!(repo.status_of("work"), "judging");
    assert_eq!(repo.work_on("safety").status_of("work"), "done");
}

#[test]
fn spent_rounds_fail_the_node_for_good() {
    let repo = gated();
    reject_a_round(&repo);
    reject_a_round(&repo);
    assert_eq!(repo.status_of("work"), "failed");
    repo.refuses("start work", &["invalid_transition"]).says("in the last round");
    // Every proof would pass now.
    assert_eq!(repo.refuses("closeout", &["workflow_incomplete"]).verdict("style"), "proved");

    repo.edit("proofgate.toml", "grep -H ok work", "grep -Hn ok work");
    repo.refuses("start work", &["invalid_transition"]);
    repo.edit("proofgate.toml", "rounds = 2", "rounds = 3").accepts("start work");
}

#[test]
fn an_edited_judge_must_judge_again() {
    let repo = gated();
    repo.work_on("work").work_on("style").work_on("safety");
    repo.edit("proofgate.toml", "grep -H ok style", "grep -Hn ok style");
    assert_eq!(
        ["work", "style", "safety"].map(|id| repo.status_of(id)),
        ["judging", "pending", "done"]
    );
    assert_eq!(repo.work_on("style").status_of("work"), "done");

    repo.edit("proofgate.toml", "grep -H ok work", "grep -Hn ok work");
    assert_eq!(["work", "style", "safety"].map(|id| repo.status_of(id)), ["pending"; 3]);
}

#[test]
fn closeout_passes_a_gate_only_by_proving_its_judges() {
    let repo = gated();
    repo.write("style.txt", "ugly").commit();
    assert_eq!(repo.refuses("closeout", &[]).exits(1).verdict("style"), "refuted positive_failed");

    repo.work_on("work").accepts("start style");
    repo.accepts("complete style --failed");
    repo.write("style.txt", "ok\n").commit();
    repo.refuses("closeout", &["workflow_incomplete"]).says("style voted against work");

    repo.work_on("safety").accepts("closeout");
    assert_eq!(repo.state()["runtime_graph"]["gates"]["work"]["status"], "passed");
}
