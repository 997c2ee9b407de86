//! A red run that is only advice. The test of a fix for a hang never ends without that fix, and
//! advice is not worth the node's whole `timeout`.

use std::time::Duration;

use super::proving::{Proving, Ran, Stop};
use super::rules::ran_to_its_end;
use super::{Objection, ProofStep};
use crate::error::Code;
use crate::lab::{CopyUsed, Job, Side, Variant};
use crate::process::Ending;

/// A run may take this many times as long as one that passed, and a margin more.
const FACTOR: u32 = 3;
const MAX_MARGIN: Duration = Duration::from_secs(30);

pub(super) const REMEDY: &str =
    "expected if the change fixes a hang: give its test a time limit of its own, so that it fails";

/// Runs `red` on `variant`. It is an objection if that takes far longer than `control` on the head.
pub(super) fn run_unless_it_hangs(
    proving: &mut Proving<'_>,
    variant: &Variant,
    red: Job<'_>,
    control: Job<'_>,
) -> Result<(Ran, CopyUsed), Stop> {
    if let Some(ended) = run_in_time(proving, variant, red)? {
        return Ok(ended);
    }
    // The copy may only have been slow to build. The control finishes that, and sets a fair pace.
    let (ran, _) = proving.run_in_copy(ProofStep::Control, &Side::Head.into(), control)?;
    ran_to_its_end(proving.node, ProofStep::Control, &ran.observed.ending)?;
    run_in_time(proving, variant, red)?.ok_or_else(|| {
        let message = format!(
            "the tests seem to hang without the change: they were ended after {:.1}s, and take {:.1}s with it",
            took(proving, ProofStep::Red).as_secs_f64(),
            took(proving, ProofStep::Control).as_secs_f64(),
        );
        Objection::new(Code::Timeout, ProofStep::Red, message).hint(REMEDY).into()
    })
}

/// `None` if it was ended for being slow, and not by the node's `timeout` or a hook's budget.
fn run_in_time(
    proving: &mut Proving<'_>,
    variant: &Variant,
    red: Job<'_>,
) -> Result<Option<(Ran, CopyUsed)>, Stop> {
    let pace = took(proving, ProofStep::Positive).max(took(proving, ProofStep::Control));
    let limit = pace * FACTOR + MAX_MARGIN.min(proving.node.timeout.0 / 10);
    let job = Job { time_limit: Some(limit), ..red };
    let (ran, copy) = proving.run_in_copy(ProofStep::Red, variant, job)?;
    let was_slow = ran.observed.ending == Ending::Timeout
        && took(proving, ProofStep::Red).as_millis() >= limit.as_millis();
    Ok((!was_slow).then_some((ran, copy)))
}

fn took(proving: &Proving<'_>, step: ProofStep) -> Duration {
    Duration::from_millis(proving.report.command(step).map_or(0, |command| command.duration_ms))
}
