//! Which files belong to the tests, beyond those whose paths say so.
//!
//! The plan may name them, and test support is whatever the runner loads: a setup file in its
//! settings, a module of test code that only tests import, a base class of tests.
//!
//! A file that was there before is judged by the files as they were. Otherwise a change could add
//! `import pytest` to the code that it breaks, and have that code put back with the old tests.

mod signs;
#[cfg(test)]
mod tests;

use std::cell::{OnceCell, RefCell};
use std::collections::{HashMap, HashSet};
use std::path::Path;
use std::sync::LazyLock;

use regex::Regex;

use self::signs::{
    ClassOutline, classes_in, imports_framework, is_named_as_test_data, only_checks_or_expects,
};
use super::Change;
use super::imports::{ImportStyle, importers, module_of, pattern};
use super::runner_options::RunnerOptions;
use super::side_files::{SideFiles, folder_of, joined, name_of};
use crate::conventions::Role;
use crate::plan::{Node, Plan};
use crate::review::code::Language;
use crate::review::{FileBytes, Sources, conventional_role};
use crate::workspace::{Globs, TreePath, parallel};

pub(super) struct Roles<'a> {
    /// The nodes' `red.keep` and `files.tests`.
    tests: Vec<&'a Globs>,
    /// Their `files.code`.
    code: Vec<&'a Globs>,
    /// The changed files that support the tests, although their paths do not say so.
    support: HashSet<TreePath>,
}

impl<'a> Roles<'a> {
    /// Only what the plan says.
    pub(super) fn planned(plan: &'a Plan) -> Self {
        let units = || plan.nodes.values().filter_map(|node| node.files.as_ref());
        let kept = plan.nodes.values().filter_map(Node::kept_files);
        Self {
            tests: kept.chain(units().map(|files| &files.tests)).collect(),
            code: units().map(|files| &files.code).collect(),
            support: HashSet::new(),
        }
    }

    /// Also what the runners load of the files that `sources` has as changed.
    pub(super) fn of(change: &Change<'_>, plan: &'a Plan, sources: &dyn Sources) -> Self {
        let planned = Self::planned(plan);
        Self { support: planned.support_in(change, plan, sources), ..planned }
    }

    /// `None` leaves it to convention.
    pub(super) fn is_test(&self, path: &TreePath) -> Option<bool> {
        if self.support.contains(path) || self.tests.iter().any(|tests| tests.matches(path)) {
            Some(true)
        } else if self.code.iter().any(|code| code.matches(path)) {
            Some(false)
        } else {
            None
        }
    }

    fn support_in(&self, change: &Change, plan: &Plan, sources: &dyn Sources) -> HashSet<TreePath> {
        let mut changed = sources.changed();
        changed.retain(|path| self.is_test(path).is_none());
        if changed.is_empty() {
            return HashSet::new();
        }
        let old_bytes = |path: &TreePath| match sources.base_bytes(path) {
            FileBytes::Present(bytes) => Some(bytes),
            _ => None,
        };
        let old_files = SideFiles::before(change, old_bytes);
        let new_files = SideFiles::head(change.workspace, change.scan);
        let nodes: Vec<_> =
            plan.nodes.values().filter(|node| node.tests.is_some() || node.red.is_some()).collect();
        let has_python = changed.iter().any(|path| path.as_bytes().ends_with(b".py"));
        let [old, new] = [&old_files, &new_files].map(|files| TestCode {
            files,
            roles: self,
            loaded: RunnerOptions::read(files).loaded_files(&nodes, has_python),
            importers: RefCell::default(),
            subjects: OnceCell::new(),
            base_classes: Default::default(),
        });
        changed.retain(|path| {
            let Some(path) = path.as_path().to_str() else { return false };
            if !old_files.has(path) {
                return new.is_support(path);
            }
            // A file that no test and no product code used may be put to work by the change.
            old.is_support(path) || new.is_loaded_or_mocks(path) && old.has_only_setup_users(path)
        });
        changed.into_iter().collect()
    }
}

