//! Takes tasks from the board, and puts each to every suite that it concerns.

use super::Probe;
use super::board::{Fate, SharedBoard, Stage, Task};
use super::probe_copy::{Halt, ProbeCopy, Reaction};
use super::suite::{Breadth, ProbedSuite};
use super::target::{Target, variant_breaking, variant_with};

struct ProbeWorker<'a> {
    probe: &'a Probe<'a>,
    probe_copy: ProbeCopy<'a>,
}

/// Closes the board when a worker ends, also by a panic, or the others would wait for ever.
struct CloseOnDrop<'a, 'b>(&'a SharedBoard<'b>);

impl Drop for CloseOnDrop<'_, '_> {
    fn drop(&mut self) {
        self.0.close(None);
    }
}

/// Worker 0 starts at once, in the copy that is `warm`. The others start when they are worth a copy.
pub(super) fn work<'a>(
    probe: &'a Probe<'a>,
    board: &SharedBoard<'_>,
    rank: usize,
    warm: Option<ProbeCopy<'a>>,
) {
    let _closer = CloseOnDrop(board);
    if !board.admits(rank) {
        return;
    }
    let mut worker =
        ProbeWorker { probe, probe_copy: warm.unwrap_or_else(|| ProbeCopy::new(probe)) };
    while let Some(task) = board.next() {
        let done = match &task {
            Task::Screen(target) => worker.screen(&probe.targets[*target]),
            Task::Confirm(targets) => worker.confirm(targets),
        };
        match done {
            Ok(stage) => board.record(&task, stage, worker.probe_copy.pace().filter(|_| rank == 0)),
            Err(Halt::OutOfTime) => return,
            Err(Halt::Error(error)) => return board.close(Some(error)),
        }
    }
}

impl<'a> ProbeWorker<'a> {
    fn screen(&mut self, target: &Target<'_>) -> Result<Stage, Halt> {
        let (variant, mut stage) = (variant_with(&[target]), Stage::NeedsOwnRun);
        for (index, suite) in self.suites_for(&[target]) {
            match self.probe_copy.ask(suite, Breadth::OwnTests, &variant)? {
                Reaction::Notices => return Ok(noticed(index, suite, target)),
                Reaction::Unbuildable => return Ok(Stage::Settled(Fate::Unbuildable(index))),
                Reaction::Passes => stage = Stage::Survived,
                Reaction::Unknown => {}
            }
        }
        Ok(stage)
    }

    fn confirm(&mut self, ranks: &[usize]) -> Result<Stage, Halt> {
        let targets: Vec<_> = ranks.iter().map(|rank| &self.probe.targets[*rank]).collect();
        let (variant, suites) = (variant_with(&targets), self.suites_for(&targets));
        // A shared run settles nothing unless it passes.
        let unless_shared = |stage| if ranks.len() == 1 { stage } else { Stage::NeedsOwnRun };
        let mut all_pass = true;
        for (index, suite) in suites {
            match (self.probe_copy.ask(suite, Breadth::Whole, &variant)?, &targets[..]) {
                (Reaction::Passes, _) => {}
                (Reaction::Notices, [only]) => return Ok(noticed(index, suite, only)),
                (Reaction::Unbuildable, [_]) => {
                    return Ok(Stage::Settled(Fate::Unbuildable(index)));
                }
                (Reaction::Unknown, [_]) => all_pass = false,
                _ => return Ok(Stage::NeedsOwnRun),
            }
        }
        for target in &targets {
            let mut is_loaded = false;
            for (_, suite) in self.suites_for(&[target]) {
                is_loaded |= all_pass && self.loads(suite, target)?;
            }
            if !is_loaded {
                return Ok(unless_shared(Stage::Settled(Fate::Untried)));
            }
        }
        Ok(Stage::Settled(Fate::Unnoticed))
    }

    /// Whether the suite runs the copy's unit, and not an installed or a built version of it.
    fn loads(&mut self, suite: &ProbedSuite<'_>, target: &Target<'_>) -> Result<bool, Halt> {
        if let Some(known) = suite.loads(&target.unit) {
            return Ok(known);
        }
        let fails = self.probe_copy.fails_on(suite, &variant_breaking(target))?;
        suite.lessons().loads.extend(fails.map(|fails| (target.unit.clone(), fails)));
        Ok(fails == Some(true))
    }

    /// With their indexes. A suite that is known not to load a unit has no say on it.
    fn suites_for(&self, targets: &[&Target<'_>]) -> Vec<(usize, &'a ProbedSuite<'a>)> {
        let has_a_say = |suite: &ProbedSuite<'_>| {
            targets.iter().any(|it| {
                suite.root.concerns(&it.file.path) && suite.loads(&it.unit) != Some(false)
            })
        };
        self.probe.suites.iter().enumerate().filter(|(_, suite)| has_a_say(suite)).collect()
    }
}

/// A test that notices an alteration also shows that its suite loads the unit.
fn noticed(index: usize, suite: &ProbedSuite<'_>, target: &Target<'_>) -> Stage {
    suite.lessons().loads.insert(target.unit.clone(), true);
    Stage::Settled(Fate::Noticed(index))
}
