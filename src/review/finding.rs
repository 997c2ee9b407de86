//! One fact about a change that a reviewer may want to look at.

use std::collections::HashSet;
use std::fmt;

use serde::{Deserialize, Serialize};

use super::FindingCode;
use crate::digest::{Digest, Hasher};
use crate::error::wording::cut;
use crate::process::Secrets;

const DETAIL_LINES_EACH_SIDE: usize = 3;
const DETAIL_WIDTH: usize = 160;
/// How many bytes of a line are kept until it is masked. A minified file is one line.
const UNMASKED_BYTES: usize = 8192;

#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub(crate) struct Finding {
    pub(crate) code: FindingCode,
    pub(crate) file: String,
    /// Counted from 1: on the head, or on the base for what the change deleted.
    pub(crate) line: usize,
    /// The last line, if the finding is about a run of them.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) end_line: Option<usize>,
    /// Does not repeat the file, the line or `test`.
    pub(crate) message: String,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) test: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) node: Option<String>,
    /// The first few lines that the finding is about, behind `- ` if old and `+ ` if new.
    /// [`Self::masked`] cuts the long ones.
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
        let (end_line, test, node, detail) = Default::default();
        Self { code, file, line, end_line, message, test, node, detail, identity }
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
                for line in lines.iter().take(DETAIL_LINES_EACH_SIDE) {
                    let mut shown = format!("{sign} {}", line.trim());
                    shown.truncate(shown.ceil_char_boundary(UNMASKED_BYTES));
                    shown.shrink_to_fit();
                    self.detail.push(shown);
                }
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

    /// Takes the secrets out of all its text, and only then cuts the long lines.
    #[must_use]
    pub(crate) fn masked(mut self, secrets: &Secrets) -> Self {
        for text in self.test.iter_mut().chain([&mut self.message]) {
            *text = secrets.mask(text);
        }
        let mut detail = Vec::new();
        for sign in ["- ", "+ "] {
            let mut lines = Vec::new();
            for line in self.detail.iter().filter(|line| line.starts_with(sign)) {
                lines.push(match line.len() < UNMASKED_BYTES {
                    true => line[sign.len()..].to_owned(),
                    false => secrets.mask_start(&line[sign.len()..]) + "…",
                });
            }
            if !lines.is_empty() {
                // The lines of a private key are known only by the one that opens it.
                let masked = secrets.mask(&lines.join("\n"));
                let lines = masked.split('\n').map(|line| cut(line, DETAIL_WIDTH));
                detail.extend(lines.map(|line| format!("{sign}{line}")));
            }
        }
        Self { detail, ..self }
    }

    /// `test` for people, spelled as it is in the runner's own ids.
    pub(crate) fn test_name(&self) -> Option<String> {
        Some(as_runners_spell_it(&self.file, self.test.as_ref()?))
    }

    /// The message for a reader who sees `detail` too, so without the code that both quote.
    pub(crate) fn gist(&self) -> &str {
        match (self.code, self.message.split_once(": `")) {
            (FindingCode::UnnoticedChange, Some((gist, _))) => gist,
            _ => &self.message,
        }
    }

    /// Adds what a probe of edited tests found. Where syntax has found the same test weakened, that
    /// finding gains the evidence and keeps its identity, so that an approval holds with and without a probe.
    pub(crate) fn add_probed(findings: &mut Vec<Self>, mut probed: Vec<Self>) {
        let place = |it: &Self| (it.code, it.file.clone(), it.line, it.test.clone());
        // Two nodes may run the same test.
        probed.sort_by_cached_key(place);
        probed.dedup_by_key(|it| place(it));
        for found in probed {
            match findings.iter_mut().find(|known| place(known) == place(&found)) {
                Some(known) => {
                    known.message = format!("{}; {}", found.message, known.message);
                    known.detail = found.detail;
                }
                None => findings.push(found),
            }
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

/// A title has ` > ` after each group, which only JavaScript's runners print.
pub(super) fn as_runners_spell_it(file: &str, title: &str) -> String {
    let uses_colons = [".py", ".rs", ".java"].iter().any(|end| file.ends_with(end));
    if uses_colons { title.replace(" > ", "::") } else { title.to_owned() }
}