/// Tells test code from product code on one side. Other files are read only for a likely file.
struct TestCode<'a> {
    files: &'a SideFiles<'a>,
    roles: &'a Roles<'a>,
    /// What the runners' settings and the nodes' commands name.
    loaded: HashSet<&'a str>,
    importers: RefCell<HashMap<ImportStyle, HashMap<&'a str, Vec<&'a str>>>>,
    /// What tests are named for: `shop` for `test_shop.py`, `shop.spec.ts` and `ShopTest.java`.
    subjects: OnceCell<HashSet<String>>,
    /// The classes that test classes derive from, in Python and in Java.
    base_classes: [OnceCell<HashSet<String>>; 2],
}

/// Who imports a file, directly or through other test code.
#[derive(PartialEq, Eq)]
enum Users {
    Nobody,
    Tests,
    Product,
}

impl<'a> TestCode<'a> {
    fn is_support(&self, path: &str) -> bool {
        if !matches!(self.role(path), Role::Product | Role::Tooling) {
            return false;
        }
        if is_named_as_test_data(path) {
            return self.is_named_only_by_tests(name_of(path));
        }
        if path.ends_with(".rs") {
            return self.is_rust_test_module(path);
        }
        if self.loaded.contains(path) {
            // `setupFiles: ["./src/i18n.ts"]` names a part of the product, and so may `pytest shop.py`.
            let has_tests = || self.is_tested(path) || self.files.text(path).contains(">>> ");
            return self.uses_framework(path) || !has_tests() && self.users(path) != Users::Product;
        }
        ImportStyle::of(path).is_some()
            && !is_public_entry(path)
            && self.is_test_code(path)
            && self.users(path) == Users::Tests
    }

    fn is_loaded_or_mocks(&self, path: &str) -> bool {
        (self.loaded.contains(path) || self.uses_framework(path)) && self.is_support(path)
    }

    fn has_only_setup_users(&self, path: &str) -> bool {
        self.importers_of(path).iter().all(|importer| self.loaded.contains(importer))
    }

    fn role(&self, path: &str) -> Role {
        match TreePath::parse(path).and_then(|path| self.roles.is_test(&path)) {
            Some(true) => Role::Test,
            _ => conventional_role(path, &|file| self.files.has(file)),
        }
    }

    /// What has tests of its own is product, even if it imports `unittest.mock`.
    fn is_test_code(&self, path: &str) -> bool {
        let (text, is_java) = (self.files.text(path), path.ends_with(".java"));
        if imports_framework(path, &text) || only_checks_or_expects(path, &text) {
            return !self.is_tested(path);
        }
        // Every Java file has a class, and reading all the tests for each would cost too much.
        let may_be_a_base = path.ends_with(".py") || is_java && text.contains("abstract class");
        let classes = if may_be_a_base { classes_in(&text) } else { Vec::new() };
        !classes.is_empty()
            && !self.is_tested(path)
            && classes.iter().any(|class| self.base_classes(is_java).contains(&class.name))
    }

    fn is_named_only_by_tests(&self, name: &str) -> bool {
        let sources: Vec<_> =
            self.files.paths().filter(|it| Language::of(Path::new(it)).is_some()).collect();
        let files = self.files;
        let names_it =
            parallel::map_all(&sources, || (), |(), path| files.text(path).contains(name));
        let users = sources.iter().zip(names_it).filter(|(_, names_it)| *names_it);
        let roles: Vec<_> = users.map(|(path, _)| self.role(path)).collect();
        roles.contains(&Role::Test) && !roles.contains(&Role::Product)
    }

    fn uses_framework(&self, path: &str) -> bool {
        ImportStyle::of(path).is_some() && imports_framework(path, &self.files.text(path))
    }

