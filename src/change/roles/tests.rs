use super::*;
use crate::change::ChangeSources;
use crate::change::example::changed;

type Files<'a> = &'a [(&'a str, &'a str)];

/// Whether the first file is test support once `added` ends it and the head has `edits`.
fn is_support(command: &str, files: Files, added: &str, edits: Files) -> bool {
    let (path, text) = (files[0].0, format!("{}\n{added}\n", files[0].1));
    let new = [files, &[(path, &text)], edits].concat();
    let plan = format!("[node.a]\nevidence = 'e'\npositive = '{command}'\ntests = true");
    let plan = Plan::parse("proofgate.toml".as_ref(), plan.as_bytes()).unwrap();
    changed(files, &new, |change| {
        let sources = ChangeSources::read(change, &plan).unwrap();
        sources.is_test(&TreePath::parse(path).unwrap()) == Some(true)
    })
}

#[test]
fn a_file_that_the_runner_is_told_to_load_is_support() {
    const JS: &str = "src/boot.js";
    const PY: &str = "support/boot.py";
    for (path, command, settings, text) in [
        (
            JS,
            "vitest",
            "vite.config.ts",
            "export default { test: { setupFiles: ['./src/boot.js'] } }",
        ),
        (
            JS,
            "vitest",
            "vitest.config.ts",
            "const all = ['src/boot']\nx({ globalSetup: [...all] })",
        ),
        (JS, "vitest", "vitest.config.ts", "x({ setupFiles: join(__dirname, 'src', 'boot.js') })"),
        (JS, "jest", "package.json", r#"{"jest": {"testEnvironment": "<rootDir>/src/boot"}}"#),
        (JS, "jest -c ci/unit.js", "ci/unit.js", "x = { setupFiles: ['../src/boot.js'] }"),
        (JS, "mocha", ".mocharc.yml", "require:\n  - chai\n  - src/boot.js\nspec: a"),
        (JS, "ava", "package.json", r#"{"ava": {"require": ["./src/boot.js"]}}"#),
        (JS, "bun test", "bunfig.toml", "[test]\npreload = ['./src/boot.js']"),
        (
            JS,
            "npm test",
            "package.json",
            r#"{"scripts": {"test": "yarn u", "u": "mocha -r src/boot"}}"#,
        ),
        (JS, "node --import=./src/boot.js --test", "README", ""),
        (JS, "sh ci.sh", "ci.sh", "export NODE_OPTIONS='-r ./src/boot.js'\njest"),
        (PY, "pytest -p support.boot", "README", ""),
        (PY, "pytest", "setup.cfg", "[tool:pytest]\naddopts =\n  -p support.boot"),
        (PY, "pytest", "tests/conftest.py", "pytest_plugins = [\n  'support.boot',\n]"),
    ] {
        assert!(is_support(command, &[(path, ""), (settings, text)], "x", &[]), "{command} {text}");
    }
}

#[test]
fn settings_count_on_either_side() {
    let (named, plain) = (("jest.config.js", "setupFiles: ['./a.js']"), ("jest.config.js", ""));
    assert!(is_support("jest", &[("a.js", ""), named], "x", &[plain]));
    assert!(is_support("jest", &[("a.js", ""), plain], "x", &[named]));
    // Naming the code under test as a setup file does not make it one.
    let test = ("test/fee.js", "require('../a')");
    assert!(!is_support("jest", &[("a.js", ""), plain, test], "x", &[named]));
}

#[test]
fn test_code_that_only_tests_use_is_support() {
    let rows: [Files; 8] = [
        &[
            ("support/a.py", "from unittest import TestCase"),
            ("tests/test_a.py", "import support.a"),
        ],
        &[("help.py", "import pytest"), ("tests/test_a.py", "from help import check")],
        &[
            ("support/base.py", "class ShopCase:\n    rate = 1"),
            ("support/__init__.py", "from .base import ShopCase"),
            ("tests/test_a.py", "import support\nclass T(support.ShopCase):\n    def test_a(s): 1"),
        ],
        &[
            ("src/stubs.ts", "import { vi } from 'vitest'"),
            ("src/boot.ts", "import './stubs.js'"),
            ("vitest.config.ts", "setupFiles: 'src/boot.ts'"),
        ],
        &[("src/stubs.js", "jest.mock('./a')"), ("src/a.test.js", "import '@/stubs'")],
        &[("check/eq.go", "import \"testing\""), ("a_test.go", "import (\n\t\"m/check\"\n)")],
        &[("src/main/java/Rig.java", "import org.junit.Rule;"), ("src/test/java/A.java", "Rig")],
        &[("src/rig/db.rs", ""), ("src/lib.rs", "#[cfg(test)]\npub(crate) mod rig;")],
    ];
    for files in rows {
        assert!(is_support("make test", files, "x", &[]), "{files:?}");
    }
}

#[test]
fn product_code_stays_product() {
    let test = ("tests/test_a.py", "import shop\nclass Fake(shop.Shop):\n    def pay(s): 1");
    let derived =
        ("tests/test_a.py", "from shop import Shop\nclass T(Shop):\n    def test_a(s): 1");
    let shop = ("shop.py", "class Shop: pass");
    assert!(!is_support("mkdir -p shop && pytest --cov shop.py", &[shop, test], "x", &[]));
    assert!(!is_support("pytest --doctest-modules -q shop.py", &[shop], "x", &[]));
    assert!(!is_support("pytest", &[shop, test], "import pytest", &[derived]));
    let rows: [Files; 8] = [
        &[("shop.py", "from unittest import TextTestRunner"), test],
        &[
            shop,
            ("tests/test_a.py", "import shop\nclass Fake(shop.Shop): pass\nasync def test_a(): 1"),
        ],
        &[shop, derived, ("app.py", "def main():\n    import shop")],
        &[("shop.py", "from unittest import mock"), ("tests/test_shop.py", "import shop")],
        &[("shop/a.py", "import pytest"), ("shop/__init__.py", "from . import a"), test],
        &[
            ("src/a.js", ""),
            ("jest.config.js", "setupFiles: [], collectCoverageFrom: ['src/a.js']"),
        ],
        &[
            ("src/a.js", ""),
            ("jest.config.js", "setupFiles: ['./src/a']"),
            ("src/b.js", "import './a'"),
        ],
        &[("src/rig.rs", ""), ("src/lib.rs", "#[cfg(test)]\nmod tests;\nmod rig;")],
    ];
    for files in rows {
        assert!(!is_support("make test", files, "x", &[]), "{files:?}");
    }
}
