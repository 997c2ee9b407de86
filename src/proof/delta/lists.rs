//! Joins the three lists of a node's tests: the base's, the old tests' and the head's.

use std::collections::{BTreeMap, HashMap, HashSet};

use super::old_files::{OldFiles, Part};
use super::old_run::OldResults;
use super::outcome::{HeadResult, OldResult};
use crate::results::{self, Comparison, Results, Status, Test, TestId};
use crate::review::{ChangeSide, OldTest, RemovalCause, SourceReview};

/// All that the runs say of one old test.
pub(super) struct TestRecord<'a> {
    pub(super) test: OldTest<'a>,
    pub(super) on_base: Option<Status>,
    pub(super) old: OldResult,
    pub(super) head: HeadResult,
    /// Its id on the head, where it has one.
    pub(super) head_id: TestId,
}

/// Whether and how the old tests ran.
pub(super) enum OldRun {
    NotNeeded,
    Impossible,
    Made(Box<OldResults>),
}

pub(super) struct Lists<'a> {
    pub(super) syntax: &'a SourceReview<'a>,
    pub(super) files: &'a OldFiles<'a>,
    pub(super) head: &'a Results,
    /// Empty if the base was not listed.
    pub(super) base: &'a [Test],
    /// Whether `base` is known to have every test.
    pub(super) has_whole_base: bool,
    pub(super) old_run: &'a OldRun,
}

