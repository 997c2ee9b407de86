//! Branches that only step aside for a wrong type, a null, an empty value or an error.

use std::iter::successors;

use crate::review::code::construct::{Construct, Position};
use crate::review::code::literal::Literal;
use crate::review::code::node::{Choice, CodeNode};
use crate::review::code::profile::Pattern;

/// A condition that a value is false or empty. The group is the value.
static EMPTY_VALUE: Pattern = Pattern::new(
    r#"(?-u)^(?:(?:!|not\s)([\w.]+) | ([\w.]+)\s*===?\s*(?:""|'') | len\(([\w.]+)\)\s*==\s*0
    | ([\w.()]+)\.(?:(?:length|[Ll]en\(\)|size\(\))\s*===?\s*0 | (?:is_?)?[Ee]mpty\(\)))$"#,
);

/// A condition on whether a value is empty, either way round. The group is the value's root.
static EMPTY_OR_NOT: Pattern = Pattern::new(
    r#"(?-u)^(?:len\((\w+)[\w.]*\)\s*(?:[!=]=|>)\s*0
    | (\w+) (?: [\w.\[\]]*\s*[!=]==?\s*(?:""|'')
              | [\w.]*\.(?:(?:length|[Ll]en\(\)|size\(\))(?:\s*(?:[!=]==?|>)\s*0)? | (?:is_?)?[Ee]mpty\(\)) ))$"#,
);

/// How the result of a branch that reports a failure reads.
static FAILURES: Pattern = Pattern::new(r"(?-u)\b(raise|throw|panic)|(\b|_)err|Err");

/// How many nodes before a condition are searched for the assignment of its variable.
const MAX_SEARCHED_NODES: usize = 1000;

impl Choice<'_> {
    /// Whether it answers an empty value with a null, -1 or another empty one: a guard in all but name.
    pub(super) fn gives_nothing_for_nothing(&self) -> bool {
        let Some(empty) = EMPTY_VALUE.captures(self.condition.unbracketed().text()).next() else {
            return false;
        };
        let [exit] = self.consequence.statements()[..] else { return false };
        if !exit.peeled().is(Construct::Return) {
            return false;
        }
        let Some(result) = exit.peeled().first_child() else { return true };
        let is_nothing = |it: CodeNode| match Literal::of(it) {
            Some(Literal::Null | Literal::Empty) => true,
            Some(Literal::Text(text)) => text.trim().is_empty(),
            _ => [empty, "-1"].contains(&it.text()),
        };
        // Go returns a list, in which `true` says that all is well.
        is_nothing(result)
            || result.is(Construct::Brackets)
                && result.children().all(|it| is_nothing(it) || it.text() == "true")
                && result.children().any(is_nothing)
    }

    /// Whether it only asks for a type or a null, or whether a local value is empty. The
    /// function has just worked that value out, so the check is mostly a shortcut or a precaution.
    pub(super) fn is_a_guard(&self) -> bool {
        let reports_a_failure = self.consequence.last_statement().reports_a_failure();
        self.condition.operands().into_iter().all(|operand| {
            operand.is_guard() || !reports_a_failure && operand.asks_if_a_local_is_empty()
        })
    }
}

impl CodeNode<'_> {
    /// Whether a condition, or each of its operands, only asks for a type or a null.
    pub(super) fn is_guard(self) -> bool {
        self.operands().into_iter().all(|it| self.idiom().guards.matches(it.unnegated().text()))
    }

    pub(super) fn reports_a_failure(self) -> bool {
        !self.is(Construct::If) && FAILURES.matches(self.first_line())
    }

    /// Whether it hands a failure on from a handler or from a guard's branch.
    pub(super) fn passes_a_failure_on(self) -> bool {
        let is_for_failures = |owner: Self| {
            owner.is(Construct::Catch) || owner.choice().is_some_and(|choice| choice.is_a_guard())
        };
        self.reports_a_failure() && self.owner().is_some_and(is_for_failures)
    }

    fn asks_if_a_local_is_empty(self) -> bool {
        let Some(root) = EMPTY_OR_NOT.captures(self.unnegated().text()).next() else {
            return false;
        };
        !self.has_the_parameter(root) && self.follows_an_assignment_to(root)
    }

    /// Searches backwards, since a check mostly stands right after the assignment.
    fn follows_an_assignment_to(self, name: &str) -> bool {
        let assigns_it = |assignment: Self| {
            let places = assignment.child_at(Position::Name).into_iter().flat_map(Self::subtree);
            places.take_while(|it| !it.is(Construct::Member)).any(|place| place.text() == name)
        };
        let around = std::iter::once(self).chain(self.ancestors());
        around
            .take_while(|outer| !outer.is(Construct::Function))
            .flat_map(|outer| successors(outer.previous_sibling(), |it| it.previous_sibling()))
            .flat_map(Self::subtree)
            .take(MAX_SEARCHED_NODES)
            .filter(|earlier| earlier.is(Construct::Assign))
            .any(assigns_it)
    }

    /// Whether a handler only throws, which is to pass an error on under another name.
    pub(super) fn only_renames_an_error(self) -> bool {
        let handler = self.children().last().map(Self::statements).unwrap_or_default();
        matches!(handler[..], [only] if only.peeled().is(Construct::Throw))
    }

    /// The branch of `if err != nil { return err }` and its like.
    pub(super) fn is_guarded_exit(self) -> bool {
        let choice = self.parent().and_then(Self::choice);
        choice.is_some_and(|choice| {
            choice.consequence == self && choice.is_a_guard() && self.holds_only_an_exit()
        })
    }

    pub(super) fn holds_only_an_exit(self) -> bool {
        let body = if self.is(Construct::Arm) { self.children().last() } else { Some(self) };
        body.into_iter().flat_map(Self::statements).all(|statement| {
            let core = statement.peeled();
            matches!(core.construct(), Construct::Return | Construct::Throw | Construct::Jump)
                || core.text().starts_with("panic")
                || statement.is_value()
                || core.is_chore()
        })
    }
}
