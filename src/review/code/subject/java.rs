//! Blanks and near misses in Java. Its variables start with `$`, since none may hide another.

use super::types::{
    MAX_DEPTH, NearMiss, TypeContext, TypeDefinition, each_field, name_and_arguments, within,
};
use super::{Breakage, returned_values, start_of_body};
use crate::review::code::construct::{Construct, Position};
use crate::review::code::node::CodeNode;
use crate::review::code::profile::Pattern;

static PRIMITIVE_NUMBERS: Pattern = Pattern::new("^(byte|short|char|int|long|float|double)$");
static BOXED_NUMBERS: Pattern = Pattern::new("^(Integer|Long|Float|Double)$");
static OUT_OF_REACH: Pattern = Pattern::new(r"(?-u)\b(private|final|static)\b");

pub(super) fn blank(function: CodeNode) -> Option<Breakage> {
    let value = match result_type(function)? {
        "void" => "",
        "boolean" => "false",
        kind if PRIMITIVE_NUMBERS.matches(kind) => "0",
        _ => "null",
    };
    Some(Breakage::blank(start_of_body(function)?, format!(" if (true) return {value};"), value))
}

pub(super) fn near_misses(function: CodeNode, types: &TypeContext) -> Vec<Breakage> {
    let Some(kind) = result_type(function) else { return Vec::new() };
    let mut breakages = Vec::new();
    for value in returned_values(function).into_iter().filter(|value| value.text() != "null") {
        let Some(statement) = value.parent().map(CodeNode::bytes) else { continue };
        for miss in misses_of(kind, "$v", types, MAX_DEPTH) {
            let edits = vec![
                (statement.start..value.bytes().start, format!("{{ {kind} $v = ")),
                (value.bytes().end..statement.end, format!("; {} return $v; }}", miss.code)),
            ];
            breakages.push(miss.into_breakage("$v", edits));
        }
    }
    breakages
}

fn misses_of(kind: &str, place: &str, types: &TypeContext, depth: usize) -> Vec<NearMiss> {
    let Some(depth) = depth.checked_sub(1) else { return Vec::new() };
    let inner = |kind: &str, place: &str| misses_of(kind, place, types, depth);
    let part = format!("$v{depth}");
    // For a part that cannot be assigned: `read` gives it, and `write` puts it back.
    let through_a_variable = |kind: &str, read: String, write: String| {
        within(inner(kind, &part), |it| format!("var {part} = {read}; {it} {write};"))
    };
    let (name, arguments) = name_and_arguments(kind);
    match (name, &arguments[..]) {
        _ if let Some(item) = kind.strip_suffix("[]") => {
            within(inner(item, &format!("{place}[0]")), |it| {
                format!("if ({place}.length > 0) {{ {it} }}")
            })
        }
        _ if PRIMITIVE_NUMBERS.matches(kind) || BOXED_NUMBERS.matches(kind) => {
            NearMiss::only(format!("{place}++;"))
        }
        ("boolean" | "Boolean", _) => NearMiss::only(format!("{place} = !{place};")),
        ("String", _) => NearMiss::only(format!("{place} += \"x\";")),
        ("BigDecimal" | "BigInteger", _) => {
            NearMiss::only(format!("{place} = {place}.add({kind}.ONE);"))
        }
        ("List" | "ArrayList", [item]) => {
            let mut misses = NearMiss::only(format!("java.util.Collections.reverse({place});"));
            let (read, write) = (format!("{place}.get(0)"), format!("{place}.set(0, {part})"));
            misses.extend(within(through_a_variable(item, read, write), |it| {
                format!("if (!{place}.isEmpty()) {{ {it} }}")
            }));
            within(misses, |it| format!("{place} = new java.util.ArrayList<>({place}); {it}"))
        }
        ("Map" | "HashMap" | "LinkedHashMap", [_, item]) => types.each_key(|key| {
            let (read, write) =
                (format!("{place}.get({key})"), format!("{place}.put({key}, {part})"));
            within(through_a_variable(item, read, write), |it| {
                format!("{place} = new java.util.LinkedHashMap<>({place}); {it}")
            })
        }),
        ("Optional", [item]) => {
            let write = format!("{place} = java.util.Optional.of({part})");
            within(through_a_variable(item, format!("{place}.get()"), write), |it| {
                format!("if ({place}.isPresent()) {{ {it} }}")
            })
        }
        _ => match (types.definition_of)(name) {
            Some(TypeDefinition::Struct(fields)) => {
                each_field(&fields, |field, kind| inner(kind, &format!("{place}.{field}")))
            }
            Some(TypeDefinition::Record(fields)) => each_field(&fields, |field, of_the_field| {
                let read = |name: &str| format!("{place}.{name}()");
                let value = |(name, _): &(String, _)| match name == field {
                    true => part.clone(),
                    false => read(name),
                };
                let values = fields.iter().map(value).collect::<Vec<_>>().join(", ");
                let write = format!("{place} = new {kind}({values})");
                through_a_variable(of_the_field, read(field), write)
            }),
            Some(TypeDefinition::Alias(_)) | None => Vec::new(),
        },
    }
}

/// `None` for a constructor, which may not return before it has set each final field.
fn result_type<'a>(function: CodeNode<'a>) -> Option<&'a str> {
    let name =
        (function.kind() == "method_declaration").then(|| function.child_at(Position::Name))??;
    Some(name.previous_sibling()?.text())
}

pub(super) fn definition(node: CodeNode) -> Option<TypeDefinition> {
    let with_its_type = |declaration: CodeNode, named: CodeNode| {
        let kind = declaration.children().find(|part| !part.is(Construct::Modifiers))?;
        Some((named.name()?.to_owned(), kind.text().to_owned()))
    };
    if let Some(components) = node.child_at(Position::Parameters) {
        let components = components.children().map(|it| with_its_type(it, it));
        return components.collect::<Option<_>>().map(TypeDefinition::Record);
    }
    let mut fields = Vec::new();
    for field in node.child_at(Position::Body)?.children().filter(|it| it.is(Construct::Preamble)) {
        let is_closed =
            |it: CodeNode| it.is(Construct::Modifiers) && OUT_OF_REACH.matches(it.text());
        if !field.children().any(is_closed) {
            let variables = field.children().filter(|it| it.is(Construct::Assign));
            fields.extend(variables.filter_map(|variable| with_its_type(field, variable)));
        }
    }
    Some(TypeDefinition::Struct(fields))
}
