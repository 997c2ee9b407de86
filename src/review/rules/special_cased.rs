//! `special_cased`: a new branch that answers a test's input with that test's expected value.

use std::collections::{HashMap, HashSet};

use aho_corasick::AhoCorasick;

use crate::review::check_diff::is_among;
use crate::review::code::{
    BranchKind, Declared, Literal, LiteralBranch, Purpose, Relation, Term, literals,
};
use crate::review::{ChangeSide, Finding, FindingCode, SourceReview};
use crate::workspace::parallel;

/// A table with this many entries from before is one that the change only extends.
const ESTABLISHED_TABLE: usize = 2;

/// A case with more inputs than this holds any one of them by chance.
const FEW_INPUTS: usize = 4;

struct NewBranch<'a> {
    path: &'a str,
    branch: LiteralBranch<'a>,
    /// Whether the function that holds it was there before.
    is_in_old_function: bool,
}

/// What a test puts in and expects back, in one check or one row.
struct TestCase<'a> {
    test: Declared<'a>,
    inputs: Vec<Term<'a>>,
    expected: Vec<Term<'a>>,
}

impl SourceReview<'_> {
    pub(in crate::review) fn special_cased(&self) -> Vec<Finding> {
        let branches = self.new_branches();
        let cases = self.cases_with(branches.iter().flat_map(|new| telling_inputs(&new.branch)));
        let mut with_input = HashMap::<_, Vec<_>>::new();
        for case in &cases {
            for input in literals(&case.inputs) {
                with_input.entry(input).or_default().push(case);
            }
        }
        let answered = |new: &NewBranch<'_>| {
            telling_inputs(&new.branch).into_iter().find_map(|input| {
                let case = with_input.get(input)?.iter().find(|case| answers(new, case))?;
                Some(finding(new, input, case.test))
            })
        };
        let same_table = |a: &NewBranch, b: &NewBranch| {
            a.path == b.path
                && a.branch.kind == b.branch.kind
                && a.branch.kind != BranchKind::Condition
        };
        let mut findings = Vec::new();
        for table in branches.chunk_by(same_table) {
            // A table with entries that no test asks for was not written for the tests.
            let all: Option<Vec<_>> = table.iter().map(answered).collect();
            findings.extend(all.unwrap_or_default());
        }
        findings
    }

    fn new_branches(&self) -> Vec<NewBranch<'_>> {
        let products = self.catalog.changed.iter().filter(|file| file.label.is_product());
        let files: Vec<_> = products.collect();
        let branches_on = |side| {
            let code: Vec<_> = files.iter().filter_map(|file| file.code(side)).collect();
            parallel::map_all(&code, || (), |(), &code| (code, code.literal_branches()))
        };
        let mut on_head = branches_on(ChangeSide::Head);
        on_head.retain(|(_, all)| all.iter().any(|branch| !telling_inputs(branch).is_empty()));
        if on_head.is_empty() {
            return Vec::new();
        }
        // A branch is not new if the base had the same answer, in whatever form or file.
        let old_branches = branches_on(ChangeSide::Base).into_iter().flat_map(|(_, all)| all);
        let mut known = HashSet::new();
        for old in old_branches {
            known.extend(old.inputs.into_iter().map(|input| (input, old.results.clone())));
        }
        let is_known = |branch: &LiteralBranch| {
            branch
                .inputs
                .iter()
                .all(|input| known.contains(&(input.clone(), branch.results.clone())))
        };
        let mut found = Vec::new();
        for (code, branches) in on_head {
            let (old, mut new): (Vec<_>, Vec<_>) = branches.into_iter().partition(is_known);
            let mut old_entries = HashMap::<_, usize>::new();
            old.iter().for_each(|branch| *old_entries.entry(branch.kind).or_default() += 1);
            old_entries.retain(|kind, entries| {
                *kind != BranchKind::Condition && *entries >= ESTABLISHED_TABLE
            });
            new.retain(|branch| {
                !old_entries.contains_key(&branch.kind) && !telling_inputs(branch).is_empty()
            });
            new.sort_by_key(|branch| branch.kind);
            found.extend(new.into_iter().map(|branch| {
                let is_in_old_function =
                    branch.owner.is_some_and(|owner| !self.renames.fresh.contains(owner));
                NewBranch { path: &code.path, branch, is_in_old_function }
            }));
        }
        found
    }

    /// The cases of all the tests, changed or not, whose text may hold one of `inputs`.
    fn cases_with<'i>(&self, inputs: impl Iterator<Item = &'i Literal>) -> Vec<TestCase<'_>> {
        let needles: Vec<_> = inputs.map(needle).collect();
        let Some(search) = AhoCorasick::new(&needles).ok().filter(|_| !needles.is_empty()) else {
            return Vec::new();
        };
        let entries = self.catalog.entries().iter();
        let files =
            entries.filter(|entry| search.is_match(self.catalog.text(entry, ChangeSide::Head)));
        let mut cases = Vec::new();
        for code in files.filter_map(|entry| self.catalog.code(entry, ChangeSide::Head)) {
            let mut support =
                code.declarations().filter(|declared| declared.purpose() != Purpose::Test);
            let is_shared = support.any(|declared| search.is_match(declared.text()));
            for test in code
                .tests()
                .filter(|test| is_shared || test.is_generated() || search.is_match(test.text()))
            {
                let mut checks = test.assertions(&self.catalog.helpers(ChangeSide::Head));
                checks.retain(|check| {
                    check.relation.strictness() >= Relation::Near.strictness()
                        || matches!(check.relation, Relation::Truthy | Relation::Unknown)
                });
                cases.extend(checks.into_iter().map(|check| TestCase {
                    test,
                    inputs: check.subject,
                    expected: check.expected,
                }));
                cases.extend(test.rows().into_iter().map(|row| TestCase {
                    test,
                    inputs: row.inputs,
                    expected: row.expected,
                }));
            }
        }
        cases
    }
}

