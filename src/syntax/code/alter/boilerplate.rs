//! Functions of one statement that decide nothing, so that a test of them would only repeat them.

use std::collections::HashSet;

use crate::syntax::code::construct::{Construct, Position};
use crate::syntax::code::function::parameter_names;
use crate::syntax::code::literal::Literal;
use crate::syntax::code::node::CodeNode;
use crate::syntax::code::profile::Pattern;

/// The names of methods that describe an object to a programmer.
static DESCRIBERS: Pattern = Pattern::new("^(__(repr|str)__|toString|(Go)?String|Error|fmt)$");

impl CodeNode<'_> {
    /// Whether a function only gives a constant, a field or a description, or is another way to
    /// call one of its `neighbours`, the functions of its file.
    pub(super) fn is_boilerplate(self, neighbours: &HashSet<&str>) -> bool {
        let Some(result) = self.sole_expression() else { return false };
        match result.construct() {
            _ if self.name().is_some_and(|name| DESCRIBERS.matches(name)) => true,
            Construct::Call => self.forwards_through(result, neighbours),
            Construct::Member => result.is_plain(),
            _ => Literal::of(result).is_some(),
        }
    }

    /// What the only statement of a function returns or evaluates, unless that has branches.
    fn sole_expression(self) -> Option<Self> {
        let mut statements = self.child_at(Position::Body)?.statements();
        statements.retain(|statement| !statement.is_docstring());
        let [only] = statements[..] else { return None };
        let core = only.peeled();
        let result = if core.is(Construct::Return) { core.first_child()?.peeled() } else { core };
        let branches = |node: Self| matches!(node.construct(), Construct::If | Construct::Arm);
        (!result.subtree().any(branches)).then_some(result)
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
