//! Checks of how a mock was called, and how much they say about the arguments.

use super::assertion::Relation;
use super::chain::{CallLink, path_of};
use super::construct::Construct;
use super::declaration::Declared;
use super::literal::Literal;
use super::node::CodeNode;
use super::profile::Pattern;
use super::term::is_callee;

/// Names that check the arguments of a call, in unittest.mock, Jest, Vitest, sinon and testify.
static WITH_ARGUMENTS: Pattern = Pattern::new(
    "^(assert_((called|awaited)(_once)?_with|any_(call|await)|has_(calls|awaits))
    | [a-zA-Z]*[cC]alled[a-zA-Z]*With[a-zA-Z]* | AssertCalled | On)$",
);
/// Names that check only that there was a call, or how many.
static WITHOUT_ARGUMENTS: Pattern = Pattern::new(
    "^(assert_(called|awaited)(_once)? | (call|await)_count | callCount | called(Once|Twice)?
    | to(HaveBeen|Be)Called(Times|Once)? | AssertNumberOfCalls)$",
);
/// Names that stand for any value of an argument, as `ANY`, `anyString()` and `gomock.Any()` do.
static ANY_ARGUMENT: Pattern =
    Pattern::new("^(ANY|[aA]ny(thing(OfType)?|[A-Z][a-zA-Z]*)?|isA|notNull|isNotNull|always)$");
/// Names through which a test reads the arguments of a call, to check them itself.
static RECORDED_ARGUMENTS: Pattern = Pattern::new(
    "^((call|await)_args(_list)?|mock_calls|[cC]alls|(last|first|get)Call|args|Run|Do|withf)$",
);

pub(crate) struct CallCheck<'a> {
    /// The mock, or its method.
    pub(crate) callee: String,
    /// How many names and literals it demands among the arguments.
    pub(crate) demanded: usize,
    /// How many arguments may be anything. A check that names none has one.
    pub(crate) open: usize,
    pub(crate) text: &'a str,
}

impl<'a> Declared<'a> {
    /// Without those that deny a call, which fewer arguments make stricter.
    pub(crate) fn call_checks(self) -> Vec<CallCheck<'a>> {
        let nodes = self.code().into_iter().flat_map(CodeNode::subtree);
        nodes.filter_map(call_check).collect()
    }

    /// How often it reads the arguments that a mock has recorded.
    pub(crate) fn reads_of_recorded_arguments(self) -> usize {
        self.names().filter(|name| RECORDED_ARGUMENTS.matches(name)).count()
    }
}

pub(super) fn call_check(node: CodeNode<'_>) -> Option<CallCheck<'_>> {
    let links = node.ends_chain().then(|| node.chain())?;
    let (callee, arguments) = checked_call(&links)?;
    if denies(node, &links) {
        return None;
    }
    let (mut demanded, mut open) = (0, usize::from(arguments.is_none()));
    for argument in arguments.unwrap_or_default() {
        argument.visit(|part| {
            let is_open = part.chain().pop().is_some_and(|last| ANY_ARGUMENT.matches(last.name));
            open += usize::from(is_open);
            demanded += usize::from(!is_open && part.size() == 1 && !is_callee(part));
            !is_open
        });
    }
    Some(CallCheck { callee, demanded, open, text: node.tree.whole_lines(node.bytes()) })
}

/// As `not.toHaveBeenCalled()`, `toHaveBeenCalledTimes(0)`, `call_count == 0` and `not called` do.
fn denies(check: CodeNode, links: &[CallLink]) -> bool {
    let is_zero = |it: CodeNode| Literal::of(it).is_some_and(|it| it.as_number() == Some(0.0));
    let counts_none = |link: &CallLink| {
        WITHOUT_ARGUMENTS.matches(link.name) && link.arguments().pop().is_some_and(is_zero)
    };
    let is_denial = |outer: CodeNode| match outer.comparison() {
        Some((relation, _, count)) => relation == Relation::Equal && is_zero(count),
        None => outer.is(Construct::Unary),
    };
    check.names().any(|name| matches!(name, "not" | "never" | "neverCalledWith"))
        || links.iter().any(counts_none)
        || check.parent().is_some_and(is_denial)
}

/// What is called, and with which arguments if the check names them.
fn checked_call<'a>(links: &[CallLink<'a>]) -> Option<(String, Option<Vec<CodeNode<'a>>>)> {
    let first_argument = |link: &CallLink| Some(link.arguments().first()?.text().to_owned());
    for (at, link) in links.iter().enumerate() {
        let (before, after) = (&links[..at], &links[at + 1..]);
        // Mockito's `verify(api).remove(key)`, and gomock's `api.EXPECT().Remove(key)`.
        if let ("verify" | "should" | "EXPECT", Some(_), [method, ..]) =
            (link.name, link.list, after)
        {
            let mock = first_argument(link).unwrap_or_else(|| path_of(before));
            return Some((format!("{mock}.{}", method.name), Some(method.arguments())));
        }
        // mockall's `api.expect_remove().with(eq(key))`.
        if link.name.starts_with("expect_") && at > 0 && link.arguments().is_empty() {
            let with = after.iter().find(|next| next.name == "with");
            return Some((path_of(&links[..=at]), with.map(|with| with.arguments())));
        }
        let has_arguments = WITH_ARGUMENTS.matches(link.name);
        if !has_arguments && !WITHOUT_ARGUMENTS.matches(link.name) {
            continue;
        }
        let mut arguments = link.arguments();
        let callee = match before.iter().find(|root| root.name == "expect") {
            Some(expect) => first_argument(expect)?,
            // testify names the method in a string.
            None if link.name.starts_with(char::is_uppercase) => {
                let method = arguments.iter().position(|it| it.is(Construct::Text))?;
                format!("{}.{}", path_of(before), arguments.drain(..=method).next_back()?.text())
            }
            // sinon's `assert.calledWith(spy, key)`.
            None if before.last()?.name == "assert" && !arguments.is_empty() => {
                arguments.remove(0).text().to_owned()
            }
            None => path_of(before),
        };
        return Some((callee, has_arguments.then_some(arguments)));
    }
    None
}
