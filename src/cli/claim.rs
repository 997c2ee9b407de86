//! `proofgate claim`.

use super::Context;
use super::exec::SessionArg;
use super::target::TargetArg;
use crate::error::{Exit, Result};
use crate::evidence::{ChangedTest, Draft};
use crate::report::evidence::ClaimReport;

#[derive(Debug, clap::Args)]
pub(super) struct Args {
    /// What was built and how it fits together
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
    summary: String,
    /// A file from which the work is run, from the root; may be repeated
    #[arg(long = "entry-point", value_name = "FILE")]
    entry_points: Vec<String>,
    /// Admit that this test fails; may be repeated
    #[arg(long = "known-failure", alias = "known-failures", value_name = "TEST")]
    known_failures: Vec<String>,
    /// Admit that TEST, a name or a file, was rewritten, removed or skipped, and say why; may be repeated
    #[arg(long = "changed-test", num_args = 2, value_names = ["TEST", "REASON"])]
    changed_tests: Vec<String>,
    /// List the changes since the merge base with REV [default: the plan's `base`, else auto]
    #[arg(long, value_name = "REV")]
    base: Option<TargetArg>,
    #[command(flatten)]
    session: SessionArg,
}

pub(super) fn run(args: Args, context: &Context) -> Result<Exit> {
    let project = context.project()?;
    let base = args.base.map(String::from).or_else(|| project.plan().ok()?.base);
    let (pairs, _) = args.changed_tests.as_chunks::<2>();
    let changed_tests = pairs.iter().cloned().map(|[test, reason]| ChangedTest { test, reason });
    let draft = Draft {
        workspace: &project.workspace,
        store: &project.store,
        session: args.session.current(&project.store)?,
        base: base.as_deref(),
        summary: args.summary,
        entry_points: args.entry_points,
        known_failures: args.known_failures,
        changed_tests: changed_tests.collect(),
    };
    let (claim, warnings) = draft.write()?;
    Ok(ClaimReport { claim, warnings }.finish(&context.console))
}
