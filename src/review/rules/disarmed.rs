//! `test_weakened`, for new code that keeps whole files of tests from failing.

use crate::review::code::DisarmingKind;
use crate::review::files::ChangedFile;
use crate::review::line_diff::without;
use crate::review::{ChangeSide, Finding, FindingCode, SourceReview};
use crate::workspace::parallel;

impl SourceReview<'_> {
    pub(in crate::review) fn disarmed(&self) -> Vec<Finding> {
        parallel::map_all(&self.catalog.changed, || (), |(), file| self.disarmed_by(file)).concat()
    }

    fn disarmed_by(&self, file: &ChangedFile) -> Vec<Finding> {
        let Some(head) = file.head.code() else { return Vec::new() };
        let mut now = head.disarmings(&self.catalog.helpers(ChangeSide::Head));
        // A script that tests start as a child process may end as it likes.
        now.retain(|found| found.kind != DisarmingKind::ForcedPass || is_run_with_tests(file));
        if now.is_empty() {
            return Vec::new();
        }
        let helpers = self.catalog.helpers(ChangeSide::Base);
        let before = file.base.code().into_iter().flat_map(|base| base.disarmings(&helpers));
        let new = without(now, before.map(|old| old.kind), |found| found.kind);
        let findings = new.into_iter().map(|found| {
            let message = match found.kind {
                DisarmingKind::IdleCheck(name) => {
                    format!("new code replaces the check `{name}` with one that cannot fail")
                }
                DisarmingKind::ForcedPass => {
                    "new setup code ends the run as passed, whatever its tests did".to_owned()
                }
            };
            Finding::new(FindingCode::TestWeakened, &head.path, found.line, message)
                .with_diff("", found.text)
        });
        findings.collect()
    }
}

fn is_run_with_tests(file: &ChangedFile) -> bool {
    file.label.language.is_some_and(|language| language.names_test_file(&file.label.name))
}
