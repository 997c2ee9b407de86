//! `proofgate replay`.

use std::num::NonZero;
use std::sync::{Arc, Mutex, PoisonError};

use super::Context;
use crate::error::{Error, Exit, Result};
use crate::plan::Plan;
use crate::process::interrupt;
use crate::replay::{self, JudgedCommit, Replay};
use crate::report::Console;
use crate::report::replay::{ReplayProgress, ReplayReport};

#[derive(Debug, clap::Args)]
pub(super) struct Args {
    /// A branch, or a range such as v1.0..main [default: HEAD]
    #[arg(value_name = "RANGE")]
    range: Option<String>,
    /// Judge only the last N commits [default: 10, or all of a range]
    #[arg(short = 'n', long, value_name = "N")]
    max_count: Option<NonZero<usize>>,
}

pub(super) fn run(args: Args, context: &Context) -> Result<Exit> {
    let project = context.project()?;
    let (workspace, plan) = (&project.workspace, project.plan()?);
    let count = args.max_count.map(NonZero::get);
    let merged = replay::merged_commits(workspace, args.range.as_deref(), count)?;

    // An interrupt still gets the sums of the commits that were judged.
    let commits = Arc::new(Mutex::new(Vec::new()));
    let (console, judged) = (Console::new("replay", context.console.is_json()), commits.clone());
    let own_plan = plan.clone();
    interrupt::report_forced_end(move |error| report(&console, &own_plan, &judged, Some(error)));
    interrupt::install();

    let progress = ReplayProgress::new(&context.console, merged.len());
    let scan = workspace.scan(None)?;
    let mut replay = Replay::prepare(workspace, &scan, &plan)?;
    let ended = merged.into_iter().try_for_each(|commit| {
        progress.begin(&commit);
        let judged = replay.judge(commit, &|event| progress.show(&event))?;
        progress.finish(&judged);
        commits.lock().unwrap_or_else(PoisonError::into_inner).push(judged);
        Ok(())
    });
    drop(progress);
    // The report comes before the copy is deleted, which can take long.
    interrupt::report_forced_end(|error| error.exit());
    Ok(report(&context.console, &plan, &commits, ended.err()))
}

fn report(
    console: &Console,
    plan: &Plan,
    commits: &Mutex<Vec<JudgedCommit>>,
    interrupt: Option<Error>,
) -> Exit {
    let commits = std::mem::take(&mut *commits.lock().unwrap_or_else(PoisonError::into_inner));
    console.finish(&ReplayReport { plan, commits, interrupt })
}
