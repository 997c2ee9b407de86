//! `[review] exclude`: the files and the single tests that are not reviewed.

use serde::Deserialize;

use crate::results::TestId;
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
                    tests.push((vec![path.to_owned()].try_into()?, name.to_owned()));
                }
            }
        }
        Ok(Self { files: files.try_into()?, tests })
    }
}

impl Exclusions {
    /// Whether an entry names `test`, which stands in `file`, as `must_pass` would name it.
    pub(crate) fn name_the_test(&self, file: &str, test: &TestId) -> bool {
        self.tests.iter().any(|(files, name)| files.matches(file) && test.matches(name))
    }
}
