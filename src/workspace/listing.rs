//! Which files belong to the tree: those that git tracks, and those that no `.gitignore` excludes.
//!
//! `git ls-files --others` is not used. It obeys settings that no commit shows, takes a nested
//! repository for one entry, and needs git.

use std::ffi::{OsStr, OsString};
use std::fs;
use std::io;
use std::os::unix::ffi::{OsStrExt, OsStringExt};
use std::path::Path;
use std::sync::Arc;

use ignore::gitignore::{Gitignore, GitignoreBuilder};

use super::litter::is_litter;
use super::spelling::{NameRules, Respeller};
use super::{Git, TreePath, Workspace, masks, parallel};
use crate::error::{Error, Result};
use crate::read;

const IGNORE_FILE: &str = ".gitignore";
const MAX_IGNORE_FILE: u64 = 16 << 20;

#[derive(Debug, Default)]
pub(super) struct Listing {
    /// Sorted. A tracked file is listed even if it is gone.
    pub(super) files: Vec<TreePath>,
    /// The outermost ignored files and folders.
    pub(super) ignored: Vec<TreePath>,
    /// The `.gitignore` files that took effect and that git does not track.
    pub(super) untracked_ignore_files: Vec<TreePath>,
    /// The linked work trees that no `.gitignore` excludes.
    pub(super) work_trees: Vec<TreePath>,
    /// The files and folders that a sandbox hides. Nothing behind them is listed.
    pub(super) masks: Vec<TreePath>,
}

/// The rules of one `.gitignore`, and those of the folders above it.
struct IgnoreRules {
    own: Gitignore,
    names: NameRules,
    outer: Option<Arc<IgnoreRules>>,
}

/// What holds for a whole walk.
struct WalkContext {
    masks: Vec<TreePath>,
    names: NameRules,
}

struct Folder {
    path: TreePath,
    rules: Option<Arc<IgnoreRules>>,
}

#[derive(Default)]
struct Walk {
    files: Vec<TreePath>,
    folders: Vec<Folder>,
    ignored: Vec<TreePath>,
    ignore_files: Vec<TreePath>,
    work_trees: Vec<TreePath>,
    litter: Vec<TreePath>,
    /// The folders that a sandbox keeps from being read.
    refused: Vec<TreePath>,
    /// What the repositories below the root track.
    tracked: Vec<TreePath>,
}

impl Workspace {
    pub(super) fn list(&self) -> Result<Listing> {
        let names = self.git().map(Git::name_rules).transpose()?.unwrap_or_default();
        let root = Folder { path: TreePath::default(), rules: self.rules_from_above(names) };
        let mut context = WalkContext { masks: self.mounted_masks(), names };
        let (walk, tracked) = parallel::both(
            || self.walk(vec![root], &context),
            || self.git().map(Git::tracked).transpose(),
        );
        let mut walk = walk?;
        let mut tracked: Vec<&TreePath> = tracked?.into_iter().flatten().collect();
        let nested = std::mem::take(&mut walk.tracked);
        tracked.extend(&nested);
        tracked.sort();
        context.masks.append(&mut walk.refused);
        walk.litter.retain(|path| tracked.binary_search(&path).is_ok());
        walk.files.append(&mut walk.litter);
        walk.files.sort();

        let mut unwalked = missing_from(&walk.files, &tracked);
        let mut respeller = Respeller::new(&self.root, context.names, &unwalked);
        let mut respelled = false;
        for path in walk.files.iter_mut().chain(&mut walk.ignore_files) {
            // Most paths are spelled right, and this is the quickest way to see it.
            let is_plain = unwalked.is_empty() && path.as_bytes().is_ascii();
            respelled |=
                !is_plain && tracked.binary_search(&&*path).is_err() && respeller.respell(path);
        }
        if respelled {
            walk.files.sort();
            unwalked = missing_from(&walk.files, &tracked);
        }
        let mut files = std::mem::take(&mut walk.files);
        if !unwalked.is_empty() {
            files.extend(self.tracked_but_ignored(unwalked, &walk.ignored, &context)?);
            files.sort();
            files.dedup();
        }
        walk.ignore_files.retain(|path| tracked.binary_search(&path).is_err());
        walk.ignore_files.sort();
        walk.work_trees.sort();
        Ok(Listing {
            files,
            ignored: walk.ignored,
            untracked_ignore_files: walk.ignore_files,
            work_trees: walk.work_trees,
            masks: context.masks,
        })
    }

    /// Of the tracked paths that the walk did not meet, the files that are there, submodules' too.
    fn tracked_but_ignored(
        &self,
        unwalked: Vec<TreePath>,
        ignored: &[TreePath],
        context: &WalkContext,
    ) -> Result<Vec<TreePath>> {
        let skipped: std::collections::HashSet<&Path> =
            ignored.iter().chain(&self.left_out).map(TreePath::as_path).collect();
        let (submodules, mut files): (Vec<_>, Vec<_>) = unwalked
            .into_iter()
            .filter(|path| path.as_path().ancestors().any(|part| skipped.contains(part)))
            .filter(|path| !masks::is_behind(&context.masks, path))
            .partition(|path| {
                self.root.join(path).symlink_metadata().is_ok_and(|found| found.is_dir())
            });
        let submodules = submodules.into_iter().map(|path| Folder { path, rules: None });
        files.extend(self.walk(submodules.collect(), context)?.files);
        Ok(files)
    }

