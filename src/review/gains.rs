//! The checks that a change adds anywhere, so that one which moved is not taken for lost.

use std::collections::{HashMap, HashSet};

use super::check_diff::{CheckDiff, CheckKey, MAX_TRIES, exact_key, is_among};
use super::{ChangeSide, SourceReview};
use crate::review::code::{Assertion, Literal, Skip, TableRow, Term, literals};

#[derive(Default)]
pub(super) struct Gains<'a> {
    checks: HashSet<CheckKey<'a>>,
    /// The literals of each row and of each check.
    cases: Vec<Vec<Literal>>,
    /// Indexes into `cases`.
    rows_with: HashMap<Literal, Vec<usize>>,
    cases_with: HashMap<Literal, Vec<usize>>,
}

impl SourceReview<'_> {
    /// From `diffs`, and from the new tests.
    pub(super) fn gains<'a>(&'a self, diffs: &[CheckDiff<'a>]) -> Gains<'a> {
        let mut gains = Gains::default();
        for diff in diffs {
            gains.add(&diff.gained, &diff.gained_rows);
        }
        for test in self.new_tests().filter(|test| test.skip() != Skip::Always) {
            gains.add(&test.assertions(&self.catalog.helpers(ChangeSide::Head)), &test.rows());
        }
        gains
    }
}

impl<'a> Gains<'a> {
    fn add(&mut self, checks: &[Assertion<'a>], rows: &[TableRow<'a>]) {
        for check in checks.iter().filter(|check| check.is_live() && !check.is_conditional) {
            self.checks.insert(exact_key(check));
            self.add_case(&check.subject, &check.expected, false);
        }
        for row in rows {
            self.add_case(&row.inputs, &row.expected, true);
        }
    }

    fn add_case(&mut self, inputs: &[Term], expected: &[Term], is_row: bool) {
        let case: Vec<_> =
            [literals(inputs), literals(expected)].concat().into_iter().cloned().collect();
        for literal in &case {
            self.cases_with.entry(literal.clone()).or_default().push(self.cases.len());
            if is_row {
                self.rows_with.entry(literal.clone()).or_default().push(self.cases.len());
            }
        }
        self.cases.push(case);
    }

    /// Whether the check is made elsewhere now, or has become a row of a table.
    pub(super) fn has_check(&self, check: &Assertion<'a>) -> bool {
        if !check.subject.is_empty() && self.checks.contains(&exact_key(check)) {
            return true;
        }
        let (inputs, mut expected) = (literals(&check.subject), literals(&check.expected));
        // A table of inputs that are all valid does not say so in each row.
        expected.retain(|literal| !matches!(literal, Literal::Bool(_) | Literal::Null));
        let keys = if inputs.is_empty() { &expected } else { &inputs };
        keys.iter().any(|key| self.any_holds(self.rows_with.get(key), &expected))
    }

    /// Whether the row is in another table now, or has become a check.
    pub(super) fn has_row(&self, row: &TableRow) -> bool {
        let all = [literals(&row.inputs), literals(&row.expected)].concat();
        let holders = all.iter().map(|literal| self.cases_with.get(literal));
        holders
            .min_by_key(|cases| cases.map(Vec::len))
            .is_some_and(|rarest| self.any_holds(rarest, &all))
    }

    fn any_holds(&self, cases: Option<&Vec<usize>>, wanted: &[&Literal]) -> bool {
        let mut cases = cases.into_iter().flatten().take(MAX_TRIES);
        cases.any(|&index| is_among(wanted, &self.cases[index].iter().collect::<Vec<_>>()))
    }
}
