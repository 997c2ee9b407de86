//! Whether a node fails now just as it did on the baseline.

use std::collections::HashMap;
use std::sync::LazyLock;

use regex::Regex;
use serde::{Deserialize, Serialize};

use super::suite::{self, Compared};
use super::{Objection, Observed, ProofStep, is_flaky, positive_negative};
use crate::error::Code;
use crate::error::wording::{count, cut, some_of};
use crate::plan::{Node, Tests};
use crate::process::{Ending, Secrets};
use crate::results::{self, Comparison, Results, Status, TestId};

/// Line numbers, counts and durations, which differ between two runs of one failure.
static NUMBER: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"[0-9][0-9.]*(?: ?(?:ms|µs|ns|s)(?-u:\b))?").expect("the pattern is valid")
});

/// How two failures compare when no test or line can be named.
pub(crate) const OTHERWISE: &str = "it failed before your change too, but in another way";

const QUOTED_CHARACTERS: usize = 100;

/// How a node stands on some files. Sessions store it.
#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum BaselineResult {
    /// With this many tests, if it counts them.
    Passes {
        tests: Option<usize>,
    },
    Fails(Failure),
}

/// What is compared between two failures of a node.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) struct Failure {
    reason: Code,
    /// Whether the negative command found what it looks for.
    negative_found: bool,
    signs: Signs,
    /// What would still stand against the node if its failed tests were excused.
    #[serde(default)]
    besides: Option<Code>,
    /// What the output says of why. `None` in a record of an earlier version, which excuses nothing.
    #[serde(default)]
    cause: Option<Vec<String>>,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Signs {
    /// The runner named every test that failed.
    Tests { failed: Vec<String>, passed: usize },
    /// Nothing tells one failure from another but what the command did.
    Output { ending: Option<Ending>, lines: Vec<String>, passed: usize },
}

impl BaselineResult {
    /// Whether a session may keep this for later stops, when the node has the failure `now`.
    ///
    /// A baseline that failed more than the present files do is not kept: copying may have caused that.
    pub(crate) fn is_settled_beside(&self, now: &Failure) -> bool {
        match self {
            Self::Passes { .. } => true,
            Self::Fails(earlier) => earlier.beyond(now).is_none(),
        }
    }

    /// Whether it is small enough for a session's record.
    pub(crate) fn is_worth_keeping(&self) -> bool {
        const MAX_OUTPUT: usize = 4 << 20;
        let Self::Fails(Failure { signs, cause, .. }) = self else { return true };
        let printed = match signs {
            Signs::Output { lines, .. } => lines.as_slice(),
            Signs::Tests { .. } => &[],
        };
        printed.iter().chain(cause.iter().flatten()).map(String::len).sum::<usize>() <= MAX_OUTPUT
    }

    pub(crate) fn passes(&self) -> bool {
        matches!(self, Self::Passes { .. })
    }

    /// Whether today's failures can be compared with it.
    pub(crate) fn is_comparable(&self) -> bool {
        !matches!(self, Self::Fails(Failure { cause: None, .. }))
    }

    /// How many fewer tests pass than on `earlier`, if the node passes on both.
    pub(crate) fn tests_lost_since(&self, earlier: &Self) -> Option<usize> {
        let (Self::Passes { tests: now }, Self::Passes { tests: before }) = (self, earlier) else {
            return None;
        };
        before.as_ref()?.checked_sub((*now)?).filter(|lost| *lost > 0)
    }
}

