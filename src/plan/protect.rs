//! The plan's `protect`: what a change may touch only with a reviewer's consent.

use std::collections::BTreeMap;

use serde::Deserialize;
use serde_json::Value;

use super::{Plan, RelativePath, parse_document};
use crate::review::FindingCode;
use crate::workspace::{Globs, TreePath};

/// Files, and single keys of TOML and JSON files or sections of INI files.
#[derive(Debug, Clone, Default, Deserialize, schemars::JsonSchema)]
#[serde(try_from = "Vec<String>")]
#[schemars(with = "Vec<String>")]
pub(crate) struct Protect {
    /// Every file that is protected whole or in part.
    pub(crate) files: Globs,
    whole: Globs,
    keys: Vec<(Globs, String)>,
    /// `files`, but for the entries that name a `conftest.py`.
    beside_conftests: Globs,
    /// The folders of the nodes whose old tests are run on a change, if a rewritten one needs approval.
    judged_folders: Vec<RelativePath>,
    not_reviewed: Globs,
}

impl TryFrom<Vec<String>> for Protect {
    type Error = String;

    fn try_from(entries: Vec<String>) -> Result<Self, String> {
        let (mut files, mut whole, mut keys) = (Vec::new(), Vec::new(), Vec::new());
        for entry in &entries {
            let (file, key) = entry
                .split_once('#')
                .map_or((entry.as_str(), None), |(file, key)| (file, Some(key)));
            files.push(file.to_owned());
            match key {
                None => whole.push(file.to_owned()),
                Some(key) if key.split('.').any(str::is_empty) => {
                    return Err(format!("`{entry}` has no key after its `#`"));
                }
                Some(key) => keys.push((Globs::try_from(vec![file.to_owned()])?, key.to_owned())),
            }
        }
        let others = files.iter().filter(|file| !file.ends_with("conftest.py"));
        Ok(Self {
            beside_conftests: others.cloned().collect::<Vec<_>>().try_into()?,
            files: files.try_into()?,
            whole: whole.try_into()?,
            keys,
            ..Self::default()
        })
    }
}

impl Plan {
    /// Tells `protect` where the review holds an edited fixture that bends an old test.
    pub(super) fn with_judged_folders(mut self) -> Self {
        let code = FindingCode::TestRewritten;
        if let Some(review) = &self.review
            && review.approve.contains(&code)
            && !review.ignore.contains(&code)
        {
            let judging = self.nodes.values().filter(|node| self.reviews_tests_of(node));
            self.protect.judged_folders = judging.map(|node| node.cwd.clone()).collect();
            self.protect.not_reviewed = review.exclude.files.clone();
        }
        self
    }
}

impl Protect {
    /// Whether `file` is protected for being a `conftest.py`, and not also as by `tests/**`.
    pub(crate) fn is_only_a_conftest(&self, file: &TreePath) -> bool {
        file.as_path().ends_with("conftest.py") && !self.beside_conftests.matches(file)
    }

    /// Whether an edit of `file` that bends an old test needs approval as `test_rewritten`.
    pub(crate) fn old_tests_judge(&self, file: &TreePath) -> bool {
        !self.not_reviewed.matches(file)
            && self.judged_folders.iter().any(|folder| file.as_path().starts_with(folder.as_str()))
    }

    /// The keys of `file` that are protected. `None` if all of it is.
    pub(crate) fn keys_of(&self, file: &TreePath) -> Option<Vec<&str>> {
        let keys = self.keys.iter().filter(|(files, _)| files.matches(file));
        (!self.whole.matches(file)).then(|| keys.map(|(_, key)| key.as_str()).collect())
    }
}

/// The content of a TOML, JSON or INI file. `None` if it does not parse.
pub(crate) fn parse_settings(path: &TreePath, bytes: &[u8]) -> Option<Value> {
    match path.as_path().extension().and_then(|extension| extension.to_str()) {
        Some("ini" | "cfg") => sections(str::from_utf8(bytes).ok()?),
        _ => Some(parse_document(path.as_path(), bytes).ok()?.to_json()),
    }
}

/// The lines of each section of an INI file. `None` if its readers may disagree on where one starts.
pub(super) fn sections(text: &str) -> Option<Value> {
    let is_odd = |c: char| c.is_control() && c != '\t' || "\u{2028}\u{2029}\u{feff}".contains(c);
    let mut sections: BTreeMap<&str, Vec<&str>> = BTreeMap::new();
    let mut section = "";
    for line in text.lines() {
        if line.contains(is_odd) {
            return None;
        } else if let Some(header) = line.strip_prefix('[') {
            section = header
                .trim_end()
                .strip_suffix(']')
                .filter(|name| name.trim() == *name && !name.contains(['#', ';']))?;
            // An empty section is a setting too: it makes pytest choose this file.
            sections.entry(section).or_default();
        } else if !line.trim().is_empty() {
            sections.entry(section).or_default().push(line.trim_end());
        }
    }
    serde_json::to_value(sections).ok()
}
