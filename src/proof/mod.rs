//! Proves a plan: schedules its nodes, runs both sides of each, and decides the verdicts.
//!
//! | Folder | Job |
//! |---|---|
//! | `gates` | The entry points of `run`, of a stop and of a claim |
//! | `schedule` | Which nodes run, in which order, and what they did to the files |
//! | `node` | Runs one node's commands |
//! | `split` | Which of a node's test files a shard runs |
//! | `delta` | What the change did to each of a node's tests |
//! | `red` | Which tests fail without the change |
//! | `coverage` | Which changed lines the nodes' tests ran |
//! | `rules` | The verdicts, as pure functions |
//! | `approval` | The findings under the plan's policy, and what a reviewer must allow |

mod approval;
mod context;
mod coverage;
mod delta;
mod gates;
mod history;
mod node;
mod options;
mod outcome;
mod past;
mod probes;
mod recheck;
mod red;
mod rules;
mod schedule;
mod split;
#[cfg(test)]
mod tests;

use std::time::Duration;

pub(crate) use approval::review::{Review, ReviewItem};
pub(crate) use approval::{Approval, Protected, ProtectedMode, is_approved, only_names_findings};
pub(crate) use coverage::patch_coverage;
pub(crate) use gates::claim::{ClaimReview, ClaimedWork, FlakedTests, review_claim};
pub(crate) use gates::run::{Run, prove};
pub(crate) use gates::stop::{RunSinceBaseline, prove_since};
pub(crate) use node::baseline::{BaselineStanding, FailureAge, KnownBaseline};
pub(crate) use node::leftovers::Leftovers;
pub(crate) use node::retry::{recovered, worth_a_retry};
pub(crate) use options::{Event, Observer, ProofOptions};
pub(crate) use outcome::{
    CommandRecord, NewApiTest, NodeReport, Objection, ProofStep, TestChanges, Verdict,
};
pub(crate) use past::PastProver;
pub(crate) use rules::old_failure::BaselineResult;
pub(crate) use split::{Lister, PartRecord, gap_in_parts};

fn milliseconds(duration: Duration) -> u64 {
    u64::try_from(duration.as_millis()).unwrap_or(u64::MAX)
}
