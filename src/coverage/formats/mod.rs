//! The four formats of coverage reports, read into one shape.

mod go;
mod lcov;
mod xml;

use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::fmt::Display;

use crate::error::wording::cut;

/// The last parts of the paths whose lines are kept. A report may list millions of others.
pub(super) type WantedNames<'a> = HashSet<&'a str>;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum CoverageFormat {
    Lcov,
    Cobertura,
    Jacoco,
    GoProfile,
}

impl CoverageFormat {
    /// The format of a file that begins with `start`.
    pub(super) fn of(start: &str) -> Option<Self> {
        let start = start.trim_start();
        let is_xml = start.starts_with('<');
        if start.starts_with("mode:") {
            Some(Self::GoProfile)
        } else if is_xml && start.contains("<coverage") {
            // Clover's root has the same name, and holds a <project>.
            (!start.contains("<project")).then_some(Self::Cobertura)
        } else if is_xml {
            start.contains("<report").then_some(Self::Jacoco)
        } else {
            let opens_a_record = |line: &str| line.starts_with("TN:") || line.starts_with("SF:");
            start.lines().map(str::trim_start).any(opens_a_record).then_some(Self::Lcov)
        }
    }
}

/// Lines that ran, or did not, together. Only Go has blocks of more than one.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct LineBlock {
    pub(super) first: usize,
    pub(super) last: usize,
    pub(super) has_run: bool,
}

impl LineBlock {
    fn of_line(line: usize, has_run: bool) -> Self {
        Self { first: line, last: line, has_run }
    }
}

#[derive(Default)]
pub(super) struct ReportedFile {
    /// Empty unless its name is wanted.
    pub(super) blocks: BTreeSet<LineBlock>,
    /// How many records have its name. Two modules of one build may each have such a file.
    pub(super) records: usize,
    is_wanted: bool,
}

impl ReportedFile {
    fn add(&mut self, block: LineBlock) {
        if self.is_wanted {
            self.blocks.insert(block);
        }
    }
}

pub(super) struct CoverageReport {
    pub(super) format: CoverageFormat,
    /// Cobertura's `<source>` folders, at one of which each name starts.
    pub(super) sources: BTreeSet<String>,
    /// By the name that the report gives.
    pub(super) files: BTreeMap<String, ReportedFile>,
}

impl CoverageReport {
    pub(super) fn parse(
        format: CoverageFormat,
        text: &str,
        wanted: &WantedNames<'_>,
    ) -> Result<Self, Malformed> {
        let mut report = Self { format, sources: BTreeSet::new(), files: BTreeMap::new() };
        match format {
            CoverageFormat::Lcov => lcov::read(text, wanted, &mut report)?,
            CoverageFormat::GoProfile => go::read(text, wanted, &mut report)?,
            CoverageFormat::Cobertura | CoverageFormat::Jacoco => {
                xml::read(text, wanted, &mut report)?
            }
        }
        Ok(report)
    }

    /// The files whose lines were kept.
    pub(super) fn wanted_files(&self) -> impl Iterator<Item = (&String, &ReportedFile)> {
        self.files.iter().filter(|(_, file)| file.is_wanted)
    }

    /// Starts a record of the file `name`.
    fn open(&mut self, name: &str, wanted: &WantedNames<'_>) -> &mut ReportedFile {
        let file = self.files.entry(name.to_owned()).or_default();
        file.is_wanted = name.rsplit('/').next().is_some_and(|last| wanted.contains(last));
        file.records += 1;
        file
    }
}

#[derive(Debug, thiserror::Error)]
pub(crate) enum Malformed {
    /// It quotes no line, since a report may hold anything that a command printed.
    #[error("line {line} is faulty: {fault}")]
    AtLine { line: usize, fault: String },
    #[error("it ends in the middle")]
    CutOff,
}

impl Malformed {
    fn at(line: usize, fault: impl Display) -> Self {
        Self::AtLine { line, fault: cut(&fault.to_string(), 200) }
    }
}
