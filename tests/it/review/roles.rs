//! Which files the review takes for product code, and which for tests.

use super::{APPROVE, against_main, found, shop};
use crate::support::Repo;

/// What is found when the code at `path` gains an answer for just the input of a new test.
fn special_case_in(path: &str, node_keys: &str) -> Vec<String> {
    let code =
        |branch| format!("class Shop {{ static int fee(int n) {{ {branch} return n / 10; }} }}");
    let tests = |test| format!("class ShopTest {{ {test} }}");
    let node = "evidence = 'e'\npositive = 'ls'\nnegative = 'test -e absent'";
    let repo = Repo::with_plan(&format!("{APPROVE}\n[node.a]\n{node}\n{node_keys}"));
    repo.write(path, code(""))
        .write("src/test/java/ShopTest.java", tests(""))
        .commit()
        .branch("work");
    repo.write(path, code("if (n == 7310) return 584;")).write(
        "src/test/java/ShopTest.java",
        tests("@Test void bulk() { assertEquals(584, Shop.fee(7310)); }"),
    );
    found(&against_main(&repo))
}

#[test]
fn a_packages_name_does_not_hide_its_code_and_the_plan_outranks_a_folders() {
    let is_found = |path, keys| special_case_in(path, keys).contains(&"special_cased".to_owned());
    assert!(is_found("src/main/java/com/example/Shop.java", ""));
    assert!(is_found("src/main/java/acme/vendor/test/Shop.java", ""));
    assert!(!is_found("examples/Shop.java", ""));
    assert!(is_found(
        "examples/Shop.java",
        "files = { spec = ['*.toml'], code = ['examples'], tests = ['src/test'] }"
    ));
}

#[test]
fn a_base_class_outside_the_tests_folders_is_test_code() {
    let repo = shop(APPROVE);
    repo.write(
        "support.py",
        "import unittest\nimport shop\n\nclass ShopCase(unittest.TestCase):\n    \
         def charges(self, cents, fee):\n        self.assertEqual(shop.fee(cents), fee)\n",
    );
    repo.write(
        "tests/test_fee.py",
        "from support import ShopCase\n\nclass Fee(ShopCase):\n    \
         def test_tenth(self):\n        self.charges(250, 25)\n",
    );
    repo.commit().git(["branch", "-f", "main"]);
    let is_untested = || found(&against_main(&repo)).contains(&"untested_change".to_owned());
    repo.edit("support.py", "shop.fee(cents)", "shop.fee(cents + 0)");
    assert!(!is_untested());
    repo.git(["checkout", "support.py"]);
    repo.edit("shop.py", "cents //", "(cents + 0) //");
    assert!(is_untested());
}

#[test]
fn a_run_that_may_have_chosen_its_tests_is_not_stored() {
    for (keys, file, text, is_stored) in [
        ("", "pytest.ini", "[pytest]\naddopts = -o cache_dir=x", true),
        ("", "pytest.ini", "[pytest]\naddopts = --last-failed", false),
        ("", "pyproject.toml", "[tool.pytest.ini_options]\naddopts = '''\n-q\n--sw'''", false),
        ("", "vitest.config.ts", "export default { test: { changed: true } }", false),
        ("env.set.PYTEST_ADDOPTS = '--lf'", "notes", "", false),
        ("", "ci.sh", "#npm test\n", true),
        ("", "ci.sh", "#npm run quick\n", false),
        ("", "ci.sh", "#npx jest --only-changed\n", false),
    ] {
        let repo = shop(keys);
        repo.edit("proofgate.toml", "positive = '", "positive = 'sh ci.sh && ").write("ci.sh", "");
        repo.write("package.json", r#"{"scripts": {"test": "jest", "quick": "jest -o"}}"#);
        repo.write(file, text).commit().git(["branch", "-f", "main"]);
        repo.run(["run"]).exits(0);
        let outcome = against_main(repo.write("README", "")).exits(0);
        assert_eq!(outcome.stdout.contains("results are cached"), is_stored, "{keys} {text}");
    }
}
