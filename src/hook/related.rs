//! The plan of a stop that runs only the tests which the change can reach.
//!
//! Such a node gets another positive, and is then proved like any other. So the baseline and the old
//! tests run the same part, and what is stored under that command is never taken for the whole.

use std::collections::{BTreeMap, BTreeSet};
use std::time::Instant;

use crate::change::{Change, Reach};
use crate::error::wording::some_of;
use crate::error::{Code, Result};
use crate::lab::{Job, JobKind, Lab, LabSetup, Side};
use crate::plan::{Node, NodeId, Plan, Tests};
use crate::process::{Ending, Runner, interrupt};
use crate::proof::{BaselineResult, FailureAge, NodeReport, ProofStep};
use crate::receipt::Receipt;
use crate::results::Test;
use crate::store::Store;

/// How many receipts are searched for a node's last duration.
const RECENT_RECEIPTS: usize = 3;

pub(super) struct RelatedPlan {
    pub(super) plan: Plan,
    /// The files or packages of each node that does not run whole. With none, it does not run.
    parts: BTreeMap<NodeId, Vec<String>>,
    /// Those of them whose part has passed on the baseline's files, in a whole run.
    passed_among_all: BTreeSet<NodeId>,
}

pub(super) struct RelatedSearch<'a> {
    pub(super) plan: &'a Plan,
    pub(super) change: &'a Change<'a>,
    pub(super) store: &'a Store,
    /// All the nodes that the stop proves.
    pub(super) chosen: &'a BTreeSet<NodeId>,
    pub(super) deadline: Instant,
}

impl RelatedSearch<'_> {
    /// Narrows those of `nodes` that allow it.
    pub(super) fn narrow(&self, nodes: &BTreeSet<NodeId>) -> Result<RelatedPlan> {
        let mut related = RelatedPlan {
            plan: self.plan.clone(),
            parts: BTreeMap::new(),
            passed_among_all: BTreeSet::new(),
        };
        let mut lab = None;
        for node in nodes.iter().map(|id| &self.plan.nodes[id]).filter(|it| it.tests.is_some()) {
            let mut ask = |command: &str| output_of(command, node, self.opened(&mut lab).ok()?);
            let names = match Reach::of(self.change, self.plan, node, &mut ask) {
                // A negative may read any file, and does not run without its positive.
                Reach::NoTest if node.negative.is_none() => Vec::new(),
                Reach::Part(tests) if self.may_run_in_part(node) => {
                    let narrowed = Node {
                        positive: tests.command,
                        tests: node.tests.clone().map(|rule| Tests { min: 0, ..rule }),
                        ..node.clone()
                    };
                    let lab = self.opened(&mut lab)?;
                    // It spares a run on the baseline.
                    if let Some([earlier, _]) = self.earlier_results(lab, node, &tests.names) {
                        lab.stored.keep(&narrowed, Side::Before, &earlier, &lab.secrets);
                        if !earlier.iter().any(|test| test.status.is_failure()) {
                            related.passed_among_all.insert(node.id.clone());
                        }
                    }
                    related.plan.nodes.insert(node.id.clone(), narrowed);
                    tests.names
                }
                Reach::NoTest | Reach::Part(_) | Reach::All => continue,
            };
            related.parts.insert(node.id.clone(), names);
        }
        interrupt::check()?;
        Ok(related)
    }

    /// Only the whole command can show `must_pass` or a task, or write what another node reads.
    /// `min` is there to notice lost tests, as `compare` does in a part too.
    fn may_run_in_part(&self, node: &Node) -> bool {
        let is_needed = |id: &NodeId| self.plan.nodes[id].dependencies.contains(&node.id);
        let allows_it = |rule: &Tests| rule.must_pass.is_empty() && (rule.min <= 1 || rule.compare);
        node.tests.as_ref().is_some_and(allows_it) && !self.chosen.iter().any(is_needed)
    }

    /// Most stops narrow nothing, and need no lab here.
    fn opened<'l, 's>(&'s self, lab: &'l mut Option<Lab<'s>>) -> Result<&'l Lab<'s>> {
        if let Some(lab) = lab {
            return Ok(lab);
        }
        interrupt::install();
        Ok(lab.insert(Lab::open(LabSetup {
            workspace: self.change.workspace,
            store: self.store,
            plan: self.plan,
            scan: self.change.scan,
            change: Some(self.change),
            trusts_store: true,
            deadline: Some(self.deadline),
            hidden: &[],
        })?))
    }

    /// The baseline's tests in `files`, and its others, if they are listed with their files.
    fn earlier_results(
        &self,
        lab: &Lab<'_>,
        node: &Node,
        files: &[String],
    ) -> Option<[Vec<Test>; 2]> {
        let whole = lab.stored.earlier(node).map(<[Test]>::to_vec);
        let whole = whole.or_else(|| lab.stored.on_earlier_files(&pieced_together(node)))?;
        let is_in_one = |test: &Test| files.iter().any(|file| test.id.is_in(file));
        let (part, others): (Vec<_>, Vec<_>) = whole.into_iter().partition(is_in_one);
        // A test that does not name its file may be one of these too.
        let paths = self.change.scan.tree.entries().iter().map(|entry| entry.path.as_path());
        let paths = paths.filter_map(|path| path.strip_prefix(node.cwd.as_str()).ok()?.to_str());
        let paths: Vec<_> = paths.filter(|it| it.contains("test") || it.contains("spec")).collect();
        let by_suite: BTreeMap<_, _> = others.iter().map(|it| (it.id.suite(), &it.id)).collect();
        let is_placed = by_suite.values().all(|id| paths.iter().any(|path| id.is_in(path)));
        (is_placed && (files.is_empty() || !part.is_empty())).then_some([part, others])
    }

    /// Keeps a list of each partial node's tests on the present files, so that the next stop needs
    /// no run on them: those that ran, and the others as they were.
    pub(super) fn carry_lists_over(&self, related: &RelatedPlan) -> Result<()> {
        let mut lab = None;
        for (id, files) in &related.parts {
            let node = &self.plan.nodes[id];
            if !self.plan.reviews_tests_of(node) {
                continue;
            }
            let lab = self.opened(&mut lab)?;
            let ran = match files.is_empty() {
                true => Some(Vec::new()),
                false => lab.stored.on_head(&related.plan.nodes[id]),
            };
            if let Some((ran, [_, others])) = ran.zip(self.earlier_results(lab, node, files)) {
                let tests = [ran, others].concat();
                lab.stored.keep(&pieced_together(node), Side::Head, &tests, &lab.secrets);
            }
        }
        Ok(())
    }
}

