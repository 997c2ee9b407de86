//! `[review] exclude`: the files and the single tests that are not reviewed.

use serde::Deserialize;

use crate::results::wildcard;
use crate::workspace::Globs;

/// Patterns of files, and single tests as `path::name`.
#[derive(Debug, Clone, Default, Deserialize, schemars::JsonSchema)]
#[serde(try_from = "Vec<String>")]
#[schemars(with = "Vec<String>")]
pub(crate) struct Exclusions {
    pub(crate) files: Globs,
    tests: Vec<(Globs, String)>,
}

impl TryFrom<Vec<String>> for Exclusions {
    type Error = String;

    fn try_from(entries: Vec<String>) -> Result<Self, String> {
        let (mut files, mut tests) = (Vec::new(), Vec::new());
        for entry in entries {
            match entry.split_once("::") {
                None => files.push(entry),
                Some((path, name)) if path.is_empty() || name.trim().is_empty() => {
                    return Err(format!("`{entry}` needs a path before its `::` and a test after"));
                }
                Some((path, name)) => {
                    tests.push((vec![path.to_owned()].try_into()?, name.replace(" > ", "::")));
                }
            }
        }
        Ok(Self { files: files.try_into()?, tests })
    }
}

impl Exclusions {
    /// Whether an entry names the test of `file` that has this `title`. It must name the test's
    /// groups too, since another group may have a test of the same name.
    pub(crate) fn name_the_test(&self, file: &str, title: &str) -> bool {
        let title = title.strip_prefix(&format!("{file}::")).unwrap_or(title).replace(" > ", "::");
        self.tests.iter().any(|(files, name)| files.matches(file) && wildcard(name, &title))
    }
}
