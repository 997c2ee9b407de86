//! The values and the calls that a test holds beside its checks and its tables.

use std::collections::{HashMap, HashSet};

use super::assertion::Assertion;
use super::chain::path_of;
use super::construct::Construct;
use super::declaration::Declared;
use super::literal::Literal;
use super::node::CodeNode;
use super::profile::Pattern;
use super::rows::TableRow;

/// What calls begin with that belong to the runner, or that only print.
const RUNNER_NAMES: [&str; 8] =
    ["pytest", "unittest", "assert", "require", "console", "fmt", "println", "format"];
/// Standard modules, and methods of texts, lists and files. A test may do without them and check the same.
static PLUMBING: Pattern = Pattern::new(
    r"^(asyncio|os|json|math|io|re|sys|tempfile|time|itertools|functools|copy|mock|path|fs|JSON
    | Object|Promise|Math|strings|strconv|filepath|bytes|errors|reflect|Arrays|List)\.
    | \.(append|items|keys|values|join|split|strip|map|forEach|iter|collect|unwrap|into|to_string)$
    | ^(Path|Mock|MagicMock|vec)$",
);

impl<'a> Declared<'a> {
    /// Its literals outside `checks`, `rows` and calls of the runner, such as the `"tea"` of `cart.add("tea")`.
    pub(crate) fn prepared_values(self, checks: &[Assertion], rows: &[TableRow]) -> Vec<Literal> {
        let elsewhere =
            checks.iter().map(|check| check.node).chain(rows.iter().map(|row| row.node));
        let own = elsewhere.filter(|node| std::ptr::eq(node.tree, &self.file.tree));
        let left_out: HashSet<_> = own.map(|node| node.index).collect();
        let mut values = Vec::new();
        let Some(code) = self.code() else { return values };
        code.visit(|node| {
            if left_out.contains(&node.index) || node.is(Construct::Annotation) {
                return false;
            }
            let Some(value) = Literal::of(node) else { return true };
            // As the title in `t.Run("empty", …)` is.
            let call = node.parent().and_then(CodeNode::parent);
            if !call.is_some_and(|call| call.is(Construct::Call) && is_of_the_runner(call)) {
                values.push(value);
            }
            false
        });
        values
    }

    /// Its own name and those of its variables, also where a statement sets several: `LO, HI = 0, 10`.
    pub(crate) fn defined_names(self) -> HashSet<&'a str> {
        let mut names = self.local_names();
        names.insert(self.name());
        names
    }

    /// How many rows the longest of its tables has.
    pub(crate) fn longest_table(self) -> usize {
        let mut rows = HashMap::<_, usize>::new();
        for row in self.rows() {
            *rows.entry(row.node.parent().map(|table| table.index)).or_default() += 1;
        }
        rows.into_values().max().unwrap_or_default()
    }

    /// The names that it calls, but for those of the runner and the language's own, such as `len`.
    pub(crate) fn called_names(self) -> HashSet<&'a str> {
        let imports = self.file.imports();
        // In these languages a test calls the code of its own package by a bare name.
        let may_be_bare =
            self.file.language().is_compiled() || imports.iter().any(|it| it.local.is_empty());
        let calls = self.code().into_iter().flat_map(|code| code.all(Construct::Call));
        let mut names = HashSet::new();
        for call in
            calls.filter(|call| !is_of_the_runner(*call) && !PLUMBING.matches(&call.call_path()))
        {
            let Some(last) = call.chain().pop() else { continue };
            let is_imported = imports.iter().any(|import| import.local == last.name);
            if may_be_bare || is_imported || last.receiver.is_some() {
                names.insert(last.name);
            }
        }
        names
    }
}

pub(super) fn is_of_the_runner(call: CodeNode) -> bool {
    let (profile, links) = (call.profile(), call.chain());
    let Some(root) = links.first() else { return false };
    let path = path_of(&links);
    RUNNER_NAMES.contains(&root.name)
        || links.len() == 2 && profile.test_handles.matches(root.name)
        || profile.fluent_roots.matches(root.name)
        || profile.check_calls.matches(&path)
        || profile.fail_calls.matches(&path)
}
