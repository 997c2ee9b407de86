//! Proves the agent's work, and sorts what fails into old and new.

use std::collections::{BTreeMap, BTreeSet};
use std::time::Instant;

use super::baseline::Baseline;
use super::block::NewFailure;
use super::decision::StopFindings;
use super::duties::Duties;
use super::rules::{self, StopRules};
use super::{recorded, surroundings};
use crate::change::{Change, Concern};
use crate::error::wording::some_of;
use crate::error::{Code, Result};
use crate::evidence::LastStop;
use crate::plan::NodeId;
use crate::probe::ProbeBudget;
use crate::proof::{
    self, BaselineResult, BaselineStanding, FailureAge, KnownBaseline, NodeReport, ProofOptions,
};
use crate::store::Store;
use crate::workspace::TreePath;

pub(super) struct StopCheck<'a> {
    pub(super) store: &'a Store,
    pub(super) rules: &'a StopRules,
    /// The base, and how the rules differ from its own, if the agent may have committed that.
    pub(super) on_branch: Option<(String, Vec<Concern>)>,
    pub(super) change: &'a Change<'a>,
    /// The `.env` files and installed packages that are not as they were at the baseline.
    pub(super) changed_surroundings: Vec<String>,
    /// The files that hold a claim, and that the change leaves out.
    pub(super) claims: &'a [TreePath],
    pub(super) duties: &'a Duties,
    /// It learns how nodes stand on it.
    pub(super) baseline: &'a mut Baseline,
    pub(super) deadline: Instant,
}

