//! Proves the agent's work, and sorts what fails into old and new.

use std::collections::{BTreeMap, BTreeSet};
use std::time::{Duration, Instant};

use super::baseline::Baseline;
use super::block::NewFailure;
use super::decision::StopFindings;
use super::duties::Duties;
use super::related::{self, RelatedPlan, RelatedSearch};
use super::rules::{self, StopRules};
use super::{recorded, surroundings};
use crate::change::{Change, Concern};
use crate::digest::Digest;
use crate::error::wording::some_of;
use crate::error::{Code, Result};
use crate::evidence::LastStop;
use crate::plan::{HookScope, NodeId, Plan};
use crate::probe::ProbeBudget;
use crate::proof::{
    self, BaselineResult, BaselineStanding, FailureAge, KnownBaseline, NodeReport, ProofOptions,
    RunSinceBaseline,
};
use crate::results::Counts;
use crate::store::Store;
use crate::workspace::TreePath;

/// How long the related tests may take once the budget has run out. A host waits a minute beyond it.
const OVERTIME: Duration = Duration::from_secs(40);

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
            partial: BTreeMap::new(),
            is_partial_unasked: false,
            standings_of_parts: BTreeMap::new(),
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
        let (deadline, is_asked) = (self.deadline, plan.hook.scope == Some(HookScope::Related));
        // A new node has no tests from before, and a task must hold as a whole.
        let mut narrowable = &(&(&chosen - &self.rules.new_nodes) - &open) - &required;
        if !is_whole_change {
            narrowable.clear();
        }
        let narrowed = if is_asked { narrowable.clone() } else { self.too_slow(&narrowable) };
        outcome.is_partial_unasked = !is_asked;
        let related = self.search(&chosen, deadline).narrow(&narrowed)?;
        let is_short_of_time = !is_asked && narrowed.iter().any(|id| related.is_partial(id));
        let deadline = if is_short_of_time { deadline + OVERTIME } else { deadline };
        self.prove(related, &chosen, deadline, &mut outcome)?;

        let late = outcome
            .unfinished
            .iter()
            .filter(|id| narrowable.contains(*id) && !narrowed.contains(*id));
        let late: BTreeSet<_> = late.cloned().collect();
        if !late.is_empty() && outcome.new.is_empty() && outcome.disturbance.is_none() {
            self.prove_in_overtime(&late, &chosen, &mut outcome)?;
        }
        Ok(outcome)
    }

    fn search<'s>(&'s self, chosen: &'s BTreeSet<NodeId>, deadline: Instant) -> RelatedSearch<'s> {
        let Self { change, store, .. } = *self;
        RelatedSearch { plan: &self.rules.plan, change, store, chosen, deadline }
    }

    /// Those of `nodes` that are known not to fit the budget, and that the agent has not run itself.
    fn too_slow(&self, nodes: &BTreeSet<NodeId>) -> BTreeSet<NodeId> {
        let plan = &self.rules.plan;
        let slow = related::known_to_be_slow(self.store, plan, rules::budget(plan).0.as_millis());
        let slow = nodes & &(&slow | &self.baseline.too_slow);
        let passed = self.recorded_passes(plan, &slow, self.change.scan.tree.digest());
        slow.into_iter().filter(|id| !passed.contains_key(id)).collect()
    }

    fn recorded_passes(
        &self,
        plan: &Plan,
        nodes: &BTreeSet<NodeId>,
        tree: Digest,
    ) -> BTreeMap<NodeId, Option<Counts>> {
        if nodes.is_empty() {
            return BTreeMap::new();
        }
        recorded::passes(self.store, self.change.workspace.root(), plan, nodes, tree, self.claims)
    }

    /// Runs the related tests of the `late` nodes, for which the budget did not last.
    fn prove_in_overtime(
        &mut self,
        late: &BTreeSet<NodeId>,
        chosen: &BTreeSet<NodeId>,
        outcome: &mut StopFindings,
    ) -> Result<()> {
        let deadline = self.deadline + OVERTIME;
        let related = self.search(chosen, deadline).narrow(late)?;
        let nodes: BTreeSet<_> = late.iter().filter(|id| related.is_partial(id)).cloned().collect();
        if nodes.is_empty() {
            return Ok(());
        }
        outcome.unfinished.retain(|id| !nodes.contains(id));
        self.prove(related, &nodes, deadline, outcome)?;
        self.baseline
            .too_slow
            .extend(nodes.into_iter().filter(|id| !outcome.unfinished.contains(id)));
        Ok(())
    }

    /// Proves `nodes`, and adds what that finds to `outcome`.
    fn prove(
        &mut self,
        mut related: RelatedPlan,
        nodes: &BTreeSet<NodeId>,
        deadline: Instant,
        outcome: &mut StopFindings,
    ) -> Result<()> {
        let run = loop {
            let run = self.run_nodes(&related, nodes, deadline)?;
            let in_doubt = run.nodes.iter().filter(|(report, standing)| {
                let mut ages = standing.iter().flat_map(|standing| &standing.failure);
                let whole = self.baseline.standings.get(&report.id);
                ages.any(|age| related.may_fail_for_being_a_part(report, age, whole))
            });
            let in_doubt: Vec<_> = in_doubt.map(|(it, _)| &self.rules.plan.nodes[&it.id]).collect();
            if in_doubt.is_empty() {
                break run;
            }
            in_doubt.into_iter().for_each(|node| related.widen(node));
        };
        outcome.disturbance = run.disturbance;
        if outcome.disturbance.is_some() {
            return Ok(());
        }
        // A partial pass answers no failure that a claim must admit.
        let reports = run.nodes.iter().map(|(report, _)| report);
        let reports = reports.filter(|it| !related.is_partial(&it.id) || it.objection.is_some());
        let earlier = outcome.old.iter();
        let _only_for_claims =
            LastStop::keep(self.store, &self.change.scan.tree, reports.chain(earlier));
        let _only_a_cache = self.search(nodes, deadline).carry_lists_over(&related);
        outcome.tree = run.tree_after;
        outcome.partial.extend(related.what_ran());
        let known: BTreeSet<_> = outcome.review.iter().map(|item| item.finding.identity).collect();
        let items = run.review.items.into_iter();
        outcome.review.extend(items.filter(|item| !known.contains(&item.finding.identity)));
        outcome.not_reviewed.retain(|note| !run.not_reviewed.contains(note));
        outcome.not_reviewed.extend(run.not_reviewed);
        for (report, standing) in run.nodes {
            // A node that did not run waits for one that is new in failing, or unfinished.
            match standing {
                Some(standing) if !self.was_cut_short(&report, deadline) => {
                    self.sort(report, standing, &related, outcome);
                }
                Some(_) | None => outcome.unfinished.push(report.id),
            }
        }
        Ok(())
    }

    fn run_nodes(
        &self,
        related: &RelatedPlan,
        nodes: &BTreeSet<NodeId>,
        deadline: Instant,
    ) -> Result<RunSinceBaseline> {
        let (plan, required) = (&related.plan, self.duties.required());
        let nodes: BTreeSet<_> = nodes.iter().filter(|id| !related.spares(id)).cloned().collect();
        // A record does not show that the tests which failed on the baseline are among those that passed.
        let mut sparable = &nodes - &(&required & &self.duties.open(&self.baseline.met));
        if !self.changed_surroundings.is_empty() {
            // Nor does it show which packages it ran with.
            sparable.clear();
        }
        let results = nodes
            .iter()
            .filter_map(|id| Some((id.clone(), self.standing_of(id, related)?.clone())));
        let results = results.collect();
        let options = ProofOptions {
            passed_already: self.recorded_passes(plan, &sparable, self.change.scan.tree.digest()),
            narrowed: nodes.iter().filter(|id| related.is_partial(id)).cloned().collect(),
            only: Some(nodes),
            deadline: Some(deadline),
            use_cache: true,
            probe: plan.hook.probe.then_some(ProbeBudget::Usual),
            ..ProofOptions::default()
        };
        let known = KnownBaseline {
            results: &results,
            new_nodes: &self.rules.new_nodes,
            required: &required,
        };
        proof::prove_since(self.change, known, self.store, plan, &options)
    }

    /// How the command that the node now runs stands on the baseline, if that is known.
    fn standing_of(&self, id: &NodeId, related: &RelatedPlan) -> Option<&BaselineResult> {
        if !related.is_partial(id) {
            return self.baseline.standings.get(id);
        }
        let (command, result) = self.baseline.standings_of_parts.get(id)?;
        (*command == related.plan.nodes[id].positive).then_some(result)
    }

    /// Whether the budget ended it, and not its own `timeout`.
    fn was_cut_short(&self, report: &NodeReport, deadline: Instant) -> bool {
        let allowed = self.rules.plan.nodes[&report.id].timeout.0.as_millis();
        Instant::now() >= deadline
            && report.reason() == Some(Code::Timeout)
            && report.blamed().is_some_and(|command| u128::from(command.duration_ms) < allowed)
    }

    /// Why a failure of the node `id` is not shown to be old, although the baseline's copy has it too.
    fn doubt_about_the_copy(&self, id: &NodeId) -> Option<String> {
        let plan = &self.rules.plan;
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
        let passed = self.recorded_passes(plan, &node, tree);
        (!passed.is_empty()).then(|| "its last `exec` on the baseline's files passed".to_owned())
    }

    fn sort(
        &mut self,
        report: NodeReport,
        BaselineStanding { now, failure, learned, .. }: BaselineStanding,
        related: &RelatedPlan,
        outcome: &mut StopFindings,
    ) {
        let node = &related.plan.nodes[&report.id];
        let failure = match failure {
            Some(FailureAge::Old) => Some(
                self.doubt_about_the_copy(&node.id).map_or(FailureAge::Old, FailureAge::Doubtful),
            ),
            other => other,
        };
        let is_lasting = |result: &BaselineResult| {
            result.passes() || result.is_worth_keeping() && self.changed_surroundings.is_empty()
        };
        let is_partial = related.is_partial(&node.id);
        let of_the_part = |result| (node.id.clone(), (node.positive.clone(), result));
        match learned.filter(is_lasting) {
            learned if is_partial => {
                self.baseline.standings_of_parts.extend(learned.map(of_the_part))
            }
            learned => self.baseline.standings.extend(learned.map(|it| (node.id.clone(), it))),
        }
        if let Some(lost) =
            self.standing_of(&node.id, related).and_then(|earlier| now.tests_lost_since(earlier))
        {
            outcome.shrunk.push((node.id.clone(), lost));
        }
        // What fails now for want of a service must not excuse what fails at a later stop.
        if now.passes() && is_partial {
            outcome.standings_of_parts.extend([of_the_part(now)]);
        } else if now.passes() {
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
