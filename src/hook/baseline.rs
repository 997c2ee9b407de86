//! The files and the plan as the agent found them. Taking them runs no proof.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use serde::{Deserialize, Serialize};

use super::duties::Duties;
use super::partial_passes::PartialPasses;
use super::plan_text::PlanText;
use super::surroundings::Surroundings;
use crate::change::protected::{HiddenFiles, hidden_files};
use crate::change::{Before, Change, SnapshotRecord};
use crate::digest::Digest;
use crate::error::Result;
use crate::plan::{NodeId, Plan};
use crate::proof::BaselineResult;
use crate::store::Blobs;
use crate::workspace::{Commit, Scan, Workspace};

/// The files that a stop judges.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub(super) struct WorkState {
    pub(super) tree: Digest,
    /// The plan's file may be ignored, and so outside the tree.
    pub(super) plan: Option<Digest>,
    /// Of the protected files that a `.gitignore` hides, if there are any.
    #[serde(default)]
    hidden: Option<Digest>,
}

impl WorkState {
    pub(super) fn of(workspace: &Workspace, scan: &Scan, plan: Option<&PlanText>) -> Self {
        // Parsing is most of what an unchanged stop could cost, and with nothing ignored nothing is hidden.
        let parsed = plan.filter(|_| !scan.ignored.is_empty()).and_then(|plan| plan.parse().ok());
        let hidden = parsed.map(|plan| hidden_files(workspace, scan, &plan.protect.files));
        Self {
            tree: scan.tree.digest(),
            plan: plan.map(PlanText::digest),
            hidden: hidden.as_ref().and_then(digest_of),
        }
    }

    #[must_use]
    pub(super) fn with_tree(self, tree: Digest) -> Self {
        Self { tree, ..self }
    }
}

