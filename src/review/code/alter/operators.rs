//! Chooses the one alteration for each changed line.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::ops::Range;

use super::{Operator, Rewrite};
use crate::review::code::condition::Connective;
use crate::review::code::construct::{Construct, Position};
use crate::review::code::idiom::fill;
use crate::review::code::node::{Choice, CodeNode};

pub(super) struct Proposal {
    pub(super) operator: Operator,
    pub(super) bytes: Range<usize>,
    pub(super) replacement: String,
    pub(super) moot_after: Option<usize>,
    pub(super) function: usize,
    pub(super) gate: Option<usize>,
}

pub(super) struct Proposals<'c> {
    rewrite: Rewrite<'c>,
    by_line: BTreeMap<usize, Proposal>,
    /// The first line of the function at hand.
    function: usize,
    /// For the index of a branch or a condition, the line whose alteration speaks for all of it.
    spoken_for: HashMap<usize, usize>,
    /// The indexes of blocks that a test must reach to notice some alteration in them.
    vouched_for: HashSet<usize>,
}

impl<'c> Proposals<'c> {
    pub(super) fn new(rewrite: Rewrite<'c>) -> Self {
        let (by_line, spoken_for, vouched_for) = Default::default();
        Self { rewrite, by_line, function: 0, spoken_for, vouched_for }
    }

    pub(super) fn finish(self) -> impl Iterator<Item = (usize, Proposal)> {
        self.by_line.into_iter()
    }

    /// A line keeps the first alteration that it gets, so the better operators go first.
    pub(super) fn add_function(&mut self, function: CodeNode) {
        // The thousands of functions of a bundle share one line, which takes one alteration.
        let line = function.line();
        if self.by_line.contains_key(&line) && function.tree.line_at(function.bytes().end) == line {
            return;
        }
        self.rewrite = self.rewrite.within(function);
        let mut nodes = Vec::new();
        function.visit(|node| {
            let is_wanted = self.rewrite.touches(node) && !node.is_noise();
            nodes.extend(is_wanted.then_some(node));
            // What is thrown is a message.
            is_wanted && !node.is(Construct::Throw)
        });
        self.function = line;
        let before = self.by_line.len();
        nodes.iter().filter_map(|node| node.choice()).for_each(|choice| self.alter_choice(&choice));
        nodes.iter().for_each(|node| self.omit(*node));
        nodes.iter().for_each(|node| self.alter_expression(*node));
        let is_new = self.rewrite.is_new_function(function);
        let is_new_and_bare = is_new && self.by_line.len() == before && !function.delegates();
        for node in nodes.into_iter().filter(|node| node.ends_a_branch(is_new_and_bare)) {
            if is_new || self.rewrite.is_new_result(node) && !node.reports_a_failure() {
                self.trap(node);
            }
        }
    }

    fn alter_choice(&mut self, choice: &Choice) {
        let (condition, branch) = (choice.condition.unbracketed(), choice.consequence);
        if choice.is_a_guard()
            || condition.idiom().binding_conditions.matches(condition.text())
            || !self.rewrite.is_new_condition(condition)
        {
            return;
        }
        let line = choice.condition.line();
        // The change is that the old code does not always run, so that is what is undone.
        if self.rewrite.wraps_old_code(choice) {
            let always = fill(condition.idiom().always, &condition.as_operand());
            if self.propose(line, Operator::Force, condition, condition.bytes(), always) {
                self.spoken_for.insert(condition.index, line);
                self.spoken_for.extend(choice.alternative.map(|other| (other.index, line)));
            }
            return;
        }
        // Omitting a lone `raise` says what a false condition would, which frees this line.
        if let [only] = branch.statements()[..]
            && only.is(Construct::Throw)
            && only.line() != condition.line()
            && condition.boundary().is_some()
            && condition.is_worth_moving()
            && !only.is_noise()
        {
            self.omit(only);
            if self.by_line.contains_key(&only.line()) {
                self.spoken_for.insert(condition.index, only.line());
                return;
            }
        }
        let never = fill(condition.idiom().never, &condition.as_operand());
        if self.propose(line, Operator::Falsify, condition, condition.bytes(), never) {
            self.spoken_for.extend([(condition.index, line), (branch.index, line)]);
            self.vouched_for
                .extend(branch.statements().iter().filter_map(|it| Some(it.parent()?.index)));
        }
    }

