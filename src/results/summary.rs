//! The results of one command, whatever runners it started.

use std::collections::BTreeSet;
use std::path::Path;

use serde::{Deserialize, Serialize};

use super::suite::{NameContext, Suite};
use super::{TestId, TestRunner};

/// The one-word reading of a run. The first variant that applies wins, in the order `Fail`,
/// `BuildError`, `Incomplete`, `Unreadable`, `NoTests`, `Pass`.
///
/// The exit status never hides anything that the results show. A failing status only turns what
/// would be `Pass` into `Fail`, with [`Results::failed_outside_tests`], and a lone jest-junit report
/// without failures into `BuildError`, since it leaves out the files that did not load.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Outcome {
    /// A test passed, none failed, and every suite that began also ended.
    Pass,
    /// A running test failed, or something failed outside any test.
    Fail,
    /// Code did not compile or import, and nothing else failed. No valid red.
    BuildError,
    /// The run ended properly, but no test was selected or all were skipped.
    NoTests,
    /// A suite began and did not end.
    Incomplete,
    /// No runner's results were recognised, or they have no counts, as with plain `go test`.
    Unreadable,
}

/// Tests by their last attempt. An expected failure is skipped: it proves nothing. A file that
/// did not load is no test and is not counted.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Counts {
    pub(crate) passed: usize,
    pub(crate) failed: usize,
    pub(crate) skipped: usize,
}

impl std::fmt::Display for Counts {
    /// "41 passed, 3 skipped".
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{} passed", self.passed)?;
        [(self.failed, "failed"), (self.skipped, "skipped")]
            .into_iter()
            .filter(|(number, _)| *number > 0)
            .try_for_each(|(number, what)| write!(f, ", {number} {what}"))
    }
}

impl Counts {
    pub(crate) fn total(self) -> usize {
        self.passed.saturating_add(self.failed).saturating_add(self.skipped)
    }

    pub(super) fn of(&mut self, status: Status) -> &mut usize {
        match status {
            Status::Passed => &mut self.passed,
            Status::Failed | Status::LoadError => &mut self.failed,
            Status::Skipped => &mut self.skipped,
        }
    }

    pub(super) fn plus(self, other: Self) -> Self {
        self.combine(other, usize::saturating_add)
    }

    pub(super) fn minus(self, other: Self) -> Self {
        self.combine(other, usize::saturating_sub)
    }

    fn combine(self, other: Self, operation: fn(usize, usize) -> usize) -> Self {
        Self {
            passed: operation(self.passed, other.passed),
            failed: operation(self.failed, other.failed),
            skipped: operation(self.skipped, other.skipped),
        }
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Status {
    Passed,
    Failed,
    Skipped,
    /// A file that did not compile or import, or a test that failed on an import. No valid red.
    LoadError,
}

impl Status {
    pub(crate) fn is_failure(self) -> bool {
        matches!(self, Self::Failed | Self::LoadError)
    }
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) struct Test {
    pub(crate) id: TestId,
    pub(crate) status: Status,
    /// The runner tried it more than once; `status` is the last attempt.
    pub(crate) retried: bool,
}

/// Why a run's results are not whole, and the way forward.
#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) struct Gap {
    pub(crate) what: String,
    pub(crate) remedy: &'static str,
}

/// A caller that excuses named failures must still look at [`Self::failures_named`] and at the
/// three flags, which hold whatever the outcome is.
#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) struct Results {
    pub(crate) outcome: Outcome,
    pub(crate) counts: Counts,
    /// The tests that the output names, in its order. An id may repeat.
    pub(crate) tests: Vec<Test>,
    /// How many tests were retried, named or not.
    pub(crate) retried: usize,
    /// An unhandled rejection, a crash, a failing hook, or a failing exit that nothing explains.
    pub(crate) failed_outside_tests: bool,
    /// Some suite did not compile or load, so its tests did not run.
    pub(crate) build_failed: bool,
    /// Some suite began and did not end, or stopped at its first failure.
    pub(crate) cut_short: bool,
    /// What cut it short, where that is known.
    pub(crate) gap: Option<Gap>,
    /// A task runner took results from its cache, so they say nothing about this run.
    pub(crate) replay: Option<Gap>,
    pub(crate) runners: BTreeSet<TestRunner>,
    /// Why the report file could not be used, if something was written there.
    pub(crate) report_fault: Option<String>,
    /// The part of `counts` that `tests` lacks.
    pub(super) unnamed: Counts,
    /// Some suite gave no counts at all.
    pub(super) uncounted: bool,
    /// The runners whose output lacks counts or names, or was not recognised at all.
    pub(super) terse: BTreeSet<TestRunner>,
}

