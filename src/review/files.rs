//! Both sides of one changed file.

use std::collections::HashSet;

use serde::{Deserialize, Serialize};

use super::label::FileLabel;
use super::{ChangeSide, FileBytes, Sources};
use crate::review::code::{CodeFault, CodeFile, Reparser, decode};

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct NotReviewed {
    pub(crate) file: String,
    /// Such as "it is too large".
    pub(crate) reason: String,
}

impl FileLabel {
    pub(super) fn read(&self, bytes: FileBytes, parser: &mut Reparser) -> FileVersion {
        let text = match bytes {
            FileBytes::Present(bytes) => decode(&bytes),
            FileBytes::Absent => return FileVersion::Absent,
            FileBytes::TooLarge => return FileVersion::Unread("it is too large"),
            FileBytes::Unreadable => return FileVersion::Unread("it cannot be read"),
        };
        let Some(language) = self.language else { return FileVersion::Data(text) };
        match CodeFile::parse(self.name.clone(), language, text, self.is_test, parser) {
            Ok(code) => FileVersion::Code(Box::new(code)),
            Err(CodeFault::TooLarge) => FileVersion::Unread("it is too large"),
            Err(CodeFault::TooDeep) => FileVersion::Unread("it is nested too deeply"),
            Err(CodeFault::NotCode) => FileVersion::Unread("it does not parse"),
        }
    }
}

pub(super) enum FileVersion {
    Absent,
    Code(Box<CodeFile>),
    Data(String),
    /// Holds the reason.
    Unread(&'static str),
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

    pub(super) fn is_absent(&self) -> bool {
        matches!(self, Self::Absent)
    }
}

pub(super) struct ChangedFile {
    pub(super) label: FileLabel,
    pub(super) base: FileVersion,
    pub(super) head: FileVersion,
}

impl ChangedFile {
    pub(super) fn read(label: &FileLabel, sources: &dyn Sources) -> Self {
        let mut parser = Reparser::default();
        let base = label.read(sources.base_bytes(&label.path), &mut parser);
        let head = label.read(sources.head_bytes(&label.path), &mut parser);
        // With one side unread, all on the other side would look added or deleted.
        let (base, head) = match (base, head) {
            (_, FileVersion::Unread(reason)) | (FileVersion::Unread(reason), _) => {
                (FileVersion::Unread(reason), FileVersion::Unread(reason))
            }
            both => both,
        };
        Self { label: label.clone(), base, head }
    }

    pub(super) fn code(&self, side: ChangeSide) -> Option<&CodeFile> {
        match side {
            ChangeSide::Base => self.base.code(),
            ChangeSide::Head => self.head.code(),
        }
    }

    pub(super) fn is_unread(&self) -> bool {
        matches!(self.head, FileVersion::Unread(_))
    }

    /// Whether what belongs to tests differs in more than comments and layout.
    pub(super) fn tests_differ(&self) -> bool {
        match (self.base.code(), self.head.code()) {
            (None, None) => self.label.is_test,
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

    pub(super) fn not_reviewed(&self) -> Option<NotReviewed> {
        let reason = match &self.head {
            FileVersion::Unread(reason) => (*reason).to_owned(),
            FileVersion::Code(head) => {
                let old_errors = self.base.code().into_iter().flat_map(CodeFile::error_lines);
                let known: HashSet<_> = old_errors.map(|(_, text)| text).collect();
                let (line, _) = head.error_lines().find(|(_, text)| !known.contains(text))?;
                format!("line {line} does not parse; the rest was reviewed")
            }
            FileVersion::Absent | FileVersion::Data(_) => return None,
        };
        Some(NotReviewed { file: self.label.name.clone(), reason })
    }
}
