//! Both sides of a change, as the review of its tests reads them.

use std::collections::HashMap;
use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom};
use std::os::unix::fs::FileExt;

use super::roles::Roles;
use super::{Change, MAX_FILE, cannot_hold};
use crate::digest::Digest;
use crate::error::{Error, Result};
use crate::plan::Plan;
use crate::review::{FileBytes, Link, Sources};
use crate::workspace::{FileChange, Globs, Kind, TreePath, unnamed_file};

pub(crate) struct ChangeSources<'a> {
    change: &'a Change<'a>,
    earlier: HashMap<&'a TreePath, OldContent>,
    /// What the changed files held before, end to end. One git process reads them all, and
    /// together they may not fit in memory.
    old_contents: File,
    roles: Roles<'a>,
    excluded: Option<&'a Globs>,
}

/// What a changed file held before.
#[derive(Clone, Copy)]
enum OldContent {
    Absent,
    TooLarge,
    Unreadable,
    At { offset: u64, length: u64 },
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
        let mut old_contents = unnamed_file().map_err(cannot_hold)?;
        let (mut contents, mut offset) = (vec![OldContent::Unreadable; paths.len()], 0);
        change.visit_old_contents(&paths, |index, content| {
            let length = io::copy(&mut content.take(MAX_FILE + 1), &mut old_contents)?;
            if length > MAX_FILE {
                contents[index] = OldContent::TooLarge;
                old_contents.seek(SeekFrom::Start(offset))?;
            } else {
                contents[index] = OldContent::At { offset, length };
                offset += length;
            }
            Ok(())
        })?;
        let absent = new.into_iter().map(|file| (&file.path, OldContent::Absent));
        let planned = Self {
            change,
            earlier: paths.into_iter().zip(contents).chain(absent).collect(),
            old_contents,
            roles: Roles::planned(plan),
            excluded: plan.review.as_ref().map(|policy| &policy.exclude.files),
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
        match self.earlier.get(path) {
            None | Some(OldContent::Absent) => FileBytes::Absent,
            Some(OldContent::TooLarge) => FileBytes::TooLarge,
            Some(OldContent::Unreadable) => FileBytes::Unreadable,
            Some(&OldContent::At { offset, length }) => {
                let mut bytes = vec![0; length as usize];
                match self.old_contents.read_exact_at(&mut bytes, offset) {
                    Ok(()) => FileBytes::Present(bytes),
                    Err(_) => FileBytes::Unreadable,
                }
            }
        }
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

    fn head_digest(&self, path: &TreePath) -> Option<Digest> {
        self.change.scan.tree.get(path).map(|entry| entry.digest)
    }

    fn head_link(&self, path: &TreePath) -> Option<Link> {
        let (workspace, tree) = (self.change.workspace, &self.change.scan.tree);
        if tree.get(path)?.kind != Kind::Link {
            return None;
        }
        let target = workspace.root().join(path).canonicalize().ok()?;
        Some(Link { target: workspace.tree_path(&target).filter(|it| tree.get(it).is_some()) })
    }

    fn is_test(&self, path: &TreePath) -> Option<bool> {
        self.roles.is_test(path)
    }

    fn is_excluded(&self, path: &TreePath) -> bool {
        self.excluded.is_some_and(|excluded| excluded.matches(path))
    }
}
