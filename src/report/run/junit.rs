//! A run as JUnit XML: a test case for each node, and one for each problem of the run as a whole.

use super::{change, remarks, seconds, tail};
use crate::error::{Exit, Problem};
use crate::proof::{NodeReport, Run, Verdict};
use crate::report::escape::xml;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Fault {
    Failure,
    Error,
    Skipped,
}

struct Case {
    class: &'static str,
    name: String,
    duration_ms: u64,
    /// With its type and message.
    fault: Option<(Fault, &'static str, String)>,
    text: String,
}

pub(crate) fn junit(run: &Run) -> String {
    let nodes = run.nodes.iter().map(Case::of_node);
    let cases: Vec<Case> =
        nodes.chain(run.diagnostics.problems.iter().map(Case::of_problem)).collect();
    let with = |fault| {
        cases
            .iter()
            .filter(|case| case.fault.as_ref().is_some_and(|found| found.0 == fault))
            .count()
    };
    let totals = format!(
        r#"name="proofgate" tests="{}" failures="{}" errors="{}" skipped="{}" time="{:.3}""#,
        cases.len(),
        with(Fault::Failure),
        with(Fault::Error),
        with(Fault::Skipped),
        run.finished_at.duration_since(run.started_at).as_secs_f64().max(0.0),
    );
    let cases: String = cases.iter().map(Case::element).collect();
    format!(
        "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n\
         <testsuites {totals}>\n  <testsuite {totals}>\n{cases}  </testsuite>\n</testsuites>\n"
    )
}

impl Case {
    fn of_node(node: &NodeReport) -> Self {
        let fault = match node.verdict {
            Verdict::Proved => None,
            _ if node.waiver.is_some() => Some(Fault::Skipped),
            Verdict::Exempt | Verdict::Unaffected => Some(Fault::Skipped),
            Verdict::Refuted | Verdict::Inconclusive => Some(Fault::Failure),
            // A skip would let a reader of this file alone take the run for green.
            Verdict::Unavailable | Verdict::Blocked => Some(Fault::Error),
        };
        let (kind, message) = match &node.objection {
            Some(objection) => (objection.reason.name(), objection.message.clone()),
            None => (node.verdict.name(), remarks(node).join("; ")),
        };
        let mut lines = vec![node.evidence.clone()];
        lines.extend(node.notes.iter().cloned());
        for group in node.change.iter().flat_map(change::groups) {
            lines.push(format!("{}:", group.phrase()));
            lines.extend(group.tests.iter().map(|test| format!("  {test}")));
        }
        lines.extend(node.blamed().map(|command| format!("$ {}", command.command)));
        lines.extend(tail(node));
        lines.extend(node.objection.as_ref().map(|objection| format!("hint: {}", objection.hint)));
        Self {
            class: "proofgate",
            name: node.id.to_string(),
            duration_ms: node.duration_ms,
            fault: fault.map(|fault| (fault, kind, message)),
            text: lines.join("\n"),
        }
    }

    fn of_problem(problem: &Problem) -> Self {
        let fault =
            if problem.code.exit() == Exit::Unverified { Fault::Error } else { Fault::Failure };
        Self {
            class: "proofgate.run",
            name: format!("{}: {}", problem.code, problem.message),
            duration_ms: 0,
            fault: Some((fault, problem.code.name(), problem.message.clone())),
            text: format!("hint: {}", problem.hint),
        }
    }

    fn element(&self) -> String {
        let text = xml(&self.text);
        let body = match &self.fault {
            None => format!("<system-out>{text}</system-out>"),
            Some((Fault::Skipped, _, message)) => {
                format!(r#"<skipped message="{}"/><system-out>{text}</system-out>"#, xml(message))
            }
            Some((fault, kind, message)) => {
                let tag = if *fault == Fault::Failure { "failure" } else { "error" };
                format!(r#"<{tag} type="{kind}" message="{}">{text}</{tag}>"#, xml(message))
            }
        };
        format!(
            "    <testcase classname=\"{}\" name=\"{}\" time=\"{:.3}\">\n      {body}\n    </testcase>\n",
            self.class,
            xml(&self.name),
            seconds(self.duration_ms),
        )
    }
}
