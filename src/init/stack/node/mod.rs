//! Node and Bun: the runners that a package's scripts start, with or without workspaces.

mod manager;
mod runner;
mod script;
mod workspaces;

use serde_json::Value;

use self::manager::Manager;
use self::runner::NodeRunner;
pub(super) use self::script::test_script;
use self::script::{PackageScripts, TestCommand};
use self::workspaces::WorkspaceMembers;
use super::{DetectedSuite, ProjectFolder, Stack, strings};

const TEST_FILES: [&str; 9] = [
    "**/*.test.*",
    "**/*.spec.*",
    "**/test/**",
    "**/tests/**",
    "**/__tests__/**",
    "**/__mocks__/**",
    "**/__fixtures__/**",
    "**/spec/**",
    "test.*",
];

/// So many test files are read to see what they import.
const SAMPLE_SIZE: usize = 50;

pub(super) fn suites(project: &ProjectFolder) -> Vec<DetectedSuite> {
    let package = project.manifest("package.json");
    if !package.is_object() {
        return Vec::new();
    }
    let manager = Manager::of(project, &package);
    let members = WorkspaceMembers::of(project, &package);
    let mut work = PackageScripts { project, scripts: &package["scripts"], manager }.work();

    if work.tests_members || work.tests.is_empty() {
        if work.build.is_empty() && members.need_a_build() {
            let build = match package["scripts"]["build"] {
                Value::Null => manager.run_everywhere("build", ""),
                _ => manager.run("build", ""),
            };
            work.build = format!("{build} && ");
        }
        members.add_to(&mut work, manager);
    } else if !members.packages.is_empty() {
        work.left_out
            .push("the workspace's packages, unless the root's runner finds their tests".into());
    }
    if work.tests.is_empty() {
        work.tests.extend(unscripted(project, &package, manager));
    }
    if work.build.is_empty() && tests_need_a_build(project, &package) {
        let tests = work.tests.iter_mut();
        for command in tests.flat_map(|it| it.focused.iter_mut().chain([&mut it.whole])) {
            *command = format!("{} && {command}", manager.run("build", ""));
        }
    }

    let in_each_package = |file: &str| -> Vec<String> {
        let in_members = members.patterns.iter().map(|folder| format!("{folder}/{file}"));
        [file.to_owned()].into_iter().chain(in_members).collect()
    };
    let (reinstall, lock_file) = manager.reinstall();
    let suite = |TestCommand { runner, whole, focused }| {
        let settings = ["package.json#scripts", ".npmrc"].iter().chain(runner.settings());
        let is_bun = manager == Manager::Bun || runner == NodeRunner::Bun;
        let mut suite = DetectedSuite {
            focus: focused,
            variables: vec![("CI".to_owned(), "true".to_owned())],
            keep: project.in_use(&TEST_FILES),
            protect: settings.flat_map(|setting| in_each_package(setting)).collect(),
            install: manager.install(project, &package),
            reinstall: Some(reinstall.to_owned()),
            manifests: [in_each_package("package.json"), strings(&[lock_file])].concat(),
            reaches: members.patterns.clone(),
            left_out: work.left_out.clone(),
            ..DetectedSuite::new(if is_bun { Stack::Bun } else { Stack::Node }, project, whole)
        };
        if manager == Manager::Yarn {
            suite.copy.extend(strings(&[".yarn"]));
        }
        suite
    };
    let mut suites: Vec<_> = work.tests.into_iter().map(suite).collect();
    if let Some(first) = suites.first_mut() {
        first.checks = work.checks;
    }
    suites
}

/// For a package with no script that ends in a known runner.
fn unscripted(project: &ProjectFolder, package: &Value, manager: Manager) -> Option<TestCommand> {
    let (start, runner) = match NodeRunner::programs().find(|(name, _)| depends_on(package, name)) {
        Some((program, runner)) => (format!("{} {program}", manager.execute()), runner),
        None if tests_mention(project, "node:test") => ("node --test".into(), NodeRunner::BuiltIn),
        None if tests_mention(project, "bun:test") => ("bun test".into(), NodeRunner::Bun),
        None => return None,
    };
    // The script's own tool may allow a test file that only holds data. `tests.min` still wants a test.
    let start = if runner == NodeRunner::Vitest { start + " --passWithNoTests" } else { start };
    let focused = runner.focus_flags(project, &[]).map(|flags| format!("{start}{flags}"));
    Some(TestCommand { runner, whole: start + runner.flags(false), focused })
}

fn depends_on(package: &Value, name: &str) -> bool {
    ["devDependencies", "dependencies"].iter().any(|kind| !package[kind][name].is_null())
}

fn tests_mention(project: &ProjectFolder, text: &str) -> bool {
    let tests = project.matching(&TEST_FILES);
    tests.iter().take(SAMPLE_SIZE).any(|file| project.text(file).contains(text))
}

/// The folder of the package's entry point, if git lacks that and a `build` script may write it.
fn built_entry<'a>(project: &ProjectFolder, package: &'a Value) -> Option<&'a str> {
    let (exports, main) = (&package["exports"], &package["exports"]["."]);
    let entries = [&package["main"], exports, main, &main["default"], &main["import"]];
    let entry = entries.into_iter().find_map(Value::as_str)?.trim_start_matches("./");
    let folder = entry.split('/').next()?;
    let is_tracked = project.files().any(|file| file.starts_with(folder));
    (!is_tracked && !package["scripts"]["build"].is_null()).then_some(folder)
}

/// Whether the tests import the built package, and their script takes the build for granted.
fn tests_need_a_build(project: &ProjectFolder, package: &Value) -> bool {
    let builds = |name: &str| {
        package["scripts"][name]
            .as_str()
            .is_some_and(|it| it.contains("build") || it.contains("tsc"))
    };
    let Some(folder) = built_entry(project, package) else { return false };
    let imports = [&format!("../{folder}"), "'..'", "\"..\"", "'../'", "\"../\""];
    !builds("test") && !builds("pretest") && imports.iter().any(|it| tests_mention(project, it))
}
