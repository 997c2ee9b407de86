//! `proofgate replay`.

use serde_json::Value;

use crate::support::Repo;

const NODE: &str = "[node.suite]\nevidence = 'Tests pass'\npositive = 'sh run-tests.sh'\n\
                    tests = { compare = true }\nred = { keep = ['tests/**'], each_change = true }\n";

fn commit(repo: &Repo, subject: &str) {
    repo.git(["add", "-A"]);
    repo.git(["commit", "-q", "-m", subject]);
}

fn each(report: &Value, key: &str) -> Vec<String> {
    let commits = report["commits"].as_array().unwrap();
    commits.iter().map(|commit| commit[key].as_str().unwrap().to_owned()).collect()
}

/// A history with a commit of each kind, and `plan` uncommitted.
fn with_history(plan: &str) -> Repo {
    let repo = Repo::copy_of("calc");
    repo.edit("calc.sh", "/ 3", "/ 2");
    commit(repo.write("tests/half.sh", "test_halves() { [ \"$(half 6)\" = 3 ]; }\n"), "fix");
    commit(repo.edit("calc.sh", "+", "*"), "break");
    commit(repo.edit("calc.sh", "*", "+"), "mend");
    commit(repo.remove("tests/half.sh"), "drop");
    repo.write("proofgate.toml", plan);
    repo
}

#[test]
fn judges_each_commit_and_touches_nothing() {
    let repo = with_history(NODE);
    let state =
        || (repo.git(["status", "--porcelain", "--ignored"]), repo.git(["show-ref", "--head"]));
    let before = state();
    let report = repo.json(["replay"]).exits(0).value();
    assert_eq!(each(&report, "subject"), ["fix", "break", "mend", "drop"]);
    assert_eq!(each(&report, "outcome"), ["passed", "failed", "passed", "needs_approval"]);
    assert!(report["commits"][1]["review"].is_array());
    assert_eq!(state(), before);
    assert_eq!((repo.temp_files(), repo.kept_copies()), (vec![], vec![]));

    repo.run(["replay", "-n", "2"])
        .exits(0)
        .says("2 commits: 1 passed, 1 needed approval, 0 failed, 0 unverified")
        .says("test_halves is gone");
}

#[test]
fn a_commit_from_before_a_nodes_script_has_not_failed() {
    let web = "[node.web]\nevidence = 'Tests pass'\npositive = 'sh npm.sh'\ntests = true\n";
    let repo = Repo::copy_of("calc");
    commit(repo.write("npm.sh", "echo 'npm error Missing script: \"test\"'; exit 1\n"), "web");
    commit(repo.edit("calc.sh", "+", "*"), "break");
    repo.write("proofgate.toml", format!("{NODE}{web}"));
    let report = repo.json(["replay", "-n", "2"]).exits(0).value();
    assert_eq!(each(&report, "outcome"), ["unverified", "failed"]);
}

#[test]
fn a_range_chooses_the_commits() {
    let repo = with_history(NODE);
    let subjects = |range| each(&repo.json(["replay", range]).exits(0).value(), "subject");
    assert_eq!(subjects("HEAD~2..HEAD~1"), ["mend"]);
    assert_eq!(subjects("HEAD~3"), ["fix"]);
    repo.run(["replay", "HEAD~4"]).exits(0).says("nothing to replay");
    assert_eq!(repo.json(["replay", "nowhere"]).exits(2).problems(), ["usage"]);
}

#[test]
fn a_merge_is_one_change_and_the_working_plan_judges_it() {
    let repo = Repo::copy_of("calc");
    commit(repo.write("proofgate.toml", "not a plan"), "old plan");
    commit(repo.branch("side").edit("calc.sh", "+", "*"), "break");
    commit(
        repo.edit("calc.sh", "*", "+").write("run-tests.sh", repo.read("run-tests.sh") + "\n"),
        "mend",
    );
    repo.git(["checkout", "-q", "main"]);
    repo.git(["merge", "-q", "--no-ff", "-m", "merge", "side"]);
    repo.write("proofgate.toml", format!("protect = ['run-tests.sh']\n{NODE}"));
    let report = repo.json(["replay"]).exits(0).value();
    assert_eq!(each(&report, "subject"), ["old plan", "merge"]);
    assert_eq!(each(&report, "outcome"), ["passed", "needs_approval"]);
}

