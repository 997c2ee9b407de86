//! What proving a node found. These types are the `nodes` of `--json` and of receipts.

use std::collections::BTreeMap;
use std::fmt;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use crate::coverage::CoverageRecord;
use crate::digest::Digest;
use crate::error::{Code, Exit};
use crate::plan::{Node, NodeId, Waiver};
use crate::probe::ProbeCounts;
use crate::process::Ending;
use crate::proof::PartRecord;
use crate::results::Counts;
use crate::store::Output;

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Verdict {
    Proved,
    Refuted,
    Inconclusive,
    Unavailable,
    Blocked,
    Exempt,
    Unaffected,
}

impl Verdict {
    pub(crate) fn name(self) -> &'static str {
        match self {
            Self::Proved => "proved",
            Self::Refuted => "refuted",
            Self::Inconclusive => "inconclusive",
            Self::Unavailable => "unavailable",
            Self::Blocked => "blocked",
            Self::Exempt => "exempt",
            Self::Unaffected => "unaffected",
        }
    }

    /// Whether it leaves the gate, and the node's dependents, free to go on.
    pub(crate) fn lets_pass(self) -> bool {
        matches!(self, Self::Proved | Self::Exempt | Self::Unaffected)
    }
}

impl fmt::Display for Verdict {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}

/// The commands that proving a node can involve, in the order in which they run.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, clap::ValueEnum)]
#[serde(rename_all = "snake_case")]
pub(crate) enum ProofStep {
    /// The node's main command
    Positive,
    /// A repetition under `tests.retries`
    Retry,
    /// The command that looks for the failure
    Negative,
    /// `[scratch] setup`, before each of the runs in a copy
    Setup,
    /// The old tests on the old code
    Base,
    /// The old tests on the new code
    OldTests,
    /// `red.break`, which undoes the change in a copy
    Break,
    /// The new tests on the old code
    Red,
    /// The new tests in a copy of the new code, to show that being in a copy does not make them fail
    Control,
    /// The tests in a copy of the new code, before `--probe` mutates it
    Probe,
}

impl ProofStep {
    pub(crate) const ALL: [Self; 10] = [
        Self::Positive,
        Self::Retry,
        Self::Negative,
        Self::Setup,
        Self::Base,
        Self::OldTests,
        Self::Break,
        Self::Red,
        Self::Control,
        Self::Probe,
    ];

    pub(crate) fn name(self) -> &'static str {
        match self {
            Self::Positive => "positive",
            Self::Retry => "retry",
            Self::Negative => "negative",
            Self::Setup => "setup",
            Self::Base => "base",
            Self::OldTests => "old-tests",
            Self::Break => "break",
            Self::Red => "red",
            Self::Control => "control",
            Self::Probe => "probe",
        }
    }

    /// The subject of a sentence about it.
    pub(crate) fn subject(self) -> &'static str {
        match self {
            Self::Positive => "the command",
            Self::Retry => "the retry",
            Self::Negative => "the negative command",
            Self::Setup => "the setup of the copy",
            Self::Base => "the run on the base",
            Self::OldTests => "the run of the old tests on the new code",
            Self::Break => "the `break` command",
            Self::Red => "the run without the change",
            Self::Control => "the run in a copy of the new code",
            Self::Probe => "the run before the probes",
        }
    }
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) struct CommandRecord {
    pub(crate) step: ProofStep,
    pub(crate) command: String,
    #[serde(flatten)]
    pub(crate) ending: Ending,
    pub(crate) started_at: Timestamp,
    pub(crate) duration_ms: u64,
    /// Its `result` is kept for the positive, a negative that found the failure, and the command that a verdict blames.
    pub(crate) output: Output,
    /// The processes that it left running.
    #[serde(default, skip_serializing_if = "is_default")]
    pub(crate) swept: usize,
}

pub(super) const NO_CHANGE: &str = "nothing changed since the base, so nothing was compared";
pub(super) const CACHED_BASE: &str = "the base's results are cached, from a run on the same files";

