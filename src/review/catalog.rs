//! Every file that may hold tests or helpers. An unchanged one is read when a rule first needs it.

use std::collections::HashMap;
use std::sync::OnceLock;

use super::files::{ChangedFile, FileVersion};
use super::label::{FileLabel, module_word};
use super::runs::TitleIndex;
use super::{FileBytes, Sources};
use crate::review::code::{CodeFile, Declared, Helpers, Language, Reparser, decode};
use crate::workspace::{TreePath, parallel};

/// The most files of one name among which a helper is sought.
const MAX_NAMESAKE_FILES: usize = 4;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum ChangeSide {
    Base,
    Head,
}

pub(super) struct Catalog<'s> {
    pub(super) sources: &'s dyn Sources,
    /// Code, and all that belongs to tests, in the order of their names.
    pub(super) changed: Vec<ChangedFile>,
    /// The other changed files, which are not read.
    pub(super) changed_unread: Vec<FileLabel>,
    shelves: OnceLock<Shelves>,
}

pub(super) struct CatalogEntry {
    pub(super) label: FileLabel,
    pub(super) words: Vec<String>,
    /// Its index among the changed files.
    changed: Option<usize>,
    text: OnceLock<String>,
    version: OnceLock<FileVersion>,
    /// For the base and for the head.
    pub(super) titles: [OnceLock<TitleIndex>; 2],
}

impl CatalogEntry {
    pub(super) fn is_changed(&self) -> bool {
        self.changed.is_some()
    }
}

/// Numbers are indexes of entries.
#[derive(Default)]
struct Shelves {
    entries: Vec<CatalogEntry>,
    by_last_word: HashMap<String, Vec<usize>>,
    shared_by_folder: HashMap<String, SharedHelpers>,
}

/// The files of one folder whose helpers need no import.
#[derive(Default)]
struct SharedHelpers {
    entries: Vec<usize>,
    by_name: OnceLock<HashMap<String, Vec<usize>>>,
}

impl<'s> Catalog<'s> {
    pub(super) fn new(sources: &'s dyn Sources) -> Self {
        let labels = sources.changed().into_iter().filter_map(|path| FileLabel::of(path, sources));
        let (mut read, changed_unread): (Vec<_>, _) =
            labels.partition(|label| label.is_test || label.language.is_some());
        read.sort_by(|a, b| a.name.cmp(&b.name));
        let changed =
            parallel::map_all(&read, || (), |(), label| ChangedFile::read(label, sources));
        Self { sources, changed, changed_unread, shelves: OnceLock::new() }
    }

    pub(super) fn label(&self, path: &TreePath) -> Option<FileLabel> {
        FileLabel::of(path.clone(), self.sources)
    }

    fn changed_index(&self, name: &str) -> Option<usize> {
        self.changed.binary_search_by(|file| file.label.name.as_str().cmp(name)).ok()
    }

    pub(super) fn changed_file(&self, name: &str) -> Option<&ChangedFile> {
        self.changed.get(self.changed_index(name)?)
    }

    pub(super) fn changed_code(&self, side: ChangeSide) -> impl Iterator<Item = &CodeFile> {
        self.changed.iter().filter_map(move |file| file.code(side))
    }

    pub(super) fn entries(&self) -> &[CatalogEntry] {
        &self.shelves().entries
    }

    /// The entries whose module's path ends in `word`.
    pub(super) fn ending_in(&self, word: &str) -> impl Iterator<Item = &CatalogEntry> + use<'_> {
        let shelves = self.shelves();
        shelves.by_last_word.get(word).into_iter().flatten().map(|&index| &shelves.entries[index])
    }

    pub(super) fn text<'a>(&'a self, entry: &'a CatalogEntry, side: ChangeSide) -> &'a str {
        match entry.changed {
            Some(index) => self.changed[index].code(side).map_or("", CodeFile::text),
            None => entry.text.get_or_init(|| match self.sources.head_bytes(&entry.label.path) {
                FileBytes::Present(bytes) => decode(&bytes),
                _ => String::new(),
            }),
        }
    }

    pub(super) fn code<'a>(
        &'a self,
        entry: &'a CatalogEntry,
        side: ChangeSide,
    ) -> Option<&'a CodeFile> {
        let read = || {
            entry
                .label
                .read(FileBytes::Present(self.text(entry, side).into()), &mut Reparser::default())
        };
        match entry.changed {
            Some(index) => self.changed[index].code(side),
            None => entry.version.get_or_init(read).code(),
        }
    }

    pub(super) fn helpers(&self, side: ChangeSide) -> SideHelpers<'_> {
        SideHelpers { catalog: self, side }
    }

    fn shelves(&self) -> &Shelves {
        self.shelves.get_or_init(|| {
            let paths = self.sources.head_paths().into_iter();
            let code = paths.filter(|path| Language::of(path.as_path()).is_some());
            let labels = code.filter_map(|path| FileLabel::of(path, self.sources));
            let unchanged = labels.filter(|label| self.changed_index(&label.name).is_none());
            let mut shelves = Shelves::default();
            for label in self.changed.iter().map(|file| file.label.clone()).chain(unchanged) {
                let changed = self.changed_index(&label.name);
                shelves.add(label, changed);
            }
            shelves
        })
    }
}

