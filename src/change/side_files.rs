//! All the files of one side of a change, changed or not, as text.

use super::Change;
use crate::read;
use crate::workspace::{ChangeKind, Scan, TreePath, Workspace};

/// A larger file is generated, and holds no settings or imports that matter.
const MAX_BYTES: u64 = 4 << 20;

type ReadFile<'a> = Box<dyn Fn(&TreePath) -> Option<Vec<u8>> + Sync + 'a>;

pub(crate) struct SideFiles<'a> {
    /// Sorted.
    paths: Vec<&'a str>,
    read: ReadFile<'a>,
}

impl<'a> SideFiles<'a> {
    pub(crate) fn head(workspace: &'a Workspace, scan: &'a Scan) -> Self {
        Self {
            paths: scan.tree.entries().iter().filter_map(|it| it.path.as_path().to_str()).collect(),
            read: Box::new(|path| read::bytes(&workspace.root().join(path), MAX_BYTES).ok()),
        }
    }

    /// `old_bytes` is asked only for changed files.
    pub(crate) fn before(
        change: &'a Change<'a>,
        old_bytes: impl Fn(&TreePath) -> Option<Vec<u8>> + Sync + 'a,
    ) -> Self {
        let changed = |path: &[u8]| {
            let index = change.files.binary_search_by(|file| file.path.as_bytes().cmp(path));
            index.ok().map(|index| change.files[index].kind)
        };
        let Self { mut paths, read } = Self::head(change.workspace, change.scan);
        paths.retain(|path| changed(path.as_bytes()) != Some(ChangeKind::Added));
        let removed = change.files.iter().filter(|file| file.kind == ChangeKind::Removed);
        paths.extend(removed.filter_map(|file| file.path.as_path().to_str()));
        paths.sort();
        let read = move |path: &TreePath| match changed(path.as_bytes()) {
            Some(_) => old_bytes(path).filter(|bytes| bytes.len() as u64 <= MAX_BYTES),
            None => read(path),
        };
        Self { paths, read: Box::new(read) }
    }

    pub(super) fn paths(&self) -> impl Iterator<Item = &'a str> {
        self.paths.iter().copied()
    }

    pub(super) fn get(&self, path: &str) -> Option<&'a str> {
        self.paths.binary_search(&path).ok().map(|index| self.paths[index])
    }

    pub(super) fn has(&self, path: &str) -> bool {
        self.get(path).is_some()
    }

    /// Empty if the file is absent or cannot be read.
    pub(super) fn text(&self, path: &str) -> String {
        let bytes = self.get(path).and_then(TreePath::parse).and_then(|path| (self.read)(&path));
        String::from_utf8_lossy(&bytes.unwrap_or_default()).into_owned()
    }
}

/// Empty for a file at the root.
pub(super) fn folder_of(path: &str) -> &str {
    path.rsplit_once('/').map_or("", |(folder, _)| folder)
}

pub(super) fn name_of(path: &str) -> &str {
    path.rsplit('/').next().unwrap_or(path)
}

/// `a/c` for the folder `a/b` and `../c`.
pub(super) fn joined(folder: &str, relative: &str) -> String {
    let mut parts = Vec::new();
    for part in folder.split('/').chain(relative.split('/')) {
        match part {
            "" | "." => {}
            ".." => drop(parts.pop()),
            part => parts.push(part),
        }
    }
    parts.join("/")
}
