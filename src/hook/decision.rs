//! What a stop leads to: a pure function of what the check found and what came before.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};

use super::block::{Block, NewFailure};
use super::duties::Duties;
use crate::digest::Digest;
use crate::error::wording::{count, some_of};
use crate::error::{Code, Problem};
use crate::plan::NodeId;
use crate::proof::{BaselineResult, NodeReport, ReviewItem};
use crate::review::FindingCode;
use crate::workspace::Commit;

const MAX_BLOCKS: u8 = 3;

/// All that the check of one stop found.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub(super) struct StopFindings {
    pub(super) budget: String,
    /// The baseline's.
    pub(super) commit: Option<Commit>,
    /// Whether the commit stood in for a start that was not seen.
    pub(super) is_guess: bool,
    pub(super) rule_changes: Vec<String>,
    pub(super) rule_digest: Option<Digest>,
    /// The base, and changes to its rules that may be the agent's or the person's.
    pub(super) on_branch: Option<(String, Vec<String>)>,
    /// The tree as the commands left it.
    pub(super) tree: Digest,
    /// How the files changed under the proofs, if they did.
    pub(super) disturbance: Option<String>,
    pub(super) new: Vec<NewFailure>,
    pub(super) old: Vec<NodeReport>,
    /// The nodes that pass with fewer tests than on the baseline, and how many fewer.
    pub(super) shrunk: Vec<(NodeId, usize)>,
    /// The nodes for which the budget did not last.
    pub(super) unfinished: Vec<NodeId>,
    /// The nodes that did not run whole, and the related tests that did run, if any.
    #[serde(default)]
    pub(super) partial: BTreeMap<NodeId, String>,
    /// Whether that was for want of time, and not by the plan's `scope`.
    #[serde(default)]
    pub(super) is_partial_unasked: bool,
    /// Those of them that passed, with the command that ran.
    #[serde(default)]
    pub(super) standings_of_parts: BTreeMap<NodeId, (String, BaselineResult)>,
    pub(super) review: Vec<ReviewItem>,
    pub(super) not_reviewed: Vec<String>,
    /// The nodes that passed.
    pub(super) standings: BTreeMap<NodeId, BaselineResult>,
    /// Those that the nodes were held to.
    pub(super) duties: Duties,
    /// Whether these are the findings of an earlier stop on the same files.
    pub(super) is_repeated: bool,
}

/// What the agent has been blocked for once, and may keep if it says why.
#[derive(Debug, Default, Serialize, Deserialize)]
pub(super) struct Asked {
    rule_changes: Option<Digest>,
    /// The findings about its tests, and the failures that may be old.
    questions: BTreeSet<Digest>,
}

/// What the person is told of a stop.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum NoticeText {
    /// It casts no doubt on the work.
    Remark(String),
    Unverified(Problem),
}

pub(super) enum Decision {
    /// The agent broke nothing, so the baseline moves here. The person may need to know something even so.
    Accept(Option<NoticeText>),
    /// With what the person is told if no further stop comes.
    Block(Block, Problem),
    /// The agent may stop, and checking the same files again would lead to no other end.
    Release(Problem),
    /// The agent may stop, and the next stop checks afresh.
    Void(Problem),
}

