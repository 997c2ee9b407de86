//! The runners' settings as they were before a change, in files that are otherwise the head's.

use std::ops::Range;

use serde_json::Value;

use super::Change;
use super::runner_options::{is_own, words};
use super::side_files::name_of;
use crate::conventions::{KnownRunner, SettingsFile};
use crate::error::Result;
use crate::plan::parse_settings;
use crate::review::code::Language;
use crate::workspace::{Kind, TreePath};

/// What each changed file of runner settings must hold for the runner to have its old settings.
/// `None` means that the file must be absent.
///
/// A shared file, such as `pyproject.toml`, keeps the head's dependencies. It is listed only if the
/// runner's own part differs, and is the old one whole if a side of it does not parse.
pub(crate) fn old_runner_settings(change: &Change) -> Result<Vec<(TreePath, Option<Vec<u8>>)>> {
    let mut restored = Vec::new();
    for file in &change.files {
        let (path, name) = (&file.path, file.path.to_string());
        let parts = SettingsFile::at(&name);
        // Of a link, git has only the target's name. The target is restored if it is settings too.
        if parts.is_empty() || !is_own(&name) || file.earlier_kind == Some(Kind::Link) {
            continue;
        }
        let old = change.old_bytes(path)?;
        let keys: Vec<_> = parts.iter().filter_map(|part| part.key).collect();
        let is_shared = !keys.is_empty() || name_of(&name).starts_with("vite.config.");
        if !is_shared {
            restored.push((path.clone(), old));
            continue;
        }
        let new = change.new_bytes(path)?;
        match with_old_part(path, &keys, old.as_deref(), new.as_deref()) {
            Some(OldPart::Same) => {}
            Some(OldPart::Restored(text)) => restored.push((path.clone(), Some(text.into_bytes()))),
            None => restored.push((path.clone(), old)),
        }
    }
    Ok(restored)
}

#[derive(Debug, PartialEq, Eq)]
enum OldPart {
    Same,
    /// The head's file, with the runner's part as it was.
    Restored(String),
}

/// `None` if the part cannot be told from the rest.
fn with_old_part(
    path: &TreePath,
    keys: &[&str],
    old: Option<&[u8]>,
    new: Option<&[u8]>,
) -> Option<OldPart> {
    let name = path.as_path().file_name()?.to_str()?;
    // A package that is new has no old tests, and one that is gone has no code to run them on.
    let is_package = matches!(name, "package.json" | "Cargo.toml");
    if old == new || is_package && (old.is_none() || new.is_none()) {
        return Some(OldPart::Same);
    }
    let empty: &[u8] = if name.ends_with(".json") { b"{}" } else { b"" };
    let [old, new] = [old, new].map(|bytes| str::from_utf8(bytes.unwrap_or(empty)).ok());
    let (old, new) = (old?, new?);
    if let Some(language) = Language::of(path.as_path()) {
        return with_old_vite_tests(language, old, new);
    }
    let before = parse_settings(path, old.as_bytes())?;
    let after = parse_settings(path, new.as_bytes())?;
    let mut places: Vec<Vec<&str>> = keys.iter().map(|key| key.split('.').collect()).collect();
    if name == "package.json" {
        places.extend(runner_scripts(&before, &after).map(|script| vec!["scripts", script]));
    }
    places.retain(|place| value_at(&before, place) != value_at(&after, place));
    if places.is_empty() {
        return Some(OldPart::Same);
    }
    let text = match name.rsplit('.').next()? {
        "toml" => {
            let (old, mut new): (toml::Table, _) = (old.parse().ok()?, new.parse().ok()?);
            for place in &places {
                restore_toml(&mut new, Some(&old), place)?;
            }
            toml::to_string(&new).ok()?
        }
        "json" => {
            // From the text, since the order of a package's `exports` matters.
            let (old, mut new): (Value, Value) =
                (serde_json::from_str(old).ok()?, serde_json::from_str(new).ok()?);
            for place in &places {
                restore_json(&mut new, &old, place)?;
            }
            format!("{new:#}\n")
        }
        _ => {
            [lines_where(new, |it| !keys.contains(&it)), lines_where(old, |it| keys.contains(&it))]
                .concat()
        }
    };
    Some(OldPart::Restored(text))
}

/// The part of parsed `settings` at a dotted `key`. Null if there is none.
pub(super) fn part_of<'a>(settings: &'a Value, key: &str) -> &'a Value {
    value_at(settings, &key.split('.').collect::<Vec<_>>())
}

fn value_at<'a>(settings: &'a Value, place: &[&str]) -> &'a Value {
    place.iter().fold(settings, |table, key| &table[key])
}

/// The scripts of both sides that start a runner, and so hold its flags: `mocha --require ./a.js`.
fn runner_scripts<'a>(before: &'a Value, after: &'a Value) -> impl Iterator<Item = &'a str> {
    let starts_a_runner = |script: &str| {
        let words: Vec<_> = words(script).collect();
        words.iter().any(|word| KnownRunner::started_by(name_of(word), &words).is_some())
    };
    before["scripts"].as_object().into_iter().flatten().filter_map(move |(name, old)| {
        let sides = [old.as_str()?, after["scripts"][name].as_str()?];
        sides.into_iter().any(starts_a_runner).then_some(name.as_str())
    })
}

fn restore_json(new: &mut Value, old: &Value, place: &[&str]) -> Option<()> {
    let (key, outer) = place.split_last()?;
    let table = outer.iter().try_fold(new, |table, key| table.get_mut(key))?.as_object_mut()?;
    match value_at(old, place) {
        Value::Null => table.shift_remove(*key),
        value => table.insert((*key).to_owned(), value.clone()),
    };
    Some(())
}

