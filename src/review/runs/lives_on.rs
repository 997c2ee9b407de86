//! Whether the calls and the expected values of a test that is gone live on in tests that ran.
//!
//! `assert wax(-9) == "green"` lives on in a row `(-9, "green")`, in a list that is compared whole,
//! and in a call of a helper. Both versions pass on the same code, so it is enough that the same
//! values still meet a check that is as strict.

use std::collections::{HashMap, HashSet};

use crate::results::{Status, Test};
use crate::review::check_diff::{CheckKey, MAX_TRIES, exact_key};
use crate::review::code::{
    Assertion, Declared, Literal, Purpose, Relation, TableRow, Term, literals, names,
};
use crate::review::{ChangeSide, SourceReview};

/// The tests of the changed files that passed on the head.
#[derive(Default)]
pub(crate) struct PassingTests<'a> {
    /// Those that are new or edited.
    written: Vec<TestContents<'a>>,
    /// Indexes into `written`.
    with_value: HashMap<Literal, Vec<usize>>,
    /// The checks of the others, which can only stand for a duplicate.
    unedited_checks: HashSet<CheckKey<'a>>,
}

/// A test with its helpers.
struct TestContents<'a> {
    checks: Vec<Assertion<'a>>,
    rows: Vec<TableRow<'a>>,
    /// The values outside its checks and its rows.
    prepared: HashSet<Literal>,
    names: HashSet<&'a str>,
    /// What it calls, but for its helpers.
    calls: HashSet<&'a str>,
    /// The text of the changed data files that it names.
    data: Vec<&'a str>,
}

impl SourceReview<'_> {
    pub(crate) fn passing_tests<'a>(&'a self, head: &[Test]) -> PassingTests<'a> {
        let mut passes = HashMap::<Declared, Vec<&Test>>::new();
        for (test, reported) in self.reported_in_changed_files(head, ChangeSide::Head) {
            if reported.status == Status::Passed {
                passes.entry(test).or_default().push(reported);
            }
        }
        let unedited: HashSet<_> = self
            .kept_tests()
            .filter(|(old, new)| old.fingerprint() == new.fingerprint())
            .map(|(_, new)| new)
            .collect();
        let mut passes: Vec<_> = passes.into_iter().collect();
        passes.sort_by_key(|(test, _)| (&test.file.path, test.index));
        let mut passing = PassingTests::default();
        for (test, cases) in passes {
            let mut contents = self.contents_of(test, ChangeSide::Head);
            contents.checks.retain(|check| !check.is_conditional);
            // A runner that names each row has named too few if a slice or a filter leaves some out.
            let names_rows =
                cases.len() > 1 || test.is_generated() || cases[0].id.name().ends_with(']');
            if names_rows && cases.len() < contents.rows.len() {
                contents.rows.clear();
            }
            if unedited.contains(&test) && contents.rows.is_empty() {
                if contents.prepared.is_empty() {
                    passing.unedited_checks.extend(contents.checks.iter().map(exact_key));
                }
                continue;
            }
            for value in contents.all_values() {
                passing.with_value.entry(value.clone()).or_default().push(passing.written.len());
            }
            passing.written.push(contents);
        }
        passing
    }

    /// `is_one_case` says that the runner named a row or a subtest of `old`.
    pub(super) fn lives_on<'a>(
        &'a self,
        old: Declared<'a>,
        is_one_case: bool,
        passing: &PassingTests<'a>,
    ) -> bool {
        let old = self.contents_of(old, ChangeSide::Base);
        // Its cases then come from a file or from the product, and syntax cannot see which are left.
        let has_no_value = |check: &Assertion| !values_of_check(check).into_iter().any(is_telling);
        if old.checks.is_empty()
            || is_one_case && old.rows.is_empty() && old.checks.iter().any(has_no_value)
        {
            return false;
        }
        let rows: Vec<_> = old.rows.iter().map(values_of_row).collect();
        let no_rows = [Vec::new()];
        let mut heirs = HashSet::new();
        for check in &old.checks {
            if old.prepared.is_empty()
                && rows.is_empty()
                && passing.unedited_checks.contains(&exact_key(check))
            {
                continue;
            }
            for row in if rows.is_empty() { &no_rows[..] } else { &rows[..] } {
                let Some(heir) = passing.heir_of(check, row, &old) else { return false };
                heirs.insert(heir);
            }
        }
        let heirs: Vec<_> = heirs.into_iter().map(|index| &passing.written[index]).collect();
        let values: HashSet<_> = heirs.iter().flat_map(|heir| heir.all_values()).collect();
        let is_called = |name: &&str| heirs.iter().any(|heir| heir.names.contains(name));
        let is_kept = |value: &Literal| {
            !is_telling(value)
                || values.contains(value)
                || heirs.iter().any(|heir| heir.reads(value))
        };
        heirs.is_empty() || old.calls.iter().all(is_called) && old.prepared.iter().all(is_kept)
    }

    fn contents_of<'a>(&'a self, test: Declared<'a>, side: ChangeSide) -> TestContents<'a> {
        let helpers = self.catalog.helpers(side);
        let (mut checks, rows) = (test.assertions(&helpers), test.rows());
        let mut parts = test.reach(&helpers);
        // A statement of the file, such as one that extends `sys.path`, is no part of a case.
        parts.retain(|part| part.purpose() != Purpose::Setup || !part.name().is_empty());
        let prepared: HashSet<_> =
            parts.iter().flat_map(|part| part.prepared_values(&checks, &rows)).collect();
        let mut calls: HashSet<_> = parts.iter().flat_map(|part| part.called_names()).collect();
        for part in &parts {
            calls.remove(part.name());
        }
        let all_names = parts.iter().flat_map(|part| part.names()).collect();
        let mut data = Vec::new();
        if side == ChangeSide::Head {
            let files = self.inputs_of(test, &parts).into_iter();
            data.extend(files.filter(|it| it.label.language.is_none()).map(|it| it.head.text()));
        }
        checks.retain(|check| check.is_live() && check.relation != Relation::Implicit);
        TestContents { checks, rows, prepared, names: all_names, calls, data }
    }
}

