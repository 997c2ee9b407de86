//! Where `init` writes a `focus`, and where none can be right.

use super::stacks::{PLAIN_TEST, TEST_CASE, package};
use super::{repo_with, written_focus};

#[track_caller]
fn focus(files: &[(&str, &str)]) -> Option<String> {
    let repo = repo_with(files);
    repo.run(["init"]).exits(0);
    repo.run(["check"]).exits(0);
    written_focus(&repo)
}

#[test]
fn cargo_gets_one_where_a_path_tells_the_target() {
    let with = |manifest, test| focus(&[("Cargo.toml", manifest), (test, "")]);
    assert!(with("[package]", "tests/a.rs").is_some());
    assert!(with("[package]", "tests/it/main.rs").is_some());
    assert_eq!(with("[package]", "src/tests.rs"), None);
    assert!(with("[workspace]", "core/tests/a.rs").is_some());
    assert_eq!(with("[workspace]", "core/src/tests/a.rs"), None);
    assert_eq!(with("[[test]]\nname = 'b'\npath = 'tests/a.rs'", "tests/a.rs"), None);
}

#[test]
fn python_gets_one_where_the_tests_keep_their_names() {
    assert_eq!(
        focus(&[("src/a/__init__.py", ""), ("tests/test_a.py", PLAIN_TEST)]).unwrap(),
        "PYTHONPATH=\"$PWD/src\" python3 -m pytest --junitxml=\"$PROOFGATE_REPORT\" \
         --continue-on-collection-errors $PROOFGATE_TESTS"
    );
    assert_eq!(
        focus(&[("tests/__init__.py", ""), ("tests/test_a.py", TEST_CASE)]).unwrap(),
        "python3 -m unittest -v $PROOFGATE_TESTS"
    );
    assert_eq!(focus(&[("tests/test_a.py", TEST_CASE)]), None);
    assert_eq!(
        focus(&[("manage.py", ""), ("shop/tests.py", TEST_CASE)]).unwrap(),
        r"python3 -u manage.py test --verbosity 2 $(printf '%s\n' $PROOFGATE_TESTS | sed 's|\.py$||; s|/|.|g')"
    );
}

#[test]
fn each_package_manager_passes_the_files_on() {
    for (script, lock, start) in [
        ("node --test", "package-lock.json", "npm test --"),
        ("node --import tsx --test", "pnpm-lock.yaml", "pnpm run test"),
        ("c8 mocha -r setup.js", "yarn.lock", "yarn test --reporter tap --forbid-only --no-bail"),
        (
            "tsc -p . && jest --config jest.json",
            "package-lock.json",
            "npm test -- --ci --verbose --reporters=default --runTestsByPath",
        ),
    ] {
        let written = focus(&[("package.json", &package(script)), (lock, "")]);
        assert_eq!(written.unwrap(), format!("{start} $PROOFGATE_TESTS"));
    }
    assert!(focus(&[("package.json", &package("vitest run"))]).is_some());
    assert!(focus(&[("package.json", r#"{ "devDependencies": { "jest": "29" } }"#)]).is_some());
}

#[test]
fn node_gets_none_where_the_files_are_chosen_already_or_lie_elsewhere() {
    for script in [
        "mocha 'test/**/*.js'",
        "mocha --recursive test",
        "mocha --spec=test/a.js",
        "node --test test/",
        "jest src",
        "jest --testPathPattern=unit",
        "vitest run src",
        "cd client && jest",
        "ava",
        "tap",
    ] {
        assert_eq!(focus(&[("package.json", &package(script))]), None, "{script}");
    }
    let mocha = package("mocha");
    let with = |settings| focus(&[("package.json", &mocha), (".mocharc.yml", settings)]);
    assert_eq!(with("spec: test/*.js"), None);
    assert!(with("reporter: spec").is_some());
}
