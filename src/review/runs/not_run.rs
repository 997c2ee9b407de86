//! `test_not_run`: a new test that is skipped from the start, or that no runner reported.

use std::cell::LazyCell;
use std::collections::{HashMap, HashSet};
use std::path::Path;

use crate::error::wording::count;
use crate::results::{Results, Status, Test};
use crate::review::code::{CodeFile, Declared, Language, Skip};
use crate::review::{ChangeSide, Finding, FindingCode, SourceReview};
use crate::workspace::TreePath;

/// How many ids are tried, to see whether syntax can place a runner's tests at all.
const PLACED_SAMPLE: usize = 20;
/// Parts of the names of groups whose tests run only in the classes that inherit them.
const INHERITED_GROUPS: [&str; 3] = ["Mixin", "Base", "Abstract"];

/// What a run said about one file.
#[derive(Default)]
struct FileReport<'a> {
    tests: HashSet<Declared<'a>>,
    /// The runner named the file in place of its tests.
    names_file: bool,
}

impl SourceReview<'_> {
    pub(crate) fn not_run(&self, head: &Results) -> Vec<Finding> {
        if head.all_named() { self.never_reported(&head.tests, head.cut_short) } else { Vec::new() }
    }

    pub(in crate::review) fn never_reported(
        &self,
        reported: &[Test],
        cut_short: bool,
    ) -> Vec<Finding> {
        let was_shadowed: HashSet<_> =
            self.kept_tests().filter(|(old, _)| old.is_shadowed()).map(|(_, new)| new).collect();
        let is_due = |test: &Declared| match test.is_shadowed() {
            true => !was_shadowed.contains(test),
            false => self.is_new(*test) && is_plain(*test),
        };
        let due: Vec<_> = self
            .catalog
            .changed_code(ChangeSide::Head)
            .flat_map(CodeFile::tests)
            .filter(is_due)
            .collect();
        if due.is_empty() {
            return Vec::new();
        }
        let reports = self.file_reports(reported);
        let mut findings = Vec::new();
        for tests in due.chunk_by(|a, b| a.file.path == b.file.path) {
            let Some(report) = reports.get(tests[0].file.path.as_str()) else { continue };
            let is_missing = |test: &Declared| !report.tests.contains(test);
            // A command that leaves out old tests, or may select by a mark, may leave out new ones.
            let mut old_tests =
                tests[0].file.tests().filter(|test| !self.is_new(*test) && is_plain(*test));
            let is_selective =
                !report.names_file && !cut_short && old_tests.any(|test| is_missing(&test));
            let marks_run: HashSet<_> =
                report.tests.iter().flat_map(|test| annotations(*test)).collect();
            for &test in tests {
                let message = if test.is_shadowed() {
                    "a later test of the same name replaces it, so it never runs"
                } else if is_missing(&test)
                    && !is_selective
                    && annotations(test).all(|mark| marks_run.contains(mark))
                {
                    "the runner reached its file and never reported it"
                } else {
                    continue;
                };
                findings.push(Finding::about(test, FindingCode::TestNotRun, message));
            }
        }
        findings
    }

    /// For the changed files that the run reached.
    fn file_reports(&self, reported: &[Test]) -> HashMap<&str, FileReport<'_>> {
        let mut reports = HashMap::<_, FileReport>::new();
        for (test, _) in self.reported_in_changed_files(reported, ChangeSide::Head) {
            reports.entry(test.file.path.as_str()).or_default().tests.insert(test);
        }
        let is_a_file = |test: &&Test| {
            test.status != Status::LoadError && Language::of(Path::new(test.id.name())).is_some()
        };
        for test in reported.iter().filter(is_a_file) {
            for entry in self.files_of(test.id.name()).into_iter().flatten() {
                let report = reports.entry(entry.label.name.as_str()).or_default();
                report.names_file |= test.status == Status::Passed;
            }
        }
        reports
    }

    /// The changed files of which a node reported a test, on the `head` or on the `base`, and those
    /// that it is seen to leave out.
    pub(crate) fn files_run_by(
        &self,
        head: &[Test],
        base: &[Test],
    ) -> (HashSet<String>, HashSet<String>) {
        let on_base = self.by_changed_file(base, ChangeSide::Base).into_keys();
        let reached: HashSet<_> =
            self.file_reports(head).into_keys().chain(on_base).map(str::to_owned).collect();
        let tests = self.old_tests().chain(self.new_tests()).filter(|test| is_plain(*test));
        let mut left_out: HashSet<_> = tests.map(|test| test.file.path.clone()).collect();
        left_out.retain(|file| !reached.contains(file));
        if !left_out.is_empty() && !self.can_place(head) {
            left_out.clear();
        }
        (reached, left_out)
    }

    /// A script of the project's own may give its tests names that syntax cannot find.
    fn can_place(&self, reported: &[Test]) -> bool {
        let mut sample = reported.iter().take(PLACED_SAMPLE);
        let suites: HashSet<_> = reported.iter().map(|test| test.id.suite()).collect();
        let names_a_file =
            |suite: &str| self.files_of(suite).is_some_and(|files| !files.is_empty());
        suites.into_iter().all(|suite| suite.is_some_and(names_a_file))
            || sample.all(|test| self.find_test(&test.id, ChangeSide::Head).is_some())
    }

    /// The new tests that earn no credit: all the nodes together `reported` them only as skipped,
    /// or nothing of their file. `is_covered` says whether each node that may run a file has run.
    pub(crate) fn never_run(
        &self,
        reported: &[Test],
        is_covered: impl Fn(&TreePath) -> bool,
    ) -> Vec<Finding> {
        let new: Vec<_> = self.new_tests().filter(|test| !test.is_shadowed()).collect();
        if new.is_empty() {
            return Vec::new();
        }
        let mut has_run = HashMap::<_, bool>::new();
        for (test, said) in self.reported_in_changed_files(reported, ChangeSide::Head) {
            *has_run.entry(test).or_default() |= said.status != Status::Skipped;
        }
        let reached = self.file_reports(reported);
        let places_ids = LazyCell::new(|| self.can_place(reported));
        let (mut findings, mut not_run) = (Vec::new(), HashSet::new());
        for tests in new.chunk_by(|a, b| a.file.path == b.file.path) {
            let file = &tests[0].file.path;
            if !TreePath::parse(file).is_some_and(|path| is_covered(&path)) {
                continue;
            }
            let is_skipped = |test: &&Declared| match has_run.get(*test) {
                Some(has_run) => !has_run,
                None => test.skip() == Skip::Always,
            };
            let (idle, fact): (Vec<_>, _) = if reached.contains_key(file.as_str()) {
                (tests.iter().filter(is_skipped).collect(), "is skipped from the start")
            } else if *places_ids {
                let known = |test: &&Declared| has_a_fixed_place(**test);
                (tests.iter().filter(known).collect(), "is in a file that no node collects")
            } else {
                continue;
            };
            if let Some((&&first, others)) = idle.split_first() {
                let message = match others.len() {
                    0 => format!("it {fact}"),
                    more => format!("it {fact}, with {} there", count(more, "more new test")),
                };
                let finding = Finding::about(first, FindingCode::TestNotRun, message);
                findings.push(finding.bound_to(others.iter().map(|test| test.title())));
            }
            not_run.extend(idle);
        }
        findings.extend(self.untested_beside(&not_run));
        findings
    }
}

/// Whether the test runs under a title that is known, whenever its file does.
fn is_plain(test: Declared) -> bool {
    test.skip() == Skip::Never && has_a_fixed_place(test)
}

/// Whether a runner that reports the test does so under its own file and title.
fn has_a_fixed_place(test: Declared) -> bool {
    let is_inherited = |group: &String| INHERITED_GROUPS.iter().any(|word| group.contains(word));
    !test.is_generated()
        && test.title_pieces("").len() == 1
        && !(test.file.language().names_tests_by_function()
            && test.groups().iter().any(is_inherited))
}

/// Without their arguments.
fn annotations<'a>(test: Declared<'a>) -> impl Iterator<Item = &'a str> {
    let marks = test.marks().iter().filter(|mark| mark.starts_with(['@', '#']));
    marks.filter_map(|mark| mark.split('(').next())
}