#[test]
#[cfg(target_os = "linux")]
fn the_checkout_never_passes_for_a_commit() {
    for (overlay, outcomes) in [(true, &["failed", "unverified"][..]), (false, &["unverified"])] {
        let repo = with_history("");
        // As with an editable install, the tests load the code by the checkout's path.
        let node = NODE.replace("sh run", &format!("CALC_SOURCE={} sh run", repo.root().display()));
        repo.write("proofgate.toml", format!("scratch.overlay = {overlay}\n{node}"));
        let report = repo.json(["replay", "-n", "1", "HEAD~2"]).exits(0).value();
        assert!(outcomes.contains(&each(&report, "outcome")[0].as_str()), "{report:#}");
    }
}

/// The tests pass only with the dependency that their commit's manifest names.
fn with_a_bump(scratch: &str) -> Repo {
    let repo = Repo::copy_of("calc");
    repo.write(".gitignore", "vendor\n").write("vendor/installed", "2");
    repo.write("tests/uses.sh", "test_uses() { cmp vendor/installed requirements.txt; }\n");
    commit(repo.write("requirements.txt", "1"), "use");
    commit(repo.write("requirements.txt", "2"), "bump");
    repo.write("proofgate.toml", format!("[scratch]\ncopy = ['vendor']\n{scratch}\n{NODE}"));
    repo
}

#[test]
fn says_when_the_dependencies_do_not_fit() {
    let outcome = with_a_bump("").run(["replay", "-n", "1", "HEAD^"]).exits(0);
    assert!(!outcome.stdout.contains("hint: fix"), "{outcome}");
    let outcome = outcome.says("cover requirements.txt in `[scratch] install`");
    outcome.says("do not fit its requirements.txt").says("0 failed, 1 unverified");
}

#[test]
fn the_dependencies_of_docs_excuse_no_failure() {
    let repo = with_history(NODE);
    commit(repo.write("docs/requirements.txt", "1").edit("calc.sh", "+", "*"), "break");
    commit(repo.write("requirements-docs.txt", "1"), "leave it broken");
    repo.write("docs/requirements.txt", "2").write("requirements-docs.txt", "2");
    assert_eq!(each(&repo.json(["replay", "-n", "1"]).exits(0).value(), "outcome"), ["failed"]);
}

#[test]
fn a_commit_from_before_uv_borrows_the_working_environment() {
    let repo = Repo::copy_of("calc");
    let test = r#"test_uses() { [ -f uv.lock ] || [ "$UV_NO_SYNC" -a -f .venv/tool ]; }"#;
    repo.write(".gitignore", ".venv\n").write(".venv/tool", "").write(".venv/pyvenv.cfg", "");
    commit(repo.write("tests/uses.sh", test), "use");
    commit(repo.write("uv.lock", ""), "lock");
    repo.write("proofgate.toml", NODE);
    let report = repo.json(["replay"]).exits(0).value();
    assert_eq!(each(&report, "outcome"), ["passed", "passed"], "{report:#}");
}

#[test]
fn a_commit_from_before_the_plan_s_runner_is_unverified() {
    let install = "install = { run = 'cp requirements.txt vendor/installed', when = ['*.txt'] }";
    let repo = with_a_bump(install);
    repo.edit("proofgate.toml", "sh run-tests.sh", "grep -q 2 vendor/installed && sh run-tests.sh");
    let outcome = repo.run(["replay"]).exits(0);
    outcome.says("may be older than that command").says("0 failed, 2 unverified");

    repo.edit("proofgate.toml", "grep -q 2", "grep -q 3");
    repo.run(["replay"]).exits(0).says("1 failed, 1 unverified");
}

