//! A node's `red`: one fix, or a `break` command. `each_change` has the standing rule.

mod each_change;
mod new_api;
mod run;
mod test_side;

use crate::error::Code;
use crate::lab::{Edit, Side};
use crate::plan::Without;
use crate::proof::Objection;
use crate::proof::node::prover::{EarlyEnd, NodeProver};
use crate::proof::red::run::{RedAnswer, RedQuestion, Stakes};
use crate::proof::red::test_side::TestSide;
use crate::proof::rules::red::NoRed;
use crate::proof::rules::suite::Compared;
use crate::results::Results;

/// Applies the node's `red`, if it has one. `compared` is with the plain base.
pub(crate) fn prove(
    prover: &mut NodeProver<'_>,
    head: &Results,
    compared: &Compared,
) -> Result<(), EarlyEnd> {
    let Some(red) = &prover.node.red else { return Ok(()) };
    match &red.without {
        Without::Break { command } => {
            let variant = Side::Head.with(Edit::Command(command.clone()));
            let answer =
                RedQuestion::new(variant, head, compared, Stakes::Verdict).ask(prover, None)?;
            Ok(require_red(prover, answer).map_err(Objection::from)?)
        }
        Without::Fix { .. } if prover.request.has_landed(prover.node) => {
            prover.note(
                "no run without the change was made: the base has this node, so its fix has landed",
            );
            Ok(())
        }
        Without::Fix { .. } => prove_fix(prover, head, compared),
        Without::EachChange { .. } if prover.node.is_a_later_part() => {
            prover.report.change.get_or_insert_default();
            Ok(())
        }
        Without::EachChange { .. } => each_change::report(prover, head),
    }
}

fn prove_fix(
    prover: &mut NodeProver<'_>,
    head: &Results,
    compared: &Compared,
) -> Result<(), EarlyEnd> {
    let change = prover.request.change()?;
    if change.is_empty() {
        let message = "nothing changed since the base, so no test can fail without the change";
        let hint = "name the commit before the fix with `--base REV`";
        return Err(Objection::new(Code::NeverRed, None, message).hint(hint).into());
    }
    let tests = TestSide::of(prover.request, change, prover.node, head);
    let question = RedQuestion::new(tests.without_the_change(), head, compared, Stakes::Verdict);
    let answer = question.ask_around_new_api(prover, &tests)?;
    match require_red(prover, answer) {
        Ok(()) => Ok(()),
        Err(NoRed::Passes(objection) | NoRed::WrongCause(objection)) if tests.is_unchanged() => {
            let hint = format!("`keep` matches no changed file; correct it, or {}", objection.hint);
            Err(objection.hint(hint).into())
        }
        Err(lack) => Err(Objection::from(lack).into()),
    }
}

fn require_red(prover: &mut NodeProver<'_>, answer: RedAnswer) -> Result<(), NoRed> {
    let names = prover.names(answer.witnesses?);
    let change = prover.report.change.get_or_insert_default();
    change.fail_without = names;
    change.unnamed_fail_without = answer.results.is_some_and(|results| !results.failures_named());
    Ok(())
}
