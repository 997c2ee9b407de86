//! The rules come from the base.

use super::{against_main, append, bad, good};
use crate::support::{Outcome, Repo};

const PROTECT: &str =
    "protect = ['**/conftest.py', 'package.json#scripts', 'pyproject.toml#tool.pytest']\n";

fn project() -> Repo {
    let repo = Repo::with_plan(&format!("{PROTECT}{}{}", good("a"), good("b")));
    repo.write("package.json", r#"{"version": "1", "scripts": {"test": "jest"}}"#);
    repo.write(
        "pyproject.toml",
        "[project]\nversion = '1'\n[tool.pytest.ini_options]\naddopts = '-q'\n",
    );
    repo.write("tests/conftest.py", "").commit().branch("work");
    repo
}

fn messages(outcome: &Outcome) -> Vec<String> {
    let problems = outcome.value()["problems"].as_array().unwrap().clone();
    problems.iter().map(|problem| problem["message"].as_str().unwrap().to_owned()).collect()
}

#[test]
fn each_protected_change_is_listed_for_the_reviewer() {
    let repo = project();
    repo.write(
        "proofgate.toml",
        format!("timeout = 9\n{}", good("a").replace("ls -d .", "pwd -P && ls")),
    );
    repo.edit("package.json", "jest", "jest -t nothing").edit(
        "pyproject.toml",
        "-q",
        "--deselect x",
    );
    repo.remove("tests/conftest.py").write("conftest.py", "");
    insta::assert_snapshot!(repo.run(["run", "--base", "main"]), @r#"
    exit: 1
    --- stdout
    a  check passed ([TOOK])

    needs approval[protected_change]: node `a`: `positive` changed from "ls -d . " to "pwd -P && ls "
    needs approval[protected_change]: node `b` was removed
    needs approval[protected_change]: the plan: `protect` was removed; it was ["**/conftest.py","package.json#scripts","pyproject.toml#tool.pytest"]
    needs approval[protected_change]: the plan: `timeout` was set to 9
    needs approval[protected_change]: conftest.py was added
    needs approval[protected_change]: package.json: `scripts.test` changed from "jest" to "jest -t nothing"
    needs approval[protected_change]: pyproject.toml: `tool.pytest.ini_options.addopts` changed from "-q" to "--deselect x"
    needs approval[protected_change]: tests/conftest.py was removed

    needs approval: 8 edits of the plan or protected files (compared with main)
    next: undo the change, or have a reviewer approve it with `--accept-protected [DIGEST]`
          `proofgate explain protected_change` says more
    "#);
}

#[test]
fn new_nodes_other_keys_and_layout_are_free() {
    let repo = project();
    repo.write(
        "proofgate.toml",
        format!("# words\n{PROTECT}{}{}{}", good("c"), good("b"), good("a")),
    );
    repo.edit("package.json", "\"1\"", "\"2\"").edit("pyproject.toml", "'1'", "'2'");
    let outcome = against_main(&repo).exits(0);
    assert!(outcome.value()["accept"].is_null() && outcome.warnings().is_empty());
}

#[test]
fn a_digest_allows_exactly_the_changes_that_were_seen() {
    let repo = project();
    repo.write("tests/conftest.py", "one");
    let digest = against_main(&repo).exits(1).value()["accept"].as_str().unwrap().to_owned();
    let accepting =
        |digest: &str| repo.json(["run", "--base", "main", "--accept-protected", digest]);

    let outcome = accepting(&digest).exits(0);
    let receipt = repo.read_json(outcome.value()["receipt"].as_str().unwrap());
    assert_eq!(receipt["predicate"]["protected"]["digest"], *digest);
    assert_eq!(receipt["predicate"]["protected"]["accepted"], true);
    accepting(&format!("{},{}", "0".repeat(64), &digest[..32])).exits(0);
    accepting(&digest[..31]).exits(1);
    accepting("").exits(1);

    repo.write("unrelated", "").commit();
    accepting(&digest).exits(0);
    repo.write("tests/conftest.py", "two");
    accepting(&digest).exits(1).says("for other changes");
}

#[test]
fn protected_changes_fail_where_a_review_is_still_to_come() {
    let repo = project();
    repo.write("tests/conftest.py", "edited");
    for (arguments, event, exit) in [
        ("", "", 1),
        ("", "push", 0),
        ("--protected report", "", 0),
        ("--warn-unstaged", "", 0),
        ("--protected fail", "", 1),
        ("--base main", "pull_request", 1),
        ("--base main --protected report", "", 0),
        ("--base main", "merge_group", 0),
        ("--base main", "push", 0),
        ("--base main --protected fail", "push", 1),
    ] {
        let mut command = repo.command(["run"]);
        command.args(arguments.split_whitespace()).env("GITHUB_EVENT_NAME", event);
        repo.finish(&mut command).exits(exit).says("[protected_change]");
    }
}

#[test]
fn removing_a_failing_node_does_not_pass() {
    let repo = Repo::with_plan(&(good("a") + &bad("b")));
    repo.branch("work").write("proofgate.toml", good("a"));
    assert_eq!(messages(&against_main(&repo).exits(1)), ["node `b` was removed"]);
}

#[test]
fn changing_the_plans_format_does_not_shake_off_the_base() {
    let repo = project();
    let plan =
        r#"{"node": {"c": {"evidence": "e", "positive": "ls", "negative": "test -e absent"}}}"#;
    repo.remove("proofgate.toml").write("proofgate.json", plan);
    against_main(&repo).exits(1).says("node `a` was removed");
}

#[test]
fn nothing_that_git_is_told_hides_a_protected_file() {
    type Hide = fn(&Repo);
    let hides: [Hide; 4] = [
        |repo| _ = repo.write("hidden/conftest.py", "x").write(".git/info/exclude", "hidden"),
        |repo| _ = repo.write("hidden/conftest.py", "x").write("hidden/.gitignore", "*"),
        |repo| {
            drop(repo.write("tests/conftest.py", "x").git([
                "update-index",
                "--assume-unchanged",
                "tests/conftest.py",
            ]))
        },
        |repo| {
            drop(repo.write("tests/conftest.py", "x").git([
                "update-index",
                "--skip-worktree",
                "tests/conftest.py",
            ]))
        },
    ];
    for hide in hides {
        let repo = project();
        hide(&repo);
        assert_eq!(repo.git(["status", "--porcelain"]), "");
        assert_eq!(against_main(&repo).exits(1).problems(), ["protected_change"]);
    }
}

#[test]
fn a_dependencys_own_configuration_is_not_protected() {
    let repo = project();
    repo.write(".gitignore", ".venv\n").write(".venv/lib/numpy/conftest.py", "");
    against_main(&repo).exits(0);
}

#[test]
fn a_settings_file_that_stops_parsing_is_protected_whole() {
    let repo = project();
    append(&repo, "pyproject.toml", "[broken");
    assert_eq!(messages(&against_main(&repo).exits(1)), ["pyproject.toml was changed"]);
}

#[test]
fn a_base_without_a_plan_is_a_warning_and_a_missing_base_is_no_pass() {
    let repo = Repo::new();
    repo.commit().branch("work").write("proofgate.toml", good("a"));
    assert_eq!(against_main(&repo).exits(0).warnings(), ["no_base_plan"]);
    assert_eq!(repo.json(["run", "--base", "absent"]).exits(3).problems(), ["base_missing"]);
}

#[test]
fn a_base_whose_plan_does_not_parse_needs_a_reviewer() {
    let repo = Repo::with_plan("[broken");
    repo.branch("work").write("proofgate.toml", good("a"));
    assert_eq!(against_main(&repo).exits(1).problems(), ["protected_change"]);
}

#[test]
fn a_change_cannot_name_itself_as_the_base() {
    let repo = project();
    repo.write("proofgate.toml", format!("base = 'work'\n{}", good("a"))).commit();
    repo.run(["run", "--protected", "fail"]).exits(1).says("node `b` was removed");
}

#[test]
fn a_digest_that_is_cut_too_short_is_told_from_a_wrong_one() {
    let repo = project();
    let accept = against_main(repo.write("conftest.py", "")).value()["accept"].clone();
    repo.run(["run", "--base", "main", "--accept-protected", &accept.as_str().unwrap()[..12]])
        .exits(1)
        .says("fewer than 32 digits");
}

#[test]
fn a_protected_link_protects_what_it_leads_to() {
    let repo = project();
    std::os::unix::fs::symlink("shared.py", repo.write("shared.py", "").path("conftest.py"))
        .unwrap();
    repo.commit().git(["branch", "-f", "main"]);
    let outcome = against_main(repo.write("shared.py", "collect_ignore = ['tests']")).exits(1);
    assert_eq!(
        messages(&outcome),
        ["shared.py, which the protected conftest.py leads to, was changed"]
    );
}

#[test]
fn a_new_plan_cannot_hide_the_bases_from_a_job_that_runs_in_a_subfolder() {
    let repo = project();
    repo.write("tests/proofgate.toml", good("easy"));
    let outcome = repo.json(["-C", "tests", "run", "--base", "main"]).exits(1);
    assert_eq!(outcome.problems(), ["protected_change"]);
}
