//! Findings as SARIF 2.1.0, for code scanning and editors.

use std::collections::BTreeSet;
use std::fmt::Write;
use std::sync::LazyLock;

use regex::Regex;
use serde_json::{Value, json};

use super::is_approved;
use crate::proof::{Protected, Review, ReviewItem};
use crate::report::escape;
use crate::review::FindingCode;

/// `{0}` in a message stands for an argument.
static PLACEHOLDER: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"\{[0-9]+\}").expect("the pattern is valid"));

pub(crate) fn sarif(review: &Review, protected: Option<&Protected>) -> String {
    let codes: BTreeSet<_> = review.items.iter().map(|item| item.finding.code).collect();
    let rule =
        |code: FindingCode| json!({ "id": code, "shortDescription": { "text": code.meaning() } });
    let result = |item: &ReviewItem| {
        let finding = &item.finding;
        let lines: Vec<_> =
            [item.statement()].iter().chain(&finding.detail).map(|line| plain(line)).collect();
        let mut region = json!({ "startLine": finding.line.max(1) });
        if let Some(line) = finding.end_line {
            region["endLine"] = line.into();
        }
        json!({
            "ruleId": finding.code,
            "level": if item.needs_approval && !is_approved(protected) { "error" } else { "warning" },
            "message": { "text": lines.join("\n") },
            "locations": [{ "physicalLocation": {
                "artifactLocation": { "uri": uri(&review.root.join(&finding.file).to_string_lossy()) },
                "region": region,
            }}],
            "partialFingerprints": { "proofgate/v1": finding.identity },
        })
    };
    let log = json!({
        "$schema": "https://json.schemastore.org/sarif-2.1.0.json",
        "version": "2.1.0",
        "runs": [{
            "tool": { "driver": {
                "name": "proofgate",
                "version": env!("CARGO_PKG_VERSION"),
                "rules": codes.into_iter().map(rule).collect::<Vec<Value>>(),
            }},
            "results": review.items.iter().map(result).collect::<Vec<Value>>(),
        }],
    });
    escape::json(&format!("{log:#}\n"))
}

/// Text in which a viewer finds no link and no placeholder.
fn plain(text: &str) -> String {
    let text = PLACEHOLDER.replace_all(text, "{$0}");
    if text.contains("](") {
        text.replace('\\', r"\\").replace('[', r"\[").replace(']', r"\]")
    } else {
        text.into_owned()
    }
}

fn uri(path: &str) -> String {
    path.bytes().fold(String::new(), |mut uri, byte| {
        if byte.is_ascii_alphanumeric() || b"/-._~".contains(&byte) {
            uri.push(char::from(byte));
        } else {
            let _infallible = write!(uri, "%{byte:02X}");
        }
        uri
    })
}
