//! Why a capture is no evidence. The wording never depends on the capture's content.

use std::io;

use nix::errno::Errno;

macro_rules! reasons {
    ($($variant:ident = $name:literal, $meaning:literal;)*) => {
        #[derive(Debug, Clone, Copy, PartialEq, Eq)]
        pub(super) enum Reason { $($variant,)* }

        /// Each name with its meaning.
        pub(in crate::trace) const REASONS: &[(&str, &str)] = &[$(($name, $meaning)),*];

        impl Reason {
            pub(super) fn name(self) -> &'static str {
                match self { $(Self::$variant => $name,)* }
            }

            fn meaning(self) -> &'static str {
                match self { $(Self::$variant => $meaning,)* }
            }
        }
    };
}

reasons! {
    Unsafe = "unsafe_capture", "the capture must be plain folders and files that only their owner can use, with no links";
    Limit = "capture_limit", "the capture is outside its limits";
    Changed = "capture_changed", "the capture changed while it was read";
    FixtureIdentity = "fixture_identity_mismatch", "the fixture must stay one folder, named without a symbolic link or `..`";
    CaptureIdentity = "capture_identity_mismatch", "the marker is for another case, revision, fingerprint or fixture";
    InvalidTraceId = "invalid_trace_identity", "a trace id is not a lowercase, hyphenated UUID";
    TraceIdMismatch = "trace_identity_mismatch", "an event does not belong to the trace that holds it";
    UnlinkedCall = "unlinked_runtime_call", "the capture holds a call that the session does not";
    MissingCall = "missing_canonical_call", "a call lacks its tool's name or its arguments";
    Ambiguous = "ambiguous_capture", "a call or payload is recorded twice, or in an unknown encoding";
    MissingOrder = "missing_order", "a call has no usable start and end";
    MissingScope = "missing_scope", "a call lacks its client window or principal";
    ScopeMismatch = "scope_mismatch", "the calls come from more than one client window or principal";
    Incomplete = "incomplete_capture", "a call's arguments or response were not recorded";
    Corrupt = "corrupt_capture", "a payload does not match its recorded size or digest";
    CallMismatch = "canonical_call_mismatch", "a call's payload names another tool than its audit row";
    MissingResult = "missing_mcp_result", "a call's arguments or result are not objects";
    ResultMismatch = "canonical_result_mismatch", "a response and its audit row disagree on success";
    AmbiguousOrder = "ambiguous_order", "calls overlap, and the rules need them one at a time";
    ContextSession = "context_session_mismatch", "a discussion summary was read for another session";
    BindingUnavailable = "fixture_binding_unavailable", "the session did not open the fixture, or did no work";
    BindingMismatch = "fixture_binding_mismatch", "some work is not bound to the fixture and the session";
    ProjectMismatch = "project_mismatch", "some work is not bound to the fixture's project";
    UnsupportedCase = "unsupported_case", "there are no built-in rules for this case; give your own with `--rules FILE`";
    Unreadable = "runtime_capture_unavailable", "the evidence cannot be read";
}

impl Reason {
    pub(super) fn because(self, detail: impl Into<String>) -> Refusal {
        Refusal { reason: self, detail: Some(detail.into()) }
    }

    /// Refuses unless `holds`.
    pub(super) fn unless(self, holds: bool) -> Read<()> {
        if holds { Ok(()) } else { Err(self.into()) }
    }
}

pub(super) type Read<T> = Result<T, Refusal>;

#[derive(Debug, Clone)]
pub(super) struct Refusal {
    pub(super) reason: Reason,
    detail: Option<String>,
}

impl Refusal {
    /// Says which part was being read, by its role and not its path.
    #[must_use]
    pub(super) fn within(self, part: &str) -> Self {
        match self.detail {
            Some(detail) => self.reason.because(format!("{part}: {detail}")),
            None => self.reason.because(part),
        }
    }

    pub(super) fn message(&self) -> String {
        match &self.detail {
            Some(detail) => format!("{} ({detail})", self.reason.meaning()),
            None => self.reason.meaning().to_owned(),
        }
    }
}

impl From<Reason> for Refusal {
    fn from(reason: Reason) -> Self {
        Self { reason, detail: None }
    }
}

impl From<io::Error> for Refusal {
    fn from(error: io::Error) -> Self {
        // The error's own text can hold a path.
        let system = error.raw_os_error().map(|errno| Errno::from_raw(errno).desc().to_lowercase());
        Reason::Unreadable.because(system.unwrap_or_else(|| "not a usable file".to_owned()))
    }
}

impl From<Errno> for Refusal {
    fn from(errno: Errno) -> Self {
        io::Error::from(errno).into()
    }
}

impl From<serde_json::Error> for Refusal {
    fn from(_: serde_json::Error) -> Self {
        Reason::Unreadable.because("invalid JSON")
    }
}

/// For `map_err`.
pub(super) fn within<E: Into<Refusal>>(part: &str) -> impl FnOnce(E) -> Refusal {
    move |error| error.into().within(part)
}
