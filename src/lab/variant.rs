//! The versions of the project's files that a job can run on, and what comes of trying one.

use std::path::PathBuf;

use super::{Caveat, Trial};
use crate::error::Error;
use crate::workspace::TreePath;

/// One side of the change, with edits.
#[derive(Clone)]
pub(crate) struct Variant {
    pub(crate) side: Side,
    pub(crate) edits: Vec<Edit>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Side {
    /// The base, or a session's baseline.
    Before,
    /// The files as they are now.
    Head,
}

#[derive(Clone)]
pub(crate) enum Edit {
    /// These changed files are as the head has them.
    TakeFromHead(Vec<TreePath>),
    /// These changed files are as they were before.
    TakeFromBefore(Vec<TreePath>),
    /// This file has this content.
    Write(TreePath, Vec<u8>),
    /// A shell command, which must succeed and change a file.
    Command(String),
    /// The head's ignored build comes along, such as `dist`.
    HeadsBuild,
}

impl From<Side> for Variant {
    fn from(side: Side) -> Self {
        Self { side, edits: Vec::new() }
    }
}

impl Variant {
    pub(super) fn has_the_heads_build(&self) -> bool {
        self.edits.iter().any(|edit| matches!(edit, Edit::HeadsBuild))
    }

    pub(super) fn needs_earlier_files(&self) -> bool {
        self.side == Side::Before
            || self.edits.iter().any(|edit| matches!(edit, Edit::TakeFromBefore(_)))
    }
}

impl Side {
    pub(crate) fn with(self, edit: Edit) -> Variant {
        Variant { side: self, edits: vec![edit] }
    }
}

/// All that happened in a copy.
pub(crate) struct Tried {
    /// The run of an [`Edit::Command`].
    pub(crate) edit: Option<Trial>,
    pub(crate) setup: Option<Trial>,
    /// One for each job, as far as the copy could be made ready.
    pub(crate) trials: Vec<Trial>,
    /// An error if the trials say nothing about the variant.
    pub(crate) copy: Result<CopyUsed, Unusable>,
}

impl Tried {
    pub(super) fn unusable(why: Unusable) -> Self {
        Self { edit: None, setup: None, trials: Vec::new(), copy: Err(why) }
    }
}

pub(crate) struct CopyUsed {
    /// Where it was, as the output may say.
    pub(crate) root: PathBuf,
    /// The gravest first.
    pub(crate) caveats: Vec<Caveat>,
    /// The files that differ from the head's and were not seen to be read, from the root. Sorted.
    pub(crate) unread: Vec<TreePath>,
    /// Whether any file that differs from the head's was seen to be read.
    pub(crate) read_what_differs: bool,
}

pub(crate) enum Unusable {
    NoCopy(Error),
    EditFailed,
    EditChangedNothing,
    SetupFailed,
    /// The jobs asked for these of the head's files, in place of the copy's.
    ReadTheHead(Vec<TreePath>),
}
