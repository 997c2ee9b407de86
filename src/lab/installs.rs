//! Which dependencies a copy must install, since its manifests are not those that the head's were installed for.

use std::sync::LazyLock;

use regex::Regex;

use super::copy::{EarlierFiles, ProjectCopy};
use super::own_version::{fingerprint, is_versioned};
use crate::digest::Digest;
use crate::error::Result;
use crate::plan::{Plan, Protect, parse_settings};
use crate::read;
use crate::workspace::{TreePath, Workspace};

/// Where dependencies are named that must be installed beforehand. Cargo, Go, Maven and their
/// like fetch their own as they run.
static DECLARATIONS: LazyLock<Protect> = LazyLock::new(|| {
    let places = [
        "**/package.json#dependencies",
        "**/package.json#devDependencies",
        "**/{package-lock.json,pnpm-lock.yaml,yarn.lock,bun.lock}",
        "**/pyproject.toml#project.dependencies",
        "**/pyproject.toml#project.optional-dependencies",
        "**/pyproject.toml#dependency-groups",
        "**/{*requirements*.txt,requirements/*.txt,poetry.lock,Pipfile.lock,uv.lock}",
        "**/{Gemfile,Gemfile.lock,composer.lock}",
        "**/composer.json#require",
        "**/composer.json#require-dev",
    ];
    Protect::try_from(places.map(str::to_owned).to_vec()).expect("the patterns are fixed")
});

const MAX_LOCK_FILE: u64 = 32 << 20;

/// Words in the paths of manifests that the tests do not need, such as `requirements-docs.txt`.
const ASIDE: [&str; 7] = ["doc", "docs", "example", "examples", "bench", "benchmark", "benchmarks"];

/// The flags of `uv run` that choose packages. `uv sync` takes the same.
static UV_SELECTION: LazyLock<Regex> = LazyLock::new(|| {
    let flags =
        r"--(all-(extras|groups|packages)|no-dev|(extra|group|package|(no|only)-group)[= ][\w.-]+)";
    Regex::new(flags).expect("it is valid")
});

/// What a version of the files asks for that the head does not. Its paths start at the top level.
#[derive(Default)]
pub(super) struct DependencyNeeds {
    pub(super) installs: Vec<Install>,
    /// The manifests that name other dependencies.
    pub(super) manifests: Vec<TreePath>,
    /// Names the content that `installs` are for.
    pub(super) digest: Option<Digest>,
}

pub(super) struct Install {
    pub(super) command: String,
    /// The manifests whose dependencies it installs.
    pub(super) covers: Vec<TreePath>,
}

/// What has been done to a copy's own dependencies in this run.
#[derive(Clone)]
pub(super) struct Installed {
    /// That of the [`DependencyNeeds`].
    pub(super) digest: Option<Digest>,
    /// How an install failed. The copy then has the head's dependencies again.
    pub(super) failure: Option<String>,
}

impl DependencyNeeds {
    /// For a copy that has the `earlier` version of the `taken` files.
    pub(super) fn of(
        workspace: &Workspace,
        plan: &Plan,
        earlier: &EarlierFiles,
        taken: &[&TreePath],
    ) -> Self {
        let is_only_a_release = |path: &TreePath| {
            let now = || read::bytes(&workspace.top_level().join(path), MAX_LOCK_FILE).ok();
            let then = is_versioned(path).then(|| earlier.content(path)).flatten();
            then.is_some_and(|then| {
                now().is_some_and(|now| fingerprint(path, &now) == fingerprint(path, &then))
            })
        };
        let taken: Vec<_> = taken.iter().copied().filter(|it| !is_only_a_release(it)).collect();
        let is_declared_otherwise = |path: &TreePath| {
            let is_aside =
                path.to_string().split(['/', '-', '_', '.']).any(|it| ASIDE.contains(&it));
            DECLARATIONS.files.matches(path)
                && !is_aside
                && declares_otherwise(path, earlier.content(path), workspace)
        };
        let those = |wanted: &dyn Fn(&TreePath) -> bool| -> Vec<TreePath> {
            taken.iter().copied().filter(|path| wanted(path)).cloned().collect()
        };
        let mut installs = Vec::new();
        if let Some(install) = &plan.scratch.install {
            let covers = those(&|path| {
                workspace.name_from_root(path).is_some_and(|it| install.when.matches(it))
            });
            installs.extend(
                (!covers.is_empty()).then(|| Install { command: install.run.clone(), covers }),
            );
        }
        for lock in
            those(&|path| path.as_path().ends_with("uv.lock") && earlier.content(path).is_some())
        {
            let Some(command) = uv_install(workspace, plan, &lock) else { continue };
            let folder = lock.as_path().with_file_name("");
            let is_of_it = |path: &TreePath| {
                *path == lock
                    || path.as_path().starts_with(&folder)
                        && path.as_path().ends_with("pyproject.toml")
            };
            installs.push(Install { command, covers: those(&is_of_it) });
        }
        let covered = installs.iter().flat_map(|install| &install.covers);
        let contents: Vec<_> = covered
            .map(|path| (path, earlier.content(path).map(|it| fingerprint(path, &it))))
            .collect();
        let digest = (!contents.is_empty()).then(|| Digest::of_json(&contents));
        Self { installs, manifests: those(&is_declared_otherwise), digest }
    }

