//! Functions that decide nothing, so that a test of them would only repeat them.

use std::collections::HashSet;

use crate::review::code::construct::{Construct, Position};
use crate::review::code::function::parameter_names;
use crate::review::code::literal::Literal;
use crate::review::code::node::CodeNode;
use crate::review::code::profile::Pattern;

/// The names of methods that describe an object to a programmer.
static DESCRIBERS: Pattern = Pattern::new("^(__(repr|str)__|toString|(Go)?String|Error|fmt)$");

/// With fewer, that a call gets them all is common in functions that have a job of their own.
const LEAST_OVERLOAD_PARAMETERS: usize = 3;

impl CodeNode<'_> {
    /// Whether a function only gives a constant, a field, a new object or a description, or is
    /// another way to call one of its `neighbours`, the functions of its file.
    pub(super) fn is_boilerplate(self, neighbours: &HashSet<&str>) -> bool {
        let is_named = |names: &Pattern| self.name().is_some_and(|name| names.matches(name));
        let has = |construct| self.all(construct).next().is_some();
        match self.sole_expression() {
            _ if has(Construct::If) => false,
            _ if is_named(&DESCRIBERS) => true,
            _ if has(Construct::Arm) => false,
            _ if self.is_an_overload() => true,
            None => false,
            Some(object) if is_named(&self.idiom().initialisers) => !object.is(Construct::Call),
            Some(call) if call.is(Construct::Call) => self.forwards_through(call, neighbours),
            Some(field) if field.is(Construct::Member) => field.is_plain(),
            Some(other) => Literal::of(other).is_some(),
        }
    }

    /// Whether it is a method that only hands plain values to others, and at most converts their
    /// results, as an iterator's adapter does.
    pub(super) fn delegates(self) -> bool {
        let Some(result) = self.sole_expression().filter(|it| !it.computes()) else { return false };
        let links = result.chain();
        let deciding = links.iter().filter(|link| link.name != "map");
        (self.is_method() || self.child_at(Position::Receiver).is_some())
            && !links.is_empty()
            && deciding.flat_map(|link| link.arguments()).all(Self::is_plain)
    }

    fn computes(self) -> bool {
        self.subtree().any(|it| matches!(it.construct(), Construct::Binary | Construct::Index))
    }

    /// Whether its only effect is a call that gets all of its many parameters, wherever the callee is.
    fn is_an_overload(self) -> bool {
        let Some(body) = self.child_at(Position::Body) else { return false };
        let mut effects = body.subtree().filter(|it| it.is_statement() && it.has_an_effect());
        let (Some(call), None) = (effects.next(), effects.next()) else { return false };
        let parameters = parameter_names(self);
        parameters.len() >= LEAST_OVERLOAD_PARAMETERS
            && body.statements().contains(&call)
            && !body.computes()
            && parameters.iter().all(|name| call.names().any(|passed| passed == *name))
    }

    /// What the only statement of a function returns or evaluates.
    fn sole_expression(self) -> Option<Self> {
        let mut statements = self.child_at(Position::Body)?.statements();
        statements.retain(|statement| !statement.is_docstring());
        let [only] = statements[..] else { return None };
        match only.peeled() {
            core if core.is(Construct::Return) => core.first_child().map(Self::peeled),
            core => Some(core).filter(|_| only.is_value() || core.is(Construct::Call)),
        }
    }

    fn forwards_through(self, call: Self, neighbours: &HashSet<&str>) -> bool {
        let Some(callee) = call.chain().pop() else { return false };
        let (parameters, arguments) = (parameter_names(self), callee.arguments());
        let is_passed = |name: &&str| call.names().any(|passed| passed == *name);
        neighbours.contains(callee.name)
            && !parameters.is_empty()
            && parameters.iter().all(is_passed)
            && arguments.into_iter().all(Self::is_plain)
    }

    /// Whether it only names or spells a value, and computes nothing.
    fn is_plain(self) -> bool {
        use Construct::{Binary, Call, Index, Lambda};
        !self.subtree().any(|node| matches!(node.construct(), Call | Binary | Index | Lambda))
    }
}
