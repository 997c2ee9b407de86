//! What a receipt says of one part of a node, and whether such parts add up to the node.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};

use crate::digest::Digest;
use crate::error::wording::{count, some_of};
use crate::error::{Code, Problem};
use crate::plan::Node;
use crate::proof::NodeReport;

#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) struct PartRecord {
    /// The test files that ran, from the node's folder.
    pub(crate) files: BTreeSet<String>,
    /// How many files the whole command would run.
    pub(crate) listed: usize,
    /// The digest of their sorted names.
    pub(crate) listing: Digest,
    /// The entries of `must_pass` that passed in this part.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub(crate) must_pass: Vec<String>,
}

/// What `reports`, each of a part that holds, leave unproved of `node`.
pub(crate) fn gap_in_parts(node: &Node, reports: &[&NodeReport]) -> Option<Problem> {
    let (id, rule) = (&node.id, node.tests.as_ref()?);
    let mut parts: Vec<_> =
        reports.iter().filter_map(|it| Some((it.part.as_ref()?, *it))).collect();
    // A receipt that is given twice must not count its tests twice.
    parts.sort_by_key(|(part, _)| &part.files);
    parts.dedup_by_key(|(part, _)| part.files.clone());
    let files: Vec<_> = parts.iter().flat_map(|(part, _)| &part.files).collect();
    let distinct: BTreeSet<_> = files.iter().collect();
    let covered = Digest::of_json(&distinct);
    if let Some((part, _)) = parts.iter().find(|(part, _)| part.listing != covered) {
        let message = if distinct.len() < part.listed {
            format!(
                "the parts of `{id}` ran {} of its {}",
                distinct.len(),
                count(part.listed, "test file")
            )
        } else {
            format!("the parts of `{id}` disagree on which test files it has")
        };
        return Some(Problem::new(Code::NodesMissing, message));
    }
    let passed: usize = parts.iter().filter_map(|(_, it)| it.tests).map(|it| it.passed).sum();
    let has_passed = |pattern: &&String| {
        parts.iter().any(|(part, _)| part.must_pass.contains(pattern))
            && !parts.iter().any(|(_, report)| report.has_a_failure_matching(pattern))
    };
    let owed = some_of(rule.must_pass.iter().filter(|pattern| !has_passed(pattern)));
    let fault = if distinct.len() < files.len() {
        "they are of different divisions of its files".to_owned()
    } else if passed < rule.min.max(1) {
        format!("only {} passed", count(passed, "test"))
    } else if !owed.is_empty() {
        format!("`must_pass` names tests that did not run and pass: {owed}")
    } else {
        return None;
    };
    Some(Problem::new(Code::NotProved, format!("the parts do not prove `{id}`: {fault}")))
}
