//! How one new check falls short of the old one that it stands for.

use std::collections::HashSet;

use super::Renames;
use super::check_diff::{MAX_TRIES, is_among};
use super::other_value::other_value;
use super::weakening::WeakeningKind;
use crate::review::code::{Assertion, Literal, Relation, Term, literals, names};

/// Names and operators that make many values into one.
const SUMMARIES: [&str; 23] = [
    "len", "length", "size", "count", "type", "typeof", "bool", "Boolean", "round", "floor",
    "ceil", "abs", "min", "max", "replace", "/", "//", "%", "+", "-", "or", "||", "??",
];
const OPPOSITE_CALLS: [&str; 2] = ["is_ok", "is_err"];
const ANY_ERROR: [&str; 5] =
    ["Exception", "BaseException", "Error", "Throwable", "RuntimeException"];

/// For two checks of the same subject.
pub(super) fn of_same_subject(
    old: &Assertion,
    new: &Assertion,
    renames: &Renames,
) -> Option<WeakeningKind> {
    if new.is_live() && is_opposite(old, new) {
        return Some(WeakeningKind::OtherValue(None));
    }
    let is_conditional = new.is_conditional && !old.is_conditional;
    of_form(old, new)
        .or_else(|| of_expectation(old, new, renames))
        .or(is_conditional.then_some(WeakeningKind::Conditional))
}

/// For a check of another subject that stands where the old one stood.
pub(super) fn of_replacement(old: &Assertion, new: &Assertion) -> Option<WeakeningKind> {
    if new.checks_mock() && !old.checks_mock() && old.expected == new.expected {
        let callee = old.subject.iter().rev().find_map(Term::callee);
        return callee.map(|name| WeakeningKind::Mocked(name.to_owned()));
    }
    match of_form(old, new) {
        None if asks_the_opposite(old, new) => Some(WeakeningKind::OtherValue(None)),
        None if summarises(new, old) => Some(WeakeningKind::Looser),
        // `a == b` may have become `a.is(b)`.
        Some(WeakeningKind::Looser)
            if new.relation == Relation::Truthy && holds_expected(new, old) =>
        {
            None
        }
        kind => kind,
    }
}

fn of_form(old: &Assertion, new: &Assertion) -> Option<WeakeningKind> {
    if let Some(defusal) = new.defusal {
        Some(WeakeningKind::Defused(defusal))
    } else if new.relation == Relation::Tautology || new.mirrors && !old.mirrors {
        Some(WeakeningKind::Tautology)
    } else if new.relation == Relation::Either
        && !new.expected.is_empty()
        && matches!(old.relation, Relation::Above | Relation::Below)
    {
        // A list of values allows fewer than a bound does.
        None
    } else {
        (new.relation.strictness()? < old.relation.strictness()?).then_some(WeakeningKind::Looser)
    }
}

fn is_opposite(old: &Assertion, new: &Assertion) -> bool {
    use Relation::{Differs, Equal, Present, Raises};
    let is_null = |check: &Assertion| check.expected == [Term::Value(Literal::Null)];
    match (old.relation, new.relation) {
        (Present, Equal) => is_null(new),
        (Equal, Present) => is_null(old),
        (Raises, Equal) | (Equal, Raises) => true,
        (_, Equal | Differs) => {
            old.relation.negated() == new.relation && old.expected == new.expected
        }
        (old, new) => old != new && old.negated() == new,
    }
}

/// Whether the same value is asked the opposite question, as `is_ok` is to `is_err`.
fn asks_the_opposite(old: &Assertion, new: &Assertion) -> bool {
    let ([was @ .., Term::Callee(before)], [is @ .., Term::Callee(now)]) =
        (&old.subject[..], &new.subject[..])
    else {
        return false;
    };
    was == is
        && before != now
        && old.expected == new.expected
        && [before, now].iter().all(|name| OPPOSITE_CALLS.contains(name))
}

