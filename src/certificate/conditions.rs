//! The certificate's predicate: a pure function of what the certificate records.

use serde::{Deserialize, Serialize};

use super::Certificate;
use crate::drift;
use crate::error::wording::{count, some_of};
use crate::error::{Code, Problem};
use crate::proof::Verdict;
use crate::receipt::RunPredicate;

/// The shortest streak. Neither an option nor a certificate's own word lowers it.
pub(crate) const FEWEST_NIGHTS: usize = 7;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Condition {
    CleanCommit,
    AllProved,
    UnitsInSync,
    FilesOwned,
    NoWaiver,
    DriftDetected,
    Streak,
}

impl Condition {
    pub(crate) const ALL: [Self; 7] = [
        Self::CleanCommit,
        Self::AllProved,
        Self::UnitsInSync,
        Self::FilesOwned,
        Self::NoWaiver,
        Self::DriftDetected,
        Self::Streak,
    ];

    pub(crate) fn sentence(self) -> &'static str {
        match self {
            Self::CleanCommit => "the files are those of a commit",
            Self::AllProved => "every node is proved afresh",
            Self::UnitsInSync => "every unit is in sync",
            Self::FilesOwned => "every file is in a unit or listed as unowned",
            Self::NoWaiver => "nothing is waived",
            Self::DriftDetected => "a planted drift is detected",
            Self::Streak => "the streak of nightly certificates is long enough",
        }
    }
}

impl Certificate {
    pub(crate) fn unmet_by(&self, run: &RunPredicate) -> Vec<Condition> {
        Condition::ALL.into_iter().filter(|it| !self.problems(*it, run).is_empty()).collect()
    }

    pub(super) fn counts_as_a_night(&self, run: &RunPredicate) -> bool {
        self.unmet_by(run).iter().all(|condition| *condition == Condition::Streak)
    }

    /// What stands in the way of `condition`.
    pub(crate) fn problems(&self, condition: Condition, run: &RunPredicate) -> Vec<Problem> {
        let problem = match condition {
            Condition::CleanCommit => self.dirt(run),
            Condition::AllProved => unproved(run),
            Condition::UnitsInSync => return drift::problems(&self.units),
            Condition::FilesOwned => listing(Code::UnownedFile, "no unit has", &self.unowned),
            Condition::NoWaiver => listing(Code::Waived, "there is a waiver for", &self.waivers)
                .map(|problem| problem.hint("fix the node, and remove the waiver from the plan")),
            Condition::DriftDetected => self.undetected(),
            Condition::Streak => self.short_streak(),
        };
        problem.into_iter().collect()
    }

    fn dirt(&self, run: &RunPredicate) -> Option<Problem> {
        let problem = match run.commit {
            None => Some(Problem::new(Code::DirtyTree, "there is no commit to certify")),
            Some(_) => listing(Code::DirtyTree, "since the commit,", &self.uncommitted),
        };
        problem.map(|problem| problem.hint("commit the files, or certify a fresh clone"))
    }

    fn undetected(&self) -> Option<Problem> {
        if self.planted.is_empty() {
            return Some(Problem::new(
                Code::DriftUndetected,
                "no unit has a file to plant drift in",
            ));
        }
        let missed = self.planted.iter().filter(|plant| !plant.detected).map(|plant| &plant.file);
        listing(Code::DriftUndetected, "the classifier missed or misjudged an edit of", missed)
    }

    fn short_streak(&self) -> Option<Problem> {
        let (nights, required) =
            (self.streak.nights.len(), self.streak.required.max(FEWEST_NIGHTS));
        (nights < required).then(|| {
            let (nights, end) = (count(nights, "night"), &self.streak.ended_by);
            Problem::new(
                Code::StreakTooShort,
                format!("the streak is {nights} of {required}: {end}"),
            )
        })
    }
}

fn unproved(run: &RunPredicate) -> Option<Problem> {
    let fresh = run.nodes.iter().filter(|node| node.verdict == Verdict::Proved && !node.reused);
    let fresh: std::collections::HashSet<_> = fresh.map(|node| &node.id).collect();
    let others = run.plan.nodes.iter().filter(|id| !fresh.contains(id));
    let codes = run.diagnostics.problems.iter().map(|problem| problem.code);
    listing(Code::NotProved, "this run did not prove", others)
        .or_else(|| listing(Code::NotProved, "the run failed with", codes))
        .map(|problem| problem.hint("fix what the run reports"))
}

/// A problem that names `items`, if there are any.
fn listing(
    code: Code,
    lead: &str,
    items: impl IntoIterator<Item = impl std::fmt::Display>,
) -> Option<Problem> {
    let mut items = items.into_iter().peekable();
    items.peek()?;
    Some(Problem::new(code, format!("{lead} {}", some_of(items))))
}
