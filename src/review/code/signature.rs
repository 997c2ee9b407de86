//! What each function of a file must be given.

use super::construct::{Construct, Position};
use super::file::CodeFile;
use super::function::parameter_names;
use super::node::CodeNode;

/// Functions that are called by the name of their class.
const CONSTRUCTORS: [&str; 2] = ["__init__", "constructor"];

pub(crate) struct Signature<'a> {
    /// The name by which it is called.
    pub(crate) name: &'a str,
    pub(crate) parameters: Vec<&'a str>,
    /// How many of them have no default.
    pub(crate) required: usize,
}

impl CodeFile {
    pub(crate) fn signatures(&self) -> Vec<Signature<'_>> {
        let signature = |node: CodeNode<'_>| node.is_callable() || node.is(Construct::Container);
        let nodes = self.tree.root().subtree().filter(|node| signature(*node));
        nodes.filter_map(|node| of_function(node).or_else(|| of_fields(node))).collect()
    }
}

fn of_function(function: CodeNode) -> Option<Signature> {
    let mut name = function.function_name()?;
    if CONSTRUCTORS.contains(&name) {
        name = function.ancestors().find(|outer| outer.is(Construct::Container))?.name()?;
    }
    let parameters = parameter_names(function);
    let written = function.child_at(Position::Parameters).into_iter().flat_map(CodeNode::children);
    let optional = written.filter(|parameter| is_optional(parameter.text())).count();
    let name = name.rsplit('.').next()?;
    Some(Signature { name, required: parameters.len().saturating_sub(optional), parameters })
}

/// As `rate=10`, `*rest`, `...rest` and `rate?: number` are.
fn is_optional(parameter: &str) -> bool {
    parameter.starts_with(['*', '/'])
        || parameter.contains("...")
        || parameter.contains("?:")
        || parameter.replace("=>", "").contains('=')
}

/// A Python dataclass takes its fields: `cents: int` is required, and `rate: int = 10` is not.
fn of_fields(class: CodeNode) -> Option<Signature> {
    let statements = class.child_at(Position::Body)?.children().map(CodeNode::peeled);
    let fields: Vec<_> = statements.filter(|statement| statement.is(Construct::Assign)).collect();
    if !class.is(Construct::Container) || fields.is_empty() {
        return None;
    }
    Some(Signature {
        name: class.name()?,
        parameters: fields.iter().filter_map(|field| field.name()).collect(),
        required: fields.iter().filter(|field| field.child_at(Position::Value).is_none()).count(),
    })
}
