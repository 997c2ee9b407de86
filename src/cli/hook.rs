//! `proofgate hook`.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::PathBuf;
use std::time::Instant;

use clap::CommandFactory;

use super::{Cli, Context, checkouts};
use crate::error::{Code, Error, Exit, Problem, Result};
use crate::hook::{self, Caller, Host, HostEvent, Payload, Reply, install};
use crate::plan::Plan;
use crate::process::installed_program;
use crate::report::hook::{InstallReport, InstructionsReport, answer};
use crate::workspace::Workspace;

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
    Run(RunArgs),
    /// Print the agent's instructions, if the project has a plan and its file for HOST lacks them
    Instructions { host: Host },
}

#[derive(Debug, clap::Args)]
struct RunArgs {
    host: Host,
    /// Gate the project in DIR, from the top of the repository, wherever in it the agent works
    #[arg(long, value_name = "DIR")]
    project: Option<PathBuf>,
    /// Run as a plugin's hook, which says nothing in a project without a plan
    #[arg(long, conflicts_with = "project")]
    plugin: bool,
}

pub(super) fn run(args: Args, context: &Context) -> Result<Exit> {
    match args.action {
        HookCommand::Install { host } => install(host, context),
        HookCommand::Uninstall { host } => {
            let installation = install::uninstall(&context.project()?.workspace, host)?;
            Ok(context.console.finish(&InstallReport { host, installed: false, installation }))
        }
        HookCommand::Run(args) => Ok(serve(&args, context)),
        HookCommand::Instructions { host } => {
            let project = context.project()?;
            let root = project.workspace.root();
            let lines = project.plan_path.and_then(|_| install::missing_instructions(root, host));
            Ok(context.console.finish(&InstructionsReport(lines)))
        }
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
    let mut installation = install::install(&project.workspace, host, plan.as_ref())?;

    if plan.is_none() {
        let problem = Problem::new(Code::NoPlan, "there is no plan yet for the hook to check");
        installation.warnings.push(problem.hint("run `proofgate init`"));
    }
    if installed_program("proofgate").is_none() {
        let problem = Problem::new(Code::LaunchFailed, "`proofgate` is not on PATH");
        installation.warnings.push(problem.hint("put it there, or the host cannot start the hook"));
    }
    Ok(context.console.finish(&InstallReport { host, installed: true, installation }))
}

/// Whatever goes wrong in here lets the agent stop, and is told to the person.
fn serve(args: &RunArgs, context: &Context) -> Exit {
    let host = args.host;
    let (called_at, mut dialect) = (Instant::now(), host.profile().dialect);
    let reply = catch_unwind(AssertUnwindSafe(|| {
        let mut payload = Payload::read(host)?;
        dialect = payload.dialect;
        if let Some(project) = &args.project {
            for directory in &mut payload.directories {
                *directory = Workspace::default_root(directory).join(project);
            }
        }
        let Some(event) = &payload.event else { return Ok(Reply::Silent.into()) };
        let checkouts = checkouts::of_session(context, host, &payload)?;
        if checkouts.is_empty() && !args.plugin && matches!(event, HostEvent::Stop(_)) {
            let problem = Problem::new(Code::NoPlan, "there is no plan where the agent works");
            return Err(problem.hint("run `proofgate init`").into());
        }
        let caller =
            if args.plugin { Caller::Plugin } else { Caller::Settings(args.project.clone()) };
        if hook::is_second_call(&checkouts, host, &payload, caller) {
            return Ok(Reply::Silent.into());
        }
        hook::note_session(&checkouts, &payload);
        Ok(hook::answer_in_all(checkouts, event, &payload, host, called_at))
    }));
    let reply =
        reply.unwrap_or_else(|_| Err(Problem::new(Code::NotVerified, "the hook crashed").into()));
    answer(
        &context.console,
        dialect,
        &reply.unwrap_or_else(|error: Error| Reply::fault(&error).into()),
    )
}
