//! Blanks and near misses in Rust.

use super::types::{
    MAX_DEPTH, NearMiss, TypeContext, TypeDefinition, after_the_parameters, each_field,
    name_and_arguments, split_at_commas, within,
};
use super::{Breakage, around, container_of, returned_values, start_of_body};
use crate::review::code::construct::{Construct, Position};
use crate::review::code::node::CodeNode;
use crate::review::code::profile::Pattern;

static INTEGERS: Pattern = Pattern::new("^[iu](8|16|32|64|128|size)$");
static BORROWED_TEXT: Pattern = Pattern::new(r"^&('[a-z_]+\s)?str$");
/// Expressions that give no value, or none that can be almost right.
static NO_VALUE: Pattern =
    Pattern::new(r"^((panic|unreachable|todo|unimplemented|bail)! | Err\( | None$ | return(\s|$))");

pub(super) fn blank(function: CodeNode) -> Option<Breakage> {
    let at = start_of_body(function)?;
    Some(match result_type(function).map_or(Some(String::new()), |kind| empty_value(&kind)) {
        Some(value) => Breakage::blank(at, format!(" if true {{ return {value}; }}"), &value),
        None => Breakage {
            effect: "panics at once".to_owned(),
            ..Breakage::blank(at, " if true { panic!(); }".to_owned(), "")
        },
    })
}

/// `None` for a type that may have no `Default`.
fn empty_value(kind: &str) -> Option<String> {
    let (name, arguments) = name_and_arguments(kind);
    Some(match name {
        "()" => "()".to_owned(),
        "bool" => "false".to_owned(),
        "f32" | "f64" => "0.0".to_owned(),
        "Option" => "None".to_owned(),
        "Result" => format!("Ok({})", empty_value(arguments.first().unwrap_or(&"()"))?),
        "String" | "Vec" | "VecDeque" | "HashMap" | "BTreeMap" | "HashSet" | "BTreeSet" => {
            "Default::default()".to_owned()
        }
        _ if INTEGERS.matches(kind) => "0".to_owned(),
        _ if BORROWED_TEXT.matches(kind) => "\"\"".to_owned(),
        _ => return None,
    })
}

pub(super) fn near_misses(function: CodeNode, types: &TypeContext) -> Vec<Breakage> {
    let Some(kind) = result_type(function) else { return Vec::new() };
    // In `impl Parse for Loan`, `Self` is what stands last before the body.
    let body = container_of(function).and_then(|it| it.child_at(Position::Body));
    let own_type = body.and_then(CodeNode::previous_sibling).map_or("Self", CodeNode::text);
    let mut values = Vec::new();
    for value in function.child_at(Position::Body).into_iter().chain(returned_values(function)) {
        add_branches(value, &mut values);
    }
    let mut breakages = Vec::new();
    for value in values {
        for miss in misses_of(&kind.replace("Self", own_type), "v", types, MAX_DEPTH) {
            // Without its type, a value such as `items.collect()` would not compile.
            let (before, after) =
                (format!("{{ let mut v: {kind} = "), format!("; {} v }}", miss.code));
            breakages.push(miss.into_breakage("v", around(value, before, after)));
        }
    }
    breakages
}

/// Adds the expressions whose value `node` may take, the last first.
fn add_branches<'a>(node: CodeNode<'a>, values: &mut Vec<CodeNode<'a>>) {
    let branches: Vec<_> = match node.construct() {
        _ if node.text().ends_with(';') || NO_VALUE.matches(node.text()) => Vec::new(),
        Construct::Block | Construct::Brackets => node.children().last().into_iter().collect(),
        Construct::If => [Position::Body, Position::Alternative]
            .iter()
            .flat_map(|at| node.child_at(*at))
            .collect(),
        _ if node.kind() == "match_expression" => {
            let arms = node.child_at(Position::Body).into_iter().flat_map(CodeNode::children);
            arms.filter_map(|arm| arm.child_at(Position::Value)).collect()
        }
        // It mostly ends by a `return`, after which more code would be unreachable.
        _ if node.kind() == "loop_expression" => Vec::new(),
        _ => return values.push(node),
    };
    branches.into_iter().rev().for_each(|branch| add_branches(branch, values));
}

