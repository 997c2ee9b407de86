//! `init` measures coverage where the project does, and brings no threshold and no dependency.

use crate::support::Repo;

const PYTHON_TEST: (&str, &str) = ("tests/test_a.py", "def test_a(): pass\n");
const JS_TEST: (&str, &str) = ("a.test.js", "");
/// A virtual environment that has nothing installed yet.
const VENV: (&str, &str) = (".venv/pyvenv.cfg", "");

/// The `positive` and the `focus` that `init` writes.
fn commands(files: &[(&str, &str)]) -> [String; 2] {
    let repo = Repo::new();
    for (path, text) in files {
        repo.write(path, text);
    }
    repo.write(".gitignore", ".venv\n").commit().run(["init"]).exits(0);
    let plan: toml::Table = repo.read("proofgate.toml").parse().unwrap();
    ["positive", "focus"].map(|key| plan["node"]["suite"][key].as_str().unwrap().to_owned())
}

#[test]
fn the_sources_that_a_project_names_for_coverage_are_kept() {
    for (settings, flag) in [
        ((".coveragerc", "[run]\nsource = shop\n"), " --cov "),
        (("pyproject.toml", "[tool.coverage.run]\nsource_pkgs = ['shop']\n"), " --cov "),
        (("setup.cfg", "[coverage:run]\nbranch = 1\n[options]\ninclude = a\n"), " --cov=. "),
    ] {
        let files = [("requirements-dev.txt", "pytest-cov\n"), VENV, PYTHON_TEST, settings];
        assert!(commands(&files)[0].contains(flag), "{settings:?}");
    }
}

