//! Places where product code answers particular literals with a literal.

use std::collections::{HashMap, HashSet};
use std::ops::RangeInclusive;

use super::assertion::Relation;
use super::condition::Connective;
use super::constant::VALUE_BUILDERS;
use super::construct::{Construct, Position};
use super::file::CodeFile;
use super::literal::Literal;
use super::node::CodeNode;
use super::term::{Bindings, Term, is_label, literals, names};

/// Larger conditions are logic, not a remembered input.
const MAX_NODES: usize = 120;
/// Larger results are data, not a remembered answer.
pub(super) const MAX_ANSWER_NODES: usize = 600;
/// The one line of a minified file holds most small numbers by chance.
const BYTES_AROUND_AN_ERROR: usize = 400;

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) enum BranchKind {
    /// An `if` or a ternary.
    Condition,
    /// One case of a `switch` or a `match`, or one entry of a map. The number tells apart the
    /// tables of one file.
    Entry(usize),
    /// Lines that do not parse. Each literal on them may be an input or a result.
    Unparsed,
}

pub(crate) struct LiteralBranch<'a> {
    pub(crate) kind: BranchKind,
    /// What it compares with.
    pub(crate) inputs: Vec<Literal>,
    /// Any one of the inputs takes the branch, as in `n in (4, 6)` and unlike in `(a, b) == (4, 6)`.
    pub(crate) lists_inputs: bool,
    /// The trivial inputs, if it demands them all together.
    pub(crate) short_parts: Vec<Literal>,
    pub(crate) results: Vec<Literal>,
    /// Not even a field of the result comes from a variable.
    pub(crate) is_all_literal: bool,
    /// The function that makes the choice.
    pub(crate) owner: Option<&'a str>,
    pub(crate) line: usize,
    pub(crate) text: &'a str,
}

