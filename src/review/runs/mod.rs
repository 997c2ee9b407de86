//! The questions that runs of the tests ask of the syntax.

mod doctests;
mod edited_tests;
mod expectation;
mod follows;
mod likeness;
mod lives_on;
mod locate;
mod moves;
mod new_api;
mod not_run;
mod old_test;
mod reach;
mod reported;
mod rewritten;
mod test_files;
mod titles;

pub(crate) use edited_tests::{ChangedTests, EditedTest};
pub(crate) use lives_on::PassingTests;
pub(crate) use moves::RemovalCause;
pub(crate) use old_test::{OldTest, SourceKey};
pub(super) use reach::words;
pub(crate) use rewritten::FileDigests;
#[cfg(test)]
pub(super) use test_files::InlineChange;
pub(super) use titles::{TitleHolders, TitleIndex};
