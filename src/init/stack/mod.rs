//! Finds a project's test suites, and what each needs to run where a change cannot hide in it.

mod go;
mod node;
mod python;
mod recipes;
mod rust;
mod tasks;
mod uncovered;

use std::collections::BTreeSet;
use std::path::Path;

use super::project::ProjectFolder;
use crate::conventions::Role;
use crate::workspace::Globs;

const PYTHON_MANIFESTS: [&str; 4] = ["pyproject.toml", "setup.py", "setup.cfg", "requirements.txt"];
const OTHER_MANIFESTS: [&str; 4] = ["Cargo.toml", "go.mod", "go.work", "package.json"];

/// The projects in these are for others to start from, and nobody has installed them.
const SAMPLE_FOLDERS: [&str; 7] =
    ["template", "templates", "sample", "samples", "demo", "demos", "playground"];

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

/// How much can be read from a run of a suite.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum RunDetail {
    /// The name of every test, as a comparison with the base needs.
    Names,
    Counts,
    ExitStatus,
}

/// One node of the plan. Its paths start at its folder.
pub(super) struct DetectedSuite {
    pub(super) stack: Stack,
    /// Empty, or ending in a slash.
    pub(super) folder: String,
    /// The package of a workspace in which `command` runs, below `folder` and in the same form.
    pub(super) member: String,
    /// What its node is named for beside its place, such as `e2e`.
    pub(super) kind: Option<&'static str>,
    pub(super) command: String,
    pub(super) shows: RunDetail,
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
    /// The one of these that has not been run in the checkout.
    pub(super) lacks: Option<String>,
    pub(super) reinstall: Option<Reinstall>,
    /// The lint and type checks that the project runs with these tests: each one's name and command.
    pub(super) checks: Vec<(String, String)>,
    /// The globs of the folders below whose projects it tests too.
    reaches: Vec<String>,
    /// The folders among those whose projects it does not test, each ending in a slash.
    leaves: Vec<String>,
    /// What the project runs with these tests, and `command` does not.
    left_out: Vec<String>,
    /// Whether it has any that can run.
    has_tests: bool,
}

/// How a copy gets the dependencies that another version of a project names.
pub(super) struct Reinstall {
    pub(super) command: String,
    /// The globs of the files that name them.
    pub(super) manifests: Vec<String>,
    /// A version without any of these files is from before the project.
    pub(super) project_files: Vec<String>,
}

impl DetectedSuite {
    fn new(stack: Stack, project: &ProjectFolder, command: String) -> Self {
        Self {
            stack,
            folder: project.folder.clone(),
            member: String::new(),
            kind: None,
            command,
            shows: RunDetail::Names,
            lacks: None,
            has_tests: true,
            focus: None,
            variables: Vec::new(),
            keep: Vec::new(),
            protect: Vec::new(),
            may_change: Vec::new(),
            copy: Vec::new(),
            install: Vec::new(),
            reinstall: None,
            checks: Vec::new(),
            reaches: Vec::new(),
            leaves: Vec::new(),
            left_out: Vec::new(),
        }
    }

    /// `patterns` as they are written in the plan.
    pub(super) fn below_root(&self, patterns: &[String]) -> Vec<String> {
        patterns.iter().map(|pattern| globset::escape(&self.folder) + pattern).collect()
    }

    /// `command` as it is run from the root.
    pub(super) fn in_folder(&self, command: &str) -> String {
        in_folder(&self.folder, command)
    }

    /// `command` as it is run from the root, by a version that has one of `files`.
    pub(super) fn only_with(&self, files: &[String], command: &str) -> String {
        let exists = |file| format!("[ -e {} ]", shell_word(&format!("{}{file}", self.folder)));
        let condition = files.iter().map(exists).collect::<Vec<_>>().join(" || ");
        format!("if {condition}; then {}; fi", self.in_folder(command))
    }

    /// Whether it runs the tests of a project of that `stack` in `folder`, which ends in a slash.
    fn covers(&self, stack: Stack, folder: &str) -> bool {
        let is_script = |stack| matches!(stack, Stack::Node | Stack::Bun);
        let reaches = Globs::try_from(self.reaches.clone()).unwrap_or_default();
        let Some(below) = folder.strip_prefix(&self.folder) else { return false };
        (self.stack == stack || is_script(self.stack) && is_script(stack))
            && !self.leaves.iter().any(|project| below.starts_with(project))
            && (below.is_empty() || reaches.matches(below.trim_end_matches('/')))
    }
}

/// `command` as it is run from above `folder`, which is empty or ends in a slash.
fn in_folder(folder: &str, command: &str) -> String {
    match folder.strip_suffix('/') {
        Some(folder) => format!("(cd {} && {command})", shell_word(folder)),
        None => command.to_owned(),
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

/// The suites at the root, and those in the folders below that no suite above them runs.
pub(super) fn suites(project: &ProjectFolder) -> Vec<DetectedSuite> {
    let mut suites = suites_at(project);
    for folder in project_folders(project) {
        let mut found = suites_at(&project.subfolder(folder));
        found.retain(|new| !suites.iter().any(|suite| suite.covers(new.stack, &new.folder)));
        // A helper's manifest within a project, such as `tools/go.mod`, often has no tests.
        if suites.iter().any(|suite| format!("{folder}/").starts_with(&suite.folder)) {
            found.retain(|suite| suite.has_tests);
        }
        suites.extend(found);
    }
    // Python needs no manifest, but within another stack's project its tests may be mere scripts.
    let is_apart = |file: &&str| !suites.iter().any(|suite| file.starts_with(&suite.folder));
    let has_python = suites.iter().any(|suite| suite.stack == Stack::Python);
    if suites.is_empty() || !has_python && python::test_files(project).iter().any(is_apart) {
        suites.splice(..0, python::suites(project));
    }
    // A template's `test` script with nothing to run would keep the others from ever passing.
    if suites.iter().any(|suite| suite.has_tests) {
        suites.retain(|suite| suite.has_tests);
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

/// The folders with a manifest, each before those within it.
fn project_folders(project: &ProjectFolder) -> BTreeSet<&str> {
    let manifests = manifests();
    let files = project.files().filter_map(|file| file.rsplit_once('/'));
    files
        .filter(|(_, name)| manifests.matches(name) || *name == "manage.py")
        .map(|(folder, _)| folder)
        .filter(|folder| is_own_folder(folder))
        .collect()
}

/// Whether a project in `folder` is the repository's own, and no example or fixture.
fn is_own_folder(folder: &str) -> bool {
    // End-to-end tests are often a package of their own, with a suite to run.
    let outside_e2e = format!("/{folder}/").replace("/e2e/", "/");
    let is_aside = |part: &str| part.starts_with('.') || SAMPLE_FOLDERS.contains(&part);
    !folder.split('/').any(is_aside) && Role::by_folders(&outside_e2e[1..]) == Role::Product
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
