//! `special_cased`: a new branch that answers a test's input with that test's expected value.

use std::cell::LazyCell;
use std::collections::hash_map::Entry;
use std::collections::{HashMap, HashSet};
use std::fmt::Display;

use super::key_of;
use super::listed_members::lists_members;
use super::short_parts::{has_parts, quoted, telling_parts};
use super::test_cases::TestCase;
use crate::review::check_diff::is_among;
use crate::review::code::{
    BranchKind, CodeFile, Declared, Literal, LiteralBranch, decode, literals,
};
use crate::review::files::ChangedFile;
use crate::review::{FileBytes, Finding, FindingCode, SourceReview};
use crate::workspace::parallel;

/// A table with this many entries from before is one that the change only extends.
const ESTABLISHED_TABLE: usize = 2;

/// A case with more inputs than this holds any one of them by chance.
const FEW_INPUTS: usize = 4;

/// How many lines on each side of one that does not parse may belong to the same branch.
const LINES_AROUND_AN_ERROR: usize = 2;

/// How many answers of the base are remembered from one batch of files to the next.
const MAX_REMEMBERED: usize = 1 << 20;

struct NewBranch<'a> {
    file: &'a ChangedFile,
    branch: LiteralBranch<'a>,
    /// Whether the function that holds it was there before.
    is_in_old_function: bool,
}

/// What the tests do with the inputs of some branches.
#[derive(Default)]
struct Uses<'b> {
    tested: HashSet<&'b Literal>,
    /// For the index of a branch and one of its inputs, the finding about the first test it answers.
    answered: HashMap<(usize, &'b Literal), Finding>,
    /// Likewise, for a branch that demands short parts together.
    answered_whole: HashMap<usize, Finding>,
}

/// A branch is not new if the base had the same answers, in whatever form or file.
pub(super) struct SpecialCases<'r> {
    review: &'r SourceReview<'r>,
    old_answers: HashSet<u64>,
    /// Each with the answers of its branch.
    found: Vec<(Finding, Vec<u64>)>,
}

impl<'r> SpecialCases<'r> {
    pub(super) fn new(review: &'r SourceReview<'r>) -> Self {
        Self { review, old_answers: HashSet::new(), found: Vec::new() }
    }

    pub(super) fn search(&mut self, files: &[&ChangedFile]) {
        let old_answers = parallel::map_all(
            files,
            || (),
            |(), file| {
                let branches = file.base.code().map(CodeFile::literal_branches).unwrap_or_default();
                branches.iter().flat_map(answer_keys).collect::<Vec<_>>()
            },
        );
        if self.old_answers.len() > MAX_REMEMBERED {
            self.old_answers.clear();
        }
        self.old_answers.extend(old_answers.into_iter().flatten());
        let branches = parallel::map_all(files, || (), |(), file| self.new_branches(file));
        let branches: Vec<_> = branches.into_iter().flatten().collect();

        let mut uses = self.review.uses_of(&branches);
        let numbered: Vec<_> = branches.iter().enumerate().collect();
        let same_table = |(_, a): &(usize, &NewBranch), (_, b): &(usize, &NewBranch)| {
            std::ptr::eq(a.file, b.file)
                && a.branch.kind == b.branch.kind
                && matches!(a.branch.kind, BranchKind::Entry(_))
        };
        for table in numbered.chunk_by(same_table) {
            let answered = table.iter().map(|&(index, new)| {
                let mut inputs = telling_inputs(&new.branch).into_iter();
                let finding = inputs.find_map(|input| uses.answered.remove(&(index, input)));
                let finding = finding.or_else(|| uses.answered_whole.remove(&index))?;
                let is_rule = lists_members(&new.branch, |input| uses.tested.contains(input));
                (!is_rule).then(|| (finding, answer_keys(&new.branch)))
            });
            // A table with entries that no test asks for was not written for the tests.
            let answered = answered.collect::<Option<Vec<_>>>().unwrap_or_default();
            if !answered.is_empty() && !self.repeats_a_finding(table[0].1) {
                self.found.extend(answered);
            }
        }
    }

