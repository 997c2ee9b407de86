//! Stops, claims and replays.

use super::sums::suite_of_two_files;
use super::*;
use crate::hook::agent::Agent;

/// Runs the node's own command through `exec`, which records its pass.
fn exec_the_suite(repo: &Repo) {
    let plan: toml::Table = repo.read("proofgate.toml").parse().unwrap();
    repo.run(["exec", "-c", plan["node"]["suite"]["positive"].as_str().unwrap()]).exits(0);
}

#[test]
fn a_stop_is_blocked_once_also_after_a_recorded_pass() {
    let repo = suite_of_two_files(APPROVE);
    let agent = Agent::at_work(&repo);
    repo.write("cart.py", "A = 1\nB = 2\nC = 3\nD = 4\n");
    exec_the_suite(&repo);
    let reason = agent.stop().blocked("[uncovered_change]: cart.py:4");
    assert!(reason.contains("add a test") && !reason.contains("undo"), "{reason}");
    agent.stop().told("cart.py:4");
}

#[test]
fn a_stop_that_runs_related_tests_accuses_nothing() {
    let repo = suite_of_two_files(&format!("hook.scope = 'related'\n{APPROVE}"));
    let agent = Agent::at_work(&repo);
    repo.write("cart.py", "A = 1\nB = 2\nC = 3\n");
    agent.stop().silent();
}

#[test]
fn a_broken_report_leaves_a_stop_verified_unless_it_could_hold_the_change() {
    for settings in ["", APPROVE] {
        let repo = shop(settings);
        let agent = Agent::at_work(repo.write("reports/suite", "?"));
        repo.edit("lib/fee.rb", "n / 10", "n / 5");
        match settings {
            "" => agent.stop().silent(),
            _ => drop(agent.stop().unverified("its coverage report was not used")),
        }
    }
}

#[test]
fn a_claim_is_held_as_the_run_is() {
    let repo = suite_of_two_files(APPROVE);
    repo.write("cart.py", "A = 1\nB = 2\nC = 3\nD = 4\n");
    let digest = repo.json(["run"]).exits(1).value()["accept"].as_str().unwrap().to_owned();
    exec_the_suite(&repo);
    repo.write("../claim.json", repo.run(["claim", "--summary", "Done"]).exits(0).stdout);
    let refused = repo.json(["verify-evidence", "../claim.json"]).exits(1);
    assert_eq!(uncovered(&refused), ["cart.py:4-4"]);
    repo.run(["verify-evidence", "../claim.json", "--accept-protected", &digest]).exits(0);
}

#[test]
fn a_replay_finds_the_lines_under_either_path() {
    for folder in ["$PWD", "."] {
        let report =
            format!("printf 'SF:%s/lib/fee.rb\\nDA:7,0\\nend_of_record\\n' \"{folder}\" >");
        let plan = node("suite", "");
        let (start, rest) = plan.split_once("cp -R").unwrap();
        let repo = shop_with(&format!("{start}{report}{}", rest.split_once("suite\"").unwrap().1));
        repo.commit().git(["checkout", "-q", "-B", "main"]);
        repo.run(["replay"]).says("uncovered_change lib/fee.rb:7: no test runs this line");
    }
}
