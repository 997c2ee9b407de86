//! Asks of each edited test whether it still notices what its old version did.
//!
//! A function that the test calls is broken, and the change's tests run. Only if they all pass do the
//! old tests run. `versions` makes those runs, and `tally` says what they add up to.

mod tally;
mod versions;

use std::collections::HashMap;
use std::time::Instant;

use super::probe_copy::{Halt, ProbeCopy};
use super::{Probe, ProbeProgress, ProbeStage};
use crate::error::Result;
use crate::review::{SubjectAlteration, SubjectFinder};
pub(crate) use tally::{EditedCounts, ProbedEdits};
use tally::{Effect, TestStanding, next_turn};
pub(crate) use versions::NodeEdits;
use versions::{Answer, VersionRunner};

/// Probes the edited tests of each suite until `deadline`.
pub(super) fn probe_edited_tests(
    probe: &Probe<'_>,
    copy: &mut ProbeCopy<'_>,
    deadline: Instant,
    observer: &dyn Fn(ProbeProgress),
) -> Result<ProbedEdits> {
    let mut runners: Vec<_> =
        probe.suites.iter().filter_map(|suite| VersionRunner::of(probe, suite, deadline)).collect();
    let mut probed = ProbedEdits::default();
    for index in 0..runners.len() {
        let NodeEdits { review, tests, .. } = runners[index].edits;
        if tests.edited.is_empty() {
            continue;
        }
        let (stage, total) = (ProbeStage::EditedTests, tests.edited.len());
        let report = |settled| observer(ProbeProgress { stage, settled, total, deadline });
        report(0);
        let finder = SubjectFinder::new(review, &tests.edited);
        let mut standings: Vec<_> = tests.edited.iter().map(TestStanding::new).collect();
        let mut inquiry = Inquiry { copy, runners: &mut runners, index, deadline, report: &report };
        match inquiry.run(&finder, &mut standings) {
            Ok(()) if runners[index].obstacles.is_empty() => {
                probed.explain_the_untried(runners[index].node(), &standings);
            }
            Ok(()) => {}
            Err(Halt::OutOfTime) => probed.ran_out_of_time = true,
            Err(Halt::Error(error)) => return Err(error),
        }
        probed.add(runners[index].node(), review, &standings, &runners[index].obstacles);
    }
    Ok(probed)
}

/// The work on the edited tests of one suite.
struct Inquiry<'i, 'c, 'a> {
    copy: &'i mut ProbeCopy<'c>,
    runners: &'i mut [VersionRunner<'a>],
    /// That of the suite in `runners`.
    index: usize,
    deadline: Instant,
    /// Hears how many tests are settled.
    report: &'i dyn Fn(usize),
}

impl<'a> Inquiry<'_, '_, 'a> {
    fn run<'s>(
        &mut self,
        finder: &'s SubjectFinder<'a>,
        standings: &mut [TestStanding<'a, 's>],
    ) -> Result<(), Halt> {
        let mut candidates = Vec::new();
        for standing in standings.iter() {
            self.check_the_time()?;
            candidates.push(finder.candidates(standing.test));
        }
        let (runner, subjects) = (&mut self.runners[self.index], candidates.concat());
        if subjects.is_empty() || !runner.control_holds(self.copy)? {
            return Ok(());
        }
        let recording = runner.record(self.copy, &subjects)?;
        for (standing, candidates) in standings.iter_mut().zip(&candidates) {
            self.check_the_time()?;
            standing.waiting = finder.alterations(standing.test, candidates, &recording).into();
        }
        let mut effects = HashMap::new();
        while let Some((turn, alteration)) = next_turn(standings) {
            let effect = match effects.get(&alteration.key()) {
                Some(known) => *known,
                None => self.try_out(&alteration, standings)?,
            };
            effects.insert(alteration.key(), effect);
            standings[turn].note(effect);
            if standings[turn].waiting.is_empty() {
                (self.report)(standings.iter().filter(|it| it.waiting.is_empty()).count());
            }
        }
        Ok(())
    }

    fn check_the_time(&self) -> Result<(), Halt> {
        if Instant::now() < self.deadline { Ok(()) } else { Err(Halt::OutOfTime) }
    }

    /// One run speaks for all the edited tests, so any of `standings` may turn out to be weakened.
    fn try_out<'s>(
        &mut self,
        alteration: &SubjectAlteration<'s>,
        standings: &mut [TestStanding<'a, 's>],
    ) -> Result<Effect, Halt> {
        let runner = &mut self.runners[self.index];
        match runner.ask_the_change(self.copy, alteration)? {
            Answer::Notices => return Ok(Effect::Noticed),
            Answer::Unknown => return Ok(Effect::ProvesNothing),
            Answer::Passes => {}
        }
        let open = standings.iter().filter(|standing| standing.lost.is_none());
        let old_ids = open.flat_map(|standing| &standing.test.old_ids).cloned().collect();
        let failing = runner.old_tests_that_notice(self.copy, alteration, &old_ids)?;
        if failing.is_empty() {
            return Ok(Effect::ProvesNothing);
        }
        // A check may have moved to another node. This node is asked again, as a pass can be luck too.
        for other in 0..self.runners.len() {
            let runner = &mut self.runners[other];
            if other != self.index && !runner.concerns(alteration.path()) {
                continue;
            }
            match runner.ask_the_change(self.copy, alteration)? {
                Answer::Notices => return Ok(Effect::Noticed),
                Answer::Unknown => {
                    let cause =
                        format!("`{}` could not say whether it makes a loss good", runner.node());
                    self.runners[self.index].obstacles.insert(cause);
                    return Ok(Effect::ProvesNothing);
                }
                Answer::Passes => {}
            }
        }
        for standing in standings.iter_mut().filter(|it| !it.test.old_ids.is_disjoint(&failing)) {
            standing.lose(alteration);
        }
        Ok(Effect::Lost)
    }
}
