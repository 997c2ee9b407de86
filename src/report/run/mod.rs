//! What a run found: as it goes, at its end, and for CI.

mod change;
mod conclusion;
mod junit;
mod markdown;
mod progress;

use std::path::Path;

use serde::Serialize;
use serde_json::json;

use super::{Page, Report, Tone, review};
pub(super) use crate::error::wording::cut;
use crate::error::wording::{count, nearby};
use crate::error::{Diagnostics, Exit};
use crate::plan::Plan;
use crate::proof::{CommandRecord, NodeReport, ProofStep, Run, Verdict};
pub(crate) use junit::junit;
pub(crate) use markdown::{LAST_LINE, markdown};
pub(crate) use progress::Progress;
pub(super) use progress::{activity, live_line};

/// How much of a failed command's output is shown.
const TAIL_LINES: usize = 20;
const LONGEST_LINE: usize = 400;

/// The end of a run whose nodes' lines [`Progress`] has shown.
pub(crate) struct RunReport<'a> {
    pub(crate) run: &'a Run,
    pub(crate) plan: &'a Plan,
    pub(crate) receipt: Option<&'a Path>,
}

impl Report for RunReport<'_> {
    fn diagnostics(&self) -> Diagnostics {
        self.run.diagnostics.clone()
    }

    fn exit(&self) -> Exit {
        self.run.exit()
    }

    fn json(&self) -> impl Serialize {
        let run = self.run;
        let mut json = json!({
            "tree": run.scan.tree.digest(),
            "commit": run.commit,
            "base": run.base,
            "receipt": self.receipt.map(Path::to_string_lossy),
            "counts": run.counts(),
            "nodes": run.nodes,
            "review": run.review.items,
            "accept": run.protected.as_ref().map(|protected| protected.digest),
        });
        if let Some(coverage) = &run.review.coverage {
            json["coverage"] = json!(coverage);
        }
        json
    }

    fn page(&self, page: &mut Page) {
        self.page_with(page, |_| {});
    }
}

impl RunReport<'_> {
    /// `more` is what the command has to add before the outcome.
    pub(super) fn page_with(&self, page: &mut Page, more: impl FnOnce(&mut Page)) {
        conclusion::choose_next_step(page, self.run);
        super::hook::suggest_related_tests(page, self.plan, self.run.nodes.iter());
        show_details(page, self.run, self.plan);
        page.end();
        more(page);
        if let Some(receipt) = self.receipt {
            page.detail(format_args!("receipt: {}", nearby(receipt).display()));
        }
        conclusion::show(page, self.run, self.plan);
    }
}

/// What the change did to the tests, then warnings, requests for approval and failures, so that
/// what matters most is nearest the prompt.
pub(crate) fn show_details(page: &mut Page, run: &Run, plan: &Plan) {
    for node in &run.nodes {
        change::show(page, node, &run.review.items);
        if let Some(probes) = node.probes {
            page.end().tone(Tone::Strong, &node.id).text(": ").line(probes);
        }
    }
    review::show_coverage(page, &run.review);
    let state = review::ApprovalState::of(run.protected.as_ref());
    review::show(page, &run.review.items, run.protected.as_ref(), state, &run.diagnostics);
    for node in &run.nodes {
        show_objection(page, node);
        if let Some(names) = plan.nodes.get(&node.id).and_then(|it| node.withheld_variables(it)) {
            let hint = format!(
                "the command did not get {names}; `env = {{ pass = [\"NAME\"] }}` in the plan passes a variable on"
            );
            page.hint(2, hint);
        }
    }
}

/// Why a node that ran is not proved: the command, the tail of its output, and what to do next.
fn show_objection(page: &mut Page, node: &NodeReport) {
    let Some(objection) = node.objection.as_ref().filter(|_| node.verdict != Verdict::Blocked)
    else {
        return;
    };
    let (tone, label) = match node.waiver {
        Some(_) => (Tone::Doubt, "waived"),
        None => (Tone::Bad, "error"),
    };
    page.end().tone(tone, format_args!("{label}[{}]", objection.reason));
    page.text(": ").tone(Tone::Strong, &node.id).text(": ").line(&objection.message);
    // A test's name says what is wanted; a command's status does not.
    if node.tests.is_none() {
        page.text("  it must show: ").line(headline(&node.evidence));
    }
    for (command, output) in telling_commands(node) {
        for (index, line) in command.command.trim().lines().enumerate() {
            page.text("  ")
                .tone(Tone::Faint, if index == 0 { "$" } else { ">" })
                .text(' ')
                .line(line);
        }
        page.quote(2, &output.unwrap_or_default());
    }
    page.hint(2, &objection.hint);
    if let Some(command) = node.blamed().filter(|command| command.output.bytes > 0) {
        let step = Some(command.step).filter(|step| *step != ProofStep::Positive);
        let step = step.map(|step| format!(" --step {}", step.name())).unwrap_or_default();
        page.hint(2, format_args!("`proofgate log {}{step}` shows the whole output", node.id));
    }
}

