//! `proofgate replay`: judges merged commits as if each were a pull request under the working plan.

mod dependencies;
mod history;
mod judged;

use std::collections::BTreeSet;
use std::time::Instant;

use crate::change::{Before, Change};
use crate::error::{Code, Error, Problem, Result};
use crate::lab::{DependencyFit, Job, JobKind, Lab, LabSetup, PastCheckout};
use crate::plan::{NodeId, Plan};
use crate::process::{Runner, interrupt};
use crate::proof::{self, Observer, ProofOptions, ProtectedMode, Run};
use crate::store::Store;
use crate::workspace::{Scan, TempFolder, Workspace};
pub(crate) use history::{MergedCommit, merged_commits};
pub(crate) use judged::{CommitOutcome, JudgedCommit};

/// One copy and one store for all commits, so that each one's build and results serve the next.
pub(crate) struct Replay<'a> {
    workspace: &'a Workspace,
    scan: &'a Scan,
    plan: &'a Plan,
    checkout: PastCheckout<'a>,
    store: Store,
    _store_folder: TempFolder,
}

impl<'a> Replay<'a> {
    /// `scan` has the user's files, for which the user's dependencies are taken to be installed.
    pub(crate) fn prepare(
        workspace: &'a Workspace,
        scan: &'a Scan,
        plan: &'a Plan,
    ) -> Result<Self> {
        let store_folder = TempFolder::new()?;
        Ok(Self {
            workspace,
            scan,
            plan,
            checkout: PastCheckout::new(workspace, scan, plan)?,
            store: Store::locate(workspace.root(), Some(&store_folder.path().join("store")))?,
            _store_folder: store_folder,
        })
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
        let Self { workspace, plan, checkout, store, .. } = self;
        // The plan takes the place of whichever one the commit has.
        let place = workspace.tree_path(&plan.path);
        let plan_in = |past: &Workspace| Plan {
            path: place.as_ref().map_or_else(|| plan.path.clone(), |place| past.root().join(place)),
            ..(*plan).clone()
        };
        let install = |past: &Workspace, command: &str| {
            prepare("install", command, past, &plan_in(past), store)
        };
        let past;
        (past, *fit) = checkout.move_to([&merged.commit, &merged.parent], install)?;
        let plan = plan_in(&past);
        if let Some(command) = &plan.scratch.setup
            && let Some(how) = prepare("setup", command, &past, &plan, store)?
        {
            return Err(setup_failed(&how));
        }
        let its_nodes = plan.nodes.keys().filter(|id| !later_nodes.contains(*id)).cloned();
        let options = ProofOptions {
            only: (!later_nodes.is_empty()).then(|| its_nodes.collect()),
            target: Some(merged.parent.to_string()),
            protected: Some(ProtectedMode::Fail),
            plan_has_landed: true,
            use_cache: true,
            ..ProofOptions::default()
        };
        proof::prove(&past, store, &plan, &options, observer)
    }
}

/// Runs a command of `[scratch]`, and says how it failed.
fn prepare(
    name: &str,
    command: &str,
    past: &Workspace,
    plan: &Plan,
    store: &Store,
) -> Result<Option<String>> {
    let scan = store.scan(past)?;
    let lab = Lab::open(LabSetup {
        workspace: past,
        store,
        plan,
        scan: &scan,
        change: None,
        trusts_store: false,
        deadline: None,
        hidden: &[],
    })?;
    let Some(node) = plan.nodes.values().next() else { return Ok(None) };
    let job = Job {
        node,
        command,
        name,
        kind: JobKind::Setup,
        test_files: None,
        time_limit: None,
        quarantine: None,
    };
    Ok(lab.in_place(job, &mut Runner::default())?.failure())
}

fn setup_failed(how: &str) -> Error {
    let message = format!("the scratch setup {how}");
    Problem::new(Code::BaseUnusable, message)
        .hint("see whether `[scratch] setup` suits this commit")
        .into()
}
