//! `proofgate replay`: judges merged commits as if each were a pull request under the working plan.

mod dependencies;
mod history;
mod judged;

use std::collections::BTreeSet;
use std::time::Instant;

use crate::change::{Before, Change};
use crate::error::Result;
use crate::lab::DependencyFit;
use crate::plan::{NodeId, Plan};
use crate::process::interrupt;
use crate::proof::{Observer, PastProver, ProofOptions, ProtectedMode, Run};
use crate::workspace::{Scan, Workspace};
pub(crate) use history::{MergedCommit, merged_commits};
pub(crate) use judged::{CommitOutcome, JudgedCommit};

pub(crate) struct Replay<'a> {
    workspace: &'a Workspace,
    scan: &'a Scan,
    plan: &'a Plan,
    prover: PastProver<'a>,
}

impl<'a> Replay<'a> {
    /// `scan` has the user's files, for which the user's dependencies are taken to be installed.
    pub(crate) fn prepare(
        workspace: &'a Workspace,
        scan: &'a Scan,
        plan: &'a Plan,
    ) -> Result<Self> {
        Ok(Self { workspace, scan, plan, prover: PastProver::new(workspace, scan, plan, &[])? })
    }

    /// Only an interrupt is an error: whatever else goes wrong leaves the commit unverified.
    pub(crate) fn judge(
        &mut self,
        merged: MergedCommit,
        observer: Observer<'_>,
    ) -> Result<JudgedCommit> {
        let started = Instant::now();
        let mut fit = DependencyFit::default();
        let later_nodes = self.nodes_from_after(&merged).unwrap_or_default();
        let run = self.prove(&merged, &later_nodes, &mut fit, observer);
        interrupt::check()?;
        let run = run.map_err(|error| error.problems());
        let fetched = dependencies::fetched_by_the_run(self.workspace, self.scan, &merged.commit);
        let judged =
            JudgedCommit::new(merged, run, fit, fetched.unwrap_or_default(), started.elapsed());
        Ok(JudgedCommit { later_nodes, ..judged })
    }

    /// The nodes whose folder neither the commit nor its parent has. None, if no node would be left.
    fn nodes_from_after(&self, merged: &MergedCommit) -> Result<BTreeSet<NodeId>> {
        let mut later: Vec<_> = self.plan.nodes.values().collect();
        for commit in [&merged.commit, &merged.parent] {
            let since = Change::since(Before::Commit(commit.clone()), self.workspace, self.scan)?;
            later.retain(|node| since.adds_the_folder(node.cwd.as_str()));
        }
        if later.len() == self.plan.nodes.len() {
            later.clear();
        }
        Ok(later.into_iter().map(|node| node.id.clone()).collect())
    }

    /// Sets `fit` even if the run then ends in an error.
    fn prove(
        &mut self,
        merged: &MergedCommit,
        later_nodes: &BTreeSet<NodeId>,
        fit: &mut DependencyFit,
        observer: Observer<'_>,
    ) -> Result<Run> {
        let Self { plan, prover, .. } = self;
        let past;
        (past, *fit) = prover.move_to([&merged.commit, &merged.parent])?;
        prover.set_up(&past)?;
        let its_nodes = plan.nodes.keys().filter(|id| !later_nodes.contains(*id)).cloned();
        let options = ProofOptions {
            only: (!later_nodes.is_empty()).then(|| its_nodes.collect()),
            target: Some(merged.parent.to_string()),
            protected: Some(ProtectedMode::Fail),
            plan_has_landed: true,
            ..ProofOptions::default()
        };
        prover.prove(&past, plan, options, observer)
    }
}
