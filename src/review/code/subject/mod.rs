//! The functions that tests call, and two ways to break each: blank it, or return a near miss.
//!
//! A near miss is almost the right value, such as one more, or a list in reverse. `go`, `java` and
//! `rust` derive it from the declared type, so that it compiles. In Python and JavaScript only a run
//! can tell what a function returns, which is the job of `recorded`.

mod go;
mod java;
mod recorded;
mod rust;
mod types;

use std::collections::HashMap;
use std::ops::Range;

use super::construct::{Construct, Position};
use super::graft::edited;
use super::node::CodeNode;
use super::profile::Pattern;
use super::{CodeFile, Declared, Language};
pub(crate) use recorded::Recording;
pub(crate) use types::{TypeContext, TypeDefinition};

/// The name of what a JavaScript module exports without one.
pub(crate) const DEFAULT_EXPORT: &str = "default";
static DEFAULT_EXPORTS: Pattern = Pattern::new(
    r"(?:export\s+default|module\.exports\s*=)\s*(?:async\s+)?(?:function\*?\s|class\s)?([A-Za-z0-9_$]+)",
);

/// A function's place among the nodes of its file.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct FunctionId(usize);

pub(crate) struct NamedFunction {
    pub(crate) id: FunctionId,
    /// Those by which a test may call it. The first is the one to show.
    pub(crate) names: Vec<String>,
    /// The names in the heading of its class, its `impl` or its receiver.
    pub(crate) owners: Vec<String>,
}

/// One way to break a function.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(crate) struct Breakage {
    /// What the function does then, such as "returns `None` at once".
    pub(crate) effect: String,
    /// The field or key of the result that is wrong. Empty if it is the whole result.
    pub(crate) field: String,
    /// Ranges of the file's text in order, each with what replaces it.
    edits: Vec<(Range<usize>, String)>,
}

impl Breakage {
    fn blank(at: usize, code: String, value: &str) -> Self {
        let effect = match value {
            "" => "returns at once".to_owned(),
            value => format!("returns `{value}` at once"),
        };
        Self { effect, field: String::new(), edits: vec![(at..at, code)] }
    }
}

/// A name in a test that may stand for a function of the product.
pub(crate) struct NameUse<'a> {
    pub(crate) name: &'a str,
    /// Otherwise it is passed on, or read as a property.
    pub(crate) is_called: bool,
}

impl CodeFile {
    /// The functions of product code that have a name and a body.
    pub(crate) fn named_functions(&self) -> Vec<NamedFunction> {
        let default_export = DEFAULT_EXPORTS.captures(self.text()).next();
        let (aliases, mut functions) = (self.aliases(), Vec::new());
        self.visit_product(|node| {
            if node.is_callable() && node.child_at(Position::Body).is_some() {
                let mut names = names_of(node);
                let further = names.first().and_then(|name| aliases.get(name));
                names.extend(further.into_iter().flatten());
                if names.iter().any(|name| Some(*name) == default_export || *name == "exports") {
                    names.push(DEFAULT_EXPORT);
                }
                if !names.is_empty() {
                    functions.push(NamedFunction {
                        id: FunctionId(node.index),
                        names: names.into_iter().map(str::to_owned).collect(),
                        owners: owners_of(node).into_iter().map(str::to_owned).collect(),
                    });
                }
            }
            true
        });
        functions
    }

    /// The further names of each name, as in `exports.all = addresses` or `export { addresses as all }`.
    fn aliases(&self) -> HashMap<&str, Vec<&str>> {
        let mut aliases = HashMap::<_, Vec<_>>::new();
        if self.language().is_compiled() {
            return aliases;
        }
        for node in self.tree.root().subtree() {
            let sides = node.first_child().zip(node.children().last());
            let (alias, original) = match (node.construct(), sides) {
                (Construct::Assign | Construct::Pair, Some(sides)) => sides,
                (_, Some((original, alias))) if node.kind() == "export_specifier" => {
                    (alias, original)
                }
                _ => continue,
            };
            if alias != original && original.is(Construct::Name) {
                aliases.entry(original.text()).or_default().extend(alias.names().last());
            }
        }
        aliases
    }

    /// Makes the function return before it has done anything. Its code stays, so no name goes unused.
    pub(crate) fn blank(&self, function: FunctionId) -> Option<Breakage> {
        let function = self.tree.node(function.0);
        match self.language() {
            Language::Go => go::blank(function),
            Language::Java => java::blank(function),
            Language::Rust => rust::blank(function),
            Language::Python | Language::JavaScript | Language::TypeScript | Language::Tsx => {
                recorded::blank(function)
            }
        }
    }

    /// The last `return` comes first, since the earlier ones are more often for odd cases.
    pub(crate) fn near_misses(
        &self,
        function: FunctionId,
        types: &TypeContext<'_>,
        recording: &Recording,
    ) -> Vec<Breakage> {
        let function = self.tree.node(function.0);
        match self.language() {
            Language::Go => go::near_misses(function, types),
            Language::Java => java::near_misses(function, types),
            Language::Rust => rust::near_misses(function, types),
            Language::Python | Language::JavaScript | Language::TypeScript | Language::Tsx => {
                recording.near_misses(&self.path, function)
            }
        }
    }

