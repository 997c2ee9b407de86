//! An agent's stop: proves a plan against the session's baseline.

use crate::change::Change;
use crate::digest::Digest;
use crate::error::{Code, Diagnostics, Problem, Result};
use crate::plan::Plan;
use crate::process::{Runner, interrupt};
use crate::proof::context::{Against, ProofRequest, RunContext, with_syntax};
use crate::proof::coverage::holds_uncovered_lines;
use crate::proof::delta::{VanishedTests, vanishing};
use crate::proof::schedule::prove_nodes;
use crate::proof::{BaselineStanding, KnownBaseline, NodeReport, ProofOptions, Review};
use crate::review::{FileBytes, Finding, FindingCode, Sources};
use crate::store::Store;
use crate::workspace::TreePath;

/// All that proving an agent's work found.
pub(crate) struct RunSinceBaseline {
    /// In running order. A node that ran has its standing.
    pub(crate) nodes: Vec<(NodeReport, Option<BaselineStanding>)>,
    pub(crate) tree_after: Digest,
    /// How the files changed under the proofs, if they did.
    pub(crate) disturbance: Option<String>,
    pub(crate) review: Review,
    /// What the review could not look at.
    pub(crate) not_reviewed: Vec<String>,
}

/// Proves `plan` on the head of an agent's `change`, and tells old failures from new ones.
pub(crate) fn prove_since(
    change: &Change<'_>,
    baseline: KnownBaseline<'_>,
    store: &Store,
    plan: &Plan,
    options: &ProofOptions,
) -> Result<RunSinceBaseline> {
    interrupt::install();
    with_syntax(Some(change), plan, options, |syntax| {
        let against = Against::Baseline(baseline);
        let request = ProofRequest::of_change(change, against, store, plan, options, syntax);
        let context = RunContext::open(request, &|_| {})?;
        let mut diagnostics = Diagnostics::default();
        let (mut outcomes, tree_after) =
            prove_nodes(&context, Runner::default(), &mut diagnostics)?;
        interrupt::check()?;

        let secrets = &context.lab.secrets;
        let mut review = Review::of(&request, &mut outcomes, secrets, &mut diagnostics.warnings);
        for outcome in &outcomes {
            let groups = outcome.delta.iter().flat_map(|delta| &delta.vanished);
            let vanished = groups.filter_map(|it| finding_of(it, &outcome.report, &context));
            review.add(vanished.collect(), true, secrets);
        }
        let said = |list: &[Problem], code| {
            list.iter()
                .filter(|it| it.code == code)
                .map(|it| secrets.mask(&it.message))
                .collect::<Vec<_>>()
        };
        let mut gaps = vec![Code::NotReviewed, Code::NotProbed];
        // Where coverage is only advice, a gap in it leaves the work verified.
        if holds_uncovered_lines(plan) {
            gaps.extend([Code::CoverageUnreadable, Code::NotMeasured]);
        }
        Ok(RunSinceBaseline {
            nodes: outcomes.into_iter().map(|outcome| (outcome.report, outcome.standing)).collect(),
            tree_after,
            disturbance: said(&diagnostics.problems, Code::TreeChanged).pop(),
            review,
            not_reviewed: gaps
                .into_iter()
                .flat_map(|code| said(&diagnostics.warnings, code))
                .collect(),
        })
    })
}

/// A stop has no digest to approve, so vanished tests are a finding there, at the first of them.
fn finding_of(
    group: &VanishedTests,
    node: &NodeReport,
    context: &RunContext<'_>,
) -> Option<Finding> {
    let (first, syntax) = (group.tests.first()?, context.request.syntax?);
    let (file, line) = match syntax.review.locate(first) {
        Some(place) => (place.file, place.line),
        None => {
            let change = context.request.change.ok()?;
            let named_it = |path: &&TreePath| {
                let FileBytes::Present(bytes) = syntax.sources.base_bytes(path) else {
                    return false;
                };
                memchr::memmem::find(&bytes, first.name().as_bytes()).is_some()
            };
            let likeliest = change.paths().find(named_it).or(change.paths().next())?;
            (first.suite().map_or_else(|| likeliest.to_string(), str::to_owned), 1)
        }
    };
    let what = if group.cause.is_some() { "gone" } else { "now skipped" };
    let names: Vec<_> =
        group.tests.iter().map(|it| context.lab.secrets.mask(&it.to_string())).collect();
    let message = vanishing(&names, what, group.cause.as_deref());
    Some(Finding {
        node: Some(node.id.to_string()),
        identity: Digest::of_json(&(what, names)),
        ..Finding::new(FindingCode::TestWeakened, file, line, message)
    })
}
