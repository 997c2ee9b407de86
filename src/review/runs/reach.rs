//! How far a change reaches into the tests, which decides what is worth a run.

use std::cell::LazyCell;
use std::collections::HashSet;

use crate::review::code::{CodeFile, Declared, Language, Purpose};
use crate::review::files::ChangedFile;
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

    /// Whether `path` is in a language that the review reads, whether or not this file parses.
    pub(crate) fn is_code(&self, path: &TreePath) -> bool {
        Language::of(path.as_path()).is_some()
    }

    /// Whether the changed file at `path` is code in which the change edited no test or doctest.
    pub(crate) fn is_plain_code(&self, path: &TreePath) -> bool {
        let examples = |code: Option<&CodeFile>| -> String {
            let doctests = code.map(CodeFile::doctests).unwrap_or_default();
            doctests.iter().flat_map(|it| it.examples.iter().copied()).collect()
        };
        self.is_parsed(path)
            && self.catalog.changed_file(&path.to_string()).is_some_and(|file| {
                !file.label.is_test
                    && !file.tests_differ()
                    && examples(file.base.code()) == examples(file.head.code())
            })
    }

    /// Whether new or edited code in the changed file at `path` may leave an imported module changed
    /// for the tests of other files, as `shop.RATE = 1` does.
    pub(crate) fn alters_modules_anew(&self, path: &TreePath) -> bool {
        let Some(file) = self.catalog.changed_file(&path.to_string()) else { return false };
        // A test that checks nothing may be there for what it leaves behind.
        let may_alter = |it: Declared| {
            it.alters_imports() || it.purpose() == Purpose::Test && self.hollowness(it).is_some()
        };
        declares_anew(file, file.base.code(), may_alter)
    }

    /// Whether the changed file at `path` plainly writes to an imported module, with code that did
    /// not just move there from another file.
    pub(crate) fn patches_a_module(&self, path: &TreePath) -> bool {
        let Some(file) = self.catalog.changed_file(&path.to_string()) else { return false };
        declares_anew(file, self.catalog.changed_code(ChangeSide::Base), |it| it.alters_imports())
    }

    /// The names that product code had, and that no changed file has now.
    pub(crate) fn gone_names(&self) -> impl Iterator<Item = String> {
        self.renames.removed.iter().filter(|name| !self.renames.fresh.contains(*name)).cloned()
    }

    /// Whether an old test of the changed file at `path` was deleted, or is skipped where it was not.
    pub(crate) fn loses_a_test(&self, path: &TreePath) -> bool {
        let file = self.catalog.changed_file(&path.to_string());
        let mut tests =
            file.and_then(|file| file.base.code()).into_iter().flat_map(CodeFile::tests);
        tests.any(|old| self.successor(old).is_none_or(|new| new.skip() > old.skip()))
    }

    /// Whether the changed file at `path` has tests on either side.
    pub(crate) fn holds_tests(&self, path: &TreePath) -> bool {
        self.catalog.changed_file(&path.to_string()).is_some_and(super::follows::holds_tests)
    }

    /// Those of `names` that the change took out of a file of product code or of helpers.
    pub(crate) fn gone_among(&self, names: &[String]) -> Vec<String> {
        names.iter().filter(|name| self.renames.is_gone(name)).cloned().collect()
    }

    /// Whether the base's version of the changed file at `path` has one of `names` as a word.
    pub(crate) fn base_mentions(&self, path: &TreePath, names: &[String]) -> bool {
        let file = self.catalog.changed_file(&path.to_string());
        file.is_some_and(|file| {
            words(file.base.text()).any(|word| names.iter().any(|name| name == word))
        })
    }
}

/// Whether the head of `file` has a wanted declaration that none of the files `before` had.
fn declares_anew<'a>(
    file: &ChangedFile,
    before: impl IntoIterator<Item = &'a CodeFile>,
    is_wanted: impl Fn(Declared) -> bool,
) -> bool {
    let before = before.into_iter().flat_map(CodeFile::declarations);
    let before = LazyCell::new(|| before.map(Declared::fingerprint).collect::<HashSet<_>>());
    let mut after = file.head.code().into_iter().flat_map(CodeFile::declarations);
    after.any(|declared| is_wanted(declared) && !before.contains(&declared.fingerprint()))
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

pub(in crate::review) fn words(text: &str) -> impl Iterator<Item = &str> {
    text.split(|c: char| !c.is_alphanumeric() && c != '_')
}
