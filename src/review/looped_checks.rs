//! Old checks that one check in a loop now makes.
//!
//! `assert turn["left"] == 161` lives on in `shows(turn, left=161)`, if the helper has
//! `for name in board: assert turn[name] == board[name]`.

use std::collections::{HashMap, HashSet};

use super::check_diff::MAX_TRIES;
use super::{ChangeSide, SourceReview};
use crate::review::code::{Assertion, Declared, Literal, Relation, Term, words};

impl SourceReview<'_> {
    /// Takes such checks out of `lost`, and those of `test` that now make them out of `gained`.
    pub(super) fn cancel_looped_checks<'a>(
        &'a self,
        test: Declared<'a>,
        lost: &mut Vec<Assertion<'a>>,
        gained: &mut Vec<Assertion<'a>>,
    ) {
        if lost.is_empty() || !gained.iter().any(takes_any_value) {
            return;
        }
        let mut beside = HashMap::<_, Vec<_>>::new();
        for part in test.reach(&self.catalog.helpers(ChangeSide::Head)) {
            for named in part.named_values() {
                beside.entry(named.value).or_default().push(named.beside);
            }
        }
        let mut used = HashSet::new();
        lost.retain(|old| {
            let rows = beside.get(&old.expected).map_or(&[][..], Vec::as_slice);
            let makes_it = |new: &Assertion| {
                takes_any_value(new)
                    && compares_alike(old, new)
                    && rows.iter().take(MAX_TRIES).any(|row| has_subject(old, new, row))
            };
            let maker = gained.iter().take(MAX_TRIES).position(makes_it);
            used.extend(maker);
            maker.is_none()
        });
        // Left in, it would pass for the successor of a check whose value the loop is not given.
        let others = gained.drain(..).enumerate().filter(|(at, _)| !used.contains(at));
        *gained = others.map(|(_, check)| check).collect();
    }
}

/// Whether the check always runs, and its expected value is a variable.
fn takes_any_value(check: &Assertion) -> bool {
    check.is_live()
        && !check.is_conditional
        && !check.mirrors
        && check.expected.iter().any(|term| matches!(term, Term::Name(_)))
}

/// `x == False` is read as a check of truth, and `x == value` is not.
fn compares_alike(old: &Assertion, new: &Assertion) -> bool {
    let is_alike = old.relation == new.relation
        || (old.relation, new.relation) == (Relation::Truthy, Relation::Equal);
    is_alike && old.tolerance == new.tolerance
}

/// Whether `row` has a part of the old subject, such as `left`, and `new` has all the rest.
fn has_subject(old: &Assertion, new: &Assertion, row: &HashSet<Literal>) -> bool {
    let in_check: HashSet<_> = words(&new.subject).chain(words(&new.expected)).collect();
    words(&old.subject).any(|word| row.contains(&word))
        && words(&old.subject).all(|word| row.contains(&word) || in_check.contains(&word))
}
