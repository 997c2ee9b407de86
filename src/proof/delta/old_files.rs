//! The changed files that a node's old tests consist of, and the copy that has them as they were.

use std::collections::{BTreeMap, HashSet};
use std::path::Path;

use super::base_list::BaseList;
use crate::change::{Change, old_runner_settings};
use crate::error::Result;
use crate::lab::{Edit, Side, Variant};
use crate::plan::{Node, Plan};
use crate::proof::context::ChangeSyntax;
use crate::proof::node::focus::is_plain_test_file;
use crate::results::{Results, TestId};
use crate::review::{FileBytes, FileDigests, Sources, graft_doctests, graft_tests};
use crate::workspace::{ChangeKind, TreePath};

/// What a changed file is to the old tests.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Part {
    /// It holds tests, and nothing that other files read.
    Tests,
    /// Product code with tests or doctests inside it.
    InsideCode,
    /// Helpers, fixtures, snapshots and setup files. They may reach any test.
    Support,
    RunnerSettings,
    /// Product code that could not be parsed, so that its tests cannot be taken out of it.
    Unread,
}

#[derive(Clone)]
pub(super) struct OldFile {
    pub(super) part: Part,
    pub(super) kind: ChangeKind,
    /// The head's code with the old tests or settings. `None` if the file is taken whole.
    pub(super) grafted: Option<Vec<u8>>,
    /// Whether the node may load it. The others are only turned back so that everything builds.
    pub(super) is_used: bool,
}

pub(super) struct OldFiles<'a> {
    pub(super) files: BTreeMap<TreePath, OldFile>,
    change: &'a Change<'a>,
    syntax: ChangeSyntax<'a>,
}

impl<'a> OldFiles<'a> {
    /// `base` has the node's tests before the change, as far as they are known.
    pub(super) fn of(
        node: &Node,
        plan: &Plan,
        change: &'a Change<'a>,
        syntax: ChangeSyntax<'a>,
        results: &Results,
        base: &BaseList,
    ) -> Result<Self> {
        let (review, head) = (syntax.review, &results.tests[..]);
        let mut old = Self { files: BTreeMap::new(), change, syntax };
        let is_nobodys = |path: &TreePath| {
            !plan.nodes.values().any(|it| plan.reviews_tests_of(it) && it.has_in_its_part(path))
        };
        // As a front end's `setup.ts` is to pytest, in a node at the root.
        let is_foreign = |path: &TreePath| {
            let extension =
                path.as_path().extension().and_then(|it| it.to_str()).unwrap_or_default();
            let is_of_others = |known: &[&str]| !known.is_empty() && !known.contains(&extension);
            review.is_code(path)
                && results.runners.iter().all(|runner| is_of_others(runner.source_extensions()))
                && plan.nodes.values().filter_map(Node::kept_files).any(|keep| keep.matches(path))
        };
        let is_within = |path: &TreePath| {
            node.kept_files().is_some_and(|keep| keep.matches(path))
                || (node.has_in_its_part(path) || is_nobodys(path)) && !is_foreign(path)
        };
        let (reached, passed_over) = review.files_run_by(head, &base.tests);
        // Only a whole list of the base shows that the node left a file out before the edit too. A
        // stored one may be short, so it does not count where a test is gone.
        let may_run = |path: &TreePath| {
            let name = path.to_string();
            let was_left_out =
                base.is_whole && passed_over.contains(&name) && !review.loses_a_test(path);
            reached.contains(&name) || is_within(path) && !was_left_out
        };
        let inline: BTreeMap<_, _> = (review.inline_changes().into_iter())
            .filter(|file| file.tests_changed)
            .map(|file| (file.path, file.code_changed))
            .collect();
        // A runner may take the examples in a README for tests.
        // pytest's report then has the file's name for the test's.
        let named: HashSet<_> = head
            .iter()
            .flat_map(|test| test.id.suite().into_iter().chain([test.id.name()]))
            .collect();
        let is_run_as_a_test = |path: &TreePath| {
            let from_cwd = path.as_path().strip_prefix(node.cwd.as_str()).ok();
            let names = [from_cwd, path.as_path().file_name().map(Path::new)].into_iter().flatten();
            !review.is_code(path)
                && !review.is_test_file(path)
                && !syntax.sources.is_excluded(path)
                && names.filter_map(Path::to_str).any(|it| it.contains('.') && named.contains(it))
        };
        for file in &change.files {
            let path = &file.path;
            let (part, grafted, is_used) = match inline.get(path) {
                Some(true) => (Part::InsideCode, old.with_old_inline_tests(path), may_run(path)),
                Some(false) => (Part::InsideCode, None, may_run(path)),
                None if is_run_as_a_test(path) => (Part::InsideCode, None, true),
                None if !review.is_test_file(path) => continue,
                None if is_plain_test_file(path, node, change, syntax, head) => {
                    (Part::Tests, None, may_run(path))
                }
                None => (Part::Support, None, is_within(path) || may_run(path)),
            };
            let is_used = is_used && (part == Part::Support || !node.is_a_later_part());
            old.files.insert(path.clone(), OldFile { part, kind: file.kind, grafted, is_used });
        }
        for path in review.unread_inline_changes() {
            let (kind, is_used) = (ChangeKind::Modified, is_within(&path));
            old.files.insert(path, OldFile { part: Part::Unread, kind, grafted: None, is_used });
        }
        for path in review.files_with_edited_doctests(head) {
            old.add_doctests(path);
        }
        for (path, grafted) in old_runner_settings(change)? {
            let kind = if grafted.is_some() { ChangeKind::Modified } else { ChangeKind::Added };
            let is_used = is_within(&path) && !syntax.sources.is_excluded(&path);
            old.files.insert(path, OldFile { part: Part::RunnerSettings, kind, grafted, is_used });
        }
        Ok(old)
    }

