//! Related tests under `init`'s plan and the real runners.

use std::os::unix::fs::symlink;

use serde_json::{Value, json};

use crate::results::projects::{installed, proofgate, with_runners};
use crate::support::Repo;

fn hook(repo: &Repo, event: &str) -> Value {
    let command = with_runners(repo.command(["--json", "hook", "run", "claude"]));
    repo.feed(command, json!({ "hook_event_name": event }).to_string()).value()
}

/// The test `cart` needs the 2 in `source`, and the test `mail` does not.
#[track_caller]
fn only_cart_runs(files: &[(&str, &str)], source: &str) {
    let repo = Repo::new();
    repo.write(".gitignore", "node_modules\n__pycache__\n.pytest_cache\ntarget\nCargo.lock\n");
    files.iter().for_each(|(path, text)| _ = repo.write(path, text));
    if repo.path("package.json").exists() {
        symlink(installed("node/node_modules"), repo.path("node_modules")).unwrap();
    }
    proofgate(repo.commit(), &["init"]).exits(0);
    repo.edit("proofgate.toml", "# [hook]\n# scope", "[hook]\nscope").commit();
    hook(&repo, "SessionStart");

    repo.edit(source, "2", "(1 + 1)");
    let reply = hook(&repo, "Stop");
    assert!(reply["decision"] == "allow" && reply["notice"].is_null(), "{reply}");
    repo.edit(source, "(1 + 1)", "3");
    let reply = hook(&repo, "Stop");
    assert_eq!(reply["decision"], "block", "{reply}");
    let log = repo.run(["log", "suite"]).exits(0).stdout;
    assert!(log.contains("cart") && !log.contains("mail"), "{log}");
}

#[test]
#[ignore = "needs .ci/install-runners"]
fn pytest_follows_fixtures_and_keeps_to_its_paths() {
    let conftest = "import pytest\n\nfrom shop.price import price\n\n\n@pytest.fixture\ndef one():\n    return price()\n\n\n\
                    @pytest.fixture(name='three')\ndef make_three(one):\n    return one * 3\n\n\n\
                    @pytest.fixture\ndef sender():\n    return 'me'\n";
    let settings = "[project]\nname = 'shop'\nversion = '1'\n[tool.pytest.ini_options]\n\
                    testpaths = [\n  'tests',\n]\naddopts = '--ignore=tests/live'\n";
    let left_out = "import shop.price\n\n\ndef test_mail():\n    assert False\n";
    let files = [
        ("pyproject.toml", settings),
        ("shop/__init__.py", ""),
        ("shop/price.py", "def price():\n    return 2\n"),
        ("tests/conftest.py", conftest),
        ("tests/test_cart.py", "def test_cart(three):\n    assert three == 6\n"),
        ("tests/test_mail.py", "def test_mail(sender):\n    assert sender == 'me'\n"),
        ("tests/live/test_live_mail.py", left_out),
        ("manual/test_manual_mail.py", left_out),
    ];
    only_cart_runs(&files, "shop/price.py");
}

#[test]
#[ignore = "needs .ci/install-runners"]
fn jest_knows_its_aliases() {
    let manifest = r#"{"scripts": {"test": "jest"}, "jest": {"moduleNameMapper": {"^money$": "<rootDir>/price.js"}}}"#;
    let files = [
        ("package.json", manifest),
        ("price.js", "exports.price = () => 2;\n"),
        ("cart.test.js", "test('cart', () => expect(require('money').price()).toBe(2));\n"),
        ("mail.test.js", "test('mail', () => expect([1].length).toBe(1));\n"),
    ];
    only_cart_runs(&files, "price.js");
}

#[test]
#[ignore = "needs .ci/install-runners"]
fn vitest_knows_its_aliases() {
    let import = "import { expect, test } from 'vitest';\n";
    let cart = format!(
        "{import}import {{ price }} from 'money';\ntest('cart', () => expect(price()).toBe(2));\n"
    );
    let mail = format!("{import}test('mail', () => expect([1].length).toBe(1));\n");
    let files = [
        ("package.json", r#"{"type": "module", "scripts": {"test": "vitest run"}}"#),
        (
            "vitest.config.js",
            "export default { resolve: { alias: { money: process.cwd() + '/pri' + 'ce.ts' } } };\n",
        ),
        ("price.ts", "export const price = () => 2;\n"),
        ("cart.test.ts", &cart),
        ("mail.test.ts", &mail),
    ];
    only_cart_runs(&files, "price.ts");
}

#[test]
#[ignore = "needs .ci/install-runners"]
fn nodes_own_runner_follows_imports() {
    let import = "import test from 'node:test';\nimport assert from 'node:assert';\n";
    let cart = format!(
        "{import}import {{ cart }} from '../src/cart.js';\ntest('cart', () => assert.equal(cart(), 6));\n"
    );
    let mail = format!("{import}test('mail', () => assert.equal([1].length, 1));\n");
    for script in ["node --test", "node --test test/*.test.js"] {
        let manifest = json!({ "type": "module", "scripts": { "test": script } }).to_string();
        let files = [
            ("package.json", manifest.as_str()),
            ("src/price.js", "export const price = () => 2;\n"),
            (
                "src/cart.js",
                "import { price } from './price.js';\nexport const cart = () => price() * 3;\n",
            ),
            ("test/cart.test.js", &cart),
            ("test/mail.test.js", &mail),
        ];
        only_cart_runs(&files, "src/price.js");
    }
}

#[test]
#[ignore = "needs .ci/install-runners"]
fn go_runs_the_packages_that_import_it() {
    let test = |name: &str, check: &str| {
        format!(
            "package {name}\n\nimport \"testing\"\n\nfunc TestIt(t *testing.T) {{\n\tif {check} {{\n\t\tt.Fatal(\"wrong\")\n\t}}\n}}\n"
        )
    };
    let files = [
        ("go.mod", "module example.com/shop\n\ngo 1.19\n"),
        ("price/price.go", "package price\n\nfunc Price() int { return 2 }\n"),
        (
            "cart/cart.go",
            "package cart\n\nimport \"example.com/shop/price\"\n\nfunc Cart() int { return price.Price() * 3 }\n",
        ),
        ("cart/cart_test.go", &test("cart", "Cart() != 6")),
        ("mail/mail.go", "package mail\n\nfunc Mail() int { return 1 }\n"),
        ("mail/mail_test.go", &test("mail", "Mail() != 1")),
    ];
    only_cart_runs(&files, "price/price.go");
}

#[test]
#[ignore = "needs .ci/install-runners"]
fn cargo_runs_the_members_that_depend_on_it() {
    let manifest =
        |name: &str| format!("[package]\nname = '{name}'\nversion = '0.1.0'\nedition = '2021'\n");
    let files = [
        ("Cargo.toml", "[workspace]\nmembers = ['price', 'cart', 'mail']\nresolver = '2'\n"),
        ("price/Cargo.toml", &manifest("price")),
        ("price/src/lib.rs", "pub fn price() -> i64 {\n    2\n}\n"),
        ("cart/Cargo.toml", &(manifest("cart") + "[dependencies]\nprice.path = '../price'\n")),
        ("cart/src/lib.rs", "#[test]\nfn cart() {\n    assert_eq!(price::price() * 3, 6);\n}\n"),
        ("mail/Cargo.toml", &manifest("mail")),
        ("mail/src/lib.rs", "#[test]\nfn mail() {\n    assert_eq!([1].len(), 1);\n}\n"),
    ];
    only_cart_runs(&files, "price/src/lib.rs");
}
