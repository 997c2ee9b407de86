//! `proofgate log`.

use std::path::PathBuf;

use super::{Context, Project};
use crate::error::{Code, Exit, Problem, Result};
use crate::plan::NodeId;
use crate::proof::ProofStep;
use crate::report::log;

#[derive(Debug, clap::Args)]
pub(super) struct Args {
    /// The node, whose last run is shown
    #[arg(value_name = "NODE")]
    node: NodeId,
    /// Show only this command's output
    #[arg(long)]
    step: Option<ProofStep>,
    /// Print the bytes as they are, terminal escapes included
    #[arg(long)]
    raw: bool,
}

pub(super) fn run(args: Args, context: &Context) -> Result<Exit> {
    let project = context.project()?;
    let mut logs = newest_logs(&project, &args.node)?;
    logs.retain(|(step, _)| args.step.is_none_or(|wanted| wanted == *step));
    if let Some(step) = args.step.filter(|_| logs.is_empty()) {
        let message = format!("the newest run of `{}` had no `{}` step", args.node, step.name());
        return Err(Problem::new(Code::NoLog, message).hint("leave `--step` out").into());
    }
    log::show(&context.console, &args.node, &logs, args.raw && !context.console.is_json())
}

fn newest_logs(project: &Project, node: &NodeId) -> Result<Vec<(ProofStep, PathBuf)>> {
    for run in project.store.logs() {
        let logs = ProofStep::ALL.map(|step| (step, run.path(node.as_str(), step.name())));
        let logs: Vec<_> = logs.into_iter().filter(|(_, path)| path.is_file()).collect();
        if !logs.is_empty() {
            return Ok(logs);
        }
    }
    if let Ok(plan) = project.plan() {
        plan.node(node.as_str())?;
    }
    Err(Problem::new(Code::NoLog, format!("the store has no output of node `{node}`")).into())
}
