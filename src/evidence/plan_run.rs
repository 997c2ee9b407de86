//! A node's positive as an execution, so that a passing `run` backs a claim as `exec` does.

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;
use std::time::Duration;

use jiff::Timestamp;

use super::execution::RecordedTests;
use super::replayed_output::ReplayedOutput;
use super::side_effects::SideEffects;
use super::traceback::OutputEnd;
use super::{CommandLine, Execution, Ledger, SessionId};
use crate::error::{Code, Result};
use crate::plan::{Node, Plan};
use crate::process::Ending;
use crate::proof::{NodeReport, ProofStep, Run, Verdict};
use crate::results::Outcome;
use crate::store::{Output, Store};
use crate::syntax::shell;
use crate::workspace::{Tree, Workspace};

/// One run of a node's positive in the root.
pub(super) struct PositiveRun<'a> {
    pub(super) node: &'a Node,
    /// With its secrets masked.
    pub(super) command: &'a str,
    pub(super) ending: &'a Ending,
    pub(super) output: &'a Output,
    pub(super) started_at: Timestamp,
    pub(super) duration: Duration,
    pub(super) tests: RecordedTests,
}

/// Where nodes ran, and the files before and after them.
pub(super) struct PlanRun<'a> {
    pub(super) workspace: &'a Workspace,
    pub(super) plan: &'a Plan,
    pub(super) session: Option<SessionId>,
    pub(super) before: &'a Tree,
    pub(super) after: &'a Tree,
}

/// Adds to the ledger each node of `run` whose tests passed, and each that failed, to take a pass back.
pub(crate) fn record_run(
    run: &Run,
    plan: &Plan,
    workspace: &Workspace,
    store: &Store,
    session: Option<SessionId>,
) -> Result<()> {
    let positives: Vec<_> =
        run.nodes.iter().filter_map(|it| PositiveRun::of(plan.nodes.get(&it.id)?, it)).collect();
    let files_changed = run.diagnostics.problems.iter().any(|it| it.code == Code::TreeChanged);
    if positives.is_empty() || files_changed {
        return Ok(());
    }
    let before = &run.scan.tree;
    let after = if run.tree_after == before.digest() {
        before
    } else {
        &workspace.scan(Some(before))?.tree
    };
    if after.digest() != run.tree_after {
        return Ok(());
    }
    store.remember_tree(after)?;
    let run = PlanRun { workspace, plan, session, before, after };
    for positive in positives {
        Ledger::append(store, run.execution(positive))?;
    }
    Ok(())
}

impl<'a> PositiveRun<'a> {
    /// `None` unless the node's tests ran now, and it is either proved with all of them passing or
    /// failed in its positive. So an excused failure, or a negative that objects, leaves no record.
    fn of(node: &'a Node, report: &'a NodeReport) -> Option<Self> {
        let positive = report.command(ProofStep::Positive)?;
        if node.tests.is_none() || report.reused || positive.command.len() > CommandLine::MAX_BYTES
        {
            return None;
        }
        let counts = report.tests.unwrap_or_default();
        let has_failed = counts.failed > 0 || !positive.ending.is_success();
        let outcome = match (report.verdict == Verdict::Proved, has_failed) {
            (true, false) if counts.passed > 0 && report.part.is_none() => Outcome::Pass,
            (false, true) if counts.failed > 0 => Outcome::Fail,
            (false, true) => Outcome::Unreadable,
            _ => return None,
        };
        Some(Self {
            node,
            command: &positive.command,
            ending: &positive.ending,
            output: &positive.output,
            started_at: positive.started_at,
            duration: Duration::from_millis(positive.duration_ms),
            tests: RecordedTests::new(outcome, counts, report.failed_tests.iter().cloned()),
        })
    }
}

impl PlanRun<'_> {
    pub(super) fn execution(&self, positive: PositiveRun<'_>) -> Execution {
        let Self { workspace, plan, before, after, .. } = *self;
        let PositiveRun { node, started_at, output, mut tests, .. } = positive;
        let cwd: PathBuf = workspace.root().join(node.cwd.as_str()).components().collect();
        let steps = shell::analyze(&node.positive).steps;
        let mut replayed = ReplayedOutput::find(&steps, &cwd).into_iter();
        let recited_from = replayed.find_map(|it| it.confirm_after(started_at));
        tests.recited_from = recited_from.map(|source| plan.secrets().mask(&source));
        let mut end = OutputEnd::default();
        end.push(output.result.as_bytes());

        let mut execution = Execution {
            command: CommandLine::new(positive.command),
            cwd: node.cwd.as_str().to_owned(),
            node: Some(node.id.clone()),
            session: self.session.clone(),
            started_at,
            finished_at: started_at.checked_add(positive.duration).unwrap_or(started_at),
            ending: positive.ending.clone(),
            blank: output.is_blank(),
            late_traceback: tests.outcome == Outcome::Pass && end.has_late_traceback(),
            tests,
            tree_before: before.digest(),
            tree_after: after.digest(),
            altered: Vec::new(),
            byproducts: BTreeMap::new(),
            outputs: BTreeSet::new(),
        };
        let may_change = &plan.may_change;
        SideEffects { workspace, may_change, steps: &steps, cwd: &cwd, before, after }
            .describe(&mut execution);
        // The report of `run --junit report.xml` is written later, and is no edit.
        let reports = workspace.left_out().iter();
        let reports =
            reports.filter(|it| after.get(it).is_none() && !workspace.root().join(it).is_dir());
        execution.outputs.extend(reports.map(ToString::to_string));
        execution
    }
}
