//! Functions of product code that give the same value whatever they are given.

use std::cell::LazyCell;
use std::collections::{BTreeSet, HashMap, HashSet};

use super::Language;
use super::branch::MAX_ANSWER_NODES;
use super::construct::{Construct, Position};
use super::file::CodeFile;
use super::function::parameter_names;
use super::literal::Literal;
use super::node::CodeNode;
use super::profile::Pattern;
use super::term::{is_callee, is_label};

/// Names that only put literals into a value: types, and calls such as `List.of` and `to_string`.
pub(super) static VALUE_BUILDERS: Pattern = Pattern::new(
    "^([A-Z] | (vec|to_vec|to_string|to_owned|into|from|new|of|asList|valueOf|resolve|freeze|stringify
    | set|frozenset|list|tuple|dict|bytes|decimal|datetime|date|np|numpy|array)$)",
);
/// Statements that use a parameter only to quiet a linter, or that do nothing.
static IDLE_STATEMENTS: Pattern =
    Pattern::new(r"^(pass | (del|void|(let\s+)?_(\s*,\s*_)*\s*=)[\s(][\w\s,()&]*;?)$");

/// The literals of which a value is made.
type Values = BTreeSet<Literal>;

/// The class or the type that a function belongs to, and its name.
pub(crate) type FunctionKey<'a> = (Option<&'a str>, &'a str);

pub(crate) struct ConstantFunction<'a> {
    pub(crate) key: FunctionKey<'a>,
    /// Without nulls, which Go returns beside a value. Never empty.
    pub(crate) values: Values,
    pub(crate) has_parameters: bool,
    pub(crate) line: usize,
    pub(crate) text: &'a str,
}

/// Where the result of a function comes from.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum ResultSource {
    /// It throws, or returns a value such as 0 for the time being.
    Stub,
    /// A constant, a setting or a plain field.
    Elsewhere,
    /// It is a method that works its result out, and reads no parameter.
    Object,
    Arguments,
}

impl CodeFile {
    /// Those that can be given something: an argument, or the object of a method.
    pub(crate) fn constant_functions(&self) -> Vec<ConstantFunction<'_>> {
        let constants = LazyCell::new(|| self.named_constants());
        // JavaScript lets a function leave out the parameters that it does not read.
        let may_omit_them = self.language().has_the_profile_of(Language::JavaScript);
        let mut found = Vec::new();
        for (key, function) in self.product_functions() {
            let has_parameters = !parameter_names(function).is_empty();
            if !has_parameters && key.0.is_none() && !may_omit_them {
                continue;
            }
            let mut values = constant_result(function, &|name| constants.get(name).cloned());
            values.remove(&Literal::Null);
            if !values.is_empty() {
                let (line, text) = (function.line(), function.text());
                found.push(ConstantFunction { key, values, has_parameters, line, text });
            }
        }
        found
    }

    /// Of overloads, the one that reads the most counts.
    pub(crate) fn result_sources(&self) -> HashMap<FunctionKey<'_>, ResultSource> {
        let mut sources = HashMap::new();
        for (key, function) in self.product_functions() {
            let source = result_source(function, key.0.is_some());
            let known = sources.entry(key).or_insert(source);
            *known = source.max(*known);
        }
        sources
    }

    fn product_functions(&self) -> Vec<(FunctionKey<'_>, CodeNode<'_>)> {
        let mut functions = Vec::new();
        self.visit_product(|node| {
            if let Some(name) = node.called_name() {
                functions.push(((node.holder_name(), name), node));
            }
            true
        });
        functions
    }
}

fn result_source(function: CodeNode, is_method: bool) -> ResultSource {
    let Some(body) = function.child_at(Position::Body) else { return ResultSource::Stub };
    let parameters = input_names(function);
    let computes = |node: CodeNode| match node.construct() {
        Construct::Binary | Construct::Loop | Construct::If => true,
        Construct::Arguments => node.size() > 1,
        _ => false,
    };
    let is_trivial = |node: CodeNode| Literal::of(node).is_none_or(|it| it.is_trivial());
    let last = body.last_statement();
    if last.is(Construct::Throw) && body.only_child().is_some() || last.is_placeholder() {
        ResultSource::Stub
    } else if body.names().any(|name| parameters.contains(name)) {
        ResultSource::Arguments
    } else if body.names().next().is_none() && body.subtree().all(is_trivial) {
        ResultSource::Stub
    } else if is_method && body.subtree().any(computes) {
        ResultSource::Object
    } else {
        ResultSource::Elsewhere
    }
}

