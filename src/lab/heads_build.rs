//! Notices when a copy runs a build of the head, such as a listed `dist`, in place of its own sources.

use std::path::Path;
use std::time::SystemTime;

use super::copy::CopyContents;
use super::{Caveat, Variant, python, toolchains};
use crate::workspace::TreePath;

/// What a trial can reach that may have been built from the head's sources. Its paths start at the top level.
pub(super) struct BuildProducts {
    /// Ignored files of the copy, each with the time that it has there.
    brought: Vec<(TreePath, Option<SystemTime>)>,
    /// The project's own packages that are installed as a build, and not as a path to their sources.
    installed: Vec<TreePath>,
    /// The sources in which the copy differs, each with the time of its edit.
    sources: Vec<(TreePath, Option<SystemTime>)>,
}

impl BuildProducts {
    pub(super) fn of(
        contents: &CopyContents,
        variant: &Variant,
        [original, copy]: [&Path; 2],
        differing: &[TreePath],
    ) -> Self {
        let sources = differing.iter().filter(|path| toolchains::may_be_a_source(path.as_path()));
        let sources: Vec<_> =
            sources.map(|path| (path.clone(), modified(original, path))).collect();
        let ignored = &contents.ignored;
        let mut brought: Vec<_> = ignored.listed_products.iter().collect();
        let mut installed = Vec::new();
        if !variant.has_the_heads_build() {
            brought.extend(&ignored.possible_products);
            installed = python::installed_builds(copy, &ignored.dependency_folders, original);
        }
        let first_edit = sources.iter().map(|(_, edited)| *edited).min();
        brought.retain(|path| first_edit.is_some_and(|edit| edit <= modified(original, path)));
        let brought = brought.into_iter().map(|path| (path.clone(), modified(copy, path)));
        Self { brought: brought.collect(), installed, sources }
    }

    pub(super) fn files(&self) -> impl Iterator<Item = &TreePath> {
        self.brought.iter().map(|(path, _)| path)
    }

    /// After the trial. `unread` is sorted, and has the sources and [`Self::files`] that it never read.
    pub(super) fn caveat(
        self,
        [original, copy]: [&Path; 2],
        unread: &[TreePath],
    ) -> Option<Caveat> {
        let is_unread = |path: &TreePath| unread.binary_search(path).is_ok();
        let Self { mut brought, mut installed, mut sources } = self;
        brought.retain(|(path, time)| !is_unread(path) && modified(copy, path) == *time);
        // A setup may have installed the copy's own build since.
        installed.retain(|path| python::is_a_build_of(&copy.join(path), original));
        let products: Vec<_> = brought.into_iter().map(|(path, _)| path).chain(installed).collect();
        let built_at = products.iter().filter_map(|path| modified(original, path)).max()?;

        sources.retain(|(path, edited)| is_unread(path) && *edited <= Some(built_at));
        let sources: Vec<_> = sources.into_iter().map(|(path, _)| path).collect();
        (!sources.is_empty()).then_some(Caveat::HeadsBuild { products, sources })
    }
}

fn modified(folder: &Path, path: &TreePath) -> Option<SystemTime> {
    folder.join(path).symlink_metadata().and_then(|status| status.modified()).ok()
}
