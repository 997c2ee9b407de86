//! The statements of a `conftest.py`, and which of them act on tests that do not ask for them.

use std::collections::BTreeSet;
use std::hash::{DefaultHasher, Hash, Hasher};

use ruff_python_ast::comparable::ComparableStmt;
use ruff_python_ast::visitor::{Visitor, walk_expr, walk_parameter, walk_stmt};
use ruff_python_ast::{Alias, Decorator, Expr, Parameter, Stmt, StmtFunctionDef};

use super::{confine, python};

/// Names that change other code, or the run itself.
#[rustfmt::skip]
const PATCHING: [&str; 22] = [
    "monkeypatch", "MonkeyPatch", "mocker", "patch", "setattr", "delattr", "__setattr__", "__dict__",
    "exec", "eval", "globals", "vars", "__import__", "importlib", "builtins", "_pytest", "_exit",
    "add_marker", "pluginmanager", "settrace", "setprofile", "atexit",
];
/// The same, only as attributes of these: `sys.modules` patches, and `course.modules` does not.
const PATCHING_ATTRIBUTES: [(&str, &[&str]); 5] = [
    ("sys", &["modules", "path", "meta_path"]),
    ("request", &["session", "module", "function", "cls", "instance"]),
    ("pytest", &["exit"]),
    ("mock", &["patch"]),
    ("unittest", &["patch"]),
];
/// Functions that only compute a value, as in `DATA = Path(__file__).resolve().parent`.
#[rustfmt::skip]
const PURE_CALLS: [&str; 37] = [
    "dict", "list", "set", "frozenset", "tuple", "range", "str", "bytes", "int", "float", "object",
    "Path", "resolve", "absolute", "joinpath", "with_name", "join", "dirname", "abspath", "getenv",
    "Decimal", "Fraction", "UUID", "date", "datetime", "timedelta", "compile", "dedent", "strip",
    "getLogger", "TypeVar", "namedtuple", "field", "param", "fixture", "dataclass", "lru_cache",
];
#[rustfmt::skip]
const PLAIN_DECORATORS: [&str; 9] = [
    "fixture", "dataclass", "contextmanager", "asynccontextmanager", "cache", "lru_cache",
    "staticmethod", "classmethod", "property",
];

/// A statement at the top of a file. Each name of an import is one.
pub(crate) struct TopStatement {
    /// Differs whenever its syntax does, comments and layout aside.
    pub(crate) identity: u64,
    /// The names that it gives the module, and pytest.
    pub(crate) defines: BTreeSet<String>,
    /// The names that it takes from the module, and the fixtures that it asks for.
    pub(crate) reads: BTreeSet<String>,
    /// An import, a constant, a helper, or a fixture that must be asked for.
    pub(crate) is_plain: bool,
    /// A fixture, or a name from another module, which may be one.
    pub(crate) may_be_a_fixture: bool,
    /// Whether it changes other code as the file loads, as `shop.fee = fake` does.
    pub(crate) patches_on_load: bool,
    /// For an import, what it names: `a.b.c` for `from a.b import c`.
    pub(crate) imported: Option<String>,
}

/// Without docstrings. `None` if `source` does not parse.
pub(crate) fn statements(source: &[u8]) -> Option<Vec<TopStatement>> {
    let text = str::from_utf8(source).ok()?.to_owned();
    // Under `# coding: utf-7`, what looks like a comment can be code.
    let is_other_coding = |line: &str| {
        (line.contains("coding:") || line.contains("coding="))
            && !line.trim_end_matches([' ', '-', '*']).to_lowercase().ends_with("utf-8")
    };
    if text.lines().take(2).any(is_other_coding) {
        return None;
    }
    let read = move || {
        let parsed = python::parse(&text).ok()?;
        let body = parsed.suite().iter().filter(|statement| !is_docstring(statement));
        Some(body.flat_map(top_statements).collect())
    };
    confine::run(read).ok()?
}

fn top_statements(statement: &Stmt) -> Vec<TopStatement> {
    match statement {
        Stmt::Import(import) => import.names.iter().map(|it| import_of(None, it)).collect(),
        Stmt::ImportFrom(import) => {
            let dots = ".".repeat(import.level as usize);
            let module = dots + import.module.as_ref().map_or("", |module| module.as_str());
            import.names.iter().map(|it| import_of(Some(&module), it)).collect()
        }
        _ => vec![definition_of(statement)],
    }
}

