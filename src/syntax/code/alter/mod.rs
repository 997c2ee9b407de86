//! Small alterations of changed lines, each of which some test should notice.
//!
//! `operators` proposes them, `noise` and `boilerplate` name the code that nobody would test, and
//! each language's `Idiom` spells them so that they build without a warning.

mod boilerplate;
mod expression;
mod noise;
mod operators;
mod statement;

use std::collections::{BTreeSet, HashSet};
use std::ops::Range;

use super::CodeFile;
use super::construct::Construct;
use super::node::CodeNode;
use operators::{Proposal, Proposals};

/// In the order of how often a survivor was worth a reviewer's time.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Operator {
    /// A condition never holds.
    Falsify,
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

/// The code on the lines that a change removed. What turns up again was only moved or laid out anew.
#[derive(Default)]
pub(crate) struct FormerCode {
    fingerprints: HashSet<u64>,
    /// The two sides of each comparison.
    compared: HashSet<(u64, u64)>,
    equalities: HashSet<(String, u64, u64)>,
    throws: bool,
}

impl FormerCode {
    pub(crate) fn add(&mut self, base: &CodeFile, removed_lines: &BTreeSet<usize>) {
        for node in base.tree.root().subtree().filter(|node| removed_lines.contains(&node.line())) {
            self.fingerprints.insert(node.peeled().fingerprint());
            self.compared.extend(compared_by(node));
            self.equalities.extend(equality_of(node));
            self.throws |= node.is(Construct::Throw);
        }
    }

    fn has(&self, node: CodeNode) -> bool {
        self.fingerprints.contains(&node.peeled().fingerprint())
            || equality_of(node.peeled()).is_some_and(|it| self.equalities.contains(&it))
    }

    fn has_part_of(&self, condition: CodeNode) -> bool {
        condition.operands().into_iter().any(|operand| self.has(operand))
    }

    /// Whether it compared the same two things, perhaps with another operator.
    fn compares_like(&self, comparison: CodeNode) -> bool {
        compared_by(comparison).is_some_and(|sides| self.compared.contains(&sides))
    }
}

fn compared_by(node: CodeNode) -> Option<(u64, u64)> {
    let (left, right) = node.is(Construct::Binary).then(|| node.sides())??;
    Some((left.fingerprint(), right.fingerprint()))
}

/// The operator and the sides of an `==` or a `!=`, the same whichever side stands first.
fn equality_of(node: CodeNode) -> Option<(String, u64, u64)> {
    let (left, right) = compared_by(node)?;
    let operator =
        Some(node.operator()).filter(|it| it.starts_with("==") || it.starts_with("!="))?;
    Some((operator.to_owned(), left.min(right), left.max(right)))
}

impl CodeFile {
    /// At most one for each of `changed_lines`, in the order of the lines.
    pub(crate) fn alterations(
        &self,
        changed_lines: &BTreeSet<usize>,
        former: &FormerCode,
    ) -> Vec<Alteration> {
        let mut functions = Vec::new();
        self.visit_product(|node| {
            let is_wanted = !node.is_out_of_reach();
            functions.extend((is_wanted && node.is_callable()).then_some(node));
            is_wanted && !node.is_callable()
        });
        let names = functions.iter().filter_map(|function| function.name()).collect();
        let mut proposals = Proposals::new(changed_lines, former);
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
    for (number, line) in (1..).zip(source.split_inclusive(|byte| *byte == b'\n')) {
        match alterations.iter().find(|alteration| alteration.lines.contains(&number)) {
            None => result.extend(line),
            Some(alteration) if alteration.lines.start == number => {
                result.extend(alteration.altered.bytes().chain([b'\n']));
            }
            Some(_) => {}
        }
    }
    result
}
