//! Finds a project's test suites, and what each needs to run where a change cannot hide in it.

mod go;
mod node;
mod python;
mod recipes;
mod rust;
mod uncovered;

use std::collections::BTreeSet;
use std::path::Path;

use super::project::ProjectFolder;
use crate::conventions::Role;
use crate::workspace::Globs;

const PYTHON_MANIFESTS: [&str; 4] = ["pyproject.toml", "setup.py", "setup.cfg", "requirements.txt"];
const OTHER_MANIFESTS: [&str; 4] = ["Cargo.toml", "go.mod", "go.work", "package.json"];

/// The test files of a `focus`. Their paths hold nothing that a shell would split or expand.
const FOCUSED_FILES: &str = "$PROOFGATE_TESTS";

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Stack {
    Rust,
    Python,
    Node,
    Go,
    Java,
    Dotnet,
    Ruby,
    Php,
    Cmake,
    Bun,
    Deno,
}

impl Stack {
    pub(super) fn name(self) -> &'static str {
        match self {
            Self::Rust => "rust",
            Self::Python => "python",
            Self::Node => "node",
            Self::Go => "go",
            Self::Java => "java",
            Self::Dotnet => "dotnet",
            Self::Ruby => "ruby",
            Self::Php => "php",
            Self::Cmake => "cmake",
            Self::Bun => "bun",
            Self::Deno => "deno",
        }
    }
}

/// One node of the plan. Its paths start at its folder.
pub(super) struct DetectedSuite {
    pub(super) stack: Stack,
    /// Empty, or ending in a slash.
    pub(super) folder: String,
    pub(super) command: String,
    /// `command` for the files in `$PROOFGATE_TESTS` alone, if it names each test the same way.
    pub(super) focus: Option<String>,
    /// Those that the project sets, and those that stop a runner from writing snapshots.
    pub(super) variables: Vec<(String, String)>,
    pub(super) keep: Vec<String>,
    pub(super) protect: Vec<String>,
    pub(super) may_change: Vec<String>,
    pub(super) copy: Vec<String>,
    /// The commands that install its dependencies in CI.
    pub(super) install: Vec<String>,
    /// The command that makes a copy's dependencies fit, when one of the `manifests` differs there.
    pub(super) reinstall: Option<String>,
    pub(super) manifests: Vec<String>,
    /// The lint and type checks that the project runs with these tests: each one's name and command.
    pub(super) checks: Vec<(String, String)>,
    /// The globs of the folders below whose projects it tests too.
    reaches: Vec<String>,
    /// What the project runs with these tests, and `command` does not.
    left_out: Vec<String>,
}

impl DetectedSuite {
    fn new(stack: Stack, project: &ProjectFolder, command: String) -> Self {
        Self {
            stack,
            folder: project.folder.clone(),
            command,
            focus: None,
            variables: Vec::new(),
            keep: Vec::new(),
            protect: Vec::new(),
            may_change: Vec::new(),
            copy: Vec::new(),
            install: Vec::new(),
            reinstall: None,
            manifests: Vec::new(),
            checks: Vec::new(),
            reaches: Vec::new(),
            left_out: Vec::new(),
        }
    }

    /// `patterns` as they are written in the plan.
    pub(super) fn below_root(&self, patterns: &[String]) -> Vec<String> {
        patterns.iter().map(|pattern| globset::escape(&self.folder) + pattern).collect()
    }

    /// `command` as it is run from the root.
    pub(super) fn in_folder(&self, command: &str) -> String {
        match self.folder.strip_suffix('/') {
            Some(folder) => format!("(cd {} && {command})", shell_word(folder)),
            None => command.to_owned(),
        }
    }
}

pub(super) fn has_manifest(folder: &Path) -> bool {
    let manifests = manifests();
    let entries = std::fs::read_dir(folder).into_iter().flatten().flatten();
    entries.map(|entry| entry.file_name()).any(|name| manifests.matches(name))
}

