//! `tests`: the runner's own results must show that tests ran and none failed.

use std::collections::HashMap;

use super::{Objection, Observed, ProofStep, is_flaky, launch_failure, ran_to_its_end};
use crate::error::Code;
use crate::error::wording::{count, some_of};
use crate::plan::{Node, Tests};
use crate::process::Ending;
use crate::results::{Comparison, Outcome, Results, Status, TestId};

/// pytest's and nextest's exit statuses for "no tests".
const NO_TESTS_EXITS: [u8; 2] = [5, 4];

pub(super) const MAKE_THEM_PASS: &str =
    "these tests must run: restore any that is gone or skipped, and fix the code so that they pass";

/// A suite that holds, and the failures that were excused for it to.
#[derive(Debug, Default)]
pub(crate) struct Excused {
    pub(crate) flaky: Vec<TestId>,
    pub(crate) old: Vec<TestId>,
}

/// How the head's tests stand to those from before the change.
#[derive(Debug, Clone)]
pub(crate) enum Compared {
    NotAsked,
    Made(Box<Comparison>),
    /// The earlier tests could not be listed.
    Impossible(Objection),
}

impl Compared {
    pub(crate) fn made(&self) -> Option<&Comparison> {
        match self {
            Self::Made(comparison) => Some(comparison),
            Self::NotAsked | Self::Impossible(_) => None,
        }
    }
}

/// Whether the suite is to run on the base too: `compare` asks, and the head has tests to compare.
pub(crate) fn wants_the_base(rule: &Tests, head: &Results) -> bool {
    let ran = match head.outcome {
        Outcome::Pass | Outcome::Fail => true,
        // A test that fails on an import of its own has run, and may fail so on the base.
        Outcome::BuildError => !head.build_failed,
        Outcome::NoTests => rule.listed_in_part.is_some(),
        Outcome::Incomplete | Outcome::Unreadable => false,
    };
    rule.compare && ran && head.all_named()
}

pub(crate) fn judge(
    rule: &Tests,
    ending: &Ending,
    results: &Results,
    comparison: &Compared,
) -> Result<Excused, Objection> {
    let excused = no_failures(rule, results, ending, comparison)?;
    ran_whole(rule, results, ending, &excused)?;
    holds_its_floor(rule, results)?;
    match comparison {
        Compared::Impossible(objection) => Err(objection.clone()),
        Compared::NotAsked | Compared::Made(_) => Ok(excused),
    }
}

fn no_failures(
    rule: &Tests,
    results: &Results,
    ending: &Ending,
    comparison: &Compared,
) -> Result<Excused, Objection> {
    let compared = comparison.made();
    let mut old: HashMap<&TestId, usize> = HashMap::new();
    for test in compared
        .filter(|_| rule.allow_old_failures)
        .into_iter()
        .flat_map(|compared| &compared.old_failures)
    {
        *old.entry(test).or_default() += 1;
    }
    let (mut excused, mut failed) = (Excused::default(), Vec::new());
    for test in results.tests.iter().filter(|test| test.status.is_failure()) {
        if is_flaky(Some(rule), &test.id) {
            excused.flaky.push(test.id.clone());
        } else if let Some(left @ 1..) = old.get_mut(&test.id) {
            *left -= 1;
            excused.old.push(test.id.clone());
        } else {
            failed.push(&test.id);
        }
    }

    let regressed: Vec<_> = compared
        .into_iter()
        .flat_map(|compared| &compared.regressed)
        .filter(|test| !is_flaky(Some(rule), test))
        .collect();
    if !regressed.is_empty() {
        let message = format!(
            "{} passed without the change and failed with it: {}",
            count(regressed.len(), "test"),
            some_of(regressed)
        );
        return Err(Objection::new(Code::TestRegressed, ProofStep::Positive, message));
    }
    if results.outcome == Outcome::BuildError && results.build_failed {
        return Err(failure(ending, "the tests did not build or load"));
    }
    match comparison {
        // Whether these failures are old cannot be told.
        Compared::Impossible(objection) if rule.allow_old_failures && !failed.is_empty() => {
            Err(objection.clone())
        }
        _ if !failed.is_empty() => {
            let message = format!("{} failed: {}", count(failed.len(), "test"), some_of(failed));
            Err(Objection::new(Code::TestsFailed, ProofStep::Positive, message))
        }
        _ if results.failures_named() => Ok(excused),
        _ if rule.allow_old_failures || !rule.flaky.is_empty() => {
            Err(unreadable(results, "does not name the tests that failed"))
        }
        _ => Err(Objection::new(
            Code::TestsFailed,
            ProofStep::Positive,
            format!("{} failed", count(results.counts.failed, "test")),
        )),
    }
}

