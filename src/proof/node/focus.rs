//! When a node's `focus` may stand in for its whole command in a copy.

use std::collections::{BTreeSet, HashSet};

use crate::change::Change;
use crate::lab::{Job, Side};
use crate::plan::{Node, fits_a_focus};
use crate::proof::ProofStep;
use crate::proof::context::ChangeSyntax;
use crate::proof::node::prover::NodeProver;
use crate::results::{Results, Status, Test, TestId};
use crate::workspace::{ChangeKind, TreePath};

/// The changed test files, and the command that runs only those.
pub(crate) struct Focus<'a> {
    command: &'a str,
    /// From the node's folder, separated by spaces.
    files: String,
}

impl<'a> Focus<'a> {
    /// On the changed `files` that the side `version` has. `None` if `focus` cannot be given them.
    pub(crate) fn on<'p>(
        node: &'a Node,
        files: impl Iterator<Item = (&'p TreePath, ChangeKind)>,
        version: Side,
    ) -> Option<Self> {
        let absent = match version {
            Side::Before => ChangeKind::Added,
            Side::Head => ChangeKind::Removed,
        };
        let mut names = Vec::new();
        for (path, kind) in files {
            let name = from_cwd(path, node).filter(|name| fits_a_focus(&[name]))?;
            if kind != absent {
                names.push(name);
            }
        }
        let (command, files) = (node.focus.as_deref()?, names.join(" "));
        fits_a_focus(&names).then_some(Self { command, files })
    }

    /// On the files of `tests`, and on the changed files that hold any of `others`. `None` if a
    /// file is not known, or `focus` cannot be given it.
    pub(crate) fn on_tests(
        prover: &NodeProver<'a>,
        tests: &BTreeSet<TestId>,
        others: &[Test],
    ) -> Option<Self> {
        prover.node.focus.as_ref()?;
        let mut files: BTreeSet<_> =
            tests.iter().map(|test| file_of(test, prover)).collect::<Option<_>>()?;
        if let (Ok(change), Some(syntax)) = (prover.request.change, prover.request.syntax) {
            let (reached, _) = syntax.review.files_run_by(others, &[]);
            let holds_one = |path: &&TreePath| {
                let name = from_cwd(path, prover.node).unwrap_or_default();
                reached.contains(&path.to_string()) || others.iter().any(|it| it.id.is_in(name))
            };
            files.extend(change.paths().filter(holds_one).cloned());
        }
        Self::on(prover.node, files.iter().map(|file| (file, ChangeKind::Modified)), Side::Head)
    }

    pub(crate) fn job_or_whole<'j, 'p: 'j>(
        focus: Option<&'j Self>,
        prover: &NodeProver<'p>,
        step: ProofStep,
    ) -> Job<'j> {
        let whole = prover.positive(step);
        match focus {
            Some(focus) => Job { command: focus.command, test_files: Some(&focus.files), ..whole },
            None => whole,
        }
    }
}

/// Whether the changed file holds tests, and nothing that the tests of other files read. `head` has
/// the node's tests, which say so of a language that is not parsed.
pub(crate) fn is_plain_test_file(
    path: &TreePath,
    node: &Node,
    change: &Change<'_>,
    syntax: ChangeSyntax<'_>,
    head: &[Test],
) -> bool {
    if syntax.review.is_parsed(path) {
        return syntax.review.is_plain_test_file(path);
    }
    from_cwd(path, node).is_some_and(|name| head.iter().any(|test| test.id.is_in(name)))
        && !is_named_by_another(path, change, syntax)
}

/// The head's file that holds `test`, as syntax or the test's id says.
pub(crate) fn file_of(test: &TestId, prover: &NodeProver<'_>) -> Option<TreePath> {
    let place = prover.request.syntax.and_then(|syntax| syntax.review.locate(test));
    if let Some(place) = place.filter(|place| place.is_on_head) {
        return TreePath::parse(place.file);
    }
    let paths = prover.request.scan.tree.entries().iter().map(|entry| &entry.path);
    let mut named =
        paths.filter(|path| from_cwd(path, prover.node).is_some_and(|name| test.is_in(name)));
    match (named.next(), named.next()) {
        (Some(only), None) => Some(only.clone()),
        _ => None,
    }
}

pub(crate) fn from_cwd<'p>(path: &'p TreePath, node: &Node) -> Option<&'p str> {
    path.as_path().strip_prefix(node.cwd.as_str()).ok()?.to_str()
}

/// Those of `files` that `node`'s `focus` can be given, as it takes them.
pub(crate) fn names_of(node: &Node, files: &[&TreePath]) -> Option<String> {
    let names = files.iter().filter_map(|file| from_cwd(file, node));
    let names = names.filter(|name| fits_a_focus(&[name])).collect::<Vec<_>>();
    fits_a_focus(&names).then(|| names.join(" "))
}

/// `names` as `$PROOFGATE_TESTS` holds them. `None` if it cannot, or there are none.
pub(crate) fn as_variable(names: &BTreeSet<String>) -> Option<String> {
    let names: Vec<_> = names.iter().map(String::as_str).collect();
    fits_a_focus(&names).then(|| names.join(" "))
}

/// Whether a focused run named its tests as the `whole` command does, and ran each of the `wanted` that could load.
pub(crate) fn speaks_for_the_whole(focused: &Results, whole: &[Test], wanted: &[TestId]) -> bool {
    let known: HashSet<_> = whole.iter().map(|test| &test.id).collect();
    let (unloaded, ran): (Vec<_>, Vec<_>) =
        focused.tests.iter().partition(|test| test.status == Status::LoadError);
    let ran: HashSet<_> = ran.into_iter().map(|test| &test.id).collect();
    let is_complete = focused.build_failed
        || !unloaded.is_empty()
        || !ran.is_empty() && !focused.cut_short && wanted.iter().all(|test| ran.contains(test));
    focused.failures_named() && ran.is_subset(&known) && is_complete
}

/// For a language that is not parsed: whether another test file of that language has the name of `file` in it.
fn is_named_by_another(file: &TreePath, change: &Change<'_>, syntax: ChangeSyntax<'_>) -> bool {
    let Some(stem) = file.as_path().file_stem() else { return true };
    let paths = change.scan.tree.entries().iter().map(|entry| &entry.path);
    let mut others = paths.filter(|path| {
        *path != file
            && path.as_path().extension() == file.as_path().extension()
            && syntax.review.is_test_file(path)
    });
    let names_it = |text: &[u8]| memchr::memmem::find(text, stem.as_encoded_bytes()).is_some();
    others.any(|path| !matches!(change.new_bytes(path), Ok(Some(text)) if !names_it(&text)))
}
