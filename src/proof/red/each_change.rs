//! `red.each_change`: says of every change which of its tests need it.

use crate::error::Code;
use crate::error::wording::some_of;
use crate::proof::delta::base_list;
use crate::proof::node::prover::{EarlyEnd, NodeProver, weigh};
use crate::proof::outcome::NO_CHANGE;
use crate::proof::red::new_api;
use crate::proof::red::run::{RedAnswer, RedQuestion, Stakes};
use crate::proof::red::test_side::TestSide;
use crate::proof::rules::red::{NoRed, Witnesses, passes_in};
use crate::proof::rules::suite::{Compared, unreadable};
use crate::proof::{NewApiTest, Objection, ProofStep};
use crate::results::{Results, TestId};
use crate::review::{Finding, FindingCode, SourceReview};

/// It only reports, unless `--require-red` asks for a test of a change of the code.
pub(crate) fn report(prover: &mut NodeProver<'_>, head: &Results) -> Result<(), EarlyEnd> {
    let (request, node) = (prover.request, prover.node);
    let stakes_if = |is_required| if is_required { Stakes::Verdict } else { Stakes::Advice };
    let (stakes, measured) = match request.change() {
        Ok(change) => {
            let tests = TestSide::of(request, change, node, head);
            let concerns_the_node =
                tests.code().any(|path| node.paths.is_empty() || node.paths.matches(path));
            let stakes = stakes_if(request.options.require_red && concerns_the_node);
            (stakes, weigh(measure(prover, &tests, head, stakes))?)
        }
        Err(objection) => (stakes_if(request.options.require_red), Err(objection)),
    };
    let lack = match measured {
        Ok(None) => return Ok(()),
        Ok(Some(lack)) => lack,
        Err(objection) if objection.reason == Code::BaseUnusable => NoRed::UnusableCopy(objection),
        Err(objection) => NoRed::NoAnswer(objection),
    };
    match stakes {
        Stakes::Verdict => Err(refusal(prover, lack).into()),
        Stakes::Advice => {
            advise(prover, lack);
            Ok(())
        }
    }
}

fn refusal(prover: &mut NodeProver<'_>, lack: NoRed) -> Objection {
    match lack {
        NoRed::UnusableCopy(objection) => prover.leave_uncompared(objection),
        NoRed::WrongCause(objection) => Objection { reason: Code::NeverRed, ..objection }.hint(
            "`--require-red` needs a test that runs on the base and fails, which a test of a new API cannot",
        ),
        NoRed::Passes(objection) | NoRed::NoAnswer(objection) => objection,
    }
}

fn advise(prover: &mut NodeProver<'_>, lack: NoRed) {
    let mut new_api = prover.report.change.iter().flat_map(|change| &change.new_api);
    let says_what_is_new = new_api.any(|test| test.needs.is_some());
    match lack {
        NoRed::WrongCause(_) if says_what_is_new => {}
        NoRed::WrongCause(objection) => prover.advise(objection.hint(
            "a test of a new API cannot run on the base; a node with `red.break` can prove it",
        )),
        NoRed::Passes(objection) => prover.advise(objection.hint(
            "expected for a refactor or for more tests of old behaviour; a fix should bring a test that needs it",
        )),
        NoRed::UnusableCopy(objection) | NoRed::NoAnswer(objection) => prover.advise(objection),
    }
}

