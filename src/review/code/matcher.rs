//! The checks that a call makes: `assertEqual(a, b)`, `expect(a).not.toBe(b)` and their kin.

use super::assertion::{Assertion, Relation};
use super::chain::CallLink;
use super::condition::demanding;
use super::construct::{Construct, Position};
use super::literal::Literal;
use super::node::CodeNode;
use super::term::{Bindings, literals};

/// What `approx` allows when it is given no tolerance.
const DEFAULT_TOLERANCE: f64 = 1e-6;

/// What the name of a check says about its operands.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Matcher {
    /// The subject, and an expected value.
    Compares(Relation),
    /// Like `Compares`, with the subject second, as in `assertIn(part, whole)`.
    ComparesReversed(Relation),
    /// Equal, but for a tolerance that follows.
    Within,
    /// Equal to a number of decimal places, which is this one unless another follows.
    ToPlaces(i32),
    /// Gives a text that is empty if the expected value and the subject are equal.
    Difference,
    /// The subject is a condition that must come to this.
    Truth(bool),
    Null,
    NotNull,
    Empty,
    /// Says only this much about the subject.
    Only(Relation),
    Raises,
    /// Turns the next matcher around.
    Not,
    /// Checks no value: it words the failure, or counts the checks.
    Describes,
}

/// The checks of a fluent chain, or `None` if `links` are not one.
pub(super) fn fluent<'a>(
    node: CodeNode<'a>,
    links: &[CallLink<'a>],
    bindings: &Bindings<'a>,
) -> Option<Vec<Assertion<'a>>> {
    let profile = node.profile();
    let mut start = links.iter().position(|link| profile.fluent_roots.matches(link.name))?;
    // `expect.soft(a)` takes its subject one link later.
    start += usize::from(links.get(start + 1).is_some_and(|next| next.name == "soft"));
    let (root, mut rest) = (links[start], links[start + 1..].to_vec());
    let subject = match (&root.arguments()[..], root.receiver) {
        (_, Some(receiver)) if receiver.size() > 1 && root.list.is_some() => {
            return Some(on_receiver(receiver, &links[start..], bindings));
        }
        // Hamcrest has its matcher as the last argument.
        ([.., subject, matcher], _) if rest.is_empty() => {
            rest = matcher.chain();
            *subject
        }
        ([subject, ..], _) => *subject,
        ([], Some(receiver)) if !rest.is_empty() => receiver,
        // `expect<Type>()` checks a type.
        ([], _) if !rest.is_empty() => node,
        ([], _) => return None,
    };
    let (mut found, mut is_negated) = (Vec::new(), false);
    for (index, link) in rest.iter().enumerate() {
        let operands = [vec![subject], link.arguments()].concat();
        match (profile.matchers.get(link.name), link.list) {
            (Some(Matcher::Not), None) => is_negated = !is_negated,
            (Some(Matcher::Describes), _) => {}
            // A matcher that needs a value checks nothing until it is called.
            (Some(Matcher::Compares(_) | Matcher::Within | Matcher::Raises), None) => {}
            (Some(_), None) if link.name.starts_with("to") || index + 1 < rest.len() => {}
            (Some(matcher), _) => found.extend(apply(matcher, is_negated, &operands, bindings)),
            (None, Some(_)) => found.push(unknown(node, &operands, bindings)),
            (None, None) if index + 1 == rest.len() => {
                found.push(unknown(node, &operands, bindings))
            }
            (None, None) => {}
        }
    }
    if profile.matchers.get(root.name) == Some(Matcher::Raises) {
        found.extend(apply(Matcher::Raises, false, &[subject], bindings));
    }
    Some(found)
}

/// In `request(app).get("/").expect(200).expect("ok")`, each `expect` checks the same receiver.
fn on_receiver<'a>(
    receiver: CodeNode<'a>,
    links: &[CallLink<'a>],
    bindings: &Bindings<'a>,
) -> Vec<Assertion<'a>> {
    let profile = receiver.profile();
    let check = |link: &CallLink<'a>| {
        let values = link
            .arguments()
            .into_iter()
            .filter(|value| !value.is_callable() && !profile.test_handles.matches(value.text()));
        let expected = values.flat_map(|value| bindings.terms(value)).collect();
        Assertion {
            expected,
            ..Assertion::new(Relation::Unknown, receiver, bindings.terms(receiver))
        }
    };
    links.iter().filter(|link| profile.fluent_roots.matches(link.name)).map(check).collect()
}

