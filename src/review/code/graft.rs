//! One version's product code with another version's inline tests.

use std::collections::HashMap;
use std::ops::Range;
use std::path::Path;

use super::Language;
use super::construct::{Construct, Position};
use super::file::{CodeFile, decode};
use super::node::CodeNode;
use super::reparser::Reparser;

/// `None` if the language has no inline tests, or a side does not parse. Tests in a module or an
/// `impl` that `code_from` lacks are left out.
pub(crate) fn graft_tests(path: &Path, code_from: &[u8], tests_from: &[u8]) -> Option<Vec<u8>> {
    let language = Language::of(path).filter(|language| language.has_inline_tests())?;
    let parse = |bytes| {
        CodeFile::parse(String::new(), language, decode(bytes), false, &mut Reparser::default())
            .ok()
    };
    let (code, tests) = (parse(code_from)?, parse(tests_from)?);

    // An item keeps the place of its namesake, because a macro must be defined before its use.
    let mut places = HashMap::new();
    let mut edits = Vec::new();
    for item in code.test_regions() {
        places.entry((containers(item), item.name())).or_insert(item.documented_extent().start);
        edits.push((item.documented_extent(), String::new()));
    }
    let mut ends = HashMap::from([(Vec::new(), code.text().len())]);
    code.visit_product(|node| {
        if let Some(body) = node.child_at(Position::Body).filter(|_| node.is(Construct::Container))
        {
            ends.entry(containers(body)).or_insert(body.bytes().end.saturating_sub(1));
        }
        matches!(node.construct(), Construct::Block | Construct::Container)
    });
    for item in tests.test_regions() {
        let path = containers(item);
        if let Some(&at) = places.get(&(path.clone(), item.name())).or_else(|| ends.get(&path)) {
            edits.push((at..at, format!("\n{}\n", tests.tree.slice(item.documented_extent()))));
        }
    }
    Some(edited(code.text(), edits).into_bytes())
}

/// What tells apart each module or `impl` around the node: all of it but its body.
fn containers(node: CodeNode) -> Vec<Vec<u64>> {
    let heading = |container: CodeNode| {
        let parts = container.children().filter(|part| part.position() != Position::Body);
        parts.filter(|part| !part.is(Construct::Modifiers)).map(CodeNode::fingerprint).collect()
    };
    node.ancestors().filter(|outer| outer.is(Construct::Container)).map(heading).collect()
}

/// `text` with each range replaced. An edit inside an earlier one is dropped.
pub(super) fn edited(text: &str, mut edits: Vec<(Range<usize>, String)>) -> String {
    edits.sort_by_key(|(range, _)| (range.start, !range.is_empty(), std::cmp::Reverse(range.end)));
    let (mut result, mut copied) = (String::new(), 0);
    for (range, replacement) in edits {
        if let Some(kept) = text.get(copied..range.start) {
            result.push_str(kept);
            result.push_str(&replacement);
            copied = range.end;
        }
    }
    result + text.get(copied..).unwrap_or_default()
}
