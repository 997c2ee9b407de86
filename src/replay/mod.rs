//! `proofgate replay`: judges merged commits as if each were a pull request under the working plan.

mod dependencies;
mod history;
mod judged;

use std::time::Instant;

use crate::digest::Digest;
use crate::error::wording::some_of;
use crate::error::{Code, Error, Problem, Result};
use crate::lab::{Job, JobKind, Lab, LabSetup, PastCheckout, Trial};
use crate::plan::Plan;
use crate::process::{Runner, interrupt};
use crate::proof::{self, Observer, ProofOptions, ProtectedMode, Run};
use crate::store::Store;
use crate::workspace::{Commit, Git, Scan, TempFolder, TreePath, Workspace};
use dependencies::DependencyFit;
pub(crate) use history::{MergedCommit, merged_commits};
pub(crate) use judged::{CommitOutcome, JudgedCommit};

/// One copy and one store for all commits, so that each one's build and results serve the next.
pub(crate) struct Replay<'a> {
    workspace: &'a Workspace,
    git: &'a Git,
    scan: &'a Scan,
    plan: &'a Plan,
    checkout: PastCheckout<'a>,
    store: Store,
    /// The manifests for which the copy's dependencies were installed, if that is known.
    installed_for: Option<Digest>,
    _store_folder: TempFolder,
}

impl<'a> Replay<'a> {
    /// `scan` has the user's files, for which the user's dependencies are taken to be installed.
    pub(crate) fn prepare(
        workspace: &'a Workspace,
        scan: &'a Scan,
        plan: &'a Plan,
    ) -> Result<Self> {
        interrupt::install();
        let git = history::git_of(workspace)?;
        let store_folder = TempFolder::new()?;
        Ok(Self {
            workspace,
            git,
            scan,
            plan,
            checkout: PastCheckout::new(workspace, git, scan, &plan.scratch)?,
            store: Store::locate(workspace.root(), Some(&store_folder.path().join("store")))?,
            installed_for: Some(dependencies::manifests(plan, &scan.tree)),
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
        let run = self.prove(&merged, &mut fit, observer);
        interrupt::check()?;
        let run = run.map_err(|error| error.problems());
        Ok(JudgedCommit::new(merged, run, fit, started.elapsed()))
    }

    /// Sets `fit` even if the run then ends in an error.
    fn prove(
        &mut self,
        merged: &MergedCommit,
        fit: &mut DependencyFit,
        observer: Observer<'_>,
    ) -> Result<Run> {
        let past = self.checkout.move_to(&merged.commit)?;
        // The plan takes the place of whichever one the commit has.
        let place = self.workspace.tree_path(&self.plan.path);
        let path = place.map_or_else(|| self.plan.path.clone(), |place| past.root().join(place));
        let plan = Plan { path, ..self.plan.clone() };

        *fit = self.make_ready(&past, &plan, &merged.commit)?;
        let options = ProofOptions {
            target: Some(merged.parent.to_string()),
            protected: Some(ProtectedMode::Fail),
            plan_has_landed: true,
            use_cache: true,
            ..ProofOptions::default()
        };
        let prove = || proof::prove(&past, &self.store, &plan, &options, observer);
        let (run, opened) = self.checkout.watching([&merged.commit, &merged.parent], prove)?;
        if opened.is_empty() { run } else { Err(read_the_checkout(&opened)) }
    }

    /// Runs the commands of `[scratch]`.
    fn make_ready(
        &mut self,
        past: &Workspace,
        plan: &Plan,
        commit: &Commit,
    ) -> Result<DependencyFit> {
        let scan = self.store.scan(past)?;
        let lab = Lab::open(LabSetup {
            workspace: past,
            store: &self.store,
            plan,
            scan: &scan,
            change: None,
            trusts_store: false,
            deadline: None,
            hidden: &[],
        })?;
        let Some(node) = plan.nodes.values().next() else { return Ok(DependencyFit::default()) };
        let run = |name, command| {
            let job = Job {
                node,
                command,
                name,
                kind: JobKind::Setup,
                test_files: None,
                time_limit: None,
                quarantine: None,
            };
            lab.in_place(job, &mut Runner::default())
        };

        let mut unfit = dependencies::differing(self.workspace, self.git, self.scan, commit)?;
        let names_others = !unfit.is_empty();
        if let Some(install) = &plan.scratch.install
            && self.checkout.owns_dependencies()
        {
            let wanted = Some(dependencies::manifests(plan, &scan.tree));
            if self.installed_for != wanted {
                let has_worked = run("install", &install.run)?.ending.is_success();
                self.installed_for = wanted.filter(|_| has_worked);
            }
            unfit.retain(|path| self.installed_for.is_none() || !install.when.matches(path));
        }
        match plan.scratch.setup.as_deref().map(|command| run("setup", command)).transpose()? {
            Some(trial) if !trial.ending.is_success() => Err(setup_failed(&trial)),
            _ => Ok(DependencyFit { names_others, unfit }),
        }
    }
}

fn read_the_checkout(files: &[TreePath]) -> Error {
    let message = format!("the run read {} in your checkout, not the commit's", some_of(files));
    Problem::new(Code::BaseUnusable, message).hint(crate::lab::LOAD_FROM_THE_COPY).into()
}

fn setup_failed(trial: &Trial) -> Error {
    let message = format!("the scratch setup {}: {}", trial.ending, trial.output.tail(1).trim());
    Problem::new(Code::BaseUnusable, message)
        .hint("see whether `[scratch] setup` suits this commit")
        .into()
}
