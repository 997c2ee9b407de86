//! `run`, `check`, `log`, `tree` and `generate`.

mod base_name;
mod builds;
mod checkouts;
mod compare;
mod conftest;

mod flaky;
mod focus;
mod generate;
mod heads_code;
mod long_lists;
mod output;
mod parts;
mod plans;
mod protected;
mod receipts;
mod red;
mod reports;
mod schedule;
mod scratch;
mod stored_results;
mod subfolder;
mod submodules;
mod suites;
mod target;
mod temp;
mod tree;
mod uncompared;
mod verdicts;

use crate::support::{Outcome, Repo};

/// A node that is proved in any folder.
fn good(id: &str) -> String {
    node(id, "ls -d .", "test -e absent")
}

/// A node that is refuted in any folder.
fn bad(id: &str) -> String {
    node(id, "ls absent", "test ! -e absent")
}

fn node(id: &str, positive: &str, negative: &str) -> String {
    format!(
        "[node.{id}]\nevidence = 'It holds'\npositive = '''{positive} '''\nnegative = '''{negative} '''\n"
    )
}

/// A node that runs the suite of `fixtures/calc`, with more keys.
fn suite(id: &str, keys: &str) -> String {
    format!("[node.{id}]\nevidence = 'The tests pass'\npositive = 'sh run-tests.sh'\n{keys}\n")
}

/// `fixtures/calc`, in which `half` is wrong and untested, with `plan` on `main` and a branch to work on.
fn calc(plan: &str) -> Repo {
    let repo = Repo::copy_of("calc");
    repo.write("proofgate.toml", plan).commit().branch("work");
    repo
}

const HALF_TEST: &str = "test_halves() { [ \"$(half 6)\" = 3 ]; }\n";

/// Mends `half`, and adds the test that needs it.
fn fix_half(repo: &Repo) -> &Repo {
    repo.edit("calc.sh", "/ 3", "/ 2").write("tests/half.sh", HALF_TEST)
}

fn append<'a>(repo: &'a Repo, path: &str, text: &str) -> &'a Repo {
    repo.write(path, repo.read(path) + text)
}

/// Commits everything, and makes that the base.
fn land(repo: &Repo) -> &Repo {
    repo.commit().git(["branch", "-f", "main"]);
    repo
}

fn against_main(repo: &Repo) -> Outcome {
    repo.json(["run", "--base", "main"])
}

/// The steps that ran for a node.
fn steps(outcome: &Outcome, id: &str) -> Vec<String> {
    let commands = outcome.node(id)["commands"].as_array().cloned().unwrap_or_default();
    commands.iter().map(|command| command["step"].as_str().unwrap().to_owned()).collect()
}

fn ids(outcome: &Outcome) -> Vec<String> {
    let nodes = outcome.value()["nodes"].as_array().unwrap().clone();
    nodes.iter().map(|node| node["id"].as_str().unwrap().to_owned()).collect()
}
