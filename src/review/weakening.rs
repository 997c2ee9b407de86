//! The ways in which the new version of a test demands less than the old one, or something else.

use std::cell::LazyCell;
use std::collections::HashSet;
use std::fmt;

use super::check_diff::{CheckDiff, MAX_TRIES, blind, cancel};
use super::gains::Gains;
use super::lost_arguments::lost_arguments;
use super::other_case::TestInputs;
use super::other_value::other_value;
use super::shortfall::{
    absorbs, derives_from, keeps_a_part, of_replacement, of_same_subject, share_a_name,
};
use super::{ChangeSide, Renames, SourceReview};
use crate::review::code::{Assertion, Declared, Defusal, Literal, Relation, Term};

/// In the order in which they are worth telling.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum WeakeningKind {
    Mocked(String),
    Defused(Defusal),
    Recovers,
    Tautology,
    /// The old and the new value, where one literal differs.
    OtherValue(Option<(Literal, Literal)>),
    LostArguments,
    Looser,
    WiderTolerance,
    Conditional,
    LostCheck,
    LostRow,
}

impl fmt::Display for WeakeningKind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Mocked(name) => return write!(f, "replaces `{name}`, which it checks"),
            Self::OtherValue(Some((old, new))) => {
                return write!(f, "expects {new} where it expected {old}");
            }
            Self::OtherValue(None) => "expects another value",
            Self::Defused(Defusal::Caught) => "catches the failure of a check",
            Self::Defused(Defusal::Unreachable) => "no longer reaches a check",
            Self::Defused(Defusal::NotAwaited) => "no longer waits for a check",
            Self::Defused(Defusal::Inverted) => "now passes when a check fails",
            Self::Recovers => "now recovers from a panic",
            Self::Tautology => "has a check that now holds whatever the code does",
            Self::LostArguments => "no longer checks the arguments of a call",
            Self::Looser => "has a looser check",
            Self::WiderTolerance => "allows a wider tolerance",
            Self::Conditional => "now makes a check only under a condition",
            Self::LostCheck => "lost a check",
            Self::LostRow => "lost a row of its table",
        })
    }
}

pub(super) struct Weakening<'a> {
    pub(super) kind: WeakeningKind,
    /// The helper that held the old check.
    pub(super) helper: Option<Declared<'a>>,
    /// The old and the new text, where the kind is about one line or one row.
    pub(super) old_text: &'a str,
    pub(super) new_text: &'a str,
}

impl<'a> Weakening<'a> {
    fn of_test(kind: WeakeningKind) -> Self {
        Self { kind, helper: None, old_text: "", new_text: "" }
    }

    fn of_check(kind: WeakeningKind, old: &Assertion<'a>, new: Option<&Assertion<'a>>) -> Self {
        Self {
            kind,
            helper: old.helper,
            old_text: old.text(),
            new_text: new.map_or("", Assertion::text),
        }
    }
}

impl SourceReview<'_> {
    /// The most telling comes first.
    pub(super) fn weakenings<'a>(
        &'a self,
        diff: &CheckDiff<'a>,
        gains: &Gains<'a>,
    ) -> Vec<Weakening<'a>> {
        let mut found = self.weakenings_without_rows(diff, gains);
        found.extend(weakened_rows(diff, gains, &self.renames));
        found.sort_by(|a, b| a.kind.cmp(&b.kind));
        found
    }

    pub(super) fn weakenings_without_rows<'a>(
        &'a self,
        diff: &CheckDiff<'a>,
        gains: &Gains<'a>,
    ) -> Vec<Weakening<'a>> {
        let mut found = weakened_checks(self, diff, gains);
        for [old_text, new_text] in lost_arguments(diff.old, diff.new) {
            // To a reader of checks alone, a wildcard is another value or a looser check.
            found.retain(|other| other.old_text != old_text);
            let kind = WeakeningKind::LostArguments;
            found.push(Weakening { kind, helper: None, old_text, new_text });
        }
        let not_awaited = WeakeningKind::Defused(Defusal::NotAwaited);
        if found.iter().all(|other| other.kind != not_awaited) && self.loses_an_await(diff) {
            found.push(Weakening::of_test(not_awaited));
        }
        found
            .extend(self.replaced_subject(diff).map(WeakeningKind::Mocked).map(Weakening::of_test));
        if diff.new.recovers() && !diff.old.recovers() {
            found.push(Weakening::of_test(WeakeningKind::Recovers));
        }
        found
    }

    /// As in `assert is_paid(order)`, which holds for any coroutine, unless the change made it plain.
    fn loses_an_await<'a>(&'a self, diff: &CheckDiff<'a>) -> bool {
        let checks = LazyCell::new(|| diff.new.assertions(&self.catalog.helpers(ChangeSide::Head)));
        diff.new.no_longer_awaited(diff.old).into_iter().any(|name| {
            if !checks.iter().any(|check| check.holds_for_a_coroutine_of(name)) {
                return false;
            }
            let files = self.catalog.changed_code(ChangeSide::Head);
            let are_coroutines: Vec<_> = files.flat_map(|code| code.are_coroutines(name)).collect();
            // A test that is no longer `async` may have moved to an API that is not.
            !are_coroutines.contains(&false)
                && (diff.new.is_coroutine() || !are_coroutines.is_empty())
        })
    }

    fn is_new_helper(&self, helper: Declared) -> bool {
        self.catalog.changed_file(&helper.file.path).is_some_and(|file| {
            file.base.code().is_none_or(|base| base.definitions(helper.name()).next().is_none())
        })
    }

    /// A name that the old test checked, and for which the new one has a stand-in.
    fn replaced_subject<'a>(&'a self, diff: &CheckDiff<'a>) -> Option<String> {
        let stand_ins = |test: Declared<'a>, side| {
            let mut names = HashSet::new();
            for part in test.reach(&self.catalog.helpers(side)) {
                names.extend(part.replaced_names());
                let is_imported =
                    part.file.path != test.file.path && diff.called.contains(part.name());
                let is_shadow = (is_imported || diff.leading.contains(part.name()))
                    && part.is_free_function()
                    && (side == ChangeSide::Base || self.is_new_helper(part));
                names.extend(is_shadow.then(|| part.name().to_owned()));
            }
            names.retain(|name| {
                diff.called.contains(name.as_str()) || diff.leading.contains(name.as_str())
            });
            names
        };
        let mut now = stand_ins(diff.new, ChangeSide::Head);
        now.retain(|name| {
            !self.renames.is_gone(name) && !diff.old.local_names().contains(name.as_str())
        });
        if now.is_empty() {
            return None;
        }
        now.difference(&stand_ins(diff.old, ChangeSide::Base)).min().cloned()
    }
}

