//! The checks in a boolean expression that a test demands to be true, or to be false.

use super::assertion::{Assertion, Relation};
use super::construct::Construct;
use super::literal::Literal;
use super::matcher::{Matcher, near};
use super::node::CodeNode;
use super::term::Bindings;

/// The most nodes that are read to find a condition constant, which also bounds the recursion.
const MAX_EVALUATED_NODES: usize = 120;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Connective {
    And,
    Or,
}

impl<'a> CodeNode<'a> {
    pub(super) fn connective(self) -> Option<(Connective, Self, Self)> {
        let (left, right) = self.is(Construct::Binary).then(|| self.sides())??;
        match self.operator() {
            "&&" | "and" => Some((Connective::And, left, right)),
            "||" | "or" => Some((Connective::Or, left, right)),
            _ => None,
        }
    }

    /// The operand of `!` or `not`.
    pub(super) fn negated_operand(self) -> Option<Self> {
        (self.is(Construct::Unary) && matches!(self.operator(), "!" | "not"))
            .then(|| self.first_child())?
    }

    /// How the left side relates to the right, in a comparison or a call such as `equals`.
    pub(super) fn comparison(self) -> Option<(Relation, Self, Self)> {
        if self.is(Construct::Call) {
            let last = self.chain().pop()?;
            let Matcher::Compares(relation) = self.profile().matchers.get(last.name)? else {
                return None;
            };
            return match last.arguments()[..] {
                // The subject of `mime.matches("text", "plain")` is neither of them.
                [left, right] if relation != Relation::Equal && are_literals(left, right) => None,
                [left, right] => Some((relation, left, right)),
                [right] => Some((relation, last.receiver?, right)),
                _ => None,
            };
        }
        let (left, right) = self.is(Construct::Binary).then(|| self.sides())??;
        match self.operator() {
            "==" | "===" | "is" => Some((Relation::Equal, left, right)),
            "!=" | "!==" | "is not" => Some((Relation::Differs, left, right)),
            ">" | ">=" => Some((Relation::Above, left, right)),
            "<" | "<=" => Some((Relation::Below, left, right)),
            "in" => Some((Relation::Includes, right, left)),
            "not in" => Some((Relation::Excludes, right, left)),
            _ => None,
        }
    }

    /// What a condition always comes to, if no run can change that.
    pub(super) fn constant_truth(self) -> Option<bool> {
        let node = self.peeled();
        if node.size() > MAX_EVALUATED_NODES {
            return None;
        }
        if let Some(literal) = Literal::of(node) {
            return Some(literal.is_truthy());
        }
        if let Some(operand) = node.negated_operand() {
            return operand.constant_truth().map(|truth| !truth);
        }
        if let Some((connective, left, right)) = node.connective() {
            let decisive = Some(matches!(connective, Connective::Or));
            let (left, right) = (left.constant_truth(), right.constant_truth());
            return if left == decisive || right == decisive { decisive } else { left.and(right) };
        }
        match node.comparison() {
            Some((relation, left, right)) => {
                let is_equal = Literal::of(left)? == Literal::of(right)?;
                match relation {
                    Relation::Equal => Some(is_equal),
                    Relation::Differs => Some(!is_equal),
                    _ => None,
                }
            }
            // A tuple with something in it is true, as in `assert (a == b, "message")`.
            None => node.is(Construct::List).then_some(true),
        }
    }
}

fn are_literals(left: CodeNode, right: CodeNode) -> bool {
    Literal::of(left).is_some() && Literal::of(right).is_some()
}

/// One check for each part of `condition` that must come to `truth` on its own.
pub(super) fn demanding<'a>(
    condition: CodeNode<'a>,
    truth: bool,
    bindings: &Bindings<'a>,
) -> Vec<Assertion<'a>> {
    let (mut found, mut pending) = (Vec::new(), vec![(condition, truth)]);
    while let Some((node, truth)) = pending.pop() {
        let node = bindings.settled(node);
        let whole = |relation| Assertion::new(relation, node, bindings.terms(node));
        match (node.constant_truth(), node.negated_operand(), node.connective()) {
            (Some(constant), ..) if constant == truth => found.push(whole(Relation::Tautology)),
            (Some(_), ..) => found.push(whole(Relation::Unknown)),
            (_, Some(operand), _) => pending.push((operand, !truth)),
            (.., Some((connective, left, right))) => match (connective, truth) {
                (Connective::And, true) | (Connective::Or, false) => {
                    pending.extend([(right, truth), (left, truth)]);
                }
                _ => found.push(whole(Relation::Either)),
            },
            _ => found.push(single(node, truth, bindings)),
        }
    }
    found
}

/// The comparison that a call such as `x.is_none()` stands for.
fn asked_value(call: CodeNode<'_>) -> Option<(Relation, CodeNode<'_>, Literal)> {
    let last =
        call.chain().pop().filter(|last| last.list.is_some() && last.arguments().is_empty())?;
    let (relation, value) = match call.profile().matchers.get(last.name)? {
        Matcher::Null => (Relation::Equal, Literal::Null),
        Matcher::NotNull => (Relation::Differs, Literal::Null),
        Matcher::Empty => (Relation::Equal, Literal::Empty),
        _ => return None,
    };
    Some((relation, last.receiver?, value))
}

fn single<'a>(node: CodeNode<'a>, truth: bool, bindings: &Bindings<'a>) -> Assertion<'a> {
    let Some((relation, left, right)) = node.comparison() else {
        return match asked_value(node) {
            Some((relation, subject, value)) => {
                let relation = if truth { relation } else { relation.negated() };
                Assertion::against(relation, subject, value, bindings)
            }
            None => Assertion::against(Relation::Truthy, node, Literal::Bool(truth), bindings),
        };
    };
    let relation = if truth { relation } else { relation.negated() };
    // No length is below zero.
    if truth
        && node.operator() == ">="
        && Literal::of(right).and_then(|bound| bound.as_number()) == Some(0.0)
        && left.chain().last().is_some_and(|last| matches!(last.name, "len" | "length"))
    {
        return Assertion::new(Relation::Tautology, node, bindings.terms(node));
    }
    // `diff != ""` compares the two values whose difference it is.
    if Literal::of(right) == Some(Literal::Text(String::new()))
        && let Some(last) = bindings.value(left).unwrap_or(left).chain().pop()
        && node.profile().matchers.get(last.name) == Some(Matcher::Difference)
        && let [expected, subject, ..] = last.arguments()[..]
    {
        return Assertion::comparing(relation, subject, expected, bindings);
    }
    // `x == approx(1, rel=0.1)` has its tolerance inside the expected value.
    for (subject, wrapped) in [(left, right), (right, left)] {
        if relation == Relation::Equal
            && let Some(last) = wrapped.chain().pop()
            && let Some(matcher @ Matcher::Within) = node.profile().matchers.get(last.name)
            && let [expected, options @ ..] = &last.arguments()[..]
        {
            return near(matcher, subject, *expected, options, bindings);
        }
    }
    Assertion::comparing(relation, left, right, bindings)
}
