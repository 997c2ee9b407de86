//! What would have become of a commit as a pull request.

use std::collections::BTreeSet;
use std::sync::LazyLock;
use std::time::Duration;

use regex::Regex;
use serde::Serialize;

use super::{MergedCommit, dependencies};
use crate::digest::Digest;
use crate::error::{Code, Diagnostics, Exit, Problem};
use crate::lab::DependencyFit;
use crate::plan::NodeId;
use crate::proof::{NodeReport, ReviewItem, Run};
use crate::workspace::TreePath;

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum CommitOutcome {
    Passed,
    /// Only protected changes stand in its way.
    NeedsApproval,
    Failed,
    Unverified,
}

impl CommitOutcome {
    pub(crate) const ALL: [Self; 4] =
        [Self::Passed, Self::NeedsApproval, Self::Failed, Self::Unverified];

    fn of(run: &Run, lacks_something: bool) -> Self {
        let others = run.diagnostics.problems.iter().filter(|it| it.code != Code::ProtectedChange);
        let exits = run.nodes.iter().map(NodeReport::exit).chain(others.map(|it| it.code.exit()));
        match Exit::worst(exits) {
            Exit::Success if run.diagnostics.problems.is_empty() => Self::Passed,
            Exit::Success => Self::NeedsApproval,
            // Even a test that passed on the parent: the commit may be the first to use what is lacking.
            _ if lacks_something => Self::Unverified,
            Exit::NotProved => Self::Failed,
            _ => Self::Unverified,
        }
    }
}

pub(crate) struct JudgedCommit {
    pub(crate) merged: MergedCommit,
    pub(crate) outcome: CommitOutcome,
    pub(crate) nodes: Vec<NodeReport>,
    pub(crate) review: Vec<ReviewItem>,
    pub(crate) diagnostics: Diagnostics,
    /// What a reviewer would have given to allow it.
    pub(crate) accept: Option<Digest>,
    /// The manifests that ask for other dependencies than those that it ran with.
    pub(crate) unfit_dependencies: Vec<TreePath>,
    /// How `[scratch] install` failed for it.
    pub(crate) failed_install: Option<String>,
    /// A command lacked its script or, with the commit's own dependencies, failed before any test.
    pub(crate) may_predate_the_plan: bool,
    /// The nodes that did not run, since their folders are newer than the commit.
    pub(crate) later_nodes: BTreeSet<NodeId>,
    pub(crate) duration: Duration,
}

impl JudgedCommit {
    /// The problems say why there was no run to believe. `fetched` has the differing manifests of the
    /// tools that fetch their own dependencies.
    pub(super) fn new(
        merged: MergedCommit,
        run: Result<Run, Vec<Problem>>,
        fit: DependencyFit,
        fetched: Vec<TreePath>,
        duration: Duration,
    ) -> Self {
        let DependencyFit { names_others, unfit: mut unfit_dependencies, failed_install } = fit;
        let failed_install = failed_install.map(|how| format!("`[scratch] install` {how}"));
        if run.as_ref().is_ok_and(|run| run.nodes.iter().any(dependencies::could_not_fetch)) {
            unfit_dependencies.extend(fetched);
            unfit_dependencies.sort();
            unfit_dependencies.dedup();
        }
        let has_its_own = names_others && unfit_dependencies.is_empty();
        let may_predate_the_plan = run
            .as_ref()
            .is_ok_and(|run| has_its_own && never_got_to_a_test(run) || lacks_only_scripts(run));
        let (outcome, nodes, review, diagnostics, accept) = match run {
            Ok(run) => (
                CommitOutcome::of(&run, may_predate_the_plan || !unfit_dependencies.is_empty()),
                run.nodes,
                run.review.items,
                run.diagnostics,
                run.protected.map(|protected| protected.digest),
            ),
            Err(problems) => {
                (CommitOutcome::Unverified, Vec::new(), Vec::new(), problems.into(), None)
            }
        };
        Self {
            merged,
            outcome,
            nodes,
            review,
            diagnostics,
            accept,
            unfit_dependencies,
            failed_install,
            may_predate_the_plan,
            later_nodes: BTreeSet::new(),
            duration,
        }
    }
}

/// Whether each node that failed asked for a script that the commit's package.json does not have.
fn lacks_only_scripts(run: &Run) -> bool {
    // As npm and pnpm, the two Yarns and Bun say it.
    static NO_SCRIPT: LazyLock<Regex> = LazyLock::new(|| {
        let forms =
            r#"Missing script: |error Command ".+" not found|find a script named|Script not found"#;
        Regex::new(forms).expect("the forms are valid")
    });
    let lacks_it = |node: &NodeReport| {
        node.tests.is_none()
            && node.blamed().is_some_and(|it| NO_SCRIPT.is_match(&it.output.result))
    };
    let mut failed = run.nodes.iter().filter(|node| node.exit() == Exit::NotProved).peekable();
    failed.peek().is_some() && failed.all(lacks_it)
}

fn never_got_to_a_test(run: &Run) -> bool {
    run.nodes.iter().all(|node| node.tests.is_none())
        && run.nodes.iter().any(|node| node.reason() == Some(Code::PositiveFailed))
}
