//! What a run found: as it goes, at its end, and for CI.

mod change;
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
pub(super) use progress::live_line;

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
        let run = self.run;
        show_details(page, run, self.plan);
        let (tone, outcome) = outcome(run);
        page.end().tone(tone, outcome).text(": ").text(tally(run));
        match self.plan.nodes.len() - run.nodes.len() {
            0 => page.end(),
            others => {
                page.line(format_args!("; the plan's other {} did not run", count(others, "node")))
            }
        };
        if let Some(receipt) = self.receipt {
            page.tone(Tone::Faint, format_args!("receipt: {}", nearby(receipt).display())).end();
        }
        super::hook::suggest_related_tests(page, self.plan, run.nodes.iter());
    }
}

/// What the change did to the tests, why nodes are not proved, and the findings.
pub(crate) fn show_details(page: &mut Page, run: &Run, plan: &Plan) {
    review::show(page, &run.review.items, run.protected.as_ref());
    review::show_coverage(page, &run.review);
    for node in &run.nodes {
        change::show(page, node);
        if let Some(probes) = node.probes {
            page.end().tone(Tone::Strong, &node.id).text(": ").line(probes);
        }
    }
    for node in &run.nodes {
        show_objection(page, node);
        if let Some(names) = plan.nodes.get(&node.id).and_then(|it| node.withheld_variables(it)) {
            let hint = format!(
                "the command did not get {names}; `env = {{ pass = [\"NAME\"] }}` in the plan passes a variable on"
            );
            page.hint(2, hint);
        }
    }
    if run.diagnostics != Diagnostics::default() {
        page.end().diagnostics(&run.diagnostics);
    }
}

/// Why a node that ran is not proved: the command, the tail of its output, and what to do next.
pub(crate) fn show_objection(page: &mut Page, node: &NodeReport) {
    let Some(objection) = node.objection.as_ref().filter(|_| node.verdict != Verdict::Blocked)
    else {
        return;
    };
    page.end().tone(tone_of(node), format_args!("{}[{}]", node.verdict, objection.reason));
    page.text(' ').tone(Tone::Strong, &node.id).text(": ").line(&objection.message);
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

pub(crate) fn tone_of(node: &NodeReport) -> Tone {
    match node.verdict {
        Verdict::Proved => Tone::Good,
        Verdict::Refuted => Tone::Bad,
        Verdict::Inconclusive | Verdict::Unavailable | Verdict::Blocked => Tone::Doubt,
        Verdict::Exempt | Verdict::Unaffected => Tone::Faint,
    }
}

/// What is worth knowing about a node beside its verdict.
fn remarks(node: &NodeReport) -> Vec<String> {
    let mut remarks: Vec<String> = node.tests.iter().map(ToString::to_string).collect();
    remarks.extend(match (node.verdict, &node.objection) {
        (Verdict::Blocked, Some(objection)) => Some(objection.message.clone()),
        (Verdict::Exempt, _) => Some("nothing ran: it is older than proofs".to_owned()),
        (Verdict::Unaffected, _) if !node.notes.is_empty() => Some("nothing ran".to_owned()),
        (Verdict::Unaffected, _) => Some("nothing ran: the change is outside its paths".to_owned()),
        _ if node.reused => Some("reused: it passed before on the same inputs".to_owned()),
        _ => None,
    });
    remarks.extend(
        node.part
            .as_ref()
            .map(|part| format!("{} of {}", part.files.len(), count(part.listed, "test file"))),
    );
    remarks.extend(node.probes.map(|probes| probes.to_string()));
    remarks.extend(node.waiver.as_ref().map(|_| "waived".to_owned()));
    remarks
}

fn outcome(run: &Run) -> (Tone, &'static str) {
    match run.exit() {
        Exit::Success => (Tone::Good, "passed"),
        Exit::Unverified => (Tone::Doubt, "could not verify"),
        _ => (Tone::Bad, "failed"),
    }
}

/// "2 proved, 1 refuted, 1 error".
fn tally(run: &Run) -> String {
    let mut parts: Vec<String> =
        run.counts().into_iter().map(|(verdict, number)| format!("{number} {verdict}")).collect();
    match run.nodes.iter().filter(|node| node.waiver.is_some()).count() {
        0 => {}
        waived => parts.push(format!("{waived} of them waived")),
    }
    if !run.diagnostics.problems.is_empty() {
        parts.push(count(run.diagnostics.problems.len(), "error"));
    }
    if !run.review.items.is_empty() {
        parts.push(count(run.review.items.len(), "finding"));
    }
    if parts.is_empty() { "no node was chosen".to_owned() } else { parts.join(", ") }
}

fn seconds(milliseconds: u64) -> f64 {
    std::time::Duration::from_millis(milliseconds).as_secs_f64()
}
