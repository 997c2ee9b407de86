//! `proofgate status`.

use std::path::PathBuf;

use super::Context;
use super::workflows::WorkflowArgs;
use crate::error::{Exit, Result};
use crate::report::drift::DriftReport;
use crate::report::hook::NoticesReport;
use crate::report::workflow::StatusReport;
use crate::workflow::Workflow;
use crate::{drift, hook};

#[derive(Debug, clap::Args)]
pub(super) struct Args {
    /// Compare units with this receipt [default: the newest stored one that has each]
    #[arg(long, value_name = "FILE")]
    since: Option<PathBuf>,
    /// Exit 1 unless every unit is in sync
    #[arg(long)]
    check: bool,
    #[command(flatten)]
    which: WorkflowArgs,
    /// Show this workflow document (schema 6, 7 or 8) instead
    #[arg(long, value_name = "FILE", conflicts_with_all = ["workflow", "plan", "since", "check"], help_heading = "Workflow")]
    state: Option<PathBuf>,
}

pub(super) fn run(args: Args, context: &Context) -> Result<Exit> {
    let mut project = context.project()?;
    args.since.iter().for_each(|path| project.workspace.leave_out(path));
    let workflow = match &args.state {
        Some(path) => Workflow::of_document(&project.workspace, path)?,
        None => args.which.open(&project)?,
    };
    // Units are the plan's, whichever workflow is shown.
    let units = if args.state.is_none() && project.plan_path.is_some() {
        drift::survey(&project.workspace, &project.store, &project.plan()?, args.since.as_deref())?
    } else {
        Vec::new()
    };
    let rest = StatusReport(&workflow.standing()?);
    let rest = DriftReport { rest, units: &units, check: args.check };
    let notices = if args.state.is_none() {
        hook::last_notices(&project.workspace, &project.store)
    } else {
        Vec::new()
    };
    Ok(context.console.finish(&NoticesReport { rest, notices }))
}
