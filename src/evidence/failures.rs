//! The tests that were seen to fail on the present files, and not to pass since.
//!
//! A passing subset says nothing of them, so a claim must admit them.

use std::path::Path;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::stale_execution::PresentFiles;
use super::{CommandLine, LastStop, LedgerEntry};
use crate::plan::NodeId;
use crate::proof::{FlakedTests, NodeReport, ProofStep, Verdict};
use crate::receipt::Receipt;
use crate::results::{Counts, TestId};
use crate::syntax::shell::{self, Step};

/// How many receipts are read. An older one is all but surely of other files.
const RECENT_RECEIPTS: usize = 10;
/// Options that choose no tests, by their start.
const QUIET_OPTIONS: [&str; 9] = [
    "-q",
    "-v",
    "--quiet",
    "--verbose",
    "--tb",
    "--color",
    "--junit",
    "--no-header",
    "--no-fail-fast",
];
/// Options that come before the name of a test to run.
const SELECTORS: [&str; 6] = ["-k", "-t", "-run", "--exact", "--", "-x"];

/// A run of tests on the present files, by `exec` or by a plan.
#[derive(Serialize, Deserialize)]
pub(super) struct SeenRun {
    pub(super) command: CommandLine,
    /// `None` for a plan's node, whose receipt does not say.
    cwd: Option<String>,
    #[serde(default)]
    node: Option<NodeId>,
    /// Where it is recorded: "execution b964627d5e72".
    pub(super) record: String,
    finished_at: Timestamp,
    counts: Counts,
    /// `None` for a pass.
    failed: Option<FailedTests>,
}

#[derive(Clone, Serialize, Deserialize)]
pub(super) struct FailedTests {
    pub(super) named: Vec<String>,
    /// Something else failed too, such as the build.
    pub(super) has_unnamed: bool,
}

/// What has become of a failure.
pub(super) enum Sequel {
    /// The same command passed later.
    Flaked,
    /// Another command ran the same tests later, and they passed.
    PassedElsewhere,
    Stands(FailedTests),
}

impl FailedTests {
    pub(super) fn new(named: &[String], counts: Counts) -> Self {
        Self { named: named.to_vec(), has_unnamed: named.is_empty() || named.len() < counts.failed }
    }

    /// Those of a run of `command` that `admitted` leaves out. Its command admits the whole run.
    pub(super) fn beyond(&self, admitted: &[String], command: &CommandLine) -> Option<Self> {
        let is_whole_run = admitted.iter().any(|it| command.is_cited_by(&CommandLine::new(it)));
        let is_admitted = |test: &str| admitted.iter().any(|it| id_of(test).matches(it.trim()));
        self.without(is_admitted).filter(|_| !is_whole_run)
    }

    fn without(&self, is_gone: impl Fn(&str) -> bool) -> Option<Self> {
        let named: Vec<_> = self.named.iter().filter(|test| !is_gone(test)).cloned().collect();
        (self.has_unnamed || !named.is_empty()).then_some(Self { named, ..*self })
    }
}

/// The newest failure of each command on the present files, and what has become of it.
pub(super) fn on_present_files(
    present: &PresentFiles,
    root: &Path,
    entries: &[LedgerEntry],
) -> Vec<(SeenRun, Sequel)> {
    let mut runs = plan_runs(present);
    add_executions(&mut runs, present, root, entries);
    runs.sort_by_key(|run| std::cmp::Reverse(run.finished_at));
    let (mut later_passes, mut failures) = (Vec::new(), Vec::<(SeenRun, Sequel)>::new());
    for run in runs {
        match &run.failed {
            None => later_passes.push(run),
            Some(_) if failures.iter().any(|(newer, _)| newer.repeats(&run)) => {}
            Some(failed) => {
                let sequel = run.sequel(failed, &later_passes);
                failures.push((run, sequel));
            }
        }
    }
    failures
}

/// Adds the ledger's failures on the present files, and the passes that may answer a failure.
fn add_executions(
    runs: &mut Vec<SeenRun>,
    present: &PresentFiles,
    root: &Path,
    entries: &[LedgerEntry],
) {
    for (index, LedgerEntry { id, execution }) in entries.iter().enumerate() {
        let is_fresh = || present.staleness(execution, &entries[index + 1..]).is_none();
        let (counts, names) = (execution.tests.counts, &execution.tests.failures);
        let follows_a_failure =
            || runs.iter().any(|run| run.has_failed() && run.finished_at <= execution.finished_at);
        let failed = if execution.shows_a_failure(root) && is_fresh() {
            Some(FailedTests::new(names, counts))
        } else if follows_a_failure() && execution.objections(root).is_empty() && is_fresh() {
            None
        } else {
            continue;
        };
        runs.push(SeenRun {
            command: execution.command.clone(),
            cwd: Some(execution.cwd.clone()),
            node: execution.node.clone(),
            record: format!("execution {id}"),
            finished_at: execution.finished_at,
            counts,
            failed,
        });
    }
}

