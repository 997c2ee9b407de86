//! Runs the old and the new version of one suite's edited tests, on code that may be altered.

use std::collections::BTreeSet;
use std::time::{Duration, Instant};

use crate::lab::{Edit, Job, Quarantine, Side, Variant};
use crate::plan::NodeId;
use crate::probe::Probe;
use crate::probe::probe_copy::{Halt, ProbeCopy};
use crate::probe::reading::RunReading;
use crate::probe::suite::{Breadth, ProbedSuite, hang_time_after};
use crate::read;
use crate::results::{Status, Test, TestId};
use crate::review::{
    ChangeSide, ChangedTests, Recording, SourceReview, Subject, SubjectAlteration, with_recorders,
};
use crate::workspace::TreePath;

const MAX_RECORDING_BYTES: u64 = 64 << 20;
/// A control, and one alteration in both versions. In less time, the runs would be wasted.
const FEWEST_RUNS: u32 = 3;

/// What the change did to a node's tests, and how to run either version of them.
pub(crate) struct NodeEdits<'a> {
    pub(crate) review: &'a SourceReview<'a>,
    pub(crate) tests: ChangedTests<'a>,
    /// The head's code with the old tests.
    pub(crate) old_tests: &'a Variant,
    /// The files of the old versions and those of the change's tests, as the node's `focus` takes them.
    pub(crate) focus: Option<[String; 2]>,
}

/// What the change's own tests say of an alteration.
pub(super) enum Answer {
    Passes,
    Notices,
    Unknown,
}

struct VersionRun {
    reading: RunReading,
    passed: BTreeSet<TestId>,
    failed: BTreeSet<TestId>,
    time: Duration,
}

pub(super) struct VersionRunner<'a> {
    probe: &'a Probe<'a>,
    suite: &'a ProbedSuite<'a>,
    pub(super) edits: &'a NodeEdits<'a>,
    deadline: Instant,
    /// The tests that the change added or edited, without those whose failure would mean nothing.
    own: BTreeSet<TestId>,
    /// Dropped if it does not run the tests as the whole command does.
    focus: Option<&'a [String; 2]>,
    /// Once the control has run: whether it passed.
    control: Option<bool>,
    /// The longest that unaltered code has taken.
    usual_time: Duration,
    /// Old tests that failed on unaltered code, or both failed and passed on the same code.
    shaky: BTreeSet<TestId>,
    /// Why some tests stay untried.
    pub(super) obstacles: BTreeSet<String>,
}

impl<'a> VersionRunner<'a> {
    /// `None` if the change has no test in the suite.
    pub(super) fn of(
        probe: &'a Probe<'a>,
        suite: &'a ProbedSuite<'a>,
        deadline: Instant,
    ) -> Option<Self> {
        let edits = suite.root.edits.as_ref()?;
        let own: BTreeSet<_> =
            edits.tests.own.iter().filter(|test| !suite.excuses(test)).cloned().collect();
        Some(Self {
            probe,
            suite,
            edits,
            deadline,
            own,
            focus: edits.focus.as_ref(),
            control: None,
            usual_time: Duration::ZERO,
            shaky: BTreeSet::new(),
            obstacles: BTreeSet::new(),
        })
    }

