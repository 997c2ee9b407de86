//! Mutation testing of a change, in scratch copies: first what its `edited` tests no longer notice,
//! and then which of its changed lines no test notices.
//!
//! For the lines, `board` holds the alterations and says what to try next, and each `worker` tries it in its own
//! copy (`probe_copy`). A `suite` is one node's tests, and `reading` says what one run of them showed.

mod board;
mod edited;
mod probe_copy;
mod reading;
mod suite;
mod tally;
mod target;
mod worker;

use std::num::NonZero;
use std::sync::RwLock;
use std::sync::atomic::AtomicUsize;
use std::time::{Duration, Instant};

use crate::error::Result;
use crate::lab::{Lab, PrivateCaches};
use crate::review::AlterableFile;
use board::SharedBoard;
pub(crate) use edited::{EditedCounts, NodeEdits, ProbedEdits};
use probe_copy::ProbeCopy;
use suite::ProbedSuite;
pub(crate) use suite::RootRun;
pub(crate) use tally::{ProbeCounts, Probed};
use target::Target;

const SUITE_RUNS_IN_BUDGET: u32 = 3;
const LEAST_BUDGET: Duration = Duration::from_secs(30);

/// How long a probe may take.
#[derive(Debug, Clone, Copy)]
pub(crate) enum ProbeBudget {
    /// Three times the suites' own time, and at least 30 seconds.
    Usual,
    Given(Duration),
}

impl ProbeBudget {
    fn beside(self, suites_time: Duration) -> Duration {
        match self {
            Self::Given(budget) => budget,
            Self::Usual => LEAST_BUDGET.max(suites_time * SUITE_RUNS_IN_BUDGET),
        }
    }
}

pub(crate) struct ProbeLimits {
    pub(crate) budget: ProbeBudget,
    /// When the choice of alterations began, which counts against the budget.
    pub(crate) started: Instant,
    /// That of the whole run, which outranks the budget.
    pub(crate) deadline: Option<Instant>,
    /// The most copies that work at once.
    pub(crate) copies: NonZero<usize>,
}

#[derive(Clone, Copy)]
pub(crate) enum ProbeStage {
    EditedTests,
    ChangedLines,
}

#[derive(Clone, Copy)]
pub(crate) struct ProbeProgress {
    pub(crate) stage: ProbeStage,
    pub(crate) settled: usize,
    pub(crate) total: usize,
    pub(crate) deadline: Instant,
}

/// What the workers of one probe share.
struct Probe<'a> {
    lab: &'a Lab<'a>,
    /// The most promising first.
    targets: Vec<Target<'a>>,
    /// The quickest first.
    suites: Vec<ProbedSuite<'a>>,
    deadline: Instant,
    caches: PrivateCaches,
    /// How many workers have started.
    copies_made: AtomicUsize,
    /// Shared by the runs that go on side by side, and owned by one that must have the machine to itself.
    concurrency: RwLock<()>,
}

/// Probes `files` with the suites that ran in the root.
pub(crate) fn probe(
    lab: &Lab<'_>,
    files: &[AlterableFile],
    mut root_runs: Vec<RootRun<'_>>,
    limits: &ProbeLimits,
    observer: &(dyn Fn(ProbeProgress) + Sync),
) -> Result<Probed> {
    root_runs
        .retain(|run| run.edits.is_some() || files.iter().any(|file| run.concerns(&file.path)));
    root_runs.sort_by_key(|run| run.duration);
    let budget = limits.budget.beside(root_runs.iter().map(|run| run.duration).sum());
    let deadline = limits.deadline.into_iter().fold(limits.started + budget, Instant::min);
    let is_concerned = |file: &&AlterableFile| root_runs.iter().any(|run| run.concerns(&file.path));
    let probe = Probe {
        lab,
        targets: Target::ranked(files.iter().filter(is_concerned)),
        suites: root_runs.into_iter().map(ProbedSuite::new).collect(),
        deadline,
        caches: lab.private_caches()?,
        copies_made: AtomicUsize::new(0),
        concurrency: RwLock::new(()),
    };

    let total = probe.targets.len();
    let mut first_copy = ProbeCopy::new(&probe);
    // The changed lines keep at least half of the time.
    let left = deadline.saturating_duration_since(Instant::now());
    let halfway = if total == 0 { deadline } else { deadline - left / 2 };
    let edits = edited::probe_edited_tests(&probe, &mut first_copy, halfway, observer)?;

    let report = |settled| {
        observer(ProbeProgress { stage: ProbeStage::ChangedLines, settled, total, deadline })
    };
    if total > 0 {
        report(0);
    }
    let board = SharedBoard::new(&probe.targets, &report);
    std::thread::scope(|scope| {
        for rank in 1..limits.copies.get().min(total) {
            let (probe, board) = (&probe, &board);
            scope.spawn(move || worker::work(probe, board, rank, None));
        }
        worker::work(&probe, &board, 0, Some(first_copy));
    });
    Ok(Probed::of(&probe, &board.into_fates()?, edits))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_usual_budget_is_three_runs_of_the_suites_and_at_least_30_seconds() {
        let budget = |suites| ProbeBudget::Usual.beside(Duration::from_secs(suites)).as_secs();
        assert_eq!([0, 10, 11, 600].map(budget), [30, 30, 33, 1800]);
    }
}
