//! `proofgate init`.

use std::path::Path;

use super::Context;
use crate::error::{Code, Error, Exit, Problem, Result};
use crate::init::{self, InstallSource, JobOptions, Vendor};
use crate::report::init::InitReport;

#[derive(Debug, clap::Args)]
pub(super) struct Args {
    /// Also write a CI job; a plan that is there already is kept
    #[arg(long, value_name = "VENDOR")]
    ci: Option<Vendor>,
    /// Spread the nodes and their test files over N jobs, and check their receipts in one more
    #[arg(long, value_name = "N", requires = "ci", value_parser = clap::value_parser!(u8).range(1..=200))]
    shards: Option<u8>,
    /// Where the job gets proofgate: ARCHIVE_URL#SHA256, GIT_URL#COMMIT or a path [default: the CI variable PROOFGATE_SOURCE]
    #[arg(long, value_name = "SOURCE", requires = "ci")]
    source: Option<InstallSource>,
}

pub(super) fn run(args: Args, context: &Context) -> Result<Exit> {
    if context.named_plan().is_some() {
        let problem =
            Problem::new(Code::Usage, "`init` writes proofgate.toml, and takes no `--plan`");
        return Err(problem.hint("choose the folder with `-C DIR`").into());
    }
    let here = Path::new(".").canonicalize().map_err(Error::io("find", Path::new(".")))?;
    let job = args.ci.map(|vendor| JobOptions {
        vendor,
        shards: args.shards.unwrap_or(1),
        source: args.source,
    });
    let setup = init::init(&here, job.as_ref())?;
    Ok(context.console.finish(&InitReport { setup }))
}
