//! Whether an execution still speaks for the files as they are now.

use std::collections::BTreeSet;

use super::failures::FailedTests;
use super::{CommandLine, Execution, Ledger, LedgerEntry};
use crate::digest::Digest;
use crate::error::wording::some_of;
use crate::error::{Code, Problem};
use crate::store::Store;
use crate::workspace::{FileChange, Tree, TreePath};

/// The tree as it is now.
pub(super) struct PresentFiles<'a> {
    pub(super) store: &'a Store,
    pub(super) tree: &'a Tree,
    /// The claim and the receipt, which are about the work and no part of it.
    pub(super) is_own_file: &'a dyn Fn(&TreePath) -> bool,
}

impl PresentFiles<'_> {
    /// Why `execution`, which `later` followed, ran on other files than these.
    pub(super) fn staleness(
        &self,
        execution: &Execution,
        later: &[LedgerEntry],
    ) -> Option<Problem> {
        let stale = |what: &str| {
            Some(Problem::new(
                Code::StaleEvidence,
                format!("{} ran before {what}", execution.command),
            ))
        };
        if let Some(problem) = execution.disturbance() {
            return Some(problem);
        } else if execution.tree_after == self.tree.digest() {
            return None;
        }
        let Some(then) = self.store.recall_tree(execution.tree_after) else {
            return stale("the last edit");
        };
        let runs = later.iter().map(|entry| &entry.execution).chain([execution]);
        let mut edits = self.tree.changes_since(&then);
        edits.retain(|FileChange { path, .. }| {
            !(self.is_own_file)(path) && !runs.clone().any(|run| self.is_left_by(run, path))
        });
        if edits.is_empty() {
            return None;
        }
        stale(&some_of(edits.iter().map(|edit| format!("{} was {}", edit.path, edit.kind))))
    }

    /// Whether the files are the tree `digest`, but for the claim and the receipt.
    pub(super) fn is(&self, digest: Digest) -> bool {
        let differs_by_own_files = |then: Tree| {
            self.tree.changes_since(&then).iter().all(|change| (self.is_own_file)(&change.path))
        };
        digest == self.tree.digest()
            || self.store.recall_tree(digest).is_some_and(differs_by_own_files)
    }

    fn is_left_by(&self, run: &Execution, path: &TreePath) -> bool {
        let (name, now) = (path.to_string(), self.tree.get(path).map(|entry| entry.digest));
        let is_as_left = now.is_some() && run.byproducts.get(&name) == now.as_ref();
        (is_as_left || run.outputs.contains(&name)) && run.ran_tests()
    }

    /// The failure that came after `pass` and takes it back. `pass` is fresh, so all that came
    /// later ran on the same files, unless they were changed and changed back. Another command's
    /// failure takes nothing back if the claim has `admitted` it.
    pub(super) fn contradiction(
        &self,
        pass: &Execution,
        later: &[LedgerEntry],
        admitted: &[String],
    ) -> Option<Problem> {
        let failure = later.iter().enumerate().rev().find_map(|(index, entry)| {
            let run = &entry.execution;
            let has_failed = || !run.ending.is_success() || run.failed_tests();
            let is_same_failing = pass.is_repeated_by(run) && has_failed();
            let is_same_tree = || {
                [pass.tree_before, pass.tree_after].contains(&run.tree_before)
                    || self.staleness(run, &later[index + 1..]).is_none()
            };
            let is_admitted = || {
                let failed = FailedTests::new(&run.tests.failures, run.tests.counts);
                !pass.is_repeated_by(run) && failed.beyond(admitted, &run.command).is_none()
            };
            // Another node's failure is told with the uncited ones.
            let is_other_failing = || run.node.is_none() && run.failed_tests() && !is_admitted();
            ((is_same_failing || is_other_failing()) && is_same_tree()).then_some(entry)
        })?;
        let message = format!(
            "{} passed, but then {} failed on the same files (execution {})",
            pass.command, failure.execution.command, failure.id
        );
        Some(
            Problem::new(Code::StaleEvidence, message)
                .hint("fix the code, then run the tests again; a test that you cannot make pass goes in `known_failures`"),
        )
    }
}

impl Execution {
    /// The files that changed under it.
    pub(crate) fn disturbance(&self) -> Option<Problem> {
        let message = format!("while {} ran, {} changed", self.command, some_of(&self.altered));
        let hint = "edit first and test afterwards; list what the tests themselves rewrite in \
                    .gitignore or under the plan's `may_change`";
        (!self.altered.is_empty()).then(|| Problem::new(Code::StaleEvidence, message).hint(hint))
    }
}

impl Ledger {
    /// `tree`, and the recorded trees that differ from it only by the files `claims`, which it lacks.
    pub(crate) fn trees_like(
        &self,
        tree: Digest,
        claims: &[TreePath],
        store: &Store,
    ) -> BTreeSet<Digest> {
        let runs =
            self.entries().iter().filter(|_| !claims.is_empty()).map(|entry| &entry.execution);
        let mut trees: BTreeSet<_> =
            runs.flat_map(|run| [run.tree_before, run.tree_after]).collect();
        let is_alike = |then: Tree| then.without(|path| claims.contains(path)).digest() == tree;
        trees.retain(|digest| store.recall_tree(*digest).is_some_and(is_alike));
        trees.insert(tree);
        trees
    }

    /// The newest `exec` of `command` in `cwd` (from the root, which is empty) on one of `trees`, if it
    /// exited 0 and no test has failed there since. Its `objections` say if it shows passing tests.
    pub(crate) fn passing(
        &self,
        command: &str,
        cwd: &str,
        trees: &BTreeSet<Digest>,
    ) -> Option<&LedgerEntry> {
        let command = CommandLine::new(command);
        let on_tree = |entry: &&LedgerEntry| {
            trees.contains(&entry.execution.tree_before)
                || trees.contains(&entry.execution.tree_after)
        };
        let is_it = |run: &Execution| run.cwd == cwd && run.command.is_same(&command);
        let by_exec = self.entries().iter().filter(|entry| entry.execution.node.is_none());
        let mut newest_first = by_exec.rev().filter(on_tree);
        let entry = newest_first.find(|it| is_it(&it.execution) || it.execution.failed_tests())?;
        let run = &entry.execution;
        let holds = run.ending.is_success() && run.altered.is_empty() && !run.failed_tests();
        holds.then_some(entry)
    }
}
