//! The target's waivers, which let a node through that is not proved.

use jiff::Timestamp;

use crate::error::{Code, Problem};
use crate::plan::Waiver;
use crate::proof::node::prover::NodeOutcome;

pub(crate) fn apply_waiver(waivers: &[Waiver], outcome: &mut NodeOutcome) {
    let report = &mut outcome.report;
    let waiver = waivers.iter().find(|waiver| waiver.node == report.id);
    let (Some(waiver), false) = (waiver, report.verdict.lets_pass()) else { return };
    let Waiver { node, expires, reason, .. } = waiver;
    let warning = if Timestamp::now() < *expires {
        report.waiver = Some(waiver.clone());
        let verdict = report.verdict;
        Problem::new(
            Code::Waived,
            format!("`{node}` is {verdict}, and waived until {expires}: {reason}"),
        )
    } else {
        Problem::new(Code::WaiverExpired, format!("the waiver for `{node}` expired at {expires}"))
    };
    outcome.warnings.push(warning.node(node));
}
