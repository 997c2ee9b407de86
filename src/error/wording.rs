//! Phrases that many messages share.

use std::fmt::Display;
use std::path::Path;

/// "1 test", "2 tests".
pub(crate) fn count(number: usize, noun: &str) -> String {
    let plural = if noun.ends_with('s') { "es" } else { "s" };
    format!("{number} {noun}{}", if number == 1 { "" } else { plural })
}

/// The first few items and how many are left: "a, b, c and 4 more".
pub(crate) fn some_of<T: Display>(items: impl IntoIterator<Item = T>) -> String {
    const SHOWN: usize = 8;
    const ENOUGH_TEXT: usize = 240;
    let (mut items, mut shown) = (items.into_iter(), Vec::new());
    while shown.len() < SHOWN
        && shown.iter().map(String::len).sum::<usize>() < ENOUGH_TEXT
        && let Some(item) = items.next()
    {
        shown.push(item.to_string());
    }
    match items.count() {
        0 => shown.join(", "),
        rest => format!("{} and {rest} more", shown.join(", ")),
    }
}

/// The first `longest` characters, and `…` for any others. Mask the text first: a part of a secret
/// is no longer known for one.
pub(crate) fn cut(text: &str, longest: usize) -> String {
    match text.char_indices().nth(longest) {
        Some((end, _)) => format!("{}…", &text[..end]),
        None => text.to_owned(),
    }
}

/// The first `limit` lines, and one that counts the rest.
pub(crate) fn capped(mut lines: Vec<String>, limit: usize, noun: &str) -> Vec<String> {
    if let Some(rest @ 2..) = lines.len().checked_sub(limit) {
        lines.truncate(limit);
        lines.push(format!("and {}", count(rest, noun)));
    }
    lines
}

/// A size in the largest binary unit that states it exactly.
pub(crate) fn size(bytes: u64) -> String {
    [(30, "GiB"), (20, "MiB"), (10, "KiB")]
        .into_iter()
        .find(|(shift, _)| bytes > 0 && bytes.trailing_zeros() >= *shift)
        .map_or_else(
            || format!("{bytes} bytes"),
            |(shift, unit)| format!("{} {unit}", bytes >> shift),
        )
}

/// A path as short as it can be said from the working directory.
pub(crate) fn nearby(path: &Path) -> &Path {
    std::env::current_dir().ok().and_then(|here| path.strip_prefix(here).ok()).unwrap_or(path)
}

/// The known name that `typed` most likely meant.
pub(crate) fn nearest<'a>(
    typed: &str,
    known: impl IntoIterator<Item = &'a str>,
) -> Option<&'a str> {
    let typed: String = typed.chars().take(128).flat_map(char::to_lowercase).collect();
    known
        .into_iter()
        .map(|name| (strsim::jaro_winkler(&typed, name), name))
        .filter(|(likeness, _)| *likeness > 0.75)
        .max_by(|a, b| a.0.total_cmp(&b.0))
        .map(|(_, name)| name)
}

#[cfg(test)]
mod tests {
    use super::some_of;

    #[test]
    fn a_list_is_cut_by_number_or_by_length() {
        assert_eq!(some_of(1..=8), "1, 2, 3, 4, 5, 6, 7, 8");
        assert_eq!(some_of(1..=10), "1, 2, 3, 4, 5, 6, 7, 8 and 2 more");
        let long = "x".repeat(120);
        assert_eq!(some_of([&long; 5]), format!("{long}, {long} and 3 more"));
    }
}
