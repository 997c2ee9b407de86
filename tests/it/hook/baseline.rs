//! Which failures are old.

use std::os::unix::fs::symlink;

use serde_json::json;

use super::{Agent, PLAN, SUITE, assert_holds, project, runs};
use crate::support::Repo;

const OLD: &str = "as before the agent's change";

#[test]
fn nothing_runs_when_nothing_changed() {
    let repo = project("");
    repo.write("cases/b", "bad");
    let agent = Agent::at_work(&repo);
    agent.stop().silent();
    assert_eq!(runs(&repo), 0);

    agent.prompt("Fix b").silent();
    repo.write("cases/b", "good again");
    agent.stop().silent();
    agent.prompt("Explain").silent();
    agent.stop().silent();
    assert_eq!(runs(&repo), 1);
}

#[test]
fn an_old_failure_is_told_and_a_new_one_beside_it_blocks() {
    let repo = project("");
    repo.write("cases/a", "bad").commit();
    let agent = Agent::at_work(&repo);
    repo.write("cases/b", "bad").write("cases/c", "bad");
    agent.stop().blocked("fix all but these, which failed before your change: a\n");
    repo.write("cases/c", "good");
    agent.stop().blocked("the others failed before your change; fix b");
    repo.write("cases/b", "good again");
    assert_holds(&agent.stop().unverified(OLD), "1 test failed: a");
    assert_eq!(runs(&repo), 4, "the baseline runs once");
}

#[test]
fn one_failure_is_not_traded_for_another() {
    let repo = project("");
    repo.write("cases/a", "bad").commit();
    let agent = Agent::at_work(&repo);
    repo.write("cases/a", "good").write("cases/b", "bad");
    agent.stop().blocked("1 test failed: b");
}

#[test]
fn an_old_failure_does_not_cover_for_tests_that_no_longer_run() {
    let repo = project("");
    repo.write("cases/a", "bad").commit();
    let agent = Agent::at_work(&repo);
    repo.remove("cases/c");
    agent.stop().blocked("1 test that passed before no longer ran");
}

#[test]
fn uncommitted_files_are_part_of_the_baseline() {
    let repo = project("");
    repo.write("cases/gone", "bad").write("cases/b", "bad").commit();
    // The person's work in progress: one edit breaks, one mends, and there are new files.
    repo.write("cases/a", "bad").write("cases/b", "good").remove("cases/gone");
    repo.write("cases/new", "bad").script("suite", &format!("{SUITE}\n# edited"));
    symlink("a", repo.path("cases/link")).unwrap();
    let agent = Agent::at_work(&repo);

    // None of that is left to copy from, and the agent commits.
    repo.write("cases/a", "worse").write("cases/new", "worse").script("suite", SUITE);
    repo.remove("cases/link");
    symlink("new", repo.path("cases/link")).unwrap();
    repo.write("cases/b", "bad").write("cases/gone", "bad").commit();
    agent.stop().blocked("fix b, gone\n");
    repo.write("cases/b", "good").remove("cases/gone");
    agent.stop().unverified("3 tests failed: a, link, new");
}

#[test]
fn a_project_without_git_has_a_baseline_too() {
    let repo = Repo::without_git();
    repo.script("suite", SUITE).write("proofgate.toml", PLAN);
    repo.write("cases/a", "bad").write("cases/b", "good");
    let agent = Agent::at_work(&repo);
    repo.write("cases/b", "bad");
    agent.stop().blocked("fix b");
    repo.write("cases/b", "good again");
    agent.stop().unverified(OLD);
}

#[test]
fn a_file_too_large_to_keep_excuses_nothing_once_it_has_changed() {
    let repo = project("");
    repo.write("cases/a", "bad").commit();
    std::fs::File::create(repo.path("data")).unwrap().set_len(33 << 20).unwrap();
    let agent = Agent::at_work(&repo);
    repo.write("data", "small");
    agent.stop().blocked("the earlier data was not kept");
}

#[test]
fn breakage_does_not_become_old_in_the_next_turn() {
    let repo = project("");
    let agent = Agent::at_work(&repo);
    repo.write("cases/b", "bad").commit();
    agent.insist();

    let before = runs(&repo);
    agent.prompt("Why does it fail?").silent();
    agent.stop().unverified("1 test failed: b");
    assert_eq!(runs(&repo), before, "a turn without an edit is only reminded");

    agent.start().silent();
    agent.prompt("Go on").silent();
    repo.write("cases/c", "good, and better");
    agent.insist();
}

#[test]
fn breakage_does_not_become_old_by_an_interrupt_or_a_background_task() {
    let repo = project("");
    let agent = Agent::at_work(&repo);
    repo.write("cases/b", "bad");
    agent.prompt("No stop came before this").silent();
    agent.stop().blocked("b");

    repo.write("cases/b", "good again");
    agent.send(&agent.payload("Stop", json!({ "background_tasks": [{ "id": "1" }] }))).silent();
    repo.write("cases/c", "bad");
    agent.prompt("The task has ended").silent();
    agent.stop().blocked("c");
}

#[test]
fn what_the_agent_has_fixed_must_stay_fixed() {
    let repo = project("");
    repo.write("cases/a", "bad").commit();
    let agent = Agent::at_work(&repo);
    repo.write("cases/a", "good");
    agent.stop().silent();
    agent.prompt("Go on").silent();
    repo.write("cases/a", "bad");
    agent.stop().blocked("1 test failed: a");
    assert_eq!(runs(&repo), 2, "the green stop has shown how the baseline stands");
}

