//! The workflows under act.

use std::cell::Cell;

use serde_json::{Value, json};

use super::{Hosted, URL, reuses_the_base};
use crate::init::ci::scripts;
use crate::support::Outcome;

const WORKFLOW: &str = ".github/workflows/proofgate.yml";
const REVIEWS: &str = "/repos/o/shop/pulls/7/reviews";
const TIMELINE: &str = "/repos/o/shop/issues/7/timeline";
const RUNS: &str = "/repos/o/shop/actions/runs";
const OWN_RUNS: &str = "/repos/o/shop/actions/workflows/proofgate.yml/runs";

/// The actions that the workflow uses: each one's name, and what does the same with local folders.
const ACTIONS: [(&str, &str); 6] = [
    (
        "checkout@v6",
        r#"git init -q . && git remote add origin "$SERVICE/../origin.git" && git fetch -q origin &&
        git fetch -q origin "$GITHUB_SHA" && git checkout -q "$GITHUB_SHA""#,
    ),
    ("setup-python@v6", "true"),
    (
        "cache@v5/restore",
        r#"saved=$(ls -dt "$SERVICE/cache/${{ inputs.restore-keys }}"* 2> /dev/null | head -n 1) || true
        [ -z "$saved" ] || { mkdir -p "$INPUT" && cp -R "$saved/." "$INPUT"; }"#,
    ),
    (
        "cache@v5/save",
        r#"mkdir -p "$SERVICE/cache" && cp -R "$INPUT" "$SERVICE/cache/${{ inputs.key }}""#,
    ),
    (
        "upload-artifact@v6",
        r#"to="$SERVICE/artifacts/${{ inputs.name }}" && mkdir -p "$to"
        if [ -d "$INPUT" ]; then cp -R "$INPUT/." "$to"; elif [ -e "$INPUT" ]; then cp "$INPUT" "$to"; fi"#,
    ),
    (
        "download-artifact@v7",
        r#"mkdir -p "$INPUT" && { cp "$SERVICE"/artifacts/${{ inputs.pattern }}/* "$INPUT" || true; }"#,
    ),
];

struct Github {
    hosted: Hosted,
    minute: Cell<u32>,
}

impl Github {
    fn new(shards: &str) -> Self {
        let mut state = json!({
            "readers": [], "writers": ["dummy"],
            "comments": "/repos/o/shop/issues/7/comments", "/repos/o/shop/issues/7/comments": [],
            "poster": { "user": { "login": "github-actions[bot]" } },
            REVIEWS: [], TIMELINE: [], RUNS: { "workflow_runs": [] }, OWN_RUNS: { "workflow_runs": [] },
        });
        for (login, right) in
            [("author", "write"), ("writer", "write"), ("robot", "write"), ("reader", "read")]
        {
            state[format!("/repos/o/shop/collaborators/{login}/permission")] =
                json!({ "permission": right });
        }
        let hosted = Hosted::new(&["--ci", "github", "--shards", shards], &state);
        for (name, script) in ACTIONS {
            let inputs = ["path", "key", "restore-keys", "name", "pattern"];
            let inputs: Value = inputs.map(|input| (input, json!({}))).into_iter().collect();
            let step =
                json!({ "shell": "bash", "run": script, "env": { "INPUT": "${{ inputs.path }}" } });
            let action =
                json!({ "inputs": inputs, "runs": { "using": "composite", "steps": [step] } });
            hosted.repo.write(format!("../actions/{name}/action.yml"), action.to_string());
        }
        Self { hosted, minute: Cell::new(0) }
    }

    /// Each call is two minutes after the last.
    fn now(&self) -> String {
        self.minute.set(self.minute.get() + 2);
        format!("2026-01-01T{:02}:{:02}:00Z", self.minute.get() / 60, self.minute.get() % 60)
    }

    fn act(&self, name: &str, commit: &str, event: &Value) -> Outcome {
        let hosted = &self.hosted;
        std::fs::remove_dir_all(hosted.path("../service/artifacts")).ok();
        hosted.repo.write("../event.json", event.to_string());
        let mut act = hosted.beside_the_service("act");
        act.args([name, "-e", "../event.json", "-s", "GITHUB_TOKEN=dummy"]);
        act.args(
            "-P ubuntu-latest=-self-hosted --no-skip-checkout --action-offline-mode".split(' '),
        );
        act.args("--container-daemon-socket - --no-cache-server --concurrent-jobs 1".split(' '));
        for (action, _) in ACTIONS {
            let action = action.split('/').next().unwrap();
            let folder = hosted.path(&format!("../actions/{action}"));
            act.args(["--local-repository", &format!("actions/{action}={folder}")]);
        }
        for (variable, value) in [
            ("GITHUB_API_URL", URL),
            ("GITHUB_SERVER_URL", URL),
            ("GITHUB_REPOSITORY", "o/shop"),
            ("SHA_REF", commit),
            ("SERVICE", &hosted.path("../service")),
        ] {
            act.args(["--env", &format!("{variable}={value}")]);
        }
        hosted.repo.finish(&mut act)
    }