fn manifests() -> Globs {
    let names = PYTHON_MANIFESTS.into_iter().chain(OTHER_MANIFESTS).chain(recipes::manifests());
    Globs::try_from(names.map(str::to_owned).collect::<Vec<_>>()).expect("the patterns are fixed")
}

/// The suites at the root or, if it has none, those one or two folders down.
pub(super) fn suites(project: &ProjectFolder) -> Vec<DetectedSuite> {
    let mut suites = suites_at(project);
    if suites.is_empty() {
        for folder in project_folders(project, 2) {
            if !suites.iter().any(|suite| folder.starts_with(&suite.folder)) {
                suites.extend(suites_at(&project.subfolder(folder)));
            }
        }
    }
    // Python needs no manifest, but then its tests may be some other stack's scripts.
    if suites.is_empty() {
        suites = python::suites(project);
    }
    suites
}

/// What the project tests or checks, and `suites` do not: a phrase for each.
pub(super) fn left_out(project: &ProjectFolder, suites: &[DetectedSuite]) -> Vec<String> {
    let of_suite = |suite: &DetectedSuite| -> Vec<String> {
        let place =
            suite.folder.strip_suffix('/').map(|it| format!(" in {it}")).unwrap_or_default();
        suite.left_out.iter().map(|what| format!("{what}{place}")).collect()
    };
    distinct(suites.iter().flat_map(of_suite).chain(uncovered::find(project, suites)))
}

fn suites_at(project: &ProjectFolder) -> Vec<DetectedSuite> {
    let is_python =
        PYTHON_MANIFESTS.iter().chain(&["manage.py"]).any(|manifest| project.has(manifest));
    let python = if is_python { python::suites(project) } else { Vec::new() };
    let suites = rust::suite(project)
        .into_iter()
        .chain(python)
        .chain(node::suites(project))
        .chain(go::suite(project))
        .chain(recipes::suites(project));
    let mut suites: Vec<_> = suites.collect();
    // A Node package may have a deno.json only to be published, and its tests are then Node's.
    if suites.iter().any(|suite| matches!(suite.stack, Stack::Node | Stack::Bun)) {
        suites.retain(|suite| suite.stack != Stack::Deno);
    }
    suites
}

/// The folders with a manifest, at most `depth` down.
fn project_folders(project: &ProjectFolder, depth: usize) -> BTreeSet<&str> {
    let manifests = manifests();
    let files = project.files().filter_map(|file| file.rsplit_once('/'));
    files
        .filter(|(_, name)| manifests.matches(name) || *name == "manage.py")
        .map(|(folder, _)| folder)
        .filter(|folder| folder.matches('/').count() < depth && is_own_folder(folder))
        .collect()
}

/// Whether a project in `folder` is the repository's own, and no example or fixture.
fn is_own_folder(folder: &str) -> bool {
    // End-to-end tests are often a package of their own, with a suite to run.
    let outside_e2e = format!("/{folder}/").replace("/e2e/", "/");
    !folder.split('/').any(|part| part.starts_with('.'))
        && Role::by_folders(&outside_e2e[1..]) == Role::Product
}

/// `items` in their order, without repeats.
pub(super) fn distinct(items: impl IntoIterator<Item = String>) -> Vec<String> {
    let mut seen = BTreeSet::new();
    items.into_iter().filter(|item| seen.insert(item.clone())).collect()
}

/// Shell text that expands to the files of a `focus`, each rewritten by the sed `script`.
fn focused_files_through(script: &str) -> String {
    format!("$(printf '%s\\n' {FOCUSED_FILES} | sed '{script}')")
}

fn strings(texts: &[&str]) -> Vec<String> {
    texts.iter().map(|&text| text.to_owned()).collect()
}

/// Only a NUL cannot be quoted, and no path holds one.
pub(super) fn shell_word(text: &str) -> String {
    shlex::try_quote(text).unwrap_or_default().into_owned()
}
