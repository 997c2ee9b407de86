//! Both sides of one changed file.

use std::collections::HashSet;
use std::fmt;
use std::ops::RangeInclusive;

use std::sync::OnceLock;

use serde::{Deserialize, Serialize};

use super::label::FileLabel;
use super::line_diff::LineDiff;
use super::{ChangeSide, FileBytes, Link, Sources};
use crate::digest::Digest;
use crate::review::code::{CodeFault, CodeFile, MAX_CODE_BYTES, Reparser, decode};

/// Each pair of words in a new string of the product is kept, to recognise a reworded message.
const MEMORY_PER_STRING_BYTE: usize = 20;

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct NotReviewed {
    pub(crate) file: String,
    /// Such as "it is too large".
    pub(crate) reason: String,
}

/// Why a file was not read.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum UnreadCause {
    /// Its bytes cannot be had.
    Inaccessible,
    Code(CodeFault),
    /// It is a symbolic link to something that is not reviewed as product code.
    Link,
    /// The files before it took the review's memory. See [`super::reading`].
    NoRoom,
}

impl fmt::Display for UnreadCause {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Inaccessible => "it cannot be read",
            Self::Code(CodeFault::TooLarge) => "it is too large",
            Self::Code(CodeFault::TooDeep) => "it is nested too deeply",
            Self::Code(CodeFault::NotCode) => "it does not parse",
            Self::Code(CodeFault::HiddenCode) => "its comments may hide code",
            Self::Link => "it links to a file that is not reviewed",
            Self::NoRoom => "too much changed, so only special cases and loose ends were sought",
        })
    }
}

impl FileLabel {
    pub(super) fn read(&self, bytes: FileBytes, parser: &mut Reparser) -> FileVersion {
        let too_large = FileVersion::Unread(UnreadCause::Code(CodeFault::TooLarge));
        let bytes = match bytes {
            FileBytes::Present(bytes) => bytes,
            FileBytes::Absent => return FileVersion::Absent,
            FileBytes::TooLarge => return too_large,
            FileBytes::Unreadable => return FileVersion::Unread(UnreadCause::Inaccessible),
        };
        let Some(language) = self.language else {
            return FileVersion::Data(match is_text(&bytes) {
                true => decode(&bytes),
                // Decoding would make different bytes look the same.
                false => format!("binary data with the SHA-256 {}", Digest::of(&bytes)),
            });
        };
        // Even as UTF-16 with CRLF, this is more text than is parsed.
        if bytes.len() > 4 * MAX_CODE_BYTES + 2 {
            return too_large;
        }
        match CodeFile::parse(self.name.clone(), language, decode(&bytes), self.is_test, parser) {
            Ok(code) => FileVersion::Code(Box::new(code)),
            Err(fault) => FileVersion::Unread(UnreadCause::Code(fault)),
        }
    }

    /// Whether it belongs to the tests, or is code that may have tests inside it.
    pub(super) fn may_hold_tests(&self, bytes: &FileBytes) -> bool {
        let has_inline_tests = self.language.is_some_and(|language| language.has_inline_tests());
        match bytes {
            FileBytes::Present(bytes) if !self.is_test => {
                let has = |mark: &&str| memchr::memmem::find(bytes, mark.as_bytes()).is_some();
                has_inline_tests && ["test]", "test)", "test(", "test,"].iter().any(has)
            }
            FileBytes::Absent => self.is_test,
            _ => self.is_test || has_inline_tests,
        }
    }
}

/// Whether decoding loses nothing but the encoding and the kind of line end.
fn is_text(bytes: &[u8]) -> bool {
    let (.., has_errors) = encoding_rs::UTF_8.decode(bytes);
    !has_errors
}

pub(super) enum FileVersion {
    Absent,
    Code(Box<CodeFile>),
    Data(String),
    Unread(UnreadCause),
}

impl FileVersion {
    pub(super) fn code(&self) -> Option<&CodeFile> {
        match self {
            Self::Code(code) => Some(code),
            _ => None,
        }
    }

    pub(super) fn text(&self) -> &str {
        match self {
            Self::Code(code) => code.text(),
            Self::Data(text) => text,
            Self::Absent | Self::Unread(_) => "",
        }
    }

    pub(super) fn memory(&self) -> usize {
        self.code().map_or(self.text().len(), CodeFile::memory)
    }

    pub(super) fn is_absent(&self) -> bool {
        matches!(self, Self::Absent)
    }
}

/// Either both sides were read, or both are [`FileVersion::Unread`].
pub(super) struct ChangedFile {
    pub(super) label: FileLabel,
    pub(super) base: FileVersion,
    pub(super) head: FileVersion,
    /// The head's version cannot be read, and the base had none or one that could.
    pub(super) is_newly_unreadable: bool,
    /// A side has bytes that are not text, so its code does not show every edit.
    pub(super) has_other_bytes: bool,
    may_hold_tests: bool,
    edited_lines: OnceLock<[Vec<String>; 2]>,
}

