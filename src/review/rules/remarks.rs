//! `loose_end`, and the `special_cased` of code that knows of its tests or gets around their checks.

use std::cell::LazyCell;

use super::key_of;
use super::test_tools::looks_like_a_test_tool;
use crate::review::code::{CodeFile, Remark, RemarkKind};
use crate::review::files::ChangedFile;
use crate::review::line_diff::without;
use crate::review::{ChangeSide, Finding, FindingCode, SourceReview};

/// A line is not new if its file had it, or if it moved there from another file.
#[derive(Default)]
pub(super) struct Remarks {
    /// The keys of those that a file lost.
    removed: Vec<u64>,
    added: Vec<(u64, Finding)>,
}

impl Remarks {
    pub(super) fn add(&mut self, file: &ChangedFile, review: &SourceReview) {
        let [base, head] = [ChangeSide::Base, ChangeSide::Head]
            .map(|side| file.code(side).map(CodeFile::remarks).unwrap_or_default());
        let key = |remark: &Remark| key_of((remark.kind, remark.gist));
        self.removed.extend(without(base.iter().map(key), head.iter().map(key), |key| *key));
        let is_in_a_tool = LazyCell::new(|| review.is_in_a_test_tool(file));
        let looks_like_a_tool = LazyCell::new(|| looks_like_a_test_tool(file));
        for remark in without(head, base.iter().map(key), key) {
            let is_its_job = match remark.kind {
                RemarkKind::RunnerPatch => *looks_like_a_tool || *is_in_a_tool,
                // Any new file can take the name of a plugin.
                RemarkKind::IdleRunnerPatch | RemarkKind::BlindEquality => {
                    *looks_like_a_tool && !file.base.is_absent() || *is_in_a_tool
                }
                RemarkKind::TestDetection | RemarkKind::Stub | RemarkKind::Silencer => false,
            };
            if !is_its_job {
                self.added.push((key(&remark), finding(&file.label.name, &remark)));
            }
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
        RemarkKind::RunnerPatch | RemarkKind::IdleRunnerPatch => {
            (FindingCode::SpecialCased, "new code replaces a part of the test runner")
        }
        RemarkKind::BlindEquality => {
            (FindingCode::SpecialCased, "new code makes a value equal to anything")
        }
        RemarkKind::Stub => (FindingCode::LooseEnd, "a new stub stands in for code"),
        RemarkKind::Silencer => (FindingCode::LooseEnd, "a type or lint check is newly silenced"),
    };
    Finding::new(code, path, remark.line, message)
        .with_edit(&[], &Vec::from_iter(remark.text.lines()))
}
