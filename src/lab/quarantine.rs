//! What a job needs whose code was altered on purpose: it may hang, there are many like it, and
//! nothing that is built from it may reach a cache that the user's own runs share.

use std::time::{Duration, Instant};

use super::PrivateCaches;
use crate::process::Environment;

pub(crate) struct Quarantine<'a> {
    /// For each command. A longer one is taken to hang.
    pub(crate) timeout: Duration,
    pub(crate) deadline: Instant,
    /// Asks the runners that take it from a variable to stop at their first failure.
    pub(crate) stops_early: bool,
    /// The code is not altered yet. Only such a run's log outlasts the copy.
    pub(crate) is_control: bool,
    pub(crate) caches: &'a PrivateCaches,
}

impl Quarantine<'_> {
    pub(super) fn time_limit(&self) -> Duration {
        self.timeout.min(self.deadline.saturating_duration_since(Instant::now()))
    }

    pub(super) fn apply(&self, env: &mut Environment) {
        // This outranks a wrapper such as sccache in cargo's settings.
        env.set("RUSTC_WRAPPER", "");
        env.append("GRADLE_OPTS", "-Dorg.gradle.caching=false");
        if self.caches.serve_go() {
            env.append("GOFLAGS", if self.stops_early { "-vet=off -failfast" } else { "-vet=off" });
        }
        if self.stops_early {
            // Its own tracebacks cost pytest a parse of each file in them.
            env.append("PYTEST_ADDOPTS", "-x --tb=native");
        }
    }
}
