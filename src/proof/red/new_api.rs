//! Tests of a name that the base lacks. They fail there whatever they check, so they show no fix.

use std::collections::{HashMap, HashSet};

use crate::lab::{Edit, Variant};
use crate::proof::red::run::RedAnswer;
use crate::proof::red::test_side::TestSide;
use crate::proof::rules::suite::Compared;
use crate::results::{Status, TestId};
use crate::review::{FileBytes, Pruned, SourceReview, Sources};

/// A variant's test files without the tests of new names, so that the others can build and load.
#[derive(Default)]
pub(crate) struct Pruning {
    pub(crate) edits: Vec<Edit>,
    /// The title of each test that was left out, and the name that it needs.
    pub(crate) left_out: HashMap<String, String>,
    /// Whether any changed file still has a test.
    pub(crate) leaves_a_test: bool,
}

pub(crate) fn prune(tests: &TestSide<'_>, variant: &Variant) -> Pruning {
    let mut pruning = Pruning::default();
    let Some(syntax) = tests.syntax else { return pruning };
    // All of them, since a compiler stops after a few errors.
    let names = syntax.review.new_names();
    let whole = tests.files.iter().filter_map(|path| match syntax.sources.head_bytes(path) {
        FileBytes::Present(bytes) => Some((path, bytes)),
        FileBytes::Absent | FileBytes::TooLarge | FileBytes::Unreadable => None,
    });
    let grafted = variant.edits.iter().filter_map(|edit| match edit {
        Edit::Write(path, bytes) => Some((path, bytes.clone())),
        _ => None,
    });
    for (path, bytes) in whole.chain(grafted) {
        match syntax.review.without_new_api(path, &bytes, &names) {
            Some(Pruned { bytes, left_out, tests_left }) => {
                pruning.edits.push(Edit::Write(path.clone(), bytes));
                pruning.left_out.extend(left_out);
                pruning.leaves_a_test |= tests_left > 0;
            }
            None => pruning.leaves_a_test = true,
        }
    }
    pruning
}

/// The name for lack of which `test` failed in the red run, if that is why it did.
pub(crate) fn lacked_by(
    test: &TestId,
    answer: &RedAnswer,
    syntax: &SourceReview<'_>,
) -> Option<String> {
    syntax.new_api_of(test).filter(|name| answer.missing.contains(name))
}

/// The new tests that did not run on the base, or failed there only for a missing name, with that name.
pub(crate) fn tests_of(
    answer: &RedAnswer,
    compared: &Compared,
    syntax: &SourceReview<'_>,
) -> Vec<(TestId, Option<String>)> {
    let (Some(comparison), Some(results)) = (compared.made(), &answer.results) else {
        return Vec::new();
    };
    let with = |wanted: fn(Status) -> bool| -> HashSet<&TestId> {
        results.tests.iter().filter(|test| wanted(test.status)).map(|test| &test.id).collect()
    };
    let (ran, failed) =
        (with(|status| status != Status::LoadError), with(|status| status == Status::Failed));
    let could_not_all_run = !answer.left_out.is_empty() || results.did_not_load();
    let describe = |test: &TestId| {
        let needs = match (ran.contains(test), syntax.new_api_of(test)) {
            (true, _) if failed.contains(test) => Some(lacked_by(test, answer, syntax)?),
            (true, _) => return None,
            (false, Some(name)) => Some(name),
            (false, None) if could_not_all_run => {
                syntax.locate(test).and_then(|place| answer.left_out.get(&place.title).cloned())
            }
            (false, None) => return None,
        };
        Some((test.clone(), needs))
    };
    comparison.added.iter().filter_map(describe).collect()
}