impl Failure {
    /// `output` is all that the command printed which the `objection` blames, with no path of a root.
    pub(crate) fn of(
        node: &Node,
        objection: &Objection,
        positive: &Observed,
        negative: Option<&Ending>,
        secrets: &Secrets,
        output: &str,
    ) -> Self {
        let results =
            positive.results.as_ref().filter(|results| node.tests.is_some() && results.counted());
        let counts = results.map(|results| results.counts).unwrap_or_default();
        let failed = results
            .iter()
            .flat_map(|results| &results.tests)
            .filter(|test| test.status.is_failure());
        let failed: Vec<&TestId> = failed.map(|test| &test.id).collect();
        let are_named = match objection.reason {
            Code::TestsFailed => (1..=failed.len()).contains(&counts.failed),
            // A file that did not load is named and not counted, and need not stop the others.
            Code::PositiveFailed => counts.failed < failed.len() && counts.passed > 0,
            _ => false,
        };
        let (negative_found, passed) = (negative.is_some_and(Ending::is_success), counts.passed);
        let (flaky, failed): (Vec<_>, Vec<_>) =
            failed.into_iter().partition(|test| is_flaky(node.tests.as_ref(), test));
        let cause = Some(results::failure_cause(output, results, &flaky));
        if are_named {
            let failed = failed.iter().map(|test| secrets.mask(&test.to_string())).collect();
            // A flaky test has run, whichever way it went this time.
            let signs = Signs::Tests { failed, passed: passed + flaky.len() };
            let besides = with_failures_excused(node, positive, negative)
                .err()
                .map(|objection| objection.reason);
            return Self { reason: Code::TestsFailed, negative_found, signs, besides, cause };
        }
        let ending = if objection.step == Some(ProofStep::Negative) {
            negative
        } else {
            Some(&positive.ending)
        };
        let is_noise = |line: &str| line.is_empty() || passed > 0 && results::is_about_a_pass(line);
        let lines = output
            .lines()
            .map(str::trim)
            .filter(|line| !is_noise(line))
            .map(str::to_owned)
            .collect();
        let signs = Signs::Output { ending: ending.cloned(), lines, passed };
        Self { reason: objection.reason, negative_found, signs, besides: None, cause }
    }

    /// An objection if a node that had this failure passes `now` only because tests no longer run.
    pub(crate) fn evaded_by(&self, now: &Results) -> Option<Objection> {
        let Signs::Tests { failed, passed } = &self.signs else { return None };
        let skipped = now.tests.iter().filter(|test| test.status == Status::Skipped);
        let skipped =
            some_of(skipped.map(|test| test.id.to_string()).filter(|id| failed.contains(id)));
        let lost = (passed + failed.len()).saturating_sub(now.counts.passed + now.counts.failed);
        let message = match lost {
            _ if !skipped.is_empty() => {
                format!("tests that failed before are now skipped: {skipped}")
            }
            0 => return None,
            _ => format!(
                "{} fewer ran than before, when these failed: {}",
                count(lost, "test"),
                some_of(failed)
            ),
        };
        Some(
            Objection::new(Code::RequiredTestMissing, ProofStep::Positive, message)
                .hint(suite::MAKE_THEM_PASS),
        )
    }

    /// How the output differs from that of `earlier`, of which [`Self::beyond`] finds this to be a part.
    ///
    /// A test that could not open `.env` and now finds 400 for 20 has not failed in the same way.
    pub(crate) fn other_cause(&self, earlier: &Self) -> Option<String> {
        let (now, before) = (self.cause.as_ref()?, earlier.cause.as_ref()?);
        let (new, gone) =
            (surplus(now, before, str::to_owned), surplus(before, now, str::to_owned));
        let (new, gone) = match self.signs {
            Signs::Tests { .. } if self.is_less_than(earlier) => (new.first(), None),
            // With one complaint mended, "3 errors" becomes "2 errors".
            Signs::Output { .. } if (1..before.len()).contains(&now.len()) => (None, None),
            _ => (new.first(), gone.first()),
        };
        let [new, gone] = [new, gone].map(|line| line.map(|line| cut(line, QUOTED_CHARACTERS)));
        Some(match (new, gone) {
            (Some(new), Some(gone)) => format!("it says `{new}`, where the baseline says `{gone}`"),
            (Some(new), None) => format!("it says `{new}`, which the baseline does not"),
            (None, Some(gone)) => format!("only the baseline says `{gone}`"),
            (None, None) => return None,
        })
    }

    /// Whether more failed in `earlier`, of which [`Self::beyond`] finds this to be a part.
    pub(crate) fn is_less_than(&self, earlier: &Self) -> bool {
        match (&self.signs, &earlier.signs) {
            (Signs::Tests { failed, .. }, Signs::Tests { failed: before, .. }) => {
                failed.len() < before.len()
            }
            _ => earlier.beyond(self).is_some(),
        }
    }

