//! Blanks and near misses in Go.

use super::types::{
    MAX_DEPTH, NearMiss, TypeContext, TypeDefinition, after_the_parameters, each_field,
    split_at_commas, within,
};
use super::{Breakage, around, returned_values, start_of_body};
use crate::review::code::construct::Position;
use crate::review::code::node::CodeNode;
use crate::review::code::profile::Pattern;

static NUMBERS: Pattern =
    Pattern::new(r"^(u?int(8|16|32|64)?|float(32|64)|byte|rune|time\.Duration)$");
static NULLABLE: Pattern = Pattern::new(r"^(\*|\[\]|map\[|func\(|chan\s|error$|any$|interface)");
static NAMED_RESULT: Pattern = Pattern::new(r"^[A-Za-z0-9_]+\s(.+)$");

pub(super) fn blank(function: CodeNode) -> Option<Breakage> {
    let zero = |kind: String| match kind.as_str() {
        "bool" => "false".to_owned(),
        "string" => "\"\"".to_owned(),
        _ if NUMBERS.matches(&kind) => "0".to_owned(),
        _ if NULLABLE.matches(&kind) => "nil".to_owned(),
        _ => format!("*new({kind})"),
    };
    let values = result_types(function).into_iter().map(zero).collect::<Vec<_>>().join(", ");
    let code = format!(" if true {{ return {values} }};");
    Some(Breakage::blank(start_of_body(function)?, code, &values))
}

pub(super) fn near_misses(function: CodeNode, types: &TypeContext) -> Vec<Breakage> {
    let (kinds, mut breakages) = (result_types(function), Vec::new());
    for list in returned_values(function) {
        let values: Vec<_> = list.children().collect();
        let is_spelled_out = values.len() == kinds.len();
        // Nobody looks at what comes with an error.
        if is_spelled_out
            && kinds.last().is_some_and(|kind| kind == "error")
            && values.last().is_some_and(|error| error.text().contains(['(', '{']))
        {
            continue;
        }
        for (place, kind) in kinds.iter().enumerate() {
            // `return parse(text)` gives all the results at once.
            let (value, kinds, place) = match is_spelled_out {
                true => (values[place], &kinds[place..=place], 0),
                false => (list, &kinds[..], place),
            };
            if value.text() != "nil" {
                let misses = misses_of(kind, "v", types, MAX_DEPTH).into_iter();
                breakages.extend(misses.map(|miss| passed_through(value, kinds, place, miss)));
            }
        }
    }
    breakages
}

/// Hands `value`, of the types `kinds`, to a function that spoils the one at `place`.
fn passed_through(value: CodeNode, kinds: &[String], place: usize, miss: NearMiss) -> Breakage {
    let name = |at| if at == place { "v".to_owned() } else { format!("r{at}") };
    let results = kinds.iter().enumerate().map(|(at, kind)| format!("{} {kind}", name(at)));
    let parameters = results.collect::<Vec<_>>().join(", ");
    let names = (0..kinds.len()).map(name).collect::<Vec<_>>().join(", ");
    let results = match kinds {
        [only] => only.clone(),
        several => format!("({})", several.join(", ")),
    };
    let before = format!("func({parameters}) {results} {{ {}; return {names} }}(", miss.code);
    miss.into_breakage("v", around(value, before, ")".to_owned()))
}

fn misses_of(kind: &str, place: &str, types: &TypeContext, depth: usize) -> Vec<NearMiss> {
    let Some(depth) = depth.checked_sub(1) else { return Vec::new() };
    let inner = |kind: &str, place: &str| misses_of(kind, place, types, depth);
    match kind {
        "bool" => NearMiss::only(format!("{place} = !{place}")),
        "string" => NearMiss::only(format!("{place} += \"x\"")),
        _ if NUMBERS.matches(kind) => NearMiss::only(format!("{place}++")),
        _ if let Some(target) = kind.strip_prefix('*') => {
            within(inner(target, &format!("(*{place})")), |it| {
                format!("if {place} != nil {{ {it} }}")
            })
        }
        _ if let Some(item) = kind.strip_prefix("[]") => {
            let mut misses = NearMiss::only(format!(
                "for i, j := 0, len({place})-1; i < j; i, j = i+1, j-1 \
                 {{ {place}[i], {place}[j] = {place}[j], {place}[i] }}"
            ));
            let of_the_first = inner(item, &format!("{place}[0]"));
            misses.extend(within(of_the_first, |it| format!("if len({place}) > 0 {{ {it} }}")));
            misses
        }
        _ if let Some(item) = kind.strip_prefix("map[string]") => types.each_key(|key| {
            within(inner(item, "x"), |it| {
                format!("if x, ok := {place}[{key}]; ok {{ {it}; {place}[{key}] = x }}")
            })
        }),
        _ => match (types.definition_of)(kind) {
            Some(TypeDefinition::Alias(other)) => inner(&other, place),
            Some(TypeDefinition::Struct(fields)) => {
                each_field(&fields, |name, kind| inner(kind, &format!("{place}.{name}")))
            }
            Some(TypeDefinition::Record(_)) | None => Vec::new(),
        },
    }
}

/// In `(a, b int, err error)`, `a` has the type of `b`.
fn result_types(function: CodeNode) -> Vec<String> {
    let results = after_the_parameters(function).unwrap_or_default();
    let Some(list) = results.strip_prefix('(').and_then(|it| it.strip_suffix(')')) else {
        return Vec::from_iter((!results.is_empty()).then_some(results));
    };
    let (mut kinds, mut of_the_next) = (Vec::new(), None);
    for result in split_at_commas(list).into_iter().rev() {
        if !NULLABLE.matches(result) {
            of_the_next = NAMED_RESULT.captures(result).next().or(of_the_next);
        }
        kinds.insert(0, of_the_next.unwrap_or(result).to_owned());
    }
    kinds
}

pub(super) fn definition(node: CodeNode) -> Option<TypeDefinition> {
    let kind =
        matches!(node.kind(), "type_spec" | "type_alias").then(|| node.children().last())??;
    if kind.kind() != "struct_type" {
        return Some(TypeDefinition::Alias(kind.text().to_owned()));
    }
    let mut fields = Vec::new();
    for field in kind.first_child()?.children() {
        let (names, rest): (Vec<_>, Vec<_>) =
            field.children().partition(|part| part.position() == Position::Name);
        let Some(kind) = rest.first() else { continue };
        fields.extend(names.iter().map(|name| (name.text().to_owned(), kind.text().to_owned())));
    }
    Some(TypeDefinition::Struct(fields))
}
