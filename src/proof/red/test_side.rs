//! Which part of a change is tests and which is code, and the variant that has the tests without the code.

use crate::change::Change;
use crate::lab::{Edit, Side, Variant};
use crate::plan::Node;
use crate::proof::context::{ChangeSyntax, ProofRequest};
use crate::proof::node::focus::{Focus, is_plain_test_file};
use crate::results::{Results, TestRunner};
use crate::review::{FileBytes, Sources, graft_tests};
use crate::workspace::TreePath;

const RUST_RUNNERS: [TestRunner; 2] = [TestRunner::CargoTest, TestRunner::Nextest];

pub(crate) struct TestSide<'a> {
    pub(crate) change: &'a Change<'a>,
    pub(crate) syntax: Option<ChangeSyntax<'a>>,
    /// The changed files that belong to the tests, and source files of which only the tests changed.
    pub(crate) files: Vec<TreePath>,
    /// Source files in which both the code and the tests inside it changed, as in Rust.
    pub(crate) mixed: Vec<TreePath>,
}

impl<'a> TestSide<'a> {
    /// The tests of a node are its `keep` files or, without any, those that convention names in its part of the project.
    pub(crate) fn of(
        request: &ProofRequest<'a>,
        change: &'a Change<'a>,
        node: &Node,
        head: &Results,
    ) -> Self {
        let review = request.syntax.map(|syntax| syntax.review);
        let is_in_its_part = |path: &TreePath| node.has_in_its_part(path);
        // Only a whole suite that runs now reviews a file in this node's place.
        let is_kept_by_another = |path: &TreePath| {
            (request.plan.nodes.values())
                .filter(|other| other.reports_each_change() && request.options.chooses(&other.id))
                .filter_map(Node::kept_files)
                .any(|keep| keep.matches(path))
        };
        // The claim of one fix means just the files that it names.
        let keep = node.kept_files().filter(|keep| !keep.is_empty() || !node.reports_each_change());
        let is_test = |path: &TreePath| match (keep, review) {
            (Some(keep), _) => keep.matches(path),
            (None, Some(review)) => {
                review.is_test_file(path) && is_in_its_part(path) && !is_kept_by_another(path)
            }
            (None, None) => false,
        };
        let mut side =
            Self { change, syntax: request.syntax, files: Vec::new(), mixed: Vec::new() };
        side.files.extend(change.paths().filter(|path| is_test(path)).cloned());

        let inline = match review {
            Some(review) if RUST_RUNNERS.iter().any(|it| head.runners.contains(it)) => {
                review.inline_changes()
            }
            Some(_) | None => Vec::new(),
        };
        for file in inline
            .into_iter()
            .filter(|file| file.tests_changed && is_in_its_part(&file.path) && !is_test(&file.path))
        {
            if file.code_changed { side.mixed.push(file.path) } else { side.files.push(file.path) }
        }
        side.files.sort();
        side
    }

    pub(crate) fn is_unchanged(&self) -> bool {
        self.files.is_empty() && self.mixed.is_empty()
    }

    /// The changed files that hold code, or anything else that is not a test.
    pub(crate) fn code(&self) -> impl Iterator<Item = &'a TreePath> {
        self.change.paths().filter(|path| self.files.binary_search(path).is_err())
    }

    pub(crate) fn is_all_of_the_change(&self) -> bool {
        self.change.outside.is_empty() && self.code().next().is_none()
    }

    /// The base's code with the head's tests.
    pub(crate) fn without_the_change(&self) -> Variant {
        let grafts = self.mixed.iter().filter_map(|path| self.graft(path));
        let edits = [Edit::TakeFromHead(self.files.clone())].into_iter().chain(grafts);
        Variant { side: Side::Before, edits: edits.collect() }
    }

    /// On the head's version of the changed test files. `None` if the change of one may reach tests
    /// in other files, as that of a helper or a fixture does.
    pub(crate) fn focus<'n>(&self, node: &'n Node, head: &Results) -> Option<Focus<'n>> {
        let syntax = self.syntax?;
        let stands_alone = |path| is_plain_test_file(path, node, self.change, syntax, &head.tests);
        if !head.all_named() || !self.mixed.is_empty() || !self.files.iter().all(stands_alone) {
            return None;
        }
        let files =
            self.change.files.iter().filter(|it| self.files.binary_search(&it.path).is_ok());
        Focus::on(node, files.map(|file| (&file.path, file.kind)), Side::Head)
    }

    /// The file with the base's code and the head's tests. `None` if a side lacks it.
    fn graft(&self, path: &TreePath) -> Option<Edit> {
        let sources = self.syntax?.sources;
        let (FileBytes::Present(old), FileBytes::Present(new)) =
            (sources.base_bytes(path), sources.head_bytes(path))
        else {
            return None;
        };
        let grafted = graft_tests(path.as_path(), &old, &new);
        Some(Edit::Write(path.clone(), grafted?))
    }
}
