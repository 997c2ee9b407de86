//! uvu, which counts its tests and names only those that fail.

use super::{LineKind, Parser, number};
use crate::conventions;
use crate::results::reports::nested_name;
use crate::results::runner::RunnerProfile;
use crate::results::suite::Suite;
use crate::results::{Counts, Status};

pub(in crate::results) const PROFILE: RunnerProfile = RunnerProfile {
    name: "uvu",
    known: Some(&conventions::UVU),
    flag_hint: "uvu cannot name the tests that pass, so use `tests = true` or `tests.min`",
    ..RunnerProfile::PLAIN
};

#[derive(Default)]
pub(super) struct Uvu {
    began: bool,
    /// The lines of the summary so far: the total, the passes and the skips.
    totals: Vec<usize>,
}

const TOTALS: [&str; 3] = ["  Total:     ", "  Passed:    ", "  Skipped:   "];

impl Parser for Uvu {
    fn read(&mut self, line: &str, suite: &mut Suite) -> LineKind {
        if suite.ended {
            return LineKind::Over;
        }
        if let [total, passed, skipped] = self.totals[..]
            && line.starts_with("  Duration:  ")
        {
            // After a `before` hook that throws, uvu counts tests that it never ran, and exits 0.
            suite.summary = Some(Counts { passed, failed: total.saturating_sub(passed), skipped });
            return LineKind::Summary;
        }
        let label = TOTALS.get(self.totals.len());
        if let Some(count) = label.and_then(|label| number(line.strip_prefix(label)?)) {
            self.totals.push(count);
            return LineKind::Pass;
        }
        self.totals.clear();
        if ends_a_group(line) || line == "Exiting early before testing is finished." {
            self.began = true;
            return LineKind::Progress;
        }
        // `   FAIL  group  "test"`
        if self.began
            && let Some(title) = line.strip_prefix("   FAIL ").and_then(|it| it.strip_suffix('"'))
            && let Some((group, name)) = title.split_once(" \"")
        {
            suite.add(suite.id("", &nested_name(&[group.trim(), name])), Status::Failed);
        }
        LineKind::Pass
    }
}

/// Whether `line` ends as `• • ✘   (2 / 3)` does.
fn ends_a_group(line: &str) -> bool {
    let Some(line) = line.strip_suffix(')') else { return false };
    let Some((marks, counts)) = line.rsplit_once("   (") else { return false };
    marks.ends_with(['•', '✘']) && counts.split(" / ").all(|count| number(count).is_some())
}
