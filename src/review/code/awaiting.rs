//! Python's calls of coroutines, which run nothing until they are awaited.

use std::collections::HashSet;

use super::Language;
use super::assertion::{Assertion, Relation};
use super::construct::Construct;
use super::declaration::Declared;
use super::file::CodeFile;
use super::literal::Literal;
use super::node::CodeNode;
use super::term::Term;

impl<'a> Declared<'a> {
    pub(crate) fn is_coroutine(self) -> bool {
        is_coroutine(self.node())
    }

    /// The names of the calls that `old` awaited, and that this version makes and does not await.
    pub(crate) fn no_longer_awaited(self, old: Self) -> HashSet<&'a str> {
        let awaited = |test: Self| -> Vec<_> {
            let all = test.node().all(Construct::Await);
            all.map(|waiting| waiting.peeled().fingerprint()).collect()
        };
        if !old.is_coroutine() || awaited(self).len() >= awaited(old).len() {
            return HashSet::new();
        }
        let [before, now] = [old, self].map(|test| HashSet::<_>::from_iter(awaited(test)));
        let calls = self.node().all(Construct::Call).filter(|call| {
            let is_handed_on = call.parent().is_some_and(|list| {
                list.is(Construct::Arguments)
                    && !list
                        .parent()
                        .is_some_and(|it| it.profile().check_calls.matches(&it.call_path()))
            });
            before.contains(&call.fingerprint())
                && !now.contains(&call.fingerprint())
                && !is_handed_on
        });
        calls.filter_map(|call| Some(call.chain().pop()?.name)).collect()
    }
}

impl Assertion<'_> {
    /// Whether it holds if `name` gives a coroutine that never runs: the check is that call itself,
    /// or it asks of the call's result only what any object meets.
    pub(crate) fn holds_for_a_coroutine_of(&self, name: &str) -> bool {
        match self.relation {
            Relation::Unknown => self.node.chain().pop().is_some_and(|last| last.name == name),
            Relation::Truthy | Relation::Present | Relation::Differs => {
                self.subject.contains(&Term::Callee(name))
                    && self.expected != [Term::Value(Literal::Bool(false))]
            }
            _ => false,
        }
    }
}

impl CodeFile {
    /// For each function of that name, whether it is a coroutine.
    pub(crate) fn are_coroutines(&self, name: &str) -> Vec<bool> {
        let functions = self.tree.root().all(Construct::Function);
        functions.filter(|function| function.name() == Some(name)).map(is_coroutine).collect()
    }
}

/// Whether `call` makes a coroutine of `function` and drops it.
pub(super) fn drops_coroutine(call: CodeNode, function: CodeNode) -> bool {
    let mut around = call.ancestors().map(CodeNode::construct);
    is_coroutine(function)
        && [around.next(), around.next()] == [Some(Construct::Brackets), Some(Construct::Block)]
        // A decorator may run it.
        && function.annotations().iter().all(|mark| mark.text().ends_with("method"))
}

fn is_coroutine(function: CodeNode) -> bool {
    function.tree.language == Language::Python && function.text().starts_with("async")
}
