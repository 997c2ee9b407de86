//! The questions that runs of the tests ask of the syntax.

mod likeness;
mod locate;
mod moves;
mod new_api;
mod not_run;
mod reach;
mod rewritten;
mod test_files;
mod titles;

pub(crate) use moves::RemovalCause;
pub(crate) use rewritten::OldFailure;
#[cfg(test)]
pub(super) use test_files::InlineChange;
pub(super) use titles::{TitleHolders, TitleIndex};
