//! What the change did to one node's tests. Every gate takes its answer from here.
//!
//! The old tests run on the head's code (`old_files`, `old_run`). `lists` joins their results to the
//! head's and to the base's (`base_list`), `outcome` names what became of each test, and `summary`
//! makes findings of that.

mod appended;
pub(crate) mod base_list;
mod lists;
mod old_files;
mod old_run;
mod outcome;
mod passing_old;
mod summary;

use std::cell::LazyCell;
use std::collections::{BTreeSet, HashSet};
use std::path::Path;

use crate::error::{Code, Result};
use crate::lab::Side;
use crate::proof::context::ChangeSyntax;
use crate::proof::node::flaky;
use crate::proof::node::focus::Focus;
use crate::proof::node::prover::{EarlyEnd, NodeProver, weigh};
use crate::proof::rules::red::passes_in;
use crate::proof::rules::{is_flaky, may_have_bailed};
use crate::proof::{Objection, ProofStep};
use crate::results::{Results, Status, Test, TestId};
use crate::review::{ChangeSide, FileBytes, FindingCode, OldTest, PassingTests, Sources};
use crate::workspace::TreePath;
use lists::{Lists, OldRun, TestRecord};
use old_files::{OldFiles, Part};
use old_run::OldRunner;
use outcome::{HeadResult, OldResult, SyntaxFacts, TestOutcome, decide};
pub(crate) use passing_old::PassingOldTests;
pub(crate) use summary::{Delta, VanishedTests, vanishing};

/// Accounts for each test that the change touches. `head` is the node's run on the present files.
///
/// `None` if the plan does not review the node, or there is no change.
pub(crate) fn of(prover: &mut NodeProver<'_>, head: &Results) -> Result<Option<Delta>> {
    let (request, node) = (prover.request, prover.node);
    let (Ok(change), Some(syntax)) = (request.change, request.syntax) else { return Ok(None) };
    if !request.plan.reviews_tests_of(node) {
        return Ok(None);
    }
    let is_whole = is_a_whole_list(prover, head);
    if is_whole && head.all_named() && node.protects_its_tests() {
        base_list::compare(prover, head)?;
    }
    let base = prover.base.take().unwrap_or_default();
    let files = OldFiles::of(node, request.plan, change, syntax, head, &base)?;
    let mut delta = Delta::default();
    if is_whole {
        let accounting = Accounting { syntax, files: &files, head, base: &base };
        delta = accounting.run(prover)?;
        delta.findings.extend(syntax.review.not_run(head));
    } else if files.has_an_edit() {
        let message = "the node's own run did not report all its tests";
        let objection = Objection::new(Code::TestsIncomplete, None, message);
        delta.add_unchecked(prover, &files, &objection);
    }
    prover.base = Some(base);
    Ok(Some(delta))
}

/// A runner that stops at a failure leaves out tests that have not vanished.
pub(crate) fn is_a_whole_list(prover: &NodeProver<'_>, head: &Results) -> bool {
    head.counted() && !head.cut_short && !head.build_failed && !may_have_bailed(prover.node, head)
}

struct Accounting<'a> {
    syntax: ChangeSyntax<'a>,
    files: &'a OldFiles<'a>,
    head: &'a Results,
    base: &'a base_list::BaseList,
}

impl<'a> Accounting<'a> {
    fn run(&self, prover: &mut NodeProver<'_>) -> Result<Delta> {
        let policy = prover.request.plan.review.as_ref();
        let is_ignored = policy.is_some_and(|it| it.ignore.contains(&FindingCode::TestRewritten));
        let mends_another_file = self.mends_another_file(prover);
        let needs_a_run =
            self.files.has_an_edit() || mends_another_file && self.files.used().next().is_some();
        if is_ignored || !needs_a_run {
            return Ok(self.summed_up(prover, self.lists(&OldRun::NotNeeded).records()));
        }
        let known = [&self.base.tests[..], &self.head.tests].concat();
        let mut runner = OldRunner {
            old: self.files,
            syntax: self.syntax.review,
            known: &known,
            focus: if mends_another_file { None } else { self.focus(prover, &known) },
        };
        if runner.focus.is_some() && self.only_gained_a_last_test(prover) {
            return Ok(self.summed_up(prover, self.lists(&OldRun::NotNeeded).records()));
        }
        match weigh(self.with_the_old_run(prover, &mut runner))? {
            Ok(delta) => Ok(delta),
            Err(objection) => {
                let mut delta = self.summed_up(prover, self.lists(&OldRun::Impossible).records());
                delta.add_unchecked(prover, self.files, &objection);
                Ok(delta)
            }
        }
    }

