//! The claim as it is written. The doc comments here become the JSON Schema's descriptions.

use std::fmt;
use std::path::Path;

use schemars::JsonSchema;
use serde::de::value::MapAccessDeserializer;
use serde::de::{self, MapAccess, Visitor};
use serde::{Deserialize, Deserializer, Serialize};
use serde_json::{Map, Value};

use super::CommandLine;
use super::own_files::{self, FileId};
use crate::digest::Digest;
use crate::error::{Code, Error, Problem, Result, wording};
use crate::process::Secrets;
use crate::read;
use crate::syntax::document::{Document, Format};

const MAX_BYTES: u64 = 16 << 20;
pub(super) const MAX_CITATIONS: usize = 100;

/// An agent's statement that its work is done. There is no field for test output.
#[derive(Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[schemars(title = "proofgate claim")]
pub(crate) struct Claim {
    /// The files that the work added, changed or deleted, from the root.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(super) source_files: Option<Vec<SourceFile>>,
    /// The files from which the work is run. They are parsed, never executed.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(super) entry_points: Option<Vec<SourceFile>>,
    /// What was built and how it fits together.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(super) architecture_summary: Option<String>,
    /// The test runs that show it working.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(super) test_evidence: Option<Vec<Citation>>,
    /// The tests that are known to fail on these files. A run that names none is admitted by its command.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(super) known_failures: Option<Vec<String>>,
    /// The tests that the work rewrote, removed or skipped on purpose.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(super) changed_tests: Option<Vec<ChangedTest>>,
}

/// A test that no longer promises what it did.
#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, expecting = "an object with `test` and `reason`")]
pub(crate) struct ChangedTest {
    /// Its name, as under `must_pass`, or its file.
    pub(crate) test: String,
    /// Why its old version no longer holds.
    // An absent reason is refused like an empty one, with the test's name.
    #[serde(default)]
    #[schemars(!default)]
    pub(crate) reason: String,
}

impl ChangedTest {
    pub(super) fn masked(&self, secrets: &Secrets) -> Self {
        Self { test: secrets.mask(self.test.trim()), reason: secrets.mask(self.reason.trim()) }
    }

    /// What the entry at `index` of the list lacks.
    fn missing_field(&self, index: usize) -> Option<Problem> {
        let Self { test, reason } = self.masked(&Secrets::new([]));
        let (what, hint) = if test.is_empty() {
            ("names no `test`".to_owned(), "name the test, or its file")
        } else if reason.is_empty() {
            (
                format!("gives no `reason` for {test:.200}"),
                "say why its old version no longer holds",
            )
        } else {
            return None;
        };
        Some(
            Problem::new(Code::MissingField, format!("`changed_tests[{index}]` {what}")).hint(hint),
        )
    }
}

#[derive(Debug, Serialize, JsonSchema)]
#[serde(untagged)]
pub(super) enum SourceFile {
    Path(String),
    Described(DescribedFile),
}

#[derive(
    Debug, Default, Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema,
)]
#[serde(deny_unknown_fields)]
pub(super) struct DescribedFile {
    pub(super) path: String,
    /// The SHA-256 of its content, in hex.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(super) sha256: Option<String>,
    /// The work removed it.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub(super) deleted: bool,
}

#[derive(Debug, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct Citation {
    /// The command as it was run.
    pub(super) command: Option<String>,
    /// The id that `proofgate exec` printed. `producing_cell_id` is read as this.
    #[serde(alias = "producing_cell_id", skip_serializing_if = "Option::is_none")]
    pub(super) execution_id: Option<String>,
    /// The folder in which it was run, from the root.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(super) cwd: Option<String>,
    /// The plan's node whose positive it is. `--rerun` then runs it as the plan does.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(super) node: Option<String>,
    /// How many tests passed.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(super) passed: Option<usize>,
}

