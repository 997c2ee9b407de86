//! The CI jobs, and their scripts run as the vendors run them.

use super::{go_repo, repo_with};
use crate::support::{BINARY, Outcome, Repo};

const GITHUB: &str = ".github/workflows/proofgate.yml";
const GITLAB: &str = ".gitlab-ci.yml";
const NODE: &str = "evidence = 'e'\npositive = 'ls'\nnegative = 'test -e failure'\n";

/// The block scalars of a job's file that hold `text`.
pub fn scripts(yaml: &str, text: &str) -> Vec<String> {
    let indent = |line: &str| line.len() - line.trim_start().len();
    let lines: Vec<_> = yaml.lines().collect();
    let script = |start: usize| {
        let width = indent(lines[start + 1]);
        let body = lines[start + 1..].iter().take_while(|line| indent(line) >= width);
        body.map(|line| format!("{}\n", &line[width..])).collect::<String>()
    };
    let starts = (0..lines.len()).filter(|&at| lines[at].ends_with(" |"));
    starts.map(script).filter(|script| script.contains(text)).collect()
}

/// Runs the script of `file` that holds `text`, with /tmp/proofgate moved beside the repository.
fn run_script(repo: &Repo, file: &str, text: &str, variables: &[(&str, &str)]) -> Outcome {
    let [script] = &scripts(&repo.read(file), text)[..] else { panic!("not one {text} in {file}") };
    let script = script.replace("/tmp/proofgate", repo.path("../proofgate").to_str().unwrap());
    let mut bash = repo.program("bash");
    repo.finish(bash.args(["-e", "-o", "pipefail", "-c", &script]).envs(variables.iter().copied()))
}

/// A clone whose branch removes a node from the plan of `origin/main`.
fn removing_a_node(vendor: &str) -> Repo {
    let repo = Repo::with_plan(&format!("[node.a]\n{NODE}[node.b]\n{NODE}"));
    repo.run(["init", "--ci", vendor]).exits(0);
    repo.commit().git(["clone", "-q", "--bare", ".", "../origin.git"]);
    repo.git(["remote", "add", "origin", "../origin.git"]);
    repo.branch("change").write("proofgate.toml", format!("[node.a]\n{NODE}")).commit();
    repo
}

fn only_the_named_label_allows_it(job: impl Fn(&str) -> Outcome) {
    let refused = job("").exits(1).says("node `b` was removed");
    let label = regex::Regex::new("proofgate:[0-9a-f]{32}").unwrap();
    let label = label.find(&refused.stdout).unwrap().as_str();
    let stale = format!("proofgate:{}", "0".repeat(32));
    job(&format!("$(touch injected),{stale},not-{label},{}", &label[..20])).exits(1);
    job(&format!("good first issue,{stale},{label}")).exits(0);
}

#[test]
fn a_label_allows_a_protected_change_on_github() {
    let repo = removing_a_node("github");
    repo.git(["fetch", "-q", "origin"]);
    only_the_named_label_allows_it(|labels| {
        let event = [
            ("GITHUB_ACTIONS", "true"),
            ("GITHUB_EVENT_NAME", "pull_request"),
            ("GITHUB_BASE_REF", "main"),
            ("LABELS", labels),
        ];
        run_script(&repo, GITHUB, "proofgate run", &event)
    });
    assert!(!repo.path("injected").exists());
}

#[test]
fn a_label_allows_a_protected_change_on_gitlab() {
    let repo = removing_a_node("gitlab");
    only_the_named_label_allows_it(|labels| {
        std::fs::remove_dir_all(repo.path("../proofgate")).ok();
        std::os::unix::fs::symlink(BINARY, repo.path("proofgate-tool")).unwrap();
        let event = [
            ("GITLAB_CI", "true"),
            ("CI_PIPELINE_SOURCE", "merge_request_event"),
            ("CI_PROJECT_ID", "7"),
            ("CI_MERGE_REQUEST_PROJECT_ID", "7"),
            ("CI_MERGE_REQUEST_TARGET_BRANCH_NAME", "main"),
            ("CI_MERGE_REQUEST_LABELS", labels),
        ];
        run_script(&repo, GITLAB, "proofgate run", &event)
    });
    assert!(repo.read("../proofgate/out/junit.xml").contains("<testcase"));
    assert!(!repo.path("injected").exists());
}

