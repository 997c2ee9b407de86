//! The order of nodes, `-j` and `--fail-fast`.

use super::{against_main, append, bad, good, ids, node};
use crate::support::Repo;

#[test]
fn dependencies_run_first_then_the_bases_nodes_then_by_id() {
    let repo = Repo::with_plan(&(good("m") + "dependencies = ['z']\n" + &good("z") + &good("n")));
    append(repo.branch("work"), "proofgate.toml", &(good("b") + &good("a")));
    assert_eq!(ids(&against_main(&repo).exits(0)), ["n", "z", "m", "a", "b"]);
}

#[test]
fn naming_a_node_brings_its_dependencies_and_no_proved_receipt() {
    let repo = Repo::with_plan(&(good("a") + &good("b") + "dependencies = ['a']\n" + &bad("c")));
    assert_eq!(ids(&repo.json(["run", "b"]).exits(0)), ["a", "b"]);
    assert_eq!(repo.read_json(&repo.receipts()[0])["predicateType"], "urn:proofgate:report:v1");
    repo.run(["run", "b"]).says("1 other node did not run");
}

/// Two nodes that can only end together.
fn meeting() -> String {
    let waits = |own: &str, other: &str| {
        let positive =
            format!("touch ../{own}; until ls ../{other} 2>/dev/null; do sleep 0.01; done; ls");
        node(own, &positive, "test -e absent")
    };
    waits("a", "b") + &waits("b", "a")
}

#[test]
fn nodes_run_at_once_when_asked() {
    Repo::with_plan(&meeting()).run(["run", "-j", "2"]).exits(0);
    Repo::with_plan(&format!("jobs = 2\n{}", meeting())).run(["run"]).exits(0);
}

#[test]
fn nodes_run_one_at_a_time_otherwise() {
    let alone =
        |id| node(id, "mkdir ../turn && sleep 0.05 && rmdir ../turn && ls", "test -e absent");
    let plan = alone("a") + &alone("b") + &alone("c");
    Repo::with_plan(&plan).run(["run"]).exits(0);
    Repo::with_plan(&format!("jobs = 3\n{plan}")).run(["run", "-j1"]).exits(0);
}

#[test]
fn a_dependent_waits_even_with_workers_to_spare() {
    let first = node("z", "sleep 0.1; touch ../built; ls", "test -e absent");
    let plan = first + &node("a", "ls ../built", "test -e absent") + "dependencies = ['z']";
    Repo::with_plan(&plan).run(["run", "-j", "4"]).exits(0);
}

#[test]
fn a_failure_stops_the_rest_only_under_fail_fast() {
    let repo = Repo::with_plan(&(good("a") + &bad("b") + &good("c")));
    assert_eq!(repo.json(["run"]).exits(1).verdict("c"), "proved");
    let outcome = repo.json(["run", "--fail-fast"]).exits(1);
    assert_eq!(outcome.verdict("b"), "refuted positive_failed");
    assert_eq!(outcome.verdict("c"), "blocked not_run");
}
