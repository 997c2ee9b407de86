//! `test_flaky`: whether a test that failed and passed on the same files did so through the change.

use std::collections::BTreeSet;

use crate::change::Change;
use crate::error::Result;
use crate::error::wording::some_of;
use crate::lab::Side;
use crate::proof::ProofStep;
use crate::proof::context::ChangeSyntax;
use crate::proof::node::focus::{Focus, file_of, is_plain_test_file};
use crate::proof::node::prover::{NodeProver, weigh};
use crate::proof::rules::red::passes_in;
use crate::results::{Results, Status, TestId};
use crate::review::{Finding, FindingCode};
use crate::workspace::TreePath;

/// How many more runs a test must pass, unless it is flaky on the base too.
const MORE_RUNS: usize = 5;
/// The most runs on the base in which to see it both fail and pass, with `focus` and without.
const FOCUSED_BASE_RUNS: usize = 10;
const WHOLE_BASE_RUNS: usize = 5;

pub(crate) const PASSED_MORE_RUNS: &str = "it passed five more runs";
pub(crate) const FLAKY_ON_THE_BASE: &str = "it also fails now and then without the change";

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum FlakyVerdict {
    Excused,
    /// The failure counts. [`NodeProver::retry_refusal`] says why.
    Stands,
}

/// Makes a finding of each of `tests`, which have failed and passed on the head. `head` is a run of
/// them all, and `alone` says whether `focus` may stand in for the whole command.
pub(crate) fn judge_on_head(
    prover: &mut NodeProver<'_>,
    tests: &BTreeSet<TestId>,
    head: &Results,
    alone: bool,
) -> Result<FlakyVerdict> {
    let Ok(change) = prover.request.change else {
        return Ok(refuse(prover, tests, "no base shows that the change left it alone"));
    };
    if change.is_empty() {
        excuse(prover, tests, "nothing has changed since the base");
        return Ok(FlakyVerdict::Excused);
    }
    let touched = subset(tests, |test| is_added_or_edited(prover, test, head));
    if !touched.is_empty() {
        return Ok(refuse(prover, &touched, "the change added or edited it"));
    }
    // A test that the change brought may be what disturbs them.
    let focus = if alone { Focus::on_tests(prover, tests, &head.tests) } else { None };
    let mut unsteady = unsteady_on_head(prover, tests, focus.as_ref())?;
    excuse(prover, &(tests - &unsteady), PASSED_MORE_RUNS);
    let flaky_before = flaky_on_base(prover, &unsteady, alone)?;
    excuse(prover, &flaky_before, FLAKY_ON_THE_BASE);
    unsteady.retain(|test| !flaky_before.contains(test));
    if unsteady.is_empty() {
        return Ok(FlakyVerdict::Excused);
    }
    Ok(refuse(
        prover,
        &unsteady,
        "it did not pass five more runs, and is not flaky without the change",
    ))
}

fn unsteady_on_head(
    prover: &mut NodeProver<'_>,
    tests: &BTreeSet<TestId>,
    mut focus: Option<&Focus<'_>>,
) -> Result<BTreeSet<TestId>> {
    unsteady(tests, || {
        loop {
            let job = Focus::job_or_whole(focus, prover, ProofStep::Retry);
            let results = prover.run_in_place(ProofStep::Retry, job)?.observed.results;
            // A `focus` that does not report these tests says nothing of them.
            if results.as_ref().is_some_and(|it| reports_all(it, tests)) || focus.take().is_none() {
                return Ok(passed_in(results.as_ref(), tests));
            }
        }
    })
}

/// Those of `tests` that do not pass five more runs. `run` makes one, and gives those that passed.
pub(crate) fn unsteady<E>(
    tests: &BTreeSet<TestId>,
    mut run: impl FnMut() -> Result<BTreeSet<TestId>, E>,
) -> Result<BTreeSet<TestId>, E> {
    let mut steady = tests.clone();
    for _ in 0..MORE_RUNS {
        if steady.is_empty() {
            break;
        }
        steady = &steady & &run()?;
    }
    Ok(tests - &steady)
}