impl<'a> PassingTests<'a> {
    /// A test that makes `check`, a check of `old`, with the values of one of its rows.
    fn heir_of(&self, check: &Assertion, row: &[&Literal], old: &TestContents) -> Option<usize> {
        let mut values = [values_of_check(check), row.to_vec()].concat();
        values.retain(|value| is_telling(value));
        // The class of an expected error, or a constant.
        let mut needed = names(&check.expected);
        needed.retain(|name| name.starts_with(char::is_uppercase));
        let callees = check.subject.iter().filter_map(Term::callee);
        needed.extend(callees.filter(|name| old.calls.contains(name)));
        let holders = values.iter().filter_map(|value| self.with_value.get(*value));
        let likeliest = holders.min_by_key(|holders| holders.len()).into_iter().flatten().copied();
        let candidates = likeliest.take(MAX_TRIES).chain((0..self.written.len()).take(MAX_TRIES));
        candidates.into_iter().find(|&index| {
            let heir = &self.written[index];
            let mut checks = heir.checks.iter().filter(|new| is_as_strict(new, check));
            needed.iter().all(|name| heir.names.contains(name))
                && checks.any(|new| heir.gives(new, &values, check.relation))
        })
    }
}

impl TestContents<'_> {
    fn all_values(&self) -> HashSet<&Literal> {
        let checked = self.checks.iter().flat_map(values_of_check);
        checked.chain(self.rows.iter().flat_map(values_of_row)).chain(&self.prepared).collect()
    }

    fn reads(&self, value: &Literal) -> bool {
        let (Literal::Text(spelling) | Literal::Number(spelling)) = value else { return false };
        self.data.iter().any(|text| text.contains(spelling))
    }

    /// Whether `check` gets all the `values`: by itself, from what the test prepares, or from one row.
    fn gives(&self, check: &Assertion, values: &[&Literal], relation: Relation) -> bool {
        let own = values_of_check(check);
        let is_given = |value: &Literal| {
            // `"tea" in text` lives on in `text == "green tea"`.
            let is_part_of = |whole: &&Literal| match (value, whole) {
                (Literal::Text(part), Literal::Text(whole)) => whole.contains(part),
                _ => false,
            };
            own.contains(&value)
                || self.prepared.contains(value)
                || self.reads(value)
                || relation == Relation::Includes && own.iter().any(is_part_of)
        };
        let mut wanted: Vec<_> = values.iter().filter(|value| !is_given(value)).collect();
        // Two plain lists, one of inputs and one of results, may be walked side by side.
        let rows: Vec<_> = self.rows.iter().map(values_of_row).collect();
        wanted.retain(|value| !rows.iter().any(|row| row[..] == [**value]));
        wanted.is_empty() || rows.iter().any(|row| wanted.iter().all(|value| row.contains(value)))
    }
}

fn values_of_check<'c>(check: &'c Assertion) -> Vec<&'c Literal> {
    [literals(&check.subject), literals(&check.expected)].concat()
}

fn values_of_row<'r>(row: &'r TableRow) -> Vec<&'r Literal> {
    [literals(&row.inputs), literals(&row.expected)].concat()
}

/// A table of valid inputs need not say `True` in each row.
fn is_telling(value: &Literal) -> bool {
    !matches!(value, Literal::Bool(_) | Literal::Null)
}

fn is_as_strict(new: &Assertion, old: &Assertion) -> bool {
    // As in `assert all(wax(snow) == want for snow, want in CASES)`.
    let compares_inside = new.subject.contains(&Term::Operator("=="));
    match (old.relation, new.relation) {
        (_, Relation::Unknown) => true,
        (Relation::Raises, other) => other == Relation::Raises,
        (_, Relation::Raises) => false,
        (Relation::Near, Relation::Near) => new.tolerance <= old.tolerance,
        (before, now) => compares_inside || now.strictness() >= before.strictness(),
    }
}
