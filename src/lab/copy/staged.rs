//! What a copy needs that is no file of the checkout: a `.git` of its own, and the files from before the change.

use std::collections::HashMap;
use std::ffi::OsStr;
use std::fs;
use std::io;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::{PermissionsExt, symlink};
use std::path::Path;
use std::sync::Arc;

use super::contents::tracked_link;
use super::sync::{Files, Wanted};
use crate::change::{Before, Change, Snapshot};
use crate::digest::Digest;
use crate::error::{Code, Error, Problem, Result};
use crate::read;
use crate::workspace::{Entry, Gaps, Kind, TempFolder, TreePath, Workspace};

pub(super) struct StagedHistory {
    pub(super) files: Files,
    _folder: TempFolder,
}

pub(in crate::lab) struct EarlierFiles {
    /// The changed files that were there before, from the top level.
    pub(super) files: HashMap<TreePath, Wanted>,
    /// A `.git` folder that is at the earlier commit.
    pub(super) history: Files,
    pub(in crate::lab) gaps: Gaps,
    folder: TempFolder,
}

impl StagedHistory {
    pub(super) fn of_head(workspace: &Workspace, all_executable: bool) -> Result<Self> {
        let folder = TempFolder::new()?;
        if let Some((git, head)) = workspace.git().zip(workspace.head()) {
            git.check_out(head, &[], folder.path(), all_executable)?;
        }
        Ok(Self { files: list(folder.path(), workspace.top_level())?, _folder: folder })
    }
}

impl EarlierFiles {
    /// `changed` has the files of `change`, from the top level.
    pub(in crate::lab) fn stage(change: &Change<'_>, changed: &[TreePath]) -> Result<Self> {
        if matches!(change.before, Before::Nothing) {
            return Err(unusable("the session's start was not seen, and there is no commit"));
        }
        let (workspace, folder) = (change.workspace, TempFolder::new()?);
        let mut gaps = match workspace.git().zip(change.before.commit()) {
            Some((git, commit)) => {
                let all_executable = workspace.shows_no_modes(&change.scan.tree)?;
                git.check_out(commit, changed, folder.path(), all_executable)?
            }
            None => Gaps::default(),
        };
        if let Before::Snapshot(snapshot) = &change.before {
            let root = folder.path().join(workspace.root_from_top());
            restore(snapshot, change, &root)?;
            gaps = Gaps::default();
        } else if let Some(path) = gaps.shallow_submodules.first() {
            let message = format!("the clone of the submodule {path} lacks the base's commit");
            let hint = "fetch its history with `git submodule foreach git fetch --unshallow`, or check it out without `--depth`";
            return Err(Problem::new(Code::BaseUnusable, message).hint(hint).into());
        }
        let is_history = |(path, wanted): &(TreePath, Wanted)| {
            matches!(wanted, Wanted::Folder) || path.as_path().iter().any(|name| name == ".git")
        };
        let (history, files): (Files, Files) =
            list(folder.path(), workspace.top_level())?.into_iter().partition(is_history);
        Ok(Self { files: files.into_iter().collect(), history, gaps, folder })
    }

    /// What the file at `path`, from the top level, held. `None` if it was not there.
    pub(in crate::lab) fn content(&self, path: &TreePath) -> Option<Vec<u8>> {
        read::bytes(&self.folder.path().join(path), crate::plan::MAX_BYTES).ok()
    }
}

/// Turns the files of the snapshot's commit below `root` into those of the snapshot.
fn restore(snapshot: &Snapshot, change: &Change<'_>, root: &Path) -> Result<()> {
    let changed = change.files_with_plan();
    let (kept, added): (Vec<_>, Vec<_>) =
        changed.iter().map(|file| &file.path).partition(|path| snapshot.tree.get(path).is_some());
    added.iter().for_each(|path| drop(fs::remove_file(root.join(path))));
    for entry in kept.into_iter().filter_map(|path| snapshot.tree.get(path)) {
        let path = root.join(&entry.path);
        let committed = || match entry.kind {
            Kind::Link => Some(path.read_link().ok()?.into_os_string().into_encoded_bytes()),
            Kind::File | Kind::Executable => read::bytes(&path, u64::from(u32::MAX)).ok(),
        };
        let content = snapshot.blobs.get(entry.digest).or_else(committed);
        let Some(content) = content.filter(|content| Digest::of(content) == entry.digest) else {
            return Err(unusable(format!("the earlier {} was not kept", entry.path)));
        };
        write(&path, entry, &content).map_err(Error::io("write", &path))?;
    }
    Ok(())
}

fn write(path: &Path, entry: &Entry, content: &[u8]) -> io::Result<()> {
    let _there_may_be_none = fs::remove_file(path).or_else(|_| fs::remove_dir_all(path));
    fs::create_dir_all(path.parent().unwrap_or(path))?;
    let mode = match entry.kind {
        Kind::Link => return symlink(OsStr::from_bytes(content), path),
        Kind::File => 0o644,
        Kind::Executable => 0o755,
    };
    fs::write(path, content)?;
    fs::set_permissions(path, fs::Permissions::from_mode(mode))
}

/// The files below `folder`, and the empty folders that git makes.
fn list(folder: &Path, top_level: &Path) -> Result<Files> {
    let (shared, mut files) = (Arc::<Path>::from(folder), Files::new());
    for entry in walkdir::WalkDir::new(folder).min_depth(1).into_iter().flatten() {
        let Some(path) = entry.path().strip_prefix(folder).ok().and_then(TreePath::parse) else {
            continue;
        };
        let wanted = if entry.file_type().is_symlink() {
            tracked_link(top_level, folder, &path)
        } else if entry.file_type().is_dir() {
            let in_git = path.as_path().iter().any(|name| name == ".git");
            in_git.then_some(Wanted::Folder)
        } else {
            let digest = read::digest(entry.path()).map_err(Error::io("read", entry.path()))?;
            let is_executable =
                entry.metadata().is_ok_and(|it| it.permissions().mode() & 0o100 != 0);
            Some(Wanted::Hashed { folder: shared.clone(), digest, is_executable })
        };
        files.extend(wanted.map(|wanted| (path, wanted)));
    }
    Ok(files)
}

fn unusable(cause: impl Into<String>) -> Error {
    Problem::new(Code::BaseUnusable, cause).into()
}
