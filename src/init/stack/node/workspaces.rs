//! The packages of a Node workspace, and how their tests are run together.

use std::collections::BTreeSet;

use serde_json::Value;

use super::call::RunnerCall;
use super::manager::Manager;
use super::script::{PackageScripts, ScriptedWork, TestCommand};
use crate::init::project::ProjectFolder;
use crate::init::stack::{FOCUSED_FILES, shell_word};
use crate::syntax::yaml;

pub(super) struct WorkspaceMembers {
    /// The globs of their folders, as the workspace lists them.
    pub(super) patterns: Vec<String>,
    /// Each with its folder below the workspace's.
    pub(super) packages: Vec<(String, ProjectFolder)>,
}

impl WorkspaceMembers {
    pub(super) fn of(project: &ProjectFolder, package: &Value) -> Self {
        let pnpm = yaml::to_json(&project.text("pnpm-workspace.yaml"));
        let lists = [&package["workspaces"], &package["workspaces"]["packages"], &pnpm["packages"]];
        let (negated, listed): (Vec<_>, Vec<_>) =
            lists.into_iter().flat_map(yaml::strings).partition(|it| it.starts_with('!'));
        let excluded = project.matching(&negated.iter().map(|it| &it[1..]).collect::<Vec<_>>());
        let (mut patterns, mut folders) = (Vec::new(), BTreeSet::new());
        for pattern in listed {
            let pattern = pattern.trim_start_matches("./").trim_end_matches('/');
            let manifests = project.matching(&[&format!("{pattern}/package.json")]);
            let members = manifests.iter().filter(|manifest| !excluded.contains(manifest));
            let found: Vec<_> = members.filter_map(|it| it.strip_suffix("/package.json")).collect();
            // A pnpm workspace often lists its packages in package.json too.
            if found.iter().all(|folder| folders.contains(folder)) {
                continue;
            }
            // `**` would also match the package.json that a build writes.
            if pattern.contains("**") || found.len() < manifests.len() {
                patterns.extend(found.iter().map(|folder| globset::escape(folder)));
            } else {
                patterns.push(pattern.to_owned());
            }
            folders.extend(found);
        }
        let packages =
            folders.into_iter().map(|it| (it.to_owned(), project.subfolder(it))).collect();
        Self { patterns, packages }
    }

    /// What each package's scripts ask for.
    fn work(&self, manager: Manager) -> Vec<(&str, &ProjectFolder, ScriptedWork)> {
        let work_of = |project| {
            let scripts = &ProjectFolder::manifest(project, "package.json")["scripts"];
            PackageScripts { project, scripts, manager }.work()
        };
        self.packages.iter().map(|(name, it)| (name.as_str(), it, work_of(it))).collect()
    }

    /// Adds the packages' tests and checks to the root's `work`, each behind the root's build.
    pub(super) fn add_to(&self, work: &mut ScriptedWork, manager: Manager) {
        let mut each = self.work(manager);
        for (name, _, own) in &each {
            work.left_out.extend(own.left_out.iter().map(|what| format!("{what} in {name}")));
        }
        let has_other_runners =
            each.iter().any(|(.., own)| own.tests.is_empty() && !own.left_out.is_empty());
        each.retain(|(.., own)| !own.tests.is_empty());
        let calls: Option<Vec<_>> =
            each.iter().map(|(_, project, own)| Some((own.whole.as_ref()?, *project))).collect();
        if !has_other_runners
            && let Some(tests) = calls.and_then(|it| self.together(&it, &work.build, manager))
        {
            return work.tests.push(tests);
        }
        for (name, _, own) in each {
            add_package(work, name, own);
        }
    }

    /// For a root with a runner of its own, which may find the tests that are written for it.
    pub(super) fn add_other_runners_to(&self, work: &mut ScriptedWork, manager: Manager) {
        let of_root = work.tests.len();
        for (name, _, own) in self.work(manager) {
            let may_be_found = |tests: &TestCommand| {
                work.tests[..of_root]
                    .iter()
                    .any(|it| it.runner == tests.runner && it.may_reach(name))
            };
            if !own.tests.iter().all(may_be_found) {
                add_package(work, name, own);
            } else if !own.tests.is_empty() || !own.left_out.is_empty() {
                work.left_out
                    .push(format!("the tests in {name}, unless the root's runner finds them"));
            }
        }
    }

    /// One command for all packages, which also runs those that are added later. `None` unless the
    /// same flags suit the `test` script of each.
    fn together(
        &self,
        calls: &[(&RunnerCall, &ProjectFolder)],
        build: &str,
        manager: Manager,
    ) -> Option<TestCommand> {
        let (first, project) = calls.first()?;
        let (runner, flags) = (first.runner, first.flags(true));
        let is_alike = |call: &RunnerCall| {
            call.runner == runner && call.flags(true) == flags && !call.names_a_reporter()
        };
        if !runner.names_tests_on_the_console() || !calls.iter().all(|(call, _)| is_alike(call)) {
            return None;
        }
        let focus_flags = first.focus_flags(project, true);
        // A node for each package lets the others have a `focus`.
        if calls.iter().any(|(call, project)| call.focus_flags(project, true) != focus_flags) {
            return None;
        }
        let focused = focus_flags.map(|flags| self.in_their_packages(&manager.run("test", &flags)));
        Some(TestCommand {
            runner,
            member: String::new(),
            whole: format!("{build}{}", manager.run_everywhere("test", &flags)),
            focused: focused.map(|focused| format!("{build}{focused}")),
            places: Vec::new(),
        })
    }

    /// Runs the `focused` command in each package that holds some of the files, with their paths from there.
    fn in_their_packages(&self, focused: &str) -> String {
        let is_shell_glob =
            |text: &String| text.chars().all(|c| c.is_ascii_alphanumeric() || "*/._-@".contains(c));
        let folders = if self.patterns.iter().all(is_shell_glob) {
            self.patterns.clone()
        } else {
            self.packages.iter().map(|(name, _)| shell_word(name)).collect()
        };
        format!(
            "(status=0; for package in {}; do \
             files=$(printf '%s\\n' {FOCUSED_FILES} | sed -n \"s|^$package/||p\"); \
             [ -z \"$files\" ] || (cd \"$package\" && {}) || status=1; done; exit $status)",
            folders.join(" "),
            focused.replace(FOCUSED_FILES, "$files"),
        )
    }

    /// Whether one package imports what another's build writes.
    pub(super) fn need_a_build(&self) -> bool {
        let manifests: Vec<_> =
            self.packages.iter().map(|(_, it)| (it, it.manifest("package.json"))).collect();
        let is_needed =
            |name: &str| manifests.iter().any(|(_, other)| super::depends_on(other, name));
        manifests.iter().any(|(folder, package)| {
            super::built_entry(folder, package).is_some()
                && package["name"].as_str().is_some_and(is_needed)
        })
    }
}

/// Gives the package in the folder `name` nodes of its own.
fn add_package(work: &mut ScriptedWork, name: &str, own: ScriptedWork) {
    let root = vec![".."; name.split('/').count()].join("/");
    let build = match work.build.strip_suffix(" && ") {
        Some(build) => format!("(cd {root} && {build}) && "),
        None => String::new(),
    };
    for tests in own.tests {
        work.tests.push(TestCommand { member: format!("{name}/"), ..tests.after(&build) });
    }
    for (id, check) in own.checks {
        let command = format!("{}cd {} && {check}", work.build, shell_word(name));
        work.checks.push((format!("{name}-{id}"), command));
    }
}
