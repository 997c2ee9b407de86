//! When a run through `proofgate exec` spares the hook its own.

use super::{Agent, project, runs};

const EXEC: [&str; 3] = ["exec", "-c", "./suite"];

#[test]
fn the_command_in_the_reason_reproduces_the_failure_and_its_pass_counts() {
    let repo = project("");
    repo.edit("proofgate.toml", "./suite", "./suite 'a b' $PROOFGATE_REPORT").commit();
    let agent = Agent::at_work(&repo);
    repo.write("cases/b", "bad");
    let reason = agent.stop().blocked("");
    let command = reason.lines().find(|line| line.contains("proofgate exec")).unwrap();
    let reproduce = || repo.finish(repo.program("sh").args(["-c", command]));

    // The suite exits 0 whatever happens.
    reproduce().exits(0).says("not ok - b");
    agent.stop().blocked("1 test failed: b");

    repo.write("cases/b", "good again");
    reproduce().exits(0);
    let before = runs(&repo);
    agent.stop().silent();
    assert_eq!(runs(&repo), before);
}

#[test]
fn a_pass_from_before_the_last_edit_does_not_count() {
    let repo = project("");
    let agent = Agent::at_work(&repo);
    repo.run(EXEC).exits(0);
    repo.write("cases/b", "bad");
    agent.stop().blocked("1 test failed: b");
}

#[test]
fn a_pass_does_not_count_for_what_it_cannot_show() {
    for (keys, reason) in [
        ("tests.min = 3", "`min` is 3"),
        ("tests.must_pass = ['c']", "`must_pass`"),
        ("tests = true\nnegative = 'test ! -e cases/c'", "`negative` found the failure"),
    ] {
        let repo = project("");
        repo.edit("proofgate.toml", "tests = true", keys).commit();
        let agent = Agent::at_work(&repo);
        repo.remove("cases/c").run(EXEC).exits(0);
        agent.stop().blocked(reason);
    }
}

#[test]
fn a_node_with_variables_of_its_own_runs_again() {
    let repo = project("env.set.STRICT = 'yes'");
    let agent = Agent::at_work(&repo);
    repo.edit("suite", "set --", "test -z \"$STRICT\" || exit 9; set --").run(EXEC).exits(0);
    agent.stop().blocked("proofgate run suite");
}

#[test]
fn writing_a_claim_does_not_run_the_suite_again() {
    let repo = project("");
    let agent = Agent::at_work(&repo);
    let claim = |summary: &str| {
        let line = format!("proofgate claim --summary '{summary}' > claim.json");
        repo.finish(repo.program("sh").args(["-c", &line])).exits(0);
    };
    claim("Too early");
    repo.write("cases/b", "good, and better").run(EXEC).exits(0);
    claim("Done");
    agent.stop().silent();
    agent.prompt("Say more").silent();
    claim("Done, and well");
    agent.stop().silent();
    assert_eq!(runs(&repo), 1);

    repo.write("claim.json", r#"{"source_files": [], "setting": 1}"#);
    agent.stop().silent();
    assert_eq!(runs(&repo), 2, "only a claim is passed over");
}