    /// Has `lay` write the files of `copy`, and `install` run each command that is due there.
    /// That one says how the command failed. Gives the manifests whose dependencies the copy lacks.
    pub(super) fn meet(
        &self,
        copy: &mut ProjectCopy,
        has_setup: bool,
        lay: impl Fn(&mut ProjectCopy) -> Result<()>,
        mut install: impl FnMut(&ProjectCopy, &str) -> Result<Option<String>>,
    ) -> Result<Vec<TreePath>> {
        copy.installed.take_if(|installed| installed.digest != self.digest);
        lay(copy)?;
        // A setup may install too, and should not have to do all of it again for each trial.
        if copy.installed.is_none() && (self.digest.is_some() || has_setup) {
            let mut failure = None;
            for Install { command, .. } in &self.installs {
                if failure.is_none() {
                    failure = install(copy, command)?;
                }
            }
            if failure.is_some() {
                // `npm ci` deletes what is there before it fails.
                lay(copy)?;
            }
            copy.installed = Some(Installed { digest: self.digest, failure });
        }
        let has_worked = copy.installed.as_ref().is_some_and(|it| it.failure.is_none());
        let is_installed = |path: &TreePath| {
            has_worked && self.installs.iter().any(|install| install.covers.contains(path))
        };
        Ok(self.manifests.iter().filter(|path| !is_installed(path)).cloned().collect())
    }
}

/// Whether another version of the file at `path`, from the root, may need an install.
pub(super) fn calls_for_an_install(plan: &Plan, path: &TreePath) -> bool {
    path.as_path().ends_with("uv.lock")
        || plan.scratch.install.iter().any(|it| it.when.matches(path))
}

fn declares_otherwise(path: &TreePath, then: Option<Vec<u8>>, workspace: &Workspace) -> bool {
    let now = read::bytes(&workspace.top_level().join(path), crate::plan::MAX_BYTES).ok();
    // Lock files and lists have no keys, and any difference counts.
    let Some(keys) = DECLARATIONS.keys_of(path) else { return true };
    let declared = |bytes: Option<Vec<u8>>| -> Vec<_> {
        let settings = bytes.and_then(|bytes| parse_settings(path, &bytes)).unwrap_or_default();
        let value = |key: &&str| settings.pointer(&format!("/{}", key.replace('.', "/"))).cloned();
        keys.iter().map(value).collect()
    };
    declared(then) != declared(now)
}

/// What `uv run` would install. The project's own packages stay, since building them needs the network.
fn uv_install(workspace: &Workspace, plan: &Plan, lock: &TreePath) -> Option<String> {
    let folder = workspace.name_from_root(lock)?.as_path().with_file_name(".");
    let mut commands = plan.nodes.values().map(|node| node.positive.as_str());
    let (_, arguments) = commands.find_map(|command| command.split_once("uv run"))?;
    let flags: String =
        UV_SELECTION.find_iter(arguments).map(|flag| format!(" {}", flag.as_str())).collect();
    let folder = shlex::try_quote(folder.to_str()?).ok()?;
    Some(format!("uv sync --project {folder} --frozen --inexact --no-install-workspace{flags}"))
}
