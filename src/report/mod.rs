//! The only code that prints: terminal, JSON, JUnit, Markdown and SARIF.

pub(crate) mod clean;
mod console;
pub(crate) mod drift;
pub(crate) mod escape;
pub(crate) mod evidence;
pub(crate) mod explain;
pub(crate) mod hook;
pub(crate) mod init;
pub(crate) mod log;
mod page;
pub(crate) mod plan;
pub(crate) mod replay;
pub(crate) mod review;
pub(crate) mod run;
pub(crate) mod trace;
pub(crate) mod tree;
pub(crate) mod trust;
pub(crate) mod workflow;

pub(crate) use console::{Console, Report};
pub(crate) use page::{Page, Tone};
