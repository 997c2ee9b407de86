//! `proofgate run`.

use std::collections::BTreeSet;

use super::Context;
use super::outputs::{CiReportArgs, ReceiptArgs};
use super::proving::ProofArgs;
use super::workflows::DocumentArgs;
use crate::error::wording::some_of;
use crate::error::{Code, Exit, Problem, Result};
use crate::plan::{NodeId, Period, Plan, Shard};
use crate::probe::ProbeBudget;
use crate::proof::{ProofOptions, ProtectedMode};
use crate::receipt::Statement;
use crate::report::run::RunReport;
use crate::workflow;

#[derive(Debug, clap::Args)]
pub(super) struct Args {
    /// Run only these nodes of the plan, and those that they depend on
    #[arg(value_name = "NODE")]
    nodes: Vec<String>,
    /// Leave out the nodes whose `paths` the change does not touch
    #[arg(long)]
    affected: bool,
    /// Run part I of N; `verify-receipt` checks that the parts cover the plan
    #[arg(long, value_name = "I/N")]
    shard: Option<Shard>,
    /// Skip a node that passed before with the same files, settings, environment and tools
    #[arg(long)]
    reuse: bool,
    /// Warn if the staged files are not the working files, as a pre-commit hook should
    #[arg(long)]
    warn_unstaged: bool,
    /// Mutation testing: break the code in a copy, and report changed lines that no test depends on and edited tests that catch less [default budget: 3 runs of the suite, and at least 30s]
    #[arg(long, value_name = "BUDGET", require_equals = true)]
    probe: Option<Option<Period>>,
    #[command(flatten)]
    proof: ProofArgs,
    #[command(flatten)]
    reports: CiReportArgs,
    #[command(flatten)]
    receipt: ReceiptArgs,
    #[command(flatten)]
    document: DocumentArgs,
}

pub(super) fn run(args: Args, context: &Context) -> Result<Exit> {
    args.reports.clear_with(&args.receipt, args.document.state.as_ref().as_slice(), context)?;
    let (mut project, plan) = context.project_and_plan()?;
    args.reports.leave_out(&mut project);
    let publisher = args.receipt.publisher(&mut project)?;
    let plan = match &args.document.state {
        Some(document) => {
            project.workspace.leave_out(document);
            workflow::document_plan(document)?
        }
        None => plan?,
    };

    let unstaged = if args.warn_unstaged { project.workspace.unstaged()? } else { Vec::new() };
    let mut options = ProofOptions {
        only: chosen(&plan, &args.nodes, args.shard)?,
        shard: args.shard,
        affected: args.affected,
        use_cache: true,
        waivers: true,
        probe: args
            .probe
            .map(|given| given.map_or(ProbeBudget::Usual, |it| ProbeBudget::Given(it.0))),
        earlier: if args.reuse {
            publisher.earlier_reports(&project.store)
        } else {
            <_>::default()
        },
        ..args.proof.options()
    };
    if args.warn_unstaged {
        // Nobody can approve in a commit hook.
        options.protected.get_or_insert(ProtectedMode::Report);
    }
    let mut run = context.prove(&project, &plan, &publisher.guard(options))?;
    run.diagnostics.problems.extend(args.document.refusal(&plan));
    if !unstaged.is_empty() {
        let message =
            format!("what is staged differs from the working files: {}", some_of(unstaged));
        run.diagnostics.warnings.push(Problem::new(Code::StagedDiffers, message));
    }

    let mut statement = Statement::of_run("run", &run, &plan, &project.workspace);
    statement.predicate.shard = args.shard;
    let sealed = publisher.seal(&statement)?;
    // With it, a stale receipt can name the files that differ.
    let _only_for_messages = project.store.remember_tree(&run.scan.tree);
    let receipt =
        args.reports.write_around(&run, context, || publisher.publish(&sealed, &project.store))?;
    Ok(context.console.finish(&RunReport { run: &run, plan: &plan, receipt: Some(&receipt) }))
}

/// `None` is the whole plan.
fn chosen(plan: &Plan, names: &[String], shard: Option<Shard>) -> Result<Option<BTreeSet<NodeId>>> {
    let named = (!names.is_empty()).then(|| plan.select(names)).transpose()?;
    let sharded = shard.map(|shard| plan.shard(shard));
    Ok(named.into_iter().chain(sharded).reduce(|named, sharded| &named & &sharded))
}
