//! Which of a node's tests a change can reach. In doubt, all of them.
//!
//! `graph` says which file uses which, with the links that `python`, `fixtures`, `javascript` and
//! `packages` find. `prose` finds the code that reads a document. `test_files` knows the files that a
//! runner takes for tests, and `command` writes the command that runs only some.

mod command;
mod fixtures;
mod graph;
mod javascript;
mod js_runners;
mod packages;
mod prose;
mod python;
mod test_files;

use std::collections::{BTreeSet, HashSet};

use super::runner_options::RunnerCall;
use super::side_files::name_of;
use super::{Change, RunnerOptions, SideFiles};
use crate::conventions::{
    CARGO_TEST, GO_TEST, JEST, NEXTEST, NODE_TEST, PYTEST, Role, SettingsFile, UNITTEST, VITEST,
};
use crate::plan::{Node, Plan};
use crate::workspace::{ChangeKind, Kind, TreePath};
use graph::{Unit, UseGraph, is_code, is_named_as_a_test};

/// A larger change reaches most tests anyway.
const MAX_CHANGED: usize = 200;

pub(crate) enum Reach {
    NoTest,
    Part(RelatedTests),
    /// Every test, or it cannot be told which.
    All,
}

pub(crate) struct RelatedTests {
    /// Runs them in place of the node's positive, on either side of the change.
    pub(crate) command: String,
    /// The files from the node's folder or, for cargo, the packages.
    pub(crate) names: Vec<String>,
}

/// Runs a command as the node would, and gives its output if it succeeds.
pub(crate) type AskRunner<'a> = &'a mut dyn FnMut(&str) -> Option<String>;

/// A file of code that changed, or that reads prose which did.
struct Origin<'a> {
    path: &'a str,
    /// If no test is seen to use it, a framework may load it, as Alembic loads a migration.
    must_be_used: bool,
}

/// One node's search for its related tests.
struct ReachSearch<'a> {
    change: &'a Change<'a>,
    node: &'a Node,
    files: &'a SideFiles<'a>,
    options: &'a RunnerOptions<'a>,
}

impl Reach {
    pub(crate) fn of(change: &Change<'_>, plan: &Plan, node: &Node, ask: AskRunner<'_>) -> Self {
        let files = SideFiles::head(change.workspace, change.scan);
        let options = RunnerOptions::read(&files);
        let search = ReachSearch { change, node, files: &files, options: &options };
        search.run(plan, ask).unwrap_or(Self::All)
    }
}

/// Each step gives `None` where the reach cannot be told.
impl<'a> ReachSearch<'a> {
    fn run(&self, plan: &Plan, ask: AskRunner<'_>) -> Option<Reach> {
        let origins = self.origins(plan)?;
        if origins.is_empty() {
            return Some(Reach::NoTest);
        }
        let calls = self.options.runner_calls(self.node)?;
        let mut graph = UseGraph::of(self.files);
        if let [call] = &calls[..]
            && [&CARGO_TEST, &NEXTEST].contains(&call.runner)
        {
            return self.cargo_packages(call, graph, &origins, ask);
        }
        let mut tests = BTreeSet::new();
        for call in &calls {
            tests.extend(self.tests_of(call, &mut graph, ask)?);
        }
        let reached = self.reached(&graph, &origins)?;
        let mut related = BTreeSet::new();
        let (listing, others): (Vec<_>, Vec<_>) =
            calls.iter().partition(|call| [&JEST, &VITEST].contains(&call.runner));
        for call in &listing {
            related.extend(js_runners::related_tests(
                self,
                call,
                &graph::files_among(&reached),
                ask,
            )?);
        }
        if !others.is_empty() {
            related.extend(tests.iter().filter(|test| reached.contains(&Unit::File(test))));
        }
        for origin in origins.iter().filter(|origin| origin.must_be_used) {
            let users = graph::files_among(&graph.reached_from([Unit::File(origin.path)]));
            // The runner knows aliases that only its settings give.
            let mut runner_knows_a_user = |call: &&RunnerCall| {
                js_runners::related_tests(self, call, &users, ask).is_some_and(|it| !it.is_empty())
            };
            if !users.iter().any(|user| related.contains(user) && is_named_as_a_test(user))
                && !listing.iter().any(&mut runner_knows_a_user)
            {
                return None;
            }
        }
        if related.is_empty() {
            return Some(Reach::NoTest);
        }
        // Given no file, as the side before the change would be, a runner runs them all.
        if related.iter().all(|path| self.is_added(path) || !is_named_as_a_test(path)) {
            let old = tests.iter().filter(|it| !self.is_added(it) && is_named_as_a_test(it));
            related.insert(old.min_by_key(|path| self.files.text(path).len())?);
        }
        if tests.is_subset(&related) {
            return None;
        }
        command::for_files(self, &calls, &related).map(Reach::Part)
    }

