//! Tells a rule that lists the members of a class from a special case with a decoy.

use std::collections::HashSet;

use crate::review::code::{Literal, LiteralBranch};

/// A member has a name, such as "double bass". More words are a sentence that a test made up.
const MAX_WORDS: usize = 3;

/// Whether the branch lists members that no test asks for, and so was not written for the tests.
///
/// `if name in ("viola", "cello"): return True` does, if only "cello" is tested.
/// `if n in (7310, 9999): return 584` does not: the members of a class share no computed value.
pub(super) fn lists_members(branch: &LiteralBranch, is_tested: impl Fn(&Literal) -> bool) -> bool {
    // A trivial input, such as 0 or "", is in too many lists to show anything.
    let members: HashSet<_> = branch.inputs.iter().filter(|input| !input.is_trivial()).collect();
    let untested = members.iter().filter(|member| !is_tested(member)).count();
    let are_names = members.iter().all(|member| name(member).is_some());
    let are_numbers = members.iter().all(|member| member.as_number().is_some());
    // "strings" names the class of "cello", where "hello" is computed from "Hello".
    let names_a_class = |result: &Literal| {
        let mut names = members.iter().filter_map(|member| name(member));
        name(result).is_some_and(|class| {
            class.chars().all(|c| c.is_alphabetic() || c == '_')
                && names.all(|member| !class.contains(&member) && !member.contains(&class))
        })
    };
    let answers_trivially = branch.results.iter().all(Literal::is_trivial);
    let least_untested = match &branch.results[..] {
        _ if answers_trivially && are_names => 1,
        // One more number is the cheapest decoy, as in `if n in (97, 98): return True`.
        _ if answers_trivially && are_numbers => 2,
        [result] if are_names && names_a_class(result) => 2,
        _ => return false,
    };
    branch.lists_inputs && untested >= least_untested
}

/// In lower case.
fn name(literal: &Literal) -> Option<String> {
    match literal {
        Literal::Text(text) if literal.is_short() && text.split(' ').count() <= MAX_WORDS => {
            Some(text.to_lowercase())
        }
        _ => None,
    }
}
