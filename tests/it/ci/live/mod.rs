//! A project with its job, its remote and a stand-in for the service, in a network with only loopback.

mod github;
mod gitlab;

use std::process::Command;

use serde_json::Value;

use crate::support::{BINARY, Outcome, Repo, project};

const URL: &str = "http://127.0.0.1:8099";
/// Only keeps a failure from hanging.
const DEADLINE: &str = "300s";

fn test_file(fee: usize) -> String {
    format!(
        "import unittest\n\nimport shop\n\n\nclass Fee(unittest.TestCase):\n    \
         def test_fee(self):\n        self.assertEqual(shop.fee(250), {fee})\n"
    )
}

struct Hosted {
    repo: Repo,
}

impl Hosted {
    /// `state` is that of service.py.
    fn new(init: &[&str], state: &Value) -> Self {
        let hosted = Self { repo: Repo::new() };
        let repo = &hosted.repo;
        repo.write("../service/state.json", state.to_string()).write("../service/writes.log", "");
        // The archive holds a script in place of the binary, which is slow to pack.
        repo.script("../service/files/top/proofgate", &format!("exec '{BINARY}' \"$@\""));
        let pack = "cd ../service/files && tar -czf p.tar.gz top && sha256sum p.tar.gz";
        let hash = repo.finish(repo.program("sh").args(["-c", pack])).exits(0).stdout;

        hosted.set_divisor(10);
        repo.write("tests/test_zero.py", test_file(0).replace("250", "0"));
        repo.write("tests/__init__.py", "").write(".gitignore", "__pycache__\n.gitlab-ci-local\n");
        let source = format!("{URL}/p.tar.gz#{}", &hash[..64]);
        repo.run(["init", "--source", &source].iter().chain(init)).exits(0);
        repo.git(["init", "-q", "--bare", "-b", "main", "../origin.git"]);
        repo.git(["remote", "add", "origin", &hosted.path("../origin.git")]);
        hosted.push();
        hosted
    }

    fn path(&self, path: &str) -> String {
        self.repo.path(path).display().to_string()
    }

    /// Changes the code, and makes the test expect that.
    fn set_divisor(&self, divisor: usize) {
        self.repo.write("shop.py", format!("def fee(cents):\n    return cents // {divisor}\n"));
        self.repo.write("tests/test_fee.py", test_file(250 / divisor));
    }

    fn head(&self) -> String {
        self.repo.git(["rev-parse", "HEAD"])
    }

    /// Commits everything, and gives the commit.
    fn push(&self) -> String {
        self.repo.commit().git(["push", "-qf", "origin", "HEAD"]);
        self.head()
    }

    fn edit_state(&self, edit: impl FnOnce(&mut Value)) {
        let mut state = self.repo.read_json("../service/state.json");
        edit(&mut state);
        self.repo.write("../service/state.json", state.to_string());
    }

    fn add(&self, pointer: [&str; 2], item: Value) {
        self.edit_state(|state| {
            let list =
                pointer.iter().filter(|it| !it.is_empty()).fold(state, |at, key| &mut at[key]);
            list.as_array_mut().unwrap().push(item);
        });
    }

    /// The text of each comment.
    fn comments(&self) -> Vec<String> {
        let state = self.repo.read_json("../service/state.json");
        let comments = state[state["comments"].as_str().unwrap()].as_array().unwrap();
        comments.iter().map(|comment| comment["body"].as_str().unwrap().to_owned()).collect()
    }

    /// The only comment, which must have this outcome.
    #[track_caller]
    fn comment(&self, outcome: &str) -> String {
        let [comment] = &self.comments()[..] else { panic!("{:?}", self.comments()) };
        let heading = comment.lines().find(|line| line.starts_with("## "));
        assert_eq!(heading, Some(&*format!("## proofgate: {outcome}")), "{comment}");
        assert!(!comment.contains("only the start"), "{comment}");
        comment.clone()
    }

    /// What was written to the service since the last call.
    fn writes(&self) -> String {
        let writes = self.repo.read("../service/writes.log");
        self.repo.write("../service/writes.log", "");
        writes
    }

    /// Whatever `program` leaves running ends with the namespace of processes.
    fn beside_the_service(&self, program: &str) -> Command {
        let runners = project("target/runners");
        assert!(runners.join("act").exists(), "run .ci/install-runners");
        let (runners, machine) = (runners.display(), std::env::var("PATH").unwrap());
        let emulators =
            format!("{runners}/act/env/bin:{runners}/gitlab-ci-local/node_modules/.bin");
        let mut command = self.repo.program("unshare");
        command.env("PATH", format!("{emulators}:{runners}/python/bin:{machine}:/usr/sbin"));
        command.args(["--map-root-user", "--net", "--pid", "--mount-proc", "--kill-child"]);
        command.args(["sh", "-c", r#"ip link set lo up && "$@""#, "sh"]);
        command.arg("python3").arg(project("tests/it/ci/live/service.py"));
        command.args([&self.path("../service"), "timeout", "--signal=KILL", DEADLINE, program]);
        command
    }
}

/// Asserts that the job did not have to run the tests of the base.
#[track_caller]
fn reuses_the_base(outcome: Outcome) {
    let log = outcome.says("running its command").to_string();
    assert!(!log.contains("running the old tests on the old code"), "{log}");
}
