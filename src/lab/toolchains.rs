//! What the lab knows of build tools: which of their folders are safe to keep, and which are shared.

use std::ffi::OsStr;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use crate::conventions::is_documentation;
use crate::process::Environment;
use crate::read;

/// Installed code, and caches whose tools notice by themselves that a source has changed.
#[rustfmt::skip]
const LASTING_FOLDERS: &[&str] = &[
    "node_modules", ".yarn", ".pnpm-store", "vendor", "target", ".gradle",
    ".venv", ".tox", ".nox", ".pixi", ".direnv", "site-packages", "__pycache__",
];

/// Ignored paths on which no test depends, by the end of their names.
#[rustfmt::skip]
const CLUTTER: &[&str] = &[
    ".proofgate", ".idea", ".vscode", ".DS_Store", ".log", ".pyc", ".egg-info", ".swp",
    ".cache", "_cache", ".hypothesis", ".coverage", "coverage", "htmlcov", ".nyc_output",
];

const BUILD_FOLDERS: &[&str] =
    &["dist", "build", "_build", "out", "lib", "bin", "gen", "generated"];
const NATIVE_EXTENSIONS: &[&str] = &["so", "pyd", "dylib", "node"];
const CODE_EXTENSIONS: &[&str] =
    &["js", "mjs", "cjs", "py", "sh", "wasm", "jar", "class", "dll", "a", "o", "mo"];
/// Prose and settings, from which no code is built.
const INERT_EXTENSIONS: &[&str] =
    &["md", "rst", "adoc", "yml", "yaml", "toml", "lock", "cfg", "ini"];

/// Whether what one trial leaves in `folder` may stay for the next.
pub(super) fn outlasts_a_trial(folder: &Path) -> bool {
    let name = folder.file_name().and_then(OsStr::to_str).unwrap_or_default();
    LASTING_FOLDERS.contains(&name) || name.contains("env") && is_python_environment(folder)
}

/// The lasting folders that do not belong to one version of the sources.
pub(super) fn dependency_folders() -> impl Iterator<Item = &'static str> {
    LASTING_FOLDERS.iter().copied().filter(|name| *name != "__pycache__")
}

/// Whether the ignored `path` may be something that tests look for, such as a compiled module.
pub(super) fn may_be_a_product(path: &Path) -> bool {
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    !outlasts_a_trial(path)
        && !CLUTTER.iter().any(|end| name.ends_with(end))
        && !path.join(".git").exists()
}

/// Whether the ignored file at `path` below `folder` looks like code that a build wrote.
pub(super) fn looks_built(folder: &Path, path: &Path) -> bool {
    let is_program =
        || folder.join(path).metadata().is_ok_and(|it| it.permissions().mode() & 0o100 != 0);
    let is_version =
        path.file_stem().is_some_and(|stem| stem.to_string_lossy().contains("version"));
    let in_build_folder =
        path.parent().into_iter().flatten().any(|name| BUILD_FOLDERS.iter().any(|it| name == *it));
    !is_version
        && (in_build_folder
            || is_native_module(path)
            || has_extension(path, CODE_EXTENSIONS)
            || is_program())
}

pub(super) fn is_native_module(path: &Path) -> bool {
    has_extension(path, NATIVE_EXTENSIONS)
}

/// Whether a change of `path` is one that code may be built from, or that may alter what code does.
pub(super) fn may_be_a_source(path: &Path) -> bool {
    let is_hidden = |name: &OsStr| name.as_encoded_bytes().starts_with(b".");
    !has_extension(path, INERT_EXTENSIONS)
        && !path.iter().any(is_hidden)
        && !is_documentation(&path.to_string_lossy())
}

fn has_extension(path: &Path, extensions: &[&str]) -> bool {
    path.extension().is_some_and(|found| extensions.iter().any(|it| found == *it))
}

fn is_python_environment(folder: &Path) -> bool {
    folder.join("pyvenv.cfg").is_file() || folder.join("conda-meta").is_dir()
}

/// The Python environments on PATH. `pip install .` in a copy would put the copy's code in them.
pub(super) fn python_environments(env: &Environment) -> Vec<PathBuf> {
    let folders =
        std::env::split_paths(env.get("PATH").unwrap_or_default()).filter(|it| it.is_absolute());
    let environments = folders.filter_map(|bin| bin.parent()?.canonicalize().ok());
    let mut environments: Vec<_> =
        environments.filter(|folder| is_python_environment(folder)).collect();
    environments.sort();
    environments.dedup_by(|inner, outer| inner.starts_with(outer));
    environments
}

/// Moves into the copy at `top_level` what tools would share between it and `original`. `cwd` is the node's.
pub(super) fn keep_builds_apart(
    env: &mut Environment,
    original: &Path,
    top_level: &Path,
    cwd: &Path,
) {
    // With one build folder for two source trees, cargo runs the other tree's binaries. This setting
    // outranks every other way to name that folder, and its value is cargo's default.
    env.set("CARGO_BUILD_BUILD_DIR", "{workspace-root}/target");
    // The finished programs go to the target folder, and an older cargo has only that one.
    if cargo_target(env, cwd).is_some_and(|target| !target.starts_with(top_level)) {
        env.set("CARGO_TARGET_DIR", cwd.join("target"));
    }
    let original_cwd = original.join(cwd.strip_prefix(top_level).unwrap_or(cwd));
    let uv_environment = Path::new(env.get("UV_PROJECT_ENVIRONMENT").unwrap_or(".venv".as_ref()));
    if original_cwd.join("uv.lock").exists() && !cwd.join("uv.lock").exists() {
        // uv cannot make an environment for files from before the lock file, so they borrow one.
        env.set("UV_PROJECT_ENVIRONMENT", original_cwd.join(uv_environment));
        env.set("UV_NO_SYNC", "1");
    } else if !cwd.join(uv_environment).starts_with(top_level) {
        env.set("UV_PROJECT_ENVIRONMENT", cwd.join(".venv"));
    }
}

/// The target folder that cargo's variables or settings name for a build in `cwd`.
fn cargo_target(env: &Environment, cwd: &Path) -> Option<PathBuf> {
    if let Some(named) = env.get("CARGO_TARGET_DIR").or(env.get("CARGO_BUILD_TARGET_DIR")) {
        return Some(cwd.join(named));
    }
    let home = env
        .get("CARGO_HOME")
        .map(PathBuf::from)
        .or_else(|| Some(Path::new(env.get("HOME")?).join(".cargo")));
    let named_in = |file: PathBuf| {
        let settings: toml::Table = read::text(&file, 1 << 20).ok()?.parse().ok()?;
        Some(file.parent()?.with_file_name(settings.get("build")?.get("target-dir")?.as_str()?))
    };
    let folders = cwd.ancestors().map(|folder| folder.join(".cargo")).chain(home);
    folders
        .flat_map(|folder| ["config", "config.toml"].map(|name| folder.join(name)))
        .find_map(named_in)
}
