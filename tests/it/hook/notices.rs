//! A notice reaches the person, also where the host shows none at a stop.

use serde_json::json;

use super::{Agent, project};
use crate::support::{Outcome, Repo};

fn comparing() -> Repo {
    let repo = project("");
    repo.edit("proofgate.toml", "tests = true", "tests.compare = true").commit();
    repo
}

fn end(repo: &Repo, agent: &Agent, is_attended: bool) -> Outcome {
    let mut command = repo.command(["hook", "run", "claude"]);
    command.env("CLAUDE_CODE_SESSION_ATTENDED", if is_attended { "1" } else { "0" });
    repo.feed(command, agent.payload("SessionEnd", json!({ "reason": "other" })).to_string())
}

#[test]
fn a_headless_run_hears_at_its_end_what_the_agent_kept() {
    let repo = comparing();
    let agent = Agent::at_work(&repo);
    repo.remove("cases/c");
    agent.stop().blocked("c is gone");
    agent.stop().told("c is gone");
    assert_eq!(end(&repo, &agent, true).exits(0).stderr, "");
    end(&repo, &agent, false).exits(1).says("c is gone");
}

#[test]
fn a_session_that_ends_in_a_turn_is_not_verified() {
    let repo = project("");
    let agent = Agent::at_work(&repo);
    end(&repo, &agent, false).exits(0);
    repo.write("cases/b", "bad");
    end(&repo, &agent, false).exits(1).says("changes that no stop has checked");
    agent.stop().blocked("b");
    end(&repo, &agent, false).exits(1).says("last stop was blocked, since `suite` fails");
    repo.write("cases/b", "good again");
    agent.stop().silent();
    end(&repo, &agent, false).exits(0);
}

#[test]
fn status_shows_what_codex_may_not_until_the_person_commits() {
    let repo = comparing();
    let agent = Agent::new(&repo, "codex");
    agent.start().silent();
    repo.remove("cases/c");
    agent.stop().blocked("c is gone");
    agent.stop().told("c is gone");
    agent.prompt("Go on").silent();
    repo.write("cases/b", "bad");
    agent.insist();
    repo.run(["status"]).exits(0).says("c is gone").says("not verified: after 3 blocks");

    repo.write("cases/b", "good again");
    agent.stop().silent();
    let notices = || repo.json(["status"]).exits(0).value()["notices"].clone();
    assert_eq!(notices().as_array().unwrap().len(), 1);
    repo.commit();
    agent.prompt("Next").silent();
    assert!(notices().is_null());
}

#[test]
fn a_second_hook_does_not_take_the_first_ones_question_for_answered() {
    let repo = comparing();
    let agent = Agent::new(&repo, "cursor");
    agent.start().silent();
    repo.remove("cases/c");
    let through_claude = || agent.read(agent.call("claude", agent.stop_payload().to_string()));
    agent.stop().blocked("c is gone");
    through_claude().blocked("c is gone");
    agent.stop().told("c is gone");
    through_claude().silent();
}
