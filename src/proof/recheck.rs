//! Decides a node again from what a receipt records of its commands, believing no stated verdict.

use super::rules::suite::{Excused, means_no_failure};
use super::rules::{Observed, positive_negative};
use super::{CommandRecord, NodeReport, ProofStep, Verdict};
use crate::error::wording::{count, some_of};
use crate::plan::{Node, Part, Tests, Without};
use crate::process::Ending;
use crate::results::TestId;

/// What stands for a secret in recorded text.
const MASK: &str = "***";

impl NodeReport {
    /// Why this record does not prove `node`, if it does not.
    ///
    /// `has_landed` is asked whether the base has the node, if a red run is absent for that reason.
    pub(crate) fn recheck(&self, node: &Node, has_landed: impl Fn() -> bool) -> Result<(), String> {
        if let Some(objection) = &self.objection {
            return Err(objection.message.clone());
        }
        if self.verdict != Verdict::Proved {
            return Err(format!("it is {}", self.verdict));
        }
        if self.contract != node.contract {
            return Err("it passed with other settings in the plan".to_owned());
        }
        let node = match &self.part {
            Some(_) if !node.split => return Err("only a part of it ran".to_owned()),
            Some(_) => &node.of_part(Part::default(), 0),
            None => node,
        };

        let positive = self.record_of(ProofStep::Positive, &node.positive)?;
        let negative = node
            .negative
            .as_ref()
            .map(|negative| self.record_of(ProofStep::Negative, &negative.command))
            .transpose()?;
        if let Some(rule) = &node.tests {
            self.recheck_suite(rule, &positive.ending)?;
        }
        let observed = Observed {
            ending: positive.ending.clone(),
            blank: positive.output.is_blank(),
            results: None,
        };
        let suite = node.tests.as_ref().map(|_| Ok(Excused::default()));
        positive_negative::gave_a_status(node, ProofStep::Positive, &positive.ending)
            .and_then(|()| {
                positive_negative::judge(
                    node,
                    &observed,
                    suite,
                    negative.map(|negative| &negative.ending),
                )
            })
            .map_err(|objection| objection.message)?;

        let without = node.red.as_ref().map(|red| &red.without);
        if node.compares_tests() && self.change.is_none() && self.uncompared.is_none() {
            return Err("it was not compared with the base".to_owned());
        }
        match without {
            Some(Without::Fix { .. }) if self.command(ProofStep::Red).is_none() && has_landed() => {
                Ok(())
            }
            Some(Without::Fix { .. } | Without::Break { .. }) => self.recheck_red(node),
            Some(Without::EachChange { .. }) | None => Ok(()),
        }
    }

    pub(super) fn has_a_failure_matching(&self, pattern: &str) -> bool {
        self.failed_tests.iter().any(|shown| is_meant(shown, pattern))
    }

    fn record_of(&self, step: ProofStep, command: &str) -> Result<&CommandRecord, String> {
        let record =
            self.command(step).ok_or_else(|| format!("{} is not recorded", step.subject()))?;
        if is_masked_form(&record.command, command) {
            Ok(record)
        } else {
            Err(format!("{} is not the plan's", step.subject()))
        }
    }

    fn recheck_suite(&self, rule: &Tests, ending: &Ending) -> Result<(), String> {
        let counts = self.tests.ok_or("no test results are recorded")?;
        let is_flaky = |shown: &String| rule.flaky.iter().any(|pattern| is_meant(shown, pattern));
        let is_a_part = self.part.is_some();
        let regressed = self.change.iter().flat_map(|change| &change.regressed);
        let failed = self.failed_tests.iter().filter(|_| !rule.allow_old_failures);
        let unexcused: Vec<_> = failed.chain(regressed).filter(|test| !is_flaky(test)).collect();
        if !unexcused.is_empty() {
            Err(format!("tests failed: {}", some_of(unexcused)))
        } else if counts.failed > 0 && self.failed_tests.is_empty() {
            Err(format!("{} failed", count(counts.failed, "test")))
        } else if counts.passed < rule.min.max(1) && !is_a_part {
            Err(format!("only {} passed", count(counts.passed, "test")))
        } else if ending.is_success()
            || ending.exit().is_some() && !self.failed_tests.is_empty()
            || is_a_part && counts.passed == 0 && means_no_failure(ending)
        {
            Ok(())
        } else {
            Err(format!("the command {ending}"))
        }
    }

    fn recheck_red(&self, node: &Node) -> Result<(), String> {
        let whole_or_focused = |step| match (self.record_of(step, &node.positive), &node.focus) {
            (Err(_), Some(focus)) => self.record_of(step, focus),
            (record, _) => record,
        };
        let (red, control) = (
            &whole_or_focused(ProofStep::Red)?.ending,
            &whole_or_focused(ProofStep::Control)?.ending,
        );
        let change = self.change.as_ref();
        let has_witness = change.is_some_and(|change| !change.fail_without.is_empty());
        // A runner may report a failure and exit 0, so a failed test or `expect` outweighs the status.
        let showed_a_failure = has_witness
            || change.is_some_and(|change| change.unnamed_fail_without)
            || node.red.as_ref().is_some_and(|red| red.expect.is_some());
        if !matches!(red, Ending::Exited { .. } | Ending::Signalled { .. })
            || red.is_success() && !showed_a_failure
        {
            Err(format!("{} {red}", ProofStep::Red.subject()))
        } else if !control.is_success() && !has_witness {
            Err(format!("{} {control}", ProofStep::Control.subject()))
        } else {
            Ok(())
        }
    }
}

/// Whether `pattern` means the test whose id is `shown`, wherever its suite ends.
fn is_meant(shown: &str, pattern: &str) -> bool {
    let splits = shown.match_indices("::").map(|(at, _)| (&shown[..at], &shown[at + 2..]));
    splits.chain([("", shown)]).any(|(suite, name)| TestId::new(suite, name).matches(pattern))
}

/// Whether masking secrets in `command` can have given `recorded`.
fn is_masked_form(recorded: &str, command: &str) -> bool {
    let Some((first, rest)) = recorded.split_once(MASK) else { return recorded == command };
    let (middle, last) = rest.rsplit_once(MASK).unwrap_or(("", rest));
    let between = command.strip_prefix(first).and_then(|text| text.strip_suffix(last));
    between.is_some_and(|text| {
        middle.split(MASK).try_fold(text, |text, piece| Some(text.split_once(piece)?.1)).is_some()
    })
}
