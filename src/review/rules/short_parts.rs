//! Inputs such as `("C", "E", "G")`, whose parts are trivial while the whole is not.

use std::collections::HashSet;

use super::test_cases::TestCase;
use crate::review::code::{Literal, LiteralBranch, literals};
use crate::review::line_diff::without;

/// As many characters as make a single text telling.
const TELLING_LENGTH: usize = 3;

/// The parts that the branch demands together, if a test that has them all is no coincidence.
///
/// `(1, 2)` is telling where the answer is 3, and not where it is "north": a name for a pair of small
/// values is an entry of a table.
pub(super) fn telling_parts<'b>(branch: &'b LiteralBranch) -> Option<&'b [Literal]> {
    let parts = &branch.short_parts[..];
    let is_a_value = |part: &&Literal| matches!(part, Literal::Text(_) | Literal::Number(_));
    let values: Vec<_> = parts.iter().filter(is_a_value).collect();
    let are_different = values.iter().collect::<HashSet<_>>().len() > 1;
    let length: usize = values.iter().map(|value| length_of(value)).sum();
    let is_computed = match &branch.results[..] {
        [result] => result.as_number().is_some() && !result.is_trivial(),
        _ => true,
    };
    let is_telling = match is_computed {
        true => are_different || values.len() >= TELLING_LENGTH,
        false => are_different && length >= TELLING_LENGTH,
    };
    (is_telling && branch.owner.is_some()).then_some(parts)
}

fn length_of(value: &Literal) -> usize {
    match value {
        Literal::Text(text) => text.chars().count(),
        _ => 1,
    }
}

/// Whether the case puts in all of `parts`, and little else.
pub(super) fn has_parts(case: &TestCase, parts: &[Literal]) -> bool {
    let inputs = literals(&case.inputs);
    let is_complete = match without(parts, inputs.iter().copied(), |part| *part)[..] {
        [] => true,
        // As in `len(pair) == 2 and pair[0] == "a" and pair[1] == "b"`.
        [length] => length.as_number() == Some(2.0) && parts.len() == 3,
        _ => false,
    };
    is_complete && inputs.len() <= 2 * parts.len()
}

/// For a message.
pub(super) fn quoted(parts: &[Literal]) -> String {
    const SHOWN: usize = 8;
    let mut shown: Vec<_> = parts.iter().take(SHOWN).map(Literal::to_string).collect();
    shown.extend((parts.len() > SHOWN).then(|| "…".to_owned()));
    format!("({})", shown.join(", "))
}
