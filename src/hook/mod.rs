//! Gates a coding agent's stop: installs the hook in a host, and answers the host's events.

mod baseline;
mod block;
mod calls;
mod check;
mod checkout;
mod claim_baselines;
mod decision;
mod duties;
mod gate;
mod host;
pub(crate) mod install;
mod payload;
mod plan_text;
mod recorded;
mod reply;
mod rules;
mod session;
mod shell_session;
mod tasks;

use std::time::Duration;

use crate::plan::{Period, Plan};
pub(crate) use block::{Block, NewFailure};
pub(crate) use calls::{Caller, is_second_call};
pub(crate) use checkout::Checkout;
pub(crate) use claim_baselines::baselines_for_claim;
pub(crate) use gate::answer_in_all;
pub(crate) use host::{Dialect, Host};
pub(crate) use payload::{HostEvent, Payload};
pub(crate) use recorded::exec_line;
pub(crate) use reply::{BLOCK_HEADLINE, Reply, Response};
pub(crate) use session::{is_on_record, linked_roots};
pub(crate) use shell_session::{current_session, note_session};

const DEFAULT_BUDGET: Period = Period(Duration::from_secs(5 * 60));

/// How long a stop may wait for the proofs.
fn budget(plan: &Plan) -> Period {
    plan.hook.budget.unwrap_or(DEFAULT_BUDGET)
}
