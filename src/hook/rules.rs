//! Which plan judges a stop, and how the agent has changed the rules since the baseline.

use std::collections::BTreeSet;
use std::time::Duration;

use super::baseline::Baseline;
use super::plan_text::PlanText;
use crate::change::{Change, Concern, protected};
use crate::error::{Error, Result};
use crate::plan::{NodeId, Period, Plan};
use crate::store::Blobs;
use crate::workspace::{Scan, Workspace};

pub(super) const DEFAULT_BUDGET: Period = Period(Duration::from_secs(5 * 60));

/// How long a stop may wait for the proofs.
pub(super) fn budget(plan: &Plan) -> Period {
    plan.hook.budget.unwrap_or(DEFAULT_BUDGET)
}

pub(super) struct StopRules {
    /// The baseline's plan, or the present one if that only asks for more.
    pub(super) plan: Plan,
    /// Its nodes that the baseline's plan lacks.
    pub(super) new_nodes: BTreeSet<NodeId>,
    pub(super) changes: Vec<Concern>,
}

impl StopRules {
    pub(super) fn since(
        baseline: &Baseline,
        blobs: &Blobs,
        present: &Result<PlanText>,
        change: &Change<'_>,
    ) -> Result<Self> {
        let parsed = match present {
            Ok(text) => text.parse(),
            Err(error) => Err(Error::Refused(error.problems())),
        };
        let mut rules = Self::of_plans(baseline.plan(blobs), parsed)?;
        rules.changes.extend(protected::file_edits(
            change,
            &rules.plan.protect,
            Some(&baseline.hidden),
        )?);
        Ok(rules)
    }

    /// How the rules differ from those of the branch's base, whose name comes with them.
    pub(super) fn changes_on_branch(
        workspace: &Workspace,
        scan: &Scan,
        present: &Result<PlanText>,
        mut blobs: Blobs,
    ) -> Result<Option<(String, Vec<Concern>)>> {
        // Not the plan's own `base`, which may be among the changes.
        let (Ok(base), Ok(plan)) = (workspace.base(None)?, present) else { return Ok(None) };
        if Some(&base.commit) == workspace.head() {
            return Ok(None);
        }
        let baseline = Baseline::guess(workspace, Some(&base.commit), plan, &mut blobs)?;
        let change = baseline.change(workspace, scan, Blobs::new(blobs.folder().to_owned()))?;
        let changes = Self::since(&baseline, &blobs, present, &change)?.changes;
        Ok((!changes.is_empty()).then_some((base.target, changes)))
    }

    fn of_plans(earlier: Option<Plan>, present: Result<Plan>) -> Result<Self> {
        let fixed = |plan, changes| Self { plan, new_nodes: BTreeSet::new(), changes };
        let one = |description| vec![Concern::described(description)];
        Ok(match (earlier, present) {
            (None, present) => {
                fixed(present?, one("the plan was mended, and any rule may have changed".into()))
            }
            (Some(earlier), Err(error)) => {
                fixed(earlier, one(format!("the plan no longer loads: {error}")))
            }
            (Some(earlier), Ok(present)) => {
                match protected::plan_edits(&(&earlier).into(), &present) {
                    changes if !changes.is_empty() => fixed(earlier, changes),
                    changes => {
                        let new =
                            present.nodes.keys().filter(|id| !earlier.nodes.contains_key(*id));
                        Self { new_nodes: new.cloned().collect(), plan: present, changes }
                    }
                }
            }
        })
    }

    /// The nodes to prove: those with `open` duties, and of the others those that the change
    /// affects, where it is known.
    pub(super) fn chosen(
        &self,
        change: Option<&Change<'_>>,
        required: &BTreeSet<NodeId>,
        open: &BTreeSet<NodeId>,
    ) -> Result<BTreeSet<NodeId>> {
        let listed = &listed(&self.plan)? | &with_dependencies(&self.plan, required)?;
        let affected = match change {
            None => return Ok(listed),
            Some(change) if change.is_empty() => self.new_nodes.clone(),
            Some(change) => {
                let changed: Vec<_> = change.paths().collect();
                self.plan.affected(&changed, |id| self.new_nodes.contains(id))
            }
        };
        Ok(&(&listed & &affected) | &with_dependencies(&self.plan, open)?)
    }
}

/// The nodes of `[hook] nodes`.
pub(super) fn listed(plan: &Plan) -> Result<BTreeSet<NodeId>> {
    match &plan.hook.nodes {
        Some(nodes) => with_dependencies(plan, nodes),
        None => Ok(plan.nodes.keys().cloned().collect()),
    }
}

fn with_dependencies<'a>(
    plan: &Plan,
    nodes: impl IntoIterator<Item = &'a NodeId>,
) -> Result<BTreeSet<NodeId>> {
    plan.select(&nodes.into_iter().map(NodeId::as_str).collect::<Vec<_>>())
}