    pub(super) fn node(&self) -> &'a NodeId {
        &self.suite.root.node.id
    }

    pub(super) fn concerns(&self, path: &TreePath) -> bool {
        self.suite.root.concerns(path)
    }

    /// Whether the change's tests pass unaltered in the copy. Otherwise a failure would mean nothing.
    pub(super) fn control_holds(&mut self, copy: &mut ProbeCopy<'_>) -> Result<bool, Halt> {
        while self.control.is_none() {
            let time_left = self.deadline.saturating_duration_since(Instant::now());
            if self.focus.is_none() && self.suite.root.duration * FEWEST_RUNS > time_left {
                let cause =
                    "the budget has no room for the whole suite, and `focus` cannot run them";
                self.obstacles.insert(cause.to_owned());
                self.control = Some(false);
                break;
            }
            let run = self.run(copy, ChangeSide::Head, Vec::new(), Duration::MAX)?;
            if self.own.is_subset(&run.passed) {
                (self.usual_time, self.control) = (run.time, Some(true));
            } else if self.focus.take().is_none() {
                self.obstacles
                    .insert(format!("a copy without a mutant {}", run.reading.complaint()));
                self.control = Some(false);
            }
        }
        Ok(self.control == Some(true))
    }

    /// Runs the old tests with a recorder in each of `subjects` whose language needs one.
    pub(super) fn record(
        &mut self,
        copy: &mut ProbeCopy<'_>,
        subjects: &[Subject<'_>],
    ) -> Result<Recording, Halt> {
        let log = self.probe.caches.folder().join(format!("{}.recording", self.node()));
        let files = with_recorders(subjects, &log);
        if files.is_empty() {
            return Ok(Recording::default());
        }
        let run = self.run(copy, ChangeSide::Base, files, hang_time_after(self.usual_time))?;
        // No file is there if no subject ran, or the tests ran in a container. Blanks need no recording.
        let recorded = read::bytes(&log, MAX_RECORDING_BYTES).unwrap_or_default();
        if recorded.is_empty() || run.reading == RunReading::Hung {
            let cause = "a run did not show what the functions that they call return";
            self.obstacles.insert(cause.to_owned());
        }
        Ok(Recording::parse(&recorded))
    }

    /// Runs the tests that the change added or edited.
    pub(super) fn ask_the_change(
        &mut self,
        copy: &mut ProbeCopy<'_>,
        alteration: &SubjectAlteration<'_>,
    ) -> Result<Answer, Halt> {
        if self.own.is_empty() {
            return Ok(Answer::Passes);
        }
        if !self.control_holds(copy)? {
            return Ok(Answer::Unknown);
        }
        let Some(run) = self.run_altered(copy, ChangeSide::Head, alteration)? else {
            return Ok(Answer::Unknown);
        };
        Ok(match run.reading {
            _ if self.own.is_subset(&run.passed) => Answer::Passes,
            _ if !self.own.is_disjoint(&run.failed) => Answer::Notices,
            RunReading::Hung => Answer::Notices,
            RunReading::Unclear(cause) => {
                self.obstacles.insert(format!("a copy with a mutant {cause}"));
                Answer::Unknown
            }
            // It does not build, or another test has ended the run.
            RunReading::Passed(_) | RunReading::Failed(_) | RunReading::Unbuildable => {
                Answer::Unknown
            }
        })
    }

    /// Those of `old_ids` that fail under `alteration`, pass without it, and fail under it again.
    pub(super) fn old_tests_that_notice(
        &mut self,
        copy: &mut ProbeCopy<'_>,
        alteration: &SubjectAlteration<'_>,
        old_ids: &BTreeSet<TestId>,
    ) -> Result<BTreeSet<TestId>, Halt> {
        let Some(first) = self.run_altered(copy, ChangeSide::Base, alteration)? else {
            return Ok(BTreeSet::new());
        };
        let mut failing = &(old_ids & &first.failed) - &self.shaky;
        failing.retain(|test| !self.suite.excuses(test));
        // The new version has just built with this alteration, so the fault is the old one's.
        if first.passed.is_empty() && first.failed.is_empty() && first.reading != RunReading::Hung {
            self.obstacles.insert(format!("their old version {}", first.reading.complaint()));
        }
        if failing.is_empty() {
            return Ok(failing);
        }
        let control = self.run(copy, ChangeSide::Base, Vec::new(), Duration::MAX)?;
        let mut steady = &failing & &control.passed;
        if !steady.is_empty() {
            let again = self.run_altered(copy, ChangeSide::Base, alteration)?;
            steady = &steady & &again.map(|run| run.failed).unwrap_or_default();
        }
        if steady != failing {
            self.shaky.extend(&failing - &steady);
            self.obstacles.insert("an old version fails in a copy, always or by chance".to_owned());
        }
        Ok(steady)
    }

    /// `None` if the altered file cannot be given the old tests.
    fn run_altered(
        &self,
        copy: &mut ProbeCopy<'_>,
        version: ChangeSide,
        alteration: &SubjectAlteration<'_>,
    ) -> Result<Option<VersionRun>, Halt> {
        let timeout = hang_time_after(self.usual_time);
        alteration
            .file(version)
            .map(|file| self.run(copy, version, vec![file], timeout))
            .transpose()
    }

    /// Runs one `version` of the tests on the head's code, with the `files` in place of its own.
    fn run(
        &self,
        copy: &mut ProbeCopy<'_>,
        version: ChangeSide,
        files: Vec<(TreePath, Vec<u8>)>,
        timeout: Duration,
    ) -> Result<VersionRun, Halt> {
        let mut variant = match version {
            ChangeSide::Base => self.edits.old_tests.clone(),
            ChangeSide::Head => Side::Head.into(),
        };
        variant.edits.extend(files.into_iter().map(|(path, bytes)| Edit::Write(path, bytes)));
        let quarantine = Quarantine {
            timeout,
            deadline: self.deadline,
            // A test that the change left alone may fail first.
            stops_early: false,
            is_control: variant.edits.is_empty(),
            caches: &self.probe.caches,
        };
        let job = match self.focus {
            Some(files) => Job {
                test_files: Some(&files[version as usize]),
                ..self.suite.job(Breadth::OwnTests, &quarantine)
            },
            None => self.suite.job(Breadth::Whole, &quarantine),
        };
        let started = Instant::now();
        let tried = copy.launch(&variant, job, self.deadline)?;
        let reading = RunReading::of(&tried, |_| false);
        if reading == RunReading::Hung && Instant::now() >= self.deadline {
            return Err(Halt::OutOfTime);
        }
        let tests = match (&reading, tried.trials.last().and_then(|it| it.results.as_ref())) {
            (RunReading::Unclear(_), _) | (_, None) => &[][..],
            (_, Some(results)) => &results.tests,
        };
        let with = |status| {
            tests.iter().filter(|it: &&Test| it.status == status).map(|it| it.id.clone()).collect()
        };
        let (passed, failed): (BTreeSet<_>, _) = (with(Status::Passed), with(Status::Failed));
        // Of two tests with one id, one may fail.
        Ok(VersionRun { reading, passed: &passed - &failed, failed, time: started.elapsed() })
    }
}
