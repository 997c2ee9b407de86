//! `--approved-at`: which of a change's concerns a reviewer has seen already.
//!
//! Only a run tells what needed approval at a commit, since an edit of the code can break the old
//! version of a test that was edited long before. So the commit is judged as it stood, against its
//! own base, and a concern is allowed if that judgement has the very same one.

use std::collections::{BTreeSet, HashMap, HashSet};

use super::Concerns;
use crate::change::{Before, Change, Concern, Replaced};
use crate::digest::Digest;
use crate::error::wording::some_of;
use crate::error::{Code, Diagnostics, Error, Problem, Result};
use crate::plan::{NodeId, Plan, Shard};
use crate::process::interrupt;
use crate::proof::context::ProofRequest;
use crate::proof::history::BaseHistory;
use crate::proof::{NodeReport, PastProver, ProofOptions, ProtectedMode, Review, Run};
use crate::review::FindingCode;
use crate::workspace::{Commit, TreePath, Workspace};

/// The commits that reviewers approved. Those that need no run come first.
#[derive(Default)]
pub(crate) struct ApprovedCommits(Vec<ApprovedCommit>);

struct ApprovedCommit {
    commit: Commit,
    /// Its merge base with the target.
    base: Commit,
    /// The files in which that base differs from the present one.
    moved: Vec<TreePath>,
    /// It has the present files and the present base, so all that is held now was held there.
    is_present: bool,
}

/// What `--approved-at` allows.
#[derive(Default)]
pub(crate) struct Allowances {
    /// All that were given, and that this clone has.
    pub(super) commits: Vec<Commit>,
    by_identity: HashMap<Digest, Commit>,
}

impl Allowances {
    pub(super) fn of(&self, identity: Digest) -> Option<&Commit> {
        self.by_identity.get(&identity)
    }
}

impl ApprovedCommits {
    /// Comes before any proof can write to the files.
    pub(crate) fn read(
        request: &ProofRequest<'_>,
        history: &BaseHistory,
        diagnostics: &mut Diagnostics,
    ) -> Result<Self> {
        let ProofRequest { workspace, scan, options, .. } = *request;
        let (Some(git), Ok(present)) = (workspace.git(), &history.base) else {
            return Ok(Self::default());
        };
        let mut commits: Vec<ApprovedCommit> = Vec::new();
        for name in &options.approved_at {
            let Some(commit) = git.resolve_named(name)? else {
                let message = format!("the approved `{name}` names no commit in this clone");
                let hint = "check the name, or get the commit with `git fetch origin COMMIT`";
                diagnostics.warnings.push(Problem::new(Code::ApprovalUnusable, message).hint(hint));
                continue;
            };
            if commits.iter().any(|known| known.commit == commit) {
                continue;
            }
            let Some(base) = git.merge_base(&commit, &present.tip)? else {
                let why = format!("it shares no commit with `{}` in this clone", present.target);
                diagnostics.warnings.push(unusable(&commit, &why));
                continue;
            };
            let is_present = base == present.commit
                && Change::since(Before::Commit(commit.clone()), workspace, scan)?.is_empty();
            let moved = git.differing(&base, &present.commit)?;
            commits.push(ApprovedCommit { commit, base, moved, is_present });
        }
        commits.sort_by_key(|approved| !approved.is_present);
        Ok(Self(commits))
    }

    pub(super) fn commits(&self) -> Vec<Commit> {
        self.0.iter().map(|approved| approved.commit.clone()).collect()
    }

    pub(super) fn include_the_present(&self) -> bool {
        self.0.iter().any(|approved| approved.is_present)
    }

    /// Which of the concerns needed approval at one of the commits already. Only an interrupt is an error.
    pub(crate) fn allow(
        &self,
        request: &ProofRequest<'_>,
        rule_changes: &[Concern],
        review: &Review,
        nodes: &[NodeReport],
        diagnostics: &mut Diagnostics,
    ) -> Result<Allowances> {
        let mut allowances = Allowances { commits: self.commits(), ..Allowances::default() };
        if self.0.is_empty() {
            return Ok(allowances);
        }
        let concerns = Concerns::of(request, rule_changes, review, nodes);
        if concerns.approval(request, nodes).accepted {
            return Ok(allowances);
        }
        let mut open = concerns.all();
        open.retain(|concern| concern.replaced != Replaced::Uncommitted);
        let (mut warnings, mut prover) = (Vec::new(), None);
        for approved in &self.0 {
            let (overtaken, asked): (Vec<_>, Vec<_>) =
                open.iter().cloned().partition(|it| approved.is_overtaken(it, request));
            if !overtaken.is_empty() {
                warnings.push(approved.overtaken(&overtaken));
            }
            let mut inquiry =
                Inquiry { request, approved, rule_changes, review, nodes, open: asked.clone() };
            if approved.is_present {
                inquiry.open.clear();
            } else if let Err(error) = inquiry.judge(&mut prover) {
                interrupt::check()?;
                warnings.push(not_judged(&approved.commit, &error));
            }
            let unseen: HashSet<_> = inquiry.open.iter().map(|it| it.identity).collect();
            for concern in asked.iter().filter(|it| !unseen.contains(&it.identity)) {
                allowances.by_identity.insert(concern.identity, approved.commit.clone());
            }
            open.retain(|concern| allowances.of(concern.identity).is_none());
        }
        if !open.is_empty() {
            diagnostics.warnings.extend(warnings);
        }
        Ok(allowances)
    }

