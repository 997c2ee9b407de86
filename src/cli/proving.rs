//! The options of every command that proves a plan.

use std::num::NonZero;

use super::target::TargetArg;
use super::{Context, Project};
use crate::error::Result;
use crate::plan::Plan;
use crate::proof::{self, ProofOptions, ProtectedMode, Run};
use crate::report::run::Progress;
use crate::{evidence, hook};

#[derive(Debug, clap::Args)]
pub(super) struct ProofArgs {
    /// Run up to N nodes at once [default: the plan's `jobs`, else 1]
    #[arg(short, long, value_name = "N")]
    jobs: Option<NonZero<usize>>,
    /// Start no node after one has failed
    #[arg(long)]
    fail_fast: bool,
    /// The branch that the change will merge into [default: the plan's `base`, else the pull request's target, else the default branch]
    #[arg(long, value_name = "REV", help_heading = "Against the base")]
    base: Option<TargetArg>,
    #[command(flatten)]
    approval: ApprovalArgs,
    /// Fail a change of code unless some test fails without it
    #[arg(long, help_heading = "Against the base")]
    require_red: bool,
}

#[derive(Debug, clap::Args)]
pub(super) struct ApprovalArgs {
    /// Whether a change that needs approval fails the run [default: fail, except on pushes, merge queues and under --warn-unstaged]
    #[arg(long, value_name = "MODE", help_heading = "Against the base")]
    pub(super) protected: Option<ProtectedMode>,
    /// Approve exactly the changes that a run has asked approval for under this digest
    #[arg(long, value_name = "DIGEST", value_delimiter = ',', help_heading = "Against the base")]
    accept_protected: Vec<String>,
    /// A reviewer approved the change at REV, so only what is new since then needs approval
    #[arg(long, value_name = "REV", value_delimiter = ',', help_heading = "Against the base")]
    approved_at: Vec<String>,
}

impl ApprovalArgs {
    pub(super) fn digests(&self) -> Vec<String> {
        without_blanks(&self.accept_protected)
    }

    pub(super) fn revisions(&self) -> Vec<String> {
        without_blanks(&self.approved_at)
    }
}

/// A CI job passes an empty variable when nobody has allowed anything.
fn without_blanks(given: &[String]) -> Vec<String> {
    given.iter().map(|value| value.trim().to_owned()).filter(|value| !value.is_empty()).collect()
}

impl ProofArgs {
    /// Options that prove everything afresh.
    pub(super) fn options(self) -> ProofOptions {
        ProofOptions {
            jobs: self.jobs,
            fail_fast: self.fail_fast,
            target: self.base.map(String::from),
            protected: self.approval.protected,
            accept: self.approval.digests(),
            approved_at: self.approval.revisions(),
            require_red: self.require_red,
            ..ProofOptions::default()
        }
    }
}

impl Context {
    /// Proves `plan`, and shows a line for each node as it finishes. Its passing tests can back a claim.
    pub(super) fn prove(
        &self,
        project: &Project,
        plan: &Plan,
        options: &ProofOptions,
    ) -> Result<Run> {
        let progress = Progress::new(&self.console);
        let Project { workspace, store, .. } = project;
        let run = proof::prove(workspace, store, plan, options, &|event| progress.show(event))?;
        let _only_for_claims = hook::current_session(None, store)
            .and_then(|session| evidence::record_run(&run, plan, workspace, store, session));
        Ok(run)
    }
}