fn misses_of(kind: &str, place: &str, types: &TypeContext, depth: usize) -> Vec<NearMiss> {
    let Some(depth) = depth.checked_sub(1) else { return Vec::new() };
    let inner = |kind: &str, place: &str| misses_of(kind, place, types, depth);
    let inside = |kind: &str, pattern: &str, source: String| {
        within(inner(kind, "*v"), |it| format!("if let {pattern}(v) = {source} {{ {it} }}"))
    };
    // A method or a field needs no `*`.
    let owner = place.trim_start_matches('*');
    let of_fields = |fields: &[(String, String)]| {
        each_field(fields, |name, kind| inner(kind, &format!("{owner}.{name}")))
    };
    if let Some(items) = kind.strip_prefix('(').and_then(|it| it.strip_suffix(')')) {
        return of_fields(&numbered(split_at_commas(items)));
    }
    let (name, arguments) = name_and_arguments(kind);
    match (name, &arguments[..]) {
        _ if BORROWED_TEXT.matches(kind) => {
            NearMiss::only(format!("{place} = {owner}.get(1..).unwrap_or(\"x\");"))
        }
        _ if kind.starts_with('&') || kind.contains("impl ") => Vec::new(),
        _ if INTEGERS.matches(kind) => NearMiss::only(format!("{place} += 1;")),
        ("f32" | "f64", _) => NearMiss::only(format!("{place} += 1.0;")),
        ("bool", _) => NearMiss::only(format!("{place} = !{place};")),
        ("String", _) => NearMiss::only(format!("{owner}.push('x');")),
        ("Cow", [.., "str"]) => NearMiss::only(format!("{owner}.to_mut().push('x');")),
        ("Option", [item]) => inside(item, "Some", format!("&mut {place}")),
        ("Result", [item, ..]) => inside(item, "Ok", format!("&mut {place}")),
        ("Vec", [item]) => {
            let mut misses = NearMiss::only(format!("{owner}.reverse();"));
            misses.extend(inside(item, "Some", format!("{owner}.first_mut()")));
            misses
        }
        ("HashMap" | "BTreeMap", [_, item, ..]) => {
            types.each_key(|key| inside(item, "Some", format!("{owner}.get_mut({key})")))
        }
        _ => match (types.definition_of)(name) {
            Some(TypeDefinition::Alias(other)) => inner(&other, place),
            Some(TypeDefinition::Struct(fields)) => of_fields(&fields),
            Some(TypeDefinition::Record(_)) | None => Vec::new(),
        },
    }
}

/// The fields of a tuple.
fn numbered(kinds: Vec<&str>) -> Vec<(String, String)> {
    kinds.into_iter().enumerate().map(|(at, kind)| (at.to_string(), kind.to_owned())).collect()
}

fn result_type(function: CodeNode) -> Option<String> {
    let rest = after_the_parameters(function)?;
    Some(rest.strip_prefix("->")?.split(" where ").next()?.trim().to_owned())
}

pub(super) fn definition(node: CodeNode) -> Option<TypeDefinition> {
    let text_of_last = |node: CodeNode| Some(node.children().last()?.text().to_owned());
    if node.kind() == "type_item" {
        return text_of_last(node).map(TypeDefinition::Alias);
    }
    let body = (node.kind() == "struct_item").then(|| node.child_at(Position::Body))??;
    let parts = body.children();
    let parts = parts.filter(|it| !it.is(Construct::Annotation) && !it.is(Construct::Modifiers));
    Some(TypeDefinition::Struct(match body.text().starts_with('(') {
        true => numbered(parts.map(CodeNode::text).collect()),
        false => parts.filter_map(|it| Some((it.name()?.to_owned(), text_of_last(it)?))).collect(),
    }))
}
