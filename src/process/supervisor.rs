//! The process that starts commands, relays their output and sweeps up after them.

use std::ffi::OsString;
use std::fs::File;
use std::io::{self, PipeReader, Read};
use std::os::fd::AsFd;
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::path::PathBuf;
use std::process::{Child, Command, ExitCode, ExitStatus, Stdio};
use std::time::{Duration, Instant};

use nix::errno::Errno;
use nix::fcntl::{FcntlArg, OFlag, fcntl};
use nix::poll::{PollFd, PollFlags, PollTimeout, poll};
use nix::sys::signal::Signal;
use nix::sys::wait::{WaitPidFlag, WaitStatus, waitpid};
use nix::unistd::Pid;

use super::descendants::Descendants;
use super::protocol::{CHUNK, Channel, Order, SupervisorReply};
use super::signal_pipe::SignalPipe;
use super::{Ending, Stream, sweep, tool};
use crate::os;

pub(super) const ROLE: &str = "__supervise";

/// Time for a helper such as `tee` in a process substitution to finish by itself.
const SETTLE: Duration = Duration::from_millis(50);
/// How often the process table is read while a command runs, to see a daemon before its parent ends.
const LOOK_EVERY: Duration = Duration::from_millis(500);

pub(super) fn serve() -> ExitCode {
    // If a command has stopped us, proofgate's death must still wake us to sweep.
    let _nobody_is_left_to_tell = take_orders(Signal::SIGCONT);
    ExitCode::FAILURE
}

/// Runs the commands that come over standard input, until that ends.
pub(super) fn take_orders(on_parents_death: Signal) -> io::Result<()> {
    // Without a controlling terminal, no command can open /dev/tty or get the user's Ctrl-C.
    nix::unistd::setsid()?;
    os::keep_memory_private();
    os::signal_at_parents_death(on_parents_death);
    Supervisor::new()?.serve()
}

struct Supervisor {
    lifeline: Channel,
    signals: SignalPipe,
    /// Only where this process is no subreaper.
    descendants: Option<Descendants>,
    pipes: Vec<(Stream, PipeReader)>,
    buffer: Vec<u8>,
}

#[derive(Default)]
struct OrderedCommand {
    argv: Vec<OsString>,
    env: Vec<(OsString, OsString)>,
    cwd: PathBuf,
    stdin: Option<PathBuf>,
    split_streams: bool,
}

impl Supervisor {
    fn new() -> io::Result<Self> {
        Ok(Self {
            lifeline: Channel::new(io::stdin().as_fd().try_clone_to_owned()?),
            signals: SignalPipe::open()?,
            descendants: (!os::adopt_orphans())
                .then(|| Descendants::of(Pid::this(), Pid::parent())),
            pipes: Vec::new(),
            buffer: vec![0; CHUNK],
        })
    }

    fn serve(mut self) -> io::Result<()> {
        while let Some(job) = self.next_job()? {
            let swept = match self.launch(&job) {
                Ok(child) => self.supervise(child)?,
                Err(error) => {
                    self.lifeline.reply(&SupervisorReply::Ended(Ending::LaunchFailed { error }))?;
                    sweep::Swept::default()
                }
            };
            self.pipes.clear();
            self.lifeline.reply(&SupervisorReply::Swept(swept))?;
        }
        Ok(())
    }

    fn next_job(&mut self) -> io::Result<Option<OrderedCommand>> {
        let mut job = OrderedCommand::default();
        loop {
            match self.lifeline.take_order() {
                Some(Order::Argument(argument)) => job.argv.push(argument.into()),
                Some(Order::Variable(name, value)) => job.env.push((name.into(), value.into())),
                Some(Order::Directory(path)) => job.cwd = path.into(),
                Some(Order::Stdin(path)) => job.stdin = Some(path.into()),
                Some(Order::Begin { split_streams }) => {
                    return Ok(Some(OrderedCommand { split_streams, ..job }));
                }
                Some(Order::Quit) => return Ok(None),
                // It crossed with the end of the last command.
                Some(Order::Stop) => {}
                None => self.lifeline.receive()?,
            }
        }
    }

    fn launch(&mut self, job: &OrderedCommand) -> Result<Child, String> {
        let (program, arguments) = job.argv.split_first().ok_or("the command is empty")?;
        let mut spawn = || {
            let stdin = job
                .stdin
                .as_ref()
                .map_or(Ok(Stdio::null()), |path| File::open(path).map(Stdio::from))?;
            let stdout = self.pipe(Stream::Stdout)?;
            let stderr =
                if job.split_streams { self.pipe(Stream::Stderr)? } else { stdout.try_clone()? };
            let mut command = Command::new(program);
            command
                .args(arguments)
                .env_clear()
                .envs(job.env.iter().map(|(name, value)| (name, value)))
                .envs(self.descendants.as_ref().map(Descendants::mark));
            command
                .current_dir(&job.cwd)
                .stdin(stdin)
                .stdout(stdout)
                .stderr(stderr)
                .process_group(0)
                .spawn()
        };
        spawn().map_err(|error| {
            let culprit = if job.cwd.is_dir() { program.as_os_str() } else { job.cwd.as_os_str() };
            format!("{}: {error}", culprit.display())
        })
    }

