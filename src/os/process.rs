//! A row of the system's process table.

use nix::unistd::Pid;

#[derive(Debug, Clone, Copy)]
pub(crate) struct Process {
    pub(crate) pid: Pid,
    pub(crate) parent: Pid,
    pub(crate) session: Pid,
    /// In the system's own unit. It tells two processes apart that had the same pid.
    pub(crate) started: u64,
    /// It has ended, and waits to be reaped.
    pub(crate) is_dead: bool,
}
