//! Reads the coverage of a node's positive on the head. That of any other run is never looked at.

use std::path::Path;

use super::names_the_variable;
use crate::change::{Before, Change, ChangeSources, RunnerOptions, SideFiles};
use crate::coverage::{CommandPlace, CoverageRecord};
use crate::error::{Code, Problem, Result};
use crate::proof::context::ProofRequest;
use crate::proof::node::prover::{NodeProver, Ran};
use crate::proof::rules::Observed;
use crate::proof::schedule::reuse;
use crate::review::{ChangedLines, SourceReview};

/// Puts in the node's report what its `positive` ran of the changed lines.
pub(in crate::proof) fn record(prover: &mut NodeProver<'_>, positive: &Ran) {
    let (request, node) = (prover.request, prover.node);
    let is_narrowed = request.options.narrowed.contains(&node.id);
    let Some(output) = &positive.coverage else {
        // The plan's own node, since a part of it runs its `focus`.
        let was_due = names_the_variable(&request.plan.nodes[&node.id])
            && positive.observed.ending.is_success();
        if is_narrowed || was_due {
            prover.report.coverage = Some(CoverageRecord::unknown());
        }
        if !is_narrowed && was_due {
            warn(prover, "the command wrote nothing to $PROOFGATE_COVERAGE");
        }
        return;
    };
    let mut record = read(prover, output.path()).unwrap_or_else(|cause| {
        warn(prover, &format!("its coverage report was not used: {cause}"));
        CoverageRecord::unknown()
    });
    let files = SideFiles::head(request.workspace, request.scan);
    record.is_partial |= is_narrowed
        || stopped_early(&positive.observed)
        || RunnerOptions::read(&files).chooses_tests(node);
    prover.report.coverage = Some(record);
    // The changed lines depend on the base.
    if !reuse::depends_on_the_base(request, node) {
        prover.report.inputs = None;
    }
}

fn warn(prover: &mut NodeProver<'_>, message: &str) {
    prover.warn(Problem::new(Code::CoverageUnreadable, message));
    // `--reuse` would lose the warning.
    prover.report.inputs = None;
}

fn read(prover: &NodeProver<'_>, output: &Path) -> Result<CoverageRecord, String> {
    let (request, node) = (prover.request, prover.node);
    let changed = prover.context.changed_lines.get_or_init(|| {
        changed_lines(request).map_err(|error| format!("the change cannot be read: {error}"))
    });
    let place = CommandPlace {
        workspace: request.workspace,
        tree: &request.scan.tree,
        cwd: Path::new(node.cwd.as_str()),
        command: &node.positive,
    };
    CoverageRecord::read(output, &place, changed.as_ref()?).map_err(|cause| cause.to_string())
}

/// A plan that asks for no review has not read its change, until a report turns up.
fn changed_lines(request: &ProofRequest<'_>) -> Result<Vec<ChangedLines>> {
    let lines_of = |change: &Change<'_>| {
        let sources = ChangeSources::read(change, request.plan)?;
        Ok(SourceReview::of(&sources).changed_product_lines())
    };
    let base = request.history().and_then(|history| history.base.as_ref().ok());
    match (request.syntax, request.change, base) {
        (Some(syntax), ..) => Ok(syntax.review.changed_product_lines()),
        (None, Ok(change), _) => lines_of(change),
        (None, Err(_), Some(base)) => {
            let before = Before::Commit(base.commit.clone());
            lines_of(&Change::since(before, request.workspace, request.scan)?)
        }
        (None, Err(_), None) => Ok(Vec::new()),
    }
}

fn stopped_early(positive: &Observed) -> bool {
    match &positive.results {
        Some(results) => {
            results.cut_short || results.build_failed || positive.ending.exit().is_none()
        }
        None => !positive.ending.is_success(),
    }
}
