//! Whether the runs, taken together, prove every node of the plan.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use jiff::Timestamp;
use serde::Serialize;

use super::{Admitted, VerifyRequest};
use crate::error::wording::some_of;
use crate::error::{Code, Diagnostics, Problem, Result};
use crate::plan::{EarlierPlan, Node, NodeId, Plan, Shard, Waiver};
use crate::proof::{NodeReport, ProtectedMode, Verdict, gap_in_parts};

/// A receipt states its own numbers, and no message needs more.
const MAX_SHARDS: usize = 10_000;

#[derive(Debug, Serialize)]
pub(crate) struct NodeCoverage {
    pub(crate) id: NodeId,
    pub(crate) standing: Coverage,
}

/// Of several records of one node, the last in this order counts.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Coverage {
    Missing,
    Proved,
    Waived,
    NotProved,
}

pub(super) struct PlanCoverage<'a> {
    plan: &'a Plan,
    runs: &'a [Admitted],
    /// The target's, as they are now.
    waivers: Vec<Waiver>,
    /// The plan at each run's base, by commit. A commit that this clone lacks has no entry.
    base_plans: HashMap<&'a str, EarlierPlan>,
    now: Timestamp,
}

impl<'a> PlanCoverage<'a> {
    pub(super) fn new(
        request: &VerifyRequest<'_>,
        plan: &'a Plan,
        runs: &'a [Admitted],
        now: Timestamp,
    ) -> Result<Self> {
        let workspace = request.workspace;
        let plan_at = |commit| EarlierPlan::read(workspace, commit, plan);
        let mut base_plans = HashMap::new();
        for base in runs.iter().filter_map(|admitted| admitted.run.base.as_ref()) {
            let id = base.commit.as_str();
            if !base_plans.contains_key(id)
                && let Some(git) = workspace.git()
                && git.resolve(id)?.is_some()
            {
                base_plans.insert(id, plan_at(&base.commit)?.unwrap_or_default());
            }
        }
        let mut reports = runs.iter().flat_map(|admitted| &admitted.run.nodes);
        let target = match request.policy.target() {
            _ if !reports.any(|report| report.waiver.is_some()) => None,
            Some(target) => Some(target.clone()),
            None => workspace.base(plan.base.as_deref())?.ok(),
        };
        let waivers = match target {
            Some(target) => EarlierPlan::read(workspace, &target.tip, plan)?,
            None => None,
        };
        Ok(Self { plan, runs, waivers: waivers.unwrap_or_default().waivers, base_plans, now })
    }

    pub(super) fn judge(&self, diagnostics: &mut Diagnostics) -> Vec<NodeCoverage> {
        let mut standings: BTreeMap<&NodeId, Coverage> =
            self.plan.nodes.keys().map(|id| (id, Coverage::Missing)).collect();
        for admitted in self.runs {
            judge_run(admitted, diagnostics);
            for report in admitted.run.nodes.iter().filter(|it| it.verdict != Verdict::Unaffected) {
                if let Some(node) = self.plan.nodes.get(&report.id) {
                    let standing = self.judge_node(node, report, admitted, diagnostics);
                    standings.entry(&node.id).and_modify(|so_far| *so_far = standing.max(*so_far));
                }
            }
        }
        let missing: Vec<_> = standings
            .iter()
            .filter(|(_, it)| **it == Coverage::Missing)
            .map(|(id, _)| id)
            .collect();
        if !missing.is_empty() {
            let message = format!("no receipt ran {}{}", some_of(missing), self.absent_shards());
            diagnostics.problems.push(Problem::new(Code::NodesMissing, message));
        }
        for (id, standing) in standings.iter_mut().filter(|(_, it)| **it == Coverage::Proved) {
            if let Some(gap) = self.gap_among_parts(&self.plan.nodes[*id]) {
                let is_missing = gap.code == Code::NodesMissing;
                *standing = if is_missing { Coverage::Missing } else { Coverage::NotProved };
                diagnostics.problems.push(gap.node(*id));
            }
        }
        diagnostics.problems.extend(self.missing_review());
        let standing = |(id, standing): (&NodeId, _)| NodeCoverage { id: id.clone(), standing };
        standings.into_iter().map(standing).collect()
    }

    /// Of a plan that splits a node, only the first shard holds a change to the rules.
    fn missing_review(&self) -> Option<Problem> {
        let has_reviewed = |it: &Admitted| it.run.shard.is_none_or(Shard::is_first);
        let is_split = self.plan.nodes.values().any(|node| node.split);
        (is_split && !self.runs.iter().any(has_reviewed)).then(|| {
            Problem::new(
                Code::NodesMissing,
                "no receipt is of the first shard, which reviews the change",
            )
        })
    }

