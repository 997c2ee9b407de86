//! TERM ends a command whatever it waits for.

use std::io::{BufRead, BufReader};
use std::process::{Command, Output};

use nix::sys::signal::Signal;
use serde_json::Value;

use super::*;

/// Sends TERM to `command` alone, once it has made `../waiting`.
fn terminated(repo: &Repo, command: &mut Command) -> Output {
    let child = start(command);
    eventually("it waits", || repo.path("../waiting").exists());
    signal(&child, Signal::SIGTERM);
    let output = child.wait_with_output().unwrap();
    assert_eq!(output.status.code(), Some(143));
    output
}

#[test]
fn a_git_that_hangs_does_not_hold_up_the_end() {
    // The second ignores TERM, and ends only with the test's folder.
    for wait in ["exec sleep 600", "trap '' TERM; while test -e \"$HOME\"; do sleep 0.1; done"] {
        let repo = repo_running("echo done", "");
        let script = format!(
            "case \"$*\" in *ls-files*) touch \"$HOME/../waiting\"; {wait};; esac\nPATH=${{PATH#*:}} exec git \"$@\""
        );
        repo.script("../bin/git", &script);
        let path = format!("{}:{}", repo.path("../bin").display(), std::env::var("PATH").unwrap());
        let output = terminated(&repo, repo.command(["run", "--json"]).env("PATH", path));
        let answer: Value = serde_json::from_slice(&output.stdout).unwrap();
        assert_eq!(answer["problems"][0]["code"], "interrupted");
        assert!(repo.receipts().is_empty());
    }
}

#[test]
fn a_replay_still_sums_up_what_it_has_judged() {
    let repo = Repo::new();
    repo.write("step", "0").commit().write("step", "1").commit().write("step", "2").commit();
    let positive = "grep -q 2 step && sleep 600; cat step";
    let node =
        format!("[node.it]\nevidence = 'e'\npositive = '{positive}'\nnegative = 'test -e broken'");
    repo.write("proofgate.toml", node);
    let mut child = start(&mut repo.command(["replay"]));
    let mut lines = BufReader::new(child.stdout.take().unwrap()).lines().map(Result::unwrap);
    assert!(lines.next().unwrap().starts_with("passed"));
    signal(&child, Signal::SIGTERM);
    let text: String = lines.collect();
    assert_eq!(child.wait().unwrap().code(), Some(143));
    assert!(
        text.contains("interrupted by SIGTERM") && text.contains("1 commit: 1 passed"),
        "{text}"
    );
}
