//! Ends every process that a command left behind: TERM, a grace period, then KILL.

use std::collections::HashSet;
use std::time::{Duration, Instant};

use nix::sys::signal::{Signal, kill, killpg};
use nix::sys::wait::{WaitPidFlag, WaitStatus, waitpid};
use nix::unistd::{Pid, getpgid, getpgrp};
use serde::{Deserialize, Serialize};

use super::descendants::Descendants;
use crate::os;

const GRACE: Duration = Duration::from_secs(2);
/// A process that outlasts KILL this long belongs to another user or is stuck in the kernel.
const GIVE_UP: Duration = Duration::from_secs(12);
pub(super) const PAUSE: Duration = Duration::from_millis(2);

#[derive(Debug, Default, Serialize, Deserialize)]
pub(super) struct Swept {
    pub(super) count: usize,
    pub(super) survivors: bool,
}

/// A process to end, and the group that goes with it.
pub(super) struct Leftover {
    process: Pid,
    group: Option<Pid>,
}

/// Sweeps until `find` gives `None`.
pub(super) fn sweep(
    mut find: impl FnMut() -> Option<Vec<Leftover>>,
    mut pause: impl FnMut(),
) -> Swept {
    let started = Instant::now();
    let (mut seen, mut warned_groups) = (HashSet::new(), HashSet::new());
    while let Some(leftovers) = find() {
        if started.elapsed() > GIVE_UP {
            return Swept { count: seen.len(), survivors: true };
        }
        for Leftover { process, group } in leftovers {
            let send = |signal| {
                let _gone_or_not_ours =
                    group.map_or_else(|| kill(process, signal), |group| killpg(group, signal));
            };
            let is_new = seen.insert(process);
            if started.elapsed() >= GRACE {
                send(Signal::SIGKILL);
            } else if group.map_or(is_new, |group| warned_groups.insert(group)) {
                send(Signal::SIGTERM);
                // A stopped process cannot act on TERM.
                send(Signal::SIGCONT);
            }
        }
        pause();
    }
    Swept { count: seen.len(), survivors: false }
}

/// What is left of a subreaper's `children`, whose dead it reaps.
///
/// As each child dies, the subreaper inherits its children, so a sweep reaches every descendant.
/// Only children that are not yet reaped are signalled, and their groups, which they keep in
/// being: a reused pid is never hit.
pub(super) fn among_children(children: Vec<Pid>) -> Option<Vec<Leftover>> {
    if children.is_empty() {
        return None;
    }
    let leftover = |process| Leftover {
        process,
        group: getpgid(Some(process)).ok().filter(|group| *group != getpgrp()),
    };
    Some(children.into_iter().filter(|child| reap_unless_running(*child)).map(leftover).collect())
}

/// What is left without a subreaper. `group` is the command's process group.
///
/// No other group is signalled: a build daemon may start a worker with the command's variables.
pub(super) fn among_descendants(
    descendants: &mut Descendants,
    group: Option<Pid>,
) -> Option<Vec<Leftover>> {
    let Some(found) = descendants.find() else {
        let process = group.filter(|group| killpg(*group, None).is_ok())?;
        return Some(vec![Leftover { process, group }]);
    };
    let leftover = |process| Leftover {
        process,
        group: group.filter(|group| getpgid(Some(process)) == Ok(*group)),
    };
    (!found.is_empty()).then(|| found.into_iter().map(leftover).collect())
}

pub(super) fn reap_unless_running(child: Pid) -> bool {
    waitpid(child, Some(WaitPidFlag::WNOHANG)) == Ok(WaitStatus::StillAlive)
}

/// This process's children, dead ones included.
pub(super) fn children() -> Vec<Pid> {
    os::children().unwrap_or_else(found_by_parent)
}

/// The same from the whole process table, which is slower.
pub(super) fn found_by_parent() -> Vec<Pid> {
    let processes = os::processes().into_iter();
    processes.filter(|process| process.parent == Pid::this()).map(|process| process.pid).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_table_has_a_child() {
        let mut child = std::process::Command::new("sleep").arg("60").spawn().unwrap();
        let found = found_by_parent();
        child.kill().unwrap();
        child.wait().unwrap();
        assert!(found.contains(&crate::process::tool::pid_of(&child)));
        assert!(!found.contains(&Pid::this()));
    }
}