/// Those of `tests` that both fail and pass on the base. One that always fails there may be the
/// task, or may only lack something in a copy.
pub(crate) fn flaky_on_base(
    prover: &mut NodeProver<'_>,
    tests: &BTreeSet<TestId>,
    alone: bool,
) -> Result<BTreeSet<TestId>> {
    let mut focus = if alone { Focus::on_tests(prover, tests, &[]) } else { None };
    let (mut passed, mut failed) = (BTreeSet::new(), BTreeSet::new());
    let mut runs_left = if focus.is_some() { FOCUSED_BASE_RUNS } else { WHOLE_BASE_RUNS };
    while runs_left > 0 && (&passed & &failed) != *tests {
        runs_left -= 1;
        let mut job = Focus::job_or_whole(focus.as_ref(), prover, ProofStep::Base);
        job.name = ProofStep::Retry.name();
        let tried = weigh(prover.run_in_copy(ProofStep::Retry, &Side::Before.into(), job))?;
        let Ok((ran, copy)) = tried else { break };
        // Such a copy may have run the head's code, whose flaws would then excuse themselves.
        if copy.caveats.iter().any(|caveat| caveat.may_hide_the_change()) {
            break;
        }
        match ran.observed.results.filter(|results| reports_all(results, tests)) {
            Some(results) => {
                passed.extend(passed_in(Some(&results), tests));
                let failures = results.tests.into_iter().filter(|it| it.status == Status::Failed);
                failed.extend(failures.map(|test| test.id));
            }
            None if focus.take().is_some() => runs_left = WHOLE_BASE_RUNS,
            None => break,
        }
    }
    Ok(&passed & &failed)
}

fn reports_all(results: &Results, tests: &BTreeSet<TestId>) -> bool {
    let is_named = |id: &TestId| results.tests.iter().any(|test| test.id == *id);
    results.counted()
        && !results.build_failed
        && (tests.iter().all(is_named) || !results.all_named() && !results.cut_short)
}

fn passed_in(results: Option<&Results>, tests: &BTreeSet<TestId>) -> BTreeSet<TestId> {
    match results.filter(|it| reports_all(it, tests) && it.failures_named()) {
        Some(results) => subset(tests, passes_in(results)),
        None => BTreeSet::new(),
    }
}

pub(crate) fn subset(
    tests: &BTreeSet<TestId>,
    is_wanted: impl Fn(&TestId) -> bool,
) -> BTreeSet<TestId> {
    tests.iter().filter(|test| is_wanted(test)).cloned().collect()
}

/// Whether the change may have added or edited `test`, or what supports it. In doubt, it has.
pub(crate) fn is_added_or_edited(prover: &NodeProver<'_>, test: &TestId, head: &Results) -> bool {
    let Ok(change) = prover.request.change else { return true };
    let Some(syntax) = prover.request.syntax else { return !change.is_empty() };
    let review = syntax.review;
    if review.locate(test).is_some_and(|place| place.is_new) {
        return true;
    }
    if let Some(is_edited) = review.old_test(test).is_edited() {
        return is_edited;
    }
    let is_support = |path: &TreePath| {
        review.is_test_file(path)
            && !is_plain_test_file(path, prover.node, change, syntax, &head.tests)
    };
    match file_of(test, prover) {
        Some(file) => change.paths().any(|path| *path == file || is_support(path)),
        None => change.paths().any(|path| may_hold(path, test, change, syntax)),
    }
}

/// For a test whose file is unknown: a file of tests, one of its name, or one that spells its name.
fn may_hold(path: &TreePath, test: &TestId, change: &Change<'_>, syntax: ChangeSyntax<'_>) -> bool {
    let name = test.name().rsplit("::").next().unwrap_or_default();
    let is_prose = path.as_path().extension().is_some_and(|it| it == "md" || it == "rst");
    let spells_it = |text: Vec<u8>| memchr::memmem::find(&text, name.as_bytes()).is_some();
    syntax.review.is_test_file(path)
        || path.as_path().file_stem().is_some_and(|stem| stem == name)
        || !is_prose && change.new_bytes(path).ok().flatten().is_some_and(spells_it)
}

pub(crate) fn excuse(prover: &mut NodeProver<'_>, tests: &BTreeSet<TestId>, why: &str) {
    report(prover, tests, &format!("it failed and passed on the same files; {why}"));
}

fn refuse(prover: &mut NodeProver<'_>, tests: &BTreeSet<TestId>, why: &str) -> FlakyVerdict {
    report(prover, tests, &format!("it failed and passed on the same files, and {why}"));
    prover.retry_refusal = Some(format!("{} passed another run, but {why}", some_of(tests)));
    FlakyVerdict::Stands
}

fn report(prover: &mut NodeProver<'_>, tests: &BTreeSet<TestId>, message: &str) {
    for test in tests {
        let (file, line, title) = match prover.request.syntax.and_then(|it| it.review.locate(test))
        {
            Some(place) => (place.file, place.line, place.title),
            None => {
                let file = file_of(test, prover).map(|file| file.to_string());
                let file = file.or(test.suite().map(str::to_owned));
                (file.unwrap_or_else(|| prover.node.id.to_string()), 1, test.name().to_owned())
            }
        };
        let finding = Finding::new(FindingCode::TestFlaky, file, line, message).in_test(title);
        let finding = Finding { node: Some(prover.node.id.to_string()), ..finding };
        prover.flaky.entry(test.clone()).or_insert(finding);
    }
}
