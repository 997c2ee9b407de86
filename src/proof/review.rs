//! The review of a change's tests as a whole: what syntax and the nodes' runs found, under the plan's policy.

use std::collections::{BTreeMap, HashSet};
use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use super::context::Assignment;
use super::proving::NodeOutcome;
use crate::change::Concern;
use crate::error::wording::some_of;
use crate::error::{Code, Problem};
use crate::plan::ReviewPolicy;
use crate::process::Secrets;
use crate::review::{Finding, FindingCode, SourceReview};

/// A finding, and what the policy makes of it. These are the `review` of `--json` and of receipts.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) struct ReviewItem {
    #[serde(flatten)]
    pub(crate) finding: Finding,
    pub(crate) needs_approval: bool,
}

#[derive(Debug, Clone, Default)]
pub(crate) struct Review {
    /// Those that need approval come first.
    pub(crate) items: Vec<ReviewItem>,
    /// The root from the repository's top level, where a CI service starts its paths.
    pub(crate) root: PathBuf,
}

impl Review {
    /// Joins what the nodes found to what syntax shows. Unless their runs `listed_the_tests` of
    /// both sides, syntax also says which are gone.
    pub(super) fn of(
        asked: &Assignment<'_>,
        outcomes: &[NodeOutcome],
        listed_the_tests: bool,
        secrets: &Secrets,
        warnings: &mut Vec<Problem>,
    ) -> Self {
        let mut findings: Vec<_> = outcomes.iter().flat_map(|it| &it.findings).cloned().collect();
        if let Some(syntax) = asked.syntax.filter(|_| asked.plan.reviews()) {
            findings.extend(syntax.review.findings());
            if !listed_the_tests {
                findings.extend(syntax.review.vanished());
            }
            warnings.extend(not_reviewed(syntax.review));
        }
        // The test of such a change was there before it.
        if outcomes.iter().any(|outcome| outcome.mends_a_test) {
            findings.retain(|finding| finding.code != FindingCode::UntestedChange);
        }
        let default = ReviewPolicy::default();
        let policy = asked.plan.review.as_ref().unwrap_or(&default);
        findings
            .retain(|it| !policy.ignore.contains(&it.code) && !policy.exclude.matches(&it.file));
        // A finding that needs approval must not give way to one that does not.
        let (mut gated, mut others): (Vec<_>, Vec<_>) =
            findings.into_iter().partition(|finding| policy.approve.contains(&finding.code));
        Finding::drop_repeats(&mut gated);
        others.extend(gated.iter().cloned());
        Finding::drop_repeats(&mut others);
        others.retain(|finding| !policy.approve.contains(&finding.code));

        let mut review =
            Self { items: Vec::new(), root: asked.workspace.root_from_top().to_owned() };
        review.add(gated, true, secrets);
        review.add(others, false, secrets);
        review
    }

    pub(super) fn add(
        &mut self,
        mut findings: Vec<Finding>,
        needs_approval: bool,
        secrets: &Secrets,
    ) {
        findings.sort();
        // Two nodes may run the same test.
        let mut seen = HashSet::new();
        findings.retain(|finding| seen.insert((finding.identity, finding.line)));
        for finding in findings {
            self.items.push(ReviewItem { finding: finding.masked(secrets), needs_approval });
        }
        self.items.sort_by_key(|item| !item.needs_approval);
    }

    /// The findings that need approval.
    pub(super) fn concerns(&self) -> Vec<Concern> {
        let gated = self.items.iter().filter(|item| item.needs_approval);
        gated
            .map(|item| Concern { description: item.to_string(), identity: item.finding.identity })
            .collect()
    }
}

impl std::fmt::Display for ReviewItem {
    /// "test_rewritten tests/test_fee.py:14 test_tenth: its old version fails on this code".
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(
            f,
            "{} {} {}",
            self.finding.code,
            self.place(),
            self.after_the_test(&self.finding.message)
        )
    }
}

impl ReviewItem {
    pub(crate) fn place(&self) -> String {
        format!("{}:{}", self.finding.file, self.finding.line)
    }

    /// What stands above the finding's `detail`.
    pub(crate) fn statement(&self) -> String {
        self.after_the_test(self.finding.gist())
    }

    fn after_the_test(&self, message: &str) -> String {
        match &self.finding.test {
            Some(test) => format!("{test}: {message}"),
            None => message.to_owned(),
        }
    }
}

/// One warning for each reason.
fn not_reviewed(syntax: &SourceReview<'_>) -> impl Iterator<Item = Problem> {
    let mut files: BTreeMap<String, Vec<String>> = BTreeMap::new();
    for unread in syntax.not_reviewed() {
        files.entry(unread.reason).or_default().push(unread.file);
    }
    let warn = |(reason, files)| {
        Problem::new(Code::NotReviewed, format!("not reviewed: {} ({reason})", some_of(files)))
    };
    files.into_iter().map(warn)
}
