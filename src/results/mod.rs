//! What a test run really did, read from the runner's own output and its report.
//!
//! Bytes become `lines`; `tasks` sorts them by the package that printed them; each of the `formats`
//! turns lines into suites; `sessions` decides which suites were real and which were only printed by
//! a test; `merge` lays the `reports` over them.

mod cause;
mod compare;
mod excerpt;
mod formats;
mod id;
mod lines;
mod merge;
mod messages;
mod reader;
mod reports;
mod runner;
mod sessions;
mod suite;
mod summary;
mod tasks;
#[cfg(test)]
mod tests;

pub(crate) use cause::{failure_cause, is_about_a_pass};
pub(crate) use compare::{Comparison, compare};
pub(crate) use excerpt::failure_excerpt;
pub(crate) use id::{TestId, wildcard};
pub(crate) use reader::Reader;
pub(crate) use runner::TestRunner;
pub(crate) use summary::{Counts, Gap, Outcome, Results, Status, Test};
