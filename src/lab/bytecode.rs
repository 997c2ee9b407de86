//! Keeps old Python bytecode of the project's own files from running.
//!
//! Python trusts bytecode whose source has the recorded size and whole second, so after a quick edit
//! it can run the code from before. An empty cache prevents that, but compiles every dependency anew.

use std::fs;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use crate::process::Environment;
use crate::read;
use crate::store::Store;
use crate::workspace::{Scan, Tree, TreePath, Workspace, write};

pub(crate) const PREFIX_VARIABLE: &str = "PYTHONPYCACHEPREFIX";
const CACHE_FOLDER: &str = "__pycache__";
const MAX_MANIFEST: u64 = 1 << 30;

/// Where the commands that run in the root keep their bytecode.
pub(crate) enum Bytecode {
    /// In this folder of the store, from which all that is out of date has been removed.
    Kept(PathBuf),
    /// The project has none, as in a fresh clone. So the dependencies' own is used, and none is written.
    Unwritten,
    /// In a folder that lasts for this run.
    Fresh,
}

impl Bytecode {
    /// `store` is given if this run may believe what it holds.
    pub(crate) fn choose(workspace: &Workspace, scan: &Scan, store: Option<&Store>) -> Self {
        let is_bytecode = |path: &TreePath| {
            path.as_bytes().ends_with(b".pyc") || path.as_path().ends_with(CACHE_FOLDER)
        };
        let mut paths =
            scan.ignored.iter().chain(scan.tree.entries().iter().map(|entry| &entry.path));
        let has_none = workspace.root() == workspace.top_level() && !paths.any(is_bytecode);
        let store = store.filter(|store| !store.is_tracked(workspace, &scan.tree));
        match store.map(|store| (store, store.path().join("cache/python"))) {
            // A CI job would fill the store's cache once, and never use it.
            Some((_, folder))
                if has_none && std::env::var_os("CI").is_some() && !folder.exists() =>
            {
                Self::Unwritten
            }
            Some((store, folder))
                if store.folder("cache").is_ok() && refresh(&folder, workspace, scan).is_some() =>
            {
                Self::Kept(folder)
            }
            _ if has_none => Self::Unwritten,
            _ => Self::Fresh,
        }
    }

    /// `temp` is a folder of this run.
    pub(crate) fn apply(&self, env: &mut Environment, temp: &Path) {
        let folder = self.folder(temp);
        if folder.is_none() {
            env.set("PYTHONDONTWRITEBYTECODE", "1");
        }
        env.set(PREFIX_VARIABLE, folder.unwrap_or_default());
    }

    /// The folder that `apply` names.
    pub(super) fn folder(&self, temp: &Path) -> Option<PathBuf> {
        match self {
            Self::Kept(folder) => Some(folder.clone()),
            Self::Unwritten => None,
            Self::Fresh => Some(temp.join("pycache")),
        }
    }
}

/// Removes from the cache in `folder` whatever may not be of its source as that is now.
fn refresh(folder: &Path, workspace: &Workspace, scan: &Scan) -> Option<()> {
    let sources = scan.tree.without(|path| !path.as_bytes().ends_with(b".py"));
    let own = mirror(folder, workspace.root());
    let manifest = own.join("sources");
    let known =
        read::bytes(&manifest, MAX_MANIFEST).ok().and_then(|bytes| Tree::from_manifest(&bytes));
    let edited: Vec<PathBuf> = match &known {
        Some(known) => sources
            .changes_since(known)
            .iter()
            .map(|file| workspace.root().join(&file.path))
            .collect(),
        None => sources.entries().iter().map(|entry| workspace.root().join(&entry.path)).collect(),
    };
    let edited: std::collections::HashSet<PathBuf> = edited.into_iter().collect();
    for entry in walkdir::WalkDir::new(folder).into_iter().flatten() {
        let Some(source) = source_of(entry.path(), folder) else { continue };
        // No program can set ctime, so it also shows the edit of an ignored file, or one that was undone.
        let is_current =
            source.metadata().ok().zip(entry.metadata().ok()).is_some_and(|(source, compiled)| {
                (source.ctime(), source.ctime_nsec()) < (compiled.mtime(), compiled.mtime_nsec())
                    && !may_be_cut_short(compiled.len())
            });
        if !is_current || edited.contains(&source) {
            fs::remove_file(entry.path()).ok()?;
        }
    }
    if !edited.is_empty() {
        write::replace_cache(&manifest, &sources.to_manifest()).ok()?;
    }
    Some(())
}

/// On a full disk Python keeps the part of a `.pyc` that it could write, and then fails on it for ever.
/// Such a write ends with a whole block. The one sound file in 512 that does too is compiled again.
pub(super) fn may_be_cut_short(size: u64) -> bool {
    size.is_multiple_of(512)
}

/// Below the prefix `folder`, Python repeats each source's absolute path.
pub(super) fn mirror(folder: &Path, absolute: &Path) -> PathBuf {
    folder.join(absolute.strip_prefix("/").unwrap_or(absolute))
}

/// The file that `PREFIX/a/b.cpython-311.pyc` was compiled from: `/a/b.py`.
fn source_of(compiled: &Path, folder: &Path) -> Option<PathBuf> {
    let (module, _tags) = compiled.file_name()?.to_str()?.strip_suffix(".pyc")?.split_once('.')?;
    Some(
        Path::new("/")
            .join(compiled.strip_prefix(folder).ok()?)
            .with_file_name(format!("{module}.py")),
    )
}

/// The files that Python opens in place of `source`, once it has compiled that.
pub(super) fn beside(source: &Path) -> Vec<PathBuf> {
    compiled_in(&source.with_file_name(CACHE_FOLDER), source)
}

/// The files in `folder` that are compiled from `source`.
pub(super) fn compiled_in(folder: &Path, source: &Path) -> Vec<PathBuf> {
    let Some(module) = source.file_name().and_then(|name| name.to_str()?.strip_suffix(".py"))
    else {
        return Vec::new();
    };
    let prefix = format!("{module}.");
    let cached = folder.read_dir().into_iter().flatten().flatten();
    cached
        .filter(|entry| entry.file_name().to_string_lossy().starts_with(&prefix))
        .map(|entry| entry.path())
        .collect()
}
