//! `proofgate closeout`.

use std::path::PathBuf;

use super::outputs::{CiReportArgs, ReceiptArgs};
use super::proving::ProofArgs;
use super::workflows::{DocumentArgs, GuardArgs, WorkflowArgs};
use super::{Context, Project};
use crate::error::{Code, Error, Exit, Problem, Result};
use crate::report::run::RunReport;
use crate::report::workflow::{CloseoutReport, ReplayedCloseout};
use crate::workflow::{CloseoutInput, CloseoutSettings, Closing, Workflow};

#[derive(Debug, clap::Args)]
#[command(group = clap::ArgGroup::new("home").args(["workflow", "state"]))]
pub(super) struct Args {
    /// Check the working files although they are not the commit's; the receipt says so
    #[arg(long)]
    allow_dirty: bool,
    #[command(flatten)]
    proof: ProofArgs,
    #[command(flatten)]
    which: WorkflowArgs,
    #[command(flatten)]
    guards: GuardArgs,
    #[command(flatten)]
    document: DocumentArgs,
    /// For a Coordinator document: the summary, requirement evidence and review waiver, as JSON
    #[arg(long, value_name = "FILE", help_heading = "Workflow")]
    input: Option<PathBuf>,
    #[command(flatten)]
    reports: CiReportArgs,
    #[command(flatten)]
    receipt: ReceiptArgs,
}

pub(super) fn run(args: Args, context: &Context) -> Result<Exit> {
    let inputs: Vec<_> = args.document.state.iter().chain(&args.input).collect();
    args.reports.clear_with(&args.receipt, &inputs, context)?;
    let mut project = context.project()?;
    inputs.iter().for_each(|path| project.workspace.leave_out(path));
    args.reports.leave_out(&mut project);
    let publisher = args.receipt.publisher(&mut project)?;
    let workflow = match &args.document.state {
        Some(path) => Workflow::of_document(&project.workspace, path)?,
        None => stored(&args.which, &project)?,
    };
    let settings = CloseoutSettings {
        input: args.input.as_deref().map(CloseoutInput::read).transpose()?,
        allow_dirty: args.allow_dirty,
        no_exempt: args.document.no_exempt,
        options: publisher.guard(args.proof.options()),
    };

    let closing =
        workflow.examine(&settings, args.guards.into(), &publisher, |plan, options| {
            context.prove(&project, plan, options)
        })?;
    let (run, closed) = match closing {
        Closing::Replayed(first) => return Ok(context.console.finish(&ReplayedCloseout(&first))),
        Closing::Refused(run) => (run, None),
        Closing::Cleared(mut run, clearance) => {
            match args
                .reports
                .write_around(&run, context, || clearance.commit(&run, &project.store))
            {
                Ok(closed) => {
                    run.diagnostics.warnings.extend(closed.committed.warnings.iter().cloned());
                    (run, Some(closed))
                }
                Err(interrupted @ Error::Interrupted { .. }) => return Err(interrupted),
                Err(error) => {
                    run.diagnostics.problems.extend(error.problems());
                    (run, None)
                }
            }
        }
    };
    if closed.is_none() {
        args.reports.write_around(&run, context, || Ok(()))?;
    }
    let receipt = closed.as_ref().and_then(|closed| closed.receipt.as_deref());
    Ok(context.console.finish(&CloseoutReport {
        workflow: workflow.id(),
        document: args.document.state.as_deref(),
        run: RunReport { run: &run, plan: workflow.plan()?, receipt },
        committed: closed.as_ref().map(|closed| &closed.committed),
    }))
}

/// A bare closeout must prove the plan, whatever someone has put in the store.
fn stored<'a>(which: &WorkflowArgs, project: &'a Project) -> Result<Workflow<'a>> {
    let workflow = which.open(project)?;
    if which.workflow.is_none() && project.plan_path.is_some() && !workflow.follows_plan() {
        let id = workflow.id();
        let message =
            format!("workflow {id} was imported, so its closeout would not prove the plan");
        let hint = format!("close it out with `--workflow {id}`, or the plan under any other ID");
        return Err(Problem::new(Code::Usage, message).hint(hint).into());
    }
    Ok(workflow)
}
