//! What the review needs to know of a change. The caller does all the reading.

use crate::digest::Digest;
use crate::workspace::TreePath;

/// What one side of a change holds at a path.
#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) enum FileBytes {
    Present(Vec<u8>),
    /// No regular file is there.
    Absent,
    TooLarge,
    Unreadable,
}

/// A symbolic link that leads to something.
pub(crate) struct Link {
    /// `None` if that is no file of the head.
    pub(crate) target: Option<TreePath>,
}

pub(crate) trait Sources: Sync {
    /// The files that were added, modified or removed.
    fn changed(&self) -> Vec<TreePath>;

    /// Every file of the head. Asked at most once, and only if a rule needs an unchanged file.
    fn head_paths(&self) -> Vec<TreePath>;

    /// The file on the base. Asked only for changed files.
    fn base_bytes(&self, path: &TreePath) -> FileBytes;

    fn head_bytes(&self, path: &TreePath) -> FileBytes;

    /// Of the file's bytes on the head, however many they are.
    fn head_digest(&self, path: &TreePath) -> Option<Digest>;

    fn head_link(&self, path: &TreePath) -> Option<Link>;

    /// Whether the file belongs to the tests. `None` leaves it to the language's conventions.
    fn is_test(&self, path: &TreePath) -> Option<bool>;

    fn is_excluded(&self, path: &TreePath) -> bool;
}
