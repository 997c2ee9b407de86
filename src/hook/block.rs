//! Why an agent is sent back.

use std::path::PathBuf;

use serde::{Deserialize, Serialize};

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
    /// Whether the failures are those of an earlier stop on the same files, and nothing ran.
    pub(crate) is_repeated: bool,
}

/// A failure that the baseline is not known to have.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) struct NewFailure {
    pub(crate) report: NodeReport,
    /// That of the report, which is not stored with it.
    pub(crate) excerpt: Option<String>,
    /// Where its commands run.
    pub(crate) directory: PathBuf,
    /// Whether `proofgate exec` runs them as the plan does.
    pub(crate) exec_can_run: bool,
    /// The variables that its command did not get and may have needed.
    pub(crate) withheld: Option<String>,
    /// How it compares with the baseline, unless it simply passed there.
    pub(crate) comparison: Option<String>,
    /// The same fails on the baseline, and `comparison` says why that does not show it to be old.
    pub(crate) may_be_old: bool,
}