impl CodeFile {
    pub(crate) fn literal_branches(&self) -> Vec<LiteralBranch<'_>> {
        let known = FileFacts::of(self);
        let mut branches = Vec::new();
        self.visit_product(|node| {
            branches.extend(self.literal_branch(node, &known));
            true
        });
        branches
    }

    fn literal_branch<'a>(
        &'a self,
        node: CodeNode<'a>,
        known: &FileFacts<'a>,
    ) -> Option<LiteralBranch<'a>> {
        let entry = BranchKind::Entry(node.parent()?.index);
        let (kind, inputs, outcome, decider) = match node.construct() {
            Construct::If => {
                let choice = node.choice()?;
                let (inputs, outcome) =
                    match known.compared_literals(choice.condition, Relation::Equal) {
                        equal if equal.is_empty() => (
                            known.compared_literals(choice.condition, Relation::Differs),
                            choice.alternative?,
                        ),
                        equal => (equal, choice.consequence),
                    };
                (BranchKind::Condition, inputs, outcome, node)
            }
            Construct::Arm => {
                let (pattern, _) = node.sides()?;
                let outcome =
                    node.children().filter(|part| !part.peeled().is(Construct::Jump)).last()?;
                (entry, known.written_literals(pattern), outcome, node)
            }
            Construct::Pair if node.parent()?.is(Construct::List) => {
                let (key, value) = node.sides()?;
                let lookup = node.ancestors().take(4).find_map(|map| {
                    let name = map.child_at(Position::Name).filter(|_| map.is(Construct::Assign));
                    known.lookups.get(&name.unwrap_or(map).fingerprint())
                });
                (entry, known.written_literals(key), value, *lookup?)
            }
            _ => return None,
        };
        if inputs.is_empty() {
            return None;
        }
        let (results, is_all_literal) = self.constant_result(outcome)?;
        let owner = decider.ancestors().find(|outer| outer.as_function().is_some());
        let owner = owner.and_then(|owner| owner.child_at(Position::Name)?.names().last());
        let (lists_inputs, line, text) = (known.lists_inputs(node), node.line(), node.text());
        let mut short_parts = match inputs.len() {
            1 => [known.enclosing_literals(node), inputs.clone()].concat(),
            _ if lists_inputs => Vec::new(),
            _ => inputs.clone(),
        };
        short_parts.retain(Literal::is_trivial);
        Some(LiteralBranch {
            kind,
            inputs,
            lists_inputs,
            short_parts,
            results,
            is_all_literal,
            owner,
            line,
            text,
        })
    }

    /// What may be branches on `lines`, which do not parse, going by the tokens around each error.
    pub(crate) fn unparsed_branches(&self, lines: RangeInclusive<usize>) -> Vec<LiteralBranch<'_>> {
        let (tree, line) = (&self.tree, *lines.start());
        let whole = tree.bytes_of(lines);
        let (mut branches, mut done) = (Vec::new(), 0);
        let errors = &tree.errors[tree.errors.partition_point(|error| error.end < whole.start)..];
        for error in errors.iter().take_while(|error| error.start <= whole.end) {
            if !branches.is_empty() && error.end + BYTES_AROUND_AN_ERROR / 2 <= done {
                continue;
            }
            done = error.end + BYTES_AROUND_AN_ERROR;
            let start = error.start.saturating_sub(BYTES_AROUND_AN_ERROR).max(whole.start);
            let [start, end] =
                [start, done.min(whole.end)].map(|at| tree.text.floor_char_boundary(at));
            let mut inputs =
                Literal::all_in(tree.slice(start..end), tree.root().profile().has_bare_octals);
            inputs.sort();
            inputs.dedup();
            let (kind, results, text) =
                (BranchKind::Unparsed, inputs.clone(), tree.slice(whole.clone()));
            branches.push(LiteralBranch {
                kind,
                inputs,
                lists_inputs: false,
                short_parts: Vec::new(),
                results,
                is_all_literal: false,
                owner: None,
                line,
                text,
            });
        }
        branches
    }

    /// The names with a capital that stand for a literal outside any function.
    pub(super) fn named_constants(&self) -> HashMap<&str, Literal> {
        let mut constants = HashMap::new();
        self.visit_product(|node| {
            if node.is(Construct::Assign)
                && let Some(value) = node.child_at(Position::Value).and_then(Literal::of)
                && let Some(name) = node.name().filter(|name| name.contains(char::is_uppercase))
            {
                constants.insert(name, value);
            }
            !node.is_callable()
        });
        constants
    }

    /// The literals that `outcome` returns or assigns last, if no variable is computed with, and
    /// whether none stands beside them either.
    fn constant_result(&self, outcome: CodeNode) -> Option<(Vec<Literal>, bool)> {
        let last = outcome.last_statement();
        let value = match last.construct() {
            Construct::Return => last.first_child()?,
            Construct::Assign => last.child_at(Position::Value)?,
            Construct::Throw => return None,
            _ => last,
        };
        // A branch that does some work first is not just handing back an answer.
        let has_work =
            || outcome.subtree().any(|node| node.is(Construct::If) || node.is(Construct::Loop));
        if outcome.size() > MAX_ANSWER_NODES || has_work() {
            return None;
        }
        let terms = Bindings::of(self, outcome, HashMap::new()).terms(value);
        let is_in_terms = |name: &CodeNode| terms.contains(&Term::Name(name.text()));
        let written: Vec<_> = value.all(Construct::Name).filter(is_in_terms).collect();
        let is_operand = |name: &CodeNode| {
            use Construct::{Arguments, Binary, Index, Text};
            name.parent()
                .is_some_and(|it| matches!(it.construct(), Arguments | Binary | Index | Text))
        };
        let results: Vec<_> = literals(&terms).into_iter().cloned().collect();
        if results.is_empty() || written.iter().any(is_operand) {
            return None;
        }
        let is_fixed = |name: &str| {
            VALUE_BUILDERS.matches(name)
                || written.iter().any(|it| it.text() == name && is_label(*it))
        };
        let is_all_literal = names(&terms).into_iter().all(is_fixed);
        Some((results, is_all_literal))
    }
}

/// What is known of the whole file when one branch is read.
struct FileFacts<'a> {
    /// Where a variable key is looked up in a map, by the fingerprint of the map or of its name.
    lookups: HashMap<u64, CodeNode<'a>>,
    constants: HashMap<&'a str, Literal>,
}

