//! Processes, through `prctl` and /proc. A seccomp filter may refuse any `prctl`.

use std::fs;
use std::io;
use std::path::PathBuf;

use nix::sys::prctl;
use nix::sys::signal::Signal;
use nix::unistd::Pid;

use crate::os::Process;

/// Has orphans among this process's descendants become its children. Says whether they will.
pub(crate) fn adopt_orphans() -> bool {
    prctl::set_child_subreaper(true).is_ok()
}

/// Lets only root's commands read this process's memory and environment.
pub(crate) fn keep_memory_private() {
    let _where_allowed = prctl::set_dumpable(false);
}

pub(crate) fn signal_at_parents_death(signal: Signal) {
    let _where_allowed = prctl::set_pdeathsig(signal);
}

/// This very binary, even after a proof has rebuilt the file that it was started from.
pub(crate) fn own_executable() -> io::Result<PathBuf> {
    Ok("/proc/self/exe".into())
}

/// This process's children, dead ones included. `None` if only [`processes`] can tell.
pub(crate) fn children() -> Option<Vec<Pid>> {
    let mut children = Vec::new();
    for thread in fs::read_dir("/proc/self/task").ok()? {
        // Some kernels are built without these files.
        let list = fs::read_to_string(thread.ok()?.path().join("children")).ok()?;
        children
            .extend(list.split_whitespace().filter_map(|pid| pid.parse().ok()).map(Pid::from_raw));
    }
    Some(children)
}

/// The processes that this one may see.
pub(crate) fn processes() -> Vec<Process> {
    let describe = |entry: fs::DirEntry| {
        let pid = Pid::from_raw(entry.file_name().to_str()?.parse().ok()?);
        parse_stat(pid, &fs::read(entry.path().join("stat")).ok()?)
    };
    fs::read_dir("/proc").into_iter().flatten().flatten().filter_map(describe).collect()
}

/// The variables with which a process started, each as `NAME=value` and a zero byte.
pub(crate) fn environment_of(process: Pid) -> Vec<u8> {
    fs::read(format!("/proc/{process}/environ")).unwrap_or_default()
}

fn parse_stat(pid: Pid, stat: &[u8]) -> Option<Process> {
    // The name before the state may hold any byte, `)` too.
    let fields = str::from_utf8(&stat[memchr::memrchr(b')', stat)? + 1..]).ok()?;
    let fields: Vec<_> = fields.split_whitespace().collect();
    let pid_at = |index: usize| fields.get(index)?.parse().ok().map(Pid::from_raw);
    Some(Process {
        pid,
        parent: pid_at(1)?,
        session: pid_at(3)?,
        started: fields.get(19)?.parse().ok()?,
        is_dead: matches!(fields[0], "Z" | "X"),
    })
}
