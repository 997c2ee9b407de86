//! Finds the tests of one file by the names that runners give them.

use std::collections::HashMap;

use crate::results::TestId;
use crate::review::code::{CodeFile, Declared};

/// The most ways in which a name is cut into a test and its parameters or subtests.
const MAX_CUTS: usize = 12;

/// How surely a name means a test.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum TitleFit {
    /// The test's whole title is made at run time.
    Any,
    /// The names are the same, and the groups are not.
    Name,
    /// It fits a title that is partly made at run time.
    Pattern,
    Whole,
}

/// One way to read a runner's name for a test.
pub(super) struct TitleReading<'i> {
    whole: String,
    /// Without the groups.
    last: String,
    /// The parameters or the subtest that follow.
    rest: &'i str,
}

impl<'i> TitleReading<'i> {
    /// The longest first.
    pub(super) fn all(id: &'i TestId) -> Vec<Self> {
        let name = id.name();
        let separators = name.match_indices(" > ").map(|(at, _)| at);
        let mut cuts: Vec<_> =
            name.match_indices(['[', '/', '(']).map(|(at, _)| at).chain(separators).collect();
        cuts.sort_unstable();
        cuts.truncate(MAX_CUTS);
        let reading = |title: &str, rest| {
            let last = title.rsplit(" > ").next().and_then(|last| last.rsplit("::").next());
            Self { whole: words(title), last: words(last.unwrap_or(title)), rest }
        };
        let cuts = cuts.into_iter().chain([name.len()]).rev();
        let mut readings: Vec<_> = cuts.map(|at| reading(&name[..at], &name[at..])).collect();
        // A testify suite runs its methods as subtests.
        if let Some(method) = name.split('/').nth(1).filter(|method| method.starts_with("Test")) {
            readings
                .insert(0, reading(method, name.split_once(method).map_or("", |(_, rest)| rest)));
        }
        // rstest and test-case make a module of a test, with a function for each row.
        readings.extend(
            id.suite().and_then(|suite| suite.rsplit("::").next()).map(|test| reading(test, name)),
        );
        readings
    }
}

pub(super) struct TitleMatch<'a, 'i> {
    pub(super) fit: TitleFit,
    /// Several if the name cannot tell them apart, the likeliest last.
    pub(super) tests: Vec<Declared<'a>>,
    pub(super) rest: &'i str,
}

/// Numbers are indexes of declarations.
#[derive(Default)]
pub(in crate::review) struct TitleIndex {
    by_title: HashMap<String, Vec<usize>>,
    by_name: HashMap<String, Vec<usize>>,
    /// The known pieces of each title that is partly made at run time.
    patterns: Vec<(Vec<String>, usize)>,
}

impl TitleIndex {
    pub(super) fn of(code: &CodeFile) -> Self {
        let mut index = Self::default();
        for test in code.tests() {
            let pieces: Vec<_> = test.title_pieces(" ").iter().map(|piece| words(piece)).collect();
            if let [whole] = &pieces[..] {
                index.by_title.entry(whole.clone()).or_default().push(test.index);
            } else {
                index.patterns.push((pieces, test.index));
            }
            // Where titles are sentences, the same one in another group is another test.
            if test.is_generated() || code.language().names_tests_by_function() {
                index.by_name.entry(words(test.name())).or_default().push(test.index);
            }
        }
        index.patterns.sort_by_key(|(pieces, _)| std::cmp::Reverse(pieces.concat().len()));
        index
    }

    pub(super) fn find<'a, 'i>(
        &self,
        code: &'a CodeFile,
        id: &'i TestId,
        readings: &[TitleReading<'i>],
    ) -> Option<TitleMatch<'a, 'i>> {
        let found = |fit, indexes: &[usize], rest| {
            let mut tests: Vec<_> = indexes.iter().map(|&index| code.declared(index)).collect();
            let spelled = id.to_string();
            tests.sort_by_key(|test| {
                let groups = test.groups().iter().filter(|group| spelled.contains(*group)).count();
                (spelled.contains(test.name()), groups == test.groups().len(), groups)
            });
            TitleMatch { fit, tests, rest }
        };
        let exact = |reading: &TitleReading<'i>| {
            let whole = self.by_title.get(&reading.whole);
            let fit = if whole.is_some() { TitleFit::Whole } else { TitleFit::Name };
            // Namesakes in modules are told apart by the suite.
            let indexes = match self.by_name.get(&reading.last) {
                Some(namesakes) if reading.whole == reading.last => namesakes,
                namesakes => whole.or(namesakes)?,
            };
            Some(found(fit, indexes, reading.rest))
        };
        let pattern = || {
            let whole = words(id.name());
            let (pieces, index) = self.patterns.iter().find(|(pieces, _)| fits(pieces, &whole))?;
            let fit = if pieces.concat().is_empty() { TitleFit::Any } else { TitleFit::Pattern };
            Some(found(fit, &[*index], id.name()))
        };
        readings.iter().find_map(exact).or_else(pattern)
    }
}

/// Which of many files may have a title, so that a name is not tried on each of them.
#[derive(Default)]
pub(in crate::review) struct TitleHolders {
    /// All that were added.
    pub(super) files: Vec<usize>,
    by_title: HashMap<String, Vec<usize>>,
    with_patterns: Vec<usize>,
}

impl TitleHolders {
    /// `file` is the caller's number for it.
    pub(super) fn add(&mut self, file: usize, titles: &TitleIndex) {
        self.files.push(file);
        for title in titles.by_title.keys().chain(titles.by_name.keys()) {
            self.by_title.entry(title.clone()).or_default().push(file);
        }
        if !titles.patterns.is_empty() {
            self.with_patterns.push(file);
        }
    }

    /// Those of `files`, which are in order, that may have a test of such a name.
    pub(super) fn among(&self, files: &[usize], readings: &[TitleReading]) -> Vec<usize> {
        let titles = readings.iter().flat_map(|reading| [&reading.whole, &reading.last]);
        let lists =
            titles.filter_map(|title| self.by_title.get(title)).chain([&self.with_patterns]);
        if lists.clone().map(Vec::len).sum::<usize>() > files.len() {
            return files.to_vec();
        }
        let mut holders: Vec<_> = lists.flatten().copied().collect();
        holders.retain(|file| files.binary_search(file).is_ok());
        holders.sort_unstable();
        holders.dedup();
        holders
    }
}

/// Runners differ in how they join and escape titles, and agree on their letters and digits.
fn words(title: &str) -> String {
    title.chars().filter(|c| c.is_alphanumeric() || *c == '_').collect()
}

/// Whether `text` begins with the first piece and has the others in order.
fn fits(pieces: &[String], text: &str) -> bool {
    let Some((first, others)) = pieces.split_first() else { return false };
    let rest = text.strip_prefix(first.as_str());
    rest.and_then(|rest| {
        others.iter().try_fold(rest, |rest, piece| Some(rest.split_once(piece.as_str())?.1))
    })
    .is_some()
}
