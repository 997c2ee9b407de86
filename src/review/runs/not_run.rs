//! `test_not_run`: a new test that the runner never reported.

use std::collections::{HashMap, HashSet};

use super::locate::is_same_file;
use super::titles::{TitleFit, TitleReading};
use crate::results::{Results, Status, Test};
use crate::review::catalog::CatalogEntry;
use crate::review::code::{CodeFile, Declared, Skip};
use crate::review::{ChangeSide, Finding, FindingCode, SourceReview};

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
        let reports =
            self.file_reports(due.iter().map(|test| test.file.path.as_str()).collect(), reported);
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

    /// For those of `files` that the run reached.
    fn file_reports(
        &self,
        files: HashSet<&str>,
        reported: &[Test],
    ) -> HashMap<&str, FileReport<'_>> {
        let is_wanted = |entry: &&CatalogEntry| files.contains(entry.label.name.as_str());
        let all: Vec<_> = self.catalog.entries().iter().filter(is_wanted).collect();
        let (mut by_suite, mut reports) = (HashMap::new(), HashMap::<_, FileReport>::new());
        for Test { id, status, .. } in
            reported.iter().filter(|test| test.status != Status::LoadError)
        {
            let entries = by_suite.entry(id.suite()).or_insert_with(|| {
                match id.suite().and_then(|suite| self.files_of(suite)) {
                    Some(entries) => entries.into_iter().filter(is_wanted).collect(),
                    None => all.clone(),
                }
            });
            let readings = if entries.is_empty() { Vec::new() } else { TitleReading::all(id) };
            for entry in entries.iter() {
                let name = entry.label.name.as_str();
                if *status == Status::Passed
                    && id.name().contains('.')
                    && is_same_file(name, id.name())
                {
                    reports.entry(name).or_default().names_file = true;
                } else if let Some(found) = self.match_in(entry, ChangeSide::Head, id, &readings)
                    && found.fit > TitleFit::Any
                {
                    reports.entry(name).or_default().tests.extend(found.tests);
                }
            }
        }
        reports
    }
}

/// Whether the test runs under a title that is known, whenever its file does.
fn is_plain(test: Declared) -> bool {
    let is_inherited = |group: &String| INHERITED_GROUPS.iter().any(|word| group.contains(word));
    test.skip() == Skip::Never
        && !test.is_generated()
        && test.title_pieces("").len() == 1
        && !(test.file.language().names_tests_by_function()
            && test.groups().iter().any(is_inherited))
}

/// Without their arguments.
fn annotations<'a>(test: Declared<'a>) -> impl Iterator<Item = &'a str> {
    let marks = test.marks().iter().filter(|mark| mark.starts_with(['@', '#']));
    marks.filter_map(|mark| mark.split('(').next())
}
