//! Running less than everything: `--shard`, `--affected` and `--reuse`.

use super::{append, good, ids, node};
use crate::support::Repo;

#[test]
fn shards_split_the_plan_and_keep_dependencies_together() {
    let plan = good("a") + &good("b") + &good("c") + &good("d") + "dependencies = ['a']\n";
    let repo = Repo::with_plan(&plan);
    let shard = |shard| ids(&repo.json(["run", "--shard", shard]).exits(0));
    assert_eq!([shard("1/2"), shard("2/2")], [["a", "d"], ["b", "c"]]);
    assert!(shard("4/4").is_empty());
    for receipt in repo.receipts() {
        assert_eq!(repo.read_json(receipt)["predicateType"], "urn:proofgate:report:v1");
    }
    for wrong in ["0/2", "3/2", "1", "1/0"] {
        repo.run(["run", "--shard", wrong]).exits(2);
    }
}

fn monorepo() -> Repo {
    let scoped = |id: &str| good(id) + &format!("paths = ['{id}/**']\n");
    let plan = scoped("api")
        + &scoped("web")
        + "dependencies = ['api']\n"
        + &scoped("docs")
        + &good("lint");
    let repo = Repo::with_plan(&plan);
    repo.write("api/code", "").write("web/code", "").commit().branch("work");
    repo
}

fn affected(repo: &Repo) -> Vec<String> {
    let outcome = repo.json(["run", "--affected", "--protected", "report"]).exits(0);
    ids(&outcome).into_iter().filter(|id| outcome.verdict(id) != "unaffected").collect()
}

#[test]
fn affected_runs_touched_nodes_their_dependents_and_unscoped_nodes() {
    assert_eq!(affected(&monorepo()), ["lint"]);
    assert_eq!(affected(monorepo().write("web/new", "")), ["lint", "web"]);
    assert_eq!(affected(monorepo().remove("api/code").commit()), ["api", "lint", "web"]);
}

#[test]
fn an_edit_of_the_plan_affects_the_nodes_that_it_bears_on() {
    let repo = monorepo();
    repo.edit("proofgate.toml", "'docs/**'", "'manual/**'");
    assert_eq!(affected(&repo), ["docs", "lint"]);
    repo.edit("proofgate.toml", "[node.api]", "timeout = 99\n[node.api]");
    assert_eq!(affected(&repo), ["api", "docs", "lint", "web"]);
}

#[test]
fn affected_says_what_did_not_run_and_needs_a_base() {
    let repo = monorepo();
    repo.run(["run", "--affected"]).exits(0).says("not run (the change is outside its paths)");
    assert_eq!(repo.read_json(&repo.receipts()[0])["predicateType"], "urn:proofgate:report:v1");
    repo.git(["branch", "-m", "main", "one"]);
    assert_eq!(repo.json(["run", "--affected"]).exits(3).problems(), ["base_missing"]);
}

/// A node that fails once `../broken` exists, with its tool in `../bin`.
fn reusable() -> Repo {
    let plan = node("a", "tool", "test -e ../broken") + "tools = ['tool']\nenv.pass = ['MODE']\n";
    let repo = Repo::with_plan(&plan);
    repo.script("../bin/tool", "echo ran; test ! -e ../broken");
    repo
}

fn is_reused(repo: &Repo, bin: &str, mode: &str, arguments: &[&str]) -> bool {
    let path = format!("{}:{}", repo.path(bin).display(), std::env::var("PATH").unwrap());
    let mut command = repo.command(["--json", "run"]);
    repo.finish(command.args(arguments).env("PATH", path).env("MODE", mode)).node("a")["reused"]
        == true
}

#[test]
fn a_pass_is_reused_only_on_the_same_tree_contract_environment_and_tools() {
    let repo = reusable();
    let reused = |bin, mode| is_reused(&repo, bin, mode, &["--reuse"]);
    assert!(!reused("../bin", "x"));
    assert!(reused("../bin", "x"));
    assert!(!is_reused(&repo, "../bin", "x", &[]));
    assert!(!reused("../bin", "y"));

    std::fs::rename(repo.path("../bin"), repo.path("../moved")).unwrap();
    assert!(reused("../moved", "x"));
    append(&repo, "../moved/tool", "# another build\n");
    assert!(!reused("../moved", "x"));
    repo.write("new-file", "");
    assert!(!reused("../moved", "x"));
    append(&repo, "proofgate.toml", "silent = true");
    assert!(!reused("../moved", "x"));
    assert!(reused("../moved", "x"));
}

#[test]
fn a_later_failure_cancels_a_stored_pass() {
    let repo = reusable();
    is_reused(&repo, "../bin", "x", &[]);
    is_reused(repo.write("../broken", ""), "../bin", "x", &[]);
    assert!(!is_reused(&repo, "../bin", "x", &["--reuse"]));
}

#[test]
fn reuse_is_said_and_a_run_that_changed_the_tree_is_not_reused() {
    let repo = Repo::with_plan(&good("a"));
    repo.run(["run"]).exits(0);
    repo.run(["run", "--reuse"]).exits(0).says("reused");

    let repo = Repo::with_plan(&node("a", "echo x > data; ls", "test -e absent"));
    for _ in 0..2 {
        repo.write("data", "").run(["run", "--reuse"]).exits(1);
    }
}

#[test]
fn paths_that_match_no_file_do_not_leave_a_node_out_in_silence() {
    let repo =
        Repo::with_plan(&(good("a") + "paths = ['scr']\n" + &good("b") + "paths = ['src']\n"));
    let outcome = repo.write("src/lib.rs", "").json(["run", "--affected"]).exits(0);
    assert_eq!(outcome.says("the `paths` of `a` match no file").warnings(), ["invalid_value"]);
}
