//! Statements, as the operators that omit or trap one see them.

use crate::review::code::construct::{Construct, Position};
use crate::review::code::node::CodeNode;

impl CodeNode<'_> {
    /// Those of a block, or itself if it stands without braces.
    pub(in crate::review::code) fn statements(self) -> Vec<Self> {
        let block = self.innermost_block();
        if block.is(Construct::Block) { block.children().collect() } else { vec![block] }
    }

    /// Unlike a count of `statements`, it takes no longer for a long block.
    pub(super) fn has_one_statement(self) -> bool {
        let block = self.innermost_block();
        !block.is(Construct::Block) || block.only_child().is_some()
    }

    fn innermost_block(self) -> Self {
        let mut block = self;
        // Go has a list of statements inside each block.
        while let Some(inner) = block.only_child().filter(|inner| inner.is(Construct::Block))
            && block.is(Construct::Block)
        {
            block = inner;
        }
        block
    }

    /// Whether another statement could stand in its place, with no `else` to capture.
    pub(super) fn is_statement(self) -> bool {
        let Some(parent) = self.parent() else { return false };
        match parent.construct() {
            _ if self.is(Construct::Block) || self.is_value() => false,
            Construct::Block => true,
            Construct::Arm => self.previous_sibling().is_some(),
            _ => parent.text().starts_with("else") && parent.position() == Position::Alternative,
        }
    }

    /// Whether it stands for code that is yet to be written.
    pub(in crate::review::code) fn is_placeholder(self) -> bool {
        matches!(self.text(), "pass" | "...") || self.profile().stubs.matches(self.first_line())
    }

    /// Whether it is what a block or an arm comes to, and has no branches of its own.
    pub(super) fn is_value(self) -> bool {
        let Some(parent) = self.parent() else { return false };
        let is_last = self.indexes().end == parent.indexes().end;
        let is_tail = self.idiom().has_tail_values
            && parent.is(Construct::Block)
            && !self.text().ends_with(';');
        is_last
            && (is_tail || self.arm_trap().is_some())
            && !self
                .subtree()
                .any(|node| matches!(node.construct(), Construct::Block | Construct::Arm))
    }

    /// The template that traps it, if its parent is an arm that holds a value.
    pub(super) fn arm_trap(self) -> Option<&'static str> {
        let (kind, template) = self.idiom().value_arms?;
        (self.parent()?.kind() == kind).then_some(template)
    }

    /// What it writes to, if it is such a statement.
    pub(super) fn written_place(self) -> Option<Self> {
        let core = self.peeled();
        self.idiom().writes.contains(&core.kind()).then(|| core.first_child().map(Self::peeled))?
    }

    /// What its block belongs to: a function, an `if`, an `else`, an arm or a loop.
    pub(super) fn owner(self) -> Option<Self> {
        // In Go and Java, an `else` is only a block.
        let is_owner = |outer: &Self| {
            !outer.is(Construct::Block)
                || outer.position() == Position::Alternative
                    && outer.parent().is_some_and(|it| it.is(Construct::If))
        };
        self.ancestors().find(is_owner)
    }

    /// Whether it is in a branch with no condition of its own: an `else`, an arm or a handler.
    pub(super) fn is_in_a_bare_branch(self) -> bool {
        self.owner().is_some_and(|owner| match owner.construct() {
            Construct::Arm | Construct::Catch => true,
            Construct::If => false,
            _ => owner.position() == Position::Alternative,
        })
    }

    fn stands_alone(self) -> bool {
        self.parent().is_some_and(Self::has_one_statement)
    }

    /// Whether leaving this statement out should change what the code does, and let it build.
    pub(super) fn has_an_effect(self) -> bool {
        let core = self.peeled();
        let owner = self.owner();
        let is_in = |construct| owner.is_some_and(|owner| owner.is(construct));
        match core.construct() {
            // The `else` of a `let` must not end.
            _ if is_in(Construct::Assign) || core.is_noise() => false,
            Construct::Call => true,
            // The last `else` refuses what no caller passes.
            Construct::Throw => !self.is_in_a_bare_branch() || !self.stands_alone(),
            Construct::Jump => {
                !is_in(Construct::Arm) && !self.ends_a_search() && !self.ends_a_round()
            }
            _ => self.written_place().is_some_and(|place| {
                matches!(place.construct(), Construct::Member | Construct::Index)
                    && !self.initialises()
                    && !self.only_hands_over()
            }),
        }
    }

    /// Whether it gives a branch its result. A function's only branch counts if `is_new_and_bare`.
    pub(super) fn ends_a_branch(self, is_new_and_bare: bool) -> bool {
        let is_result =
            self.is_value() || self.is_statement() && self.peeled().is(Construct::Return);
        let is_write = self.is_statement() && self.written_place().is_some();
        let owner = self.owner();
        match owner {
            _ if self.peeled().is_noise() || self.passes_a_failure_on() => false,
            // The `else` of a `let` is a guard.
            Some(owner) if owner.is(Construct::Assign) => false,
            Some(owner) if owner.is_callable() => {
                is_result && (is_new_and_bare || self.follows_an_exit())
            }
            Some(_) => is_result || is_write && self.is_in_a_bare_branch(),
            None => false,
        }
    }

    /// Whether it is the `else` in all but name of an `if` before it.
    pub(super) fn follows_an_exit(self) -> bool {
        let choice = self.previous_sibling().and_then(|earlier| earlier.peeled().choice());
        choice.is_some_and(|choice| {
            choice.consequence.last_statement().is(Construct::Return) && !choice.is_a_guard()
        })
    }
}
