//! Node and Bun: the runners that a package's scripts start, with or without workspaces.

mod call;
mod coverage;
mod manager;
pub(super) mod playwright;
mod runner;
mod script;
mod workspaces;

use serde_json::Value;

use self::call::RunnerCall;
use self::manager::Manager;
use self::runner::{NodeRunner, PACKAGED};
pub(super) use self::script::test_script;
use self::script::{PackageScripts, ScriptedWork, TestCommand};
use self::workspaces::WorkspaceMembers;
use super::{DetectedSuite, ProjectFolder, Reinstall, Stack, in_folder, strings, tasks};
use crate::conventions::NODE_TEST;
use crate::syntax::shell::Script;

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

/// The kind of Playwright's suites.
pub(super) const E2E: &str = "e2e";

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

    // Playwright leaves the unit tests to others.
    let lacks_unit_tests =
        |work: &ScriptedWork| work.tests.iter().all(|it| it.runner == NodeRunner::Playwright);
    if work.tests_members || lacks_unit_tests(&work) {
        if work.build.is_empty() && members.need_a_build() {
            let build = match package["scripts"]["build"] {
                Value::Null => manager.run_everywhere("build", ""),
                _ => manager.run("build", ""),
            };
            work.build = format!("{build} && ");
        }
        members.add_to(&mut work, manager);
    } else {
        members.add_other_runners_to(&mut work, manager);
    }
    if lacks_unit_tests(&work) {
        work.tests.splice(..0, unscripted(project, &package, manager));
    }
    if work.tests.is_empty()
        && let Some(script) = test_script(&package["scripts"])
        && let Some(runner) = own_harness(project, &package, script)
    {
        let whole = manager.run("test", "");
        work.tests.push(TestCommand {
            runner,
            member: String::new(),
            whole,
            focused: None,
            places: Vec::new(),
        });
        work.left_out.retain(|what| !what.starts_with("the `test` script"));
        if runner == NodeRunner::HomeMade {
            work.left_out.push(format!("the single tests of `{script}`: only its status is read"));
        }
    }
    if !project.matching(&[playwright::SETTINGS]).is_empty()
        && !work.tests.iter().any(|it| it.runner == NodeRunner::Playwright)
    {
        work.tests.extend(started_by(&format!("{} playwright test", manager.execute()), project));
    }
    if work.build.is_empty() && tests_need_a_build(project, &package) {
        let build = format!("{} && ", manager.run("build", ""));
        work.tests = work.tests.into_iter().map(|tests| tests.after(&build)).collect();
    }

    let in_each_package = |file: &str| -> Vec<String> {
        let in_members = members.patterns.iter().map(|folder| format!("{folder}/{file}"));
        [file.to_owned()].into_iter().chain(in_members).collect()
    };
    let (reinstall, lock_file) = manager.reinstall();
    let suite = |TestCommand { runner, member, whole, focused, .. }| {
        let settings = ["package.json#scripts", ".npmrc"].iter().chain(runner.settings());
        let is_bun = manager == Manager::Bun || runner == NodeRunner::Bun;
        let own = project.subfolder(&member);
        let mut keep = own.in_use(&TEST_FILES);
        let variables = runner.variables().iter();
        let mut suite = DetectedSuite {
            focus: focused,
            shows: runner.shows(),
            variables: variables
                .map(|&(name, value)| (name.to_owned(), value.to_owned()))
                .collect(),
            protect: settings.flat_map(|setting| in_each_package(setting)).collect(),
            install: manager.install(project, &package),
            reinstall: Some(Reinstall {
                command: reinstall.to_owned(),
                manifests: [in_each_package("package.json"), strings(&[lock_file])].concat(),
                project_files: strings(&["package.json"]),
            }),
            reaches: members.patterns.clone(),
            left_out: work.left_out.clone(),
            has_tests: own.files().any(may_hold_tests),
            ..DetectedSuite::new(if is_bun { Stack::Bun } else { Stack::Node }, project, whole)
        };
        if lacks_dependencies(project, &package) {
            suite.lacks = suite.install.last().cloned();
        }
        if runner == NodeRunner::Playwright {
            suite.kind = Some(E2E);
            // Without a browser it would keep the other suites from ever passing.
            suite.has_tests = playwright::can_run(&own);
            let browsers = format!("{} playwright install --with-deps", manager.execute());
            suite.install.push(in_folder(&member, &browsers));
            keep.push(playwright::TEST_FILES.to_owned());
            if !project.ignores(playwright::OUTPUT) && !own.ignores(playwright::OUTPUT) {
                suite.may_change.push(globset::escape(&member) + playwright::OUTPUT);
            }
        }
        suite.keep = keep.iter().map(|pattern| globset::escape(&member) + pattern).collect();
        DetectedSuite { member, ..suite }
    };
    let mut suites: Vec<_> = work.tests.into_iter().map(suite).collect();
    if let Some(first) = suites.first_mut() {
        first.checks = work.checks;
    }
    suites
}

