//! The session before this one. After `/clear` and in a fork the work goes on under a new id.
//!
//! No host names the old id, so it is taken to be the session that was active last.

use std::path::{Path, PathBuf};

use super::checkout::Checkout;
use super::claim_baselines::{SessionHistory, StoredSession, sessions_in};
use super::notices::Notices;
use super::payload::StartSource;
use super::session::{self, PROMPT_PATIENCE, Phase, SessionFolder};
use crate::digest::Digest;
use crate::error::{Problem, Result};
use crate::store::{Blobs, Store};
use crate::workflow::AttemptCounts;

/// Gives the session `id` all that its predecessor owed, in each of that one's checkouts.
pub(super) fn take_over(checkout: &Checkout, id: &str, source: StartSource) -> Result<()> {
    let Checkout { workspace, store, .. } = checkout;
    for root in take_over_in(workspace.root(), store, id, source)? {
        // The checkout may be gone, and must not come back as a folder with a store in it.
        if root.is_dir() {
            take_over_in(&root, &store.beside(workspace.root(), &root)?, id, source)?;
        }
    }
    Ok(())
}

/// Gives the roots of the predecessor's checkouts.
fn take_over_in(root: &Path, store: &Store, id: &str, source: StartSource) -> Result<Vec<PathBuf>> {
    let Some(StoredSession { folder, .. }) = sessions_in(root, store).pop() else {
        return Ok(Vec::new());
    };
    let session = SessionFolder::open(store, root, id, PROMPT_PATIENCE)?;
    let (None, Some(mut record)) = (session.load(), session::record_in(&folder)) else {
        return Ok(Vec::new());
    };
    session.blobs().put_all(&Blobs::new(folder.join(session::BLOBS)))?;
    SessionHistory::copy(&folder, &session)?;
    Notices::update(&session, |notices| *notices = Notices::load(&folder))?;
    record.subagents.stop_all();
    if source == StartSource::Clear {
        // This agent has not been asked anything, and has begun no task.
        record.asked.clear();
        record.judged = None;
        record.attempts = Some(AttemptCounts::of_all(store));
    }
    let roots = session::links_in(&folder);
    session.link_to(&roots)?;
    session.save(&record)?;
    Ok(roots)
}

/// What the last session left unverified, if the files are still `tree`. A new one takes them as its baseline.
pub(super) fn left_unverified(checkout: &Checkout, tree: Digest) -> Option<Problem> {
    let last = sessions_in(checkout.workspace.root(), &checkout.store).pop()?;
    let doubt = Notices::load(&last.folder).owed()?.clone();
    let is_owed = last.history.has_stopped_on(tree)
        && session::record_in(&last.folder)?.phase != Phase::Clear;
    let message = format!("this session starts from what the last one left: {}", doubt.message);
    is_owed.then_some(Problem { message, ..doubt })
}
