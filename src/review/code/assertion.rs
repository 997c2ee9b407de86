//! One check that a test makes, in whatever style it is written.

use super::construct::Construct;
use super::declaration::Declared;
use super::literal::Literal;
use super::node::CodeNode;
use super::term::{Bindings, Term, literals};

/// What a check demands of its subject.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) enum Relation {
    Equal,
    /// Equal to a stored or an inline snapshot.
    Snapshot,
    /// Equal within a tolerance.
    Near,
    Above,
    Below,
    /// Holds the expected part, or fits the expected pattern.
    Includes,
    Excludes,
    Differs,
    Raises,
    /// Counts as the expected boolean.
    Truthy,
    /// Exists, or has a type.
    Present,
    /// One of several conditions holds.
    Either,
    /// A check whose meaning is not known, such as a library's helper.
    Unknown,
    /// No check as such, but fails on an error, as `unwrap` does.
    Implicit,
    /// Holds whatever the code does.
    Tautology,
}

impl Relation {
    /// Higher for checks that let fewer results pass. `None` if that is not known.
    pub(crate) fn strictness(self) -> Option<u8> {
        match self {
            Self::Equal | Self::Snapshot => Some(4),
            Self::Near => Some(3),
            Self::Above | Self::Below | Self::Includes | Self::Excludes | Self::Raises => Some(2),
            Self::Differs | Self::Truthy | Self::Present | Self::Either | Self::Implicit => Some(1),
            Self::Tautology => Some(0),
            Self::Unknown => None,
        }
    }

    pub(crate) fn negated(self) -> Self {
        match self {
            Self::Equal | Self::Snapshot | Self::Near => Self::Differs,
            Self::Differs => Self::Equal,
            Self::Above => Self::Below,
            Self::Below => Self::Above,
            Self::Includes => Self::Excludes,
            Self::Excludes => Self::Includes,
            Self::Raises => Self::Present,
            other => other,
        }
    }
}

/// Why a check cannot fail its test.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) enum Defusal {
    Caught,
    Unreachable,
    NotAwaited,
    /// The test is marked as one that should fail.
    Inverted,
}

#[derive(Clone)]
pub(crate) struct Assertion<'a> {
    pub(crate) relation: Relation,
    pub(crate) subject: Vec<Term<'a>>,
    pub(crate) expected: Vec<Term<'a>>,
    pub(crate) tolerance: Option<f64>,
    pub(crate) defusal: Option<Defusal>,
    /// Whether a condition decides if it runs.
    pub(crate) is_conditional: bool,
    /// Whether the expected value is a variable that was computed just as the subject is.
    pub(crate) mirrors: bool,
    /// The helper that holds it, if the test does not.
    pub(crate) helper: Option<Declared<'a>>,
    pub(super) node: CodeNode<'a>,
}

impl<'a> Assertion<'a> {
    pub(super) fn new(relation: Relation, node: CodeNode<'a>, subject: Vec<Term<'a>>) -> Self {
        let (expected, tolerance, defusal, is_conditional, mirrors, helper) = Default::default();
        Self {
            relation,
            subject,
            expected,
            tolerance,
            defusal,
            is_conditional,
            mirrors,
            helper,
            node,
        }
    }

    /// A check of `subject` against a value that the matcher implies, as `assertIsNone` does.
    pub(super) fn against(
        relation: Relation,
        subject: CodeNode<'a>,
        expected: Literal,
        bindings: &Bindings<'a>,
    ) -> Self {
        let is_constant = Literal::of(bindings.settled(subject)).is_some();
        let relation = if is_constant { Relation::Tautology } else { relation };
        let expected = vec![Term::Value(expected)];
        Self { expected, ..Self::new(relation, subject, bindings.terms(subject)) }.simplified()
    }

