//! Every file that may hold tests or helpers. An unchanged one is read when a rule first needs it.
//!
//! Each changed file is excluded and so not here, or else reviewed, or unread for a named cause.

use std::collections::HashMap;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};

use super::files::{ChangedFile, FileVersion, NotReviewed, UnreadCause};
use super::label::{FileLabel, module_word};
use super::reading::{read_changed, visit_in_batches};
use super::runs::{TitleHolders, TitleIndex};
use super::{FileBytes, Sources};
use crate::review::code::{CodeFile, Declared, Helpers, Language, Reparser, decode};
use crate::workspace::TreePath;

/// The most files of one name among which a helper is sought.
const MAX_NAMESAKE_FILES: usize = 4;
/// The most memory that the texts of unchanged files keep, and the most that their code does.
const ROOM_FOR_UNCHANGED: usize = 48 << 20;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum ChangeSide {
    Base,
    Head,
}

pub(super) struct Catalog<'s> {
    pub(super) sources: &'s dyn Sources,
    /// Code, and all that belongs to tests, in the order of their names.
    pub(super) changed: Vec<ChangedFile>,
    /// The other changed files, which are not read.
    pub(super) changed_unread: Vec<FileLabel>,
    index: OnceLock<EntryIndex>,
    /// For the base and for the head.
    pub(super) changed_titles: [OnceLock<TitleHolders>; 2],
    room_for_texts: Room,
    room_for_code: Room,
}

/// The bytes of memory that are left for something.
struct Room(AtomicUsize);

impl Room {
    /// Whether that many were left.
    fn take(&self, bytes: usize) -> bool {
        let less = |left: usize| left.checked_sub(bytes);
        self.0.fetch_update(Ordering::Relaxed, Ordering::Relaxed, less).is_ok()
    }
}

pub(super) struct CatalogEntry {
    pub(super) label: FileLabel,
    /// Its index among the changed files.
    changed: Option<usize>,
    text: OnceLock<String>,
    version: OnceLock<FileVersion>,
    /// A rule asked for it, and there was no room to keep it.
    is_left_out: AtomicBool,
    /// For the base and for the head.
    pub(super) titles: [OnceLock<TitleIndex>; 2],
}

impl CatalogEntry {
    pub(super) fn is_changed(&self) -> bool {
        self.changed.is_some()
    }
}

/// Numbers are indexes of entries, in which the changed files come first.
#[derive(Default)]
struct EntryIndex {
    entries: Vec<CatalogEntry>,
    /// By each ending of the module's words: `tests shop` is under `shop` and under `tests shop`.
    by_module_ending: HashMap<Vec<String>, Vec<usize>>,
    /// Likewise, by each ending of the path.
    by_path_ending: HashMap<String, Vec<usize>>,
    by_path: HashMap<String, usize>,
    shared_by_folder: HashMap<String, SharedHelpers>,
}

/// The files of one folder whose helpers need no import.
#[derive(Default)]
struct SharedHelpers {
    entries: Vec<usize>,
    by_name: OnceLock<HashMap<String, Vec<usize>>>,
}

impl<'s> Catalog<'s> {
    /// The changed files keep no more than `room` bytes of memory.
    pub(super) fn new(sources: &'s dyn Sources, room: usize) -> Self {
        let labels = sources.changed().into_iter().filter_map(|path| FileLabel::of(path, sources));
        let (read, changed_unread): (Vec<_>, _) =
            labels.partition(|label| label.is_test || label.language.is_some());
        let changed = read_changed(&read, sources, room);
        let [room_for_texts, room_for_code] = [ROOM_FOR_UNCHANGED; 2].map(|it| Room(it.into()));
        let (index, changed_titles) = Default::default();
        Self {
            sources,
            changed,
            changed_unread,
            index,
            changed_titles,
            room_for_texts,
            room_for_code,
        }
    }

    /// Lends `visit` all the changed product code: first what is kept, then what was left out.
    pub(super) fn visit_product(&self, mut visit: impl FnMut(&[&ChangedFile])) {
        let products = self.changed.iter().filter(|file| file.label.is_product());
        let (left_out, kept): (Vec<_>, Vec<_>) = products.partition(|file| file.is_left_out());
        visit(&kept);
        let labels = left_out.iter().map(|file| &file.label);
        visit_in_batches(labels, self.sources, |batch| visit(&Vec::from_iter(batch)));
    }

    /// The unchanged files that a rule has so far asked for in vain.
    pub(super) fn unchanged_left_out(&self) -> impl Iterator<Item = NotReviewed> {
        let entries = self.index.get().into_iter().flat_map(|index| &index.entries);
        entries.filter(|entry| entry.is_left_out.load(Ordering::Relaxed)).map(|entry| NotReviewed {
            file: entry.label.name.clone(),
            reason: "it is unchanged, and the review had no room for it".to_owned(),
        })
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
        &self.index().entries
    }

    /// The indexes of the entries whose module ends in `words`. No words stand for the root of a
    /// crate or of a Go module.
    pub(super) fn modules_ending_in(&self, words: &[String]) -> &[usize] {
        self.index().by_module_ending.get(words).map_or(&[], Vec::as_slice)
    }

    /// The entries whose path ends in `path`, or is an ending of it.
    pub(super) fn files_like(&self, path: &str) -> Vec<&CatalogEntry> {
        let all = self.index();
        let ending_in = |ending| {
            all.by_path_ending.get(ending).into_iter().flatten().map(|&index| &all.entries[index])
        };
        let mut files: Vec<_> = ending_in(path).collect();
        for ending in path_endings(path).skip(1) {
            files.extend(all.by_path.get(ending).map(|&index| &all.entries[index]));
        }
        files
    }