    fn pipe(&mut self, stream: Stream) -> io::Result<io::PipeWriter> {
        let (reader, writer) = io::pipe()?;
        fcntl(&reader, FcntlArg::F_SETFL(OFlag::O_NONBLOCK))?;
        self.pipes.push((stream, reader));
        Ok(writer)
    }

    /// Sweeps on every path, and only then reports what went wrong.
    fn supervise(&mut self, mut child: Child) -> io::Result<sweep::Swept> {
        let leader = tool::pid_of(&child);
        let watched = self.watch(&mut child);
        let mut descendants = self.descendants.take();
        let mut find = || leftovers(descendants.as_mut(), leader);
        let settling = Instant::now();
        while matches!(watched, Ok(true)) && find().is_some() && settling.elapsed() < SETTLE {
            self.pause();
        }
        let swept = sweep::sweep(find, || self.pause());
        self.descendants = descendants;
        watched?;
        // A writer that escaped the sweep must not keep us here, so only a pipe's worth is read.
        for _ in 0..MAX_PIPE_SIZE / CHUNK {
            if !self.relay()? {
                break;
            }
        }
        Ok(swept)
    }

    /// Relays output until the command exits (true) or proofgate says stop (false).
    fn watch(&mut self, child: &mut Child) -> io::Result<bool> {
        let leader = tool::pid_of(child);
        self.lifeline.reply(&SupervisorReply::Started(leader))?;
        let mut looked = Instant::now();
        loop {
            if let Some(descendants) = &mut self.descendants
                && looked.elapsed() >= LOOK_EVERY
            {
                descendants.find();
                looked = Instant::now();
            }
            if self.lifeline.take_order().is_some() {
                return Ok(false);
            }
            let (spoken_to, signalled) = self.wait()?;
            self.relay()?;
            if spoken_to {
                self.lifeline.receive()?;
            }
            if signalled {
                if self.signals.says_to_end() {
                    return Err(io::ErrorKind::Interrupted.into());
                }
                if let Some(status) = child.try_wait()? {
                    return self
                        .lifeline
                        .reply(&SupervisorReply::Ended(ending(status)))
                        .map(|()| true);
                }
                reap_orphans(leader);
            }
        }
    }

    /// Blocks until something happens, and says whether the lifeline or a signal is part of it.
    fn wait(&self) -> io::Result<(bool, bool)> {
        let own = [self.lifeline.as_fd(), self.signals.as_fd()];
        let sources = own.into_iter().chain(self.pipes.iter().map(|(_, pipe)| pipe.as_fd()));
        let mut sources: Vec<_> =
            sources.map(|source| PollFd::new(source, PollFlags::POLLIN)).collect();
        let timeout = match self.descendants {
            Some(_) => PollTimeout::try_from(LOOK_EVERY).unwrap_or(PollTimeout::MAX),
            None => PollTimeout::NONE,
        };
        match poll(&mut sources, timeout) {
            Ok(_) => Ok((sources[0].any() != Some(false), sources[1].any() != Some(false))),
            Err(Errno::EINTR) => Ok((false, true)),
            Err(error) => Err(error.into()),
        }
    }

    /// Passes on one chunk from each pipe without blocking, and says whether there was any.
    fn relay(&mut self) -> io::Result<bool> {
        let mut relayed = Ok(false);
        self.pipes.retain_mut(|(stream, pipe)| match pipe.read(&mut self.buffer) {
            Ok(0) => false,
            Ok(count) => {
                relayed = self
                    .lifeline
                    .reply(&SupervisorReply::Output(*stream, &self.buffer[..count]))
                    .map(|()| true);
                true
            }
            Err(_nothing_yet) => true,
        });
        relayed
    }

    /// A dying process may still print, and must not block on a full pipe.
    fn pause(&mut self) {
        if !self.relay().unwrap_or(false) {
            std::thread::sleep(sweep::PAUSE);
        }
    }
}

/// Above what even root can make a pipe hold by default.
const MAX_PIPE_SIZE: usize = 16 << 20;

/// What is left of the command that `leader` ran. `None` once that is nothing.
fn leftovers(descendants: Option<&mut Descendants>, leader: Pid) -> Option<Vec<sweep::Leftover>> {
    let has_children = has_children();
    match descendants {
        // The table lacks the leader while it ends, and on macOS if it has become another user.
        Some(descendants) => sweep::among_descendants(descendants, Some(leader))
            .or_else(|| has_children.then(|| sweep::among_children(vec![leader]))?),
        None if has_children => {
            // Where the children cannot be listed, the one that we know stands for them.
            sweep::among_children(sweep::children()).or_else(|| sweep::among_children(vec![leader]))
        }
        None => None,
    }
}

/// Reaps the dead, and says whether any child is left.
fn has_children() -> bool {
    loop {
        match waitpid(None, Some(WaitPidFlag::WNOHANG)) {
            Ok(WaitStatus::StillAlive) => return true,
            Err(Errno::ECHILD) => return false,
            _reaped_one => {}
        }
    }
}

/// A command that waits for a daemon of its own to die would otherwise see a zombie for ever.
fn reap_orphans(leader: Pid) {
    for orphan in sweep::children().into_iter().filter(|child| *child != leader) {
        sweep::reap_unless_running(orphan);
    }
}

fn ending(status: ExitStatus) -> Ending {
    match status.code().and_then(|code| u8::try_from(code).ok()) {
        Some(exit) => Ending::Exited { exit },
        None => Ending::Signalled { signal: status.signal().unwrap_or_default() },
    }
}