impl Results {
    pub(super) fn of(
        suites: Vec<Suite>,
        report_fault: Option<String>,
        replay: Option<Gap>,
        exit_ok: bool,
    ) -> Self {
        let lacks_something = |suite: &&Suite| {
            suite.uncounted || suite.unnamed.passed > 0 || suite.unnamed.failed > 0
        };
        let terse = suites.iter().filter(lacks_something).map(|suite| suite.runner).collect();
        let runners = suites.iter().map(|suite| suite.runner).collect();
        let all = Suite::sum(suites);
        let mut results = Self {
            outcome: Outcome::Unreadable,
            counts: Counts::default(),
            tests: Vec::new(),
            retried: 0,
            failed_outside_tests: false,
            build_failed: false,
            cut_short: false,
            gap: None,
            runners,
            unnamed: Counts::default(),
            uncounted: report_fault.is_some() || replay.is_some(),
            replay,
            report_fault,
            terse,
        };
        let Some(mut all) = all else { return results };
        all.uncounted |= results.uncounted;
        all.failed_outside_tests |= !exit_ok && outcome(&all) == Outcome::Pass;
        results.outcome = outcome(&all);
        Self {
            counts: all.counts,
            tests: all.tests,
            retried: all.retried,
            failed_outside_tests: all.failed_outside_tests,
            build_failed: all.build_failed,
            cut_short: all.cut_short,
            gap: all.gap,
            unnamed: all.unnamed,
            uncounted: all.uncounted,
            ..results
        }
    }

    /// The results of a run that reported just these `tests`.
    pub(crate) fn of_list(tests: Vec<Test>) -> Self {
        let mut suite = Suite::new(TestRunner::Junit, &NameContext::new(Path::new(""), usize::MAX));
        tests.into_iter().for_each(|test| suite.add(test.id, test.status));
        suite.settle();
        Self::of(vec![suite], None, None, true)
    }

    /// Whether `tests` holds every test that passed or failed. Several runners never name the
    /// tests that they skip; such a test is then missing from `tests`.
    pub(crate) fn all_named(&self) -> bool {
        self.counted() && self.unnamed.passed == 0 && self.failures_named()
    }

    /// Whether `tests` holds every test that failed.
    pub(crate) fn failures_named(&self) -> bool {
        self.unnamed.failed == 0
    }

    /// Whether some file or test failed to build or import.
    pub(crate) fn did_not_load(&self) -> bool {
        self.build_failed || self.tests.iter().any(|test| test.status == Status::LoadError)
    }

    /// Whether `counts` covers every suite.
    pub(crate) fn counted(&self) -> bool {
        !self.runners.is_empty() && !self.uncounted
    }

    /// What to change in the command to get the counts or names that are missing.
    pub(crate) fn flag_hint(&self) -> String {
        let general =
            "let the runner print its summary or TAP, or write JUnit XML to $PROOFGATE_REPORT";
        self.specific_hint().unwrap_or_else(|| general.to_owned())
    }

    /// The same, if the runner at fault is known.
    pub(crate) fn specific_hint(&self) -> Option<String> {
        if let Some(replay) = &self.replay {
            return Some(replay.remedy.to_owned());
        }
        let hints: Vec<_> = self.terse.iter().map(|runner| runner.profile().flag_hint).collect();
        (!hints.is_empty()).then(|| hints.join("; "))
    }
}

fn outcome(suite: &Suite) -> Outcome {
    if suite.has_real_failure() || suite.failed_outside_tests {
        Outcome::Fail
    } else if suite.build_failed || suite.counts.failed > 0 {
        Outcome::BuildError
    } else if suite.cut_short {
        Outcome::Incomplete
    } else if suite.uncounted {
        Outcome::Unreadable
    } else if suite.counts.passed == 0 {
        Outcome::NoTests
    } else {
        Outcome::Pass
    }
}
