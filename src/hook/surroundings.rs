//! What the tests load from outside the tree: ignored `.env` files, and installed packages.
//!
//! A copy of the baseline gets the present ones, so it cannot show what an edit of them broke.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use crate::digest::Digest;
use crate::process::env_files;
use crate::read;
use crate::workspace::{Scan, Workspace};

/// The files in which npm, pnpm and Yarn list what a `node_modules` holds.
const NODE_LISTS: [&str; 4] =
    [".package-lock.json", ".pnpm/lock.yaml", ".yarn-integrity", ".yarn-state.yml"];

/// By path from the root. A Python package has no digest, since its name holds its version.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub(super) struct Surroundings(BTreeMap<String, Option<Digest>>);

impl Surroundings {
    pub(super) fn of(workspace: &Workspace, scan: &Scan) -> Self {
        let root = workspace.root();
        let mut files = workspace.ignored_env_files(scan);
        let mut environments = active_python_environments();
        for path in scan.ignored.iter().map(|path| root.join(path)) {
            if path.ends_with("node_modules") {
                files.extend(NODE_LISTS.map(|list| path.join(list)));
            } else if is_python_environment(&path) {
                environments.push(path);
            }
        }
        let name = |path: &Path| path.strip_prefix(root).unwrap_or(path).display().to_string();
        let files = files.iter().filter_map(|it| Some((name(it), Some(read::digest(it).ok()?))));
        let packages = environments.iter().flat_map(|it| python_packages(it));
        Self(files.chain(packages.map(|package| (name(&package), None))).collect())
    }

    /// What was edited, replaced or removed since `earlier`, and the new `.env` files.
    ///
    /// A package that was only added is none of these: in a fresh clone, `uv run` adds them all.
    pub(super) fn changed_since(&self, earlier: &Self) -> Vec<String> {
        let lost = earlier.0.iter().filter(|(path, digest)| self.0.get(*path) != Some(digest));
        let added = self.0.keys().filter(|path| !earlier.0.contains_key(*path));
        let added = added.filter(|path| env_files::is_env_file(Path::new(path)));
        lost.map(|(path, _)| path).chain(added).cloned().collect()
    }
}

/// Whether `path` is what [`Surroundings::changed_since`] names for a package, and no `.env` file.
pub(super) fn is_a_package(path: &str) -> bool {
    !env_files::is_env_file(Path::new(path))
}

fn is_python_environment(folder: &Path) -> bool {
    folder.join("pyvenv.cfg").is_file()
}

/// Those that the hook's variables lead to, which may lie outside the root.
fn active_python_environments() -> Vec<PathBuf> {
    let path = std::env::var_os("PATH").unwrap_or_default();
    let on_path = std::env::split_paths(&path).filter_map(|bin| Some(bin.parent()?.to_owned()));
    let named = ["VIRTUAL_ENV", "CONDA_PREFIX"].into_iter().filter_map(std::env::var_os);
    on_path.filter(|it| is_python_environment(it)).chain(named.map(PathBuf::from)).collect()
}

/// Such as `.venv/lib/python3.12/site-packages/rates-1.0.dist-info`.
fn python_packages(environment: &Path) -> impl Iterator<Item = PathBuf> + use<> {
    let inside = |folder: PathBuf| folder.read_dir().into_iter().flatten().flatten();
    let versions = inside(environment.join("lib"))
        .filter(|entry| entry.file_name().as_encoded_bytes().starts_with(b"python"));
    let installed = versions.flat_map(move |version| inside(version.path().join("site-packages")));
    installed.map(|it| it.path()).filter(|it| it.extension().is_some_and(|end| end == "dist-info"))
}
