//! What one node's reports say of the changed lines. This is a node's `coverage` in `--json` and in receipts.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::path::Path;

use serde::{Deserialize, Serialize};

use super::formats::LineBlock;
use super::output::{self, Unreadable};
use super::paths::{CommandPlace, PathResolver};
use crate::review::ChangedLines;

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct CoverageRecord {
    /// Only some of the node's tests were measured, so the others may run any line.
    #[serde(rename = "partial", skip_serializing_if = "std::ops::Not::not")]
    pub(crate) is_partial: bool,
    /// The changed files that a report has, by path.
    pub(super) files: BTreeMap<String, MeasuredFile>,
    /// The changed files of code that no report has.
    #[serde(skip_serializing_if = "BTreeSet::is_empty")]
    pub(super) left_out: BTreeSet<String>,
    /// The changed files that a report may or may not mean by one of its names.
    #[serde(skip_serializing_if = "BTreeSet::is_empty")]
    pub(super) ambiguous: BTreeSet<String>,
}

/// A changed line that is in neither set is no code to the coverage tool.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub(super) struct MeasuredFile {
    /// The first and the last line of each run of changed lines, in order.
    pub(super) changed: Vec<(usize, usize)>,
    pub(super) ran: BTreeSet<usize>,
    pub(super) missed: BTreeSet<usize>,
}

impl CoverageRecord {
    /// Of a node whose tests may have run any line.
    pub(crate) fn unknown() -> Self {
        Self { is_partial: true, ..Self::default() }
    }

    /// Reads what a command wrote to `output`.
    pub(crate) fn read(
        output: &Path,
        place: &CommandPlace<'_>,
        changed: &[ChangedLines],
    ) -> Result<Self, Unreadable> {
        let names = changed.iter().filter_map(|file| file.path.as_path().file_name()?.to_str());
        let reports = output::read_all(output, &names.collect())?;
        let by_path: HashMap<_, _> =
            changed.iter().map(|file| (place.workspace.root().join(&file.path), file)).collect();
        let (resolver, mut record) = (PathResolver::new(place), Self::default());
        let mut blocks = HashMap::<_, Vec<_>>::new();
        for report in &reports {
            for (name, reported) in report.wanted_files() {
                let candidates = resolver.candidates(report, name);
                for file in candidates.iter().filter_map(|path| by_path.get(path)) {
                    if candidates.len() == 1 {
                        blocks.entry(&file.path).or_default().extend(&reported.blocks);
                    } else {
                        record.ambiguous.insert(file.path.to_string());
                    }
                }
            }
        }
        for file in changed {
            let name = file.path.to_string();
            if let Some(blocks) = blocks.get(&file.path) {
                record.files.insert(name, MeasuredFile::of(file, blocks));
            } else if file.is_code && !record.ambiguous.contains(&name) {
                record.left_out.insert(name);
            }
        }
        Ok(record)
    }
}

impl MeasuredFile {
    /// A line ran if any block on it did, as Go's `if n < 0 {` does before its branch.
    fn of(file: &ChangedLines, blocks: &[&LineBlock]) -> Self {
        let mut unseen: BTreeSet<_> = file.lines.iter().copied().collect();
        let mut take = |has_run: bool| {
            let mut lines = BTreeSet::new();
            for block in blocks.iter().filter(|block| block.has_run == has_run) {
                lines.extend(unseen.extract_if(block.first..=block.last, |_| true));
            }
            lines
        };
        let (ran, missed) = (take(true), take(false));
        let runs = file.lines.chunk_by(|line, next| line + 1 == *next);
        Self { changed: runs.map(|run| (run[0], run[run.len() - 1])).collect(), ran, missed }
    }

    /// Adds what other tests ran of the same file.
    pub(super) fn add(&mut self, other: &Self) {
        self.changed.clone_from(&other.changed);
        self.ran.extend(&other.ran);
        self.missed.extend(&other.missed);
        self.missed.retain(|line| !self.ran.contains(line));
    }

    /// The missed lines, parted wherever a line between them ran or is unchanged.
    pub(super) fn missed_runs(&self) -> Vec<Vec<usize>> {
        let hunk_of = |line: &usize| self.changed.partition_point(|(_, last)| last < line);
        let belong_together = |line: &usize, next: &usize| {
            hunk_of(line) == hunk_of(next) && self.ran.range(line..next).next().is_none()
        };
        let missed: Vec<_> = self.missed.iter().copied().collect();
        missed.chunk_by(belong_together).map(<[usize]>::to_vec).collect()
    }
}
