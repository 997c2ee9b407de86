//! Where each alteration stands, and what to try next.

use std::iter::successors;
use std::sync::{Condvar, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use super::target::Target;
use crate::error::{Error, Result};

/// The most findings that are shown. Each of them had a run of the whole suite to itself, since in
/// a shared run two alterations can cancel out, as the loss of a `push` and of its `pop` do.
pub(super) const MAX_SHOWN: usize = 10;
const MAX_SHARING: usize = 8;

/// Numbers are indexes of suites.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Fate {
    Noticed(usize),
    Unbuildable(usize),
    Unnoticed,
    /// The budget ran out, or no run said anything about it.
    Untried,
    /// It lies in a branch that can be switched off unnoticed.
    Moot,
}

/// Numbers are ranks of targets.
#[derive(Debug, Clone, PartialEq, Eq)]
pub(super) enum Task {
    /// Try it with the change's own tests.
    Screen(usize),
    /// Try these together with the whole suite.
    Confirm(Vec<usize>),
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Stage {
    Fresh,
    Running,
    /// The change's own tests do not notice it.
    Survived,
    /// It has met no test yet, or a shared run has failed.
    NeedsOwnRun,
    Settled(Fate),
}

pub(super) struct Board<'a> {
    targets: &'a [Target<'a>],
    stages: Vec<Stage>,
}

impl<'a> Board<'a> {
    pub(super) fn new(targets: &'a [Target<'a>]) -> Self {
        Self { targets, stages: vec![Stage::Fresh; targets.len()] }
    }

    /// Each alteration is seen through before the next begins, so that a short budget still gives
    /// findings. Survivors that will only be counted wait for each other.
    pub(super) fn take(&mut self) -> Option<Task> {
        let (mut shown, mut waiting) = (0, Vec::<usize>::new());
        let mut task = None;
        for (rank, target) in self.targets.iter().enumerate() {
            match (self.stages[rank], target.moot_after.map(|other| self.stages[other])) {
                (Stage::Settled(Fate::Unnoticed), _) => shown += 1,
                (Stage::Fresh, None | Some(Stage::Settled(_))) => task = Some(Task::Screen(rank)),
                (Stage::Survived, _) if shown >= MAX_SHOWN => {
                    let is_related =
                        |other: &usize| self.targets[*other].shares_a_function_with(target);
                    if !waiting.iter().any(is_related) {
                        waiting.push(rank);
                    }
                }
                (Stage::Survived | Stage::NeedsOwnRun, _) => task = Some(Task::Confirm(vec![rank])),
                (Stage::Fresh | Stage::Running | Stage::Settled(_), _) => {}
            }
            if task.is_some() || waiting.len() == MAX_SHARING {
                break;
            }
        }
        let task = task.or_else(|| (!waiting.is_empty()).then_some(Task::Confirm(waiting)))?;
        self.record(&task, Stage::Running);
        Some(task)
    }

    pub(super) fn record(&mut self, task: &Task, stage: Stage) {
        match task {
            Task::Screen(rank) => self.stages[*rank] = stage,
            Task::Confirm(ranks) => ranks.iter().for_each(|rank| self.stages[*rank] = stage),
        }
        for (rank, target) in self.targets.iter().enumerate() {
            let mut speakers =
                successors(target.moot_after, |other| self.targets[*other].moot_after);
            if speakers.any(|other| self.stages[other] == Stage::Settled(Fate::Unnoticed)) {
                self.stages[rank] = Stage::Settled(Fate::Moot);
            }
        }
    }

    fn unsettled(&self) -> usize {
        self.stages.iter().filter(|it| !matches!(it, Stage::Settled(_))).count()
    }

    pub(super) fn fates(&self) -> Vec<Fate> {
        let fate = |stage: &Stage| match stage {
            Stage::Settled(fate) => *fate,
            _ => Fate::Untried,
        };
        self.stages.iter().map(fate).collect()
    }
}

/// How long the first run in a copy took, and the latest one.
#[derive(Clone, Copy)]
pub(super) struct Pace {
    pub(super) cold: Duration,
    pub(super) warm: Duration,
}

pub(super) struct SharedBoard<'a> {
    state: Mutex<BoardState<'a>>,
    changed: Condvar,
    /// Hears how many alterations are settled.
    report: &'a (dyn Fn(usize) + Sync),
}

struct BoardState<'a> {
    board: Board<'a>,
    /// That of the first worker.
    pace: Option<Pace>,
    /// `Some` once nothing more is to start.
    ending: Option<Result<()>>,
}

impl<'a> SharedBoard<'a> {
    pub(super) fn new(targets: &'a [Target<'a>], report: &'a (dyn Fn(usize) + Sync)) -> Self {
        let state = BoardState { board: Board::new(targets), pace: None, ending: None };
        Self { state: Mutex::new(state), changed: Condvar::new(), report }
    }

    /// Waits until the work that is left pays for the cold build in the copy of worker `rank`.
    /// False if the probe ends first.
    pub(super) fn admits(&self, rank: usize) -> bool {
        let pays = |state: &BoardState| {
            let share = state.board.unsettled() as f64 / (rank + 1) as f64;
            rank == 0 || state.pace.is_some_and(|pace| pace.warm.mul_f64(share) > pace.cold)
        };
        let waits = |state: &mut BoardState| state.ending.is_none() && !pays(state);
        let state = self.changed.wait_while(self.lock(), waits);
        state.unwrap_or_else(PoisonError::into_inner).ending.is_none()
    }

    /// Waits for a task. `None` once there will be no more.
    pub(super) fn next(&self) -> Option<Task> {
        let mut state = self.lock();
        while state.ending.is_none() && state.board.unsettled() > 0 {
            if let Some(task) = state.board.take() {
                return Some(task);
            }
            state = self.changed.wait(state).unwrap_or_else(PoisonError::into_inner);
        }
        None
    }

    pub(super) fn record(&self, task: &Task, stage: Stage, pace: Option<Pace>) {
        let mut state = self.lock();
        state.board.record(task, stage);
        state.pace = pace.or(state.pace);
        if matches!(stage, Stage::Settled(_)) {
            (self.report)(state.board.stages.len() - state.board.unsettled());
        }
        self.changed.notify_all();
    }

    /// Lets no further task start. The first error is kept.
    pub(super) fn close(&self, error: Option<Error>) {
        let mut state = self.lock();
        if !matches!(state.ending, Some(Err(_))) {
            state.ending = Some(error.map_or(Ok(()), Err));
        }
        self.changed.notify_all();
    }

    pub(super) fn into_fates(self) -> Result<Vec<Fate>> {
        let state = self.state.into_inner().unwrap_or_else(PoisonError::into_inner);
        state.ending.unwrap_or(Ok(())).map(|()| state.board.fates())
    }

    fn lock(&self) -> MutexGuard<'_, BoardState<'a>> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
