//! The command that `init` finds for each kind of project.

use super::repo_with;

pub(super) const PLAIN_TEST: &str = "def test_a(): pass\n";
pub(super) const TEST_CASE: &str = "class A(unittest.TestCase): pass\n";

/// Each node as `id: command`, from a plan that `check` accepts without a warning.
#[track_caller]
pub(super) fn found(files: &[(&str, &str)]) -> String {
    let repo = repo_with(files);
    let report = repo.json(["init"]).exits(0).value();
    assert!(repo.json(["check"]).exits(0).warnings().is_empty());
    let line = |node: &serde_json::Value| {
        format!("{}: {}", node["id"].as_str().unwrap(), node["positive"].as_str().unwrap())
    };
    report["nodes"].as_array().unwrap().iter().map(line).collect::<Vec<_>>().join("\n")
}

pub(super) fn package(test: &str) -> String {
    serde_json::json!({ "scripts": { "test": test } }).to_string()
}

#[test]
fn rust() {
    assert_eq!(found(&[("Cargo.toml", "[package]")]), "suite: cargo test --no-fail-fast");
    assert_eq!(
        found(&[("Cargo.toml", "[workspace]"), ("core/Cargo.toml", "[package]")]),
        "suite: cargo test --workspace --no-fail-fast"
    );
}

#[test]
fn python() {
    assert_eq!(
        found(&[("setup.py", ""), ("src/a/__init__.py", ""), ("tests/test_a.py", PLAIN_TEST)]),
        r#"suite: PYTHONPATH="$PWD/src" python3 -m pytest --junitxml="$PROOFGATE_REPORT""#
    );
    assert_eq!(
        found(&[(".gitignore", ".venv"), (".venv/pyvenv.cfg", ""), ("a_test.py", PLAIN_TEST)]),
        r#"suite: PATH="$PWD/.venv/bin:$PATH" python3 -m pytest --junitxml="$PROOFGATE_REPORT""#
    );
    assert_eq!(
        found(&[("tests/test_a.py", TEST_CASE)]),
        "suite: python3 -m unittest discover -v -s tests"
    );
    assert_eq!(
        found(&[("manage.py", ""), ("shop/tests.py", TEST_CASE)]),
        "suite: python3 -u manage.py test --verbosity 2"
    );
}

