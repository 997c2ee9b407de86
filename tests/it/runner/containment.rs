//! Nothing that a command starts outlives it, however it behaves.

use std::os::unix::process::CommandExt;

use nix::sys::signal::{Signal, killpg};

use super::*;

/// The command passes, and the `count` processes that it left are dead and reported.
#[track_caller]
fn is_swept(script: &str, count: usize) -> Repo {
    let repo = repo_running(&format!("{script}\nlingering {count}; echo done"), "");
    let outcome = repo.json(["run"]).exits(0);
    assert_all_dead(&repo, count);
    assert_eq!(outcome.warnings(), ["processes_swept"]);
    repo
}

/// The command's exit 0 counts for nothing, and all that it started is dead.
#[track_caller]
fn is_lost(misdeed: &str) {
    let script = format!(
        "echo $$ >> ../pids; echo $PPID >> ../pids; ../linger & setsid ../linger &
         lingering 4; {misdeed}"
    );
    let repo = repo_running(&script, "");
    assert_eq!(repo.json(["run"]).exits(3).verdict("it"), "unavailable containment_lost");
    assert_all_dead(&repo, 4);
}

#[test]
fn a_background_child_that_holds_the_pipe() {
    is_swept("../linger &", 1);
}

#[test]
fn a_daemon() {
    is_swept("(setsid sh -c '../linger &' < /dev/null > /dev/null 2>&1 &)", 1);
}

#[test]
fn a_double_fork() {
    is_swept("( (../linger &) & )", 1);
}

