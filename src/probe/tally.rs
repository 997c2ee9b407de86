//! What a probe found, for each node and for the run.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;
use std::time::Instant;

use serde::{Deserialize, Serialize};

use super::board::{Fate, MAX_SHOWN};
use super::suite::ProbedSuite;
use super::target::Target;
use super::{EditedCounts, Probe, ProbedEdits};
use crate::error::wording::{count, some_of};
use crate::plan::NodeId;
use crate::review::Finding;

/// The alterations in a node's `paths`, less those that another node noticed.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct ProbeCounts {
    /// The sum of the next three.
    pub(crate) tried: usize,
    pub(crate) noticed: usize,
    pub(crate) unnoticed: usize,
    pub(crate) unbuildable: usize,
    pub(crate) untried: usize,
    /// Present if the node has edited tests that pass in both versions.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) edited_tests: Option<EditedCounts>,
}

impl fmt::Display for ProbeCounts {
    /// "probed 18 lines: 5 mutants caught, 12 survived (10 shown), 1 did not build; 2 not tried".
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { tried, noticed, unnoticed, unbuildable, untried, edited_tests } = *self;
        if let Some(edited_tests) = edited_tests {
            write!(f, "{edited_tests}; ")?;
        }
        if tried + untried == 0 {
            return f.write_str("no changed line to probe");
        }
        let (lines, caught) = (count(tried, "line"), count(noticed, "mutant"));
        write!(f, "probed {lines}: {caught} caught, {unnoticed} survived")?;
        if unnoticed > MAX_SHOWN {
            write!(f, " ({MAX_SHOWN} shown)")?;
        }
        if unbuildable > 0 {
            write!(f, ", {unbuildable} did not build")?;
        }
        if untried > 0 {
            write!(f, "; {untried} not tried")?;
        }
        Ok(())
    }
}

#[derive(Default)]
pub(crate) struct Probed {
    pub(crate) counts: BTreeMap<NodeId, ProbeCounts>,
    /// The most promising first.
    pub(crate) findings: Vec<Finding>,
    /// Why alterations stayed untried, each with the node that it concerns.
    pub(crate) obstacles: Vec<(NodeId, String)>,
    pub(crate) ran_out_of_time: bool,
    pub(crate) edits: ProbedEdits,
}

impl Probed {
    /// `fates` are in the order of the probe's targets.
    pub(super) fn of(probe: &Probe<'_>, fates: &[Fate], edits: ProbedEdits) -> Self {
        let judged: Vec<_> = probe.targets.iter().zip(fates.iter().copied()).collect();
        let mut probed = Self {
            findings: findings(probe, &judged),
            ran_out_of_time: fates.contains(&Fate::Untried) && Instant::now() >= probe.deadline,
            edits,
            ..Self::default()
        };
        for (index, suite) in probe.suites.iter().enumerate() {
            probed.add_suite(index, suite, &judged);
        }
        probed
    }

    fn add_suite(&mut self, index: usize, suite: &ProbedSuite<'_>, judged: &[(&Target<'_>, Fate)]) {
        let (mut counts, mut unloaded) = (ProbeCounts::default(), BTreeSet::new());
        for (target, fate) in judged {
            let unit = &target.unit;
            match *fate {
                _ if !suite.root.concerns(&target.file.path) => {}
                Fate::Noticed(by) => counts.noticed += usize::from(by == index),
                Fate::Unbuildable(by) => counts.unbuildable += usize::from(by == index),
                Fate::Unnoticed => counts.unnoticed += usize::from(suite.loads(unit) == Some(true)),
                Fate::Untried => {
                    counts.untried += 1;
                    unloaded.extend((suite.loads(unit) == Some(false)).then_some(unit));
                }
                Fate::Moot => {}
            }
        }
        counts.tried = counts.noticed + counts.unnoticed + counts.unbuildable;
        let id = &suite.root.node.id;
        counts.edited_tests = self.edits.counts.get(id).copied();
        self.counts.insert(id.clone(), counts);
        if counts.untried > 0 {
            let mut obstacles = suite.lessons().obstacles.clone();
            if !unloaded.is_empty() {
                obstacles.insert(format!("no test loads the copy's {}", some_of(unloaded)));
            }
            self.obstacles.extend(obstacles.into_iter().map(|obstacle| (id.clone(), obstacle)));
        }
    }
}

fn findings(probe: &Probe<'_>, judged: &[(&Target<'_>, Fate)]) -> Vec<Finding> {
    let unnoticed = judged.iter().filter(|(_, fate)| *fate == Fate::Unnoticed);
    let mut shown: Vec<_> = unnoticed.map(|(target, _)| *target).take(MAX_SHOWN).collect();
    let mut findings = Vec::new();
    while !shown.is_empty() {
        let target = shown.remove(0);
        let twins = target.take_twins(&mut shown);
        let asked = probe.suites.iter().filter(|it| it.loads(&target.unit) == Some(true));
        let node = asked.map(|suite| suite.root.node.id.to_string()).min();
        let finding = target.finding(&twins, |code| probe.lab.secrets.mask(code));
        findings.push(Finding { node, ..finding });
    }
    findings
}
