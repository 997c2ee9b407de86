//! What a subagent breaks never becomes the baseline.

use serde_json::json;

use super::agent::Answer;
use super::{Agent, project, runs};
use crate::support::Repo;

const JOB: &str = ".claude/worktrees/job";

fn child(agent: &Agent, event: &str, id: &str) -> Answer {
    agent.send(&agent.payload(event, json!({ "agent_id": id, "agent_type": "general-purpose" })))
}

/// The same session, as its events come from a subagent's own work tree.
fn in_its_work_tree(repo: &Repo) -> Agent<'_> {
    repo.git(["worktree", "add", "-q", JOB]);
    let mut agent = Agent::new(repo, "claude");
    agent.cwd = repo.path(JOB);
    agent
}

#[test]
fn a_subagent_is_blocked_for_its_own_work_tree_alone() {
    for sends_a_start in [true, false] {
        let repo = project("");
        let parent = Agent::at_work(&repo);
        repo.write("cases/a", "half done");
        let subagent = in_its_work_tree(&repo);
        if sends_a_start {
            child(&subagent, "SubagentStart", "c").silent();
        }
        repo.write(format!("{JOB}/cases/b"), "bad").git(["-C", JOB, "commit", "-qam", "work"]);
        assert!(
            !child(&subagent, "SubagentStop", "c")
                .blocked("1 test failed: b")
                .contains("failed: a")
        );

        repo.write("cases/a", "good");
        parent.stop().blocked(&format!("{JOB}:"));
    }
}

#[test]
fn what_a_subagent_keeps_is_told_at_the_parents_stop() {
    let repo = project("");
    repo.edit("proofgate.toml", "tests = true", "tests.compare = true").commit();
    let parent = Agent::at_work(&repo);
    let subagent = in_its_work_tree(&repo);
    child(&subagent, "SubagentStart", "c").silent();
    repo.remove(&format!("{JOB}/cases/c"));
    child(&subagent, "SubagentStop", "c").blocked("c is gone");
    child(&subagent, "SubagentStop", "c").silent();
    repo.run(["status"]).exits(0).says("c is gone");
    parent.stop().told(&format!("{JOB}, the tests pass"));
    parent.stop().silent();
}

#[test]
fn a_subagent_does_not_owe_its_parents_task() {
    let repo = project("hook.require = ['suite']");
    repo.write("cases/a", "bad").commit();
    let parent = Agent::at_work(&repo);
    let subagent = in_its_work_tree(&repo);
    child(&subagent, "SubagentStart", "c").silent();
    child(&subagent, "SubagentStop", "c").silent();
    assert_eq!(parent.stop().blocked("1 test failed: a").matches("is your task").count(), 1);
}

#[test]
fn a_subagent_is_not_blamed_for_its_parents_edits() {
    let repo = project("");
    let agent = Agent::at_work(&repo);
    repo.write("cases/a", "half done");
    child(&agent, "SubagentStart", "c").silent();
    child(&agent, "SubagentStop", "c").silent();
    assert_eq!(runs(&repo), 0);
    agent.stop().blocked("1 test failed: a");
}

#[test]
fn the_last_subagent_to_outlive_the_turn_is_proved() {
    let repo = project("");
    let agent = Agent::at_work(&repo);
    child(&agent, "SubagentStart", "c").silent();
    child(&agent, "SubagentStart", "d").silent();
    agent.stop().silent();
    repo.write("cases/b", "bad");
    child(&agent, "SubagentStop", "c").silent();
    child(&agent, "SubagentStop", "d").blocked("1 test failed: b");
}

#[test]
fn a_prompt_does_not_take_a_running_subagents_edit_for_the_persons() {
    let repo = project("");
    let agent = Agent::at_work(&repo);
    child(&agent, "SubagentStart", "c").silent();
    agent.stop().silent();
    repo.write("cases/b", "bad");
    agent.prompt("How far is it?").silent();
    agent.stop().blocked("1 test failed: b");
}

#[test]
fn a_hosts_notification_is_no_prompt_of_the_persons() {
    let repo = project("");
    let agent = Agent::new(&repo, "copilot");
    agent.start().silent();
    agent.stop().silent();
    repo.write("cases/b", "bad");
    agent.prompt("<system_notification>\nThe agent has finished.").silent();
    agent.stop().blocked("1 test failed: b");
}
