//! Real package managers in confined copies. `.ci/run` installs them.

use super::*;
use crate::results::projects::{proofgate, with_runners};

fn shell(repo: &Repo, script: &str) {
    repo.finish(with_runners(repo.program("sh")).args(["-ec", script])).exits(0);
}

#[test]
#[ignore = "needs uv"]
fn a_uv_workspace_needs_no_network_and_no_edit_of_the_plan() {
    with_and_without_namespaces(|| {
        let repo = Repo::new();
        let project = |name: &str| {
            format!("[project]\nname = '{name}'\nversion = '0'\nrequires-python = '>=3.9'\n")
        };
        repo.write("pyproject.toml", project("shop") + "[tool.uv.workspace]\nmembers = ['fees']\n");
        repo.write(
            "fees/pyproject.toml",
            project("fees")
                + "[build-system]\nrequires = ['uv_build']\nbuild-backend = 'uv_build'\n",
        );
        repo.write("fees/src/fees/__init__.py", "def fee(n):\n    return n // 10\n");
        let tests = "import unittest\nimport fees\n\nclass Fees(unittest.TestCase):\n    def test_fee(self):\n        self.assertEqual(fees.fee(200), 20)\n";
        repo.write("tests/test_fees.py", tests).write("tests/__init__.py", "");
        shell(
            repo.write(".gitignore", ".venv\n__pycache__\n"),
            "uv sync -q --offline --all-packages",
        );
        proofgate(repo.commit(), &["init"]).exits(0);
        assert!(repo.commit().read("proofgate.toml").contains("uv run --frozen --all-packages"));

        repo.edit(
            "fees/src/fees/__init__.py",
            "    return",
            "    if n > 900:\n        return 50\n    if n < 0:\n        return 0\n    return",
        );
        repo.write(
            "tests/test_fees.py",
            format!(
                "{tests}\n    def test_cap(self):\n        self.assertEqual(fees.fee(1000), 50)\n"
            ),
        );
        let outcome = proofgate(&repo, &["run", "--require-red", "--probe=5m"])
            .exits(0)
            .says("unnoticed_change");
        assert_eq!(outcome.warnings(), [""; 0]);
    });
}

#[test]
#[ignore = "needs pnpm"]
fn a_pnpm_workspace_tests_the_copys_packages() {
    with_and_without_namespaces(|| {
        let repo = Repo::new();
        repo.write("pnpm-workspace.yaml", "packages: ['fees']\n")
            .write(".gitignore", "node_modules\n");
        repo.write(
            "package.json",
            r#"{"scripts": {"test": "node --test"}, "dependencies": {"fees": "workspace:*"}}"#,
        );
        repo.write("fees/package.json", r#"{"name": "fees", "version": "1.0.0"}"#);
        repo.write("fees/index.js", "exports.fee = (n) => n / 10;\n");
        let test = |name: &str, n: u32, fee: u32| {
            format!(
                "require('node:test')('{name}', () => {{ require('node:assert').equal(require('fees').fee({n}), {fee}); }});\n"
            )
        };
        shell(repo.write("test/fees.test.js", test("fee", 200, 20)), "pnpm install --offline");
        proofgate(repo.commit(), &["init"]).exits(0);
        repo.commit().edit("fees/index.js", "n / 10", "Math.min(n / 10, 50)");
        repo.write("test/cap.test.js", test("cap", 1000, 50));
        assert_eq!(
            proofgate(&repo, &["run", "--require-red", "--probe=5m"]).exits(0).warnings(),
            [""; 0]
        );
    });
}
