//! The base's list of a node's tests, from the store or from a run in a copy, beside the head's.

use std::collections::HashSet;

use crate::error::wording::{count, some_of};
use crate::error::{Code, Problem, Result};
use crate::lab::{Caveat, Edit, Side, Variant};
use crate::proof::node::prover::{EarlyEnd, NodeProver, Ran, doubt, weigh};
use crate::proof::outcome::{CACHED_BASE, NO_CHANGE};
use crate::proof::rules::red::passes_in;
use crate::proof::rules::suite::{Compared, inventory};
use crate::proof::rules::{is_flaky, ran_to_its_end};
use crate::proof::{Objection, ProofStep};
use crate::results::{self, Comparison, Results, Status, Test, TestId};
use crate::review::missing_names;
use crate::workspace::{ChangeKind, TreePath};

#[derive(Default)]
pub(crate) struct BaseList {
    pub(crate) tests: Vec<Test>,
    pub(crate) is_whole: bool,
    /// Some of its tests did not build for lack of a name that the change brings.
    pub(crate) awaited_the_change: bool,
}

/// Makes the comparison, or gives the one that this node has made already.
pub(crate) fn compare(prover: &mut NodeProver<'_>, head: &Results) -> Result<Compared> {
    if let known @ (Compared::Made(_) | Compared::Impossible(_)) = &prover.compared {
        return Ok(known.clone());
    }
    prover.compared = match weigh(comparison(prover, head))? {
        Ok(comparison) => Compared::Made(without_retitled(prover, comparison).into()),
        Err(objection) => Compared::Impossible(objection),
    };
    Ok(prover.compared.clone())
}

/// A test that has another id and is the same in the source is not new.
fn without_retitled(prover: &NodeProver<'_>, mut comparison: Comparison) -> Comparison {
    let Some(syntax) = prover.request.syntax else { return comparison };
    let moves = syntax.review.moves(&comparison.removed, &comparison.added);
    let arrived: HashSet<_> = moves.moved.iter().map(|(_, to)| to).collect();
    comparison.added.retain(|test| !arrived.contains(test));
    comparison
}

fn comparison(prover: &mut NodeProver<'_>, head: &Results) -> Result<Comparison, EarlyEnd> {
    let (node, lab) = (prover.node, &prover.context.lab);
    if let Some(why) = why_no_test_is_old(prover) {
        prover.note(&format!("{why}, so every test is new"));
        return Ok(results::compare(&[], &head.tests));
    }
    if prover.request.change()?.is_empty() {
        prover.note(NO_CHANGE);
        return Ok(results::compare(&head.tests, &head.tests));
    }
    if let Some(tests) = lab.stored.earlier_in_part(node)
        && let stored = results::compare(&tests, &head.tests)
        && needs_no_fresh_run(prover, &stored)
    {
        prover.base = Some(BaseList { tests, is_whole: true, awaited_the_change: false });
        prover.note(CACHED_BASE);
        return Ok(stored);
    }

    let (mut list, caveats) = run_on_base(prover, &Side::Before.into())?;
    let base = &mut list.tests;
    let mut comparison = results::compare(base, &head.tests);
    if may_skip_for_being_a_copy(prover, &comparison) && run_skipped_tests(prover, base)? {
        comparison = results::compare(base, &head.tests);
    }
    if !comparison.removed_while_skipped.is_empty() {
        let gone = &comparison.removed_while_skipped;
        let message = format!(
            "removed {} that the base's copy skipped: {}",
            count(gone.len(), "test"),
            some_of(gone)
        );
        prover.warn(Problem::new(Code::SkippedTestRemoved, message));
    }
    match caveats.first() {
        Some(caveat) if would_excuse(prover, &comparison) => {
            return Err(doubt(ProofStep::Base, caveat).into());
        }
        Some(caveat) if caveat.is_a_gap() => prover.advise(doubt(ProofStep::Base, caveat)),
        Some(_) => {}
        None if would_excuse(prover, &comparison) => check_that_the_copy_works(prover, base, head)?,
        None if list.is_whole => lab.stored.keep(node, Side::Before, base, &lab.secrets),
        None => {}
    }
    prover.base = Some(list);
    Ok(comparison)
}