/// The names of the parameters, also those that a pattern takes apart, as in `({ width, gauge })`.
fn input_names<'a>(function: CodeNode<'a>) -> HashSet<&'a str> {
    let list = function.child_at(Position::Parameters);
    let patterns = list.into_iter().flat_map(|list| list.all(Construct::List));
    patterns.flat_map(CodeNode::names).chain(parameter_names(function)).collect()
}

/// Empty unless the function only sets variables to constants and then returns one.
fn constant_result(function: CodeNode, constant: &dyn Fn(&str) -> Option<Literal>) -> Values {
    let Some(body) = function.child_at(Position::Body) else { return Values::new() };
    let mut scope = Scope { inputs: input_names(function), locals: HashMap::new(), constant };
    let statements = body.statements();
    for (at, statement) in statements.iter().enumerate() {
        let is_tail = at + 1 == statements.len()
            && body.profile().idiom.has_tail_values
            && !statement.text().ends_with(';');
        // What follows a `return` never runs.
        let result = match statement.peeled() {
            core if core.is(Construct::Return) => core.first_child(),
            core if is_tail || !body.is(Construct::Block) => Some(core),
            _ if IDLE_STATEMENTS.matches(statement.text()) || scope.assign(*statement) => continue,
            _ => None,
        };
        return result.and_then(|result| scope.values(result)).unwrap_or_default();
    }
    Values::new()
}

/// What the names in one function stand for.
struct Scope<'a, 'c> {
    inputs: HashSet<&'a str>,
    locals: HashMap<&'a str, Values>,
    constant: &'c dyn Fn(&str) -> Option<Literal>,
}

impl<'a> Scope<'a, '_> {
    /// Whether `statement` only gives a variable a constant value.
    fn assign(&mut self, statement: CodeNode<'a>) -> bool {
        let core = statement.peeled();
        let assignment = match core.construct() {
            Construct::Assign => Some(core),
            // A declaration holds its assignment, after `const` or a type.
            Construct::Preamble | Construct::Other => core.children().last(),
            _ => None,
        };
        if let Some(assignment) = assignment.filter(|it| it.is(Construct::Assign))
            && let Some(name) = assignment.name()
            && let Some(values) =
                assignment.child_at(Position::Value).and_then(|it| self.values(it))
            && self.locals.len() < MAX_ANSWER_NODES
        {
            self.locals.insert(name, values);
            return true;
        }
        false
    }

    /// `None` if anything but literals goes into the value.
    fn values(&self, value: CodeNode) -> Option<Values> {
        use Construct::{Assign, Await, Binary, Block, If, Index, Lambda, Name, Type};
        let (mut values, mut is_constant) = (Values::new(), value.size() <= MAX_ANSWER_NODES);
        value.visit(|node| {
            if let Some(literal) = Literal::of(node) {
                values.insert(literal);
                return false;
            }
            let name = node.text();
            match node.construct() {
                Type => return false,
                Assign | Await | Binary | Block | If | Index | Lambda => is_constant = false,
                Name if is_callee(node) => is_constant &= VALUE_BUILDERS.matches(name),
                Name if is_label(node) => {}
                Name if let Some(local) = self.locals.get(name) => values.extend(local.clone()),
                Name if self.inputs.contains(name) => is_constant = false,
                Name if let Some(literal) = (self.constant)(name) => values.extend([literal]),
                Name => is_constant &= VALUE_BUILDERS.matches(name),
                _ => {}
            }
            is_constant
        });
        (is_constant && values.len() <= MAX_ANSWER_NODES).then_some(values)
    }
}
