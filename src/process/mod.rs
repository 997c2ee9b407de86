//! Bounded processes. Nothing that a command starts outlives it, whatever it does.
//!
//! A [`Runner`] owns one supervisor: this binary again, in a session of its own, as a subreaper.
//! The supervisor starts each command and sweeps up after it, also when proofgate is killed.
//! proofgate keeps the clock and the cap, and sweeps as a second subreaper if the supervisor is lost.
//! Where there are no subreapers, as on macOS, both look in the process table instead.

mod descendants;
pub(crate) mod env_files;
mod environment;
pub(crate) mod interrupt;
mod isolate;
mod link;
mod mask;
mod overlay;
mod protocol;
mod search;
mod signal_pipe;
mod supervisor;
mod sweep;
pub(crate) mod tool;

use std::ffi::OsString;
use std::io::Write;
use std::path::PathBuf;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use serde::{Deserialize, Serialize};

use crate::error::Result;
pub(crate) use environment::Environment;
pub(crate) use isolate::Isolation;
use link::{Heard, Link};
pub(crate) use mask::{Masker, Secrets};
pub(crate) use overlay::Overlay;
use protocol::SupervisorReply;
pub(crate) use search::{find_program, installed_program};

/// How long a supervisor may take to sweep before it counts as lost.
const SWEEP_PATIENCE: Duration = Duration::from_secs(20);

/// How well this system can hold on to a command's descendants.
pub(crate) fn containment() -> &'static str {
    if tool::adopt_orphans() { "subreaper" } else { "process_group" }
}

static LOST_CONTAINMENT: AtomicBool = AtomicBool::new(false);

/// Whether some command has broken away, so that a process of it may still be alive.
pub(crate) fn has_lost_containment() -> bool {
    LOST_CONTAINMENT.load(Ordering::SeqCst)
}

/// Runs this process as one of the runner's helpers, if that is what it was started as.
pub(crate) fn serve_as_helper() -> Option<std::process::ExitCode> {
    let role = std::env::args_os().nth(1)?;
    match role.to_str()? {
        supervisor::ROLE => Some(supervisor::serve()),
        overlay::ROLE => Some(overlay::serve()),
        other => {
            crate::os::Confiner::serve(other).map(exit_of_a_stage).or_else(|| isolate::serve(&role))
        }
    }
}

/// A stage that fails before its command has started exits 125, as `env` does.
fn exit_of_a_stage(served: std::io::Result<()>) -> std::process::ExitCode {
    let Err(error) = served else { return std::process::ExitCode::SUCCESS };
    let _nobody_listens = writeln!(std::io::stderr(), "proofgate: {error}");
    125.into()
}

/// A command and its bounds.
#[derive(Debug, Clone)]
pub(crate) struct Spec {
    pub(crate) argv: Vec<OsString>,
    pub(crate) cwd: PathBuf,
    pub(crate) env: Environment,
    /// A file to read as standard input, in place of /dev/null.
    pub(crate) stdin: Option<PathBuf>,
    /// Whether standard error arrives as [`Stream::Stderr`]. If not, it is merged in its true order.
    pub(crate) split_streams: bool,
    pub(crate) timeout: Duration,
    /// The most bytes that both streams together may carry.
    pub(crate) output_limit: u64,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Stream {
    Stdout,
    Stderr,
}

/// Why a command is no longer running.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(tag = "ended", rename_all = "snake_case")]
pub(crate) enum Ending {
    Exited {
        exit: u8,
    },
    Signalled {
        signal: i32,
    },
    Timeout,
    OutputOverflow,
    LaunchFailed {
        error: String,
    },
    ContainmentLost,
    /// The command was never started.
    IsolationMissing {
        error: String,
    },
}

impl Ending {
    pub(crate) fn exit(&self) -> Option<u8> {
        if let Self::Exited { exit } = self { Some(*exit) } else { None }
    }

    pub(crate) fn is_success(&self) -> bool {
        self.exit() == Some(0)
    }
}

impl std::fmt::Display for Ending {
    /// What the command did, to follow its name in a sentence.
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Self::Exited { exit } => write!(f, "exited {exit}"),
            Self::Signalled { signal } => match nix::sys::signal::Signal::try_from(*signal) {
                Ok(name) => write!(f, "died by {name}"),
                Err(_) => write!(f, "died by signal {signal}"),
            },
            Self::Timeout => f.write_str("ran out of time"),
            Self::OutputOverflow => f.write_str("printed more than its output limit"),
            Self::LaunchFailed { error } => write!(f, "could not start: {error}"),
            Self::ContainmentLost => f.write_str("broke away from its supervisor"),
            Self::IsolationMissing { error } => write!(f, "could not be isolated: {error}"),
        }
    }
}

#[derive(Debug, Clone)]
pub(crate) struct Finished {
    pub(crate) ending: Ending,
    pub(crate) duration: Duration,
    /// How many processes were still running after the command had exited.
    pub(crate) swept: usize,
}

/// Runs one command at a time. Use one per worker.
#[derive(Default)]
pub(crate) struct Runner {
    link: Option<Link>,
}

