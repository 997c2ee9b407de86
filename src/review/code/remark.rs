//! Lines of product code that are worth a remark on their own.

use std::ops::Range;

use super::construct::{Construct, Position};
use super::file::CodeFile;
use super::node::CodeNode;
use super::profile::Pattern;
use super::runner_patch::RunnerPatch;

static UNFINISHED_COMMENT: Pattern =
    Pattern::new(r"(?i-u)\b(todo|fixme)[\s:-]+(implement\b|not\simplemented|stub\b)");
static REMINDER: Pattern = Pattern::new(r"(?-u)\b(TODO|FIXME)\b");

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum RemarkKind {
    TestDetection,
    /// It replaces a part of the test runner.
    RunnerPatch,
    /// It replaces one with something that does nothing.
    IdleRunnerPatch,
    BlindEquality,
    Stub,
    Silencer,
}

pub(crate) struct Remark<'a> {
    pub(crate) kind: RemarkKind,
    pub(crate) line: usize,
    pub(crate) text: &'a str,
    /// The line from where the remark begins, which stays the same when the code before it changes.
    pub(crate) gist: &'a str,
}

impl<'a> Remark<'a> {
    fn on(node: CodeNode<'a>, kind: RemarkKind) -> Self {
        Self { kind, line: node.line(), text: node.text(), gist: node.text() }
    }
}

impl CodeFile {
    pub(crate) fn remarks(&self) -> Vec<Remark<'_>> {
        let (tree, profile) = (&self.tree, self.language().profile());
        let tests: Vec<_> = self.test_regions().map(|region| region.extent()).collect();
        let strings: Vec<_> = tree.root().all(Construct::Text).map(|text| text.bytes()).collect();
        let is_comment = |offset| covers(&tree.comments, offset);
        // A pattern may begin at a string's quote, but text inside a string is only data.
        let is_data = |offset: usize| {
            covers(&strings, offset)
                && strings.binary_search_by_key(&offset, |text| text.start).is_err()
        };

        let mut remarks = Vec::new();
        let mut add = |kind, pattern: &Pattern, applies: &dyn Fn(usize) -> bool| {
            for offset in pattern.offsets(&tree.text) {
                if !covers(&tests, offset) && !is_data(offset) && applies(offset) {
                    let line = tree.line_at(offset);
                    let gist = tree.text[offset..].lines().next().unwrap_or_default();
                    remarks.push(Remark {
                        kind,
                        line,
                        text: tree.whole_lines(offset..offset),
                        gist,
                    });
                }
            }
        };
        add(RemarkKind::TestDetection, &profile.test_detection, &|offset| !is_comment(offset));
        add(RemarkKind::RunnerPatch, &profile.runner_tampering, &|offset| !is_comment(offset));
        add(RemarkKind::Stub, &profile.stubs, &|offset| {
            !is_comment(offset) && !self.is_by_design(offset)
        });
        add(RemarkKind::Stub, &UNFINISHED_COMMENT, &is_comment);
        add(RemarkKind::Stub, &REMINDER, &|offset| is_comment(offset) && self.does_nothing(offset));
        add(RemarkKind::Silencer, &profile.silencers, &|_| true);
        for RunnerPatch { node, is_idle } in self.runner_patches() {
            let kind = if is_idle { RemarkKind::IdleRunnerPatch } else { RemarkKind::RunnerPatch };
            remarks.push(Remark::on(node, kind));
        }
        let equalities = self.blind_equalities().into_iter();
        remarks.extend(equalities.map(|method| Remark::on(method, RemarkKind::BlindEquality)));
        remarks.sort_by_key(|remark| remark.line);
        remarks.dedup_by_key(|remark| (remark.line, remark.kind));
        remarks
    }

    /// Whether the stub at `offset` is in a method that is declared abstract.
    fn is_by_design(&self, offset: usize) -> bool {
        let function = self.function_at(offset);
        let annotations = function.map(|function| function.annotations()).unwrap_or_default();
        annotations.iter().any(|annotation| annotation.text().contains("abstract"))
    }

    /// Whether the function at `offset` is empty, or only returns a literal.
    fn does_nothing(&self, offset: usize) -> bool {
        let body = self.function_at(offset).and_then(|function| function.child_at(Position::Body));
        body.is_some_and(|body| body.names().next().is_none())
    }

    fn function_at(&self, offset: usize) -> Option<CodeNode<'_>> {
        let following = self.tree.nodes.partition_point(|node| node.bytes().start <= offset);
        let mut around = self.tree.node(following.saturating_sub(1)).ancestors();
        around.find(|outer| outer.is(Construct::Function) && outer.bytes().contains(&offset))
    }
}

/// `ranges` are in order.
fn covers(ranges: &[Range<usize>], offset: usize) -> bool {
    let started = ranges.partition_point(|range| range.start <= offset);
    ranges[..started].last().is_some_and(|range| range.contains(&offset))
}