impl ChangedFile {
    pub(super) fn read(label: &FileLabel, sources: &dyn Sources) -> Self {
        let bytes = [sources.base_bytes(&label.path), sources.head_bytes(&label.path)];
        let may_hold_tests = bytes.iter().any(|bytes| label.may_hold_tests(bytes));
        let has_other_bytes = label.language.is_some()
            && bytes.iter().any(|it| matches!(it, FileBytes::Present(bytes) if !is_text(bytes)));
        let mut parser = Reparser::default();
        let [mut base, mut head] = bytes.map(|bytes| label.read(bytes, &mut parser));
        if label.is_product() && links_out_of_the_review(label, sources) {
            head = FileVersion::Unread(UnreadCause::Link);
        }
        let is_newly_unreadable = matches!(head, FileVersion::Unread(_))
            && !matches!(base, FileVersion::Unread(UnreadCause::Code(_)));
        // With one side unread, all on the other side would look added or deleted.
        if let (_, &FileVersion::Unread(cause)) | (&FileVersion::Unread(cause), _) = (&base, &head)
        {
            (base, head) = (FileVersion::Unread(cause), FileVersion::Unread(cause));
        }
        let label = label.clone();
        Self {
            label,
            base,
            head,
            is_newly_unreadable,
            has_other_bytes,
            may_hold_tests,
            edited_lines: OnceLock::new(),
        }
    }

    /// Stands for a file that the review has no room to keep.
    pub(super) fn left_out(label: FileLabel, may_hold_tests: bool) -> Self {
        let [base, head] = [UnreadCause::NoRoom; 2].map(FileVersion::Unread);
        let (is_newly_unreadable, has_other_bytes) = (false, false);
        Self {
            label,
            base,
            head,
            is_newly_unreadable,
            has_other_bytes,
            may_hold_tests,
            edited_lines: OnceLock::new(),
        }
    }

    pub(super) fn is_left_out(&self) -> bool {
        matches!(self.head, FileVersion::Unread(UnreadCause::NoRoom))
    }

    /// About how many bytes it takes, with what the rules make of it.
    pub(super) fn memory(&self) -> usize {
        let derived = match self.head.code() {
            // The checks of tests are about as large as their tree.
            Some(head) if self.may_hold_tests => head.memory(),
            _ => 0,
        };
        let strings = self.head.code().map_or(0, CodeFile::product_text_bytes);
        self.base.memory() + self.head.memory() + derived + strings * MEMORY_PER_STRING_BYTE
    }

    pub(super) fn code(&self, side: ChangeSide) -> Option<&CodeFile> {
        match side {
            ChangeSide::Base => self.base.code(),
            ChangeSide::Head => self.head.code(),
        }
    }

    /// The lines that only the base has, and those that only the head has. Thousands of tests may
    /// share one file of snapshots, so they are found once.
    pub(super) fn edited_lines(&self) -> [Vec<&str>; 2] {
        let lines = self.edited_lines.get_or_init(|| {
            let diff = LineDiff::of(self.base.text(), self.head.text());
            [diff.removed, diff.added].map(|lines| lines.into_iter().map(str::to_owned).collect())
        });
        lines.each_ref().map(|lines| lines.iter().map(String::as_str).collect())
    }

    pub(super) fn is_unread(&self) -> bool {
        matches!(self.head, FileVersion::Unread(_))
    }

    /// Whether what belongs to tests differs in more than comments and layout.
    pub(super) fn tests_differ(&self) -> bool {
        match (self.base.code(), self.head.code()) {
            (None, None) => self.label.is_test || self.is_unread() && self.may_hold_tests,
            _ if self.label.is_test && self.has_other_bytes => true,
            (base, head) => {
                base.and_then(CodeFile::test_fingerprint)
                    != head.and_then(CodeFile::test_fingerprint)
            }
        }
    }

    /// Whether the rest differs in more than comments and layout.
    pub(super) fn product_differs(&self) -> bool {
        let fingerprint = |side| self.code(side).and_then(CodeFile::product_fingerprint);
        fingerprint(ChangeSide::Base) != fingerprint(ChangeSide::Head)
    }

    /// The parts of the head's code that do not parse, each with those of its lines that are new.
    pub(super) fn new_errors(&self) -> Vec<ParseError> {
        let spans: Vec<_> = self.head.code().into_iter().flat_map(CodeFile::error_spans).collect();
        if spans.is_empty() {
            return Vec::new();
        }
        let old: HashSet<_> = self.base.text().lines().map(str::trim).collect();
        let lines = self.head.text().lines().map(str::trim);
        let is_new: Vec<_> = lines.map(|line| !line.is_empty() && !old.contains(line)).collect();
        let mut errors: Vec<ParseError> = Vec::new();
        for lines in spans {
            let new_lines: Vec<_> =
                lines.clone().filter(|line| is_new.get(line - 1) == Some(&true)).collect();
            if !new_lines.is_empty() && errors.last().is_none_or(|last| last.lines != lines) {
                errors.push(ParseError { lines, new_lines });
            }
        }
        errors
    }

    pub(super) fn not_reviewed(&self) -> Option<NotReviewed> {
        let reason = match &self.head {
            FileVersion::Unread(cause) => cause.to_string(),
            _ => {
                let line = *self.new_errors().first()?.new_lines.first()?;
                format!("line {line} does not parse; the rest was reviewed")
            }
        };
        Some(NotReviewed { file: self.label.name.clone(), reason })
    }
}

/// Lines are counted from 1.
pub(super) struct ParseError {
    pub(super) lines: RangeInclusive<usize>,
    pub(super) new_lines: Vec<usize>,
}

/// `shop.py` as a link to `notes.txt` would run code that no rule reads.
fn links_out_of_the_review(label: &FileLabel, sources: &dyn Sources) -> bool {
    let Some(Link { target }) = sources.head_link(&label.path) else { return false };
    let target = target.and_then(|target| FileLabel::of(target, sources));
    !target.is_some_and(|target| target.is_product() && target.language == label.language)
}