impl<'a> Lists<'a> {
    /// A record for each test that the change touches. The others pass or skip as they did.
    pub(super) fn records(&self) -> Vec<TestRecord<'a>> {
        let old_tests = match self.old_run {
            OldRun::Made(old) => &old.tests[..],
            OldRun::NotNeeded | OldRun::Impossible => &[],
        };
        let (on_base, in_old_run) = (worst_statuses(self.base), worst_statuses(old_tests));
        let mut fates = self.fates(self.base, &self.head.tests);
        // The old run is always fresh, so it shows a test that a stored list lacks.
        for (id, fate) in self.fates(old_tests, &self.head_beside(old_tests)) {
            if !on_base.contains_key(&id) || fate.0 == HeadResult::Skipped {
                fates.entry(id).or_insert(fate);
            }
        }
        let on_head = worst_statuses(&self.head.tests);
        // Of two failing tests with one id, one may pass now.
        let fail_less: HashSet<_> =
            results::compare(old_tests, &self.head.tests).mended.into_iter().collect();
        for id in self.in_question(old_tests, &in_old_run) {
            let head = match on_head.get(id) {
                Some(_) if fail_less.contains(id) => HeadResult::Passes,
                Some(status) => head_result(*status),
                None => HeadResult::Passes,
            };
            fates.entry(id.clone()).or_insert((head, id.clone()));
        }
        let mut records = Vec::new();
        for (id, (head, head_id)) in fates {
            let test = self.syntax.old_test(&id);
            let old = self.old_result(&test, in_old_run.get(&id).copied(), &in_old_run);
            records.push(TestRecord {
                test,
                on_base: on_base.get(&id).copied(),
                old,
                head,
                head_id,
            });
        }
        records.extend(self.named_by_no_run(&records));
        records
    }

    /// What became of those of `before` that `after` does not simply have again.
    fn fates(&self, before: &[Test], after: &[Test]) -> BTreeMap<TestId, (HeadResult, TestId)> {
        let mut fates = BTreeMap::new();
        if before.is_empty() || !self.head.all_named() {
            return fates;
        }
        let Comparison { mut removed, removed_while_skipped, added, moved, newly_skipped, .. } =
            results::compare(before, after);
        removed.extend(removed_while_skipped);
        let status = worst_statuses(after);
        let of = |id: &TestId| status.get(id).map_or(HeadResult::Passes, |it| head_result(*it));
        let arrived: HashSet<_> = moved.iter().map(|it| &it.to).collect();
        for id in newly_skipped.iter().filter(|id| !arrived.contains(id)) {
            fates.insert(id.clone(), (HeadResult::Skipped, id.clone()));
        }
        for it in &moved {
            fates.insert(it.from.clone(), (of(&it.to), it.to.clone()));
        }
        let moves = self.syntax.moves(&removed, &added);
        for (from, to) in moves.moved {
            let head = match of(&to) {
                HeadResult::Passes => HeadResult::Retitled(to.clone()),
                other => other,
            };
            fates.insert(from, (head, to));
        }
        for (cause, ids) in moves.removed {
            for id in ids {
                fates.insert(id.clone(), (HeadResult::Absent(cause.clone()), id));
            }
        }
        fates
    }

    /// The head's tests that those of the old run may have become. A focused run has only some.
    fn head_beside(&self, old_tests: &[Test]) -> Vec<Test> {
        if old_tests.is_empty() {
            return Vec::new();
        }
        let suites: HashSet<_> = old_tests.iter().map(|test| test.id.suite()).collect();
        let changed = self.ids_in_changed_files(&self.head.tests, ChangeSide::Head);
        let is_near =
            |test: &&Test| suites.contains(&test.id.suite()) || changed.contains(&test.id);
        self.head.tests.iter().filter(is_near).cloned().collect()
    }

    fn ids_in_changed_files<'t>(&self, tests: &'t [Test], side: ChangeSide) -> HashSet<&'t TestId> {
        let mut ids: HashSet<_> =
            self.syntax.by_changed_file(tests, side).into_values().flatten().collect();
        let unparsed = self.files.used().filter(|(path, _)| !self.syntax.holds_tests(path));
        let unparsed: HashSet<_> = unparsed.map(|(path, _)| path.to_string()).collect();
        let is_in_one = |id: &&TestId| id.suite().is_some_and(|suite| unparsed.contains(suite));
        ids.extend(tests.iter().map(|test| &test.id).filter(is_in_one));
        ids
    }

    /// The tests of the changed files, those that did not pass in the old run, and those that it
    /// left out for having stopped.
    fn in_question<'t>(
        &'t self,
        old_tests: &'t [Test],
        in_old_run: &HashMap<&TestId, Status>,
    ) -> HashSet<&'t TestId> {
        let mut ids = self.ids_in_changed_files(self.base, ChangeSide::Base);
        ids.extend(self.ids_in_changed_files(old_tests, ChangeSide::Base));
        let on_head = worst_statuses(&self.head.tests);
        let is_odd = |test: &&Test| {
            test.status.is_failure()
                || test.status == Status::Skipped && on_head.get(&test.id) != Some(&test.status)
        };
        ids.extend(old_tests.iter().filter(is_odd).map(|test| &test.id));
        if let OldRun::Made(old) = self.old_run
            && (old.did_not_load || old.first.cut_short)
        {
            let of_changed_files = self.ids_in_changed_files(&self.head.tests, ChangeSide::Head);
            let known = if self.has_whole_base { self.base } else { &self.head.tests[..] };
            let left_out =
                known.iter().map(|test| &test.id).filter(|id| !in_old_run.contains_key(id));
            // Without a list of the base, the old tests of changed files are found in their source.
            let left_out =
                left_out.filter(|id| self.has_whole_base || !of_changed_files.contains(id));
            let has_unparsed = self.files.used().any(|(path, _)| !self.syntax.holds_tests(path));
            if has_unparsed || self.files.reaches_other_files() {
                ids.extend(left_out);
            }
        }
        ids
    }

    fn old_result(
        &self,
        test: &OldTest,
        status: Option<Status>,
        in_old_run: &HashMap<&TestId, Status>,
    ) -> OldResult {
        let old = match self.old_run {
            OldRun::NotNeeded => return OldResult::SameAsHead,
            OldRun::Impossible => return OldResult::NotRun,
            OldRun::Made(old) => old,
        };
        let part = test.file().and_then(|file| self.files.part_of(file));
        match status {
            Some(Status::Passed) => OldResult::Passed,
            Some(Status::Skipped) => OldResult::Skipped,
            // With no edit to be seen, it was not by following a rename that the test came to pass.
            Some(Status::Failed | Status::LoadError)
                if test.is_edited() == Some(true) && test.needs_what_is_gone(&old.missing) =>
            {
                OldResult::LacksName
            }
            Some(Status::Failed) => OldResult::Failed,
            Some(Status::LoadError) => OldResult::LacksName,
            None if old.did_not_load => OldResult::LacksName,
            // Its module has moved, or what it documents has another name.
            None if part == Some(Part::InsideCode) && !old.first.cut_short => OldResult::LacksName,
            None if old.first.cut_short => OldResult::NotReported,
            None if !old.first.all_named() => OldResult::Passed,
            None if part.is_some() || in_old_run.is_empty() => OldResult::NotReported,
            None => OldResult::SameAsHead,
        }
    }

    /// The old tests that neither the base's list nor the old run names, as when neither builds.
    fn named_by_no_run(&self, records: &[TestRecord]) -> Vec<TestRecord<'a>> {
        let OldRun::Made(old) = self.old_run else { return Vec::new() };
        let named: HashSet<_> = records.iter().filter_map(|record| record.test.key()).collect();
        let ids: HashSet<_> = records.iter().map(|record| &record.test.id).collect();
        // The runner tried to load its old version, and reports nothing of its new one.
        let reached = self.syntax.by_changed_file(&self.head.tests, ChangeSide::Head);
        let is_left_out_now = |file: &str| {
            self.head.all_named()
                && !reached.contains_key(file)
                && old.unloaded.iter().any(|path| path.as_bytes() == file.as_bytes())
        };
        let mut more = Vec::new();
        for (test, on_head) in self.syntax.old_tests_in(&self.files.used_paths(), &self.head.tests)
        {
            // A namesake's record stands for it.
            let has_a_record = on_head.is_some_and(|reported| ids.contains(&reported.id));
            if has_a_record || test.key().is_some_and(|key| named.contains(&key)) {
                continue;
            }
            let may_have_run = !self.has_whole_base && old.did_not_load;
            let (head, head_id) = match on_head {
                Some(reported) => (head_result(reported.status), reported.id.clone()),
                None if may_have_run && let Some(cause) = test.cause_of_absence() => {
                    (HeadResult::Absent(cause), test.id.clone())
                }
                None if may_have_run
                    && let Some(file) = test.file()
                    && is_left_out_now(file) =>
                {
                    let cause = RemovalCause::NoLongerRun { file: file.to_owned() };
                    (HeadResult::Absent(cause), test.id.clone())
                }
                None if !self.head.all_named() && old.did_not_load => {
                    (HeadResult::Passes, test.id.clone())
                }
                None => continue,
            };
            let old = self.old_result(&test, None, &HashMap::new());
            more.push(TestRecord { test, on_base: None, old, head, head_id });
        }
        more
    }
}

fn head_result(status: Status) -> HeadResult {
    match status {
        Status::Passed => HeadResult::Passes,
        Status::Skipped => HeadResult::Skipped,
        Status::Failed | Status::LoadError => HeadResult::Fails,
    }
}

/// Among namesakes a failure counts first, and then a pass.
fn worst_statuses(tests: &[Test]) -> HashMap<&TestId, Status> {
    let mut statuses = HashMap::new();
    for test in tests {
        let known = statuses.entry(&test.id).or_insert(test.status);
        if test.status.is_failure() || *known == Status::Skipped {
            *known = test.status;
        }
    }
    statuses
}
