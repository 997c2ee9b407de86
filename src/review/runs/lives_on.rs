//! Whether the calls and the expected values of a test that is gone live on in tests that ran.
//!
//! `assert wax(-9) == "green"` lives on in a row `(-9, "green")`, in a list that is compared whole,
//! and in a call of a helper. Both versions pass on the same code, so it is enough that the same
//! values still meet a check that is as strict.

use std::collections::{HashMap, HashSet};

use crate::results::{Status, Test};
use crate::review::check_diff::{CheckKey, MAX_TRIES, exact_key};
use crate::review::code::{
    Assertion, Declared, Literal, Purpose, Relation, TableRow, Term, literals,
};
use crate::review::{ChangeSide, SourceReview};

/// pytest's default. Up to it, a tolerance only allows for rounding.
const USUAL_TOLERANCE: f64 = 1e-6;
const TEMPORARY_FOLDERS: [&str; 5] = ["tmp_path", "tmpdir", "tempfile", "TempDir", "tempdir"];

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
    /// Its own, and those of its fixtures.
    rows: Vec<TableRow<'a>>,
    /// The values outside its checks and its rows.
    prepared: HashSet<Literal>,
    names: HashSet<&'a str>,
    /// The names that belong to the tests: helpers, constants and variables.
    own_names: HashSet<&'a str>,
    /// What it calls of the product.
    calls: HashSet<&'a str>,
    /// Cases that are not written as code: the changed data files that it names, or jest's table in a template.
    data: Vec<&'a str>,
}

/// What one check of an old test demands, on one row.
struct OldCase<'c> {
    check: &'c Assertion<'c>,
    /// The values of its subject and of the row.
    inputs: Vec<&'c Literal>,
    expected: Vec<&'c Literal>,
    /// The product's functions that it calls, and the error or the constant that it expects.
    names: Vec<&'c str>,
}

