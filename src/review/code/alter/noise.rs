//! Code that can be altered unnoticed in a well-tested project, and that no reviewer would ask about.

use crate::review::code::construct::{Construct, Position};
use crate::review::code::idiom::Idiom;
use crate::review::code::literal::Literal;
use crate::review::code::node::CodeNode;
use crate::review::code::profile::Pattern;

/// Calls that log, free or assert in every language, by their text.
static COMMON_CHORES: Pattern = Pattern::new(
    r"(?i-u)^([a-z_]+\.)*(_?[a-z]?log(ger|ging)?\.[a-z_.]+ | log[fv]? | debug(f|log|print[a-z]*)?
    | _?warn[a-z_]* | close | release | dispose | [a-z_]*cache\.(clear|pop|delete|remove))\(
    | ^panic!?\(\x22(bug|unreachable|internal)",
);

/// Conditions and attributes that ask for a system or a version. One run sees only one answer.
static PLATFORM_CHECKS: Pattern = Pattern::new(
    r"(^|[^A-Za-z_])(sys\.(version_info|platform) | os\.name | platform\.system | runtime\.GO(OS|ARCH)
    | process\.platform | cfg!?\(.*(windows|target_))",
);

/// Coverage tools' marks for code that no test is meant to reach.
static EXEMPTIONS: Pattern =
    Pattern::new(r"pragma:\s*no\s?cover | (istanbul|c8|v8)\signore\s(next|if)");

/// How much of a line is read for a mark or a call's name. A minified file is all one line.
const MAX_LINE_BYTES: usize = 400;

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
            Construct::Catch => self.only_renames_an_error(),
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
        let (tree, start) = (self.tree, self.bytes().start);
        let end = tree.slice(0..start).trim_end().len();
        let above = tree.bytes_of(tree.line_at(end)..=tree.line_at(end)).start..end;
        let above = (above.len() <= MAX_LINE_BYTES).then(|| tree.slice(above));
        // What stands above a function is its documentation.
        let above =
            above.filter(|line| line.trim_start().starts_with(['/', '#']) && !self.is(Function));
        let own = start_of_line(&tree.text[start..]);
        [own].into_iter().chain(above).any(|line| EXEMPTIONS.matches(line))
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

    /// Whether a `continue` has nothing after it to skip.
    pub(super) fn ends_a_round(self) -> bool {
        let body = self.ancestors().find(|outer| outer.is(Construct::Loop));
        self.peeled().text().trim_end_matches(';') == "continue"
            && body.is_some_and(|body| body.indexes().end == self.indexes().end)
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

    /// Whether a write only copies a field to its namesake in another object.
    pub(super) fn only_hands_over(self) -> bool {
        let field = |side: Self| side.is(Construct::Member).then(|| side.names().last())?;
        let core = self.peeled();
        core.operator() == "="
            && core.sides().is_some_and(|(place, value)| {
                field(place.peeled()).is_some_and(|name| field(value.peeled()) == Some(name))
            })
    }

    pub(super) fn is_chore(self) -> bool {
        let text = self.first_line();
        self.is(Construct::Assert)
            || COMMON_CHORES.matches(text)
            || self.idiom().chores.matches(text)
            || self.is_placeholder()
    }

    pub(super) fn first_line(self) -> &'a str {
        start_of_line(self.text())
    }
}

fn start_of_line(text: &str) -> &str {
    text[..text.floor_char_boundary(MAX_LINE_BYTES)].lines().next().unwrap_or_default()
}
