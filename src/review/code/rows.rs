//! The rows of a table-driven test.

use std::collections::{HashMap, HashSet};

use super::assertion::names_expectation;
use super::construct::{Construct, Position};
use super::declaration::Declared;
use super::node::CodeNode;
use super::term::{Bindings, Term};

/// The largest table outside a test that is read for it. Every test of the file may share it.
const MAX_SHARED_NODES: usize = 2000;

#[derive(Clone)]
pub(crate) struct TableRow<'a> {
    /// Without the row's title.
    pub(crate) inputs: Vec<Term<'a>>,
    pub(crate) expected: Vec<Term<'a>>,
    pub(super) node: CodeNode<'a>,
}

impl<'a> TableRow<'a> {
    pub(crate) fn text(&self) -> &'a str {
        self.node.text()
    }
}

impl<'a> Declared<'a> {
    /// From its annotations, from the loops in it, and from those that generate it.
    pub(crate) fn rows(self) -> Vec<TableRow<'a>> {
        let Some(code) = self.code() else { return Vec::new() };
        let bindings = Bindings::of(self.file, code, HashMap::new());
        let mut rows = Vec::new();
        let mut sources: Vec<_> =
            code.subtree().chain(self.node().ancestors()).filter_map(iterated).collect();
        let is_condition =
            |extra: &CodeNode| extra.profile().conditional_marks.matches(extra.text());
        for extra in self.extras().filter(|extra| !is_condition(extra)) {
            match annotated_row(extra) {
                Some(row) => rows.push(row),
                None => sources.push(parametrized_values(extra).unwrap_or(extra)),
            }
        }
        let (mut tables, own_bytes) = (Vec::new(), self.node().extent());
        for source in sources {
            source.visit(|node| {
                let value = if node.is(Construct::Name) { bindings.value(node) } else { None };
                let is_readable = |table: &CodeNode| {
                    table.size() <= MAX_SHARED_NODES || own_bytes.contains(&table.bytes().start)
                };
                let table = as_list(value.unwrap_or(node));
                tables.extend(table.filter(is_readable));
                table.is_none() && !node.is_callable()
            });
        }
        tables.sort_by_key(|table| table.index);
        tables.dedup();
        rows.extend(tables.into_iter().flat_map(CodeNode::children));
        rows.retain(|row| !row.profile().skipped_rows.matches(row.text()));
        let has_titles = !rows.is_empty()
            && code.names().any(|name| names_title(name) && name.starts_with(char::is_lowercase));
        // A row that one table has twice promises no more for it.
        let mut seen = HashSet::new();
        rows.retain(|row| seen.insert((row.parent().map(|table| table.index), row.fingerprint())));
        rows.into_iter().map(|row| read_row(row, has_titles, &bindings)).collect()
    }
}

/// What a loop or a `forEach` goes through.
fn iterated(node: CodeNode) -> Option<CodeNode> {
    match node.construct() {
        Construct::Loop => {
            node.child_at(Position::Value).or_else(|| node.first_child()?.child_at(Position::Value))
        }
        Construct::Call => {
            let last = node.chain().pop()?;
            last.receiver.filter(|_| matches!(last.name, "forEach" | "for_each"))
        }
        _ => None,
    }
}

/// The arguments of an annotation that is one row, as `#[case(1, 2)]` is.
fn annotated_row(annotation: CodeNode) -> Option<CodeNode> {
    let is_row = matches!(annotation.names().next(), Some("case" | "test_case"));
    is_row.then(|| annotation.all(Construct::Tokens).next())?
}

/// The table of a `parametrize`, whose other arguments may be lists of names and of titles.
fn parametrized_values(annotation: CodeNode) -> Option<CodeNode> {
    let last = annotation.first_child()?.chain().pop().filter(|last| last.name == "parametrize")?;
    last.arguments().get(1).copied().filter(|values| !values.is(Construct::Pair))
}

/// The node that has the elements of a list or a record, which a type or `vec!` may lead.
fn as_list(node: CodeNode) -> Option<CodeNode> {
    let node = node.peeled();
    match node.construct() {
        Construct::List => Some(node),
        Construct::Call if node.text().starts_with("vec!") => node.children().last(),
        Construct::Other => node.child_at(Position::Body).filter(|body| body.is(Construct::List)),
        _ => None,
    }
}

fn read_row<'a>(node: CodeNode<'a>, has_titles: bool, bindings: &Bindings<'a>) -> TableRow<'a> {
    let mut row = node.peeled();
    // In a map of cases, the key is the title of a record, or else the input.
    if let Some((_, value)) = row.sides().filter(|_| row.is(Construct::Pair))
        && as_list(value).is_some()
    {
        row = value.peeled();
    }
    let holder = match row.construct() {
        Construct::Pair | Construct::Tokens => Some(row),
        Construct::Call => as_list(row).or_else(|| row.child_at(Position::Arguments)),
        _ => as_list(row),
    };
    let mut cells: Vec<_> = holder.map_or(vec![row], |holder| holder.children().collect());
    cells.retain(|cell| !key_of(*cell).is_some_and(names_title));
    if has_titles && cells.len() > 2 && cells[0].peeled().is(Construct::Text) {
        cells.remove(0);
    }
    let is_expected = |cell: &CodeNode| {
        key_of(*cell)
            .is_some_and(|key| names_expectation(key) || matches!(key, "out" | "output" | "result"))
    };
    let (mut expected, mut inputs): (Vec<_>, Vec<_>) = cells.into_iter().partition(is_expected);
    if expected.is_empty() && inputs.len() > 1 && inputs.iter().all(|cell| key_of(*cell).is_none())
    {
        expected.extend(inputs.pop());
    }
    let terms = |cells: Vec<CodeNode<'a>>| {
        cells.into_iter().flat_map(|cell| bindings.terms(cell)).collect()
    };
    TableRow { inputs: terms(inputs), expected: terms(expected), node }
}

fn key_of<'a>(cell: CodeNode<'a>) -> Option<&'a str> {
    let key = cell.is(Construct::Pair).then(|| cell.first_child())??;
    Some(key.text().trim_matches(['"', '\'']))
}

fn names_title(key: &str) -> bool {
    ["id", "name", "title", "desc", "description"]
        .iter()
        .any(|title| key.eq_ignore_ascii_case(title))
}
