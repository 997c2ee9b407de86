//! The predicate of a `run` or a `closeout`.

use std::collections::BTreeMap;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::{PredicateType, Statement, Subject, Tool, Unit};
use crate::coverage::PatchCoverage;
use crate::digest::Digest;
use crate::error::{Code, Diagnostics};
use crate::plan::{NodeId, Plan, Shard};
use crate::process;
use crate::proof::{Approval, NodeReport, Protected, ReviewItem, Run, Verdict};
use crate::workspace::{Base, Commit, Scan, TREE_ALGORITHM, Workspace};

#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) struct RunPredicate {
    pub(crate) tool: Tool,
    pub(crate) command: String,
    /// Whether the command exited 0, which part of a plan or a waiver can be enough for.
    pub(crate) ok: bool,
    pub(crate) started_at: Timestamp,
    pub(crate) finished_at: Timestamp,
    pub(crate) tree: TreeRecord,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) commit: Option<Commit>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) base: Option<Base>,
    pub(crate) plan: PlanRecord,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) shard: Option<Shard>,
    /// How well the platform held on to the commands' descendants.
    pub(crate) containment: String,
    /// How many nodes have each verdict.
    pub(crate) counts: BTreeMap<Verdict, usize>,
    pub(crate) nodes: Vec<NodeReport>,
    /// The files of each node that has `files` and that ran, for drift.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub(crate) units: BTreeMap<NodeId, Unit>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) protected: Option<Protected>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub(crate) review: Vec<ReviewItem>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) coverage: Option<PatchCoverage>,
    /// What a shard was told about the uncovered lines that only all the shards together can show.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) coverage_approval: Option<Approval>,
    /// What a closeout closed.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) workflow: Option<serde_json::Value>,
    #[serde(flatten)]
    pub(crate) diagnostics: Diagnostics,
}

impl RunPredicate {
    /// Whether a file changed under the proofs, so that no pass can be tied to the tree.
    pub(crate) fn tree_moved(&self) -> bool {
        self.diagnostics.problems.iter().any(|problem| problem.code == Code::TreeChanged)
    }

    /// When its oldest proof ran, which for a reused pass is before the run itself.
    pub(crate) fn proved_at(&self) -> Timestamp {
        let reused = self.nodes.iter().filter(|node| node.reused).flat_map(|node| &node.commands);
        reused.map(|command| command.started_at).fold(self.finished_at, Timestamp::min)
    }
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) struct TreeRecord {
    pub(crate) algorithm: String,
    pub(crate) sha256: Digest,
    pub(crate) files: usize,
    /// The digest once the commands had run, if it differed.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) after: Option<Digest>,
    /// The `.gitignore` files that took effect and that git does not track.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub(crate) untracked_ignore_files: Vec<String>,
    /// The linked work trees below the root that no `.gitignore` excludes. They are no part of the tree.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub(crate) work_trees: Vec<String>,
    /// The command's own files and folders, which are no part of the tree unless git tracks them.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub(crate) left_out: Vec<String>,
    /// The files that a sandbox hid from the commands. The digest has them as they are committed.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub(crate) masked: Vec<String>,
}

impl TreeRecord {
    pub(crate) fn of(scan: &Scan) -> Self {
        let masked = scan.tree.entries().iter().filter(|entry| entry.is_masked);
        Self {
            algorithm: TREE_ALGORITHM.to_owned(),
            sha256: scan.tree.digest(),
            files: scan.tree.entries().len(),
            after: None,
            untracked_ignore_files: scan
                .untracked_ignore_files
                .iter()
                .map(ToString::to_string)
                .collect(),
            work_trees: scan.work_trees.iter().map(ToString::to_string).collect(),
            left_out: Vec::new(),
            masked: masked.map(|entry| entry.path.to_string()).collect(),
        }
    }
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) struct PlanRecord {
    /// From the root, or only the file's name if it lies elsewhere.
    pub(crate) file: String,
    pub(crate) sha256: Digest,
    /// All its nodes, whether or not this run had them.
    pub(crate) nodes: Vec<NodeId>,
}

impl Statement<RunPredicate> {
    pub(crate) fn of_run(command: &str, run: &Run, plan: &Plan, workspace: &Workspace) -> Self {
        let tree = run.scan.tree.digest();
        let name = || plan.path.file_name().unwrap_or_default().to_string_lossy().into_owned();
        let ran = run.nodes.iter().filter(|it| !it.commands.is_empty() && it.part.is_none());
        let ran = ran.filter_map(|report| plan.nodes.get(&report.id));
        let predicate = RunPredicate {
            tool: Tool::current(),
            command: command.to_owned(),
            ok: run.exit().status() == 0,
            started_at: run.started_at,
            finished_at: run.finished_at,
            tree: TreeRecord {
                after: Some(run.tree_after).filter(|after| *after != tree),
                left_out: workspace.left_out().iter().map(ToString::to_string).collect(),
                ..TreeRecord::of(&run.scan)
            },
            commit: run.commit.clone(),
            base: run.base.clone(),
            plan: PlanRecord {
                file: workspace.tree_path(&plan.path).map_or_else(name, |path| path.to_string()),
                sha256: plan.digest,
                nodes: plan.nodes.keys().cloned().collect(),
            },
            shard: None,
            containment: process::containment().to_owned(),
            counts: run.counts(),
            nodes: run.nodes.clone(),
            units: super::units(ran, workspace.root(), &run.scan.tree),
            protected: run.protected.clone(),
            review: run.review.items.clone(),
            coverage: run.review.coverage.clone(),
            coverage_approval: run.coverage_approval.clone(),
            workflow: None,
            diagnostics: run.diagnostics.clone(),
        };
        let predicate_type =
            if run.proves_whole(plan) { PredicateType::Proved } else { PredicateType::Report };
        Self::new(predicate_type, vec![Subject::tree(tree)], predicate)
    }
}
