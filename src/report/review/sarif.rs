//! Findings as SARIF 2.1.0, with all that GitHub's code scanning lists as required.

use std::collections::HashMap;
use std::fmt::Write;

use serde_json::{Value, json};

use crate::proof::{Protected, Review, ReviewItem};
use crate::read;
use crate::report::escape;
use crate::review::{Finding, FindingCode};

/// Code scanning refuses a run with more.
const MAX_RESULTS: usize = 25_000;
const MAX_SOURCE: u64 = 16 << 20;
/// What the paths start from. A consumer knows where its own checkout is.
const TOP_LEVEL: &str = "%SRCROOT%";

pub(crate) fn sarif(review: &Review, protected: Option<&Protected>) -> String {
    let (mut widths, mut repeats) = (HashMap::new(), HashMap::new());
    let result = |item: &ReviewItem| {
        let finding = &item.finding;
        let path = review.root.join(&finding.file);
        let widths = widths.entry(path.clone()).or_insert_with(|| {
            let text = read::text(&review.top_level.join(&path), MAX_SOURCE).unwrap_or_default();
            text.lines().map(|line| line.encode_utf16().count()).collect::<Vec<_>>()
        });
        let repeat = repeats.entry(finding.identity).or_insert(0);
        *repeat += 1;
        let lines: Vec<_> =
            [item.statement()].iter().chain(&finding.detail).map(|line| plain(line)).collect();
        json!({
            "ruleId": finding.code,
            "ruleIndex": FindingCode::ALL.iter().position(|code| *code == finding.code),
            "level": if item.awaits_approval(protected) { "error" } else { "warning" },
            "message": { "text": lines.join("\n") },
            "locations": [{ "physicalLocation": {
                "artifactLocation": { "uri": uri(&path.to_string_lossy()), "uriBaseId": TOP_LEVEL },
                "region": region(finding, widths),
            }}],
            "partialFingerprints": {
                "proofgate/v1": finding.identity,
                // The only one that code scanning reads.
                "primaryLocationLineHash": format!("{}:{repeat}", finding.identity.short()),
            },
        })
    };
    let log = json!({
        "$schema": "https://json.schemastore.org/sarif-2.1.0.json",
        "version": "2.1.0",
        "runs": [{
            "tool": { "driver": {
                "name": "proofgate",
                "version": env!("CARGO_PKG_VERSION"),
                "semanticVersion": env!("CARGO_PKG_VERSION"),
                "rules": FindingCode::ALL.iter().copied().map(rule).collect::<Vec<Value>>(),
            }},
            "originalUriBaseIds": {
                TOP_LEVEL: { "description": { "text": "The top level of the repository." } },
            },
            "columnKind": "utf16CodeUnits",
            "results": review.items.iter().take(MAX_RESULTS).map(result).collect::<Vec<Value>>(),
        }],
    });
    escape::json(&format!("{log:#}\n"))
}

fn rule(code: FindingCode) -> Value {
    let meaning = format!("{}.", code.meaning());
    let help = format!("{meaning} What to do: {}. {}", code.remedy(), code.false_alarm());
    json!({
        "id": code,
        "shortDescription": { "text": plain(&meaning) },
        "fullDescription": { "text": plain(&meaning) },
        "help": { "text": plain(&help) },
    })
}

/// Whole lines, of a file whose lines have these `widths`. What the change deleted may lie beyond them.
fn region(finding: &Finding, widths: &[usize]) -> Value {
    let first = finding.line.max(1);
    let last = finding.end_line.unwrap_or(first).max(first);
    let end = widths.get(last - 1).map_or(1, |width| width + 1);
    json!({ "startLine": first, "startColumn": 1, "endLine": last, "endColumn": end })
}

/// Text in which a viewer finds no link and no placeholder.
fn plain(text: &str) -> String {
    let text = text.replace('{', "{{").replace('}', "}}");
    match text.contains("](") {
        true => text.replace('\\', r"\\").replace('[', r"\[").replace(']', r"\]"),
        false => text,
    }
}

fn uri(path: &str) -> String {
    let path = if path.is_empty() { "." } else { path };
    path.bytes().fold(String::new(), |mut uri, byte| {
        if byte.is_ascii_alphanumeric() || b"/-._~".contains(&byte) {
            uri.push(char::from(byte));
        } else {
            let _infallible = write!(uri, "%{byte:02X}");
        }
        uri
    })
}
