//! The review of the change that an agent's claim is about.

use super::context::{Against, Assignment, RunContext, with_syntax};
use super::proving::{NodeOutcome, Proving};
use super::{Objection, ProofOptions, Protected, ProtectedMode, Review, approval, old_tests};
use crate::change::Change;
use crate::error::{Code, Findings, Problem, Result};
use crate::plan::{NodeId, Plan};
use crate::process::Runner;
use crate::results::Results;
use crate::store::Store;

#[derive(Default)]
pub(crate) struct ClaimReview {
    pub(crate) review: Review,
    /// The findings that need approval, and whether they have it.
    pub(crate) protected: Option<Protected>,
}

/// Reviews `change` by its syntax, and with the nodes of `plan` that have `reruns` on the head by runs too.
pub(crate) fn review_claim(
    change: &Change<'_>,
    store: &Store,
    plan: &Plan,
    reruns: &[(NodeId, Results)],
    accept: &[String],
    findings: &mut Findings,
) -> Result<ClaimReview> {
    let options = &ProofOptions {
        only: Some(reruns.iter().map(|(id, _)| id.clone()).collect()),
        protected: Some(ProtectedMode::Fail),
        accept: accept.to_vec(),
        ..ProofOptions::default()
    };
    with_syntax(Some(change), plan, options, |syntax| {
        let asked = Assignment::of_change(change, Against::Claim, store, plan, options, syntax);
        let (mut outcomes, secrets) = if reruns.is_empty() {
            (Vec::new(), plan.secrets())
        } else {
            let context = RunContext::open(asked, &|_| {})?;
            (review_reruns(&context, reruns)?, context.lab.secrets)
        };
        outcomes.iter_mut().for_each(|outcome| findings.warnings.append(&mut outcome.warnings));
        let review = Review::of(&asked, &outcomes, false, &secrets, &mut findings.warnings);
        let protected = approval::settle(&asked, &secrets, Vec::new(), &review, &mut [], findings);
        Ok(ClaimReview { review, protected })
    })
}

fn review_reruns(
    context: &RunContext<'_>,
    reruns: &[(NodeId, Results)],
) -> Result<Vec<NodeOutcome>> {
    let mut runner = Runner::default();
    let review = |(id, head): &(NodeId, Results)| {
        let mut proving = Proving::new(context, &context.asked.plan.nodes[id], &mut runner);
        // A cited command often names a test file that the base lacks, so this refuses no claim.
        if let Err(Objection { message, hint, .. }) = old_tests::review(&mut proving, head)? {
            proving.warn(Problem::new(Code::NotReviewed, message).hint(hint));
        }
        Ok(proving.finish(Ok(())))
    };
    reruns.iter().map(review).collect()
}
