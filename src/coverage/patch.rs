//! The records of several nodes or shards added up, and the finding `uncovered_change`.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;
use std::path::Path;

use serde::{Deserialize, Serialize};

use super::record::{CoverageRecord, MeasuredFile};
use crate::error::wording::{count, some_of};
use crate::error::{Code, Problem};
use crate::read;
use crate::review::code::decode;
use crate::review::{Finding, FindingCode};

/// As for any file whose content is compared.
const MAX_SOURCE_BYTES: u64 = 16 << 20;

/// This is the `coverage` of `--json` and of receipts.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct PatchCoverage {
    /// How many changed lines are code to a coverage tool.
    lines: usize,
    /// How many of them ran.
    ran: usize,
    not_measured: BTreeSet<String>,
    /// The nodes that were not measured whole, and whose other tests may run more of the lines.
    waits_for: BTreeSet<String>,
    /// Those of `not_measured` that a report may mean by one of its names.
    #[serde(skip)]
    ambiguous: BTreeSet<String>,
    /// The files for which no node is waited for.
    #[serde(skip)]
    settled: BTreeMap<String, MeasuredFile>,
}

impl PatchCoverage {
    /// Without any, there is no share to give.
    pub(crate) fn has_changed_code(&self) -> bool {
        self.lines > 0 || !self.not_measured.is_empty()
    }

    /// `unfinished` gives the nodes that concern a file and were not measured whole.
    pub(crate) fn of(
        records: &[&CoverageRecord],
        unfinished: impl Fn(&str) -> Vec<String>,
    ) -> Self {
        let mut files = BTreeMap::<_, MeasuredFile>::new();
        let mut patch = Self::default();
        for record in records {
            record.files.iter().for_each(|(path, file)| files.entry(path).or_default().add(file));
            patch.ambiguous.extend(record.ambiguous.iter().cloned());
        }
        // A doubtful name may stand for the tests that run the missed lines.
        patch.ambiguous.retain(|path| files.get(path).is_none_or(|it| !it.missed.is_empty()));
        files.retain(|path, _| !patch.ambiguous.contains(*path));
        let left_out = records.iter().flat_map(|record| &record.left_out);
        for path in left_out.filter(|path| !files.contains_key(path)).chain(&patch.ambiguous) {
            patch.waits_for.extend(unfinished(path));
            patch.not_measured.insert(path.clone());
        }
        for (path, file) in files {
            patch.lines += file.ran.len() + file.missed.len();
            patch.ran += file.ran.len();
            let awaited = if file.missed.is_empty() { Vec::new() } else { unfinished(path) };
            if awaited.is_empty() {
                patch.settled.insert(path.clone(), file);
            }
            patch.waits_for.extend(awaited);
        }
        patch
    }

    /// Whether any test runs that changed line. `None` if that is not known.
    pub(crate) fn has_run(&self, path: &str, line: usize) -> Option<bool> {
        let file = self.settled.get(path)?;
        let has_run = file.ran.contains(&line);
        (has_run || file.missed.contains(&line)).then_some(has_run)
    }

    pub(crate) fn leaves_out(&self, path: &str) -> bool {
        self.not_measured.contains(path)
    }

    /// One for each run of lines that no test ran. The files are read below `root`.
    pub(crate) fn findings(&self, root: &Path) -> Vec<Finding> {
        let mut findings = Vec::new();
        for (path, file) in self.settled.iter().filter(|(_, file)| !file.missed.is_empty()) {
            let bytes = read::open_beneath(root, Path::new(path))
                .ok()
                .and_then(|source| read::bounded(source, Path::new(path), MAX_SOURCE_BYTES).ok());
            let text = decode(&bytes.unwrap_or_default());
            let source: Vec<_> = text.lines().collect();
            findings
                .extend(file.missed_runs().iter().filter_map(|run| finding(path, run, &source)));
        }
        findings
    }

    /// Names the files that were not measured, unless the tests that are waited for may yet load them.
    pub(crate) fn warnings(&self) -> Vec<Problem> {
        let warn = |files: &BTreeSet<String>, cause: &str| {
            let message = format!("not measured: {} ({cause})", some_of(files));
            (!files.is_empty()).then(|| Problem::new(Code::NotMeasured, message))
        };
        let mut warnings = Vec::new();
        if self.waits_for.is_empty() {
            let left_out = &self.not_measured - &self.ambiguous;
            warnings.extend(warn(&left_out, "in no coverage report"));
        }
        let ambiguous = warn(&self.ambiguous, "a name in a coverage report fits several files");
        let hint =
            "make the tool write absolute paths, or set the node's `cwd` to where they start";
        warnings.extend(ambiguous.map(|warning| warning.hint(hint)));
        warnings
    }
}

impl fmt::Display for PatchCoverage {
    /// "7 of 9 changed lines ran (77%); 1 file not measured".
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { lines, ran, .. } = *self;
        // Rounded down, so that 100% leaves no line out.
        match ran.saturating_mul(100).checked_div(lines) {
            Some(share) => write!(f, "{ran} of {} ran ({share}%)", count(lines, "changed line"))?,
            None => f.write_str("no changed line was measured")?,
        }
        if !self.not_measured.is_empty() {
            write!(f, "; {} not measured", count(self.not_measured.len(), "file"))?;
        }
        if !self.waits_for.is_empty() {
            let nodes = some_of(self.waits_for.iter().map(|id| format!("`{id}`")));
            write!(f, "; more may run in {nodes}, which this run did not measure whole")?;
        }
        Ok(())
    }
}

/// `None` if the run holds no code. `source` has the file's lines.
fn finding(path: &str, run: &[usize], source: &[&str]) -> Option<Finding> {
    let text_of = |line: &usize| Some((*line, source.get(line.checked_sub(1)?)?.trim()));
    let code: Vec<_> = run.iter().filter_map(text_of).filter(|(_, text)| is_code(text)).collect();
    let (first, last) = (code.first()?.0, code.last()?.0);
    let message = match first == last {
        true => "no test runs this line".to_owned(),
        false => format!("no test runs lines {first} to {last}"),
    };
    let texts: Vec<_> = code.iter().map(|(_, text)| *text).collect();
    let finding = Finding::new(FindingCode::UncoveredChange, path, first, message);
    Some(Finding { end_line: Some(last), ..finding.with_edit(&[], &texts) })
}

/// Go, V8 and LLVM measure stretches of text, so they also count a lone `}` and a comment.
fn is_code(line: &str) -> bool {
    let is_a_comment = line.starts_with("//")
        || line.starts_with("/*") && (line.ends_with("*/") || !line.contains("*/"));
    !is_a_comment && line.contains(char::is_alphanumeric)
}
