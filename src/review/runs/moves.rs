//! Which of the tests that a run no longer names are still there under another id.

use std::cell::LazyCell;
use std::collections::{BTreeMap, HashMap};
use std::fmt;

use crate::results::TestId;
use crate::review::check_diff::{MAX_TRIES, cancel};
use crate::review::code::{CodeFile, Declared, Skip};
use crate::review::{ChangeSide, SourceReview};

#[derive(Debug, Default, PartialEq, Eq)]
pub(crate) struct Moves {
    /// The id on the base, and the id on the head.
    pub(crate) moved: Vec<(TestId, TestId)>,
    pub(crate) removed: BTreeMap<RemovalCause, Vec<TestId>>,
}

/// Displays as the end of a sentence such as "3 tests are gone: …".
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum RemovalCause {
    FileDeleted {
        file: String,
    },
    TestsDeleted {
        file: String,
    },
    /// Rows or subtests of a test that is still there.
    CasesDropped {
        file: String,
        test: String,
    },
    /// The test has another title, and lost or changed a check.
    RetitledAndEdited {
        file: String,
        test: String,
    },
    /// The test is still in the source, and the run did not name it.
    NoLongerRun {
        file: String,
    },
    Unknown,
}

impl fmt::Display for RemovalCause {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::FileDeleted { file } => write!(f, "{file} was deleted"),
            Self::TestsDeleted { file } => write!(f, "deleted from {file}"),
            Self::CasesDropped { file, test } => write!(f, "cases of {test} in {file}"),
            Self::RetitledAndEdited { file, test } => write!(f, "edited, and now {test} in {file}"),
            Self::NoLongerRun { file } => write!(f, "still in {file}, but not run"),
            Self::Unknown => f.write_str("not named by the run"),
        }
    }
}

/// An id, with the part of it that names a row or a subtest.
type CaseId<'i> = (&'i TestId, &'i str);

impl SourceReview<'_> {
    /// Only the base's run has the ids in `removed`, and only the head's those in `added`.
    pub(crate) fn moves(&self, removed: &[TestId], added: &[TestId]) -> Moves {
        let mut moves = Moves::default();
        if removed.is_empty() {
            return moves;
        }
        let (old_cases, mut unknown) = self.by_test(removed, ChangeSide::Base);
        let (mut new_cases, mut unknown_added) = self.by_test(added, ChangeSide::Head);
        let gains = LazyCell::new(|| self.gains(&[]));
        for (old, mut cases) in old_cases {
            let new = self.successor(old);
            let mut is_edited = false;
            let mut arrived = |new| new_cases.remove(&new).unwrap_or_default();
            let pairs = match new.filter(|new| new.skip() != Skip::Always) {
                Some(new) if self.may_rename_cases(old, new) => {
                    let diff = self.check_diff(old, new);
                    is_edited = !self.keeps_checks(&diff, &gains);
                    if is_edited {
                        Vec::new()
                    } else {
                        pair_cases(&mut cases, arrived(new), self.dropped_rows(&diff).len())
                    }
                }
                Some(new) => pair_reordered_cases(&mut cases, arrived(new), new),
                None => Vec::new(),
            };
            moves
                .moved
                .extend(pairs.into_iter().map(|((from, _), (to, _))| (from.clone(), to.clone())));
            if !cases.is_empty() {
                let cause = self.removal_cause(old, new, is_edited, &cases);
                moves
                    .removed
                    .entry(cause)
                    .or_default()
                    .extend(cases.into_iter().map(|(id, _)| id.clone()));
            }
        }
        // A doctest takes its id from what it documents, and so moves with that.
        unknown.retain(|from| {
            let Some(old) = self.find_doctest(from, ChangeSide::Base) else { return true };
            let mut candidates = unknown_added.iter().take(MAX_TRIES);
            let at = candidates.position(|to| self.doctest_follows(&old, to));
            moves.moved.extend(at.map(|at| (from.clone(), unknown_added.remove(at))));
            at.is_none()
        });
        if !unknown.is_empty() {
            moves.removed.insert(RemovalCause::Unknown, unknown);
        }
        moves.moved.sort();
        moves.removed.values_mut().for_each(|ids| ids.sort());
        moves
    }

    fn by_test<'i>(
        &self,
        ids: &'i [TestId],
        side: ChangeSide,
    ) -> (HashMap<Declared<'_>, Vec<CaseId<'i>>>, Vec<TestId>) {
        let (mut cases, mut unknown) = (HashMap::<_, Vec<_>>::new(), Vec::new());
        for id in ids {
            match self.find_test(id, side) {
                Some((test, rest)) => cases.entry(test).or_default().push((id, rest)),
                None => unknown.push(id.clone()),
            }
        }
        (cases, unknown)
    }

    /// Whether the test's file changed, or data that it may read. Cases that come from product code
    /// are not renamed when that code changes: they are gone.
    fn may_rename_cases(&self, old: Declared, new: Declared) -> bool {
        let holds_no_tests = |code: &CodeFile| code.tests().next().is_none();
        let mut changed = self.catalog.changed.iter();
        old != new
            || changed.any(|file| file.label.is_test && file.head.code().is_none_or(holds_no_tests))
            || self.catalog.changed_unread.iter().any(|data| {
                data.name.rsplit('/').next().is_some_and(|name| new.file.text().contains(name))
            })
    }

    fn removal_cause(
        &self,
        old: Declared,
        new: Option<Declared>,
        is_edited: bool,
        cases: &[CaseId],
    ) -> RemovalCause {
        let Some(new) = new else {
            let file = old.file.path.clone();
            return match self.catalog.changed_file(&file).is_some_and(|file| file.head.is_absent())
            {
                true => RemovalCause::FileDeleted { file },
                false => RemovalCause::TestsDeleted { file },
            };
        };
        let (file, test) = (new.file.path.clone(), new.title());
        if is_edited && old.title() != test {
            RemovalCause::RetitledAndEdited { file, test }
        } else if cases.iter().all(|(_, rest)| !rest.is_empty()) {
            RemovalCause::CasesDropped { file, test }
        } else {
            RemovalCause::NoLongerRun { file }
        }
    }
}

