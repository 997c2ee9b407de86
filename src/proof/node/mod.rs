//! Proves one node: runs what its rules need, in order, and lets the rules decide.

pub(crate) mod baseline;
pub(crate) mod flaky;
pub(crate) mod focus;
pub(crate) mod hang;
pub(crate) mod leftovers;
pub(crate) mod prover;
pub(crate) mod retry;
mod suite;
mod variables;

use std::time::Instant;

use crate::error::{Code, Result};
use crate::lab::Log;
use crate::plan::{Node, Shard};
use crate::process::{Ending, Runner};
use crate::proof::context::{Against, RunContext};
use crate::proof::delta::base_list;
use crate::proof::node::prover::{EarlyEnd, NodeOutcome, NodeProver, Ran, weigh};
use crate::proof::rules::suite::Compared;
use crate::proof::rules::{self, Observed, positive_negative};
use crate::proof::schedule::reuse;
use crate::proof::split::{self, Share};
use crate::proof::{NodeReport, Objection, ProofStep, Verdict, coverage, delta, red};
use crate::results::{Counts, Status};

/// A node's two commands, run on one version of the files.
pub(crate) struct BothSides {
    pub(crate) positive: Ran,
    /// Absent also if the positive gave no status.
    pub(crate) negative: Option<Ran>,
}

impl BothSides {
    pub(crate) fn judge(&self, node: &Node, compared: &Compared) -> Result<(), Objection> {
        let negative = self.negative.as_ref().map(|negative| &negative.observed.ending);
        rules::judge(node, &self.positive.observed, negative, compared)
    }
}

pub(crate) fn prove(
    context: &RunContext<'_>,
    node: &Node,
    runner: &mut Runner,
) -> Result<NodeOutcome> {
    let started = Instant::now();
    let mut outcome = match context.request.split_shard() {
        Some(shard) if node.split => prove_share(context, node, shard, runner)?,
        Some(_) | None => prove_all_of(context, node, runner)?,
    };
    if !outcome.report.reused {
        outcome.report.duration_ms = crate::proof::milliseconds(started.elapsed());
    }
    Ok(outcome)
}

fn prove_share(
    context: &RunContext<'_>,
    node: &Node,
    shard: Shard,
    runner: &mut Runner,
) -> Result<NodeOutcome> {
    let left_out = |note: String| {
        let mut report = NodeReport::new(node, Verdict::Unaffected);
        report.notes.push(note);
        Ok(report.into())
    };
    match split::share_of(&mut NodeProver::new(context, node, runner), shard)? {
        Share::Part(part, mut record) => {
            let mut outcome = prove_all_of(context, &part, runner)?;
            // The change may mend an old test that another shard has.
            if outcome.report.reason() == Some(Code::NeverRed) {
                return prove_unsplit(context, node, split::RED_MAY_BE_ANYWHERE, runner);
            }
            let passed = outcome.tests.iter().flatten().filter(|it| it.status == Status::Passed);
            let mut required =
                node.tests.iter().flat_map(|rule| &rule.must_pass).cloned().collect::<Vec<_>>();
            required.retain(|pattern| passed.clone().any(|test| test.id.matches(pattern)));
            record.must_pass = required;
            outcome.report.part = Some(record);
            Ok(NodeOutcome { part: Some(part), ..outcome })
        }
        Share::NotSplit(why) if shard.is_first() => prove_unsplit(context, node, why, runner),
        Share::NotSplit(why) => left_out(format!("the first shard runs all of it, since {why}")),
        Share::Nothing => left_out("the other shards have all its test files".to_owned()),
    }
}

fn prove_unsplit(
    context: &RunContext<'_>,
    node: &Node,
    why: &str,
    runner: &mut Runner,
) -> Result<NodeOutcome> {
    let mut outcome = prove_all_of(context, node, runner)?;
    outcome.report.notes.push(format!("it is not split, since {why}"));
    Ok(outcome)
}