impl Shelves {
    fn add(&mut self, label: FileLabel, changed: Option<usize>) {
        let holds_tests = |language: &Language| label.is_test || language.has_inline_tests();
        let Some(language) = label.language.filter(holds_tests) else { return };
        let (index, words) = (self.entries.len(), label.module_words());
        self.by_last_word.entry(words.last().cloned().unwrap_or_default()).or_default().push(index);
        if language.shares_helpers(&label.name) {
            self.shared_by_folder.entry(label.folder().to_owned()).or_default().entries.push(index);
        }
        let (text, version, titles) = Default::default();
        self.entries.push(CatalogEntry { label, words, changed, text, version, titles });
    }
}

/// The helpers as one side of the change has them.
#[derive(Clone, Copy)]
pub(super) struct SideHelpers<'a> {
    catalog: &'a Catalog<'a>,
    side: ChangeSide,
}

impl<'a> Helpers<'a> for SideHelpers<'a> {
    fn find(
        &self,
        from: &'a CodeFile,
        qualifier: Option<&str>,
        name: &str,
    ) -> Option<Declared<'a>> {
        let is_inherited = matches!(qualifier, Some("self" | "this" | "cls"));
        let local = qualifier.unwrap_or(name);
        if let Some(import) = from.imports().iter().find(|import| import.local == local) {
            let original = import.origin.last().filter(|_| qualifier.is_none());
            return self
                .imported(from, &import.origin, name)
                .or_else(|| self.imported(from, &import.origin, original?));
        }
        let mut open =
            from.imports().iter().filter(|import| import.local.is_empty() || is_inherited);
        open.find_map(|import| self.imported(from, &import.origin, name))
            .or_else(|| self.shared(from, name))
    }
}

impl<'a> SideHelpers<'a> {
    fn imported(self, from: &CodeFile, origin: &[String], name: &str) -> Option<Declared<'a>> {
        let is_module = |entry: &&CatalogEntry| {
            let label = &entry.label;
            label.is_test
                && label.name != from.path
                && label.language.is_some_and(|language| !language.shares_helpers(&label.name))
        };
        let words = origin.iter().rev().take(2);
        let mut entries: Vec<_> = words
            .flat_map(|word| self.catalog.ending_in(&module_word(word)))
            .filter(is_module)
            .collect();
        entries.sort_by_key(|entry| {
            let same = entry.label.name.bytes().zip(from.path.bytes()).take_while(|(a, b)| a == b);
            std::cmp::Reverse(same.count())
        });
        entries.into_iter().take(MAX_NAMESAKE_FILES).find_map(|entry| self.defined_in(entry, name))
    }

    fn shared(self, from: &CodeFile, name: &str) -> Option<Declared<'a>> {
        let shelves = self.catalog.shelves();
        let folders = from.path.rmatch_indices('/').map(|(end, _)| &from.path[..end]).chain([""]);
        folders.filter_map(|folder| shelves.shared_by_folder.get(folder)).find_map(|shared| {
            let by_name = shared.by_name.get_or_init(|| self.index_definitions(&shared.entries));
            let entries = by_name.get(name)?.iter().map(|&index| &shelves.entries[index]);
            let mut related = entries.filter(|entry| entry.label.language == Some(from.language()));
            related.find_map(|entry| self.defined_in(entry, name))
        })
    }

    fn index_definitions(self, entries: &[usize]) -> HashMap<String, Vec<usize>> {
        let mut by_name = HashMap::<_, Vec<_>>::new();
        for &index in entries {
            let entry = &self.catalog.entries()[index];
            let Some(language) = entry.label.language else { continue };
            for side in [ChangeSide::Base, ChangeSide::Head] {
                for name in language.likely_definitions(self.catalog.text(entry, side)) {
                    by_name.entry(name.to_owned()).or_default().push(index);
                }
            }
        }
        by_name
    }

    fn defined_in(self, entry: &'a CatalogEntry, name: &str) -> Option<Declared<'a>> {
        // `exports.check = check` only passes on the function of that name.
        self.catalog
            .code(entry, self.side)?
            .definitions(name)
            .max_by_key(|found| found.is_function())
    }
}
