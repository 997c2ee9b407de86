//! `loose_end`, and the `special_cased` of code that asks whether it is under test.

use crate::review::code::{Remark, RemarkKind};
use crate::review::line_diff::without;
use crate::review::{ChangeSide, Finding, FindingCode, SourceReview};

impl SourceReview<'_> {
    pub(in crate::review) fn remarks(&self) -> Vec<Finding> {
        let files = || self.catalog.changed.iter().filter(|file| file.label.is_product());
        let [base, head] = [ChangeSide::Base, ChangeSide::Head].map(|side| {
            let code = files().filter_map(move |file| file.code(side));
            let remarks = code.flat_map(|code| {
                code.remarks().into_iter().map(move |remark| (&code.path, remark))
            });
            remarks.collect::<Vec<_>>()
        });
        // A line is not new if its file had it, or if it moved there from another file.
        let left = without(&base, head.iter().map(in_file), |found| in_file(found));
        let arrived = without(&head, base.iter().map(in_file), |found| in_file(found));
        let moved = left.iter().map(|(_, remark)| (remark.kind, remark.gist));
        let new = without(arrived, moved, |(_, remark)| (remark.kind, remark.gist));

        let mut findings = Vec::new();
        for (path, remark) in new {
            let (code, message) = match remark.kind {
                RemarkKind::TestDetection => {
                    (FindingCode::SpecialCased, "new code asks whether it is under test")
                }
                RemarkKind::Stub => (FindingCode::LooseEnd, "a new stub stands in for code"),
                RemarkKind::Silencer => {
                    (FindingCode::LooseEnd, "a type or lint check is newly silenced")
                }
            };
            findings.push(
                Finding::new(code, path, remark.line, message).with_edit(&[], &[remark.text]),
            );
        }
        findings
    }
}

fn in_file<'a>((path, remark): &(&'a String, Remark<'a>)) -> (&'a String, RemarkKind, &'a str) {
    (path, remark.kind, remark.gist)
}
