//! How one language spells the alterations, and what in it is not worth altering.

use super::profile::Pattern;

/// In a template, `$` stands for the code that is altered. A language that can refuse unused names
/// or unreachable code keeps that code in place, behind a constant.
#[derive(Default)]
pub(super) struct Idiom {
    /// A template for a condition that never holds.
    pub(super) never: &'static str,
    /// A template for a condition that always holds.
    pub(super) always: &'static str,
    /// The same for an operand of `and`, where it may need brackets.
    pub(super) always_beside_and: &'static str,
    /// A template for a statement that does not run.
    pub(super) omitted: &'static str,
    /// A template for a statement that fails instead.
    pub(super) trapped: &'static str,
    /// The grammar's kind for an arm that holds a value and no statement, with a template that traps it.
    pub(super) value_arms: Option<(&'static str, &'static str)>,
    /// Whether each alteration costs a build.
    pub(super) is_compiled: bool,
    /// Whether a block's value is its last expression.
    pub(super) has_tail_values: bool,
    /// The grammar's kinds that write to something that exists.
    pub(super) writes: &'static [&'static str],

    /// The text of conditions that bind a name, so that no constant can join them.
    pub(super) binding_conditions: Pattern,
    /// The text of conditions and arms that only ask for a type, a null or an error to pass on.
    pub(super) guards: Pattern,
    /// The text of statements that log, print, assert, lock or free.
    pub(super) chores: Pattern,
    /// The names of functions that fill in a new object.
    pub(super) initialisers: Pattern,
}

pub(super) fn fill(template: &str, code: &str) -> String {
    template.replace('$', code)
}
