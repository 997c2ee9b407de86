//! Ends a run in a copy that hangs. The test of a fix for a hang never ends without that fix, an old
//! test may wait for what the change took away, and neither is worth the node's whole `timeout`.

use std::time::Duration;

use crate::error::Code;
use crate::lab::{CopyUsed, Edit, Job, Side, Variant};
use crate::process::Ending;
use crate::proof::node::prover::{EarlyEnd, NodeProver, Ran};
use crate::proof::rules::ran_to_its_end;
use crate::proof::{Objection, ProofStep};

/// A run may take this many times as long as one that passed, and a margin more.
const FACTOR: u32 = 3;
const MAX_MARGIN: Duration = Duration::from_secs(30);

pub(crate) const REMEDY: &str =
    "expected if the change fixes a hang: give its test a time limit of its own, so that it fails";

/// Runs `job` on `variant`. It is an objection if that takes far longer than `control` on the head.
pub(crate) fn run_unless_it_hangs(
    prover: &mut NodeProver<'_>,
    step: ProofStep,
    variant: &Variant,
    job: Job<'_>,
    control: Job<'_>,
) -> Result<(Ran, CopyUsed), EarlyEnd> {
    if let Some(ended) = run_in_time(prover, step, variant, job)? {
        return Ok(ended);
    }
    // The copy may only have been slow to build. The control finishes that, and sets a fair pace.
    let head = match step {
        ProofStep::OldTests => Side::Head.with(Edit::HeadsBuild),
        _ => Side::Head.into(),
    };
    let (ran, _) = prover.run_in_copy(ProofStep::Control, &head, control)?;
    ran_to_its_end(prover.node, ProofStep::Control, &ran.observed.ending)?;
    run_in_time(prover, step, variant, job)?.ok_or_else(|| {
        let (place, control, hint) = match step {
            ProofStep::OldTests => ("on this code", "in their new version", ""),
            _ => ("without the change", "with it", REMEDY),
        };
        let message = format!(
            "the tests seem to hang {place}: they were ended after {:.1}s, and take {:.1}s {control}",
            took(prover, step).as_secs_f64(),
            took(prover, ProofStep::Control).as_secs_f64(),
        );
        Objection::new(Code::Timeout, step, message).hint(hint).into()
    })
}

/// `None` if it was ended for being slow, and not by the node's `timeout` or a hook's budget.
fn run_in_time(
    prover: &mut NodeProver<'_>,
    step: ProofStep,
    variant: &Variant,
    job: Job<'_>,
) -> Result<Option<(Ran, CopyUsed)>, EarlyEnd> {
    let pace = took(prover, ProofStep::Positive).max(took(prover, ProofStep::Control));
    let limit = pace * FACTOR + MAX_MARGIN.min(prover.node.timeout.0 / 10);
    let job = Job { time_limit: Some(limit), ..job };
    let (ran, copy) = prover.run_in_copy(step, variant, job)?;
    let was_slow = ran.observed.ending == Ending::Timeout
        && took(prover, step).as_millis() >= limit.as_millis();
    Ok((!was_slow).then_some((ran, copy)))
}

fn took(prover: &NodeProver<'_>, step: ProofStep) -> Duration {
    Duration::from_millis(prover.report.command(step).map_or(0, |command| command.duration_ms))
}
