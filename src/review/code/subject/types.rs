//! What the compiled languages share in reading a type from its text.

use std::ops::Range;

use super::Breakage;
use crate::review::code::construct::Position;
use crate::review::code::node::CodeNode;

/// How many containers and records deep a near miss may lie. It also ends a type that holds itself.
pub(super) const MAX_DEPTH: usize = 4;
/// The most fields of one record that get a near miss.
const MAX_FIELDS: usize = 24;

pub(crate) enum TypeDefinition {
    /// Another name for this type.
    Alias(String),
    /// Fields that can be assigned, each with its type.
    Struct(Vec<(String, String)>),
    /// The components of a Java record, which only its constructor sets.
    Record(Vec<(String, String)>),
}

pub(crate) struct TypeContext<'a> {
    pub(crate) definition_of: &'a dyn Fn(&str) -> Option<TypeDefinition>,
    /// The keys of maps that the test looks at, in their quotes.
    pub(crate) keys: &'a [&'a str],
}

impl TypeContext<'_> {
    /// What `misses_at` gives for each key.
    pub(super) fn each_key(&self, misses_at: impl Fn(&str) -> Vec<NearMiss>) -> Vec<NearMiss> {
        let keys = self.keys.iter().take(MAX_FIELDS);
        keys.flat_map(|key| in_field(key.trim_matches('"'), misses_at(key))).collect()
    }
}

/// Code that makes a value almost right.
pub(super) struct NearMiss {
    pub(super) field: String,
    pub(super) code: String,
}

impl NearMiss {
    pub(super) fn only(code: String) -> Vec<Self> {
        vec![Self { field: String::new(), code }]
    }

    /// `edits` put its code to work on the result, which they call `variable`.
    pub(super) fn into_breakage(
        self,
        variable: &str,
        edits: Vec<(Range<usize>, String)>,
    ) -> Breakage {
        let effect = format!("runs `{}` on its result `{variable}`", self.code);
        Breakage { effect, field: self.field, edits }
    }
}

/// `misses` with the code of each put through `wrap`.
pub(super) fn within(misses: Vec<NearMiss>, wrap: impl Fn(&str) -> String) -> Vec<NearMiss> {
    misses.into_iter().map(|miss| NearMiss { code: wrap(&miss.code), ..miss }).collect()
}

/// What `misses_of` gives for the name and the type of each field.
pub(super) fn each_field(
    fields: &[(String, String)],
    misses_of: impl Fn(&str, &str) -> Vec<NearMiss>,
) -> Vec<NearMiss> {
    let fields = fields.iter().take(MAX_FIELDS);
    fields.flat_map(|(name, kind)| in_field(name, misses_of(name, kind))).collect()
}

/// A miss in a nested record keeps the name of its innermost field.
fn in_field(name: &str, mut misses: Vec<NearMiss>) -> Vec<NearMiss> {
    for miss in misses.iter_mut().filter(|miss| miss.field.is_empty()) {
        name.clone_into(&mut miss.field);
    }
    misses
}

/// `std::vec::Vec<u8>` is `Vec` with the argument `u8`.
pub(super) fn name_and_arguments(kind: &str) -> (&str, Vec<&str>) {
    let (path, arguments) = match kind.strip_suffix('>').and_then(|it| it.split_once('<')) {
        Some((path, arguments)) => (path, split_at_commas(arguments)),
        None => (kind, Vec::new()),
    };
    (path.rsplit([':', '.']).next().unwrap_or(path).trim(), arguments)
}

/// Commas inside brackets do not count.
pub(super) fn split_at_commas(list: &str) -> Vec<&str> {
    let mut depth = 0;
    let is_a_separator = |character| {
        match character {
            '<' | '(' | '[' | '{' => depth += 1,
            '>' | ')' | ']' | '}' => depth -= 1,
            _ => {}
        }
        character == ',' && depth == 0
    };
    list.split(is_a_separator).map(str::trim).filter(|part| !part.is_empty()).collect()
}

/// What stands between a function's parameters and its body, on one line.
pub(super) fn after_the_parameters(function: CodeNode) -> Option<String> {
    let start = function.child_at(Position::Parameters)?.bytes().end;
    let end = function.child_at(Position::Body)?.bytes().start;
    Some(function.tree.slice(start..end).split_whitespace().collect::<Vec<_>>().join(" "))
}