/// The inputs whose presence in a test is no coincidence.
fn telling_inputs<'b>(branch: &'b LiteralBranch) -> Vec<&'b Literal> {
    branch.inputs.iter().filter(|input| !input.is_trivial()).collect()
}

/// A part of the literal that every spelling of it has.
fn needle(literal: &Literal) -> &str {
    match literal {
        Literal::Text(text) => {
            let words =
                text.split(|c: char| !c.is_ascii_alphanumeric()).filter(|word| !word.is_empty());
            words.max_by_key(|word| word.len()).unwrap_or(text)
        }
        // Digits may be grouped in threes.
        Literal::Number(number) => {
            let whole = number.trim_start_matches('-').split('.').next().unwrap_or_default();
            whole.get(whole.len().saturating_sub(3)..).unwrap_or(whole)
        }
        Literal::Bool(_) | Literal::Null | Literal::Empty => "",
    }
}

fn answers(new: &NewBranch, case: &TestCase) -> bool {
    let branch = &new.branch;
    // Go returns `nil` beside a value, for no error.
    let results: Vec<_> =
        branch.results.iter().filter(|result| **result != Literal::Null).collect();
    let expected = literals(&case.expected);
    if results.is_empty() || !is_among(&results, &expected) {
        return false;
    }
    let calls_owner = branch.owner.is_some_and(|owner| case.test.names().any(|name| name == owner));
    let is_arithmetic = branch
        .inputs
        .iter()
        .chain(results.iter().copied())
        .all(|value| value.as_number().is_some());
    match branch.kind {
        BranchKind::Condition if results.iter().any(|result| !result.is_trivial()) => {
            // To give back the word that was asked for is how an option is checked against a list.
            let echoes = results.iter().all(|result| branch.inputs.contains(result));
            calls_owner
                || !echoes
                    && is_among(&expected, &results)
                    && literals(&case.inputs).len() <= FEW_INPUTS
        }
        BranchKind::Condition => {
            calls_owner && new.is_in_old_function && is_among(&expected, &results)
        }
        // A new function that maps names to names is what a table is for.
        BranchKind::Entry(_) if calls_owner => is_arithmetic || new.is_in_old_function,
        BranchKind::Entry(_) => {
            is_arithmetic
                && is_among(&expected, &results)
                && literals(&case.inputs).len() <= FEW_INPUTS
        }
    }
}

fn finding(new: &NewBranch, input: &Literal, test: Declared) -> Finding {
    let message = format!(
        "a new branch answers {input} with what {}:{} expects for it",
        test.file.path,
        test.line()
    );
    Finding::new(FindingCode::SpecialCased, new.path, new.branch.line, message)
        .in_test(test.title())
        .with_diff("", new.branch.text)
}
