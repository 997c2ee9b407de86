//! The verdict rules: pure functions from what the commands did to an objection, or none.

pub(crate) mod old_failure;
pub(crate) mod positive_negative;
pub(crate) mod red;
pub(crate) mod suite;
#[cfg(test)]
pub(crate) mod tests;

use super::{Objection, ProofStep};
use crate::error::{Code, wording};
use crate::plan::{Node, Tests};
use crate::process::Ending;
use crate::results::{Results, TestId, TestRunner};
use crate::syntax::shell;

/// What one command did, as far as the rules care.
#[derive(Debug, Clone)]
pub(crate) struct Observed {
    pub(crate) ending: Ending,
    pub(crate) blank: bool,
    /// Present where the node has `tests` or `red`.
    pub(crate) results: Option<Results>,
}

/// The verdict on a node's positive, its negative and its tests. `red` is judged apart.
pub(crate) fn judge(
    node: &Node,
    positive: &Observed,
    negative: Option<&Ending>,
    compared: &suite::Compared,
) -> Result<(), Objection> {
    positive_negative::gave_a_status(node, ProofStep::Positive, &positive.ending)?;
    let tests = node.tests.as_ref().zip(positive.results.as_ref());
    let suite =
        tests.map(|(rule, results)| suite::judge(rule, &positive.ending, results, compared));
    positive_negative::judge(node, positive, suite, negative)
}

/// An objection if the command did not run to its own end, so that its status says nothing.
pub(crate) fn ran_to_its_end(
    node: &Node,
    step: ProofStep,
    ending: &Ending,
) -> Result<(), Objection> {
    let (reason, detail) = match ending {
        Ending::Exited { .. } | Ending::Signalled { .. } => return Ok(()),
        Ending::Timeout => (Code::Timeout, format!(" (the limit is {})", node.timeout)),
        Ending::OutputOverflow => {
            (Code::OutputOverflow, format!(" of {}", wording::size(node.output_limit)))
        }
        Ending::LaunchFailed { .. } => (Code::LaunchFailed, String::new()),
        Ending::ContainmentLost => (Code::ContainmentLost, String::new()),
        Ending::IsolationMissing { .. } => (Code::IsolationMissing, String::new()),
    };
    Err(Objection::new(reason, step, format!("{} {ending}{detail}", step.subject())))
}

/// What a shell means by 126 and 127.
fn launch_failure(ending: &Ending) -> Option<&'static str> {
    match ending.exit()? {
        126 => Some("a program in it cannot be executed"),
        127 => Some("a program in it was not found"),
        _ => None,
    }
}

pub(crate) fn is_flaky(rule: Option<&Tests>, test: &TestId) -> bool {
    rule.is_some_and(|rule| rule.flaky.iter().any(|pattern| test.matches(pattern)))
}

/// Under `--bail` mocha stops at its first failure, and its output does not show that it did.
pub(crate) fn may_have_bailed(node: &Node, results: &Results) -> bool {
    results.counts.failed == 1
        && shell::mocha_may_bail(&node.positive, results.runners.contains(&TestRunner::Mocha))
}
