//! The three entry points. Each takes its outcomes from `delta`, and they differ only in policy.

pub(super) mod claim;
pub(super) mod run;
pub(super) mod stop;
