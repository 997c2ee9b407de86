//! An isolated node, run as each kind of user.

use std::ops::Deref;
use std::os::unix::fs::lchown;
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::Command;

use crate::runner::repo_running;
use crate::support::{BINARY, Outcome, Repo};

pub const NOBODY: u32 = 65534;

pub struct Trial {
    repo: Repo,
    /// Whom to become, where the tests run as root.
    user: Option<u32>,
}

impl Trial {
    /// The node `it` for this user, and under root for an ordinary user too.
    pub fn for_each_user(script: &str, keys: &str) -> impl Iterator<Item = Self> {
        let (script, keys) = (format!("touch ../ran\n{script}"), format!("isolate = true\n{keys}"));
        let can_switch = Command::new("true").uid(NOBODY).gid(NOBODY).status().is_ok()
            && nix::unistd::geteuid().is_root();
        let users = [None].into_iter().chain(can_switch.then_some(Some(NOBODY)));
        users.map(move |user| Self { repo: repo_running(&script, &keys), user })
    }

    /// `proofgate run --json`, or `None` on a machine that rightly refused to isolate.
    #[track_caller]
    pub fn run(&self, arguments: &[&str]) -> Option<Outcome> {
        let outcome = self.finish(self.command().args(arguments));
        if outcome.node("it")["commands"][0]["ended"] != "isolation_missing" {
            return Some(outcome);
        }
        let same = "unshare --map-root-user --net --pid --fork --mount-proc unshare --user true";
        assert!(!self.succeeds(same), "this machine allows namespaces:\n{outcome}");
        assert_refused(self, outcome);
        None
    }

    /// The same run without isolation, to compare with.
    pub fn unisolated(&self, arguments: &[&str]) -> Outcome {
        self.edit("proofgate.toml", "isolate = true", "isolate = false");
        let outcome = self.finish(self.command().args(arguments));
        self.edit("proofgate.toml", "isolate = false", "isolate = true").remove("../ran");
        outcome
    }

    pub fn command(&self) -> Command {
        let mut command = self.as_user(&self.within_reach(Path::new(BINARY)));
        // These tests edit the plan as they go.
        command.args(["run", "--json", "--protected=report"]);
        command
    }

    pub fn succeeds(&self, script: &str) -> bool {
        self.as_user(Path::new("sh")).args(["-c", script]).output().unwrap().status.success()
    }

    pub fn keygen(&self, path: &str) {
        self.repo.run(["keygen", "--out", path]).exits(0);
    }

    /// A copy of `program` if the user may have no way to it.
    pub fn within_reach(&self, program: &Path) -> PathBuf {
        if self.user.is_none() {
            return program.to_owned();
        }
        let copy = self.path("..").canonicalize().unwrap().join(program.file_name().unwrap());
        // A file that this process has written may be held open by another test's fork, and not run.
        assert!(
            copy.exists() || Command::new("cp").args([program, &copy]).status().unwrap().success()
        );
        copy
    }

    fn as_user(&self, program: &Path) -> Command {
        let mut command = self.program(program);
        if let Some(user) = self.user {
            for entry in walkdir::WalkDir::new(self.path("..")) {
                lchown(entry.unwrap().path(), Some(user), Some(user)).unwrap();
            }
            command.uid(user).gid(user);
        }
        command
    }
}

impl Deref for Trial {
    type Target = Repo;

    fn deref(&self) -> &Repo {
        &self.repo
    }
}

#[track_caller]
pub fn assert_refused(repo: &Repo, outcome: Outcome) {
    assert_eq!(outcome.exits(3).verdict("it"), "unavailable isolation_missing");
    assert!(!repo.path("../ran").exists());
}

/// What the positive printed.
#[track_caller]
pub fn output(outcome: &Outcome) -> String {
    outcome.node("it")["commands"][0]["output"]["result"].as_str().unwrap_or_default().to_owned()
}
