//! `--approved-at`: an approval covers what the reviewer saw, and nothing else.

use serde_json::json;

use super::{APPROVE, add_test, rewrite, shop};
use crate::support::{Outcome, Repo};

const TESTS: &str = "tests/test_fee.py";
const ZERO: &str = "\n    def test_zero(self):\n        self.assertEqual(shop.fee(0), 0)\n";

fn commit(repo: &Repo) -> String {
    repo.commit().git(["rev-parse", "HEAD"])
}

fn approved_at(repo: &Repo, commit: &str) -> Outcome {
    repo.json(["run", "--base", "main", "--approved-at", commit])
}

/// The messages of what still needs approval.
fn held(outcome: Outcome) -> Vec<String> {
    let problems = outcome.exits(1).value()["problems"].as_array().unwrap().clone();
    problems.iter().map(|it| it["message"].as_str().unwrap().to_owned()).collect()
}

fn on_main(repo: &Repo, edit: impl FnOnce(&Repo) -> &Repo) {
    repo.git(["checkout", "-q", "main"]);
    edit(repo).commit().git(["checkout", "-q", "work"]);
}

/// `top` starts the plan, on `main` too.
fn shop_with(top: &str) -> Repo {
    let repo = shop(APPROVE);
    repo.write("proofgate.toml", format!("{top}\n{}", repo.read("proofgate.toml")));
    repo.write("rules.txt", "one\n").commit().git(["branch", "-f", "main"]);
    repo
}

#[test]
fn a_later_push_needs_a_look_only_at_what_it_altered() {
    let repo = shop(APPROVE);
    let first = commit(rewrite(&repo));
    approved_at(&repo, "").exits(1);
    approved_at(&repo, &first).exits(0);

    repo.write("README.md", "Fees.\n").commit();
    repo.json(["run", "--approved-at", &first, "--receipt", "../receipt.json"]).exits(0);
    let receipt = repo.read_json("../receipt.json")["predicate"].clone();
    assert_eq!(receipt["protected"]["approved_at"], json!([first]));
    assert_eq!(receipt["review"][0]["approved_at"], first);
    repo.run(["verify-receipt", "../receipt.json"]).exits(0);
    repo.run(["closeout"]).exits(1);
    repo.run(["closeout", "--approved-at", &first]).exits(0);

    let second = commit(repo.edit(TESTS, ZERO, ""));
    let open = held(approved_at(&repo, &first));
    assert!(open.len() == 1 && open[0].contains("test_zero is gone"), "{open:?}");
    repo.edit("shop.py", "// 50", "// 125").edit(TESTS, ", 5)", ", 2)");
    let open = held(approved_at(&repo, &format!("{first},{second}")));
    assert!(open.len() == 1 && open[0].contains("test_rewritten"), "{open:?}");
}

#[test]
fn an_approved_test_cannot_be_bent_again_through_its_data() {
    let repo = shop(APPROVE);
    let listed = "self.assertIn(str(shop.VAT), open('tests/allowed.txt').read().split())";
    repo.write("shop.py", repo.read("shop.py") + "VAT = 20\n").write("tests/allowed.txt", "20\n");
    add_test(&repo, "both", &format!("self.assertEqual(shop.fee(1000), 100); {listed}"));
    repo.commit().git(["branch", "-f", "main"]);
    let first = commit(rewrite(&repo).edit(TESTS, ", 100)", ", 20)"));
    repo.edit("shop.py", "VAT = 20", "VAT = 99").write("tests/allowed.txt", "20\n99\n").commit();
    let open = held(approved_at(&repo, &first));
    assert!(open.len() == 1 && open[0].ends_with("test_fee.py:13"), "{open:?}");
}

#[test]
fn several_commits_add_up_also_after_a_force_push() {
    let repo = shop(APPROVE);
    let rewritten = commit(rewrite(&repo));
    repo.git(["reset", "-q", "--hard", "main"]);
    let removed = commit(repo.edit(TESTS, ZERO, ""));
    rewrite(&repo).git(["commit", "-qa", "--amend", "-m", "both"]);
    approved_at(&repo, &rewritten).exits(1);
    approved_at(&repo, &removed).exits(1);
    repo.json(["run", "--approved-at", &rewritten, "--approved-at", &removed]).exits(0);
}

#[test]
fn an_edit_that_was_harmless_when_approved_is_held_once_the_code_needs_it() {
    let repo = shop(APPROVE);
    let harmless =
        commit(repo.edit(TESTS, "assertEqual(shop.fee(250), 25)", "assertTrue(shop.fee(250))"));
    approved_at(&repo, "").exits(0);
    repo.edit("shop.py", "// 10", "// 50").commit();
    assert!(held(approved_at(&repo, &harmless))[0].contains("test_rewritten"));
}

