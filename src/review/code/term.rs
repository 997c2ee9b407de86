//! An expression as a row of names and values, with its variables replaced by what they hold, so
//! that `got = fee(250); assert got == want` and `assert fee(250) == 25` read the same.

use std::collections::HashMap;

use super::chain::CallLink;
use super::construct::{Construct, Position};
use super::file::CodeFile;
use super::literal::Literal;
use super::node::CodeNode;

/// Variables are replaced until this many nodes have been read.
const MAX_REPLACED_NODES: usize = 300;

#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) enum Term<'a> {
    Name(&'a str),
    /// A name that is called.
    Callee(&'a str),
    Operator(&'a str),
    Value(Literal),
}

impl<'a> Term<'a> {
    pub(crate) fn name(&self) -> Option<&'a str> {
        match self {
            Self::Name(name) | Self::Callee(name) => Some(name),
            Self::Operator(_) | Self::Value(_) => None,
        }
    }

    pub(crate) fn callee(&self) -> Option<&'a str> {
        match self {
            Self::Callee(name) => Some(name),
            _ => None,
        }
    }
}

pub(crate) fn names<'a>(terms: &[Term<'a>]) -> Vec<&'a str> {
    terms.iter().filter_map(Term::name).collect()
}

pub(crate) fn literals<'t>(terms: &'t [Term]) -> Vec<&'t Literal> {
    let value = |term: &'t Term| match term {
        Term::Value(literal) => Some(literal),
        _ => None,
    };
    terms.iter().filter_map(value).collect()
}

/// What the names in one call of one function stand for.
pub(super) struct Bindings<'a> {
    pub(super) file: &'a CodeFile,
    /// Each variable's assignments, in order.
    assignments: HashMap<&'a str, Vec<CodeNode<'a>>>,
    arguments: HashMap<&'a str, Vec<Term<'a>>>,
    mentions: HashMap<&'a str, usize>,
}

impl<'a> Bindings<'a> {
    pub(super) fn of(
        file: &'a CodeFile,
        function: CodeNode<'a>,
        arguments: HashMap<&'a str, Vec<Term<'a>>>,
    ) -> Self {
        let (mut assignments, mut mentions) = (HashMap::<_, Vec<_>>::new(), HashMap::new());
        for node in function.subtree() {
            match node.construct() {
                Construct::Name => *mentions.entry(node.text()).or_default() += 1,
                Construct::Assign if node.child_at(Position::Value).is_some() => {
                    for name in assigned_names(node) {
                        assignments.entry(name).or_default().push(node);
                    }
                }
                _ => {}
            }
        }
        Self { file, assignments, arguments, mentions }
    }

    pub(super) fn mentions(&self, name: &str) -> usize {
        self.mentions.get(name).copied().unwrap_or_default()
    }