fn prove_all_of(context: &RunContext<'_>, node: &Node, runner: &mut Runner) -> Result<NodeOutcome> {
    // A shard's findings and its files depend on which shard it is.
    let is_reusable = context.request.split_shard().is_none();
    let inputs = if is_reusable { reuse::inputs_of(&context.request, node) } else { None };
    if let Some(earlier) =
        inputs.and_then(|inputs| reuse::earlier_pass(&context.request, node, inputs))
    {
        return Ok(earlier.into());
    }

    let mut prover = NodeProver::new(context, node, runner);
    prover.report.inputs = inputs;
    let head = run_on_head(&mut prover)?;
    let mut outcome = match context.request.against {
        Against::Base(_) | Against::Claim => {
            let judged = weigh(against_base(&mut prover, &head))?;
            prover.finish(judged)
        }
        Against::Baseline(known) => baseline::against_baseline(prover, &head, known)?,
    };
    let has_bailed =
        head.positive.observed.results.as_ref().is_some_and(|it| rules::may_have_bailed(node, it));
    if (context.request.plan.reviews_tests_of(node) || node.part.is_some()) && !has_bailed {
        outcome.tests =
            rules::suite::inventory(node, head.positive.observed).ok().map(|results| results.tests);
    }
    Ok(outcome)
}

fn run_on_head(prover: &mut NodeProver<'_>) -> Result<BothSides> {
    let node = prover.node;
    let must_run = coverage::must_be_measured(prover.request.plan, node);
    let positive = match prover.request.options.passed_already.get(&node.id) {
        Some(counts) if !must_run && !needs_the_list_of_tests(prover, *counts) => {
            prover.report.tests = *counts;
            prover.note("the command did not run again: a recorded run passed on these files");
            let observed =
                Observed { ending: Ending::Exited { exit: 0 }, blank: false, results: None };
            Ran { observed, log: Log::default(), coverage: None }
        }
        Some(_) | None => {
            let job = prover.positive(ProofStep::Positive);
            let first = prover.run_in_place(ProofStep::Positive, job)?;
            let counted = retry::past_chance_failures(prover, first)?;
            coverage::record(prover, &counted);
            counted
        }
    };
    if positive_negative::gave_a_status(node, ProofStep::Positive, &positive.observed.ending)
        .is_err()
    {
        return Ok(BothSides { positive, negative: None });
    }
    suite::record_results(prover, &positive.observed);
    let negative = prover.negative(ProofStep::Negative.name());
    let negative = negative.map(|job| prover.run_in_place(ProofStep::Negative, job)).transpose()?;
    Ok(BothSides { positive, negative })
}

/// A recorded pass names no tests. The review can do without them only if nothing but product code
/// changed and, under `compare`, as many tests passed as before: code alone can skip a test.
fn needs_the_list_of_tests(prover: &NodeProver<'_>, counts: Option<Counts>) -> bool {
    let (request, node) = (prover.request, prover.node);
    let (Ok(change), Some(syntax)) = (request.change, request.syntax) else { return false };
    let is_plain_code = |path| syntax.review.is_plain_code(path);
    let passed_before = prover
        .context
        .lab
        .stored
        .earlier(node)
        .map(|tests| tests.iter().filter(|test| test.status == Status::Passed).count());
    request.plan.reviews_tests_of(node)
        && (!change.paths().all(is_plain_code)
            || node.protects_its_tests() && passed_before != counts.map(|counts| counts.passed))
}

fn against_base(prover: &mut NodeProver<'_>, head: &BothSides) -> Result<(), EarlyEnd> {
    let node = prover.node;
    positive_negative::gave_a_status(node, ProofStep::Positive, &head.positive.observed.ending)?;
    let Some(results) = &head.positive.observed.results else {
        return Ok(head.judge(node, &Compared::NotAsked)?);
    };
    let compared = match &node.tests {
        Some(rule) if rules::suite::wants_the_base(rule, results) => {
            base_list::compare(prover, results)?
        }
        _ => Compared::NotAsked,
    };
    suite::record_comparison(prover, &head.positive.observed, &compared);
    let judged = head.judge(node, &compared);
    // A run that stopped at a failure is red already, and has no whole list to account for.
    if judged.is_ok() || !results.failed_outside_tests && delta::is_a_whole_list(prover, results) {
        prover.delta = delta::of(prover, results)?;
    }
    match judged {
        Ok(()) => red::prove(prover, results, &compared),
        Err(objection)
            if objection.reason == Code::BaseUnusable
                && head.judge(node, &Compared::NotAsked).is_ok() =>
        {
            // The node's own claim of a fix must hold, whatever a reviewer allows.
            if !node.reports_each_change() {
                red::prove(prover, results, &compared)?;
            }
            Err(prover.leave_uncompared(objection).into())
        }
        Err(objection) => {
            suite::quote_a_failure(prover, &head.positive, &compared);
            Err(suite::explain_old_failures(prover, objection, results, &compared)?.into())
        }
    }
}