impl SourceReview<'_> {
    pub(crate) fn passing_tests<'a>(&'a self, head: &[Test]) -> PassingTests<'a> {
        let mut passes = HashMap::<Declared, Vec<&Test>>::new();
        for (test, reported) in self.reported_in_changed_files(head, ChangeSide::Head) {
            if reported.status == Status::Passed {
                passes.entry(test).or_default().push(reported);
            }
        }
        let same = self.kept_tests().filter(|(old, new)| old.fingerprint() == new.fingerprint());
        let unedited: HashSet<_> = same.map(|(_, new)| new).collect();
        let mut passes: Vec<_> = passes.into_iter().collect();
        passes.sort_by_key(|(test, _)| (&test.file.path, test.index));
        let mut passing = PassingTests::default();
        for (test, cases) in passes {
            let mut contents = self.contents_of(test, ChangeSide::Head);
            contents.checks.retain(|check| !check.is_conditional);
            // A runner that names each row has named too few if a slice or a filter leaves some out.
            let names_rows =
                cases.len() > 1 || test.is_generated() || cases[0].id.name().ends_with(']');
            if names_rows && cases.len() < test.longest_table() {
                contents.rows.clear();
            }
            if unedited.contains(&test) && contents.rows.is_empty() {
                if contents.has_no_setup() {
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
        let has_no_value =
            |check: &Assertion| !values_of_check(check).into_iter().any(|it| old.is_telling(it));
        let has_unseen_cases =
            is_one_case && old.rows.is_empty() && old.checks.iter().any(has_no_value);
        if old.checks.is_empty() || has_unseen_cases {
            return false;
        }
        let mut rows: Vec<_> = old.rows.iter().map(values_of_row).collect();
        if rows.is_empty() {
            rows.push(Vec::new());
        }
        let may_be_a_duplicate = old.rows.is_empty() && old.has_no_setup();
        let mut heirs = HashSet::new();
        for check in &old.checks {
            if may_be_a_duplicate && passing.unedited_checks.contains(&exact_key(check)) {
                continue;
            }
            for row in &rows {
                let Some(found) = passing.heirs_of(&old.case(check, row)) else { return false };
                heirs.extend(found);
            }
        }
        let heirs: Vec<_> = heirs.into_iter().map(|index| &passing.written[index]).collect();
        let values: HashSet<_> = heirs.iter().flat_map(|heir| heir.all_values()).collect();
        let is_called = |name: &&str| heirs.iter().any(|heir| heir.names.contains(name));
        let is_kept = |value: &Literal| {
            !old.is_telling(value)
                || values.contains(value)
                || heirs.iter().any(|heir| heir.has_beside_its_checks(value))
        };
        heirs.is_empty() || old.calls.iter().all(is_called) && old.prepared.iter().all(is_kept)
    }

    fn contents_of<'a>(&'a self, test: Declared<'a>, side: ChangeSide) -> TestContents<'a> {
        let helpers = self.catalog.helpers(side);
        let (mut checks, mut parts) = (test.assertions(&helpers), test.reach(&helpers));
        let names = parts.iter().flat_map(|part| part.names()).collect();
        let own_names: HashSet<_> = parts.iter().flat_map(|part| part.defined_names()).collect();
        if side == ChangeSide::Base {
            // Neither a statement of the file, such as one that extends `sys.path`, nor a `setUp` whose
            // objects the test never names is a part of its case.
            let named: HashSet<_> =
                test.names().filter(|it| !["self", "this"].contains(it)).collect();
            let is_used = |setup: &Declared| {
                !setup.name().is_empty() && setup.names().any(|it| named.contains(it))
            };
            parts.retain(|part| part.purpose() != Purpose::Setup || is_used(part));
        }
        let with_rows = parts.iter().filter(|part| **part == test || !part.marks().is_empty());
        let rows: Vec<_> =
            with_rows.filter(|part| part.is_function()).flat_map(|part| part.rows()).collect();
        let prepared = parts.iter().flat_map(|part| part.prepared_values(&checks, &rows)).collect();
        let mut calls: HashSet<_> = parts.iter().flat_map(|part| part.called_names()).collect();
        // The `Point` of an expected `Point(1, 2)` only builds that value.
        let builders: HashSet<_> =
            checks.iter().flat_map(|it| &it.expected).filter_map(Term::callee).collect();
        let subjects: HashSet<_> =
            checks.iter().flat_map(|it| &it.subject).filter_map(Term::callee).collect();
        calls.retain(|name| {
            !own_names.contains(name) && (subjects.contains(name) || !builders.contains(name))
        });
        let mut data = Vec::new();
        if side == ChangeSide::Head {
            let files = self.inputs_of(test, &parts).into_iter();
            data.extend(files.filter(|it| it.label.language.is_none()).map(|it| it.head.text()));
            data.extend(
                test.text().split_once(".each`").and_then(|(_, rest)| rest.split('`').next()),
            );
        }
        checks.retain(|check| check.is_live() && check.relation != Relation::Implicit);
        TestContents { checks, rows, prepared, names, own_names, calls, data }
    }
}

impl PassingTests<'_> {
    /// The tests that make the check: one, or several that each look at a part of what it expected.
    fn heirs_of(&self, case: &OldCase) -> Option<Vec<usize>> {
        if let Some(heir) = self.heir_of(case, &case.expected) {
            return Some(vec![heir]);
        }
        if case.check.relation != Relation::Equal || case.expected.len() < 2 {
            return None;
        }
        case.expected.iter().map(|part| self.heir_of(case, &[part])).collect()
    }

    fn heir_of(&self, case: &OldCase, expected: &[&Literal]) -> Option<usize> {
        let values = [&case.inputs, expected].concat();
        let holders = values.iter().filter_map(|value| self.with_value.get(*value));
        let likeliest = holders.min_by_key(|holders| holders.len()).into_iter().flatten().copied();
        let mut candidates =
            likeliest.take(MAX_TRIES).chain((0..self.written.len()).take(MAX_TRIES));
        candidates.find(|&index| self.written[index].makes(case, &values))
    }
}

