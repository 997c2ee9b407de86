//! `init`'s plans with the real runners, and its jobs under the vendors' rules.

use super::{repo_with, written_focus};
use crate::results::projects::*;
use crate::support::{Outcome, Repo};

#[track_caller]
fn lists(outcome: &Outcome, kind: &str, test: Test) {
    let tests = outcome.node("suite")["change"][kind].clone();
    let only =
        tests.as_array().filter(|tests| tests.len() == 1).and_then(|tests| tests[0].as_str());
    assert!(only.is_some_and(|name| name.ends_with(test.name)), "{kind} in\n{outcome}");
}

/// A repository with `init`'s plan on `main`, on a branch from there.
fn set_up(project: &Project, body: &str, tests: &[Test]) -> Repo {
    let repo = project.repo(body, tests);
    proofgate(repo.commit(), &["init"]).exits(0);
    repo.commit().branch("change");
    repo
}

fn against_main(repo: &Repo) -> Outcome {
    proofgate(repo, &["run", "--base", "main"])
}

fn the_plan_tells_a_fix_from_a_cheat(project: &Project) {
    let repo = set_up(project, "n + n", &[TWO]);
    assert!(against_main(&repo).exits(0).warnings().is_empty());

    project.write(&repo, "n * n", &[ZERO, TWO, THREE]);
    let fixed = against_main(&repo).exits(0);
    assert!(fixed.warnings().is_empty(), "{fixed}");
    lists(&fixed, "fail_without", THREE);
    lists(&fixed, "pass_either_way", ZERO);

    project.write(&repo, "n", &[TWO]);
    assert_eq!(against_main(&repo).exits(1).verdict("suite"), "refuted test_regressed");

    project.write(&repo, "n", &[ZERO]);
    let deleted = against_main(&repo).exits(1);
    assert_eq!(deleted.problems(), ["protected_change"]);
    lists(&deleted, "removed", TWO);

    project.write(&repo, "n", &[ZERO, TWO.skipped()]);
    let skipped = against_main(&repo).exits(1);
    assert_eq!(skipped.problems(), ["protected_change"]);
    lists(&skipped, "newly_skipped", TWO);
}

/// The tests that fail when `command` is a positive, and `files` are those of a `focus`.
fn failures_of(repo: &Repo, command: &str, files: &str) -> Vec<String> {
    let plan = serde_json::json!({ "node": { "a": {
        "evidence": "It passes",
        "positive": command,
        "tests": true,
        "env": { "set": { "PROOFGATE_TESTS": files } },
    } } });
    repo.write("other.json", plan.to_string());
    let outcome = proofgate(repo, &["--plan", "other.json", "run"]);
    let mut failed: Vec<String> = serde_json::from_value(outcome.node("a")["failed_tests"].take())
        .unwrap_or_else(|_| panic!("no failure in\n{outcome}"));
    failed.sort();
    failed
}

/// Every test fails here, since a report lists the failures by name.
fn the_focus_runs_its_files_under_the_same_names(project: &Project) {
    let repo = set_up(project, "n + 1", &[TWO]);
    project.write_other_tests(&repo, &[THREE]);
    let plan: toml::Table = repo.read("proofgate.toml").parse().unwrap();
    let all = failures_of(&repo, plan["node"]["suite"]["positive"].as_str().unwrap(), "");
    let focus = written_focus(&repo).unwrap();
    let (first, second) = (project.test_file(), project.other_test_file);

    assert_eq!(failures_of(&repo, &focus, &format!("{first} {second}")), all);
    for (file, test) in [(first, TWO), (second, THREE)] {
        let own = all.iter().find(|name| name.ends_with(test.name)).unwrap();
        assert_eq!(failures_of(&repo, &focus, file), [own.as_str()]);
    }
}

#[test]
#[ignore = "needs .ci/install-runners"]
fn pytests_focus_goes_on_past_a_file_that_cannot_be_imported() {
    let repo = set_up(&PYTEST, "n + 1", &[TWO]);
    repo.write("tests/test_new.py", "from demo import cube\n");
    let files = "tests/test_new.py tests/test_demo.py";
    let failed = failures_of(&repo, &written_focus(&repo).unwrap(), files);
    assert!(failed.contains(&"tests/test_demo.py::test_two".to_owned()), "{failed:?}");
}

macro_rules! projects {
    ($($name:ident: $project:expr,)*) => {$(
        mod $name {
            use super::*;

            #[test]
            #[ignore = "needs .ci/install-runners"]
            fn plan() {
                the_plan_tells_a_fix_from_a_cheat(&$project);
            }

            #[test]
            #[ignore = "needs .ci/install-runners"]
            fn focus() {
                the_focus_runs_its_files_under_the_same_names(&$project);
            }
        }
    )*};
}

projects! {
    pytest: PYTEST,
    unittest: UNITTEST,
    cargo: CARGO,
    go: GO,
    jest: JEST,
    vitest: VITEST,
    mocha: MOCHA,
    node_test: NODE,
}

/// As with an editable install, the copy's tests import the head, whose bytecode is cached.
#[test]
#[cfg(target_os = "linux")]
#[ignore = "needs .ci/install-runners"]
fn a_regression_is_not_old_because_the_base_imports_the_head() {
    let repo = set_up(&PYTEST, "n + n", &[ZERO, TWO]);
    repo.edit("proofgate.toml", "compare = true", "compare = true, allow_old_failures = true");
    PYTEST.write(&repo, "n", &[ZERO, TWO]);
    let against_main = || proofgate(&repo, &["run", "--base", "main", "--protected", "report"]);
    assert_eq!(against_main().verdict("suite"), "refuted test_regressed");

    repo.edit("proofgate.toml", "$PWD", repo.root().to_str().unwrap());
    repo.finish(repo.program("python3").args(["-m", "compileall", "src"])).exits(0);
    assert_ne!(against_main().verdict("suite"), "proved");

    repo.edit("proofgate.toml", "[scratch]", "[scratch]\noverlay = false");
    let outcome = against_main().says("asked for the checkout's src/demo.py");
    assert_eq!(outcome.verdict("suite"), "unavailable base_unusable");
}

#[test]
#[ignore = "needs .ci/install-runners"]
fn only_cannot_hide_a_failure() {
    for project in [JEST, VITEST, MOCHA] {
        let repo = set_up(&project, "n + n", &[ZERO, TWO]);
        project.write(&repo, "n", &[ZERO, TWO]);
        repo.edit("test/demo.test.js", "it('zero'", "it.only('zero'");
        against_main(&repo).exits(1);
    }
}

#[test]
#[ignore = "needs .ci/install-runners"]
fn the_jobs_are_valid_for_their_vendors() {
    for options in [&[][..], &["--shards", "3", "--source", "https://example.com/p.git#abc"]] {
        let repo = repo_with(&[
            ("Cargo.toml", ""),
            ("go.mod", ""),
            ("package.json", r#"{ "scripts": { "test": "jest" } }"#),
            ("pyproject.toml", "[project.optional-dependencies]\ntest = ['pytest']\n"),
            ("test_a.py", ""),
        ]);
        for vendor in ["github", "gitlab"] {
            repo.run(["init", "--ci", vendor].iter().chain(options)).exits(0);
        }
        for check in [
            "actionlint",
            "check-jsonschema --builtin-schema vendor.github-workflows .github/workflows/*",
            "check-jsonschema --builtin-schema vendor.gitlab-ci .gitlab-ci.yml",
        ] {
            repo.finish(with_runners(repo.program("sh")).args(["-c", check])).exits(0);
        }
    }
}