#[test]
fn sessions_within_sessions() {
    is_swept(r#"setsid sh -c 'setsid sh -c "setsid ../linger & ../linger" & ../linger' &"#, 3);
}

#[test]
fn a_child_that_ignores_term() {
    is_swept("trap '' TERM; ../linger & setsid ../linger &", 2);
}

#[test]
fn a_child_that_traps_term_and_starts_another() {
    let child = "trap 'echo warned; setsid ../linger &' TERM; echo $$ >> ../pids
                 while :; do sleep 300 & wait; done";
    let repo = repo_running("sh ../child & lingering 1; echo done", "");
    repo.write("../child", child);
    repo.json(["run"]).exits(0);
    assert!(recorded(&repo).into_iter().all(is_dead));
    assert_eq!(log(&repo), "done\nwarned\n");
}

#[test]
fn a_stopped_child() {
    is_swept("../linger & lingering 1; kill -STOP $!", 1);
}

#[test]
fn a_command_that_reads_stdin_gets_none_of_ours() {
    let repo = repo_running("echo \"read [$(cat)]\"", "");
    let mut child = start(repo.command(["run"]).stdin(Stdio::piped()));
    let _held_open = child.stdin.take();
    assert!(child.wait_with_output().unwrap().status.success());
    assert_eq!(log(&repo), "read []\n");
}

#[test]
fn a_command_cannot_open_our_terminal() {
    let repo = repo_running("(: < /dev/tty) 2> /dev/null && echo opened || echo refused", "");
    let terminal = nix::pty::openpty(None, None).unwrap();
    let mut command = repo.program("setsid");
    command.args(["-w", "-c", "sh", "-c", ". ../it.sh && proofgate run"]).stdin(terminal.slave);
    let outcome = repo.finish(&mut command).exits(0);
    assert!(outcome.stdout.starts_with("opened\n"), "{outcome}");
    assert_eq!(log(&repo), "refused\n");
}

#[test]
fn a_command_that_stops_its_parent() {
    is_lost("kill -STOP $PPID; sleep 300");
    is_lost("kill -STOP $PPID; echo done");
}

#[test]
fn a_command_that_kills_its_parent() {
    is_lost("kill -KILL $PPID; sleep 300");
    is_lost("kill -KILL $PPID; echo done");
    is_lost("kill -TERM $PPID; echo done");
}

#[test]
fn a_negative_that_kills_its_parent_does_not_hold() {
    let repo = repo_running("echo done", "");
    repo.edit("proofgate.toml", "test -e failure", "kill -KILL $PPID; test -e failure").commit();
    assert_eq!(repo.json(["run"]).exits(3).verdict("it"), "unavailable containment_lost");
}

#[test]
fn a_command_that_signals_its_group_hits_only_itself() {
    let repo = repo_running("setsid ../linger & lingering 1; kill -KILL 0", "");
    let outcome = repo.json(["run"]).exits(1).says("died by SIGKILL");
    assert_eq!(outcome.verdict("it"), "inconclusive proof_inconclusive");
    assert_all_dead(&repo, 1);
}

#[test]
fn killing_proofgate_ends_everything() {
    // With the supervisor stopped, only proofgate's death is left to wake it.
    for first in [None, Some(Signal::SIGSTOP)] {
        let script = "echo $PPID >> ../pids; trap '' TERM; setsid ../linger & ../linger";
        let repo = repo_running(script, "");
        let mut child = start(repo.command(["run"]).process_group(0));
        wait_for_records(&repo, 3);
        if let Some(stop) = first {
            signal(&child, stop);
            kill(recorded(&repo)[0], stop).unwrap();
        }
        killpg(pid_of(&child), Signal::SIGKILL).unwrap();
        child.wait().unwrap();
        eventually("all are dead", || recorded(&repo).into_iter().all(is_dead));
        assert!(repo.receipts().is_empty());
    }
}

#[test]
fn a_lost_supervisor_harms_no_other_worker() {
    for misdeed in ["KILL", "STOP"] {
        let script = format!(
            "until [ -e ../busy ]; do sleep 0.01; done
             setsid ../linger & lingering 1; kill -{misdeed} $PPID; sleep 300"
        );
        let repo = repo_running(&script, "");
        repo.write("proofgate.toml", ["it", "other", "then"].map(|id| node(id, "")).concat());
        repo.commit();
        // `then` gets the worker that `it` had, so it runs only once that sweep is over.
        let other = "(setsid sleep 300 & echo $! > ../daemon); touch ../busy
                     until [ -e ../swept ]; do sleep 0.01; done; kill -0 $(cat ../daemon) && echo alive";
        repo.write("../other.sh", other).write("../then.sh", "touch ../swept; echo done");
        let outcome = repo.json(["run", "-j", "2"]).exits(3);
        assert_eq!(
            ["it", "other", "then"].map(|id| outcome.verdict(id)),
            ["unavailable containment_lost", "proved", "proved"]
        );
        assert_all_dead(&repo, 1);
    }
}

#[test]
fn workers_can_lose_their_supervisors_at_once() {
    let repo = repo_running("setsid ../linger & lingering 3; kill -KILL $PPID; sleep 300", "");
    let ids = ["a", "b", "c"];
    repo.write("proofgate.toml", ids.map(|id| node(id, "")).concat()).commit();
    for id in ids {
        repo.write(format!("../{id}.sh"), repo.read("../it.sh"));
    }
    let outcome = repo.json(["run", "-j", "3"]).exits(3);
    assert_eq!(ids.map(|id| outcome.verdict(id)), ["unavailable containment_lost"; 3]);
    assert_all_dead(&repo, 3);
}

#[test]
fn a_child_that_proofgate_inherits_is_spared() {
    let repo = repo_running("kill -KILL $PPID", "");
    let script = "../linger > /dev/null 2>&1 & exec proofgate run";
    repo.finish(repo.program("sh").args(["-c", script])).exits(3);
    wait_for_records(&repo, 1);
    let server = recorded(&repo)[0];
    assert!(!is_dead(server));
    kill(server, Signal::SIGKILL).unwrap();
}

#[test]
fn a_command_sees_its_own_daemon_die() {
    let script = "(../linger &); lingering 1; kill $(cat ../pids)
                  while kill -0 $(cat ../pids) 2> /dev/null; do sleep 0.01; done; echo gone";
    let outcome = repo_running(script, "timeout = 60").json(["run"]).exits(0);
    assert!(outcome.warnings().is_empty());
}
