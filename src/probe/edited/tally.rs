//! Where each edited test stands, and what a node's tests add up to.

use std::collections::{BTreeMap, BTreeSet, VecDeque};
use std::fmt;

use serde::{Deserialize, Serialize};

use crate::error::wording::{count, some_of};
use crate::plan::NodeId;
use crate::review::{EditedTest, Finding, SourceReview, SubjectAlteration};

/// What came of one alteration.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Effect {
    /// A test that the change added or edited fails.
    Noticed,
    /// None of those does, and the old version of one did.
    Lost,
    /// It does not build, or no version of a test is sure to notice it.
    ProvesNothing,
}

pub(super) struct TestStanding<'a, 's> {
    pub(super) test: &'a EditedTest<'a>,
    /// Its alterations that are still to be tried.
    pub(super) waiting: VecDeque<SubjectAlteration<'s>>,
    /// The first that only its old version noticed.
    pub(super) lost: Option<SubjectAlteration<'s>>,
    /// Until an alteration is noticed, nothing shows that the tests run the altered code at all.
    has_one_noticed: bool,
    turns_taken: usize,
}

impl<'a, 's> TestStanding<'a, 's> {
    pub(super) fn new(test: &'a EditedTest<'a>) -> Self {
        Self { test, waiting: VecDeque::new(), lost: None, has_one_noticed: false, turns_taken: 0 }
    }

    /// `effect` is that of the first alteration that waits.
    pub(super) fn note(&mut self, effect: Effect) {
        self.waiting.pop_front();
        self.turns_taken += 1;
        self.has_one_noticed |= effect == Effect::Noticed;
    }

    pub(super) fn lose(&mut self, alteration: &SubjectAlteration<'s>) {
        self.waiting.clear();
        self.lost = Some(alteration.clone());
    }
}

/// The tests take turns, so that a short budget tries the best alteration of each. Those with an edit
/// of their own go first, since the edit of one helper may reach hundreds.
pub(super) fn next_turn<'s>(
    standings: &[TestStanding<'_, 's>],
) -> Option<(usize, SubjectAlteration<'s>)> {
    let open = standings.iter().enumerate().filter(|(_, it)| !it.waiting.is_empty());
    let (turn, standing) =
        open.min_by_key(|(_, it)| (!it.test.has_an_edit_of_its_own(), it.turns_taken))?;
    Some((turn, standing.waiting.front()?.clone()))
}

/// A node's edited tests that pass in both versions.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct EditedCounts {
    /// The sum of the next two.
    pub(crate) tried: usize,
    pub(crate) kept: usize,
    pub(crate) weakened: usize,
    pub(crate) untried: usize,
}

impl fmt::Display for EditedCounts {
    /// "probed 3 edited tests: 2 kept, 1 weakened, and 1 more not tried".
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { tried, kept, weakened, untried } = *self;
        if tried == 0 {
            return write!(f, "{} not tried", count(untried, "edited test"));
        }
        write!(f, "probed {}: {kept} kept, {weakened} weakened", count(tried, "edited test"))?;
        if untried > 0 {
            write!(f, ", and {untried} more not tried")?;
        }
        Ok(())
    }
}

#[derive(Default)]
pub(crate) struct ProbedEdits {
    /// Only for the nodes that have such tests.
    pub(crate) counts: BTreeMap<NodeId, EditedCounts>,
    pub(crate) findings: BTreeMap<NodeId, Vec<Finding>>,
    /// Why tests stayed untried, each with the node that it concerns.
    pub(crate) obstacles: Vec<(NodeId, String)>,
    /// The titles of the tests that call nothing which could be altered.
    pub(crate) without_a_subject: BTreeSet<String>,
    pub(crate) ran_out_of_time: bool,
}

impl ProbedEdits {
    /// For a node in whose way nothing stood.
    pub(super) fn explain_the_untried(
        &mut self,
        node: &NodeId,
        standings: &[TestStanding<'_, '_>],
    ) {
        let untried = standings.iter().filter(|it| it.lost.is_none() && !it.has_one_noticed);
        let (unaltered, unmoved): (Vec<_>, Vec<_>) = untried.partition(|it| it.turns_taken == 0);
        self.without_a_subject.extend(unaltered.iter().map(|it| it.test.title()));
        if !unmoved.is_empty() {
            let tests = some_of(unmoved.iter().map(|it| it.test.title()));
            self.obstacles.push((node.clone(), format!("no mutant made {tests} fail")));
        }
    }

    pub(super) fn add(
        &mut self,
        node: &NodeId,
        review: &SourceReview<'_>,
        standings: &[TestStanding<'_, '_>],
        obstacles: &BTreeSet<String>,
    ) {
        let mut counts = EditedCounts::default();
        for standing in standings {
            match standing.lost {
                Some(_) => counts.weakened += 1,
                None if standing.has_one_noticed
                    && standing.waiting.is_empty()
                    && obstacles.is_empty() =>
                {
                    counts.kept += 1;
                }
                None => counts.untried += 1,
            }
        }
        counts.tried = counts.kept + counts.weakened;
        self.counts.insert(node.clone(), counts);
        self.findings.insert(node.clone(), findings(review, standings));
        if counts.untried > 0 {
            self.obstacles.extend(obstacles.iter().map(|it| (node.clone(), it.clone())));
        }
    }
}

/// Tests that lost the same thing to the edit of a helper share one finding.
fn findings(review: &SourceReview<'_>, standings: &[TestStanding<'_, '_>]) -> Vec<Finding> {
    let mut losses: Vec<_> =
        standings.iter().filter_map(|it| Some((it.test, it.lost.as_ref()?))).collect();
    let mut findings = Vec::new();
    while !losses.is_empty() {
        let (test, alteration) = losses.remove(0);
        let has_the_same_cause = |(other, lost): &mut (&EditedTest, &SubjectAlteration)| {
            !test.has_an_edit_of_its_own()
                && !other.has_an_edit_of_its_own()
                && lost.key() == alteration.key()
        };
        let others: Vec<_> = losses.extract_if(.., has_the_same_cause).map(|(it, _)| it).collect();
        findings.push(review.weakened_under(test, &others, alteration));
    }
    findings
}
