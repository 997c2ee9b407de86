//! With each real tool, an untested branch of a new function is named, and nothing is once it is tested.

use super::uncovered;
use crate::probe::edited::assert_counts;
use crate::results::projects::{proofgate, repo_with};

/// A library with one tested function, to which a change adds `rebate`.
struct MeasuredProject {
    others: &'static [(&'static str, &'static str)],
    /// Without one, `init` writes the plan.
    positive: Option<&'static str>,
    /// The path, the text on the base, and what the change appends.
    source: [&'static str; 3],
    /// The path, the text on the base, and a test that `rebate(GIVEN)` is `WANTED`.
    tests: [&'static str; 3],
    /// The line of the branch's `return`.
    branch: usize,
}

const PYTEST: MeasuredProject = MeasuredProject {
    others: &[(
        "pyproject.toml",
        "[project]\nname = 'demo'\nversion = '1'\noptional-dependencies.test = ['pytest-cov']\n\
         [tool.coverage.report]\nfail_under = 100\n",
    )],
    positive: None,
    source: [
        "src/shop/fee.py",
        "def fee(n):\n    return n\n",
        "def rebate(n):\n    if n > 100:\n        return n // 10\n    return 0\n",
    ],
    tests: [
        "tests/test_fee.py",
        "from shop import fee\ndef test_fee():\n    assert fee.fee(1) == 1\n",
        "def test_GIVEN():\n    assert fee.rebate(GIVEN) == WANTED\n",
    ],
    branch: 5,
};

const COVERAGE_PY_XML: MeasuredProject = MeasuredProject {
    others: &[],
    positive: Some(
        r#"export PYTHONPATH=src COVERAGE_FILE="$PROOFGATE_COVERAGE.data"; coverage run --source=src -m pytest -v && coverage xml -o "$PROOFGATE_COVERAGE""#,
    ),
    ..PYTEST
};

const JEST: MeasuredProject = MeasuredProject {
    others: &[(
        "package.json",
        r#"{ "scripts": { "test": "jest" }, "jest": { "coverageThreshold": { "global": { "lines": 100 } } } }"#,
    )],
    positive: None,
    source: [
        "src/fee.js",
        "exports.fee = (n) => n;\n",
        "exports.rebate = (n) => {\n  if (n > 100) {\n    return n / 10;\n  }\n  return 0;\n};\n",
    ],
    tests: [
        "test/fee.test.js",
        "const assert = require('assert');\nconst fee = require('../src/fee.js');\n\
         it('fee', () => assert.equal(fee.fee(1), 1));\n",
        "it('GIVEN', () => assert.equal(fee.rebate(GIVEN), WANTED));\n",
    ],
    branch: 4,
};

const JEST_COBERTURA: MeasuredProject = MeasuredProject {
    others: &[("package.json", "{}")],
    positive: Some(
        r#"jest --verbose --coverage --coverageReporters cobertura html clover json --coverageDirectory="$PROOFGATE_COVERAGE""#,
    ),
    ..JEST
};

const C8: MeasuredProject = MeasuredProject {
    others: &[(
        "package.json",
        r#"{ "scripts": { "test": "c8 mocha" }, "devDependencies": { "c8": "10" } }"#,
    )],
    ..JEST
};

const NODE_TEST: MeasuredProject = MeasuredProject {
    others: &[("package.json", "{}")],
    positive: Some(
        r#"node --test --experimental-test-coverage --test-reporter=tap --test-reporter-destination=stdout --test-reporter=lcov --test-reporter-destination="$PROOFGATE_COVERAGE""#,
    ),
    tests: [
        JEST.tests[0],
        "const assert = require('assert');\nconst fee = require('../src/fee.js');\n\
         const { it } = require('node:test');\nit('fee', () => assert.equal(fee.fee(1), 1));\n",
        JEST.tests[2],
    ],
    ..JEST
};

const VITEST: MeasuredProject = MeasuredProject {
    others: &[
        (
            "package.json",
            r#"{ "type": "module", "scripts": { "test": "vitest" }, "devDependencies": { "@vitest/coverage-v8": "3" } }"#,
        ),
        (
            "vitest.config.js",
            "export default { test: { coverage: { thresholds: { lines: 100 } } } };",
        ),
    ],
    source: [
        "src/fee.js",
        "export const fee = (n) => n;\n",
        "export function rebate(n) {\n  if (n > 100) {\n    return n / 10;\n  }\n  return 0;\n}\n",
    ],
    tests: [
        JEST.tests[0],
        "import assert from 'assert';\nimport { it } from 'vitest';\nimport * as fee from '../src/fee.js';\n\
         it('fee', () => assert.equal(fee.fee(1), 1));\n",
        JEST.tests[2],
    ],
    ..JEST
};

/// The module lies in a folder, and the tests in another package than the code.
const GO: MeasuredProject = MeasuredProject {
    others: &[
        ("api/go.mod", "module example.com/shop\n\ngo 1.21\n"),
        ("api/Makefile", "cover:\n\tgo test -cover ./...\n"),
    ],
    positive: None,
    source: [
        "api/fee/fee.go",
        "package fee\nfunc Fee(n int) int { return n }\n",
        "func Rebate(n int) int {\n\tif n > 100 {\n\t\treturn n / 10\n\t}\n\treturn 0\n}\n",
    ],
    tests: [
        "api/shop_test.go",
        "package shop\nimport (\"testing\"; \"example.com/shop/fee\")\n\
         func TestFee(t *testing.T) { if fee.Fee(1) != 1 { t.Fatal(\"wrong\") } }\n",
        "func TestGIVEN(t *testing.T) { if fee.Rebate(GIVEN) != WANTED { t.Fatal(\"wrong\") } }\n",
    ],
    branch: 5,
};

const CARGO: MeasuredProject = MeasuredProject {
    others: &[("Cargo.toml", "[package]\nname = 'demo'\nedition = '2021'\n")],
    positive: Some(r#"cargo llvm-cov --no-fail-fast --lcov --output-path "$PROOFGATE_COVERAGE""#),
    source: [
        "src/lib.rs",
        "pub fn fee(n: u32) -> u32 { n }\n",
        "pub fn rebate(n: u32) -> u32 {\n    if n > 100 {\n        return n / 10;\n    }\n    0\n}\n",
    ],
    tests: [
        "tests/fee.rs",
        "#[test] fn fee() { assert_eq!(demo::fee(1), 1) }\n",
        "#[test] fn of_GIVEN() { assert_eq!(demo::rebate(GIVEN), WANTED) }\n",
    ],
    branch: 4,
};

fn the_branch_is_named_until_it_is_tested(project: &MeasuredProject) {
    let ([source, old_code, new_code], [tests, old_tests, test]) = (project.source, project.tests);
    let repo = repo_with(project.others);
    repo.write(source, old_code).write(tests, old_tests);
    match project.positive {
        Some(positive) => _ = repo.write("proofgate.toml", plan(positive)),
        None => _ = proofgate(&repo, &["init"]).exits(0),
    }
    repo.commit().branch("work").write(source, [old_code, new_code].concat());
    let run_with_a_test = |given, wanted| {
        repo.write(
            tests,
            repo.read(tests) + &test.replace("GIVEN", given).replace("WANTED", wanted),
        );
        let outcome = proofgate(&repo, &["run"]).exits(0);
        assert_eq!(outcome.warnings(), [""; 0], "{outcome}");
        outcome
    };
    let line = project.branch;
    assert_eq!(uncovered(&run_with_a_test("50", "0")), [format!("{source}:{line}-{line}")]);
    let tested = run_with_a_test("200", "20");
    let share = &tested.value()["coverage"];
    assert!(uncovered(&tested).is_empty() && share["ran"] == share["lines"], "{tested}");
    assert_ne!(share["ran"], 0);
}

/// Copies run the same command, so the tool also measures the old tests and the altered code.
#[test]
#[ignore = "needs .ci/install-runners"]
fn an_edited_test_is_probed_under_the_flags_that_init_writes() {
    for (project, check, emptied) in [
        (PYTEST, "fee.fee(1) == 1", "fee.fee(1) == fee.fee(1)"),
        (JEST, "fee.fee(1), 1", "fee.fee(1), fee.fee(1)"),
        (GO, "fee.Fee(1) != 1", "fee.Fee(1) != fee.Fee(1)"),
    ] {
        let ([source, old_code, new_code], [tests, old_tests, test]) =
            (project.source, project.tests);
        let repo = repo_with(project.others);
        repo.write(source, old_code).write(tests, old_tests);
        proofgate(&repo, &["init"]).exits(0);
        repo.commit().branch("work").write(source, [old_code, new_code].concat());
        let new_test = test.replace("GIVEN", "50").replace("WANTED", "0");
        repo.write(tests, old_tests.replace(check, emptied) + &new_test);
        let outcome = proofgate(&repo, &["run", "--probe=10m"]);
        assert_eq!(uncovered(&outcome), [format!("{source}:{0}-{0}", project.branch)]);
        assert_counts(&outcome, 0, 1, 0);
        // The branch is uncovered and the line after it ran, which leaves no line to try.
        assert_eq!(outcome.node("suite")["probes"]["tried"], 0, "{outcome}");
    }
}

/// The new function's only test goes through a caller that swallows every failure.
#[test]
#[ignore = "needs .ci/install-runners"]
fn a_swallowed_trap_is_not_taken_for_a_line_that_no_test_reaches() {
    let python = [
        "def safely(n):\n    try:\n        rate(n)\n    except Exception:\n        pass\n    return n\n",
        "def rate(n):\n    return n * 7 + 1\n",
        "def test_safely():\n    assert fee.safely(1) == 1\n",
    ];
    let javascript = [
        "exports.safely = (n) => { try { rate(n); } catch {} return n; };\n",
        "function rate(n) {\n  return n * 7 + 1;\n}\n",
        "it('safely', () => assert.equal(fee.safely(1), 1));\n",
    ];
    let module = javascript[0].replace("exports.", "export const ");
    let go = [
        "func Safely(n int) { defer func() { recover() }(); Rate(n) }\n",
        "func Rate(n int) int {\n\treturn n*7 + 1\n}\n",
        "func TestSafely(t *testing.T) { fee.Safely(1) }\n",
    ];
    for (project, positive, [caller, added, test]) in [
        (PYTEST, "PYTHONPATH=src pytest -v", python),
        (JEST, "jest --verbose", javascript),
        (C8, "mocha --reporter tap", javascript),
        (NODE_TEST, "node --test", javascript),
        (VITEST, "vitest --run --reporter=verbose", [&module, javascript[1], javascript[2]]),
        (GO, "cd api && go test -json ./...", go),
    ] {
        let ([source, old_code, _], [tests, old_tests, _]) = (project.source, project.tests);
        let repo = repo_with(project.others);
        repo.write(source, [old_code, caller].concat()).write(tests, [old_tests, test].concat());
        repo.write("proofgate.toml", plan(positive)).commit().branch("work");
        repo.write(source, [old_code, caller, added].concat());
        let outcome = proofgate(&repo, &["run", "--probe=10m"]).exits(0);
        let probes = &outcome.node("suite")["probes"];
        // Node blames the whole file for a late error, as it does when one fails to load.
        let count = if positive == "node --test" { "unbuildable" } else { "noticed" };
        assert!(probes["tried"] == 1 && probes[count] == 1, "{outcome}");
    }
}

fn plan(positive: &str) -> String {
    format!("[node.suite]\nevidence = 'It passes'\ntests = true\npositive = '{positive}'")
}

macro_rules! projects {
    ($($name:ident: $project:expr,)*) => {$(
        #[test]
        #[ignore = "needs .ci/install-runners"]
        fn $name() {
            the_branch_is_named_until_it_is_tested(&$project);
        }
    )*};
}

projects! {
    pytest_cov: PYTEST,
    coverage_py_xml: COVERAGE_PY_XML,
    jest: JEST,
    jest_cobertura: JEST_COBERTURA,
    c8: C8,
    node_test: NODE_TEST,
    vitest: VITEST,
    go: GO,
    cargo_llvm_cov: CARGO,
}

#[test]
#[ignore = "needs .ci/install-runners"]
fn the_shards_that_init_writes_add_up() {
    for project in [PYTEST, JEST, VITEST, GO] {
        let ([source, old_code, new_code], [tests, old_tests, test]) =
            (project.source, project.tests);
        // Go's parts are folders.
        let other_tests =
            tests.replace("_fee", "_other").replace("fee.", "other.").replace("api/", "api/other/");
        let repo = repo_with(project.others);
        repo.write(source, old_code).write(tests, old_tests).write(other_tests, old_tests).commit();
        proofgate(&repo, &["init", "--ci", "github", "--shards", "2"]).exits(0);
        repo.commit().branch("work").write(source, [old_code, new_code].concat());
        repo.write(
            tests,
            [old_tests, &test.replace("GIVEN", "50").replace("WANTED", "0")].concat(),
        );
        for (shard, receipt) in [("1/2", "../1.json"), ("2/2", "../2.json")] {
            let outcome =
                proofgate(&repo, &["run", "--shard", shard, "--receipt", receipt]).exits(0);
            assert!(
                outcome.node("suite")["part"].is_object() && uncovered(&outcome).is_empty(),
                "{outcome}"
            );
        }
        let added_up = proofgate(&repo, &["verify-receipt", "../1.json", "../2.json"]).exits(0);
        assert_eq!(uncovered(&added_up), [format!("{source}:{0}-{0}", project.branch)]);
    }
}
