//! From a runner's id to the test in the source.

use std::cmp::Reverse;
use std::path::Path;

use super::reach::words;
use super::titles::{TitleFit, TitleIndex, TitleMatch, TitleReading};
use crate::results::TestId;
use crate::review::catalog::CatalogEntry;
use crate::review::code::{Declared, Language};
use crate::review::label::module_word;
use crate::review::{ChangeSide, SourceReview};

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
        let best_in = |entries: &mut dyn Iterator<Item = _>| {
            let matches = entries.filter_map(|entry| self.match_in(entry, side, id, &readings));
            matches.min_by_key(|found| Reverse(found.fit))
        };
        let found = match id.suite().and_then(|suite| self.files_of(suite)) {
            Some(files) => {
                files.into_iter().find_map(|entry| self.match_in(entry, side, id, &readings))
            }
            None => {
                let entries = || self.catalog.entries().iter();
                match best_in(&mut entries().filter(|entry| entry.is_changed())) {
                    Some(found) if found.fit >= TitleFit::Pattern => Some(found),
                    in_changed => {
                        let word = words(id.name()).next()?;
                        let mentions =
                            |entry: &&CatalogEntry| self.catalog.text(entry, side).contains(word);
                        let elsewhere = best_in(
                            &mut entries().filter(|entry| !entry.is_changed()).filter(mentions),
                        );
                        [elsewhere, in_changed].into_iter().flatten().max_by_key(|found| found.fit)
                    }
                }
            }
        }?;
        Some((*found.tests.last()?, found.rest))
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
        // Deno names the library that declared a test, such as `ext:deno_node/testing.ts`.
        if suite.starts_with("ext:") || suite.contains("://") {
            return None;
        }
        let parts = suite.split(['/', ':', '.', '$']).filter(|part| !matches!(*part, "" | "src"));
        let words: Vec<_> = parts.map(module_word).collect();
        if Language::of(Path::new(suite)).is_some() && !suite.ends_with(".go") {
            let stem = Path::new(suite).file_stem()?.to_str().map(module_word)?;
            let candidates = [stem, String::new()].into_iter().chain(words);
            let entries = candidates.flat_map(|word| self.catalog.ending_in(&word));
            let mut files: Vec<_> =
                entries.filter(|entry| is_same_file(&entry.label.name, suite)).collect();
            files.sort_by_key(|entry| (entry.label.name != suite, !entry.is_changed()));
            return Some(files);
        }
        let mut files = Vec::new();
        for (end, word) in words.iter().enumerate() {
            for entry in self.catalog.ending_in(word) {
                let pairs = entry.words.iter().rev().zip(words[..=end].iter().rev());
                files.push((pairs.take_while(|(a, b)| a == b).count(), end, entry));
            }
        }
        // The root of a crate or of a module has no word of its own.
        files.extend(self.catalog.ending_in("").map(|entry| (0, 0, entry)));
        files.sort_by_key(|&(shared, end, entry)| Reverse((end, shared, entry.is_changed())));
        (!files.is_empty()).then(|| files.into_iter().map(|(.., entry)| entry).collect())
    }
}

/// Whether one path is the other, seen from a folder above it.
pub(super) fn is_same_file(a: &str, b: &str) -> bool {
    let (a, b) = (Path::new(a.trim_start_matches("./")), Path::new(b.trim_start_matches("./")));
    a.ends_with(b) || b.ends_with(a)
}
