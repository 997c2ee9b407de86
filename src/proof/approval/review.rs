//! The review of a change's tests as a whole: what syntax and the nodes' runs found, under the plan's policy.

use std::collections::{BTreeMap, HashSet};
use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use super::{Allowances, Protected};
use crate::change::{Concern, Replaced};
use crate::coverage::PatchCoverage;
use crate::error::wording::some_of;
use crate::error::{Code, Problem};
use crate::plan::{NodeId, Plan, ReviewPolicy};
use crate::process::Secrets;
use crate::proof::context::ProofRequest;
use crate::proof::node::prover::NodeOutcome;
use crate::proof::patch_coverage;
use crate::review::{Finding, FindingCode, SourceReview};
use crate::workspace::{Commit, TreePath, Workspace};

/// A finding, and what the policy makes of it. These are the `review` of `--json` and of receipts.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) struct ReviewItem {
    #[serde(flatten)]
    pub(crate) finding: Finding,
    pub(crate) needs_approval: bool,
    /// The commit of `--approved-at` at which it needed approval already.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) approved_at: Option<Commit>,
}

#[derive(Debug, Clone, Default)]
pub(crate) struct Review {
    /// Those that need approval come first.
    pub(crate) items: Vec<ReviewItem>,
    /// Present if a node measures coverage.
    pub(crate) coverage: Option<PatchCoverage>,
    /// The root from the repository's top level, where a CI service starts its paths.
    pub(crate) root: PathBuf,
    pub(crate) top_level: PathBuf,
}

impl Review {
    pub(crate) fn none(workspace: &Workspace) -> Self {
        let (root, top_level) = (workspace.root_from_top().into(), workspace.top_level().into());
        Self { items: Vec::new(), coverage: None, root, top_level }
    }

    /// Joins what the nodes found to what syntax shows, also of the tests that no node examined.
    pub(crate) fn of(
        request: &ProofRequest<'_>,
        outcomes: &mut [NodeOutcome],
        secrets: &Secrets,
        warnings: &mut Vec<Problem>,
    ) -> Self {
        let mut findings = Vec::new();
        let reads_the_syntax = request.plan.reviews() && !request.leaves_the_review_to_another();
        if let Some(syntax) = request.syntax
            && reads_the_syntax
        {
            findings = left_to_the_whole_run(request, syntax.review, outcomes);
            warnings.extend(not_reviewed(syntax.review));
        }
        let is_about_the_whole = !findings.is_empty();
        for outcome in outcomes.iter_mut() {
            let own = outcome.delta.iter().flat_map(|delta| &delta.findings).chain(&outcome.flaky);
            // A stored report holds no findings, so `--reuse` would lose them.
            if own.clone().next().is_some() || is_about_the_whole && outcome.delta.is_some() {
                outcome.report.inputs = None;
            }
            findings.extend(own.chain(&outcome.unnoticed).cloned());
        }
        if let Some(syntax) = request.syntax
            && reads_the_syntax
        {
            findings.extend(syntax.review.findings());
        }
        let probed = outcomes.iter().flat_map(|outcome| &outcome.weakened);
        Finding::add_probed(&mut findings, probed.cloned().collect());
        // The test of such a change was there before it.
        if outcomes.iter().any(|outcome| outcome.mends_a_test) {
            findings.retain(|finding| finding.code != FindingCode::UntestedChange);
        }
        let coverage = patch_coverage(request.plan, outcomes.iter().map(|it| &it.report));
        Self::of_findings(request.workspace, request.plan, findings, coverage, secrets, warnings)
    }

    /// Puts `findings`, and those of the `coverage`, under the plan's policy.
    pub(crate) fn of_findings(
        workspace: &Workspace,
        plan: &Plan,
        mut findings: Vec<Finding>,
        coverage: Option<PatchCoverage>,
        secrets: &Secrets,
        warnings: &mut Vec<Problem>,
    ) -> Self {
        if let Some(coverage) = &coverage {
            findings.extend(coverage.findings(workspace.root()));
            warnings.extend(coverage.warnings());
        }
        let default = ReviewPolicy::default();
        let policy = plan.review.as_ref().unwrap_or(&default);
        let is_excluded = |Finding { file, test, .. }: &Finding| {
            let is_named = |title| policy.exclude.name_the_test(file, title);
            policy.exclude.files.matches(file) || test.as_deref().is_some_and(is_named)
        };
        findings.retain(|it| !policy.ignore.contains(&it.code) && !is_excluded(it));
        // A finding that needs approval must not give way to one that does not.
        let (mut gated, mut others): (Vec<_>, Vec<_>) =
            findings.into_iter().partition(|finding| policy.needs_approval(finding.code));
        Finding::drop_repeats(&mut gated);
        others.extend(gated.iter().cloned());
        Finding::drop_repeats(&mut others);
        others.retain(|finding| !policy.needs_approval(finding.code));

        let mut review = Self { coverage, ..Self::none(workspace) };
        review.add(gated, true, secrets);
        review.add(others, false, secrets);
        review
    }

