//! The verdict that docs/plan.md gives for each thing that the commands can do.
//!
//! A run is written as its ending and then its output: `1 +a -b ~c` exits 1 with a passed, a failed
//! and a skipped test. A mark alone is a test without a name, `...` is one that never reports,
//! `@NAME` is a recording from `fixtures/runner-modes`, and `hello` is no runner's output.

mod positive_negative;
mod red;
mod suite;

use std::fs;
use std::path::Path;

use super::{Objection, Observed};
use crate::error::Code;
use crate::plan::{Node, Plan};
use crate::process::Ending;
use crate::results::{Reader, Results};

/// No objection, in a table whose other rows give a reason.
const HOLDS: Option<Code> = None;

/// A node with these keys. Its positive is `pytest` unless they name one.
pub(in crate::proof) fn node(keys: &str) -> Node {
    let positive = if keys.contains("positive") { "" } else { "positive = 'pytest'" };
    let text = format!("[node.n]\nevidence = 'It works'\n{positive}\n{keys}\n");
    let plan = Plan::parse(Path::new("proofgate.toml"), text.as_bytes());
    plan.unwrap_or_else(|error| panic!("{text}{error:?}")).nodes.into_values().next().unwrap()
}

pub(in crate::proof) fn ending(word: &str) -> Ending {
    match word {
        "signal" => Ending::Signalled { signal: 9 },
        "timeout" => Ending::Timeout,
        "overflow" => Ending::OutputOverflow,
        "unstarted" => Ending::LaunchFailed { error: String::new() },
        "escaped" => Ending::ContainmentLost,
        "unisolated" => Ending::IsolationMissing { error: String::new() },
        status => Ending::Exited { exit: status.parse().unwrap() },
    }
}

fn observed(run: &str) -> Observed {
    let (first, words) = run.split_once(' ').unwrap_or((run, ""));
    let (ending, output) = (ending(first), output(words));
    let mut reader = Reader::new(Path::new("/srv/example"));
    reader.feed(output.as_bytes());
    let results = Some(reader.finish(None, ending.is_success()));
    Observed { ending, blank: output.is_empty(), results }
}

fn results(run: &str) -> Results {
    observed(run).results.unwrap()
}

fn output(words: &str) -> String {
    let (mut text, mut named, mut unnamed) = (String::new(), Vec::new(), Vec::new());
    for word in words.split_whitespace() {
        let (mark, name) = word.split_at(1);
        // Beside named points, a TAP stream's other passes get a name.
        let points = if name.is_empty() && mark != "." { &mut unnamed } else { &mut named };
        match mark {
            "+" => points.push(format!("ok {name}\n")),
            "-" => points.push(format!("not ok {name}\n")),
            "~" => points.push(format!("ok {name} # SKIP\n")),
            "." => points.push(String::new()),
            "@" => {
                let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("fixtures/runner-modes");
                text += &fs::read_to_string(folder.join(format!("{name}.txt"))).unwrap();
            }
            _ => text += &format!("{word}\n"),
        }
    }
    for points in [named, unnamed].iter().filter(|points| !points.is_empty()) {
        text += &format!("TAP version 13\n1..{}\n{}", points.len(), points.concat());
    }
    text
}

fn reason<T>(judged: Result<T, Objection>) -> Option<Code> {
    judged.err().map(|objection| objection.reason)
}

/// Fails with every row whose outcome is not the one that it ends with.
#[track_caller]
pub(in crate::proof) fn check<Case: std::fmt::Debug, Outcome: std::fmt::Debug + PartialEq>(
    rows: &[(Case, Outcome)],
    decide: impl Fn(&Case) -> Outcome,
) {
    let fault = |(case, expected): &(Case, Outcome)| {
        let found = decide(case);
        (found != *expected).then(|| format!("{case:?}: {found:?}, not {expected:?}\n"))
    };
    let faults: String = rows.iter().filter_map(fault).collect();
    assert!(faults.is_empty(), "\n{faults}");
}