    fn omit(&mut self, statement: CodeNode) {
        if !statement.is_statement()
            || !statement.has_an_effect()
            || !self.rewrite.is_new_effect(statement)
        {
            return;
        }
        let is_all_of_a_false_branch = statement
            .ancestors()
            .take_while(|block| block.is(Construct::Block))
            .any(|block| self.spoken_for.contains_key(&block.index) && block.has_one_statement());
        let omitted = fill(statement.idiom().omitted, statement.text());
        if !is_all_of_a_false_branch
            && let Some(block) = statement.parent()
            && self.propose(statement.line(), Operator::Omit, statement, statement.bytes(), omitted)
        {
            self.vouched_for.insert(block.index);
            // With no condition to make false, the first statement shows whether a test comes here.
            if statement.is_in_a_bare_branch() {
                self.spoken_for.entry(block.index).or_insert(statement.line());
            }
        }
    }

    fn alter_expression(&mut self, node: CodeNode) {
        let is_operand = node.is(Construct::Binary) || node.joined_by().is_some();
        if !is_operand || !self.rewrite.is_new_operand(node) {
            return;
        }
        let (whole, former) = (node.whole_condition(), self.rewrite.former);
        let was_edited = former.has_part_of(whole) || former.weighed_otherwise(node);
        let was_shifted = former.compares_like(node) && !former.has(node);
        let joint = node.joined_by().filter(|_| node.is_worth_neutralising());
        // In code that is all new, these are mostly precautions, or hold only where nothing asks.
        let is_detail = whole.is_kept_for_later()
            || matches!(joint, Some(Connective::And))
                && self.spoken_for.contains_key(&whole.unbracketed().index);
        if is_detail && !was_edited && !was_shifted {
            return;
        }
        let template = joint.and_then(|joint| match joint {
            Connective::Or => Some(node.idiom().never),
            Connective::And => was_edited.then_some(node.idiom().always_beside_and),
        });
        if let Some((bytes, moved)) = node.boundary()
            && (template.is_none() || was_shifted)
            && node.is_worth_moving()
        {
            self.propose(node.line(), Operator::MoveBoundary, node, bytes, moved.to_owned());
        } else if let Some(template) = template {
            let neutral = fill(template, &node.as_operand());
            self.propose(node.line(), Operator::Neutralise, node, node.bytes(), neutral);
        }
    }

    fn trap(&mut self, node: CodeNode) {
        let Some(block) = node.parent() else { return };
        let is_vouched_for = self.vouched_for.contains(&block.index) && !node.follows_an_exit();
        // That no test reaches an old branch is not this change's doing.
        let opening = node.previous_sibling().filter(|_| node.follows_an_exit()).or(node.owner());
        let Some(opening) = opening.filter(|opening| self.rewrite.adds(*opening)) else { return };
        if is_vouched_for || self.rewrite.former.has(node) {
            return;
        }
        // Where no test needs an `if`, that none reaches its `else` is the same gap.
        let last_elif =
            opening.previous_sibling().filter(|it| it.position() == Position::Alternative);
        let rival = [Some(opening.peeled()), last_elif, opening.parent()];
        let rival = rival.into_iter().flatten().find_map(CodeNode::choice);
        let rival = rival.and_then(|it| self.spoken_for.get(&it.condition.unbracketed().index));
        self.spoken_for.extend(rival.map(|line| (node.index, *line)));
        let trapped = fill(node.arm_trap().unwrap_or(node.idiom().trapped), node.text());
        if self.propose(node.line(), Operator::Trap, node, node.bytes(), trapped) {
            self.vouched_for.insert(block.index);
        }
    }

    /// Whether `line` is changed, and had no alteration yet.
    fn propose(
        &mut self,
        line: usize,
        operator: Operator,
        subject: CodeNode,
        bytes: Range<usize>,
        replacement: String,
    ) -> bool {
        if !self.rewrite.added_lines.contains_key(&line) || self.by_line.contains_key(&line) {
            return false;
        }
        let mut around = std::iter::once(subject).chain(subject.ancestors());
        let moot_after = around.find_map(|node| self.spoken_for.get(&node.index).copied());
        let function = self.function;
        let gate = subject.gate().map(CodeNode::line);
        self.by_line
            .insert(line, Proposal { operator, bytes, replacement, moot_after, function, gate });
        true
    }
}
