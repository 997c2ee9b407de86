//! Alterations that hang, and probes that are cut short.

use std::process::Stdio;

use nix::sys::signal::{Signal, kill};
use nix::unistd::Pid;

use super::*;
use crate::support::eventually;

const HANGS: &str = "hangs: grep -q pay shop.py || { echo $$ > $HOME/../tmp/hanging; sleep 1000; }";

#[test]
fn a_hang_is_ended_and_counts_as_noticed() {
    let outcome = probe(&changed("", &["pay"], &[], &[HANGS])).exits(0);
    assert_eq!(outcome.node("suite")["probes"], counts(1, 0, 0, 0));
}

#[test]
fn what_the_budget_does_not_reach_is_untried() {
    // The budget is shorter than the least time after which a run is taken to hang.
    let repo = changed("", &["pay", "validate"], &[], &[HANGS]);
    let outcome = repo.json(["run", "--base", "main", "--probe=1s", "-j", "1"]).exits(0);
    assert_eq!(outcome.node("suite")["probes"], counts(0, 0, 0, 2));
    assert_eq!(outcome.says("the budget ran out").warnings(), ["not_probed"]);
}

#[test]
fn a_budget_must_be_a_length_of_time() {
    Repo::with_plan(NODE).run(["run", "--probe=soon"]).exits(2).says("is not a length of time");
}

#[test]
fn a_probe_that_is_stopped_leaves_the_checkout_as_it_was() {
    for signal in [Signal::SIGINT, Signal::SIGKILL] {
        let repo = changed("", &["pay"], &[], &[HANGS]);
        repo.commit();
        let mut command = repo.command(["run", "--base", "main", "--probe=10m"]);
        let mut child = command.stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap();
        let hanging =
            || std::fs::read_to_string(repo.path("../tmp/hanging")).ok()?.trim().parse().ok();
        eventually("altered code runs", || hanging().is_some());
        kill(Pid::from_raw(child.id().try_into().unwrap()), signal).unwrap();
        child.wait().unwrap();

        eventually("the suite is dead", || kill(Pid::from_raw(hanging().unwrap()), None).is_err());
        assert_eq!(repo.git(["status", "--porcelain"]), "");
    }
}
