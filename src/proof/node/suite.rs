//! What the report says of a node's tests.

use std::collections::HashSet;

use crate::error::wording::{count, some_of};
use crate::error::{Code, Problem, Result};
use crate::proof::node::prover::{EarlyEnd, NodeProver, Ran, weigh};
use crate::proof::rules::suite::{self, Compared};
use crate::proof::rules::{Observed, is_flaky};
use crate::proof::{Objection, TestChanges, red};
use crate::results::{self, Results, TestId};

/// Puts in the report what the runner said about one failed test: a new one, if there is any.
pub(crate) fn quote_a_failure(prover: &mut NodeProver<'_>, positive: &Ran, compared: &Compared) {
    let Some(head) = &positive.observed.results else { return };
    let old: HashSet<_> = compared.made().iter().flat_map(|made| &made.old_failures).collect();
    let rule = prover.node.tests.as_ref();
    let failures = head.tests.iter().filter(|test| test.status.is_failure());
    let worst = failures.min_by_key(|test| (is_flaky(rule, &test.id), old.contains(&test.id)));
    let quote =
        |test: &TestId| results::failure_excerpt(positive.log.reader().ok()?, head, test).ok()?;
    prover.report.failure_excerpt = worst.and_then(|test| quote(&test.id));
}

/// If only tests failed that fail on the base too, the refusal says so and how to allow that.
pub(crate) fn explain_old_failures(
    prover: &mut NodeProver<'_>,
    objection: Objection,
    head: &Results,
    compared: &Compared,
) -> Result<Objection, EarlyEnd> {
    let node = prover.node;
    let all_are_old = compared.made().is_some_and(|made| {
        !made.old_failures.is_empty() && made.regressed.is_empty() && made.new_failures.is_empty()
    });
    let are_allowed = node.tests.as_ref().is_some_and(|rule| rule.allow_old_failures);
    if !objection.blames_a_failure()
        || !all_are_old
        || are_allowed
        || prover.request.change()?.is_empty()
    {
        return Ok(objection);
    }
    if node.reports_each_change() {
        let _outweighed = weigh(red::prove(prover, head, compared))?;
    }
    let message = format!("{}; no failure is new since the base", objection.message);
    let hint = "fix the code so that they pass; a maintainer can gate on new failures only, with `allow_old_failures = true` in `tests`";
    Ok(Objection { message, ..objection }.hint(hint))
}

/// Puts the head's counts, failures and retries in the report.
pub(crate) fn record_results(prover: &mut NodeProver<'_>, head: &Observed) {
    let (Some(_), Some(results)) = (&prover.node.tests, &head.results) else { return };
    let failed = results.tests.iter().filter(|test| test.status.is_failure());
    prover.report.tests = results.counted().then_some(results.counts);
    prover.report.failed_tests = prover.names(failed.map(|test| &test.id));
    if results.retried > 0 {
        let named = some_of(results.tests.iter().filter(|test| test.retried).map(|test| &test.id));
        let number = count(results.retried, "test");
        let message = format!("the runner retried {number}, counted by the last attempt: {named}");
        prover.warn(Problem::new(Code::TestRetried, message.trim_end_matches([':', ' '])));
    }
}

/// Puts in the report which failures are excused, and what the change did to the list of tests.
pub(crate) fn record_comparison(prover: &mut NodeProver<'_>, head: &Observed, compared: &Compared) {
    let node = prover.node;
    let (Some(rule), Some(results)) = (&node.tests, &head.results) else { return };
    let judged = suite::judge(rule, &head.ending, results, compared);
    if let Ok(excused) = &judged {
        for (code, what, tests) in [
            (Code::FlakyTest, "which the plan lists as flaky", &excused.flaky),
            (Code::OldFailures, "as before the change", &excused.old),
        ] {
            if !tests.is_empty() {
                let message =
                    format!("{} failed, {what}: {}", count(tests.len(), "test"), some_of(tests));
                prover.warn(Problem::new(code, message));
            }
        }
    }
    let Compared::Made(comparison) = compared else { return };
    let regressed = prover.names(&comparison.regressed);
    prover.report.change = Some(TestChanges { regressed, ..TestChanges::default() });
}
