//! Reads a webcodex trace capture and its audit database into calls.
//!
//! The steps run in a fixed order, because the first one that fails gives the result's `reason`.

mod audit;
mod binding;
mod events;
mod folder;
mod marker;
mod payload;
mod reason;
mod session;
mod tools;

use std::collections::{BTreeMap, HashSet};
use std::fs::DirBuilder;
use std::io;
use std::os::unix::fs::DirBuilderExt;
use std::path::PathBuf;

use serde_json::Value;

use super::engine::Table;
use super::files::FileContents;
use super::outcome::{CheckOutcome, TraceOutcome, TraceSubject, TraceVerdict, Violation};
use super::rules::{BINDING_CHECK, Rules};
use super::{Options, Truth};
use crate::digest::Digest;
use crate::error::{Code, Error, Problem, Result};
use crate::workspace::write::{self, Access};
use audit::{Audit, Query};
use events::EventLog;
use folder::CaptureFolder;
use marker::Fixture;
pub(super) use reason::REASONS;
use reason::{Read, Reason, Refusal, within};
use session::CapturedSession;

const SCHEMA_VERSION: u32 = 2;
const DEFAULT_MAX_CALLS: usize = 128;

const ROOT: &str = "the capture's folder";
const MARKER: &str = "the marker";
const PREPARE_HINT: &str =
    "name an existing fixture and a new or private folder (mode 0700), both without symbolic links";

/// A capture, and what it has to be a capture of.
#[derive(Debug)]
pub(crate) struct Capture {
    pub(crate) root: PathBuf,
    pub(crate) fixture: PathBuf,
    pub(crate) case: String,
    pub(crate) revision: String,
    pub(crate) fingerprint: String,
}

/// Where the capture's calls are listed.
#[derive(Debug)]
pub(crate) struct AuditLog {
    pub(crate) database: PathBuf,
    pub(crate) session: String,
}

impl Capture {
    /// Writes the marker, once, and gives the fixture's identity.
    pub(crate) fn prepare(&self) -> Result<Digest> {
        let refuse = |refusal: Refusal| {
            let message = format!("{}: {}", refusal.reason.name(), refusal.message());
            Error::from(Problem::new(Code::TraceUnavailable, message).hint(PREPARE_HINT))
        };
        let fixture = Fixture::identify(&self.fixture).map_err(refuse)?;
        let content = marker::content(self, &fixture).to_string();
        if content.len() as u64 > marker::MAX_SIZE {
            let message = format!(
                "the case, revision and fingerprint do not fit a marker of {} bytes",
                marker::MAX_SIZE
            );
            return Err(Problem::new(Code::Usage, message).into());
        }
        match DirBuilder::new().mode(0o700).create(&self.root) {
            Err(error) if error.kind() == io::ErrorKind::AlreadyExists => {}
            created => created.map_err(within(ROOT)).map_err(refuse)?,
        }
        CaptureFolder::root(&self.root).map_err(within(ROOT)).map_err(refuse)?;
        // The writer's own errors name the path.
        match write::create(&self.root.join(marker::NAME), content.as_bytes(), Access::Owner) {
            Ok(()) => Ok(fixture.identity),
            Err(Error::Io { source, .. }) => Err(refuse(within("writing the marker")(source))),
            Err(_) => Err(Problem::new(Code::AlreadyExists, "the capture already has a marker")
                .hint("prepare a new folder for each run")
                .into()),
        }
    }

