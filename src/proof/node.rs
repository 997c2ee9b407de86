//! Proves one node: runs what its rules need, in order, and lets the rules decide.

use std::time::Instant;

use super::context::{Against, RunContext};
use super::proving::{NodeOutcome, Proving, Ran, Stop, weigh};
use super::rules::suite::Compared;
use super::rules::{self, Observed, positive_negative};
use super::test_side::TestSide;
use super::{Objection, ProofStep, base_tests, baseline, old_tests, red, reuse, suite};
use crate::error::{Code, Result};
use crate::lab::Log;
use crate::plan::Node;
use crate::process::{Ending, Runner};

/// A node's two commands, run on one version of the files.
pub(super) struct BothSides {
    pub(super) positive: Ran,
    /// Absent also if the positive gave no status.
    pub(super) negative: Option<Ran>,
}

impl BothSides {
    pub(super) fn judge(&self, node: &Node, compared: &Compared) -> Result<(), Objection> {
        let negative = self.negative.as_ref().map(|negative| &negative.observed.ending);
        rules::judge(node, &self.positive.observed, negative, compared)
    }
}

pub(super) fn prove(
    context: &RunContext<'_>,
    node: &Node,
    runner: &mut Runner,
) -> Result<NodeOutcome> {
    let started = Instant::now();
    let inputs = reuse::inputs_of(&context.asked, node);
    if let Some(earlier) =
        inputs.and_then(|inputs| reuse::earlier_pass(&context.asked, node, inputs))
    {
        return Ok(earlier.into());
    }

    let mut proving = Proving::new(context, node, runner);
    proving.report.inputs = inputs;
    let head = run_on_head(&mut proving)?;
    let mut outcome = match context.asked.against {
        Against::Base(_) | Against::Claim => {
            let judged = weigh(against_base(&mut proving, &head))?;
            proving.finish(judged)
        }
        Against::Baseline(known) => baseline::against_baseline(proving, &head, known)?,
    };
    if context.asked.plan.reviews_tests_of(node) {
        outcome.tests =
            rules::suite::inventory(node, head.positive.observed).ok().map(|results| results.tests);
    }
    outcome.report.duration_ms = super::milliseconds(started.elapsed());
    Ok(outcome)
}

fn run_on_head(proving: &mut Proving<'_>) -> Result<BothSides> {
    let node = proving.node;
    let positive = match proving
        .asked
        .options
        .passed_already
        .get(&node.id)
        .filter(|_| !needs_the_list_of_tests(proving))
    {
        Some(counts) => {
            proving.report.tests = *counts;
            proving
                .note("the positive did not run again: a recorded execution passed on this tree");
            let observed =
                Observed { ending: Ending::Exited { exit: 0 }, blank: false, results: None };
            Ran { observed, log: Log::default() }
        }
        None => proving.run_in_place(ProofStep::Positive, proving.positive(ProofStep::Positive))?,
    };
    if positive_negative::gave_a_status(node, ProofStep::Positive, &positive.observed.ending)
        .is_err()
    {
        return Ok(BothSides { positive, negative: None });
    }
    suite::record_results(proving, &positive.observed);
    let negative = proving.negative(ProofStep::Negative.name());
    let negative =
        negative.map(|job| proving.run_in_place(ProofStep::Negative, job)).transpose()?;
    Ok(BothSides { positive, negative })
}

/// A recorded pass names no tests. The review can do without them only if nothing but product code changed.
fn needs_the_list_of_tests(proving: &Proving<'_>) -> bool {
    let asked = proving.asked;
    let (Ok(change), Some(syntax)) = (asked.change, asked.syntax) else { return false };
    asked.plan.reviews_tests_of(proving.node)
        && !(TestSide::of(asked, change, proving.node, None).is_unchanged()
            && change.paths().all(|path| syntax.review.is_parsed(path)))
}

fn against_base(proving: &mut Proving<'_>, head: &BothSides) -> Result<(), Stop> {
    let node = proving.node;
    positive_negative::gave_a_status(node, ProofStep::Positive, &head.positive.observed.ending)?;
    let Some(results) = &head.positive.observed.results else {
        return Ok(head.judge(node, &Compared::NotAsked)?);
    };
    let compared = match &node.tests {
        Some(rule) if rules::suite::wants_the_base(rule, results) => {
            base_tests::compare(proving, results)?
        }
        _ => Compared::NotAsked,
    };
    suite::record_comparison(proving, &head.positive.observed, &compared);
    match head.judge(node, &compared) {
        Ok(()) => {
            let reviewed = old_tests::review(proving, results)?;
            red::prove(proving, results, &compared)?;
            Ok(reviewed.map_err(|objection| proving.leave_uncompared(objection))?)
        }
        Err(objection)
            if objection.reason == Code::BaseUnusable
                && head.judge(node, &Compared::NotAsked).is_ok() =>
        {
            // The node's own claim of a fix must hold, whatever a reviewer allows.
            if !node.reports_each_change() {
                red::prove(proving, results, &compared)?;
            }
            Err(proving.leave_uncompared(objection).into())
        }
        Err(objection) => {
            suite::quote_a_failure(proving, &head.positive, &compared);
            Err(suite::explain_old_failures(proving, objection, results, &compared)?.into())
        }
    }
}
