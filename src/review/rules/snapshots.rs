//! `test_weakened`, for stored output that now holds another value.

use crate::review::code::{Assertion, Literal, literals};
use crate::review::files::ChangedFile;
use crate::review::label::is_snapshot;
use crate::review::line_diff::LineDiff;
use crate::review::{Finding, FindingCode, SourceReview};

/// The most changed files of data for which the tests are searched, which keeps the review linear.
const MAX_SOUGHT_FILES: usize = 32;
/// Lines of a snapshot that say where it was made, not what it holds.
const SNAPSHOT_HEADERS: [&str; 5] =
    ["source:", "expression:", "assertion_line:", "snapshot_kind:", "// "];

impl SourceReview<'_> {
    pub(in crate::review) fn changed_snapshots(&self) -> impl Iterator<Item = Finding> {
        let data = self.catalog.changed.iter().filter(|file| {
            file.label.language.is_none() && !file.base.is_absent() && !file.head.is_absent()
        });
        let (named, others): (Vec<_>, Vec<_>) =
            data.partition(|file| is_snapshot(&file.label.name));
        let sought = others.into_iter().take(MAX_SOUGHT_FILES);
        let snapshots =
            named.into_iter().chain(sought.filter(|file| self.is_expected_by_a_test(file)));
        snapshots.filter_map(|file| {
            let diff = LineDiff::of(file.base.text(), file.head.text());
            let is_content = |line: &&str| {
                !SNAPSHOT_HEADERS.iter().any(|header| line.starts_with(header))
                    && !line.starts_with("exports[")
            };
            let is_one_line = |line: &&str| line.starts_with("exports[") && line.ends_with("`;");
            let holds_value =
                |lines: &[&str]| lines.iter().any(|line| is_content(line) || is_one_line(line));
            (holds_value(&diff.removed) && holds_value(&diff.added)).then(|| {
                let message = "the snapshot holds another expected value";
                Finding::new(FindingCode::TestWeakened, &file.label.name, diff.first_line, message)
                    .with_edit(&diff.removed, &diff.added)
            })
        })
    }

    /// Whether the expected value of an old test's check is read from the file.
    fn is_expected_by_a_test(&self, file: &ChangedFile) -> bool {
        let name = file.label.name.rsplit('/').next().unwrap_or_default();
        let is_path =
            |value: &Literal| matches!(value, Literal::Text(path) if path.ends_with(name));
        let reads_it = |check: &Assertion| {
            literals(&check.expected).into_iter().any(is_path)
                && !literals(&check.subject).into_iter().any(is_path)
        };
        self.old_tests_with_check(name, reads_it).next().is_some()
    }
}
