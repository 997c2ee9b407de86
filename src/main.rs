//! proofgate finds out whether "done, the tests pass" is true.
//!
//! `docs/architecture.md` has the module map; imports point down it.

mod certificate;
mod change;
mod cli;
mod conventions;
mod coverage;
mod digest;
mod drift;
mod error;
mod evidence;
mod hook;
mod init;
mod lab;
mod os;
mod plan;
mod probe;
mod process;
mod proof;
mod public_key;
mod read;
mod receipt;
mod replay;
mod report;
mod results;
mod review;
mod store;
mod syntax;
mod trace;
mod verify_receipt;
mod workflow;
mod workspace;

fn main() -> std::process::ExitCode {
    process::serve_as_helper().unwrap_or_else(cli::main)
}
