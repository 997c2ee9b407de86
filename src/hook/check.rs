//! Proves the agent's work, and sorts what fails into old and new.

use std::collections::BTreeMap;
use std::time::Instant;

use super::baseline::Baseline;
use super::decision::StopFindings;
use super::duties::Duties;
use super::rules::StopRules;
use super::{NewFailure, recorded};
use crate::change::{Change, Concern};
use crate::error::{Code, Result};
use crate::evidence::LastStop;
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
            budget: super::budget(plan),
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
        };
        // The agent may have committed its work, so a guessed baseline rules no node out.
        let known = Some(self.change).filter(|_| !self.baseline.is_guess());
        let (required, open) = (self.duties.required(), self.duties.open(&self.baseline.met));
        let chosen = self.rules.chosen(known, &required, &open)?;
        if chosen.is_empty() && !plan.reviews() {
            return Ok(outcome);
        }
        let root = self.change.workspace.root();
        // A record does not show that the tests which failed on the baseline are among those that passed.
        let sparable = &chosen - &(&required & &open);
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
        let standings = &mut self.baseline.standings;
        standings.extend(
            learned
                .filter(BaselineResult::is_worth_keeping)
                .map(|result| (node.id.clone(), result)),
        );
        if let Some(lost) =
            standings.get(&node.id).and_then(|earlier| now.tests_lost_since(earlier))
        {
            outcome.shrunk.push((node.id.clone(), lost));
        }
        if now.is_worth_keeping() {
            outcome.standings.insert(node.id.clone(), now);
        }
        match failure {
            None => {}
            Some(FailureAge::Old) => outcome.old.push(report),
            Some(FailureAge::New(comparison)) => outcome.new.push(NewFailure {
                withheld: report.withheld_variables(node),
                report,
                directory: self
                    .change
                    .workspace
                    .root()
                    .join(node.cwd.as_str())
                    .components()
                    .collect(),
                exec_can_run: recorded::exec_can_run(node),
                comparison,
            }),
        }
    }
}