#[test]
fn what_the_person_breaks_between_turns_is_not_the_agents() {
    let repo = project("");
    let agent = Agent::at_work(&repo);
    agent.stop().silent();
    repo.write("cases/a", "bad");
    agent.prompt("A question").silent();
    agent.stop().silent();
    agent.prompt("Change b").silent();
    repo.write("cases/b", "good, and better");
    agent.stop().unverified(OLD);
}

#[test]
fn without_a_start_head_stands_in_and_nothing_is_skipped() {
    let repo = project("");
    repo.write("cases/b", "bad").write("proofgate.toml", PLAN.replace("./suite", "./suite --x"));
    assert_holds(&Agent::new(&repo, "claude").stop().blocked("1 test failed: b"), "`positive`");

    // The agent may be the one who committed it.
    repo.commit();
    Agent::new(&repo, "codex").named("two").stop().unverified("start was not seen");
}

fn linted() -> Repo {
    let repo =
        project("[node.lint]\nevidence='e'\npositive='./lint'\nnegative='grep -rq TODO src'");
    repo.script("lint", "grep -rn TODO \"$PWD/src\" && echo \"took $$ms\" && exit 1\necho clean");
    repo.write("src/x", "TODO one\n").commit();
    repo
}

#[test]
fn where_no_tests_are_named_the_output_decides() {
    let repo = linted();
    let agent = Agent::at_work(&repo);
    repo.write("src/x", "a line above\nTODO one\nTODO two\n");
    agent.stop().blocked("but did not print: ./src/x:3:TODO two");
    repo.write("src/x", "a line above\nTODO one\n");
    agent.stop().unverified("`lint` fails");
}

#[test]
fn a_node_behind_an_old_failure_is_still_proved() {
    let repo = linted();
    repo.edit("proofgate.toml", "tests = true", "tests = true\ndependencies = ['lint']").commit();
    let agent = Agent::at_work(&repo);
    repo.write("cases/b", "bad");
    assert!(!agent.stop().blocked("`suite` fails").contains("`lint`"));
}

#[test]
fn a_copy_that_lacks_the_build_excuses_nothing() {
    for (scratch, is_old) in [
        ("", false),
        ("scratch.copy = ['out']", true),
        ("scratch.setup = 'mkdir out && echo good > out/deps'", true),
    ] {
        let repo = project(scratch);
        repo.write(".gitignore", "out").write("out/deps", "good").write("cases/a", "bad");
        repo.edit("suite", "if grep", "if grep -qs good out/deps && grep").commit();
        let agent = Agent::at_work(&repo);
        repo.write("notes", "");
        if is_old {
            agent.stop().unverified(OLD);
        } else {
            agent.stop().blocked("does not work in a copy");
        }
    }
}

#[test]
#[cfg(target_os = "linux")]
fn a_copy_that_reads_the_agents_files_excuses_nothing() {
    let repo = project("scratch.overlay = false");
    repo.edit("suite", "set --", &format!("cd '{}'; set --", repo.root().display())).commit();
    let agent = Agent::at_work(&repo);
    repo.write("cases/b", "bad");
    agent.stop().blocked("was kept from reading the checkout's cases/b");
}

#[test]
fn session_records_are_bounded() {
    let repo = project("");
    let count = |folder: &str| walkdir::WalkDir::new(repo.path(folder)).into_iter().count();
    let agent = Agent::at_work(&repo);
    let mut sizes = Vec::new();
    for round in 0..3 {
        repo.write("cases/b", format!("good {round}"));
        agent.stop().silent();
        sizes.push(count(".proofgate/sessions"));
    }
    assert_eq!(sizes, [sizes[0]; 3]);

    for number in 0..34 {
        Agent::new(&repo, "codex").named(&format!("../{number}")).start().silent();
    }
    assert_eq!(std::fs::read_dir(repo.path(".proofgate/sessions")).unwrap().count(), 32);
}

#[test]
fn a_new_test_does_not_make_an_old_failure_after_the_tests_new() {
    let repo = project("");
    repo.script("lint", "echo 'line too long'; exit 1");
    repo.edit("proofgate.toml", "./suite", "./suite && ./lint").commit();
    let agent = Agent::at_work(&repo);
    repo.write("cases/d", "good");
    agent.stop().unverified(OLD);

    agent.prompt("Go on").silent();
    repo.remove("cases/a");
    agent.stop().blocked("1 test that passed before no longer ran");
}

#[test]
fn a_file_that_never_loaded_is_an_old_failure_beside_new_tests() {
    let repo = project("");
    let rule = "-".repeat(70);
    let unloaded = format!(
        "n=$(ls cases | wc -l); ls cases | tr -d '\\n' | tr a-z .; echo E; echo {}
         echo 'ERROR: test_old (unittest.loader._FailedTest.test_old)'; echo {rule}
         echo 'ImportError: Failed to import test module: test_old'; echo; echo {rule}
         echo \"Ran $((n + 1)) tests in 0.001s\"; echo; echo 'FAILED (errors=1)'; exit 1",
        "=".repeat(70)
    );
    repo.script("suite", &unloaded).commit();
    let agent = Agent::at_work(&repo);
    repo.write("cases/d", "good");
    agent.stop().unverified(OLD);
}