    fn tests(&self) -> impl Iterator<Item = &'a str> {
        let sources = self.files.paths().filter(|path| ImportStyle::of(path).is_some());
        sources.filter(|path| self.role(path) == Role::Test)
    }

    fn is_tested(&self, path: &str) -> bool {
        let subject = |test: &str| {
            let (stem, _) = name_of(test).rsplit_once('.')?;
            let endings = ["_test", ".test", ".spec", "Test", "Tests"];
            let subject = endings.iter().find_map(|ending| stem.strip_suffix(ending));
            Some(subject.or(stem.strip_prefix("test_"))?.to_owned())
        };
        let subjects =
            self.subjects.get_or_init(|| self.files.paths().filter_map(subject).collect());
        // `test_shop.py` is about `shop.py`, and not about its helper `support/shop.py`.
        subjects.contains(name_of(module_of(path))) && !is_in_support_folder(path)
    }

    fn base_classes(&self, of_java: bool) -> &HashSet<String> {
        self.base_classes[usize::from(of_java)].get_or_init(|| {
            let extension = if of_java { ".java" } else { ".py" };
            let tests: Vec<_> = self.tests().filter(|path| path.ends_with(extension)).collect();
            let files = self.files;
            let classes = parallel::map_all(&tests, || (), |(), it| classes_in(&files.text(it)));
            let mut bases_by_name = HashMap::<_, Vec<_>>::new();
            let mut pending = Vec::new();
            for ClassOutline { name, bases, has_tests } in classes.into_iter().flatten() {
                if has_tests {
                    pending.extend(bases);
                } else {
                    bases_by_name.entry(name).or_default().extend(bases);
                }
            }
            let mut found = HashSet::new();
            while let Some(name) = pending.pop() {
                pending.extend(bases_by_name.remove(&name).unwrap_or_default());
                found.insert(name);
            }
            found
        })
    }

    fn importers_of(&self, path: &str) -> Vec<&'a str> {
        let Some(style) = ImportStyle::of(path) else { return Vec::new() };
        let mut by_style = self.importers.borrow_mut();
        let importers = by_style.entry(style).or_insert_with(|| importers(self.files, style));
        importers.get(path).cloned().unwrap_or_default()
    }

    fn users(&self, path: &str) -> Users {
        let mut users = Users::Nobody;
        let mut seen = HashSet::from([path]);
        let mut pending = self.importers_of(path);
        while let Some(importer) = pending.pop() {
            if !seen.insert(importer) {
                continue;
            }
            match self.role(importer) {
                Role::Test => users = Users::Tests,
                _ if self.loaded.contains(importer) => users = Users::Tests,
                Role::TestData | Role::Tooling | Role::Vendored => {}
                Role::Product if is_public_entry(importer) => return Users::Product,
                Role::Product if is_entry(importer) || self.is_test_code(importer) => {
                    pending.extend(self.importers_of(importer));
                }
                Role::Product => return Users::Product,
            }
        }
        users
    }

    /// Whether it, or a module around it, is declared as in `#[cfg(test)] mod support;`.
    fn is_rust_test_module(&self, path: &str) -> bool {
        static DECLARATION: LazyLock<Regex> = LazyLock::new(|| {
            pattern(r"(?-u)#\[cfg\(test\)\]\s*(?:pub(?:\([a-z :]+\))?\s+)?mod\s+(\w+)\s*;")
        });
        let mut module = path.trim_end_matches(".rs").trim_end_matches("/mod");
        while !module.is_empty() && name_of(module) != "src" {
            let folder = folder_of(module);
            let parents = ["lib.rs", "main.rs", "mod.rs"].map(|name| joined(folder, name));
            let declares_it = |parent: &String| {
                let text = self.files.text(parent);
                text.contains("cfg(test)")
                    && DECLARATION.captures_iter(&text).any(|found| &found[1] == name_of(module))
            };
            if parents.iter().chain([&format!("{folder}.rs")]).any(declares_it) {
                return true;
            }
            module = folder;
        }
        false
    }
}

/// `__init__.py` or `index.ts`, which passes on what its folder holds.
fn is_entry(path: &str) -> bool {
    let name = name_of(path);
    name == "__init__.py" || name.starts_with("index.")
}

/// What a library shows its users, even if the library is for testing: `shop/__init__.py`,
/// `src/index.ts` or any of `pytest_shop/`, but not `support/__init__.py`.
fn is_public_entry(path: &str) -> bool {
    name_of(folder_of(path)).starts_with("pytest_") || is_entry(path) && !is_in_support_folder(path)
}

/// A hint and no more: `shop/support/` may be about customers.
fn is_in_support_folder(path: &str) -> bool {
    const WORDS: [&str; 6] = ["test", "support", "helper", "fixture", "mock", "fake"];
    WORDS.iter().any(|word| name_of(folder_of(path)).contains(word))
}