impl StopCheck<'_> {
    pub(super) fn run(mut self) -> Result<StopFindings> {
        let plan = &self.rules.plan;
        let secrets = plan.secrets();
        let changes = &self.rules.changes;
        let describe = |changes: &[Concern]| -> Vec<String> {
            changes.iter().map(|change| secrets.mask(&change.description)).collect()
        };
        let mut outcome = StopFindings {
            budget: rules::budget(plan).to_string(),
            commit: self.baseline.commit.clone(),
            is_guess: self.baseline.is_guess(),
            rule_changes: describe(changes),
            on_branch: self.on_branch.take().map(|(base, changes)| (base, describe(&changes))),
            rule_digest: (!changes.is_empty()).then(|| Concern::digest_of(changes)),
            tree: self.change.scan.tree.digest(),
            disturbance: None,
            new: Vec::new(),
            old: Vec::new(),
            shrunk: Vec::new(),
            unfinished: Vec::new(),
            review: Vec::new(),
            not_reviewed: Vec::new(),
            standings: BTreeMap::new(),
            duties: self.duties.clone(),
            is_repeated: false,
        };
        // The agent may have committed its work, and any node may load a package: then no node is ruled out.
        let is_whole_change = !self.baseline.is_guess() && self.changed_surroundings.is_empty();
        let known = is_whole_change.then_some(self.change);
        let (required, open) = (self.duties.required(), self.duties.open(&self.baseline.met));
        let chosen = self.rules.chosen(known, &required, &open)?;
        if chosen.is_empty() && !plan.reviews() {
            return Ok(outcome);
        }
        let root = self.change.workspace.root();
        // A record does not show that the tests which failed on the baseline are among those that passed.
        let mut sparable = &chosen - &(&required & &open);
        if !self.changed_surroundings.is_empty() {
            // Nor does it show which packages it ran with.
            sparable.clear();
        }
        let options = ProofOptions {
            passed_already: recorded::passes(
                self.store,
                root,
                plan,
                &sparable,
                outcome.tree,
                self.claims,
            ),
            only: Some(chosen),
            deadline: Some(self.deadline),
            use_cache: true,
            probe: plan.hook.probe.then_some(ProbeBudget::Usual),
            ..ProofOptions::default()
        };
        let known = KnownBaseline {
            results: &self.baseline.standings,
            new_nodes: &self.rules.new_nodes,
            required: &required,
        };
        let run = proof::prove_since(self.change, known, self.store, plan, &options)?;
        outcome.disturbance = run.disturbance;
        if outcome.disturbance.is_none() {
            let reports = run.nodes.iter().map(|(report, _)| report);
            let _only_for_claims = LastStop::keep(self.store, &self.change.scan.tree, reports);
            outcome.tree = run.tree_after;
            outcome.review = run.review.items;
            outcome.not_reviewed = run.not_reviewed;
            run.nodes
                .into_iter()
                .for_each(|(report, standing)| self.sort(report, standing, &mut outcome));
        }
        Ok(outcome)
    }

    /// Whether the budget ended it, and not its own `timeout`.
    fn was_cut_short(&self, report: &NodeReport) -> bool {
        let allowed = self.rules.plan.nodes[&report.id].timeout.0.as_millis();
        Instant::now() >= self.deadline
            && report.reason() == Some(Code::Timeout)
            && report.blamed().is_some_and(|command| u128::from(command.duration_ms) < allowed)
    }

    /// Why a failure of the node `id` is not shown to be old, although the baseline's copy has it too.
    fn doubt_about_the_copy(&self, id: &NodeId) -> Option<String> {
        let (plan, root) = (&self.rules.plan, self.change.workspace.root());
        // Then the copy has installed the baseline's own packages, or it has a caveat.
        let mut install = plan.scratch.install.iter();
        let has_own_packages =
            install.any(|it| self.change.paths().any(|path| it.when.matches(path)));
        let shared = self.changed_surroundings.iter();
        let shared =
            some_of(shared.filter(|it| !has_own_packages || !surroundings::is_a_package(it)));
        if !shared.is_empty() {
            return Some(format!(
                "{shared} changed, and the baseline can only run with what is there now"
            ));
        }
        let (tree, node) = (self.baseline.tree()?, BTreeSet::from([id.clone()]));
        let passed = recorded::passes(self.store, root, plan, &node, tree, self.claims);
        (!passed.is_empty()).then(|| "its last `exec` on the baseline's files passed".to_owned())
    }

    fn sort(
        &mut self,
        report: NodeReport,
        standing: Option<BaselineStanding>,
        outcome: &mut StopFindings,
    ) {
        let node = &self.rules.plan.nodes[&report.id];
        // A node that did not run waits for one that is new in failing, or unfinished.
        let Some(BaselineStanding { now, failure, learned, .. }) =
            standing.filter(|_| !self.was_cut_short(&report))
        else {
            return outcome.unfinished.push(report.id);
        };
        let failure = match failure {
            Some(FailureAge::Old) => Some(
                self.doubt_about_the_copy(&node.id).map_or(FailureAge::Old, FailureAge::Doubtful),
            ),
            other => other,
        };
        let is_lasting = |result: &BaselineResult| {
            result.passes() || result.is_worth_keeping() && self.changed_surroundings.is_empty()
        };
        let standings = &mut self.baseline.standings;
        standings.extend(learned.filter(is_lasting).map(|result| (node.id.clone(), result)));
        if let Some(lost) =
            standings.get(&node.id).and_then(|earlier| now.tests_lost_since(earlier))
        {
            outcome.shrunk.push((node.id.clone(), lost));
        }
        // What fails now for want of a service must not excuse what fails at a later stop.
        if now.passes() {
            outcome.standings.insert(node.id.clone(), now);
        }
        let (comparison, may_be_old) = match failure {
            None => return,
            Some(FailureAge::Old) => return outcome.old.push(report),
            Some(FailureAge::Doubtful(why)) => (Some(why), true),
            Some(FailureAge::New(comparison)) => (comparison, false),
        };
        outcome.new.push(NewFailure {
            withheld: report.withheld_variables(node),
            excerpt: report.failure_excerpt.clone(),
            report,
            directory: self.change.workspace.root().join(node.cwd.as_str()).components().collect(),
            exec_can_run: recorded::exec_can_run(node),
            comparison,
            may_be_old,
        });
    }
}
