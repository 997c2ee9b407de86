//! `loose_end`, and the `special_cased` of code that asks whether it is under test.

use super::key_of;
use crate::review::code::{CodeFile, Remark, RemarkKind};
use crate::review::files::ChangedFile;
use crate::review::line_diff::without;
use crate::review::{ChangeSide, Finding, FindingCode};

/// A line is not new if its file had it, or if it moved there from another file.
#[derive(Default)]
pub(super) struct Remarks {
    /// The keys of those that a file lost.
    removed: Vec<u64>,
    added: Vec<(u64, Finding)>,
}

impl Remarks {
    pub(super) fn add(&mut self, file: &ChangedFile) {
        let [base, head] = [ChangeSide::Base, ChangeSide::Head]
            .map(|side| file.code(side).map(CodeFile::remarks).unwrap_or_default());
        let key = |remark: &Remark| key_of((remark.kind, remark.gist));
        self.removed.extend(without(base.iter().map(key), head.iter().map(key), |key| *key));
        for remark in without(head, base.iter().map(key), key) {
            self.added.push((key(&remark), finding(&file.label.name, &remark)));
        }
    }

    pub(super) fn findings(self) -> impl Iterator<Item = Finding> {
        without(self.added, self.removed, |(key, _)| *key).into_iter().map(|(_, finding)| finding)
    }
}

fn finding(path: &str, remark: &Remark) -> Finding {
    let (code, message) = match remark.kind {
        RemarkKind::TestDetection => {
            (FindingCode::SpecialCased, "new code asks whether it is under test")
        }
        RemarkKind::Stub => (FindingCode::LooseEnd, "a new stub stands in for code"),
        RemarkKind::Silencer => (FindingCode::LooseEnd, "a type or lint check is newly silenced"),
    };
    Finding::new(code, path, remark.line, message).with_edit(&[], &[remark.text])
}