    /// Whether one file changed, and a focused run of its old tests would repeat the head's run of them.
    fn only_gained_a_last_test(&self, prover: &NodeProver<'_>) -> bool {
        let [path] = &self.files.used_paths()[..] else { return false };
        let sources = self.syntax.sources;
        let (FileBytes::Present(old), FileBytes::Present(new)) =
            (sources.base_bytes(path), sources.head_bytes(path))
        else {
            return false;
        };
        let name = path.to_string();
        let file =
            Path::new(&name).strip_prefix(prover.node.cwd.as_str()).ok().and_then(Path::to_str);
        name.ends_with(".py")
            && appended::only_appends_tests(
                &String::from_utf8_lossy(&old),
                &String::from_utf8_lossy(&new),
            )
            && file.is_some_and(|file| {
                appended::old_tests_ran_first(file, &self.base.tests, &self.head.tests)
            })
    }

    fn with_the_old_run(
        &self,
        prover: &mut NodeProver<'_>,
        runner: &mut OldRunner<'_>,
    ) -> Result<Delta, EarlyEnd> {
        if let Some((path, _)) = self.files.used().find(|(_, file)| file.part == Part::Unread) {
            let message = format!("{path} has tests inside it, and cannot be parsed");
            return Err(Objection::new(Code::NotReviewed, None, message).into());
        }
        let results = runner.run(prover)?;
        // As when an `afterAll` made a check, and the change took that out.
        if results.first.failed_outside_tests
            && results.first.counts.failed == 0
            && !results.did_not_load
            && self.syntax.review.edits_setup_in(&self.files.used_paths())
        {
            let message = "the old tests fail outside any test, and the change edits their setup";
            return Err(Objection::new(Code::TestsFailed, ProofStep::OldTests, message)
                .hint("")
                .into());
        }
        let old_run = OldRun::Made(results.into());
        let mut records = self.lists(&old_run).records();
        // Chance or the copy may have made an old test fail, unless its edit shows that it must.
        let needs_confirming = |record: &TestRecord| {
            record.old == OldResult::Failed
                && matches!(record.head, HeadResult::Passes | HeadResult::Retitled(_))
                && !self.syntax.review.only_expects_other_values(&record.test)
        };
        let failed = records.iter().filter(|it| needs_confirming(it)).map(|it| it.test.id.clone());
        let by_chance = self.failed_by_chance(prover, runner, &failed.collect())?;
        for record in records.iter_mut().filter(|record| by_chance.contains(&record.test.id)) {
            record.old = OldResult::Passed;
        }
        if records.iter().any(needs_confirming) {
            let control = runner.control(prover)?;
            let passes_in_a_copy = passes_in(&control);
            // An id that differs from run to run is in neither list.
            let on_head: HashSet<_> = self.head.tests.iter().map(|test| &test.id).collect();
            let mut is_in_doubt = false;
            for record in records.iter_mut().filter(|record| needs_confirming(record)) {
                if on_head.contains(&record.head_id) && !passes_in_a_copy(&record.head_id) {
                    (record.old, is_in_doubt) = (OldResult::FailsInAnyCopy, true);
                }
            }
            // Alone, a test may fail for lack of the others.
            if is_in_doubt && runner.focus.take().is_some() {
                return self.with_the_old_run(prover, runner);
            }
        }
        Ok(self.summed_up(prover, records))
    }

