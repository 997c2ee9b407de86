//! One node's tests, and what the probe has learnt about them.

use std::collections::{BTreeSet, HashMap};
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use super::NodeEdits;
use super::reading::{Objector, RunReading};
use super::target::LoadUnit;
use crate::lab::{Job, JobKind, Quarantine};
use crate::plan::Node;
use crate::results::{Counts, TestId};
use crate::workspace::TreePath;

/// A run hangs if it takes this many times as long as the suite is known to, and [`HANG_MARGIN`] more.
const HANG_FACTOR: u32 = 3;
const HANG_MARGIN: Duration = Duration::from_secs(3);

pub(super) fn hang_time_after(usual: Duration) -> Duration {
    usual * HANG_FACTOR + HANG_MARGIN
}

/// What a node's tests did in the root.
pub(crate) struct RootRun<'a> {
    pub(crate) node: &'a Node,
    /// `None` if the node is not proved. It might notice anything then, so nothing in its `paths`
    /// can be called unnoticed.
    pub(crate) counts: Option<Counts>,
    /// The failures that were excused.
    pub(crate) failed_tests: &'a [String],
    pub(crate) duration: Duration,
    /// The change's own test files, as the node's `focus` takes them.
    pub(crate) own_tests: Option<String>,
    /// `None` unless the change added or edited one of its tests, and the review compared them.
    pub(crate) edits: Option<NodeEdits<'a>>,
}

impl RootRun<'_> {
    pub(crate) fn has_an_edited_test(&self) -> bool {
        self.edits.as_ref().is_some_and(|edits| !edits.tests.edited.is_empty())
    }

    pub(super) fn concerns(&self, path: &TreePath) -> bool {
        self.node.paths.is_empty() || self.node.paths.matches(path)
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Breadth {
    /// The change's own tests, through `focus`.
    OwnTests,
    Whole,
}

/// How a run of the unaltered head in a copy went.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum ControlRun {
    Held(Duration),
    Failed,
}

pub(super) struct ProbedSuite<'a> {
    pub(super) root: RootRun<'a>,
    /// Held while a control runs, so that only one worker runs it.
    pub(super) controlling: Mutex<()>,
    lessons: Mutex<Lessons>,
}

#[derive(Default)]
pub(super) struct Lessons {
    pub(super) controls: HashMap<Breadth, ControlRun>,
    /// Tests that failed twice in a row on one alteration.
    pub(super) steady: BTreeSet<Objector>,
    /// Tests that both failed and passed on the same code.
    pub(super) shaky: BTreeSet<Objector>,
    /// Whether the suite loads each unit from the copy, where that is known.
    pub(super) loads: HashMap<LoadUnit, bool>,
    /// Why some alterations stay untried.
    pub(super) obstacles: BTreeSet<String>,
}

impl<'a> ProbedSuite<'a> {
    pub(super) fn new(root: RootRun<'a>) -> Self {
        let mut lessons = Lessons::default();
        if root.counts.is_none() {
            lessons.controls.insert(Breadth::Whole, ControlRun::Failed);
        }
        if root.counts.is_none() || root.node.focus.is_none() || root.own_tests.is_none() {
            lessons.controls.insert(Breadth::OwnTests, ControlRun::Failed);
        }
        Self { root, controlling: Mutex::default(), lessons: Mutex::new(lessons) }
    }

    pub(super) fn lessons(&self) -> MutexGuard<'_, Lessons> {
        self.lessons.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub(super) fn control(&self, breadth: Breadth) -> Option<ControlRun> {
        self.lessons().controls.get(&breadth).copied()
    }

    pub(super) fn loads(&self, unit: &LoadUnit) -> Option<bool> {
        self.lessons().loads.get(unit).copied()
    }

    /// `copy` names the run that should have passed.
    pub(super) fn note_obstacle(&self, copy: &str, reading: &RunReading) {
        self.lessons().obstacles.insert(format!("{copy} {}", reading.complaint()));
    }

    pub(super) fn job<'j>(&'j self, breadth: Breadth, quarantine: &'j Quarantine<'j>) -> Job<'j> {
        let node = self.root.node;
        let (command, test_files) = match (breadth, &node.focus) {
            (Breadth::OwnTests, Some(focus)) => (focus, self.root.own_tests.as_deref()),
            _ => (&node.positive, None),
        };
        Job {
            node,
            command,
            name: "probe",
            kind: JobKind::Tests,
            test_files,
            time_limit: None,
            quarantine: Some(quarantine),
        }
    }

    /// A control's time includes the first build in a copy, which each further copy needs too.
    pub(super) fn hang_time(&self) -> Duration {
        let controls = self.lessons().controls.clone().into_values();
        let times = controls.filter_map(|control| match control {
            ControlRun::Held(time) => Some(time),
            ControlRun::Failed => None,
        });
        hang_time_after(self.root.duration.max(times.sum()))
    }

    /// Whether it is listed as flaky, or failed in the root too.
    pub(super) fn excuses(&self, test: &TestId) -> bool {
        self.flaky().iter().any(|pattern| test.matches(pattern))
            || self.root.failed_tests.contains(&test.to_string())
    }

    /// A run that stopped at a failure that means nothing would hide the tests after it.
    pub(super) fn may_stop_early(&self) -> bool {
        self.flaky().is_empty()
            && self.root.failed_tests.is_empty()
            && self.lessons().shaky.is_empty()
    }

    /// Whether as many tests ran as in the root, where a copy may lack some or skip them.
    pub(super) fn is_all_of(&self, counts: Counts) -> bool {
        let ran = |counts: Counts| counts.passed + counts.failed;
        self.root.counts.is_some_and(|root| ran(counts) >= ran(root))
    }

    fn flaky(&self) -> &[String] {
        self.root.node.tests.as_ref().map_or(&[], |tests| &tests.flaky)
    }
}
