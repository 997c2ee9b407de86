//! Checks receipts for someone who did not watch the run: who signed them, whether they are about
//! the present files, and whether what they record proves the plan.

mod claim;
mod coverage;
mod policy;
mod stale_receipt;
#[cfg(test)]
mod tests;
mod uncovered_lines;

use std::path::PathBuf;

use jiff::Timestamp;
use serde::Serialize;

use crate::certificate::Certificate;
use crate::digest::Digest;
use crate::error::{Code, Diagnostics, Error, Problem, Result};
use crate::evidence::ClaimPredicate;
use crate::plan::{Plan, Shard};
use crate::proof::Review;
use crate::read;
use crate::receipt::{Receipt, RunPredicate, Statement, Subject};
use crate::store::Store;
use crate::workspace::Workspace;
use coverage::PlanCoverage;
pub(crate) use coverage::{Coverage, NodeCoverage};
pub(crate) use policy::Policy;
use stale_receipt::PresentTree;

pub(crate) struct VerifyRequest<'a> {
    pub(crate) workspace: &'a Workspace,
    pub(crate) store: &'a Store,
    /// A claim's receipt needs none.
    pub(crate) plan: Option<&'a Plan>,
    pub(crate) policy: Policy,
    pub(crate) receipts: Vec<PathBuf>,
    /// The public keys' files, which need not have been there when the proofs ran.
    pub(crate) key_files: Vec<PathBuf>,
    /// Files that must be subjects of a receipt.
    pub(crate) artifacts: Vec<PathBuf>,
    pub(crate) required: Option<Demand>,
}

#[derive(Debug)]
pub(crate) struct Verification {
    pub(crate) tree: Digest,
    /// Those that could be believed far enough to be read.
    pub(crate) receipts: Vec<Summary>,
    /// `None` if the plan was not looked at.
    pub(crate) nodes: Option<Vec<NodeCoverage>>,
    /// The patch coverage of all the runs, and the lines that none of them ran.
    pub(crate) review: Review,
    pub(crate) diagnostics: Diagnostics,
}

#[derive(Debug, Serialize)]
pub(crate) struct Summary {
    pub(crate) file: String,
    pub(crate) id: Digest,
    /// `claim`, or the command that wrote it.
    pub(crate) kind: String,
    /// The id of the trusted key that signed it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) key: Option<Digest>,
    pub(crate) finished_at: Timestamp,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) shard: Option<Shard>,
}

/// What the receipts must amount to. Without it, an accepted claim is enough.
#[derive(Debug, Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
pub(crate) enum Demand {
    /// Runs that cover the whole plan
    Plan,
    /// A green certificate
    Certificate,
}

/// A run's receipt whose signature, if one was asked for, counts.
struct Admitted {
    path: PathBuf,
    subjects: Vec<Subject>,
    run: RunPredicate,
    certificate: Option<Certificate>,
}

/// The receipts, sorted by kind, and what is wrong with their signatures and dates.
#[derive(Default)]
struct Intake {
    summaries: Vec<Summary>,
    runs: Vec<Admitted>,
    claims: Vec<(PathBuf, ClaimPredicate)>,
    diagnostics: Diagnostics,
}

