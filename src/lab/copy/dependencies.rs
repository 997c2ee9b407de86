//! Installed dependencies in a copy: links to the checkout's packages, or files of its own.
//!
//! Either way, what leads to the project's own code must lead into the copy: a workspace's links in
//! `node_modules`, an editable install's path, and the first line of a script.

use std::fs;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::PermissionsExt;
use std::path::{Component, Path, PathBuf};

use super::Dependencies;
use super::sync::{Files, Stamp, Wanted};
use crate::process::interrupt;
use crate::read;
use crate::workspace::{TreePath, mentions_of};

/// Folders that an install fills, beside Python's environments.
const INSTALLED: [&str; 5] = ["node_modules", "vendor", ".yarn", ".tox", ".nox"];
/// What tools keep among the packages. It may hold the head's code, or say that the head's build is there.
const CACHES: [&str; 8] =
    ["__pycache__", ".cache", ".tmp", ".vite", ".vite-temp", ".vitest", ".vitest-cache", ".lock"];
/// The longest script or path file that is searched for the checkout's path.
const MAX_SCRIPT: u64 = 256 << 10;

pub(in crate::lab) fn is_python_environment(folder: &Path) -> bool {
    folder.join("pyvenv.cfg").is_file()
}

/// The `site-packages` folders of the Python that is installed at `prefix`.
pub(in crate::lab) fn site_packages(prefix: &Path) -> Vec<PathBuf> {
    let versions = prefix.join("lib").read_dir().into_iter().flatten().flatten();
    let pythons = versions.filter(|entry| entry.file_name().as_bytes().starts_with(b"py"));
    pythons.map(|entry| entry.path().join("site-packages")).filter(|it| it.is_dir()).collect()
}

pub(super) fn holds_installs(folder: &Path) -> bool {
    INSTALLED.iter().any(|name| folder.ends_with(name)) || is_python_environment(folder)
}

/// Whether its packages work through links. PHP's do not: they find the project from their real path.
pub(super) fn can_be_shared(folder: &Path) -> bool {
    folder.ends_with("node_modules") || is_python_environment(folder)
}

/// What the copy has in place of the checkout's `folder`.
pub(super) fn files(top_level: &Path, folder: &TreePath, mode: Dependencies) -> Files {
    let links = mode == Dependencies::Shared && can_be_shared(&top_level.join(folder));
    let (mut files, mut pending) = (Files::new(), vec![folder.clone()]);
    while let Some(current) = pending.pop().filter(|_| interrupt::check().is_ok()) {
        for entry in fs::read_dir(top_level.join(&current)).into_iter().flatten().flatten() {
            let name = entry.file_name();
            let Some(path) = TreePath::parse(current.as_path().join(&name)) else { continue };
            let Ok(kind) = entry.file_type() else { continue };
            let within = path.as_path().strip_prefix(folder).unwrap_or(path.as_path());
            let is_a_package_file = !holds_packages(within.parent().unwrap_or(within));
            if name == "__pycache__" || !is_a_package_file && CACHES.iter().any(|it| name == *it) {
                continue;
            }
            let wanted = if kind.is_symlink() {
                ignored_link(top_level, &path, folder)
            } else if kind.is_dir() && (!links || holds_packages(within)) {
                pending.push(path);
                continue;
            } else if let Some(script) = script_to_redirect(top_level, &path, is_a_package_file) {
                Some(script)
            } else if links {
                Some(Wanted::Link(entry.path()))
            } else {
                entry.metadata().ok().map(|status| Wanted::Ignored(Stamp::of(&status)))
            };
            files.extend(wanted.map(|wanted| (path, wanted)));
        }
        files.push((current, Wanted::Folder));
    }
    files
}

/// Whether the folder at this path within `node_modules` or an environment lists packages or programs.
fn holds_packages(within: &Path) -> bool {
    let names: Vec<_> = within.iter().map(OsStrExt::as_bytes).collect();
    matches!(
        names[..],
        [] | [b".bin" | b"bin" | b"lib"]
            | [[b'@', ..]]
            | [b"lib", [b'p', b'y', ..]]
            | [b"lib", [b'p', b'y', ..], b"site-packages"]
    )
}

