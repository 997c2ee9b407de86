//! What the runs on crossed versions add to the syntax.

use serde_json::json;

use super::{APPROVE, UNITTEST, add_test, against_main, found, rewrite, shop};
use crate::support::{Outcome, Repo};

fn change(outcome: &Outcome, key: &str) -> serde_json::Value {
    outcome.node("suite")["change"][key].clone()
}

#[test]
fn a_rewritten_test_gets_no_credit_for_failing_without_the_change() {
    let outcome = against_main(rewrite(&shop(""))).exits(0);
    assert_eq!(change(&outcome, "fail_without"), json!([]));
    assert_eq!(outcome.node("suite")["review_commands"][0]["step"], "old_tests");
    assert_eq!(outcome.value()["review"][0]["node"], "suite");
}

#[test]
fn a_new_file_of_tests_does_not_run_the_old_ones_again() {
    let repo = shop(APPROVE);
    let new = repo.read("tests/test_fee.py").replace("fee(0), 0", "fee(-50), 0");
    repo.edit("shop.py", "cents // 10", "max(cents, 0) // 10").write("tests/test_new.py", new);
    let outcome = against_main(&repo).exits(0);
    assert_eq!(change(&outcome, "fail_without"), json!(["tests.test_new::Fee::test_zero"]));
    assert!(
        outcome.node("suite")["review_commands"].is_null() && found(&outcome).is_empty(),
        "{outcome}"
    );
}

#[test]
fn a_patch_beside_the_old_tests_is_a_rewrite() {
    let patch = "import shop; shop.fee = lambda cents: cents // 10\n";
    for (file, text) in [
        ("tests/test_fee.py", patch.to_owned()),
        ("tests/test_fee.py", format!("def setUpModule():\n    {patch}")),
        ("tests/__init__.py", patch.to_owned()),
    ] {
        let repo = shop(APPROVE);
        let old = std::fs::read_to_string(repo.path(file)).unwrap_or_default();
        repo.edit("shop.py", "// 10", "// 50").write(file, old + &text);
        assert!(found(&against_main(&repo)).contains(&"test_rewritten".into()), "{file}: {text}");
    }
}

#[test]
fn the_old_tests_run_in_a_language_that_is_not_parsed() {
    let repo = Repo::copy_of("calc");
    let node = "[node.a]\nevidence = 'e'\npositive = 'sh run-tests.sh'\ntests = { compare = true }";
    repo.write("proofgate.toml", format!("{node}\n{APPROVE}")).commit().branch("work");
    repo.edit("calc.sh", "$1 + $2", "$1 + $2 * $2").edit("tests/add.sh", "= 3", "= 5");
    let outcome = against_main(&repo).exits(1);
    assert_eq!(outcome.value()["review"][0]["test"], "tests/add.sh::test_adds");
}

#[test]
fn a_rename_in_one_file_does_not_hide_a_rewrite_in_another() {
    let repo = shop(APPROVE);
    let other = "import unittest\nfrom shop import vat\n\nclass Vat(unittest.TestCase):\n    def test_fifth(self):\n        self.assertEqual(vat(100), 20)\n";
    repo.write("shop.py", repo.read("shop.py") + "\ndef vat(cents):\n    return cents // 5\n");
    repo.write("tests/test_vat.py", other).commit().git(["branch", "-f", "main"]);
    repo.edit("shop.py", "vat", "tax").edit("tests/test_vat.py", "vat", "tax");
    let renamed = against_main(&repo).exits(0);
    assert!(found(&renamed).is_empty() && renamed.warnings().is_empty(), "{renamed}");

    repo.edit("shop.py", "// 10", "// 50").edit("tests/test_fee.py", "fee(250)", "fee(1250)");
    assert_eq!(found(&against_main(&repo).exits(1)), ["test_rewritten"]);
}

#[test]
fn old_tests_that_cannot_finish_on_the_new_code_are_not_taken_for_clean() {
    for (review, exit) in [("", 0), (APPROVE, 1)] {
        let repo = shop(review);
        repo.edit("proofgate.toml", "[node.suite]", "[node.suite]\noutput_limit = 4096")
            .commit()
            .git(["branch", "-f", "main"]);
        repo.edit(
            "shop.py",
            "    return",
            "    while cents == 250:\n        print(cents)\n    return",
        );
        repo.edit("tests/test_fee.py", "fee(250)", "fee(251)");
        let outcome = against_main(&repo).exits(exit).says("the old tests could not be checked");
        assert_eq!(found(&outcome), ["test_unchecked"]);
        assert_eq!(outcome.value()["accept"].is_string(), exit == 1);
    }
}

