//! The review of a change's tests, for a terminal and for a CI service.

mod annotations;
mod sarif;
mod terminal;

pub(crate) use annotations::annotations;
pub(crate) use sarif::sarif;
pub(crate) use terminal::{ApprovalState, choose_next_step, list, show, show_coverage};

/// How many findings of a section a terminal lists.
pub(super) const LISTED: usize = 20;
pub(super) const LONGEST_STATEMENT: usize = 400;
