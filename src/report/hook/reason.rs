//! A block's reason, as the agent reads it.
//!
//! It stays near 6,000 bytes: past about 2,500 tokens, Codex hands the agent a file instead.

use crate::error::Code;
use crate::error::wording::some_of;
use crate::hook::{BLOCK_HEADLINE, Block, NewFailure};
use crate::proof::{CommandRecord, Objection, ReviewItem};
use crate::report::run::{cut, headline, telling_commands};
use crate::report::{Page, Tone, review};
use crate::review::FindingCode;

const SHOWN_FAILURES: usize = 3;
const SHOWN_FINDINGS: usize = 5;
const SHOWN_RULE_CHANGES: usize = 5;
/// The bytes of output that the shown failures share.
const OUTPUT_ROOM: usize = 2700;
const LONGEST_PHRASE: usize = 300;

pub(super) fn of(block: &Block) -> String {
    let mut page = Page::default();
    page.line(BLOCK_HEADLINE);
    let (shown, others) = block.failures.split_at(block.failures.len().min(SHOWN_FAILURES));
    for failure in shown {
        show_failure(&mut page, failure, OUTPUT_ROOM / shown.len());
    }
    if !others.is_empty() {
        let ids = some_of(others.iter().map(|failure| &failure.report.id));
        page.end().text("Also failing: ").line(cut(&ids, LONGEST_PHRASE));
    }
    if !block.rule_changes.is_empty() {
        show_rule_changes(&mut page, &block.rule_changes);
    }
    if !block.questioned.is_empty() {
        let may_stay = block.failures.iter().all(|failure| failure.may_be_old);
        show_questioned(&mut page, &block.questioned, may_stay);
    }
    if block.is_repeated {
        page.end().line(
            "No file has changed since the last stop, so nothing ran again. \
             If you have fixed this elsewhere, as by starting a service, run the command above first.",
        );
    }
    if block.is_last {
        page.end().line(
            "This is the last time that you are sent back. \
             If you cannot put it right, tell the user that the work is not verified, and why.",
        );
    } else if !block.failures.iter().all(|failure| failure.may_be_old) {
        page.end().line("Fix the cause without weakening a test, then finish again.");
    } else if !block.failures.is_empty() {
        page.end().line(
            "If your work is the cause, fix it without weakening a test. \
             If not, finish again and say why; the user is told that the work is not verified.",
        );
    }
    page.plain().trim_end().to_owned()
}

fn show_failure(page: &mut Page, failure: &NewFailure, room: usize) {
    let NewFailure { report, directory, comparison, .. } = failure;
    let Some(objection) = &report.objection else { return };
    page.end().text(format_args!("`{}` fails [{}]: ", report.id, objection.reason));
    page.line(cut(&objection.message, LONGEST_PHRASE));
    // A test's name says what is wanted; a command's status does not.
    if report.tests.is_none() {
        page.text("  it must show: ").line(headline(&report.evidence));
    }
    if let Some(comparison) = comparison {
        page.text("  note: ");
        if failure.may_be_old {
            page.text("the files from before your change fail too, which does not show that this is old: ");
        }
        page.line(cut(comparison, LONGEST_PHRASE));
    }
    let commands = telling_commands(report);
    for (command, output) in &commands {
        let Some(output) = output else { continue };
        if commands.len() > 1 {
            page.line(format_args!("  {} printed:", command.step.subject()));
        }
        page.quote(2, last_lines(output, room / commands.len()));
    }
    page.hint(2, advice(objection, commands.iter().any(|(_, output)| output.is_some())));
    if let Some(names) = &failure.withheld {
        page.hint(
            2,
            format_args!("the command did not get {names}; if that is the cause, tell the user"),
        );
    }
    if !commands.is_empty() {
        page.line(format_args!("  to reproduce, in {}:", directory.display()));
    }
    let mut reproductions: Vec<_> =
        commands.iter().map(|(command, _)| reproduction(failure, command)).collect();
    reproductions.dedup();
    for line in reproductions {
        page.text("    ").line(line);
    }
    if let Some((command, _)) = commands.iter().find(|(command, _)| command.output.bytes > 0) {
        let step = command.step.name();
        page.line(format_args!("  whole output: proofgate log {} --step {step}", report.id));
    }
}

