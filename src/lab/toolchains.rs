//! What the lab knows of build tools: which files they write, and where.

use std::ffi::OsStr;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use crate::conventions::is_documentation;
use crate::process::Environment;
use crate::read;
use crate::workspace::TreePath;

#[rustfmt::skip]
const BUILD_FOLDERS: &[&str] = &[
    "dist", "build", "_build", "out", ".output", "target", "lib", "bin", "obj", "gen", "generated",
];
pub(super) const CODE: &[&str] = &["js", "mjs", "cjs", "py", "sh", "map", "mo"];
pub(super) const COMPILED: &[&str] =
    &["so", "pyd", "dylib", "node", "wasm", "jar", "class", "dll", "a", "o"];
#[rustfmt::skip]
pub(super) const COMPILED_FROM: &[&str] = &[
    "c", "cc", "cpp", "cxx", "h", "hpp", "cu", "pyx", "pxd", "f", "f90", "rs", "go", "zig", "java", "kt", "cs",
];
/// Prose and settings, from which no code is built.
const INERT_EXTENSIONS: &[&str] =
    &["md", "rst", "adoc", "yml", "yaml", "toml", "lock", "cfg", "ini"];
/// Secrets and local state, which no build writes.
const LOCAL_EXTENSIONS: &[&str] = &["env", "pem", "key", "crt", "db", "sqlite", "sqlite3"];

pub(super) fn is_a_build_folder(path: &Path) -> bool {
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    BUILD_FOLDERS.contains(&&*name) || name.starts_with("cmake-build")
}

/// Whether the ignored file at `path` below `folder` looks like code that a build wrote.
pub(super) fn looks_built(folder: &Path, path: &TreePath) -> bool {
    let path = path.as_path();
    let is_program =
        || folder.join(path).metadata().is_ok_and(|it| it.permissions().mode() & 0o100 != 0);
    !holds_a_version(path)
        && (path.ancestors().skip(1).any(is_a_build_folder)
            || has_extension(path, COMPILED)
            || has_extension(path, CODE)
            || is_program())
}

/// Whether a generator may have written the ignored file at `path`. `.env` and `dev.db` are no such files.
pub(super) fn may_be_generated(path: &TreePath) -> bool {
    let is_metadata =
        path.as_path().iter().any(|name| name.as_encoded_bytes().ends_with(b".egg-info"));
    let path = path.as_path();
    may_be_a_source(path)
        && !is_metadata
        && !holds_a_version(path)
        && !has_extension(path, LOCAL_EXTENSIONS)
        && !has_extension(path, COMPILED)
}

fn holds_a_version(path: &Path) -> bool {
    path.file_stem().is_some_and(|stem| stem.to_string_lossy().contains("version"))
}

/// Whether a change of `path` is one that code may be built from, or that may alter what code does.
pub(super) fn may_be_a_source(path: &Path) -> bool {
    let is_hidden = |name: &OsStr| name.as_encoded_bytes().starts_with(b".");
    !has_extension(path, INERT_EXTENSIONS)
        && !path.iter().any(is_hidden)
        && !is_documentation(&path.to_string_lossy())
}

pub(super) fn has_extension(path: &Path, extensions: &[&str]) -> bool {
    path.extension().is_some_and(|found| extensions.iter().any(|it| found == *it))
}

/// Keeps cargo's builds in the copy at `top_level`. `cwd` is the node's.
pub(super) fn keep_builds_apart(env: &mut Environment, top_level: &Path, cwd: &Path) {
    // With one build folder for two source trees, cargo runs the other tree's binaries. This setting
    // outranks every other way to name that folder, and its value is cargo's default.
    env.set("CARGO_BUILD_BUILD_DIR", "{workspace-root}/target");
    // The finished programs go to the target folder, and an older cargo has only that one.
    if cargo_target(env, cwd).is_some_and(|target| !target.starts_with(top_level)) {
        env.set("CARGO_TARGET_DIR", cwd.join("target"));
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