fn ran_whole(
    rule: &Tests,
    results: &Results,
    ending: &Ending,
    excused: &Excused,
) -> Result<(), Objection> {
    let excused = ending.exit().is_some() && !(excused.flaky.is_empty() && excused.old.is_empty());
    // All the files of one part may be skipped. `verify-receipt` asks for a pass among the parts.
    let is_a_part = rule.listed_in_part.is_some();
    let is_an_idle_part =
        is_a_part && results.outcome == Outcome::NoTests && means_no_failure(ending);
    let status_is_explained = ending.is_success() || excused || is_an_idle_part;
    let has_no_pass = results.outcome == Outcome::NoTests || excused && results.counts.passed == 0;
    if results.build_failed {
        Err(failure(ending, "some tests did not build or load"))
    } else if results.failed_outside_tests {
        Err(failure(ending, "something failed outside any test"))
    } else if has_no_pass && !is_a_part {
        let message = match results.counts.skipped + results.counts.failed {
            0 => "no test ran".to_owned(),
            others => format!(
                "no test passed: {} skipped, flaky or failing from before",
                count(others, "test")
            ),
        };
        Err(Objection::new(Code::NoTests, ProofStep::Positive, message))
    } else if !status_is_explained {
        Err(Objection::new(
            Code::PositiveFailed,
            ProofStep::Positive,
            format!("the command {ending}"),
        ))
    } else if let Some(gap) = &results.gap {
        Err(Objection::new(Code::TestsIncomplete, ProofStep::Positive, gap.what.clone())
            .hint(gap.remedy))
    } else if results.cut_short {
        let objection = Objection::new(
            Code::TestsIncomplete,
            ProofStep::Positive,
            "the run ended before all its tests had reported",
        );
        Err(if excused {
            objection
                .hint("let the runner go on after a failure, as `--no-fail-fast` does for cargo")
        } else {
            objection
        })
    } else if results.outcome == Outcome::Unreadable || !results.counted() {
        Err(unreadable(results, "holds no test counts"))
    } else if let Some(listed) = rule.listed_in_part.filter(|it| results.counts.total() < *it) {
        let message = format!(
            "`focus` ran {} of the {} in these files",
            results.counts.total(),
            count(listed, "test")
        );
        Err(Objection::new(Code::TestsIncomplete, ProofStep::Positive, message)
            .hint("make `focus` choose the tests of a file as `positive` does"))
    } else if rule.compare && !results.all_named() {
        Err(unreadable(results, "does not name its tests, which `compare` needs"))
    } else {
        Ok(())
    }
}

pub(super) fn holds_its_floor(rule: &Tests, results: &Results) -> Result<(), Objection> {
    let missing =
        |message| Err(Objection::new(Code::RequiredTestMissing, ProofStep::Positive, message));
    if results.counts.passed < rule.min {
        return missing(format!(
            "{} passed, and `min` is {}",
            count(results.counts.passed, "test"),
            rule.min
        ));
    }
    let absent = not_passed(rule, Some(results));
    if absent.is_empty() {
        Ok(())
    } else if results.all_named() {
        let message =
            format!("`must_pass` names tests that did not run and pass: {}", some_of(absent));
        missing(message).map_err(|objection| objection.hint(MAKE_THEM_PASS))
    } else {
        Err(unreadable(results, "does not name its tests, which `must_pass` needs"))
    }
}

/// The entries of `must_pass` that `results` do not show to have passed.
pub(crate) fn not_passed<'a>(rule: &'a Tests, results: Option<&Results>) -> Vec<&'a String> {
    let has_passed = |pattern: &str| {
        let tests = results.iter().flat_map(|results| &results.tests);
        let statuses: Vec<_> =
            tests.filter(|test| test.id.matches(pattern)).map(|test| test.status).collect();
        statuses.contains(&Status::Passed) && !statuses.iter().any(|status| status.is_failure())
    };
    rule.must_pass.iter().filter(|pattern| !has_passed(pattern)).collect()
}

pub(crate) fn means_no_failure(ending: &Ending) -> bool {
    ending.exit().is_some_and(|exit| exit == 0 || NO_TESTS_EXITS.contains(&exit))
}

/// A failure that is no named test's. The results refute it even where the status does not.
fn failure(ending: &Ending, cause: &str) -> Objection {
    let reason = if ending.is_success() { Code::TestsFailed } else { Code::PositiveFailed };
    Objection::new(reason, ProofStep::Positive, format!("the command {ending}, and {cause}"))
        .hint(Code::PositiveFailed.remedy())
}

pub(crate) fn unreadable(results: &Results, lack: &str) -> Objection {
    let report = results
        .report_fault
        .as_ref()
        .map(|fault| format!("; the report is unusable: {fault}"))
        .unwrap_or_default();
    let message = match &results.replay {
        Some(replay) => replay.what.clone(),
        None => format!("the output {lack}{report}"),
    };
    Objection::new(Code::ResultsUnreadable, ProofStep::Positive, message).hint(results.flag_hint())
}

/// The base's results, if they are a whole list of its tests. A base that cannot run has not "lost nothing".
pub(crate) fn inventory(node: &Node, base: Observed) -> Result<Results, Objection> {
    let unusable = |cause: &str| {
        Objection::new(
            Code::BaseUnusable,
            ProofStep::Base,
            format!("the run on the base {}, and {cause}", base.ending),
        )
    };
    ran_to_its_end(node, ProofStep::Base, &base.ending)
        .map_err(|objection| Objection { reason: Code::BaseUnusable, ..objection })?;
    let exit_is_benign = means_no_failure(&base.ending);
    match (launch_failure(&base.ending), base.results) {
        (Some(cause), _) => Err(unusable(cause)),
        (_, Some(results)) if results.build_failed => {
            Err(unusable("its tests did not build or load"))
        }
        (_, Some(results)) if results.cut_short => {
            Err(unusable("it ended before all its tests had reported"))
        }
        (_, Some(results))
            if results.all_named() && (exit_is_benign || !results.tests.is_empty()) =>
        {
            Ok(results)
        }
        _ => Err(unusable("it gave no list of tests")),
    }
}