    /// A new file gets no tests at all: those that moved into it would pass for old ones.
    fn with_old_inline_tests(&self, path: &TreePath) -> Option<Vec<u8>> {
        let FileBytes::Present(code) = self.syntax.sources.head_bytes(path) else { return None };
        match self.syntax.sources.base_bytes(path) {
            FileBytes::Present(tests) => graft_tests(path.as_path(), &code, &tests),
            _ => graft_tests(path.as_path(), &code, b""),
        }
    }

    fn add_doctests(&mut self, path: TreePath) {
        let sources = self.syntax.sources;
        let code = match (self.files.get(&path), sources.head_bytes(&path)) {
            (Some(OldFile { grafted: Some(code), .. }), _) => code.clone(),
            (None, FileBytes::Present(code)) => code,
            (Some(_) | None, _) => return,
        };
        let FileBytes::Present(docs) = sources.base_bytes(&path) else { return };
        if let grafted @ Some(_) = graft_doctests(path.as_path(), &code, &docs) {
            let kind = ChangeKind::Modified;
            self.files
                .insert(path, OldFile { part: Part::InsideCode, kind, grafted, is_used: true });
        }
    }

    pub(super) fn used(&self) -> impl Iterator<Item = (&TreePath, &OldFile)> {
        self.files.iter().filter(|(_, file)| file.is_used)
    }

    /// What the file of this name is to the node's tests, if it is a changed one that they use.
    pub(super) fn part_of(&self, name: &str) -> Option<Part> {
        let file = self.files.get(&TreePath::parse(name)?)?;
        file.is_used.then_some(file.part)
    }

    pub(super) fn used_paths(&self) -> Vec<TreePath> {
        self.used().map(|(path, _)| path.clone()).collect()
    }

    /// Whether the change does more to the node's tests than to add files of new ones.
    pub(super) fn has_an_edit(&self) -> bool {
        self.used().any(|(path, file)| {
            file.kind != ChangeKind::Added
                || matches!(file.part, Part::Support | Part::RunnerSettings)
                || self.syntax.review.alters_modules_anew(path)
        })
    }

    /// Whether an edit may reach the tests of files that did not change.
    pub(super) fn reaches_other_files(&self) -> bool {
        let review = self.syntax.review;
        self.used().any(|(path, file)| match file.part {
            Part::Support | Part::RunnerSettings => true,
            Part::Unread => false,
            Part::Tests => review.alters_modules_anew(path),
            Part::InsideCode => review.is_parsed(path) && !review.holds_tests(path),
        })
    }

    /// Whether new code in a file of tests may leave a module changed for the others.
    pub(super) fn alters_modules(&self) -> bool {
        self.used().any(|(path, _)| self.syntax.review.alters_modules_anew(path))
    }

    /// Whether a new file of Python tests does. JavaScript's runners load each file afresh.
    pub(super) fn adds_a_patch(&self) -> bool {
        self.used().any(|(path, file)| {
            file.kind == ChangeKind::Added
                && path.as_bytes().ends_with(b".py")
                && self.syntax.review.patches_a_module(path)
        })
    }

    /// For a test that syntax cannot find: whether it may lie in one of the files. One that its
    /// runner places in an unchanged file does not.
    pub(super) fn may_hold(&self, test: &TestId) -> bool {
        let file = test.suite().and_then(TreePath::parse);
        !file.is_some_and(|it| {
            self.change.scan.tree.get(&it).is_some() && !self.files.contains_key(&it)
        })
    }

    /// What each of the node's files holds now, to which an approval is bound.
    pub(super) fn digests(&self) -> FileDigests {
        let digest = |path| self.change.scan.tree.get(path).map(|entry| entry.digest);
        self.used().map(|(path, _)| (path.clone(), digest(path))).collect()
    }

    /// The head's code with the old tests. Support that the change added is taken away.
    pub(super) fn variant(&self, departures: &BTreeMap<TreePath, Departure>) -> Variant {
        let (mut whole, mut edits) = (Vec::new(), Vec::new());
        for (path, file) in &self.files {
            match (departures.get(path), &file.grafted) {
                (Some(Departure::AsOnHead), _) => {}
                _ if file.part == Part::Unread => {}
                (Some(Departure::Holds(bytes)), _) | (None, Some(bytes)) => {
                    edits.push(Edit::Write(path.clone(), bytes.clone()));
                }
                // A module that is gone took its tests along, and must not bring its code back.
                (None, None) if self.has_code_that_is_gone(path, file) => {}
                (None, None) => whole.push(path.clone()),
            }
        }
        edits.push(Edit::TakeFromBefore(whole));
        Variant { side: Side::Head, edits }
    }

    fn has_code_that_is_gone(&self, path: &TreePath, file: &OldFile) -> bool {
        file.part == Part::InsideCode
            && file.kind == ChangeKind::Removed
            && self.syntax.review.is_parsed(path)
    }

    /// What the file holds in [`Self::variant`].
    pub(super) fn old_bytes(&self, path: &TreePath) -> Option<Vec<u8>> {
        let file = self.files.get(path).filter(|file| !self.has_code_that_is_gone(path, file))?;
        match (&file.grafted, self.syntax.sources.base_bytes(path)) {
            (Some(bytes), _) => Some(bytes.clone()),
            (None, FileBytes::Present(bytes)) => Some(bytes),
            (None, _) => None,
        }
    }
}

/// How a file departs from its old version in one run, so that the others can build.
pub(super) enum Departure {
    AsOnHead,
    Holds(Vec<u8>),
}
