//! The command line: clap types here, and one thin file per command.

mod abort;
mod certify;
mod check;
mod checkouts;
mod claim;
mod clean;
mod closeout;
mod complete;
mod context;
mod exec;
mod generate;
mod help;
mod hook;
mod import;
mod init;
mod keygen;
mod log;
mod outputs;
mod proving;
mod replay;
mod run;
mod signing;
mod start;
mod status;
mod target;
mod tree;
mod verify_evidence;
mod verify_receipt;
mod verify_trace;
mod workflows;

use std::process::ExitCode;

use clap::{CommandFactory, FromArgMatches, Parser, Subcommand};

use crate::error::{Code, Exit, Problem, Result};
use crate::process::interrupt;
use crate::report::Console;
use context::{Context, Globals, Project};

/// Finds out whether "done, the tests pass" is true.
#[derive(Debug, Parser)]
#[command(
    version,
    max_term_width = 100,
    after_help = "Exit status: 0 proved or accepted, 1 not proved, 2 bad input, 3 could not verify."
)]
struct Cli {
    #[command(subcommand)]
    command: Command,
    #[command(flatten)]
    globals: Globals,
}

#[derive(Debug, Subcommand)]
#[allow(clippy::large_enum_variant, reason = "a process has one")]
enum Command {
    /// Write a working plan for this repository
    Init(init::Args),
    /// Judge the last merged commits as if each were a pull request
    Replay(replay::Args),
    /// Prove the plan's nodes and write a receipt
    Run(run::Args),
    /// Rerun every proof on the committed files and close the workflow
    Closeout(closeout::Args),
    /// Accept or refuse an agent's claim that it is done
    VerifyEvidence(verify_evidence::Args),
    /// Run one command and record it as evidence
    Exec(exec::Args),
    /// Print a claim built from the diff and the recorded executions
    Claim(claim::Args),
    /// Gate a coding agent's stop
    Hook(hook::Args),
    /// Validate a plan or a workflow document
    Check(check::Args),
    /// Show the workflow's nodes and their drift
    Status(status::Args),
    /// Show a node's stored output
    Log(log::Args),
    /// Start work on a node
    Start(start::Args),
    /// Prove a started node and record the result
    Complete(complete::Args),
    /// Give up the workflow
    Abort(abort::Args),
    /// Copy a workflow that the agent-coordinator tool wrote into the store
    Import(import::Args),
    /// Check the order of an agent's calls
    VerifyTrace(verify_trace::Args),
    /// Make a key pair for signing receipts
    Keygen(keygen::Args),
    /// Check receipts against the present tree and plan
    VerifyReceipt(verify_receipt::Args),
    /// Write a signed certificate, green or red
    Certify(certify::Args),
    /// Print the digest of the workspace's files
    Tree(tree::Args),
    /// Remove the copies that earlier runs have kept
    Clean(clean::Args),
    /// Print shell completions, the man page, a JSON Schema or the reason codes
    Generate(generate::Args),
}

impl Command {
    fn run(self, context: &Context) -> Result<Exit> {
        match self {
            Self::Init(args) => init::run(args, context),
            Self::Replay(args) => replay::run(args, context),
            Self::Run(args) => run::run(args, context),
            Self::Closeout(args) => closeout::run(args, context),
            Self::VerifyEvidence(args) => verify_evidence::run(args, context),
            Self::Exec(args) => exec::run(args, context),
            Self::Claim(args) => claim::run(args, context),
            Self::Hook(args) => hook::run(args, context),
            Self::Check(args) => check::run(args, context),
            Self::Status(args) => status::run(args, context),
            Self::Log(args) => log::run(args, context),
            Self::Start(args) => start::run(args, context),
            Self::Complete(args) => complete::run(args, context),
            Self::Abort(args) => abort::run(args, context),
            Self::Import(args) => import::run(args, context),
            Self::VerifyTrace(args) => verify_trace::run(args, context),
            Self::Keygen(args) => keygen::run(args, context),
            Self::VerifyReceipt(args) => verify_receipt::run(args, context),
            Self::Certify(args) => certify::run(args, context),
            Self::Tree(args) => tree::run(args, context),
            Self::Clean(args) => clean::run(args, context),
            Self::Generate(args) => generate::run(args, context),
        }
    }
}

pub(crate) fn main() -> ExitCode {
    interrupt::survive_file_size_limit();
    hook::never_blocking(dispatch()).into()
}

fn dispatch() -> Exit {
    let parsed = help::grouped(Cli::command()).try_get_matches().and_then(|matches| {
        Ok((
            Cli::from_arg_matches(&matches)?,
            matches.subcommand_name().unwrap_or_default().to_owned(),
        ))
    });
    let (cli, name) = match parsed {
        Ok(parsed) => parsed,
        Err(error) => return usage(&error),
    };
    let context = Context::new(&name, cli.globals);
    let console = Console::new(&name, context.console.is_json());
    interrupt::report_forced_end(move |error| hook::never_blocking(console.fail(&error)));
    let outcome = context.enter().and_then(|()| cli.command.run(&context));
    interrupt::report_forced_end(|error| error.exit());
    // Ctrl-C also ends git, whose failure is then only a symptom.
    let cause = |error| interrupt::check().err().unwrap_or(error);
    let exit =
        outcome.unwrap_or_else(|error| own_fault(&name, context.console.fail(&cause(error))));
    match context.console.report_lost_output() {
        Some(lost) if exit.status() == 0 => own_fault(&name, lost),
        _ => exit,
    }
}

fn own_fault(command: &str, exit: Exit) -> Exit {
    if command == "exec" && !matches!(exit, Exit::Status(_)) { Exit::EXEC_FAULT } else { exit }
}

/// Help, the version, or a usage error. Under `--json` an error is still one object.
fn usage(error: &clap::Error) -> Exit {
    let arguments: Vec<_> =
        std::env::args_os().skip(1).take_while(|argument| argument != "--").collect();
    let cli = Cli::command();
    let command = arguments.iter().find_map(|argument| cli.find_subcommand(argument));
    let name = command.map_or("proofgate", clap::Command::get_name);
    if !error.use_stderr() || !arguments.iter().any(|argument| argument == "--json") {
        let _reader_gone = error.print();
        return if error.use_stderr() { own_fault(name, Exit::BadInput) } else { Exit::Success };
    }
    let text = error.render().to_string();
    let message = text.split("\n\n").next().unwrap_or_default().trim_start_matches("error: ");
    let message = message.split_whitespace().collect::<Vec<_>>().join(" ");
    own_fault(name, Console::new(name, true).fail(&Problem::new(Code::Usage, message).into()))
}
