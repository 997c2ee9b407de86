//! What a shell command does with its exit status, read from its syntax tree.
//!
//! The command is interpreted, never run: each program in it both passes and fails, and every
//! resulting path is followed to its end under bash's rules. Answers are read off those ends.

mod arithmetic;
mod builtins;
mod condition;
mod expand;
mod launchers;
mod mocha;
mod prints;
mod programs;
mod script;
mod simple;
mod state;
mod walk;
mod words;
mod writes;

pub(crate) use self::mocha::mocha_may_bail;
pub(crate) use self::script::Script;
use self::state::{Past, PathState};
use self::walk::ShellWalk;
use super::source::confine;

/// What the text says about a command's exit status and its tests.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum TestStatus {
    /// It exits 0 only if a known test runner ran, and every run passed.
    Keeps,
    /// It can exit 0 although its tests fail.
    Masks,
    /// That depends on a script, a file or a variable, or the text is beyond the limits.
    Unknown,
    /// Nothing that it reaches can run a test.
    NoTests,
}

/// Something that a command may do. Paths are absolute, or relative to where the command starts;
/// `None` is one that the text does not give.
#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) enum Step {
    /// A known test runner, without its launchers and redirections.
    Test { command: String, dir: Option<String> },
    /// A script or an unknown program, which may run tests and may write files.
    Opaque { command: String, dir: Option<String> },
    /// Creates, changes or removes a file.
    Edit { path: Option<String> },
    /// Sends the output of a test runner or of an opaque program to a file.
    Log { path: Option<String>, appends: bool },
    /// Prints text that the command itself holds.
    Say { text: String },
    /// May print this file.
    Show { path: Option<String> },
}

impl Step {
    pub(crate) fn is_test(&self) -> bool {
        matches!(self, Self::Test { .. })
    }

    pub(crate) fn may_test(&self) -> bool {
        matches!(self, Self::Test { .. } | Self::Opaque { .. })
    }

    /// The simple command, if it may run tests.
    pub(crate) fn test_command(&self) -> Option<&str> {
        match self {
            Self::Test { command, .. } | Self::Opaque { command, .. } => Some(command),
            _ => None,
        }
    }

    /// The path of an edit or a log.
    pub(crate) fn written(&self) -> Option<&Option<String>> {
        match self {
            Self::Edit { path } | Self::Log { path, .. } => Some(path),
            _ => None,
        }
    }
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) struct Analysis {
    pub(crate) status: TestStatus,
    /// In the order in which they can happen. One may be listed more than once.
    pub(crate) steps: Vec<Step>,
    /// It starts a background job and does not wait for it.
    pub(crate) detaches: bool,
}

pub(crate) fn analyze(command: &str) -> Analysis {
    let unreadable = || Analysis {
        status: TestStatus::Unknown,
        steps: vec![Step::Opaque { command: command.to_owned(), dir: None }],
        detaches: false,
    };
    interpret(command, |walk, ends| Analysis {
        status: test_status(&walk, ends),
        detaches: ends.iter().any(|end| end.status == 0 && end.past.detached),
        steps: walk.steps,
    })
    .unwrap_or_else(unreadable)
}

/// The exit status of a command whose status cannot vary; `None` whenever in doubt.
pub(crate) fn constant_status(command: &str) -> Option<u8> {
    interpret(command, |walk, ends| {
        let status = ends.first()?.status;
        (walk.is_exhaustive() && ends.iter().all(|end| end.status == status)).then_some(status)
    })?
}

/// Whether something that can fail may run after the tests, so that their failure hides it.
///
/// Without a known runner, any opaque program may be the tests. True if the text is unreadable.
pub(crate) fn goes_on_after_tests(command: &str) -> bool {
    let read = |walk: ShellWalk, _: &[PathState]| {
        if has_runner(&walk.steps) { walk.fails_after_tests } else { walk.fails_after_opaque }
    };
    interpret(command, read).unwrap_or(true)
}

fn has_runner(steps: &[Step]) -> bool {
    steps.iter().any(Step::is_test)
}

fn interpret<T: Send + 'static>(
    command: &str,
    read: fn(ShellWalk, &[PathState]) -> T,
) -> Option<T> {
    let command = command.to_owned();
    let run = move || {
        let (walk, ends) = ShellWalk::through(&command)?;
        Some(read(walk, &ends))
    };
    confine::run(run).ok()?
}

fn test_status(walk: &ShellWalk, ends: &[PathState]) -> TestStatus {
    let has_runner = has_runner(&walk.steps);
    if !walk.steps.iter().any(Step::may_test) {
        return TestStatus::NoTests;
    }
    let hides = |past: &Past| {
        let ran_nothing = !past.tests.ran() && !past.opaque.ran();
        // Without a known runner any opaque program may be the tests, so all of them must fail.
        let failed =
            if has_runner { past.tests.failed } else { past.opaque.failed && !past.opaque.passed };
        !past.guessed && (failed || ran_nothing && past.replayed)
    };
    let is_earned = |past: &Past| past.tests.passed && !past.tests.failed && !past.opaque.failed;
    let mut successes = ends.iter().filter(|end| end.status == 0).map(|end| &end.past);
    // A guess excuses nothing if every way of guessing hides the failure, or if a pass needs one too.
    let mut after_failure = ends.iter().filter(|end| end.past.tests.failed);
    let is_ignored = successes.clone().any(|past| past.tests.failed)
        && (walk.is_exhaustive() && after_failure.all(|end| end.status == 0)
            || !walk.heeds_tests && !successes.clone().any(|it| is_earned(it) && !it.guessed));
    if is_ignored || successes.clone().any(hides) {
        TestStatus::Masks
    } else if has_runner && successes.all(is_earned) {
        TestStatus::Keeps
    } else {
        TestStatus::Unknown
    }
}

#[cfg(test)]
mod tests;
