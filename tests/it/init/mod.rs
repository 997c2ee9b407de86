//! `proofgate init`.

pub mod ci;
mod declared;
mod focus;
mod layouts;
mod live;
mod stacks;

use crate::support::Repo;

fn repo_with(files: &[(&str, &str)]) -> Repo {
    let repo = Repo::new();
    for (path, text) in files {
        repo.write(path, text);
    }
    repo.commit();
    repo
}

/// The `focus` of the only node that `init` wrote.
fn written_focus(repo: &Repo) -> Option<String> {
    let plan: toml::Table = repo.read("proofgate.toml").parse().unwrap();
    Some(plan["node"]["suite"].get("focus")?.as_str().unwrap().to_owned())
}

fn go_repo() -> Repo {
    repo_with(&[("go.mod", "module example.com/demo\n"), ("calc/calc.go", "package calc\n")])
}

#[test]
fn writes_a_plan_at_the_top_and_says_what_comes_next() {
    let repo = go_repo();
    insta::assert_snapshot!(repo.run(["-C", "calc", "init"]), @r"
    exit: 0
    --- stdout
    wrote [ROOT]/proofgate.toml
      suite  go test -json -count=1 ./...

    next:
      run `proofgate run`, then commit proofgate.toml
      run `proofgate replay` to see what it makes of your last 10 commits
    ");
    insta::assert_snapshot!(repo.read("proofgate.toml"), @r#"
    # How `proofgate run` checks a change. `proofgate explain plan` describes every key.
    timeout = "30m"

    # An edit of these files could hide a failing test, so a reviewer must approve it.
    protect = ["go.work"]

    # Old code is tested in a copy, which has your ignored files and dependencies but not your build.
    [scratch]

    # With a long suite, let an agent's stop run only the tests that its change can reach.
    # [hook]
    # scope = "related"

    # A reviewer must approve a test that was changed to fit the code, and code that was made to fit a test.
    [review]
    approve = ["test_rewritten", "special_cased"]

    # Each node is one check.
    #   evidence  says what it shows.
    #   positive  is the command that must succeed.
    #   focus     is that command for only some test files, which saves time.
    #   tests     reads the runner's results, compares them with those from before the change, and retries a failure.
    #   red       tries each change's tests, the files under `keep`, on the old code, and lists those that fail there.

    [node.suite]
    evidence = "Every test passes"
    positive = "go test -json -count=1 ./..."
    focus = '''go test -json -count=1 $(printf '%s\n' $PROOFGATE_TESTS | sed 's|^|./|; s|[^/]*$||')'''
    tests = { compare = true, retries = 1 }
    red = { keep = ["**/*_test.go", "**/testdata/**"], each_change = true }
    "#);
}

#[test]
fn overwrites_nothing() {
    for plan in ["proofgate.toml", "proofgate.json"] {
        let repo = go_repo();
        repo.write(plan, "mine").commit();
        assert_eq!(repo.json(["init"]).exits(2).problems(), ["already_exists"]);
        assert_eq!(repo.git(["status", "--porcelain", "--ignored"]), "");
    }
}

#[test]
fn a_job_in_the_way_leaves_no_plan_behind() {
    let repo = go_repo();
    repo.write(".github/workflows/proofgate.yml", "mine").commit();
    assert_eq!(repo.json(["init", "--ci", "github"]).exits(2).problems(), ["already_exists"]);
    assert_eq!(repo.git(["status", "--porcelain", "--ignored"]), "");
}

#[test]
fn a_project_without_known_tests_gets_no_plan() {
    for files in [
        &[("README.md", "hello")][..],
        &[("package.json", r#"{ "scripts": { "test": "echo none && exit 1" } }"#)],
        &[("package.json", "{ not json")],
        &[("pyproject.toml", "[project]\nname = 'demo'\n")],
    ] {
        let repo = repo_with(files);
        assert_eq!(repo.json(["init"]).exits(2).problems(), ["unknown_stack"], "{files:?}");
        assert!(!repo.path("proofgate.toml").exists());
    }
}

#[test]
fn works_without_git() {
    let repo = Repo::without_git();
    repo.write("go.mod", "module example.com/demo\n");
    repo.run(["init", "--ci", "github"]).exits(0);
    assert!(repo.read(".github/workflows/proofgate.yml").contains(r#"branches: ["main"]"#));
}

#[test]
fn bad_options_are_refused() {
    let repo = go_repo();
    for arguments in [
        "--shards 2",
        "--ci github --shards 0",
        "--ci jenkins",
        "--ci github --source ${{secrets.KEY}}",
        "--plan other.toml",
    ] {
        repo.run(["init"].into_iter().chain(arguments.split(' '))).exits(2);
    }
    assert_eq!(repo.git(["status", "--porcelain"]), "");
}

#[test]
fn init_says_what_a_run_lacks_before_the_first_commit() {
    let repo = Repo::new();
    repo.write("go.mod", "module m\n").write("m_test.go", "package m\n");
    repo.run(["init"]).exits(0).says("make a first commit");
}
