//! Differences between two settings files, key by key.

use std::collections::BTreeSet;
use std::fmt::Display;
use std::sync::LazyLock;

use regex::Regex;
use serde_json::Value;

use super::Concern;

/// How many bytes of a value a description shows.
const LONGEST_VALUE: usize = 2000;

/// The value at a dotted key. A key may itself hold dots, as in `scripts.test.unit`.
pub(super) fn look_up<'a>(table: &'a Value, key: &str) -> &'a Value {
    let splits = key.match_indices('.').map(|(dot, _)| (&key[..dot], &key[dot + 1..]));
    let nested = splits.filter_map(|(outer, inner)| Some(look_up(table.get(outer)?, inner)));
    table.get(key).into_iter().chain(nested).find(|value| !value.is_null()).unwrap_or(&Value::Null)
}

pub(super) fn keys_of<'a>(a: &'a Value, b: &'a Value) -> impl Iterator<Item = &'a str> {
    let keys = [a, b].into_iter().filter_map(Value::as_object).flat_map(|table| table.keys());
    keys.map(String::as_str).collect::<BTreeSet<_>>().into_iter()
}

/// Adds a change for each innermost key that differs. Null stands for an absent key.
pub(super) fn differences(
    owner: &dyn Display,
    key: &str,
    before: &Value,
    after: &Value,
    changes: &mut Vec<Concern>,
) {
    if before == after {
        return;
    }
    if before.is_object() && after.is_object() {
        for inner in keys_of(before, after) {
            let key = if key.is_empty() { inner.to_owned() } else { format!("{key}.{inner}") };
            differences(owner, &key, &before[inner], &after[inner], changes);
        }
        return;
    }
    let describe = |cutter| format!("{owner}: `{key}` {}", what_happened(before, after, cutter));
    // The identity is never shown, so it may be made of a text that ends anywhere.
    let concern = Concern::of_content(describe(|start| start), (before, after));
    changes.push(Concern { description: describe(whole_values), ..concern });
}

/// `cutter` says how much of the start of a long value is shown.
fn what_happened(before: &Value, after: &Value, cutter: fn(&str) -> &str) -> String {
    let shown = |value: &Value| match value.to_string() {
        text if text.len() <= LONGEST_VALUE => text,
        text => {
            let start = &text[..text.floor_char_boundary(LONGEST_VALUE)];
            format!("{}… (cut; read the diff)", cutter(start))
        }
    };
    match (before, after) {
        (Value::Null, _) => format!("was set to {}", shown(after)),
        (_, Value::Null) => format!("was removed; it was {}", shown(before)),
        (Value::Array(old), Value::Array(new)) if old.len() + new.len() > 4 => {
            let parts = [("lost", only_in(old, new)), ("gained", only_in(new, old))];
            let parts = parts.into_iter().filter(|(_, items)| !items.is_empty());
            let parts: Vec<String> =
                parts.map(|(verb, items)| format!("{verb} {}", shown(&items.into()))).collect();
            if parts.is_empty() { format!("is now {}", shown(after)) } else { parts.join(" and ") }
        }
        _ => format!("changed from {} to {}", shown(before), shown(after)),
    }
}

fn only_in(list: &[Value], other: &[Value]) -> Vec<Value> {
    let other: BTreeSet<String> = other.iter().map(Value::to_string).collect();
    list.iter().filter(|item| !other.contains(&item.to_string())).cloned().collect()
}

/// The start of some JSON without the string or number that it ends in: `["a","tok` gives `["a",`.
/// A description is masked later, when a part of a secret would not be known for one.
fn whole_values(start: &str) -> &str {
    static CLOSED: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r#"^(?:[^"]|"(?:[^"\\]|\\.)*")*"#).expect("the pattern is valid")
    });
    let closed = CLOSED.find(start).map_or("", |found| found.as_str());
    closed.trim_end_matches(|c: char| c.is_ascii_digit())
}
