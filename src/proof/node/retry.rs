//! `tests.retries`: repeats a failed run, and takes the repetition for the node's run where that hides nothing.

use std::collections::BTreeSet;

use jiff::Timestamp;

use crate::error::Result;
use crate::error::wording::some_of;
use crate::plan::Node;
use crate::proof::ProofStep;
use crate::proof::node::flaky::{self, FlakyVerdict};
use crate::proof::node::focus::Focus;
use crate::proof::node::leftovers::Leftovers;
use crate::proof::node::prover::{NodeProver, Ran};
use crate::proof::rules::is_flaky;
use crate::proof::rules::red::passes_in;
use crate::results::{self, Results, Status, TestId, TestRunner};

/// Each gives a file or a package its own process, and so runs it alone as it does among the others.
const ISOLATING_RUNNERS: [TestRunner; 6] = [
    TestRunner::Jest,
    TestRunner::Vitest,
    TestRunner::NodeTest,
    TestRunner::GoTest,
    TestRunner::CargoTest,
    TestRunner::Nextest,
];

/// The run by which the node is judged: `first`, unless tests of it failed by chance.
pub(super) fn past_chance_failures(prover: &mut NodeProver<'_>, first: Ran) -> Result<Ran> {
    let (node, request) = (prover.node, prover.request);
    let Some(results) = &first.observed.results else { return Ok(first) };
    let failed = worth_a_retry(node, results);
    if failed.is_empty() || first.observed.ending.exit().is_none() {
        return Ok(first);
    }
    let started = prover.report.commands.last().map_or_else(Timestamp::now, |it| it.started_at);
    let leftovers = Leftovers::since(request.workspace, &request.scan.tree, started)?;
    for _ in 0..node.retries() {
        if fail_alone_too(prover, &failed)? {
            continue;
        }
        let again = prover.run_in_place(ProofStep::Retry, prover.positive(ProofStep::Retry))?;
        let Some(later) = &again.observed.results else { break };
        if again.observed.ending.exit().is_none() {
            break;
        }
        let recovered = recovered(node, results, later);
        if recovered.is_empty() {
            continue;
        }
        let written = leftovers.that_may_decide();
        if !written.is_empty() {
            let files = some_of(written);
            prover.retry_refusal =
                Some(format!("a retry passed, but the failed run wrote {files}"));
            break;
        }
        let retry = prover.report.commands.len() - 1;
        let alone = !order_may_matter(results, later);
        if flaky::judge_on_head(prover, &recovered, later, alone)? == FlakyVerdict::Stands {
            break;
        }
        // The last record of the positive is the one that counts.
        prover.report.commands[retry].step = ProofStep::Positive;
        return Ok(again);
    }
    Ok(first)
}

/// The failed tests, unless something failed that chance is no excuse for, such as the build.
pub(crate) fn worth_a_retry(node: &Node, results: &Results) -> BTreeSet<TestId> {
    let blames_only_tests =
        results.failures_named() && !results.build_failed && !results.failed_outside_tests;
    if node.retries() == 0 || !blames_only_tests {
        return BTreeSet::new();
    }
    let failed = results.tests.iter().filter(|test| test.status == Status::Failed);
    failed.map(|test| test.id.clone()).filter(|id| !is_flaky(node.tests.as_ref(), id)).collect()
}

/// The tests that failed at `first` and pass `later`. Empty unless that run is as whole and fails
/// nothing else: `pytest --last-failed` would repeat only the failed tests.
pub(crate) fn recovered(node: &Node, first: &Results, later: &Results) -> BTreeSet<TestId> {
    let rule = node.tests.as_ref();
    let comparison = results::compare(&first.tests, &later.tests);
    let mut newly_failed = comparison.regressed.iter().chain(&comparison.new_failures);
    let ran = |results: &Results| results.counts.passed + results.counts.failed;
    let has_lost_a_test =
        !comparison.newly_skipped.is_empty() || later.all_named() && !comparison.removed.is_empty();
    let is_whole = later.counted()
        && later.failures_named()
        && !(later.cut_short || later.build_failed || later.failed_outside_tests)
        && ran(later) >= ran(first);
    if !is_whole || has_lost_a_test || newly_failed.any(|test| !is_flaky(rule, test)) {
        return BTreeSet::new();
    }
    let (mut tests, passes) = (worth_a_retry(node, first), passes_in(later));
    tests.retain(|test| passes(test));
    tests
}

/// A failure alone spares the whole retry. A pass alone says nothing, since tests can disturb each other.
fn fail_alone_too(prover: &mut NodeProver<'_>, failed: &BTreeSet<TestId>) -> Result<bool> {
    let Some(focus) = Focus::on_tests(prover, failed, &[]) else { return Ok(false) };
    let job = Focus::job_or_whole(Some(&focus), prover, ProofStep::Retry);
    let results = prover.run_in_place(ProofStep::Retry, job)?.observed.results;
    Ok(results.is_some_and(|results| failed.is_subset(&worth_a_retry(prover.node, &results))))
}

/// A shuffle, or `pytest --failed-first`, can put a test before the one that disturbs it.
fn order_may_matter(first: &Results, later: &Results) -> bool {
    let keeps_order = first.tests.iter().zip(&later.tests).all(|(a, b)| a.id == b.id);
    !keeps_order && !later.runners.iter().all(|runner| ISOLATING_RUNNERS.contains(runner))
}
