//! What it takes to work in each agent host: its approvals, its folders, its shells and its plugins.

mod approvals;
#[cfg(target_os = "linux")]
mod live;
mod plugins;
mod shells;
mod subfolders;

use serde_json::Value;

use crate::hook::agent::{Agent, Answer};
use crate::support::Repo;

/// Runs a handler's `command` in the root, as a host does.
fn call(repo: &Repo, agent: &Agent, command: &Value, payload: &Value) -> Answer {
    let mut shell = repo.program("sh");
    shell.args(["-c", command.as_str().unwrap()]);
    agent.read(repo.feed(shell, payload.to_string()))
}
