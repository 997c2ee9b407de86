//! `run` and `closeout`: prove a plan against its base.

use std::collections::BTreeMap;

use jiff::Timestamp;

use crate::digest::Digest;
use crate::error::{Code, Diagnostics, Exit, Result};
use crate::plan::Plan;
use crate::process::{Runner, interrupt};
use crate::proof::approval::ApprovedCommits;
use crate::proof::context::{Against, ProofRequest, RunContext, with_syntax};
use crate::proof::history::BaseHistory;
use crate::proof::schedule::{prove_nodes, unused_rules};
use crate::proof::{
    Approval, Event, NodeReport, Observer, ProofOptions, Protected, Review, Verdict, approval,
};
use crate::store::Store;
use crate::workspace::{Base, Commit, Scan, Workspace, parallel};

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
    /// For `verify-receipt`, if this is part of a plan whose `approve` lists `uncovered_change`.
    pub(crate) coverage_approval: Option<Approval>,
    /// What concerns the run as a whole, and the nodes' warnings.
    pub(crate) diagnostics: Diagnostics,
}

impl Run {
    pub(crate) fn exit(&self) -> Exit {
        let exit =
            Exit::worst(self.nodes.iter().map(NodeReport::exit).chain([self.diagnostics.exit()]));
        // A node that is blocked by a waived one is all that stands in the way, and nothing was unavailable.
        let only_blocked = self.diagnostics.problems.is_empty()
            && self
                .nodes
                .iter()
                .all(|node| node.verdict == Verdict::Blocked || node.exit() == Exit::Success);
        if exit == Exit::Unverified && only_blocked { Exit::NotProved } else { exit }
    }

    /// Whether a reviewer's approval is all that keeps it from passing.
    pub(crate) fn only_needs_approval(&self) -> bool {
        let problems = &self.diagnostics.problems;
        !problems.is_empty()
            && problems.iter().all(|problem| problem.code == Code::ProtectedChange)
            && self.nodes.iter().all(|node| node.exit() == Exit::Success)
    }

    /// How many nodes have each verdict.
    pub(crate) fn counts(&self) -> BTreeMap<Verdict, usize> {
        let mut counts = BTreeMap::new();
        self.nodes.iter().for_each(|node| *counts.entry(node.verdict).or_default() += 1);
        counts
    }

    /// Whether every node of `plan` was proved, with nothing else in the way.
    pub(crate) fn proves_whole(&self, plan: &Plan) -> bool {
        self.diagnostics.problems.is_empty()
            && self
                .nodes
                .iter()
                .filter(|node| node.verdict == Verdict::Proved && node.part.is_none())
                .count()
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
    let mut diagnostics = Diagnostics::default();
    let mut coverage_approval = None;
    let (nodes, tree_after, review, protected) =
        with_syntax(change.as_ref().ok(), plan, options, |syntax| {
            let (against, change) = (Against::Base(&history), change.as_ref());
            let request = ProofRequest {
                workspace,
                store,
                plan,
                options,
                scan: &scan,
                against,
                change,
                syntax,
            };
            let context = RunContext::open(request, observer)?;
            let concerns = approval::rule_changes(&request, &history, &mut diagnostics)?;
            let approved = ApprovedCommits::read(&request, &history, &mut diagnostics)?;
            diagnostics.extend(unused_rules::find(&request));
            let (mut outcomes, tree_after) = prove_nodes(&context, runner, &mut diagnostics)?;

            let secrets = &context.lab.secrets;
            let mut review =
                Review::of(&request, &mut outcomes, secrets, &mut diagnostics.warnings);
            let mut nodes: Vec<_> = outcomes.into_iter().map(|outcome| outcome.report).collect();
            coverage_approval =
                Approval::of_uncovered_lines(&request, &approved, &mut diagnostics)?;
            let allowances =
                approved.allow(&request, &concerns, &review, &nodes, &mut diagnostics)?;
            review.note(&allowances);
            let protected = approval::settle(
                &request,
                secrets,
                &concerns,
                &allowances,
                &review,
                &mut nodes,
                &mut diagnostics,
            );
            nodes
                .iter()
                .filter(|node| node.uncompared.is_some())
                .for_each(|node| observer(Event::Finished(node)));
            for finding in diagnostics.problems.iter_mut().chain(&mut diagnostics.warnings) {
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
        coverage_approval,
        diagnostics,
    })
}