impl StopFindings {
    /// `blocks` came right before this stop.
    pub(super) fn decide(&self, blocks: u8, asked: &Asked) -> Decision {
        // The person may have asked for a change to the rules or the tests, and only they can say.
        let challenges = self.rule_digest.is_some() && self.rule_digest != asked.rule_changes;
        let is_unasked = |question: Digest| !asked.questions.contains(&question);
        let unasked = self.weighty_findings().filter(|item| is_unasked(item.finding.identity));
        // A flaky test that the node was excused for is not the agent's to mend.
        let is_the_agents =
            |item: &&ReviewItem| item.needs_approval || item.finding.code != FindingCode::TestFlaky;
        let unasked: Vec<_> = unasked.filter(is_the_agents).cloned().collect();
        let must_be_mended = |it: &NewFailure| !it.may_be_old || is_unasked(identity(it));
        let objects = challenges || self.new.iter().any(must_be_mended) || !unasked.is_empty();
        let failing = failures(self.new.iter().map(|failure| &failure.report));
        if let Some(disturbance) = &self.disturbance {
            let hint = "if the commands write to it themselves, list it under `may_change`";
            Decision::Void(self.doubt(Some(disturbance.clone())).hint(hint))
        } else if objects && blocks < MAX_BLOCKS {
            let block = Block {
                failures: self.new.clone(),
                rule_changes: self.rule_changes.clone(),
                questioned: unasked,
                is_last: blocks + 1 == MAX_BLOCKS,
                is_repeated: self.is_repeated && !self.new.is_empty(),
            };
            let since = if failing.is_empty() { "" } else { ", since " };
            let cause = format!("the agent's last stop was blocked{since}{failing}");
            Decision::Block(block, self.doubt(Some(cause)).hint(self.see_work()))
        } else if let Some(first) = self.new.first() {
            let cause = match &first.comparison {
                Some(why) if self.new.iter().all(|failure| failure.may_be_old) => {
                    format!("{failing}, and the agent may be the cause: {why}")
                }
                _ => format!("after {MAX_BLOCKS} blocks, {failing}"),
            };
            let hint = format!("{}; {}", see_output(&first.report), self.see_work());
            Decision::Release(self.doubt(Some(cause)).hint(hint))
        } else if !self.unfinished.is_empty() {
            let (nodes, budget) = (some_of(&self.unfinished), &self.budget);
            let cause = format!("the budget of {budget} ran out before the end of {nodes}");
            let hint = "run `proofgate run`; list quicker nodes in `[hook] nodes`, \
                        or raise `[hook] budget` and install the hook again";
            let causes: Vec<_> = [cause].into_iter().chain(self.runs_for_want_of_time()).collect();
            Decision::Release(self.doubt(Some(causes.join("; "))).hint(hint))
        } else if let Some(cause) = self.runs_for_want_of_time() {
            let hint = "run `proofgate run`; `[hook] scope = \"related\"` makes this the rule";
            Decision::Release(self.doubt(Some(cause)).hint(hint))
        } else if self.rule_digest.is_some() {
            let hint =
                format!("{}; a new session takes the rules as they then are", self.see_work());
            Decision::Release(self.doubt(None).hint(hint))
        } else {
            let reservation = self.reservation(blocks).map(NoticeText::Unverified);
            Decision::Accept(reservation.or_else(|| self.kept_findings().map(NoticeText::Remark)))
        }
    }

    /// What ran in place of the nodes that do not fit the budget.
    fn runs_for_want_of_time(&self) -> Option<String> {
        let budget = &self.budget;
        let mut facts = Vec::new();
        for (node, tests) in self.partial.iter().filter(|(it, _)| !self.unfinished.contains(it)) {
            let ran = match tests.as_str() {
                "" => "and the change reaches none of its tests".to_owned(),
                _ if self.standings_of_parts.contains_key(node) => {
                    format!("so only the related tests ran, and they pass: {tests}")
                }
                _ => format!("so only the related tests ran: {tests}"),
            };
            facts.push(format!("`{node}` does not fit the budget of {budget}, {ran}"));
        }
        if !self.is_partial_unasked || facts.is_empty() {
            return None;
        }
        facts.extend(self.old_failures().map(|problem| problem.message));
        Some(facts.join("; "))
    }

    /// What the agent has been asked, once it has been blocked for these findings.
    pub(super) fn asked_beside(&self, earlier: &Asked) -> Asked {
        let findings = self.weighty_findings().map(|item| item.finding.identity);
        let doubts = self.new.iter().filter(|failure| failure.may_be_old).map(identity);
        let questions = findings.chain(doubts).chain(earlier.questions.iter().copied());
        Asked { rule_changes: self.rule_digest, questions: questions.collect() }
    }

    /// Takes for new those of its old failures that are new in `earlier`, a check against earlier files.
    pub(super) fn correct_old_failures(&mut self, earlier: Self) {
        let (old, unfinished) = (&mut self.old, &mut self.unfinished);
        let mut take = |id: &NodeId| old.extract_if(.., |report| report.id == *id).count() > 0;
        unfinished.extend(earlier.unfinished.into_iter().filter(|id| take(id)));
        self.new.extend(earlier.new.into_iter().filter(|failure| take(&failure.report.id)));
    }

    /// These stored findings, for another stop on the same files.
    pub(super) fn repeated(&self) -> Self {
        let mut findings = Self { is_repeated: true, ..self.clone() };
        for failure in &mut findings.new {
            failure.report.failure_excerpt.clone_from(&failure.excerpt);
        }
        findings
    }

    /// Whether something failed that may be mended outside the tree, as by installing a package.
    pub(super) fn has_a_failure(&self) -> bool {
        !self.new.is_empty() || !self.unfinished.is_empty() || self.leaves_a_test_unchecked()
    }

    fn leaves_a_test_unchecked(&self) -> bool {
        self.review.iter().any(|item| item.finding.code == FindingCode::TestUnchecked)
    }

    /// Many a change rightly has no test, so that alone troubles nobody unless the plan says so.
    fn weighty_findings(&self) -> impl Iterator<Item = &ReviewItem> {
        self.review
            .iter()
            .filter(|item| item.needs_approval || item.finding.code != FindingCode::UntestedChange)
    }

