//! `proofgate certify`.

use std::path::PathBuf;

use super::outputs::ReceiptArgs;
use super::proving::ProofArgs;
use super::{Context, signing};
use crate::certificate::{CertifyRequest, FEWEST_NIGHTS, NightlyHistory};
use crate::error::{Exit, Result};
use crate::report::run::RunReport;
use crate::report::trust::CertificateReport;

#[derive(Debug, clap::Args)]
pub(super) struct Args {
    /// The folder of nightly certificates. The day's first one is added to it
    #[arg(long, value_name = "DIR")]
    history: Option<PathBuf>,
    /// How many nights in a row it takes; never fewer than 7
    #[arg(long, value_name = "N", default_value_t = FEWEST_NIGHTS, value_parser = nights)]
    nights: usize,
    /// Bind a built file to the certificate as a subject
    #[arg(long, value_name = "FILE")]
    artifact: Vec<PathBuf>,
    #[command(flatten)]
    proof: ProofArgs,
    #[command(flatten)]
    receipt: ReceiptArgs,
}

fn nights(text: &str) -> Result<usize, String> {
    let nights = text.parse().ok().filter(|nights| *nights >= FEWEST_NIGHTS);
    nights.ok_or_else(|| format!("a streak takes at least {FEWEST_NIGHTS} nights"))
}

pub(super) fn run(args: Args, context: &Context) -> Result<Exit> {
    args.receipt.clear(&Vec::from_iter(&args.artifact), context)?;
    let mut project = context.project()?;
    args.history.iter().chain(&args.artifact).for_each(|path| project.workspace.leave_out(path));
    let publisher = args.receipt.publisher(&mut project)?;
    let signer = publisher.signer.as_ref();
    let key = signer.ok_or_else(|| signing::usage("a certificate must be signed"))?.public();
    let plan = project.plan()?;
    let history = args.history.as_deref().map(NightlyHistory::open).transpose()?;

    let mut run = context.prove(&project, &plan, &publisher.guard(args.proof.options()))?;
    run.diagnostics.warnings.extend(history.iter().flat_map(|history| history.warnings.clone()));
    let request = CertifyRequest {
        workspace: &project.workspace,
        plan: &plan,
        key,
        history: history.as_ref(),
        nights: args.nights,
        artifacts: &args.artifact,
    };
    let statement = request.issue(&run)?;
    let sealed = publisher.seal(&statement)?;
    let _only_for_messages = project.store.remember_tree(&run.scan.tree);
    let mut filed = None;
    let receipt = publisher.publish_before(&sealed, &project.store, || {
        if let Some(history) = &history {
            filed = Some(history.add(&statement.predicate.run, &sealed)?);
        }
        Ok(())
    })?;
    Ok(context.console.finish(&CertificateReport {
        run: RunReport { run: &run, plan: &plan, receipt: Some(&receipt) },
        predicate: &statement.predicate,
        filed: filed.as_ref().map(Option::as_deref),
    }))
}
