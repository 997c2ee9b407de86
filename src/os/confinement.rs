//! What a confined command may do. Each system's `Confiner` makes it hold for the command and all its children.

use std::path::PathBuf;

/// All paths are absolute and hold no link.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub(crate) struct Confinement {
    /// The folders and files that it may write, beside devices such as `/dev/null`.
    pub(crate) writable: Vec<PathBuf>,
    /// Files that it may not read. One that lies below a writable folder may stay readable.
    pub(crate) unreadable: Vec<PathBuf>,
    pub(crate) servers: Servers,
}

/// The servers that a command may connect to.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub(crate) enum Servers {
    #[default]
    Any,
    /// Only those that it starts. Their Unix sockets must lie in these folders.
    Own { socket_folders: Vec<PathBuf> },
}
