//! Ctrl-C and TERM become an error, so that commands are swept and nothing green is written.
//!
//! Work that does not notice in time, such as the parsing of a huge file, is ended from another thread.

use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Mutex, OnceLock, PoisonError, mpsc};
use std::thread;
use std::time::{Duration, Instant};

use nix::sys::signal::Signal;

use super::tool;
use crate::error::{Error, Exit, Result};

const SIGNALS: [Signal; 2] = [Signal::SIGINT, Signal::SIGTERM];
/// Longer than a sweep's grace period, so that a command which ignores TERM is killed first.
const PATIENCE: Duration = Duration::from_secs(4);
const POLL: Duration = Duration::from_millis(100);

type FinalReport = Box<dyn FnOnce(Error) -> Exit + Send>;

static RECEIVED: OnceLock<Arc<AtomicUsize>> = OnceLock::new();
static FINAL_REPORT: Mutex<Option<FinalReport>> = Mutex::new(None);

/// From here on the signals no longer end the process: [`check`] must be called.
pub(crate) fn install() {
    RECEIVED.get_or_init(|| {
        let received = Arc::default();
        for signal in SIGNALS {
            // Without the handler the signal kills proofgate, and the supervisors still sweep.
            let _optional = signal_hook::flag::register_usize(
                signal as i32,
                Arc::clone(&received),
                signal as usize,
            );
        }
        let _optional = thread::Builder::new().spawn(end_if_interrupted);
        received
    });
}

/// Sets what is printed, and the exit, if an interrupt has to end the process by force.
pub(crate) fn report_forced_end(report: impl FnOnce(Error) -> Exit + Send + 'static) {
    *FINAL_REPORT.lock().unwrap_or_else(PoisonError::into_inner) = Some(Box::new(report));
}

/// An end by force is as safe as a KILL: writes are atomic, and the supervisors still sweep.
fn end_if_interrupted() {
    let error = loop {
        thread::sleep(POLL);
        if let Err(error) = check() {
            break error;
        }
    };
    let received_at = Instant::now();
    while received_at.elapsed() < PATIENCE {
        tool::terminate_all();
        thread::sleep(POLL);
    }
    let mut exit = error.exit();
    if let Some(report) = FINAL_REPORT.lock().unwrap_or_else(PoisonError::into_inner).take() {
        // The report may wait for a pipe that nobody reads.
        let (sender, reported) = mpsc::channel();
        let _optional = thread::Builder::new().spawn(move || sender.send(report(error)));
        exit = reported.recv_timeout(5 * POLL).unwrap_or(exit);
    }
    std::process::exit(exit.status().into());
}

pub(crate) fn check() -> Result<()> {
    let received = RECEIVED.get().map(|received| received.load(Ordering::Relaxed));
    match SIGNALS.into_iter().find(|signal| Some(*signal as usize) == received) {
        Some(signal) => Err(Error::Interrupted { signal }),
        None => Ok(()),
    }
}

/// A write past `ulimit -f` then fails as on a full disk, where it would have killed the process.
pub(crate) fn survive_file_size_limit() {
    // A handler, since children would inherit an ignored signal.
    let _optional = signal_hook::flag::register(Signal::SIGXFSZ as i32, Arc::default());
}