    fn walk(&self, mut level: Vec<Folder>, context: &WalkContext) -> Result<Walk> {
        let mut all = Walk::default();
        while !level.is_empty() {
            for found in
                parallel::map(&level, || (), |(), folder| self.read_folder(folder, context))?
            {
                all.files.extend(found.files);
                all.folders.extend(found.folders);
                all.ignored.extend(found.ignored);
                all.ignore_files.extend(found.ignore_files);
                all.work_trees.extend(found.work_trees);
                all.litter.extend(found.litter);
                all.refused.extend(found.refused);
                all.tracked.extend(found.tracked);
            }
            level = std::mem::take(&mut all.folders);
        }
        Ok(all)
    }

    fn read_folder(&self, folder: &Folder, context: &WalkContext) -> Result<Walk> {
        let absolute = self.root.join(&folder.path);
        let mut found = Walk::default();
        let mut entries = match entries_of(&absolute) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(found),
            Err(error) if masks::is_refusal(&error) && folder.path != TreePath::default() => {
                found.refused.push(folder.path.clone());
                return Ok(found);
            }
            entries => entries
                .map_err(|source| Error::TreeUnreadable { path: absolute.clone(), source })?,
        };
        entries.sort_unstable_by(|a, b| a.0.cmp(&b.0));

        let mut rules = folder.rules.clone();
        let has = |wanted: &str| entries.iter().any(|(name, _)| name == wanted);
        let is_nested = has(".git") && folder.path != TreePath::default();
        if is_nested && self.is_linked_work_tree(&absolute) && !self.tracks_below(&folder.path)? {
            found.work_trees.push(folder.path.clone());
            return Ok(found);
        }
        if is_nested && let Ok(Some(nested)) = Git::open(&absolute) {
            rules = None;
            found
                .tracked
                .extend(nested.tracked()?.iter().map(|path| folder.path.join(path.as_bytes())));
        }
        if has(IGNORE_FILE) {
            rules = IgnoreRules::read(&absolute, context.names, rules);
            found.ignore_files.push(folder.path.join(IGNORE_FILE.as_bytes()));
        }

        found.files.reserve(entries.len());
        // One buffer for all the entries' absolute paths.
        let mut inside = absolute.join("").into_os_string().into_vec();
        let folder_length = inside.len();
        for (name, is_folder) in entries {
            let path = folder.path.join(name.as_bytes());
            if name == ".git" || self.left_out.contains(&path) {
                continue;
            }
            inside.truncate(folder_length);
            inside.extend(name.as_bytes());
            let absolute = Path::new(OsStr::from_bytes(&inside));
            if rules.as_ref().is_some_and(|rules| rules.ignore(absolute, is_folder)) {
                found.ignored.push(path);
            } else if context.masks.contains(&path) {
                continue;
            } else if is_folder {
                found.folders.push(Folder { path, rules: rules.clone() });
            } else if is_litter(&self.root, &path) {
                found.litter.push(path);
            } else {
                found.files.push(path);
            }
        }
        Ok(found)
    }

    /// Whether `folder` is the project's own, whatever else it may be.
    fn tracks_below(&self, folder: &TreePath) -> Result<bool> {
        let tracked = self.git().map(Git::tracked).transpose()?.unwrap_or_default();
        Ok(tracked.iter().any(|path| path.as_path().starts_with(folder)))
    }

    /// The rules between the git top level and the root, unless they ignore the root itself.
    fn rules_from_above(&self, names: NameRules) -> Option<Arc<IgnoreRules>> {
        let mut folder = self.git()?.top_level().to_owned();
        let mut rules = None;
        for step in self.root.strip_prefix(&folder).ok()?.iter() {
            rules = IgnoreRules::read(&folder, names, rules);
            folder.push(step);
            if rules.as_ref().is_some_and(|rules| rules.ignore(&folder, true)) {
                return None;
            }
        }
        rules
    }
}

/// Both lists are sorted.
fn missing_from(files: &[TreePath], tracked: &[&TreePath]) -> Vec<TreePath> {
    let mut files = files.iter().peekable();
    let missing = tracked.iter().filter(|path| {
        while files.next_if(|file| file < *path).is_some() {}
        files.peek() != Some(*path)
    });
    missing.map(|path| (*path).clone()).collect()
}

fn entries_of(folder: &Path) -> io::Result<Vec<(OsString, bool)>> {
    fs::read_dir(folder)?
        .map(|entry| entry.and_then(|entry| Ok((entry.file_name(), entry.file_type()?.is_dir()))))
        .collect()
}

impl IgnoreRules {
    /// A file or a line that cannot be read excludes nothing, which is the safe side.
    fn read(folder: &Path, names: NameRules, outer: Option<Arc<Self>>) -> Option<Arc<Self>> {
        let path = folder.join(IGNORE_FILE);
        let file = read::open_beneath(folder, Path::new(IGNORE_FILE)).ok();
        let Some(bytes) = file.and_then(|file| read::bounded(file, &path, MAX_IGNORE_FILE).ok())
        else {
            return outer;
        };
        let mut builder = GitignoreBuilder::new(names.as_read(folder));
        let _never_fails = builder.case_insensitive(names.ignores_case);
        for line in String::from_utf8_lossy(&bytes).trim_start_matches('\u{feff}').lines() {
            // Braces are alternatives to the crate and plain characters to git.
            let _skipped = builder.add_line(None, &line.replace('{', "\\{").replace('}', "\\}"));
        }
        match builder.build() {
            Ok(own) => Some(Arc::new(Self { own, names, outer })),
            Err(_) => outer,
        }
    }

    fn ignore(&self, path: &Path, is_folder: bool) -> bool {
        match self.own.matched(self.names.as_read(path), is_folder) {
            ignore::Match::None => {
                self.outer.as_ref().is_some_and(|outer| outer.ignore(path, is_folder))
            }
            matched => matched.is_ignore(),
        }
    }
}
