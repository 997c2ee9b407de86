//! Reports of `verify-trace`.

mod timeline;

use serde::Serialize;
use serde_json::{Map, Value, json};

use super::{Page, Report, Tone};
use crate::digest::Digest;
use crate::error::{Code, Diagnostics, Problem, wording};
use crate::trace::{
    CheckOutcome, TimelineStep, TraceOutcome, TraceSubject, TraceVerdict, Truth, Violation,
};

const UNAVAILABLE_HINT: &str =
    "check the arguments, or record the trace again; `proofgate explain traces` says what it needs";
const UNKNOWN_HINT: &str =
    "`--timeline` shows what the trace leaves open; an unknown result is never a pass";

pub(crate) struct Prepared {
    pub(crate) fixture_identity: Digest,
}

impl Report for Prepared {
    fn json(&self) -> impl Serialize {
        json!({ "fixture_identity": self.fixture_identity })
    }

    fn page(&self, page: &mut Page) {
        page.tone(Tone::Good, "prepared").line(format_args!(
            ": the capture is bound to fixture {}",
            self.fixture_identity.short()
        ));
    }
}

impl Report for TraceOutcome {
    fn diagnostics(&self) -> Diagnostics {
        let problems = match &self.verdict {
            TraceVerdict::Unavailable { reason, finding } => {
                vec![
                    Problem::new(Code::TraceUnavailable, format!("{reason}: {finding}"))
                        .hint(UNAVAILABLE_HINT),
                ]
            }
            TraceVerdict::Checked(checks) => checks.iter().filter_map(problem).collect(),
        };
        Diagnostics { problems, warnings: self.warnings.clone() }
    }

    fn json(&self) -> impl Serialize {
        #[derive(Serialize)]
        struct TraceJson<'a> {
            trace: Trace<'a>,
            calls: usize,
            checks: Vec<CheckJson<'a>>,
            timeline: Option<&'a [TimelineStep]>,
        }
        #[derive(Serialize)]
        struct Trace<'a> {
            #[serde(flatten)]
            subject: &'a TraceSubject,
            available: bool,
            passed: Option<bool>,
            checks: Map<String, Value>,
            reason: Option<&'a str>,
        }
        #[derive(Serialize)]
        struct CheckJson<'a> {
            name: &'a str,
            verdict: &'a str,
            #[serde(flatten)]
            finding: Option<&'a Violation>,
        }
        let (checks, passed) = (self.verdict.checks(), self.verdict.passed().known());
        let details = checks.iter().map(|check| CheckJson {
            name: &check.name,
            verdict: label(check.truth).1,
            finding: check.finding.as_ref(),
        });
        TraceJson {
            trace: Trace {
                subject: &self.subject,
                available: passed.is_some(),
                passed,
                checks: checks
                    .iter()
                    .map(|check| (check.name.clone(), check.truth.known().into()))
                    .collect(),
                reason: self.verdict.reason(),
            },
            calls: self.calls,
            checks: details.collect(),
            timeline: self.timeline.as_deref(),
        }
    }

    fn page(&self, page: &mut Page) {
        if let Some(steps) = self.timeline.as_deref().filter(|steps| !steps.is_empty()) {
            timeline::draw(steps, &self.verdict, page);
            page.end();
        }
        let TraceVerdict::Checked(checks) = &self.verdict else {
            page.diagnostics(&self.diagnostics());
            return;
        };
        let verdicts = checks.iter().map(|check| label(check.truth).1.len()).max().unwrap_or(0);
        let names = checks.iter().map(|check| check.name.len()).max().unwrap_or(0);
        for check in checks {
            let (tone, word) = label(check.truth);
            page.cell(tone, word, verdicts).cell(Tone::Strong, &check.name, names);
            page.line(check.description.as_deref().unwrap_or_default());
            if let Some(finding) = &check.finding {
                page.cell(Tone::Plain, "", verdicts).line(finding);
            }
        }
        page.end()
            .diagnostics(&Diagnostics { problems: Vec::new(), warnings: self.warnings.clone() });
        let passed = self.verdict.passed();
        let held = checks.iter().filter(|check| check.truth == Truth::True).count();
        let (tone, word) = label(passed);
        page.tone(tone, word).line(format_args!(
            ": {held} of {} held; {} read",
            wording::count(checks.len(), "check"),
            wording::count(self.calls, "call")
        ));
        if passed != Truth::True && self.timeline.is_none() && self.calls > 0 {
            page.tone(Tone::Strong, "next:").line(" `--timeline` shows the calls in order");
        }
    }
}

fn problem(check: &CheckOutcome) -> Option<Problem> {
    let message = format!("{}: {}", check.name, check.finding.as_ref()?);
    Some(match check.truth {
        Truth::False => Problem::new(Code::TraceFailed, message),
        _ => Problem::new(Code::TraceUnavailable, message).hint(UNKNOWN_HINT),
    })
}

fn label(truth: Truth) -> (Tone, &'static str) {
    match truth {
        Truth::True => (Tone::Good, "passed"),
        Truth::False => (Tone::Bad, "failed"),
        Truth::Unknown => (Tone::Doubt, "unknown"),
    }
}
