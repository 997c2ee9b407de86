//! What kind of tests a changed file holds, which decides how they can be run.

use std::collections::HashSet;

use super::reach::words;
use crate::review::catalog::CatalogEntry;
use crate::review::code::{Declared, Purpose};
use crate::review::label::module_word;
use crate::review::{ChangeSide, SourceReview};
use crate::workspace::TreePath;

/// A changed file of product code that has tests inside it, on either side.
#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) struct InlineChange {
    pub(crate) path: TreePath,
    /// In more than comments and layout.
    pub(crate) tests_changed: bool,
    pub(crate) code_changed: bool,
}

impl SourceReview<'_> {
    pub(crate) fn inline_changes(&self) -> Vec<InlineChange> {
        let mut changes = Vec::new();
        for file in self.catalog.changed.iter().filter(|file| !file.label.is_test) {
            let mut sides =
                [ChangeSide::Base, ChangeSide::Head].into_iter().filter_map(|side| file.code(side));
            if sides.any(|code| code.test_fingerprint().is_some()) {
                let (tests_changed, code_changed) = (file.tests_differ(), file.product_differs());
                changes.push(InlineChange {
                    path: file.label.path.clone(),
                    tests_changed,
                    code_changed,
                });
            }
        }
        changes
    }

    /// Whether a changed file holds tests, and nothing that the tests of other files read.
    pub(crate) fn is_plain_test_file(&self, path: &TreePath) -> bool {
        let Some(file) = self.catalog.changed_file(&path.to_string()) else { return false };
        let (label, versions) =
            (&file.label, [ChangeSide::Base, ChangeSide::Head].map(|side| file.code(side)));
        let declarations = || versions.into_iter().flatten().flat_map(|code| code.declarations());
        let Some(language) = label.language.filter(|_| label.is_test) else { return false };
        if !declarations().any(|declared| declared.purpose() == Purpose::Test) {
            return false;
        }
        let others = self
            .catalog
            .entries()
            .iter()
            .filter(|entry| entry.label.is_test && entry.label.name != label.name);
        let mentions = |entry: &CatalogEntry, word: &str| {
            self.catalog.text(entry, ChangeSide::Head).contains(word)
        };
        if language.shares_helpers(&label.name) {
            let helpers = declarations().filter(|declared| declared.purpose() == Purpose::Helper);
            let helpers: HashSet<_> = helpers.map(Declared::name).collect();
            let mut neighbours = others.filter(|entry| entry.label.folder() == label.folder());
            return !declarations().any(|declared| declared.purpose() == Purpose::Setup)
                && !neighbours.any(|entry| {
                    words(self.catalog.text(entry, ChangeSide::Head))
                        .any(|word| helpers.contains(word))
                });
        }
        // An import of `./a.test.js` is known by the `a`.
        let (stem, module) = (label.stem(), label.stem().split('.').next().map(module_word));
        let is_importer = |entry: &&CatalogEntry| {
            let Some(code) = self.catalog.code(entry, ChangeSide::Head) else { return true };
            let mut imported = code.imports().iter().flat_map(|import| &import.origin);
            imported.any(|word| Some(module_word(word)) == module)
        };
        !language.is_folder_module(stem)
            && !others.filter(|entry| mentions(entry, stem)).any(|entry| is_importer(&entry))
    }
}