    /// What the type of this name consists of, if the file declares it.
    pub(crate) fn type_definition(&self, name: &str) -> Option<TypeDefinition> {
        let declares = |node: &CodeNode| {
            matches!(node.construct(), Construct::Field | Construct::Container)
                && node.name() == Some(name)
        };
        self.tree.root().subtree().filter(declares).find_map(|node| match self.language() {
            Language::Go => go::definition(node),
            Language::Java => java::definition(node),
            Language::Rust => rust::definition(node),
            Language::Python | Language::JavaScript | Language::TypeScript | Language::Tsx => None,
        })
    }

    /// The text with `breakage`, and the first line on which that differs.
    pub(crate) fn broken_by(&self, breakage: &Breakage) -> (String, usize) {
        let start = breakage.edits.first().map_or(0, |(bytes, _)| bytes.start);
        (edited(self.text(), breakage.edits.clone()), self.tree.line_at(start))
    }
}

impl<'a> Declared<'a> {
    /// In the order of the text, without the runner's own methods such as `t.Error`.
    pub(crate) fn name_uses(self) -> Vec<NameUse<'a>> {
        let (locals, mut uses) = (self.local_names(), Vec::new());
        let is_compiled = self.file.language().is_compiled();
        for node in self.parts().into_iter().flat_map(CodeNode::subtree) {
            let is_member = node.parent().is_some_and(|it| it.is(Construct::Member));
            if node.is(Construct::Call) {
                match node.chain()[..] {
                    [root, _] if is_the_runners(root.name, node) => {}
                    [.., last] => uses.push(NameUse { name: last.name, is_called: true }),
                    [] => {}
                }
            } else if node.is(Construct::Name) {
                let may_be_a_function =
                    if is_member { !is_compiled } else { !locals.contains(node.text()) };
                if may_be_a_function {
                    uses.push(NameUse { name: node.text(), is_called: false });
                }
            }
        }
        uses
    }

    /// The strings, in their quotes, with which it looks something up: `m["due"]` or `m.get("due")`.
    pub(crate) fn keys(self) -> Vec<&'a str> {
        let is_a_key = |text: &CodeNode| {
            let mut around = text.ancestors().filter(|outer| !outer.is(Construct::Brackets));
            around.next().is_some_and(|outer| match outer.construct() {
                Construct::Index => true,
                Construct::Pair => outer.bytes().start == text.bytes().start,
                Construct::Arguments => {
                    outer.parent().is_some_and(|call| call.call_path().ends_with(".get"))
                }
                _ => false,
            })
        };
        let texts = self.parts().into_iter().flat_map(|part| part.all(Construct::Text));
        texts.filter(is_a_key).map(CodeNode::text).collect()
    }
}

fn is_the_runners(receiver: &str, call: CodeNode) -> bool {
    matches!(receiver, "assert" | "require") || call.profile().test_handles.matches(receiver)
}

/// `exports.fee = function charge() {}` has two names, and a constructor has that of its class.
fn names_of<'a>(function: CodeNode<'a>) -> Vec<&'a str> {
    if matches!(function.name(), Some("__init__" | "constructor")) {
        return container_of(function).and_then(CodeNode::name).into_iter().collect();
    }
    let place = function.parent().and_then(|holder| match holder.construct() {
        Construct::Assign | Construct::Pair | Construct::Field => {
            holder.children().take_while(|part| *part != function).find_map(|it| it.names().last())
        }
        Construct::Preamble if holder.text().starts_with("export default") => Some(DEFAULT_EXPORT),
        _ => None,
    });
    function.name().into_iter().chain(place).collect()
}

fn container_of(function: CodeNode) -> Option<CodeNode> {
    function.ancestors().find(|outer| outer.is(Construct::Container))
}

fn owners_of<'a>(function: CodeNode<'a>) -> Vec<&'a str> {
    if let Some(receiver) = function.child_at(Position::Receiver) {
        return receiver.names().last().into_iter().collect();
    }
    let parts = container_of(function).into_iter().flat_map(CodeNode::children);
    parts.filter(|part| part.position() != Position::Body).flat_map(CodeNode::names).collect()
}

/// The values that the function's own `return` statements give, the last first.
fn returned_values(function: CodeNode) -> Vec<CodeNode> {
    let mut values = Vec::new();
    function.visit(|node| {
        // Java's `yield` is of the same construct.
        if node.is(Construct::Return) && node.text().starts_with("return") {
            values.extend(node.first_child());
        }
        node == function || !node.is_callable()
    });
    values.reverse();
    values
}

/// Just after the brace that opens the function's body.
fn start_of_body(function: CodeNode) -> Option<usize> {
    Some(function.child_at(Position::Body)?.bytes().start + 1)
}

/// The edits that put `node` between `before` and `after`.
fn around(node: CodeNode, before: String, after: String) -> Vec<(Range<usize>, String)> {
    let Range { start, end } = node.bytes();
    vec![(start..start, before), (end..end, after)]
}
