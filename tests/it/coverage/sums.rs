//! Nodes, shards and parts add up, and no part accuses a line alone.

use serde_json::json;

use super::*;

/// `unit` misses the branch and `wide` the line after it, so that together they run every line.
fn two_nodes(settings: &str, keys_of_wide: &str) -> Repo {
    let repo =
        shop_with(&format!("{settings}\n{}{}", node("unit", ""), node("wide", keys_of_wide)));
    repo.write("reports/unit", without_the_branch("lib/fee.rb"));
    repo.write("reports/wide", with_the_branch("lib/fee.rb"));
    repo
}

fn two_shards(repo: &Repo, more: &[&str]) {
    for (shard, receipt) in [("1/2", "../1.json"), ("2/2", "../2.json")] {
        let arguments = [&["run", "--shard", shard, "--receipt", receipt], more].concat();
        assert_eq!(uncovered(&repo.json(arguments).exits(0)), [""; 0], "{shard}");
    }
}

fn verify(repo: &Repo) -> Outcome {
    repo.json(["verify-receipt", "../1.json", "../2.json"])
}

#[test]
fn a_line_that_any_node_ran_is_covered() {
    let repo = two_nodes(APPROVE, "");
    repo.run(["run"]).exits(0).says("5 of 5 changed lines ran (100%)\n");
    repo.run(["run", "unit"])
        .exits(0)
        .says("3 of 5 changed lines ran (60%); more may run in `wide`");
    repo.write("reports/wide", "TN:\nSF:lib/fee.rb\n");
    let outcome = repo.json(["run"]).exits(0);
    assert_eq!(outcome.value()["coverage"]["waits_for"], json!(["wide"]));
}

#[test]
fn a_node_for_other_paths_is_not_waited_for() {
    let repo = two_nodes("", "paths = ['web']");
    assert_eq!(uncovered(&repo.json(["run", "--affected"])), ["lib/fee.rb:7-9"]);
}

#[test]
fn a_run_that_fails_or_chooses_its_tests_accuses_nothing() {
    for (old, new, status) in [("ok 1", "not ok 1", 1), ("cp -R", "false && pytest --lf; cp -R", 0)]
    {
        let repo = shop_with(&node("suite", "").replace(old, new));
        repo.write("reports/suite", without_the_branch("lib/fee.rb"));
        let outcome = repo.json(["run"]).exits(status);
        assert_eq!(uncovered(&outcome), [""; 0], "{new}");
        assert_eq!(outcome.value()["coverage"]["waits_for"], json!(["suite"]));
    }
}

#[test]
fn a_reused_pass_keeps_its_lines_until_the_base_moves() {
    for settings in ["", "[review]"] {
        let repo = shop(settings);
        repo.write("reports/suite", without_the_branch("lib/fee.rb"))
            .commit()
            .run(["run"])
            .exits(0);
        let again = repo.json(["run", "--reuse"]);
        assert_eq!(uncovered(&again), ["lib/fee.rb:7-9"]);
        assert_eq!(again.node("suite")["reused"] == true, !settings.is_empty());
        repo.git(["branch", "-f", "main"]);
        assert_eq!(uncovered(&repo.json(["run", "--reuse"])), [""; 0]);
    }
}

#[test]
fn the_receipts_of_shards_add_up_and_need_one_approval() {
    let repo = two_nodes(APPROVE, "");
    two_shards(&repo, &[]);
    assert_eq!(verify(&repo).exits(0).value()["coverage"]["ran"], 5);

    repo.write("reports/wide", without_the_branch("lib/fee.rb"));
    two_shards(&repo, &[]);
    let refused = verify(&repo).exits(1);
    assert_eq!(uncovered(&refused), ["lib/fee.rb:7-9"]);
    repo.run(["verify-receipt", "../1.json", "../2.json"])
        .says("no test runs lines 7 to 9")
        .says("3 of 5 changed lines ran (60%)");

    let hint = refused.value()["problems"][0]["hint"].as_str().unwrap().to_owned();
    let digest = &hint.split("--accept-protected ").nth(1).unwrap()[..32];
    two_shards(&repo, &["--accept-protected", digest]);
    assert_eq!(verify(&repo).exits(0).warnings(), ["unsigned", "protected_change"]);
    two_shards(&repo, &["--protected", "report"]);
    verify(&repo).exits(0);
    repo.edit("lib/fee.rb", "n / 10", "n / 5");
    two_shards(&repo, &["--accept-protected", digest]);
    verify(&repo).exits(1);
}

