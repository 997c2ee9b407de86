//! Adds up the nodes' coverage. A line is uncovered only once all the tests that may run it have run.

use std::collections::HashMap;

use super::{may_measure, names_the_variable};
use crate::coverage::PatchCoverage;
use crate::plan::{Node, Plan};
use crate::proof::{NodeReport, ProofStep, Verdict, gap_in_parts};

/// `reports` are of one run, or of the shards of one. `None` if none of them measured anything.
pub(crate) fn patch_coverage<'a>(
    plan: &Plan,
    reports: impl Iterator<Item = &'a NodeReport>,
) -> Option<PatchCoverage> {
    let reports: Vec<_> = reports.filter(|it| it.verdict != Verdict::Unaffected).collect();
    let records: Vec<_> = reports.iter().filter_map(|report| report.coverage.as_ref()).collect();
    if records.is_empty() {
        return None;
    }
    let mut by_node = HashMap::<_, Vec<_>>::new();
    reports.iter().for_each(|report| by_node.entry(&report.id).or_default().push(*report));
    let is_unfinished = |node: &&Node| {
        let own = by_node.get(&node.id).map_or(&[][..], Vec::as_slice);
        let has_a_say = may_measure(node) || own.iter().any(|report| report.coverage.is_some());
        has_a_say && !is_measured_whole(node, own)
    };
    let unfinished: Vec<_> = plan.nodes.values().filter(is_unfinished).collect();
    Some(PatchCoverage::of(&records, |path| {
        let concerned =
            unfinished.iter().filter(|it| it.paths.is_empty() || it.paths.matches(path));
        concerned.map(|node| node.id.to_string()).collect()
    }))
}

/// Also true of a node that ran whole and writes no report.
fn is_measured_whole(node: &Node, reports: &[&NodeReport]) -> bool {
    // The `focus` that the parts run may lack the flags that `positive` has.
    let is_expected = names_the_variable(node) || reports.iter().any(|it| it.coverage.is_some());
    let is_complete = |report: &&NodeReport| {
        passed_its_positive(report)
            && report.coverage.as_ref().map_or(!is_expected, |record| !record.is_partial)
    };
    let complete: Vec<_> = reports.iter().copied().filter(is_complete).collect();
    complete.iter().any(|report| report.part.is_none())
        || !complete.is_empty() && gap_in_parts(node, &complete).is_none()
}

/// A failed test may have stopped short of the lines that it is there for.
fn passed_its_positive(report: &NodeReport) -> bool {
    let Some(positive) = report.command(ProofStep::Positive) else { return false };
    report.objection.as_ref().is_none_or(|objection| {
        objection.step != Some(ProofStep::Positive) && positive.ending.is_success()
    })
}
