//! The positive must succeed exactly when the negative does not.

use super::suite::Excused;
use super::{Objection, Observed, ProofStep, launch_failure, may_have_bailed, ran_to_its_end};
use crate::error::Code;
use crate::plan::{HoldsOn, Node};
use crate::process::Ending;
use crate::syntax::shell;

/// An objection if the command gives no status to judge by.
pub(crate) fn gave_a_status(
    node: &Node,
    step: ProofStep,
    ending: &Ending,
) -> Result<(), Objection> {
    ran_to_its_end(node, step, ending)?;
    match launch_failure(ending) {
        Some(cause) => Err(Objection::new(
            Code::LaunchFailed,
            step,
            format!("{} {ending}: {cause}", step.subject()),
        )),
        None => Ok(()),
    }
}

/// Judges a positive that gave a status. `suite` is what the node's `tests` made of its results.
pub(crate) fn judge(
    node: &Node,
    positive: &Observed,
    suite: Option<Result<Excused, Objection>>,
    negative: Option<&Ending>,
) -> Result<(), Objection> {
    let (succeeded, doubt) = match suite {
        Some(Err(objection))
            if matches!(objection.reason, Code::TestsFailed | Code::TestRegressed) =>
        {
            return Err(objection);
        }
        Some(Err(objection)) if objection.reason == Code::PositiveFailed => (Err(objection), None),
        Some(Err(objection)) => (Ok(()), Some(objection)),
        Some(Ok(_)) => {
            (Ok(()), hidden_by_excuses(node, &positive.ending).or_else(|| bailed(node, positive)))
        }
        None if !positive.ending.is_success() => (
            Err(Objection::new(
                Code::PositiveFailed,
                ProofStep::Positive,
                format!("the command {}", positive.ending),
            )),
            None,
        ),
        None => {
            let blank = || {
                Objection::new(
                    Code::BlankOutput,
                    ProofStep::Positive,
                    "the command exited 0 and printed nothing",
                )
            };
            (Ok(()), (positive.blank && !node.silent).then(blank))
        }
    };
    let found_failure = node
        .negative
        .as_ref()
        .zip(negative)
        .map(|(rule, ending)| found_failure(node, &rule.holds_on, ending));
    // Before the work is done, the negative often trips over a file that is not there yet.
    let found_failure = found_failure.transpose().map_err(|objection| match &succeeded {
        Err(failed) if objection.reason == Code::NegativeError => {
            let message = format!("{}; {}", failed.message, objection.message);
            Objection { message, ..objection }
                .hint("finish the work first: the negative may need what is still missing")
        }
        _ => objection,
    });
    match (succeeded, found_failure?) {
        (Err(failed), None | Some(true)) => Err(failed),
        (Err(failed), Some(false)) => {
            let message = format!("{}, yet the negative found no failure", failed.message);
            Err(Objection::new(Code::ProofInconclusive, ProofStep::Positive, message))
        }
        (Ok(()), Some(true)) if positive.ending.is_success() || doubt.is_none() => {
            let message =
                "the command succeeded, yet its `negative` found the failure (it exited 0)";
            Err(Objection::new(Code::ProofInconclusive, ProofStep::Negative, message))
        }
        (Ok(()), _) => doubt.map_or(Ok(()), Err),
    }
}

/// In `pytest && mypy`, an excused test failure makes pytest exit 1, so mypy never runs. That is no pass.
pub(super) fn hidden_by_excuses(node: &Node, ending: &Ending) -> Option<Objection> {
    (!ending.is_success() && shell::goes_on_after_tests(&node.positive)).then(|| {
        let message = format!(
            "the command {ending} with only old or flaky failures, so what follows the tests may have failed or not run"
        );
        Objection::new(Code::TestsIncomplete, ProofStep::Positive, message)
            .hint("end the command with its tests, and move the rest to a node of its own")
    })
}

fn bailed(node: &Node, positive: &Observed) -> Option<Objection> {
    positive.results.as_ref().is_some_and(|results| may_have_bailed(node, results)).then(|| {
        let message = "mocha may have stopped at the old or flaky failure";
        Objection::new(Code::TestsIncomplete, ProofStep::Positive, message)
            .hint("add `--no-bail` to mocha")
    })
}

fn found_failure(node: &Node, holds_on: &HoldsOn, ending: &Ending) -> Result<bool, Objection> {
    gave_a_status(node, ProofStep::Negative, ending)?;
    let object = |reason, detail: &str| {
        Err(Objection::new(
            reason,
            ProofStep::Negative,
            format!("the negative command {ending}{detail}"),
        ))
    };
    match (ending.exit(), holds_on) {
        (None, _) => object(Code::Killed, ""),
        (Some(0), _) => Ok(true),
        (Some(status), HoldsOn::Statuses(statuses)) if statuses.contains(&status) => Ok(false),
        // 128 and a signal from INT to TERM: how a shell reports the death of its child.
        (Some(130..=143), _) => {
            object(Code::Killed, ", as a shell does when a signal kills a program")
        }
        (Some(_), HoldsOn::AnyFailure) => Ok(false),
        (Some(_), HoldsOn::Statuses(_)) => {
            object(Code::NegativeError, ", which means neither found nor not found")
        }
    }
}
