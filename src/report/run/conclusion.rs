//! The last lines of a run: its outcome, and the next step.

use crate::error::wording::count;
use crate::error::{Code, Exit};
use crate::plan::Plan;
use crate::proof::{NodeReport, Run, Verdict};
use crate::report::review::{self, ApprovalState};
use crate::report::{Page, Tone};
use crate::workspace::Base;

/// The run's outcome, in a word or two.
pub(super) fn outcome(run: &Run) -> (Tone, &'static str) {
    match run.exit() {
        Exit::Success => (Tone::Good, "passed"),
        _ if run.only_needs_approval() => (Tone::Doubt, "needs approval"),
        Exit::Unverified => (Tone::Doubt, "could not verify"),
        _ => (Tone::Bad, "failed"),
    }
}

/// What led to the outcome, as in "1 rewritten test". It is empty for a plain pass.
pub(super) fn reasons(run: &Run) -> String {
    let mut parts: Vec<String> = failed_nodes(run).map(failure).collect();
    if parts.len() > 3 {
        parts = vec![format!("{} did not pass", count(parts.len(), "node"))];
    }
    let errors = run.diagnostics.problems.iter().filter(|it| it.code != Code::ProtectedChange);
    parts.extend(counted(errors.count(), "error"));

    let changes = run.protected.as_ref().map(|it| it.counts.join(", ")).unwrap_or_default();
    match ApprovalState::of(run.protected.as_ref()) {
        _ if changes.is_empty() => {}
        ApprovalState::Needed if run.only_needs_approval() => parts.push(changes),
        ApprovalState::Needed => parts.push(format!("approval is needed for {changes}")),
        ApprovalState::Given | ApprovalState::Admitted => {
            parts.push(format!("approval was given for {changes}"))
        }
        ApprovalState::NotAsked => {
            parts.push(format!("a pull request would need approval for {changes}"))
        }
    }
    if run.exit() == Exit::Success {
        let waived = run.nodes.iter().filter(|node| node.waiver.is_some()).count();
        parts.extend(counted(waived, "waived node"));
        if waived == 0 && !run.nodes.iter().any(|node| node.verdict == Verdict::Proved) {
            parts.push("no check ran".to_owned());
        }
        let advice = run.review.items.iter().filter(|item| !item.needs_approval).count();
        let warnings =
            run.diagnostics.warnings.iter().filter(|it| it.code != Code::ProtectedChange);
        parts.extend(counted(advice + warnings.count(), "warning"));
    }
    parts.join("; ")
}

/// Comes before the details, so that they leave the hint to the end.
pub(super) fn choose_next_step(page: &mut Page, run: &Run) {
    let objections = failed_nodes(run).filter_map(|node| node.objection.as_ref());
    let objections = objections.map(|objection| (objection.reason, objection.hint.as_str()));
    let problems = run.diagnostics.problems.iter().map(|it| (it.code, it.hint.as_str()));
    review::choose_next_step(page, objections.chain(problems).collect(), &run.review.items);
}

pub(super) fn show(page: &mut Page, run: &Run, plan: &Plan) {
    let (tone, word) = outcome(run);
    page.end().tone(tone, word);
    let reasons = reasons(run);
    if !reasons.is_empty() {
        page.text(": ").text(reasons);
    }
    let was_compared = (plan.reviews() || run.protected.is_some())
        && run.nodes.iter().all(|node| node.uncompared.is_none());
    let base = run.base.iter().filter(|_| was_compared);
    let mut limits: Vec<String> = base.map(|base| comparison(run, base)).collect();
    if let others @ 1.. = plan.nodes.len() - run.nodes.len() {
        limits.push(format!("{} did not run", count(others, "other node")));
    }
    if !limits.is_empty() {
        page.text(format_args!(" ({})", limits.join("; ")));
    }
    page.end().next_step();
}

/// Those that stand in the way. A blocked one does so only where a waiver covers what blocks it.
fn failed_nodes(run: &Run) -> impl Iterator<Item = &NodeReport> {
    let unproved = || run.nodes.iter().filter(|node| node.exit() != Exit::Success);
    let is_only_blocked = unproved().all(|node| node.verdict == Verdict::Blocked);
    unproved().filter(move |node| is_only_blocked || node.verdict != Verdict::Blocked)
}

fn failure(node: &NodeReport) -> String {
    let id = &node.id;
    match (node.verdict, node.tests.map_or(0, |tests| tests.failed)) {
        (Verdict::Refuted, failed @ 1..) => format!("{} in `{id}`", count(failed, "failing test")),
        _ if node.uncompared.is_some() => format!("`{id}` could not be compared with the old code"),
        (Verdict::Unavailable, _) => format!("`{id}` gave no answer"),
        (Verdict::Blocked, _) => format!("`{id}` did not run"),
        _ => format!("`{id}` did not pass"),
    }
}

fn comparison(run: &Run, base: &Base) -> String {
    let is_an_id = base.target.len() > 12 && base.commit.to_string().starts_with(&base.target);
    let name = if is_an_id { base.commit.short().to_string() } else { base.target.clone() };
    match run.nodes.iter().any(NodeReport::had_no_change) {
        true => format!("no changes since {name}, so nothing was compared"),
        false => format!("compared with {name}"),
    }
}

fn counted(number: usize, noun: &str) -> Option<String> {
    (number > 0).then(|| count(number, noun))
}
