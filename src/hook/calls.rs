//! One event can call the hook twice, as from a plugin and from the project's settings. Only the first call answers.

use std::collections::BTreeSet;
use std::os::unix::ffi::OsStrExt;
use std::path::PathBuf;
use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::checkout::Checkout;
use super::host::Host;
use super::payload::Payload;
use super::session;
use crate::digest::{Digest, Hasher};
use crate::error::Result;
use crate::store::Store;
use crate::workspace::write;

const FILE: &str = "hook-calls.json";
/// Enough for the subagents that start at one time.
const KEPT_EVENTS: usize = 64;
const PATIENCE: Duration = Duration::from_secs(2);

/// The entry that made the call.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Caller {
    Plugin,
    /// With the folder of `--project`.
    Settings(Option<PathBuf>),
}

#[derive(Serialize, Deserialize)]
struct AnsweredEvent {
    digest: Digest,
    callers: BTreeSet<Caller>,
}

/// Whether another entry has been called for this very event. If that cannot be told, both answer.
pub(crate) fn is_second_call(
    checkouts: &[Checkout],
    host: Host,
    payload: &Payload,
    caller: Caller,
) -> bool {
    let Some(first) = checkouts.first() else { return false };
    let mut hasher = Hasher::default();
    hasher.field(host.name());
    hasher.field(payload.digest.0);
    for checkout in checkouts {
        hasher.field(checkout.workspace.root().as_os_str().as_bytes());
    }
    note(&first.store, hasher.finish(), caller).unwrap_or(false)
}

fn note(store: &Store, digest: Digest, caller: Caller) -> Result<bool> {
    let _lock = store.lock("hook-calls", PATIENCE)?;
    let path = store.folder("cache")?.join(FILE);
    let mut events: Vec<AnsweredEvent> = session::load(&path).unwrap_or_default();
    // Two stops of one turn can have equal payloads. So an entry that calls again has a new event.
    let earlier = events.iter_mut().find(|event| event.digest == digest);
    let is_second = earlier.is_some_and(|event| event.callers.insert(caller.clone()));
    if !is_second {
        events.retain(|event| event.digest != digest);
        events.insert(0, AnsweredEvent { digest, callers: BTreeSet::from([caller]) });
        events.truncate(KEPT_EVENTS);
    }
    // A folder's name that is not UTF-8 has no JSON form.
    let Ok(bytes) = serde_json::to_vec(&events) else { return Ok(false) };
    write::replace_cache(&path, &bytes)?;
    Ok(is_second)
}