/// What the agent is to do. The usual remedies of these reasons are for the author of the plan.
fn advice(objection: &Objection, has_output: bool) -> &str {
    match objection.reason {
        Code::PositiveFailed if !has_output => "finish the work, so that the command succeeds",
        Code::Timeout => "find what hangs or has become slow",
        Code::OutputOverflow => "find what prints so much",
        Code::BlankOutput => "find why the command has nothing to print",
        Code::NoTests => "restore the tests, and take out what skips them",
        Code::TestsIncomplete => {
            "fix the code so that every test passes and the command runs to its end"
        }
        Code::LaunchFailed | Code::NegativeError => {
            "create or restore what the command needs; if that is no part of the work, tell the user"
        }
        Code::ResultsUnreadable => {
            "find why the runner's results are missing; if the plan's command is the cause, tell the user"
        }
        Code::IsolationMissing => "this machine is the cause, so tell the user",
        _ => &objection.hint,
    }
}

/// Through `exec` where that is faithful: it sets `$PROOFGATE_REPORT`, and its pass spares a run.
fn reproduction(failure: &NewFailure, command: &CommandRecord) -> String {
    let text = command.command.trim();
    if failure.exec_can_run && text.len() <= LONGEST_PHRASE && !text.contains('\n') {
        crate::hook::exec_line(text)
    } else {
        format!("proofgate run {}", failure.report.id)
    }
}

/// `may_stay` is false beside a failure, which no explanation lets through.
fn show_questioned(page: &mut Page, items: &[ReviewItem], may_stay: bool) {
    page.end().line("A reviewer would question this:");
    review::list(
        page,
        (Tone::Plain, "finding"),
        items,
        SHOWN_FINDINGS,
        "`proofgate run` lists more",
    );
    page.end();
    let is_gap = |item: &ReviewItem| item.finding.code == FindingCode::UnnoticedChange;
    let is_unchecked = |item: &ReviewItem| item.finding.code == FindingCode::TestUnchecked;
    let is_uncovered = |item: &ReviewItem| item.finding.code == FindingCode::UncoveredChange;
    let requests = [
        (
            items.iter().any(is_unchecked),
            "For a test_unchecked, see whether `proofgate run` can check the old tests.",
        ),
        (
            !items.iter().all(|item| is_gap(item) || is_unchecked(item) || is_uncovered(item)),
            "Keep each only if the task calls for it; otherwise undo it and make the code meet the tests.",
        ),
        (
            items.iter().any(is_gap),
            "For an unnoticed_change, add a test that fails when the line is changed as shown.",
        ),
        (
            items.iter().any(is_uncovered),
            "For an uncovered_change, add a test that runs the lines and checks what they do.",
        ),
        (may_stay, "If you keep any, finish again and tell the user why; they are told of it too."),
    ];
    let apt = requests.into_iter().filter_map(|(applies, request)| applies.then_some(request));
    page.line(apt.collect::<Vec<_>>().join(" "));
}

fn show_rule_changes(page: &mut Page, changes: &[String]) {
    page.end().line("The rules that judge the work were changed, which cannot make it pass:");
    for change in changes.iter().take(SHOWN_RULE_CHANGES) {
        page.text("  - ").line(cut(change, LONGEST_PHRASE));
    }
    if let Some(others @ 1..) = changes.len().checked_sub(SHOWN_RULE_CHANGES) {
        page.line(format_args!("  - and {others} more"));
    }
    page.line(
        "Undo that, unless the user asked for it. \
         If you keep it, the user is told that the work is not verified.",
    );
}

/// The whole lines at the end of `text` that fit in `room` bytes, and at least one.
fn last_lines(text: &str, room: usize) -> &str {
    let starts = std::iter::once(0).chain(text.match_indices('\n').map(|(at, _)| at + 1));
    let mut ends = starts.map(|start| &text[start..]);
    ends.find(|end| end.len() <= room || !end.contains('\n')).unwrap_or_default()
}
