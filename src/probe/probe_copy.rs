//! One copy, in which a suite is asked about one variant after another.

use std::sync::PoisonError;
use std::sync::atomic::Ordering;
use std::time::{Duration, Instant};

use super::Probe;
use super::board::Pace;
use super::reading::RunReading;
use super::suite::{Breadth, ControlRun, ProbedSuite};
use crate::error::Error;
use crate::lab::{Job, Quarantine, ReservedCopy, Side, Tried, Variant};
use crate::process::Runner;

/// Why a worker stops before its task is done.
pub(super) enum Halt {
    OutOfTime,
    Error(Error),
}

/// What a suite says of a variant, once chance and the copy are ruled out.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Reaction {
    Passes,
    Notices,
    Unbuildable,
    Unknown,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Concurrency {
    Shared,
    /// Two suites at once can fail each other, over a port or a database.
    Alone,
}

pub(super) struct ProbeCopy<'a> {
    probe: &'a Probe<'a>,
    reserved: ReservedCopy,
    runner: Runner,
    /// How long each run here took.
    times: Vec<Duration>,
}

impl<'a> ProbeCopy<'a> {
    pub(super) fn new(probe: &'a Probe<'a>) -> Self {
        probe.copies_made.fetch_add(1, Ordering::Relaxed);
        Self {
            probe,
            reserved: ReservedCopy::default(),
            runner: Runner::default(),
            times: Vec::new(),
        }
    }

    pub(super) fn pace(&self) -> Option<Pace> {
        match self.times[..] {
            [cold, .., warm] => Some(Pace { cold, warm }),
            _ => None,
        }
    }

    pub(super) fn ask(
        &mut self,
        suite: &ProbedSuite<'_>,
        breadth: Breadth,
        variant: &Variant,
    ) -> Result<Reaction, Halt> {
        // A whole suite that passes on altered code has shown all that its control would. So where
        // the own tests' control has shown how long a run takes, that one waits until a run fails.
        let can_wait = breadth == Breadth::Whole
            && suite.control(Breadth::Whole).is_none()
            && matches!(suite.control(Breadth::OwnTests), Some(ControlRun::Held(_)));
        if !can_wait && !self.control_holds(suite, breadth)? {
            return Ok(Reaction::Unknown);
        }
        let mut reading = self.run(suite, breadth, variant, Concurrency::Shared)?;
        let has_passed = matches!(reading, RunReading::Passed(counts) if suite.is_all_of(counts));
        if !has_passed && !self.control_holds(suite, breadth)? {
            return Ok(Reaction::Unknown);
        }
        // It may only have been slow: for a build that no control had timed, or for the other copies.
        let had_company = self.probe.copies_made.load(Ordering::Relaxed) > 1;
        if reading == RunReading::Hung && (can_wait || had_company) {
            reading = self.run(suite, breadth, variant, Concurrency::Alone)?;
        }
        Ok(match self.rule_out_chance(reading, suite, breadth, variant)? {
            RunReading::Passed(counts)
                if breadth == Breadth::OwnTests || suite.is_all_of(counts) =>
            {
                Reaction::Passes
            }
            RunReading::Failed(_) | RunReading::Hung => Reaction::Notices,
            RunReading::Unbuildable => Reaction::Unbuildable,
            // The own tests need not load every file, so only the whole suite's doubts are news.
            RunReading::Unclear(_) if breadth == Breadth::OwnTests => Reaction::Unknown,
            unclear @ (RunReading::Passed(_) | RunReading::Unclear(_)) => {
                suite.note_obstacle("a copy with a mutant", &unclear);
                Reaction::Unknown
            }
        })
    }

    /// Whether the suite fails on `variant`, for whatever cause. `None` if the run does not tell.
    pub(super) fn fails_on(
        &mut self,
        suite: &ProbedSuite<'_>,
        variant: &Variant,
    ) -> Result<Option<bool>, Halt> {
        Ok(match self.run(suite, Breadth::Whole, variant, Concurrency::Shared)? {
            RunReading::Passed(_) => Some(false),
            RunReading::Failed(_) | RunReading::Unbuildable => Some(true),
            RunReading::Hung | RunReading::Unclear(_) => None,
        })
    }