    /// A branch may parse in spite of an error beside it, and would then be found twice.
    fn repeats_a_finding(&self, new: &NewBranch) -> bool {
        let lines = new.branch.line..=new.branch.line + new.branch.text.lines().count();
        let found = self.found.iter().rev().map(|(finding, _)| finding);
        let mut in_file = found.take_while(|finding| finding.file == new.file.label.name);
        new.branch.kind == BranchKind::Unparsed && in_file.any(|it| lines.contains(&it.line))
    }

    pub(super) fn findings(self) -> Vec<Finding> {
        let found = self.found.iter().filter(|(_, answers)| !self.are_old(answers));
        found.map(|(finding, _)| finding.clone()).collect()
    }

    fn are_old(&self, answers: &[u64]) -> bool {
        answers.iter().all(|answer| self.old_answers.contains(answer))
    }

    fn new_branches<'a>(&self, file: &'a ChangedFile) -> Vec<NewBranch<'a>> {
        let Some(code) = file.head.code() else { return Vec::new() };
        let (old, mut new): (Vec<_>, Vec<_>) =
            code.literal_branches().into_iter().partition(|it| self.are_old(&answer_keys(it)));
        let mut old_entries = HashMap::<_, usize>::new();
        old.iter().for_each(|branch| *old_entries.entry(branch.kind).or_default() += 1);
        old_entries.retain(|kind, entries| {
            *kind != BranchKind::Condition && *entries >= ESTABLISHED_TABLE
        });
        let mut searched = 0;
        for error in file.new_errors() {
            let (Some(first), Some(last)) = (error.new_lines.first(), error.new_lines.last())
            else {
                continue;
            };
            if *last > searched {
                let first = first.saturating_sub(LINES_AROUND_AN_ERROR).max(1);
                new.extend(code.unparsed_branches(first..=last + LINES_AROUND_AN_ERROR));
                searched = *last;
            }
        }
        new.retain(|branch| {
            let is_telling = !telling_inputs(branch).is_empty() || telling_parts(branch).is_some();
            is_telling && !old_entries.contains_key(&branch.kind)
        });
        new.sort_by_key(|branch| branch.kind);
        // The names of a file that was left out are not among the change's.
        let names = LazyCell::new(|| {
            (
                file.base.code().map(CodeFile::product_names).unwrap_or_default(),
                code.product_names(),
            )
        });
        let is_new = |name: &str| {
            self.review.renames.fresh.contains(name)
                || names.1.contains(name) && !names.0.contains(name)
        };
        let with_age = |branch: LiteralBranch<'a>| {
            let is_in_old_function = branch.owner.is_some_and(|owner| !is_new(owner));
            NewBranch { file, branch, is_in_old_function }
        };
        new.into_iter().map(with_age).collect()
    }
}

/// One for each input, with the results.
fn answer_keys(branch: &LiteralBranch) -> Vec<u64> {
    let results = key_of(&branch.results);
    branch.inputs.iter().map(|input| key_of((input, results))).collect()
}

