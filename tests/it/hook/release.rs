//! The ways in which an agent may stop with its work not verified.

use std::fs;

use super::{Agent, HOSTS, PLAN, project};
use crate::support::{Repo, eventually};

#[test]
fn a_prompt_of_the_persons_starts_the_count_anew() {
    let repo = project("");
    let agent = Agent::at_work(&repo);
    repo.write("cases/b", "bad");
    assert!(!agent.stop().blocked("").contains("last time"));
    agent.stop().blocked("");
    agent.stop().blocked("This is the last time");
    agent.prompt("Try another way").silent();
    agent.insist();
}

#[test]
fn past_the_budget() {
    let repo = project("hook.budget = '1s'");
    let agent = Agent::at_work(&repo);
    repo.script("suite", "sleep 600");
    agent.stop().unverified("the budget of 1s ran out before the end of suite");
}

#[test]
fn a_nodes_own_timeout_is_a_failure() {
    let repo = project("timeout = '2s'");
    let agent = Agent::at_work(&repo);
    repo.script("suite", "sleep 600");
    agent.stop().blocked("[timeout]");
}

#[test]
fn when_someone_else_edits_during_the_run() {
    let repo = project("");
    let agent = Agent::at_work(&repo);
    let wait = r#"touch "$HOME/began"; until test -e "$HOME/edited"; do sleep 0.05; done; set --"#;
    repo.edit("suite", "set --", wait);
    std::thread::scope(|scope| {
        scope.spawn(|| {
            eventually("the suite began", || repo.path("../home/began").exists());
            repo.write("cases/b", "bad").write("../home/edited", "");
        });
        agent.stop().unverified("while the commands ran, cases/b was changed");
    });
    agent.stop().blocked("1 test failed: b");
}

#[test]
fn what_the_proofs_may_write_is_no_disturbance_and_no_new_work() {
    let repo = project("may_change = ['stamp']");
    repo.write("stamp", "").edit("suite", "set --", "echo x >> stamp; set --").commit();
    let agent = Agent::at_work(&repo);
    repo.write("cases/b", "good, and better");
    agent.stop().silent();
    agent.stop().silent();
    assert_eq!(super::runs(&repo), 1);
}

#[test]
fn on_a_payload_that_cannot_be_read() {
    let repo = project("");
    let deep = format!("{{\"cwd\":{}", "[".repeat(100_000));
    let inputs: [&[u8]; 7] =
        [b"", b"[]", b"{}", b"{\"cwd\":", b"{\"session_id\":7}", b"{\xff}", deep.as_bytes()];
    for host in HOSTS {
        let agent = Agent::new(&repo, host);
        for input in inputs {
            agent.read(agent.call(host, input)).unverified("");
        }
    }
}

#[test]
fn a_usage_error_is_not_the_blocking_status() {
    let repo = project("");
    for arguments in [
        "hook",
        "hook run",
        "hook claude",
        "hook run emacs",
        "hook run claude --bogus",
        "--json hook run",
        "-C missing hook run claude",
    ] {
        repo.run(arguments.split(' ')).exits(1);
    }
    repo.run(["hook", "install", "emacs"]).exits(2);
    repo.run(["run", "hook"]).exits(2);
}

#[test]
fn on_a_store_that_cannot_be_used() {
    let repo = project("");
    repo.write(".proofgate", "a file");
    Agent::new(&repo, "claude").stop().unverified(".proofgate");
}

#[test]
fn a_damaged_record_is_a_start_that_was_not_seen() {
    let repo = project("");
    let agent = Agent::at_work(&repo);
    let session = fs::read_dir(repo.path(".proofgate/sessions")).unwrap().next().unwrap().unwrap();
    fs::write(session.path().join("record.json"), "{\"base").unwrap();
    repo.write("cases/b", "bad");
    agent.stop().blocked("1 test failed: b");
}

#[test]
fn without_a_plan_that_loads() {
    let repo = Repo::new();
    let agent = Agent::at_work(&repo);
    agent.stop().unverified("there is no plan");
    assert!(!repo.path(".proofgate").exists());
    repo.write("proofgate.toml", PLAN.replace("tests", "tets"));
    agent.stop().unverified("proofgate.toml:2:7: node `suite`");
}
