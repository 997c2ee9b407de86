//! The patch coverage of several runs together. No shard can tell alone that no test runs a line.

use std::collections::HashSet;

use super::Admitted;
use crate::error::Diagnostics;
use crate::plan::Plan;
use crate::proof::{Approval, Review, ReviewItem, patch_coverage};
use crate::workspace::Workspace;

/// The `uncovered_change` findings of all the `runs`. It is a problem if one lacks its approval.
pub(super) fn review(
    workspace: &Workspace,
    plan: &Plan,
    runs: &[Admitted],
    diagnostics: &mut Diagnostics,
) -> Review {
    let reports = runs.iter().flat_map(|admitted| &admitted.run.nodes);
    let coverage = patch_coverage(plan, reports);
    let warnings = &mut diagnostics.warnings;
    let review =
        Review::of_findings(workspace, plan, Vec::new(), coverage, &plan.secrets(), warnings);

    // A run that made a finding itself has answered for it.
    let answered = runs.iter().flat_map(|admitted| &admitted.run.review);
    let answered: HashSet<_> = answered.map(|item| item.finding.identity).collect();
    let is_open = |it: &&ReviewItem| it.needs_approval && !answered.contains(&it.finding.identity);
    let open: Vec<_> = review.items.iter().filter(is_open).collect();
    let approvals = runs.iter().filter_map(|admitted| admitted.run.coverage_approval.clone());
    Approval::settle_after_shards(&open, approvals.collect(), diagnostics);
    review
}