/// How many items of a list a receipt and `--json` hold, where no verdict rests on the others.
pub(super) const MAX_LISTED: usize = 1000;

/// What the change did to the tests.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct TestChanges {
    pub(crate) fail_without: Vec<String>,
    /// Tests fail without the change, and the runner does not name them.
    #[serde(skip_serializing_if = "is_default")]
    pub(crate) unnamed_fail_without: bool,
    /// New tests that pass without the change too.
    pub(crate) pass_either_way: Vec<String>,
    pub(crate) removed: Vec<String>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub(crate) newly_skipped: Vec<String>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub(crate) regressed: Vec<String>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub(crate) moved: Vec<String>,
    /// New tests that cannot pass on the base for lack of a name, so they show no fix.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub(crate) new_api: Vec<NewApiTest>,
    /// In a record, how many tests each list has lost.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub(crate) omitted: BTreeMap<String, usize>,
    /// The tests of `removed`, by why they are gone.
    #[serde(skip)]
    pub(crate) removed_by_cause: Vec<(String, Vec<String>)>,
    /// For the tests of `removed` and `newly_skipped`, the digest of their text on the base.
    #[serde(skip)]
    pub(crate) old_versions: BTreeMap<String, Digest>,
}

impl TestChanges {
    /// `regressed` stays whole, since a verifier matches each of them against `flaky`.
    fn serialize_capped<S: serde::Serializer>(
        changes: &Option<Self>,
        serializer: S,
    ) -> Result<S::Ok, S::Error> {
        let cap = |mut changes: Self| {
            let lost = [
                ("fail_without", cut(&mut changes.fail_without)),
                ("pass_either_way", cut(&mut changes.pass_either_way)),
                ("removed", cut(&mut changes.removed)),
                ("newly_skipped", cut(&mut changes.newly_skipped)),
                ("moved", cut(&mut changes.moved)),
                ("new_api", cut(&mut changes.new_api)),
            ];
            let lost = lost.into_iter().filter(|(_, count)| *count > 0);
            changes.omitted.extend(lost.map(|(list, count)| (list.to_owned(), count)));
            changes
        };
        changes.clone().map(cap).serialize(serializer)
    }
}

/// Cuts a list to [`MAX_LISTED`], and says how many items it lost.
fn cut<T>(list: &mut Vec<T>) -> usize {
    list.drain(MAX_LISTED.min(list.len())..).count()
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct NewApiTest {
    pub(crate) test: String,
    /// What the base lacks, if that is known.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) needs: Option<String>,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) struct NodeReport {
    pub(crate) id: NodeId,
    pub(crate) verdict: Verdict,
    #[serde(flatten)]
    pub(crate) objection: Option<Objection>,
    pub(crate) evidence: String,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) tests: Option<Counts>,
    /// Present if only one shard's part of its test files ran.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) part: Option<PartRecord>,
    /// Every test that failed on the head, excused or not.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub(crate) failed_tests: Vec<String>,
    /// What the runner said about one of them, where the end of its output does not tell.
    #[serde(skip)]
    pub(crate) failure_excerpt: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[serde(serialize_with = "TestChanges::serialize_capped")]
    pub(crate) change: Option<TestChanges>,
    /// Present under `--probe`, for a node with `tests`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) probes: Option<ProbeCounts>,
    /// What its tests ran of the changed lines, if it measures coverage.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) coverage: Option<CoverageRecord>,
    /// What did not run, and why.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub(crate) notes: Vec<String>,
    /// Why the head, whose own proofs hold, could not be compared with the base.
    /// The node is then proved only if a reviewer allowed that.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) uncompared: Option<String>,
    /// Whether this is an earlier pass on the same inputs.
    #[serde(default, skip_serializing_if = "is_default")]
    pub(crate) reused: bool,
    /// The target's waiver, if it is what lets this node pass.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) waiver: Option<Waiver>,
    pub(crate) contract: Digest,
    /// The digest of all that `--reuse` compares.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) inputs: Option<Digest>,
    pub(crate) duration_ms: u64,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub(crate) commands: Vec<CommandRecord>,
    /// The runs of [`ProofStep::OldTests`]. Receipts of version 1 keep them apart.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub(crate) review_commands: Vec<CommandRecord>,
}

