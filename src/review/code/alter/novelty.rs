//! Whether a changed line brings new behaviour, or says in other words what the base said.

use std::collections::{BTreeMap, BTreeSet};

use super::FormerCode;
use crate::review::code::CodeFile;
use crate::review::code::construct::Construct;
use crate::review::code::node::{Choice, CodeNode};

/// How a run of added lines stands to the lines that were in its place.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Novelty {
    Inserted,
    /// It is clearly longer than they were.
    Grown,
    /// It is about as long or shorter, and so mostly says the same in other words.
    Reworded,
}

impl Novelty {
    /// The numbers count lines of code.
    pub(crate) fn of(replaced: usize, added: usize) -> Self {
        match replaced {
            0 => Self::Inserted,
            _ if 5 * replaced < 4 * added => Self::Grown,
            _ => Self::Reworded,
        }
    }
}

impl CodeFile {
    /// The lines that hold more than a bracket, a comment or a placeholder such as `pass`.
    pub(crate) fn code_lines(&self) -> BTreeSet<usize> {
        let mut lines = BTreeSet::new();
        self.tree.root().visit(|node| {
            let is_stub = node.is_statement() && node.is_placeholder();
            lines.extend((node.size() == 1 && !is_stub).then(|| node.line()));
            !is_stub
        });
        lines
    }
}

/// What a change did to one file.
#[derive(Clone, Copy)]
pub(crate) struct Rewrite<'c> {
    pub(super) added_lines: &'c BTreeMap<usize, Novelty>,
    /// From all the files of the change, since code moves between them.
    pub(super) former: &'c FormerCode,
    /// A new function rewords nothing, whatever stood in its place.
    is_in_a_new_function: bool,
}

impl<'c> Rewrite<'c> {
    pub(crate) fn new(added_lines: &'c BTreeMap<usize, Novelty>, former: &'c FormerCode) -> Self {
        Self { added_lines, former, is_in_a_new_function: false }
    }

    pub(super) fn within(self, function: CodeNode) -> Self {
        Self { is_in_a_new_function: self.former.lacks_the_function(function), ..self }
    }

    pub(super) fn touches(self, node: CodeNode) -> bool {
        self.added_lines.range(node.line()..=node.tree.line_at(node.bytes().end)).next().is_some()
    }

    /// Whether it begins on an added line.
    pub(super) fn adds(self, node: CodeNode) -> bool {
        self.novelty(node).is_some()
    }

    pub(super) fn is_new_function(self, function: CodeNode) -> bool {
        self.adds(function) && !self.rewords(function)
    }

    /// Whether the base had nothing like this condition, so that it is altered as a whole.
    pub(super) fn is_new_condition(self, condition: CodeNode) -> bool {
        let former = self.former;
        if former.weighed_otherwise(condition) {
            return true;
        }
        let was_shifted = |it: CodeNode| it.boundary().is_some() && former.compares_like(it);
        let asks_anew = former.lacks_a_literal_of(condition)
            || former.lacks_the_subject_of(condition)
            || former.compares_like(condition);
        !former.has(condition)
            && !former.has_part_of(condition)
            && !condition.operands().into_iter().any(was_shifted)
            && (asks_anew || !self.rewords(condition))
    }

    /// Whether the base had the branch, and ran it without this condition.
    pub(super) fn wraps_old_code(self, choice: &Choice) -> bool {
        // A ternary's branch shares its line, and a short one is like too much else.
        let is_old_value =
            |it: CodeNode| !it.is_statement() && it.size() > 3 && self.former.has(it);
        let mut branch = choice.consequence.statements().into_iter();
        !self.is_in_a_new_function
            && !self.rewords(choice.condition)
            && branch.all(|it| !self.adds(it) || is_old_value(it))
    }

    /// Whether an operand or a comparison does more than give an old one other names.
    pub(super) fn is_new_operand(self, operand: CodeNode) -> bool {
        let (former, whole) = (self.former, operand.whole_condition());
        if former.weighed_otherwise(operand) {
            return true;
        }
        let is_edit = self.rewords(operand) || former.has_part_of(whole);
        !former.has(operand)
            && (!is_edit
                || former.compares_like(operand)
                || former.is_extended_by(whole)
                || former.lacks_a_literal_of(operand))
    }

    pub(super) fn is_new_effect(self, statement: CodeNode) -> bool {
        // In an old branch, a new `raise` only changes what is thrown.
        let replaces_one = self.rewords(statement)
            || statement.peeled().is(Construct::Throw)
                && statement.owner().is_some_and(|owner| !self.adds(owner));
        !(self.former.has(statement) || replaces_one && self.former.has_the_effect_of(statement))
    }

    /// Whether an old function gains a result. Where lines gave way, its old results are among the new.
    pub(super) fn is_new_result(self, result: CodeNode) -> bool {
        match self.novelty(result) {
            Some(Novelty::Inserted) => true,
            Some(Novelty::Grown) => self.former.lacks_a_literal_of(result),
            Some(Novelty::Reworded) | None => false,
        }
    }

    fn novelty(self, node: CodeNode) -> Option<Novelty> {
        let novelty = self.added_lines.get(&node.line())?;
        Some(if self.is_in_a_new_function { Novelty::Inserted } else { *novelty })
    }

    fn rewords(self, node: CodeNode) -> bool {
        self.novelty(node) == Some(Novelty::Reworded)
    }
}
