//! Values that a test writes beside what they are for, and leaves to a loop to compare.

use std::collections::{HashMap, HashSet};

use super::construct::Construct;
use super::declaration::Declared;
use super::literal::Literal;
use super::node::CodeNode;
use super::term::{Bindings, Term};

/// A longer list is a table or data, and not one row.
const MAX_CELLS: usize = 8;
const MAX_CELL_NODES: usize = 120;

/// The `161` of `left=161`, of `{"left": 161}` or of `("left", 161)`.
pub(crate) struct NamedValue<'a> {
    pub(crate) value: Vec<Term<'a>>,
    /// The [`words`] of its key, or of the cells before it in its row.
    pub(crate) beside: HashSet<Literal>,
}

impl<'a> Declared<'a> {
    pub(crate) fn named_values(self) -> Vec<NamedValue<'a>> {
        let bindings = Bindings::of(self.file, self.node(), HashMap::new());
        let mut found = Vec::new();
        for holder in self.parts().into_iter().flat_map(CodeNode::subtree) {
            if !matches!(
                holder.construct(),
                Construct::Pair | Construct::List | Construct::Arguments
            ) {
                continue;
            }
            // In `shows(turn, left=161, darts=3)`, 161 is for `left` alone.
            let cells = holder.children().filter(|cell| !cell.is(Construct::Pair));
            let cells: Vec<_> = cells.take(MAX_CELLS + 1).collect();
            if cells.len() > MAX_CELLS || cells.iter().any(|cell| cell.size() > MAX_CELL_NODES) {
                continue;
            }
            let cells: Vec<_> = cells.into_iter().map(|cell| bindings.terms(cell)).collect();
            for (at, value) in cells.iter().enumerate().skip(1) {
                let beside = cells[..at].iter().flat_map(|cell| words(cell)).collect();
                found.push(NamedValue { value: value.clone(), beside });
            }
        }
        found
    }
}

/// The literals, and the names as texts, so that `turn.left` and `turn["left"]` have the same.
pub(crate) fn words(terms: &[Term]) -> impl Iterator<Item = Literal> {
    terms.iter().filter_map(|term| match term {
        Term::Value(literal) => Some(literal.clone()),
        Term::Name(name) | Term::Callee(name) => Some(Literal::Text((*name).to_owned())),
        Term::Operator(_) => None,
    })
}