/// Lists the tests that need the change, and gives why there are none if that is worth saying.
fn measure(
    prover: &mut NodeProver<'_>,
    tests: &TestSide<'_>,
    head: &Results,
    stakes: Stakes,
) -> Result<Option<NoRed>, EarlyEnd> {
    prover.report.change.get_or_insert_default();
    if tests.change.is_empty() {
        prover.note(NO_CHANGE);
    }
    if tests.is_unchanged() && stakes == Stakes::Advice {
        return Ok(None);
    }
    if !head.all_named() {
        let objection = unreadable(head, "does not name its tests, which `each_change` needs");
        return Ok(Some(NoRed::NoAnswer(objection)));
    }
    // Only the base's own list tells which tests are new.
    let compared = &base_list::compare(prover, head)?;
    if let Compared::Impossible(objection) = compared {
        let message = format!("cannot tell which tests are new: {}", objection.message);
        prover.advise(Objection { message, ..objection.clone() });
    }
    let adds_no_test = compared.made().is_some_and(|comparison| comparison.added.is_empty());
    let only_removes_tests =
        adds_no_test && compared.made().is_some_and(|comparison| !comparison.removed.is_empty());
    if tests.is_all_of_the_change() {
        list_new_tests_that_pass(prover, head, head, compared);
        return Ok(if adds_no_test { None } else { Some(never_red(None)) });
    }

    let question = RedQuestion::new(tests.without_the_change(), head, compared, stakes);
    let answer = question.ask_around_new_api(prover, tests)?;
    if let Some(without) = answer.results.as_ref().filter(|results| results.all_named()) {
        list_new_tests_that_pass(prover, head, without, compared);
    }
    let syntax = tests.syntax.map(|syntax| syntax.review);
    if let Some(syntax) = syntax {
        list_tests_of_new_api(prover, &answer, compared, syntax);
    }
    let objection = match &answer.witnesses {
        Ok(witnesses) => {
            return Ok(credit(prover, witnesses, &answer, syntax).err().map(NoRed::Passes));
        }
        // That tests were removed is news enough.
        Err(NoRed::Passes(_)) if stakes == Stakes::Advice && only_removes_tests => return Ok(None),
        Err(NoRed::Passes(objection)) => return Ok(Some(never_red(objection.step))),
        Err(NoRed::WrongCause(objection)) => objection.clone(),
        Err(other) => return Ok(Some(other.clone())),
    };
    match (compared, stakes) {
        // Where the base does not build, no test can fail on it in the right way.
        (Compared::Impossible(cause), Stakes::Verdict) => Err(cause.clone().into()),
        // Old tests that follow a renamed function cannot load on the base, and that says nothing.
        (_, Stakes::Advice) if adds_no_test && !answer.left_out.is_empty() => Ok(None),
        _ if answer.missing.is_empty() => Ok(Some(NoRed::WrongCause(objection))),
        _ => {
            let message = format!("{}; it lacks {}", objection.message, some_of(&answer.missing));
            Ok(Some(NoRed::WrongCause(Objection { message, ..objection })))
        }
    }
}

fn never_red(step: Option<ProofStep>) -> NoRed {
    NoRed::Passes(Objection::new(Code::NeverRed, step, "no test fails without this change"))
}

/// Lists the witnesses that show a fix. A hollow one is no witness at all.
fn credit(
    prover: &mut NodeProver<'_>,
    witnesses: &Witnesses,
    answer: &RedAnswer,
    syntax: Option<&SourceReview<'_>>,
) -> Result<(), Objection> {
    let place = |test: &TestId| syntax?.locate(test);
    let checking: Vec<_> =
        witnesses.iter().filter(|test| !place(test).is_some_and(|place| place.is_hollow)).collect();
    if checking.is_empty() && !witnesses.is_empty() {
        let message = format!(
            "the only tests that fail without this change check nothing: {}",
            some_of(witnesses)
        );
        return Err(Objection::new(Code::NeverRed, ProofStep::Red, message)
            .hint("make them check what the code does"));
    }
    let is_rewritten = |test: &TestId| {
        let (id, place) = (test.to_string(), place(test));
        let is_about_it = |finding: &Finding| match (&finding.test, &place) {
            (Some(name), Some(place)) => *name == place.title && finding.file == place.file,
            (name, _) => name.as_ref() == Some(&id),
        };
        (prover.delta.iter().flat_map(|delta| &delta.findings))
            .any(|finding| finding.code == FindingCode::TestRewritten && is_about_it(finding))
    };
    let lacks_a_name = |test: &TestId| {
        syntax.is_some_and(|syntax| new_api::lacked_by(test, answer, syntax).is_some())
            || prover.delta.as_ref().is_some_and(|delta| delta.of_new_api.contains(test))
    };
    let names = prover
        .names(checking.into_iter().filter(|test| !is_rewritten(test) && !lacks_a_name(test)));
    prover.report.change.get_or_insert_default().fail_without = names;
    Ok(())
}

/// Reports the new tests that pass `without` the change too.
fn list_new_tests_that_pass(
    prover: &mut NodeProver<'_>,
    head: &Results,
    without: &Results,
    compared: &Compared,
) {
    let (passes_with, passes_without) = (passes_in(head), passes_in(without));
    let added = compared.made().into_iter().flat_map(|comparison| &comparison.added);
    let either_way = added.filter(|test| passes_with(test) && passes_without(test));
    prover.report.change.get_or_insert_default().pass_either_way = prover.names(either_way);
}

fn list_tests_of_new_api(
    prover: &mut NodeProver<'_>,
    answer: &RedAnswer,
    compared: &Compared,
    syntax: &SourceReview<'_>,
) {
    let secrets = &prover.context.lab.secrets;
    let masked =
        |(test, needs): (TestId, _)| NewApiTest { test: secrets.mask(&test.to_string()), needs };
    prover.report.change.get_or_insert_default().new_api =
        new_api::tests_of(answer, compared, syntax).into_iter().map(masked).collect();
}
