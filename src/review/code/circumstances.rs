//! For each node of a function, whether a failure there would reach the runner.

use std::collections::HashSet;

use super::assertion::Defusal;
use super::condition::Connective;
use super::construct::{Construct, Position};
use super::literal::Literal;
use super::node::CodeNode;

#[derive(Clone, Copy, Default)]
pub(super) struct Circumstance {
    pub(super) defusal: Option<Defusal>,
    pub(super) is_conditional: bool,
}

impl Circumstance {
    const CONDITIONAL: Self = Self { defusal: None, is_conditional: true };

    pub(super) fn defused(defusal: Defusal) -> Self {
        Self { defusal: Some(defusal), is_conditional: false }
    }

    #[must_use]
    pub(super) fn and(self, other: Self) -> Self {
        Self {
            defusal: self.defusal.or(other.defusal),
            is_conditional: self.is_conditional || other.is_conditional,
        }
    }
}

pub(super) struct Circumstances {
    first_index: usize,
    of_nodes: Vec<Circumstance>,
}

impl Circumstances {
    /// `outer` holds for the whole function. `unused` are the indexes of functions never called.
    pub(super) fn of(function: CodeNode, outer: Circumstance, unused: &HashSet<usize>) -> Self {
        let mut all = Self { first_index: function.index, of_nodes: vec![outer; function.size()] };
        // A test that takes a callback to end it may leave its checks to a timer or a promise.
        let handles = &function.profile().test_handles;
        let parameters = function.child_at(Position::Parameters);
        let has_callback = parameters
            .is_some_and(|list| list.names().any(|name| name != "t" && handles.matches(name)));
        for parent in function.subtree() {
            let mut inherited = all.at(parent);
            if unused.contains(&parent.index) {
                inherited = inherited.and(Circumstance::defused(Defusal::Unreachable));
            } else if !has_callback && is_abandoned(parent) {
                inherited = inherited.and(Circumstance::defused(Defusal::NotAwaited));
            } else if parent.is(Construct::Call) && drops_rejection(parent) {
                inherited = inherited.and(Circumstance::defused(Defusal::Caught));
            }
            all.of_nodes[parent.index - all.first_index] = inherited;
            for child in parent.children() {
                all.of_nodes[child.index - all.first_index] = inherited.and(within(parent, child));
                if parent.is(Construct::Block) {
                    inherited = inherited.and(after(child));
                }
            }
        }
        all
    }

    pub(super) fn at(&self, node: CodeNode) -> Circumstance {
        let index = node.index.checked_sub(self.first_index);
        index.and_then(|index| self.of_nodes.get(index)).copied().unwrap_or_default()
    }
}

/// What `parent` does to the code in `child`.
fn within(parent: CodeNode, child: CodeNode) -> Circumstance {
    let is_body = child.position() == Position::Body;
    let swallows = |call: CodeNode| call.profile().swallowers.matches(head_of(call));
    let is_skip_mark = |mark: CodeNode| mark.profile().skip_marks.matches(mark.text());
    let defusal = match parent.construct() {
        Construct::If if let Some(choice) = parent.choice() => {
            let is_consequence = child == choice.consequence;
            match choice.condition.constant_truth() {
                _ if !is_consequence && Some(child) != choice.alternative => None,
                Some(truth) => (truth != is_consequence).then_some(Defusal::Unreachable),
                None if choice.alternative.is_none() => return Circumstance::CONDITIONAL,
                None => None,
            }
        }
        Construct::Block if child.annotations().into_iter().any(is_skip_mark) => {
            Some(Defusal::Unreachable)
        }
        Construct::Arguments if skips_subtest(parent) => Some(Defusal::Unreachable),
        Construct::Loop if is_body && never_loops(parent) => Some(Defusal::Unreachable),
        Construct::Try if is_body && parent.children().any(swallows_failures) => {
            Some(Defusal::Caught)
        }
        Construct::With if is_body && parent.first_child().is_some_and(swallows) => {
            Some(Defusal::Caught)
        }
        Construct::Call if child.is(Construct::Arguments) && swallows(parent) => {
            Some(Defusal::Caught)
        }
        Construct::Binary if let Some((connective, left, right)) = parent.connective() => {
            let decisive = Some(matches!(connective, Connective::Or));
            (child == right && left.constant_truth() == decisive).then_some(Defusal::Unreachable)
        }
        // A function that is assigned to `_` is never called.
        Construct::Assign
            if child.is_callable()
                && parent
                    .first_child()
                    .is_some_and(|first| first == child || first.text() == "_") =>
        {
            Some(Defusal::Unreachable)
        }
        _ => None,
    };
    Circumstance { defusal, is_conditional: false }
}

