//! The runner: what it ends, what it bounds, what it passes on and what it masks.

#[cfg(target_os = "linux")]
mod containment;
mod detached;
mod env_files;
mod environment;
mod interrupts;
mod limits;
mod masking;
mod prompt_ends;

use std::fs;
use std::process::{Child, Command, Stdio};

use nix::errno::Errno;
use nix::sys::signal::{Signal, kill};
use nix::unistd::Pid;

use crate::support::{Repo, eventually};

/// A node that runs the script `../ID.sh` in its own shell, so that `$PPID` is the supervisor.
pub fn node(id: &str, keys: &str) -> String {
    format!(
        "[node.{id}]\nevidence = 'It works'\npositive = '. ../{id}.sh'\n\
         negative = 'test -e failure'\n{keys}\n"
    )
}

/// A repository whose one node, `it`, runs `script`.
///
/// `../linger` records its pid in `../pids` and stays; `lingering N` waits for N such records.
pub fn repo_running(script: &str, keys: &str) -> Repo {
    let repo = Repo::with_plan(&node("it", keys));
    repo.script("../linger", "echo $$ >> ../pids; exec sleep 300").write("../pids", "");
    let lingering = r#"lingering() { until [ $(wc -l < ../pids) -ge $1 ]; do sleep 0.01; done; }"#;
    repo.write("../it.sh", format!("{lingering}\n{script}\n"));
    repo
}

pub fn start(command: &mut Command) -> Child {
    command.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap()
}

pub fn pid_of(child: &Child) -> Pid {
    Pid::from_raw(child.id().cast_signed())
}

pub fn signal(child: &Child, signal: Signal) {
    kill(pid_of(child), signal).unwrap();
}

fn recorded(repo: &Repo) -> Vec<Pid> {
    repo.read("../pids").lines().map(|pid| Pid::from_raw(pid.parse().unwrap())).collect()
}

fn wait_for_records(repo: &Repo, count: usize) {
    eventually("the processes start", || recorded(repo).len() >= count);
}

/// A zombie is dead too: whether it is reaped is up to this machine's init.
fn is_dead(pid: Pid) -> bool {
    kill(pid, None) == Err(Errno::ESRCH)
        || fs::read_to_string(format!("/proc/{pid}/stat")).is_ok_and(|stat| stat.contains(") Z "))
}

#[track_caller]
fn assert_all_dead(repo: &Repo, count: usize) {
    let pids = recorded(repo);
    assert_eq!(pids.len(), count);
    let alive: Vec<_> = pids.into_iter().filter(|pid| !is_dead(*pid)).collect();
    assert!(alive.is_empty(), "still running: {alive:?}");
}

/// The stored output of the node `it`.
pub fn log(repo: &Repo) -> String {
    let runs = fs::read_dir(repo.path(".proofgate/logs")).unwrap();
    repo.read(runs.map(|run| run.unwrap().path()).max().unwrap().join("it.positive.log"))
}
