//! The stop gate, driven by payloads in each host's shape.

pub mod agent;
mod agreement;
mod assignment;
mod baseline;
mod causes;
mod claims;
mod earlier_release;
mod hosts;
mod install;
mod notices;
mod probes;
mod recorded;
mod related;
mod release;
mod repeats;
mod rules;
mod scope;
mod subagents;
mod successors;
mod task;
mod work_trees;

use crate::support::Repo;
use agent::{Agent, HOSTS};

/// One test for each file in `cases`, which passes if the file says so. Each run is counted.
const SUITE: &str = r#"echo run >> "$HOME/../tmp/runs"
set -- cases/*
echo "1..$#"
for file; do
    if grep -q good "$file"; then echo "ok - ${file#*/}"; else echo "not ok - ${file#*/}"; fi
done"#;

const PLAN: &str = r#"
[node.suite]
evidence = "Every case is good"
positive = "./suite"
tests = true
"#;

/// A green project, committed. `settings` go before its plan's node.
pub fn project(settings: &str) -> Repo {
    let repo = Repo::new();
    repo.script("suite", SUITE).write("proofgate.toml", format!("{settings}\n{PLAN}"));
    repo.write("cases/a", "good").write("cases/b", "good").write("cases/c", "good").commit();
    repo
}

/// How often the suite has run, in the root or in a copy.
pub fn runs(repo: &Repo) -> usize {
    std::fs::read_to_string(repo.path("../tmp/runs")).map_or(0, |runs| runs.lines().count())
}

#[track_caller]
fn assert_holds(text: &str, part: &str) {
    assert!(text.contains(part), "no {part:?} in\n{text}");
}
