//! The reports of `exec`, `claim` and `verify-evidence`.

use std::fmt::Display;
use std::path::{Path, PathBuf};

use serde::Serialize;
use serde_json::json;

use super::review::ApprovalState;
use super::{Console, Page, Report, Tone, review};
use crate::error::wording::{count, nearby, some_of};
use crate::error::{Code, Diagnostics, Exit, Problem};
use crate::evidence::{ChangedTest, Claim, ClaimPredicate, ClaimVerdict, LedgerEntry, Mode};
use crate::process::Ending;
use crate::proof::ClaimReview;
use crate::results::Outcome;

pub(crate) struct ExecReport<'a> {
    entry: &'a LedgerEntry,
    /// Why what looks like a pass will not be accepted as one.
    warnings: Vec<Problem>,
}

impl<'a> ExecReport<'a> {
    pub(crate) fn new(entry: &'a LedgerEntry, root: &Path) -> Self {
        let run = &entry.execution;
        let mut warnings = Vec::new();
        if run.ending.is_success() && run.looks_like_tests() {
            warnings.extend(
                run.objections(root).into_iter().chain(run.disturbance()).chain(run.late_crash()),
            );
        }
        Self { entry, warnings }
    }

    /// Standard output belongs to the command, so people get their line on standard error.
    pub(crate) fn finish(&self, console: &Console) -> Exit {
        finish_aside(self, console)
    }
}

impl Report for ExecReport<'_> {
    fn diagnostics(&self) -> Diagnostics {
        Diagnostics { warnings: self.warnings.clone(), ..Diagnostics::default() }
    }

    /// As a shell and `timeout` number them.
    fn exit(&self) -> Exit {
        match &self.entry.execution.ending {
            Ending::Exited { exit } => Exit::Status(*exit),
            Ending::Signalled { signal } => Exit::Status(128 | *signal as u8),
            Ending::Timeout => Exit::Status(124),
            Ending::LaunchFailed { error } if error.contains("No such file") => Exit::Status(127),
            Ending::LaunchFailed { .. } => Exit::Status(126),
            Ending::OutputOverflow | Ending::ContainmentLost | Ending::IsolationMissing { .. } => {
                Exit::EXEC_FAULT
            }
        }
    }

    fn json(&self) -> impl Serialize {
        let LedgerEntry { id, execution } = self.entry;
        let has_results = execution.tests.outcome != Outcome::Unreadable;
        json!({
            "id": id,
            "exit": self.exit().status(),
            "tests": has_results.then_some(execution.tests.counts),
            "tree": execution.tree_after,
            "execution": execution,
        })
    }

    fn page(&self, page: &mut Page) {
        let LedgerEntry { id, execution } = self.entry;
        page.diagnostics(&self.diagnostics());
        page.tone(Tone::Faint, "proofgate: execution ").tone(Tone::Strong, id);
        page.text(format_args!(" {}", execution.ending));
        if execution.ran_tests() {
            page.text(format_args!(": {}", execution.tests.counts));
        }
        page.end();
        if matches!(execution.ending, Ending::LaunchFailed { .. })
            && execution.command.needs_a_shell()
        {
            page.hint(2, "give a line of shell as `proofgate exec -c 'TEXT'`");
        }
    }
}

pub(crate) struct ClaimReport {
    pub(crate) claim: Claim,
    pub(crate) warnings: Vec<Problem>,
}

impl ClaimReport {
    /// Standard output is the claim and nothing else.
    pub(crate) fn finish(&self, console: &Console) -> Exit {
        let exit = finish_aside(self, console);
        if !console.is_json() {
            console.document(&self.claim);
        }
        exit
    }
}

impl Report for ClaimReport {
    fn diagnostics(&self) -> Diagnostics {
        Diagnostics { warnings: self.warnings.clone(), ..Diagnostics::default() }
    }

    fn json(&self) -> impl Serialize {
        &self.claim
    }

    fn page(&self, page: &mut Page) {
        page.diagnostics(&self.diagnostics());
    }
}

pub(crate) struct VerdictReport {
    pub(crate) verdict: ClaimVerdict,
    pub(crate) mode: Mode,
    pub(crate) receipt: Option<PathBuf>,
}

impl Report for VerdictReport {
    fn diagnostics(&self) -> Diagnostics {
        let warnings = match &self.verdict {
            ClaimVerdict::Refused { diagnostics, .. } => return diagnostics.clone(),
            ClaimVerdict::Accepted(claim) => claim.warnings.clone(),
            ClaimVerdict::NothingVerified => {
                let message = "nothing was verified: `analysis_run` checks no file and no test";
                vec![Problem::new(Code::NothingVerified, message)]
            }
        };
        Diagnostics { warnings, ..Diagnostics::default() }
    }

