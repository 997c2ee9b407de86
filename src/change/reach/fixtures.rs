//! Which tests use which part of a `conftest.py`.
//!
//! An import or a definition there matters only to the code that names it, so an edit of what the
//! fixture `db` imports reaches the tests that ask for `db`. All else there runs for every test below.

use std::collections::{BTreeMap, HashMap, HashSet};

use super::below;
use super::graph::{Unit, Use, serves_tests};
use crate::change::side_files::{folder_of, name_of};

pub(super) struct Fixtures<'a> {
    /// The text of each top-level statement, by file.
    statements: BTreeMap<&'a str, Vec<String>>,
    /// The statements that give each name, in any of the files.
    by_name: HashMap<String, Vec<Unit<'a>>>,
}

impl<'a> Fixtures<'a> {
    pub(super) fn of<'t>(python: impl Iterator<Item = (&'a str, &'t str)>) -> Self {
        let mut fixtures = Self { statements: BTreeMap::new(), by_name: HashMap::new() };
        for (path, text) in python.filter(|(path, _)| name_of(path) == "conftest.py") {
            let statements = top_level_statements(text);
            for (place, statement) in statements.iter().enumerate() {
                for name in names_given_by(statement).into_iter().flatten() {
                    let givers = fixtures.by_name.entry(name.to_owned()).or_default();
                    givers.push(Unit::Statement(path, place));
                }
            }
            fixtures.statements.insert(path, statements);
        }
        fixtures
    }

    /// `None` unless `path` is a `conftest.py`.
    pub(super) fn statements_of(
        &self,
        path: &'a str,
    ) -> Option<impl Iterator<Item = (Unit<'a>, &str)>> {
        let statements = self.statements.get(path)?.iter().enumerate();
        Some(statements.map(move |(place, text)| (Unit::Statement(path, place), text.as_str())))
    }

    pub(super) fn uses_in(&self, path: &'a str, text: &str) -> Vec<Use<'a>> {
        let mut uses = Vec::new();
        if let Some(statements) = self.statements_of(path) {
            for (statement, text) in statements {
                // Another file's imports are not in scope: `import os` gives a name to its own alone.
                let is_visible = |given: &Unit<'a>| !self.is_an_import_outside(*given, path);
                uses.extend(self.named_in(text).filter(is_visible).map(|it| (it, statement)));
                if names_given_by(text).is_none() || self.is_imported_in_vain(path, text) {
                    uses.push((statement, Unit::File(path)));
                }
            }
        } else if serves_tests(path) {
            let imports_it = text.contains("conftest");
            let is_visible = |it: &Unit<'a>| imports_it || !self.is_an_import_outside(*it, path);
            uses.extend(self.named_in(text).filter(is_visible).map(|it| (it, Unit::File(path))));
            let above = self.statements.keys().filter(|it| below(folder_of(it), path).is_some());
            uses.extend(above.map(|conftest| (Unit::File(conftest), Unit::File(path))));
        }
        uses
    }

    fn named_in(&self, text: &str) -> impl Iterator<Item = Unit<'a>> {
        let names: HashSet<_> = identifiers(text).collect();
        names.into_iter().filter_map(|name| self.by_name.get(name)).flatten().copied()
    }

    /// An import that its file never uses brings a fixture, or is there for what it registers.
    fn is_imported_in_vain(&self, path: &str, statement: &str) -> bool {
        if !is_an_import(statement) {
            return false;
        }
        let others = self.statements[path].iter().filter(|other| !is_an_import(other));
        let used: HashSet<_> = others.flat_map(|other| identifiers(other)).collect();
        let (_, items) = statement.split_once("import").unwrap_or_default();
        let mut names = items.split(',').filter_map(|item| identifiers(item).last());
        names.any(|name| !used.contains(name))
    }

    fn is_an_import_outside(&self, unit: Unit<'a>, path: &str) -> bool {
        let Unit::Statement(file, place) = unit else { return false };
        file != path && is_an_import(&self.statements[file][place])
    }
}

/// Cuts before each line that is not indented. The rest of a string that has such a line looks like
/// a statement of no known kind, which counts for every test.
fn top_level_statements(text: &str) -> Vec<String> {
    let (mut statements, mut is_decorated) = (Vec::<String>::new(), false);
    for line in text.split_inclusive('\n') {
        let goes_on = line.starts_with([' ', '\t', '\r', '\n', ')', ']', '}', '#']);
        match statements.last_mut() {
            Some(last) if goes_on || is_decorated => last.push_str(line),
            _ => statements.push(line.to_owned()),
        }
        if !goes_on {
            is_decorated = line.starts_with('@');
        }
    }
    statements
}

/// `None` if the statement may act on a test that does not name it.
fn names_given_by(statement: &str) -> Option<Vec<&str>> {
    if is_an_import(statement) {
        // It may bring fixtures, as `from tests.db import *` does.
        let acts_unasked = ["*", "fixture", "test"].iter().any(|it| statement.contains(it));
        let names =
            identifiers(statement).filter(|word| !matches!(*word, "from" | "import" | "as"));
        return if acts_unasked { None } else { Some(names.collect()) };
    }
    let is_a_header =
        |line: &str| ["def ", "async def ", "class "].iter().any(|it| line.starts_with(it));
    let header = statement.lines().find(|line| is_a_header(line))?;
    let decorators = &statement[..statement.find(header)?];
    let name = identifiers(header).find(|word| !matches!(*word, "def" | "async" | "class"))?;
    let is_plain = decorators.is_empty() || decorators.contains("fixture");
    if !is_plain || decorators.contains("autouse") || name.starts_with("pytest_") {
        return None;
    }
    // `@pytest.fixture(name="db")`.
    let alias = decorators.split_once("name=").and_then(|(_, rest)| identifiers(rest).next());
    Some([name].into_iter().chain(alias).collect())
}

fn is_an_import(statement: &str) -> bool {
    statement.starts_with("import ") || statement.starts_with("from ")
}

fn identifiers(text: &str) -> impl Iterator<Item = &str> {
    text.split(|it: char| !it.is_alphanumeric() && it != '_').filter(|word| !word.is_empty())
}
