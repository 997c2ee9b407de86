//! How far a change reaches into the tests, which decides what is worth a run.

use std::collections::HashSet;

use crate::results::TestId;
use crate::review::code::{CodeFile, Declared, Purpose};
use crate::review::{ChangeSide, SourceReview};
use crate::workspace::TreePath;

impl SourceReview<'_> {
    /// Whether `path` belongs to the tests, by the plan or by its language's conventions.
    pub(crate) fn is_test_file(&self, path: &TreePath) -> bool {
        self.catalog.label(path).is_some_and(|label| label.is_test)
    }

    /// Whether the changed file at `path` was read as code.
    pub(crate) fn is_parsed(&self, path: &TreePath) -> bool {
        let file = self.catalog.changed_file(&path.to_string());
        file.is_some_and(|file| file.base.code().or(file.head.code()).is_some())
    }

    /// Whether each old test in the changed file at `path` does just what it did.
    pub(crate) fn only_adds_tests(&self, path: &TreePath) -> bool {
        let Some(file) = self.catalog.changed_file(&path.to_string()) else { return false };
        match (file.base.code(), file.head.code()) {
            (Some(old), Some(new)) => !file.tests_differ() || keeps_all_of(old, new),
            (None, Some(new)) => {
                (!file.label.is_test || self.is_plain_test_file(path))
                    && !new.declarations().any(Declared::alters_imports)
            }
            (_, None) => false,
        }
    }

    /// Whether the base's version of the test uses one of the `missing` names that the change took away.
    pub(crate) fn needs_a_gone_name(&self, id: &TestId, missing: &[String]) -> bool {
        let Some((test, _)) = self.find_test(id, ChangeSide::Base) else { return false };
        let is_gone =
            |name: &str| self.renames.is_gone(name) && missing.iter().any(|it| it == name);
        let parts = test.reach(&self.catalog.helpers(ChangeSide::Base));
        // A name that is patched by its dotted path stands in a string.
        parts.iter().any(|part| words(part.text()).any(is_gone))
    }

    /// Whether the base's version of the changed file at `path` has one of `names` as a word.
    pub(crate) fn base_mentions(&self, path: &TreePath, names: &[String]) -> bool {
        let file = self.catalog.changed_file(&path.to_string());
        file.is_some_and(|file| {
            words(file.base.text()).any(|word| names.iter().any(|name| name == word))
        })
    }
}

/// Whether `new` has every declaration of `old`, and adds nothing that they could use or that runs around them.
fn keeps_all_of(old: &CodeFile, new: &CodeFile) -> bool {
    let identity = |it: Declared| (it.title(), it.fingerprint(), it.marks().to_vec());
    let [before, after] =
        [old, new].map(|code| code.declarations().map(identity).collect::<HashSet<_>>());
    let used: HashSet<_> = old.declarations().flat_map(Declared::names).collect();
    let is_harmless = |added: Declared| match added.purpose() {
        _ if added.alters_imports() => false,
        Purpose::Test => true,
        Purpose::Helper => !used.contains(added.name()),
        Purpose::Setup => false,
    };
    let [imported, imports] = [old, new].map(|code| {
        let in_use = code
            .imports()
            .iter()
            .filter(|it| it.local.is_empty() || used.contains(it.local.as_str()));
        in_use.map(|import| (&import.local, &import.origin)).collect::<HashSet<_>>()
    });
    let mut added = new.declarations().filter(|declared| !before.contains(&identity(*declared)));
    // The loop around a test is no part of its declaration.
    let [rows_before, rows_after] = [old, new].map(|code| {
        let kept = code.tests().filter(|test| before.contains(&identity(*test)));
        kept.flat_map(|test| test.rows()).map(|row| (row.inputs, row.expected)).collect::<Vec<_>>()
    });
    before.is_subset(&after)
        && added.all(is_harmless)
        && imported == imports
        && rows_before == rows_after
}

pub(super) fn words(text: &str) -> impl Iterator<Item = &str> {
    text.split(|c: char| !c.is_alphanumeric() && c != '_')
}
