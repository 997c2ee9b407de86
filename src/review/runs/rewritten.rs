//! `test_rewritten`: the change edited a test whose old version fails on the head's code.

use std::cell::LazyCell;
use std::collections::{HashMap, HashSet};

use super::locate::is_same_file;
use super::reach::words;
use crate::results::TestId;
use crate::review::check_diff::cancel;
use crate::review::code::{CodeFile, Declared, Skip};
use crate::review::files::ChangedFile;
use crate::review::gains::Gains;
use crate::review::line_diff::LineDiff;
use crate::review::{ChangeSide, Finding, FindingCode, SourceReview};

/// Parts of the names with which tests get at files.
const FILE_WORDS: [&str; 11] =
    ["open", "read", "load", "path", "glob", "snap", "golden", "file", "dir", "data", "include"];

/// A test that passed on the base, and whose base version fails on the head's code. The id of a
/// file or a package that did not build stands for all its tests.
#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) struct OldFailure {
    pub(crate) id: TestId,
    /// It did not build or load, or a name that it uses is gone.
    pub(crate) lacks_name: bool,
}

/// What the change did to a test, or to something that it reads.
struct TestEdit<'a> {
    /// `None` for the test itself.
    what: Option<String>,
    old: &'a str,
    new: &'a str,
}

impl<'a> TestEdit<'a> {
    fn of_file(file: &'a ChangedFile) -> Self {
        Self { what: Some(file.label.name.clone()), old: file.base.text(), new: file.head.text() }
    }
}

