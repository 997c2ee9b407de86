//! One of a node's commands, and what it did.

use std::time::Duration;

use jiff::Timestamp;

use super::{CoverageOutput, Log, Quarantine, Refusal};
use crate::plan::Node;
use crate::process::Ending;
use crate::results::Results;
use crate::store::Output;

/// A command, to be run with a node's shell, folder, variables and bounds.
#[derive(Clone, Copy)]
pub(crate) struct Job<'a> {
    pub(crate) node: &'a Node,
    pub(crate) command: &'a str,
    /// The log is `NODE.NAME.log`.
    pub(crate) name: &'a str,
    pub(crate) kind: JobKind,
    /// The value of `$PROOFGATE_TESTS`, for a node's `focus`.
    pub(crate) test_files: Option<&'a str>,
    /// Ends it sooner than the node's `timeout`.
    pub(crate) time_limit: Option<Duration>,
    /// For a job in a copy whose code was altered on purpose, and for its control.
    pub(crate) quarantine: Option<&'a Quarantine<'a>>,
}

impl Job<'_> {
    pub(super) fn is_isolated(&self) -> bool {
        self.node.isolate && self.kind != JobKind::Setup
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum JobKind {
    /// Its test results are read.
    Tests,
    /// Only its status and its output count.
    Plain,
    /// `[scratch] setup` or `install`. It runs at the root, and is never isolated since it may need the network.
    Setup,
}

/// What one run of a job did.
#[derive(Debug)]
pub(crate) struct Trial {
    pub(crate) command: String,
    pub(crate) ending: Ending,
    /// Present for [`JobKind::Tests`].
    pub(crate) results: Option<Results>,
    pub(crate) coverage: Option<CoverageOutput>,
    pub(crate) output: Output,
    pub(crate) log: Log,
    pub(crate) started_at: Timestamp,
    pub(crate) duration: Duration,
    /// How many processes it left running.
    pub(crate) swept: usize,
    /// What its confinement refused, if it failed.
    pub(crate) refusal: Option<Refusal>,
}

impl Trial {
    pub(super) fn has_failed(&self) -> bool {
        let mut tests = self.results.iter().flat_map(|results| &results.tests);
        !self.ending.is_success() || tests.any(|test| test.status.is_failure())
    }

    /// How it failed, with its last words. `None` if it succeeded.
    pub(crate) fn failure(&self) -> Option<String> {
        (!self.ending.is_success())
            .then(|| format!("{}: {}", self.ending, self.output.tail(1).trim()))
    }
}
