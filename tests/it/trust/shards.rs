//! Receipts that cover the plan only together.

use super::*;

fn three_nodes() -> Repo {
    let node = |id: &str| format!("{}paths = [\"{id}.txt\"]\n", PLAN.replace("greeting", id));
    let repo = project(&["a", "b", "c"].map(node).concat());
    ["a.txt", "b.txt", "c.txt"].iter().fold(&repo, |repo, file| repo.write(file, "hello\n"));
    repo.commit();
    repo
}

fn run_shard(repo: &Repo, shard: &str, receipt: &str) -> i32 {
    repo.run(["run", "--shard", shard, "--receipt", receipt]).status
}

#[test]
fn shards_pass_only_together() {
    let repo = three_nodes();
    for index in 1..=4 {
        assert_eq!(run_shard(&repo, &format!("{index}/4"), &format!("../{index}.json")), 0);
    }
    assert_eq!(refusals(&repo, &["../3.json", "../1.json", "../4.json", "../2.json"]), NONE);
    insta::assert_snapshot!(repo.run(["verify-receipt", "../1.json", "../1.json", "../3.json"]), @r"
    exit: 1
    --- stdout
    ../1.json  run 1/4 at [TIME], unsigned
    ../1.json  run 1/4 at [TIME], unsigned
    ../3.json  run 3/4 at [TIME], unsigned

    warning[unsigned]: nothing shows who wrote ../1.json, ../1.json, ../3.json
      hint: `--public-key FILE` or `--base REV` demands a signature
    error[nodes_missing]: no receipt ran b; no shard 2/4

    refused: 1 error
    next: give the receipts of all shards, or run the whole plan
          `proofgate explain nodes_missing` says more
    ");
}

#[test]
fn shards_of_two_trees_do_not_add_up() {
    let repo = three_nodes();
    run_shard(&repo, "1/2", "../1.json");
    repo.write("a.txt", "goodbye\n");
    assert_eq!(run_shard(&repo, "2/2", "../2.json"), 0);
    assert_eq!(refusals(&repo, &["../1.json", "../2.json"]), ["stale_receipt"]);
}

#[test]
fn shards_run_in_turn_may_leave_their_files_in_the_workspace() {
    let repo = three_nodes();
    for index in 1..=3 {
        let (receipt, junit) = (format!("{index}.json"), format!("{index}.xml"));
        let shard = format!("{index}/3");
        repo.run(["run", "--shard", &shard, "--receipt", &receipt, "--junit", &junit]).exits(0);
    }
    assert_eq!(refusals(&repo, &["2.json", "3.json", "1.json"]), NONE);
}

#[test]
fn one_failure_outweighs_a_pass_of_the_same_node() {
    let repo = project(&PLAN.replace("grep hello", "cat ../network && grep hello"));
    run_shard(&repo, "1/1", "../red.json");
    repo.write("../network", "up");
    assert_eq!(run_shard(&repo, "1/1", "../green.json"), 0);
    for order in [["../red.json", "../green.json"], ["../green.json", "../red.json"]] {
        let refused = repo.json([&["verify-receipt"], &order[..]].concat()).exits(1);
        assert_eq!(refused.node("greeting")["standing"], "not_proved");
    }
}

#[test]
fn one_unsigned_shard_spoils_a_signed_set() {
    let repo = three_nodes();
    repo.run(["run", "--shard", "1/2", "--key", KEY, "--receipt", RECEIPT]).exits(0);
    run_shard(&repo, "2/2", "../2.json");
    assert_eq!(refusals(&repo, &[&["../2.json"], WITH_KEY].concat()), ["unsigned"]);
}

#[test]
fn nodes_that_were_not_chosen_or_not_affected_are_missing() {
    let repo = three_nodes();
    repo.branch("change").write("a.txt", "hello there\n").commit();
    for choice in ["a", "--affected"] {
        repo.run(["run", choice, "--receipt", RECEIPT]).exits(0);
        assert_eq!(refusals(&repo, &[RECEIPT]), ["nodes_missing"]);
    }
}
