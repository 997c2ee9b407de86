//! Tests through the real binary, with real processes, files and git.

#![allow(clippy::unwrap_used, reason = "a test fails by panicking")]

mod ci;
mod copies;
mod coverage;
mod drift;
mod evidence;
mod gate;
mod hook;
mod hosts;
mod init;
mod isolation;
mod manual;
mod probe;
mod replay;
mod results;
mod review;
mod robustness;
mod runner;
mod support;
mod systems;
mod trace;
mod trust;
mod workflow;
