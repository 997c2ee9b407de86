//! Why a command could not do its job. A verdict is a value, never an [`Error`].

mod code;
mod exit;
mod problem;
pub(crate) mod wording;

use std::io;
use std::path::{Path, PathBuf};

use nix::sys::signal::Signal;

pub(crate) use code::Code;
pub(crate) use exit::Exit;
pub(crate) use problem::{Diagnostics, Location, Problem};

pub(crate) type Result<T, E = Error> = std::result::Result<T, E>;

#[derive(Debug, thiserror::Error)]
pub(crate) enum Error {
    /// A file that the user named cannot be read.
    #[error("cannot read {}: {source}", path.display())]
    Unreadable { path: PathBuf, source: io::Error },
    #[error("{} is larger than the limit of {}", path.display(), wording::size(*limit))]
    TooLarge { path: PathBuf, limit: u64 },
    #[error("{} is not UTF-8 text (line {line})", path.display())]
    NotText { path: PathBuf, line: usize },
    /// The machine failed at proofgate's own work.
    #[error("cannot {action} {}: {source}", path.display())]
    Io { action: &'static str, path: PathBuf, source: io::Error },
    /// A file or folder of the workspace.
    #[error("cannot read {}: {source}", path.display())]
    TreeUnreadable { path: PathBuf, source: io::Error },
    #[error("cannot create a temporary folder in {}: {source}", parent.display())]
    NoTempFolder { parent: PathBuf, source: io::Error },
    #[error("`git {arguments}` failed: {message}")]
    Git { arguments: String, message: String },
    #[error("interrupted by {signal}")]
    Interrupted { signal: Signal },
    /// Everything that is wrong with the input, or with the step that was asked for.
    #[error("{}", wording::some_of(.0.iter().map(|problem| &problem.message)))]
    Refused(Vec<Problem>),
}

impl Error {
    /// For `map_err`: `fs::create_dir(path).map_err(Error::io("create", path))`.
    pub(crate) fn io<E: Into<io::Error>>(
        action: &'static str,
        path: &Path,
    ) -> impl FnOnce(E) -> Self {
        move |source| Self::Io { action, path: path.to_owned(), source: source.into() }
    }

    pub(crate) fn exit(&self) -> Exit {
        match self {
            Self::Interrupted { signal } => Exit::Status(128 + *signal as u8),
            _ => Diagnostics::from(self.problems()).exit(),
        }
    }

    pub(crate) fn problems(&self) -> Vec<Problem> {
        let code = match self {
            Self::Unreadable { .. } | Self::NotText { .. } => Code::UnreadableInput,
            Self::TooLarge { .. } => Code::InputTooLarge,
            Self::Io { .. } | Self::TreeUnreadable { .. } | Self::NoTempFolder { .. } => {
                Code::IoError
            }
            Self::Git { .. } => Code::GitError,
            Self::Interrupted { .. } => Code::Interrupted,
            Self::Refused(problems) => return problems.clone(),
        };
        vec![Problem::new(code, self.to_string()).hint(self.hint().unwrap_or(code.remedy()))]
    }

    /// A remedy that is more to the point than the code's.
    fn hint(&self) -> Option<&'static str> {
        match self {
            Self::Io { source, .. } => match source.kind() {
                io::ErrorKind::StorageFull | io::ErrorKind::QuotaExceeded => Some(
                    "free some space; `--store DIR` moves the store, and TMPDIR the scratch files",
                ),
                io::ErrorKind::FileTooLarge => Some("raise the limit on file size, `ulimit -f`"),
                _ => None,
            },
            Self::TreeUnreadable { .. } => Some(
                "every file is hashed: make it readable, or untrack it and list it in .gitignore",
            ),
            Self::NoTempFolder { .. } => Some("set TMPDIR to a folder that can be written to"),
            _ => None,
        }
    }
}

impl From<Problem> for Error {
    fn from(problem: Problem) -> Self {
        Self::Refused(vec![problem])
    }
}