impl NodeReport {
    /// A report on a node of which nothing has run.
    pub(crate) fn new(node: &Node, verdict: Verdict) -> Self {
        Self {
            id: node.id.clone(),
            verdict,
            objection: None,
            evidence: node.evidence.clone(),
            tests: None,
            part: None,
            failed_tests: Vec::new(),
            failure_excerpt: None,
            change: None,
            probes: None,
            coverage: None,
            notes: Vec::new(),
            uncompared: None,
            reused: false,
            waiver: None,
            contract: node.contract,
            inputs: None,
            duration_ms: 0,
            commands: Vec::new(),
            review_commands: Vec::new(),
        }
    }

    pub(super) fn object(&mut self, objection: Objection) {
        self.verdict = objection.verdict();
        self.objection = Some(objection);
    }

    /// Whether it had nothing to compare, since the files are those of the base.
    pub(crate) fn had_no_change(&self) -> bool {
        self.notes.iter().any(|note| note == NO_CHANGE)
    }

    /// Whether one of the `notes` asks nothing of a reader.
    pub(crate) fn is_routine(note: &str) -> bool {
        [NO_CHANGE, CACHED_BASE].contains(&note)
    }

    pub(crate) fn reason(&self) -> Option<Code> {
        self.objection.as_ref().map(|objection| objection.reason)
    }

    /// The last command of that step.
    pub(crate) fn command(&self, step: ProofStep) -> Option<&CommandRecord> {
        self.commands.iter().chain(&self.review_commands).rfind(|command| command.step == step)
    }

    /// The command whose output explains the verdict.
    pub(crate) fn blamed(&self) -> Option<&CommandRecord> {
        self.command(self.objection.as_ref()?.step?)
    }

    pub(crate) fn exit(&self) -> Exit {
        match self.verdict {
            _ if self.waiver.is_some() => Exit::Success,
            Verdict::Proved | Verdict::Exempt | Verdict::Unaffected => Exit::Success,
            Verdict::Refuted | Verdict::Inconclusive => Exit::NotProved,
            // What blocked it has its own say on whether the work is wrong.
            Verdict::Unavailable | Verdict::Blocked => Exit::Unverified,
        }
    }
}

/// Why a node is not proved.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Objection {
    pub(crate) reason: Code,
    pub(crate) message: String,
    pub(crate) hint: String,
    /// The command whose output explains it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) step: Option<ProofStep>,
}

impl Objection {
    pub(super) fn new(
        reason: Code,
        step: impl Into<Option<ProofStep>>,
        message: impl Into<String>,
    ) -> Self {
        Self {
            reason,
            message: message.into(),
            hint: reason.remedy().to_owned(),
            step: step.into(),
        }
    }

    #[must_use]
    pub(super) fn hint(self, hint: impl Into<String>) -> Self {
        Self { hint: hint.into(), ..self }
    }

    /// Whether it says that the positive, or a test, failed.
    pub(super) fn blames_a_failure(&self) -> bool {
        self.verdict() == Verdict::Refuted
    }

    pub(super) fn verdict(&self) -> Verdict {
        match self.reason {
            Code::PositiveFailed | Code::TestsFailed | Code::TestRegressed => Verdict::Refuted,
            Code::DependencyNotProved | Code::NotRun => Verdict::Blocked,
            reason if reason.exit() == Exit::Unverified => Verdict::Unavailable,
            _ => Verdict::Inconclusive,
        }
    }
}

impl From<crate::error::Problem> for Objection {
    fn from(problem: crate::error::Problem) -> Self {
        Self::new(problem.code, None, problem.message).hint(problem.hint)
    }
}

fn is_default<T: Default + PartialEq>(value: &T) -> bool {
    *value == T::default()
}
