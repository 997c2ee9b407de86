//! Which session a command in an agent's shell belongs to: the one that the hook sees.
//!
//! The variables alone do not tell. A Codex that Claude Code started has those of both, Copilot gives a
//! subagent's shell an id that no event has, and Gemini CLI gives none.

use std::time::Duration;

use clap::ValueEnum;
use jiff::{SignedDuration, Timestamp};
use serde::{Deserialize, Serialize};

use super::checkout::Checkout;
use super::host::Host;
use super::payload::{HostEvent, Payload};
use super::session;
use crate::error::Result;
use crate::evidence::SessionId;
use crate::store::Store;
use crate::workspace::write;

const FILE: &str = "host-sessions.json";
const KEPT_SESSIONS: usize = 32;
/// After that the hook may well have been taken out, and a shell that names no session is another's.
const LONGEST_TURN: SignedDuration = SignedDuration::from_hours(24);
const PATIENCE: Duration = Duration::from_secs(2);

#[derive(Serialize, Deserialize)]
struct SeenSession {
    host: Host,
    id: String,
    at: Timestamp,
}

/// Makes the payload's session the one that was seen last.
pub(crate) fn note_session(checkouts: &[Checkout], payload: &Payload) {
    let begins_work = matches!(payload.event, Some(HostEvent::Start(_) | HostEvent::Prompt(_)));
    if begins_work && !payload.session.is_empty() {
        for checkout in checkouts {
            let _the_variables_decide_then = note(&checkout.store, payload);
        }
    }
}

fn note(store: &Store, payload: &Payload) -> Result<()> {
    let _lock = store.lock("hook-calls", PATIENCE)?;
    let mut sessions = seen(store);
    sessions.retain(|seen| seen.id != payload.session);
    let (host, id) = (payload.sender, payload.session.clone());
    sessions.insert(0, SeenSession { host, id, at: Timestamp::now() });
    sessions.truncate(KEPT_SESSIONS);
    let bytes = serde_json::to_vec(&sessions).expect("the keys are strings");
    write::replace_cache(&store.folder("cache")?.join(FILE), &bytes)
}

/// The last seen first.
fn seen(store: &Store) -> Vec<SeenSession> {
    session::load(&store.path().join("cache").join(FILE)).unwrap_or_default()
}

/// The session that is `named`, else that of the host in whose shell this process runs.
pub(crate) fn current_session(named: Option<String>, store: &Store) -> Result<Option<SessionId>> {
    let named = named.filter(|name| !name.trim().is_empty());
    let name = named
        .or_else(|| variable("PROOFGATE_SESSION"))
        .or_else(|| seen_by_the_hook(&seen(store)))
        .or_else(|| Host::value_variants().iter().find_map(|host| named_by(*host)));
    name.as_deref().map(SessionId::new).transpose()
}

fn seen_by_the_hook(sessions: &[SeenSession]) -> Option<String> {
    let is_this_shells = |session: &&SeenSession| {
        let Some(marker) = session.host.profile().shell_marker.and_then(variable) else {
            return named_by(session.host).is_some_and(|id| id == session.id);
        };
        if sessions.iter().any(|known| known.id == marker) {
            session.id == marker
        } else {
            Timestamp::now().duration_since(session.at) < LONGEST_TURN
        }
    };
    sessions.iter().find(is_this_shells).map(|session| session.id.clone())
}

fn named_by(host: Host) -> Option<String> {
    host.profile().session_variables.iter().copied().find_map(variable)
}

fn variable(name: &str) -> Option<String> {
    std::env::var(name).ok().filter(|value| !value.trim().is_empty())
}
