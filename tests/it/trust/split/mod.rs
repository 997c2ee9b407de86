//! `split = true`: one node's test files over several shards.

mod live;

use serde_json::{Value, json};

use crate::support::{Outcome, Repo};

const RECEIPTS: [&str; 3] = ["../1.json", "../2.json", "../3.json"];

fn test_file(name: &str) -> String {
    format!(
        "import unittest, shop\nfrom tests.helper import FEE\n\nclass T(unittest.TestCase):\n    \
         def test_{name}(self):\n        self.assertEqual(shop.fee('{name}'), FEE)\n"
    )
}

/// Six files of one size, so that the shards get a and d, b and e, and c and f.
fn shop() -> Repo {
    let repo = Repo::new();
    for name in ["a", "b", "c", "d", "e", "f"] {
        repo.write(format!("tests/test_{name}.py"), test_file(name));
    }
    repo.write("tests/__init__.py", "")
        .write("tests/helper.py", "FEE = 1\n")
        .write("shop.py", "def fee(name):\n    return 1\n")
        .write(".gitignore", "__pycache__\n");
    repo.run(["init", "--ci", "github", "--shards", "3"]).exits(0);
    repo.commit().branch("work");
    repo
}

fn land(repo: &Repo) -> &Repo {
    repo.commit().git(["branch", "-f", "main"]);
    repo
}

fn shards(repo: &Repo, more: &[&str]) -> [Outcome; 3] {
    [1, 2, 3].map(|index| {
        let shard = format!("{index}/3");
        repo.json([&["run", "--shard", &shard, "--receipt", RECEIPTS[index - 1]], more].concat())
    })
}

fn statuses(outcomes: &[Outcome; 3]) -> [i32; 3] {
    outcomes.each_ref().map(|outcome| outcome.status)
}

fn verify(repo: &Repo, receipts: &[&str]) -> Outcome {
    repo.json([&["verify-receipt"], receipts].concat())
}

fn files(outcome: &Outcome) -> Value {
    outcome.node("suite")["part"]["files"].clone()
}

fn digest(outcome: &Outcome) -> String {
    outcome.value()["accept"].as_str().unwrap().to_owned()
}

#[test]
fn the_parts_prove_the_node_only_together() {
    let repo = shop();
    let outcomes = shards(&repo, &[]);
    assert_eq!(statuses(&outcomes), [0; 3]);
    assert_eq!(files(&outcomes[1]), json!(["tests/test_b.py", "tests/test_e.py"]));
    assert_eq!(outcomes[1].node("suite")["tests"]["passed"], 2);
    assert_eq!(repo.read_json(RECEIPTS[0])["predicateType"], "urn:proofgate:report:v1");
    verify(&repo, &RECEIPTS).exits(0);
    verify(&repo, &["../1.json", "../3.json", "../3.json"])
        .exits(1)
        .says("ran 4 of its 6 test files; no shard 2/3");
    repo.run(["claim", "--summary", "A part passed"]).says("no recorded run shows tests passing");

    repo.run(["run", "--shard", "2/2", "--receipt", "../2.json"]).exits(0);
    verify(&repo, &RECEIPTS).exits(1);
}

#[test]
fn a_large_file_gets_a_shard_of_its_own() {
    let repo = shop();
    land(repo.write("tests/test_c.py", repo.read("tests/test_c.py") + &"# more\n".repeat(200)));
    assert_eq!(files(&repo.json(["run", "--shard", "1/3"])), json!(["tests/test_c.py"]));
}

#[test]
fn a_regression_fails_its_shard_and_the_whole() {
    let repo = shop();
    let outcomes = shards(repo.edit("shop.py", "return 1", "return 1 + (name == 'e')"), &[]);
    assert_eq!(statuses(&outcomes), [0, 1, 0]);
    assert_eq!(outcomes[1].verdict("suite"), "refuted test_regressed");
    verify(&repo, &RECEIPTS).exits(1);
}

#[test]
fn the_red_test_may_be_an_old_one_of_another_shard() {
    let repo = shop();
    land(repo.edit("shop.py", "return 1", "return 1 + (name == 'e')"));
    repo.edit("shop.py", " + (name == 'e')", "").write("tests/test_g.py", test_file("g"));
    let outcomes = shards(&repo, &["--require-red"]);
    assert_eq!(statuses(&outcomes), [0; 3]);
    let fail_without = &outcomes[0].node("suite")["change"]["fail_without"];
    assert!(fail_without.to_string().contains("test_e"), "{fail_without}");
    verify(&repo, &RECEIPTS).exits(0);

    land(&repo)
        .edit("shop.py", "return 1", "return 2 - 1")
        .write("tests/test_h.py", test_file("h"));
    let outcomes = shards(&repo, &["--require-red"]);
    assert_eq!(outcomes[0].verdict("suite"), "inconclusive never_red");
    verify(&repo, &RECEIPTS).exits(1);
}

