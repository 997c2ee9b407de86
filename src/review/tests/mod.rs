//! Each language has one small project, and a table of edits to it with what the review says.

mod alterations;
mod bent_code;
mod deno;
mod go;
mod input;
mod java;
mod javascript;
mod mocks;
mod new_api;
mod novelty;
mod old_tests;
mod other_forms;
mod python;
mod runs;
mod rust;
mod unread;

use std::collections::BTreeMap;

use super::{FileBytes, Finding, Link, SourceReview, Sources};
use crate::digest::Digest;
use crate::workspace::TreePath;

/// A change to files in memory.
#[derive(Clone, Default)]
struct Example {
    base: BTreeMap<TreePath, Vec<u8>>,
    head: BTreeMap<TreePath, Vec<u8>>,
}

fn path(name: &str) -> TreePath {
    TreePath::parse(name).expect("a relative path")
}

impl Example {
    fn of(files: &[(&str, &str)]) -> Self {
        let base: BTreeMap<_, _> =
            files.iter().map(|(name, text)| (path(name), text.as_bytes().to_vec())).collect();
        Self { head: base.clone(), base }
    }

    /// Replaces each `old` with `new` in all the files of the head.
    #[track_caller]
    fn replacing(mut self, old: &str, new: &str) -> Self {
        let before = self.head.clone();
        for bytes in self.head.values_mut() {
            *bytes = String::from_utf8_lossy(bytes).replace(old, new).into_bytes();
        }
        assert_ne!(before, self.head, "no file has {old:?}");
        self
    }

    fn writing(mut self, name: &str, bytes: impl AsRef<[u8]>) -> Self {
        self.head.insert(path(name), bytes.as_ref().to_vec());
        self
    }

    fn deleting(mut self, name: &str) -> Self {
        self.head.remove(&path(name));
        self
    }

    fn review(&self) -> SourceReview<'_> {
        SourceReview::of(self)
    }

    /// All that a gate which runs nothing reports.
    fn findings(&self) -> Vec<Finding> {
        let review = self.review();
        [review.findings(), review.vanished(&Default::default())].concat()
    }
}

impl Sources for Example {
    fn changed(&self) -> Vec<TreePath> {
        let removed = self.base.keys().filter(|path| !self.head.contains_key(path));
        let written = self.head.keys().filter(|path| self.base.get(path) != self.head.get(path));
        removed.chain(written).cloned().collect()
    }

    fn head_paths(&self) -> Vec<TreePath> {
        assert!(!self.changed().is_empty(), "no change needs no listing");
        self.head.keys().cloned().collect()
    }

    fn base_bytes(&self, path: &TreePath) -> FileBytes {
        self.base.get(path).cloned().map_or(FileBytes::Absent, FileBytes::Present)
    }

    fn head_bytes(&self, path: &TreePath) -> FileBytes {
        self.head.get(path).cloned().map_or(FileBytes::Absent, FileBytes::Present)
    }

    fn head_digest(&self, path: &TreePath) -> Option<Digest> {
        self.head.get(path).map(Digest::of)
    }

    fn head_link(&self, _: &TreePath) -> Option<Link> {
        None
    }

    fn is_test(&self, path: &TreePath) -> Option<bool> {
        path.as_path().starts_with("kept").then_some(true)
    }

    fn is_excluded(&self, path: &TreePath) -> bool {
        path.as_path().starts_with("generated")
    }
}

fn told(findings: &[Finding]) -> String {
    let lines = findings.iter().map(|finding| format!("{}: {}", finding.code, finding.message));
    lines.collect::<Vec<_>>().join("\n")
}

/// Replacements, and a part of the one finding that they cause. It is empty where they cause none.
type EditRow<'a> = (&'a [(&'a str, &'a str)], &'a str);

/// `untested_change` is left out, since most rows that edit only code would have it.
#[track_caller]
fn assert_rows(files: &[(&str, &str)], rows: &[EditRow]) {
    let mut wrong = Vec::new();
    for (edits, expected) in rows {
        let example = edits
            .iter()
            .fold(Example::of(files), |example, (old, new)| example.replacing(old, new));
        let mut findings = example.findings();
        findings.retain(|finding| finding.code != super::FindingCode::UntestedChange);
        let (said, unread) = (told(&findings), example.review().not_reviewed());
        if findings.len() != usize::from(!expected.is_empty())
            || !said.contains(expected)
            || !unread.is_empty()
        {
            wrong.push(format!("{edits:?}\n  expected: {expected}\n  said: {said} {unread:?}"));
        }
    }
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
}