/// For a package with no script that ends in a known runner.
fn unscripted(project: &ProjectFolder, package: &Value, manager: Manager) -> Option<TestCommand> {
    // Bun runs tests that import vitest or jest, so a dependency does not tell.
    let scripts = tasks::all_scripts(project);
    let mut lines = scripts.iter().flat_map(|script| script.lines());
    if manager == Manager::Bun
        && lines.any(|line| line.split_whitespace().take(2).eq(["bun", "test"]))
    {
        return started_by("bun test", project);
    }
    let mut packaged = PACKAGED.iter().filter(|(runner, ..)| *runner != NodeRunner::Playwright);
    let start = match packaged.find(|(_, name, _)| depends_on(package, name)) {
        // The script's own tool may allow a test file that only holds data. `tests.min` still wants a test.
        Some((NodeRunner::Vitest, ..)) => format!("{} vitest --passWithNoTests", manager.execute()),
        Some((.., program)) => format!("{} {program}", manager.execute()),
        None if tests_mention(project, "node:test") => "node --test".to_owned(),
        None if tests_mention(project, "bun:test") => "bun test".to_owned(),
        None => return None,
    };
    started_by(&start, project)
}

/// For a `script` that ends in a program of the package's own, as `tsx test/run-all.ts` does.
fn own_harness(project: &ProjectFolder, package: &Value, script: &str) -> Option<NodeRunner> {
    let script = Script::read(script);
    let words = script.last_words();
    let has = |wanted: &[&str]| words.iter().any(|word| wanted.contains(&word.as_str()));
    let runs_a_file = has(&["node", "tsx", "ts-node", "bun"])
        && words.iter().any(|word| word.contains('.') && project.has(word));
    if !runs_a_file || !script.is_chain || has(&["watch", "--watch"]) {
        return None;
    }
    let prints_tap = depends_on(package, "tape") || depends_on(package, "tap");
    Some(if prints_tap { NodeRunner::AsItIs } else { NodeRunner::HomeMade })
}

fn started_by(start: &str, project: &ProjectFolder) -> Option<TestCommand> {
    Some(TestCommand::new(&RunnerCall::ending(start)?, project, |flags| format!("{start}{flags}")))
}

/// A runner's settings may name any files, such as `fee_test.js` or `specs/fee.js`.
fn may_hold_tests(file: &str) -> bool {
    let file = file.to_ascii_lowercase();
    NODE_TEST.runs(&file)
        && !file.contains(".config.")
        && ["test", "spec", "e2e"].iter().any(|word| file.contains(word))
}

fn lacks_dependencies(project: &ProjectFolder, package: &Value) -> bool {
    let names_some = |kind: &&str| package[kind].as_object().is_some_and(|it| !it.is_empty());
    ["devDependencies", "dependencies"].iter().any(names_some)
        && !["node_modules", ".pnp.cjs"].iter().any(|installed| project.has(installed))
}

fn depends_on(package: &Value, name: &str) -> bool {
    ["devDependencies", "dependencies"].iter().any(|kind| !package[kind][name].is_null())
}

fn tests_mention(project: &ProjectFolder, text: &str) -> bool {
    // Those of a package in a folder below are for its own runner.
    let manifests = project.matching(&["*/**/package.json"]);
    let packages: Vec<_> = manifests.iter().map(|it| it.trim_end_matches("package.json")).collect();
    let mut tests = project.matching(&TEST_FILES);
    tests.retain(|file| !packages.iter().any(|folder| file.starts_with(folder)));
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
    // A bare `'..'` is more often a step of a path than an import.
    let of_the_package = ["from ", "require(", "import("].into_iter().flat_map(|start| {
        ["'..'", "\"..\"", "'../'", "\"../\""].map(|name| format!("{start}{name}"))
    });
    let mut imports = of_the_package.chain([format!("../{folder}")]);
    !builds("test") && !builds("pretest") && imports.any(|it| tests_mention(project, &it))
}
