//! What a test does besides checking: how it prepares its objects, and what it does to modules.

use std::collections::{HashMap, HashSet};

use super::assertion::{Assertion, names_expectation};
use super::chain::path_of;
use super::circumstances::can_fail;
use super::construct::{Construct, Position};
use super::declaration::Declared;
use super::literal::Literal;
use super::node::CodeNode;
use super::profile::Pattern;
use super::term::{Bindings, literals};

const SETTERS: [&str; 4] = ["setattr", "delattr", "Object.assign", "Object.defineProperty"];
const MUTATORS: [&str; 9] =
    ["update", "clear", "append", "extend", "insert", "pop", "push", "setdefault", "add"];
static PRINTERS: Pattern = Pattern::new(r"(?i-u)(^|\.)(e?print|console|log|dbg|debug|info|warn)");

/// A statement that hands values to an object of the test, as `cart.add("tea")` does.
pub(crate) struct SetupStep<'a> {
    pub(crate) values: Vec<Literal>,
    node: CodeNode<'a>,
}

impl SetupStep<'_> {
    /// A check in a helper counts as later than every step.
    pub(crate) fn precedes(&self, check: &Assertion) -> bool {
        check.helper.is_some() || self.node.index < check.node.index
    }
}

impl<'a> Declared<'a> {
    /// In the order of the text.
    pub(crate) fn setup_steps(self) -> Vec<SetupStep<'a>> {
        let Some(code) = self.code() else { return Vec::new() };
        let (locals, bindings) =
            (self.local_names(), Bindings::of(self.file, code, HashMap::new()));
        let statements = code.all(Construct::Block).flat_map(CodeNode::children);
        let mut steps: Vec<_> = statements
            .map(CodeNode::peeled)
            .filter(|&node| acts_on(node, &locals))
            .map(|node| {
                let values = literals(&bindings.terms(node)).into_iter().cloned().collect();
                SetupStep { values, node }
            })
            .filter(|step| !step.values.is_empty())
            .collect();
        steps.sort_by_key(|step| step.node.index);
        steps
    }

    /// The values that it hands to calls which neither check nor print, as in `write(path, "3.7")`.
    /// Only the caller knows `checks` that are methods of the test's own objects.
    pub(crate) fn fed_values(self, checks: &[Assertion]) -> Vec<Literal> {
        let Some(code) = self.code() else { return Vec::new() };
        let bindings = Bindings::of(self.file, code, HashMap::new());
        let own = code.subtree().filter(|node| node.as_function().is_some());
        let own_functions: HashSet<_> = own.filter_map(CodeNode::name).collect();
        let own_checks = checks.iter().filter(|check| check.helper.is_none());
        let checked: HashSet<_> = own_checks.map(|check| check.node.index).collect();
        let feeds = |call: &CodeNode| {
            let path = call.call_path();
            call.is(Construct::Call)
                && !PRINTERS.matches(&path)
                && !own_functions.contains(path.as_str())
                && is_plain_step(*call)
                && !checked.contains(&call.index)
        };
        let statements = code.all(Construct::Block).flat_map(CodeNode::children);
        let calls = statements.map(CodeNode::peeled).filter(feeds);
        let terms: Vec<_> = calls.flat_map(|call| bindings.terms(call)).collect();
        literals(&terms).into_iter().cloned().collect()
    }

    /// Whether it may leave an imported module changed for other tests. Only a test's own patches
    /// are undone by its runner.
    pub(crate) fn alters_imports(self) -> bool {
        let is_imported = |node: CodeNode| {
            // `vars(shop)` is the module's own table of names.
            let root = node.names().find(|name| *name != "vars");
            self.file.imports.iter().any(|import| Some(import.local.as_str()) == root)
        };
        let runs_on_load = |node: CodeNode| !node.ancestors().any(CodeNode::is_callable);
        let alters = |node: CodeNode| match node.construct() {
            Construct::Assign => node.child_at(Position::Name).is_some_and(|target| {
                matches!(target.peeled().construct(), Construct::Member | Construct::Index)
                    && is_imported(target)
            }),
            Construct::Call if node == self.node() && self.name().is_empty() => {
                is_imported(node) && node.chain().len() > 1
                    || is_patch(node)
                    || changed_for_good(node).is_some_and(is_imported)
            }
            Construct::Call => {
                runs_on_load(node) && is_patch(node)
                    || changed_for_good(node).is_some_and(is_imported)
            }
            _ => false,
        };
        self.code().is_some_and(|code| code.subtree().any(alters))
    }
}

/// Whether the statement calls a method of one of `objects`, or sets a field of it, and checks
/// nothing.
fn acts_on(statement: CodeNode, objects: &HashSet<&str>) -> bool {
    let links = match statement.construct() {
        Construct::Call => statement.chain(),
        Construct::Assign => {
            statement.child_at(Position::Name).map(CodeNode::chain).unwrap_or_default()
        }
        _ => return false,
    };
    let Some(root) = statement.names().next().filter(|_| links.len() > 1) else { return false };
    let profile = statement.profile();
    let is_runner_call = links.len() == 2 && profile.test_handles.matches(root);
    objects.contains(root)
        && !is_runner_call
        && !names_expectation(root)
        && links.last().is_some_and(|last| profile.matchers.get(last.name).is_none())
        && is_plain_step(statement)
}

/// What the call changes with no runner to undo it: the `shop` of `setattr(shop, …)`, or the
/// `shop.RATES` of `shop.RATES.clear()`.
fn changed_for_good(call: CodeNode) -> Option<CodeNode> {
    let last = call.chain().pop()?;
    match last.receiver {
        _ if SETTERS.contains(&call.call_path().as_str()) => last.arguments().first().copied(),
        Some(receiver)
            if MUTATORS.contains(&last.name) && receiver.call_paths().all(|it| it == "vars") =>
        {
            Some(receiver)
        }
        Some(patch) if last.name == "start" && is_patch(patch) => Some(patch),
        _ => None,
    }
}

fn is_plain_step(statement: CodeNode) -> bool {
    !statement.subtree().any(CodeNode::is_callable) && !can_fail(statement)
}

fn is_patch(call: CodeNode) -> bool {
    let links = call.chain();
    (1..=links.len()).any(|end| call.profile().patch_calls.matches(&path_of(&links[..end])))
}
