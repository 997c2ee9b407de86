//! Patch coverage: which changed lines a coverage report shows to have run.
//!
//! `output` finds the reports that a command wrote, and each of the `formats` reads one. `paths` says
//! which file a report means by a name. A `record` is what one node's reports say of the changed
//! lines, and `patch` adds such records up and makes the findings.

mod formats;
mod output;
mod patch;
mod paths;
mod record;

pub(crate) use patch::PatchCoverage;
pub(crate) use paths::CommandPlace;
pub(crate) use record::CoverageRecord;
