//! Proves a plan: schedules its nodes, runs both sides of each, and decides the verdicts.

mod approval;
mod base_tests;
mod baseline;
mod claimed;
mod context;
mod each_change;
mod focus;
mod hang;
mod history;
mod new_api;
mod node;
mod old_tests;
mod old_tests_run;
mod options;
mod outcome;
mod probes;
mod proving;
mod recheck;
mod red;
mod red_run;
mod reuse;
mod review;
mod rules;
mod schedule;
mod stop_review;
mod suite;
mod test_side;
#[cfg(test)]
mod tests;
mod tree_check;
mod unused_rules;
mod variables;
mod waiver;

use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

use jiff::Timestamp;

use crate::change::{Change, protected};
use crate::digest::Digest;
use crate::error::{Code, Exit, Findings, Problem, Result};
use crate::lab::Side;
use crate::plan::{NodeId, Plan};
use crate::process::{Runner, interrupt};
use crate::store::Store;
use crate::workspace::{Base, Commit, Scan, Workspace, parallel};
pub(crate) use approval::{Protected, ProtectedMode};
pub(crate) use baseline::{Dated, FailureAge, KnownBaseline};
pub(crate) use claimed::{ClaimReview, review_claim};
use context::{Against, Assignment, RunContext, with_syntax};
use history::BaseHistory;
pub(crate) use options::{Event, Observer, ProofOptions};
pub(crate) use outcome::{
    CommandRecord, NewApiTest, NodeReport, Objection, ProofStep, TestChanges, Verdict,
};
use proving::NodeOutcome;
pub(crate) use review::{Review, ReviewItem};
pub(crate) use rules::old_failure::BaselineResult;
use tree_check::TreeCheck;

/// All that one run found.
#[derive(Debug)]
pub(crate) struct Run {
    pub(crate) started_at: Timestamp,
    pub(crate) finished_at: Timestamp,
    /// The files that the proofs ran on.
    pub(crate) scan: Scan,
    /// The digest once they had run. It differs in a good run by new files and `may_change`.
    pub(crate) tree_after: Digest,
    pub(crate) commit: Option<Commit>,
    pub(crate) base: Option<Base>,
    /// In running order.
    pub(crate) nodes: Vec<NodeReport>,
    pub(crate) protected: Option<Protected>,
    pub(crate) review: Review,
    /// What concerns the run as a whole, and the nodes' warnings.
    pub(crate) findings: Findings,
}

impl Run {
    pub(crate) fn exit(&self) -> Exit {
        let exit =
            Exit::worst(self.nodes.iter().map(NodeReport::exit).chain([self.findings.exit()]));
        // A node that is blocked by a waived one is all that stands in the way, and nothing was unavailable.
        let only_blocked = self.findings.problems.is_empty()
            && self
                .nodes
                .iter()
                .all(|node| node.verdict == Verdict::Blocked || node.exit() == Exit::Success);
        if exit == Exit::Unverified && only_blocked { Exit::NotProved } else { exit }
    }

    /// How many nodes have each verdict.
    pub(crate) fn counts(&self) -> BTreeMap<Verdict, usize> {
        let mut counts = BTreeMap::new();
        self.nodes.iter().for_each(|node| *counts.entry(node.verdict).or_default() += 1);
        counts
    }

    /// Whether every node of `plan` was proved, with nothing else in the way.
    pub(crate) fn proves_whole(&self, plan: &Plan) -> bool {
        self.findings.problems.is_empty()
            && self.nodes.iter().filter(|node| node.verdict == Verdict::Proved).count()
                == plan.nodes.len()
    }
}

/// Proves `plan` against its base.
pub(crate) fn prove(
    workspace: &Workspace,
    store: &Store,
    plan: &Plan,
    options: &ProofOptions,
    observer: Observer<'_>,
) -> Result<Run> {
    interrupt::install();
    let started_at = Timestamp::now();
    let runner = Runner::warmed_up();
    let scan = || if options.use_cache { store.scan(workspace) } else { workspace.scan(None) };
    let ((scan, ()), history) = parallel::both(
        || parallel::both(scan, || store.make_room_for_logs()),
        || BaseHistory::read(workspace, plan, options),
    );
    let (scan, history) = (scan?, history?);
    let change = history.change(workspace, &scan, plan, options);
    let mut findings = Findings::default();
    let (nodes, tree_after, review, protected) =
        with_syntax(change.as_ref().ok(), plan, options, |syntax| {
            let (against, change) = (Against::Base(&history), change.as_ref());
            let asked = Assignment {
                workspace,
                store,
                plan,
                options,
                scan: &scan,
                against,
                change,
                syntax,
            };
            let context = RunContext::open(asked, observer)?;
            let concerns = approval::rule_changes(&asked, &history, &mut findings)?;
            findings.extend(unused_rules::find(&asked));
            let (outcomes, tree_after) = prove_nodes(&context, runner, &mut findings)?;

            let compares = plan
                .nodes
                .values()
                .any(|node| node.tests.as_ref().is_some_and(|rule| rule.compare));
            let listed_the_tests =
                compares && outcomes.iter().all(|it| it.report.uncompared.is_none());
            let secrets = &context.lab.secrets;
            let review =
                Review::of(&asked, &outcomes, listed_the_tests, secrets, &mut findings.warnings);
            let mut nodes: Vec<_> = outcomes.into_iter().map(|outcome| outcome.report).collect();
            let protected =
                approval::settle(&asked, secrets, concerns, &review, &mut nodes, &mut findings);
            nodes
                .iter()
                .filter(|node| node.uncompared.is_some())
                .for_each(|node| observer(Event::Finished(node)));
            for finding in findings.problems.iter_mut().chain(&mut findings.warnings) {
                finding.message = secrets.mask(&finding.message);
            }
            Ok((nodes, tree_after, review, protected))
        })?;
    interrupt::check()?;
    Ok(Run {
        started_at,
        finished_at: Timestamp::now(),
        scan,
        tree_after,
        commit: workspace.head().cloned(),
        base: history.base.ok(),
        nodes,
        protected,
        review,
        findings,
    })
}

