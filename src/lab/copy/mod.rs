//! A copy of the project that is turned into one version of its files after another.
//!
//! It lies outside the checkout, so that no tool finds the head by looking upward. `contents` says
//! what it should hold, `sync` writes only what differs from that, and `folder` keeps it between runs.

mod bytecode;
mod contents;
mod dependencies;
mod folder;
mod ignored;
mod neighbours;
mod staged;
mod sync;

use std::collections::{BTreeMap, HashMap};
use std::path::{Path, PathBuf};

use super::installs::Installed;
use super::reads::Reads;
use super::{Edit, Side, Variant};
use crate::digest::Digest;
use crate::error::{Error, Result};
use crate::workspace::{TempFolder, TreePath};
pub(super) use contents::CopyContents;
pub(super) use dependencies::{is_python_environment, paths_within, site_packages};
use folder::CopyFolder;
pub(crate) use folder::{kept_copies, place_for_copies};
pub(super) use staged::EarlierFiles;
use sync::{Fingerprints, Sync, Wanted};

pub(super) const BYTECODE_FOLDER: &str = "bytecode";

/// The files in which a variant differs from the head, by path from the top level.
pub(super) type Departures = BTreeMap<TreePath, Departure>;

pub(super) enum Departure {
    /// It is as before the change, which may mean absent.
    Earlier,
    Written(Vec<u8>),
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Dependencies {
    /// Links to the checkout's, which only a confined command may get.
    Shared,
    /// Files of its own, which an install may replace.
    Own,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Lifetime {
    /// It may be one that an earlier run left, and stays for the next.
    Kept,
    /// It is new, and goes when it is dropped.
    Single,
}

pub(crate) struct ProjectCopy {
    folder: CopyFolder,
    pub(super) top_level: PathBuf,
    /// The copy's counterpart of the workspace's root.
    root: PathBuf,
    pub(super) dependencies: Dependencies,
    /// What was installed over the head's dependencies. That lasts for one run of proofgate.
    pub(super) installed: Option<Installed>,
    /// For commands that cannot have the user's temporary folder.
    temp: TempFolder,
}

impl ProjectCopy {
    /// It holds nothing that can be trusted until [`Self::turn_into`].
    pub(super) fn take(
        contents: &CopyContents,
        dependencies: Dependencies,
        lifetime: Lifetime,
    ) -> Result<Self> {
        let workspace = &contents.workspace;
        let place = &contents.neighbours.place_of_the_copy;
        let is_own = dependencies == Dependencies::Own;
        let kind = [workspace.root(), place].map(Path::to_string_lossy);
        let folder =
            CopyFolder::take(workspace.top_level(), Digest::of_json(&(kind, is_own)), lifetime)?;
        let top_level = folder.path().join("tree").join(place);
        let root = top_level.join(workspace.root_from_top()).components().collect();
        let temp = TempFolder::with_a_short_path()?;
        Ok(Self { folder, top_level, root, dependencies, installed: None, temp })
    }

    /// A copy of the head's tree alone, in which no command will run.
    pub(crate) fn of_the_tree(
        workspace: &crate::workspace::Workspace,
        scan: &crate::workspace::Scan,
    ) -> Result<Self> {
        let contents = CopyContents::of_the_tree(workspace, scan)?;
        let mut copy = Self::take(&contents, Dependencies::Own, Lifetime::Single)?;
        copy.turn_into(&Side::Head.into(), &Departures::new(), &contents, None)?;
        Ok(copy)
    }

    pub(crate) fn root(&self) -> &Path {
        &self.root
    }

    /// Holds the copy, and what its commands' tools keep.
    pub(super) fn folder(&self) -> &Path {
        self.folder.path()
    }

    pub(super) fn temp(&self) -> &Path {
        self.temp.path()
    }

    /// Keeps a later run from getting it, since its builds may be damaged.
    pub(super) fn spoil(&mut self) {
        self.folder.lifetime = Lifetime::Single;
    }

    /// Undoes what commands did, and writes the files of `variant`. An [`Edit::Command`] is the caller's to run.
    pub(super) fn turn_into(
        &mut self,
        variant: &Variant,
        departures: &Departures,
        contents: &CopyContents,
        earlier: Option<&EarlierFiles>,
    ) -> Result<()> {
        let heads_build = variant.has_the_heads_build().then(|| contents.heads_build());
        let written: Vec<_> = contents.written(departures).collect();
        let history = match earlier {
            Some(earlier) if variant.side == Side::Before => &earlier.history,
            _ => contents.history()?,
        };
        let mut layers = vec![&contents.ignored.files];
        if self.installed.is_none() {
            layers.push(contents.dependencies(self.dependencies));
        }
        layers.extend(heads_build);
        layers.extend([&contents.tree, history, &written]);

        let entries = layers.into_iter().flatten();
        let mut wanted: HashMap<&Path, &Wanted> =
            entries.map(|(path, wanted)| (path.as_path(), wanted)).collect();
        for (path, _) in departures.iter().filter(|(_, it)| matches!(it, Departure::Earlier)) {
            match earlier.and_then(|earlier| earlier.files.get(path)) {
                Some(file) => wanted.insert(path.as_path(), file),
                None => wanted.remove(path.as_path()),
            };
        }

        let is_new = !self.top_level.exists();
        self.lay_neighbours(contents)?;
        let (top_level, prefix) = (&self.top_level, self.folder.path().join(BYTECODE_FOLDER));
        let keeps_installs = self.installed.is_some();
        let sync = Sync {
            original: contents.workspace.top_level(),
            copy: top_level,
            born: self.folder.born(),
            committed: &|path| contents.committed(path),
            lasts: &|folder| {
                ignored::is_a_safe_cache(folder)
                    || contents
                        .ignored
                        .cargo_builds
                        .iter()
                        .any(|it| top_level.join(it).starts_with(folder))
                    || keeps_installs && dependencies::holds_installs(folder)
            },
            on_change: &|path| {
                if !contents.ignored.dependency_folders.iter().any(|it| path.starts_with(it)) {
                    bytecode::forget(&top_level.join(path), &prefix);
                }
            },
        };
        if is_new {
            // Written before the sources, so that cargo reuses the dependencies and rebuilds the rest.
            let seed = contents.cargo_builds();
            let seed = seed.iter().map(|(path, wanted)| (path.as_path(), wanted)).collect();
            sync.make(seed, &Fingerprints::new())?;
        }
        let intact = sync.make(wanted, &self.folder.fingerprints)?;
        if !keeps_installs {
            self.folder.fingerprints.clear();
        }
        self.folder.fingerprints.extend(intact);
        Ok(())
    }

    /// Clears the folders above the copy of all but its neighbours.
    fn lay_neighbours(&self, contents: &CopyContents) -> Result<()> {
        let (above, neighbours) = (self.folder.path().join("tree"), &contents.neighbours);
        std::fs::create_dir_all(&above).map_err(Error::io("create", &above))?;
        let parent = neighbours.place_of_the_copy.parent().filter(|it| *it != Path::new(""));
        let links = neighbours.links.iter().map(|(path, link)| (path.as_path(), link));
        let sync = Sync {
            original: &above,
            copy: &above,
            born: self.folder.born(),
            committed: &|_| None,
            lasts: &|folder| folder == self.top_level,
            on_change: &|_| (),
        };
        let wanted = links.chain(parent.map(|parent| (parent, &Wanted::Folder))).collect();
        sync.make(wanted, &Fingerprints::new())?;
        std::fs::create_dir_all(&self.top_level).map_err(Error::io("create", &self.top_level))
    }

    /// Lets Python in the copy use what it compiled for the head, but for the project's own files.
    pub(super) fn borrow_bytecode(&self, heads_cache: &Path, contents: &CopyContents) {
        let shared = match self.dependencies {
            Dependencies::Shared => &contents.ignored.dependency_folders[..],
            Dependencies::Own => &[],
        };
        let (prefix, original) =
            (self.folder.path().join(BYTECODE_FOLDER), contents.workspace.top_level());
        let _only_a_cache =
            bytecode::borrow(&prefix, heads_cache, original, &self.top_level, shared);
    }

    /// Marks `files` as unread, to learn which of them the next commands read.
    pub(super) fn watch_reads<'a>(
        &mut self,
        files: impl IntoIterator<Item = &'a TreePath>,
    ) -> Reads {
        let prefix = self.folder.path().join(BYTECODE_FOLDER);
        let files: Vec<_> = files.into_iter().collect();
        // With its bytecode in place, Python would not read a source.
        files.iter().for_each(|file| bytecode::forget(&self.top_level.join(file), &prefix));
        let fingerprints = &mut self.folder.fingerprints;
        Reads::watch(&self.top_level, files, |path, mark| sync::restamp(fingerprints, path, mark))
    }
}

impl Variant {
    /// `changed` has the files of the change, and `from_top` names a path of the root from the top level.
    pub(super) fn departures(
        &self,
        changed: &[TreePath],
        from_top: impl Fn(&TreePath) -> Option<TreePath>,
    ) -> Departures {
        let mut departures = Departures::new();
        if self.side == Side::Before {
            departures.extend(changed.iter().map(|path| (path.clone(), Departure::Earlier)));
        }
        for edit in &self.edits {
            match edit {
                Edit::TakeFromHead(paths) => {
                    for path in paths.iter().filter_map(&from_top) {
                        departures.remove(&path);
                    }
                }
                Edit::TakeFromBefore(paths) => {
                    let paths = paths.iter().filter_map(&from_top);
                    departures.extend(paths.map(|path| (path, Departure::Earlier)));
                }
                Edit::Write(path, content) => {
                    let written = Departure::Written(content.clone());
                    departures.extend(from_top(path).map(|path| (path, written)));
                }
                Edit::Command(_) | Edit::HeadsBuild => {}
            }
        }
        departures
    }
}
