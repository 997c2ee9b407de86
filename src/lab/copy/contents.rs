//! What a copy of the head holds, worked out once for a whole run.

use std::os::unix::fs::MetadataExt;
use std::path::Path;
use std::sync::{Arc, OnceLock};

use super::ignored::IgnoredFiles;
use super::neighbours::Neighbours;
use super::staged::StagedHistory;
use super::sync::{Files, Stamp, Wanted};
use super::{Departure, Departures, Dependencies, dependencies, is_python_environment};
use crate::error::Result;
use crate::lab::python::Uv;
use crate::workspace::{Globs, Kind, Scan, TreePath, Workspace, keep_outermost};

/// All its paths start at the top level.
pub(in crate::lab) struct CopyContents {
    pub(super) workspace: Workspace,
    /// Whether the checkout lies on a disk that shows every file as executable.
    shows_no_modes: bool,
    /// The tree, and the rest of the repository if the root is only a folder of it.
    pub(super) tree: Files,
    pub(in crate::lab) ignored: IgnoredFiles,
    pub(super) neighbours: Neighbours,
    shared_dependencies: OnceLock<Files>,
    own_dependencies: OnceLock<Files>,
    heads_build: OnceLock<Files>,
    history: OnceLock<StagedHistory>,
}

impl CopyContents {
    /// `listed` is `[scratch] copy`. `changed` has the files of the change, or is `None` if any may differ.
    /// Without `may_link`, nothing in the copy leads to a file of the checkout.
    pub(in crate::lab) fn new(
        workspace: &Workspace,
        scan: &Scan,
        listed: &Globs,
        changed: Option<&[TreePath]>,
        may_link: bool,
    ) -> Result<Self> {
        let mut contents = Self::of_the_tree(workspace, scan)?;
        let mut ignored = workspace.ignored_outside()?;
        let brought = workspace.original().map_or(&[][..], |original| &original.brought);
        ignored.extend(brought.iter().cloned());
        let inside = scan.ignored.iter().chain(&scan.special_files);
        ignored.extend(inside.filter_map(|path| workspace.name_from_top(path)));
        contents.ignored =
            IgnoredFiles::sort(workspace, &contents.tree, ignored, listed, changed, may_link);
        let files = contents.tree.iter().chain(&contents.ignored.files);
        contents.neighbours = Neighbours::find(workspace.top_level(), files);
        Ok(contents)
    }

    pub(super) fn of_the_tree(workspace: &Workspace, scan: &Scan) -> Result<Self> {
        let (top_level, mut tree) = (Arc::<Path>::from(workspace.top_level()), Files::new());
        for entry in scan.tree.entries().iter().filter(|entry| !entry.is_masked) {
            let Some(path) = workspace.name_from_top(&entry.path) else { continue };
            let (folder, is_executable) = (top_level.clone(), entry.kind == Kind::Executable);
            let wanted = match entry.kind {
                Kind::Link => tracked_link(&top_level, &top_level, &path),
                _ => Some(Wanted::Hashed { folder, digest: entry.digest, is_executable }),
            };
            tree.extend(wanted.map(|wanted| (path, wanted)));
        }
        for path in workspace.files_outside()? {
            let wanted = match top_level.join(&path).symlink_metadata() {
                Ok(status) if status.is_symlink() => tracked_link(&top_level, &top_level, &path),
                Ok(status) if status.is_file() => Some(Wanted::Unhashed(Stamp::of(&status))),
                _ => None,
            };
            tree.extend(wanted.map(|wanted| (path, wanted)));
        }
        tree.extend(TreePath::parse(workspace.root_from_top()).map(|root| (root, Wanted::Folder)));
        Ok(Self {
            workspace: workspace.clone(),
            shows_no_modes: workspace.shows_no_modes(&scan.tree)?,
            tree,
            ignored: IgnoredFiles::default(),
            neighbours: Neighbours::find(&top_level, []),
            shared_dependencies: OnceLock::new(),
            own_dependencies: OnceLock::new(),
            heads_build: OnceLock::new(),
            history: OnceLock::new(),
        })
    }

    pub(super) fn dependencies(&self, mode: Dependencies) -> &Files {
        let known = match mode {
            Dependencies::Shared => &self.shared_dependencies,
            Dependencies::Own => &self.own_dependencies,
        };
        let (top_level, folders) = (self.workspace.top_level(), &self.ignored.dependency_folders);
        known.get_or_init(|| {
            folders.iter().flat_map(|folder| dependencies::files(top_level, folder, mode)).collect()
        })
    }

    /// The paths that lead to the checkout's own files, in a copy with such dependencies.
    pub(in crate::lab) fn shared_paths(&self, mode: Dependencies) -> Vec<TreePath> {
        let mut shared = self.ignored.linked.clone();
        if mode == Dependencies::Shared {
            shared.extend(self.ignored.dependency_folders.iter().cloned());
        }
        keep_outermost(&mut shared);
        shared
    }

    pub(in crate::lab) fn uv(&self, mode: Dependencies) -> Uv {
        let is_one =
            |folder: &TreePath| is_python_environment(&self.workspace.top_level().join(folder));
        match mode {
            _ if self.ignored.dependency_folders.iter().any(is_one) => Uv::UsesTheCopys,
            Dependencies::Shared => Uv::Borrows,
            Dependencies::Own => Uv::Installs,
        }
    }

    pub(super) fn heads_build(&self) -> &Files {
        self.heads_build.get_or_init(|| self.whole(&self.ignored.builds))
    }

    pub(super) fn cargo_builds(&self) -> Files {
        self.whole(&self.ignored.cargo_builds)
    }

    fn whole(&self, paths: &[TreePath]) -> Files {
        let top_level = self.workspace.top_level();
        paths.iter().flat_map(|path| super::ignored::whole(top_level, path)).collect()
    }

    /// The files of a `.git` folder that is at HEAD.
    pub(super) fn history(&self) -> Result<&Files> {
        if let Some(history) = self.history.get() {
            return Ok(&history.files);
        }
        let history = StagedHistory::of_head(&self.workspace, self.shows_no_modes)?;
        Ok(&self.history.get_or_init(|| history).files)
    }

    /// Each has the mode of the head's file.
    pub(super) fn written<'d>(
        &'d self,
        departures: &'d Departures,
    ) -> impl Iterator<Item = (TreePath, Wanted)> + 'd {
        departures.iter().filter_map(|(path, departure)| {
            let Departure::Written(content) = departure else { return None };
            let heads = self.workspace.top_level().join(path).metadata();
            let is_executable = heads.is_ok_and(|status| status.mode() & 0o100 != 0);
            Some((path.clone(), Wanted::Written { content: content.clone(), is_executable }))
        })
    }

    pub(super) fn committed(&self, path: &Path) -> Option<Vec<u8>> {
        let (git, head) = self.workspace.git().zip(self.workspace.head())?;
        git.show(head, &self.workspace.name_from_root(path)?).ok()?
    }
}

/// The link at `path` below `folder`. One that names the checkout by its whole path leads into the copy.
pub(super) fn tracked_link(top_level: &Path, folder: &Path, path: &TreePath) -> Option<Wanted> {
    let target = folder.join(path).read_link().ok()?;
    Some(Wanted::Link(match target.strip_prefix(top_level) {
        Ok(inside) => dependencies::relative_link(path, inside),
        Err(_) => target,
    }))
}
