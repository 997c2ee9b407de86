//! `verify-evidence`: refuses a claim for what `run` holds, unless the claim admits it.

use std::collections::{BTreeSet, HashSet};

use crate::change::{Before, Change};
use crate::error::wording::some_of;
use crate::error::{Code, Diagnostics, Problem, Result};
use crate::plan::{Node, NodeId, Plan};
use crate::process::{Runner, Secrets};
use crate::proof::approval::ApprovedCommits;
use crate::proof::context::{Against, ChangeSyntax, ProofRequest, RunContext, with_syntax};
use crate::proof::history::BaseHistory;
use crate::proof::node::flaky::{self, FlakyVerdict};
use crate::proof::node::prover::{NodeOutcome, NodeProver};
use crate::proof::rules::is_flaky;
use crate::proof::{
    NodeReport, ProofOptions, ProofStep, Protected, Review, approval, coverage, delta,
};
use crate::results::{Results, TestId};
use crate::review::{Finding, FindingCode};
use crate::store::Store;
use crate::workspace::{Scan, Workspace};

const ADMIT: &str = "if the task calls for a changed test, admit it in the claim's `changed_tests`";

#[derive(Default)]
pub(crate) struct ClaimReview {
    pub(crate) review: Review,
    /// What needs approval and is not admitted, and whether it has that approval.
    pub(crate) protected: Option<Protected>,
}

/// Tests that failed and then passed on the claimed files.
pub(crate) struct FlakedTests {
    /// `None` for a command that is no node's.
    pub(crate) node: Option<NodeId>,
    /// As they are shown.
    pub(crate) names: Vec<String>,
    /// Whether it was proofgate that ran them again.
    pub(crate) is_of_a_retry: bool,
}

pub(crate) struct ClaimedWork<'a> {
    pub(crate) workspace: &'a Workspace,
    pub(crate) store: &'a Store,
    pub(crate) scan: &'a Scan,
    pub(crate) plan: &'a Plan,
    pub(crate) options: &'a ProofOptions,
    /// What the plan's nodes gave on the head, where that is known. The others run if they must.
    pub(crate) results: Vec<(NodeId, Results)>,
    /// The tests that the claim admits to have changed.
    pub(crate) admitted: Vec<&'a str>,
    pub(crate) flaked: Vec<FlakedTests>,
}

/// The tests of the `baselines` are old too: one that was assigned is often not on the base.
pub(crate) fn review_claim(
    mut work: ClaimedWork<'_>,
    baselines: Vec<Before>,
    diagnostics: &mut Diagnostics,
) -> Result<ClaimReview> {
    let ClaimedWork { workspace, store, scan, plan, options, .. } = work;
    let history = BaseHistory::read(workspace, plan, options)?;
    let change = history.change(workspace, scan, plan, options);
    let against = Against::Base(&history);
    let request = ProofRequest {
        workspace,
        store,
        plan,
        options,
        scan,
        against,
        change: change.as_ref(),
        syntax: None,
    };
    // The claim's own checks say so if the base is missing.
    let rule_changes = approval::rule_changes(&request, &history, &mut Diagnostics::default())?;
    let approved = ApprovedCommits::read(&request, &history, diagnostics)?;
    let (mut outcomes, mut review) = (Vec::new(), Review::none(workspace));
    let mut seen = Vec::new();
    if let Ok(change) = &change {
        seen.extend(change.earlier_tree()?.map(|tree| tree.digest()));
        (outcomes, review) = work.account_for(change, work.to_measure(change), diagnostics)?;
    } else if let Some(flaked) = work.flaked.iter().find(|flaked| flaked.is_of_a_retry) {
        let message = format!(
            "{} passed only a retry, and no base shows that the change left it alone",
            some_of(&flaked.names)
        );
        diagnostics.problems.push(Problem::new(Code::TestsFailed, message));
    }
    // A reviewer saw the change against the base, and nothing of a session's baseline.
    let secrets = plan.secrets();
    let reports = reports_of(&outcomes, &secrets);
    let allowances = approved.allow(&request, &rule_changes, &review, &reports, diagnostics)?;
    // They are judged against the base alone.
    work.flaked.clear();
    let baselines = if plan.reviews() { baselines } else { Vec::new() };
    for before in baselines {
        let change = Change::since(before, workspace, scan)?.setting_aside(&plan.places(workspace));
        let tree = change.earlier_tree()?.map(|tree| tree.digest());
        if !tree.is_some_and(|tree| seen.contains(&tree)) {
            seen.extend(tree);
            let (more, found) =
                work.account_for(&change, Vec::new(), &mut Diagnostics::default())?;
            add_unseen(&mut outcomes, more);
            review.add_held_tests(found);
        }
    }
    review.note(&allowances);
    let settle = |outcomes: &[NodeOutcome], review: &Review, diagnostics: &mut Diagnostics| {
        let (rules, nodes) = (&rule_changes, &mut reports_of(outcomes, &secrets));
        approval::settle(&request, &secrets, rules, &allowances, review, nodes, diagnostics)
    };
    // A reviewer's digest is of all that `run` holds, whatever the claim admits.
    let mut held = review.clone();
    if !settle(&outcomes, &review, &mut Diagnostics::default()).is_some_and(|all| all.accepted) {
        held.items.retain(|item| !work.admits_finding(&item.finding, &outcomes));
        for delta in outcomes.iter_mut().filter_map(|outcome| outcome.delta.as_mut()) {
            for group in &mut delta.vanished {
                group.tests.retain(|test| !work.admits(test));
            }
        }
    }
    let mut refusals = Diagnostics::default();
    let protected = settle(&outcomes, &held, &mut refusals);
    let holds_a_test =
        held.items.iter().any(|it| it.needs_approval && is_about_a_test(&it.finding))
            || vanished_tests(&outcomes).next().is_some();
    for problem in refusals.problems.iter_mut().filter(|it| it.code == Code::ProtectedChange) {
        if holds_a_test {
            problem.hint = format!("{ADMIT}; else {}", problem.hint);
        }
    }
    diagnostics.extend(refusals);
    Ok(ClaimReview { review, protected })
}

