//! The findings that need no run, one file for each.

mod constant_answers;
mod disarmed;
mod hollow;
mod listed_members;
mod remarks;
mod shared_mocks;
mod short_parts;
mod snapshots;
mod special_cased;
mod test_cases;
mod test_tools;
mod unreadable;
mod untested;
mod vanished;
mod weakened;

use std::cell::LazyCell;
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher, Hash};

use remarks::Remarks;
use special_cased::SpecialCases;

use super::{Finding, FindingCode, SourceReview};
use crate::review::code::Declared;

impl SourceReview<'_> {
    /// These rules take the files in batches, so that no amount of other changes hides one.
    pub(super) fn in_product_code(&self) -> Vec<Finding> {
        let (mut special_cases, mut remarks) = (SpecialCases::new(self), Remarks::default());
        let (mut findings, removed) = (Vec::new(), LazyCell::new(|| self.removed_product_files()));
        self.catalog.visit_product(|files| {
            special_cases.search(files);
            findings.extend(self.constant_answers(files));
            for file in files {
                remarks.add(file, self);
                findings.extend(self.unreadable(file, |digest| removed.contains(digest)));
            }
        });
        findings.extend(special_cases.findings());
        findings.extend(remarks.findings());
        findings
    }
}

/// Stands for a value in a set that outlives the value's file.
fn key_of(value: impl Hash) -> u64 {
    BuildHasherDefault::<DefaultHasher>::new().hash_one(value)
}

impl Finding {
    pub(super) fn about(test: Declared, code: FindingCode, message: impl Into<String>) -> Self {
        Self::new(code, &test.file.path, test.line(), message).in_test(test.title())
    }
}