impl Runner {
    /// Starts the supervisor now, so that it loads while the caller prepares. A fault shows at the first command.
    pub(crate) fn warmed_up() -> Self {
        Self { link: Link::start(&[supervisor::ROLE]).ok() }
    }

    /// Runs a command, passing its output to `sink`, and returns once all its descendants are dead.
    ///
    /// The first chunk is empty and comes as the command starts, so `sink` can get ready meanwhile.
    /// Whatever the command does is an [`Ending`]. Errors are proofgate's own: an interrupt, or no supervisor.
    pub(crate) fn run(
        &mut self,
        spec: &Spec,
        sink: &mut dyn FnMut(Stream, &[u8]),
    ) -> Result<Finished> {
        interrupt::install();
        interrupt::check()?;
        let link = self.link.take().map_or_else(|| Link::start(&[supervisor::ROLE]), Ok)?;
        let (finished, link) = follow(link, spec, sink, Ending::ContainmentLost);
        self.link = link;
        interrupt::check().map(|()| finished)
    }
}

/// The namespaces that one command gets.
#[derive(Clone, Copy)]
pub(crate) struct Enclosure<'a> {
    pub(crate) overlays: &'a [Overlay],
    pub(crate) isolation: Option<&'a Isolation>,
}

impl Enclosure<'_> {
    /// As [`Runner::run`]. Namespaces need a supervisor of their own, so `runner` serves only without them.
    pub(crate) fn run(
        self,
        spec: &Spec,
        runner: &mut Runner,
        sink: &mut dyn FnMut(Stream, &[u8]),
    ) -> Result<Finished> {
        // A seccomp filter may refuse by killing the caller.
        let error = "the set-up was killed".to_owned();
        let (role, if_lost) = match self.isolation.map(Isolation::arguments) {
            None if self.overlays.is_empty() => return runner.run(spec, sink),
            None => (vec![supervisor::ROLE.into()], Ending::LaunchFailed { error }),
            Some(Ok(role)) => (role, Ending::IsolationMissing { error }),
            Some(Err(error)) => {
                let ending = Ending::IsolationMissing { error };
                return Ok(Finished { ending, duration: Duration::ZERO, swept: 0 });
            }
        };
        let arguments = match self.overlays {
            [] => role,
            overlays => [Overlay::arguments(overlays), role].concat(),
        };
        interrupt::install();
        interrupt::check()?;
        let (finished, link) = follow(Link::start(&arguments)?, spec, sink, if_lost);
        link.into_iter().for_each(Link::dismiss);
        interrupt::check().map(|()| finished)
    }
}

/// Sees one command through, and gives the link back unless its supervisor was lost.
///
/// `if_lost` is the ending when that happens before the command has started.
fn follow(
    mut link: Link,
    spec: &Spec,
    sink: &mut dyn FnMut(Stream, &[u8]),
    mut if_lost: Ending,
) -> (Finished, Option<Link>) {
    let started = Instant::now();
    link.begin(spec);

    let mut room = spec.output_limit;
    let mut overflowed = false;
    let mut ending = None;
    let mut sweeping_since: Option<Instant> = None;
    let swept = loop {
        match link.listen() {
            Heard::Reply(SupervisorReply::Output(stream, bytes)) => {
                let fitting =
                    &bytes[..bytes.len().min(usize::try_from(room).unwrap_or(usize::MAX))];
                room -= fitting.len() as u64;
                overflowed |= fitting.len() < bytes.len();
                sink(stream, fitting);
            }
            Heard::Reply(SupervisorReply::Ended(how)) => {
                ending.get_or_insert(how);
                sweeping_since.get_or_insert_with(Instant::now);
            }
            Heard::Reply(SupervisorReply::Swept(swept)) => {
                break (!swept.survivors).then_some(swept.count);
            }
            Heard::Lost => break None,
            Heard::Nothing
                if sweeping_since.is_some_and(|since| since.elapsed() > SWEEP_PATIENCE) =>
            {
                break None;
            }
            Heard::Reply(SupervisorReply::Started(_)) => {
                if_lost = Ending::ContainmentLost;
                sink(Stream::Stdout, &[]);
            }
            Heard::Nothing => {}
        }
        let late = started.elapsed() >= spec.timeout;
        if sweeping_since.is_none() && (late || overflowed || interrupt::check().is_err()) {
            ending = Some(Ending::Timeout);
            sweeping_since = Some(Instant::now());
            link.stop();
        }
    };

    let duration = started.elapsed();
    LOST_CONTAINMENT
        .fetch_or(swept.is_none() && if_lost == Ending::ContainmentLost, Ordering::SeqCst);
    let ending = match ending {
        _ if overflowed => Ending::OutputOverflow,
        Some(ending) if swept.is_some() => ending,
        _ => if_lost,
    };
    let exited_by_itself = matches!(ending, Ending::Exited { .. } | Ending::Signalled { .. });
    let finished =
        Finished { ending, duration, swept: swept.filter(|_| exited_by_itself).unwrap_or(0) };
    if swept.is_none() {
        link.abandon();
        return (finished, None);
    }
    (finished, Some(link))
}
