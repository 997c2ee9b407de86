//! Conditions and comparisons, as the operators that alter one see them.

use std::ops::Range;

use crate::review::code::condition::Connective;
use crate::review::code::construct::{Construct, Position};
use crate::review::code::node::CodeNode;
use crate::review::code::profile::Pattern;

/// No length is below zero, so such an ordering has no other side to move to.
static EMPTINESS_CHECKS: Pattern =
    Pattern::new(r"^(len\(.*\) | .*\.(len|length|size)(\(\))?)\s*(>|<=)\s*0$");

impl CodeNode<'_> {
    /// The parts of a condition that `and` and `or` join, in the order of the text.
    pub(super) fn operands(self) -> Vec<Self> {
        let (mut found, mut pending) = (Vec::new(), vec![self]);
        while let Some(node) = pending.pop().map(Self::unbracketed) {
            match node.connective() {
                Some((_, left, right)) => pending.extend([right, left]),
                None => found.push(node),
            }
        }
        found
    }

    /// Unlike `peeled`, it keeps an `await` or a cast.
    pub(super) fn unbracketed(self) -> Self {
        let inner = |node: &Self| node.is(Construct::Brackets).then(|| node.only_child())?;
        std::iter::successors(Some(self), inner).last().unwrap_or(self)
    }

    /// What an operand asks, whichever answer it wants.
    pub(super) fn unnegated(self) -> Self {
        self.negated_operand().unwrap_or(self).peeled()
    }

    /// Whether the tests should hold this ordering for equal sides.
    pub(super) fn is_worth_moving(self) -> bool {
        !self.is_loop_bound() && !self.is_guard() && !EMPTINESS_CHECKS.matches(self.text())
    }

    /// One step too many or too few mostly crashes a loop, which says little about the tests.
    fn is_loop_bound(self) -> bool {
        // Go has a node for the three clauses of a `for`.
        let holder = self
            .whole_condition()
            .ancestors()
            .find(|it| !matches!(it.construct(), Construct::Brackets | Construct::Other));
        holder.is_some_and(|holder| holder.is(Construct::Loop))
    }

    /// Where the operator of an ordering is, and the one that differs from it for equal sides.
    pub(super) fn boundary(self) -> Option<(Range<usize>, &'static str)> {
        let operator = self.is(Construct::Binary).then(|| self.operator())?;
        let moved = match operator {
            "<" => "<=",
            "<=" => "<",
            ">" => ">=",
            ">=" => ">",
            _ => return None,
        };
        let gap = self.first_child()?.bytes().end;
        let start = gap + self.tree.slice(gap..self.bytes().end).find(operator)?;
        Some((start..start + operator.len(), moved))
    }

    /// The nearest node around it that is no bracket.
    fn holder(self) -> Option<Self> {
        self.ancestors().find(|outer| !outer.is(Construct::Brackets))
    }

    /// The `and` or the `or` of which it is an operand that is not made of further ones.
    pub(super) fn joined_by(self) -> Option<Connective> {
        let is_plain = !self.is(Construct::Brackets) && self.connective().is_none();
        Some(self.holder().filter(|_| is_plain)?.connective()?.0)
    }

    /// The whole of which it is an operand.
    pub(super) fn whole_condition(self) -> Self {
        let is_joint = |node: &Self| node.is(Construct::Brackets) || node.connective().is_some();
        self.ancestors().take_while(is_joint).last().unwrap_or(self)
    }

    /// Whether it is the value of a local variable.
    pub(super) fn is_kept_for_later(self) -> bool {
        self.holder().is_some_and(|holder| holder.is(Construct::Assign) && holder.name().is_some())
    }

    /// Outside a condition, `a or b` is more often a default than logic.
    pub(super) fn is_worth_neutralising(self) -> bool {
        let is_logic = self.whole_condition().position() == Position::Condition
            || self.comparison().is_some()
            || self.negated_operand().is_some();
        is_logic && !self.is_guard() && !self.idiom().binding_conditions.matches(self.text())
    }

    /// Its text, in brackets if it binds no tighter than `and`.
    pub(super) fn as_operand(self) -> String {
        let is_loose = match self.construct() {
            Construct::Binary => matches!(self.operator(), "||" | "??"),
            Construct::If | Construct::Assign | Construct::Other => true,
            _ => false,
        };
        if is_loose { format!("({})", self.text()) } else { self.text().to_owned() }
    }
}
