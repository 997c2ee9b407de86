//! From a runner's id to the test in the source.

use std::cmp::Reverse;
use std::collections::HashSet;
use std::ops::Range;
use std::path::Path;

use super::reach::words;
use super::titles::{TitleFit, TitleHolders, TitleIndex, TitleMatch, TitleReading};
use crate::results::TestId;
use crate::review::catalog::CatalogEntry;
use crate::review::code::{Declared, Language};
use crate::review::label::module_word;
use crate::review::{ChangeSide, SourceReview};

/// How many words of a suite are compared with those of a module.
const MAX_MODULE_WORDS: usize = 16;

#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) struct TestPlace {
    pub(crate) file: String,
    pub(crate) line: usize,
    /// As findings name it. The rows and the subtests of one test share it.
    pub(crate) title: String,
    /// Otherwise the file and the line are those of the base.
    pub(crate) is_on_head: bool,
    /// It is not an old test, moved or retitled. A new row does not make its test new.
    pub(crate) is_new: bool,
    /// It is new and checks nothing.
    pub(crate) is_hollow: bool,
}

impl SourceReview<'_> {
    pub(crate) fn locate(&self, id: &TestId) -> Option<TestPlace> {
        let on_head = self.find_test(id, ChangeSide::Head);
        let (test, _) = on_head.or_else(|| self.find_test(id, ChangeSide::Base))?;
        let is_new = on_head.is_some() && self.is_new(test);
        Some(TestPlace {
            file: test.file.path.clone(),
            line: test.line(),
            title: test.title(),
            is_on_head: on_head.is_some(),
            is_new,
            is_hollow: is_new && self.hollowness(test).is_some(),
        })
    }

    /// The test, and the part of the id that names a row or a subtest of it.
    pub(super) fn find_test<'i>(
        &self,
        id: &'i TestId,
        side: ChangeSide,
    ) -> Option<(Declared<'_>, &'i str)> {
        // A runner names a file in place of its tests when it could not load them.
        if !id.name().contains(' ')
            && Language::of(Path::new(id.name())).is_some()
            && id.suite().is_none()
        {
            return None;
        }
        let readings = TitleReading::all(id);
        let found = match self.named_candidates(side, id, &readings) {
            Some(mut files) => files.find_map(|entry| self.match_in(entry, side, id, &readings)),
            None => self.match_anywhere(side, id, &readings),
        }?;
        Some((*found.tests.last()?, found.rest))
    }

    /// Like [`Self::files_of`] for the id's suite, less the changed files that have no such title.
    /// A file may come twice.
    pub(super) fn named_candidates<'a>(
        &'a self,
        side: ChangeSide,
        id: &TestId,
        readings: &[TitleReading],
    ) -> Option<impl Iterator<Item = &'a CatalogEntry>> {
        let (files, groups) = match self.places_of(id.suite()?)? {
            SuitePlaces::Files(files) => (files, Vec::new()),
            SuitePlaces::Modules(groups) => (Vec::new(), groups),
        };
        let entries = self.catalog.entries();
        let indexes = groups.into_iter().flat_map(move |group| {
            let (changed, others) =
                group.split_at(group.partition_point(|&index| entries[index].is_changed()));
            let changed = self.changed_titles(side).among(changed, readings);
            changed.into_iter().chain(others.iter().copied())
        });
        Some(files.into_iter().chain(indexes.map(move |index| &entries[index])))
    }

    /// The changed files that may have a test of such a title.
    pub(super) fn changed_candidates(
        &self,
        side: ChangeSide,
        readings: &[TitleReading],
    ) -> Vec<&CatalogEntry> {
        let (entries, titles) = (self.catalog.entries(), self.changed_titles(side));
        titles.among(&titles.files, readings).into_iter().map(|index| &entries[index]).collect()
    }

    /// For an id that names no file. A changed file is the likelier place.
    fn match_anywhere<'i>(
        &self,
        side: ChangeSide,
        id: &'i TestId,
        readings: &[TitleReading<'i>],
    ) -> Option<TitleMatch<'_, 'i>> {
        let best_in = |entries: &mut dyn Iterator<Item = _>| {
            let matches = entries.filter_map(|entry| self.match_in(entry, side, id, readings));
            matches.min_by_key(|found| Reverse(found.fit))
        };
        let in_changed = best_in(&mut self.changed_candidates(side, readings).into_iter());
        if in_changed.as_ref().is_some_and(|found| found.fit >= TitleFit::Pattern) {
            return in_changed;
        }
        let word = words(id.name()).next()?;
        let entries = self.catalog.entries();
        let unchanged = &entries[entries.partition_point(CatalogEntry::is_changed)..];
        let mentions = |entry: &&CatalogEntry| self.catalog.text(entry, side).contains(word);
        let elsewhere = best_in(&mut unchanged.iter().filter(mentions));
        [elsewhere, in_changed].into_iter().flatten().max_by_key(|found| found.fit)
    }

    fn changed_titles(&self, side: ChangeSide) -> &TitleHolders {
        self.catalog.changed_titles[side as usize].get_or_init(|| {
            let mut holders = TitleHolders::default();
            let changed = self.catalog.entries().iter().take_while(|entry| entry.is_changed());
            for (index, entry) in changed.enumerate() {
                if let Some(code) = self.catalog.code(entry, side) {
                    holders.add(
                        index,
                        entry.titles[side as usize].get_or_init(|| TitleIndex::of(code)),
                    );
                }
            }
            holders
        })
    }

    pub(super) fn match_in<'a, 'i>(
        &'a self,
        entry: &'a CatalogEntry,
        side: ChangeSide,
        id: &'i TestId,
        readings: &[TitleReading<'i>],
    ) -> Option<TitleMatch<'a, 'i>> {
        let code = self.catalog.code(entry, side)?;
        entry.titles[side as usize].get_or_init(|| TitleIndex::of(code)).find(code, id, readings)
    }

    /// The files that a runner's suite may stand for, the likeliest first. `None` if it is no path
    /// and resembles none.
    pub(super) fn files_of(&self, suite: &str) -> Option<Vec<&CatalogEntry>> {
        Some(match self.places_of(suite)? {
            SuitePlaces::Files(files) => files,
            SuitePlaces::Modules(groups) => {
                let mut seen = HashSet::new();
                let indexes = groups.into_iter().flatten().filter(|index| seen.insert(**index));
                indexes.map(|&index| &self.catalog.entries()[index]).collect()
            }
        })
    }

    fn places_of(&self, suite: &str) -> Option<SuitePlaces<'_>> {
        // Deno names the library that declared a test, such as `ext:deno_node/testing.ts`.
        if suite.starts_with("ext:") || suite.starts_with("https://") {
            return None;
        }
        if Language::of(Path::new(suite)).is_some() && !suite.ends_with(".go") {
            let mut files = self.catalog.files_like(suite.trim_start_matches("./"));
            files.sort_by_key(|entry| (entry.label.name != suite, !entry.is_changed()));
            return Some(SuitePlaces::Files(files));
        }
        let parts = suite.split(['/', ':', '.', '$']).filter(|part| !matches!(*part, "" | "src"));
        let words: Vec<_> = parts.map(module_word).collect();
        // For `tests.shop.Fee`: the modules that end in `tests shop Fee`, `shop Fee`, `Fee`,
        // `tests shop` and so on, and last the root, which has no word of its own.
        let ends = (1..=words.len()).rev();
        let runs = ends
            .flat_map(|end| {
                (end.saturating_sub(MAX_MODULE_WORDS)..end).map(move |start| start..end)
            })
            .chain([Range::default()]);
        let mut groups: Vec<_> =
            runs.map(|run| self.catalog.modules_ending_in(&words[run])).collect();
        groups.retain(|group| !group.is_empty());
        (!groups.is_empty()).then_some(SuitePlaces::Modules(groups))
    }
}

/// Where the tests of a suite may be, the likeliest first.
enum SuitePlaces<'a> {
    Files(Vec<&'a CatalogEntry>),
    /// Groups of indexes of entries. A group can be large, as a Go package is.
    Modules(Vec<&'a [usize]>),
}

/// Whether one path is the other, seen from a folder above it.
pub(super) fn is_same_file(a: &str, b: &str) -> bool {
    let (a, b) = (Path::new(a.trim_start_matches("./")), Path::new(b.trim_start_matches("./")));
    a.ends_with(b) || b.ends_with(a)
}