    pub(crate) fn add(
        &mut self,
        mut findings: Vec<Finding>,
        needs_approval: bool,
        secrets: &Secrets,
    ) {
        findings.sort();
        // Two nodes may run the same test.
        let mut seen = HashSet::new();
        findings.retain(|finding| seen.insert((finding.identity, finding.line)));
        for finding in findings {
            let finding = finding.masked(secrets);
            self.items.push(ReviewItem { finding, needs_approval, approved_at: None });
        }
        self.items.sort_by_key(|item| !item.needs_approval);
    }

    /// Adds what `other`, a review against other old tests, holds of tests that this one does not.
    pub(crate) fn add_held_tests(&mut self, other: Self) {
        let place = |it: &ReviewItem| (it.finding.file.clone(), it.finding.test.clone());
        let held: HashSet<_> =
            self.items.iter().filter(|it| it.needs_approval).map(place).collect();
        let is_new = |item: &ReviewItem| item.needs_approval && !held.contains(&place(item));
        self.items.extend(other.items.into_iter().filter(is_new));
        self.items.sort_by_key(|item| !item.needs_approval);
    }

    /// Notes which findings a reviewer has seen, and puts them behind those that still need a look.
    pub(crate) fn note(&mut self, allowances: &Allowances) {
        for item in self.items.iter_mut().filter(|item| item.needs_approval) {
            item.approved_at = allowances.of(item.finding.identity).cloned();
        }
        self.items.sort_by_key(|item| (!item.needs_approval, item.approved_at.is_some()));
    }

    /// The findings that need approval.
    pub(crate) fn concerns(&self) -> Vec<Concern> {
        let gated = self.items.iter().filter(|item| item.needs_approval);
        let concern = |item: &ReviewItem| Concern {
            description: item.to_string(),
            identity: item.finding.identity,
            replaced: match item.finding.code {
                // Its identity has only what the files hold now.
                FindingCode::TestUnchecked => Replaced::AnyChangedFile,
                _ => Replaced::Stated,
            },
        };
        gated.map(concern).collect()
    }
}

impl std::fmt::Display for ReviewItem {
    /// "test_rewritten tests/test_fee.py:14 test_tenth: its old version fails on this code".
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(
            f,
            "{} {} {}",
            self.finding.code,
            self.place(),
            self.after_the_test(&self.finding.message)
        )
    }
}

impl ReviewItem {
    /// Whether it needs an approval that it does not have. Such items come first in a review.
    pub(crate) fn awaits_approval(&self, protected: Option<&Protected>) -> bool {
        self.needs_approval
            && self.approved_at.is_none()
            && !protected.is_some_and(|protected| protected.accepted)
    }

    pub(crate) fn place(&self) -> String {
        format!("{}:{}", self.finding.file, self.finding.line)
    }

    /// What stands above the finding's `detail`.
    pub(crate) fn statement(&self) -> String {
        match self.finding.test_name() {
            Some(test) => format!("{test}: {}", self.finding.gist()),
            None => self.finding.gist().to_owned(),
        }
    }

    fn after_the_test(&self, message: &str) -> String {
        match &self.finding.test {
            Some(test) => format!("{test}: {message}"),
            None => message.to_owned(),
        }
    }
}

/// The findings about tests that no node has: old ones that vanished, and new ones that never ran.
fn left_to_the_whole_run(
    request: &ProofRequest<'_>,
    syntax: &SourceReview<'_>,
    outcomes: &[NodeOutcome],
) -> Vec<Finding> {
    // A node is reused only if the run that it comes from had none of these.
    if outcomes.iter().any(|it| it.report.reused && it.report.change.is_some()) {
        return Vec::new();
    }
    let deltas = outcomes.iter().filter_map(|outcome| outcome.delta.as_ref());
    let mut findings = syntax.vanished(&deltas.flat_map(|it| &it.examined).cloned().collect());
    let reported: Vec<_> =
        outcomes.iter().flat_map(|it| it.tests.iter().flatten()).cloned().collect();
    let has_a_list =
        |id: &NodeId| outcomes.iter().any(|it| it.report.id == *id && it.tests.is_some());
    let unlisted: Vec<_> = request
        .plan
        .nodes
        .values()
        .filter(|it| it.tests.is_some() && !has_a_list(&it.id))
        .collect();
    let is_covered =
        |path: &TreePath| unlisted.iter().all(|it| !it.paths.is_empty() && !it.paths.matches(path));
    if !reported.is_empty() {
        findings.extend(syntax.never_run(&reported, is_covered));
    }
    findings
}

/// One warning for each reason.
fn not_reviewed(syntax: &SourceReview<'_>) -> impl Iterator<Item = Problem> {
    let mut files: BTreeMap<String, Vec<String>> = BTreeMap::new();
    for unread in syntax.not_reviewed() {
        files.entry(unread.reason).or_default().push(unread.file);
    }
    let warn = |(reason, files)| {
        Problem::new(Code::NotReviewed, format!("not reviewed: {} ({reason})", some_of(files)))
    };
    files.into_iter().map(warn)
}
