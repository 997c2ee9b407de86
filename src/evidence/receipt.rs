//! The predicate of an accepted claim.

use std::path::Path;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::{ChangedTest, CommandLine, Execution, ExecutionId, Mode, SealedFile, SessionId};
use crate::digest::Digest;
use crate::error::Problem;
use crate::plan::NodeId;
use crate::proof::{Protected, ReviewItem};
use crate::receipt::{PredicateType, Statement, Subject, Tool, TreeRecord};
use crate::results::Counts;
use crate::workspace::{Base, Commit, Tree};

/// Only the verifier makes one, and only of a claim without problems.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) struct ClaimPredicate {
    pub(crate) tool: Tool,
    pub(crate) mode: Mode,
    pub(crate) finished_at: Timestamp,
    /// Whether the verifier ran the tests itself, or took the ledger's word.
    pub(crate) rerun: bool,
    pub(crate) tree: TreeRecord,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) commit: Option<Commit>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) base: Option<Base>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) session: Option<SessionId>,
    /// Of the claim's text.
    pub(crate) claim_sha256: Digest,
    pub(crate) architecture_summary: String,
    /// The source files and the entry points, sorted by path.
    pub(crate) files: Vec<SealedFile>,
    pub(crate) entry_points: Vec<String>,
    /// The languages of the entry points that were not parsed.
    pub(crate) unchecked: Vec<String>,
    pub(crate) test_evidence: Vec<CitedRun>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub(crate) review: Vec<ReviewItem>,
    /// The findings that a reviewer has allowed.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) protected: Option<Protected>,
    /// The tests that the claim admits to fail.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub(crate) known_failures: Vec<String>,
    /// The tests that the claim admits to have changed.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub(crate) changed_tests: Vec<ChangedTest>,
    pub(crate) warnings: Vec<Problem>,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) struct CitedRun {
    pub(crate) command: CommandLine,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) execution_id: Option<ExecutionId>,
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub(crate) cwd: String,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) node: Option<NodeId>,
    pub(crate) finished_at: Timestamp,
    pub(crate) tests: Counts,
}

impl CitedRun {
    pub(super) fn of(execution: &Execution, id: Option<&ExecutionId>) -> Self {
        Self {
            command: execution.command.clone(),
            execution_id: id.cloned(),
            cwd: execution.cwd.clone(),
            node: execution.node.clone(),
            finished_at: execution.finished_at,
            tests: execution.tests.counts,
        }
    }
}

impl ClaimPredicate {
    pub(crate) fn statement(&self) -> Statement<&Self> {
        let files =
            self.files.iter().filter_map(|file| Some(Subject::new(&file.path, file.sha256?)));
        let subjects = [Subject::tree(self.tree.sha256)].into_iter().chain(files).collect();
        Statement::new(PredicateType::Claim, subjects, self)
    }

    /// The sealed files that have changed, gone or come back since. Any of them ends the acceptance.
    pub(crate) fn broken_seals(&self, root: &Path, tree: &Tree) -> Vec<&str> {
        let broken = self.files.iter().filter(|file| !file.is_intact(root, tree));
        broken.map(|file| file.path.as_str()).collect()
    }
}
