//! Proves the chosen nodes of a plan, and checks that the files held still meanwhile.

pub(crate) mod reuse;
mod tree_check;
pub(crate) mod unused_rules;
mod waiver;
mod workers;

use std::collections::BTreeSet;

use crate::change::protected;
use crate::digest::Digest;
use crate::error::{Code, Diagnostics, Result};
use crate::lab::Side;
use crate::plan::NodeId;
use crate::process::Runner;
use crate::proof::context::{ProofRequest, RunContext};
use crate::proof::node::prover::NodeOutcome;
use crate::proof::probes;
use tree_check::TreeCheck;

/// The chosen nodes' outcomes in running order, and the tree's digest once they have run.
pub(crate) fn prove_nodes(
    context: &RunContext<'_>,
    runner: Runner,
    diagnostics: &mut Diagnostics,
) -> Result<(Vec<NodeOutcome>, Digest)> {
    let ProofRequest { plan, options, .. } = context.request;
    let tree_check = TreeCheck::before_proofs(&context.request);
    let chosen = plan.nodes.values().filter(|node| options.chooses(&node.id)).collect();
    let affected = options.affected.then(|| affected(&context.request)).flatten();
    let mut outcomes = workers::prove_all(context, chosen, affected.as_ref(), runner)?;
    for outcome in &mut outcomes {
        diagnostics.warnings.append(&mut outcome.warnings);
    }
    let tree_after = tree_check.after_proofs(diagnostics)?;
    let held_still = !diagnostics.problems.iter().any(|problem| problem.code == Code::TreeChanged);
    if held_still {
        for NodeOutcome { report, tests, part, .. } in &outcomes {
            if let Some(tests) = tests {
                let lab = &context.lab;
                let node = part.as_deref().unwrap_or(&plan.nodes[&report.id]);
                lab.stored.keep(node, Side::Head, tests, &lab.secrets);
            }
        }
    }
    if held_still && let Some(budget) = options.probe {
        diagnostics.warnings.extend(probes::probe_change(context, budget, &mut outcomes)?);
    }
    Ok((outcomes, tree_after))
}

/// `None` where the change cannot be told, or reaches every node through the plan's settings.
fn affected(request: &ProofRequest<'_>) -> Option<BTreeSet<NodeId>> {
    let (plan, base_plan) = (request.plan, request.base_plan());
    let changed: Vec<_> = request.change.ok()?.paths().collect();
    let edited = |id: &NodeId| base_plan.is_some_and(|base| !base.has_same_node(id, plan));
    base_plan
        .is_none_or(|base| protected::setting_edits(base, plan).is_empty())
        .then(|| plan.affected(&changed, edited))
}
