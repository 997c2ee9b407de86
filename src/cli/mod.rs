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
mod explain;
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
    after_help = "Exit status: 0 passed, 1 failed or needs approval, 2 bad input, 3 could not verify."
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
    /// Write proofgate.toml, the plan that says how this project is tested
    Init(init::Args),
    /// Show what proofgate would have said of your last commits
    Replay(replay::Args),
    /// Run the tests, and report what your change did to them
    Run(run::Args),
    /// Check the committed files before a merge, without cached results
    Closeout(closeout::Args),
    /// Accept or refuse an agent's claim that it is done
    VerifyEvidence(verify_evidence::Args),
    /// Run a command, and record the result for an agent to cite
    Exec(exec::Args),
    /// Print an agent's claim, made from the changed files and the recorded runs
    Claim(claim::Args),
    /// Check a coding agent's work whenever it wants to stop
    Hook(hook::Args),
    /// Look for mistakes in the plan, and run nothing
    Check(check::Args),
    /// Show where planned work stands, and what the hook last said
    Status(status::Args),
    /// Say what a code in the output means, or print a page of the manual
    Explain(explain::Args),
    /// Show the whole output of a node's last run
    Log(log::Args),
    /// Start a step of planned work
    Start(start::Args),
    /// Check a step of planned work, and record the result
    Complete(complete::Args),
    /// Give up planned work
    Abort(abort::Args),
    /// Take over planned work from the agent-coordinator tool
    Import(import::Args),
    /// Check the order of an agent's tool calls
    VerifyTrace(verify_trace::Args),
    /// Make a key pair for signing receipts, which are the records of runs
    Keygen(keygen::Args),
    /// Check that a receipt records a passing run on the present files
    VerifyReceipt(verify_receipt::Args),
    /// Write a signed certificate that says whether a release may go out
    Certify(certify::Args),
    /// Print the hash that identifies the project's files
    Tree(tree::Args),
    /// Remove the copies of projects that earlier runs have kept
    Clean(clean::Args),
    /// Print shell completions, the man page, a JSON Schema or the list of codes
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
            Self::Explain(args) => explain::run(args, context),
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
    let parsed = help::laid_out(Cli::command()).try_get_matches().and_then(|matches| {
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
