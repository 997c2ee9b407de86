//! Whether an older commit failed for lack of a dependency that its own run had to fetch.

use std::sync::LazyLock;

use regex::Regex;

use crate::error::Result;
use crate::proof::NodeReport;
use crate::workspace::{Commit, Scan, TreePath, Workspace};

/// The manifests of the tools that fetch their own.
#[rustfmt::skip]
const FETCHED_BY_THE_RUN: &[&str] = &[
    "Cargo.toml", "Cargo.lock", "go.mod", "go.sum", "uv.lock", "pyproject.toml", "deno.json", "deno.lock",
    "pom.xml", "build.gradle", "build.gradle.kts", "libs.versions.toml", "packages.lock.json",
];

/// How cargo, Go, uv, Maven, Gradle and NuGet say that they could not get a dependency.
static FETCH_ERROR: LazyLock<Regex> = LazyLock::new(|| {
    let forms = [
        "failed to (?:download|fetch|get `|select a version|load source)|no matching package",
        "module lookup disabled|dial tcp|unrecognized import path|go: download .* for ",
        "no solution found|network connectivity is disabled|no interpreter found",
        "could not (?:resolve|transfer)|in offline mode|error NU1[0-9]{3}",
    ];
    Regex::new(&format!("(?i){}", forms.join("|"))).expect("the forms are valid")
});

/// Those of [`FETCHED_BY_THE_RUN`] in which `commit` differs from the working files.
pub(super) fn fetched_by_the_run(
    workspace: &Workspace,
    scan: &Scan,
    commit: &Commit,
) -> Result<Vec<TreePath>> {
    let is_one =
        |path: &TreePath| FETCHED_BY_THE_RUN.iter().any(|name| path.as_path().ends_with(name));
    let changes = workspace.changes_among(&scan.tree, commit, is_one)?;
    Ok(changes.into_iter().map(|change| change.path).collect())
}

/// Whether the node's command said that it could not get a dependency.
pub(super) fn could_not_fetch(node: &NodeReport) -> bool {
    node.blamed().is_some_and(|command| FETCH_ERROR.is_match(&command.output.result))
}