    fn origins(&self, plan: &Plan) -> Option<Vec<Origin<'a>>> {
        let (change, node) = (self.change, self.node);
        if !change.outside.is_empty() || !(1..=MAX_CHANGED).contains(&change.files.len()) {
            return None;
        }
        let (mut origins, mut documents) = (Vec::new(), Vec::new());
        for file in &change.files {
            let path = file.path.as_path().to_str()?;
            let concerns_the_node = node.paths.is_empty()
                || !node.dependencies.is_empty()
                || node.paths.matches(&file.path)
                || node.kept_files().is_some_and(|keep| keep.matches(&file.path));
            let is_a_file =
                change.scan.tree.get(&file.path).is_some_and(|it| it.kind != Kind::Link);
            if is_code(path) && is_a_file && Role::by_folders(path) != Role::TestData {
                origins.push(Origin { path, must_be_used: concerns_the_node });
            } else if prose::is_prose(path, self.files) {
                documents.push((path, file.kind));
            } else if concerns_the_node {
                return None;
            }
        }
        if self.is_behind_a_link(documents.iter().map(|(path, _)| *path), false) {
            return None;
        }
        for path in prose::readers(self, plan, &documents)? {
            let is_tooling = Role::by_folders(path) == Role::Tooling || name_of(path) == "setup.py";
            origins.push(Origin { path, must_be_used: !is_tooling });
        }
        Some(origins)
    }

    /// The files that `call` runs. Go's also stand for their packages, whose links `graph` gets.
    fn tests_of(
        &self,
        call: &RunnerCall,
        graph: &mut UseGraph<'a>,
        ask: AskRunner<'_>,
    ) -> Option<Vec<&'a str>> {
        match call.runner {
            runner if runner == &PYTEST => test_files::of_pytest(self, call),
            runner if runner == &UNITTEST => test_files::of_unittest(self, call),
            runner if runner == &NODE_TEST => test_files::of_node(self, call),
            runner if runner == &GO_TEST => packages::link_go(self, call, graph, ask),
            runner if runner == &JEST || runner == &VITEST => test_files::by_name(self, call),
            _ => None,
        }
    }

    /// All that uses the `origins`, unless the runner loads some of it for every test.
    fn reached(&self, graph: &UseGraph<'a>, origins: &[Origin<'a>]) -> Option<HashSet<Unit<'a>>> {
        let mut starts: Vec<_> = origins.iter().map(|origin| Unit::File(origin.path)).collect();
        if !origins.iter().all(|origin| is_named_as_a_test(origin.path)) {
            starts.push(Unit::AnyCode);
        }
        let reached = graph.reached_from(starts);
        let loaded = self.options.loaded_files(&[self.node], true);
        let is_for_every_test = |path: &&str| {
            loaded.contains(path) && !is_named_as_a_test(path)
                || !SettingsFile::at(path).is_empty()
                || path.split('/').any(|folder| folder == "__mocks__")
        };
        let files = graph::files_among(&reached);
        if files.iter().any(is_for_every_test) || self.is_behind_a_link(files.into_iter(), true) {
            return None;
        }
        Some(reached)
    }

    fn cargo_packages(
        &self,
        call: &RunnerCall,
        mut graph: UseGraph<'a>,
        origins: &[Origin<'a>],
        ask: AskRunner<'_>,
    ) -> Option<Reach> {
        let members = packages::link_cargo(self, call, &mut graph, ask)?;
        let names_in = |reached: &HashSet<Unit<'a>>| -> Vec<String> {
            let members = members.iter().filter(|(package, _)| reached.contains(package));
            members.map(|(_, name)| name.clone()).collect()
        };
        let is_unused =
            |it: &Origin<'a>| names_in(&graph.reached_from([Unit::File(it.path)])).is_empty();
        let names = names_in(&self.reached(&graph, origins)?);
        if names.len() == members.len() || origins.iter().any(|it| it.must_be_used && is_unused(it))
        {
            return None;
        }
        if names.is_empty() {
            return Some(Reach::NoTest);
        }
        command::for_packages(self.node, names).map(Reach::Part)
    }

    /// Whether a symbolic link gives one of `paths` another name. `CLAUDE.md` often leads to
    /// `AGENTS.md`, so for prose a link counts only if it is no such document itself.
    fn is_behind_a_link<'p>(&self, paths: impl Iterator<Item = &'p str>, are_code: bool) -> bool {
        let root = self.change.workspace.root();
        let links = self.change.scan.tree.entries().iter().filter(|it| it.kind == Kind::Link);
        let links =
            links.filter(|it| are_code || !prose::is_about_the_project(&it.path.to_string()));
        let targets: Vec<_> =
            links.filter_map(|it| root.join(&it.path).canonicalize().ok()).collect();
        paths
            .map(|path| root.join(path))
            .any(|it| targets.iter().any(|target| it.starts_with(target)))
    }

    fn is_added(&self, path: &str) -> bool {
        let mut added = self.change.files.iter().filter(|file| file.kind == ChangeKind::Added);
        added.any(|file| file.path.as_bytes() == path.as_bytes())
    }

    /// The path from the root of what a runner calls `absolute`. Empty for the root itself.
    fn path_of(&self, absolute: &str) -> Option<String> {
        let inside =
            std::path::Path::new(absolute).strip_prefix(self.change.workspace.root()).ok()?;
        Some(TreePath::parse(inside).map(|path| path.to_string()).unwrap_or_default())
    }
}

/// `b/c` for `a/b/c` in the folder `a`.
fn below<'p>(folder: &str, path: &'p str) -> Option<&'p str> {
    if folder.is_empty() { Some(path) } else { path.strip_prefix(folder)?.strip_prefix('/') }
}
