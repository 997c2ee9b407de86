//! Lets a supervisor wait for signals together with its other files.
//!
//! signal-hook's own iterator calls `send`, which Codex's sandbox refuses. A plain pipe needs only `write`.

use std::io::{self, PipeReader, Read};
use std::os::fd::{AsFd, BorrowedFd};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use nix::fcntl::{FcntlArg, OFlag, fcntl};
use signal_hook::consts::{SIGCHLD, SIGHUP, SIGINT, SIGTERM};

const ENDING_SIGNALS: [i32; 3] = [SIGTERM, SIGINT, SIGHUP];

/// Becomes readable when a child has changed its state, or this process is to end.
pub(super) struct SignalPipe {
    reader: PipeReader,
    must_end: Arc<AtomicBool>,
}

impl SignalPipe {
    pub(super) fn open() -> io::Result<Self> {
        let (reader, writer) = io::pipe()?;
        fcntl(&reader, FcntlArg::F_SETFL(OFlag::O_NONBLOCK))?;
        let must_end = Arc::default();
        // Actions run in this order, so the flag is set by the time the pipe wakes anyone.
        for signal in ENDING_SIGNALS {
            signal_hook::flag::register(signal, Arc::clone(&must_end))?;
        }
        for signal in ENDING_SIGNALS.into_iter().chain([SIGCHLD]) {
            signal_hook::low_level::pipe::register(signal, writer.try_clone()?)?;
        }
        Ok(Self { reader, must_end })
    }

    /// Takes the signals that have come, and says whether one of them ends this process.
    pub(super) fn says_to_end(&mut self) -> bool {
        while matches!(self.reader.read(&mut [0; 64]), Ok(1..)) {}
        self.must_end.load(Ordering::SeqCst)
    }
}

impl AsFd for SignalPipe {
    fn as_fd(&self) -> BorrowedFd<'_> {
        self.reader.as_fd()
    }
}