fn restore_toml(new: &mut toml::Table, old: Option<&toml::Table>, place: &[&str]) -> Option<()> {
    let (key, inner) = place.split_first()?;
    let old = old.and_then(|old| old.get(*key));
    if !inner.is_empty() {
        let table = new.entry(*key).or_insert_with(|| toml::Table::new().into());
        return restore_toml(table.as_table_mut()?, old.and_then(toml::Value::as_table), inner);
    }
    match old {
        Some(value) => new.insert((*key).to_owned(), value.clone()),
        None => new.remove(*key),
    };
    Some(())
}

/// The lines of an INI file's sections whose names are wanted.
fn lines_where(text: &str, is_wanted: impl Fn(&str) -> bool) -> String {
    let (mut kept, mut section) = (String::new(), "");
    for line in text.lines() {
        if let Some(header) = line.strip_prefix('[') {
            section = header.trim_end().trim_end_matches(']');
        }
        if is_wanted(section) {
            kept.extend([line, "\n"]);
        }
    }
    kept
}

/// Vite's settings build the product too. Only their `test: { … }` is the runner's.
fn with_old_vite_tests(language: Language, old: &str, new: &str) -> Option<OldPart> {
    let old_tests = test_settings(language, old)?.map(|range| &old[range]);
    match (old_tests, test_settings(language, new)?) {
        (None, None) => Some(OldPart::Same),
        (Some(_), None) => None,
        (Some(tests), Some(range)) if *tests == new[range.clone()] => Some(OldPart::Same),
        (tests, Some(range)) => Some(OldPart::Restored(
            [&new[..range.start], tests.unwrap_or("{}"), &new[range.end..]].concat(),
        )),
    }
}

/// Where the outermost `test: { … }` has its braces, if there is one. `None` if that is unclear.
fn test_settings(language: Language, text: &str) -> Option<Option<Range<usize>>> {
    let tree = language.parse(text).filter(|tree| !tree.root_node().has_error())?;
    let mut pending = std::collections::VecDeque::from([tree.root_node()]);
    while let Some(node) = pending.pop_front() {
        let name_in = |node: tree_sitter::Node| text[node.byte_range()].trim_matches(['"', '\'']);
        if node.kind() == "shorthand_property_identifier" && name_in(node) == "test" {
            return None;
        }
        if node.kind() == "pair" && name_in(node.child_by_field_name("key")?) == "test" {
            let value = node.child_by_field_name("value")?;
            // A plugin's rule has `test: /\.svg$/`.
            match value.kind() {
                "object" => return Some(Some(value.byte_range())),
                "regex" => {}
                _ => return None,
            }
        }
        pending.extend(node.named_children(&mut node.walk()));
    }
    Some(None)
}

#[cfg(test)]
mod tests {
    use super::super::example::changed;
    use super::*;

    /// `None` where the file is not listed.
    fn restored(path: &str, old: Option<&str>, new: Option<&str>) -> Option<Option<String>> {
        let [old, new] = [old, new].map(|text| Vec::from_iter(text.map(|text| (path, text))));
        let mut listed = changed(&old, &new, |change| old_runner_settings(change).unwrap());
        listed.pop().map(|(_, bytes)| bytes.map(|bytes| String::from_utf8(bytes).unwrap()))
    }

    #[test]
    fn a_file_of_the_runners_own_is_the_old_one() {
        let old = Some(Some("a".to_owned()));
        assert_eq!(restored("web/jest.config.ts", Some("a"), Some("b")), old);
        assert_eq!(restored(".mocharc.yml", Some("a"), None), old);
        assert_eq!(restored("pytest.ini", None, Some("b")), Some(None));
        assert_eq!(restored("pyproject.toml", Some("a"), Some("[tool")), old);
        assert_eq!(restored("testdata/pytest.ini", Some("a"), Some("b")), None);
    }

    #[test]
    fn a_shared_file_keeps_all_of_the_head_but_the_runners_part() {
        for (path, old, new, expected) in [
            (
                "pyproject.toml",
                "v = 1\n[tool.pytest]\na = 1",
                "v = 2\n[tool.ruff]\nb = 1",
                Some("v = 2\n\n[tool.pytest]\na = 1\n\n[tool.ruff]\nb = 1\n"),
            ),
            ("pyproject.toml", "v = 1\n[tool.pytest]\na = 1", "v = 2\ntool.pytest.a = 1", None),
            (
                "setup.cfg",
                "[tool:pytest]\na = 1\n[metadata]\nv = 1",
                "[tool:pytest]\na = 2\n[metadata]\nv = 2",
                Some("[metadata]\nv = 2\n[tool:pytest]\na = 1\n"),
            ),
            ("tox.ini", "[tox]\nv = 1", "[pytest]\n[tox]\nv = 2", Some("[tox]\nv = 2\n")),
            (
                "package.json",
                r#"{"scripts": {"test": "mocha", "build": "a"}}"#,
                r#"{"jest": {}, "scripts": {"test": "mocha -r ./x", "build": "b"}}"#,
                Some(
                    "{\n  \"scripts\": {\n    \"test\": \"mocha\",\n    \"build\": \"b\"\n  }\n}\n",
                ),
            ),
            ("package.json", r#"{"version": "1"}"#, r#"{"version": "2"}"#, None),
            (
                "vite.config.ts",
                "export default { base: 1, test: { a: 1 } }",
                "export default { base: 2, test: { a: 2 } }",
                Some("export default { base: 2, test: { a: 1 } }"),
            ),
            ("vite.config.ts", "export default { base: 1 }", "export default { base: 2 }", None),
        ] {
            let expected = expected.map(|text| Some(text.to_owned()));
            assert_eq!(restored(path, Some(old), Some(new)), expected, "{new}");
        }
    }
}
