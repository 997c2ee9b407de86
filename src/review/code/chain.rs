//! A call or a member access as a row of names: `expect(a).not.toBe(b)` has three links.

use super::construct::{Construct, Position};
use super::node::CodeNode;

/// Longer chains are builders, whose start says nothing about a check.
const MAX_LINKS: usize = 24;

#[derive(Clone, Copy)]
pub(super) struct CallLink<'a> {
    /// Empty where the result of a call is called.
    pub(super) name: &'a str,
    /// All that stands before the name.
    pub(super) receiver: Option<CodeNode<'a>>,
    /// The argument list, if the name is called.
    pub(super) list: Option<CodeNode<'a>>,
}

impl<'a> CallLink<'a> {
    pub(super) fn arguments(self) -> Vec<CodeNode<'a>> {
        match self.list {
            Some(list) if list.is(Construct::Arguments) => list.children().collect(),
            Some(other) => vec![other],
            None => Vec::new(),
        }
    }
}

impl<'a> CodeNode<'a> {
    /// From the first name to the last. Empty for anything but a name, a member or a call.
    pub(super) fn chain(self) -> Vec<CallLink<'a>> {
        let (mut links, mut list, mut next) = (Vec::new(), None, Some(self));
        while let Some(node) = next.take().map(Self::peeled).filter(|_| links.len() < MAX_LINKS) {
            match node.construct() {
                Construct::Call => {
                    if list.is_some() {
                        links.push(CallLink { name: "", receiver: Some(node), list });
                    }
                    list = node.child_at(Position::Arguments).or_else(|| node.children().last());
                    match node.name() {
                        Some(name) => {
                            next = node.child_at(Position::Receiver);
                            links.push(CallLink { name, receiver: next, list: list.take() });
                        }
                        None => next = node.first_child(),
                    }
                }
                Construct::Member if let Some((receiver, name)) = node.sides() => {
                    next = Some(receiver);
                    links.push(CallLink { name: name.text(), receiver: next, list: list.take() });
                }
                // `t["throws"](…)` calls a method.
                Construct::Index
                    if let Some((receiver, key)) = node.sides()
                        && list.is_some()
                        && key.is(Construct::Text) =>
                {
                    next = Some(receiver);
                    let name = key.text().trim_matches(['"', '\'']);
                    links.push(CallLink { name, receiver: next, list: list.take() });
                }
                Construct::Name => {
                    links.push(CallLink { name: node.text(), receiver: None, list: list.take() });
                }
                _ => {}
            }
        }
        links.reverse();
        links
    }

    /// Whether it is a call or a member access that no longer chain goes on from.
    pub(super) fn ends_chain(self) -> bool {
        if !matches!(self.construct(), Construct::Call | Construct::Member) {
            return false;
        }
        let mut node = self;
        while let Some(parent) = node.parent().filter(|parent| parent.first_child() == Some(node)) {
            match parent.construct() {
                Construct::Call | Construct::Member => return false,
                _ if parent.inner().is_some() => node = parent,
                _ => break,
            }
        }
        true
    }

    /// The names of its chain, joined by dots.
    pub(super) fn call_path(self) -> String {
        path_of(&self.chain())
    }

    /// The call paths of all the calls in it.
    pub(super) fn call_paths(self) -> impl Iterator<Item = String> {
        self.all(Construct::Call).filter(|call| call.ends_chain()).map(Self::call_path)
    }
}

pub(super) fn path_of(links: &[CallLink]) -> String {
    let names: Vec<_> =
        links.iter().map(|link| link.name).filter(|name| !name.is_empty()).collect();
    names.join(".")
}