    /// What the person must hear about the review.
    fn review_notes(&self) -> impl Iterator<Item = String> {
        let findings = some_of(self.weighty_findings());
        let findings = (!findings.is_empty()).then(|| format!("the review found: {findings}"));
        findings.into_iter().chain(self.not_reviewed.iter().cloned())
    }

    /// Whatever else goes wrong, the person hears of changes to the rules and the tests.
    fn doubt(&self, cause: Option<String>) -> Problem {
        let rules = (!self.rule_changes.is_empty())
            .then(|| format!("the rules were changed: {}", some_of(&self.rule_changes)));
        let causes: Vec<_> = cause.into_iter().chain(rules).chain(self.review_notes()).collect();
        Problem::new(Code::NotVerified, causes.join("; "))
    }

    /// Why work that is let through is not verified.
    ///
    /// None of these blocks, since the agent may not be the cause or may have been asked for it.
    fn reservation(&self, blocks: u8) -> Option<Problem> {
        let committed = self.on_branch.iter().map(|(base, changes)| {
            format!(
                "the session's start was not seen, and the rules differ from those of {base}: {}",
                some_of(changes)
            )
        });
        // After a block, removing a test is the shortest way out.
        let names_no_test =
            self.review.iter().all(|item| item.finding.code == FindingCode::UncoveredChange);
        let shrunk =
            self.shrunk.iter().filter(|_| blocks > 0 && names_no_test).map(|(node, lost)| {
                format!(
                    "`{node}` failed, and now passes with {} fewer than before",
                    count(*lost, "test")
                )
            });
        let mut causes: Vec<_> = committed.chain(shrunk).collect();
        let old_failures = self.old_failures();
        let is_verified =
            causes.is_empty() && self.not_reviewed.is_empty() && !self.leaves_a_test_unchecked();
        if is_verified && (old_failures.is_none() || self.weighty_findings().next().is_none()) {
            return old_failures;
        }
        causes.extend(self.review_notes());
        causes.extend(old_failures.map(|problem| problem.message));
        Some(Problem::new(Code::NotVerified, causes.join("; ")).hint(self.see_work()))
    }

    /// For work that is verified, the findings that the agent has kept.
    fn kept_findings(&self) -> Option<String> {
        let (rewritten, others): (Vec<_>, Vec<_>) =
            self.weighty_findings().partition(|it| it.finding.code == FindingCode::TestRewritten);
        let name = |item: &&ReviewItem| match &item.finding.test {
            Some(test) => format!("{test} ({})", item.place()),
            None => item.place(),
        };
        let mut facts = Vec::new();
        if !rewritten.is_empty() {
            let these =
                if rewritten.len() == 1 { "this one now expects" } else { "these now expect" };
            facts.push(format!("{these} something else: {}", some_of(rewritten.iter().map(name))));
        }
        if !others.is_empty() {
            facts.push(format!("the review found: {}", some_of(others)));
        }
        let ran_tests =
            |result: &BaselineResult| matches!(result, BaselineResult::Passes { tests: Some(_) });
        let passing = if !self.standings_of_parts.is_empty() {
            "the related tests pass, and "
        } else if self.standings.values().any(ran_tests) {
            "the tests pass, and "
        } else {
            ""
        };
        (!facts.is_empty()).then(|| format!("{passing}{}; {}", facts.join("; "), self.see_work()))
    }

    fn old_failures(&self) -> Option<Problem> {
        let when = match self.commit.as_ref().filter(|_| self.is_guess) {
            Some(commit) => format!("the session's start was not seen; as on {}", commit.short()),
            None => "as before the agent's change".to_owned(),
        };
        let message = format!("{when}, {}", failures(self.old.iter()));
        Some(Problem::new(Code::OldFailures, message).hint(see_output(self.old.first()?)))
    }

    /// Where the person finds the agent's work, committed or not.
    fn see_work(&self) -> String {
        match (&self.on_branch, &self.commit) {
            (Some((base, _)), _) => format!("read the change with `git diff {base}`"),
            (None, Some(commit)) => format!("read the change with `git diff {}`", commit.short()),
            (None, None) => "read the files that the agent changed".to_owned(),
        }
    }
}

/// Not what the tests print, which may differ at each run.
fn identity(failure: &NewFailure) -> Digest {
    Digest::of_json(&(&failure.report.id, BTreeSet::from_iter(&failure.report.failed_tests)))
}

fn see_output(report: &NodeReport) -> String {
    match report.blamed().filter(|command| command.output.bytes > 0) {
        Some(command) => {
            format!("`proofgate log {} --step {}` shows the output", report.id, command.step.name())
        }
        None => format!("`proofgate run {}` shows the failure", report.id),
    }
}

fn failures<'a>(reports: impl Iterator<Item = &'a NodeReport>) -> String {
    some_of(reports.filter_map(|report| {
        Some(format!("`{}` fails ({})", report.id, report.objection.as_ref()?.message))
    }))
}
