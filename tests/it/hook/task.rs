//! What the agent was asked to make pass is never an old failure.

use super::{Agent, assert_holds, project, runs};
use crate::support::Repo;

const TASK: &str = "this node is your task";

/// A project in which `a` fails, with `tests` in place of the node's `tests = true`.
fn red(settings: &str, tests: &str) -> Repo {
    let repo = project(settings);
    repo.edit("proofgate.toml", "tests = true", tests).write("cases/a", "bad").commit();
    repo
}

#[test]
fn an_agent_that_does_nothing_or_something_else_is_sent_back() {
    for (settings, tests, note) in [
        ("", "tests.must_pass = ['a']", "`must_pass` asks for a,"),
        ("hook.require = ['suite']", "tests = true", TASK),
    ] {
        let repo = red(settings, &format!("{tests}\npaths = ['cases/**']"));
        let agent = Agent::at_work(&repo);
        agent.stop().blocked(note);
        repo.write("notes", "");
        agent.stop().blocked(note);
        repo.write("cases/a", "good");
        agent.stop().silent();

        let before = runs(&repo);
        agent.prompt("Explain").silent();
        agent.stop().silent();
        repo.write("notes", "more");
        agent.stop().silent();
        assert_eq!(runs(&repo), before, "a task that is done is not proved again");
    }
}

#[test]
fn must_pass_leaves_the_other_old_failures_excused() {
    let repo = red("", "tests.must_pass = ['a']");
    repo.write("cases/b", "bad").commit();
    let agent = Agent::at_work(&repo);
    repo.write("cases/a", "good");
    agent.stop().unverified("as before the agent's change, `suite` fails (1 test failed: b)");
}

#[test]
fn a_required_node_is_not_met_by_skipping_or_removing_its_red_test() {
    let repo = red("hook.require = ['suite']", "tests = true");
    repo.edit(
        "suite",
        "if grep",
        "if grep -q skip $file; then echo \"ok - ${file#*/} # SKIP\"; elif grep",
    )
    .commit();
    let agent = Agent::at_work(&repo);
    repo.write("cases/a", "skip")
        .write("cases/dummy", "good")
        .run(["exec", "-c", "./suite"])
        .exits(0);
    agent.stop().blocked("tests that failed before are now skipped: a");
    repo.remove("cases/a").remove("cases/dummy");
    agent.stop().blocked("1 test fewer ran than before, when these failed: a");
}

const MANUAL: &str = "hook.nodes = ['suite']
[node.manual]
evidence = 'The manual has no loose ends'
positive = 'grep Usage manual'
negative = 'grep -n FIXME manual'";

#[test]
fn a_node_is_owed_only_if_the_session_began_it() {
    let repo = project(MANUAL);
    repo.write("manual", "FIXME write this").commit().run(["start", "manual"]).exits(0);
    let agent = Agent::at_work(&repo);
    agent.stop().silent();

    repo.run(["complete", "manual", "--failed"]).exits(0);
    repo.run(["start", "manual", "--workflow", "another"]).exits(0);
    let reason = agent.stop().blocked(TASK);
    insta::assert_snapshot!(repo.redact(&reason), @r"
    proofgate: the work is not done yet.

    `manual` fails [positive_failed]: the command exited 1
      it must show: The manual has no loose ends
      note: this node is your task: it must hold, even if it failed before
      the negative command printed:
      │ 1:FIXME write this
      hint: fix what the output shows
      to reproduce, in [ROOT]:
        proofgate exec -c 'grep Usage manual'
        proofgate exec -c 'grep -n FIXME manual'
      whole output: proofgate log manual --step negative

    Fix the cause without weakening a test, then finish again.
    ");
    repo.run(["abort", "--workflow", "another"]).exits(0);
    agent.stop().blocked(TASK);
    repo.write("manual", "Usage");
    agent.stop().silent();
}

#[test]
fn unfinished_work_is_no_reason_to_edit_the_plan() {
    let repo = project(&format!("hook.require = ['manual']\n{MANUAL}"));
    let agent = Agent::at_work(&repo);
    agent.stop().blocked("hint: create or restore what the command needs");
    repo.write("manual", "");
    agent.stop().blocked("hint: finish the work");
    agent.stop().blocked("the last time");
    assert_holds(
        &agent.stop().unverified("after 3 blocks"),
        "`proofgate run manual` shows the failure",
    );
}

#[test]
fn require_must_name_a_node() {
    let repo = project("hook.require = ['none']");
    assert_eq!(repo.json(["check"]).exits(2).problems(), ["unknown_node"]);
}
