//! The changes that would let the work rewrite the rules that it is judged by.
//!
//! Approval digests are made from the concerns' descriptions, identities and order, and users keep
//! them in labels. None of the three may change.

mod conftest;
mod files;
mod keys;
mod plan;

use crate::digest::Digest;
use crate::workspace::TreePath;
pub(super) use files::protected_links;
pub(crate) use files::{HiddenFiles, file_edits, hidden_files};
pub(crate) use plan::{plan_edits, setting_edits};

/// One thing for a reviewer to look at.
#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) struct Concern {
    pub(crate) description: String,
    /// Differs whenever the change does, also where the description is cut short.
    pub(crate) identity: Digest,
    pub(crate) replaced: Replaced,
}

/// What a concern overwrites on the base. An identity leaves that out, and it matters when the
/// concern is compared with one against another base.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub(crate) enum Replaced {
    /// The identity covers all that matters of it.
    Stated,
    File(TreePath),
    /// A test whose text has this digest.
    Test(Digest),
    AnyChangedFile,
    /// The concern is about a file that no commit holds.
    Uncommitted,
}

impl Concern {
    /// A concern that its description states in full.
    pub(crate) fn described(description: String) -> Self {
        Self { identity: Digest::of(&description), description, replaced: Replaced::Stated }
    }

    pub(crate) fn of_content(description: String, content: impl serde::Serialize) -> Self {
        let identity = Digest::of_json(&(&description, content));
        Self { identity, description, replaced: Replaced::Stated }
    }

    #[must_use]
    pub(crate) fn replacing(self, replaced: Replaced) -> Self {
        Self { replaced, ..self }
    }

    /// What a reviewer gives to allow exactly these concerns.
    pub(crate) fn digest_of(concerns: &[Self]) -> Digest {
        Digest::of_json(&concerns.iter().map(|concern| concern.identity).collect::<Vec<_>>())
    }
}