fn of_expectation(old: &Assertion, new: &Assertion, renames: &Renames) -> Option<WeakeningKind> {
    use Relation::{Above, Below, Either, Equal, Excludes, Includes, Near, Raises, Unknown};
    if old.tolerance.is_some() && new.tolerance > old.tolerance {
        return Some(WeakeningKind::WiderTolerance);
    }
    let takes_any_error = |check: &Assertion| {
        literals(&check.expected).is_empty()
            && names(&check.expected).iter().all(|name| ANY_ERROR.contains(name))
    };
    let names_any_error = |check: &Assertion| {
        check.expected.first().and_then(Term::name).is_some_and(|name| ANY_ERROR.contains(&name))
    };
    let looser_if = |is_looser: bool| is_looser.then_some(WeakeningKind::Looser);
    match (old.relation, new.relation, &literals(&old.expected)[..], &literals(&new.expected)[..]) {
        (Above, Above, [old], [new]) => looser_if(new.as_number() < old.as_number()),
        (Below, Below, [old], [new]) => looser_if(new.as_number() > old.as_number()),
        (Includes, Includes, [part], [whole]) | (Excludes, Excludes, [whole], [part])
            if extends(whole, part) =>
        {
            None
        }
        // An error that is built in the check is compared whole, and a bare text is sought in it.
        (Raises, Raises, [part], [whole])
            if extends(whole, part)
                && names(&old.expected) == names(&new.expected)
                && old.expected.iter().find_map(Term::callee).is_none() =>
        {
            None
        }
        (Raises, Raises, [], []) if catches_more(old, new) => Some(WeakeningKind::Looser),
        (Equal, Unknown, old, new) => looser_if(!is_among(old, new)),
        (Raises, Raises, [_, ..], []) => Some(WeakeningKind::Looser),
        (Raises, Raises, ..) if takes_any_error(new) => looser_if(!takes_any_error(old)),
        (Raises, Raises, before, now) if before == now && names_any_error(old) => None,
        (Either, ..) => None,
        (before, now, ..)
            if before == now || before.strictness().min(now.strictness()) >= Near.strictness() =>
        {
            other_value(&old.expected, &new.expected, renames)
        }
        _ => None,
    }
}

/// Whether a text that holds `whole` also holds `part`. In a pattern, a `|` lets more through.
fn extends(whole: &Literal, part: &Literal) -> bool {
    let (Literal::Text(whole), Literal::Text(part)) = (whole, part) else { return false };
    whole.contains(part) && whole.matches('|').count() == part.matches('|').count()
}

/// Whether `new` accepts the error that `old` named, and others.
fn catches_more(old: &Assertion, new: &Assertion) -> bool {
    let is_type =
        |term: &Term| matches!(term, Term::Name(name) if name.starts_with(char::is_uppercase));
    !old.expected.is_empty()
        && new.expected.iter().filter(|term| is_type(term)).count() > old.expected.len()
        && old.expected.iter().all(|term| new.expected.contains(term))
}

/// Whether the subject of `new` is computed from that of `old`.
pub(super) fn derives_from(new: &Assertion, old: &Assertion) -> bool {
    !old.subject.is_empty()
        && new.subject.windows(old.subject.len()).any(|part| part == old.subject)
}

/// Whether `new` checks only a property, such as the length, of what `old` checked whole.
fn summarises(new: &Assertion, old: &Assertion) -> bool {
    let is_summary = |term: &Term| match term {
        Term::Operator(name) | Term::Name(name) | Term::Callee(name) => {
            SUMMARIES.contains(name) && !old.subject.contains(term)
        }
        Term::Value(_) => false,
    };
    old.relation == Relation::Equal
        && old.expected != [Term::Value(Literal::Empty)]
        && derives_from(new, old)
        && new.subject.iter().any(is_summary)
}

/// Whether `new` checks one part of what `old` checked whole, and none of `gained` the rest.
pub(super) fn keeps_a_part(new: &Assertion, old: &Assertion, gained: &[Assertion]) -> bool {
    let (whole, part) = (literals(&old.expected), literals(&new.expected));
    let terms = gained.iter().take(MAX_TRIES).flat_map(|it| [&it.subject, &it.expected]);
    old.relation == Relation::Equal
        && derives_from(new, old)
        && !part.is_empty()
        && is_among(&part, &whole)
        && !is_among(&whole, &terms.flat_map(|terms| literals(terms)).collect::<Vec<_>>())
}

pub(super) fn share_a_name(old: &Assertion, new: &Assertion) -> bool {
    let known: HashSet<_> = names(&old.subject).into_iter().collect();
    names(&new.subject).iter().any(|name| known.contains(name))
}

fn holds_expected(new: &Assertion, old: &Assertion) -> bool {
    let values = literals(&old.expected);
    !values.is_empty()
        && is_among(&values, &[literals(&new.subject), literals(&new.expected)].concat())
}

/// Whether `new` checks a whole of which `old` checked a part.
pub(super) fn absorbs(new: &Assertion, old: &Assertion) -> bool {
    let is_whole = match (old.relation, new.relation) {
        (Relation::Includes | Relation::Excludes | Relation::Present, Relation::Equal)
            if derives_from(new, old) || derives_from(old, new) =>
        {
            true
        }
        (_, Relation::Equal | Relation::Snapshot | Relation::Includes) => {
            new.expected.len() > old.expected.len()
                && !derives_from(new, old)
                && holds_expected(new, old)
        }
        (_, Relation::Unknown | Relation::Implicit) => holds_expected(new, old),
        _ => false,
    };
    is_whole && new.is_live()
}