#[test]
fn each_copy_gets_the_dependencies_of_its_manifest() {
    let install = "cp requirements.txt vendor/installed";
    let repo =
        with_a_bump(&format!("install = {{ run = '{install}', when = ['requirements.txt'] }}"));
    assert_eq!(each(&repo.json(["replay"]).exits(0).value(), "outcome"), ["passed", "passed"]);

    // The test passes on the base only if the base's dependency is installed there.
    repo.write("vendor/installed", "broken");
    let outcome = repo.json(["run", "--base", "HEAD^"]).exits(1);
    assert_eq!(outcome.verdict("suite"), "refuted test_regressed");
    assert_eq!(repo.read("vendor/installed"), "broken");
}

#[test]
fn an_install_that_fails_fails_no_commit() {
    // As `npm ci` does, it deletes what was installed first.
    let repo =
        with_a_bump("install = { run = 'rm vendor/*; echo offline; false', when = ['*.txt'] }");
    let outcome = repo.run(["replay"]).exits(0);
    outcome
        .says("install` exited 1: offline")
        .says("1 passed, 0 needed approval, 0 failed, 1 unverified");
}

#[test]
fn a_test_that_passed_on_the_parent_may_fail_for_want_of_a_dependency() {
    let repo = with_a_bump("install = { run = 'false', when = ['*.txt'] }");
    repo.git(["add", "-A"]);
    commit(repo.write("requirements.txt", "3"), "bump again");
    repo.write("requirements.txt", "2");
    assert_eq!(each(&repo.json(["replay", "-n", "1"]).exits(0).value(), "outcome"), ["unverified"]);
}

#[test]
fn a_dependency_that_the_run_cannot_fetch_fails_no_commit() {
    for (said, outcome) in
        [("error: failed to download `a`", "unverified"), ("error: mismatched types", "failed")]
    {
        let repo = Repo::copy_of("calc");
        commit(repo.write("Cargo.lock", "1"), "lock");
        let node = NODE.replace(
            "sh run-tests.sh",
            &format!("echo \"{}\"; test -e fetched", said.replace('`', "")),
        );
        repo.write("Cargo.lock", "2").write("proofgate.toml", node);
        assert_eq!(each(&repo.json(["replay"]).exits(0).value(), "outcome"), [outcome]);
    }
}

#[test]
fn a_release_needs_no_install_and_excuses_no_failure() {
    let npm = r#"{"version": "OWN", "packages": {"": {"version": "OWN"}, "node_modules/a": {"version": "OTHER"}}}"#;
    let uv = "[[package]]\nversion = 'OWN'\nsource = { editable = '.' }\n[[package]]\nversion = 'OTHER'\n";
    let manifest = r#"{"version": "OWN", "dependencies": {"a": "OTHER"}}"#;
    for (file, text) in [("package-lock.json", npm), ("uv.lock", uv), ("package.json", manifest)] {
        let repo = Repo::copy_of("calc");
        let versions =
            |own, other| repo.write(file, text.replace("OWN", own).replace("OTHER", other));
        commit(versions("1", "1"), "lock");
        commit(repo.edit("calc.sh", "+", "*"), "break");
        let install = format!("scratch.install = {{ run = 'false', when = ['{file}'] }}");
        repo.write("proofgate.toml", format!("{install}\n{NODE}"));
        for (other, outcome, unfit) in [("1", "failed", 0), ("2", "unverified", 1)] {
            let report = versions("2", other).json(["replay", "-n", "1"]).exits(0).value();
            assert_eq!(each(&report, "outcome"), [outcome], "{file}: {report:#}");
            assert_eq!(report["commits"][0]["unfit_dependencies"].as_array().unwrap().len(), unfit);
        }
    }
}