#[test]
fn an_approval_outlasts_a_merge_of_other_work() {
    let repo = shop_with("protect = ['rules.txt']");
    let approved = commit(rewrite(&repo).edit(TESTS, ZERO, "").write("rules.txt", "mine\n"));
    on_main(&repo, |repo| {
        repo.edit(TESTS, "import unittest\n", "\"\"\"Fees.\"\"\"\nimport unittest\n")
    });
    repo.git(["merge", "-q", "main"]);
    approved_at(&repo, &approved).exits(0);
}

#[test]
fn it_does_not_cover_what_the_base_gained_since() {
    let repo = shop_with("protect = ['rules.txt']");
    let approved = commit(repo.edit(TESTS, ZERO, "").write("rules.txt", "mine\n"));
    on_main(&repo, |repo| {
        repo.edit(TESTS, "fee(0), 0)", "fee(9), 0)").write("rules.txt", "stricter\n");
        add_test(repo, "large", "self.assertEqual(shop.fee(9000), 900)")
    });
    // The files are the approved ones, and now undo more.
    repo.git(["merge", "-q", "-s", "ours", "main"]);
    let outcome = approved_at(&repo, &approved).says("the base has since changed rules.txt");
    let open = held(outcome).join("\n");
    for name in ["rules.txt", "test_zero", "test_large"] {
        assert!(open.contains(name), "{open}");
    }
}

#[test]
fn a_commit_that_is_missing_or_not_of_the_change_allows_nothing() {
    let repo = shop(APPROVE);
    let absent = "1".repeat(40);
    assert_eq!(approved_at(&repo, &absent).exits(0).warnings(), ["approval_unusable"]);
    rewrite(&repo).commit();
    approved_at(&repo, &absent).exits(1).says("git fetch origin");
    approved_at(&repo, "main").exits(1);
    let unrelated = repo.git(["commit-tree", "-m", "root", "HEAD^{tree}"]);
    approved_at(&repo, &unrelated).exits(1).says("shares no commit");
}

#[test]
fn nobody_saw_a_protected_file_that_git_ignores() {
    let repo = shop_with("protect = ['local.cfg']");
    repo.write(".gitignore", "__pycache__\nlocal.cfg\n").write("local.cfg", "").commit();
    assert!(held(approved_at(&repo, "HEAD"))[0].contains("local.cfg"));
}

#[test]
fn a_node_that_came_later_showed_the_reviewer_nothing() {
    let repo = shop(APPROVE);
    let plan = repo.read("proofgate.toml");
    let idle = "[node.idle]\nevidence = 'e'\npositive = 'ls'\nnegative = 'test -e x'\n".to_owned();
    repo.write("proofgate.toml", format!("{idle}{APPROVE}")).commit().git(["branch", "-f", "main"]);
    let approved = commit(rewrite(&repo));
    repo.write("proofgate.toml", idle + &plan).commit();
    approved_at(&repo, &approved).exits(1).says("its plan differs in suite");
}

#[test]
#[cfg(target_os = "linux")]
fn the_approved_commit_runs_confined_whatever_its_plan_says() {
    let repo = shop(APPROVE);
    let plan = repo.read("proofgate.toml");
    let target = repo.path("written");
    let writes = format!("try:\n    open({target:?}, 'w')\nexcept OSError:\n    pass\n");
    let code = rewrite(&repo).read("shop.py");
    repo.write("shop.py", writes + &code);
    let approved =
        commit(repo.write("proofgate.toml", format!("{plan}[scratch]\nwritable = ['/']\n")));
    repo.write("proofgate.toml", plan).write("shop.py", code).commit();
    let outcome = approved_at(&repo, &approved).exits(0);
    assert!(!target.exists() || outcome.warnings().contains(&"not_confined".to_owned()));
}

#[test]
fn a_claim_takes_the_approval_too() {
    let repo = shop(APPROVE);
    let approved = commit(rewrite(&repo));
    repo.write("README.md", "Fees.\n");
    repo.run(["exec", "--", "python3", "-m", "unittest", "-v"]).exits(0);
    let claim = repo.run(["claim", "--summary", "The fee is lower"]).exits(0).stdout;
    repo.write("../claim.json", claim);
    repo.json(["verify-evidence", "../claim.json"]).exits(1).says("protected_change");
    repo.json(["verify-evidence", "../claim.json", "--approved-at", &approved]).exits(0);
}

#[test]
fn the_report_asks_only_for_what_is_new() {
    let repo = shop(APPROVE);
    let approved = commit(rewrite(&repo));
    repo.edit(TESTS, ZERO, "");
    repo.run(["run", "--approved-at", &approved, "--markdown", "../report.md"]).exits(1);
    let report = repo.read("../report.md");
    let (asked, given) = report.split_once("### Approved").unwrap();
    assert!(asked.starts_with("## proofgate: needs approval\n"), "{report}");
    assert!(asked.contains("zero is gone") && !asked.contains("test_rewritten"), "{report}");
    assert!(given.contains("test_rewritten") && !given.contains("zero"), "{report}");
}
