//! Has Python in a copy use the head's interpreter and packages, and the copy's code.

use std::path::{Path, PathBuf};

use base64::Engine;
use sha2::Digest as _;

use super::copy::{is_python_environment, paths_within, site_packages};
use crate::process::Environment;
use crate::read;
use crate::workspace::{TreePath, keep_outermost};

const MAX_RECORD: u64 = 1 << 20;
const UV_ENVIRONMENT: &str = "UV_PROJECT_ENVIRONMENT";

/// What `uv run` may do in a copy.
#[derive(Debug, Clone, Copy)]
pub(crate) enum Uv {
    /// The copy has the checkout's environment. To bring it up to date, uv would need the network.
    UsesTheCopys,
    /// The copy has none, and may only read one that lies elsewhere.
    Borrows,
    /// It installs what it finds wanting, in an environment of the copy's own.
    Installs,
}

impl Uv {
    /// `cwd` is the node's, in the copy at `top_level`.
    pub(super) fn apply(self, env: &mut Environment, top_level: &Path, cwd: &Path) {
        // Packages would otherwise be hard links to the files of the user's own environments.
        env.set("UV_LINK_MODE", "copy");
        let named = env.get(UV_ENVIRONMENT).map(|named| cwd.join(named));
        match (self, named.filter(|folder| !folder.starts_with(top_level))) {
            (Self::Installs, Some(elsewhere)) => {
                if is_python_environment(&elsewhere) {
                    env.set("UV_PYTHON", elsewhere.join("bin/python"));
                }
                env.set(UV_ENVIRONMENT, cwd.join(".venv"));
            }
            (Self::UsesTheCopys, _) | (Self::Borrows, Some(_)) => env.set("UV_NO_SYNC", "1"),
            (Self::Installs | Self::Borrows, None) => {}
        }
    }
}

/// Poetry names a project's environment by the project's path, so it would make a new one for a copy.
pub(super) fn lend_poetrys_environment(env: &mut Environment, project: &Path) {
    if !project.join("poetry.lock").exists() || env.get("VIRTUAL_ENV").is_some() {
        return;
    }
    let hash = sha2::Sha256::digest(project.as_os_str().as_encoded_bytes());
    let mark = format!("-{}-py", &base64::engine::general_purpose::URL_SAFE.encode(hash)[..8]);
    let folders = super::confine::cache_folders(env).into_iter();
    let all = folders.filter_map(|it| it.join("pypoetry/virtualenvs").read_dir().ok()).flatten();
    let own = all.flatten().filter(|entry| entry.file_name().to_string_lossy().contains(&mark));
    if let Some(newest) = own.max_by_key(|entry| entry.metadata().and_then(|it| it.modified()).ok())
    {
        env.set("VIRTUAL_ENV", newest.path());
    }
}

/// An editable install in a Python outside the checkout leads to `original`. This puts the `copy` before it.
pub(super) fn outrank_editable_installs(env: &mut Environment, original: &Path, copy: &Path) {
    let mut folders: Vec<PathBuf> = Vec::new();
    let sites = prefixes(env).into_iter().flat_map(|prefix| site_packages(&prefix));
    for entry in sites.filter_map(|site| site.read_dir().ok()).flatten().flatten() {
        let name = entry.file_name().to_string_lossy().into_owned();
        let text = || read::text(&entry.path(), MAX_RECORD).unwrap_or_default();
        if name.ends_with(".pth") {
            folders.extend(paths_within(text().as_bytes(), original));
        } else if name.starts_with("__editable__") && name.ends_with("_finder.py") {
            // setuptools writes `MAPPING = {'shop': '/checkout/shop'}`.
            let text = text();
            let mapping = text.lines().find(|line| line.starts_with("MAPPING")).unwrap_or_default();
            let packages = paths_within(mapping.as_bytes(), original);
            folders.extend(packages.iter().filter_map(|it| it.parent()).map(Path::to_owned));
        }
    }
    folders.sort();
    folders.dedup();
    let given = env.get("PYTHONPATH").into_iter().flat_map(std::env::split_paths);
    let path = std::env::join_paths(given.chain(folders.iter().map(|folder| copy.join(folder))));
    if let (Ok(path), false) = (path, folders.is_empty()) {
        env.set("PYTHONPATH", path);
    }
}

/// Where the Pythons that a command may start are installed.
fn prefixes(env: &Environment) -> Vec<PathBuf> {
    let named = ["VIRTUAL_ENV", UV_ENVIRONMENT].into_iter().filter_map(|name| env.get(name));
    let mut prefixes: Vec<PathBuf> = named.map(PathBuf::from).collect();
    prefixes.extend(env.get("HOME").map(|home| Path::new(home).join(".local")));
    for bin in std::env::split_paths(env.get("PATH").unwrap_or_default()) {
        if bin.ends_with("shims") {
            let versions = bin.with_file_name("versions").read_dir().into_iter().flatten();
            prefixes.extend(versions.flatten().map(|version| version.path()));
        }
        prefixes.extend(bin.parent().map(Path::to_owned));
    }
    prefixes.retain(|prefix| prefix.is_absolute());
    prefixes.sort();
    prefixes.dedup();
    prefixes
}

/// The Python environments on PATH. `pip install .` in a copy would put the copy's code in them.
pub(super) fn environments_on_path(env: &Environment) -> Vec<PathBuf> {
    let folders =
        std::env::split_paths(env.get("PATH").unwrap_or_default()).filter(|it| it.is_absolute());
    let environments = folders.filter_map(|bin| bin.parent()?.canonicalize().ok());
    let is_one = |it: &PathBuf| is_python_environment(it) || it.join("conda-meta").is_dir();
    let mut environments: Vec<_> = environments.filter(is_one).collect();
    keep_outermost(&mut environments);
    environments
}

/// The records of the packages that were built from `checkout`, in those `folders` below `top_level`.
pub(super) fn installed_builds(
    top_level: &Path,
    folders: &[TreePath],
    checkout: &Path,
) -> Vec<TreePath> {
    let sites = folders.iter().flat_map(|folder| site_packages(&top_level.join(folder)));
    let entries = sites.filter_map(|site| site.read_dir().ok()).flatten().flatten();
    let records = entries.map(|entry| entry.path()).filter(|it| is_a_build_of(it, checkout));
    records.filter_map(|record| TreePath::parse(record.strip_prefix(top_level).ok()?)).collect()
}

/// Whether `record` is the `.dist-info` of `pip install .` in `checkout`, without `-e`.
pub(super) fn is_a_build_of(record: &Path, checkout: &Path) -> bool {
    let origin = || -> Option<serde_json::Value> {
        serde_json::from_slice(&read::bytes(&record.join("direct_url.json"), MAX_RECORD).ok()?).ok()
    };
    record.extension().is_some_and(|it| it == "dist-info")
        && origin().is_some_and(|origin| {
            let url = origin["url"].as_str().unwrap_or_default().replace("%20", " ");
            origin["dir_info"].is_object()
                && origin["dir_info"]["editable"] != true
                && url.strip_prefix("file://").is_some_and(|it| Path::new(it).starts_with(checkout))
        })
}
