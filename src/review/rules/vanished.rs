//! `test_weakened`, for tests that were deleted or are newly skipped.

use std::collections::HashSet;

use crate::error::wording::{count, some_of};
use crate::review::code::{Declared, Relation, Skip};
use crate::review::{ChangeSide, Finding, FindingCode, SourceKey, SourceReview};

impl SourceReview<'_> {
    /// Leaves out the tests that a run has `examined`. One whose checks all moved elsewhere was not deleted.
    pub(crate) fn vanished(&self, examined: &HashSet<SourceKey>) -> Vec<Finding> {
        let is_left = |old: &Declared| !examined.contains(&(old.file.path.clone(), old.index));
        let kept = self.kept_tests().filter(|(old, _)| is_left(old));
        let mut findings: Vec<_> = kept.filter_map(|(old, new)| newly_skipped(old, new)).collect();
        let deleted = self.deleted_tests(self.old_tests().filter(is_left));
        for tests in deleted.chunk_by(|a, b| a.file.path == b.file.path) {
            let path = &tests[0].file.path;
            if tests.len() > 1
                && self.catalog.changed_file(path).is_some_and(|file| file.head.is_absent())
            {
                let titles = tests.iter().map(|test| test.title());
                let message = format!(
                    "the file was deleted with {}: {}",
                    count(tests.len(), "test"),
                    some_of(titles.clone())
                );
                findings.push(
                    Finding::new(FindingCode::TestWeakened, path, 1, message).bound_to(titles),
                );
            } else {
                findings.extend(tests.iter().map(|&test| {
                    Finding::about(test, FindingCode::TestWeakened, "it was deleted")
                        .with_diff(test.text(), "")
                }));
            }
        }
        findings.sort();
        findings
    }

    fn deleted_tests<'a>(&'a self, tests: impl Iterator<Item = Declared<'a>>) -> Vec<Declared<'a>> {
        let is_deleted =
            |test: &Declared| self.successor(*test).is_none() && test.skip() != Skip::Always;
        let mut deleted: Vec<_> = tests.filter(is_deleted).collect();
        if !deleted.is_empty() {
            let gains = self.gains(&self.check_diffs());
            deleted.retain(|test| {
                let mut checks = test.assertions(&self.catalog.helpers(ChangeSide::Base));
                checks.retain(|check| check.is_live() && check.relation != Relation::Implicit);
                let has_moved = checks.iter().all(|check| gains.has_check(check))
                    && test.rows().iter().all(|row| gains.has_row(row));
                checks.is_empty() || !has_moved
            });
        }
        deleted
    }
}

fn newly_skipped(old: Declared, new: Declared) -> Option<Finding> {
    let message = match new.skip() {
        now if now <= old.skip() => return None,
        _ if new.is_shadowed() => "a later test of the same name now replaces it",
        Skip::Always => "it is now skipped",
        Skip::Sometimes | Skip::Never => "it now runs only under a condition",
    };
    Some(Finding::about(new, FindingCode::TestWeakened, message).with_diff(old.text(), new.text()))
}
