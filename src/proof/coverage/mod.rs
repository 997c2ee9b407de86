//! `$PROOFGATE_COVERAGE`: `measure` records what a node's tests ran of the changed lines, and `sum`
//! adds up the nodes and shards. `alterations` tells a probe what it need not try.

mod alterations;
mod measure;
mod sum;

pub(super) use alterations::worth_probing;
pub(super) use measure::record;
pub(crate) use sum::patch_coverage;

use crate::plan::{Node, Plan};
use crate::review::FindingCode;

/// Whether the plan shows that the node's run is to write a report. A script may do so unseen.
fn names_the_variable(node: &Node) -> bool {
    node.positive.contains("PROOFGATE_COVERAGE")
}

fn may_measure(node: &Node) -> bool {
    !node.exempt && (node.tests.is_some() || names_the_variable(node))
}

/// Whether the node's coverage may decide a gate, so that no recorded pass can stand in for its run.
pub(super) fn must_be_measured(plan: &Plan, node: &Node) -> bool {
    may_measure(node) && holds_uncovered_lines(plan)
}

pub(super) fn holds_uncovered_lines(plan: &Plan) -> bool {
    plan.review.as_ref().is_some_and(|it| it.needs_approval(FindingCode::UncoveredChange))
}
