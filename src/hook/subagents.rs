//! What a session's record knows of its subagents in one checkout.

use std::collections::BTreeMap;

use jiff::{SignedDuration, Timestamp};
use serde::{Deserialize, Serialize};

use super::payload::SubagentId;

/// A subagent that was killed sends no stop.
const LONGEST_RUN: SignedDuration = SignedDuration::from_hours(4);

#[derive(Debug, Default, Serialize, Deserialize)]
pub(super) struct Subagents {
    /// With when each began.
    running: BTreeMap<SubagentId, Timestamp>,
    /// Whether only subagents have worked in this checkout, as in a work tree that was made for one.
    pub(super) own_the_checkout: bool,
    /// Whether the main agent's turn has ended, so that no further stop of its own is sure to come.
    pub(super) parent_has_stopped: bool,
}

impl Subagents {
    pub(super) fn start(&mut self, id: &SubagentId) {
        self.running.retain(|_, began| is_recent(*began));
        self.running.insert(id.clone(), Timestamp::now());
    }

    pub(super) fn stop(&mut self, id: &SubagentId) {
        self.running.remove(id);
    }

    pub(super) fn stop_all(&mut self) {
        self.running.clear();
    }

    pub(super) fn are_running(&self) -> bool {
        self.running.values().copied().any(is_recent)
    }

    /// Whether a subagent that stops now is the last at work here. Any other would be blamed for
    /// the half-made edits of its parent or a sibling.
    pub(super) fn has_the_last_word(&self) -> bool {
        (self.own_the_checkout || self.parent_has_stopped) && !self.are_running()
    }
}

fn is_recent(began: Timestamp) -> bool {
    Timestamp::now().duration_since(began) < LONGEST_RUN
}
