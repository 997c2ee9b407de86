//! The names for which a test puts something of its own in place of the real code.

use std::cell::LazyCell;
use std::collections::HashMap;

use super::chain::{CallLink, path_of};
use super::construct::{Construct, Position};
use super::declaration::{Declared, Purpose};
use super::literal::Literal;
use super::node::CodeNode;
use super::term::Bindings;

impl<'a> Declared<'a> {
    /// The names that it patches, assigns over, or defines again inside a test.
    pub(crate) fn replaced_names(self) -> Vec<String> {
        self.names_replaced_by(|_| true)
    }

    /// Those that other files see replaced too: a definition hides a name only in its own file.
    pub(crate) fn overwritten_names(self) -> Vec<String> {
        self.names_replaced_by(|node| !node.is(Construct::Function))
    }

    fn names_replaced_by(self, counts: fn(&CodeNode) -> bool) -> Vec<String> {
        let mut names = Vec::new();
        let bindings = LazyCell::new(|| Bindings::of(self.file, self.node(), HashMap::new()));
        for node in self.parts().into_iter().flat_map(CodeNode::subtree).filter(counts) {
            match node.construct() {
                Construct::Call if node.ends_chain() => {
                    let links = node.chain();
                    names.extend(self.patched_by(&links));
                    // A spy may be kept in a variable, and be given its answer later.
                    if let Some(maker) = bindings.maker(&links) {
                        names.extend(self.patched_by(&[&maker, &links[1..]].concat()));
                    }
                }
                Construct::Function | Construct::Assign => {
                    let target = node.child_at(Position::Name).map(CodeNode::peeled);
                    let is_visible = match target {
                        Some(target) if target.is(Construct::Member) => true,
                        _ => !node.is_method() && self.purpose() != Purpose::Helper,
                    };
                    if is_visible && (node.as_function().is_some() || assigns_mock(node)) {
                        names.extend(
                            target.and_then(|target| target.names().last()).map(str::to_owned),
                        );
                    }
                }
                _ => {}
            }
        }
        names
    }

    /// Whether it is a helper that is called by its name alone, and so can hide a namesake.
    pub(crate) fn is_free_function(self) -> bool {
        let has_receiver = |code: CodeNode| {
            let first = code.child_at(Position::Parameters).and_then(|list| list.names().next());
            code.child_at(Position::Receiver).is_some() || first == Some("self")
        };
        self.purpose() == Purpose::Helper
            && self.is_function()
            && !self.code().is_some_and(has_receiver)
    }

    fn patched_by(self, links: &[CallLink<'a>]) -> Vec<String> {
        if !self.node().profile().patch_calls.matches(&path_of(links)) {
            return Vec::new();
        }
        let arguments = links.iter().map(|link| link.arguments()).find(|list| !list.is_empty());
        let arguments = arguments.unwrap_or_default();
        let text_of = |argument: &CodeNode| match Literal::of(*argument) {
            Some(Literal::Text(text)) => Some(text),
            _ => None,
        };
        match (arguments.iter().take(2).find_map(text_of), arguments.first()) {
            // A whole module is replaced, and with it all that the file imports from there.
            (Some(module), _) if module.contains('/') => {
                self.file.imports_from(&module).map(|import| import.local.clone()).collect()
            }
            (Some(target), _) => target.rsplit('.').take(1).map(str::to_owned).collect(),
            (None, Some(target)) => {
                target.chain().pop().map(|last| last.name.to_owned()).into_iter().collect()
            }
            (None, None) => Vec::new(),
        }
    }
}

pub(super) fn assigns_mock(assignment: CodeNode) -> bool {
    let links = assignment.child_at(Position::Value).map(CodeNode::chain).unwrap_or_default();
    links.iter().any(|link| assignment.profile().mock_makers.matches(link.name))
}
