//! What a project says about its own tests: in scripts, in tox, hatch and nox, and in its groups.

use serde_json::json;

use super::repo_with;
use super::stacks::{PLAIN_TEST, found, package};

const PYTEST: &str = r#"python3 -m pytest --junitxml="$PROOFGATE_REPORT""#;
const PYTHON_TEST: (&str, &str) = ("tests/test_a.py", PLAIN_TEST);

#[track_caller]
pub(super) fn left_out(files: &[(&str, &str)]) -> Vec<String> {
    serde_json::from_value(repo_with(files).json(["init"]).exits(0).value()["left_out"].take())
        .unwrap()
}

#[track_caller]
pub(super) fn plan(files: &[(&str, &str)]) -> String {
    let repo = repo_with(files);
    repo.run(["init"]).exits(0);
    repo.read("proofgate.toml")
}

#[test]
fn each_tool_gives_pytest_the_arguments_that_choose_tests() {
    for settings in [
        (
            "tox.ini",
            "[testenv]\ncommands =\n  pytest --cov tests -x \\\n   --doctest-modules {posargs:tests}\n",
        ),
        (
            "tox.ini",
            "[testenv]\ncommands = {env:RUNNER:pytest} --doctest-modules tests {posargs}\n",
        ),
        (
            "tox.toml",
            "env_run_base.commands = [['pytest', '--doctest-modules', { default = ['tests'] }]]",
        ),
        (
            "hatch.toml",
            "envs.default.scripts.test = 'coverage run -m pytest --doctest-modules {args:tests}'",
        ),
        (
            "noxfile.py",
            "@nox.session\ndef tests(session):\n    session.run('pytest', '--doctest-modules', \"tests\")",
        ),
        ("Makefile", "test:\n\t@pytest -v --doctest-modules tests\n"),
    ] {
        assert_eq!(
            found(&[settings, PYTHON_TEST]),
            format!("suite: {PYTEST} --doctest-modules tests")
        );
    }
}

#[test]
fn the_group_that_is_named_for_tests_is_installed() {
    let groups = "[dependency-groups]\nbench = ['pytest-benchmark']\ntests = ['pytest']\n";
    let repo = repo_with(&[("pyproject.toml", groups), PYTHON_TEST]);
    repo.run(["init", "--ci", "github"]).exits(0);
    assert!(repo.read(".github/workflows/proofgate.yml").contains("--group tests"));
}

#[test]
fn a_copy_reinstalls_with_the_tool_that_made_the_environment() {
    for (settings, install) in [
        ("home = /usr\n", ".venv/bin/python3 -m pip install -e . pytest"),
        ("home = /usr\nuv = 0.9.0\n", "uv pip install -e . pytest --python .venv"),
    ] {
        let written = plan(&[
            ("setup.py", ""),
            (".gitignore", ".venv"),
            (".venv/pyvenv.cfg", settings),
            PYTHON_TEST,
        ]);
        assert!(written.contains(install), "{written}");
    }
}

#[test]
fn a_split_script_keeps_its_build_and_its_checks() {
    let scripts = json!({ "scripts": {
        "pretest": "node build.js",
        "test": "node --test && npm run typecheck && node upload.js",
        "typecheck": "tsc",
    } });
    let files = [("package.json", &*scripts.to_string())];
    assert_eq!(
        found(&files),
        "suite: node build.js && node --test\ntypecheck: node build.js && npm run typecheck"
    );
    assert_eq!(left_out(&files), ["`node upload.js`, of the `test` script"]);
}

