//! Whether the installed dependencies are those that an older commit asks for.

use std::sync::LazyLock;

use regex::Regex;

use crate::digest::Digest;
use crate::error::Result;
use crate::plan::{Plan, Protect, parse_settings};
use crate::proof::NodeReport;
use crate::read;
use crate::workspace::{Commit, Git, Scan, Tree, TreePath, Workspace};

/// Where dependencies are named that must be installed beforehand. Cargo, Go, uv, Maven and their
/// like fetch their own as they run.
static DECLARATIONS: LazyLock<Protect> = LazyLock::new(|| {
    let places = [
        "**/package.json#dependencies",
        "**/package.json#devDependencies",
        "**/{package-lock.json,pnpm-lock.yaml,yarn.lock,bun.lock}",
        "**/pyproject.toml#project.dependencies",
        "**/pyproject.toml#project.optional-dependencies",
        "**/pyproject.toml#dependency-groups",
        "**/{*requirements*.txt,requirements/*.txt,poetry.lock,Pipfile.lock}",
        "**/{Gemfile,Gemfile.lock,composer.lock}",
        "**/composer.json#require",
        "**/composer.json#require-dev",
    ];
    Protect::try_from(places.map(str::to_owned).to_vec()).expect("the patterns are fixed")
});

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

/// Words in the paths of manifests that the tests do not need, such as `requirements-docs.txt`.
const ASIDE: [&str; 7] = ["doc", "docs", "example", "examples", "bench", "benchmark", "benchmarks"];

#[derive(Default)]
pub(super) struct DependencyFit {
    /// The commit asks for other dependencies than the working files do.
    pub(super) names_others: bool,
    /// The manifests whose dependencies were not installed for it.
    pub(super) unfit: Vec<TreePath>,
    /// The manifests that ask for other dependencies which the run must fetch itself.
    pub(super) fetched: Vec<TreePath>,
    /// How `[scratch] install` failed.
    pub(super) failed_install: Option<String>,
}

fn declares_dependencies(path: &TreePath) -> bool {
    DECLARATIONS.files.matches(path)
        && !path.to_string().split(['/', '-', '_', '.']).any(|word| ASIDE.contains(&word))
}

/// The files in which `commit` names other dependencies than the working files do.
pub(super) fn differing(
    workspace: &Workspace,
    git: &Git,
    scan: &Scan,
    commit: &Commit,
) -> Result<Vec<TreePath>> {
    let mut differing = Vec::new();
    for change in workspace.changes_among(&scan.tree, commit, declares_dependencies)? {
        let path = change.path;
        let Some(then) = git.show(commit, &path).ok().flatten() else { continue };
        let now = read::bytes(&workspace.root().join(&path), crate::plan::MAX_BYTES);
        let declared = |bytes: &[u8]| {
            let settings = parse_settings(&path, bytes)?;
            let value =
                |key: &str| settings.pointer(&format!("/{}", key.replace('.', "/"))).cloned();
            Some(DECLARATIONS.keys_of(&path)?.into_iter().map(value).collect::<Vec<_>>())
        };
        if declared(&then).is_none_or(|then| Some(then) != declared(&now.unwrap_or_default())) {
            differing.push(path);
        }
    }
    Ok(differing)
}

pub(super) fn is_fetched_by_the_run(path: &TreePath) -> bool {
    FETCHED_BY_THE_RUN.iter().any(|name| path.as_path().ends_with(name))
}

/// Whether the node's command said that it could not get a dependency.
pub(super) fn could_not_fetch(node: &NodeReport) -> bool {
    node.blamed().is_some_and(|command| FETCH_ERROR.is_match(&command.output.result))
}

/// The digest of the files of `tree` that call for `[scratch] install`.
pub(super) fn manifests(plan: &Plan, tree: &Tree) -> Digest {
    let install = plan.scratch.install.as_ref();
    tree.without(|path| install.is_none_or(|install| !install.when.matches(path))).digest()
}
