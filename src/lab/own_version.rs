//! A release changes the project's own version in its manifest and its lock file, and no dependency.

use serde_json::Value;

use crate::digest::Digest;
use crate::workspace::TreePath;

/// pyproject.toml is not among them, since pip installs the project's version with it.
pub(super) fn is_versioned(path: &TreePath) -> bool {
    ["package.json", "package-lock.json", "uv.lock"].iter().any(|it| path.as_path().ends_with(it))
}

/// Names the `content` of the file at `path`, but for the versions of the project's own packages.
pub(super) fn fingerprint(path: &TreePath, content: &[u8]) -> Digest {
    let rest = match is_versioned(path) {
        true if path.as_path().ends_with("uv.lock") => of_uv(content),
        true => of_npm(content),
        false => None,
    };
    rest.map_or_else(|| Digest::of(content), |rest| Digest::of_json(&rest))
}

fn of_npm(content: &[u8]) -> Option<Value> {
    let mut document: Value = serde_json::from_slice(content).ok()?;
    drop_version(&mut document);
    let packages = document.get_mut("packages").and_then(Value::as_object_mut);
    for (folder, package) in packages.into_iter().flatten() {
        if !folder.contains("node_modules/") && !folder.starts_with("..") {
            drop_version(package);
        }
    }
    Some(document)
}

fn of_uv(content: &[u8]) -> Option<Value> {
    let mut document: Value = toml::from_str(str::from_utf8(content).ok()?).ok()?;
    for package in document.get_mut("package")?.as_array_mut()? {
        let folder =
            package["source"]["editable"].as_str().or(package["source"]["virtual"].as_str());
        if folder.is_some_and(|it| !it.starts_with("..")) {
            drop_version(package);
        }
    }
    Some(document)
}

fn drop_version(package: &mut Value) {
    if let Some(package) = package.as_object_mut() {
        package.remove("version");
    }
}
