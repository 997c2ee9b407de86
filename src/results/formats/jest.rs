//! Jest's default reporter, with or without `--verbose`.

use super::outline::Outline;
use super::{LineKind, Parser, indented, number, tally, without_time};
use crate::conventions;
use crate::results::messages::{failure_status, is_script};
use crate::results::reports::ReportedCase;
use crate::results::runner::RunnerProfile;
use crate::results::suite::Suite;
use crate::results::{Counts, Status, TestId};

pub(in crate::results) const PROFILE: RunnerProfile = RunnerProfile {
    name: "jest",
    known: Some(&conventions::JEST),
    // Where jest finds a coding agent's variable, it picks a reporter that names no test.
    flag_hint: "add `--verbose` to jest, and under a coding agent `--reporters=default` as its last argument",
    failure_heading: Some("● "),
    prints_before_it_shows: |_| true,
    report_names: &["jest tests"],
    add_case,
};

#[derive(Default)]
pub(super) struct Jest {
    file: String,
    files: usize,
    /// The lines straight after a file's, which list its tests.
    listing: Option<Outline>,
    /// A failure whose message comes next.
    failing: Option<TestId>,
    /// Failed files are being listed again.
    repeating: bool,
    failed_files: Option<usize>,
}

impl Parser for Jest {
    fn read(&mut self, line: &str, suite: &mut Suite) -> LineKind {
        if suite.ended {
            return LineKind::Over;
        }
        let (indent, text) = indented(line);
        if text.is_empty() {
            self.listing = None;
        } else if let Some(id) = self.failing.take() {
            suite.update(id, failure_status(text));
        } else if let Some(file) = file_line(text).filter(|_| indent < 2) {
            self.file = file;
            self.files += usize::from(!self.repeating);
            self.listing = Some(Outline::default());
            return LineKind::Progress;
        } else if let Some(title) = line.strip_prefix("  ● ") {
            return self.failure(title, suite);
        } else if let Some(outline) = self.listing.as_mut().filter(|_| indent >= 2) {
            match test_line(text) {
                Some((title, status)) => {
                    suite.add(suite.id(&self.file, &outline.name(indent, title)), status)
                }
                None => outline.enter(indent, text, 0),
            }
        } else if indent == 0 {
            return self.summary(line, suite);
        } else if text.starts_with("LOGGING RETRY ERRORS ") {
            suite.retried += 1;
        }
        LineKind::Pass
    }
}

impl Jest {
    fn failure(&mut self, title: &str, suite: &mut Suite) -> LineKind {
        self.listing = None;
        if title.starts_with(" process.exit called with ") {
            suite.cut_short = true;
            return LineKind::Progress;
        }
        match title {
            _ if self.file.is_empty() || title.starts_with(' ') => {}
            "Console" => {}
            "Test suite failed to run" => suite.add_unloaded(&self.file),
            _ => self.failing = Some(suite.id(&self.file, &title.replace(" › ", " > "))),
        }
        LineKind::Pass
    }

    fn summary(&mut self, line: &str, suite: &mut Suite) -> LineKind {
        if line.starts_with("No tests found") && self.files == 0 {
            let is_jests =
                line.contains(", exiting with code ") || line.contains(" related to files ");
            return if is_jests { LineKind::Summary } else { LineKind::Pass };
        }
        self.repeating |= line == "Summary of all failing tests";
        if !line.ends_with(" total") {
            return LineKind::Pass;
        }
        if let Some(list) = line.strip_prefix("Test Suites: ") {
            let total = list.rsplit(' ').nth(1).and_then(number).unwrap_or_default();
            suite.cut_short |=
                tally(list, &["passed", "failed", "skipped"]) < total || self.files > total;
            self.failed_files = Some(tally(list, &["failed"]));
            return LineKind::Progress;
        }
        let Some(list) = line.strip_prefix("Tests: ") else { return LineKind::Pass };
        if self.failed_files.is_none() && self.files > 0 {
            return LineKind::Pass;
        }
        let counts = Counts {
            passed: tally(list, &["passed"]),
            failed: tally(list, &["failed"]),
            skipped: tally(list, &["skipped", "todo"]),
        };
        suite.bare = self.failed_files.is_none();
        suite.build_failed |= self.failed_files.is_some_and(|files| files > counts.failed);
        suite.summary = Some(counts);
        LineKind::Summary
    }
}

/// The file in `PASS project src/a.test.js (5.1 s)`. Colours leave extra spaces behind.
fn file_line(text: &str) -> Option<String> {
    let rest = text.strip_prefix("PASS ").or_else(|| text.strip_prefix("FAIL "))?;
    let file =
        rest.rsplit_once(" (").filter(|_| rest.ends_with(')')).map_or(rest, |(file, _)| file);
    (is_script(file) && !file.contains(" > "))
        .then(|| file.split_whitespace().collect::<Vec<_>>().join(" "))
}

fn test_line(text: &str) -> Option<(&str, Status)> {
    let (mark, title) = text.split_once(' ')?;
    let timeless = without_time(title).unwrap_or(title);
    match mark {
        "✓" | "√" => Some((timeless, Status::Passed)),
        "✕" | "×" => Some((timeless, Status::Failed)),
        "○" => Some((title.strip_prefix("skipped ")?, Status::Skipped)),
        "✎" => Some((title.strip_prefix("todo ")?, Status::Skipped)),
        _ => None,
    }
}

/// jest-junit writes a failure outside tests, and a file that did not load, as cases.
fn add_case(case: &ReportedCase, _groups: &[&str], suite: &mut Suite) {
    if case.name.starts_with("Test execution failure: ") {
        suite.failed_outside_tests = true;
    } else if case.class.starts_with("Test suite failed to run") {
        suite.add_unloaded(&case.name);
    } else {
        case.add_as(suite.id(&case.file, &case.name), suite);
    }
}
