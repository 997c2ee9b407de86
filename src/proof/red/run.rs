//! One red run with its control: which tests fail on a variant, and for lack of the change alone.

use std::collections::HashMap;

use crate::error::wording::some_of;
use crate::error::{Code, Problem};
use crate::lab::{Job, Side, Variant};
use crate::process::Ending;
use crate::proof::node::flaky;
use crate::proof::node::focus::{Focus, speaks_for_the_whole};
use crate::proof::node::hang;
use crate::proof::node::prover::{EarlyEnd, NodeProver, doubt, weigh};
use crate::proof::red::new_api;
use crate::proof::red::new_api::Pruning;
use crate::proof::red::test_side::TestSide;
use crate::proof::rules::red::{self, Clues, NoRed, Witnesses};
use crate::proof::rules::suite::Compared;
use crate::proof::{Objection, ProofStep};
use crate::results::{Results, Status, TestId};
use crate::review::missing_names;

/// What rests on a red run.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Stakes {
    Verdict,
    /// It may then spare runs that only make sure.
    Advice,
}

/// What a red run is to show.
pub(crate) struct RedQuestion<'a> {
    variant: Variant,
    head: &'a Results,
    /// The head beside the plain base.
    compared: &'a Compared,
    stakes: Stakes,
    has_all_tests: bool,
}

pub(crate) struct RedAnswer {
    /// `None` also if the copy may have acted as the head does.
    pub(crate) results: Option<Results>,
    pub(crate) witnesses: Result<Witnesses, NoRed>,
    /// The names that the output calls undefined.
    pub(crate) missing: Vec<String>,
    /// The tests that need a new name, by title, with that name. They were left out of a second run.
    pub(crate) left_out: HashMap<String, String>,
}

impl<'q> RedQuestion<'q> {
    pub(crate) fn new(
        variant: Variant,
        head: &'q Results,
        compared: &'q Compared,
        stakes: Stakes,
    ) -> Self {
        Self { variant, head, compared, stakes, has_all_tests: true }
    }

