//! Which duties a session has in one of its checkouts.

use std::collections::BTreeSet;

use super::baseline::Baseline;
use super::checkout::Checkout;
use super::duties::Duties;
use super::plan_text::PlanText;
use super::rules;
use super::session::{self, SessionRecord};
use crate::error::Result;
use crate::plan::{NodeId, Plan};
use crate::workflow::AttemptCounts;

pub(super) struct SessionTasks<'a> {
    pub(super) checkout: &'a Checkout,
    /// The session's other work trees of the same project.
    pub(super) counterparts: &'a [&'a Checkout],
    pub(super) session: &'a str,
    /// Whether only subagents work in the checkout. They do not owe their parent's task.
    pub(super) is_a_subagents: bool,
}

impl SessionTasks<'_> {
    /// The nodes that the session has begun with `start`, in any work tree of the project.
    pub(super) fn started(&self, record: &mut SessionRecord) -> BTreeSet<NodeId> {
        let store = &self.checkout.store;
        let own = record.attempts.get_or_insert_with(|| AttemptCounts::of_finished(store));
        let elsewhere = self.counterparts.iter().filter_map(|other| {
            Some(session::peek(other, self.session)?.attempts?.started_since(&other.store))
        });
        own.started_since(store).into_iter().chain(elsewhere.flatten()).collect()
    }

    /// A task goes with the agent into a work tree that has the same plan, and is not owed here too.
    pub(super) fn duties(&self, plan: &Plan, started: &BTreeSet<NodeId>) -> Result<Duties> {
        let has_this_plan = |other: &Checkout| {
            PlanText::read(other.plan_path.as_deref())
                .is_ok_and(|text| text.digest() == plan.digest)
        };
        let mut current = self.counterparts.iter().copied().filter(|other| other.is_current);
        if self.is_a_subagents || !self.checkout.is_current && current.any(has_this_plan) {
            return Ok(Duties::default());
        }
        Ok(Duties::of(plan, &rules::listed(plan)?, started))
    }

    /// Whether a stop on the files of `baseline`, whose plan is `plan`, has anything to show.
    pub(super) fn owes_a_task(
        &self,
        baseline: &Baseline,
        plan: &PlanText,
        started: &BTreeSet<NodeId>,
    ) -> bool {
        let duties = || self.duties(&plan.parse()?, started);
        (!started.is_empty() || Duties::may_be_set_by(plan))
            && duties().is_ok_and(|duties| !duties.open(&baseline.met).is_empty())
    }
}