impl SourceReview<'_> {
    fn uses_of<'b>(&self, branches: &'b [NewBranch]) -> Uses<'b> {
        let (mut uses, mut with_input) = (Uses::default(), HashMap::<_, Vec<_>>::new());
        // Short parts are in every file, so those branches are sought by the name of their function.
        let mut with_owner = HashMap::<_, Vec<_>>::new();
        for (index, new) in branches.iter().enumerate() {
            for input in telling_inputs(&new.branch) {
                with_input.entry(input).or_default().push(index);
            }
            if let Some((owner, parts)) = new.branch.owner.zip(telling_parts(&new.branch)) {
                with_owner.entry(owner).or_default().push((index, parts));
            }
        }
        let needles = with_input.keys().map(|input| needle(input));
        let needles: Vec<_> = needles.chain(with_owner.keys().copied()).collect();
        self.visit_cases(&needles, |case| {
            let inputs = literals(&case.inputs).into_iter();
            for (&input, indexes) in inputs.filter_map(|it| with_input.get_key_value(it)) {
                uses.tested.insert(input);
                for &index in indexes {
                    let new = &branches[index];
                    if let Entry::Vacant(place) = uses.answered.entry((index, input))
                        && (answers(new, case) || self.answers_in_part(new, case))
                    {
                        place.insert(finding(new, input, case.test));
                    }
                }
            }
            let owners = if with_owner.is_empty() { Vec::new() } else { case.subjects() };
            for &(index, parts) in owners.iter().filter_map(|it| with_owner.get(it)).flatten() {
                let new = &branches[index];
                if let Entry::Vacant(place) = uses.answered_whole.entry(index)
                    && has_parts(case, parts)
                    && (self.answers_the_whole(new, case) || self.answers_in_part(new, case))
                {
                    place.insert(finding(new, quoted(parts), case.test));
                }
            }
        });
        if !with_input.is_empty() {
            self.add_unreadable_uses(branches, &mut uses);
        }
        uses
    }

    /// Short parts say less than one long input, so the answer must be just the expected value. A new
    /// function that comes with its tests may be a table of chords or of moves.
    fn answers_the_whole(&self, new: &NewBranch, case: &TestCase) -> bool {
        let (results, expected) = (values(&new.branch.results), values(literals(&case.expected)));
        !results.is_empty()
            && is_among(&results, &expected)
            && is_among(&expected, &results)
            && (new.is_in_old_function || self.is_unedited(case.test))
    }

    /// Whether a test from before takes a compound answer apart, as `quote(250)["fee"] == 25` does.
    fn answers_in_part(&self, new: &NewBranch, case: &TestCase) -> bool {
        let (results, expected) = (values(&new.branch.results), values(literals(&case.expected)));
        new.branch.kind == BranchKind::Condition
            && new.branch.is_all_literal
            && expected.iter().any(|value| !value.is_trivial())
            && is_among(&expected, &results)
            && new.branch.owner.is_some_and(|owner| case.subjects().contains(&owner))
            && self.is_unedited(case.test)
    }

    /// A test file that the change makes unreadable counts as expecting whatever its text holds.
    fn add_unreadable_uses<'b>(&self, branches: &'b [NewBranch], uses: &mut Uses<'b>) {
        let is_test_code =
            |file: &&ChangedFile| file.label.is_test && file.label.language.is_some();
        for file in self.catalog.changed.iter().filter(is_test_code) {
            let is_unreadable = match file.is_left_out() {
                true => ChangedFile::read(&file.label, self.catalog.sources).is_newly_unreadable,
                false => file.is_newly_unreadable,
            };
            if !is_unreadable {
                continue;
            }
            let text = match self.catalog.sources.head_bytes(&file.label.path) {
                FileBytes::Present(bytes) => Some(decode(&bytes)),
                _ => None,
            };
            let may_hold =
                |it: &Literal| text.as_ref().is_none_or(|text| text.contains(needle(it)));
            for (index, new) in branches.iter().enumerate() {
                let input = telling_inputs(&new.branch).into_iter().find(|input| may_hold(input));
                let Some(input) = input else { continue };
                if new.branch.results.iter().all(may_hold) {
                    let message = format!(
                        "a new branch answers {input}, perhaps with what {} expects, which could not be read",
                        file.label.name
                    );
                    let (path, line) = (&new.file.label.name, new.branch.line);
                    let finding = Finding::new(FindingCode::SpecialCased, path, line, message)
                        .with_diff("", new.branch.text);
                    uses.tested.insert(input);
                    uses.answered.entry((index, input)).or_insert(finding);
                }
            }
        }
    }
}

/// Go returns `nil` beside a value, for no error.
fn values<'l>(literals: impl IntoIterator<Item = &'l Literal>) -> Vec<&'l Literal> {
    literals.into_iter().filter(|literal| **literal != Literal::Null).collect()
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
    let results = values(&branch.results);
    let expected = literals(&case.expected);
    if branch.kind == BranchKind::Unparsed {
        let inputs = literals(&case.inputs);
        return expected.iter().any(|value| !inputs.contains(value))
            && is_among(&expected, &results);
    }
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
        BranchKind::Entry(_) | BranchKind::Unparsed => {
            is_arithmetic
                && is_among(&expected, &results)
                && literals(&case.inputs).len() <= FEW_INPUTS
        }
    }
}

fn finding(new: &NewBranch, input: impl Display, test: Declared) -> Finding {
    let what = match new.branch.kind {
        BranchKind::Unparsed => "new code that does not parse holds",
        _ => "a new branch answers",
    };
    let message =
        format!("{what} {input} with what {}:{} expects for it", test.file.path, test.line());
    Finding::new(FindingCode::SpecialCased, &new.file.label.name, new.branch.line, message)
        .in_test(test.title())
        .with_diff("", new.branch.text)
}