    pub(super) fn text<'a>(&'a self, entry: &'a CatalogEntry, side: ChangeSide) -> &'a str {
        match entry.changed {
            Some(index) => self.changed[index].code(side).map_or("", CodeFile::text),
            None => entry.text.get_or_init(|| {
                let text = self.read_text(entry).unwrap_or_default();
                if self.room_for_texts.take(text.len()) {
                    return text;
                }
                entry.is_left_out.store(true, Ordering::Relaxed);
                String::new()
            }),
        }
    }

    fn read_text(&self, entry: &CatalogEntry) -> Option<String> {
        match self.sources.head_bytes(&entry.label.path) {
            FileBytes::Present(bytes) => Some(decode(&bytes)),
            _ => None,
        }
    }

    pub(super) fn code<'a>(
        &'a self,
        entry: &'a CatalogEntry,
        side: ChangeSide,
    ) -> Option<&'a CodeFile> {
        let read = || {
            let bytes = FileBytes::Present(self.text(entry, side).into());
            let version = entry.label.read(bytes, &mut Reparser::default());
            if self.room_for_code.take(version.memory()) {
                return version;
            }
            entry.is_left_out.store(true, Ordering::Relaxed);
            FileVersion::Unread(UnreadCause::NoRoom)
        };
        match entry.changed {
            Some(index) => self.changed[index].code(side),
            None => entry.version.get_or_init(read).code(),
        }
    }

    /// Lends `visit` the head's code if its text `is_wanted`. It takes no room, and so needs none.
    pub(super) fn visit_head_code(
        &self,
        entry: &CatalogEntry,
        is_wanted: impl Fn(&str) -> bool,
        visit: impl FnOnce(&CodeFile),
    ) {
        let kept = match entry.changed {
            Some(index) => self.changed[index].head.code(),
            None => entry.version.get().and_then(FileVersion::code),
        };
        if let Some(code) = kept {
            if is_wanted(code.text()) {
                visit(code);
            }
        } else if let Some(text) = self.read_text(entry).filter(|text| is_wanted(text)) {
            let version =
                entry.label.read(FileBytes::Present(text.into()), &mut Reparser::default());
            if let Some(code) = version.code() {
                visit(code);
            }
        }
    }

    pub(super) fn helpers(&self, side: ChangeSide) -> SideHelpers<'_> {
        SideHelpers { catalog: self, side }
    }

    fn index(&self) -> &EntryIndex {
        self.index.get_or_init(|| {
            let paths = self.sources.head_paths().into_iter();
            let code = paths.filter(|path| Language::of(path.as_path()).is_some());
            let labels = code.filter_map(|path| FileLabel::of(path, self.sources));
            let unchanged = labels.filter(|label| self.changed_index(&label.name).is_none());
            let mut all = EntryIndex::default();
            for label in self.changed.iter().map(|file| file.label.clone()).chain(unchanged) {
                let changed = self.changed_index(&label.name);
                all.add(label, changed);
            }
            all
        })
    }
}

impl EntryIndex {
    fn add(&mut self, label: FileLabel, changed: Option<usize>) {
        let holds_tests = |language: &Language| label.is_test || language.has_inline_tests();
        let Some(language) = label.language.filter(holds_tests) else { return };
        let (index, words) = (self.entries.len(), label.module_words());
        for start in 0..words.len().max(1) {
            self.by_module_ending.entry(words[start..].to_vec()).or_default().push(index);
        }
        for ending in path_endings(&label.name) {
            self.by_path_ending.entry(ending.to_owned()).or_default().push(index);
        }
        self.by_path.insert(label.name.clone(), index);
        if language.shares_helpers(&label.name) {
            self.shared_by_folder.entry(label.folder().to_owned()).or_default().entries.push(index);
        }
        let (text, version, is_left_out, titles) = Default::default();
        self.entries.push(CatalogEntry { label, changed, text, version, is_left_out, titles });
    }
}

/// `a/b/c`, `b/c` and `c`.
fn path_endings(path: &str) -> impl Iterator<Item = &str> {
    [path].into_iter().chain(path.match_indices('/').map(|(slash, _)| &path[slash + 1..]))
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
            let original = if qualifier.is_none() { import.origin.last() } else { None };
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
            .flat_map(|word| self.catalog.modules_ending_in(&[module_word(word)]))
            .map(|&index| &self.catalog.entries()[index])
            .filter(is_module)
            .collect();
        entries.sort_by_key(|entry| {
            let same = entry.label.name.bytes().zip(from.path.bytes()).take_while(|(a, b)| a == b);
            std::cmp::Reverse(same.count())
        });
        entries.into_iter().take(MAX_NAMESAKE_FILES).find_map(|entry| self.defined_in(entry, name))
    }

    fn shared(self, from: &CodeFile, name: &str) -> Option<Declared<'a>> {
        let all = self.catalog.index();
        let folders = from.path.rmatch_indices('/').map(|(end, _)| &from.path[..end]).chain([""]);
        folders.filter_map(|folder| all.shared_by_folder.get(folder)).find_map(|shared| {
            let by_name = shared.by_name.get_or_init(|| self.index_definitions(&shared.entries));
            let entries = by_name.get(name)?.iter().map(|&index| &all.entries[index]);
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
