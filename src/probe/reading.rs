//! What one run in a copy showed.

use std::collections::BTreeSet;

use crate::error::wording::some_of;
use crate::lab::{Trial, Tried, Unusable};
use crate::process::Ending;
use crate::results::{Counts, Outcome, Results, Status, TestId};

/// A test that failed. `None` stands for a failure that no named test owns, such as a crash.
pub(super) type Objector = Option<TestId>;

#[derive(Debug, Clone, PartialEq, Eq)]
pub(super) enum RunReading {
    /// The suite ran to its end, and only excused tests failed.
    Passed(Counts),
    Failed(BTreeSet<Objector>),
    /// It outran its time or its output limit.
    Hung,
    Unbuildable,
    /// It says nothing about the code. Holds what to say after the name of the run.
    Unclear(String),
}

impl RunReading {
    /// `is_excused` knows the tests whose failure means nothing.
    pub(super) fn of(tried: &Tried, is_excused: impl Fn(&TestId) -> bool) -> Self {
        let mut refusals = tried.setup.iter().chain(&tried.trials).flat_map(|it| &it.refusal);
        match (&tried.copy, tried.trials.last()) {
            _ if let Some(refusal) = refusals.next() => {
                Self::Unclear(format!("{refusal}; {}", refusal.remedy()))
            }
            (Ok(copy), _) if let Some(caveat) = copy.caveats.first() => {
                Self::Unclear(caveat.to_string())
            }
            (Ok(_), Some(Trial { ending, results: Some(results), .. })) => {
                Self::of_results(ending, results, is_excused)
            }
            (Err(Unusable::SetupFailed), _) => Self::Unbuildable,
            (Err(Unusable::NoCopy(error)), _) => {
                Self::Unclear(format!("could not be made: {error}"))
            }
            (Err(Unusable::ReadTheHead(files)), _) => Self::Unclear(format!(
                "asked for the checkout's {} in place of its own",
                some_of(files)
            )),
            (Ok(_) | Err(Unusable::EditFailed | Unusable::EditChangedNothing), _) => {
                Self::Unclear("gave no results".to_owned())
            }
        }
    }

    pub(super) fn of_results(
        ending: &Ending,
        results: &Results,
        is_excused: impl Fn(&TestId) -> bool,
    ) -> Self {
        let (excused, failed): (Vec<_>, Vec<_>) = results
            .tests
            .iter()
            .filter(|test| test.status.is_failure())
            .partition(|test| is_excused(&test.id));
        let objectors: BTreeSet<Objector> = failed
            .iter()
            .filter(|test| test.status == Status::Failed)
            .map(|test| Some(test.id.clone()))
            .collect();
        let has_crashed = results.failed_outside_tests
            || !results.failures_named()
            || results.cut_short && excused.is_empty();
        match ending {
            _ if !objectors.is_empty() => Self::Failed(objectors),
            Ending::Timeout | Ending::OutputOverflow => Self::Hung,
            Ending::LaunchFailed { .. }
            | Ending::ContainmentLost
            | Ending::IsolationMissing { .. } => Self::Unclear(ending.to_string()),
            _ if results.build_failed || !failed.is_empty() => Self::Unbuildable,
            _ if has_crashed => Self::Failed([None].into()),
            _ if results.cut_short => {
                Self::Unclear("stopped at a test that is flaky or failed before".to_owned())
            }
            _ if results.outcome == Outcome::Pass || !excused.is_empty() => {
                Self::Passed(results.counts)
            }
            // A compiler or a linter stopped the command before any runner spoke.
            _ if !ending.is_success() => Self::Unbuildable,
            _ => Self::Unclear("ran no test".to_owned()),
        }
    }

    /// What to say after the name of a run that should have passed.
    pub(super) fn complaint(&self) -> String {
        match self {
            Self::Passed(counts) => format!("did not run the same tests as the checkout: {counts}"),
            Self::Failed(objectors) if objectors.iter().any(Option::is_some) => {
                format!("failed {}", some_of(objectors.iter().flatten()))
            }
            Self::Failed(_) => "failed outside any test".to_owned(),
            Self::Hung => "outran the node's limits".to_owned(),
            Self::Unbuildable => "did not build".to_owned(),
            Self::Unclear(cause) => cause.clone(),
        }
    }
}
