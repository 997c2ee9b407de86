//! The copies of one run and what they are made from, shared by its workers.

use std::collections::BTreeSet;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Mutex, MutexGuard, OnceLock, PoisonError};

use super::copy::{CopyContents, Dependencies, EarlierFiles, Lifetime, ProjectCopy};
use super::installs::DependencyNeeds;
use super::python::{self, Uv};
use super::{Lab, Variant, toolchains};
use crate::change::Change;
use crate::error::Result;
use crate::workspace::TreePath;

#[derive(Default)]
pub(super) struct CopyStock {
    changed: OnceLock<Vec<TreePath>>,
    contents: OnceLock<CopyContents>,
    earlier: OnceLock<EarlierFiles>,
    uv_builds_the_project: OnceLock<bool>,
    idle: Mutex<Vec<ProjectCopy>>,
    /// Set once a command has tried to write among the shared dependencies.
    writes_dependencies: AtomicBool,
    /// The files that a `break` command has edited. Its control must not read the head's either.
    edited: Mutex<BTreeSet<TreePath>>,
}

/// The files of `change`, from the top level.
pub(super) fn changed_files(change: &Change<'_>) -> Vec<TreePath> {
    let inside = change.files_with_plan().into_iter();
    let inside = inside.filter_map(|file| change.workspace.name_from_top(&file.path));
    inside.chain(change.outside.iter().cloned()).collect()
}

impl Lab<'_> {
    pub(super) fn changed(&self) -> &[TreePath] {
        self.stock.changed.get_or_init(|| self.setup.change.map(changed_files).unwrap_or_default())
    }

    pub(super) fn contents(&self) -> Result<&CopyContents> {
        if let Some(contents) = self.stock.contents.get() {
            return Ok(contents);
        }
        let (setup, may_link) =
            (&self.setup, self.limits.protects(self.setup.workspace.checkout()));
        let (listed, changed) = (&setup.plan.scratch.copy, Some(self.changed()));
        let contents = CopyContents::new(setup.workspace, setup.scan, listed, changed, may_link)?;
        Ok(self.stock.contents.get_or_init(|| contents))
    }

    /// `None` if `variant` has no file from before the change.
    pub(super) fn earlier_files(&self, variant: &Variant) -> Result<Option<&EarlierFiles>> {
        let Some(change) = self.setup.change else { return Ok(None) };
        if !variant.needs_earlier_files() {
            return Ok(None);
        }
        if self.stock.earlier.get().is_none() {
            let _another_worker_was_first =
                self.stock.earlier.set(EarlierFiles::stage(change, self.changed())?);
        }
        Ok(self.stock.earlier.get())
    }

    /// Whether a copy for `variant` can share the head's dependencies, and what uv may then do in it.
    pub(super) fn dependencies_for(
        &self,
        variant: &Variant,
        needs: &DependencyNeeds,
    ) -> Result<(Dependencies, Uv)> {
        let contents = self.contents()?;
        let uv_must_build = !variant.has_the_heads_build() && self.uv_builds_the_project(contents);
        let must_own = uv_must_build
            || needs.digest.is_some()
            || self.has_setup()
            || self.setup.plan.scratch.share == Some(false)
            || self.stock.writes_dependencies.load(Ordering::Relaxed)
            || !self.limits.protects(self.setup.workspace.checkout());
        let dependencies = if must_own { Dependencies::Own } else { Dependencies::Shared };
        Ok((dependencies, if uv_must_build { Uv::Installs } else { contents.uv(dependencies) }))
    }

    /// Whether `uv run` builds compiled or installed packages of the project, as it must again in a copy.
    fn uv_builds_the_project(&self, contents: &CopyContents) -> bool {
        let (workspace, ignored) = (self.setup.workspace, &contents.ignored);
        let is_compiled =
            |path: &TreePath| toolchains::has_extension(path.as_path(), toolchains::COMPILED);
        let installed = || {
            let folders = &ignored.dependency_folders;
            python::installed_builds(workspace.top_level(), folders, workspace.checkout())
        };
        *self.stock.uv_builds_the_project.get_or_init(|| {
            self.setup.plan.nodes.values().any(|node| node.positive.contains("uv run"))
                && (ignored.builds.iter().any(is_compiled) || !installed().is_empty())
        })
    }

    /// Has later copies bring their own dependencies.
    pub(super) fn stop_sharing(&self) {
        self.stock.writes_dependencies.store(true, Ordering::Relaxed);
    }

    pub(super) fn take_copy(
        &self,
        dependencies: Dependencies,
        lifetime: Lifetime,
    ) -> Result<ProjectCopy> {
        let mut idle = self.stock.idle.lock().unwrap_or_else(PoisonError::into_inner);
        let fitting = idle.iter().position(|copy| copy.dependencies == dependencies);
        if let (Some(at), Lifetime::Kept) = (fitting, lifetime) {
            return Ok(idle.swap_remove(at));
        }
        drop(idle);
        let lifetime = if self.setup.trusts_store { lifetime } else { Lifetime::Single };
        let copy = ProjectCopy::take(self.contents()?, dependencies, lifetime)?;
        if let Some(cache) = self.heads_bytecode() {
            copy.borrow_bytecode(&cache, self.contents()?);
        }
        Ok(copy)
    }

    pub(super) fn put_back(&self, copy: Option<ProjectCopy>) {
        self.stock.idle.lock().unwrap_or_else(PoisonError::into_inner).extend(copy);
    }

    /// The files that `break` commands have edited so far.
    pub(super) fn edited_by_commands(&self) -> MutexGuard<'_, BTreeSet<TreePath>> {
        self.stock.edited.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
