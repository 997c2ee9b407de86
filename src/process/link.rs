//! proofgate's end of the lifeline to one supervisor.

use std::ffi::OsStr;
use std::os::fd::{AsFd, OwnedFd};
use std::os::unix::net::UnixStream;
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::{Command, Stdio};
use std::sync::Mutex;
use std::time::Instant;

use nix::poll::{PollFd, PollFlags, poll};
use nix::sys::wait::{WaitPidFlag, WaitStatus, waitpid};
use nix::unistd::Pid;

use super::descendants::Descendants;
use super::protocol::{Channel, SupervisorReply};
use super::tool::{self, OwnChild};
use super::{SWEEP_PATIENCE, Spec, sweep};
use crate::error::{Error, Result};
use crate::os;

/// How often the clock, the interrupt flag and the supervisor's health are looked at, in milliseconds.
const TICK: u16 = 25;

pub(super) struct Link {
    channel: Channel,
    supervisor: OwnChild,
    /// A failed `waitpid` or a reported exit means that the pid is no longer ours to signal.
    reaped: bool,
    /// The process group of the running command.
    group: Option<Pid>,
}

pub(super) enum Heard<'a> {
    Reply(SupervisorReply<'a>),
    Nothing,
    /// The supervisor is dead, stopped or talking nonsense.
    Lost,
}

impl Link {
    /// Starts this binary with `arguments`, which make it a supervisor.
    pub(super) fn start(arguments: &[impl AsRef<OsStr>]) -> Result<Self> {
        let start = || -> std::io::Result<Self> {
            tool::adopt_orphans();
            let (ours, theirs) = UnixStream::pair()?;
            // A supervisor that was stopped between two commands reads nothing.
            ours.set_nonblocking(true)?;
            let mut command = Command::new(os::own_executable()?);
            command.arg0("proofgate").args(arguments).env_clear().current_dir("/");
            command.stdin(OwnedFd::from(theirs)).stdout(Stdio::null()).stderr(Stdio::null());
            let supervisor = OwnChild::spawn(&mut command)?;
            Ok(Self { channel: Channel::new(ours), supervisor, reaped: false, group: None })
        };
        start().map_err(Error::io("start", Path::new("a supervisor process")))
    }

    pub(super) fn begin(&mut self, spec: &Spec) {
        self.group = None;
        let _noticed_when_listening = self.channel.order_command(spec);
    }

    pub(super) fn stop(&mut self) {
        let _noticed_when_listening = self.channel.order_stop();
    }

    /// The next reply, if one comes within a tick.
    pub(super) fn listen(&mut self) -> Heard<'_> {
        while !self.channel.has_frame() {
            if !matches!(
                poll(&mut [PollFd::new(self.channel.as_fd(), PollFlags::POLLIN)], TICK),
                Ok(1..)
            ) {
                return if self.is_running() { Heard::Nothing } else { Heard::Lost };
            }
            if self.channel.receive().is_err() {
                return Heard::Lost;
            }
        }
        let reply = self.channel.take_reply();
        if let Some(SupervisorReply::Started(group)) = reply {
            self.group = Some(group);
        }
        reply.map_or(Heard::Lost, Heard::Reply)
    }

    /// Lets an idle supervisor exit by itself. Killed, a keeper would leave its child unreaped.
    pub(super) fn dismiss(mut self) {
        let _noticed_when_listening = self.channel.order_quit();
        let since = Instant::now();
        while !matches!(self.listen(), Heard::Lost) && since.elapsed() < SWEEP_PATIENCE {}
    }

    /// Ends a lost supervisor and sweeps what its command left.
    pub(super) fn abandon(mut self) {
        // Orphans do not say whose they were, and two sweeps could signal what the other has reaped.
        static SWEEPING: Mutex<()> = Mutex::new(());
        self.end_supervisor();
        let _alone = SWEEPING.lock();
        let mut descendants = Descendants::of(self.supervisor.pid(), Pid::this());
        let find = || match tool::adopt_orphans() {
            true => sweep::among_children(tool::orphans()),
            false => sweep::among_descendants(&mut descendants, self.group),
        };
        sweep::sweep(find, || std::thread::sleep(sweep::PAUSE));
    }

    fn is_running(&mut self) -> bool {
        let status =
            waitpid(self.supervisor.pid(), Some(WaitPidFlag::WNOHANG | WaitPidFlag::WUNTRACED));
        self.reaped = !matches!(status, Ok(WaitStatus::StillAlive | WaitStatus::Stopped(..)));
        status == Ok(WaitStatus::StillAlive)
    }

    fn end_supervisor(&mut self) {
        if !std::mem::replace(&mut self.reaped, true) {
            self.supervisor.kill();
        }
    }
}

impl Drop for Link {
    fn drop(&mut self) {
        // In a panic a command may be running: the supervisor must live to sweep it, once the socket closes.
        if !std::thread::panicking() {
            self.end_supervisor();
        }
    }
}