fn reports_of(outcomes: &[NodeOutcome], secrets: &Secrets) -> Vec<NodeReport> {
    let report_of = |outcome: &NodeOutcome| {
        let mut report = outcome.report.clone();
        report.change.get_or_insert_default();
        outcome.delta.iter().for_each(|delta| delta.record_in(&mut report, secrets));
        report
    };
    outcomes.iter().map(report_of).collect()
}

impl<'a> ClaimedWork<'a> {
    /// The nodes that must run for their coverage, which no recorded execution has.
    fn to_measure(&self, change: &Change<'_>) -> Vec<&'a Node> {
        let is_needed = |node: &&Node| {
            coverage::must_be_measured(self.plan, node)
                && change.paths().any(|path| node.paths.is_empty() || node.paths.matches(path))
        };
        self.plan.nodes.values().filter(is_needed).collect()
    }

    fn account_for(
        &mut self,
        change: &Change<'_>,
        to_measure: Vec<&Node>,
        diagnostics: &mut Diagnostics,
    ) -> Result<(Vec<NodeOutcome>, Review)> {
        let Self { store, plan, options, .. } = *self;
        with_syntax(Some(change), plan, options, |syntax| {
            let request =
                ProofRequest::of_change(change, Against::Claim, store, plan, options, syntax);
            let is_asked = |node: &&Node| {
                syntax.is_some_and(|syntax| self.asks(node, change, syntax))
                    || self.flaked_in(node).next().is_some()
            };
            let nodes: Vec<_> = plan.nodes.values().filter(is_asked).collect();
            let mut outcomes = Vec::new();
            if !nodes.is_empty() || !to_measure.is_empty() {
                let (context, mut runner) =
                    (RunContext::open(request, &|_| {})?, Runner::default());
                for node in to_measure {
                    let mut prover = NodeProver::new(&context, node, &mut runner);
                    self.run_positive(&mut prover)?;
                    outcomes.push(prover.finish(Ok(())));
                }
                for node in nodes {
                    let prover = NodeProver::new(&context, node, &mut runner);
                    outcomes.push(self.account_for_node(prover, diagnostics)?);
                }
                for outcome in &mut outcomes {
                    diagnostics.warnings.append(&mut outcome.warnings);
                }
            }
            let review =
                Review::of(&request, &mut outcomes, &plan.secrets(), &mut diagnostics.warnings);
            Ok((outcomes, review))
        })
    }

    /// A node whose runs could only advise is not worth its time, unless it has run already.
    fn asks(&self, node: &Node, change: &Change<'_>, syntax: ChangeSyntax<'_>) -> bool {
        let policy = self.plan.review.as_ref();
        let may_hold = node.protects_its_tests()
            || policy
                .is_some_and(|policy| TEST_FINDINGS.iter().any(|it| policy.needs_approval(*it)));
        // Its `paths` may name only its code, so a change of anything else may be one of its tests.
        let may_concern_it = |path| node.paths.matches(path) || !syntax.review.is_plain_code(path);
        self.plan.reviews_tests_of(node)
            && (node.paths.is_empty() || change.paths().any(may_concern_it))
            && (may_hold || self.results.iter().any(|(id, _)| *id == node.id))
    }

    /// The names of the flaky tests that `node` may have, if its plan asks what to make of such.
    fn flaked_in(&self, node: &Node) -> impl Iterator<Item = &String> {
        let may_be_its = |flaked: &&FlakedTests| {
            node.retries() > 0 && flaked.node.as_ref().is_none_or(|id| *id == node.id)
        };
        self.flaked.iter().filter(may_be_its).flat_map(|flaked| &flaked.names)
    }

    /// Results that the claim brought along stay first, and so are the ones that count.
    fn run_positive(&mut self, prover: &mut NodeProver<'_>) -> Result<()> {
        let step = ProofStep::Positive;
        let ran = prover.run_in_place(step, prover.positive(step))?;
        coverage::record(prover, &ran);
        self.results.extend(ran.observed.results.map(|results| (prover.node.id.clone(), results)));
        Ok(())
    }

    fn account_for_node(
        &mut self,
        mut prover: NodeProver<'_>,
        diagnostics: &mut Diagnostics,
    ) -> Result<NodeOutcome> {
        let node = prover.node;
        if !self.results.iter().any(|(id, _)| *id == node.id) {
            match prover.context.lab.stored.on_head(node) {
                Some(tests) => self.results.push((node.id.clone(), Results::of_list(tests))),
                None => self.run_positive(&mut prover)?,
            }
        }
        let Some((_, head)) = self.results.iter().find(|(id, _)| *id == node.id) else {
            return Ok(prover.finish(Ok(())));
        };
        let mut flaked = BTreeSet::new();
        for name in self.flaked_in(node) {
            let ids = head.tests.iter().map(|test| &test.id);
            flaked.extend(ids.filter(|id| id.matches(name)).cloned());
            if !head.all_named() {
                let (suite, name) = name.split_once("::").unwrap_or(("", name));
                flaked.insert(TestId::new(suite, name));
            }
        }
        flaked.retain(|test| !is_flaky(node.tests.as_ref(), test));
        if !flaked.is_empty()
            && flaky::judge_on_head(&mut prover, &flaked, head, true)? == FlakyVerdict::Stands
        {
            let why =
                prover.context.lab.secrets.mask(&prover.retry_refusal.take().unwrap_or_default());
            let problem =
                Problem::new(Code::TestsFailed, format!("a test failed on these files: {why}"));
            diagnostics.problems.push(problem.hint("make it pass every time").node(&node.id));
        }
        prover.delta = delta::of(&mut prover, head)?;
        prover.warn_if_uncompared();
        let is_listed = head.all_named() && delta::is_a_whole_list(&prover, head);
        let tests = is_listed.then(|| head.tests.clone());
        Ok(NodeOutcome { tests, ..prover.finish(Ok(())) })
    }

    /// A claim names a test as `must_pass` does, or by its file. A `*` would admit tests unseen.
    fn admits(&self, test: &TestId) -> bool {
        let is_named =
            |name: &&str| !name.contains('*') && (test.matches(name) || test.is_in(name));
        self.admitted.iter().any(|name| is_named(name) || *name == test.to_string())
    }

    fn admits_finding(&self, finding: &Finding, outcomes: &[NodeOutcome]) -> bool {
        let mut deltas = outcomes.iter().filter_map(|outcome| outcome.delta.as_ref());
        if let Some(tests) = deltas.find_map(|delta| delta.unchecked.get(&finding.identity)) {
            return tests.iter().all(|test| self.admits(test));
        }
        let title = finding.test.as_deref().unwrap_or_default();
        is_about_a_test(finding)
            && (self.admitted.contains(&title) || self.admits(&TestId::new(&finding.file, title)))
    }
}

const TEST_FINDINGS: [FindingCode; 3] =
    [FindingCode::TestRewritten, FindingCode::TestUnchecked, FindingCode::TestWeakened];

fn is_about_a_test(finding: &Finding) -> bool {
    TEST_FINDINGS.contains(&finding.code)
}

fn vanished_tests(outcomes: &[NodeOutcome]) -> impl Iterator<Item = &TestId> {
    let deltas = outcomes.iter().filter_map(|outcome| outcome.delta.as_ref());
    deltas.flat_map(|delta| &delta.vanished).flat_map(|group| &group.tests)
}

/// Adds `more` without the vanished tests that `outcomes` name already.
fn add_unseen(outcomes: &mut Vec<NodeOutcome>, mut more: Vec<NodeOutcome>) {
    let seen: HashSet<_> = vanished_tests(outcomes).collect();
    let deltas = more.iter_mut().filter_map(|outcome| outcome.delta.as_mut());
    for group in deltas.flat_map(|delta| &mut delta.vanished) {
        group.tests.retain(|test| !seen.contains(test));
    }
    outcomes.extend(more);
}
