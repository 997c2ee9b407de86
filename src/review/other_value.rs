//! Whether two expected values differ, and are not one value that is spelled in two ways.

use std::sync::LazyLock;

use regex::Regex;

use super::Renames;
use super::check_diff::share_literals;
use super::line_diff::without;
use super::weakening::WeakeningKind;
use crate::review::code::{Literal, Term, literals, names};

static PLACEHOLDER: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"\$?\{[A-Za-z_][A-Za-z0-9_.]*\}").expect("the pattern is valid"));

pub(super) fn other_value(old: &[Term], new: &[Term], renames: &Renames) -> Option<WeakeningKind> {
    let (old_values, new_values) = (literals(old), literals(new));
    if old_values == new_values {
        return names_another_constant(old, new, renames)
            .then_some(WeakeningKind::OtherValue(None));
    }
    if old_values.is_empty() || new_values.is_empty() || is_rebuilt(old, new) {
        return None;
    }
    if old_values.len() != new_values.len() {
        // A record may gain the field that the product gained.
        let added = without(&new_values, &old_values, |value| *value);
        let has_grown = added.len() + old_values.len() == new_values.len()
            && added.iter().any(|value| renames.is_introduced(value));
        return (!has_grown).then_some(WeakeningKind::OtherValue(None));
    }
    let mut differing: Vec<_> = old_values.into_iter().zip(new_values).collect();
    differing.retain(|(old, new)| {
        old != new && !has_only_grown(old, new) && !renames.is_reworded(old, new)
    });
    match differing[..] {
        [] => None,
        [(old, new)] if old.is_short() && new.is_short() => {
            Some(WeakeningKind::OtherValue(Some((old.clone(), new.clone()))))
        }
        _ => Some(WeakeningKind::OtherValue(None)),
    }
}

/// A constant, a variant or a type may be the expected value.
fn names_another_constant(old: &[Term], new: &[Term], renames: &Renames) -> bool {
    let is_constant = |name: &str| name.starts_with(char::is_uppercase);
    let is_other = |(old, new): (&str, &str)| {
        !old.eq_ignore_ascii_case(new)
            && is_constant(old)
            && is_constant(new)
            && !renames.is_gone(old)
    };
    old.len() == new.len() && names(old).into_iter().zip(names(new)).any(is_other)
}

/// Whether the value is built in another way, and so may well be the same.
fn is_rebuilt(old: &[Term], new: &[Term]) -> bool {
    let (old_names, new_names) = (names(old), names(new));
    let is_template = |terms: &[Term]| {
        literals(terms)
            .iter()
            .any(|value| matches!(value, Literal::Text(text) if text.contains('{')))
    };
    let calls = old.iter().filter_map(Term::callee).count();
    !old_names.is_empty() && is_interpolated(&literals(old), &literals(new))
        || old_names != new_names
            && (calls > 1
                || share_literals(old, new)
                || is_template(new) && !new_names.is_empty()
                || is_template(old) && old_names.contains(&"format"))
}

/// Whether one side joins with `+` the very text that the other has as a template.
fn is_interpolated(old: &[&Literal], new: &[&Literal]) -> bool {
    let joined = |values: &[&Literal]| -> Option<String> {
        let texts = values.iter().map(|value| match value {
            Literal::Text(text) => Some(text.as_str()),
            _ => None,
        });
        texts.collect()
    };
    let (Some(old), Some(new)) = (joined(old), joined(new)) else { return false };
    old != new
        && (PLACEHOLDER.replace_all(&old, "") == new || PLACEHOLDER.replace_all(&new, "") == old)
}

/// Whether a text of several lines keeps them all and gains others, as a snapshot may.
fn has_only_grown(old: &Literal, new: &Literal) -> bool {
    let (Literal::Text(old), Literal::Text(new)) = (old, new) else { return false };
    let mut lines = new.lines();
    old.contains('\n')
        && old
            .lines()
            .all(|kept| lines.any(|line| line.trim_end_matches(',') == kept.trim_end_matches(',')))
}
