//! What a change did to its tests, read from syntax. Nothing here runs a process or opens a file.
//!
//! `files` parses both sides of the change, and `catalog` reads other files when a rule needs them.
//! `pairing` finds each old test on the head, `check_diff` says how its checks differ, and
//! `weakening` whether that matters, asking `shortfall`, `other_value` and `other_case` about each
//! pair of checks. `rules` makes findings of all this, and `runs` joins it to the results of runs.

mod alterable;
mod catalog;
mod check_diff;
pub(crate) mod code;
mod files;
mod finding;
mod finding_code;
mod gains;
mod hunks;
mod label;
mod line_diff;
mod other_case;
mod other_value;
mod pairing;
mod renames;
mod rules;
mod runs;
mod shortfall;
mod sources;
#[cfg(test)]
mod tests;
mod weakening;

use catalog::{Catalog, ChangeSide};
use files::ChangedFile;
use pairing::Pairing;
use renames::Renames;

pub(crate) use alterable::AlterableFile;
pub(crate) use code::{Pruned, graft_tests, missing_names};
pub(crate) use files::NotReviewed;
pub(crate) use label::conventional_role;
pub(crate) use finding::Finding;
pub(crate) use finding_code::FindingCode;
pub(crate) use runs::{OldFailure, RemovalCause};
pub(crate) use sources::{FileBytes, Sources};

pub(crate) struct SourceReview<'s> {
    catalog: Catalog<'s>,
    renames: Renames,
    pairing: Pairing,
}

impl<'s> SourceReview<'s> {
    /// Parses the changed files, on all cores.
    pub(crate) fn of(sources: &'s dyn Sources) -> Self {
        let catalog = Catalog::new(sources);
        let renames = Renames::of(&catalog.changed);
        let pairing = Pairing::of(&catalog, &renames);
        Self { catalog, renames, pairing }
    }

    /// All that syntax shows without a run, but for [`Self::vanished`].
    pub(crate) fn findings(&self) -> Vec<Finding> {
        let mut findings = self.weakened();
        findings.extend(self.changed_snapshots());
        findings.extend(self.shared_mocks());
        findings.extend(self.disarmed());
        findings.extend(self.hollow());
        findings.extend(self.special_cased());
        findings.extend(self.remarks());
        findings.extend(self.untested_change());
        findings.sort();
        findings
    }

    /// The changed files that could not be read, or not all of.
    pub(crate) fn not_reviewed(&self) -> Vec<NotReviewed> {
        self.catalog.changed.iter().filter_map(ChangedFile::not_reviewed).collect()
    }
}
