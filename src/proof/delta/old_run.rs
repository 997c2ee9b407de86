//! Runs the old tests on the head's code, until all that can run there have a result.

use std::collections::{BTreeMap, HashSet};

use super::old_files::{Departure, OldFile, OldFiles, Part};
use crate::error::Code;
use crate::error::wording::some_of;
use crate::lab::{Caveat, CopyUsed, Edit, Side};
use crate::proof::node::focus::{Focus, speaks_for_the_whole};
use crate::proof::node::hang;
use crate::proof::node::prover::{EarlyEnd, NodeProver, Ran, doubt, weigh};
use crate::proof::rules::ran_to_its_end;
use crate::proof::{Objection, ProofStep};
use crate::results::{Results, Status, Test, TestId};
use crate::review::{ChangeSide, SourceReview, missing_names};
use crate::workspace::{ChangeKind, TreePath};

/// What the runs of the old tests reported.
pub(super) struct OldResults {
    /// Only those that were the old version, and without files that did not load.
    pub(super) tests: Vec<Test>,
    /// The first run, as it was.
    pub(super) first: Results,
    pub(super) did_not_load: bool,
    /// The files that the errors of the first run point at, if it did not load.
    pub(super) unloaded: Vec<TreePath>,
    /// The names that the output calls undefined.
    pub(super) missing: Vec<String>,
}

pub(super) struct OldRunner<'a> {
    pub(super) old: &'a OldFiles<'a>,
    pub(super) syntax: &'a SourceReview<'a>,
    /// The tests that the node is known to have, on either side.
    pub(super) known: &'a [Test],
    /// For the old version of the changed test files, and for the head's. Dropped if it does not work.
    pub(super) focus: Option<[Focus<'a>; 2]>,
}

struct OneRun {
    results: Results,
    did_not_load: bool,
    /// All that it printed, if anything went wrong.
    output: String,
    copy: CopyUsed,
}

type Departures = BTreeMap<TreePath, Departure>;

