//! What `--probe` needs of the old tests: which of them pass on the head's code, and how to run them.

use std::collections::{BTreeMap, HashSet};

use super::lists::TestRecord;
use super::old_files::OldFiles;
use super::outcome::{OldResult, TestOutcome};
use crate::lab::Variant;
use crate::results::TestId;

pub(crate) struct PassingOldTests {
    /// Without the rows of a test whose other rows fail.
    pub(crate) ids: Vec<TestId>,
    /// The head's code with the old tests.
    pub(crate) variant: Variant,
}

impl PassingOldTests {
    pub(super) fn of(files: &OldFiles<'_>, outcomes: &[(TestRecord<'_>, TestOutcome)]) -> Self {
        let records = outcomes.iter().map(|(record, _)| record);
        let (passing, others): (Vec<_>, Vec<_>) =
            records.partition(|it| matches!(it.old, OldResult::Passed | OldResult::SameAsHead));
        let failing = others.iter().filter(|record| record.old != OldResult::Skipped);
        let failing: HashSet<_> = failing.map(|record| record.test.key()).collect();
        let whole = passing.iter().filter(|record| !failing.contains(&record.test.key()));
        Self {
            ids: whole.map(|record| record.test.id.clone()).collect(),
            variant: files.variant(&BTreeMap::new()),
        }
    }
}
