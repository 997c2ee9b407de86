//! One red run with its control: which tests fail on a variant, and for lack of the change alone.

use std::collections::HashMap;

use super::focus::{Focus, speaks_for_the_whole};
use super::new_api::Pruning;
use super::proving::{Proving, Stop, doubt, weigh};
use super::rules::red::{self, Clues, Witnesses};
use super::rules::suite::Compared;
use super::test_side::TestSide;
use super::{Objection, ProofStep, hang, new_api};
use crate::error::wording::some_of;
use crate::error::{Code, Problem};
use crate::lab::{Caveat, Job, Side, Variant};
use crate::results::{Results, Status};
use crate::review::missing_names;

/// What a red run is to show.
pub(super) struct RedQuestion<'a> {
    variant: Variant,
    head: &'a Results,
    /// The head beside the plain base.
    compared: &'a Compared,
    /// Whether a verdict rests on the answer. Otherwise it is advice.
    decides: bool,
    has_all_tests: bool,
}

pub(super) struct RedAnswer {
    /// `None` also if the copy may have acted as the head does.
    pub(super) results: Option<Results>,
    pub(super) witnesses: Result<Witnesses, Objection>,
    /// The names that the output calls undefined.
    pub(super) missing: Vec<String>,
    /// The tests that need a new name, by title, with that name. They were left out of a second run.
    pub(super) left_out: HashMap<String, String>,
}

impl<'q> RedQuestion<'q> {
    pub(super) fn new(
        variant: Variant,
        head: &'q Results,
        compared: &'q Compared,
        decides: bool,
    ) -> Self {
        Self { variant, head, compared, decides, has_all_tests: true }
    }

    /// Asks again without the tests of a new API, if those keep the others from building or loading.
    pub(super) fn ask_around_new_api<'a>(
        mut self,
        proving: &mut Proving<'a>,
        tests: &TestSide<'_>,
    ) -> Result<RedAnswer, Stop> {
        // A failing test that the change mends may be in any file.
        let mends_none = self.compared.made().is_none_or(|made| made.mended.is_empty());
        let focus = Focus::on(proving, tests, Side::Head, self.head).filter(|_| mends_none);
        let first = self.ask(proving, focus.as_ref())?;
        let has_expected_text = proving.node.red.as_ref().is_some_and(|red| red.expect.is_some());
        let did_not_load = first.results.as_ref().is_some_and(Results::did_not_load)
            || first.witnesses.as_ref().is_err_and(|objection| objection.reason == Code::WrongRed);
        if !did_not_load || has_expected_text {
            return Ok(first);
        }
        let Pruning { edits, left_out, leaves_a_test } = new_api::prune(tests, &self.variant);
        if edits.is_empty() || !leaves_a_test && mends_none {
            return Ok(RedAnswer { left_out, ..first });
        }
        self.variant.edits.extend(edits);
        self.has_all_tests = false;
        let second = self.ask(proving, focus.as_ref())?;
        let witnesses = match second.witnesses {
            Err(_) if first.witnesses.is_ok() => return Ok(first),
            Err(objection) if objection.reason == Code::NeverRed => first.witnesses,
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
    pub(super) fn ask<'a>(
        &self,
        proving: &mut Proving<'a>,
        focus: Option<&Focus<'a>>,
    ) -> Result<RedAnswer, Stop> {
        if let Some(focus) = focus {
            let (red, control) =
                (focus.job(proving, ProofStep::Red), focus.job(proving, ProofStep::Control));
            let answer = self.ask_with(proving, red, control)?;
            let new_tests = self
                .compared
                .made()
                .filter(|_| self.has_all_tests)
                .map_or(&[][..], |made| &made.added);
            let is_whole = answer.results.as_ref().is_some_and(|results| {
                !self.has_all_tests && results.tests.is_empty()
                    || speaks_for_the_whole(results, &self.head.tests, new_tests)
            });
            // Alone, a test may pass that fails among the others, or fail for lack of them.
            let is_final = match &answer.witnesses {
                Ok(witnesses) => !witnesses.is_empty(),
                Err(objection) if objection.reason == Code::WrongRed => {
                    !self.decides || !answer.missing.is_empty()
                }
                Err(objection) => !self.decides && objection.reason == Code::NeverRed,
            };
            if is_whole && is_final {
                return Ok(answer);
            } else if !is_whole && answer.results.is_some() {
                proving.note("`focus` did not report the changed tests as `positive` does, so the whole command ran");
            }
        }
        self.ask_with(
            proving,
            proving.positive(ProofStep::Red),
            proving.positive(ProofStep::Control),
        )
    }

    fn ask_with(
        &self,
        proving: &mut Proving<'_>,
        red: Job<'_>,
        control: Job<'_>,
    ) -> Result<RedAnswer, Stop> {
        let (ran, copy) = if self.decides {
            proving.run_in_copy(ProofStep::Red, &self.variant, red)?
        } else {
            hang::run_unless_it_hangs(proving, &self.variant, red, control)?
        };
        let expect = proving.node.red.as_ref().and_then(|red| red.expect.as_deref());
        let clues = Clues {
            expected_text: expect
                .is_some_and(|text| ran.log.holds(&proving.context.lab.secrets.mask(text))),
            load_error: ran.log.shows_a_load_error(),
        };
        let judged = red::judge(proving.node, self.head, &ran.observed, clues);
        let hiding = copy.caveats.iter().find(|caveat| caveat.may_hide_the_change());
        // The control has the head's submodules, so it cannot show that their lack is the cause.
        let lack = copy.caveats.iter().find(|caveat| matches!(caveat, Caveat::LacksSubmodules(_)));
        let results = ran.observed.results.filter(|_| hiding.is_none() || judged.is_ok());
        let witnesses = match (judged, hiding, lack) {
            (Err(objection), Some(caveat), _) if objection.reason == Code::NeverRed => {
                Err(doubt(ProofStep::Red, caveat))
            }
            (Err(objection), ..) if objection.reason == Code::Timeout => {
                let hint = format!("{}; else raise the node's `timeout`", hang::REMEDY);
                Err(objection.hint(hint))
            }
            (Ok(_), _, Some(caveat)) => Err(doubt(ProofStep::Red, caveat)),
            (Ok(witnesses), ..) if self.decides || !self.copies_work(proving, results.as_ref()) => {
                weigh(confirm(proving, witnesses, control))?
            }
            (judged, ..) => judged,
        };
        let missing = if proving.asked.syntax.is_some() {
            missing_names(&ran.log.text())
        } else {
            Vec::new()
        };
        Ok(RedAnswer { results, witnesses, missing, left_out: HashMap::new() })
    }

    /// Whether advice can do without the control run: the base passed in a copy, or here tests
    /// passed and only new ones failed.
    fn copies_work(&self, proving: &Proving<'_>, red: Option<&Results>) -> bool {
        match (proving.report.command(ProofStep::Base), red, self.compared.made()) {
            (Some(base), ..) if base.ending.is_success() && proving.node.focus.is_none() => true,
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
    proving: &mut Proving<'_>,
    witnesses: Witnesses,
    control: Job<'_>,
) -> Result<Witnesses, Stop> {
    let (ran, _) = proving.run_in_copy(ProofStep::Control, &Side::Head.into(), control)?;
    let confirmed = red::confirm(proving.node, witnesses.clone(), &ran.observed)?;
    if confirmed.len() < witnesses.len() {
        let message = format!(
            "left out, as they fail in any copy: {}",
            some_of(witnesses.difference(&confirmed))
        );
        proving.warn(Problem::new(Code::BaseUnusable, message));
    }
    Ok(confirmed)
}