    /// What is left unproved of a node of which only parts ran.
    fn gap_among_parts(&self, node: &Node) -> Option<Problem> {
        let (mut reports, mut divisions) = (Vec::new(), BTreeSet::new());
        for Admitted { run, .. } in self.runs {
            let ran = |it: &&NodeReport| it.id == node.id && it.verdict != Verdict::Unaffected;
            for report in run.nodes.iter().filter(ran) {
                report.part.as_ref()?;
                reports.push(report);
                let base = run.base.as_ref().map(|base| base.commit.as_str());
                divisions.insert((base, run.shard.map(|shard| shard.count)));
            }
        }
        if divisions.len() > 1 {
            let message =
                format!("the parts of `{}` have different bases or numbers of shards", node.id);
            return Some(Problem::new(Code::NotProved, message).hint("run all the shards again"));
        }
        let mut gap = gap_in_parts(node, &reports)?;
        if gap.code == Code::NodesMissing {
            gap.message += &self.absent_shards();
        }
        Some(gap)
    }

    fn judge_node(
        &self,
        node: &Node,
        report: &NodeReport,
        admitted: &Admitted,
        diagnostics: &mut Diagnostics,
    ) -> Coverage {
        let has_landed = || {
            admitted.run.base.as_ref().is_some_and(|base| {
                let base_plan = self.base_plans.get(base.commit.as_str());
                base_plan.is_none_or(|base_plan| base_plan.has_same_node(&node.id, self.plan))
            })
        };
        let Err(fault) = report.recheck(node, has_landed) else { return Coverage::Proved };
        let (id, name) = (&node.id, admitted.path.display());
        let waiver = self.waivers.iter().find(|it| it.node == *id && report.waiver.is_some());
        if let Some(Waiver { expires, reason, .. }) = waiver {
            if self.now < *expires {
                let message = format!("`{id}` is not proved, and waived until {expires}: {reason}");
                diagnostics.warnings.push(Problem::new(Code::Waived, message).node(id));
                return Coverage::Waived;
            }
            let message = format!("the waiver for `{id}` expired at {expires}");
            diagnostics.warnings.push(Problem::new(Code::WaiverExpired, message).node(id));
        }
        let message = format!("{name} does not prove `{id}`: {fault}");
        diagnostics.problems.push(Problem::new(Code::NotProved, message).node(id));
        Coverage::NotProved
    }

    /// Which parts of the matrix sent no receipt, to follow a sentence.
    fn absent_shards(&self) -> String {
        let given: BTreeSet<_> =
            self.runs.iter().filter_map(|it| it.run.shard).map(|it| (it.count, it.index)).collect();
        let Some((count, _)) = given.first().copied() else { return String::new() };
        // Shards beyond the number of nodes, or of a node's test files, are empty.
        let reports = self.runs.iter().flat_map(|it| &it.run.nodes);
        let files = reports.filter_map(|it| Some(it.part.as_ref()?.listed)).max().unwrap_or(0);
        let absent: Vec<_> = (1..=count.min(self.plan.nodes.len().max(files)).min(MAX_SHARDS))
            .filter(|index| !given.contains(&(count, *index)))
            .map(|index| format!("{index}/{count}"))
            .collect();
        if absent.is_empty() { String::new() } else { format!("; no shard {}", some_of(absent)) }
    }
}

/// What counts against a run as a whole.
fn judge_run(admitted: &Admitted, diagnostics: &mut Diagnostics) {
    let (name, run) = (admitted.path.display(), &admitted.run);
    let mut faults: BTreeSet<&String> =
        run.diagnostics.problems.iter().map(|it| &it.message).collect();
    match &run.protected {
        Some(protected) if protected.mode == ProtectedMode::Fail && !protected.accepted => {
            faults.extend(&protected.changes);
        }
        Some(protected) => {
            let fate = if protected.accepted { "allowed" } else { "only reported" };
            let message = format!("protected changes were {fate}: {}", some_of(&protected.changes));
            let warning = Problem::new(Code::ProtectedChange, message)
                .hint("make sure that a reviewer has seen them");
            if !diagnostics.warnings.contains(&warning) {
                diagnostics.warnings.push(warning);
            }
        }
        None => {}
    }
    let problem = |fault| Problem::new(Code::NotProved, format!("{name} records that {fault}"));
    diagnostics.problems.extend(faults.into_iter().map(problem));
}
