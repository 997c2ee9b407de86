//! One approval for all the shards of a plan that splits a node.
//!
//! No shard sees what the others find. So the first holds all that needs no run and all the changed
//! test files, and its digest is that of a whole run. Where another shard may hold something too,
//! each offers the digest of the change itself.

use std::collections::HashSet;

use super::{ALLOWED, APPROVED, Approval, ApprovedCommits, asking_for};
use crate::change::old_runner_settings;
use crate::digest::Digest;
use crate::error::{Code, Diagnostics, Problem, Result};
use crate::proof::context::ProofRequest;
use crate::proof::coverage::holds_uncovered_lines;
use crate::proof::node::focus::is_plain_test_file;
use crate::proof::{NodeReport, ReviewItem};
use crate::workspace::{ChangeKind, FileChange, TreePath};

/// The digest that every shard takes. `None` if this run is no shard of a split plan.
pub(super) fn common_digest(request: &ProofRequest<'_>) -> Option<Digest> {
    request.split_shard()?;
    digest_of_the_change(request)
}

fn digest_of_the_change(request: &ProofRequest<'_>) -> Option<Digest> {
    Some(Digest::of_json(&("all shards", request.change.ok()?.digest(), request.plan.digest)))
}

impl Approval {
    /// What a run of part of the plan was told about the lines that turn out to be uncovered
    /// once `verify-receipt` has added up the parts.
    pub(in crate::proof) fn of_uncovered_lines(
        request: &ProofRequest<'_>,
        approved: &ApprovedCommits,
        diagnostics: &mut Diagnostics,
    ) -> Result<Option<Self>> {
        if request.options.only.is_none() || !holds_uncovered_lines(request.plan) {
            return Ok(None);
        }
        let Some(digest) = digest_of_the_change(request) else { return Ok(None) };
        let mut approval = Self::of(digest, request.options);
        approval.accepted |= approved.include_the_present();
        approval.approved_at = approved.commits();
        if !approval.accepted && request.options.shard.is_some_and(|shard| shard.is_first()) {
            approval.seen = approved.uncovered_lines(request, diagnostics)?;
        }
        Ok(Some(approval))
    }

    /// Reports the findings that no shard could make, as the shards' `approvals` say.
    pub(crate) fn settle_after_shards(
        findings: &[&ReviewItem],
        approvals: Vec<Self>,
        diagnostics: &mut Diagnostics,
    ) {
        let (seen, held): (Vec<&ReviewItem>, Vec<_>) = findings.iter().partition(|item| {
            approvals.iter().any(|approval| approval.seen.contains(&item.finding.identity))
        });
        if !seen.is_empty() {
            let warning = Problem::new(Code::ProtectedChange, asking_for(seen.into_iter()));
            diagnostics.warnings.push(warning.hint(APPROVED));
        }
        if held.is_empty() {
            return;
        }
        let problem = Problem::new(Code::ProtectedChange, asking_for(held.iter().copied()));
        // One shard that was run again with the digest is enough.
        match approvals.into_iter().max_by_key(|it| (it.accepted, it.stops_the_run())) {
            Some(approval) if approval.accepted => {
                let hint = if approval.approved_at.is_empty() { ALLOWED } else { APPROVED };
                diagnostics.warnings.push(problem.hint(hint));
            }
            Some(approval) => {
                let hint = format!(
                    "add tests, or {}, and run the shards again",
                    approval.offer("these lines")
                );
                match approval.stops_the_run() {
                    true => diagnostics.problems.push(problem.hint(hint)),
                    false => diagnostics.warnings.push(problem.hint(hint)),
                }
            }
            None => diagnostics.problems.push(problem.hint("add tests that run these lines")),
        }
    }
}

/// Whether this is the first shard, and the change leaves the tests of the others as they were.
pub(super) fn holds_every_edit(request: &ProofRequest<'_>, nodes: &[NodeReport]) -> bool {
    if request.leaves_the_review_to_another() {
        return false;
    }
    let (Ok(change), Some(syntax)) = (request.change, request.syntax) else { return true };
    let mut own = HashSet::new();
    for report in nodes {
        let node = &request.plan.nodes[&report.id];
        let in_cwd = |file: &String| {
            TreePath::parse(std::path::Path::new(node.cwd.as_str()).join(file).to_str()?)
        };
        own.extend(report.part.iter().flat_map(|part| &part.files).filter_map(in_cwd));
    }
    let Some(node) = request.plan.nodes.values().find(|node| node.split) else { return true };
    let is_its_own = |file: &FileChange| {
        (own.contains(&file.path) || file.kind == ChangeKind::Removed)
            && is_plain_test_file(&file.path, node, change, syntax, &[])
    };
    let mut of_tests = change.files.iter().filter(|file| syntax.review.is_test_file(&file.path));
    of_tests.all(is_its_own) && old_runner_settings(change).is_ok_and(|files| files.is_empty())
}