/// What kind of work is claimed, which decides the fields that a claim needs.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, clap::ValueEnum)]
#[serde(rename_all = "snake_case")]
#[value(rename_all = "snake_case")]
pub(crate) enum Mode {
    /// Needs files, a summary and test runs
    #[default]
    #[value(alias = "codebase-change")]
    CodebaseChange,
    /// Needs entry points too
    #[value(alias = "reusable-pipeline")]
    ReusablePipeline,
    /// Needs nothing, and verifies nothing
    #[value(alias = "analysis-run")]
    AnalysisRun,
}

/// A claim and where it came from.
pub(crate) struct Submitted {
    pub(super) claim: Claim,
    /// Of its text.
    pub(super) digest: Digest,
    pub(super) file: Option<FileId>,
}

impl Submitted {
    /// Reads a file, or standard input for `-`.
    pub(crate) fn read(path: &Path, mode: Mode) -> Result<Self> {
        let text = read::argument(path, MAX_BYTES)?;
        let (name, file) = match path.to_string_lossy() {
            name if name == "-" => ("claim".into(), own_files::input()),
            name => (name, FileId::of(path)),
        };
        let claim = Claim::parse(&name, &text, mode).map_err(Error::Refused)?;
        Ok(Self { claim, digest: Digest::of(text), file })
    }
}

impl Claim {
    pub(super) fn parse(name: &str, text: &str, mode: Mode) -> Result<Self, Vec<Problem>> {
        let invalid = |problem: Problem| {
            let hint = match problem.code {
                Code::UnknownKey => problem.hint,
                _ => Code::InvalidClaim.remedy().to_owned(),
            };
            Problem { code: Code::InvalidClaim, hint, ..problem }
        };
        let all_invalid = |problems: Vec<Problem>| problems.into_iter().map(invalid).collect();
        let text = without_report_keys(text).unwrap_or_else(|| without_fence(text));
        // That mode reads no field, so an object may have any.
        if mode == Mode::AnalysisRun && serde_json::from_str::<Map<String, Value>>(&text).is_ok() {
            return Ok(Self::default());
        }
        match Document::parse(name, &text, Format::Json).map_err(all_invalid)?.decode::<Self>() {
            (Some(claim), problems) if problems.is_empty() => claim.within_limits(),
            (_, problems) => Err(all_invalid(problems)),
        }
    }

    fn within_limits(self) -> Result<Self, Vec<Problem>> {
        let is_long =
            |it: &Citation| it.command.as_ref().is_some_and(|it| it.len() > CommandLine::MAX_BYTES);
        let message = if self.citations().len() > MAX_CITATIONS {
            format!("the claim cites more than the limit of {MAX_CITATIONS} runs")
        } else if self.citations().iter().any(is_long) {
            let limit = wording::size(CommandLine::MAX_BYTES as u64);
            format!("a cited command is longer than the limit of {limit}")
        } else {
            return Ok(self);
        };
        Err(vec![Problem::new(Code::InputTooLarge, message)])
    }

    pub(super) fn files(&self) -> impl Iterator<Item = DescribedFile> {
        self.source_files.iter().flatten().map(SourceFile::described)
    }

    pub(super) fn entries(&self) -> impl Iterator<Item = DescribedFile> {
        self.entry_points.iter().flatten().map(SourceFile::described)
    }

    pub(super) fn known_failures(&self) -> &[String] {
        self.known_failures.as_deref().unwrap_or_default()
    }

    pub(super) fn changed_tests(&self) -> &[ChangedTest] {
        self.changed_tests.as_deref().unwrap_or_default()
    }

    pub(super) fn summary(&self) -> &str {
        self.architecture_summary.as_deref().unwrap_or_default().trim()
    }

    pub(super) fn citations(&self) -> &[Citation] {
        self.test_evidence.as_deref().unwrap_or_default()
    }