impl<'a> TestContents<'a> {
    fn case<'c>(&self, check: &'c Assertion<'c>, row: &[&'c Literal]) -> OldCase<'c> {
        let (mut inputs, mut expected) =
            ([literals(&check.subject), row.to_vec()].concat(), literals(&check.expected));
        inputs.retain(|value| self.is_telling(value));
        expected.retain(|value| self.is_telling(value));
        // An expected `Point(1, 2)` may be taken apart, and an expected `Color.RED` may not.
        let is_constant =
            |term: &&Term| check.relation == Relation::Raises || term.callee().is_none();
        let mut names: Vec<_> =
            check.expected.iter().filter(is_constant).filter_map(Term::name).collect();
        names.retain(|name| name.starts_with(char::is_uppercase) && !self.own_names.contains(name));
        let callees = check.subject.iter().filter_map(Term::callee);
        names.extend(callees.filter(|name| self.calls.contains(name)));
        OldCase { check, inputs, expected, names }
    }

    /// A table of valid inputs need not say `True` in each row, and a temporary file may have any name.
    fn is_telling(&self, value: &Literal) -> bool {
        match value {
            Literal::Bool(_) | Literal::Null => false,
            Literal::Text(text) if text.contains('.') && !text.contains(' ') => {
                !TEMPORARY_FOLDERS.iter().any(|name| self.names.contains(name))
            }
            Literal::Text(_) | Literal::Number(_) | Literal::Empty => true,
        }
    }

    /// Whether all the values that it prepares go straight into its checks.
    fn has_no_setup(&self) -> bool {
        let checked: HashSet<_> = self.checks.iter().flat_map(values_of_check).collect();
        self.prepared.iter().all(|value| checked.contains(value))
    }

    fn all_values(&self) -> HashSet<&Literal> {
        let checked = self.checks.iter().flat_map(values_of_check);
        checked.chain(self.rows.iter().flat_map(values_of_row)).chain(&self.prepared).collect()
    }

    /// As a value that it prepares, in its data, or as a keyword: `make_cart(tea=30)` has `"tea"`.
    fn has_beside_its_checks(&self, value: &Literal) -> bool {
        let spelling = match value {
            _ if self.prepared.contains(value) => return true,
            Literal::Text(text) if self.names.contains(text.as_str()) => return true,
            Literal::Text(spelling) | Literal::Number(spelling) => spelling,
            Literal::Bool(_) | Literal::Null | Literal::Empty => return false,
        };
        self.data.iter().any(|text| has_whole(text, spelling))
    }

    /// Whether a check of it that is as strict as the old one gets all the `values`.
    fn makes(&self, case: &OldCase, values: &[&Literal]) -> bool {
        if !case.names.iter().all(|name| self.names.contains(name)) {
            return false;
        }
        let mut checks = self.checks.iter().filter(|new| is_as_strict(new, case.check));
        if case.check.relation == Relation::Raises {
            // The message may be checked apart, and the row of a table may hold the `raises`.
            let in_rows = self.rows.iter().any(|row| row.text().contains("raises("));
            let own: Vec<_> = self.checks.iter().flat_map(values_of_check).collect();
            return (in_rows || checks.next().is_some()) && self.gives(&own, values, case.check);
        }
        checks.any(|new| {
            let tolerance = new.tolerance.map(|it| Literal::Number(it.to_string()));
            let own: Vec<_> = values_of_check(new).into_iter().chain(&tolerance).collect();
            self.gives(&own, values, case.check)
        })
    }

    /// Whether each of the `values` is among a check's `own`, beside the checks, or in one row.
    fn gives(&self, own: &[&Literal], values: &[&Literal], old: &Assertion) -> bool {
        let is_given = |value: &Literal| {
            let stands_for_it = |new: &&Literal| match (value, new) {
                // `"tea" in text` lives on in `text == "green tea"`.
                (Literal::Text(part), Literal::Text(whole)) => {
                    old.relation == Relation::Includes && whole.contains(part) || fills(whole, part)
                }
                _ => false,
            };
            own.contains(&value)
                || self.has_beside_its_checks(value)
                || own.iter().any(stands_for_it)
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

/// Whether `text` has `part`, and not only as a piece of a longer word or number.
fn has_whole(text: &str, part: &str) -> bool {
    text.match_indices(part).any(|(at, _)| {
        !text[..at].ends_with(char::is_alphanumeric)
            && !text[at + part.len()..].starts_with(char::is_alphanumeric)
    })
}

/// Whether `text` is what a `template` such as `Hello {who}` may give.
fn fills(template: &str, text: &str) -> bool {
    let (Some((start, _)), Some((_, end))) = (template.split_once('{'), template.rsplit_once('}'))
    else {
        return false;
    };
    let start = start.trim_end_matches('$');
    start.len() + end.len() > 1 && text.strip_prefix(start).is_some_and(|rest| rest.ends_with(end))
}

fn is_as_strict(new: &Assertion, old: &Assertion) -> bool {
    // As in `assert all(wax(snow) == want for snow, want in CASES)`.
    let compares_inside = new.subject.contains(&Term::Operator("=="));
    match (old.relation, new.relation) {
        (Relation::Unknown, _) | (_, Relation::Unknown) => true,
        (Relation::Raises, other) => other == Relation::Raises,
        (_, Relation::Raises) => false,
        (Relation::Near, Relation::Near) => {
            new.tolerance <= old.tolerance.map(|old| old.max(USUAL_TOLERANCE))
        }
        (before, now) => compares_inside || now.strictness() >= before.strictness(),
    }
}