    /// Runs the job of the default branch, and starts the pull request's.
    fn open(&self) {
        let head = self.hosted.head();
        let event = json!({ "ref": "refs/heads/main", "after": head, "repository": { "default_branch": "main" } });
        self.act("push", &head, &event).exits(0);
        self.hosted.repo.branch("work");
    }

    /// Pushes, and gives the event. GitHub runs the job on a merge commit of its own.
    fn push(&self) -> Value {
        let (repo, head, now) = (&self.hosted.repo, self.hosted.push(), self.now());
        let merge = repo.git("commit-tree -m merge -p main -p HEAD HEAD^{tree}".split(' '));
        repo.git(["push", "-qf", "origin", &format!("{merge}:refs/pull/7/merge")]);
        let run = json!({ "id": 1, "event": "pull_request", "branch": "work", "head_sha": head, "created": now });
        self.hosted.add([RUNS, "workflow_runs"], run.clone());
        self.hosted.add([OWN_RUNS, "workflow_runs"], run);
        json!({ "action": "synchronize", "number": 7, "pull_request": {
            "number": 7, "updated_at": now, "merge_commit_sha": merge, "labels": [],
            "user": { "login": "author" },
            "head": { "ref": "work", "sha": head, "repo": { "full_name": "o/shop" } },
            "base": { "ref": "main" },
        }})
    }

    fn check(&self, event: &Value) -> Outcome {
        self.act("pull_request", event["pull_request"]["merge_commit_sha"].as_str().unwrap(), event)
    }

    fn review(&self, login: &str, state: &str) {
        let (head, now) = (self.hosted.head(), self.now());
        let user = json!({ "login": login, "type": if login == "robot" { "Bot" } else { "User" } });
        let review =
            json!({ "user": user, "state": state, "commit_id": head, "submitted_at": now });
        self.hosted.add([REVIEWS, ""], review);
        let run = json!({ "event": "pull_request_review", "actor": login, "branch": "work", "head_sha": head, "created": now });
        self.hosted.add([RUNS, "workflow_runs"], run);
    }

    /// What follows a review of a check that ended with `conclusion`. Gives the calls that it made.
    fn wake(&self, login: &str, state: &str, conclusion: Option<&str>) -> String {
        self.hosted.edit_state(|it| it[format!("{RUNS}/1")] = json!({ "conclusion": conclusion }));
        self.hosted.writes();
        let event = json!({ "workflow_run": {
            "conclusion": "success", "display_title": format!("Review {state}"),
            "actor": { "login": login, "id": 1 }, "head_sha": self.hosted.head(), "head_branch": "work",
        }});
        self.act("workflow_run", &self.hosted.head(), &event).exits(0);
        self.hosted.writes().replace(&format!("POST {RUNS}/1/"), "")
    }

    /// The commits that the step takes for approved, in a clone that has only the branches.
    fn approved(&self, event: &Value) -> Vec<String> {
        let (hosted, repo) = (&self.hosted, &self.hosted.repo);
        std::fs::remove_dir_all(hosted.path("../clone")).ok();
        repo.git(["clone", "-q", "--no-local", "../origin.git", "../clone"]);
        repo.write("../event.json", event.to_string()).write("../output", "");
        let mut bash = hosted.beside_the_service("bash");
        bash.args(["-eo", "pipefail", "-c", &scripts(&repo.read(WORKFLOW), "/reviews")[0]]);
        bash.current_dir(hosted.path("../clone")).envs([
            ("TOKEN", "dummy"),
            ("GITHUB_API_URL", URL),
            ("GITHUB_REPOSITORY", "o/shop"),
            ("GITHUB_SHA", "merge"),
            ("GITHUB_EVENT_PATH", "../event.json"),
            ("GITHUB_OUTPUT", "../output"),
        ]);
        repo.finish(&mut bash).exits(0);
        repo.read("../output").trim().split(',').skip(1).map(str::to_owned).collect()
    }
}

