//! The review's findings and the protected changes, for a terminal.

use super::{LISTED, LONGEST_STATEMENT};
use crate::error::wording::cut;
use crate::error::{Code, Diagnostics, Problem};
use crate::proof::{
    Protected, ProtectedMode, Review, ReviewItem, is_approved, only_names_findings,
};
use crate::report::{Page, Tone};

/// What has become of the changes that are for a reviewer.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum ApprovalState {
    Needed,
    Given,
    /// They are only reported, as on a push.
    NotAsked,
    /// An agent's claim owns up to them.
    Admitted,
}

impl ApprovalState {
    pub(crate) fn of(protected: Option<&Protected>) -> Self {
        match protected {
            Some(protected) if protected.accepted => Self::Given,
            Some(protected) if protected.mode == ProtectedMode::Report => Self::NotAsked,
            _ => Self::Needed,
        }
    }

    fn label(self) -> (Tone, &'static str) {
        match self {
            Self::Needed => (Tone::Doubt, "needs approval"),
            Self::Given => (Tone::Strong, "approved"),
            Self::NotAsked => (Tone::Doubt, "would need approval"),
            Self::Admitted => (Tone::Doubt, "admitted"),
        }
    }
}

/// Warnings, then what is for a reviewer, then errors. `state` is that of what has no approval yet.
pub(crate) fn show(
    page: &mut Page,
    items: &[ReviewItem],
    protected: Option<&Protected>,
    state: ApprovalState,
    diagnostics: &Diagnostics,
) {
    let (for_a_reviewer, advice) = items.split_at(items.partition_point(|it| it.needs_approval));
    let (waiting, approved) =
        for_a_reviewer.split_at(for_a_reviewer.partition_point(|it| it.awaits_approval(protected)));
    let is_protected = |problem: &Problem| problem.code == Code::ProtectedChange;
    let (held, errors): (Vec<_>, Vec<_>) =
        diagnostics.problems.iter().cloned().partition(is_protected);
    let (let_through, warnings): (Vec<_>, Vec<_>) =
        diagnostics.warnings.iter().cloned().partition(is_protected);

    list(page, (Tone::Doubt, "warning"), advice, LISTED, "`--json` lists all");
    if !warnings.is_empty() {
        page.end().problems(Tone::Doubt, "warning", &warnings);
    }

    let (allowed, mut open): (Vec<_>, Vec<_>) = let_through.into_iter().partition(is_approved);
    open.extend(held);
    show_protected(page, ApprovalState::Given, approved, &allowed);
    show_protected(page, state, waiting, &open);
    if let Some(change) = open.last() {
        page.hint(2, &change.hint);
    }

    if !errors.is_empty() {
        page.end().problems(Tone::Bad, "error", &errors);
    }
}

fn show_protected(
    page: &mut Page,
    state: ApprovalState,
    findings: &[ReviewItem],
    changes: &[Problem],
) {
    let (tone, label) = state.label();
    list(page, (tone, label), findings, LISTED, "`--json` lists all");
    for (index, change) in changes.iter().filter(|it| !only_names_findings(it)).enumerate() {
        if index == 0 {
            page.end();
        }
        page.tone(tone, format_args!("{label}[{}]", change.code)).text(": ").line(&change.message);
    }
}

/// Has the page end with the hint of its `obstacles`. An approval comes last, since a fix may change what needs one.
pub(crate) fn choose_next_step(
    page: &mut Page,
    obstacles: Vec<(Code, &str)>,
    items: &[ReviewItem],
) {
    let (approvals, faults): (Vec<_>, Vec<_>) =
        obstacles.into_iter().partition(|(code, _)| *code == Code::ProtectedChange);
    match (&faults[..], approvals.first()) {
        ([], None) => {}
        ([], Some((code, hint))) => {
            let finding = items.iter().find(|item| item.awaits_approval(None));
            page.keep_for_the_end(hint, finding.map_or(code.name(), |it| it.finding.code.as_str()));
        }
        ([(code, hint), others @ ..], _) if others.iter().all(|other| other.1 == *hint) => {
            page.keep_for_the_end(hint, code.name());
        }
        ([(code, _), ..], _) => page.keep_for_the_end("follow the hints above", code.name()),
    }
}

pub(crate) fn show_coverage(page: &mut Page, review: &Review) {
    if let Some(coverage) = review.coverage.as_ref().filter(|it| it.has_changed_code()) {
        page.end().tone(Tone::Strong, "patch coverage").text(": ").line(coverage);
    }
}

/// The first `most` of `items`, each with the lines that it is about. `rest` says where the others are.
pub(crate) fn list(
    page: &mut Page,
    (tone, label): (Tone, &str),
    items: &[ReviewItem],
    most: usize,
    rest: &str,
) {
    let (shown, others) = items.split_at(items.len().min(most));
    for item in shown {
        page.end().tone(tone, format_args!("{label}[{}]", item.finding.code)).text(": ");
        page.tone(Tone::Strong, item.place());
        if let Some(test) = item.finding.test_name() {
            page.text(' ').text(cut(&test, LONGEST_STATEMENT));
        }
        page.end().text("  ").line(cut(item.finding.gist(), LONGEST_STATEMENT));
        for line in &item.finding.detail {
            page.text("  ").tone(Tone::Faint, line).end();
        }
    }
    if !others.is_empty() {
        page.end().line(format_args!("and {} more; {rest}", others.len()));
    }
}