    /// The identities of the `uncovered_change` findings at the commits. No shard can tell which of
    /// them it will be asked for, so each commit's whole plan runs.
    pub(super) fn uncovered_lines(
        &self,
        request: &ProofRequest<'_>,
        diagnostics: &mut Diagnostics,
    ) -> Result<Vec<Digest>> {
        let (mut identities, mut prover) = (Vec::new(), None);
        for approved in &self.0 {
            let judged = ApprovedCopy::open(request, approved, &mut prover).and_then(|copy| {
                copy.set_up()?;
                copy.run_nodes(request.plan.nodes.keys().cloned().collect(), None, false)
            });
            match judged {
                Ok(run) => {
                    let held = run.review.items.iter().filter(|item| item.needs_approval);
                    let uncovered =
                        held.filter(|it| it.finding.code == FindingCode::UncoveredChange);
                    identities.extend(uncovered.map(|item| item.finding.identity));
                }
                Err(error) => {
                    interrupt::check()?;
                    diagnostics.warnings.push(not_judged(&approved.commit, &error));
                }
            }
        }
        Ok(identities)
    }
}

impl ApprovedCommit {
    /// Whether the base has since altered what the concern overwrites. The same new content then undoes
    /// work that the reviewer never saw.
    fn is_overtaken(&self, concern: &Concern, request: &ProofRequest<'_>) -> bool {
        let has_moved =
            |path: &TreePath| self.moved.iter().any(|it| path.as_path().starts_with(it));
        match &concern.replaced {
            Replaced::File(path) => has_moved(path),
            Replaced::AnyChangedFile => {
                request.change.is_ok_and(|change| change.paths().any(has_moved))
            }
            Replaced::Stated | Replaced::Test(_) | Replaced::Uncommitted => false,
        }
    }

    fn overtaken(&self, concerns: &[Concern]) -> Problem {
        let files = concerns.iter().map(|concern| match &concern.replaced {
            Replaced::File(path) => path.to_string(),
            _ => "a file that the change edits".to_owned(),
        });
        let files = some_of(files.collect::<BTreeSet<_>>());
        unusable(&self.commit, &format!("the base has since changed {files}"))
            .hint("bring the branch up to date with its target, and have it approved again")
    }
}

/// Asks one commit about the concerns that are still `open`.
struct Inquiry<'a, 'r> {
    request: &'a ProofRequest<'r>,
    approved: &'a ApprovedCommit,
    rule_changes: &'a [Concern],
    review: &'a Review,
    nodes: &'a [NodeReport],
    open: Vec<Concern>,
}

impl<'r> Inquiry<'_, 'r> {
    /// Takes out of `open` what needed approval at the commit, and runs no more than it must.
    fn judge(&mut self, prover: &mut Option<PastProver<'r>>) -> Result<()> {
        // A commit of the target itself changes nothing.
        if self.open.is_empty() || self.approved.commit == self.approved.base {
            return Ok(());
        }
        let copy = ApprovedCopy::open(self.request, self.approved, prover)?;
        self.close(&copy.read()?, &[]);
        let (wanted, probes) = self.runs_needed();
        if wanted.is_empty() {
            return Ok(());
        }
        copy.set_up()?;
        let shard = self.request.split_shard();
        let run = copy.run_nodes(wanted, shard, probes)?;
        self.close(&run, self.rule_changes);

        // A test file may have been in another shard there.
        let files = |nodes: &[NodeReport], id: &NodeId| {
            Some(nodes.iter().find(|node| node.id == *id)?.part.as_ref()?.files.clone())
        };
        let (mut wanted, probes) = self.runs_needed();
        wanted.retain(|id| files(&run.nodes, id) != files(self.nodes, id));
        if !wanted.is_empty() {
            self.close(&copy.run_nodes(wanted, None, probes)?, self.rule_changes);
        }
        Ok(())
    }

    /// Closes the concerns that `run` has too, but for the `excepted` ones.
    fn close(&mut self, run: &Run, excepted: &[Concern]) {
        let held = run.protected.iter().flat_map(|protected| &protected.concerns);
        let held: HashSet<_> = held.map(|it| (it.identity, &it.replaced)).collect();
        self.open
            .retain(|it| excepted.contains(it) || !held.contains(&(it.identity, &it.replaced)));
    }

    /// The nodes whose runs could show an open concern, and whether that takes a probe.
    fn runs_needed(&self) -> (BTreeSet<NodeId>, bool) {
        let open: HashSet<_> = self.open.iter().map(|concern| concern.identity).collect();
        let mut wanted = BTreeSet::new();
        for node in self.nodes {
            let own =
                Concerns::of(self.request, &[], &Review::default(), std::slice::from_ref(node));
            if own.all().iter().any(|concern| open.contains(&concern.identity)) {
                wanted.insert(node.id.clone());
            }
        }
        let mut probes = false;
        let findings = self.review.items.iter().map(|item| &item.finding);
        for finding in findings.filter(|finding| open.contains(&finding.identity)) {
            use FindingCode::*;
            probes |= matches!(finding.code, TestWeakened | UnnoticedChange);
            let may_show_it = |node: &&NodeReport| match (&finding.node, finding.code) {
                (_, SpecialCased | LooseEnd | TestHollow | UntestedChange) => false,
                (Some(id), _) => id == node.id.as_str(),
                (None, _) => node.tests.is_some() || node.coverage.is_some(),
            };
            wanted.extend(self.nodes.iter().filter(may_show_it).map(|node| node.id.clone()));
        }
        (wanted, probes)
    }
}

