//! `proofgate verify-evidence`.

use std::path::PathBuf;

use super::Context;
use super::exec::{SessionArg, TimeoutArg};
use super::outputs::ReceiptArgs;
use super::proving::ApprovalArgs;
use super::target::TargetArg;
use crate::error::{Exit, Result};
use crate::evidence::{ClaimVerdict, Executor, Mode, Submitted, Verifier};
use crate::hook;
use crate::lab::Bytecode;
use crate::proof::ProofOptions;
use crate::report::evidence::VerdictReport;

#[derive(Debug, clap::Args)]
pub(super) struct Args {
    /// The claim, a JSON file; `-` reads standard input
    claim: PathBuf,
    /// What kind of work is claimed
    #[arg(long, value_enum, default_value_t)]
    mode: Mode,
    /// Refuse a claim that leaves out a file changed since the merge base with REV
    #[arg(long, value_name = "REV")]
    base: Option<TargetArg>,
    /// Run the cited commands now, and trust no record
    #[arg(long)]
    rerun: bool,
    #[command(flatten)]
    approval: ApprovalArgs,
    #[command(flatten)]
    timeout: TimeoutArg,
    #[command(flatten)]
    session: SessionArg,
    #[command(flatten)]
    receipt: ReceiptArgs,
}

pub(super) fn run(args: Args, context: &Context) -> Result<Exit> {
    args.receipt.clear(&[&args.claim], context)?;
    let submitted = Submitted::read(&args.claim, args.mode)?;
    let mut project = context.project()?;
    let publisher = args.receipt.publisher(&mut project)?;
    // Evidence needs no plan, but one with faults cannot say what it would hold.
    let plan = project.plan_path.as_ref().map(|_| project.plan()).transpose()?;
    let session = args.session.current(&project.store)?;
    let id = session.as_ref().map(ToString::to_string);
    let verifier = Verifier {
        plan: plan.as_ref(),
        accept: &args.approval.digests(),
        approved_at: &args.approval.revisions(),
        protected: args.approval.protected,
        hidden: &publisher.guard(ProofOptions::default()).hidden,
        find_baselines: &|tree| {
            hook::baselines_for_claim(&project.workspace, &project.store, id.as_deref(), tree)
        },
        executor: Executor {
            workspace: &project.workspace,
            may_change: &project.may_change(),
            session,
            timeout: args.timeout.timeout.0,
            // A rerun believes nothing that is stored.
            bytecode: Bytecode::Fresh,
            keeps_streams: false,
        },
        store: &project.store,
        mode: args.mode,
        base: args.base.as_ref().map(TargetArg::as_str),
        rerun: args.rerun,
    };
    let verdict = verifier.verify(&submitted)?;
    let receipt = match &verdict {
        ClaimVerdict::Accepted(claim) => {
            Some(publisher.publish(&publisher.seal(&claim.statement())?, &project.store)?)
        }
        ClaimVerdict::Refused { .. } | ClaimVerdict::NothingVerified => None,
    };
    Ok(context.console.finish(&VerdictReport { verdict, mode: args.mode, receipt }))
}