/// A program's script, a `.pth` file or an editable install's finder. Node's have no path of the checkout
/// but may find their package from their own place, so each script is copied.
fn script_to_redirect(top_level: &Path, path: &TreePath, in_a_package: bool) -> Option<Wanted> {
    let name = path.as_path().file_name()?.to_string_lossy();
    let in_bin =
        path.as_path().parent().is_some_and(|it| it.ends_with("bin") || it.ends_with(".bin"));
    let names_a_place = name.ends_with(".pth")
        || name.ends_with(".egg-link")
        || name.starts_with('_') && name.ends_with(".py")
        || name == "pyvenv.cfg";
    if in_a_package || !in_bin && !names_a_place {
        return None;
    }
    let file = top_level.join(path);
    let status = file.metadata().ok().filter(|status| status.len() <= MAX_SCRIPT)?;
    let text = read::bytes(&file, MAX_SCRIPT).ok().filter(|text| !text.contains(&0))?;
    Some(Wanted::Redirected { text, is_executable: status.permissions().mode() & 0o100 != 0 })
}

/// The checkout's link at `path` below the ignored `folder`, leading to the copy's side of what it leads to.
pub(super) fn ignored_link(top_level: &Path, path: &TreePath, folder: &TreePath) -> Option<Wanted> {
    let link = top_level.join(path);
    let (target, mut place) = (link.read_link().ok()?, link.parent()?.canonicalize().ok()?);
    for step in target.components() {
        match step {
            Component::ParentDir => drop(place.pop()),
            step => place.push(step),
        }
    }
    // `node_modules` may itself be a link to a folder elsewhere.
    let real_folder = top_level.join(folder).canonicalize().ok().filter(|_| path != folder);
    let in_the_folder =
        real_folder.and_then(|it| Some(folder.as_path().join(place.strip_prefix(it).ok()?)));
    let inside = in_the_folder.or_else(|| Some(place.strip_prefix(top_level).ok()?.to_owned()));
    Some(Wanted::Link(inside.map_or(place, |inside| relative_link(path, &inside))))
}

/// The target for a link at `path` that leads to `to`. Both start at the top level.
pub(super) fn relative_link(path: &TreePath, to: &Path) -> PathBuf {
    let folder = path.as_path().parent().unwrap_or(Path::new(""));
    let common = folder.iter().zip(to).take_while(|(a, b)| a == b).count();
    let up = folder.iter().skip(common).map(|_| "..".as_ref());
    let target: PathBuf = up.chain(to.iter().skip(common)).collect();
    if target.as_os_str().is_empty() { ".".into() } else { target }
}

/// `text`, with the path of `copy` wherever it names `original`.
pub(super) fn redirected(text: &[u8], original: &Path, copy: &Path) -> Vec<u8> {
    let (mut result, mut done) = (Vec::new(), 0);
    for at in mentions_of(original, text) {
        result.extend([&text[done..at], copy.as_os_str().as_bytes()].concat());
        done = at + original.as_os_str().len();
    }
    result.extend(&text[done..]);
    result
}

/// The paths below `folder` that `text` names, each up to a quote or the end of its line.
pub(in crate::lab) fn paths_within(text: &[u8], folder: &Path) -> Vec<PathBuf> {
    let path_at = |at: usize| {
        let rest =
            text[at + folder.as_os_str().len()..].split(|it| b"'\"\r\n".contains(it)).next()?;
        Some(PathBuf::from(std::ffi::OsStr::from_bytes(rest.strip_prefix(b"/").unwrap_or(rest))))
    };
    mentions_of(folder, text).filter_map(path_at).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_checkouts_own_path_is_redirected() {
        let text = b"#!/app/.venv/bin/python\n/app\n'/app/src' /usr/app /apple file:///app";
        assert_eq!(
            redirected(text, Path::new("/app"), Path::new("/copy")),
            b"#!/copy/.venv/bin/python\n/copy\n'/copy/src' /usr/app /apple file:///copy"
        );
    }

    #[test]
    fn a_link_takes_the_shortest_way() {
        for (link, to, target) in [
            ("node_modules/@shop/fees", "packages/fees", "../../packages/fees"),
            (".venv/bin/python3", ".venv/bin/python", "python"),
            ("node_modules/shop", "", ".."),
            ("here", "", "."),
        ] {
            let found = relative_link(&TreePath::parse(link).unwrap(), Path::new(to));
            assert_eq!(found, Path::new(target));
        }
    }
}
