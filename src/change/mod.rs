//! What a change did: which files differ, what they held, and whether the rules were touched.
//!
//! It decides nothing. `run`, the stop hook and `verify-evidence` each draw their own conclusions.

#[cfg(test)]
mod example;
mod imports;
pub(crate) mod protected;
mod reach;
mod roles;
mod runner_options;
mod runner_settings;
mod side_files;
mod snapshot;
mod sources;

use std::io::{self, Read};
use std::path::Path;

use crate::digest::Digest;
use crate::error::{Code, Error, Problem, Result};
use crate::read;
use crate::workspace::{ChangeKind, Commit, FileChange, Globs, Scan, Tree, TreePath, Workspace};
pub(crate) use protected::{Concern, Replaced};
pub(crate) use reach::Reach;
pub(crate) use runner_options::RunnerOptions;
pub(crate) use runner_settings::old_runner_settings;
pub(crate) use side_files::SideFiles;
pub(crate) use snapshot::{Snapshot, SnapshotRecord};
pub(crate) use sources::ChangeSources;

/// The largest file whose content is compared. It is also the limit of a plan.
const MAX_FILE: u64 = 16 << 20;

/// The files as they were before the work.
pub(crate) enum Before {
    /// There is no commit yet, so every file is new.
    Nothing,
    Commit(Commit),
    /// An agent's session began here.
    Snapshot(Snapshot),
}

impl Before {
    /// The commit that holds the files, or for a snapshot most of them.
    pub(crate) fn commit(&self) -> Option<&Commit> {
        match self {
            Self::Nothing => None,
            Self::Commit(commit) => Some(commit),
            Self::Snapshot(snapshot) => snapshot.commit.as_ref(),
        }
    }
}

impl From<Option<Commit>> for Before {
    fn from(commit: Option<Commit>) -> Self {
        commit.map_or(Self::Nothing, Self::Commit)
    }
}

/// How the present files differ from [`Before`]. It is computed before any command can write to them.
pub(crate) struct Change<'a> {
    pub(crate) workspace: &'a Workspace,
    pub(crate) scan: &'a Scan,
    pub(crate) before: Before,
    /// Below the root, sorted by path.
    pub(crate) files: Vec<FileChange>,
    /// In the rest of the repository, where a proof may load code from too. Named from its top level.
    pub(crate) outside: Vec<TreePath>,
    /// The plan's own file, once it is set aside.
    plan_files: Vec<FileChange>,
}

impl<'a> Change<'a> {
    pub(crate) fn since(before: Before, workspace: &'a Workspace, scan: &'a Scan) -> Result<Self> {
        let (files, outside) = match &before {
            Before::Nothing => {
                let paths = scan.tree.entries().iter().map(|entry| entry.path.clone());
                (
                    paths.map(|path| FileChange::new(path, ChangeKind::Added, None)).collect(),
                    Vec::new(),
                )
            }
            Before::Commit(commit) => {
                (workspace.changes(&scan.tree, commit)?, workspace.changes_outside(commit)?)
            }
            Before::Snapshot(snapshot) => (scan.tree.changes_since(&snapshot.tree), Vec::new()),
        };
        Ok(Self { workspace, scan, before, files, outside, plan_files: Vec::new() })
    }

    /// Only the part that [`protected::file_edits`] looks at, which spares hashing every other file.
    pub(crate) fn of_protected(
        commit: &Commit,
        workspace: &'a Workspace,
        scan: &'a Scan,
        protected: &Globs,
    ) -> Result<Self> {
        let links = protected::protected_links(workspace, scan, protected);
        let is_wanted = |path: &TreePath| {
            protected.matches(path) || links.iter().any(|link| link.leads_to(path))
        };
        let files = match protected.is_empty() {
            true => Vec::new(),
            false => workspace.changes_among(&scan.tree, commit, is_wanted)?,
        };
        let before = Before::Commit(commit.clone());
        Ok(Self { workspace, scan, before, files, outside: Vec::new(), plan_files: Vec::new() })
    }

    /// Takes the plan's own file out of [`Self::files`]: editing the plan gives the tests nothing to need.
    #[must_use]
    pub(crate) fn setting_aside(mut self, plan_places: &[TreePath]) -> Self {
        self.plan_files =
            self.files.extract_if(.., |file| plan_places.contains(&file.path)).collect();
        self
    }

    /// Sorted by path.
    pub(crate) fn files_with_plan(&self) -> Vec<&FileChange> {
        let mut files: Vec<_> = self.files.iter().chain(&self.plan_files).collect();
        files.sort_by_key(|file| &file.path);
        files
    }

    pub(crate) fn paths(&self) -> impl Iterator<Item = &TreePath> {
        self.files.iter().map(|file| &file.path)
    }

