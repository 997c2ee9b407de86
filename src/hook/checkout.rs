//! The checkouts of one session: an agent may move between projects and work trees.

use std::path::PathBuf;

use crate::store::Store;
use crate::workspace::Workspace;

/// A project in which the session has been seen.
pub(crate) struct Checkout {
    pub(crate) workspace: Workspace,
    pub(crate) store: Store,
    pub(crate) plan_path: Option<PathBuf>,
    /// Whether the agent is in it now.
    pub(crate) is_current: bool,
}
