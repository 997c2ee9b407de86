//! What the store keeps about one session of an agent.

use std::collections::{BTreeMap, BTreeSet};
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::time::Duration;

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::baseline::{Baseline, WorkState};
use super::checkout::Checkout;
use super::decision::Asked;
use super::host::Host;
use super::judged::Judged;
use super::subagents::Subagents;
use crate::digest::{Digest, Hasher};
use crate::error::Result;
use crate::read;
use crate::store::{self, Blobs, InUse, Lock, Store};
use crate::workflow::AttemptCounts;
use crate::workspace::write;

pub(super) const SESSIONS: &str = "sessions";
pub(super) const RECORD: &str = "record.json";
/// The roots of all the session's checkouts, if it has several.
const LINKS: &str = "checkouts.json";
/// The blobs of the baseline.
pub(super) const BLOBS: &str = "kept";
/// How long an event that holds up the person waits for another hook of its session.
pub(super) const PROMPT_PATIENCE: Duration = Duration::from_secs(20);
const KEPT_SESSIONS: usize = 32;
const MAX_RECORD: u64 = 256 << 20;

#[derive(Debug, Serialize, Deserialize)]
pub(super) struct SessionRecord {
    pub(super) baseline: Baseline,
    pub(super) phase: Phase,
    /// The blocks in a row. Each hook counts its own, as a host may run two for one stop.
    pub(super) blocks: BTreeMap<Host, u8>,
    /// Each hook asks by itself, or the second would take the first one's question for answered.
    #[serde(default)]
    pub(super) asked: BTreeMap<Host, Asked>,
    pub(super) judged: Option<Judged>,
    /// The files and the plan with which the agent was last let go unverified.
    pub(super) released_under: Option<WorkState>,
    #[serde(default)]
    pub(super) subagents: Subagents,
    /// The workflows' attempts at the session's start. `None` in a record of an earlier version.
    #[serde(default)]
    pub(super) attempts: Option<AttemptCounts>,
}

/// Whose edit it is when the files change.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum Phase {
    /// The agent rests and owes nothing, so an edit is someone else's.
    Clear,
    /// The agent is at work, or was interrupted at it.
    Working,
    /// The agent rests, and its work is not verified.
    Unverified,
}

impl SessionRecord {
    pub(super) fn new(baseline: Baseline, phase: Phase, attempts: AttemptCounts) -> Self {
        Self {
            baseline,
            phase,
            blocks: BTreeMap::new(),
            asked: BTreeMap::new(),
            judged: None,
            released_under: None,
            subagents: Subagents::default(),
            attempts: Some(attempts),
        }
    }

    /// For files that are the baseline, on which nothing is owed.
    pub(super) fn forget_the_stops(&mut self) {
        self.blocks.clear();
        self.asked.clear();
        (self.judged, self.released_under) = (None, None);
    }
}

/// A session's folder, which no other process uses while this exists.
pub(super) struct SessionFolder {
    folder: PathBuf,
    _in_use: InUse,
    _lock: Lock,
}

/// Whether the session `id` has been seen at work in `root`.
pub(crate) fn is_on_record(store: &Store, root: &Path, id: &str) -> bool {
    folder_of(store, root, id).join(RECORD).is_file()
}

/// The record of a checkout whose folder is not open. It is only ever replaced whole.
pub(super) fn peek(checkout: &Checkout, id: &str) -> Option<SessionRecord> {
    record_in(&folder_of(&checkout.store, checkout.workspace.root(), id))
}

pub(super) fn record_in(folder: &Path) -> Option<SessionRecord> {
    load(&folder.join(RECORD))
}

/// The roots in which the session `id` was seen, as far as the one at `root` knows.
pub(crate) fn linked_roots(store: &Store, root: &Path, id: &str) -> Vec<PathBuf> {
    links_in(&folder_of(store, root, id))
}

pub(super) fn links_in(folder: &Path) -> Vec<PathBuf> {
    load(&folder.join(LINKS)).unwrap_or_default()
}

/// Lets each checkout lead to the others, wherever the session's next event comes from.
pub(super) fn link(checkouts: &[Checkout], id: &str) {
    let roots: BTreeSet<_> = checkouts.iter().map(|it| it.workspace.root()).collect();
    if roots.len() < 2 {
        return;
    }
    let Ok(bytes) = serde_json::to_vec(&roots) else { return };
    for Checkout { store, workspace, .. } in checkouts {
        if is_on_record(store, workspace.root(), id) {
            let path = folder_of(store, workspace.root(), id).join(LINKS);
            let _written_again_at_the_next_event = write::replace_cache(&path, &bytes);
        }
    }
}

pub(super) fn folder_of(store: &Store, root: &Path, id: &str) -> PathBuf {
    store.path().join(SESSIONS).join(key(root, id).to_string())
}

pub(super) fn load<T: DeserializeOwned>(path: &Path) -> Option<T> {
    serde_json::from_slice(&read::bytes(path, MAX_RECORD).ok()?).ok()
}

/// An id is the host's text, and several roots may share a store.
fn key(root: &Path, id: &str) -> Digest {
    let mut hasher = Hasher::default();
    hasher.field(root.as_os_str().as_bytes());
    hasher.field(id);
    hasher.finish()
}

impl SessionFolder {
    pub(super) fn open(store: &Store, root: &Path, id: &str, patience: Duration) -> Result<Self> {
        let key = key(root, id);
        // Lock files are never removed, so there are only so many of them.
        let lock = store.lock(&format!("session-{:02x}", key.0[0]), patience)?;
        let name = Path::new(SESSIONS).join(key.to_string());
        if !store.path().join(&name).exists() {
            // Saving a record renews its folder's time.
            store::prune_unused(&store.path().join(SESSIONS), KEPT_SESSIONS - 1);
        }
        let folder = store.folder(name)?;
        Ok(Self { _in_use: InUse::mark(&folder), folder, _lock: lock })
    }

    /// `None` also for a record that is damaged, or of another version.
    pub(super) fn load(&self) -> Option<SessionRecord> {
        record_in(&self.folder)
    }

    pub(super) fn save(&self, record: &SessionRecord) -> Result<()> {
        let bytes = serde_json::to_vec(record).expect("a record's keys are strings");
        write::replace_cache(&self.folder.join(RECORD), &bytes)
    }

    pub(super) fn link_to(&self, roots: &[PathBuf]) -> Result<()> {
        let Ok(bytes) = serde_json::to_vec(roots) else { return Ok(()) };
        write::replace_cache(&self.folder.join(LINKS), &bytes)
    }

    pub(super) fn path(&self) -> &Path {
        &self.folder
    }

    pub(super) fn blobs(&self) -> Blobs {
        Blobs::new(self.folder.join(BLOBS))
    }
}
