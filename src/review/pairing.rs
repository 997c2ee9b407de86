//! Which test of the head is which test of the base, in the changed files.

use std::collections::{HashMap, HashSet, VecDeque};
use std::hash::Hash;

use super::check_diff::blind;
use super::{Catalog, ChangeSide, Renames, SourceReview};
use crate::review::code::{Assertion, CodeFile, Declared, Term};

/// The most tests with one key that are tried for each old test.
const MAX_CANDIDATES: usize = 32;

/// A file's name, and the index of a declaration in it.
type TestKey = (String, usize);

#[derive(Default)]
pub(super) struct Pairing {
    on_head: HashMap<TestKey, TestKey>,
    paired_on_head: HashSet<TestKey>,
}

fn key_of(test: Declared) -> TestKey {
    (test.file.path.clone(), test.index)
}

impl Pairing {
    pub(super) fn of(catalog: &Catalog, renames: &Renames) -> Self {
        let tests = |side| catalog.changed_code(side).flat_map(CodeFile::tests).collect();
        let mut single = Unpaired {
            old: tests(ChangeSide::Base),
            new: tests(ChangeSide::Head),
            pairs: Vec::new(),
        };
        let any = |_, _| true;
        // The surest signs come first.
        single.pair(|test| (&test.file.path, test.groups(), test.name(), test.fingerprint()), any);
        single.pair(|test| (&test.file.path, test.groups(), test.name()), any);
        single.pair(|test| (test.name(), test.fingerprint()), any);
        single.pair(|test| (&test.file.path, test.fingerprint()), any);
        single.pair(Declared::fingerprint, any);
        single.pair(Declared::shape, |old, new| renames.same_test(old, new));
        single.pair_by_subjects(catalog, renames);
        single.pair(|test| (&test.file.path, test.name()), any);
        single.pair(|test| (test.groups(), test.name()), any);

        let on_head: HashMap<_, _> =
            single.pairs.iter().map(|&(old, new)| (key_of(old), key_of(new))).collect();
        Self { paired_on_head: on_head.values().cloned().collect(), on_head }
    }
}

struct Unpaired<'a> {
    old: Vec<Declared<'a>>,
    new: Vec<Declared<'a>>,
    pairs: Vec<(Declared<'a>, Declared<'a>)>,
}

impl<'a> Unpaired<'a> {
    fn pair<K: Eq + Hash>(
        &mut self,
        key: impl Fn(Declared<'a>) -> K,
        is_same: impl Fn(Declared<'a>, Declared<'a>) -> bool,
    ) {
        let mut waiting = HashMap::<K, VecDeque<_>>::new();
        self.new.iter().for_each(|&new| waiting.entry(key(new)).or_default().push_back(new));
        self.take(|old| {
            let candidates = waiting.get_mut(&key(old))?;
            let at = candidates.iter().take(MAX_CANDIDATES).position(|&new| is_same(old, new))?;
            candidates.remove(at)
        });
    }

    /// Pairs a test that was both retitled and edited with one that checks most of the same calls.
    fn pair_by_subjects(&mut self, catalog: &'a Catalog, renames: &Renames) {
        if self.old.is_empty() {
            return;
        }
        let subjects = |test: Declared<'a>, side| -> Vec<_> {
            let all =
                test.assertions(&catalog.helpers(side)).into_iter().map(|check| check.subject);
            all.filter(|subject| subject.iter().find_map(Term::callee).is_some()).collect()
        };
        let mut checkers = HashMap::<_, Vec<_>>::new();
        for (place, &new) in self.new.iter().enumerate() {
            for subject in subjects(new, ChangeSide::Head) {
                checkers.entry(blind(&subject)).or_default().push((place, subject));
            }
        }
        let mut free: Vec<_> = self.new.iter().copied().map(Some).collect();
        self.take(|old| {
            let (subjects, mut votes) =
                (subjects(old, ChangeSide::Base), HashMap::<usize, usize>::new());
            for subject in &subjects {
                let candidates =
                    checkers.get(&blind(subject)).into_iter().flatten().take(MAX_CANDIDATES);
                let same = candidates.filter(|(place, new)| {
                    free[*place].is_some() && renames.same_subject(subject, new)
                });
                for place in same.map(|(place, _)| *place).collect::<HashSet<_>>() {
                    *votes.entry(place).or_default() += 1;
                }
            }
            let rank = |&(place, votes): &(usize, usize)| {
                (
                    free[place].is_some_and(|new| new.name() == old.name()),
                    votes,
                    std::cmp::Reverse(place),
                )
            };
            let (place, _) = votes
                .into_iter()
                .filter(|(_, votes)| votes * 2 > subjects.len())
                .max_by_key(rank)?;
            free[place].take()
        });
    }

    fn take(&mut self, mut partner: impl FnMut(Declared<'a>) -> Option<Declared<'a>>) {
        let first = self.pairs.len();
        self.old.retain(|&old| {
            let new = partner(old);
            self.pairs.extend(new.map(|new| (old, new)));
            new.is_none()
        });
        let taken: HashSet<_> = self.pairs[first..].iter().map(|&(_, new)| new).collect();
        self.new.retain(|new| !taken.contains(new));
    }
}

impl SourceReview<'_> {
    /// What became of a test of the base. `None` if it was deleted.
    pub(super) fn successor<'a>(&'a self, old: Declared<'a>) -> Option<Declared<'a>> {
        if self.catalog.changed_file(&old.file.path).is_none() {
            return Some(old);
        }
        let (file, index) = self.pairing.on_head.get(&key_of(old))?;
        Some(self.catalog.changed_file(file)?.code(ChangeSide::Head)?.declared(*index))
    }

    /// Whether a test of the head has no counterpart on the base.
    pub(super) fn is_new(&self, test: Declared) -> bool {
        self.catalog.changed_file(&test.file.path).is_some()
            && !self.pairing.paired_on_head.contains(&key_of(test))
    }

    pub(super) fn new_tests(&self) -> impl Iterator<Item = Declared<'_>> {
        self.catalog
            .changed_code(ChangeSide::Head)
            .flat_map(CodeFile::tests)
            .filter(|test| self.is_new(*test))
    }

    /// The tests of the head, in any file, that are not new, mention `word` and make such a check.
    pub(super) fn old_tests_with_check(
        &self,
        word: &str,
        is_wanted: impl Fn(&Assertion) -> bool,
    ) -> impl Iterator<Item = Declared<'_>> {
        let (catalog, side) = (&self.catalog, ChangeSide::Head);
        let entries =
            catalog.entries().iter().filter(move |it| catalog.text(it, side).contains(word));
        let files = entries.filter_map(move |entry| catalog.code(entry, side));
        files.flat_map(CodeFile::tests).filter(move |test| {
            !self.is_new(*test)
                && test.text().contains(word)
                && test.assertions(&catalog.helpers(side)).iter().any(&is_wanted)
        })
    }

    /// The tests that the changed files had on the base.
    pub(super) fn old_tests(&self) -> impl Iterator<Item = Declared<'_>> {
        self.catalog.changed_code(ChangeSide::Base).flat_map(CodeFile::tests)
    }

    /// Each of [`Self::old_tests`] that is still there, with what it became.
    pub(super) fn kept_tests(&self) -> impl Iterator<Item = (Declared<'_>, Declared<'_>)> {
        self.old_tests().filter_map(|old| Some((old, self.successor(old)?)))
    }
}