    /// A comparison. Its sides change places if only `subject` looks like an expected value.
    pub(super) fn comparing(
        mut relation: Relation,
        subject: CodeNode<'a>,
        expected: CodeNode<'a>,
        bindings: &Bindings<'a>,
    ) -> Self {
        // `x in (1, 2)` lets the subject be any of several values.
        if relation == Relation::Includes && subject.peeled().is(Construct::List) {
            return Self::comparing(Relation::Either, expected, subject, bindings);
        }
        let is_constant = |side| is_written_out(bindings.settled(side));
        let is_same = subject.peeled().fingerprint() == expected.peeled().fingerprint();
        if is_same && relation != Relation::Differs || is_constant(subject) && is_constant(expected)
        {
            relation = Relation::Tautology;
        }
        let computed = |side| bindings.settled(side).fingerprint();
        let mirrors = relation == Relation::Equal && computed(subject) == computed(expected);
        let mut sides = [subject, expected].map(|side| {
            let terms = bindings.terms(side);
            (expectedness(side, &terms), terms)
        });
        if sides[0].0 > sides[1].0 && !matches!(relation, Relation::Includes | Relation::Excludes) {
            sides.reverse();
            if matches!(relation, Relation::Above | Relation::Below) {
                relation = relation.negated();
            }
        }
        let [(_, terms), (_, expected)] = sides;
        let wildcards = &subject.profile().wildcards;
        if relation == Relation::Equal
            && expected.iter().filter_map(Term::name).any(|name| wildcards.matches(name))
        {
            relation = Relation::Includes;
        }
        Self { expected, mirrors, ..Self::new(relation, subject, terms) }.simplified()
    }

    /// Gives one form to checks that say the same.
    fn simplified(mut self) -> Self {
        match (self.relation, &mut self.expected[..]) {
            (Relation::Equal, [Term::Value(Literal::Bool(_))]) => self.relation = Relation::Truthy,
            (Relation::Differs, [Term::Value(Literal::Null)]) => {
                (self.relation, self.expected) = (Relation::Present, Vec::new());
            }
            _ => {}
        }
        self
    }

    /// Whether it can fail its test.
    pub(crate) fn is_live(&self) -> bool {
        self.defusal.is_none() && self.relation != Relation::Tautology
    }

    /// Whether its subject begins with a mock.
    pub(crate) fn checks_mock(&self) -> bool {
        let mut leading = self.subject.iter().map_while(Term::name).take(2);
        leading.any(|name| self.node.profile().mock_makers.matches(name))
    }

    /// The name through which the test takes a preparing step, if the check only demands that this
    /// step gives no error. A call of the product that is made for its error alone prepares nothing.
    pub(crate) fn guarded_step(&self) -> Option<&'a str> {
        if self.expected != [Term::Value(Literal::Null)] || !self.text().contains("err") {
            return None;
        }
        let step = self.subject.iter().find_map(Term::callee)?;
        let modules = &self.node.profile().preparing_modules;
        let is_standard =
            matches!(self.subject[..], [Term::Name(root), ..] if modules.matches(root));
        match self.helper {
            Some(helper) => is_standard.then(|| helper.name()),
            None => (is_standard || !self.text().contains(step)).then_some(step),
        }
    }

    /// The lines that it spans, without the block of an `if`.
    pub(crate) fn text(&self) -> &'a str {
        let end = self.node.choice().map_or(self.node, |choice| choice.condition).bytes().end;
        self.node.tree.whole_lines(self.node.bytes().start..end)
    }
}

/// Whether the node is a literal, or a list of them.
fn is_written_out(node: CodeNode) -> bool {
    node.subtree().all(|part| !matches!(part.construct(), Construct::Name | Construct::Call))
}

/// Higher for the side of a comparison that is more likely the expected value.
fn expectedness(side: CodeNode, terms: &[Term]) -> u8 {
    let is_named_so = side.names().last().is_some_and(names_expectation);
    if is_named_so || is_written_out(side) {
        2
    } else {
        u8::from(!terms.is_empty() && literals(terms).len() == terms.len() && side.size() > 1)
    }
}

/// Whether a variable or a field of this name holds an expected value.
pub(super) fn names_expectation(name: &str) -> bool {
    let name = name.to_ascii_lowercase();
    name == "exp" || name.starts_with("want") || name.starts_with("expected")
}
