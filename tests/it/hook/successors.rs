//! A session that goes on under a new id, and a new one on what the last has left.

use serde_json::json;

use super::agent::Answer;
use super::{Agent, project};
use crate::support::Repo;

fn successor<'a>(repo: &'a Repo, source: &str) -> (Agent<'a>, Answer) {
    let agent = Agent::new(repo, "claude").named("two");
    let answer = agent.send(&agent.payload("SessionStart", json!({ "source": source })));
    (agent, answer)
}

#[test]
fn breakage_outlasts_a_clear_and_a_fork() {
    for source in ["clear", "fork", "resume"] {
        for was_blocked in [true, false] {
            let repo = project("");
            repo.write("cases/a", "bad, and not committed");
            let first = Agent::at_work(&repo);
            repo.write("cases/a", "worse").write("cases/b", "bad");
            if was_blocked {
                first.stop().blocked("fix b");
            }
            let (second, answer) = successor(&repo, source);
            answer.silent();
            second.prompt("Go on").silent();
            second.stop().blocked("the others failed before your change; fix b");
        }
    }
}

#[test]
fn the_persons_edit_before_a_clear_is_not_the_agents() {
    let repo = project("");
    Agent::at_work(&repo).stop().silent();
    repo.write("cases/b", "bad");
    let (second, _) = successor(&repo, "clear");
    second.prompt("Explain").silent();
    second.stop().silent();
}

#[test]
fn a_clear_continues_the_session_that_ended() {
    let repo = project("");
    let first = Agent::at_work(&repo);
    repo.write("cases/b", "bad");
    Agent::new(&repo, "claude").named("bystander").start().silent();
    first.send(&first.payload("SessionEnd", json!({ "reason": "clear" }))).silent();
    successor(&repo, "clear").0.stop().blocked("1 test failed: b");
}

#[test]
fn a_work_tree_that_was_left_broken_outlasts_a_clear() {
    let repo = project("");
    let mut first = Agent::at_work(&repo);
    repo.git(["worktree", "add", "-q", "../job"]);
    first.cwd = repo.path("../job");
    repo.write("../job/cases/b", "bad");
    first.stop().blocked("1 test failed: b");
    successor(&repo, "clear").0.stop().blocked("1 test failed: b");
}

#[test]
fn a_new_session_is_told_what_it_starts_from() {
    let repo = project("");
    let first = Agent::at_work(&repo);
    repo.write("cases/b", "bad");
    first.insist();
    let (second, answer) = successor(&repo, "startup");
    answer.unverified("what the last one left: after 3 blocks, `suite` fails");
    second.stop().silent();
}