    pub(super) fn missing_fields(&self, mode: Mode) -> Vec<Problem> {
        let lacks_entries = mode == Mode::ReusablePipeline && self.entries().next().is_none();
        let fields = [
            ("source_files", self.files().next().is_none(), "list the files that the work changed"),
            ("entry_points", lacks_entries, "list the files from which the work is run"),
            ("architecture_summary", self.summary().is_empty(), "say what was built"),
            ("test_evidence", self.citations().is_empty(), Code::UnknownExecution.remedy()),
        ];
        let missing = |(field, _, hint)| {
            Problem::new(Code::MissingField, format!("`{field}` is missing or empty")).hint(hint)
        };
        let fields = fields.into_iter().filter(|(_, is_missing, _)| *is_missing).map(missing);
        let admitted = self.changed_tests().iter().enumerate();
        fields.chain(admitted.filter_map(|(index, test)| test.missing_field(index))).collect()
    }
}

/// The content of the text's one Markdown code block, on the lines where it stood; else the text.
fn without_fence(text: &str) -> String {
    let is_fence = |line: &str| ["```", "~~~"].iter().any(|it| line.trim_start().starts_with(it));
    let lines: Vec<&str> = text.lines().collect();
    let fences: Vec<usize> = (0..lines.len()).filter(|index| is_fence(lines[*index])).collect();
    match fences[..] {
        [open, close] => "\n".repeat(open + 1) + &lines[open + 1..close].join("\n"),
        _ => text.to_owned(),
    }
}

/// The claim in what `proofgate claim --json` prints.
fn without_report_keys(text: &str) -> Option<String> {
    let mut object: Map<String, Value> = serde_json::from_str(text).ok()?;
    (object.get("command")? == "claim" && object.contains_key("schema")).then(|| {
        object.retain(|key, _| {
            !["schema", "command", "ok", "problems", "warnings"].contains(&&**key)
        });
        format!("{:#}", Value::Object(object))
    })
}

impl SourceFile {
    fn described(&self) -> DescribedFile {
        match self {
            Self::Path(path) => DescribedFile { path: path.clone(), ..DescribedFile::default() },
            Self::Described(file) => file.clone(),
        }
    }
}

// An untagged enum would say only that no variant matched.
impl<'de> Deserialize<'de> for SourceFile {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        struct PathOrDescription;
        impl<'de> Visitor<'de> for PathOrDescription {
            type Value = SourceFile;

            fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.write_str("a path, or an object with `path`")
            }

            fn visit_str<E: de::Error>(self, path: &str) -> Result<SourceFile, E> {
                Ok(SourceFile::Path(path.to_owned()))
            }

            fn visit_map<A: MapAccess<'de>>(self, map: A) -> Result<SourceFile, A::Error> {
                DescribedFile::deserialize(MapAccessDeserializer::new(map))
                    .map(SourceFile::Described)
            }
        }
        deserializer.deserialize_any(PathOrDescription)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_damaged_claim_is_read_or_has_a_problem() {
        let text = r#"{"source_files": ["a", {"path": "b", "sha256": "00", "deleted": true}], "entry_points": ["é"],
            "architecture_summary": "x", "test_evidence": [{"command": "c", "producing_cell_id": "1", "passed": 2}]}"#;
        let pieces =
            ["", "null", "[", "]", "{", "}", ",", "\"", "-1", "1e999", "\n```\n", "[[]]", "\\"];
        let tokens: Vec<_> = text.split_inclusive([' ', '[', '{', ',']).collect();
        let mut random = fastrand::Rng::with_seed(2);
        for _ in 0..3000 {
            let mut tokens = tokens.clone();
            for _ in 0..random.usize(1..4) {
                let at = random.usize(..tokens.len());
                tokens[at] = *random.choice(&[&pieces[..], &tokens].concat()).unwrap();
            }
            let text = tokens.concat();
            assert!(
                Claim::parse("claim", &text, Mode::default()).err().is_none_or(|it| !it.is_empty()),
                "{text}"
            );
        }
    }
}
