//! Mocha's spec reporter, and the summary that its other console reporters share.

use super::outline::Outline;
use super::{LineKind, Parser, has_precise_time, indented, leading_number, without_time};
use crate::conventions;
use crate::results::messages::failure_status;
use crate::results::reports::nested_name;
use crate::results::runner::RunnerProfile;
use crate::results::suite::Suite;
use crate::results::{Counts, Status};

pub(in crate::results) const PROFILE: RunnerProfile = RunnerProfile {
    name: "mocha",
    known: Some(&conventions::MOCHA),
    flag_hint: "add `--reporter xunit --reporter-option output=$PROOFGATE_REPORT` to mocha",
    failure_heading: Some("not ok "),
    prints_before_it_shows: |_| true,
    report_names: &["Mocha Tests"],
    add_case: |case, _, suite| {
        add_unless_hook(suite, &case.file, &nested_name(&[&case.class, &case.name]), case.status);
    },
};

/// A failure's title that runs over more lines than this is no title.
const TITLE_LINE_LIMIT: usize = 32;

#[derive(Default)]
pub(super) struct Mocha {
    outline: Outline,
    totals: Counts,
    /// How many of the failures after the summary have been read.
    failures_read: usize,
    failure: FailurePart,
    /// The listing showed a failure, and nothing has followed the count of passes yet.
    failure_unconfirmed: bool,
}

#[derive(Default)]
enum FailurePart {
    #[default]
    Awaited,
    Title(Vec<String>),
    Message(String),
}

impl Parser for Mocha {
    fn read(&mut self, line: &str, suite: &mut Suite) -> LineKind {
        if suite.ended {
            return self.epilogue(line, suite);
        }
        let (indent, text) = indented(line);
        if indent < 2 {
            suite.build_failed = text.starts_with("Exception during run: ");
            let over = suite.build_failed || line.starts_with("Error: No test files found");
            return if over { LineKind::Summary } else { LineKind::Pass };
        }
        if let Some((passed, rest)) = leading_number(text).filter(|_| indent == 2)
            && rest.starts_with("passing (")
        {
            // More ticks than passes: an earlier run ended without a summary.
            suite.cut_short |= suite.counts.passed > passed;
            self.totals.passed = passed;
            return LineKind::Summary;
        }
        match text.split_once(' ') {
            _ if indent % 2 == 1 => {}
            Some(("✔", title)) if !has_precise_time(title) => {
                let name = self.outline.name(indent, without_time(title).unwrap_or(title));
                suite.add(suite.id("", &name), Status::Passed);
                return LineKind::Progress;
            }
            Some(("-", title)) if suite.counts.passed > 0 => {
                suite.add(suite.id("", &self.outline.name(indent, title)), Status::Skipped);
            }
            Some(("1)", _)) => self.failure_unconfirmed = true,
            _ => self.outline.enter(indent, text, 0),
        }
        LineKind::Pass
    }

    fn finish(&mut self, suite: &mut Suite) {
        suite.cut_short |= self.failure_unconfirmed && self.totals.failed == 0;
        if suite.ended {
            let hooks = self.failures_read - suite.counts.failed;
            suite.summary = Some(Counts { failed: self.totals.failed - hooks, ..self.totals });
        }
    }
}

impl Mocha {
    fn epilogue(&mut self, line: &str, suite: &mut Suite) -> LineKind {
        let text = line.trim_start();
        if self.totals.failed == 0 {
            match line.strip_prefix("  ").and_then(leading_number) {
                Some((count, "pending")) => self.totals.skipped = count,
                Some((count, "failing")) => self.totals.failed = count,
                _ => {
                    self.failure_unconfirmed &= !line.is_empty();
                    return LineKind::Over;
                }
            }
        } else if self.failures_read == self.totals.failed {
            return LineKind::Over;
        } else if !text.is_empty() {
            self.failure = match std::mem::take(&mut self.failure) {
                FailurePart::Awaited => {
                    match line.strip_prefix(&format!("  {}) ", self.failures_read + 1)) {
                        Some(title) => continue_title(Vec::new(), title),
                        None => FailurePart::Awaited,
                    }
                }
                FailurePart::Title(parts) => continue_title(parts, text),
                FailurePart::Message(name) => {
                    self.failures_read += 1;
                    add_unless_hook(suite, "", &name, failure_status(text));
                    FailurePart::Awaited
                }
            };
        }
        LineKind::Pass
    }
}

/// A title has a line for each group, and ends in a colon.
fn continue_title(mut parts: Vec<String>, text: &str) -> FailurePart {
    parts.push(text.strip_suffix(':').unwrap_or(text).to_owned());
    if text.ends_with(':') || parts.len() == TITLE_LINE_LIMIT {
        FailurePart::Message(parts.join(" > "))
    } else {
        FailurePart::Title(parts)
    }
}

/// Adds a test, unless it is how mocha reports a failed hook, after which it leaves out the rest
/// of the group.
pub(super) fn add_unless_hook(suite: &mut Suite, file: &str, name: &str, status: Status) {
    let hooks = ["before all", "before each", "after all", "after each"];
    if status.is_failure() && hooks.iter().any(|hook| name.contains(&format!("\"{hook}\" hook"))) {
        let flag = match status {
            Status::LoadError => &mut suite.build_failed,
            _ => &mut suite.failed_outside_tests,
        };
        *flag = true;
        suite.cut_short = true;
    } else {
        suite.add(suite.id(file, name), status);
    }
}