#[test]
#[ignore = "needs .ci/install-runners"]
fn a_review_approves_a_rewritten_test_until_it_is_rewritten_again() {
    let github = Github::new("1");
    let hosted = &github.hosted;
    github.open();
    hosted.repo.write("README.md", "A shop.\n");
    github.check(&github.push()).exits(0);
    assert_eq!(hosted.writes(), "");

    hosted.set_divisor(50);
    let event = github.push();
    reuses_the_base(github.check(&event).exits(1));
    assert!(hosted.comment("needs approval").contains("test_rewritten"));

    github.review("writer", "APPROVED");
    assert_eq!(github.wake("writer", "approved", Some("failure")), "rerun\n");
    github.check(&event).exits(0);
    assert!(hosted.comment("passed").contains("### Approved"));

    hosted.repo.write("README.md", "A shop with low fees.\n");
    github.check(&github.push()).exits(0);

    hosted.set_divisor(125);
    let mut event = github.push();
    github.check(&event).exits(1);
    let comment = hosted.comment("needs approval");

    // A fork gets no comment, and the label allows the change too.
    let label = &comment[comment.find("`proofgate:").unwrap() + 1..][.."proofgate:".len() + 32];
    event["pull_request"]["labels"] = json!([{ "name": label }]);
    event["pull_request"]["head"]["repo"]["full_name"] = "fork/shop".into();
    hosted.writes();
    github.check(&event).exits(0).says("## proofgate: passed");
    assert_eq!(hosted.writes(), "");
}

#[test]
#[ignore = "needs .ci/install-runners"]
fn shards_share_the_review_and_the_comment() {
    let github = Github::new("2");
    let hosted = &github.hosted;
    github.open();
    hosted.set_divisor(50);
    reuses_the_base(github.check(&github.push()).exits(1));
    assert_eq!(hosted.comment("needs approval").matches("## proofgate").count(), 1);

    github.review("writer", "APPROVED");
    hosted.repo.write("README.md", "A shop.\n");
    github.check(&github.push()).exits(0);
    hosted.comment("passed");
}

#[test]
#[ignore = "needs .ci/install-runners"]
fn only_the_standing_approval_of_another_writer_counts() {
    let github = Github::new("1");
    let (hosted, none) = (&github.hosted, [""; 0]);
    hosted.repo.branch("work");
    let (event, first) = (github.push(), hosted.head());
    let chatter = json!({ "user": { "login": "reader", "type": "User" }, "state": "COMMENTED" });
    hosted.edit_state(|state| state[REVIEWS] = vec![chatter; 150].into());
    for login in ["author", "robot", "reader", "stranger"] {
        github.review(login, "APPROVED");
    }
    assert_eq!(github.approved(&event), none);
    for withdrawal in ["CHANGES_REQUESTED", "DISMISSED"] {
        github.review("writer", "APPROVED");
        github.review("writer", withdrawal);
        assert_eq!(github.approved(&event), none);
    }
    github.review("writer", "APPROVED");
    github.review("writer", "COMMENTED");
    assert_eq!(github.approved(&event), [&first, "merge"]);

    // After a force push, GitHub may say that the review is of the new commit.
    hosted.repo.git(["reset", "-q", "main"]);
    hosted.set_divisor(50);
    let event = github.push();
    hosted.edit_state(|state| {
        let reviews = state[REVIEWS].as_array_mut().unwrap();
        reviews.iter_mut().for_each(|review| review["commit_id"] = hosted.head().into());
    });
    assert_eq!(github.approved(&event), [&*first]);
    hosted.repo.git(["-C", "../clone", "cat-file", "-e", &first]);

    hosted.add([TIMELINE, ""], json!({ "event": "base_ref_changed", "created_at": github.now() }));
    assert_eq!(github.approved(&event), none);
}

#[test]
#[ignore = "needs .ci/install-runners"]
fn a_review_starts_the_check_again_where_that_could_change_it() {
    let github = Github::new("1");
    github.hosted.repo.branch("work");
    github.push();
    assert_eq!(github.wake("reader", "approved", Some("failure")), "");
    assert_eq!(github.wake("writer", "approved", Some("success")), "");
    assert_eq!(github.wake("writer", "dismissed", Some("success")), "rerun\n");
    assert_eq!(github.wake("writer", "approved", None), "cancel\nrerun\n");

    let later = json!({ "id": 2, "event": "pull_request", "branch": "work", "head_sha": "pushed since", "created": github.now() });
    github.hosted.add([OWN_RUNS, "workflow_runs"], later);
    assert_eq!(github.wake("writer", "approved", Some("failure")), "");
}