    /// Whether `folder` has files now, and had none before, not even through a link.
    pub(crate) fn adds_the_folder(&self, folder: &str) -> bool {
        let is_inside = |path: &TreePath| path.as_path().starts_with(folder);
        let present = self.scan.tree.entries().iter().filter(|it| is_inside(&it.path)).count();
        let changed: Vec<_> = self.files.iter().filter(|it| is_inside(&it.path)).collect();
        let is_above = |path: &TreePath| Path::new(folder).starts_with(path.as_path());
        present > 0
            && !self.paths().any(is_above)
            && changed.len() == present
            && changed.iter().all(|file| file.kind == ChangeKind::Added)
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.files.is_empty() && self.outside.is_empty()
    }

    /// What `path` held before the work. `None` if it was not there.
    pub(crate) fn old_bytes(&self, path: &TreePath) -> Result<Option<Vec<u8>>> {
        if let Before::Snapshot(snapshot) = &self.before {
            let Some(entry) = snapshot.tree.get(path) else { return Ok(None) };
            if let Some(kept) = snapshot.blobs.get(entry.digest) {
                return Ok(Some(kept));
            }
        }
        match (self.workspace.git(), self.before.commit()) {
            (Some(git), Some(commit)) => git.show(commit, path),
            _ => Ok(None),
        }
    }

    /// Lends `visit` the index and the old content of each of `paths` whose content can be had.
    pub(crate) fn visit_old_contents(
        &self,
        paths: &[&TreePath],
        mut visit: impl FnMut(usize, &mut dyn Read) -> io::Result<()>,
    ) -> Result<()> {
        let mut committed = Vec::new();
        for (index, path) in paths.iter().enumerate() {
            let Before::Snapshot(snapshot) = &self.before else {
                committed.push((index, *path));
                continue;
            };
            match snapshot.tree.get(path).map(|entry| snapshot.blobs.get(entry.digest)) {
                Some(Some(kept)) => visit(index, &mut &kept[..]).map_err(cannot_hold)?,
                Some(None) => committed.push((index, *path)),
                None => {}
            }
        }
        let (indexes, paths): (Vec<_>, Vec<_>) = committed.into_iter().unzip();
        match (self.workspace.git(), self.before.commit()) {
            (Some(git), Some(commit)) => {
                git.visit_contents(commit, &paths, |at, content| visit(indexes[at], content))
            }
            _ => Ok(()),
        }
    }

    /// The tree as it was before the work, without a checkout. `None` if some content cannot be had.
    pub(crate) fn earlier_tree(&self) -> Result<Option<Tree>> {
        if let Before::Snapshot(snapshot) = &self.before {
            return Ok(Some(snapshot.tree.clone()));
        }
        let files = self.files_with_plan();
        let (paths, kinds): (Vec<_>, Vec<_>) =
            files.iter().filter_map(|file| Some((&file.path, file.earlier_kind?))).unzip();
        let mut digests = vec![None; paths.len()];
        self.visit_old_contents(&paths, |index, content| {
            digests[index] = Some(Digest::of_reader(content)?);
            Ok(())
        })?;
        let digests: Option<Vec<_>> = digests.into_iter().collect();
        let unchanged = self
            .scan
            .tree
            .without(|path| files.binary_search_by_key(&path, |file| &file.path).is_ok());
        let entry = |((path, kind), digest): ((&TreePath, _), _)| (path.clone(), kind, digest);
        Ok(digests
            .map(|digests| unchanged.with(paths.into_iter().zip(kinds).zip(digests).map(entry))))
    }

    /// Names this very change: which files differ, and what they hold now. It survives a rebase.
    pub(crate) fn digest(&self) -> Digest {
        let describe = |file: &&FileChange| {
            let content =
                self.scan.tree.get(&file.path).map(|entry| (entry.kind.name(), entry.digest));
            Digest::of_json(&(file, content, &file.submodule_commit))
        };
        let top_level = self.workspace.top_level();
        let outside =
            self.outside.iter().map(|path| (path, read::digest(&top_level.join(path)).ok()));
        let inside: Vec<_> = self.files_with_plan().iter().map(describe).collect();
        Digest::of_json(&(inside, outside.collect::<Vec<_>>()))
    }

    /// What `path` holds now. `None` if it is not in the tree.
    pub(crate) fn new_bytes(&self, path: &TreePath) -> Result<Option<Vec<u8>>> {
        let Some(entry) = self.scan.tree.get(path) else { return Ok(None) };
        match self.workspace.git().zip(self.workspace.head()) {
            Some((git, head)) if entry.is_masked => git.show(head, path),
            _ => read::bytes(&self.workspace.root().join(path), MAX_FILE).map(Some),
        }
    }
}

fn cannot_hold(error: io::Error) -> Error {
    let message = format!("cannot put the files' old content in a temporary file: {error}");
    Problem::new(Code::IoError, message).into()
}
