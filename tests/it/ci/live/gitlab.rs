//! The pipeline under gitlab-ci-local.

use std::cell::Cell;

use serde_json::json;

use super::{Hosted, URL, reuses_the_base};
use crate::support::Outcome;

const REQUEST: &str = "/projects/3/merge_requests/7";
const NOTES: &str = "/projects/3/merge_requests/7/notes";
const VERSIONS: &str = "/projects/3/merge_requests/7/versions";
const APPROVALS: &str = "/projects/3/merge_requests/7/approvals";
const AUTHOR: u32 = 1;
const DEVELOPER: u32 = 2;
const REPORTER: u32 = 3;
const BOT: u32 = 4;

struct Gitlab {
    hosted: Hosted,
    minute: Cell<u32>,
}

impl Gitlab {
    fn new(shards: &str) -> Self {
        let mut state = json!({
            "readers": ["reads"], "writers": ["writes"],
            "comments": NOTES, "poster": { "author": { "id": BOT } }, "/user": { "id": BOT },
            REQUEST: { "author": { "id": AUTHOR } },
            NOTES: [], VERSIONS: [], APPROVALS: { "approved_by": [] },
        });
        for user in [AUTHOR, DEVELOPER, REPORTER, BOT] {
            state[format!("/users/{user}")] = json!({ "bot": user == BOT });
            state[format!("/projects/3/members/all/{user}")] =
                json!({ "access_level": if user == REPORTER { 20 } else { 30 } });
        }
        let hosted = Hosted::new(&["--ci", "gitlab", "--shards", shards], &state);
        let gitlab = Self { hosted, minute: Cell::new(0) };
        gitlab.set_comment_token("proofgate-comment");
        gitlab
    }

    fn set_comment_token(&self, environment: &str) {
        let variables =
            json!({ "PROOFGATE_COMMENT_TOKEN": { "values": { environment: "writes" } } });
        self.hosted.repo.write("../variables.yml", variables.to_string());
    }

    fn now(&self) -> String {
        self.minute.set(self.minute.get() + 1);
        format!("2026-01-01T00:{:02}:00.000Z", self.minute.get())
    }

    fn pipeline(&self, variables: &str) -> Outcome {
        std::fs::remove_dir_all(self.hosted.path(".gitlab-ci-local")).ok();
        // Each of GitLab's jobs has a container, and so a /tmp/proofgate of its own.
        let file = (self.hosted.repo.read(".gitlab-ci.yml"))
            .replace("mkdir -p /tmp/proofgate/", "rm -rf /tmp/proofgate; mkdir -p /tmp/proofgate/")
            .replace("/tmp/proofgate", &self.hosted.path("../job"));
        self.hosted.repo.write("../pipeline.yml", file);
        let mut command = self.hosted.beside_the_service("gitlab-ci-local");
        command
            .args("--force-shell-executor --shell-isolation --no-artifacts-to-source".split(' '));
        command.args(
            "--file ../pipeline.yml --variables-file ../variables.yml --concurrency 1".split(' '),
        );
        let common =
            format!("CI_API_V4_URL={URL} CI_PROJECT_ID=3 CI_DEFAULT_BRANCH=main CI_JOB_TOKEN=job");
        for variable in common.split(' ').chain(variables.split_whitespace()) {
            command.args(["--variable", variable]);
        }
        self.hosted.repo.finish(&mut command)
    }

    /// Runs the default branch's pipeline, and serves the artifacts of its `jobs`.
    fn open(&self, jobs: &[&str]) {
        self.pipeline("CI_PIPELINE_SOURCE=push CI_COMMIT_BRANCH=main").exits(0);
        let artifacts = walkdir::WalkDir::new(self.hosted.path(".gitlab-ci-local/artifacts"));
        let found = artifacts.sort_by_file_name().into_iter().map(Result::unwrap);
        for (job, file) in jobs.iter().zip(found.filter(|it| it.file_name() == "results.tar")) {
            let results = std::fs::read(file.path()).unwrap();
            self.hosted.repo.write(format!("../service/files/{job}/results.tar"), results);
        }
        self.hosted.repo.branch("work");
    }

    fn push(&self) {
        let (head, now) = (self.hosted.push(), self.now());
        let version =
            json!({ "id": self.minute.get(), "head_commit_sha": head, "created_at": now });
        self.hosted.add([VERSIONS, ""], version);
    }

    fn check(&self) -> Outcome {
        self.pipeline(
            "CI_PIPELINE_SOURCE=merge_request_event CI_MERGE_REQUEST_IID=7 CI_MERGE_REQUEST_PROJECT_ID=3
             CI_MERGE_REQUEST_TARGET_BRANCH_NAME=main PROOFGATE_READ_TOKEN=reads PROOFGATE_COMMENT=true",
        )
    }

    fn approve(&self, user: u32) {
        let approval = json!({ "user": { "id": user }, "approved_at": self.now() });
        self.hosted.add([APPROVALS, "approved_by"], approval);
    }
}

#[test]
#[ignore = "needs .ci/install-runners"]
fn an_approval_allows_a_rewritten_test_until_it_is_rewritten_again() {
    let gitlab = Gitlab::new("1");
    let hosted = &gitlab.hosted;
    gitlab.open(&["proofgate"]);
    hosted.set_divisor(50);
    gitlab.push();
    [AUTHOR, REPORTER, BOT].into_iter().for_each(|user| gitlab.approve(user));
    reuses_the_base(gitlab.check().exits(1));
    assert!(hosted.comment("needs approval").contains("test_rewritten"));

    gitlab.approve(DEVELOPER);
    gitlab.check().exits(0);
    assert!(hosted.comment("passed").contains("### Approved"));

    hosted.repo.write("README.md", "A shop.\n");
    gitlab.push();
    gitlab.check().exits(0);

    hosted.set_divisor(125);
    gitlab.push();
    gitlab.check().exits(1);
    hosted.comment("needs approval");

    gitlab.set_comment_token("*");
    gitlab.check().exits(1).says("Limit PROOFGATE_COMMENT_TOKEN");
}

#[test]
#[ignore = "needs .ci/install-runners"]
fn shards_share_the_approval_until_the_target_is_switched() {
    let gitlab = Gitlab::new("2");
    let hosted = &gitlab.hosted;
    gitlab.open(&["proofgate-shard 1-2", "proofgate-shard 2-2"]);
    hosted.set_divisor(50);
    gitlab.push();
    gitlab.approve(DEVELOPER);
    reuses_the_base(gitlab.check().exits(0));
    hosted.comment("passed");

    let body = "changed target branch from `other` to `main`";
    hosted.add(
        [NOTES, ""],
        json!({ "id": 9, "system": true, "body": body, "created_at": gitlab.now() }),
    );
    let outcome = gitlab.check().exits(1);
    assert!(hosted.comments()[0].contains("## proofgate: needs approval"), "{outcome}");
}
