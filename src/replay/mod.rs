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
    /// The manifests for which the copy's dependencies were installed.
    installed_for: Digest,
    /// The manifests for which `[scratch] install` failed last, and how.
    failed_install: Option<(Digest, String)>,
    _store_folder: TempFolder,
}

impl<'a> Replay<'a> {
    /// `scan` has the user's files, for which the user's dependencies are taken to be installed.
    pub(crate) fn prepare(
        workspace: &'a Workspace,
        scan: &'a Scan,
        plan: &'a Plan,
    ) -> Result<Self> {
        let git = history::git_of(workspace)?;
        let store_folder = TempFolder::new()?;
        Ok(Self {
            workspace,
            git,
            scan,
            plan,
            checkout: PastCheckout::new(workspace, git, scan, &plan.scratch)?,
            store: Store::locate(workspace.root(), Some(&store_folder.path().join("store")))?,
            installed_for: dependencies::manifests(plan, &scan.tree),
            failed_install: None,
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
        let (past, plan) = self.check_out(&merged.commit, fit)?;
        if let Some(command) = &plan.scratch.setup {
            self.prepare_with("setup", command, &past, &plan)?.map_err(setup_failed)?;
        }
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

    /// Moves the copy to `commit`, with its own dependencies if they can be installed.
    fn check_out(&mut self, commit: &Commit, fit: &mut DependencyFit) -> Result<(Workspace, Plan)> {
        let past = self.checkout.move_to(commit)?;
        // The plan takes the place of whichever one the commit has.
        let place = self.workspace.tree_path(&self.plan.path);
        let path = place.map_or_else(|| self.plan.path.clone(), |place| past.root().join(place));
        let plan = Plan { path, ..self.plan.clone() };

        let differing = |is_wanted: &dyn Fn(&TreePath) -> bool| -> Result<Vec<TreePath>> {
            let changes = self.workspace.changes_among(&self.scan.tree, commit, is_wanted)?;
            Ok(changes.into_iter().map(|change| change.path).collect())
        };
        fit.unfit = dependencies::differing(self.workspace, self.git, self.scan, commit)?;
        fit.names_others = !fit.unfit.is_empty();
        fit.fetched = differing(&dependencies::is_fetched_by_the_run)?;
        let Some(install) = &self.plan.scratch.install else { return Ok((past, plan)) };
        if !self.checkout.owns_dependencies() {
            return Ok((past, plan));
        }

        let wanted = dependencies::manifests(&plan, &self.store.scan(&past)?.tree);
        let working = dependencies::manifests(&plan, &self.scan.tree);
        match &self.failed_install {
            _ if self.installed_for == wanted => {}
            Some((manifests, how)) if *manifests == wanted && wanted != working => {
                fit.failed_install = Some(format!("`[scratch] install` {how}"));
                fit.unfit.extend(differing(&|path| install.when.matches(path))?);
                fit.unfit.sort();
                fit.unfit.dedup();
                return Ok((past, plan));
            }
            _ => {
                if let Err(how) = self.prepare_with("install", &install.run, &past, &plan)? {
                    // `npm ci` deletes what is there before it fails, so the user's are brought again.
                    self.checkout =
                        PastCheckout::new(self.workspace, self.git, self.scan, &plan.scratch)?;
                    (self.installed_for, self.failed_install) = (working, Some((wanted, how)));
                    return self.check_out(commit, fit);
                }
                self.installed_for = wanted;
            }
        }
        fit.unfit.retain(|path| !install.when.matches(path));
        Ok((past, plan))
    }

    /// Runs a command of `[scratch]`. The inner error says how it failed.
    fn prepare_with(
        &self,
        name: &str,
        command: &str,
        past: &Workspace,
        plan: &Plan,
    ) -> Result<Result<(), String>> {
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
        let Some(node) = plan.nodes.values().next() else { return Ok(Ok(())) };
        let job = Job {
            node,
            command,
            name,
            kind: JobKind::Setup,
            test_files: None,
            time_limit: None,
            quarantine: None,
        };
        let Trial { ending, output, .. } = lab.in_place(job, &mut Runner::default())?;
        if ending.is_success() {
            return Ok(Ok(()));
        }
        Ok(Err(format!("{ending}: {}", output.tail(1).trim())))
    }
}

fn read_the_checkout(files: &[TreePath]) -> Error {
    let message = format!("the run read {} in your checkout, not the commit's", some_of(files));
    Problem::new(Code::BaseUnusable, message).hint(crate::lab::LOAD_FROM_THE_COPY).into()
}

fn setup_failed(how: String) -> Error {
    let message = format!("the scratch setup {how}");
    Problem::new(Code::BaseUnusable, message)
        .hint("see whether `[scratch] setup` suits this commit")
        .into()
}
