//! The user's files: the tree, git, atomic writes and temporary folders.

mod base;
mod changes;
mod checkout;
mod contents;
mod env_files;
mod git;
mod globs;
mod listing;
mod litter;
mod manifest;
mod masks;
mod oddities;
mod outside;
pub(crate) mod parallel;
mod path;
mod scan;
mod spelling;
mod temp;
mod tree;
mod work_trees;
pub(crate) mod write;

use std::path::{Path, PathBuf};

use crate::error::{Error, Result};
pub(crate) use base::{Base, is_hosted_ci, is_reviewed_event};
pub(crate) use checkout::Gaps;
pub(crate) use git::{Commit, Git};
pub(crate) use globs::Globs;
pub(crate) use path::{TreePath, keep_outermost, mentions_of, real_home, resolve};
pub(crate) use scan::Scan;
pub(crate) use temp::{TempFolder, entries_of, parent as temp_parent, remove_folder, unnamed_file};
pub(crate) use tree::{ALGORITHM as TREE_ALGORITHM, ChangeKind, Entry, FileChange, Kind, Tree};

/// The folder whose files are proved.
#[derive(Debug, Clone)]
pub(crate) struct Workspace {
    root: PathBuf,
    git: Option<Git>,
    left_out: Vec<TreePath>,
    /// What would have been left out, had it been below the root.
    own_outside: Vec<PathBuf>,
    original: Option<OriginalCheckout>,
}

/// The user's checkout, to a workspace that is a copy of it at another commit.
#[derive(Debug, Clone)]
pub(crate) struct OriginalCheckout {
    pub(crate) top_level: PathBuf,
    /// The files of its tree, from the top level.
    pub(crate) files: Vec<TreePath>,
    /// Those in which the copy differs.
    pub(crate) differing: Vec<TreePath>,
    /// The ignored paths that the copy got from it.
    pub(crate) brought: Vec<TreePath>,
    /// Those of them below which the copy has links to it.
    pub(crate) shared: Vec<TreePath>,
    /// Whether commands see the copy at this path too.
    pub(crate) is_covered: bool,
    /// Two folders that commands in the copy may write: the one that holds it, and a temporary one.
    pub(crate) copy_folder: PathBuf,
    pub(crate) copy_temp: PathBuf,
}

impl Workspace {
    pub(crate) fn open(root: &Path) -> Result<Self> {
        let root = root
            .canonicalize()
            .map_err(|source| Error::Unreadable { path: root.to_owned(), source })?;
        Ok(Self {
            git: Git::open(&root)?,
            root,
            left_out: Vec::new(),
            own_outside: Vec::new(),
            original: None,
        })
    }

    #[must_use]
    pub(crate) fn standing_in_for(self, original: OriginalCheckout) -> Self {
        Self { original: Some(original), ..self }
    }

    /// `None` for the user's own checkout.
    pub(crate) fn original(&self) -> Option<&OriginalCheckout> {
        self.original.as_ref()
    }

    /// The top level of the user's own files, also while this is a copy at a past commit.
    pub(crate) fn checkout(&self) -> &Path {
        self.original().map_or(self.top_level(), |original| &original.top_level)
    }

    /// The root when no plan names one: the git top level, else `directory`.
    pub(crate) fn default_root(directory: &Path) -> &Path {
        git::top_level(directory).unwrap_or(directory)
    }

    /// Absolute, with no symlink in it.
    pub(crate) fn root(&self) -> &Path {
        &self.root
    }

    /// `None` outside a repository, or where git is not installed.
    pub(crate) fn git(&self) -> Option<&Git> {
        self.git.as_ref()
    }

    /// The top level of the repository, else the root.
    pub(crate) fn top_level(&self) -> &Path {
        self.git.as_ref().map_or(&self.root, Git::top_level)
    }

    /// The root's name from the top level. Empty if they are one.
    pub(crate) fn root_from_top(&self) -> &Path {
        self.root.strip_prefix(self.top_level()).unwrap_or(Path::new(""))
    }

    /// The name from the top level of `path`, which starts at the root.
    pub(crate) fn name_from_top(&self, path: impl AsRef<Path>) -> Option<TreePath> {
        TreePath::parse(self.root_from_top().join(path))
    }

    /// The name from the root of `path`, which starts at the top level. `None` if it lies elsewhere.
    pub(crate) fn name_from_root(&self, path: impl AsRef<Path>) -> Option<TreePath> {
        TreePath::parse(path.as_ref().strip_prefix(self.root_from_top()).ok()?)
    }

    /// Whether the root has a `.git` in or above it, even one that git is not there to read.
    pub(crate) fn is_in_repository(&self) -> bool {
        git::top_level(&self.root).is_some()
    }

    /// The commit that was checked out when the workspace was opened.
    pub(crate) fn head(&self) -> Option<&Commit> {
        self.git.as_ref()?.head()
    }

    /// Keeps one of proofgate's own files or folders out of the tree, unless git tracks it.
    pub(crate) fn leave_out(&mut self, path: &Path) {
        match self.tree_path(path) {
            Some(inside) => self.left_out.push(inside),
            None => self.own_outside.extend(resolve(path)),
        }
    }

    pub(crate) fn left_out(&self) -> &[TreePath] {
        &self.left_out
    }

    pub(crate) fn leaves_out(&self, path: &TreePath) -> bool {
        self.left_out.contains(path)
    }

    /// What the tree calls `path`, if that is below the root. It need not exist.
    pub(crate) fn tree_path(&self, path: &Path) -> Option<TreePath> {
        TreePath::parse(resolve(path)?.strip_prefix(&self.root).ok()?)
    }
}
