//! Why an agent is sent back.

use std::path::PathBuf;

use crate::proof::{NodeReport, ReviewItem};

/// Why the agent must go on.
#[derive(Debug)]
pub(crate) struct Block {
    pub(crate) failures: Vec<NewFailure>,
    pub(crate) rule_changes: Vec<String>,
    /// The findings about the tests that the agent is asked to undo.
    pub(crate) questioned: Vec<ReviewItem>,
    /// Whether the next stop will be let through, whatever it finds.
    pub(crate) is_last: bool,
}

/// A failure that the baseline is not known to have.
#[derive(Debug)]
pub(crate) struct NewFailure {
    pub(crate) report: NodeReport,
    /// Where its commands run.
    pub(crate) directory: PathBuf,
    /// Whether `proofgate exec` runs them as the plan does.
    pub(crate) exec_can_run: bool,
    /// The variables that its command did not get and may have needed.
    pub(crate) withheld: Option<String>,
    /// How it compares with the baseline, unless it simply passed there.
    pub(crate) comparison: Option<String>,
}
