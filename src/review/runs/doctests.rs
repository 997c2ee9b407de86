//! The doctests of the changed files of product code, by the names that runners give them.

use super::follows::FollowedNames;
use super::reach::words;
use crate::results::{Test, TestId};
use crate::review::code::Doctest;
use crate::review::files::ChangedFile;
use crate::review::{ChangeSide, SourceReview};
use crate::workspace::TreePath;

impl SourceReview<'_> {
    /// The changed files in which an example was edited that one of `tests` runs.
    pub(crate) fn files_with_edited_doctests(&self, tests: &[Test]) -> Vec<TreePath> {
        let is_edited = |file: &&ChangedFile| {
            let now = doctests(file, ChangeSide::Head);
            doctests(file, ChangeSide::Base).iter().any(|old| {
                !now.iter().any(|new| new.owner == old.owner && new.examples == old.examples)
                    && tests.iter().any(|test| names_it(&test.id, file, old))
            })
        };
        let products = self.catalog.changed.iter().filter(|file| !file.label.is_test);
        products.filter(is_edited).map(|file| file.label.path.clone()).collect()
    }

    pub(super) fn find_doctest(&self, id: &TestId, side: ChangeSide) -> Option<Doctest<'_>> {
        let mut files = self.catalog.changed.iter().filter(|file| names_the_file(id, file));
        files.find_map(|file| {
            let named = doctests(file, side).into_iter().filter(|it| names_it(id, file, it));
            named.max_by_key(|doctest| {
                let owner = doctest.owner.iter().flat_map(|heading| words(heading));
                owner.filter(|word| words(id.name()).any(|it| it == *word)).count()
            })
        })
    }

    /// Whether the doctest that the head calls `id` has the examples of `old`, but for renames.
    pub(super) fn doctest_follows(&self, old: &Doctest, id: &TestId) -> bool {
        let names = FollowedNames { renames: &self.renames, helpers: Default::default() };
        self.find_doctest(id, ChangeSide::Head).is_some_and(|new| old.is_followed_by(&new, &names))
    }

    pub(super) fn doctest_needs_what_is_gone(&self, old: &Doctest) -> bool {
        let mut used = old.examples.iter().flat_map(|line| words(line));
        used.any(|word| self.renames.is_gone(word) || self.renames.needs_more_arguments(word))
    }
}

fn doctests(file: &ChangedFile, side: ChangeSide) -> Vec<Doctest<'_>> {
    file.code(side).map(|code| code.doctests()).unwrap_or_default()
}

fn module_of(file: &ChangedFile) -> &str {
    match file.label.stem() {
        "__init__" => file.label.folder().rsplit('/').next().unwrap_or_default(),
        stem => stem,
    }
}

fn names_the_file(id: &TestId, file: &ChangedFile) -> bool {
    let mut named = words(id.suite().unwrap_or_default()).chain(words(id.name()));
    named.any(|word| word == module_of(file))
}

/// pytest says `shop.py::shop.Cart.fee`, and cargo `src/lib.rs::Cart<T>::fee`, or `(crate docs)`.
fn names_it(id: &TestId, file: &ChangedFile, doctest: &Doctest) -> bool {
    let last = words(id.name()).filter(|word| !word.is_empty()).last().unwrap_or_default();
    let is_its_name = match doctest.owner.last() {
        Some(heading) => words(heading).any(|word| word == last),
        None => {
            id.name() == "(crate docs)"
                || file.label.module_words().last().is_some_and(|it| it == last)
        }
    };
    is_its_name && names_the_file(id, file)
}
