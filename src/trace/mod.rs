//! Checks the order of an agent's calls.
//!
//! A reader (`capture`, `transcript`) turns its source into `Call`s. `rules` loads a rule file,
//! whether a user's or one from `builtin`, and `engine` decides it in three-valued logic.

mod builtin;
mod call;
mod capture;
mod engine;
mod files;
mod outcome;
mod rules;
mod timeline;
pub(crate) mod transcript;
mod truth;

pub(crate) use call::TraceSource;
pub(crate) use capture::{AuditLog, Capture};
pub(crate) use outcome::{CheckOutcome, TraceOutcome, TraceSubject, TraceVerdict, Violation};
pub(crate) use rules::{Parameters, Rules};
pub(crate) use timeline::{CallEnding, TimelineStep};
pub(crate) use truth::Truth;

#[derive(Debug, Clone, Copy, Default)]
pub(crate) struct Options {
    /// Each reader has its own default.
    pub(crate) max_calls: Option<usize>,
    pub(crate) timeline: bool,
}

/// Each `reason` for which a trace can be unavailable under the built-in rules, with its meaning.
pub(crate) fn reasons() -> impl Iterator<Item = (&'static str, &'static str)> {
    let others = [
        ("transcript_limit", "the transcript has more calls than `--max-calls` allows"),
        ("unsupported_case_command", "the agent did something that the case's rules cannot judge"),
        (TraceVerdict::UNDECIDED, "no check failed, but the trace does not decide them all"),
    ];
    capture::REASONS.iter().copied().chain(others)
}
