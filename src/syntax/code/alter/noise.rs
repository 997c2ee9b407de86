//! Code that can be altered unnoticed in a well-tested project, and that no reviewer would ask about.

use crate::syntax::code::construct::{Construct, Position};
use crate::syntax::code::idiom::Idiom;
use crate::syntax::code::literal::Literal;
use crate::syntax::code::node::{Choice, CodeNode};
use crate::syntax::code::profile::Pattern;

/// Calls that log or free in every language, by their text.
static COMMON_CHORES: Pattern = Pattern::new(
    r"(?i-u)^([a-z_]+\.)*(_?[a-z]?log(ger|ging)?\.[a-z_.]+ | log[fv]? | debug(f|log|print[a-z]*)?
    | _?warn[a-z_]* | close | release | dispose)\(",
);

/// Conditions and attributes that ask for a system or a version. One run sees only one answer.
static PLATFORM_CHECKS: Pattern = Pattern::new(
    r"(^|[^A-Za-z_])(sys\.(version_info|platform) | os\.name | platform\.system | runtime\.GO(OS|ARCH)
    | process\.platform | cfg!?\(.*(windows|target_))",
);

/// Coverage tools' marks for code that no test is meant to reach.
static EXEMPTIONS: Pattern =
    Pattern::new(r"pragma:\s*no\s?cover | (istanbul|c8|v8)\signore\s(next|if)");

/// A condition that a value is false or empty. The group is the value.
static EMPTY_VALUE: Pattern = Pattern::new(
    r#"(?-u)^(?:(?:!|not\s)([\w.]+) | ([\w.]+)\s*===?\s*(?:""|'') | len\(([\w.]+)\)\s*==\s*0
    | ([\w.]+)\.(?:length\s*===?\s*0 | is_?[Ee]mpty\(\)))$"#,
);

impl Choice<'_> {
    /// Whether it answers an empty value with a null or with that value: a guard in all but name.
    fn gives_nothing_for_nothing(&self) -> bool {
        let Some(empty) = EMPTY_VALUE.captures(self.condition.unbracketed().text()).next() else {
            return false;
        };
        let [exit] = self.consequence.statements()[..] else { return false };
        let returned = Some(exit.peeled()).filter(|it| it.is(Construct::Return));
        let Some(result) = returned.and_then(CodeNode::first_child) else { return false };
        let is_nothing =
            |it: CodeNode| it.text() == empty || Literal::of(it) == Some(Literal::Null);
        // Go returns a list, in which `true` says that all is well.
        is_nothing(result)
            || result.is(Construct::Brackets)
                && result.children().all(|it| is_nothing(it) || it.text() == "true")
                && result.children().any(is_nothing)
    }
}

impl<'a> CodeNode<'a> {
    pub(super) fn idiom(self) -> &'static Idiom {
        &self.profile().idiom
    }

    /// Whether nothing in it is to be altered.
    pub(super) fn is_noise(self) -> bool {
        match self.construct() {
            Construct::Annotation | Construct::Assert => true,
            // Default arguments.
            _ if self.position() == Position::Parameters => true,
            _ if self.is_guarded_exit() || self.is_out_of_reach() => true,
            Construct::Call | Construct::Throw | Construct::Return => self.is_chore(),
            Construct::Arm => {
                self.idiom().guards.matches(self.first_line()) && self.holds_only_an_exit()
            }
            Construct::If => self.choice().is_some_and(|choice| {
                choice.alternative.is_none()
                    && (choice.consequence.holds_only_chores()
                        || choice.gives_nothing_for_nothing())
            }),
            _ => false,
        }
    }

    /// Whether the suite is not meant to run it, or not on every machine.
    pub(super) fn is_out_of_reach(self) -> bool {
        self.is_exempt() || self.is_for_one_platform()
    }

    /// Whether an exemption ends its first line, or is in a comment on the line above.
    fn is_exempt(self) -> bool {
        use Construct::{Arm, Catch, Function, If, Return, Throw};
        if !matches!(self.construct(), Arm | Catch | Function | If | Return | Throw) {
            return false;
        }
        let (start, end) = (self.bytes().start, self.tree.root().bytes().end);
        let above = self.tree.slice(0..start).trim_end().rsplit('\n').next();
        // What stands above a function is its documentation.
        let above =
            above.filter(|line| line.trim_start().starts_with(['/', '#']) && !self.is(Function));
        let own = self.tree.slice(start..end).lines().next();
        own.into_iter().chain(above).any(|line| EXEMPTIONS.matches(line))
    }

    /// The innermost attribute around it on which it depends whether the build has it at all.
    pub(super) fn gate(self) -> Option<Self> {
        let mut marks = std::iter::once(self).chain(self.ancestors()).flat_map(Self::annotations);
        marks.find(|mark| mark.text().starts_with("#[cfg("))
    }

    fn is_for_one_platform(self) -> bool {
        let condition = self.choice().map(|choice| choice.condition);
        condition.into_iter().chain(self.annotations()).any(|it| PLATFORM_CHECKS.matches(it.text()))
    }

    /// Whether a `break` only saves time, since the loop has just set the flag that it is there for.
    pub(super) fn ends_a_search(self) -> bool {
        let earlier =
            self.previous_sibling().filter(|earlier| earlier.previous_sibling().is_none());
        let flag = earlier.filter(|it| it.written_place().is_some());
        let value = flag.and_then(|write| Literal::of(write.peeled().child_at(Position::Value)?));
        self.peeled().text().starts_with("break") && matches!(value, Some(Literal::Bool(_)))
    }

    /// Whether a condition, or each of its operands, only asks for a type or a null.
    pub(super) fn is_guard(self) -> bool {
        self.operands().into_iter().all(|operand| {
            let asked = operand.negated_operand().unwrap_or(operand).peeled();
            self.idiom().guards.matches(asked.text())
        })
    }

    /// Whether a branch does nothing that a test could ask about.
    fn holds_only_chores(self) -> bool {
        self.statements().into_iter().map(Self::peeled).all(|it| it.is_chore() || it.is_exempt())
    }

    /// Whether a write fills in a new object, or puts a field back to false, zero or empty.
    pub(super) fn initialises(self) -> bool {
        let function = self.ancestors().find(|outer| outer.is_callable()).and_then(Self::name);
        let value = self.peeled().child_at(Position::Value).map(Self::peeled);
        function.is_some_and(|name| self.idiom().initialisers.matches(name))
            || value.is_some_and(|value| {
                value.constant_truth() == Some(false)
                    || value.text() == "noop"
                    || value.is(Construct::List) && value.size() == 1
            })
    }

    fn is_chore(self) -> bool {
        let text = self.first_line();
        self.is(Construct::Assert)
            || COMMON_CHORES.matches(text)
            || self.idiom().chores.matches(text)
            || self.profile().stubs.matches(text)
    }

    /// The branch of `if err != nil { return err }` and its like.
    fn is_guarded_exit(self) -> bool {
        let choice = self.parent().and_then(Self::choice);
        choice.is_some_and(|choice| {
            choice.consequence == self && choice.condition.is_guard() && self.holds_only_an_exit()
        })
    }

    fn holds_only_an_exit(self) -> bool {
        let body = if self.is(Construct::Arm) { self.children().last() } else { Some(self) };
        body.into_iter().flat_map(Self::statements).all(|statement| {
            let core = statement.peeled();
            matches!(core.construct(), Construct::Return | Construct::Throw | Construct::Jump)
                || core.text().starts_with("panic")
                || statement.is_value()
                || core.is_chore()
        })
    }

    fn first_line(self) -> &'a str {
        self.text().lines().next().unwrap_or_default()
    }
}