fn why_no_test_is_old(prover: &NodeProver<'_>) -> Option<&'static str> {
    let request = prover.request;
    if request.history()?.is_first_commit {
        return Some("there is no commit yet");
    }
    let (change, review) = (request.change.ok()?, request.syntax?.review);
    let mut removed = change.files.iter().filter(|file| file.kind == ChangeKind::Removed);
    // With a removed test file, the folder may only have moved.
    let is_new = change.adds_the_folder(prover.node.cwd.as_str())
        && !removed.any(|file| review.is_test_file(&file.path));
    is_new.then_some("the change adds the node's folder")
}

fn run_on_base(
    prover: &mut NodeProver<'_>,
    variant: &Variant,
) -> Result<(BaseList, Vec<Caveat>), EarlyEnd> {
    let (ran, copy) =
        prover.run_in_copy(ProofStep::Base, variant, prover.positive(ProofStep::Base))?;
    let lack = copy
        .caveats
        .iter()
        .find(|caveat| caveat.is_a_gap() || matches!(caveat, Caveat::HeadsDependencies(_)));
    if let Some(tests) = tests_that_did_not_await_the_change(prover, &ran) {
        return Ok((BaseList { tests, is_whole: false, awaited_the_change: true }, copy.caveats));
    }
    match (inventory(prover.node, ran.observed), lack) {
        (Ok(results), _) => {
            let list = BaseList { tests: results.tests, is_whole: true, awaited_the_change: false };
            Ok((list, copy.caveats))
        }
        (Err(_), Some(lack)) => Err(doubt(ProofStep::Base, lack).into()),
        (Err(objection), None) => {
            let left_behind = prover.context.lab.products_left_behind();
            if left_behind.is_empty() || objection.hint != Code::BaseUnusable.remedy() {
                return Err(objection.into());
            }
            let hint =
                format!("{} (it lacks the ignored {})", objection.hint, some_of(left_behind));
            Err(objection.hint(hint).into())
        }
    }
}

/// An assigned test of a function that nobody has written yet keeps the base from building. That is
/// no fault of the copy, and the run of the old tests lists what this one cannot.
fn tests_that_did_not_await_the_change(prover: &NodeProver<'_>, base: &Ran) -> Option<Vec<Test>> {
    let results = base.observed.results.as_ref().filter(|results| results.build_failed)?;
    let (missing, new) =
        (missing_names(&base.log.text()), prover.request.syntax?.review.new_names());
    let loaded = results.tests.iter().filter(|test| test.status != Status::LoadError);
    missing.iter().any(|name| new.contains(name)).then(|| loaded.cloned().collect())
}

/// Stored results may come from a day with other ignored files and services. So they excuse no
/// failure, and they show a test to be gone or skipped only where the change edited its file.
fn needs_no_fresh_run(prover: &NodeProver<'_>, stored: &Comparison) -> bool {
    let rule = prover.node.tests.as_ref();
    let mut failures =
        stored.regressed.iter().chain(&stored.old_failures).chain(&stored.new_failures);
    let may_excuse = rule.is_some_and(|rule| rule.allow_old_failures)
        && failures.any(|test| !is_flaky(rule, test));
    let mut vanished = stored.removed.iter().chain(&stored.newly_skipped);
    !may_excuse
        && stored.removed_while_skipped.is_empty()
        && vanished.all(in_a_changed_file(prover))
}

fn in_a_changed_file<'a>(prover: &NodeProver<'a>) -> impl Fn(&TestId) -> bool + use<'a> {
    let paths = prover.request.change.into_iter().flat_map(|change| change.paths());
    let below_cwd =
        paths.filter_map(|path| path.as_path().strip_prefix(prover.node.cwd.as_str()).ok());
    let files: HashSet<String> =
        below_cwd.map(|path| path.to_string_lossy().into_owned()).collect();
    let (syntax, change) = (prover.request.syntax, prover.request.change.ok());
    // Many runners name no file, and syntax then finds the test.
    let is_found_in_one = move |test: &TestId| {
        let place = syntax.and_then(|syntax| syntax.review.locate(test));
        let path = place.and_then(|place| TreePath::parse(place.file));
        path.zip(change).is_some_and(|(path, change)| {
            change.files.binary_search_by(|it| it.path.cmp(&path)).is_ok()
        })
    };
    move |test| files.contains(test.suite().unwrap_or(test.name())) || is_found_in_one(test)
}