/// The suites that the stop hook, `run` and its like ran.
fn plan_runs(present: &PresentFiles) -> Vec<SeenRun> {
    let stop = LastStop::load(present.store).filter(|stop| present.is(stop.tree));
    let mut seen = stop.map(|stop| stop.runs).unwrap_or_default();
    let receipts = present.store.receipts().into_iter().take(RECENT_RECEIPTS);
    for run in receipts.filter_map(|path| Receipt::read(&path).ok()?.run().ok()?) {
        if !run.tree_moved() && present.is(run.tree.after.unwrap_or(run.tree.sha256)) {
            seen.extend(run.nodes.iter().filter_map(|it| SeenRun::of_node(it, run.finished_at)));
        }
    }
    seen
}

impl SeenRun {
    /// `None` unless its tests all passed, or some failed that the plan does not excuse.
    pub(super) fn of_node(node: &NodeReport, finished_at: Timestamp) -> Option<Self> {
        let counts = node.tests?;
        let failed = match (counts.failed, node.verdict) {
            (0, Verdict::Proved) if node.part.is_none() => None,
            (0, _) | (_, Verdict::Proved) => return None,
            _ => Some(FailedTests::new(&node.failed_tests, counts)),
        };
        let command = CommandLine::new(&node.command(ProofStep::Positive)?.command);
        let record = format!("node `{}`", node.id);
        Some(Self {
            command,
            cwd: None,
            node: Some(node.id.clone()),
            record,
            finished_at,
            counts,
            failed,
        })
    }

    /// The tests that failed in it, but for the `admitted`, now that they have passed too.
    pub(super) fn flaked(&self, admitted: &[String]) -> Option<FlakedTests> {
        let failed = self.failed.as_ref()?.beyond(admitted, &self.command)?;
        Some(FlakedTests { node: self.node.clone(), names: failed.named, is_of_a_retry: false })
    }

    pub(super) fn has_failed(&self) -> bool {
        self.failed.is_some()
    }

    fn repeats(&self, other: &Self) -> bool {
        self.shares_setting(other) && self.command.is_same(&other.command)
    }

    /// False for two folders, and for two nodes, which may run one command with different variables.
    fn shares_setting(&self, other: &Self) -> bool {
        (self.cwd.is_none() || other.cwd.is_none() || self.cwd == other.cwd)
            && (self.node.is_none() || other.node.is_none() || self.node == other.node)
    }

    /// No record names the tests that passed, so the commands and the counts must tell.
    fn sequel(&self, failed: &FailedTests, later_passes: &[Self]) -> Sequel {
        let (own, ran) = (self.selection(), self.counts.passed + self.counts.failed);
        let mut left = failed.clone();
        for pass in later_passes.iter().filter(|pass| pass.shares_setting(self)) {
            let other = pass.selection();
            if pass.repeats(self) {
                return Sequel::Flaked;
            } else if own.starts_with(&other) && pass.counts.passed >= ran {
                return Sequel::PassedElsewhere;
            }
            // Any other word, such as `--deselect`, may turn the meaning of a name around.
            let is_new =
                |word: &&String| !own.contains(word) && !SELECTORS.contains(&word.as_str());
            let added: Vec<_> = other.iter().filter(is_new).collect();
            if added.iter().all(|word| failed.named.iter().any(|test| chooses(word, test))) {
                match left.without(|test| added.iter().any(|word| chooses(word, test))) {
                    Some(rest) => left = rest,
                    None => return Sequel::PassedElsewhere,
                }
            }
        }
        Sequel::Stands(left)
    }

    /// The words that decide which tests run: no variable, launcher or option about the output.
    fn selection(&self) -> Vec<String> {
        let steps = shell::analyze(self.command.as_str()).steps;
        let has_runner = steps.iter().any(Step::is_test);
        let mut words = Vec::new();
        for step in steps.iter().filter(|step| step.is_test() || !has_runner) {
            if let Step::Test { command, dir } | Step::Opaque { command, dir } = step {
                let (program, arguments) = command.split_once(' ').unwrap_or((command, ""));
                let program = if has_runner {
                    program.rsplit('/').next().unwrap_or(program)
                } else {
                    program
                };
                words.push(format!("{program} in {}", dir.as_deref().unwrap_or("?")));
                let matters = |word: &&str| !QUIET_OPTIONS.iter().any(|it| word.starts_with(it));
                words.extend(arguments.split_whitespace().filter(matters).map(str::to_owned));
            }
        }
        words
    }
}

/// Whether a runner's argument `word` names `test` or its file.
fn chooses(word: &str, test: &str) -> bool {
    let id = id_of(test);
    id.is_in(word) || id.matches(word)
}

fn id_of(recorded: &str) -> TestId {
    let (suite, name) = recorded.split_once("::").unwrap_or(("", recorded));
    TestId::new(suite, name)
}