/// Results are stored by command. Under this one, only another related stop finds them.
fn pieced_together(node: &Node) -> Node {
    Node { positive: format!("# pieced together from parts\n{}", node.positive), ..node.clone() }
}

fn output_of(command: &str, node: &Node, lab: &Lab<'_>) -> Option<String> {
    let job = Job {
        node,
        command,
        name: "related",
        kind: JobKind::Plain,
        test_files: None,
        time_limit: None,
        quarantine: None,
    };
    let trial = lab.in_place(job, &mut Runner::default()).ok()?;
    trial.ending.is_success().then(|| trial.log.text())
}

impl RelatedPlan {
    pub(super) fn is_partial(&self, id: &NodeId) -> bool {
        self.parts.contains_key(id)
    }

    /// Whether the change reaches none of the node's tests.
    pub(super) fn spares(&self, id: &NodeId) -> bool {
        self.parts.get(id).is_some_and(Vec::is_empty)
    }

    /// Gives the node its whole command again.
    pub(super) fn widen(&mut self, node: &Node) {
        self.parts.remove(&node.id);
        self.plan.nodes.insert(node.id.clone(), node.clone());
    }

    /// What ran of each node that did not run whole.
    pub(super) fn what_ran(&self) -> impl Iterator<Item = (NodeId, String)> {
        self.parts.iter().map(|(id, names)| (id.clone(), some_of(names)))
    }

    /// Whether a part may have failed only for being a part: all its tests are skipped, a threshold
    /// of coverage is missed, or a test needs the others to run first. `whole` is how the whole
    /// command stands on the baseline.
    pub(super) fn may_fail_for_being_a_part(
        &self,
        report: &NodeReport,
        age: &FailureAge,
        whole: Option<&BaselineResult>,
    ) -> bool {
        let blames_the_negative = report.blamed().is_some_and(|it| it.step == ProofStep::Negative);
        if !self.is_partial(&report.id) || blames_the_negative {
            return false;
        }
        let passed_among_all =
            self.passed_among_all.contains(&report.id) || whole.is_some_and(BaselineResult::passes);
        match (report.reason(), age) {
            (Some(Code::NoTests | Code::ResultsUnreadable), _) => true,
            (Some(Code::Timeout), _) | (_, FailureAge::New(None)) => false,
            _ => report.failed_tests.is_empty() || age.may_be_old() && passed_among_all,
        }
    }
}

/// The nodes whose positive took longer than `budget_ms` when `run` last saw it end.
pub(super) fn known_to_be_slow(store: &Store, plan: &Plan, budget_ms: u128) -> BTreeSet<NodeId> {
    let receipts = store.receipts().into_iter().take(RECENT_RECEIPTS);
    let mut durations = BTreeMap::new();
    for run in receipts.filter_map(|path| Receipt::read(&path).ok()?.run().ok()?) {
        for report in run.nodes.iter() {
            if let Some(ran) = report.command(ProofStep::Positive)
                && matches!(ran.ending, Ending::Exited { .. })
                && plan.nodes.get(&report.id).is_some_and(|node| node.positive == ran.command)
            {
                durations.entry(report.id.clone()).or_insert(u128::from(ran.duration_ms));
            }
        }
    }
    durations.into_iter().filter(|(_, took)| *took > budget_ms).map(|(id, _)| id).collect()
}
