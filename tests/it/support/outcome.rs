use std::fmt;
use std::os::unix::process::ExitStatusExt;
use std::path::Path;
use std::process::Output;
use std::sync::LazyLock;

use regex::Regex;
use serde_json::Value;

/// A finished command. It displays as a snapshot, with what varies between runs redacted.
pub struct Outcome {
    /// The exit status, or minus the signal.
    pub status: i32,
    pub stdout: String,
    pub stderr: String,
    sandbox: String,
}

static REDACTIONS: LazyLock<Vec<(Regex, &str)>> = LazyLock::new(|| {
    [
        (r"\d{8}T\d{6}\.\d{6}Z-[0-9a-f]{4}", "[ID]"),
        (r"\d{4}-\d\d-\d\dT[\d:.]+Z", "[TIME]"),
        (r"\b[0-9a-f]{64}\b", "[SHA256]"),
        (r"\b[0-9a-f]{32}\b", "[DIGEST]"),
        (r"\b([0-9a-f]{40}|[0-9a-f]{12})\b", "[HASH]"),
        (r" +\d+\.\d+s\b", " [TOOK]"),
        (r"\(\d+\.\d+s\)", "([TOOK])"),
    ]
    .map(|(pattern, mark)| (Regex::new(pattern).unwrap(), mark))
    .into()
});

impl Outcome {
    pub(super) fn new(output: &Output, sandbox: &Path) -> Self {
        Self {
            status: output.status.code().unwrap_or_else(|| -output.status.signal().unwrap()),
            stdout: String::from_utf8_lossy(&output.stdout).into_owned(),
            stderr: String::from_utf8_lossy(&output.stderr).into_owned(),
            sandbox: sandbox.display().to_string(),
        }
    }

    #[track_caller]
    pub fn exits(self, status: i32) -> Self {
        assert_eq!(self.status, status, "\n{self}");
        self
    }

    /// Asserts that either stream holds `text`.
    #[track_caller]
    pub fn says(self, text: &str) -> Self {
        assert!(self.stdout.contains(text) || self.stderr.contains(text), "no {text:?} in\n{self}");
        self
    }

    /// Standard output, which must be exactly one JSON value.
    #[track_caller]
    pub fn value(&self) -> Value {
        serde_json::from_str(&self.stdout).unwrap_or_else(|error| panic!("{error} in\n{self}"))
    }

    #[track_caller]
    pub fn problems(&self) -> Vec<String> {
        self.codes("problems")
    }

    #[track_caller]
    pub fn warnings(&self) -> Vec<String> {
        self.codes("warnings")
    }

    #[track_caller]
    pub fn node(&self, id: &str) -> Value {
        let value = self.value();
        let node = value["nodes"].as_array().into_iter().flatten().find(|node| node["id"] == id);
        node.unwrap_or_else(|| panic!("no node {id} in\n{self}")).clone()
    }

    /// A node's verdict and reason: `proved`, or `refuted tests_failed`.
    #[track_caller]
    pub fn verdict(&self, id: &str) -> String {
        let node = self.node(id);
        [&node["verdict"], &node["reason"]]
            .into_iter()
            .filter_map(Value::as_str)
            .collect::<Vec<_>>()
            .join(" ")
    }

    #[track_caller]
    fn codes(&self, key: &str) -> Vec<String> {
        self.value()[key]
            .as_array()
            .unwrap()
            .iter()
            .map(|entry| entry["code"].as_str().unwrap().to_owned())
            .collect()
    }
}

impl fmt::Display for Outcome {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(f, "exit: {}", self.status)?;
        for (name, text) in [("stdout", &self.stdout), ("stderr", &self.stderr)] {
            if !text.is_empty() {
                let text = redact(text, &self.sandbox);
                write!(f, "--- {name}\n{text}")?;
            }
        }
        Ok(())
    }
}

pub(super) fn redact(text: &str, sandbox: &str) -> String {
    let text = text.replace(&format!("{sandbox}/repo"), "[ROOT]").replace(sandbox, "[TMP]");
    REDACTIONS
        .iter()
        .fold(text, |text, (pattern, mark)| pattern.replace_all(&text, *mark).into_owned())
}