impl<'a> FileFacts<'a> {
    fn of(file: &'a CodeFile) -> Self {
        let mut facts = Self { lookups: HashMap::new(), constants: file.named_constants() };
        file.visit_product(|node| {
            if let Some((map, key)) = map_and_key(node)
                && Literal::of(key).is_none()
            {
                facts.lookups.insert(map.peeled().fingerprint(), node);
            }
            true
        });
        facts
    }

    /// The literals that `condition` compares something with in this way.
    fn compared_literals(&self, condition: CodeNode, wanted: Relation) -> Vec<Literal> {
        let mut found = Vec::new();
        if condition.size() > MAX_NODES {
            return found;
        }
        for node in condition.subtree() {
            // Rust's `if let 250 = n` compares by a pattern.
            if node.position() == Position::Name
                && node.parent() == Some(condition)
                && condition.is(Construct::Other)
                && wanted == Relation::Equal
            {
                found.extend(self.written_literals(node));
            }
            let Some((relation, left, right)) = node.comparison() else { continue };
            if relation == wanted || wanted == Relation::Equal && relation == Relation::Includes {
                found
                    .extend([left, right].into_iter().flat_map(|side| self.written_literals(side)));
            }
        }
        found
    }

    /// What the `if`s directly around `branch` compare with, as in `if a == 1: if b == 2: return 3`.
    fn enclosing_literals(&self, branch: CodeNode) -> Vec<Literal> {
        use Construct::{Block, Brackets, If};
        let around =
            branch.ancestors().take_while(|it| matches!(it.construct(), Block | Brackets | If));
        let choices =
            around.filter_map(CodeNode::choice).filter(|it| it.consequence.contains(branch));
        choices
            .flat_map(|choice| self.compared_literals(choice.condition, Relation::Equal))
            .collect()
    }

    /// Whether the arm or the `if` compares one and the same thing with single literals.
    fn lists_inputs(&self, branch: CodeNode) -> bool {
        let Some(choice) = branch.choice() else {
            let is_flat = |pattern: CodeNode| !pattern.text().contains(['(', '[', '{', '&']);
            return branch.is(Construct::Arm) && branch.first_child().is_some_and(is_flat);
        };
        let count = |node| self.written_literals(node).len();
        let mut subjects = HashSet::new();
        for (relation, left, right) in choice.condition.subtree().filter_map(CodeNode::comparison) {
            let subject = match (relation, count(left), count(right)) {
                (Relation::Equal | Relation::Differs, 0, 1) => left,
                (Relation::Equal | Relation::Differs, 1, 0) => right,
                (Relation::Includes, 1.., 0) if left.all(Construct::List).count() == 1 => right,
                (_, 0, 0) | (Relation::Above | Relation::Below, ..) => continue,
                _ => return false,
            };
            subjects.insert(subject.fingerprint());
        }
        subjects.len() == 1
    }

    /// The literals that a value or a pattern is made of, without those that only compute one.
    fn written_literals(&self, top: CodeNode) -> Vec<Literal> {
        let mut found = Vec::new();
        top.visit(|node| {
            let constant = || self.constants.get(node.text()).filter(|_| node.is(Construct::Name));
            let literal = Literal::of(node).or_else(|| constant().cloned());
            let is_entered = match node.construct() {
                Construct::Member | Construct::Index | Construct::Lambda => false,
                Construct::Binary => {
                    node.comparison().is_some_and(|(relation, ..)| relation == Relation::Equal)
                        || matches!(node.connective(), Some((Connective::And, ..)))
                }
                Construct::Call => match node.chain()[..] {
                    [class, builder] => {
                        class.name.starts_with(char::is_uppercase)
                            && VALUE_BUILDERS.matches(builder.name)
                    }
                    ref links => links.len() == 1,
                },
                _ => literal.is_none(),
            };
            found.extend(literal.iter().flat_map(Literal::listed_items));
            found.extend(literal);
            is_entered
        });
        found
    }
}

/// The two parts of `map[key]` or `map.get(key)`.
fn map_and_key(node: CodeNode) -> Option<(CodeNode, CodeNode)> {
    match node.construct() {
        Construct::Index => node.sides(),
        Construct::Call => {
            let get = node.chain().pop().filter(|last| last.name == "get")?;
            Some((get.receiver?, *get.arguments().first()?))
        }
        _ => None,
    }
}
