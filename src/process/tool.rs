//! proofgate's own children: supervisors, and tools such as git that it trusts to end.
//!
//! They are all started here, so that a sweep can tell them from a command's orphans.

use std::collections::BTreeSet;
use std::io::{self, Read};
use std::process::{Child, ChildStdout, Command, Output, Stdio};
use std::sync::{LazyLock, Mutex, MutexGuard, PoisonError};

use nix::sys::signal::{Signal, kill};
use nix::unistd::Pid;

use super::{environment, sweep};
use crate::os;

static SPARED: Mutex<Vec<Pid>> = Mutex::new(Vec::new());
/// Those of them that are tools.
static TOOLS: Mutex<Vec<Pid>> = Mutex::new(Vec::new());

fn tools() -> MutexGuard<'static, Vec<Pid>> {
    TOOLS.lock().unwrap_or_else(PoisonError::into_inner)
}

fn spared() -> MutexGuard<'static, Vec<Pid>> {
    SPARED.lock().unwrap_or_else(PoisonError::into_inner)
}

/// A command for a trusted tool, with proofgate's environment less what no child may inherit.
pub(crate) fn command(program: &str) -> Command {
    let mut command = Command::new(program);
    for (name, _) in std::env::vars_os().filter(|(name, _)| environment::is_withheld(name)) {
        command.env_remove(name);
    }
    command
}

/// Runs a trusted tool to its end.
pub(crate) fn output(command: &mut Command) -> io::Result<Output> {
    let OwnChild { child, _listing } = piped(command, Stdio::null())?;
    child.wait_with_output()
}

/// Like [`output`], but hangs up on the tool after `most` bytes. It must say little on standard error.
pub(crate) fn output_up_to(command: &mut Command, input: Stdio, most: u64) -> io::Result<Output> {
    let OwnChild { mut child, _listing } = piped(command, input)?;
    let mut stdout = Vec::new();
    let read = child.stdout.take().map(|pipe| pipe.take(most).read_to_end(&mut stdout));
    let ended = child.wait_with_output()?;
    read.transpose()?;
    Ok(Output { stdout, ..ended })
}

/// Runs a trusted tool, and lends `read` its output as it comes. It must say little on standard error.
pub(crate) fn stream(
    command: &mut Command,
    input: Stdio,
    read: impl FnOnce(ChildStdout) -> io::Result<()>,
) -> io::Result<()> {
    let OwnChild { mut child, _listing } = piped(command, input)?;
    let read = child.stdout.take().map_or(Ok(()), read);
    child.wait_with_output().and(read)
}

fn piped(command: &mut Command, input: Stdio) -> io::Result<OwnChild> {
    let child =
        OwnChild::spawn(command.stdin(input).stdout(Stdio::piped()).stderr(Stdio::piped()))?;
    tools().push(child.pid());
    Ok(child)
}

/// Ends the tools that are running. TERM, unlike Ctrl-C, has reached only proofgate itself.
pub(super) fn terminate_all() {
    for pid in tools().iter() {
        let _already_gone = kill(*pid, Signal::SIGTERM);
    }
}

pub(super) struct OwnChild {
    child: Child,
    _listing: SparedPid,
}

struct SparedPid(Pid);

impl OwnChild {
    pub(super) fn spawn(command: &mut Command) -> io::Result<Self> {
        // Held across the spawn, so that no sweep sees the child before it is listed.
        let mut spared = spared();
        let child = command.spawn()?;
        let pid = pid_of(&child);
        spared.push(pid);
        Ok(Self { child, _listing: SparedPid(pid) })
    }

    pub(super) fn pid(&self) -> Pid {
        pid_of(&self.child)
    }

    pub(super) fn kill(&mut self) {
        let _already_gone = self.child.kill().and_then(|()| self.child.wait());
    }
}

impl Drop for SparedPid {
    fn drop(&mut self) {
        tools().retain(|pid| *pid != self.0);
        spared().retain(|pid| *pid != self.0);
    }
}

pub(super) fn pid_of(child: &Child) -> Pid {
    Pid::from_raw(child.id().cast_signed())
}

/// Makes proofgate the second subreaper, and says whether the system lets it be one.
pub(super) fn adopt_orphans() -> bool {
    static ADOPTS: LazyLock<bool> = LazyLock::new(|| {
        os::keep_memory_private();
        // `server & exec proofgate run` hands over children that are not ours to end.
        spared().extend(sweep::children());
        os::adopt_orphans()
    });
    *ADOPTS
}

/// The children that proofgate did not start.
pub(super) fn orphans() -> Vec<Pid> {
    let spared = spared();
    // The threads' own lists can skip a child while another thread reaps one.
    let mut children: BTreeSet<_> = sweep::children().into_iter().collect();
    children.extend(sweep::found_by_parent());
    children.into_iter().filter(|pid| !spared.contains(pid)).collect()
}