    /// What was last assigned to the variable before `name` reads it.
    fn local_value(&self, name: CodeNode<'a>) -> Option<CodeNode<'a>> {
        let assignments = self.assignments.get(name.text())?;
        let earlier = assignments.partition_point(|node| node.indexes().end <= name.index);
        let assignment = assignments.get(earlier.checked_sub(1)?)?;
        let (targets, values) =
            (assigned_names(*assignment), assignment.child_at(Position::Value)?);
        // `got, want := f(), 3` gives each name a value of its own.
        if targets.len() > 1
            && values.is(Construct::Brackets)
            && values.children().count() == targets.len()
        {
            return values
                .children()
                .nth(targets.iter().position(|target| *target == name.text())?);
        }
        Some(values)
    }

    /// The value of a variable, or of a constant of the file.
    pub(super) fn value(&self, name: CodeNode<'a>) -> Option<CodeNode<'a>> {
        let constant = || {
            let definition = self.file.definition(name.text(), name)?;
            definition.code().filter(|_| definition.node().is(Construct::Assign))
        };
        let value = self.local_value(name).or_else(constant)?.peeled();
        (!value.is_callable()).then_some(value)
    }

    /// The links of the call that made the variable with which `links` begin.
    pub(super) fn maker(&self, links: &[CallLink<'a>]) -> Option<Vec<CallLink<'a>>> {
        let variable = links.get(1)?.receiver.filter(|root| root.is(Construct::Name))?;
        Some(self.local_value(variable)?.chain())
    }

    /// `node`, or its value if it is a variable that nothing can have changed since it was set.
    pub(super) fn settled(&self, node: CodeNode<'a>) -> CodeNode<'a> {
        let node = node.peeled();
        let Some(value) = node.is(Construct::Name).then(|| self.local_value(node)).flatten() else {
            return node;
        };
        let statement = node
            .ancestors()
            .find(|outer| outer.parent().is_some_and(|block| block.is(Construct::Block)));
        let previous = statement.and_then(CodeNode::previous_sibling).map(CodeNode::peeled);
        let assignment = value.ancestors().find(|outer| outer.inner().is_none());
        let was_just_set = previous.is_some()
            && previous == assignment
            && (Literal::of(value).is_some() || value.peeled().is(Construct::Name));
        if was_just_set || self.mentions(node.text()) == 2 { value.peeled() } else { node }
    }

    pub(super) fn terms(&self, top: CodeNode<'a>) -> Vec<Term<'a>> {
        let (mut terms, mut pending, mut replaced) = (Vec::new(), vec![top], 0);
        while let Some(node) = pending.pop() {
            if let Some(literal) = Literal::of(node) {
                terms.push(Term::Value(literal));
                continue;
            }
            match node.construct() {
                Construct::Type => continue,
                Construct::Text => terms.push(Term::Value(Literal::of_token(node))),
                Construct::Unary | Construct::Binary => terms.push(Term::Operator(node.operator())),
                Construct::Name if is_callee(node) => match self.local_value(node) {
                    Some(value)
                        if value.is(Construct::Call)
                            && !is_label(node)
                            && replaced < MAX_REPLACED_NODES =>
                    {
                        replaced += value.size();
                        pending.push(value);
                    }
                    _ => terms.push(Term::Callee(node.text())),
                },
                Construct::Name if is_label(node) || replaced > MAX_REPLACED_NODES => {
                    terms.push(Term::Name(node.text()));
                }
                Construct::Name => match (self.arguments.get(node.text()), self.value(node)) {
                    (Some(argument), _) if self.local_value(node).is_none() => {
                        replaced += argument.len();
                        terms.extend(argument.iter().cloned());
                    }
                    (_, Some(value)) if value.size() <= MAX_REPLACED_NODES => {
                        replaced += value.size();
                        pending.push(value);
                    }
                    _ => terms.push(Term::Name(node.text())),
                },
                _ => {}
            }
            let first_child = pending.len();
            match node.construct() {
                Construct::Wrapper => pending.extend(node.inner()),
                _ => pending.extend(node.children()),
            }
            let parts = &mut pending[first_child..];
            // The order of a record's fields, or of keyword arguments, means nothing.
            if parts.iter().all(|part| part.is(Construct::Pair)) {
                parts.sort_by_key(|pair| pair.first_child().map(CodeNode::text));
            }
            parts.reverse();
        }
        terms
    }
}

/// The plain names on the left of an assignment.
fn assigned_names<'a>(assignment: CodeNode<'a>) -> Vec<&'a str> {
    let Some(target) = assignment.child_at(Position::Name).map(CodeNode::peeled) else {
        return Vec::new();
    };
    match target.construct() {
        Construct::Name | Construct::List | Construct::Brackets => {
            let is_plain =
                |name: &CodeNode| name.parent().is_some_and(|parent| !parent.is(Construct::Member));
            target.all(Construct::Name).filter(is_plain).map(CodeNode::text).collect()
        }
        _ => Vec::new(),
    }
}

pub(super) fn is_callee(name: CodeNode) -> bool {
    let mut callee = name;
    for parent in name.ancestors() {
        match parent.construct() {
            Construct::Call => return callee.position() != Position::Receiver,
            Construct::Member if parent.first_child() != Some(callee) => callee = parent,
            Construct::Wrapper => callee = parent,
            _ => break,
        }
    }
    false
}

/// Whether the name is a member or a key, and so no variable.
pub(super) fn is_label(name: CodeNode) -> bool {
    let Some(parent) = name.ancestors().find(|parent| parent.inner().is_none()) else {
        return false;
    };
    let is_first = parent.first_child().is_some_and(|first| first.contains(name));
    match parent.construct() {
        Construct::Member => !is_first,
        Construct::Pair => is_first,
        _ => false,
    }
}
