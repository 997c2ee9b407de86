//! The review of the claimed change's tests.

use super::Verifier;
use crate::error::{Diagnostics, Result};
use crate::evidence::CommandLine;
use crate::plan::{FILE_NAMES, Node, NodeId, Period, Plan, RelativePath, ReviewPolicy};
use crate::proof::{self, ClaimReview, ClaimedWork, FlakedTests, ProofOptions};
use crate::results::Results;
use crate::workspace::Scan;

/// A cited command that has just passed on the head.
pub(super) struct PassedRerun {
    /// The plan's node, if the claim cites one.
    pub(super) node: Option<NodeId>,
    pub(super) command: CommandLine,
    pub(super) cwd: String,
    pub(super) results: Results,
}

impl Verifier<'_> {
    /// Against `--base`, else against the plan's own base. Without a plan, only `--base` asks for one.
    pub(super) fn review(
        &self,
        admitted: Vec<&str>,
        scan: &Scan,
        reruns: Vec<PassedRerun>,
        flaked: Vec<FlakedTests>,
        diagnostics: &mut Diagnostics,
    ) -> Result<ClaimReview> {
        let workspace = self.executor.workspace;
        let mut plan = match self.plan {
            Some(plan) => plan.clone(),
            None => Plan::empty(&workspace.root().join(FILE_NAMES[0])),
        };
        let has_a_suite = plan.nodes.values().any(|node| plan.reviews_tests_of(node));
        if self.base.is_some() && !plan.reviews() {
            plan.review = Some(ReviewPolicy::default());
        }
        let mut results = Vec::new();
        for (index, rerun) in reruns.into_iter().enumerate() {
            if let Some(id) = rerun.node {
                results.push((id, rerun.results));
            } else if !has_a_suite
                && plan.reviews()
                && let Ok(id) = NodeId::try_from(format!("rerun-{}", index + 1))
                && let Ok(cwd) = RelativePath::try_from(format!("./{}", rerun.cwd))
            {
                // The plan has no suite to review, so the cited command stands in for one.
                let timeout = Period(self.executor.timeout);
                let node = Node::of_citation(id.clone(), &rerun.command.argv(), cwd, timeout);
                plan.nodes.insert(id.clone(), node);
                results.push((id, rerun.results));
            }
        }
        let options = &ProofOptions {
            target: self.base.map(str::to_owned),
            accept: self.accept.to_vec(),
            approved_at: self.approved_at.to_vec(),
            protected: self.protected,
            hidden: self.hidden.to_vec(),
            use_cache: !self.rerun,
            ..ProofOptions::default()
        };
        let (store, plan) = (self.store, &plan);
        let work = ClaimedWork { workspace, store, scan, plan, options, results, admitted, flaked };
        proof::review_claim(work, self.baselines(scan)?, diagnostics)
    }
}