fn import_of(module: Option<&str>, alias: &Alias) -> TopStatement {
    let (name, local) = (alias.name.as_str(), local_name(alias));
    let imported = module.map_or(name.to_owned(), |module| format!("{module}.{name}"));
    // `import pytest_asyncio` names a module, and `from a import pytest_configure` a hook.
    let is_module = module.is_none() && alias.asname.is_none();
    TopStatement {
        identity: hash_of((module, name, local)),
        defines: BTreeSet::from([local.to_owned()]),
        reads: BTreeSet::new(),
        is_plain: name != "*"
            && (is_module || !is_read_by_pytest(local))
            && !imported.split('.').any(|part| PATCHING.contains(&part)),
        may_be_a_fixture: module.is_some(),
        patches_on_load: false,
        imported: Some(imported),
    }
}

fn definition_of(statement: &Stmt) -> TopStatement {
    let mut names = Names::default();
    names.visit_stmt(statement);
    let patches = names.patches();
    let mut reads = &names.loaded - &names.bound;
    let function = statement.as_function_def_stmt();
    let may_be_a_fixture = function.is_some_and(|it| it.decorator_list.iter().any(is_fixture));
    let defines = match statement {
        Stmt::FunctionDef(function) => {
            if may_be_a_fixture {
                reads.extend(function.parameters.iter().map(|it| it.name().to_string()));
            }
            [function.name.to_string()].into_iter().chain(fixture_name(function)).collect()
        }
        Stmt::ClassDef(class) => BTreeSet::from([class.name.to_string()]),
        // In `if X: X = f(X)`, a name is the module's both ways.
        _ => {
            reads = names.loaded;
            names.bound
        }
    };
    TopStatement {
        identity: hash_of(ComparableStmt::from(statement)),
        is_plain: !patches
            && only_defines(statement)
            && !defines.iter().any(|it| is_read_by_pytest(it) || is_trusted_name(it)),
        patches_on_load: patches && !matches!(statement, Stmt::FunctionDef(_) | Stmt::ClassDef(_)),
        may_be_a_fixture,
        defines,
        reads,
        imported: None,
    }
}

fn hash_of(value: impl Hash) -> u64 {
    let mut hasher = DefaultHasher::new();
    value.hash(&mut hasher);
    hasher.finish()
}

/// `a` for `import a.b`, and `c` for `import a.b as c`.
fn local_name(alias: &Alias) -> &str {
    alias.asname.as_ref().unwrap_or(&alias.name).split('.').next().unwrap_or_default()
}

/// A hook, `pytest_plugins`, `pytestmark`, `collect_ignore`, or a module's own `__getattr__`.
fn is_read_by_pytest(name: &str) -> bool {
    name.starts_with("pytest_")
        || name == "pytestmark"
        || name.starts_with("collect_ignore")
        || name.starts_with("__")
}

/// A file that defines its own `Path` or `fixture` could do anything by calling it.
fn is_trusted_name(name: &str) -> bool {
    ["pytest", "Path", "dict", "list", "fixture", "dataclass"].contains(&name)
}

fn is_docstring(statement: &Stmt) -> bool {
    statement.as_expr_stmt().is_some_and(|it| it.value.is_string_literal_expr())
}

/// Whether running `statement` does nothing but give names.
fn only_defines(statement: &Stmt) -> bool {
    match statement {
        Stmt::FunctionDef(function) => {
            let mut evaluated = Effects::default();
            evaluated.visit_parameters(&function.parameters);
            !evaluated.found
                && function.returns.as_deref().is_none_or(is_pure)
                && function.decorator_list.iter().all(is_plain_decorator)
        }
        Stmt::ClassDef(class) => {
            class.decorator_list.iter().all(is_plain_decorator)
                && class.bases().iter().all(is_pure)
                && class.keywords().iter().all(|it| is_pure(&it.value))
                && class.body.iter().all(only_defines)
        }
        Stmt::Assign(assign) => {
            assign.targets.iter().all(Expr::is_name_expr) && is_pure(&assign.value)
        }
        Stmt::AnnAssign(assign) => {
            assign.target.is_name_expr()
                && is_pure(&assign.annotation)
                && assign.value.as_deref().is_none_or(is_pure)
        }
        Stmt::If(branch) => {
            last_name(&branch.test) == Some("TYPE_CHECKING")
                && branch.elif_else_clauses.is_empty()
                && branch.body.iter().all(|it| it.is_import_stmt() || it.is_import_from_stmt())
        }
        Stmt::Expr(value) => value.value.is_literal_expr(),
        other => other.is_pass_stmt(),
    }
}

/// `b` for `a.b` and for `a.b()`.
fn last_name(expression: &Expr) -> Option<&str> {
    match expression {
        Expr::Name(name) => Some(&name.id),
        Expr::Attribute(attribute) => Some(&attribute.attr),
        Expr::Call(call) => last_name(&call.func),
        _ => None,
    }
}

/// `a` for `a.b[0].c()`.
fn first_name(expression: &Expr) -> Option<&str> {
    match expression {
        Expr::Name(name) => Some(&name.id),
        Expr::Attribute(attribute) => first_name(&attribute.value),
        Expr::Subscript(subscript) => first_name(&subscript.value),
        Expr::Call(call) => first_name(&call.func),
        _ => None,
    }
}