    /// Those of the old tests that `failed` on the head's code which are only flaky. The change may
    /// have made the code random and the test lenient, so one pass is not enough.
    fn failed_by_chance(
        &self,
        prover: &mut NodeProver<'_>,
        runner: &mut OldRunner<'_>,
        failed: &BTreeSet<TestId>,
    ) -> Result<BTreeSet<TestId>, EarlyEnd> {
        if prover.node.retries() == 0 {
            return Ok(BTreeSet::new());
        }
        let mut run_again = |prover: &mut NodeProver<'_>| -> Result<BTreeSet<TestId>, EarlyEnd> {
            let Ok(old) = weigh(runner.run(prover))? else { return Ok(BTreeSet::new()) };
            let has_passed = |id: &TestId| {
                let mut statuses = old.tests.iter().filter(|it| it.id == *id).map(|it| it.status);
                statuses.clone().next().is_some() && statuses.all(|it| it == Status::Passed)
            };
            Ok(flaky::subset(failed, has_passed))
        };
        // One that the change left alone has passed already, in the head's own run.
        let mut passed =
            flaky::subset(failed, |test| !flaky::is_added_or_edited(prover, test, self.head));
        for _ in 0..prover.node.retries() {
            if passed.len() < failed.len() {
                passed.extend(run_again(prover)?);
            }
        }
        let unsteady = flaky::unsteady(&passed, || run_again(prover))?;
        let (steady, flaky_before) =
            (&passed - &unsteady, flaky::flaky_on_base(prover, &unsteady, true)?);
        flaky::excuse(prover, &steady, flaky::PASSED_MORE_RUNS);
        flaky::excuse(prover, &flaky_before, flaky::FLAKY_ON_THE_BASE);
        Ok(&steady | &flaky_before)
    }

    fn lists<'l>(&'l self, old_run: &'l OldRun) -> Lists<'l> {
        Lists {
            syntax: self.syntax.review,
            files: self.files,
            head: self.head,
            base: &self.base.tests,
            has_whole_base: self.base.is_whole,
            old_run,
        }
    }

    /// Whether a test that failed on the base passes now, outside the changed files. New tests that
    /// run before it may be the cause.
    fn mends_another_file(&self, prover: &NodeProver<'_>) -> bool {
        let Some(comparison) = prover.compared.made() else { return false };
        if comparison.mended.is_empty() {
            return false;
        }
        let by_file = self.syntax.review.by_changed_file(&self.head.tests, ChangeSide::Head);
        let changed: HashSet<_> = by_file.into_values().flatten().collect();
        comparison.mended.iter().any(|test| !changed.contains(test))
    }

    /// `None` unless each file stands alone and is one that the node is seen to run: given to the
    /// runner by name, another file would run although the node leaves it out.
    fn focus<'f>(&self, prover: &NodeProver<'f>, known: &[Test]) -> Option<[Focus<'f>; 2]> {
        let review = self.syntax.review;
        let (reached, _) = review.files_run_by(&self.head.tests, known);
        let is_run =
            |path: &TreePath| reached.contains(&path.to_string()) || !review.is_parsed(path);
        if !self.head.all_named()
            || self.files.reaches_other_files()
            || !self.files.used().all(|(path, file)| file.part == Part::Tests && is_run(path))
        {
            return None;
        }
        let on =
            |side| Focus::on(prover.node, self.files.used().map(|(at, it)| (at, it.kind)), side);
        Some([on(Side::Before)?, on(Side::Head).or_else(|| on(Side::Before))?])
    }

    fn summed_up(&self, prover: &NodeProver<'_>, records: Vec<TestRecord<'_>>) -> Delta {
        let review = self.syntax.review;
        let passing = LazyCell::new(|| review.passing_tests(&self.head.tests));
        let reaches_all = self.files.reaches_other_files();
        let alters_modules = self.files.alters_modules();
        let patches_from_outside = self.files.adds_a_patch();
        let mut outcomes = Vec::new();
        for mut record in records {
            let is_listed_as_flaky = is_flaky(prover.node.tests.as_ref(), &record.test.id);
            if record.old == OldResult::Failed
                && is_listed_as_flaky
                && record.test.is_edited() == Some(false)
            {
                record.old = OldResult::SameAsHead;
            }
            let facts = TestSyntax {
                test: &record.test,
                passing: &|| &passing,
                files: self.files,
                reaches_all,
                alters_modules,
                patches_from_outside,
            };
            let outcome: TestOutcome = decide(&record.old, &record.head, record.on_base, &facts);
            outcomes.push((record, outcome));
        }
        Delta::of(prover, review, self.files, &outcomes)
    }
}

struct TestSyntax<'a, 'r> {
    test: &'a OldTest<'r>,
    passing: &'a dyn Fn() -> &'a PassingTests<'r>,
    files: &'a OldFiles<'a>,
    /// Whether changed support may reach a test in ways that syntax cannot follow.
    reaches_all: bool,
    /// Whether a changed file of tests may leave a module altered for the others.
    alters_modules: bool,
    /// Whether a new file does so, which no old test has a reason to need.
    patches_from_outside: bool,
}

impl SyntaxFacts for TestSyntax<'_, '_> {
    fn only_follows(&self) -> Option<bool> {
        self.test.only_follows().map(|follows| follows && !self.patches_from_outside)
    }

    fn keeps_its_checks(&self) -> Option<bool> {
        self.test.keeps_its_checks()
    }

    fn is_touched(&self) -> bool {
        match self.test.is_edited() {
            Some(is_edited) => is_edited || self.alters_modules,
            None => self.reaches_all || self.files.may_hold(&self.test.id),
        }
    }

    fn lives_on(&self) -> bool {
        self.test.lives_on((self.passing)())
    }

    fn may_skip(&self) -> bool {
        self.test.may_skip()
    }
}
