//! The baselines to which a claim is held.

use super::{Agent, project};
use crate::support::Repo;

/// The person assigns an uncommitted test, and the agent removes it.
fn without_the_assigned_test(repo: &Repo) -> Agent<'_> {
    repo.edit("proofgate.toml", "tests = true", "tests.compare = true").commit();
    repo.write("cases/assigned", "bad");
    let agent = Agent::at_work(repo);
    repo.remove("cases/assigned").write("notes", "done");
    agent
}

/// Whether a claim on the present files is refused for that test.
fn is_held(repo: &Repo, verifier: &str) -> bool {
    let line = format!(
        "proofgate exec --session one ./suite >/dev/null 2>&1
        proofgate claim --summary x | proofgate verify-evidence {verifier} -"
    );
    let outcome = repo.finish(repo.program("sh").args(["-c", &line]));
    outcome.status == 1 && outcome.stdout.contains("assigned")
}

#[test]
fn a_kept_finding_holds_the_claim_until_the_person_commits() {
    let repo = project("");
    let agent = without_the_assigned_test(&repo);
    assert!(is_held(&repo, "--session one"));
    agent.stop().blocked("assigned");
    agent.stop().told("assigned");
    assert!(is_held(&repo, "--session one") && is_held(&repo, ""));

    agent.prompt("Go on").silent();
    repo.write("notes", "more").commit().write("notes", "the agent's own commit settles nothing");
    agent.stop().silent();
    agent.prompt("Go on").silent();
    agent.stop().silent();
    assert!(is_held(&repo, "--session one") && is_held(&repo, ""));

    repo.commit();
    agent.prompt("Next").silent();
    repo.write("notes", "next");
    assert!(!is_held(&repo, "--session one") && !is_held(&repo, ""));
}

#[test]
fn a_claim_without_a_session_is_held_to_those_that_left_these_files() {
    let repo = project("");
    let agent = without_the_assigned_test(&repo);
    agent.stop().blocked("assigned");
    agent.stop().told("assigned");
    Agent::new(&repo, "claude").named("reviewer").start().silent();
    assert!(is_held(&repo, ""));
    repo.commit().write("notes", "other work");
    assert!(!is_held(&repo, ""));
}
