//! `cargo nextest run`. Its build errors are cargo's.

use super::cargo::rust_id;
use super::{LineKind, Parser, indented, leading_number, number, tally};
use crate::conventions;
use crate::results::runner::RunnerProfile;
use crate::results::suite::Suite;
use crate::results::{Counts, Status};

pub(in crate::results) const PROFILE: RunnerProfile = RunnerProfile {
    name: "nextest",
    known: Some(&conventions::NEXTEST),
    flag_hint: "add `--status-level skip` to `cargo nextest run`",
    failure_heading: Some("FAIL ["),
    report_names: &["nextest-run"],
    add_case: |case, _, suite| case.add_as(rust_id(&case.class, &case.name, suite), suite),
    ..RunnerProfile::PLAIN
};

/// Statuses are right-aligned to this column; a failed test's output is indented otherwise.
const STATUS_WIDTH: usize = 12;

#[derive(Default)]
pub(super) struct Nextest {
    began: bool,
}

impl Parser for Nextest {
    fn read(&mut self, line: &str, suite: &mut Suite) -> LineKind {
        let starting = line.strip_prefix("    Starting ").and_then(leading_number);
        if starting.is_some_and(|(_, rest)| rest.starts_with("test") && rest.contains(" across ")) {
            return match std::mem::replace(&mut self.began, true) {
                false => LineKind::Banner,
                true if suite.ended => LineKind::Over,
                true => LineKind::Nested,
            };
        }
        let Some((status, text)) = status_line(line) else {
            // Failures are listed again after the summary.
            let follows = suite.ended && !line.is_empty() && indented(line).0 == 0;
            return if follows { LineKind::Over } else { LineKind::Pass };
        };
        let step = match status {
            "Summary" if suite.ended => return LineKind::Over,
            "Summary" => summary(text, suite).map(|()| LineKind::Summary),
            _ => test(status, text, suite).map(|()| LineKind::Progress),
        };
        self.began |= step.is_some();
        step.unwrap_or(LineKind::Pass)
    }
}

/// The parts of `PASS [   0.008s] text`.
fn status_line(line: &str) -> Option<(&str, &str)> {
    let (status, rest) = line.split_at_checked(STATUS_WIDTH)?;
    let (time, text) = rest.strip_prefix(" [")?.split_once("] ")?;
    (time.ends_with('s') || time.trim().is_empty()).then_some((status.trim_start(), text))
}

fn test(label: &str, text: &str, suite: &mut Suite) -> Option<()> {
    let attempt = label.strip_prefix("TRY ").and_then(leading_number);
    let word = attempt.map_or(label, |(_, word)| word);
    let status = match word.split(' ').next()? {
        "PASS" | "LEAK" | "FLAKY" | "TIMEOUT-PASS" | "TMPASS" => Status::Passed,
        "SKIP" => Status::Skipped,
        "FAIL" | "XFAIL" | "TIMEOUT" | "TMT" | "ABORT" | "LEAK-FAIL" | "LKFAIL" | "FL+LK"
        | "FLKY-FL" | "SEGV" | "ABRT" | "KILL" => Status::Failed,
        signal if signal.starts_with("SIG") => Status::Failed,
        _ => return None,
    };
    let text = if text.starts_with('(') { text.split_once(") ")?.1 } else { text };
    let (binary, name) = text.trim_start().split_once(' ')?;
    let id = rust_id(binary, name.trim_start(), suite);
    suite.update(id.clone(), status);
    if attempt.is_some_and(|(attempt, _)| attempt > 1) || word.starts_with("FLAKY") {
        suite.mark_retried(&id);
    }
    Some(())
}

/// Reads `1/3 tests run: 0 passed, 1 failed, 0 skipped`.
fn summary(text: &str, suite: &mut Suite) -> Option<()> {
    let (tests, list) = text.split_once(" run: ")?;
    let run = number(tests.split(['/', ' ']).next()?)?;
    let passed = tally(list, &["passed"]);
    suite.cut_short |= tests.contains('/');
    suite.retried = suite.retried.max(tally(list, &["flaky"]));
    suite.summary = Some(Counts {
        passed,
        failed: run.saturating_sub(passed),
        skipped: tally(list, &["skipped"]),
    });
    Some(())
}