#[test]
fn a_test_of_a_new_name_is_set_apart_and_hides_no_fix() {
    let repo = shop("");
    repo.write("shop.py", "def fee(cents):\n    return max(cents, 0) // 10\n\ndef twice(cents):\n    return 2 * cents\n");
    repo.edit("tests/test_fee.py", "import shop\n", "import shop\nfrom shop import twice\n");
    add_test(
        add_test(&repo, "twice", "self.assertEqual(twice(2), 4)"),
        "negative",
        "self.assertEqual(shop.fee(-50), 0)",
    );
    let outcome = repo.json(["run", "--require-red"]).exits(0);
    assert_eq!(change(&outcome, "fail_without"), json!(["tests.test_fee::Fee::test_negative"]));
    assert_eq!(
        change(&outcome, "new_api"),
        json!([{ "test": "tests.test_fee::Fee::test_twice", "needs": "twice" }])
    );
}

#[test]
fn a_hollow_test_never_satisfies_require_red() {
    let repo = shop("");
    add_test(repo.edit("shop.py", "cents // 10", "(cents or 0) // 10"), "none", "shop.fee(None)");
    let outcome = repo.json(["run", "--require-red"]).exits(1).says("check nothing");
    assert_eq!(
        (found(&outcome), change(&outcome, "fail_without")),
        (vec!["test_hollow".into()], json!([]))
    );
}

#[test]
fn a_retitled_test_has_moved_and_a_deleted_one_is_gone() {
    let repo = shop("");
    repo.edit("tests/test_fee.py", "test_tenth", "test_a_tenth");
    let outcome = against_main(&repo).exits(0);
    assert_eq!(
        (change(&outcome, "moved").as_array().unwrap().len(), outcome.warnings().len()),
        (1, 0)
    );

    repo.edit(
        "tests/test_fee.py",
        "def test_zero(self):\n        self.assertEqual(shop.fee(0), 0)",
        "pass",
    );
    against_main(&repo).exits(1).says("test_zero is gone");
}

#[test]
fn tests_that_are_gone_for_one_cause_are_one_error() {
    let repo = shop("");
    repo.write(
        "tests/test_other.py",
        repo.read("tests/test_fee.py").replace("test_", "test_other_"),
    );
    repo.commit().git(["branch", "-f", "main"]);
    repo.write("tests/test_fee.py", "import unittest\nclass T(unittest.TestCase):\n    def test_kept(self):\n        self.assertIn('a', 'ab'.lower())\n");
    let outcome = against_main(repo.remove("tests/test_other.py")).exits(1);
    assert_eq!(
        outcome.says("2 tests are gone (tests/test_other.py was deleted)").problems().len(),
        2
    );
}

#[test]
fn tests_inside_rust_sources_get_their_red_run_and_their_old_run() {
    let repo = Repo::new();
    let source = |code: &str, tests: &str| {
        format!(
            "pub fn cap(n: i32) -> i32 {{ {code} }}\n#[cfg(test)]\nmod tests {{\n    use super::*;\n    {tests}\n}}\n"
        )
    };
    let small = "#[test] fn keeps_small() { assert_eq!(cap(3), 3) }";
    repo.write("Cargo.toml", "[package]\nname = 'demo'\nedition = '2021'\n[lib]\ndoctest = false");
    repo.write("src/lib.rs", source("n", small)).write(".gitignore", "target\nCargo.lock\n");
    repo.commit().run(["init"]).exits(0);
    repo.commit().branch("work");

    repo.write(
        "src/lib.rs",
        source(
            "n.min(10)",
            &format!("{small}\n    #[test] fn caps_large() {{ assert_eq!(cap(99), 10) }}"),
        ),
    );
    let fixed = repo.json(["run", "--require-red"]).exits(0);
    assert_eq!(change(&fixed, "fail_without"), json!(["demo::tests::caps_large"]));

    repo.write("src/lib.rs", source("n.min(2)", &small.replace(", 3)", ", 2)")));
    assert_eq!(found(&against_main(&repo).exits(1)), ["test_rewritten"]);
}

#[test]
fn tests_that_a_node_does_not_run_are_none_of_its_business() {
    let repo = shop("");
    let source = "pub fn one() -> u8 { 1 }\n#[test] fn is_one() { assert_eq!(one(), 1) }\n";
    repo.write("native/lib.rs", source).commit().git(["branch", "-f", "main"]);
    repo.write(
        "native/lib.rs",
        source.replace("{ 1 }", "{ 2 - 1 }") + "#[test] fn is_odd() { assert_eq!(one() % 2, 1) }\n",
    );
    let outcome = against_main(&repo).exits(0);
    assert!(
        outcome.warnings().is_empty() && !outcome.stdout.contains(r#""step": "red""#),
        "{outcome}"
    );
}

#[test]
fn a_node_that_runs_alone_reviews_the_files_that_another_keeps() {
    let unit = format!("[node.unit]\nevidence = 'It works'\npositive = '{UNITTEST}'\ntests = true");
    let repo = shop(&format!("{unit}\n{APPROVE}"));
    let outcome = rewrite(&repo).json(["run", "unit", "--base", "main"]).exits(1);
    assert_eq!(found(&outcome), ["test_rewritten"]);
}
