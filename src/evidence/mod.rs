//! Whether an agent's claim is true: its files are what it says, and its tests passed on them.
//!
//! `execution` runs a command and `ledger` keeps the record, also of a `plan_run`. `claim`
//! is what an agent hands in and `draft` writes an honest one. `verify` holds it to `files`, `pass`,
//! `failures` and `stale_execution`.

mod claim;
mod command;
mod draft;
mod execution;
mod failures;
mod files;
mod last_stop;
mod ledger;
mod listener;
mod own_files;
mod pass;
mod plan_run;
mod receipt;
mod replayed_output;
mod secrets;
mod side_effects;
mod stale_execution;
mod traceback;
mod verify;

pub(crate) use claim::{ChangedTest, Claim, Mode, Submitted};
pub(crate) use command::CommandLine;
pub(crate) use draft::Draft;
pub(crate) use execution::{Execution, Executor, SessionId};
pub(crate) use files::SealedFile;
pub(crate) use last_stop::LastStop;
pub(crate) use ledger::{ExecutionId, Ledger, LedgerEntry};
pub(crate) use own_files::claim_files;
pub(crate) use plan_run::record_run;
pub(crate) use receipt::{CitedRun, ClaimPredicate};
pub(crate) use verify::{ClaimVerdict, Verifier};
