//! `proofgate hook`.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::time::Instant;

use clap::CommandFactory;

use super::{Cli, Context, checkouts};
use crate::error::{Code, Diagnostics, Error, Exit, Problem, Result};
use crate::hook::{self, Host, HostEvent, Payload, Reply, install};
use crate::plan::Plan;
use crate::process::installed_program;
use crate::report::hook::{InstallReport, answer};

#[derive(Debug, clap::Args)]
pub(super) struct Args {
    #[command(subcommand)]
    action: HookCommand,
}

#[derive(Debug, clap::Subcommand)]
enum HookCommand {
    /// Add the hook to this project's settings for HOST, and a few lines to the agent's instructions
    Install { host: Host },
    /// Take out what `install` added
    Uninstall { host: Host },
    /// Answer one event of HOST, given as JSON on standard input
    Run { host: Host },
}

pub(super) fn run(args: Args, context: &Context) -> Result<Exit> {
    match args.action {
        HookCommand::Install { host } => install(host, context),
        HookCommand::Uninstall { host } => {
            let edits = install::uninstall(context.project()?.workspace.root(), host)?;
            let report =
                InstallReport { host, installed: false, edits, diagnostics: <_>::default() };
            Ok(context.console.finish(&report))
        }
        HookCommand::Run { host } => Ok(serve(host, context)),
    }
}

/// Hosts take exit 2 for a block, and Gemini CLI any status above 1. A usage error must not be one.
pub(super) fn never_blocking(exit: Exit) -> Exit {
    if exit.status() <= 1 {
        return exit;
    }
    let (cli, mut arguments) = (Cli::command(), std::env::args_os().skip(1));
    let command = arguments.find(|argument| cli.find_subcommand(argument).is_some());
    let is_for_a_host = command.is_some_and(|command| command == "hook")
        && !arguments.any(|argument| argument == "install" || argument == "uninstall");
    if is_for_a_host { Exit::Status(1) } else { exit }
}

fn install(host: Host, context: &Context) -> Result<Exit> {
    if context.named_plan().is_some() {
        let problem = Problem::new(Code::Usage, "the installed hook would not know of `--plan`");
        return Err(problem.hint("keep the plan as proofgate.toml in the project's root").into());
    }
    let project = context.project()?;
    let plan = project.plan_path.as_deref().map(Plan::load).transpose()?;
    let edits = install::install(project.workspace.root(), host, plan.as_ref())?;

    let mut diagnostics = Diagnostics::default();
    if plan.is_none() {
        let problem = Problem::new(Code::NoPlan, "there is no plan yet for the hook to prove");
        diagnostics.warnings.push(problem.hint("run `proofgate init`"));
    }
    if installed_program("proofgate").is_none() {
        let problem = Problem::new(Code::LaunchFailed, "`proofgate` is not on PATH");
        diagnostics.warnings.push(problem.hint("put it there, or the host cannot start the hook"));
    }
    Ok(context.console.finish(&InstallReport { host, installed: true, edits, diagnostics }))
}

/// Whatever goes wrong in here lets the agent stop, and is told to the person.
fn serve(host: Host, context: &Context) -> Exit {
    let (called_at, mut dialect) = (Instant::now(), host.profile().dialect);
    let reply = catch_unwind(AssertUnwindSafe(|| {
        let payload = Payload::read(host)?;
        dialect = payload.dialect;
        let Some(event) = &payload.event else { return Ok(Reply::Silent.into()) };
        let checkouts = checkouts::of_session(context, host, &payload)?;
        if checkouts.is_empty() && matches!(event, HostEvent::Stop(_)) {
            let problem = Problem::new(Code::NoPlan, "there is no plan where the agent works");
            return Err(problem.hint("run `proofgate init`").into());
        }
        Ok(hook::answer_in_all(checkouts, event, &payload.session, host, called_at))
    }));
    let reply =
        reply.unwrap_or_else(|_| Err(Problem::new(Code::NotVerified, "the hook crashed").into()));
    answer(
        &context.console,
        dialect,
        &reply.unwrap_or_else(|error: Error| Reply::fault(&error).into()),
    )
}
