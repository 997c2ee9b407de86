//! A stop on files that were judged already runs nothing, unless something else can change the answer.

use super::{Agent, assert_holds, project, runs};
use crate::support::Repo;

const NOTHING_RAN: &str = "so nothing ran again";

#[test]
fn a_block_is_repeated_and_ends_without_a_run() {
    let repo = project("");
    let agent = Agent::at_work(&repo);
    repo.write("cases/b", "bad");
    let first = agent.stop().blocked("1 test failed: b");
    let before = runs(&repo);
    let second = agent.stop().blocked(NOTHING_RAN);
    assert_holds(&second, first.split("\n\nFix the cause").next().unwrap());
    agent.stop().blocked("This is the last time");
    agent.stop().unverified("after 3 blocks");
    assert_eq!(runs(&repo), before);
}

#[test]
fn a_kept_finding_is_told_without_a_run() {
    let repo = project("");
    repo.edit("proofgate.toml", "tests = true", "tests.compare = true").commit();
    let agent = Agent::at_work(&repo);
    repo.remove("cases/c");
    agent.stop().blocked("c is gone");
    let before = runs(&repo);
    agent.stop().told("the tests pass, and the review found");
    agent.stop().silent();
    assert_eq!(runs(&repo), before);
}

#[test]
fn what_may_mend_a_failure_has_the_proofs_run_again() {
    type Mend = fn(&Repo, &Agent);
    let mends: [(&str, Mend); 4] = [
        ("test -e deps/tool", |repo, _| _ = repo.write("deps/tool", "")),
        ("git diff --quiet", |repo, _| _ = repo.commit()),
        ("test -e ../home/up", |repo, _| {
            drop(repo.write("../home/up", "").run(["exec", "-c", "./suite"]))
        }),
        ("test -e ../home/up", |repo, agent| {
            repo.write("../home/up", "");
            agent.prompt("I have started it").silent();
        }),
    ];
    for (need, mend) in mends {
        let repo = project("");
        repo.write(".gitignore", "deps").write("deps/other", "").commit();
        let agent = Agent::at_work(&repo);
        repo.edit("suite", "if grep", &format!("if {need} && grep"));
        agent.stop().blocked("3 tests failed");
        agent.stop().blocked(NOTHING_RAN);
        mend(&repo, &agent);
        agent.stop().silent();
    }
}

#[test]
fn a_failure_on_a_full_disk_is_not_remembered() {
    let repo = project("");
    let agent = Agent::at_work(&repo);
    let full = "test -e ../home/full && echo 'write: No space left on device' && exit 1\nset --";
    repo.write("../home/full", "").edit("suite", "set --", full);
    agent.stop().blocked("No space left");
    repo.remove("../home/full");
    agent.stop().silent();
}
