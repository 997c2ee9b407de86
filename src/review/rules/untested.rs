//! `untested_change`: code changed, and no test did.

use std::collections::HashSet;

use crate::error::wording::count;
use crate::review::code::{CodeFile, Declared};
use crate::review::files::ChangedFile;
use crate::review::line_diff::LineDiff;
use crate::review::{Finding, FindingCode, SourceReview};

impl SourceReview<'_> {
    /// One finding for the whole change, at its first edit.
    pub(in crate::review) fn untested_change(&self) -> Option<Finding> {
        if self.catalog.changed.iter().any(ChangedFile::tests_differ) {
            return None;
        }
        self.edited_code("no test did")
    }

    /// The same, if all that the change does to tests is to add those in `not_run`.
    pub(in crate::review) fn untested_beside(
        &self,
        not_run: &HashSet<Declared>,
    ) -> Option<Finding> {
        let adds_no_other = |file: &ChangedFile| {
            let mut tests = file.head.code().into_iter().flat_map(CodeFile::tests);
            self.only_adds_tests(&file.label.path)
                && tests.all(|test| !self.is_new(test) || not_run.contains(&test))
        };
        let mut test_files = self.catalog.changed.iter().filter(|file| file.tests_differ());
        if not_run.is_empty() || !test_files.all(adds_no_other) {
            return None;
        }
        self.edited_code("none of its new tests ran")
    }

    fn edited_code(&self, lack: &str) -> Option<Finding> {
        let changed = &self.catalog.changed;
        let removed = changed.iter().filter(|file| file.head.is_absent());
        let moved: HashSet<_> =
            removed.filter_map(|file| file.base.code()?.product_fingerprint()).collect();
        let is_edited = |file: &&ChangedFile| {
            let fingerprint = file.head.code().map(|code| code.product_fingerprint());
            file.label.is_product()
                && fingerprint.is_some_and(|now| now.is_none_or(|now| !moved.contains(&now)))
                && file.product_differs()
        };
        let edited: Vec<_> = changed.iter().filter(is_edited).collect();
        let (first, others) = edited.split_first()?;
        let message = match others.len() {
            0 => format!("code changed, and {lack}"),
            more => {
                format!("code changed here and in {}, and {lack}", count(more, "more file"))
            }
        };
        let line = LineDiff::of(first.base.text(), first.head.text()).first_line;
        let mut finding =
            Finding::new(FindingCode::UntestedChange, &first.label.name, line, message);
        for file in edited {
            let diff = LineDiff::of(file.base.text(), file.head.text());
            finding = finding
                .bound_to([&file.label.name])
                .bound_to(diff.removed)
                .bound_to(["+"])
                .bound_to(diff.added);
        }
        Some(finding)
    }
}
