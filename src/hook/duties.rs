//! The agent's task: what a stop must show even if the agent has changed nothing.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};

use super::plan_text::PlanText;
use crate::plan::{NodeId, Plan};

/// How much of a node no baseline excuses.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Duty {
    /// The tests under its `must_pass`.
    NamedTests,
    /// It is under `[hook] require`, or was begun with `start`.
    Whole,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub(super) struct Duties(BTreeMap<NodeId, Duty>);

impl Duties {
    /// `listed` are the nodes that the hook proves, and `started` those that the session began.
    pub(super) fn of(plan: &Plan, listed: &BTreeSet<NodeId>, started: &BTreeSet<NodeId>) -> Self {
        let duties = plan.nodes.values().filter_map(|node| {
            let names_tests = node.tests.as_ref().is_some_and(|rule| !rule.must_pass.is_empty());
            let duty = if started.contains(&node.id) || plan.hook.require.contains(&node.id) {
                Duty::Whole
            } else if names_tests && listed.contains(&node.id) {
                Duty::NamedTests
            } else {
                return None;
            };
            Some((node.id.clone(), duty))
        });
        Self(duties.collect())
    }

    /// False if the plan surely sets none. Parsing it is most of what an unchanged stop could cost.
    pub(super) fn may_be_set_by(plan: &PlanText) -> bool {
        ["must_pass", "require"]
            .iter()
            .any(|key| memchr::memmem::find(&plan.bytes, key.as_bytes()).is_some())
    }

    /// The nodes whose duty is not among those that a stop has already found `met`.
    pub(super) fn open(&self, met: &Self) -> BTreeSet<NodeId> {
        let open = self.0.iter().filter(|(id, duty)| met.0.get(*id) != Some(duty));
        open.map(|(id, _)| id.clone()).collect()
    }

    /// The nodes that must hold as a whole.
    pub(super) fn required(&self) -> BTreeSet<NodeId> {
        self.0.iter().filter(|(_, duty)| **duty == Duty::Whole).map(|(id, _)| id.clone()).collect()
    }
}