fn is_fixture(decorator: &Decorator) -> bool {
    last_name(&decorator.expression) == Some("fixture")
}

fn is_plain_decorator(decorator: &Decorator) -> bool {
    last_name(&decorator.expression).is_some_and(|name| PLAIN_DECORATORS.contains(&name))
        && is_pure(&decorator.expression)
}

/// The `db` of `@pytest.fixture(name="db")`.
fn fixture_name(function: &StmtFunctionDef) -> Option<String> {
    let decorator = function.decorator_list.iter().find(|it| is_fixture(it))?;
    let name = decorator.expression.as_call_expr()?.arguments.find_keyword("name")?;
    Some(name.value.as_string_literal_expr()?.value.to_string())
}

fn is_pure(expression: &Expr) -> bool {
    let mut effects = Effects::default();
    effects.visit_expr(expression);
    !effects.found
}

/// Finds what may do more than compute a value, or makes a fixture that nobody has to ask for.
#[derive(Default)]
struct Effects {
    found: bool,
}

impl Visitor<'_> for Effects {
    fn visit_expr(&mut self, expression: &Expr) {
        if let Expr::Call(call) = expression {
            let name = last_name(&call.func).unwrap_or_default();
            let reads_variable = name == "get" && first_name(&call.func) == Some("os");
            self.found |= !PURE_CALLS.contains(&name) && !reads_variable;
            if name == "fixture" {
                let is_plain = |keyword: &ruff_python_ast::Keyword| match keyword.arg.as_deref() {
                    Some("scope" | "loop_scope" | "params" | "ids") => true,
                    Some("name") => keyword.value.is_string_literal_expr(),
                    Some("autouse") => {
                        keyword.value.as_boolean_literal_expr().is_some_and(|it| !it.value)
                    }
                    _ => false,
                };
                self.found |= !call.arguments.args.is_empty()
                    || !call.arguments.keywords.iter().all(is_plain)
                    || call.func.is_call_expr();
            }
        }
        self.found |= expression.is_named_expr();
        walk_expr(self, expression);
    }
}

/// The names in one statement, at any depth.
#[derive(Default)]
struct Names {
    loaded: BTreeSet<String>,
    bound: BTreeSet<String>,
    imported: BTreeSet<String>,
    /// The `a` of each `a.b = …` or `del a[b]`.
    assigned_into: BTreeSet<String>,
    has_patching_word: bool,
}

impl Names {
    /// `cart.items = []` fills in an object of its own, and `shop.fee = fake` patches a module.
    fn patches(&self) -> bool {
        let is_foreign = |name| !self.bound.contains(name) || self.imported.contains(name);
        self.has_patching_word || self.assigned_into.iter().any(is_foreign)
    }
}

impl Visitor<'_> for Names {
    fn visit_stmt(&mut self, statement: &Stmt) {
        match statement {
            Stmt::FunctionDef(function) => drop(self.bound.insert(function.name.to_string())),
            Stmt::ClassDef(class) => drop(self.bound.insert(class.name.to_string())),
            Stmt::Global(_) => self.has_patching_word = true,
            _ => {}
        }
        walk_stmt(self, statement);
    }

    fn visit_alias(&mut self, alias: &Alias) {
        self.has_patching_word |= PATCHING.contains(&alias.name.as_str());
        self.bound.insert(local_name(alias).to_owned());
        self.imported.insert(local_name(alias).to_owned());
    }

    fn visit_parameter(&mut self, parameter: &Parameter) {
        self.bound.insert(parameter.name.to_string());
        walk_parameter(self, parameter);
    }

    fn visit_expr(&mut self, expression: &Expr) {
        let root = || first_name(expression).unwrap_or_default();
        let is_assigned_into = match expression {
            Expr::Name(name) => {
                self.has_patching_word |= PATCHING.contains(&name.id.as_str());
                let names = if name.ctx.is_load() { &mut self.loaded } else { &mut self.bound };
                names.insert(name.id.to_string());
                false
            }
            Expr::Attribute(attribute) => {
                let name = attribute.attr.as_str();
                // `client.patch("/notes/1")` is a request.
                self.has_patching_word |= name != "patch" && PATCHING.contains(&name)
                    || PATCHING_ATTRIBUTES
                        .iter()
                        .any(|(of, all)| all.contains(&name) && *of == root());
                !attribute.ctx.is_load()
            }
            Expr::Subscript(subscript) => !subscript.ctx.is_load(),
            _ => false,
        };
        if is_assigned_into {
            self.assigned_into.insert(root().to_owned());
        }
        walk_expr(self, expression);
    }
}