/// Takes from `old` the cases that have a successor in `new`, and leaves at least `dropped`.
fn pair_cases<'i>(
    old: &mut Vec<CaseId<'i>>,
    mut new: Vec<CaseId<'i>>,
    dropped: usize,
) -> Vec<(CaseId<'i>, CaseId<'i>)> {
    let most = old.len().saturating_sub(dropped);
    let mut pairs = cancel(old, &mut new, |(_, rest)| *rest, |_, _| true);
    pairs.extend(cancel(old, &mut new, |(_, rest)| without_positions(rest), |_, _| true));
    // Where cases have become fewer, nothing says which of the others are the same.
    if new.len() + dropped >= old.len() {
        pairs.extend(cancel(old, &mut new, |_| (), |_, _| true));
    }
    old.extend(pairs.split_off(most.min(pairs.len())).into_iter().map(|(case, _)| case));
    pairs
}

/// Takes from `old` the cases that only stand elsewhere in their table, as rows from a set do in
/// each run. pytest names a value that it cannot print by its parameter and its row: `want7`.
fn pair_reordered_cases<'i>(
    old: &mut Vec<CaseId<'i>>,
    mut new: Vec<CaseId<'i>>,
    test: Declared,
) -> Vec<(CaseId<'i>, CaseId<'i>)> {
    let parameters = test.local_names();
    let without_row = |part: &'i str| {
        let name = part.trim_end_matches(|c: char| c.is_ascii_digit());
        if parameters.contains(name) { name } else { part }
    };
    let parts =
        |(_, rest): &CaseId<'i>| rest.split(['[', '-', ']']).map(without_row).collect::<Vec<_>>();
    cancel(old, &mut new, parts, |_, _| true)
}

/// Without the numbers that runners append to tell rows apart, as in `want0` and `case_1`.
fn without_positions(case: &str) -> String {
    let mut follows_name = false;
    let is_kept = |c: &char| {
        if !c.is_ascii_digit() {
            follows_name = c.is_alphabetic() || matches!(c, '_' | '#');
        }
        !(c.is_ascii_digit() && follows_name)
    };
    case.chars().filter(is_kept).collect()
}
