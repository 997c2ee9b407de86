//! One tool call, as every reader hands it to the rules.

use std::borrow::Cow;

use serde::{Deserialize, Serialize};
use serde_json::Value;

/// Stands where a reader left out part of an oversized string or list. It is a noncharacter, so
/// real text does not hold it.
pub(super) const CUT: char = '\u{fdd0}';

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum TraceSource {
    Capture,
    Transcript,
}

/// What a trace says about one thing.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub(crate) enum Fact<T> {
    /// There is no such thing: a read has no exit status.
    #[default]
    Absent,
    /// There may be one, but the trace does not show it.
    Unknown,
    Is(T),
}

impl<T> Fact<T> {
    pub(super) fn or_unknown(value: Option<T>) -> Self {
        value.map_or(Self::Unknown, Self::Is)
    }

    pub(super) fn or_absent(value: Option<T>) -> Self {
        value.map_or(Self::Absent, Self::Is)
    }

    pub(super) fn as_ref(&self) -> Fact<&T> {
        match self {
            Self::Absent => Fact::Absent,
            Self::Unknown => Fact::Unknown,
            Self::Is(value) => Fact::Is(value),
        }
    }

    pub(super) fn and_then<U>(self, next: impl FnOnce(T) -> Fact<U>) -> Fact<U> {
        match self {
            Self::Absent => Fact::Absent,
            Self::Unknown => Fact::Unknown,
            Self::Is(value) => next(value),
        }
    }

    pub(super) fn map<U>(self, change: impl FnOnce(T) -> U) -> Fact<U> {
        self.and_then(|value| Fact::Is(change(value)))
    }

    pub(super) fn known(self) -> Option<T> {
        if let Self::Is(value) = self { Some(value) } else { None }
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum TestResult {
    Passed,
    Failed,
    /// The command ended without running a test.
    Empty,
}

/// `docs/advanced/traces.md` defines each field.
#[derive(Debug, Default)]
pub(super) struct Call {
    pub(super) tool: String,
    pub(super) arguments: Fact<Value>,
    /// Read it with [`Self::output`]: a capture's is a part of its response.
    pub(super) text: Fact<Value>,
    pub(super) success: Fact<bool>,
    pub(super) exit: Fact<i64>,
    pub(super) job: Fact<String>,
    pub(super) edit: Fact<bool>,
    pub(super) response: Fact<Value>,
    pub(super) script: Fact<String>,
    pub(super) command: Fact<String>,
    pub(super) paths: Fact<Vec<String>>,
    pub(super) joined: Fact<bool>,
    pub(super) test: Fact<bool>,
    pub(super) test_result: Fact<TestResult>,
    pub(super) test_started: Fact<bool>,
    pub(super) test_failures: Fact<usize>,
    pub(super) test_command: Fact<String>,
    pub(super) edit_after_test: Fact<bool>,
    /// The record was damaged, so every field is unknown.
    pub(super) unreadable: bool,
}

impl Call {
    pub(super) fn output(&self) -> Fact<&Value> {
        match &self.response {
            Fact::Is(response) => Fact::Is(&response["result"]["structuredContent"]["output"]),
            _ => self.text.as_ref(),
        }
    }
}

/// The values that a field can have.
#[derive(Debug, Clone, Copy)]
pub(super) struct FieldType {
    pub(super) name: &'static str,
    pub(super) accepts: fn(&Value) -> bool,
    /// Whether a path may go on into it.
    pub(super) nested: bool,
}

const ANY: FieldType = FieldType { name: "any value", accepts: |_| true, nested: true };
const LIST: FieldType = FieldType { name: "a list", accepts: Value::is_array, nested: true };
const TEXT: FieldType = FieldType { name: "a string", accepts: Value::is_string, nested: false };
const FLAG: FieldType =
    FieldType { name: "true or false", accepts: Value::is_boolean, nested: false };
const NUMBER: FieldType =
    FieldType { name: "a whole number", accepts: Value::is_i64, nested: false };
const RESULT: FieldType = FieldType {
    name: "\"passed\", \"failed\" or \"empty\"",
    accepts: |value| TestResult::deserialize(value).is_ok(),
    nested: false,
};

/// A field that rules can name.
#[derive(Debug, Clone, Copy)]
pub(super) struct Field {
    pub(super) name: &'static str,
    pub(super) kind: FieldType,
    /// The one kind of trace that has it, if not both.
    pub(super) only: Option<TraceSource>,
    read: fn(&Call) -> Fact<Cow<'_, Value>>,
}

impl Field {
    pub(super) const ALL: [Self; 18] = [
        Self::new("tool", TEXT, |call| Fact::Is(Cow::Owned(call.tool.as_str().into()))),
        Self::new("arguments", ANY, |call| call.arguments.as_ref().map(Cow::Borrowed)),
        Self::new("output", ANY, |call| call.output().map(Cow::Borrowed)),
        Self::new("success", FLAG, |call| json(&call.success)),
        Self::new("exit", NUMBER, |call| json(&call.exit)),
        Self::new("job", TEXT, |call| json(&call.job)),
        Self::new("edit", FLAG, |call| json(&call.edit)),
        Self::new("response", ANY, |call| call.response.as_ref().map(Cow::Borrowed)).captured(),
        Self::new("script", TEXT, |call| json(&call.script)).captured(),
        Self::new("command", TEXT, |call| json(&call.command)).transcribed(),
        Self::new("paths", LIST, |call| json(&call.paths)).transcribed(),
        Self::new("joined", FLAG, |call| json(&call.joined)).transcribed(),
        Self::new("test", FLAG, |call| json(&call.test)).transcribed(),
        Self::new("test_result", RESULT, |call| json(&call.test_result)).transcribed(),
        Self::new("test_started", FLAG, |call| json(&call.test_started)).transcribed(),
        Self::new("test_failures", NUMBER, |call| json(&call.test_failures)).transcribed(),
        Self::new("test_command", TEXT, |call| json(&call.test_command)).transcribed(),
        Self::new("edit_after_test", FLAG, |call| json(&call.edit_after_test)).transcribed(),
    ];

    const fn new(
        name: &'static str,
        kind: FieldType,
        read: fn(&Call) -> Fact<Cow<'_, Value>>,
    ) -> Self {
        Self { name, kind, only: None, read }
    }

    const fn captured(self) -> Self {
        Self { only: Some(TraceSource::Capture), ..self }
    }

    const fn transcribed(self) -> Self {
        Self { only: Some(TraceSource::Transcript), ..self }
    }

    pub(super) fn of(self, call: &Call) -> Fact<Cow<'_, Value>> {
        if call.unreadable { Fact::Unknown } else { (self.read)(call) }
    }
}

fn json<T: Serialize>(fact: &Fact<T>) -> Fact<Cow<'_, Value>> {
    fact.as_ref().map(|value| Cow::Owned(serde_json::json!(value)))
}

/// Whether a reader left out part of `value`.
pub(super) fn is_cut(value: &Value) -> bool {
    any_text(value, &|text| text.contains(CUT))
}

/// Whether some string within `value` passes `test`. Keys are not looked at.
pub(super) fn any_text(value: &Value, test: &impl Fn(&str) -> bool) -> bool {
    match value {
        Value::String(text) => test(text),
        Value::Array(items) => items.iter().any(|item| any_text(item, test)),
        Value::Object(entries) => entries.values().any(|item| any_text(item, test)),
        _ => false,
    }
}