/// The command that a verdict blames, and the node's other one if that has something to add.
/// Each comes with the part of its output that tells.
pub(crate) fn telling_commands(node: &NodeReport) -> Vec<(&CommandRecord, Option<String>)> {
    let Some(blamed) = node.blamed() else { return Vec::new() };
    let other = match blamed.step {
        ProofStep::Positive => {
            node.command(ProofStep::Negative).filter(|it| it.ending.is_success())
        }
        ProofStep::Negative => {
            node.command(ProofStep::Positive).filter(|it| !it.ending.is_success())
        }
        _ => None,
    };
    let other = other.and_then(|command| Some((command, Some(tail_of(node, command)?))));
    [(blamed, tail_of(node, blamed))].into_iter().chain(other).collect()
}

/// The part of the output that explains a verdict.
pub(crate) fn tail(node: &NodeReport) -> Option<String> {
    tail_of(node, node.blamed()?)
}

/// Long lines are cut.
fn tail_of(node: &NodeReport, command: &CommandRecord) -> Option<String> {
    let excerpt = node.failure_excerpt.as_deref().filter(|_| command.step == ProofStep::Positive);
    let lines =
        super::escape::output_lines(excerpt.unwrap_or(command.output.tail(10 * TAIL_LINES)));
    let lines: Vec<String> =
        lines.filter(|line| !is_library_frame(line)).map(|line| cut(&line, LONGEST_LINE)).collect();
    (!lines.is_empty()).then(|| lines[lines.len().saturating_sub(TAIL_LINES)..].join("\n"))
}

/// A line of a JavaScript stack outside the project. A few of them would push the error out of sight.
fn is_library_frame(line: &str) -> bool {
    line.trim_start().starts_with("at ")
        && (line.contains("node:") || line.contains("node_modules/"))
}

/// An evidence sentence on one line.
pub(crate) fn headline(evidence: &str) -> String {
    cut(&evidence.split_whitespace().collect::<Vec<_>>().join(" "), 160)
}

/// What became of a node, as in "1 test failed, 40 passed".
fn result_of(node: &NodeReport) -> (Tone, String) {
    let skipped = node.tests.map(|tests| tests.skipped).filter(|skipped| *skipped > 0);
    let skipped = skipped.map(|skipped| format!(", {skipped} skipped")).unwrap_or_default();
    let tests = node.tests.map(|tests| match tests.failed {
        0 => format!("{} passed{skipped}", count(tests.passed, "test")),
        failed => format!("{} failed, {} passed{skipped}", count(failed, "test"), tests.passed),
    });
    let has_failed_tests = node.tests.is_some_and(|tests| tests.failed > 0);
    let (tone, word) = match node.verdict {
        Verdict::Proved => return (Tone::Plain, tests.unwrap_or("check passed".to_owned())),
        _ if node.uncompared.is_some() => (Tone::Doubt, "not compared"),
        Verdict::Refuted if has_failed_tests => return (Tone::Bad, tests.unwrap_or_default()),
        Verdict::Refuted => (Tone::Bad, "failed"),
        Verdict::Inconclusive => (Tone::Doubt, "not proved"),
        Verdict::Unavailable => (Tone::Doubt, "no answer"),
        Verdict::Blocked => (Tone::Doubt, "not run"),
        Verdict::Exempt | Verdict::Unaffected => (Tone::Faint, "not run"),
    };
    match tests.filter(|_| node.tests.is_some_and(|tests| tests.total() > 0)) {
        Some(tests) => (tone, format!("{word}; {tests}")),
        None => (tone, word.to_owned()),
    }
}

/// What is worth knowing about a node beside its result.
fn remarks(node: &NodeReport) -> Vec<String> {
    let mut remarks = Vec::new();
    remarks.extend(match (node.verdict, &node.objection) {
        (Verdict::Blocked, Some(objection)) => Some(objection.message.clone()),
        (Verdict::Exempt, _) => Some("its workflow document gives it no commands".to_owned()),
        (Verdict::Unaffected, _) if !node.notes.is_empty() => None,
        (Verdict::Unaffected, _) => Some("the change is outside its paths".to_owned()),
        _ if node.reused => Some("reused from a run on the same inputs".to_owned()),
        _ => None,
    });
    remarks.extend(
        node.part
            .as_ref()
            .map(|part| format!("{} of {}", part.files.len(), count(part.listed, "test file"))),
    );
    remarks.extend(node.waiver.as_ref().map(|_| "waived".to_owned()));
    remarks
}

fn seconds(milliseconds: u64) -> f64 {
    std::time::Duration::from_millis(milliseconds).as_secs_f64()
}