    /// Asks again without the tests of a new API, if those keep the others from building or loading.
    pub(crate) fn ask_around_new_api<'a>(
        mut self,
        prover: &mut NodeProver<'a>,
        tests: &TestSide<'_>,
    ) -> Result<RedAnswer, EarlyEnd> {
        // A failing test that the change mends may be in any file.
        let mends_none = self.compared.made().is_none_or(|made| made.mended.is_empty());
        let focus = if mends_none { tests.focus(prover.node, self.head) } else { None };
        let first = self.ask(prover, focus.as_ref())?;
        let has_expected_text = prover.node.red.as_ref().is_some_and(|red| red.expect.is_some());
        let did_not_load = first.results.as_ref().is_some_and(Results::did_not_load)
            || matches!(first.witnesses, Err(NoRed::WrongCause(_)));
        if !did_not_load || has_expected_text {
            return Ok(first);
        }
        let Pruning { edits, left_out, leaves_a_test } = new_api::prune(tests, &self.variant);
        if edits.is_empty() || !leaves_a_test && mends_none {
            return Ok(RedAnswer { left_out, ..first });
        }
        self.variant.edits.extend(edits);
        self.has_all_tests = false;
        let second = self.ask(prover, focus.as_ref())?;
        let witnesses = match second.witnesses {
            Err(_) if first.witnesses.is_ok() => return Ok(first),
            Err(NoRed::Passes(_)) => first.witnesses,
            witnesses => witnesses,
        };
        Ok(RedAnswer {
            results: second.results,
            witnesses,
            missing: [first.missing, second.missing].concat(),
            left_out,
        })
    }

    /// Asks with `focus` first, and with the whole command if that leaves a doubt.
    pub(crate) fn ask<'a>(
        &self,
        prover: &mut NodeProver<'a>,
        focus: Option<&Focus<'a>>,
    ) -> Result<RedAnswer, EarlyEnd> {
        if let Some(focus) = focus {
            let (red, control) = (
                Focus::job_or_whole(Some(focus), prover, ProofStep::Red),
                Focus::job_or_whole(Some(focus), prover, ProofStep::Control),
            );
            let answer = self.ask_with(prover, red, control)?;
            let new_tests = match self.compared.made() {
                Some(made) if self.has_all_tests => &made.added[..],
                Some(_) | None => &[],
            };
            let is_whole = answer.results.as_ref().is_some_and(|results| {
                !self.has_all_tests && results.tests.is_empty()
                    || speaks_for_the_whole(results, &self.head.tests, new_tests)
            });
            // Alone, a test may pass that fails among the others, or fail for lack of them.
            let is_final = match &answer.witnesses {
                Ok(witnesses) => !witnesses.is_empty(),
                Err(NoRed::WrongCause(_)) => {
                    self.stakes == Stakes::Advice || !answer.missing.is_empty()
                }
                Err(NoRed::Passes(_)) => self.stakes == Stakes::Advice,
                Err(NoRed::UnusableCopy(_) | NoRed::NoAnswer(_)) => false,
            };
            if is_whole && is_final {
                return Ok(answer);
            } else if !is_whole && answer.results.is_some() {
                prover.note("`focus` did not report the changed tests as `positive` does, so the whole command ran");
            }
        }
        self.ask_with(prover, prover.positive(ProofStep::Red), prover.positive(ProofStep::Control))
    }

    fn ask_with(
        &self,
        prover: &mut NodeProver<'_>,
        red: Job<'_>,
        control: Job<'_>,
    ) -> Result<RedAnswer, EarlyEnd> {
        let (ran, copy) = match self.stakes {
            Stakes::Verdict => prover.run_in_copy(ProofStep::Red, &self.variant, red)?,
            Stakes::Advice => {
                hang::run_unless_it_hangs(prover, ProofStep::Red, &self.variant, red, control)?
            }
        };
        let expect = prover.node.red.as_ref().and_then(|red| red.expect.as_deref());
        let clues = Clues {
            expected_text: expect
                .is_some_and(|text| ran.log.holds(&prover.context.lab.secrets.mask(text))),
            load_error: ran.log.shows_a_load_error(),
        };
        let judged = match red::judge(prover.node, self.head, &ran.observed, clues) {
            Ok(witnesses) if prover.node.retries() > 0 && !witnesses.is_empty() => {
                self.without_chance_failures(prover, witnesses, red)?
            }
            judged => judged,
        };
        let hiding = copy.caveats.iter().find(|caveat| caveat.may_hide_the_change());
        let lack = copy.caveats.iter().find(|caveat| caveat.is_a_gap());
        let timed_out = ran.observed.ending == Ending::Timeout;
        let results = if hiding.is_some() && judged.is_err() { None } else { ran.observed.results };
        // A run that read none of the reverted files may have failed on asking for the head's.
        let needs_control = self.stakes == Stakes::Verdict
            || !copy.read_what_differs
            || !self.copies_work(prover, results.as_ref());
        let witnesses = match (judged, hiding, lack) {
            (Err(NoRed::Passes(_)), Some(caveat), _) | (Ok(_), _, Some(caveat)) => {
                Err(NoRed::UnusableCopy(doubt(ProofStep::Red, caveat)))
            }
            (Err(NoRed::NoAnswer(objection)), ..) if timed_out => {
                let hint = format!("{}; else raise the node's `timeout`", hang::REMEDY);
                Err(NoRed::NoAnswer(objection.hint(hint)))
            }
            (Ok(witnesses), ..) if needs_control => confirm(prover, witnesses, control)?,
            (judged, ..) => judged,
        };
        let missing = if prover.request.syntax.is_some() {
            missing_names(&ran.log.text())
        } else {
            Vec::new()
        };
        Ok(RedAnswer { results, witnesses, missing, left_out: HashMap::new() })
    }

    /// The `witnesses` that fail in every repetition of the `red` run.
    fn without_chance_failures(
        &self,
        prover: &mut NodeProver<'_>,
        witnesses: Witnesses,
        red: Job<'_>,
    ) -> Result<Result<Witnesses, NoRed>, EarlyEnd> {
        let is_in = |list: &[TestId], test: &TestId| list.binary_search(test).is_ok();
        // On the base's code, a test that the change left alone does what it did on the base.
        let passed_on_the_base = |test: &TestId| {
            self.variant.side == Side::Before
                && self.compared.made().is_some_and(|made| {
                    ![&made.mended, &made.added, &made.unskipped].iter().any(|it| is_in(it, test))
                })
                && !flaky::is_added_or_edited(prover, test, self.head)
        };
        let mut left = flaky::subset(&witnesses, |test| {
            !prover.flaky.contains_key(test) && !passed_on_the_base(test)
        });
        // Advice does not pay for a second run of tests that are new.
        let is_spared = |test: &TestId| {
            self.stakes == Stakes::Advice
                && self.compared.made().is_some_and(|made| is_in(&made.added, test))
        };
        for _ in 0..prover.node.retries() {
            if left.iter().all(is_spared) {
                break;
            }
            let job = Job { name: ProofStep::Retry.name(), ..red };
            let again = weigh(prover.run_in_copy(ProofStep::Retry, &self.variant, job))?;
            if let Some(results) = again.ok().and_then(|(ran, _)| ran.observed.results)
                && results.counted()
            {
                let passes = red::passes_in(&results);
                left.retain(|test| !passes(test));
            }
        }
        flaky::excuse(prover, &(&witnesses - &left), "that was without the change");
        if left.is_empty() {
            let message = format!(
                "the only tests that fail without the change are flaky: {}",
                some_of(&witnesses)
            );
            return Ok(Err(NoRed::Passes(Objection::new(Code::NeverRed, ProofStep::Red, message))));
        }
        Ok(Ok(left))
    }

    /// Whether advice can do without the control run: the base passed in a copy, or here tests
    /// passed and only new ones failed.
    fn copies_work(&self, prover: &NodeProver<'_>, red: Option<&Results>) -> bool {
        match (prover.report.command(ProofStep::Base), red, self.compared.made()) {
            (Some(base), ..) if base.ending.is_success() && prover.node.focus.is_none() => true,
            (_, Some(red), Some(comparison)) => {
                let mut failed = red.tests.iter().filter(|test| test.status == Status::Failed);
                red.counts.passed > 0
                    && failed.all(|test| comparison.added.binary_search(&test.id).is_ok())
            }
            _ => false,
        }
    }
}

/// The witnesses that pass in a copy of the head.
fn confirm(
    prover: &mut NodeProver<'_>,
    witnesses: Witnesses,
    control: Job<'_>,
) -> Result<Result<Witnesses, NoRed>, EarlyEnd> {
    let (ran, _) = prover.run_in_copy(ProofStep::Control, &Side::Head.into(), control)?;
    let confirmed = match red::confirm(prover.node, witnesses.clone(), &ran.observed) {
        Ok(confirmed) => confirmed,
        Err(lack) => return Ok(Err(lack)),
    };
    if confirmed.len() < witnesses.len() {
        let message = format!(
            "left out, as they fail in any copy: {}",
            some_of(witnesses.difference(&confirmed))
        );
        prover.warn(Problem::new(Code::BaseUnusable, message));
    }
    Ok(Ok(confirmed))
}