/// Whether these are arguments as in `t.step({ name: "a", ignore: true, fn() {} })` or
/// `t.test("a", { skip: true }, () => {})`.
fn skips_subtest(node: CodeNode) -> bool {
    let profile = node.profile();
    let is_subtest = |call: CodeNode| {
        call.is(Construct::Call) && profile.subtest_calls.matches(&call.call_path())
    };
    let skips = |options: CodeNode| {
        let mut pairs = options.children().filter(|option| option.is(Construct::Pair));
        options.is(Construct::List) && pairs.any(|pair| profile.skip_marks.matches(pair.text()))
    };
    profile.subtest_calls.is_used()
        && node.children().any(skips)
        && node.parent().is_some_and(is_subtest)
}

/// Enough of a call's text to see what is called, and with what.
fn head_of<'a>(call: CodeNode<'a>) -> &'a str {
    let text = call.text();
    &text[..text.floor_char_boundary(80)]
}

/// What a statement does to those that follow it in its block.
fn after(statement: CodeNode) -> Circumstance {
    let statement = statement.peeled();
    if is_exit(statement) {
        return Circumstance::defused(Defusal::Unreachable);
    }
    let Some(choice) = statement.choice() else { return Circumstance::default() };
    let last = choice.consequence.last_statement();
    let skips = || last.subtree().any(CodeNode::is_skip_call);
    match choice.condition.constant_truth() {
        Some(true) if is_exit(last) => Circumstance::defused(Defusal::Unreachable),
        None if is_exit(last) && !skips() && !can_fail(choice.consequence) => {
            Circumstance::CONDITIONAL
        }
        _ => Circumstance::default(),
    }
}

fn is_exit(statement: CodeNode) -> bool {
    matches!(statement.construct(), Construct::Return | Construct::Jump) || statement.is_skip_call()
}

fn never_loops(node: CodeNode) -> bool {
    let source = node.child_at(Position::Value).or_else(|| node.child_at(Position::Condition));
    source.and_then(Literal::of).is_some_and(|literal| !literal.is_truthy())
}

/// Whether the node is a handler that catches a failed check and goes on.
fn swallows_failures(handler: CodeNode) -> bool {
    if !handler.is(Construct::Catch) {
        return false;
    }
    let caught = handler.first_child().filter(|first| !first.is(Construct::Block));
    handler.profile().failure_types.matches(caught.map_or("", CodeNode::text)) && !can_fail(handler)
}

/// Whether the call is a promise's `catch` whose handler lets the test go on.
fn drops_rejection(call: CodeNode) -> bool {
    let is_catch = |callee: CodeNode| callee.text().ends_with(".catch");
    let handler = call.child_at(Position::Arguments).and_then(CodeNode::first_child);
    call.first_child().is_some_and(is_catch)
        && handler.is_some_and(|handler| handler.is_callable() && !can_fail(handler))
}

/// Whether the node is a statement that starts something and does not wait for it.
fn is_abandoned(node: CodeNode) -> bool {
    let deferred = &node.profile().deferred_calls;
    deferred.is_used()
        && node.is(Construct::Brackets)
        && node.parent().is_some_and(|parent| parent.is(Construct::Block))
        && node
            .only_child()
            .is_some_and(|call| call.ends_chain() && deferred.matches(&call.call_path()))
        && !node.ancestors().any(|outer| {
            outer.is(Construct::Call)
                && outer.first_child().is_some_and(|callee| callee.text() == "Promise")
        })
}

/// Whether anything in the node looks able to fail a test.
pub(super) fn can_fail(node: CodeNode) -> bool {
    let profile = node.profile();
    let is_check = |path: String| {
        profile.check_calls.matches(&path)
            || profile.fail_calls.matches(&path)
            || profile.implicit_checks.matches(&path)
            || path.split('.').any(|name| profile.fluent_roots.matches(name))
    };
    node.subtree().any(|part| matches!(part.construct(), Construct::Assert | Construct::Throw))
        || node.call_paths().any(is_check)
}