    /// Without `rules` the case is unknown, which is said only if the capture itself is sound.
    pub(crate) fn verify(
        &self,
        log: &AuditLog,
        rules: Option<&Rules>,
        options: Options,
    ) -> TraceOutcome {
        let mut fixture_identity = None;
        let judged = CaptureFolder::root(&self.root).map_err(within(ROOT)).and_then(|root| {
            let fixture = Fixture::identify(&self.fixture)?;
            fixture_identity = Some(fixture.identity);
            let max_calls = options.max_calls.unwrap_or(DEFAULT_MAX_CALLS);
            let no_rules = Rules::default();
            let rules_or_none = rules.unwrap_or(&no_rules);
            let files = FileContents::read(&fixture.path, &rules_or_none.files);
            let mut table = Table::new(rules_or_none, &files, options.timeline);
            self.read(&root, &fixture, log, rules, max_calls, &mut table)?.enter(&mut table);
            let verdict = table.verdict();
            if matches!(verdict, TraceVerdict::Checked(_)) && !files.all_read() {
                return Err(Reason::Unreadable.because("a file that the rules name is not a regular file of at most 1 MiB in the fixture"));
            }
            Reason::FixtureIdentity.unless(Fixture::identify(&self.fixture)? == fixture)?;
            Ok((with_binding_check(verdict), table.len(), table.into_timeline()))
        });
        let (verdict, calls, timeline) = judged.unwrap_or_else(|refusal| {
            let finding = Violation::without_calls(refusal.message());
            (
                TraceVerdict::Unavailable { reason: refusal.reason.name().to_owned(), finding },
                0,
                None,
            )
        });
        let subject = TraceSubject::Capture {
            schema_version: SCHEMA_VERSION,
            fixture_identity,
            case_id: self.case.clone(),
            base_revision: self.revision.clone(),
            case_fingerprint: self.fingerprint.clone(),
        };
        TraceOutcome { subject, verdict, calls, timeline, warnings: Vec::new() }
    }

    fn read(
        &self,
        root: &CaptureFolder,
        fixture: &Fixture,
        log: &AuditLog,
        rules: Option<&Rules>,
        max_calls: usize,
        table: &mut Table,
    ) -> Read<CapturedSession> {
        let found = root.read(marker::NAME, marker::MAX_SIZE).map_err(within(MARKER))?;
        let found: Value = serde_json::from_slice(&found).map_err(within(MARKER))?;
        Reason::CaptureIdentity.unless(found == marker::content(self, fixture))?;

        let mut traces = root.names(max_calls.saturating_add(2)).map_err(within(ROOT))?;
        traces.retain(|name| name != marker::NAME);
        let query = Query { session: &log.session, traces: &traces, max_rows: max_calls };
        let audit = query.read(&log.database).map_err(within("the audit database"))?;
        if traces.len() > max_calls {
            return Err(too_many_calls(max_calls));
        }
        let linked = audit::linked_traces(&audit.rows);
        let logs = traces
            .iter()
            .map(|id| Ok((id.as_str(), EventLog::read(root, id, linked.contains(id.as_str()))?)));
        let mut logs = logs.collect::<Read<BTreeMap<_, _>>>()?;

        let session = CapturedSession::read(root, &audit.rows, &logs, table)?;
        let serial = rules.is_some_and(|rules| rules.serial);
        Reason::AmbiguousOrder.unless(!serial || session.is_serial())?;
        session.check_summaries(&log.session)?;
        session.check_binding(&log.session, &fixture.path, serial)?;
        Reason::UnsupportedCase.unless(rules.is_some())?;
        logs.retain(|id, _| !linked.contains(id));
        check_unlinked(&audit, &logs)?;
        Ok(session)
    }
}

fn too_many_calls(max_calls: usize) -> Refusal {
    Reason::Limit.because(format!("over {max_calls} calls; `--max-calls` raises the limit"))
}

/// Some tools, finishing among them, leave no kernel event. A request outside the session that
/// reached a tool is harmless only if something shows that the tool did no work.
fn check_unlinked(audit: &Audit, unlinked: &BTreeMap<&str, EventLog>) -> Read<()> {
    let is_harmless = |tool: &str| tools::is_setup(tool) || tool == tools::SUMMARY;
    Reason::UnlinkedCall
        .unless(audit.unlinked.iter().all(|(_, tool)| tool.as_str().is_some_and(is_harmless)))?;
    let audited: HashSet<&str> = audit.unlinked.iter().filter_map(|(id, _)| id.as_str()).collect();
    Reason::UnlinkedCall.unless(
        unlinked
            .iter()
            .all(|(id, log)| !log.shows_a_call() || log.ran_setup || audited.contains(id)),
    )
}

/// Rules run only on a session that is bound to its fixture; the result says so as a check.
fn with_binding_check(verdict: TraceVerdict) -> TraceVerdict {
    let binding = CheckOutcome {
        name: BINDING_CHECK.to_owned(),
        description: Some(
            "All work is bound to the fixture, the session and one project".to_owned(),
        ),
        truth: Truth::True,
        finding: None,
    };
    match verdict {
        TraceVerdict::Checked(checks) => {
            TraceVerdict::Checked([binding].into_iter().chain(checks).collect())
        }
        unavailable => unavailable,
    }
}
