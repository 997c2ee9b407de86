//! Product code that replaces a part of the test runner, such as one of its checks.

use std::collections::HashMap;

use super::construct::{Construct, Position};
use super::file::CodeFile;
use super::import::imported_names;
use super::literal::Literal;
use super::node::CodeNode;
use super::profile::Pattern;

/// Call paths that write to the member of their first argument which the second one names.
static SETTERS: Pattern = Pattern::new(
    r"(^|\.)(setattr|delattr|patch(\.object|\.multiple)?|spyOn|stub|mock\.method)(\.|$)
    | ^(Object|Reflect)\.(defineProperty|defineProperties|assign|set)$",
);
/// Call paths that replace the member of their receiver which their argument names.
static EXTENDERS: Pattern = Pattern::new(r"\.(extend|overwriteMethod|addMethod)$");
/// Names that give the module which their argument or their index names.
static LOADERS: Pattern =
    Pattern::new(r"^(require|import|(importlib\.)?import_module|__import__|sys\.modules(\.get)?)$");
/// An import of one of the project's own modules, which may be called `assert` too.
static RELATIVE_IMPORT: Pattern = Pattern::new(r#"["']\.\.?/ | ^from\s+\."#);
/// Stands for a member whose name is known only at run time.
const ANY_MEMBER: &str = "*";
/// How many variables are followed to learn what an object is, and how many members.
const MAX_STEPS: usize = 16;

pub(super) struct RunnerPatch<'a> {
    pub(super) node: CodeNode<'a>,
    /// Whether what it puts there plainly does nothing.
    pub(super) is_idle: bool,
}

impl CodeFile {
    pub(super) fn runner_patches(&self) -> Vec<RunnerPatch<'_>> {
        let profile = self.language().profile();
        if !profile.runner_words.matches(self.text()) {
            return Vec::new();
        }
        let origins = Origins::of(self);
        let is_of_the_runner = |path: &String| {
            let Some((owner, member)) = path.rsplit_once('.') else { return false };
            // A helper library adds checks of its own, and leaves the known ones alone.
            let is_a_check = member == ANY_MEMBER || profile.matchers.get(member).is_some();
            profile.runner_parts.matches(path) || is_a_check && profile.check_owners.matches(owner)
        };
        let mut found = Vec::new();
        self.visit_product(|node| {
            if hides_a_check(node) || origins.written_by(node).iter().any(is_of_the_runner) {
                found.push(RunnerPatch { node, is_idle: is_idle(node) });
            }
            true
        });
        found
    }

    /// Whether it defines a hook such as `pytest_configure`.
    pub(crate) fn has_runner_hooks(&self) -> bool {
        let mut functions = self.tree.root().all(Construct::Function);
        functions.any(|function| function.name().is_some_and(|name| name.starts_with("pytest_")))
    }
}

/// Whether it is a Rust macro such as `assert_eq` that calls no other, and so cannot panic.
fn hides_a_check(node: CodeNode) -> bool {
    node.is(Construct::Function)
        && node.text().starts_with("macro_rules!")
        && node.name().is_some_and(|name| matches!(name, "assert" | "assert_eq" | "assert_ne"))
        && node.text().matches('!').count() == 1
}

fn is_idle(patch: CodeNode) -> bool {
    let acts = |it: CodeNode| matches!(it.construct(), Construct::Call | Construct::Throw);
    patch.subtree().find(|it| it.is_callable()).is_some_and(|code| !code.subtree().any(acts))
}

/// What the names of a file stand for.
struct Origins<'a> {
    /// The dotted path of each imported name.
    imports: HashMap<String, String>,
    /// What each variable is last assigned, and the functions and classes themselves.
    values: HashMap<&'a str, CodeNode<'a>>,
}

