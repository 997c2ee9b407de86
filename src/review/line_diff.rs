//! The lines that only one of two texts has. Unlike an edit script, that takes linear time.

use std::collections::HashMap;

use super::Finding;

/// Lines are trimmed, and blank ones are left out.
pub(super) struct LineDiff<'a> {
    pub(super) removed: Vec<&'a str>,
    pub(super) added: Vec<&'a str>,
    /// Where the new text first differs, counted from 1.
    pub(super) first_line: usize,
}

impl<'a> LineDiff<'a> {
    pub(super) fn of(old: &'a str, new: &'a str) -> Self {
        let [old, new] = [old, new].map(|text| text.lines().map(str::trim).collect::<Vec<_>>());
        let same_start = old.iter().zip(&new).take_while(|(old, new)| old == new).count();
        let (old, new) = (&old[same_start..], &new[same_start..]);
        let same_end =
            old.iter().rev().zip(new.iter().rev()).take_while(|(old, new)| old == new).count();
        let (old, new) = (&old[..old.len() - same_end], &new[..new.len() - same_end]);
        let (removed, added) = match (only_in(old, new), only_in(new, old)) {
            // The lines only changed places.
            (removed, added) if removed.is_empty() && added.is_empty() => {
                (only_in(old, &[]), only_in(new, &[]))
            }
            differing => differing,
        };
        Self { removed, added, first_line: same_start + 1 }
    }
}

fn only_in<'a>(lines: &[&'a str], others: &[&'a str]) -> Vec<&'a str> {
    let filled = lines.iter().copied().filter(|line| !line.is_empty());
    without(filled, others.iter().copied(), |line| *line)
}

/// `items` without one for each of `others` that has the same key.
pub(super) fn without<T, K: Eq + std::hash::Hash>(
    items: impl IntoIterator<Item = T>,
    others: impl IntoIterator<Item = K>,
    key: impl Fn(&T) -> K,
) -> Vec<T> {
    let mut counts = HashMap::<K, usize>::new();
    others.into_iter().for_each(|other| *counts.entry(other).or_default() += 1);
    let is_left = |item: &T| match counts.get_mut(&key(item)) {
        Some(count) if *count > 0 => {
            *count -= 1;
            false
        }
        _ => true,
    };
    items.into_iter().filter(is_left).collect()
}

impl Finding {
    #[must_use]
    pub(super) fn with_diff(self, old: &str, new: &str) -> Self {
        let diff = LineDiff::of(old, new);
        self.with_edit(&diff.removed, &diff.added)
    }
}