#[test]
fn no_job_that_can_write_checks_the_change_out() {
    let repo = go_repo();
    repo.run(["init", "--ci", "github", "--shards", "2"]).exits(0);
    let workflow = repo.read(GITHUB);
    let (proving, comment) = workflow.split_once("\n  comment:\n").unwrap();
    assert!(!proving.contains(": write") && comment.contains("pull-requests: write"));
    for writer in [comment, &repo.read(".github/workflows/proofgate-rerun.yml")] {
        assert!(!writer.contains("actions/checkout") && !writer.contains("actions/cache"));
    }
}

#[test]
fn the_last_job_needs_a_receipt_from_every_shard() {
    let repo = Repo::with_plan(&format!("[node.a]\n{NODE}[node.b]\n{NODE}"));
    repo.run(["init", "--ci", "gitlab", "--shards", "3"]).exits(0);
    repo.commit().git(["remote", "add", "origin", "."]);
    let job = |text, shard| {
        std::os::unix::fs::symlink(BINARY, repo.path("proofgate-tool")).unwrap();
        let event =
            [("CI_DEFAULT_BRANCH", "main"), ("CI_NODE_INDEX", shard), ("CI_NODE_TOTAL", "3")];
        run_script(&repo, GITLAB, text, &event)
    };
    let verify = || {
        std::fs::rename(repo.path("../proofgate/out"), repo.path("proofgate-out")).unwrap();
        job("verify-receipt", "")
    };
    job("proofgate run", "1").exits(0);
    job("proofgate run", "3").exits(0);
    verify().exits(1);
    job("proofgate run", "2").exits(0);
    verify().exits(0);
}

