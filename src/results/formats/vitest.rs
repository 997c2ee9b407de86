//! Vitest's default, dot and verbose reporters.

use super::{LineKind, Parser, indented, number, tallies, tally};
use crate::conventions;
use crate::results::messages::{failure_status, is_script};
use crate::results::reports::ReportedCase;
use crate::results::runner::RunnerProfile;
use crate::results::suite::Suite;
use crate::results::{Counts, Status, TestId};

pub(in crate::results) const PROFILE: RunnerProfile = RunnerProfile {
    name: "vitest",
    known: Some(&conventions::VITEST),
    flag_hint: "add `--reporter=default --reporter=junit --outputFile.junit=$PROOFGATE_REPORT` to vitest",
    report_names: &["vitest tests"],
    add_case,
    ..RunnerProfile::PLAIN
};

#[derive(Default, PartialEq)]
enum VitestSection {
    #[default]
    Tests,
    FailedTests,
    FailedSuites,
}

#[derive(Default)]
pub(super) struct Vitest {
    began: bool,
    part: VitestSection,
    /// The last failure, whose message comes next.
    failing: Option<TestId>,
    failed_files: Option<usize>,
}

impl Parser for Vitest {
    fn read(&mut self, line: &str, suite: &mut Suite) -> LineKind {
        let (indent, text) = indented(line);
        if suite.ended {
            let errors = text.strip_prefix("Errors  ");
            suite.failed_outside_tests |= errors.is_some();
            return if errors.is_some() || text.starts_with("Type Errors ") {
                LineKind::Pass
            } else {
                LineKind::Over
            };
        }
        let step = if line.starts_with(" RUN  v") {
            if self.began { LineKind::Nested } else { LineKind::Banner }
        } else if line.starts_with('⎯') {
            self.section(line.trim_matches('⎯').trim(), suite)
        } else if let Some(list) = line.strip_prefix(" Test Files  ") {
            suite.cut_short |= is_short(list);
            self.failed_files = Some(tally(list, &["failed"]));
            LineKind::Progress
        } else if !self.began {
            LineKind::Pass
        } else if let Some((list, files)) =
            line.strip_prefix("      Tests  ").zip(self.failed_files)
        {
            summary(list, files, suite)
        } else if line.starts_with("No test files found, ") {
            LineKind::Summary
        } else {
            self.content(indent, text, suite);
            LineKind::Pass
        };
        self.began |= step != LineKind::Pass;
        step
    }
}

impl Vitest {
    fn section(&mut self, title: &str, suite: &mut Suite) -> LineKind {
        if title.starts_with("Failed Tests ") {
            self.part = VitestSection::FailedTests;
        } else if title.starts_with("Failed Suites ") {
            self.part = VitestSection::FailedSuites;
        } else if title.starts_with("Unhandled ") {
            suite.failed_outside_tests = true;
        } else if title == "Startup Error" {
            suite.build_failed = true;
        } else {
            return LineKind::Pass;
        }
        LineKind::Progress
    }

    fn content(&mut self, indent: usize, text: &str, suite: &mut Suite) {
        let failure = text.strip_prefix("FAIL  ").filter(|_| indent == 1);
        match (&self.part, failure) {
            (VitestSection::Tests, _) if indent == 1 => verbose(text, suite),
            (VitestSection::FailedSuites, Some(place)) => {
                match place.strip_suffix(" ]").and_then(|p| p.rsplit_once(" [ ")) {
                    Some((_, file)) => suite.add_unloaded(file),
                    None => suite.failed_outside_tests = true,
                }
            }
            (VitestSection::FailedTests, Some(place)) => {
                self.failing = id(place, suite);
                self.failing.iter().for_each(|id| suite.update(id.clone(), Status::Failed));
            }
            _ => {
                if let Some(id) = self.failing.take() {
                    suite.update(id, failure_status(text));
                }
            }
        }
    }
}

/// Reads `✓ file > group > test 2ms (retry x1)`.
fn verbose(text: &str, suite: &mut Suite) {
    let (place, status) = match text.split_once(' ') {
        Some(("✓", place)) => (place, Status::Passed),
        Some(("×", place)) => (place, Status::Failed),
        Some(("↓" | "□", place)) => (place, Status::Skipped),
        _ => return,
    };
    let (place, retried) =
        place.rsplit_once(" (retry x").map_or((place, false), |(p, _)| (p, true));
    let is_time = |word: &str| word.strip_suffix("ms").and_then(number).is_some();
    let place = place.rsplit_once(' ').filter(|(_, word)| is_time(word)).map_or(place, |(p, _)| p);
    if let Some(id) = id(place.trim_end(), suite) {
        suite.add(id.clone(), status);
        if retried {
            suite.mark_retried(&id);
        }
    }
}

/// The id in `|project| file > group > test`.
fn id(place: &str, suite: &Suite) -> Option<TestId> {
    let (file, name) = place.split_once(" > ")?;
    let file = file.rsplit_once("| ").or(file.rsplit_once("  ")).map_or(file, |(_, file)| file);
    // With `includeTaskLocation`, a line and a column follow the file.
    let file = file.split(':').next().filter(|file| is_script(file)).unwrap_or(file);
    Some(suite.id(file, name))
}

fn summary(list: &str, failed_files: usize, suite: &mut Suite) -> LineKind {
    let counts = Counts {
        passed: tally(list, &["passed"]),
        failed: tally(list, &["failed"]),
        skipped: tally(list, &["skipped", "todo", "expected fail"]),
    };
    suite.cut_short |= is_short(list);
    suite.build_failed |= failed_files > counts.failed && !suite.failed_outside_tests;
    suite.summary = Some(counts);
    LineKind::Summary
}

/// Whether the parts of `1 failed | 1 passed (4)` fall short of its total.
fn is_short(list: &str) -> bool {
    let total = list.strip_suffix(')').and_then(|list| number(list.rsplit_once('(')?.1));
    total.is_some_and(|total| tallies(list).map(|(count, _)| count).sum::<usize>() < total)
}

/// A file that did not load is a failed case with the file's name.
fn add_case(case: &ReportedCase, groups: &[&str], suite: &mut Suite) {
    let file = groups.last().copied().unwrap_or_default();
    if case.name == file && case.failed() {
        suite.add_unloaded(file);
    } else {
        case.add_as(suite.id(file, &case.name), suite);
    }
}