#[test]
fn an_approved_commit_covers_the_lines_that_only_all_shards_show() {
    let repo = two_nodes(APPROVE, "");
    repo.write("reports/wide", without_the_branch("lib/fee.rb")).commit();
    let approved = ["--approved-at", &repo.git(["rev-parse", "HEAD"])];
    two_shards(&repo, &approved);
    assert_eq!(uncovered(&verify(&repo).exits(0)), ["lib/fee.rb:7-9"]);
    repo.write("README.md", "Fees.\n");
    two_shards(&repo, &approved);
    verify(&repo).exits(0);
    repo.edit("lib/fee.rb", "n / 10", "n / 5");
    two_shards(&repo, &approved);
    verify(&repo).exits(1);
}

#[test]
fn a_whole_runs_own_approval_stands() {
    let repo = shop(APPROVE);
    repo.write("reports/suite", without_the_branch("lib/fee.rb"));
    let digest = repo.json(["run"]).value()["accept"].as_str().unwrap().to_owned();
    repo.run(["run", "--accept-protected", &digest, "--receipt", "../1.json"]).exits(0);
    repo.run(["verify-receipt", "../1.json"]).exits(0);
}

/// Two files of tests, each of which reports `reports/NAME` when it runs.
pub(super) fn suite_of_two_files(settings: &str) -> Repo {
    let plan = "[node.suite]\nevidence = 'Every test passes'\nsplit = true\ntests = { compare = true }\n\
                positive = 'python3 -m unittest discover -v'\nfocus = 'python3 -m unittest -v $PROOFGATE_TESTS'";
    let repo = Repo::new();
    repo.write("proofgate.toml", format!("{settings}\n{plan}"));
    repo.write(".gitignore", "reports\n__pycache__\n").write("tests/__init__.py", "");
    for name in ["cart", "mail"] {
        let test = format!(
            "import os, shutil, unittest, {name}\n\nclass Case(unittest.TestCase):\n    def test_it(self):\n        \
             folder = os.environ['PROOFGATE_COVERAGE']\n        os.makedirs(folder, exist_ok=True)\n        \
             shutil.copy('reports/{name}', folder)\n        self.assertEqual({name}.A, 1)\n"
        );
        repo.write(format!("tests/test_{name}.py"), test).write(format!("{name}.py"), "A = 1\n");
    }
    repo.write("reports/cart", lcov("cart.py", &[1, 2], &[3, 4]));
    repo.write("reports/mail", lcov("cart.py", &[1, 3], &[2, 4]));
    repo.commit().branch("work");
    repo
}

#[test]
fn the_parts_of_a_split_node_add_up_to_the_whole_run() {
    let repo = suite_of_two_files("");
    repo.write("cart.py", "A = 1\nB = 2\nC = 3\nD = 4\n");
    let whole = repo.json(["run"]).exits(0);
    assert_eq!(uncovered(&whole), ["cart.py:4-4"]);
    two_shards(&repo, &[]);
    let added_up = verify(&repo).exits(0);
    assert_eq!(uncovered(&added_up), uncovered(&whole));
    assert_eq!(added_up.value()["coverage"], whole.value()["coverage"]);
    assert_eq!(uncovered(&repo.json(["verify-receipt", "../1.json"]).exits(1)), [""; 0]);
}