impl SourceReview<'_> {
    /// One finding for each test in the source. Deleted and skipped tests are left to the runs.
    pub(crate) fn rewritten(&self, failures: &[OldFailure]) -> Vec<Finding> {
        let mut findings = Vec::new();
        // For each test, whether all its failures are for a missing name.
        let mut tests = HashMap::new();
        let mut unbuilt = HashSet::new();
        for failure in failures {
            match self.find_test(&failure.id, ChangeSide::Base) {
                Some((test, _)) => *tests.entry(test).or_insert(true) &= failure.lacks_name,
                None if failure.lacks_name && self.syntax_can_decide() => {
                    unbuilt.insert(failure.id.suite().unwrap_or(failure.id.name()));
                }
                None => findings.extend(self.rewritten_unseen(&failure.id)),
            }
        }
        for test in unbuilt.into_iter().flat_map(|suite| self.old_tests_of(suite)) {
            tests.entry(test).or_insert(true);
        }
        let gains = LazyCell::new(|| self.gains(&self.check_diffs()));
        for (old, lacks_name) in tests {
            let Some(new) = self.successor(old).filter(|new| new.skip() != Skip::Always) else {
                continue;
            };
            // Where the old test ran and failed, some edit made it pass, whether or not it shows.
            let unseen =
                || self.likeliest_cause(new).filter(|_| !lacks_name).map(TestEdit::of_file);
            let Some(edit) = self.edit_of(old, new).or_else(unseen) else { continue };
            let fact = match lacks_name {
                false => "its old version fails on this code",
                true if self.changed_beyond_names(old, new, &gains) => {
                    "its old version needs a name that is gone, and more than names changed"
                }
                true => continue,
            };
            let message = match &edit.what {
                Some(what) => format!("{fact}; the change edited {what}"),
                None => fact.to_owned(),
            };
            findings.push(
                Finding::about(new, FindingCode::TestRewritten, message)
                    .with_diff(edit.old, edit.new),
            );
        }
        findings.sort();
        findings.dedup();
        findings
    }

    fn changed_test_files(&self) -> impl Iterator<Item = &ChangedFile> {
        self.catalog.changed.iter().filter(|file| file.tests_differ())
    }

    /// Whether the change's tests are in files that were parsed.
    fn syntax_can_decide(&self) -> bool {
        self.changed_test_files().any(|file| file.base.code().is_some())
            && !self.changed_test_files().any(ChangedFile::is_unread)
    }

    /// The tests of a file or a package, or of all changed files if `suite` does not say which.
    fn old_tests_of(&self, suite: &str) -> Vec<Declared<'_>> {
        match self.files_of(suite).as_deref() {
            Some([entry, ..]) if is_same_file(&entry.label.name, suite) => self
                .catalog
                .code(entry, ChangeSide::Base)
                .into_iter()
                .flat_map(|code| code.tests())
                .collect(),
            _ => self.old_tests().collect(),
        }
    }

    /// For a test that syntax cannot find, any changed file of the tests counts.
    fn rewritten_unseen(&self, id: &TestId) -> Option<Finding> {
        let is_home = |file: &ChangedFile| {
            id.suite().is_some_and(|suite| is_same_file(&file.label.name, suite))
        };
        let mut files: Vec<_> = self.changed_test_files().collect();
        files.sort_by_cached_key(|file| {
            (!is_home(file), !file.base.text().contains(id.name()), file.base.is_absent())
        });
        let first = files.first()?;
        let line = LineDiff::of(first.base.text(), first.head.text()).first_line;
        let message = "its old version fails on this code";
        let finding = Finding::new(FindingCode::TestRewritten, &first.label.name, line, message)
            .in_test(id.to_string());
        Some(
            files.iter().fold(finding, |finding, file| {
                finding.with_diff(file.base.text(), file.head.text())
            }),
        )
    }

    fn edit_of<'a>(&'a self, old: Declared<'a>, new: Declared<'a>) -> Option<TestEdit<'a>> {
        if old.fingerprint() != new.fingerprint() || old.marks() != new.marks() {
            return Some(TestEdit { what: None, old: old.text(), new: new.text() });
        }
        let reach = old.reach(&self.catalog.helpers(ChangeSide::Base));
        let mut was = reach[1..].to_vec();
        let mut is = new.reach(&self.catalog.helpers(ChangeSide::Head)).split_off(1);
        cancel(&mut was, &mut is, |part| (part.name(), part.fingerprint()), |_, _| true);
        let edited = cancel(&mut was, &mut is, |part| part.name(), |_, _| true);
        let (before, after) = match edited.first() {
            Some(&(before, after)) => (Some(before), Some(after)),
            None => (was.first().copied(), is.first().copied()),
        };
        if let Some(part) = after.or(before) {
            let what = match part.name() {
                "" => "its setup code".to_owned(),
                name => format!("`{name}`"),
            };
            let [old, new] = [before, after].map(|part| part.map_or("", Declared::text));
            return Some(TestEdit { what: Some(what), old, new });
        }
        let file = self
            .catalog
            .changed_file(&old.file.path)
            .filter(|_| surroundings_differ(old, new, &reach));
        file.or_else(|| self.edited_input(old, &reach)).map(TestEdit::of_file)
    }

    /// The changed file of the tests that most likely reaches `test` through state that they share.
    fn likeliest_cause(&self, test: Declared) -> Option<&ChangedFile> {
        let used: HashSet<_> = test.names().collect();
        self.changed_test_files().max_by_key(|file| {
            let added = LineDiff::of(file.base.text(), file.head.text()).added;
            let shares_a_name = added.into_iter().flat_map(words).any(|word| used.contains(word));
            let mut declarations = file.head.code().into_iter().flat_map(CodeFile::declarations);
            let is_home = file.label.name == test.file.path;
            (declarations.any(Declared::alters_imports), shares_a_name, is_home)
        })
    }

    /// A changed file that the test may read in a way that syntax cannot follow.
    fn edited_input(&self, test: Declared, reach: &[Declared]) -> Option<&ChangedFile> {
        let text = reach.iter().map(|part| part.text().to_ascii_lowercase()).collect::<String>();
        let opens_files = FILE_WORDS.iter().any(|word| text.contains(word));
        let home = test.file.path.rsplit('/').next().unwrap_or_default();
        let likelihood = |file: &ChangedFile| {
            let stem = file.label.stem();
            let is_named = test.file.text().contains(stem)
                || stem.contains(test.name())
                || stem.contains(home);
            let may_be_read = match (file.base.code(), file.head.code()) {
                (None, None) => opens_files || is_named,
                (base, head)
                    if [base, head]
                        .into_iter()
                        .flatten()
                        .any(|code| code.tests().next().is_some()) =>
                {
                    false
                }
                // Helpers that were only added cannot reach an old test, unless they set it up.
                (_, head) => {
                    !LineDiff::of(file.base.text(), file.head.text()).removed.is_empty()
                        || head.is_some_and(|code| code.setups().next().is_some())
                }
            };
            may_be_read.then_some((is_named, !file.base.is_absent()))
        };
        let candidates =
            self.changed_test_files().filter_map(|file| Some((likelihood(file)?, file)));
        candidates.max_by_key(|(likelihood, _)| *likelihood).map(|(_, file)| file)
    }

    /// Whether more differs than names and the signatures of calls.
    fn changed_beyond_names<'a>(
        &'a self,
        old: Declared<'a>,
        new: Declared<'a>,
        gains: &Gains<'a>,
    ) -> bool {
        let diff = self.check_diff(old, new);
        let is_own_snapshot = |finding: Finding| {
            let home = old.file.path.rsplit('/').next().and_then(|file| file.split('.').next());
            finding.file.contains(home.unwrap_or_default())
                || finding.file.contains(old.name().trim_start_matches("test_"))
        };
        !self.keeps_checks(&diff, gains)
            || self.dropped_rows(&diff).iter().any(|row| !gains.has_row(row))
            || diff.has_snapshot && self.changed_snapshots().any(is_own_snapshot)
    }
}

/// Whether the test's names are imported from elsewhere, or the loop around it has other rows.
fn surroundings_differ(old: Declared, new: Declared, reach: &[Declared]) -> bool {
    let used: HashSet<_> = reach.iter().flat_map(|part| part.names()).collect();
    let [before, after] = [old, new].map(|test| {
        let imports = test
            .file
            .imports()
            .iter()
            .filter(|import| import.local.is_empty() || used.contains(import.local.as_str()));
        let rows: Vec<_> = test.rows().into_iter().map(|row| (row.inputs, row.expected)).collect();
        (imports.map(|import| (&import.local, &import.origin)).collect::<HashSet<_>>(), rows)
    });
    before != after
}