/// Whether it matters that a test may have skipped itself for lack of an ignored file, such as a compiled module.
fn may_skip_for_being_a_copy(prover: &NodeProver<'_>, comparison: &Comparison) -> bool {
    !comparison.removed_while_skipped.is_empty()
        || !comparison.unskipped.is_empty()
        || comparison.still_skipped.iter().any(in_a_changed_file(prover))
}

/// Runs the base again with the head's build. Says whether that gave a skipped test in `base` a result.
fn run_skipped_tests(prover: &mut NodeProver<'_>, base: &mut [Test]) -> Result<bool> {
    let products = prover.context.lab.products_left_behind();
    if products.is_empty() {
        return Ok(false);
    }
    let variant = Side::Before.with(Edit::HeadsBuild);
    let Ok((furnished, _)) = weigh(run_on_base(prover, &variant))? else { return Ok(false) };
    let ran = furnished.tests.iter().filter(|test| test.status != Status::Skipped);
    let ran: HashSet<&TestId> = ran.map(|test| &test.id).collect();
    let mut woken = 0;
    for test in
        base.iter_mut().filter(|test| test.status == Status::Skipped && ran.contains(&test.id))
    {
        // The products may be the head's build, so a failure with them must not pass for an old one.
        test.status = Status::Passed;
        woken += 1;
    }
    if woken > 0 {
        let message = format!(
            "{} skipped on the base for lack of an ignored file, one of: {}",
            count(woken, "test"),
            some_of(products)
        );
        let hint =
            "build it in the copy with `[scratch] setup`, or bring it along with `[scratch] copy`";
        prover.warn(Problem::new(Code::BaseUnusable, message).hint(hint));
    }
    Ok(woken > 0)
}

/// Whether the node would pass only because the base fails too.
fn would_excuse(prover: &NodeProver<'_>, comparison: &Comparison) -> bool {
    let rule = prover.node.tests.as_ref();
    let mut new_failures = comparison.regressed.iter().chain(&comparison.new_failures);
    rule.is_some_and(|rule| rule.allow_old_failures)
        && !comparison.old_failures.is_empty()
        && new_failures.all(|test| is_flaky(rule, test))
}

/// A copy that lacks something makes new failures look old. The sign of one is a test that fails on
/// the base and passes on the head, but not in a copy of the head.
fn check_that_the_copy_works(
    prover: &mut NodeProver<'_>,
    base: &[Test],
    head: &Results,
) -> Result<(), EarlyEnd> {
    let (node, passes_on_head) = (prover.node, passes_in(head));
    let failed = base.iter().filter(|test| test.status.is_failure()).map(|test| &test.id);
    let mut suspects: Vec<&TestId> = failed
        .filter(|test| passes_on_head(test) && !is_flaky(node.tests.as_ref(), test))
        .collect();
    if suspects.is_empty() {
        return Ok(());
    }
    let (control, _) = prover.run_in_copy(
        ProofStep::Control,
        &Side::Head.into(),
        prover.positive(ProofStep::Control),
    )?;
    ran_to_its_end(node, ProofStep::Control, &control.observed.ending)?;
    if let Some(passes) =
        control.observed.results.as_ref().filter(|it| it.all_named()).map(passes_in)
    {
        suspects.retain(|test| !passes(test));
    }
    if suspects.is_empty() {
        return Ok(());
    }
    let message = format!(
        "the base's failures may not be old, since these pass in the checkout and fail in any copy: {}",
        some_of(suspects)
    );
    Err(Objection::new(Code::BaseUnusable, ProofStep::Control, message).into())
}
