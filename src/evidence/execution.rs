//! One command, run and described.

use std::collections::{BTreeMap, BTreeSet};
use std::ffi::OsString;
use std::fmt;
use std::path::Path;
use std::time::Duration;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::listener::Listener;
use super::replayed_output::ReplayedOutput;
use super::side_effects::SideEffects;
use super::{CommandLine, own_files};
use crate::digest::Digest;
use crate::error::{Code, Error, Problem, Result, wording};
use crate::lab::{BYTECODE_VARIABLE, Bytecode};
use crate::plan::NodeId;
use crate::process::{Ending, Environment, Runner, Secrets, Spec, Stream};
use crate::results::{Counts, Outcome, Results};
use crate::syntax::shell;
use crate::workspace::{Globs, TempFolder, Tree, Workspace};

/// Nothing of the output is kept, so this only ends a runaway.
const OUTPUT_LIMIT: u64 = 1 << 30;
/// A claim can admit only those by name.
const MAX_NAMED_FAILURES: usize = 200;

/// The agent's conversation, as its host names it.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(transparent)]
pub(crate) struct SessionId(String);

impl SessionId {
    const MAX_BYTES: usize = 256;

    pub(crate) fn new(name: &str) -> Result<Self> {
        if name.len() > Self::MAX_BYTES {
            return Err(too_long("the session's name", Self::MAX_BYTES));
        }
        Ok(Self(name.trim().to_owned()))
    }
}

impl fmt::Display for SessionId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) struct Execution {
    /// With its secrets masked.
    pub(crate) command: CommandLine,
    /// From the root, which is empty.
    pub(crate) cwd: String,
    /// The node whose positive it is, if a plan ran it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(super) node: Option<NodeId>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) session: Option<SessionId>,
    pub(crate) started_at: Timestamp,
    pub(crate) finished_at: Timestamp,
    #[serde(flatten)]
    pub(crate) ending: Ending,
    /// It printed nothing but white space.
    pub(crate) blank: bool,
    pub(crate) tests: RecordedTests,
    /// Its tests passed, and then it printed a traceback.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub(super) late_traceback: bool,
    pub(crate) tree_before: Digest,
    pub(crate) tree_after: Digest,
    /// Files that changed while it ran, so that its tests may have seen either content.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub(super) altered: Vec<String>,
    /// The other files that it left behind, such as a lock file or a log.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub(super) byproducts: BTreeMap<String, Digest>,
    /// The files to which proofgate's own output went.
    #[serde(default, skip_serializing_if = "BTreeSet::is_empty")]
    pub(super) outputs: BTreeSet<String>,
}

/// What a record keeps of the parsed results.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) struct RecordedTests {
    pub(crate) outcome: Outcome,
    #[serde(flatten)]
    pub(crate) counts: Counts,
    /// Their names, up to a limit.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub(super) failures: Vec<String>,
    /// What would make the results readable.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(super) hint: Option<String>,
    /// Where results come from that the command printed and did not produce.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(super) recited_from: Option<String>,
}

impl RecordedTests {
    /// The names of the `failures` are masked already.
    pub(super) fn new(
        outcome: Outcome,
        counts: Counts,
        failures: impl Iterator<Item = String>,
    ) -> Self {
        let failures = failures.take(MAX_NAMED_FAILURES).map(|name| shortened(&name)).collect();
        Self { outcome, counts, failures, hint: None, recited_from: None }
    }

    pub(super) fn of(results: &Results, replayed: Vec<ReplayedOutput>, secrets: &Secrets) -> Self {
        let failures = results.tests.iter().filter(|test| test.status.is_failure());
        let failures = failures.map(|test| secrets.mask(&test.id.to_string()));
        let recited_from = replayed.into_iter().find_map(ReplayedOutput::confirm);
        Self {
            hint: results.specific_hint().filter(|_| results.outcome == Outcome::Unreadable),
            recited_from: recited_from.map(|source| shortened(&secrets.mask(&source))),
            ..Self::new(results.outcome, results.counts, failures)
        }
    }
}

