//! What kind of tests a changed file holds, which decides how they can be run.

use std::collections::{HashMap, HashSet};

use aho_corasick::AhoCorasick;

use super::follows::holds_tests;
use super::reach::words;
use crate::review::catalog::CatalogEntry;
use crate::review::code::{CodeFile, Purpose};
use crate::review::files::ChangedFile;
use crate::review::label::module_word;
use crate::review::{ChangeSide, FileBytes, SourceReview};
use crate::workspace::TreePath;

const TEST_MARKS: [&str; 2] = ["#[cfg(test)]", "test]"];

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

    /// The changed files of product code that could not be parsed, and whose inline tests may differ.
    pub(crate) fn unread_inline_changes(&self) -> Vec<TreePath> {
        // By custom the tests come last in a file.
        let from_first_test = |bytes: FileBytes| match bytes {
            FileBytes::Present(mut bytes) => {
                let marks = TEST_MARKS
                    .iter()
                    .filter_map(|mark| memchr::memmem::find(&bytes, mark.as_bytes()));
                let start = marks.min().unwrap_or(bytes.len());
                Some(bytes.split_off(start))
            }
            FileBytes::Absent => Some(Vec::new()),
            FileBytes::TooLarge | FileBytes::Unreadable => None,
        };
        let may_differ = |file: &&ChangedFile| {
            let (label, sources) = (&file.label, self.catalog.sources);
            file.is_unread()
                && !label.is_test
                && label.language.is_some_and(|language| language.has_inline_tests())
                && from_first_test(sources.base_bytes(&label.path)).is_none_or(|old| {
                    !old.is_empty() && Some(old) != from_first_test(sources.head_bytes(&label.path))
                })
        };
        self.catalog.changed.iter().filter(may_differ).map(|file| file.label.path.clone()).collect()
    }

    /// Whether a changed file holds tests, and nothing that the tests of other files read.
    pub(crate) fn is_plain_test_file(&self, path: &TreePath) -> bool {
        self.plain_test_files
            .get_or_init(|| self.find_plain_test_files())
            .contains(&path.to_string())
    }

    fn find_plain_test_files(&self) -> HashSet<String> {
        let changed = self.catalog.changed.iter();
        let candidates = changed.filter(|file| file.label.is_test && holds_tests(file));
        let (sharing, imported): (Vec<_>, Vec<_>) = candidates.partition(|file| {
            file.label.language.is_some_and(|it| it.shares_helpers(&file.label.name))
        });
        let mut plain = self.without_users_in_their_folder(&sharing);
        plain.extend(self.without_importers(&imported));
        plain.into_iter().map(|file| file.label.name.clone()).collect()
    }

    /// In Go, each file of a package sees the helpers of the others, and a `TestMain` runs for all.
    fn without_users_in_their_folder<'f>(&self, files: &[&'f ChangedFile]) -> Vec<&'f ChangedFile> {
        if files.is_empty() {
            return Vec::new();
        }
        let folders: HashSet<_> = files.iter().map(|file| file.label.folder()).collect();
        let mut users = HashMap::<_, Vec<_>>::new();
        for entry in self.test_entries().filter(|entry| folders.contains(entry.label.folder())) {
            let used: HashSet<_> = words(self.catalog.text(entry, ChangeSide::Head)).collect();
            for word in used {
                users.entry((entry.label.folder(), word)).or_default().push(&entry.label.name);
            }
        }
        let stands_alone = |file: &&ChangedFile| {
            let versions = [file.base.code(), file.head.code()].into_iter().flatten();
            versions.flat_map(CodeFile::declarations).all(|declared| match declared.purpose() {
                Purpose::Test => true,
                Purpose::Setup => false,
                Purpose::Helper => users
                    .get(&(file.label.folder(), declared.name()))
                    .is_none_or(|users| users.iter().all(|user| **user == file.label.name)),
            })
        };
        files.iter().copied().filter(stands_alone).collect()
    }

    /// An import of `./a.test.js` is known by the `a`.
    fn without_importers<'f>(&self, files: &[&'f ChangedFile]) -> Vec<&'f ChangedFile> {
        let stems: Vec<_> =
            files.iter().map(|it| it.label.stem()).collect::<HashSet<_>>().into_iter().collect();
        let search = match AhoCorasick::new(&stems) {
            Ok(search) if !stems.is_empty() => search,
            Ok(_) | Err(_) => return Vec::new(),
        };
        let mut importers = HashMap::<_, Vec<_>>::new();
        for entry in self.test_entries() {
            let mentions = search.find_overlapping_iter(self.catalog.text(entry, ChangeSide::Head));
            for stem in mentions.map(|found| stems[found.pattern()]).collect::<HashSet<_>>() {
                let module = stem.split('.').next().map(module_word);
                let imports_it = self.catalog.code(entry, ChangeSide::Head).is_none_or(|code| {
                    let mut imported = code.imports().iter().flat_map(|import| &import.origin);
                    imported.any(|word| Some(module_word(word)) == module)
                });
                if imports_it {
                    importers.entry(stem).or_default().push(&entry.label.name);
                }
            }
        }
        let stands_alone = |file: &&ChangedFile| {
            let label = &file.label;
            let mut importers = importers.get(label.stem()).into_iter().flatten();
            !label.language.is_some_and(|language| language.is_folder_module(label.stem()))
                && importers.all(|importer| **importer == label.name)
        };
        files.iter().copied().filter(stands_alone).collect()
    }

    fn test_entries(&self) -> impl Iterator<Item = &CatalogEntry> {
        self.catalog.entries().iter().filter(|entry| entry.label.is_test)
    }
}