fn digest_of(hidden: &HiddenFiles) -> Option<Digest> {
    (!hidden.is_empty()).then(|| Digest::of_json(hidden))
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub(super) struct Baseline {
    pub(super) commit: Option<Commit>,
    /// `None` if the commit stands in for them.
    files: Option<SnapshotRecord>,
    /// The commit is where a work tree left the session's baseline, and so is no guess.
    #[serde(default)]
    is_inherited: bool,
    /// The plan's path, and its digest among the blobs.
    plan: (String, Digest),
    /// The protected files that a `.gitignore` hid.
    pub(super) hidden: HiddenFiles,
    /// `None` if they were not seen.
    surroundings: Option<Surroundings>,
    /// How nodes stand on these files, as far as that has been found out.
    pub(super) standings: BTreeMap<NodeId, BaselineResult>,
    /// The duties that a stop has found met on these files.
    #[serde(default)]
    pub(super) met: Duties,
    /// How a part of a node's tests stands on these files, with the command that runs that part.
    #[serde(default)]
    pub(super) standings_of_parts: BTreeMap<NodeId, (String, BaselineResult)>,
    /// `None` unless stops that ran only related tests have led here.
    #[serde(default)]
    pub(super) partial_passes: Option<PartialPasses>,
    /// The nodes for which a stop's budget did not last, although it did for their related tests.
    #[serde(default)]
    pub(super) too_slow: BTreeSet<NodeId>,
}

impl Baseline {
    pub(super) fn take(
        workspace: &Workspace,
        scan: &Scan,
        plan: &PlanText,
        blobs: &mut Blobs,
    ) -> Result<Self> {
        let protect = plan.parse().map(|plan| plan.protect.files).unwrap_or_default();
        Ok(Self {
            files: Some(SnapshotRecord::take(workspace, scan, &protect, blobs)?),
            hidden: hidden_files(workspace, scan, &protect),
            surroundings: Some(Surroundings::of(workspace, scan)),
            ..Self::of_commit(workspace.head(), plan, blobs)?
        })
    }

    /// The stand-in for a start that was not seen: `commit`, with its plan if it has one.
    pub(super) fn guess(
        workspace: &Workspace,
        commit: Option<&Commit>,
        plan: &PlanText,
        blobs: &mut Blobs,
    ) -> Result<Self> {
        let committed = match (workspace.git(), commit, workspace.tree_path(&plan.path)) {
            (Some(git), Some(commit), Some(path)) => git.show(commit, &path)?,
            _ => None,
        };
        let committed = committed.map(|bytes| PlanText { path: plan.path.clone(), bytes });
        // The commit may hold a link to the plan.
        let committed = committed.filter(|committed| committed.parse().is_ok());
        Self::of_commit(commit, committed.as_ref().unwrap_or(plan), blobs)
    }

    /// This baseline, for a work tree that the session has entered. That lacks the uncommitted files,
    /// so it is the newest commit behind the work tree that cannot be the agent's.
    pub(super) fn for_work_tree(
        &self,
        workspace: &Workspace,
        plan: &PlanText,
        blobs: &mut Blobs,
    ) -> Result<Self> {
        let mut commit = None;
        if let Some((git, head)) = workspace.git().zip(workspace.head()) {
            // Hosts start a work tree from the remote's default branch, which may be ahead.
            for known in self.commit.iter().chain(&git.resolve("refs/remotes/origin/HEAD")?) {
                let Some(shared) = git.merge_base(known, head)? else { continue };
                if commit.as_ref().map_or(Ok(true), |older| git.descends_from(&shared, older))? {
                    commit = Some(shared);
                }
            }
        }
        Ok(Self {
            is_inherited: !self.is_guess(),
            hidden: self.hidden.clone(),
            ..Self::guess(workspace, commit.as_ref(), plan, blobs)?
        })
    }

    fn of_commit(commit: Option<&Commit>, plan: &PlanText, blobs: &mut Blobs) -> Result<Self> {
        Ok(Self {
            commit: commit.cloned(),
            files: None,
            is_inherited: false,
            plan: keep(plan, blobs)?,
            hidden: BTreeMap::new(),
            surroundings: None,
            standings: BTreeMap::new(),
            met: Duties::default(),
            standings_of_parts: BTreeMap::new(),
            partial_passes: None,
            too_slow: BTreeSet::new(),
        })
    }

    /// The earlier baseline that had `files`. Nothing is known of how its nodes stand.
    pub(super) fn earlier(&self, files: &BaselineFiles) -> Self {
        Self {
            commit: files.commit.clone(),
            files: files.snapshot.clone(),
            standings: BTreeMap::new(),
            standings_of_parts: BTreeMap::new(),
            ..self.clone()
        }
    }

    pub(super) fn is_guess(&self) -> bool {
        self.files.is_none() && !self.is_inherited
    }

    pub(super) fn is_at(&self, state: WorkState) -> bool {
        self.files.as_ref().is_some_and(|files| files.tree == state.tree)
            && state.plan == Some(self.plan.1)
            && state.hidden == digest_of(&self.hidden)
    }

    /// `None` if a commit stands in for its files.
    pub(super) fn tree(&self) -> Option<Digest> {
        self.files.as_ref().map(|files| files.tree)
    }

    pub(super) fn changed_surroundings(&self, workspace: &Workspace, scan: &Scan) -> Vec<String> {
        let Some(earlier) = &self.surroundings else { return Vec::new() };
        Surroundings::of(workspace, scan).changed_since(earlier)
    }

    pub(super) fn plan_digest(&self) -> Digest {
        self.plan.1
    }

    /// `None` if the plan had faults, or the store has lost it.
    pub(super) fn plan(&self, blobs: &Blobs) -> Option<Plan> {
        Plan::parse(Path::new(&self.plan.0), &blobs.get(self.plan.1)?).ok()
    }

    /// Judges by `plan` from now on, against the same files.
    pub(super) fn adopt(&mut self, plan: &PlanText, blobs: &mut Blobs) -> Result<()> {
        self.plan = keep(plan, blobs)?;
        self.standings.clear();
        self.standings_of_parts.clear();
        self.too_slow.clear();
        self.met = Duties::default();
        Ok(())
    }

    pub(super) fn files(&self) -> BaselineFiles {
        BaselineFiles { commit: self.commit.clone(), snapshot: self.files.clone() }
    }

    /// What the agent has changed.
    pub(super) fn change<'a>(
        &self,
        workspace: &'a Workspace,
        scan: &'a Scan,
        blobs: Blobs,
    ) -> Result<Change<'a>> {
        let mut change = Change::since(self.files().open(blobs)?, workspace, scan)?;
        if let Before::Nothing = change.before {
            // With no start seen and no commit, no file is known to be the agent's.
            change.files.clear();
        }
        Ok(change)
    }
}

/// What it takes to find a baseline's files again.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub(super) struct BaselineFiles {
    commit: Option<Commit>,
    /// `None` if the commit stands in for it.
    snapshot: Option<SnapshotRecord>,
}

impl BaselineFiles {
    pub(super) fn open(&self, blobs: Blobs) -> Result<Before> {
        Ok(match &self.snapshot {
            Some(snapshot) => Before::Snapshot(snapshot.open(self.commit.clone(), blobs)?),
            None => self.commit.clone().into(),
        })
    }

    /// Whether they are known, and may be other files than `tree`.
    pub(super) fn may_differ_from(&self, tree: Digest) -> bool {
        match &self.snapshot {
            Some(snapshot) => snapshot.tree != tree,
            None => self.commit.is_some(),
        }
    }
}

fn keep(plan: &PlanText, blobs: &mut Blobs) -> Result<(String, Digest)> {
    Ok((plan.path.to_string_lossy().into_owned(), blobs.put(&plan.bytes)?))
}