/// The checks of a call such as `assert.equal(a, b)`.
pub(super) fn direct<'a>(
    node: CodeNode<'a>,
    link: CallLink<'a>,
    bindings: &Bindings<'a>,
) -> Vec<Assertion<'a>> {
    let profile = node.profile();
    let mut operands = link.arguments();
    if operands.len() > 1 && profile.test_handles.matches(operands[0].text()) {
        operands.remove(0);
    }
    let Some(matcher) = profile.matchers.get(link.name) else {
        return vec![unknown(node, &operands, bindings)];
    };
    let is_text = |node: &CodeNode| node.is(Construct::Text);
    match (matcher, &operands[..]) {
        // JUnit 4 has the message first.
        (Matcher::Truth(_) | Matcher::Null | Matcher::NotNull, [first, _]) if is_text(first) => {
            operands.remove(0);
        }
        (Matcher::Compares(_), [first, _, last])
            if profile.expected_first && is_text(first) && !is_text(last) =>
        {
            operands.remove(0);
        }
        (Matcher::Raises, _) => {
            // The code that should raise is the block of a `with`, a lambda, or follows the type.
            let with = node.ancestors().take(4).find(|ancestor| ancestor.is(Construct::With));
            match with
                .and_then(|with| with.child_at(Position::Body))
                .filter(|body| !body.contains(node))
            {
                Some(body) => operands.insert(0, body),
                None if operands.len() > 1
                    && operands[0]
                        .names()
                        .last()
                        .is_some_and(|name| name.starts_with(char::is_uppercase))
                    && !operands[0].is_callable() =>
                {
                    operands.truncate(2);
                    operands.reverse();
                }
                None => {
                    operands.sort_by_key(|operand| !operand.is_callable());
                    // What follows the code and its error words the failure, but Deno's
                    // `assertThrows(code, RangeError, "negative")` looks for that text.
                    let takes_text = matches!(link.name, "assertThrows" | "assertRejects")
                        && !profile.expected_first;
                    operands.truncate(if takes_text { 3 } else { 2 });
                }
            }
        }
        _ => {}
    }
    let is_equality =
        matches!(matcher, Matcher::Compares(Relation::Equal | Relation::Differs) | Matcher::Within);
    if operands.len() > 1 && profile.expected_first && is_equality {
        operands.swap(0, 1);
    }
    apply(matcher, false, &operands, bindings)
}

/// `operands` begin with the subject.
fn apply<'a>(
    matcher: Matcher,
    is_negated: bool,
    operands: &[CodeNode<'a>],
    bindings: &Bindings<'a>,
) -> Vec<Assertion<'a>> {
    let Some((&subject, rest)) = operands.split_first() else { return Vec::new() };
    let turned = |relation: Relation| if is_negated { relation.negated() } else { relation };
    let against = |relation, value| Assertion::against(turned(relation), subject, value, bindings);
    let assertion = match (matcher, rest) {
        (Matcher::Truth(truth), _) => return demanding(subject, truth != is_negated, bindings),
        (Matcher::Compares(Relation::Equal), [expected, delta])
            if delta.is(Construct::Number) && subject.profile().expected_first =>
        {
            near(Matcher::Within, subject, *expected, &[*delta], bindings)
        }
        (Matcher::Compares(relation), [expected, ..]) => {
            Assertion::comparing(turned(relation), subject, *expected, bindings)
        }
        (Matcher::ComparesReversed(relation), [whole, ..]) => {
            Assertion::comparing(turned(relation), *whole, subject, bindings)
        }
        (Matcher::Within | Matcher::ToPlaces(_), [expected, options @ ..]) if !is_negated => {
            near(matcher, subject, *expected, options, bindings)
        }
        (Matcher::Null, _) => against(Relation::Equal, Literal::Null),
        (Matcher::NotNull, _) => against(Relation::Differs, Literal::Null),
        (Matcher::Empty, _) => against(Relation::Equal, Literal::Empty),
        (Matcher::Raises, _) => {
            let code = subject.child_at(Position::Body).filter(|_| subject.is_callable());
            let code = code.unwrap_or(subject);
            let only_throws =
                code.last_statement().is(Construct::Throw) && code.children().count() == 1;
            let relation = if only_throws { Relation::Tautology } else { turned(Relation::Raises) };
            let expected = rest.iter().flat_map(|operand| bindings.terms(*operand)).collect();
            Assertion { expected, ..Assertion::new(relation, subject, bindings.terms(code)) }
        }
        (Matcher::Compares(relation) | Matcher::Only(relation), _) => {
            Assertion::new(turned(relation), subject, bindings.terms(subject))
        }
        _ => Assertion::new(Relation::Unknown, subject, bindings.terms(subject)),
    };
    vec![assertion]
}

pub(super) fn near<'a>(
    matcher: Matcher,
    subject: CodeNode<'a>,
    expected: CodeNode<'a>,
    options: &[CodeNode<'a>],
    bindings: &Bindings<'a>,
) -> Assertion<'a> {
    let number_in = |option: &CodeNode<'a>| {
        let number = literals(&bindings.terms(*option)).into_iter().find_map(Literal::as_number)?;
        let counts_places =
            matches!(matcher, Matcher::ToPlaces(_)) && !option.text().starts_with("delta");
        Some(if counts_places { 10_f64.powf(-number) } else { number })
    };
    let default = match matcher {
        Matcher::ToPlaces(places) => 10_f64.powi(-places),
        _ => DEFAULT_TOLERANCE,
    };
    let tolerance = options.iter().filter_map(number_in).reduce(f64::max).unwrap_or(default);
    let assertion = Assertion::comparing(Relation::Near, subject, expected, bindings);
    Assertion { tolerance: Some(tolerance), ..assertion }
}

/// A check of unknown meaning. By custom, its last operand is the expected value.
pub(super) fn unknown<'a>(
    node: CodeNode<'a>,
    operands: &[CodeNode<'a>],
    bindings: &Bindings<'a>,
) -> Assertion<'a> {
    let mut terms: Vec<_> = operands.iter().map(|operand| bindings.terms(*operand)).collect();
    let expected = (terms.len() > 1).then(|| terms.pop()).flatten().unwrap_or_default();
    Assertion { expected, ..Assertion::new(Relation::Unknown, node, terms.concat()) }
}