/// An approved commit in a confined copy.
struct ApprovedCopy<'a, 'r> {
    request: &'a ProofRequest<'r>,
    base: &'a Commit,
    prover: &'a PastProver<'r>,
    past: Workspace,
    /// The commit's own plan. It says what needed approval, and none of its commands runs.
    its_plan: Plan,
    /// The manifests whose dependencies the copy lacks.
    unfit: Vec<TreePath>,
}

impl<'a, 'r> ApprovedCopy<'a, 'r> {
    fn open(
        request: &'a ProofRequest<'r>,
        approved: &'a ApprovedCommit,
        prover: &'a mut Option<PastProver<'r>>,
    ) -> Result<Self> {
        let ProofRequest { workspace, scan, plan, options, .. } = *request;
        let Some(its_plan) = plan.as_of(workspace, &approved.commit)? else {
            return Err(Problem::new(Code::NoPlan, "it has no plan").into());
        };
        let made = match prover.take() {
            Some(made) => made,
            None => PastProver::new(workspace, scan, plan, &options.hidden)?,
        };
        let prover = prover.insert(made);
        let (past, fit) = prover.move_to([&approved.commit, &approved.base])?;
        Ok(Self { request, base: &approved.base, prover, past, its_plan, unfit: fit.unfit })
    }

    /// All that needs no run.
    fn read(&self) -> Result<Run> {
        self.prover.prove(&self.past, &self.its_plan, self.options(BTreeSet::new()), &|_| {})
    }

    fn set_up(&self) -> Result<()> {
        // With the head's dependencies, an old test may fail that passed when the reviewer looked.
        if !self.unfit.is_empty() {
            let message = format!("it has other dependencies ({})", some_of(&self.unfit));
            return Err(Problem::new(Code::BaseUnusable, message).into());
        }
        self.prover.set_up(&self.past)
    }

    /// The present plan gives the commands, the variables and the confinement, so the commit's code
    /// gets no right that it might have granted itself. A node that was another then shows nothing.
    fn run_nodes(
        &self,
        wanted: BTreeSet<NodeId>,
        shard: Option<Shard>,
        probes: bool,
    ) -> Result<Run> {
        let ProofRequest { plan, options, .. } = *self.request;
        let written = |plan: &Plan, id: &NodeId| plan.written["node"][id.as_str()].clone();
        let (same, others): (Vec<_>, Vec<_>) =
            wanted.iter().partition(|id| written(plan, id) == written(&self.its_plan, id));
        if same.is_empty() {
            let message = format!("its plan differs in {}", some_of(others));
            return Err(Problem::new(Code::ApprovalUnusable, message).into());
        }
        let same: Vec<_> = same.iter().map(|id| id.as_str()).collect();
        let options = ProofOptions {
            shard,
            probe: options.probe.filter(|_| probes),
            plan_has_landed: true,
            ..self.options(plan.select(&same)?)
        };
        let plan = Plan { review: self.its_plan.review.clone(), ..plan.clone() };
        self.prover.prove(&self.past, &plan, options, &|_| {})
    }

    fn options(&self, nodes: BTreeSet<NodeId>) -> ProofOptions {
        ProofOptions {
            only: Some(nodes),
            target: Some(self.base.to_string()),
            protected: Some(ProtectedMode::Fail),
            jobs: self.request.options.jobs,
            ..ProofOptions::default()
        }
    }
}

fn not_judged(commit: &Commit, error: &Error) -> Problem {
    unusable(commit, &some_of(error.problems().iter().map(|problem| &problem.message)))
}

fn unusable(commit: &Commit, why: &str) -> Problem {
    let message = format!("the approval of {} could not be used: {why}", commit.short());
    Problem::new(Code::ApprovalUnusable, message)
}
