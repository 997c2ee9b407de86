//! Tells other checkouts from folders that merely hold a `.git`.
//!
//! Anything can write a `.git` file. A linked work tree is one that the repository points back to.

use std::path::{Path, PathBuf};

use super::Workspace;
use crate::read;

const MAX_POINTER: u64 = 64 << 10;

impl Workspace {
    /// Whether `folder` is the top of another work tree of this repository, as `git worktree add` makes.
    pub(super) fn is_linked_work_tree(&self, folder: &Path) -> bool {
        repository_of_linked(folder).is_some_and(|it| Some(it) == repository(self.top_level()))
    }

    /// The root's counterparts: the same folder in each other work tree of the repository.
    pub(crate) fn counterparts(&self) -> Vec<PathBuf> {
        let (Some(shared), Ok(inside)) =
            (repository(self.top_level()), self.root.strip_prefix(self.top_level()))
        else {
            return Vec::new();
        };
        let registered = shared.join("worktrees").read_dir().into_iter().flatten().flatten();
        let git_entries = registered.filter_map(|entry| follow(&entry.path(), "gitdir", ""));
        let top_levels = git_entries.chain(shared.ends_with(".git").then(|| shared.clone()));
        let roots = top_levels.filter_map(|git| git.parent()?.join(inside).canonicalize().ok());
        roots.filter(|root| *root != self.root).collect()
    }
}

/// Whether `folder` is the top of a clone, a submodule or a linked work tree of any repository.
pub(super) fn is_checkout(folder: &Path) -> bool {
    let is_repository = |git: &Path| git.join("HEAD").is_file() && git.join("objects").is_dir();
    let is_submodule =
        |git: PathBuf| git.iter().any(|part| part == "modules") && is_repository(&git);
    is_repository(&folder.join(".git"))
        || repository_of_linked(folder).is_some()
        || git_folder(folder).is_some_and(is_submodule)
}

/// The folder that all work trees of the checkout at `top_level` share.
pub(super) fn repository(top_level: &Path) -> Option<PathBuf> {
    repository_of_linked(top_level)
        .or_else(|| git_folder(top_level))
        .or_else(|| top_level.join(".git").canonicalize().ok())
}

/// The same, only if the checkout is a linked work tree.
fn repository_of_linked(top_level: &Path) -> Option<PathBuf> {
    let own = git_folder(top_level)?;
    let shared = follow(&own, "commondir", "")?;
    let is_registered = own.parent() == Some(&shared.join("worktrees"))
        && follow(&own, "gitdir", "")?.parent() == Some(&top_level.canonicalize().ok()?);
    is_registered.then_some(shared)
}

/// Where the `.git` file in `top_level` leads.
fn git_folder(top_level: &Path) -> Option<PathBuf> {
    follow(top_level, ".git", "gitdir: ")
}

/// The real path that the file `name` in `folder` holds after `prefix`.
fn follow(folder: &Path, name: &str, prefix: &str) -> Option<PathBuf> {
    let text = read::text(&folder.join(name), MAX_POINTER).ok()?;
    folder.join(text.strip_prefix(prefix)?.trim_end_matches(['\r', '\n'])).canonicalize().ok()
}
