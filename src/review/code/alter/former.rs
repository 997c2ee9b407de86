//! The code that a change took away.

use std::collections::{BTreeSet, HashMap, HashSet};

use crate::review::code::CodeFile;
use crate::review::code::condition::Connective;
use crate::review::code::construct::{Construct, Position};
use crate::review::code::node::CodeNode;

/// The code on the lines that a change removed. What turns up again was only moved or laid out anew.
#[derive(Default)]
pub(crate) struct FormerCode {
    fingerprints: HashSet<u64>,
    /// Of all the functions in the changed files, removed or not.
    function_names: HashSet<String>,
    /// Of the removed functions and conditions. A renaming keeps them.
    shapes: HashSet<u64>,
    /// For each operand of a condition, how many that condition had.
    operand_counts: HashMap<u64, usize>,
    /// For each operand, without its `not`, the ways in which it counted.
    roles: HashMap<u64, HashSet<OperandRole>>,
    /// The two sides of each comparison.
    compared: HashSet<(u64, u64)>,
    equalities: HashSet<(String, u64, u64)>,
    throws: bool,
}

#[derive(PartialEq, Eq, Hash)]
struct OperandRole {
    is_negated: bool,
    joint: Option<Connective>,
}

impl FormerCode {
    pub(crate) fn add(&mut self, base: &CodeFile, removed_lines: &BTreeSet<usize>) {
        let names = base.tree.root().subtree().filter_map(CodeNode::function_name);
        self.function_names.extend(names.map(str::to_owned));
        for node in base.tree.root().subtree().filter(|node| removed_lines.contains(&node.line())) {
            self.fingerprints.insert(node.peeled().fingerprint());
            let is_condition =
                node.position() == Position::Condition || node.connective().is_some();
            if is_condition && node.whole_condition() == node {
                let operands = node.operands();
                let counts = operands.iter().map(|it| (it.fingerprint(), operands.len()));
                self.operand_counts.extend(counts);
                for (asked, role) in operands.into_iter().map(role_of) {
                    self.roles.entry(asked).or_default().insert(role);
                }
                self.shapes.insert(node.unbracketed().shape());
            }
            self.shapes.extend(node.is_callable().then(|| node.shape()));
            self.compared.extend(compared_by(node));
            self.equalities.extend(equality_of(node));
            self.throws |= node.is(Construct::Throw);
        }
    }

    pub(super) fn has(&self, node: CodeNode) -> bool {
        self.fingerprints.contains(&node.peeled().fingerprint())
            || equality_of(node.peeled()).is_some_and(|it| self.equalities.contains(&it))
    }

    /// Whether the base had `function` neither under this name nor under another.
    pub(super) fn lacks_the_function(&self, function: CodeNode) -> bool {
        function.function_name().is_some_and(|name| !self.function_names.contains(name))
            && !self.shapes.contains(&function.shape())
    }

    /// Whether `condition` asks about something else, and is not an old one with other names.
    pub(super) fn lacks_the_subject_of(&self, condition: CodeNode) -> bool {
        !self.shapes.contains(&condition.shape())
            && condition.all(Construct::Name).any(|name| !self.has(name))
    }

    /// Whether it had `operand` with the other of `and` and `or`, or with a `not` more or less.
    pub(super) fn weighed_otherwise(&self, operand: CodeNode) -> bool {
        let (asked, now) = role_of(operand);
        let differs = |then: &OperandRole| {
            then.is_negated != now.is_negated
                || then.joint.zip(now.joint).is_some_and(|(then, now)| then != now)
        };
        self.roles.get(&asked).is_some_and(|roles| roles.iter().all(differs))
    }

    pub(super) fn has_part_of(&self, condition: CodeNode) -> bool {
        condition.operands().into_iter().any(|operand| self.has(operand))
    }

    /// Whether `condition` has gained an operand, and has not only traded one for another.
    pub(super) fn is_extended_by(&self, condition: CodeNode) -> bool {
        let operands = condition.operands();
        let had_fewer = |kept: &CodeNode| {
            match self.operand_counts.get(&kept.fingerprint()) {
                Some(had) => *had < operands.len(),
                // A bare name turns up in all sorts of places.
                None => kept.size() > 1,
            }
        };
        operands.iter().filter(|it| self.has(**it)).any(had_fewer)
    }

    /// Whether it compared the same two things, perhaps with another operator.
    pub(super) fn compares_like(&self, comparison: CodeNode) -> bool {
        compared_by(comparison).is_some_and(|(left, right)| {
            self.compared.contains(&(left, right)) || self.compared.contains(&(right, left))
        })
    }

    pub(super) fn lacks_a_literal_of(&self, node: CodeNode) -> bool {
        let is_literal =
            |it: &CodeNode| matches!(it.construct(), Construct::Text | Construct::Number);
        node.subtree().filter(is_literal).any(|literal| !self.has(literal))
    }

    /// Whether it called the function, or wrote the field, that `statement` does.
    pub(super) fn has_the_effect_of(&self, statement: CodeNode) -> bool {
        let core = statement.peeled();
        match statement.written_place() {
            _ if core.is(Construct::Throw) => self.throws,
            Some(place) => place.all(Construct::Name).last().is_some_and(|name| self.has(name)),
            None => core.chain().pop().is_none_or(|callee| {
                core.all(Construct::Name).any(|name| name.text() == callee.name && self.has(name))
            }),
        }
    }
}

/// The fingerprint of what an operand asks, and how the answer counts.
fn role_of(operand: CodeNode) -> (u64, OperandRole) {
    let is_negated = operand.negated_operand().is_some();
    (operand.unnegated().fingerprint(), OperandRole { is_negated, joint: operand.joined_by() })
}

fn compared_by(node: CodeNode) -> Option<(u64, u64)> {
    let (left, right) = node.is(Construct::Binary).then(|| node.sides())??;
    Some((left.fingerprint(), right.fingerprint()))
}

/// The operator and the sides of an `==` or a `!=`, the same whichever side stands first.
fn equality_of(node: CodeNode) -> Option<(String, u64, u64)> {
    let (left, right) = compared_by(node)?;
    let operator =
        Some(node.operator()).filter(|it| it.starts_with("==") || it.starts_with("!="))?;
    Some((operator.to_owned(), left.min(right), left.max(right)))
}
