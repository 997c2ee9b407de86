//! What a change did to its tests, read from syntax. Nothing here runs a process or opens a file.
//!
//! `reading` parses both sides of the change into `files`, and `catalog` reads other files when a rule needs them.
//! `pairing` finds each old test on the head, `check_diff` says how its checks differ, and
//! `weakening` whether that matters, asking `shortfall`, `other_value` and `other_case` about each
//! pair of checks. `rules` makes findings of all this, and `runs` joins it to the results of runs.

mod alterable;
mod catalog;
mod changed_lines;
mod check_diff;
pub(crate) mod code;
mod files;
mod finding;
mod finding_code;
mod gains;
mod hunks;
mod label;
mod line_diff;
mod looped_checks;
mod lost_arguments;
mod other_case;
mod other_value;
mod pairing;
mod reading;
mod renames;
mod rules;
mod runs;
mod shortfall;
mod sources;
mod subjects;
#[cfg(test)]
mod tests;
mod weakening;

use std::collections::HashSet;
use std::sync::OnceLock;

use catalog::Catalog;
pub(crate) use catalog::ChangeSide;
use files::ChangedFile;
use pairing::Pairing;
use renames::Renames;

pub(crate) use alterable::AlterableFile;
pub(crate) use changed_lines::ChangedLines;
pub(crate) use code::{Pruned, Recording, graft_doctests, graft_tests, missing_names};
pub(crate) use files::NotReviewed;
pub(crate) use finding::Finding;
pub(crate) use finding_code::FindingCode;
pub(crate) use label::conventional_role;
pub(crate) use runs::{
    ChangedTests, EditedTest, FileDigests, OldTest, PassingTests, RemovalCause, SourceKey,
};
pub(crate) use sources::{FileBytes, Link, Sources};
pub(crate) use subjects::{Subject, SubjectAlteration, SubjectFinder, with_recorders};

pub(crate) struct SourceReview<'s> {
    catalog: Catalog<'s>,
    renames: Renames,
    pairing: Pairing,
    /// The names of the changed files that hold tests, and nothing that other files read.
    plain_test_files: OnceLock<HashSet<String>>,
    /// Indexes of the changed files of test data and of helpers.
    changed_support: OnceLock<Vec<usize>>,
    /// The languages in which shared setup code did more than follow the product.
    unfollowed_setup: OnceLock<HashSet<code::Language>>,
}

impl<'s> SourceReview<'s> {
    /// Parses the changed files, on all cores.
    pub(crate) fn of(sources: &'s dyn Sources) -> Self {
        Self::within(reading::ROOM_FOR_CHANGED, sources)
    }

    /// The changed files keep no more than `room` bytes of memory.
    fn within(room: usize, sources: &'s dyn Sources) -> Self {
        let catalog = Catalog::new(sources, room);
        let renames = Renames::of(&catalog.changed);
        let pairing = Pairing::of(&catalog, &renames);
        let (plain_test_files, changed_support, unfollowed_setup) = Default::default();
        Self { catalog, renames, pairing, plain_test_files, changed_support, unfollowed_setup }
    }

    /// All that syntax shows without a run, but for [`Self::vanished`].
    pub(crate) fn findings(&self) -> Vec<Finding> {
        let mut findings = self.weakened();
        findings.extend(self.changed_snapshots());
        findings.extend(self.shared_mocks());
        findings.extend(self.disarmed());
        findings.extend(self.hollow());
        findings.extend(self.in_product_code());
        findings.extend(self.untested_change());
        let mut findings: Vec<_> = findings.into_iter().map(|it| self.bound_to_bytes(it)).collect();
        findings.sort();
        findings
    }

    /// Two bytes that are not text read the same, and an approval of one must not cover the other.
    fn bound_to_bytes(&self, finding: Finding) -> Finding {
        match self.catalog.changed_file(&finding.file) {
            Some(file) if file.has_other_bytes => self.bound_to_content(finding, file),
            _ => finding,
        }
    }

    fn bound_to_content(&self, finding: Finding, file: &ChangedFile) -> Finding {
        let (sources, path) = (self.catalog.sources, &file.label.path);
        let target = sources.head_link(path).and_then(|link| link.target);
        let digests = [path].into_iter().chain(&target).filter_map(|it| sources.head_digest(it));
        finding.bound_to(digests.map(|digest| digest.0))
    }

    /// The files that could not be read, or not all of.
    pub(crate) fn not_reviewed(&self) -> Vec<NotReviewed> {
        let changed = self.catalog.changed.iter().filter_map(ChangedFile::not_reviewed);
        changed.chain(self.catalog.unchanged_left_out()).collect()
    }
}
