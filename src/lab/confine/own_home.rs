//! A home folder of their own for the runs of a node whose tests write below the user's, as to `~/.shop`.

use std::collections::BTreeMap;
use std::sync::{Mutex, PoisonError};

use super::Refusal;
use crate::lab::{Job, Trial};
use crate::plan::NodeId;

/// The nodes that get one, each with the refusal that led to it. All of a node's later runs in
/// copies get one, so that a control runs as its red run did.
#[derive(Default)]
pub(in crate::lab) struct OwnHomes(Mutex<BTreeMap<NodeId, Refusal>>);

impl OwnHomes {
    pub(in crate::lab) fn of_node(&self, node: &NodeId) -> Option<Refusal> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner).get(node).cloned()
    }

    /// Altered code gets none, since a failure there must come from the alteration alone.
    pub(super) fn of_job(&self, job: Job<'_>) -> Option<Refusal> {
        if job.quarantine.is_some() { None } else { self.of_node(&job.node.id) }
    }

    /// Gives the node of `job` one if that may help its `trials`, and says whether they should run again.
    pub(in crate::lab) fn grant_after(&self, job: Job<'_>, trials: &[Trial]) -> bool {
        let mut refusals = trials.iter().filter_map(|trial| trial.refusal.as_ref());
        let Some(refusal) = refusals.find(|it| it.may_be_in_the_home_folder()) else {
            return false;
        };
        if job.quarantine.is_some() || self.of_node(&job.node.id).is_some() {
            return false;
        }
        let mut nodes = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        nodes.insert(job.node.id.clone(), refusal.clone());
        true
    }
}