#[test]
fn the_job_builds_proofgate_from_the_named_source() {
    let repo = go_repo();
    repo.run(["init", "--ci", "github"]).exits(0);
    repo.script("../bin/rustup", "").script("../bin/cargo", r#"echo "$RUSTFLAGS" "$@""#);
    let path = format!("{}:/usr/bin:/bin", repo.path("../bin").display());
    let build = |source| {
        let variables = [("PATH", &*path), ("RUNNER_TEMP", "/r"), ("PROOFGATE_SOURCE", source)];
        run_script(&repo, GITHUB, "cargo +stable install", &variables)
    };
    build("").exits(1).says("Set PROOFGATE_SOURCE");
    build("https://example.com/p.git#abc")
        .exits(0)
        .says("--git https://example.com/p.git --rev abc");
    build("tools/proofgate")
        .exits(0)
        .says("+crt-static +stable install --locked --target host-tuple")
        .says("--root /r/proofgate --path tools/proofgate");
}

#[test]
fn says_what_is_left_to_set_up() {
    let repo = go_repo();
    insta::assert_snapshot!(repo.run(["init", "--ci", "github", "--shards", "2"]), @r"
    exit: 0
    --- stdout
    wrote proofgate.toml
      suite  go test -json -count=1 ./...
    wrote .github/workflows/proofgate.yml
    wrote .github/workflows/proofgate-review.yml
    wrote .github/workflows/proofgate-rerun.yml

    next:
      run `proofgate run`, then commit the new files
      run `proofgate replay` to see what it makes of your last 10 commits
      set the CI variable PROOFGATE_SOURCE to ARCHIVE_URL#SHA256 or GIT_URL#COMMIT
      require the `proofgate` job and a code owner's review, and add to CODEOWNERS:
        /.github/ @OWNER
    ");
    assert!(repo.read("proofgate.toml").contains(GITHUB));
    assert!(repo.read("proofgate.toml").contains("\nsplit = true\n"));
}

#[test]
fn a_pipeline_that_is_there_already_includes_the_job() {
    let repo = repo_with(&[("go.mod", ""), (GITLAB, "lint: { script: make lint }\n")]);
    let report =
        repo.json(["init", "--ci", "gitlab", "--source", "tools/proofgate"]).exits(0).value();
    assert_eq!(report["include"], "include: [{ local: .gitlab/proofgate.yml }]");
    assert_eq!(repo.read(GITLAB), "lint: { script: make lint }\n");
    assert!(repo.read(".gitlab/proofgate.yml").contains(r#"PROOFGATE_SOURCE: "tools/proofgate""#));
}

#[test]
fn the_job_of_a_subfolder_is_at_the_top() {
    let repo = repo_with(&[("my app/package.json", r#"{ "scripts": { "test": "jest" } }"#)]);
    repo.run(["-C", "my app", "init", "--ci", "github"]).exits(0);
    let job = repo.read(GITHUB);
    assert!(repo.path("my app/proofgate.toml").exists());
    assert!(
        job.contains("(cd 'my app' && npm install") && job.contains("proofgate -C 'my app' run")
    );
}

#[test]
#[cfg_attr(target_os = "macos", ignore = "the job is for Linux, and needs its sha256sum")]
fn the_job_takes_an_archive_only_with_its_hash() {
    let repo = go_repo();
    repo.script("../release/top/proofgate", "echo unpacked");
    let pack = "cd ../release && tar -czf p.tar.gz top && sha256sum p.tar.gz";
    let hash = repo.finish(repo.program("sh").args(["-c", pack])).exits(0).stdout[..64].to_owned();
    let url = format!("file://{}", repo.path("../release/p.tar.gz").display());
    repo.run(["init", "--ci", "github", "--source", &url]).exits(2).says("SHA-256");
    repo.run(["init", "--ci", "github", "--source", &format!("{url}#{hash}")]).exits(0);
    assert!(!repo.read(GITHUB).contains("cargo"));

    let temp = repo.path("../tmp");
    let install = |hash: &str| {
        let source = format!("{url}#{hash}");
        let variables = [("RUNNER_TEMP", temp.to_str().unwrap()), ("PROOFGATE_SOURCE", &source)];
        run_script(&repo, GITHUB, "sha256sum", &variables)
    };
    install(&"0".repeat(64)).exits(1);
    assert!(!temp.join("proofgate/bin/proofgate").exists());
    install(&hash).exits(0);
    assert!(repo.read("../tmp/proofgate/bin/proofgate").contains("unpacked"));
}

#[test]
fn the_jobs_follow_the_project() {
    let repo = repo_with(&[
        ("package.json", r#"{ "scripts": { "test": "jest" } }"#),
        (".nvmrc", "v22.3\n"),
        (".gitmodules", ""),
        (GITLAB, "stages:\n  - check\n  - ship\nlint:\n  only: [branches]\n"),
    ]);
    repo.run(["init", "--ci", "github"]).exits(0);
    repo.run(["init", "--ci", "gitlab"]).exits(0).says("runs for merge requests");
    let jobs = repo.read(GITHUB) + &repo.read(".gitlab/proofgate.yml");
    for line in [
        "node-version-file: \".nvmrc\"",
        "submodules: recursive",
        "reopened, edited",
        "cancel-in-progress: true",
        "if: github.event_name == 'push'\n        with:\n          path: \".proofgate/results\"",
        "image: node:22.3",
        "stage: \"check\"",
        "GIT_SUBMODULE_STRATEGY: recursive",
        "\nworkflow:\n",
    ] {
        assert!(jobs.contains(line), "no {line:?} in\n{jobs}");
    }
}

#[test]
fn an_image_without_git_gets_it_before_the_target_is_fetched() {
    let job_of = |files: &[(&str, &str)]| {
        let repo = repo_with(files);
        repo.run(["init", "--ci", "gitlab"]).exits(0);
        scripts(&repo.read(GITLAB), "git fetch").concat()
    };
    let deno = job_of(&[("deno.json", "{}"), ("a_test.ts", "")]);
    assert!(deno.starts_with("command -v git || { apt-get update"), "{deno}");
    assert!(!job_of(&[("go.mod", "")]).contains("command -v git"));
}

#[test]
fn a_name_that_github_would_evaluate_is_refused() {
    let repo = repo_with(&[("app ${{ 1 }}/go.mod", "")]);
    assert_eq!(repo.json(["init", "--ci", "github"]).exits(2).problems(), ["usage"]);
    assert_eq!(repo.git(["status", "--porcelain"]), "");
}
