//! Small alterations of changed lines, each of which some test should notice.
//!
//! `operators` proposes them. `noise`, `guard` and `boilerplate` name the code that nobody would test,
//! and `novelty` the code that is not new. Each language's `Idiom` spells them so that they build
//! without a warning.

mod boilerplate;
mod expression;
mod former;
mod guard;
mod noise;
mod novelty;
mod operators;
mod statement;

use std::collections::BTreeMap;
use std::ops::Range;

use super::CodeFile;
pub(crate) use former::FormerCode;
pub(crate) use novelty::{Novelty, Rewrite};
use operators::{Proposal, Proposals};

/// In the order of how often a survivor was worth a reviewer's time.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Operator {
    /// A condition never holds.
    Falsify,
    /// A new condition around old code always holds.
    Force,
    /// A call, a `raise`, a write to a field, a `break` or a `continue` does not happen.
    Omit,
    /// `<` becomes `<=`, and so on.
    MoveBoundary,
    /// One operand of `and` or `or` has no say.
    Neutralise,
    /// A branch that offers none of the above fails as soon as it is reached.
    Trap,
}

#[derive(Debug, Clone)]
pub(crate) struct Alteration {
    pub(crate) operator: Operator,
    /// Counted from 1. No two alterations of a file have the same.
    pub(crate) line: usize,
    /// The whole lines that `altered` replaces.
    pub(crate) lines: Range<usize>,
    pub(crate) original: String,
    pub(crate) altered: String,
    /// The line of another alteration, with which this one says nothing new if it goes unnoticed.
    pub(crate) moot_after: Option<usize>,
    /// The first line of the outermost function around it.
    pub(crate) function: usize,
    /// The line of a Rust `#[cfg]` that may keep it out of the build.
    pub(crate) gate: Option<usize>,
}

impl CodeFile {
    /// At most one for each added line, in the order of the lines.
    pub(crate) fn alterations(&self, rewrite: Rewrite) -> Vec<Alteration> {
        let mut functions = Vec::new();
        self.visit_product(|node| {
            let is_wanted = !node.is_out_of_reach();
            functions.extend((is_wanted && node.is_callable()).then_some(node));
            is_wanted && !node.is_callable()
        });
        let names = functions.iter().filter_map(|function| function.name()).collect();
        let mut proposals = Proposals::new(rewrite);
        for function in functions.into_iter().filter(|function| !function.is_boilerplate(&names)) {
            proposals.add_function(function);
        }
        proposals.finish().map(|(line, proposal)| self.spell_out(line, proposal)).collect()
    }

    fn spell_out(&self, line: usize, proposal: Proposal) -> Alteration {
        let Proposal { operator, bytes, replacement, moot_after, function, gate } = proposal;
        let (before, after) = (&self.text()[..bytes.start], &self.text()[bytes.end..]);
        let before = before.rsplit('\n').next().unwrap_or_default();
        let after = after.split('\n').next().unwrap_or_default();
        Alteration {
            operator,
            line,
            lines: self.tree.line_at(bytes.start)..self.tree.line_at(bytes.end) + 1,
            original: [before, self.tree.slice(bytes), after].concat(),
            altered: [before, &replacement, after].concat(),
            moot_after,
            function,
            gate,
        }
    }
}

/// The file `source` with `alterations`, which do not overlap. Its other lines keep their bytes.
pub(crate) fn altered(source: &[u8], alterations: &[&Alteration]) -> Vec<u8> {
    let mut result = Vec::with_capacity(source.len());
    let by_start: BTreeMap<_, _> = alterations.iter().map(|it| (it.lines.start, it)).collect();
    for (number, line) in (1..).zip(source.split_inclusive(|byte| *byte == b'\n')) {
        let nearest = by_start.range(..=number).next_back().map(|(_, alteration)| alteration);
        match nearest.filter(|alteration| alteration.lines.contains(&number)) {
            None => result.extend(line),
            Some(alteration) if alteration.lines.start == number => {
                result.extend(alteration.altered.bytes().chain([b'\n']));
            }
            Some(_) => {}
        }
    }
    result
}
