//! `red`: the positive must fail without the change, and for the right cause.

use std::collections::{BTreeSet, HashSet};

use super::{Objection, Observed, ProofStep, is_flaky, launch_failure, ran_to_its_end};
use crate::error::Code;
use crate::error::wording::some_of;
use crate::plan::Node;
use crate::results::{Outcome, Results, Status, TestId};

/// What a search of the red run's whole output found.
#[derive(Debug, Clone, Copy, Default)]
pub(crate) struct Clues {
    pub(crate) expected_text: bool,
    pub(crate) load_error: bool,
}

/// The tests that fail without the change. It is empty for a valid red that names none.
pub(crate) type Witnesses = BTreeSet<TestId>;

/// Why a run without the change shows no test that needs it.
#[derive(Debug, Clone)]
pub(crate) enum NoRed {
    /// Nothing fails that counts.
    Passes(Objection),
    /// It fails, but as a run does in which something did not build or load.
    WrongCause(Objection),
    /// The copy cannot be believed.
    UnusableCopy(Objection),
    /// It did not end, or its results cannot be read.
    NoAnswer(Objection),
}

impl From<NoRed> for Objection {
    fn from(lack: NoRed) -> Self {
        let (NoRed::Passes(objection)
        | NoRed::WrongCause(objection)
        | NoRed::UnusableCopy(objection)
        | NoRed::NoAnswer(objection)) = lack;
        objection
    }
}

pub(crate) fn judge(
    node: &Node,
    head: &Results,
    red: &Observed,
    clues: Clues,
) -> Result<Witnesses, NoRed> {
    ran_to_its_end(node, ProofStep::Red, &red.ending).map_err(NoRed::NoAnswer)?;
    let never =
        |message: &str| Err(NoRed::Passes(Objection::new(Code::NeverRed, ProofStep::Red, message)));
    let wrong = |cause: &str| {
        let message = format!("the run without the change {}, but {cause}", red.ending);
        Err(NoRed::WrongCause(Objection::new(Code::WrongRed, ProofStep::Red, message)))
    };
    let Some(results) = &red.results else { return wrong("its results were not read") };
    if red.ending.is_success() && !matches!(results.outcome, Outcome::Fail | Outcome::BuildError) {
        return never("the command succeeds without the change too");
    }

    let passes_on_head = passes_in(head);
    let failed: Vec<&TestId> = results
        .tests
        .iter()
        .filter(|test| test.status == Status::Failed)
        .map(|test| &test.id)
        .collect();
    let witnesses: Witnesses = failed
        .iter()
        .copied()
        .filter(|test| !is_flaky(node.tests.as_ref(), test) && passes_on_head(test))
        .cloned()
        .collect();
    let did_not_load = results.did_not_load();
    if witnesses.is_empty() && !failed.is_empty() && results.failures_named() && !did_not_load {
        return never(&format!(
            "the only tests that fail without the change are flaky, or do not pass with it: {}",
            some_of(failed)
        ));
    }

    if let Some(expected) = node.red.as_ref().and_then(|red| red.expect.as_ref()) {
        return if clues.expected_text {
            Ok(witnesses)
        } else {
            wrong(&format!("its output does not hold `{expected}`"))
        };
    }
    let nothing_to_excuse =
        head.counts.failed == 0 && node.tests.as_ref().is_none_or(|rule| rule.flaky.is_empty());
    if !witnesses.is_empty() {
        Ok(witnesses)
    } else if let Some(cause) = launch_failure(&red.ending) {
        wrong(cause)
    } else if did_not_load || clues.load_error {
        wrong("because something did not build or load")
    } else if !results.failures_named() && !nothing_to_excuse {
        Err(NoRed::NoAnswer(Objection {
            step: Some(ProofStep::Red),
            ..super::suite::unreadable(results, "does not name the tests that failed")
        }))
    } else if !results.failures_named() || node.tests.is_none() && results.runners.is_empty() {
        Ok(witnesses)
    } else {
        wrong("no test ran and failed")
    }
}

/// The witnesses that pass in a copy of the head. Any other fails for being in a copy, not for lacking the change.
pub(crate) fn confirm(
    node: &Node,
    mut witnesses: Witnesses,
    control: &Observed,
) -> Result<Witnesses, NoRed> {
    ran_to_its_end(node, ProofStep::Control, &control.ending).map_err(NoRed::NoAnswer)?;
    let results = control.results.as_ref();
    let confirmed = if witnesses.is_empty() {
        control.ending.is_success()
            && results.is_none_or(|results| {
                !matches!(results.outcome, Outcome::Fail | Outcome::BuildError)
            })
    } else {
        let passes = results
            .filter(|results| results.counts.passed > 0 || control.ending.is_success())
            .map(passes_in);
        witnesses.retain(|test| passes.as_ref().is_some_and(|passes| passes(test)));
        !witnesses.is_empty()
    };
    let message = "what fails without the change also fails in a copy of the new code, so the copy lacks something else";
    if confirmed {
        Ok(witnesses)
    } else {
        Err(NoRed::UnusableCopy(Objection::new(Code::BaseUnusable, ProofStep::Control, message)))
    }
}

/// Where passes go unnamed, a test that is not named as anything else is taken to be one of them.
pub(crate) fn passes_in(results: &Results) -> impl Fn(&TestId) -> bool {
    let with = |wanted: fn(Status) -> bool| -> HashSet<&TestId> {
        results.tests.iter().filter(|test| wanted(test.status)).map(|test| &test.id).collect()
    };
    let (passed, failed, skipped) = (
        with(|status| status == Status::Passed),
        with(Status::is_failure),
        with(|status| status == Status::Skipped),
    );
    move |test| {
        !failed.contains(test)
            && (passed.contains(test) || !results.all_named() && !skipped.contains(test))
    }
}
