//! From objections to verdicts, and from verdicts to the exit status.

mod recheck;

use std::path::Path;

use jiff::Timestamp;
use serde_json::json;

use super::rules::tests::{check, node};
use super::{NodeReport, Objection, Run, Verdict};
use crate::error::{Code, Diagnostics, Exit, Problem};
use crate::plan::{Plan, Waiver};
use crate::workspace::Workspace;

/// A run of these verdicts and problems. `waived` is a refuted node with a waiver.
fn run(words: &str) -> Run {
    let (mut nodes, mut diagnostics) = (Vec::new(), Diagnostics::default());
    let node = node("tests = true");
    for word in words.split_whitespace() {
        if word == "waived" {
            let (id, expires) = (node.id.clone(), Timestamp::MAX);
            let waiver = Waiver { node: id, reason: String::new(), approver: None, expires };
            let refuted = NodeReport::new(&node, Verdict::Refuted);
            nodes.push(NodeReport { waiver: Some(waiver), ..refuted });
        } else if let Ok(verdict) = serde_json::from_value(word.into()) {
            nodes.push(NodeReport::new(&node, verdict));
        } else {
            diagnostics
                .problems
                .push(Problem::new(serde_json::from_value(word.into()).unwrap(), ""));
        }
    }
    let folder = tempfile::tempdir().unwrap();
    let scan = Workspace::open(folder.path()).unwrap().scan(None).unwrap();
    Run {
        coverage_approval: None,
        started_at: Timestamp::UNIX_EPOCH,
        finished_at: Timestamp::UNIX_EPOCH,
        tree_after: scan.tree.digest(),
        scan,
        commit: None,
        base: None,
        nodes,
        protected: None,
        review: <_>::default(),
        diagnostics,
    }
}

#[test]
fn each_reason_has_its_verdict() {
    use Code::*;
    let verdicts: [(Verdict, &[Code]); 4] = [
        (Verdict::Refuted, &[PositiveFailed, TestsFailed, TestRegressed]),
        (
            Verdict::Inconclusive,
            &[
                ProofInconclusive,
                BlankOutput,
                NoTests,
                TestsIncomplete,
                ResultsUnreadable,
                RequiredTestMissing,
                NeverRed,
                WrongRed,
            ],
        ),
        (
            Verdict::Unavailable,
            &[
                Timeout,
                OutputOverflow,
                LaunchFailed,
                Killed,
                NegativeError,
                ContainmentLost,
                IsolationMissing,
                BaseMissing,
                BaseUnusable,
            ],
        ),
        (Verdict::Blocked, &[DependencyNotProved, NotRun]),
    ];
    for (verdict, reasons) in verdicts {
        assert!(!verdict.lets_pass());
        for &reason in reasons {
            let mut report = NodeReport::new(&node("tests = true"), Verdict::Proved);
            report.object(Objection::new(reason, None, ""));
            assert_eq!((report.verdict, report.reason()), (verdict, Some(reason)));
        }
    }
}

#[test]
fn knowing_that_the_work_is_wrong_outweighs_not_knowing() {
    let rows = [
        ("proved exempt unaffected waived", Exit::Success),
        ("proved refuted", Exit::NotProved),
        ("proved inconclusive", Exit::NotProved),
        ("proved unavailable", Exit::Unverified),
        ("unavailable refuted", Exit::NotProved),
        ("refuted blocked", Exit::NotProved),
        ("unavailable blocked", Exit::Unverified),
        ("waived blocked", Exit::NotProved),
        ("waived blocked base_missing", Exit::Unverified),
        ("proved base_missing", Exit::Unverified),
        ("proved tree_changed", Exit::NotProved),
        ("unavailable protected_change", Exit::NotProved),
    ];
    check(&rows, |words| run(words).exit());
}

#[test]
fn a_plan_is_proved_only_when_every_node_is() {
    let node = "{ evidence = 'It works', positive = 'pytest', tests = true }";
    let text = format!("node.a = {node}\nnode.b = {node}\n");
    let plan = Plan::parse(Path::new("proofgate.toml"), text.as_bytes()).unwrap();
    let rows = [
        ("proved proved", true),
        ("proved", false),
        ("proved waived", false),
        ("proved exempt", false),
        ("proved unaffected", false),
        ("proved proved tree_changed", false),
    ];
    check(&rows, |words| run(words).proves_whole(&plan));
}

#[test]
fn keys_that_do_not_apply_are_absent() {
    let report = json!(NodeReport::new(&node("tests = true"), Verdict::Proved));
    let keys: Vec<_> = report.as_object().unwrap().keys().collect();
    assert_eq!(keys, ["id", "verdict", "evidence", "contract", "duration_ms"]);
}
