//! Where a project keeps its `.env` files.

use std::path::PathBuf;

use super::{Scan, Workspace};
use crate::process::env_files;

impl Workspace {
    /// Has the secrets masked of those in the root, and above it as far as the top level.
    /// Some commands scan nothing.
    pub(crate) fn learn_nearest_secrets(&self) {
        let folders = self.root.ancestors().take_while(|it| it.starts_with(self.top_level()));
        let entries = folders.flat_map(|folder| folder.read_dir().into_iter().flatten().flatten());
        env_files::learn(entries.map(|it| it.path()).filter(|path| env_files::is_env_file(path)));
    }

    /// Those among the ignored files, and the `.env` of an ignored folder such as `secrets/`.
    pub(crate) fn ignored_env_files(&self, scan: &Scan) -> Vec<PathBuf> {
        let candidates = scan.ignored.iter().map(|path| self.root.join(path));
        let candidates = candidates
            .map(|path| if env_files::is_env_file(&path) { path } else { path.join(".env") });
        candidates.filter(|path| path.is_file()).collect()
    }

    /// Has the secrets in all the `.env` files of `scan` masked from here on.
    pub(super) fn learn_secrets(&self, scan: &Scan) {
        let listed = scan.tree.entries().iter().map(|entry| entry.path.as_path());
        let listed = listed.filter(|path| env_files::is_env_file(path));
        env_files::learn(listed.map(|path| self.root.join(path)));
        env_files::learn(self.ignored_env_files(scan));
    }
}
