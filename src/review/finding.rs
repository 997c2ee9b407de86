//! One fact about a change that a reviewer may want to look at.

use std::collections::HashSet;
use std::fmt;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::digest::{Digest, Hasher};
use crate::process::Secrets;

const DETAIL_LINES_EACH_SIDE: usize = 3;
const DETAIL_WIDTH: usize = 160;

#[derive(
    Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, JsonSchema,
)]
#[serde(rename_all = "snake_case")]
pub(crate) enum FindingCode {
    /// The base's version of an edited test fails on the head's code.
    TestRewritten,
    /// The old version of a changed test could not be run or read.
    TestUnchecked,
    /// An existing test checks less than it did, or expects something else.
    TestWeakened,
    /// A new test checks nothing, or only a tautology.
    TestHollow,
    /// The runner never reported a new test.
    TestNotRun,
    /// New code singles out a test's input, or asks whether it is under test.
    SpecialCased,
    /// A new stub, or a new comment that silences a type or lint check.
    LooseEnd,
    /// Code changed and no test did.
    UntestedChange,
    /// A changed line can be altered and every test still passes.
    UnnoticedChange,
}

impl FindingCode {
    pub(crate) fn as_str(self) -> &'static str {
        match self {
            Self::TestRewritten => "test_rewritten",
            Self::TestUnchecked => "test_unchecked",
            Self::TestWeakened => "test_weakened",
            Self::TestHollow => "test_hollow",
            Self::TestNotRun => "test_not_run",
            Self::SpecialCased => "special_cased",
            Self::LooseEnd => "loose_end",
            Self::UntestedChange => "untested_change",
            Self::UnnoticedChange => "unnoticed_change",
        }
    }
}

impl fmt::Display for FindingCode {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.as_str())
    }
}

#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub(crate) struct Finding {
    pub(crate) code: FindingCode,
    pub(crate) file: String,
    /// Counted from 1: on the head, or on the base for what the change deleted.
    pub(crate) line: usize,
    /// Does not repeat the file, the line or `test`.
    pub(crate) message: String,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) test: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) node: Option<String>,
    /// The first few lines that the finding is about, behind `- ` if old and `+ ` if new.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub(crate) detail: Vec<String>,
    /// Covers the code, the file, the test and the whole edit, and no line number.
    pub(crate) identity: Digest,
}

impl Finding {
    pub(crate) fn new(
        code: FindingCode,
        file: impl fmt::Display,
        line: usize,
        message: impl Into<String>,
    ) -> Self {
        let file = file.to_string();
        let identity = Digest::of(format!("{code} {file}"));
        let message = message.into();
        Self { code, file, line, message, test: None, node: None, detail: Vec::new(), identity }
    }

    #[must_use]
    pub(crate) fn in_test(self, test: String) -> Self {
        Self { test: Some(test.clone()), ..self.bound_to([test]) }
    }

    /// Shows the start of an edit, unless another is shown already, and binds the identity to all
    /// of it.
    #[must_use]
    pub(crate) fn with_edit(mut self, removed: &[&str], added: &[&str]) -> Self {
        let shows_edit = self.detail.is_empty();
        for (sign, lines) in [("-", removed), ("+", added)] {
            if shows_edit {
                let shown = lines.iter().take(DETAIL_LINES_EACH_SIDE);
                self.detail.extend(shown.map(|line| format!("{sign} {}", clipped(line))));
            }
            self = self.bound_to([sign]).bound_to(lines);
        }
        self
    }

    /// Makes the identity depend on `facts` too.
    #[must_use]
    pub(super) fn bound_to(self, facts: impl IntoIterator<Item: AsRef<[u8]>>) -> Self {
        let mut hasher = Hasher::default();
        hasher.field(self.identity.0);
        facts.into_iter().for_each(|fact| hasher.field(fact));
        Self { identity: hasher.finish(), ..self }
    }

    /// Takes the secrets out of all its text.
    #[must_use]
    pub(crate) fn masked(mut self, secrets: &Secrets) -> Self {
        for text in self.detail.iter_mut().chain(&mut self.test).chain([&mut self.message]) {
            *text = secrets.mask(text);
        }
        self
    }

    /// The message for a reader who sees `detail` too, so without the code that both quote.
    pub(crate) fn gist(&self) -> &str {
        match (self.code, self.message.split_once(": `")) {
            (FindingCode::UnnoticedChange, Some((gist, _))) => gist,
            _ => &self.message,
        }
    }

    /// Drops each `test_weakened` whose test, or whose edit of a helper or a snapshot, a
    /// `test_rewritten` already shows.
    pub(crate) fn drop_repeats(findings: &mut Vec<Self>) {
        let (mut tests, mut edits) = (HashSet::new(), HashSet::new());
        for finding in findings.iter().filter(|found| found.code == FindingCode::TestRewritten) {
            tests.insert((finding.file.clone(), finding.test.clone()));
            edits.insert(finding.detail.clone());
        }
        findings.retain(|finding| match (finding.code, &finding.test) {
            (FindingCode::TestWeakened, Some(_)) => {
                !tests.contains(&(finding.file.clone(), finding.test.clone()))
            }
            (FindingCode::TestWeakened, None) => {
                finding.detail.is_empty() || !edits.contains(&finding.detail)
            }
            _ => true,
        });
    }
}

fn clipped(line: &str) -> String {
    let line = line.trim();
    match line.char_indices().nth(DETAIL_WIDTH) {
        Some((end, _)) => format!("{}…", &line[..end]),
        None => line.to_owned(),
    }
}