#[test]
fn a_workspace_is_built_first_and_its_output_is_not_protected() {
    let core = json!({ "name": "core", "main": "dist/a.js", "scripts": { "build": "tsc" } });
    let app = json!({ "dependencies": { "core": "*" }, "scripts": { "test": "node --test" } });
    let written = plan(&[
        ("package.json", r#"{ "workspaces": ["packages/*"] }"#),
        ("packages/core/package.json", &core.to_string()),
        ("packages/app/package.json", &app.to_string()),
    ]);
    assert!(written.contains("npm run build --workspaces --if-present && npm test --workspaces"));
    assert!(written.contains("packages/*/package.json#scripts") && !written.contains("**/package"));
}

#[test]
fn names_each_suite_that_no_node_covers() {
    let tox = "[testenv]\ncommands =\n  pytest\n  mypy .\n[testenv:docs]\n";
    assert_eq!(
        left_out(&[
            ("setup.py", ""),
            ("tox.ini", tox),
            PYTHON_TEST,
            ("web/package.json", &package("jest")),
            ("web/a.test.js", ""),
            ("web/cypress.json", ""),
            ("server/mix.exs", ""),
            ("old/package.json", &package("grunt")),
        ]),
        [
            "tox's command `mypy .`",
            "tox's environments docs",
            "the `test` script of old/package.json, `grunt`",
            "Cypress's tests (web/cypress.json)",
            "Elixir's tests (server/mix.exs)",
        ]
    );
}

#[test]
fn the_stacks_with_one_fixed_command() {
    for (manifest, test, command) in [
        (("pom.xml", ""), "src/test/java/A.java", "mvn --batch-mode"),
        (("build.gradle.kts", ""), "src/test/java/A.java", "gradle --no-daemon"),
        (("App.sln", ""), "App.Tests/A.cs", "Compilation=false --logger trx"),
        ((".rspec", ""), "spec/a_spec.rb", "rspec --format"),
        (("phpunit.xml.dist", ""), "tests/ATest.php", "--log-junit"),
        (("CMakeLists.txt", "include(CTest)"), "tests/a.c", "ctest --test-dir"),
        (("deno.json", "{}"), "a_test.ts", "deno test"),
        (("package.json", &package("bun test")), "a.test.ts", "--reporter-outfile"),
    ] {
        let nodes = found(&[manifest, (test, "")]);
        assert!(nodes.contains(command), "{nodes}");
    }
}

#[test]
fn a_script_that_only_filters_the_tests_is_not_left_out() {
    for (test, other, is_left_out) in [
        ("vitest run", "vitest run tests/unit", false),
        ("jest", "jest api web", false),
        ("jest api", "jest api web", true),
        ("vitest run", "vitest run --config slow.config.ts", true),
        ("vitest run", "LIVE=1 vitest run tests/live", true),
        ("mocha", "mocha slow", true),
    ] {
        let package = json!({ "scripts": { "test": test, "test:some": other } }).to_string();
        let named = left_out(&[("package.json", &package)]);
        assert_eq!(named == ["the script `test:some`"], is_left_out, "{other}: {named:?}");
    }
}

#[test]
fn only_tests_that_load_the_built_package_get_a_build() {
    let scripts = json!({ "build": "tsc", "test": "node --test" });
    let package = json!({ "main": "dist/a.js", "scripts": scripts }).to_string();
    for (test, command) in [
        ("import a from '..';", "npm run build && npm test"),
        ("const a = require(\"../\");", "npm run build && npm test"),
        ("spawn('../dist/cli.js');", "npm run build && npm test"),
        ("path.join(__dirname, '..', 'fixtures');", "npm test"),
    ] {
        let nodes = found(&[("package.json", &package), ("test/a.test.js", test)]);
        assert_eq!(nodes, format!("suite: {command}"), "{test}");
    }
}

#[test]
fn without_a_script_bun_runs_the_tests_if_it_does_in_ci() {
    for (step, start) in [("bun test", "suite: bun test "), ("bun lint", "suite: bun run vitest ")]
    {
        let job = format!("jobs:\n  test:\n    steps:\n      - run: {step}\n");
        let nodes = found(&[
            ("package.json", r#"{"devDependencies": {"vitest": "3"}}"#),
            ("bun.lock", ""),
            ("a.test.ts", ""),
            (".github/workflows/ci.yml", &job),
        ]);
        assert!(nodes.starts_with(start), "{nodes}");
    }
}
