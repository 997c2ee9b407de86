//! One folder of the user's project, as the stack detectors see it.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use serde_json::Value;

use crate::conventions::{Role, installed_folder};
use crate::error::Result;
use crate::read;
use crate::syntax::document::{Document, Format};
use crate::workspace::{Globs, Scan, TreePath, Workspace};

/// A larger manifest or test file is taken to be absent.
const FILE_LIMIT: u64 = 4 << 20;

pub(super) struct ProjectFolder {
    root: PathBuf,
    /// Where it is below the plan: empty, or ending in a slash.
    pub(super) folder: String,
    /// The files of the tree in it, sorted.
    files: Vec<String>,
    /// The outermost ignored files and folders in it.
    ignored: Vec<String>,
    /// The Python environments and `node_modules` below the plan that git does not ignore.
    pub(super) unignored: Vec<String>,
}

impl ProjectFolder {
    pub(super) fn of(workspace: &Workspace) -> Result<Self> {
        let Scan { tree, ignored, .. } = workspace.scan(None)?;
        let ignored =
            ignored.iter().filter_map(|path| path.as_path().to_str()).map(str::to_owned).collect();
        let paths = tree.entries().iter().filter_map(|entry| entry.path.as_path().to_str());
        let has_file = |file: &str| TreePath::parse(file).is_some_and(|it| tree.get(&it).is_some());
        // Installed code is in the tree where no .gitignore says otherwise.
        let unignored = BTreeSet::from_iter(paths.clone().filter_map(installed_folder));
        let own = paths.filter(|path| {
            Role::of(path, None, &has_file) != Role::Vendored
                && !unignored.iter().any(|folder| Path::new(path).starts_with(folder))
        });
        let mut files: Vec<_> = own.map(str::to_owned).collect();
        files.sort();
        let unignored = unignored.into_iter().map(str::to_owned).collect();
        Ok(Self {
            root: workspace.root().to_owned(),
            folder: String::new(),
            files,
            ignored,
            unignored,
        })
    }

    pub(super) fn subfolder(&self, name: &str) -> Self {
        let name = name.trim_end_matches('/');
        let prefix = if name.is_empty() { String::new() } else { format!("{name}/") };
        let start = self.files.partition_point(|file| *file < prefix);
        let files = self.files[start..].iter().map_while(|file| file.strip_prefix(&prefix));
        Self {
            root: self.root.join(name),
            unignored: Vec::new(),
            folder: format!("{}{prefix}", self.folder),
            files: files.map(str::to_owned).collect(),
            ignored: self
                .ignored()
                .filter_map(|path| path.strip_prefix(&prefix))
                .map(str::to_owned)
                .collect(),
        }
    }

    pub(super) fn files(&self) -> impl Iterator<Item = &str> {
        self.files.iter().map(String::as_str)
    }

    pub(super) fn ignored(&self) -> impl Iterator<Item = &str> {
        self.ignored.iter().map(String::as_str)
    }

    /// Whether its .gitignore seems to name `folder`, which need not exist yet.
    pub(super) fn ignores(&self, folder: &str) -> bool {
        self.text(".gitignore").contains(folder)
    }

    /// The files that any of `patterns` matches; none, if one of them is no glob.
    pub(super) fn matching(&self, patterns: &[&str]) -> Vec<&str> {
        let patterns: Vec<_> = patterns.iter().map(|&pattern| pattern.to_owned()).collect();
        let globs = Globs::try_from(patterns).unwrap_or_default();
        self.files().filter(|file| globs.matches(file)).collect()
    }

    /// Those of `patterns` that match a file, or else the first.
    pub(super) fn in_use(&self, patterns: &[&str]) -> Vec<String> {
        let used: Vec<_> =
            patterns.iter().filter(|pattern| !self.matching(&[pattern]).is_empty()).collect();
        let chosen = if used.is_empty() { patterns.iter().take(1).collect() } else { used };
        chosen.into_iter().map(|&pattern| pattern.to_owned()).collect()
    }

    pub(super) fn path(&self, path: &str) -> PathBuf {
        self.root.join(path)
    }

    /// Whether `path` exists, ignored by git or not.
    pub(super) fn has(&self, path: &str) -> bool {
        self.root.join(path).exists()
    }

    /// Empty if the file cannot be read.
    pub(super) fn text(&self, path: &str) -> String {
        read::text(&self.root.join(path), FILE_LIMIT).unwrap_or_default()
    }

    /// A TOML or JSON file; null if it cannot be read.
    pub(super) fn manifest(&self, path: &str) -> Value {
        let document = Document::parse(path, &self.text(path), Format::of(path.as_ref()));
        document.map_or(Value::Null, |document| document.to_json())
    }
}