    fn json(&self) -> impl Serialize {
        match &self.verdict {
            ClaimVerdict::Accepted(claim) => json!({
                "mode": self.mode,
                "verified": true,
                "tree": claim.tree.sha256,
                "receipt": self.receipt.as_deref().map(Path::to_string_lossy),
                "files": claim.files,
                "unchecked": claim.unchecked,
                "test_evidence": claim.test_evidence,
                "review": claim.review,
                "known_failures": claim.known_failures,
                "changed_tests": claim.changed_tests,
            }),
            ClaimVerdict::Refused { review, .. } => json!({
                "mode": self.mode,
                "verified": false,
                "review": review.review.items,
                "accept": review.protected.as_ref().map(|protected| protected.digest),
            }),
            ClaimVerdict::NothingVerified => json!({ "mode": self.mode, "verified": false }),
        }
    }

    fn page(&self, page: &mut Page) {
        let diagnostics = self.diagnostics();
        match &self.verdict {
            ClaimVerdict::Accepted(claim) => {
                let state = match ApprovalState::of(claim.protected.as_ref()) {
                    ApprovalState::Needed => ApprovalState::Admitted,
                    other => other,
                };
                review::show(page, &claim.review, claim.protected.as_ref(), state, &diagnostics);
                what_was_checked(page.end(), claim);
                if let Some(receipt) = &self.receipt {
                    page.detail(format_args!("receipt  {}", nearby(receipt).display()));
                }
                let how = if claim.rerun { "the tests pass now" } else { "the cited tests passed" };
                page.end()
                    .tone(Tone::Good, "accepted")
                    .line(format_args!(": {how} on these files"));
            }
            ClaimVerdict::Refused { outputs, review, .. } => {
                refused(page, outputs, review, &diagnostics)
            }
            ClaimVerdict::NothingVerified => {
                page.diagnostics(&diagnostics)
                    .tone(Tone::Doubt, "accepted unchecked")
                    .line(", without a receipt");
            }
        }
    }
}

/// Like [`Console::finish`], but a page goes to standard error.
fn finish_aside(report: &impl Report, console: &Console) -> Exit {
    if console.is_json() {
        return console.finish(report);
    }
    let mut page = Page::default();
    report.page(&mut page);
    console.note(&page);
    report.exit()
}

fn refused(
    page: &mut Page,
    outputs: &[(impl Display, String)],
    ClaimReview { review, protected, .. }: &ClaimReview,
    diagnostics: &Diagnostics,
) {
    let obstacles = diagnostics.problems.iter().map(|it| (it.code, it.hint.as_str()));
    review::choose_next_step(page, obstacles.collect(), &review.items);
    for (command, tail) in outputs.iter().filter(|(_, tail)| !tail.is_empty()) {
        page.line(format_args!("{command} ended with:")).quote(2, tail);
    }
    let state = ApprovalState::of(protected.as_ref());
    review::show(page, &review.items, protected.as_ref(), state, diagnostics);

    let errors = diagnostics.problems.iter().filter(|it| it.code != Code::ProtectedChange).count();
    let (tone, word) = match (errors, diagnostics.exit()) {
        (0, _) => (Tone::Doubt, "needs approval"),
        (_, Exit::Unverified) => (Tone::Doubt, "could not verify"),
        _ => (Tone::Bad, "refused"),
    };
    let reason = if errors == 0 {
        "the claim is not accepted yet".to_owned()
    } else {
        count(errors, "error")
    };
    page.end().tone(tone, word).text(": ").line(reason).next_step();
}

fn what_was_checked(page: &mut Page, claim: &ClaimPredicate) {
    let names = claim
        .files
        .iter()
        .map(|it| format!("{}{}", it.path, if it.deleted { " (deleted)" } else { "" }));
    row(page, "files").line(some_of(names));
    for run in &claim.test_evidence {
        row(page, "tests").text(format_args!("{} by {}", run.tests, run.command));
        if !run.cwd.is_empty() {
            page.text(format_args!(" in {}/", run.cwd));
        }
        if let Some(node) = &run.node {
            page.text(format_args!(" (node `{node}`)"));
        }
        page.end();
    }
    for test in &claim.known_failures {
        row(page, "failing").line(test);
    }
    for ChangedTest { test, reason } in &claim.changed_tests {
        row(page, "changed").line(format_args!("{test}: {reason}"));
    }
}

fn row<'a>(page: &'a mut Page, label: &str) -> &'a mut Page {
    page.cell(Tone::Faint, label, 7)
}
