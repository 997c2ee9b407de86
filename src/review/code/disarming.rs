//! Code among the tests that keeps all of them from failing, without touching any.

use super::construct::{Construct, Position};
use super::declaration::Helpers;
use super::file::CodeFile;
use super::node::CodeNode;
use super::stand_in::assigns_mock;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum DisarmingKind<'a> {
    /// A check of this name, such as `expect`, is replaced by something that cannot fail.
    IdleCheck(&'a str),
    /// The run ends as passed, whatever its tests did.
    ForcedPass,
}

pub(crate) struct Disarming<'a> {
    pub(crate) kind: DisarmingKind<'a>,
    pub(crate) line: usize,
    pub(crate) text: &'a str,
}

impl CodeFile {
    pub(crate) fn disarmings<'a>(&'a self, helpers: &dyn Helpers<'a>) -> Vec<Disarming<'a>> {
        let at =
            |node: CodeNode<'a>, kind| Disarming { kind, line: node.line(), text: node.text() };
        let nodes = self.test_regions().flat_map(CodeNode::subtree);
        let idle_checks = nodes.filter_map(|node| {
            let (name, value) = redefined_check(node)?;
            (!self.has_live_check(value, helpers)).then(|| at(node, DisarmingKind::IdleCheck(name)))
        });
        let setups = self.setups().flat_map(|setup| setup.node().subtree());
        let forced_passes = setups.filter(|node| forces_a_pass(*node));
        idle_checks.chain(forced_passes.map(|node| at(node, DisarmingKind::ForcedPass))).collect()
    }
}

/// The name of the runner's check that the node defines anew, and the code that stands for it.
fn redefined_check(node: CodeNode<'_>) -> Option<(&str, CodeNode<'_>)> {
    let value = match node.construct() {
        Construct::Function => node,
        Construct::Assign => node.child_at(Position::Value)?,
        _ => return None,
    };
    let (profile, target) = (node.profile(), node.child_at(Position::Name)?.peeled());
    let name = target.chain().pop()?.name;
    let is_matcher = profile.matchers.get(name).is_some();
    // A plain `ok` or `equal` is as likely the test's own word, and so is a fake's `expect` method.
    let is_check = match target.construct() {
        Construct::Member if is_matcher => profile.check_calls.matches(&target.call_path()),
        _ if is_matcher => name.starts_with("assert"),
        _ => profile.fluent_roots.matches(name) && !node.is_method(),
    };
    let is_code = || value.subtree().any(CodeNode::is_callable) || assigns_mock(node);
    // A list of cases may be called `expect`, and hold a function.
    let is_data = || !is_matcher && value.peeled().is(Construct::List);
    (is_check && is_code() && !is_data()).then_some((name, value))
}

/// Under a condition, such an exit is how a test's own child process ends.
fn forces_a_pass(node: CodeNode) -> bool {
    matches!(node.construct(), Construct::Call | Construct::Assign)
        && node.profile().forced_passes.matches(node.text())
        && !node
            .ancestors()
            .any(|outer| matches!(outer.construct(), Construct::If | Construct::Arm))
}