    /// A test is believed once it has failed twice in a row, and never again once it has also passed.
    fn rule_out_chance(
        &mut self,
        reading: RunReading,
        suite: &ProbedSuite<'_>,
        breadth: Breadth,
        variant: &Variant,
    ) -> Result<RunReading, Halt> {
        let first = match &reading {
            RunReading::Failed(first) if suite.lessons().steady.is_disjoint(first) => first,
            _ => return Ok(reading),
        };
        let again = self.run(suite, breadth, variant, Concurrency::Alone)?;
        let mut lessons = suite.lessons();
        match &again {
            RunReading::Failed(second) => {
                let twice: Vec<_> = first
                    .intersection(second)
                    .filter(|it| !lessons.shaky.contains(it))
                    .cloned()
                    .collect();
                if twice.is_empty() && lessons.steady.is_disjoint(second) {
                    return Ok(RunReading::Unclear(
                        "failed only tests that come and go".to_owned(),
                    ));
                }
                lessons.steady.extend(twice);
            }
            RunReading::Passed(_) => lessons.shaky.extend(first.iter().cloned()),
            RunReading::Hung | RunReading::Unbuildable | RunReading::Unclear(_) => {}
        }
        Ok(again)
    }

    /// Whether the unaltered head passes in a copy. Otherwise a failure there would mean nothing.
    fn control_holds(&mut self, suite: &ProbedSuite<'_>, breadth: Breadth) -> Result<bool, Halt> {
        if suite.control(breadth).is_none() {
            let _only_one = suite.controlling.lock().unwrap_or_else(PoisonError::into_inner);
            if suite.control(breadth).is_none() {
                let control = self.run_control(suite, breadth)?;
                suite.lessons().controls.insert(breadth, control);
            }
        }
        Ok(suite.control(breadth) != Some(ControlRun::Failed))
    }

    fn run_control(
        &mut self,
        suite: &ProbedSuite<'_>,
        breadth: Breadth,
    ) -> Result<ControlRun, Halt> {
        let (head, earlier_runs) = (Side::Head.into(), self.times.len());
        let mut reading = self.run(suite, breadth, &head, Concurrency::Shared)?;
        if let RunReading::Failed(first) = reading {
            reading = self.run(suite, breadth, &head, Concurrency::Alone)?;
            if matches!(reading, RunReading::Passed(_)) {
                suite.lessons().shaky.extend(first);
            }
        }
        let time = self.times[earlier_runs..].iter().max().copied().unwrap_or_default();
        Ok(match (breadth, &reading) {
            (Breadth::Whole, RunReading::Passed(counts)) if suite.is_all_of(*counts) => {
                ControlRun::Held(time)
            }
            // Own tests that are the whole suite would only run twice.
            (Breadth::OwnTests, RunReading::Passed(counts)) if !suite.is_all_of(*counts) => {
                ControlRun::Held(time)
            }
            (Breadth::OwnTests, _) => ControlRun::Failed,
            (Breadth::Whole, _) => {
                suite.note_obstacle("a copy without a mutant", &reading);
                ControlRun::Failed
            }
        })
    }

    fn run(
        &mut self,
        suite: &ProbedSuite<'_>,
        breadth: Breadth,
        variant: &Variant,
        concurrency: Concurrency,
    ) -> Result<RunReading, Halt> {
        let Probe { deadline, caches, .. } = self.probe;
        let is_control = variant.edits.is_empty();
        let quarantine = Quarantine {
            timeout: if is_control { Duration::MAX } else { suite.hang_time() },
            deadline: *deadline,
            stops_early: suite.may_stop_early(),
            is_control,
            caches,
        };
        let is_alone = concurrency == Concurrency::Alone || !suite.lessons().shaky.is_empty();
        let _alone = is_alone.then(|| self.probe.concurrency.write());
        let _shared = (!is_alone).then(|| self.probe.concurrency.read());

        let tried = self.launch(variant, suite.job(breadth, &quarantine), *deadline)?;
        match RunReading::of(&tried, |test| suite.excuses(test)) {
            reading @ RunReading::Passed(_) => Ok(reading),
            _ if Instant::now() >= *deadline => Err(Halt::OutOfTime),
            reading => Ok(reading),
        }
    }

    /// Runs `job` on `variant`, unless `deadline` has passed.
    pub(super) fn launch(
        &mut self,
        variant: &Variant,
        job: Job<'_>,
        deadline: Instant,
    ) -> Result<Tried, Halt> {
        let started = Instant::now();
        if started >= deadline {
            return Err(Halt::OutOfTime);
        }
        let tried =
            self.probe.lab.in_reserved_copy(&mut self.reserved, variant, &[job], &mut self.runner);
        self.times.push(started.elapsed());
        tried.map_err(Halt::Error)
    }
}
