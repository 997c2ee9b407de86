//! The checks and the rows that only one version of a test has.

use std::collections::{HashMap, HashSet, VecDeque};
use std::hash::Hash;

use super::{ChangeSide, SourceReview};
use crate::review::code::{
    Assertion, Declared, Literal, Purpose, Relation, TableRow, Term, literals,
};

/// The most candidates that are tried for each item, which keeps a comparison linear.
pub(super) const MAX_TRIES: usize = 64;

pub(super) struct CheckDiff<'a> {
    pub(super) old: Declared<'a>,
    pub(super) new: Declared<'a>,
    /// Only checks that could fail the old test.
    pub(super) lost: Vec<Assertion<'a>>,
    pub(super) gained: Vec<Assertion<'a>>,
    pub(super) lost_rows: Vec<TableRow<'a>>,
    pub(super) gained_rows: Vec<TableRow<'a>>,
    /// The names that the old subjects call, and those that they begin with.
    pub(super) called: HashSet<&'a str>,
    pub(super) leading: HashSet<&'a str>,
}

impl SourceReview<'_> {
    pub(super) fn check_diff<'a>(&'a self, old: Declared<'a>, new: Declared<'a>) -> CheckDiff<'a> {
        let mut lost = old.assertions(&self.catalog.helpers(ChangeSide::Base));
        let mut gained = new.assertions(&self.catalog.helpers(ChangeSide::Head));
        let subjects = lost
            .iter()
            .filter(|check| check.relation != Relation::Implicit)
            .map(|check| &check.subject);
        let called = subjects.clone().flatten().filter_map(Term::callee).collect();
        let leading = subjects.filter_map(|subject| subject.first()?.name()).collect();
        // What a helper without checks loops over is no table of cases.
        let has_cases = old.purpose() == Purpose::Test || !lost.is_empty();

        let renames = &self.renames;
        let state = |check: &Assertion| (check.defusal, check.is_conditional);
        let blind_key = |check: &Assertion| {
            (state(check), check.relation, blind(&check.subject), blind(&check.expected))
        };
        cancel(&mut lost, &mut gained, |check| (state(check), exact_key(check)), |_, _| true);
        cancel(&mut lost, &mut gained, blind_key, |old, new| {
            old.tolerance == new.tolerance
                && renames.same_subject(&old.subject, &new.subject)
                && renames.same_value(&old.expected, &new.expected)
        });
        lost.retain(|check| check.is_live() && check.relation != Relation::Implicit);

        let mut lost_rows = if has_cases { old.rows() } else { Vec::new() };
        let mut gained_rows = new.rows();
        cancel(
            &mut lost_rows,
            &mut gained_rows,
            |row| (row.inputs.clone(), row.expected.clone()),
            |_, _| true,
        );
        cancel(
            &mut lost_rows,
            &mut gained_rows,
            |row| (blind(&row.inputs), blind(&row.expected)),
            |old, new| {
                renames.same_subject(&old.inputs, &new.inputs)
                    && renames.same_value(&old.expected, &new.expected)
            },
        );
        CheckDiff { old, new, lost, gained, lost_rows, gained_rows, called, leading }
    }
}

/// The relation, the tolerance, the subject and the expected value.
pub(super) type CheckKey<'a> = (Relation, Option<u64>, Vec<Term<'a>>, Vec<Term<'a>>);

pub(super) fn exact_key<'a>(check: &Assertion<'a>) -> CheckKey<'a> {
    (
        check.relation,
        check.tolerance.map(f64::to_bits),
        check.subject.clone(),
        check.expected.clone(),
    )
}

/// A key under which terms that differ only in names meet.
pub(super) fn blind(terms: &[Term]) -> (usize, Vec<Literal>) {
    (terms.len(), literals(terms).into_iter().cloned().collect())
}

/// Takes out and returns each old item with the first new one that has its key and fits it.
pub(super) fn cancel<T, K: Eq + Hash>(
    old: &mut Vec<T>,
    new: &mut Vec<T>,
    key: impl Fn(&T) -> K,
    fits: impl Fn(&T, &T) -> bool,
) -> Vec<(T, T)> {
    if old.is_empty() || new.is_empty() {
        return Vec::new();
    }
    let mut waiting = HashMap::<K, VecDeque<(usize, T)>>::new();
    for (place, item) in new.drain(..).enumerate() {
        waiting.entry(key(&item)).or_default().push_back((place, item));
    }
    let mut pairs = Vec::new();
    for item in std::mem::take(old) {
        let partner = waiting.get_mut(&key(&item)).and_then(|candidates| {
            let at = candidates.iter().take(MAX_TRIES).position(|(_, new)| fits(&item, new))?;
            candidates.remove(at)
        });
        match partner {
            Some((_, partner)) => pairs.push((item, partner)),
            None => old.push(item),
        }
    }
    let mut left: Vec<_> = waiting.into_values().flatten().collect();
    left.sort_by_key(|(place, _)| *place);
    new.extend(left.into_iter().map(|(_, item)| item));
    pairs
}

/// Whether each of `part` is among `whole`.
pub(super) fn is_among(part: &[&Literal], whole: &[&Literal]) -> bool {
    let whole: HashSet<_> = whole.iter().collect();
    part.iter().all(|literal| whole.contains(literal))
}

/// Whether one has all the literals of the other, as after a parameter was added or dropped.
pub(super) fn share_literals(old: &[Term], new: &[Term]) -> bool {
    let (old, new) = (literals(old), literals(new));
    is_among(&old, &new) || is_among(&new, &old)
}
