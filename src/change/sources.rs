//! Both sides of a change, as the review of its tests reads them.

use std::collections::HashMap;

use super::Change;
use super::roles::Roles;
use crate::error::{Error, Result};
use crate::plan::Plan;
use crate::review::{FileBytes, Sources};
use crate::workspace::{FileChange, Globs, Kind, TreePath};

pub(crate) struct ChangeSources<'a> {
    change: &'a Change<'a>,
    /// What each changed file held before. One git process reads them all.
    earlier: HashMap<&'a TreePath, FileBytes>,
    roles: Roles<'a>,
    excluded: Option<&'a Globs>,
}

impl<'a> ChangeSources<'a> {
    pub(crate) fn read(change: &'a Change<'a>, plan: &'a Plan) -> Result<Self> {
        let root = change.workspace.root();
        // A submodule's tests are reviewed where they are written.
        let is_own = |file: &&FileChange| {
            let mut folders =
                file.path.as_path().ancestors().filter(|it| !it.as_os_str().is_empty());
            file.submodule_commit.is_none()
                && !folders.any(|folder| root.join(folder).join(".git").exists())
        };
        let was_a_file =
            |file: &&FileChange| matches!(file.earlier_kind, Some(Kind::File | Kind::Executable));
        let (old, new): (Vec<_>, Vec<_>) = change.files.iter().filter(is_own).partition(was_a_file);
        let paths: Vec<_> = old.iter().map(|file| &file.path).collect();
        let contents = change.old_contents(&paths)?.into_iter().map(|content| match content {
            Some(bytes) if bytes.len() as u64 > super::MAX_FILE => FileBytes::TooLarge,
            Some(bytes) => FileBytes::Present(bytes),
            None => FileBytes::Unreadable,
        });
        let absent = new.into_iter().map(|file| (&file.path, FileBytes::Absent));
        let planned = Self {
            change,
            earlier: paths.into_iter().zip(contents).chain(absent).collect(),
            roles: Roles::planned(plan),
            excluded: plan.review.as_ref().map(|policy| &policy.exclude),
        };
        Ok(Self { roles: Roles::of(change, plan, &planned), ..planned })
    }
}

impl Sources for ChangeSources<'_> {
    fn changed(&self) -> Vec<TreePath> {
        self.change.paths().filter(|path| self.earlier.contains_key(path)).cloned().collect()
    }

    fn head_paths(&self) -> Vec<TreePath> {
        self.change.scan.tree.entries().iter().map(|entry| entry.path.clone()).collect()
    }

    fn base_bytes(&self, path: &TreePath) -> FileBytes {
        self.earlier.get(path).cloned().unwrap_or(FileBytes::Absent)
    }

    fn head_bytes(&self, path: &TreePath) -> FileBytes {
        if self.change.scan.tree.get(path).is_some_and(|entry| entry.kind == Kind::Link) {
            return FileBytes::Absent;
        }
        match self.change.new_bytes(path) {
            Ok(Some(bytes)) => FileBytes::Present(bytes),
            Ok(None) => FileBytes::Absent,
            Err(Error::TooLarge { .. }) => FileBytes::TooLarge,
            Err(_) => FileBytes::Unreadable,
        }
    }

    fn is_test(&self, path: &TreePath) -> Option<bool> {
        self.roles.is_test(path)
    }

    fn is_excluded(&self, path: &TreePath) -> bool {
        self.excluded.is_some_and(|excluded| excluded.matches(path))
    }
}