pub(crate) fn verify(request: &VerifyRequest<'_>) -> Result<Verification> {
    let now = Timestamp::now();
    let mut intake = Intake::default();
    for path in &request.receipts {
        intake.add(&Receipt::read(path)?, &request.policy, now)?;
    }
    let Intake { summaries: receipts, runs, claims, mut diagnostics } = intake;
    diagnostics.warnings.extend(policy::unsigned_warning(&receipts));

    let present = PresentTree::scan(request, &runs)?;
    for (path, claim) in &claims {
        diagnostics.extend(claim::judge(path, claim, request.workspace.root(), present.tree()));
    }
    let (mut nodes, mut review) = (None, Review::none(request.workspace));
    if !runs.is_empty() || request.required == Some(Demand::Plan) {
        let missing =
            || Problem::new(Code::NoPlan, "there is no plan to check the receipt against");
        let plan = request.plan.ok_or_else(missing)?;
        for admitted in &runs {
            diagnostics.problems.extend(present.staleness(admitted, plan)?);
        }
        // A receipt that was refused, or is about another plan, would only add nodes to the complaint.
        if receipts.len() == request.receipts.len()
            && runs.iter().all(|admitted| admitted.run.plan.sha256 == plan.digest)
        {
            nodes = Some(PlanCoverage::new(request, plan, &runs, now)?.judge(&mut diagnostics));
            diagnostics.problems.extend(runs.iter().filter_map(red_certificate));
            if diagnostics.problems.is_empty() {
                review = uncovered_lines::review(request.workspace, plan, &runs, &mut diagnostics);
            }
        }
    }
    if diagnostics.problems.is_empty() {
        diagnostics.problems.extend(unbound_artifacts(&request.artifacts, &runs)?);
        if request.required == Some(Demand::Certificate)
            && runs.iter().all(|admitted| admitted.certificate.is_none())
        {
            let problem = Problem::new(Code::NotProved, "none of the receipts is a certificate");
            diagnostics.problems.push(problem.hint("`proofgate certify` writes one"));
        }
    }
    Ok(Verification { tree: present.tree().digest(), receipts, nodes, review, diagnostics })
}

impl Intake {
    fn add(&mut self, receipt: &Receipt, policy: &Policy, now: Timestamp) -> Result<()> {
        let (path, problems) = (receipt.path.clone(), &mut self.diagnostics.problems);
        let key = match policy.admit(receipt) {
            Ok(key) => key.map(|key| key.id()),
            Err(refusal) => {
                problems.push(refusal);
                return Ok(());
            }
        };
        let summary = |kind: &str, finished_at, shard| Summary {
            file: receipt.path.display().to_string(),
            id: receipt.id(),
            kind: kind.to_owned(),
            key,
            finished_at,
            shard,
        };
        if receipt.is_a_claim()? {
            let claim: ClaimPredicate = receipt.statement()?.predicate;
            problems.extend(policy.check_age(&path, claim::tested_at(&claim), now).err());
            self.summaries.push(summary("claim", claim.finished_at, None));
            self.claims.push((path, claim));
            return Ok(());
        }
        let Statement { subject, predicate: run, .. } = receipt.statement::<RunPredicate>()?;
        problems.extend(policy.check_age(&path, run.proved_at(), now).err());
        let certificate = Certificate::of(receipt)?;
        if certificate.is_some() && key.is_none() {
            let message = format!("{} is a certificate without a signature", path.display());
            problems.push(Problem::new(Code::Unsigned, message));
        }
        self.summaries.push(summary(&run.command, run.finished_at, run.shard));
        self.runs.push(Admitted { path, subjects: subject, run, certificate });
        Ok(())
    }
}

fn red_certificate(admitted: &Admitted) -> Option<Problem> {
    let (certificate, run) = (admitted.certificate.as_ref()?, &admitted.run);
    let unmet = certificate.unmet_by(run);
    let causes = unmet.iter().flat_map(|condition| certificate.problems(*condition, run));
    let causes: Vec<_> = causes.map(|problem| problem.message).collect();
    let message =
        format!("{} is a red certificate: {}", admitted.path.display(), causes.join("; "));
    (!unmet.is_empty()).then(|| {
        Problem::new(Code::NotProved, message).hint("meet its conditions, then certify again")
    })
}

fn unbound_artifacts(artifacts: &[PathBuf], runs: &[Admitted]) -> Result<Vec<Problem>> {
    let mut problems = Vec::new();
    for path in artifacts {
        let digest = read::digest(path)
            .map_err(|source| Error::Unreadable { path: path.clone(), source })?;
        if !runs.iter().flat_map(|admitted| &admitted.subjects).any(|subject| subject.is(digest)) {
            let message = format!("no receipt has {} as a subject", path.display());
            let hint = "get the file that was certified, or certify this one with `--artifact`";
            problems.push(Problem::new(Code::StaleReceipt, message).hint(hint));
        }
    }
    Ok(problems)
}
