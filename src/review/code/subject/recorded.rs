//! Blanks and near misses in Python, JavaScript and TypeScript.
//!
//! One run of the old tests has a recorder in each function that they may call. It notes that the
//! function ran, and for each value that a `return` gives, the expressions that would be a near miss.

use std::collections::{BTreeSet, HashMap};
use std::ops::Range;
use std::path::Path;

use serde::Deserialize;
use serde_json::json;

use super::{Breakage, FunctionId, around, returned_values, start_of_body};
use crate::review::code::construct::{Construct, Position};
use crate::review::code::graft::edited;
use crate::review::code::node::CodeNode;
use crate::review::code::{CodeFile, Language};

const PYTHON_RECORDER: &str = include_str!("recorder.py");
const JAVASCRIPT_RECORDER: &str = include_str!("recorder.js");

/// One line that a recorder wrote.
#[derive(Deserialize)]
struct RecordedLine {
    file: String,
    /// The index of a function, or of a value that one returns.
    node: usize,
    /// Each is a field, and an expression in `v`.
    misses: Vec<(String, String)>,
}

/// What the recorders saw, by file and node.
#[derive(Default)]
pub(crate) struct Recording(HashMap<(String, usize), Vec<(String, String)>>);

impl Recording {
    /// A line that cannot be read is left out, since processes may write at the same time.
    pub(crate) fn parse(log: &[u8]) -> Self {
        let mut recording = Self::default();
        for line in log.split(|byte| *byte == b'\n') {
            if let Ok(RecordedLine { file, node, misses }) = serde_json::from_slice(line) {
                recording.0.entry((file, node)).or_default().extend(misses);
            }
        }
        recording
    }

    /// Whether the function had a recorder that never ran, while others did.
    pub(crate) fn rules_out(&self, file: &CodeFile, function: FunctionId) -> bool {
        !file.language().is_compiled()
            && !self.0.is_empty()
            && !self.0.contains_key(&(file.path.clone(), function.0))
    }

    pub(super) fn near_misses(&self, file: &str, function: CodeNode) -> Vec<Breakage> {
        let mut breakages = Vec::new();
        for value in results_of(function) {
            let misses = self.0.get(&(file.to_owned(), value.index)).into_iter().flatten();
            let mut seen = BTreeSet::new();
            for (field, code) in misses.filter(|(_, code)| seen.insert(code)) {
                let body = if code.starts_with('{') { format!("({code})") } else { code.clone() };
                let spoiler = match function.tree.language {
                    Language::Python => format!("(lambda v: {code})("),
                    Language::JavaScript => format!("(v => {body})("),
                    _ => format!("((v: any): any => {body})("),
                };
                breakages.push(Breakage {
                    effect: format!("returns `{code}` in place of its result `v`"),
                    field: field.clone(),
                    edits: as_last_argument(value, spoiler),
                });
            }
        }
        breakages
    }
}

impl CodeFile {
    /// The text with a recorder in each of `functions`, which appends to `log`. `None` if the
    /// language needs none.
    pub(crate) fn with_recorders(
        &self,
        functions: &BTreeSet<FunctionId>,
        log: &Path,
    ) -> Option<String> {
        if self.language().is_compiled() {
            return None;
        }
        let (mut edits, mut at_the_end) = (Vec::new(), String::new());
        // A string in JSON is also one in Python and in JavaScript.
        let settings = json!({ "log": log.to_str()?, "file": self.path });
        if self.language() == Language::Python {
            let mut statements = self.tree.root().children();
            let at = statements.find(|it| !it.text().starts_with("from __future__"))?.bytes().start;
            // In a scope of its own, since the module may give other meanings to built-in names.
            let code = format!(
                "_proofgate_scope = {settings}; exec({}, _proofgate_scope); \
                 _proofgate_record = _proofgate_scope['record']\n",
                json!(PYTHON_RECORDER)
            );
            edits.push((at..at, code));
        } else {
            let first_line = if self.text().starts_with("#!") { 0..2 } else { 0..0 };
            let comment = if first_line.is_empty() { "" } else { "//" };
            edits.push((first_line, format!("// @ts-nocheck\n{comment}")));
            at_the_end =
                format!("\n{}", JAVASCRIPT_RECORDER.replace("SETTINGS", &settings.to_string()));
        }
        for function in functions.iter().map(|function| self.tree.node(function.0)) {
            let entered = format!("_proofgate_record({})", function.index);
            let at_the_start = match expression_body(function) {
                Some(body) if self.language() == Language::Python => {
                    Some((body.bytes().start, format!("{entered} or ")))
                }
                Some(body) => Some((body.bytes().start, format!("{entered} || "))),
                None => as_first_statement(function, &entered),
            };
            edits.extend(at_the_start.map(|(at, code)| (at..at, code)));
            for value in results_of(function) {
                edits.extend(as_last_argument(
                    value,
                    format!("_proofgate_record({}, ", value.index),
                ));
            }
        }
        Some(edited(self.text(), edits) + &at_the_end)
    }
}

pub(super) fn blank(function: CodeNode) -> Option<Breakage> {
    let (value, before_an_expression, statement) = match function.tree.language {
        Language::Python => ("None", "None if True else ", "return None"),
        Language::JavaScript => ("undefined", "true ? undefined : ", "if (true) return"),
        // The compiler must not see that the rest is unreachable, or it would check it differently.
        _ => (
            "undefined",
            "(true as boolean) ? (undefined as any) : ",
            "if (true as boolean) return undefined as any",
        ),
    };
    let (at, code) = match expression_body(function) {
        Some(body) => (body.bytes().start, before_an_expression.to_owned()),
        None => as_first_statement(function, statement)?,
    };
    Some(Breakage::blank(at, code, value))
}

/// The body of a lambda that has no statements.
fn expression_body(function: CodeNode) -> Option<CodeNode> {
    function.child_at(Position::Body).filter(|body| !body.is(Construct::Block))
}

fn results_of(function: CodeNode) -> Vec<CodeNode> {
    expression_body(function).map_or_else(|| returned_values(function), |body| vec![body])
}

/// Where to insert what, so that `statement` comes first in the function.
fn as_first_statement(function: CodeNode, statement: &str) -> Option<(usize, String)> {
    if function.tree.language != Language::Python {
        return Some((start_of_body(function)?, format!(" {statement};")));
    }
    let at = function.child_at(Position::Body)?.first_child()?.bytes().start;
    let indent = function.tree.slice(0..at).rsplit('\n').next()?;
    Some(match indent.trim() {
        "" => (at, format!("{statement}\n{indent}")),
        _ => (at, format!("{statement}; ")),
    })
}

/// The edits that let `value` close the `call`. `return a, b` gives one value, and so needs brackets.
fn as_last_argument(value: CodeNode, call: String) -> Vec<(Range<usize>, String)> {
    match value.kind() {
        "expression_list" | "sequence_expression" => around(value, call + "(", "))".to_owned()),
        _ => around(value, call, ")".to_owned()),
    }
}
