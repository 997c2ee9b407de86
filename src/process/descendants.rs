//! Finds a command's descendants in the process table, where no subreaper inherits them.
//!
//! A process is one if it is in the supervisor's session, has the supervisor's mark among its
//! variables, or has a parent that is one. Once seen, it stays one.

use std::collections::HashSet;

use nix::unistd::Pid;

use crate::os::{self, Process};

const MARK: &str = "PROOFGATE_SUPERVISOR";

pub(super) struct Descendants {
    supervisor: Pid,
    mark: String,
    /// By pid and start, since pids are used again.
    seen: HashSet<(Pid, u64)>,
}

impl Descendants {
    pub(super) fn of(supervisor: Pid, proofgate: Pid) -> Self {
        Self { supervisor, mark: format!("{proofgate}.{supervisor}"), seen: HashSet::new() }
    }

    /// The variable that each command must get.
    pub(super) fn mark(&self) -> (&str, &str) {
        (MARK, &self.mark)
    }

    /// Those that are alive. `None` if the table cannot be read, as in some sandboxes.
    pub(super) fn find(&mut self) -> Option<Vec<Pid>> {
        let mut table = os::processes();
        let this = *table.iter().find(|process| process.pid == Pid::this())?;
        table.retain(|it| !it.is_dead && it.started >= this.started && it.pid != self.supervisor);
        let mut found: Vec<_> = table.extract_if(.., |process| self.is_one(process)).collect();
        let mut next = 0;
        while let Some(parent) = found.get(next).map(|process| process.pid) {
            found.extend(table.extract_if(.., |process| process.parent == parent));
            next += 1;
        }
        self.seen = found.iter().map(|process| (process.pid, process.started)).collect();
        Some(found.iter().map(|process| process.pid).collect())
    }

    fn is_one(&self, process: &Process) -> bool {
        let is_marked = || {
            let mark = format!("{MARK}={}", self.mark);
            os::environment_of(process.pid).split(|byte| *byte == 0).any(|it| it == mark.as_bytes())
        };
        process.session == self.supervisor
            || self.seen.contains(&(process.pid, process.started))
            || is_marked()
    }
}
