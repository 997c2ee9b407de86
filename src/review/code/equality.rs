//! Product code whose equality holds for anything, so that it meets every expected value.

use super::circumstances::can_fail;
use super::construct::{Construct, Position};
use super::file::CodeFile;
use super::function::parameter_names;
use super::node::CodeNode;
use super::profile::Pattern;

/// The methods through which checks compare, in any of the languages.
static EQUALS: Pattern = Pattern::new("^(__eq__|eq|[eE]quals?|isEqual|asymmetricMatch)$");
static DIFFERS: Pattern = Pattern::new("^(__ne__|ne)$");
/// Names of types that say that they are left out of comparisons.
static WILDCARD_TYPES: Pattern = Pattern::new("(?i-u)any|wildcard|ignore|dontcare|always");

/// How many are excused by their design. Each costs a search of the file.
const MAX_EQUALITIES: usize = 16;

impl CodeFile {
    pub(super) fn blind_equalities(&self) -> Vec<CodeNode<'_>> {
        let mut found = Vec::new();
        self.visit_product(|node| {
            found.extend(accepts_anything(node).then_some(node));
            true
        });
        if found.len() <= MAX_EQUALITIES {
            found.retain(|method| !self.is_blind_by_design(*method));
        }
        found
    }

    fn is_blind_by_design(&self, method: CodeNode) -> bool {
        let Some(holder) = method.holder_name() else { return false };
        let parameters = method.child_at(Position::Parameters).into_iter();
        let mut types = parameters.flat_map(CodeNode::names);
        types.any(|name| name == "Self" || name == holder) && self.has_no_fields(holder)
            || WILDCARD_TYPES.matches(holder) && !self.hands_out(holder, method)
    }

    /// As Rust's `struct Marker;` and Go's `type Marker struct{}`, whose values are all the same.
    fn has_no_fields(&self, name: &str) -> bool {
        let mut types = self.tree.root().all(Construct::Field).filter(|it| it.name() == Some(name));
        types.any(|definition| {
            let has_data = definition.names().any(|it| it != name && it.len() > 1);
            definition.text().contains("PhantomData")
                || !has_data && !definition.text().contains(['(', ':'])
        })
    }

    /// Whether a function uses the type or an instance of it. A wildcard such as `ANY = _Any()` is
    /// there for callers to compare with, and is not the result of anything.
    fn hands_out(&self, name: &str, method: CodeNode) -> bool {
        let mut names = vec![name];
        let mut is_used = false;
        self.visit_product(|node| {
            if node.is(Construct::Assign) && node.names().any(|it| it == name) {
                names.extend(node.name());
            }
            !node.is_callable()
        });
        self.visit_product(|node| {
            let is_its_own = node.contains(method) || node.holder_name() == Some(name);
            if node.is_callable() && !is_its_own {
                is_used |= node.names().any(|it| names.contains(&it));
            }
            // A class inside a function is made for that function's result.
            is_used |= node.is_callable() && node != method && node.contains(method);
            !node.is_callable()
        });
        is_used
    }
}

fn accepts_anything(function: CodeNode) -> bool {
    let Some(name) = function.called_name() else { return false };
    if !EQUALS.matches(name) && !DIFFERS.matches(name) {
        return false;
    }
    let is_method = function.holder_name().is_some()
        || function.is_method()
        || function.function_name() != Some(name);
    let Some(body) = function.child_at(Position::Body).filter(|_| is_method) else { return false };
    let is_accepting = |result: CodeNode| {
        let value = if result.is(Construct::Return) { result.first_child() } else { Some(result) };
        value.and_then(CodeNode::constant_truth) == Some(EQUALS.matches(name))
    };
    let may_leave = |it: &CodeNode| it.all(Construct::Return).next().is_some() || can_fail(*it);
    let always = match body.statements().into_iter().map(CodeNode::peeled).find(may_leave) {
        Some(exit) if exit.is(Construct::Return) => is_accepting(exit),
        // It tells of a difference by failing.
        Some(_) if can_fail(body) => false,
        _ => body.all(Construct::Return).all(is_accepting) && is_accepting(body.last_statement()),
    };
    // JavaScript lets a function leave out the parameters that it does not read.
    always && (name == "asymmetricMatch" || !parameter_names(function).is_empty())
}
