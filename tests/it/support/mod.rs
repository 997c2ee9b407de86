//! A scratch repository, and the binary run in it.

mod outcome;
#[cfg(target_os = "linux")]
mod refused_calls;
mod repo;

use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

pub use outcome::Outcome;
#[cfg(target_os = "linux")]
pub use refused_calls::{Calls, refusing, without_landlock, without_namespaces};
pub use repo::Repo;

pub const BINARY: &str = env!("CARGO_BIN_EXE_proofgate");

/// A path in this project's checkout.
pub fn project(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(path)
}

/// Waits for something that another process will do. The deadline only keeps a failure from hanging.
#[track_caller]
pub fn eventually(what: &str, mut happened: impl FnMut() -> bool) {
    let deadline = Instant::now() + Duration::from_secs(60);
    while !happened() {
        assert!(Instant::now() < deadline, "never happened: {what}");
        std::thread::sleep(Duration::from_millis(10));
    }
}