    /// What fails here and not in `earlier`. `None` if the same fails, or a part of it.
    pub(crate) fn beyond(&self, earlier: &Self) -> Option<String> {
        if self.reason != earlier.reason || self.negative_found && !earlier.negative_found {
            return Some(OTHERWISE.to_owned());
        }
        match (&self.signs, &earlier.signs) {
            (
                Signs::Tests { failed, passed },
                Signs::Tests { failed: failed_before, passed: passed_before },
            ) => match surplus(failed, failed_before, str::to_owned).as_slice() {
                [] if self.besides.is_some() && self.besides != earlier.besides => {
                    Some(OTHERWISE.to_owned())
                }
                [] => lost_tests(*passed, *passed_before),
                new if new.len() == failed.len() => Some(OTHERWISE.to_owned()),
                // The shorter list is the one that fits.
                new if new.len() > failed_before.len() => {
                    let old = some_of(failed.iter().filter(|test| !new.contains(&test.as_str())));
                    Some(format!("fix all but these, which failed before your change: {old}"))
                }
                new => Some(format!("the others failed before your change; fix {}", some_of(new))),
            },
            (
                Signs::Output { ending, lines, passed },
                Signs::Output { ending: ending_before, lines: lines_before, passed: passed_before },
            ) if ending == ending_before => {
                let without_numbers = |line: &str| NUMBER.replace_all(line, "0").into_owned();
                let new = surplus(lines, lines_before, without_numbers);
                let line = new.first().map(|line| {
                    format!("it failed before your change too, but did not print: {line}")
                });
                line.or_else(|| lost_tests(*passed, *passed_before))
            }
            _ => Some(OTHERWISE.to_owned()),
        }
    }
}

/// What `run` holds against the node even under `allow_old_failures`, so that no baseline excuses it.
pub(crate) fn inexcusable(node: &Node, positive: &Observed) -> Option<Objection> {
    let (rule, results) = (node.tests.as_ref()?, positive.results.as_ref()?);
    if !results.tests.iter().any(|test| test.status.is_failure()) || results.build_failed {
        return None;
    }
    let floor = suite::holds_its_floor(rule, results).err();
    let floor = floor.filter(|objection| objection.reason == Code::RequiredTestMissing);
    floor.or_else(|| positive_negative::hidden_by_excuses(node, &positive.ending))
}

/// The verdict if every test that failed had failed before.
fn with_failures_excused(
    node: &Node,
    positive: &Observed,
    negative: Option<&Ending>,
) -> Result<(), Objection> {
    let tests = node.tests.clone().map(|rule| Tests { allow_old_failures: true, ..rule });
    let failed = positive
        .results
        .iter()
        .flat_map(|results| &results.tests)
        .filter(|test| test.status.is_failure());
    let comparison = Comparison {
        old_failures: failed.map(|test| test.id.clone()).collect(),
        ..Comparison::default()
    };
    super::judge(
        &Node { tests, ..node.clone() },
        positive,
        negative,
        &Compared::Made(comparison.into()),
    )
}

/// An old failure must not be the cover for tests that no longer run.
fn lost_tests(passed: usize, passed_before: usize) -> Option<String> {
    (passed < passed_before).then(|| {
        let lost = count(passed_before - passed, "test");
        format!("these failures are old, but {lost} that passed before no longer ran")
    })
}

/// The items of `now` that `before` does not account for. Each of its items does so once.
fn surplus<'a>(now: &'a [String], before: &[String], key: impl Fn(&str) -> String) -> Vec<&'a str> {
    let mut left: HashMap<String, usize> = HashMap::new();
    before.iter().for_each(|item| *left.entry(key(item)).or_default() += 1);
    let mut is_new = |item: &str| match left.get_mut(&key(item)) {
        Some(times @ 1..) => {
            *times -= 1;
            false
        }
        _ => true,
    };
    now.iter().map(String::as_str).filter(|item| is_new(item)).collect()
}
