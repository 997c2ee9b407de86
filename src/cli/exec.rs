//! `proofgate exec`.

use std::ffi::OsString;
use std::path::Path;

use super::{Context, Project};
use crate::error::{Error, Exit, Result};
use crate::evidence::{CommandLine, Executor, Ledger, SessionId};
use crate::hook;
use crate::lab::Bytecode;
use crate::plan::Period;
use crate::process::Stream;
use crate::report::evidence::ExecReport;
use crate::store::Store;
use crate::workspace::Globs;

#[derive(Debug, clap::Args)]
#[command(
    override_usage = "proofgate exec [OPTIONS] -- <ARGV>...\n       proofgate exec [OPTIONS] -c <TEXT>",
    after_help = "Exit status: the command's; 124 past the timeout, 125 if proofgate itself fails."
)]
pub(super) struct Args {
    /// The program and its arguments
    #[arg(trailing_var_arg = true, required_unless_present = "text")]
    argv: Vec<OsString>,
    /// Run TEXT with bash, or with /bin/sh where there is none
    #[arg(short = 'c', value_name = "TEXT", conflicts_with = "argv")]
    text: Option<String>,
    #[command(flatten)]
    session: SessionArg,
    #[command(flatten)]
    timeout: TimeoutArg,
}

#[derive(Debug, clap::Args)]
pub(super) struct SessionArg {
    /// The agent's session [default: $PROOFGATE_SESSION, else that of the agent's host]
    #[arg(long, value_name = "ID")]
    session: Option<String>,
}

impl SessionArg {
    pub(super) fn current(self, store: &Store) -> Result<Option<SessionId>> {
        hook::current_session(self.session, store)
    }
}

#[derive(Debug, clap::Args)]
pub(super) struct TimeoutArg {
    /// How long a command may run
    #[arg(long, value_name = "TIME", default_value = "1h")]
    pub(super) timeout: Period,
}

impl Project {
    /// Evidence needs no plan, and a broken one excuses no change.
    pub(super) fn may_change(&self) -> Globs {
        self.plan().map(|plan| plan.may_change).unwrap_or_default()
    }
}

pub(super) fn run(args: Args, context: &Context) -> Result<Exit> {
    let (project, console) = (context.project()?, &context.console);
    let (workspace, store) = (&project.workspace, &project.store);
    let cwd = std::env::current_dir().map_err(Error::io("read", Path::new(".")))?;
    let (command, argv) = match args.text.as_deref().map(CommandLine::new) {
        Some(command) => (command.clone(), command.argv()),
        None => (CommandLine::of_argv(&args.argv), args.argv),
    };
    let scan = store.scan(workspace)?;
    let executor = Executor {
        bytecode: Bytecode::choose(workspace, &scan, Some(store)),
        workspace,
        may_change: &project.may_change(),
        session: args.session.current(store)?,
        timeout: args.timeout.timeout.0,
        keeps_streams: !console.is_json(),
    };

    let before = scan.tree;
    // A store that cannot be written shows here, before a long command has run for nothing.
    store.remember_tree(&before)?;
    let (execution, after, _) =
        executor.run(&command, argv, &cwd, &before, &mut |stream, bytes| match stream {
            Stream::Stdout if !console.is_json() => console.raw(bytes),
            _ => console.raw_error(bytes),
        })?;
    store.remember_tree(&after)?;
    let entry = Ledger::append(store, execution)?;
    Ok(ExecReport::new(&entry, workspace.root()).finish(console))
}
