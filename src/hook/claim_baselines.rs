//! The baselines whose tests are old for a claim.
//!
//! An agent bends its assigned, uncommitted test, is blocked once and stops again. The hook then moves
//! its baseline to the bent test, so the one from before is kept here, and the claim still has to admit it.

use std::fs;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use serde::{Deserialize, Serialize};

use super::baseline::{Baseline, BaselineFiles};
use super::session::{self, Phase, SessionFolder, record_in};
use crate::change::Before;
use crate::digest::Digest;
use crate::error::Result;
use crate::store::{Blobs, Store};
use crate::workspace::{Commit, Workspace, write};

const HISTORY: &str = "history.json";
const SUPERSEDED_BLOBS: &str = "superseded";
/// Each may cost a claim a run of its tests.
const MAX_SUPERSEDED: usize = 16;
/// A session that was killed in a turn stays at work in its record.
const LONGEST_TURN: Duration = Duration::from_secs(24 * 3600);

/// What a claim needs to know of a session, beside its present baseline.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub(super) struct SessionHistory {
    /// Of the root's path, since several roots may share a store. `None` if no history was stored.
    root: Option<Digest>,
    /// At the last event.
    head: Option<Commit>,
    /// The files at the last stop.
    tree: Option<Digest>,
    /// The baselines that a stop moved past although findings needed approval, oldest first.
    superseded: Vec<BaselineFiles>,
}

impl SessionHistory {
    /// Notes HEAD at an event. If it moved while the agent `rested`, the person has committed the
    /// work. The agent's own commit of a bent test settles nothing. Says whether the person has.
    pub(super) fn note_head(
        session: &SessionFolder,
        workspace: &Workspace,
        rested: bool,
    ) -> Result<bool> {
        let mut is_settled = false;
        Self::update(session, |history| {
            is_settled = rested && history.head.as_ref() != workspace.head();
            if is_settled {
                history.superseded.clear();
            }
            history.root = Some(root_digest(workspace.root()));
            history.head = workspace.head().cloned();
        })?;
        if is_settled {
            superseded_blobs(session.path()).sweep();
        }
        Ok(is_settled)
    }

    pub(super) fn note_stop(session: &SessionFolder, tree: Digest) -> Result<()> {
        Self::update(session, |history| history.tree = Some(tree))
    }

    pub(super) fn has_stopped_on(&self, tree: Digest) -> bool {
        self.tree == Some(tree)
    }

    /// Gives `session` the history of the one in `folder`.
    pub(super) fn copy(folder: &Path, session: &SessionFolder) -> Result<()> {
        superseded_blobs(session.path()).put_all(&superseded_blobs(folder))?;
        Self::update(session, |history| *history = Self::load(folder))
    }

    /// Keeps `baseline`, which the session is about to move past, with its blobs.
    pub(super) fn keep(session: &SessionFolder, baseline: &Baseline) -> Result<()> {
        superseded_blobs(session.path()).put_all(&session.blobs())?;
        Self::update(session, |history| {
            history.superseded.truncate(MAX_SUPERSEDED - 1);
            history.superseded.push(baseline.files());
        })
    }

    fn update(session: &SessionFolder, edit: impl FnOnce(&mut Self)) -> Result<()> {
        let stored = Self::load(session.path());
        let mut history = stored.clone();
        edit(&mut history);
        if history == stored {
            return Ok(());
        }
        let bytes = serde_json::to_vec(&history).expect("it has no map");
        write::replace_cache(&session.path().join(HISTORY), &bytes)
    }

    fn load(folder: &Path) -> Self {
        session::load(&folder.join(HISTORY)).unwrap_or_default()
    }
}

/// The baselines of the session `id`, each once and oldest first, but for those that are the present
/// `tree`. If the hook knows no such session, they are those of the sessions that last worked on `tree`.
pub(crate) fn baselines_for_claim(
    workspace: &Workspace,
    store: &Store,
    id: Option<&str>,
    tree: Digest,
) -> Result<Vec<Before>> {
    let folders = match id {
        Some(id) if session::is_on_record(store, workspace.root(), id) => {
            vec![session::folder_of(store, workspace.root(), id)]
        }
        _ => last_at_work(workspace, store, tree),
    };
    let (mut seen, mut baselines) = (Vec::new(), Vec::new());
    for folder in folders {
        let superseded = SessionHistory::load(&folder).superseded.into_iter();
        let superseded = superseded.map(|files| (files, superseded_blobs(&folder)));
        let present = record_in(&folder)
            .map(|record| (record.baseline.files(), Blobs::new(folder.join(session::BLOBS))));
        for (files, blobs) in superseded.chain(present) {
            if files.may_differ_from(tree) && !seen.contains(&files) {
                baselines.push(files.open(blobs)?);
                seen.push(files);
            }
        }
    }
    Ok(baselines)
}

pub(super) struct StoredSession {
    pub(super) folder: PathBuf,
    pub(super) history: SessionHistory,
    saved_at: SystemTime,
}

/// The sessions that have a record in `root`. The one that was active last comes last.
pub(super) fn sessions_in(root: &Path, store: &Store) -> Vec<StoredSession> {
    let mut sessions = Vec::new();
    let entries = fs::read_dir(store.path().join(session::SESSIONS));
    for folder in entries.into_iter().flatten().flatten().map(|entry| entry.path()) {
        let history = SessionHistory::load(&folder);
        let is_of_this_root = match history.root {
            Some(digest) => digest == root_digest(root),
            None => store.path().starts_with(root),
        };
        let saved_at = folder.join(session::RECORD).metadata().and_then(|file| file.modified());
        if is_of_this_root && let Ok(saved_at) = saved_at {
            sessions.push(StoredSession { folder, history, saved_at });
        }
    }
    sessions.sort_by_key(|session| session.saved_at);
    sessions
}

/// The folders of the sessions that last stopped on `tree`, and of the newest unless the work has moved on.
fn last_at_work(workspace: &Workspace, store: &Store, tree: Digest) -> Vec<PathBuf> {
    let mut sessions = sessions_in(workspace.root(), store);
    let newest = sessions.pop().filter(|StoredSession { folder, history, saved_at }| {
        let is_in_a_turn = || {
            saved_at.elapsed().unwrap_or_default() < LONGEST_TURN
                && record_in(folder).is_some_and(|record| record.phase == Phase::Working)
        };
        let is_on_its_commit = history.root.is_some() && history.head.as_ref() == workspace.head();
        history.has_stopped_on(tree) || is_on_its_commit || is_in_a_turn()
    });
    sessions.retain(|session| session.history.has_stopped_on(tree));
    sessions.into_iter().chain(newest).map(|session| session.folder).collect()
}

fn superseded_blobs(folder: &Path) -> Blobs {
    Blobs::new(folder.join(SUPERSEDED_BLOBS))
}

fn root_digest(root: &Path) -> Digest {
    Digest::of(root.as_os_str().as_bytes())
}
