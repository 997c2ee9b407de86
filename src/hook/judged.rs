//! What the last stop found, so that another stop on the same files runs nothing.
//!
//! A stop that found nothing broken needs no such record, since the baseline moves to its files.

use std::collections::BTreeSet;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::MetadataExt;
use std::path::Path;

use serde::{Deserialize, Serialize};

use super::baseline::WorkState;
use super::checkout::Checkout;
use super::decision::StopFindings;
use super::plan_text::PlanText;
use super::surroundings::Surroundings;
use crate::digest::{Digest, Hasher};
use crate::error::{Problem, Result};
use crate::plan::NodeId;
use crate::workspace::Scan;

/// How many ignored files are looked at. A build folder can hold millions.
const MAX_STAMPED: usize = 300_000;
/// The ends of the names of ignored paths that any run of the tests writes, and that mend no failure.
const BYPRODUCTS: [&str; 6] = ["__pycache__", "_cache", ".cache", ".log", ".coverage", ".DS_Store"];
const FULL_DISK: [&str; 3] = ["No space left on device", "Disk quota exceeded", "ENOSPC"];

/// The work that a stop is asked about.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub(super) struct StoppedWork {
    pub(super) state: WorkState,
    /// The nodes that the session has begun.
    pub(super) started: BTreeSet<NodeId>,
    pub(super) owes_a_task: bool,
}

#[derive(Debug, Serialize, Deserialize)]
pub(super) struct Judged {
    pub(super) work: StoppedWork,
    surroundings: Surroundings,
    /// If something failed, the digest of all else that may mend it.
    circumstances: Option<Digest>,
    pub(super) findings: StopFindings,
    /// What the person was told, once the agent was let go.
    pub(super) released: Option<Problem>,
}

/// Where and on which files a stop is judged.
#[derive(Clone, Copy)]
pub(super) struct StopInputs<'a> {
    pub(super) checkout: &'a Checkout,
    pub(super) scan: &'a Scan,
    pub(super) plan: Option<&'a PlanText>,
}

impl Judged {
    /// `None` if a full disk had a part in the `findings`: they must not outlast it.
    pub(super) fn new(
        work: StoppedWork,
        findings: StopFindings,
        inputs: StopInputs<'_>,
    ) -> Option<Self> {
        let said = serde_json::to_string(&findings).ok()?;
        if FULL_DISK.iter().any(|words| said.contains(words)) {
            return None;
        }
        let circumstances = if findings.has_a_failure() {
            // The proofs may have made ignored files.
            let scan = inputs.checkout.store.scan(&inputs.checkout.workspace).ok()?;
            Some(StopInputs { scan: &scan, ..inputs }.circumstances().ok()?)
        } else {
            None
        };
        let surroundings = Surroundings::of(&inputs.checkout.workspace, inputs.scan);
        Some(Self { work, surroundings, circumstances, findings, released: None })
    }

    /// Whether the proofs would find the same, as far as files can tell.
    pub(super) fn holds_for(&self, work: &StoppedWork, inputs: StopInputs<'_>) -> bool {
        let surroundings = || Surroundings::of(&inputs.checkout.workspace, inputs.scan);
        self.work == *work
            && surroundings().changed_since(&self.surroundings).is_empty()
            && self.circumstances.is_none_or(|then| inputs.circumstances().ok() == Some(then))
    }
}

impl StopInputs<'_> {
    /// Ignored files, installed packages, the nodes' variables, git's state, and files beside the root.
    ///
    /// No file shows that a database was started. So any new record of `exec` or `run` counts too.
    fn circumstances(self) -> Result<Digest> {
        let Checkout { workspace, store, .. } = self.checkout;
        let mut hasher = Hasher::default();
        hasher.field(Digest::of_json(&Surroundings::of(workspace, self.scan)).0);
        let plan = self.plan.and_then(|plan| plan.parse().ok());
        for node in plan.iter().flat_map(|plan| plan.nodes.values()) {
            for (name, value) in node.env.environment().iter() {
                hasher.field(name.as_bytes());
                hasher.field(value.as_bytes());
            }
        }
        let mut paths = vec![store.path().join("ledger")];
        paths.extend(store.receipts().into_iter().next());
        if let Some((git, head)) = workspace.git().zip(workspace.head()) {
            hasher.field(head.as_str());
            hasher.field(git.run(["ls-files", "-z", "--stage"])?);
            let outside = workspace.changes_outside(head)?;
            paths.extend(outside.iter().map(|path| workspace.top_level().join(path)));
        }
        paths.extend(self.scan.ignored.iter().map(|path| workspace.root().join(path)));
        let entries = paths.iter().flat_map(|top| {
            walkdir::WalkDir::new(top)
                .into_iter()
                .filter_entry(|it| !is_beside_the_point(it))
                .flatten()
        });
        for file in entries.filter(|entry| !entry.file_type().is_dir()).take(MAX_STAMPED) {
            let Ok(status) = file.metadata() else { continue };
            hasher.field(file.path().as_os_str().as_bytes());
            // Not ctime, which a hard link from a copy changes.
            let stamp =
                (status.ino(), status.len(), status.mode(), status.mtime(), status.mtime_nsec());
            hasher.field(format!("{stamp:?}"));
        }
        Ok(hasher.finish())
    }
}

fn is_beside_the_point(entry: &walkdir::DirEntry) -> bool {
    let name = entry.file_name().as_bytes();
    let is_checkout = |folder: &Path| folder.join(".git").exists();
    BYPRODUCTS.iter().any(|end| name.ends_with(end.as_bytes()))
        || entry.file_type().is_dir() && is_checkout(entry.path())
}
