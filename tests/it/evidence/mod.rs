//! `exec`, `claim` and `verify-evidence`.

mod changed_tests;
mod claims;
mod commands;
mod exec;
mod files;
mod known_failures;
mod plan_runs;
mod rerun;
mod runs;

use std::process::Command;

use serde_json::{Value, json};

use crate::support::{Outcome, Repo};

/// A stand-in for any test runner: two tests, one of which fails while `app.py` has a bug.
const RUNNER: &str = r#"
echo '============================= test session starts =============================='
echo 'collected 2 items'
if grep -q bug "$HOME/../repo/app.py" || [ -e "$HOME/outage" ]; then
    echo '=========================== short test summary info ============================'
    echo 'FAILED test_app.py::test_add - assert 0'
    echo '========================= 1 failed, 1 passed in 0.01s =========================='
    exit 1
fi
echo '============================== 2 passed in 0.01s ==============================='"#;

/// A repository on a branch, in which `app.py` has been changed and `pytest` passes.
struct Work {
    repo: Repo,
}

impl std::ops::Deref for Work {
    type Target = Repo;

    fn deref(&self) -> &Repo {
        &self.repo
    }
}

impl Work {
    fn new() -> Self {
        let repo = Repo::new();
        repo.write("app.py", "x = 1\n").write("lib/util.py", "y = 1\n").commit().branch("work");
        repo.write("app.py", "x = 2\n").script("../bin/pytest", RUNNER);
        Self { repo }
    }

    fn on_path(&self, mut command: Command) -> Command {
        let path = command.get_envs().find(|(name, _)| *name == "PATH").unwrap().1.unwrap();
        let path = format!("{}:{}", self.path("../bin").display(), path.display());
        command.env("PATH", path);
        command
    }

    fn proofgate(&self, arguments: &[&str]) -> Command {
        self.on_path(self.command(arguments))
    }

    /// Runs a line as an agent would type it.
    fn shell(&self, line: &str) -> Outcome {
        self.finish(self.on_path(self.program("bash")).args(["-c", line]))
    }

    /// Records `command`, and gives the entry of `test_evidence` that cites it.
    fn exec(&self, command: &str) -> Value {
        self.exec_with(&[], command)
    }

    fn exec_with(&self, flags: &[&str], command: &str) -> Value {
        let outcome = self.finish(self.proofgate(&["--json", "exec", "-c", command]).args(flags));
        json!({ "command": command, "execution_id": outcome.value()["id"].as_str().unwrap() })
    }

    fn verify(&self, claim: &Value) -> Outcome {
        self.verify_with(&[], claim)
    }

    fn verify_with(&self, flags: &[&str], claim: &Value) -> Outcome {
        let mut command = self.proofgate(&["--json", "verify-evidence", "-"]);
        command.args(flags);
        self.feed(command, claim.to_string())
    }

    /// The codes for which a claim that cites `run` is refused.
    #[track_caller]
    fn problems(&self, run: &Value) -> Vec<String> {
        let outcome = self.verify(&claim(run));
        assert_eq!(outcome.status, i32::from(!outcome.problems().is_empty()), "{outcome}");
        outcome.problems()
    }
}

fn claim(run: &Value) -> Value {
    json!({ "source_files": ["app.py"], "architecture_summary": "Sets x", "test_evidence": [run] })
}

fn with(mut object: Value, key: &str, value: Value) -> Value {
    object[key] = value;
    object
}

const NONE: [&str; 0] = [];