#[test]
fn a_threshold_is_never_added_and_no_focus_has_one() {
    let jest = |script: &str| {
        format!(r#"{{ "scripts": {{ "test": "{script}", "cov": "jest --coverage" }} }}"#)
    };
    let vitest =
        r#"{ "scripts": { "test": "vitest" }, "devDependencies": { "@vitest/coverage-v8": "3" } }"#;
    let thresholds = "export default { test: { coverage: { thresholds: { lines: 90 } } } }";
    let mocha = r#"{ "scripts": { "test": "mocha", "cov": "nyc npm test" }, "devDependencies": { "nyc": "17" } }"#;
    let c8 = r#"{ "scripts": { "test": "c8 --all mocha" }, "devDependencies": { "c8": "10" } }"#;
    let projects: [&[(&str, &str)]; 8] = [
        &[("requirements-dev.txt", "pytest-cov\n"), VENV, PYTHON_TEST],
        &[
            ("pytest.ini", "[pytest]\naddopts =\n  --cov=shop --cov-fail-under=90\n"),
            VENV,
            PYTHON_TEST,
        ],
        &[("package.json", &jest("jest")), JS_TEST],
        &[("package.json", &jest("jest --coverage")), JS_TEST],
        &[("package.json", vitest), ("vitest.config.js", thresholds), JS_TEST],
        &[("package.json", mocha), JS_TEST],
        &[("package.json", c8), JS_TEST],
        &[("go.mod", "module a\n"), ("Makefile", "cover:\n\tgo test -coverprofile=c.out ./...\n")],
    ];
    insta::assert_snapshot!(projects.map(|files| commands(files).join("\n")).join("\n\n"), @r#"
    COVERAGE_FILE="$PROOFGATE_COVERAGE.data" PATH="$PWD/.venv/bin:$PATH" python3 -m pytest --junitxml="$PROOFGATE_REPORT" --cov=. --cov-report=lcov:"$PROOFGATE_COVERAGE" --cov-fail-under=0
    COVERAGE_FILE="$PROOFGATE_COVERAGE.data" PATH="$PWD/.venv/bin:$PATH" python3 -m pytest --junitxml="$PROOFGATE_REPORT" --cov=. --cov-report=lcov:"$PROOFGATE_COVERAGE" --cov-fail-under=0 --continue-on-collection-errors $PROOFGATE_TESTS

    COVERAGE_FILE="$PROOFGATE_COVERAGE.data" PATH="$PWD/.venv/bin:$PATH" python3 -m pytest --junitxml="$PROOFGATE_REPORT" --cov-report=lcov:"$PROOFGATE_COVERAGE"
    COVERAGE_FILE="$PROOFGATE_COVERAGE.data" PATH="$PWD/.venv/bin:$PATH" python3 -m pytest --junitxml="$PROOFGATE_REPORT" --cov-report=lcov:"$PROOFGATE_COVERAGE" --cov-fail-under=0 --continue-on-collection-errors $PROOFGATE_TESTS

    npm test -- --coverage --coverageReporters=lcovonly --coverageDirectory="$PROOFGATE_COVERAGE" --coverageThreshold='{}' --ci --verbose --reporters=default
    npm test -- --coverage --coverageReporters=lcovonly --coverageDirectory="$PROOFGATE_COVERAGE" --coverageThreshold='{}' --ci --verbose --reporters=default --runTestsByPath $PROOFGATE_TESTS

    npm test -- --coverageReporters=lcovonly --coverageDirectory="$PROOFGATE_COVERAGE" --ci --verbose --reporters=default
    npm test -- --coverageReporters=lcovonly --coverageDirectory="$PROOFGATE_COVERAGE" --coverageThreshold='{}' --ci --verbose --reporters=default --runTestsByPath $PROOFGATE_TESTS

    npm test -- --coverage.enabled --coverage.reporter=lcovonly --coverage.reportsDirectory="$PROOFGATE_COVERAGE" --coverage.thresholds.lines=0 --coverage.thresholds.statements=0 --coverage.thresholds.functions=0 --coverage.thresholds.branches=0 --run --reporter=default --reporter=junit --outputFile.junit="$PROOFGATE_REPORT"
    npm test -- --coverage.enabled --coverage.reporter=lcovonly --coverage.reportsDirectory="$PROOFGATE_COVERAGE" --coverage.thresholds.lines=0 --coverage.thresholds.statements=0 --coverage.thresholds.functions=0 --coverage.thresholds.branches=0 --run --reporter=default --reporter=junit --outputFile.junit="$PROOFGATE_REPORT" $PROOFGATE_TESTS

    PATH="$PWD/node_modules/.bin:$PATH" nyc --reporter=lcovonly --report-dir="$PROOFGATE_COVERAGE" --temp-dir="$PROOFGATE_COVERAGE"/raw --cache=false --check-coverage=false mocha --reporter tap --forbid-only --no-bail
    PATH="$PWD/node_modules/.bin:$PATH" nyc --reporter=lcovonly --report-dir="$PROOFGATE_COVERAGE" --temp-dir="$PROOFGATE_COVERAGE"/raw --cache=false --check-coverage=false mocha --reporter tap --forbid-only --no-bail $PROOFGATE_TESTS

    PATH="$PWD/node_modules/.bin:$PATH" c8 --reporter=lcovonly --reports-dir="$PROOFGATE_COVERAGE" --all mocha --reporter tap --forbid-only --no-bail
    PATH="$PWD/node_modules/.bin:$PATH" c8 --reporter=lcovonly --reports-dir="$PROOFGATE_COVERAGE" --all mocha --reporter tap --forbid-only --no-bail $PROOFGATE_TESTS

    go test -json -count=1 -coverpkg=./... -coverprofile="$PROOFGATE_COVERAGE" ./...
    go test -json -count=1 -coverpkg=./... -coverprofile="$PROOFGATE_COVERAGE" $(printf '%s\n' $PROOFGATE_TESTS | sed 's|^|./|; s|[^/]*$||')
    "#);
}

#[test]
fn a_project_that_lacks_the_tool_gets_no_flag() {
    let other_group = "[project]\nname = 'a'\n[project.optional-dependencies]\ntest = ['pytest']\nci = ['pytest-cov']\n";
    let pytest = (".venv/lib/python3.12/site-packages/pytest/__init__.py", "");
    let old_plugin = (".venv/lib/python3.12/site-packages/pytest_cov-3.0.0.dist-info/RECORD", "");
    let declared = ("requirements.txt", "pytest-cov\n");
    let vitest =
        r#"{ "scripts": { "test": "vitest" }, "devDependencies": { "@vitest/coverage-v8": "3" } }"#;
    let by_file =
        "export default { test: { coverage: { thresholds: { 'src/**': { lines: 90 } } } } }";
    let projects: [&[(&str, &str)]; 8] = [
        &[("pyproject.toml", "[tool.coverage.run]\nbranch = true\n"), VENV, PYTHON_TEST],
        &[("pyproject.toml", other_group), VENV, PYTHON_TEST],
        &[declared, VENV, pytest, PYTHON_TEST],
        &[declared, VENV, pytest, old_plugin, PYTHON_TEST],
        &[("package.json", r#"{ "scripts": { "test": "jest" } }"#), JS_TEST],
        &[
            ("package.json", r#"{ "scripts": { "test": "vitest", "cov": "vitest --coverage" } }"#),
            JS_TEST,
        ],
        &[("package.json", vitest), ("vitest.config.js", by_file), JS_TEST],
        &[("go.mod", "module a\n"), ("Makefile", "test:\n\tgo test ./...\n")],
    ];
    for files in projects {
        assert!(!commands(files).concat().contains("COVERAGE"), "{files:?}");
    }
}