fn shortened(name: &str) -> String {
    name.chars().take(200).collect()
}

pub(crate) struct Executor<'a> {
    pub(crate) workspace: &'a Workspace,
    /// The files that a run may rewrite.
    pub(crate) may_change: &'a Globs,
    pub(crate) session: Option<SessionId>,
    pub(crate) timeout: Duration,
    pub(crate) bytecode: Bytecode,
    /// Whether standard error must reach the sink apart, unless it leads to the same place anyway.
    pub(crate) keeps_streams: bool,
}

impl Executor<'_> {
    /// Runs `argv`, which `command` spells, on the tree `before`. Also gives the tree after it, and all its results.
    pub(crate) fn run(
        &self,
        command: &CommandLine,
        argv: Vec<OsString>,
        cwd: &Path,
        before: &Tree,
        sink: &mut dyn FnMut(Stream, &[u8]),
    ) -> Result<(Execution, Tree, Results)> {
        if command.as_str().len() > CommandLine::MAX_BYTES {
            return Err(too_long("the command", CommandLine::MAX_BYTES));
        }
        let temp = TempFolder::new()?;
        let report = temp.path().join("report.xml");
        let spec = Spec {
            argv,
            cwd: cwd.to_owned(),
            env: environment(cwd, &report, &self.bytecode, &temp),
            stdin: None,
            split_streams: self.keeps_streams && !own_files::are_merged(),
            timeout: self.timeout,
            output_limit: OUTPUT_LIMIT,
        };
        let steps = shell::analyze(command.as_str()).steps;
        let mut listener = Listener::new(&steps, cwd, &temp)?;
        let replayed = ReplayedOutput::find(&steps, cwd);
        let started_at = Timestamp::now();
        let finished = Runner::default().run(&spec, &mut |stream, bytes| {
            listener.hear(stream, bytes);
            sink(stream, bytes);
        })?;
        let finished_at = Timestamp::now();
        let (blank, late_traceback) = (listener.blank, listener.end.has_late_traceback());
        let results = listener
            .finish(&report, &finished.ending)
            .map_err(Error::io("write in", temp.path()))?;
        let after = self.workspace.scan(Some(before))?.tree;

        let secrets = Secrets::new([]);
        let from_root = cwd.strip_prefix(self.workspace.root()).unwrap_or(cwd);
        let mut execution = Execution {
            command: CommandLine::new(&secrets.mask(command.as_str())),
            cwd: from_root.to_string_lossy().into_owned(),
            node: None,
            session: self.session.clone(),
            started_at,
            finished_at,
            ending: finished.ending,
            blank,
            late_traceback: late_traceback && results.outcome == Outcome::Pass,
            tests: RecordedTests::of(&results, replayed, &secrets),
            tree_before: before.digest(),
            tree_after: after.digest(),
            altered: Vec::new(),
            byproducts: BTreeMap::new(),
            outputs: BTreeSet::new(),
        };
        let Self { workspace, may_change, .. } = *self;
        SideEffects { workspace, may_change, steps: &steps, cwd, before, after: &after }
            .describe(&mut execution);
        Ok((execution, after, results))
    }
}

fn environment(cwd: &Path, report: &Path, bytecode: &Bytecode, temp: &TempFolder) -> Environment {
    let mut env = Environment::inherited();
    env.set("PWD", cwd);
    env.set("PROOFGATE_REPORT", report);
    // Nothing reads it here, but a node's command must run as it stands.
    env.set("PROOFGATE_COVERAGE", temp.path().join("coverage.out"));
    if env.get(BYTECODE_VARIABLE).is_none() {
        bytecode.apply(&mut env, temp.path());
    }
    env
}

fn too_long(what: &str, limit: usize) -> Error {
    let message = format!("{what} is longer than the limit of {}", wording::size(limit as u64));
    Problem::new(Code::InputTooLarge, message).into()
}
