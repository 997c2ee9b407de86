//! A function's parameters, and the functions that it defines.

use std::collections::{HashMap, HashSet};

use super::construct::{Construct, Position};
use super::node::CodeNode;
use super::term::Bindings;

#[derive(Default)]
pub(super) struct InnerFunctions<'a> {
    pub(super) called: HashMap<&'a str, CodeNode<'a>>,
    /// Indexes of those that nothing names.
    pub(super) unused: HashSet<usize>,
}

impl<'a> InnerFunctions<'a> {
    pub(super) fn of(function: CodeNode<'a>, bindings: &Bindings<'a>) -> Self {
        let callees = function.all(Construct::Call).filter_map(CodeNode::first_child);
        let callees: HashSet<_> =
            callees.filter(|name| name.is(Construct::Name)).map(CodeNode::text).collect();
        let mut found = Self::default();
        for node in function.subtree().skip(1) {
            let Some((inner, name)) =
                node.as_function().and_then(|inner| Some((inner, node.name()?)))
            else {
                continue;
            };
            if callees.contains(name) {
                found.called.insert(name, inner);
            } else if bindings.mentions(name) == 1
                && node.annotations().is_empty()
                && !node.is_method()
            {
                found.unused.insert(inner.index);
            }
        }
        found
    }
}

impl<'a> CodeNode<'a> {
    /// The name of a function, or of the variable or field that a lambda is assigned to.
    pub(super) fn function_name(self) -> Option<&'a str> {
        let place = || self.parent().filter(|it| it.is(Construct::Assign))?.first_child();
        self.is_callable().then(|| self.name().or_else(|| Some(place()?.text())))?
    }

    /// The name by which a function is called: the `fee` of `exports.fee = …` or of `{ fee: … }`.
    pub(super) fn called_name(self) -> Option<&'a str> {
        let key = || self.parent().filter(|it| it.is(Construct::Pair))?.first_child();
        let name =
            self.is_callable().then(|| self.function_name().or_else(|| Some(key()?.text())))??;
        name.trim_matches(['"', '\'']).rsplit('.').next()
    }

    /// The class or the type of which a function is a method.
    pub(super) fn holder_name(self) -> Option<&'a str> {
        if let Some(receiver) = self.child_at(Position::Receiver) {
            return receiver.names().last();
        }
        let holder = self.ancestors().find(|it| it.is_callable() || it.is(Construct::Container))?;
        match holder.name() {
            _ if holder.is_callable() || holder.kind() == "mod_item" => None,
            // Rust's `impl Trait for Type` has no name, and the type stands last.
            None => holder.child_at(Position::Body)?.previous_sibling()?.names().next(),
            name => name,
        }
    }

    /// Whether a function around it takes `name`.
    pub(super) fn has_the_parameter(self, name: &str) -> bool {
        let mut functions = self.ancestors().filter(|outer| outer.is_callable());
        functions.any(|function| parameter_names(function).contains(&name))
    }

    /// Whether a class or an object defines it, so that it is called through them.
    pub(super) fn is_method(self) -> bool {
        use Construct::{Block, Brackets, Call, Container, List, Other, Preamble};
        let holder = self
            .ancestors()
            .find(|outer| !matches!(outer.construct(), Block | Preamble | Brackets));
        holder.is_some_and(|holder| matches!(holder.construct(), Container | List | Call | Other))
    }
}

/// What the function and its subtests call the handles that the runner gives them.
pub(super) fn handle_names<'a>(function: CodeNode<'a>) -> HashSet<&'a str> {
    let subtests = &function.profile().subtest_calls;
    let is_subtest = |lambda: &CodeNode| {
        let call = lambda.parent().and_then(CodeNode::parent);
        call.is_some_and(|call| call.is(Construct::Call) && subtests.matches(&call.call_path()))
    };
    let lambdas = function.all(Construct::Lambda).filter(|it| subtests.is_used() && is_subtest(it));
    lambdas.filter_map(|lambda| parameter_names(lambda).first().copied()).collect()
}

/// In the order of a call's arguments, so without the receiver.
pub(super) fn parameter_names<'a>(function: CodeNode<'a>) -> Vec<&'a str> {
    let Some(list) = function.child_at(Position::Parameters) else { return Vec::new() };
    let mut names: Vec<_> = list.is(Construct::Name).then(|| list.text()).into_iter().collect();
    for parameter in list.children() {
        let before = names.len();
        names.extend(
            parameter
                .children()
                .filter(|part| part.position() == Position::Name)
                .map(CodeNode::text),
        );
        if names.len() == before {
            names.push(parameter.names().next().unwrap_or_default());
        }
    }
    names.retain(|name| !matches!(*name, "self" | "cls"));
    names
}