#[test]
fn node() {
    let with = |test: &str, lock: &str| found(&[("package.json", &package(test)), (lock, "")]);
    assert_eq!(
        with("tsc && jest", "package-lock.json"),
        "suite: npm test -- --ci --verbose --reporters=default"
    );
    assert_eq!(
        with("c8 mocha", "yarn.lock"),
        "suite: yarn test --reporter tap --forbid-only --no-bail"
    );
    assert_eq!(with("node --test", "pnpm-lock.yaml"), "suite: pnpm run test");
    assert_eq!(
        found(&[(
            "package.json",
            r#"{ "scripts": { "test": "npm-run-all unit lint", "unit": "ava" } }"#
        )]),
        "suite: npm run unit -- --tap"
    );
    assert_eq!(
        found(&[("package.json", r#"{ "devDependencies": { "mocha": "10" } }"#)]),
        "suite: npx --no-install mocha --reporter tap --forbid-only --no-bail"
    );
    let wrapped = r#"{ "scripts": { "test": "kit test" }, "devDependencies": { "vitest": "3" } }"#;
    assert!(found(&[("package.json", wrapped)]).contains("vitest --passWithNoTests --run"));
}

#[test]
fn every_suite_that_the_test_script_calls_gets_a_node() {
    let scripts = serde_json::json!({ "scripts": {
        "test": "npm run test:server && npm run lint && npm run test:client",
        "test:client": "node --test client",
        "test:server": "node --test server",
        "test:slow": "node --test slow",
        "lint": "eslint",
    } });
    assert_eq!(
        found(&[("package.json", &scripts.to_string())]),
        "node: npm run test:server\nlint: npm run lint\nnode_2: npm run test:client"
    );
}

#[test]
fn node_workspaces() {
    let with = |a: &str, b: &str| {
        found(&[
            ("package.json", r#"{ "workspaces": ["packages/*"] }"#),
            ("packages/a/package.json", &package(a)),
            ("packages/b/package.json", &package(b)),
        ])
    };
    assert_eq!(
        with("vitest", "vitest run"),
        "suite: npm test --workspaces --if-present -- --run --reporter=verbose"
    );
    assert_eq!(with("ava", "node --test"), "packages-a: npm test -- --tap\npackages-b: npm test");
}

#[test]
fn several_projects_get_a_node_each() {
    assert_eq!(
        found(&[
            ("Web [app]/package.json", &package("node --test")),
            ("services/api/go.mod", ""),
            ("examples/hello/Cargo.toml", ""),
        ]),
        "web-app: npm test\nservices-api: go test -json -count=1 ./..."
    );
    assert_eq!(
        found(&[("Cargo.toml", ""), ("package.json", &package("node --test"))]),
        "rust: cargo test --no-fail-fast\nnode: npm test"
    );
}

/// The suite is a stand-in, so that only the plan's `protect` decides.
#[test]
fn a_dependency_bump_is_free_and_a_runner_setting_is_not() {
    let python = ("tests/test_a.py", PLAIN_TEST);
    for (manifest, before, after) in [
        ("Cargo.toml", "[dependencies]\nserde = '1.0'\n[lib]\n", "doctest = false\n"),
        (
            "pyproject.toml",
            "[project]\ndependencies = ['a==1.0']\n[tool.pytest]\n",
            "addopts = ['-ka']\n",
        ),
        (
            "setup.cfg",
            "[options]\ninstall_requires =\n  a==1.0\n[tool:pytest]\n",
            "addopts = -k a\n",
        ),
        (
            "tox.ini",
            "[testenv]\ndeps = a==1.0\n[pytest]\nxfail_strict = true\n",
            "addopts = -k a\n",
        ),
    ] {
        let repo = repo_with(&[(manifest, before), python]);
        repo.run(["init"]).exits(0);
        let plan = repo.read("proofgate.toml");
        let (settings, _) = plan.split_once("[node.").unwrap();
        let node = "[node.a]\nevidence = 'e'\npositive = 'ls'\nnegative = 'test -e failure'\n";
        repo.write("proofgate.toml", settings.to_owned() + node).commit().branch("change");

        repo.edit(manifest, "1.0", "1.1").run(["run", "--base", "main"]).exits(0);
        repo.write(manifest, before.to_owned() + after);
        assert_eq!(repo.json(["run", "--base", "main"]).exits(1).problems(), ["protected_change"]);
    }
}

#[test]
fn an_old_lock_file_does_not_choose_the_manager() {
    let with = |declared: serde_json::Value, files: &[&str]| {
        let mut package = declared;
        package["scripts"] = serde_json::json!({ "test": "node --test" });
        let package = package.to_string();
        let mut all = vec![("package.json", &*package), (".gitignore", "node_modules\n")];
        all.extend(files.iter().map(|file| (*file, "")));
        found(&all)
    };
    let declaring = |name: &str| serde_json::json!({ "packageManager": name });
    let locks = ["package-lock.json", "bun.lock", "yarn.lock", "pnpm-lock.yaml"];
    assert_eq!(with(declaring("npm@10.9.0"), &locks), "suite: npm test");
    assert_eq!(with(declaring("bun@1.3.0"), &locks), "suite: bun run test");
    let engine = serde_json::json!({ "devEngines": { "packageManager": { "name": "yarn" } } });
    assert_eq!(with(engine, &locks), "suite: yarn test");

    let installed = |files: &[&str]| {
        with(serde_json::json!({}), &[files, &["node_modules/.package-lock.json"]].concat())
    };
    assert_eq!(installed(&locks), "suite: npm test");
    assert_eq!(installed(&["pnpm-lock.yaml"]), "suite: pnpm run test");
}

#[test]
fn uv_may_write_a_lock_file_that_git_ignores() {
    for (ignored, start) in [("", "uv run --frozen --with"), ("uv.lock", "uv run --with")] {
        let files = [("pyproject.toml", ""), ("uv.lock", ""), ("tests/test_a.py", PLAIN_TEST)];
        let repo = repo_with(&[&files[..], &[(".gitignore", ignored)]].concat());
        repo.script("../bin/uv", "true");
        let path = format!("{}:{}", repo.path("../bin").display(), std::env::var("PATH").unwrap());
        repo.finish(repo.command(["--json", "init"]).env("PATH", path)).exits(0).says(start);
    }
}