impl OldRunner<'_> {
    pub(super) fn run(&mut self, prover: &mut NodeProver<'_>) -> Result<OldResults, EarlyEnd> {
        let first = self.first_run(prover)?;
        let mut missing = missing_names(&first.output);
        let mut tests = named_tests(&first.results);
        let mut unloaded = Vec::new();
        if first.did_not_load {
            unloaded = self.blamed_files(&first.output, &missing);
            if self.syntax.gone_among(&missing).is_empty() && self.control(prover)?.did_not_load() {
                return Err(
                    unusable(ProofStep::Control, "the tests do not load in any copy").into()
                );
            }
            self.run_around_what_does_not_load(prover, &first.output, &mut missing, &mut tests)?;
        }
        Ok(OldResults {
            tests,
            first: first.results,
            did_not_load: first.did_not_load,
            unloaded,
            missing,
        })
    }

    fn first_run(&mut self, prover: &mut NodeProver<'_>) -> Result<OneRun, EarlyEnd> {
        let none = Departures::new();
        if self.focus.is_some() {
            match weigh(self.run_once(prover, &none))? {
                Ok(run) if self.is_as_the_whole_would_be(&run.results) => {
                    return self.believed(prover, run);
                }
                Ok(_) | Err(_) => self.focus = None,
            }
        }
        let objection = match weigh(self.run_once(prover, &none))? {
            Ok(run) => return self.believed(prover, run),
            Err(objection) => objection,
        };
        // A manifest or the command may name a new file of tests, as a `[[test]]` of cargo's does.
        let is_new =
            |(_, file): &(_, &OldFile)| file.part == Part::Tests && file.kind == ChangeKind::Added;
        let new = self.old.files.iter().filter(is_new);
        let kept: Departures = new.map(|(path, _)| (path.clone(), Departure::AsOnHead)).collect();
        if kept.is_empty() || objection.reason != Code::ResultsUnreadable {
            return Err(objection.into());
        }
        let mut run = self.run_once(prover, &kept)?;
        let names: HashSet<_> = kept.keys().map(ToString::to_string).collect();
        let by_file = self.syntax.by_changed_file(&run.results.tests, ChangeSide::Head);
        let of_new_files = by_file.into_iter().filter(|(file, _)| names.contains(*file));
        let heads: HashSet<TestId> = of_new_files.flat_map(|(_, ids)| ids).cloned().collect();
        run.results.tests.retain(|test| !heads.contains(&test.id));
        self.believed(prover, run)
    }

    fn is_as_the_whole_would_be(&self, focused: &Results) -> bool {
        let by_file = self.syntax.by_changed_file(self.known, ChangeSide::Base);
        let is_focused = |file: &str| self.old.part_of(file).is_some();
        // One test of each file shows that the command took it. Rows may differ with the code.
        let ran = self.syntax.by_changed_file(&focused.tests, ChangeSide::Base);
        let took_each = by_file.keys().all(|file| ran.contains_key(file) || !is_focused(file));
        speaks_for_the_whole(focused, self.known, &[]) && (took_each || focused.did_not_load())
    }

    /// One test that needs a renamed function stops a whole file or build. So the files run again
    /// without such tests and, failing that, the other files run without them.
    fn run_around_what_does_not_load(
        &self,
        prover: &mut NodeProver<'_>,
        output: &str,
        missing: &mut Vec<String>,
        tests: &mut Vec<Test>,
    ) -> Result<(), EarlyEnd> {
        let mut output = output.to_owned();
        let mut departures = self.without_tests_of(missing);
        if !departures.is_empty()
            && let Some(run) = self.run_for_more(prover, &departures, tests)?
        {
            missing.extend(missing_names(&run.output));
            if !run.did_not_load {
                return Ok(());
            }
            output = run.output;
        }
        let blamed = self.blamed_files(&output, missing);
        if (1..self.old.used().count()).contains(&blamed.len()) {
            departures.extend(blamed.into_iter().map(|path| (path, Departure::AsOnHead)));
            let run = self.run_for_more(prover, &departures, tests)?;
            missing.extend(run.iter().flat_map(|run| missing_names(&run.output)));
        }
        Ok(())
    }

    /// Adds to `tests` those that now have a result in their old version. `None` if the run says nothing.
    fn run_for_more(
        &self,
        prover: &mut NodeProver<'_>,
        departures: &Departures,
        tests: &mut Vec<Test>,
    ) -> Result<Option<OneRun>, EarlyEnd> {
        let Ok(run) = weigh(self.run_once(prover, departures))? else { return Ok(None) };
        let seen: HashSet<_> = tests.iter().map(|test| test.id.clone()).collect();
        let mut more = named_tests(&run.results);
        more.retain(|test| !seen.contains(&test.id) && self.was_old(test, departures));
        tests.extend(more);
        Ok(Some(run))
    }

    /// The old files without the tests that need one of the names which are `missing` or gone.
    fn without_tests_of(&self, missing: &[String]) -> Departures {
        let mut names = self.syntax.gone_among(missing);
        if !names.is_empty() {
            // A compiler stops after a few errors.
            names.extend(self.syntax.gone_names());
        }
        let (mut departures, mut tests_left) = (Departures::new(), false);
        for (path, _) in self.old.used().filter(|(path, _)| self.syntax.holds_tests(path)) {
            let Some(bytes) = self.old.old_bytes(path) else { continue };
            let Some(pruned) = self.syntax.without_new_api(path, &bytes, &names) else { continue };
            tests_left |= pruned.tests_left > 0;
            departures.insert(path.clone(), Departure::Holds(pruned.bytes));
        }
        if tests_left { departures } else { Departures::new() }
    }

    /// The files that the errors name, or that use a name which they call undefined.
    fn blamed_files(&self, output: &str, missing: &[String]) -> Vec<TreePath> {
        let is_blamed = |path: &TreePath| {
            let name = path.as_path().file_name().unwrap_or_default().to_string_lossy();
            self.syntax.base_mentions(path, missing) || output.contains(&format!("{name}:"))
        };
        self.old.used_paths().into_iter().filter(is_blamed).collect()
    }

    /// Whether a run with these `departures` had the old version of `test` and of all that it uses.
    fn was_old(&self, test: &Test, departures: &Departures) -> bool {
        let spared = departures.iter().filter(|(_, it)| matches!(it, Departure::AsOnHead));
        let spared: Vec<_> = spared.map(|(path, _)| path).collect();
        if spared.is_empty() {
            return true;
        }
        let names: HashSet<_> = spared.iter().map(ToString::to_string).collect();
        let old = self.syntax.old_test(&test.id);
        spared.iter().all(|path| self.syntax.holds_tests(path))
            && old.file().is_some_and(|file| !names.contains(file))
            && !old.uses_an_edit_in(&names)
    }

    /// The head's own tests in a copy. What fails there fails for being in a copy.
    pub(super) fn control(&self, prover: &mut NodeProver<'_>) -> Result<Results, EarlyEnd> {
        let step = ProofStep::Control;
        let job = Focus::job_or_whole(self.focus.as_ref().map(|[_, head]| head), prover, step);
        let (ran, _) = prover.run_in_copy(step, &Side::Head.with(Edit::HeadsBuild), job)?;
        ran_to_its_end(prover.node, step, &ran.observed.ending)?;
        let results = ran.observed.results.filter(|it| it.counted() || it.did_not_load());
        Ok(results.ok_or_else(|| unusable(step, "a copy of the new code gives no results"))?)
    }

    fn run_once(
        &self,
        prover: &mut NodeProver<'_>,
        departures: &Departures,
    ) -> Result<OneRun, EarlyEnd> {
        let [job, control] =
            [(0, ProofStep::OldTests), (1, ProofStep::Control)].map(|(side, step)| {
                Focus::job_or_whole(self.focus.as_ref().map(|focus| &focus[side]), prover, step)
            });
        // This is the head's code, so its build is the right one.
        let mut variant = self.old.variant(departures);
        variant.edits.push(Edit::HeadsBuild);
        let (Ran { observed, log, .. }, copy) =
            hang::run_unless_it_hangs(prover, ProofStep::OldTests, &variant, job, control)?;
        ran_to_its_end(prover.node, ProofStep::OldTests, &observed.ending)?;
        if let Some(caveat) = copy.caveats.iter().find(|caveat| self.may_hide_an_edit(caveat)) {
            return Err(doubt(ProofStep::OldTests, caveat).into());
        }
        let ending = &observed.ending;
        let no_results = || {
            let message = format!("{} {ending} with no results", ProofStep::OldTests.subject());
            Objection::new(Code::ResultsUnreadable, ProofStep::OldTests, message).hint(SEE_THE_LOG)
        };
        let results = observed.results.ok_or_else(no_results)?;
        let has_failures = results.tests.iter().any(|test| test.status.is_failure());
        let did_not_load = results.did_not_load()
            || !ending.is_success() && results.tests.is_empty() && log.shows_a_load_error();
        let is_readable = results.counted() && results.failures_named();
        if !did_not_load && !is_readable {
            return Err(no_results().into());
        }
        let output = if ending.is_success() && !has_failures { String::new() } else { log.text() };
        Ok(OneRun { results, did_not_load, output, copy })
    }

    /// A file of tests that went unread is left to [`Self::believed`], which can make sure.
    fn may_hide_an_edit(&self, caveat: &Caveat) -> bool {
        match caveat {
            Caveat::HeadsBuild { sources, .. } => self.old.used().any(|(path, file)| {
                file.part == Part::Support
                    && file.kind == ChangeKind::Modified
                    && self.syntax.is_code(path)
                    && sources.iter().any(|source| source.as_path().ends_with(path))
            }),
            other => other.may_hide_the_change() || other.is_a_gap(),
        }
    }

    /// A build or an installed package can hold the head's tests too. So where tests passed whose
    /// file was not seen to be read, that file is emptied: they must not pass again.
    fn believed(&self, prover: &mut NodeProver<'_>, run: OneRun) -> Result<OneRun, EarlyEnd> {
        let mut passed = run.results.tests.clone();
        passed.retain(|test| test.status == Status::Passed);
        let mut by_file = self.syntax.by_changed_file(&passed, ChangeSide::Base);
        let mut unread = BTreeMap::new();
        for (path, _) in
            self.old.used().filter(|(path, _)| run.copy.unread.binary_search(path).is_ok())
        {
            let name = path.to_string();
            let named = passed.iter().map(|test| &test.id).filter(|id| id.is_in(&name));
            let ids = by_file.remove(name.as_str()).unwrap_or_else(|| named.collect());
            if !ids.is_empty() {
                unread.insert(path, ids);
            }
        }
        if unread.is_empty() {
            return Ok(run);
        }
        let emptied = unread.keys().map(|&path| (path.clone(), Departure::Holds(Vec::new())));
        let Ok(again) = weigh(self.run_once(prover, &emptied.collect()))? else { return Ok(run) };
        let again = again.results.tests.iter().filter(|test| test.status == Status::Passed);
        let again: HashSet<_> = again.map(|test| &test.id).collect();
        unread.retain(|_, ids| ids.is_subset(&again));
        if unread.is_empty() {
            return Ok(run);
        }
        let files = some_of(unread.keys());
        let message =
            format!("the tests of {files} ran from a build or an install, not from that file");
        let hint = "build or install them in the copy with `[scratch] setup`";
        Err(unusable(ProofStep::OldTests, &message).hint(hint).into())
    }
}

const SEE_THE_LOG: &str = "`proofgate log NODE --step old-tests` shows its output";

/// Without the files and packages that a runner names when it cannot load them.
fn named_tests(results: &Results) -> Vec<Test> {
    let is_a_file = |test: &Test| test.status == Status::LoadError && test.id.suite().is_none();
    results.tests.iter().filter(|test| !is_a_file(test)).cloned().collect()
}

fn unusable(step: ProofStep, message: &str) -> Objection {
    Objection::new(Code::BaseUnusable, step, message)
}
