//! Proves a past commit, in a confined copy that stands in for the root.

use std::path::PathBuf;

use super::{Observer, ProofOptions, Run, prove};
use crate::error::{Code, Problem, Result};
use crate::lab::{DependencyFit, Job, JobKind, Lab, LabSetup, PastCheckout};
use crate::plan::Plan;
use crate::process::Runner;
use crate::store::Store;
use crate::workspace::{Commit, Scan, TempFolder, Workspace};

/// One copy and one store for all commits, so that each one's build and results serve the next.
pub(crate) struct PastProver<'a> {
    workspace: &'a Workspace,
    plan: &'a Plan,
    /// Files, such as keys, that an isolated node must not see.
    hidden: &'a [PathBuf],
    checkout: PastCheckout<'a>,
    store: Store,
    _store_folder: TempFolder,
}

impl<'a> PastProver<'a> {
    /// `scan` has the user's files, for which the user's dependencies are taken to be installed.
    pub(crate) fn new(
        workspace: &'a Workspace,
        scan: &'a Scan,
        plan: &'a Plan,
        hidden: &'a [PathBuf],
    ) -> Result<Self> {
        let store_folder = TempFolder::new()?;
        Ok(Self {
            workspace,
            plan,
            hidden,
            checkout: PastCheckout::new(workspace, scan, plan)?,
            store: Store::locate(workspace.root(), Some(&store_folder.path().join("store")))?,
            _store_folder: store_folder,
        })
    }

    /// Makes the copy hold `commit`, ready for a comparison with `parent`.
    pub(crate) fn move_to(
        &mut self,
        [commit, parent]: [&Commit; 2],
    ) -> Result<(Workspace, DependencyFit)> {
        let Self { workspace, plan, hidden, checkout, store, .. } = self;
        checkout.move_to([commit, parent], |past, command| {
            prepare("install", command, past, &placed_in(past, workspace, plan), store, hidden)
        })
    }

    /// Runs `[scratch] setup`, which the commands of a node may need.
    pub(crate) fn set_up(&self, past: &Workspace) -> Result<()> {
        let Some(command) = &self.plan.scratch.setup else { return Ok(()) };
        let plan = placed_in(past, self.workspace, self.plan);
        match prepare("setup", command, past, &plan, &self.store, self.hidden)? {
            None => Ok(()),
            Some(how) => Err(Problem::new(Code::BaseUnusable, format!("the scratch setup {how}"))
                .hint("see whether `[scratch] setup` suits this commit")
                .into()),
        }
    }

    /// `plan` takes the place of whichever one the commit has.
    pub(crate) fn prove(
        &self,
        past: &Workspace,
        plan: &Plan,
        options: ProofOptions,
        observer: Observer<'_>,
    ) -> Result<Run> {
        let options = ProofOptions { hidden: self.hidden.to_vec(), use_cache: true, ..options };
        prove(past, &self.store, &placed_in(past, self.workspace, plan), &options, observer)
    }
}

fn placed_in(past: &Workspace, workspace: &Workspace, plan: &Plan) -> Plan {
    let place = workspace.tree_path(&plan.path);
    Plan {
        path: place.map_or_else(|| plan.path.clone(), |place| past.root().join(place)),
        ..plan.clone()
    }
}

/// Runs a command of `[scratch]`, and says how it failed.
fn prepare(
    name: &str,
    command: &str,
    past: &Workspace,
    plan: &Plan,
    store: &Store,
    hidden: &[PathBuf],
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
        hidden,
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