/// All that proving an agent's work found.
pub(crate) struct RunSinceBaseline {
    /// In running order. A node that ran is dated.
    pub(crate) nodes: Vec<(NodeReport, Option<Dated>)>,
    pub(crate) tree_after: Digest,
    /// How the files changed under the proofs, if they did.
    pub(crate) disturbance: Option<String>,
    pub(crate) review: Review,
    /// What the review could not look at.
    pub(crate) not_reviewed: Vec<String>,
}

/// Proves `plan` on the head of an agent's `change`, and tells old failures from new ones.
pub(crate) fn prove_since(
    change: &Change<'_>,
    baseline: KnownBaseline<'_>,
    store: &Store,
    plan: &Plan,
    options: &ProofOptions,
) -> Result<RunSinceBaseline> {
    interrupt::install();
    with_syntax(Some(change), plan, options, |syntax| {
        let against = Against::Baseline(baseline);
        let asked = Assignment::of_change(change, against, store, plan, options, syntax);
        let context = RunContext::open(asked, &|_| {})?;
        let mut findings = Findings::default();
        let (mut outcomes, tree_after) = prove_nodes(&context, Runner::default(), &mut findings)?;
        interrupt::check()?;

        let secrets = &context.lab.secrets;
        let vanished: Vec<_> =
            outcomes.iter_mut().filter_map(|it| it.dated.as_mut()?.vanished.take()).collect();
        let mut review =
            Review::of(&asked, &outcomes, !vanished.is_empty(), secrets, &mut findings.warnings);
        // Under `tests.compare` these are protected changes, which no policy ignores.
        review.add(vanished.concat(), true, secrets);
        let said = |list: &[Problem], code| {
            list.iter()
                .filter(|it| it.code == code)
                .map(|it| secrets.mask(&it.message))
                .collect::<Vec<_>>()
        };
        Ok(RunSinceBaseline {
            nodes: outcomes.into_iter().map(|outcome| (outcome.report, outcome.dated)).collect(),
            tree_after,
            disturbance: said(&findings.problems, Code::TreeChanged).pop(),
            review,
            not_reviewed: [Code::NotReviewed, Code::NotProbed]
                .map(|code| said(&findings.warnings, code))
                .concat(),
        })
    })
}

/// The chosen nodes' outcomes in running order, and the tree's digest once they have run.
fn prove_nodes(
    context: &RunContext<'_>,
    runner: Runner,
    findings: &mut Findings,
) -> Result<(Vec<NodeOutcome>, Digest)> {
    let Assignment { plan, options, .. } = context.asked;
    let tree_check = TreeCheck::before_proofs(&context.asked);
    let chosen = plan.nodes.values().filter(|node| options.chooses(&node.id)).collect();
    let affected = options.affected.then(|| affected(&context.asked)).flatten();
    let mut outcomes = schedule::prove_all(context, chosen, affected.as_ref(), runner)?;
    for outcome in &mut outcomes {
        findings.warnings.append(&mut outcome.warnings);
    }
    let tree_after = tree_check.after_proofs(findings)?;
    let held_still = !findings.problems.iter().any(|problem| problem.code == Code::TreeChanged);
    for NodeOutcome { report, tests, .. } in outcomes.iter_mut().filter(|_| held_still) {
        if let Some(tests) = tests.take() {
            context.lab.stored.keep(
                &plan.nodes[&report.id],
                Side::Head,
                &tests,
                &context.lab.secrets,
            );
        }
    }
    if let Some(budget) = options.probe.filter(|_| held_still) {
        findings.warnings.extend(probes::probe_change(context, budget, &mut outcomes)?);
    }
    Ok((outcomes, tree_after))
}

/// `None` where the change cannot be told, or reaches every node through the plan's settings.
fn affected(asked: &Assignment<'_>) -> Option<BTreeSet<NodeId>> {
    let (plan, base_plan) = (asked.plan, asked.base_plan());
    let changed: Vec<_> = asked.change.ok()?.paths().collect();
    let edited = |id: &NodeId| base_plan.is_some_and(|base| !base.has_same_node(id, plan));
    base_plan
        .is_none_or(|base| protected::setting_edits(base, plan).is_empty())
        .then(|| plan.affected(&changed, edited))
}

fn milliseconds(duration: Duration) -> u64 {
    u64::try_from(duration.as_millis()).unwrap_or(u64::MAX)
}
