//! The tests that a project seems to have, and that no node of its plan runs.

use super::{DetectedSuite, ProjectFolder, Stack, is_own_folder, node, recipes};

/// Files that give a suite away, with its name and the stack whose node would run it.
const SIGNS: [(&str, &str, Option<Stack>); 14] = [
    ("pom.xml", "Maven's tests", Some(Stack::Java)),
    ("build.gradle*", "Gradle's tests", Some(Stack::Java)),
    ("{.rspec,Rakefile}", "Ruby's tests", Some(Stack::Ruby)),
    ("cypress.{config.*,json}", "Cypress's tests", None),
    ("karma.conf.*", "Karma's tests", None),
    ("{test,tests}/*.bats", "Bats's tests", None),
    ("mix.exs", "Elixir's tests", None),
    ("Package.swift", "Swift's tests", None),
    ("pubspec.yaml", "Dart's tests", None),
    ("build.sbt", "sbt's tests", None),
    ("build.zig", "Zig's tests", None),
    ("meson.build", "Meson's tests", None),
    ("*.cabal", "Haskell's tests", None),
    ("MODULE.bazel", "Bazel's tests", None),
];

/// A phrase for each, to follow "left out:".
pub(super) fn find(project: &ProjectFolder, suites: &[DetectedSuite]) -> Vec<String> {
    let covers = |stack, folder: &str| suites.iter().any(|suite| suite.covers(stack, folder));
    let mut found = Vec::new();
    for file in project.matching(&["**/package.json"]) {
        let folder = file.trim_end_matches("package.json");
        if let Some(script) = node::test_script(&project.manifest(file)["scripts"])
            && is_own_folder(folder)
            && !covers(Stack::Node, folder)
        {
            found.push(format!("the `test` script of {file}, `{script}`"));
        }
    }
    for file in project.matching(&["**/playwright.config.*"]) {
        let folder = &file[..file.rfind('/').map_or(0, |slash| slash + 1)];
        let runs_it = |suite: &DetectedSuite| {
            suite.kind == Some(node::E2E) && format!("{}{}", suite.folder, suite.member) == folder
        };
        if is_own_folder(folder) && !suites.iter().any(runs_it) {
            let can_run = node::playwright::can_run(&project.subfolder(folder));
            let remedy = if can_run { "" } else { ", until `playwright install` has run" };
            found.push(format!("Playwright's tests ({file}){remedy}"));
        }
    }
    for (pattern, name, stack) in SIGNS {
        for file in project.matching(&[pattern, &format!("*/{pattern}"), &format!("*/*/{pattern}")])
        {
            let folder = &file[..file.rfind('/').map_or(0, |slash| slash + 1)];
            let is_known = stack.is_some_and(|stack| covers(stack, folder));
            if is_known || !(is_own_folder(folder) || file.ends_with(".bats")) {
                continue;
            }
            let needs_a_gem = file == ".rspec" && recipes::lacks_rspec_formatter(project);
            let remedy =
                if needs_a_gem { ", until the Gemfile has rspec_junit_formatter" } else { "" };
            found.push(format!("{name} ({file}){remedy}"));
            break;
        }
    }
    found
}