#[test]
fn a_test_may_move_to_another_shards_file() {
    let repo = shop();
    let moved = "    def test_b(self):\n        self.assertEqual(shop.fee('b'), FEE)\n";
    repo.remove("tests/test_b.py").write("tests/test_c.py", repo.read("tests/test_c.py") + moved);
    assert_eq!(statuses(&shards(&repo, &[])), [0; 3]);
    verify(&repo, &RECEIPTS).exits(0);
}

#[test]
fn edited_and_deleted_tests_have_the_digest_of_a_whole_run() {
    let repo = shop();
    repo.edit("shop.py", "return 1", "return 1 + (name == 'e')")
        .edit("tests/test_e.py", "FEE)", "FEE + 1)")
        .remove("tests/test_c.py");
    let (outcomes, whole) = (shards(&repo, &[]), repo.json(["run"]).exits(1));
    assert_eq!(statuses(&outcomes), [1, 0, 0]);
    assert_eq!(outcomes[0].value()["review"], whole.value()["review"]);
    assert_eq!(digest(&outcomes[0]), digest(&whole));
    verify(&repo, &RECEIPTS).exits(1);
    assert_eq!(statuses(&shards(&repo, &["--accept-protected", &digest(&whole)])), [0; 3]);
    verify(&repo, &RECEIPTS).exits(0);
}

#[test]
fn one_approval_serves_shards_that_each_find_a_rewritten_test() {
    let repo = shop();
    repo.edit("shop.py", "return 1", "return 2").write("tests/helper.py", "FEE = 2\n");
    let outcomes = shards(&repo, &[]);
    assert_eq!(statuses(&outcomes), [1; 3]);
    let accept = ["--accept-protected", &digest(&outcomes[0])];
    assert!(outcomes.iter().all(|outcome| digest(outcome) == accept[1]));
    assert_eq!(statuses(&shards(&repo, &accept)), [0; 3]);
    verify(&repo, &RECEIPTS).exits(0);

    repo.edit("shop.py", "2", "3").edit("tests/helper.py", "2", "3");
    repo.json([&["run", "--shard", "2/3"], &accept[..]].concat()).exits(1);
}

#[test]
fn a_file_that_the_runner_no_longer_finds_is_gone() {
    let repo = shop();
    repo.write("tests/old/__init__.py", "");
    land(repo.write("tests/old/test_g.py", test_file("g")));
    let outcome = repo.remove("tests/old/__init__.py").json(["run", "--shard", "1/3"]).exits(1);
    assert_eq!(outcome.node("suite")["change"]["removed"], json!(["tests.old.test_g::T::test_g"]));
}

#[test]
fn min_and_must_pass_hold_of_the_parts_together() {
    let repo = shop();
    for name in ["c", "f"] {
        let (path, call) =
            (format!("tests/test_{name}.py"), format!("assertEqual(shop.fee('{name}'), FEE)"));
        repo.edit(&path, &call, &format!("{:1$}", "skipTest('later')", call.len()));
    }
    let plan = repo.read("proofgate.toml");
    for (keys, status) in
        [("min = 4, must_pass = ['test_e']", 0), ("min = 5", 1), ("must_pass = ['test_f']", 1)]
    {
        land(repo.write("proofgate.toml", plan.replace("retries = 1", keys)));
        assert_eq!(statuses(&shards(&repo, &[])), [0; 3]);
        verify(&repo, &RECEIPTS).exits(status);
    }
}

#[test]
fn a_node_whose_files_cannot_be_listed_runs_whole_in_the_first_shard() {
    let repo = shop();
    let outcomes = shards(land(repo.write("tests/__init__.py", "# load_tests\n")), &[]);
    assert_eq!(outcomes[0].node("suite")["tests"]["passed"], 6);
    assert_eq!(outcomes[1].verdict("suite"), "unaffected");
    verify(&repo, &RECEIPTS).exits(0);
    verify(&repo, &RECEIPTS[1..]).exits(1);
}

#[test]
fn split_needs_a_focus_and_init_says_where_to_add_it() {
    let repo = shop();
    let plan = repo.read("proofgate.toml");
    repo.write("proofgate.toml", plan.replace("\nfocus = ", "\n# focus = "));
    repo.run(["check"]).exits(2).says("`split` needs `focus` and `tests`");
    repo.write("proofgate.toml", plan.replace("split = true\n", ""));
    repo.run(["init", "--ci", "gitlab", "--shards", "2"])
        .exits(0)
        .says("add `split = true` to `[node.suite]`");
}

#[test]
fn every_shard_takes_an_approved_commit() {
    let repo = shop();
    repo.edit("shop.py", "return 1", "return 2").write("tests/helper.py", "FEE = 2\n").commit();
    let approved = ["--approved-at", &repo.git(["rev-parse", "HEAD"])];
    assert_eq!(statuses(&shards(&repo, &[])), [1; 3]);

    // This moves a test file to the first shard.
    repo.write("tests/test_b.py", format!("# Fees.\n{}", test_file("b"))).commit();
    assert_eq!(statuses(&shards(&repo, &approved)), [0; 3]);
    verify(&repo, &RECEIPTS).exits(0);

    repo.edit("shop.py", "return 2", "return 3").write("tests/helper.py", "FEE = 3\n");
    assert_eq!(statuses(&shards(&repo, &approved)), [1; 3]);
}
