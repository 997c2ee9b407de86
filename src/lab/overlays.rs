//! Puts a copy at the root's own path, for the commands that run in it.
//!
//! An editable install or an absolute path then leads to the copy's code, and nothing that the
//! commands write reaches the root. They still start in the copy's own folder, because a daemon
//! such as Docker's would resolve the root's path to the head.

use std::collections::BTreeSet;
use std::io;
use std::path::{Path, PathBuf};

use super::{bytecode, python};
use crate::process::{Environment, Overlay};
use crate::workspace::{TempFolder, TreePath, keep_outermost};

/// For one trial. What its commands write through them goes with this.
pub(super) struct Overlays {
    pub(super) mounts: Vec<Overlay>,
    folders: Vec<TempFolder>,
}

impl Overlays {
    /// `differing` has the files, from the top level, in which the copy at `top_level` is not as the head.
    /// The copy's links below the `shared` paths lead to the checkout, which must stay in sight there.
    pub(super) fn prepare(
        top_level: &Path,
        original: &Path,
        differing: &[TreePath],
        shared: &[TreePath],
        env: &Environment,
    ) -> io::Result<Self> {
        let folder = TempFolder::new().map_err(io::Error::other)?;
        let project = Overlay::prepare(folder.path().join("project"), original, Some(top_level))?;
        let mut hidden: Vec<_> =
            only_the_heads(top_level, original, differing).into_iter().collect();
        hidden.retain(|path| !shared.iter().any(|it| it.as_path().starts_with(path)));
        keep_outermost(&mut hidden);
        hidden.iter().try_for_each(|path| project.hide(path))?;
        shared.iter().try_for_each(|path| project.uncover(path.as_path()))?;

        let mut mounts = vec![project];
        let is_apart = |it: &PathBuf| !it.starts_with(original) && !original.starts_with(it);
        for environment in python::environments_on_path(env).into_iter().filter(is_apart) {
            mounts.push(Overlay::prepare(
                folder.path().join(mounts.len().to_string()),
                &environment,
                None,
            )?);
        }
        Ok(Self { mounts, folders: vec![folder] })
    }

    /// Mounts `others` first. They cover the Python environments too, so only the project's overlay stays.
    pub(super) fn put_behind(&mut self, others: Self) {
        self.mounts.truncate(1);
        self.mounts.splice(..0, others.mounts);
        self.folders.extend(others.folders);
    }
}

/// What must not show through: the head's new files and folders, and its bytecode of changed ones.
fn only_the_heads(top_level: &Path, original: &Path, differing: &[TreePath]) -> BTreeSet<PathBuf> {
    let lacks = |path: &&Path| top_level.join(path).symlink_metadata().is_err();
    let mut hidden = BTreeSet::new();
    for file in differing {
        hidden.extend(file.as_path().ancestors().take_while(lacks).last().map(Path::to_owned));
        let compiled = bytecode::beside(&original.join(file));
        hidden.extend(
            compiled.iter().filter_map(|path| Some(path.strip_prefix(original).ok()?.to_owned())),
        );
    }
    hidden
}