fn weakened_checks<'a>(
    review: &'a SourceReview,
    diff: &CheckDiff<'a>,
    gains: &Gains<'a>,
) -> Vec<Weakening<'a>> {
    let renames = &review.renames;
    let (mut lost, mut gained) = (diff.lost.clone(), diff.gained.clone());
    let subject = |check: &Assertion| blind(&check.subject);
    let same_subject =
        |old: &Assertion, new: &Assertion| renames.same_subject(&old.subject, &new.subject);
    let mut found = Vec::new();

    cancel(&mut lost, &mut gained, subject, |old, new| {
        same_subject(old, new) && of_same_subject(old, new, renames).is_none()
    });
    lost.retain(|old| !gains.has_check(old));
    review.cancel_looped_checks(diff.new, &mut lost, &mut gained);
    let inputs = LazyCell::new(|| TestInputs::of(diff));
    for (old, new) in cancel(&mut lost, &mut gained, subject, same_subject) {
        match of_same_subject(&old, &new, renames) {
            Some(WeakeningKind::OtherValue(_)) if inputs.make_another_case([&old, &new]) => {}
            kind => found.extend(kind.map(|kind| Weakening::of_check(kind, &old, Some(&new)))),
        }
    }
    // Several checks may have become one that holds all their values.
    lost.retain(|old| !diff.gained.iter().take(MAX_TRIES).any(|new| absorbs(new, old)));
    let left = NamesLeft::of(diff.new, renames);
    lost.retain(|old| !left.make_moot(&old.subject, old.guarded_step()));
    let mut pairs = cancel(&mut lost, &mut gained, |_| (), |old, new| derives_from(new, old));
    pairs.extend(cancel(
        &mut lost,
        &mut gained,
        |_| (),
        |old, new| of_replacement(old, new).is_none(),
    ));
    gained.retain(|new| new.relation != Relation::Implicit);
    pairs.extend(cancel(&mut lost, &mut gained, |_| (), |_, _| true));
    // A test that now makes more checks, and of other things, was rewritten and not loosened.
    let has_more_checks = lost.is_empty() && gained.iter().any(Assertion::is_live);
    for (old, new) in pairs {
        let kind = match of_replacement(&old, &new) {
            Some(WeakeningKind::Looser) if has_more_checks && !share_a_name(&old, &new) => None,
            None if keeps_a_part(&new, &old, &diff.gained) => Some(WeakeningKind::Looser),
            kind => kind,
        };
        found.extend(kind.map(|kind| Weakening::of_check(kind, &old, Some(&new))));
    }
    found.extend(lost.iter().map(|old| Weakening::of_check(WeakeningKind::LostCheck, old, None)));
    found
}

/// The names that the new version of a test uses.
struct NamesLeft<'a> {
    names: HashSet<&'a str>,
    renames: &'a Renames,
    /// One of them is new in the product, and may stand for one that is gone.
    has_successor: bool,
}

impl<'a> NamesLeft<'a> {
    fn of(new: Declared<'a>, renames: &'a Renames) -> Self {
        let names: HashSet<_> = new.names().collect();
        let has_successor = names.iter().any(|name| renames.fresh.contains(*name));
        Self { names, renames, has_successor }
    }

    /// Whether an old check or row has nothing left to look at: product code no longer has what it
    /// named, or it guarded a step that the test no longer takes.
    fn make_moot(&self, subject: &[Term], guarded_step: Option<&str>) -> bool {
        let gone = subject
            .iter()
            .filter_map(Term::name)
            .filter(|name| self.renames.removed.contains(*name));
        !self.has_successor && gone.chain(guarded_step).any(|name| !self.names.contains(name))
    }
}

fn weakened_rows<'a>(
    diff: &CheckDiff<'a>,
    gains: &Gains<'a>,
    renames: &Renames,
) -> Vec<Weakening<'a>> {
    let (mut lost, mut gained) = (diff.lost_rows.clone(), diff.gained_rows.clone());
    let mut found = Vec::new();
    let same_inputs = cancel(
        &mut lost,
        &mut gained,
        |row| blind(&row.inputs),
        |old, new| renames.same_subject(&old.inputs, &new.inputs),
    );
    for (old, new) in same_inputs {
        let kind = other_value(&old.expected, &new.expected, renames);
        found.extend(kind.map(|kind| Weakening {
            kind,
            helper: None,
            old_text: old.text(),
            new_text: new.text(),
        }));
    }
    let left = LazyCell::new(|| NamesLeft::of(diff.new, renames));
    lost.retain(|row| !gains.has_row(row) && !left.make_moot(&row.inputs, None));
    for row in lost.iter().skip(gained.len()) {
        found
            .push(Weakening { old_text: row.text(), ..Weakening::of_test(WeakeningKind::LostRow) });
    }
    found
}