impl<'a> Origins<'a> {
    fn of(file: &'a CodeFile) -> Self {
        let (root, mut imports) = (file.tree.root(), HashMap::new());
        for import in imported_names(root) {
            let item = file.tree.node(import.item);
            let mut origin = import.origin;
            origin.retain(|word| word != "require");
            // JavaScript's `import check from "assert"` takes the whole module, under any name.
            let is_alone = item.parent().is_some_and(|parent| !parent.is(Construct::List));
            if is_alone && item.is(Construct::Name) {
                origin.pop();
            }
            if RELATIVE_IMPORT.matches(file.tree.node(import.statement).text()) {
                origin.insert(0, String::new());
            }
            // Python's `import a.b` brings in `a`, which stands for itself.
            if !item.text().contains('.') || item.text().contains(" as ") {
                imports.insert(import.local, origin.join("."));
            }
        }
        let values = root.subtree().filter_map(|node| match node.construct() {
            Construct::Assign => Some((node.name()?, node.child_at(Position::Value)?)),
            Construct::Function | Construct::Container if !node.is_method() => {
                Some((node.name()?, node))
            }
            _ => None,
        });
        Self { imports, values: values.collect() }
    }

    /// The dotted paths of what `node` replaces, such as `unittest.TestCase.assertEqual`.
    fn written_by(&self, node: CodeNode<'a>) -> Vec<String> {
        if node.is(Construct::Assign) {
            let target = node.child_at(Position::Name).map(CodeNode::peeled);
            return match target {
                Some(place) if place.is(Construct::Member) || place.is(Construct::Index) => {
                    // `sys.modules["pytest"] = fake` replaces all that the module has.
                    let path = self.path(place, MAX_STEPS);
                    let is_module = path.as_ref().is_some_and(|path| !path.contains('.'));
                    Vec::from_iter(path.map(|it| if is_module { it + ".*" } else { it }))
                }
                _ => Vec::new(),
            };
        }
        let Some(last) = node.is(Construct::Call).then(|| node.chain().pop()).flatten() else {
            return Vec::new();
        };
        let (call, arguments) = (node.call_path(), last.arguments());
        let (owner, members) = match &arguments[..] {
            _ if last.name == "addEqualityTesters" && is_idle(node) => (last.receiver, None),
            [members, ..] if EXTENDERS.matches(&call) => (last.receiver, Some(*members)),
            [first, ..] if SETTERS.matches(&call) && first.is(Construct::Text) => {
                return Vec::from_iter(text_of(*first));
            }
            [owner, members, ..] if SETTERS.matches(&call) => (Some(*owner), Some(*members)),
            _ => return Vec::new(),
        };
        let Some(owner) = owner.and_then(|it| self.path(it, MAX_STEPS)) else { return Vec::new() };
        let members = match members {
            Some(object) if object.is(Construct::List) => object.children().map(key_of).collect(),
            Some(name) if let Some(name) = text_of(name) => vec![name],
            // `expect.extend(matchers)` is how a library adds its own.
            Some(_) if EXTENDERS.matches(&call) => Vec::new(),
            _ => vec![ANY_MEMBER.to_owned()],
        };
        members.iter().map(|member| format!("{owner}.{member}")).collect()
    }

    fn path(&self, node: CodeNode<'a>, steps: usize) -> Option<String> {
        let (node, steps) = (node.peeled(), steps.checked_sub(1)?);
        let is_loader = |it: CodeNode| LOADERS.matches(it.text());
        match node.construct() {
            Construct::Name => {
                match (self.imports.get(node.text()), self.values.get(node.text())) {
                    (Some(origin), _) => Some(origin.clone()),
                    (None, Some(value)) => self.path(*value, steps),
                    _ if node.has_the_parameter(node.text()) => None,
                    _ => Some(node.text().to_owned()),
                }
            }
            Construct::Member => {
                let (owner, member) = node.sides()?;
                Some(format!("{}.{}", self.path(owner, steps)?, member.text()))
            }
            Construct::Index => match node.sides()? {
                (owner, key) if is_loader(owner) => text_of(key),
                (owner, key) => {
                    let member = text_of(key).unwrap_or_else(|| ANY_MEMBER.to_owned());
                    Some(format!("{}.{member}", self.path(owner, steps)?))
                }
            },
            Construct::Call if is_loader(node.first_child()?) => {
                text_of(node.child_at(Position::Arguments)?.first_child()?)
            }
            _ => None,
        }
    }
}

/// A module's path has dots for slashes, as in `assert.strict`.
fn text_of(node: CodeNode) -> Option<String> {
    match Literal::of(node)? {
        Literal::Text(text) => Some(text.replace('/', ".")),
        _ => None,
    }
}

fn key_of(entry: CodeNode) -> String {
    entry.first_child().unwrap_or(entry).text().trim_matches(['"', '\'']).to_owned()
}
