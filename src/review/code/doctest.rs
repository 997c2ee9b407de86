//! The examples in doc comments and docstrings, which runners run as tests.

use std::collections::HashMap;
use std::ops::Range;
use std::path::Path;

use super::Language;
use super::construct::{Construct, Position};
use super::file::{CodeFile, decode};
use super::follows::{NameChanges, tokens};
use super::graft::edited;
use super::node::CodeNode;
use super::reparser::Reparser;

/// How the lines of an example begin that only import names.
const IMPORTS: [&str; 4] = [">>> import ", ">>> from ", "use ", "# use "];

/// One doc comment or docstring that has examples.
pub(crate) struct Doctest<'a> {
    pub(crate) file: &'a CodeFile,
    /// The definitions around it and the one that it documents, outermost first.
    pub(crate) owner: Vec<&'a str>,
    /// Without the prose between them.
    pub(crate) examples: Vec<&'a str>,
    bytes: Range<usize>,
}

impl CodeFile {
    pub(crate) fn doctests(&self) -> Vec<Doctest<'_>> {
        let examples_in = match self.language() {
            Language::Python if self.text().contains(">>>") => prompted_examples,
            Language::Rust if self.text().contains("```") => fenced_examples,
            _ => return Vec::new(),
        };
        let is_definition = |node: &CodeNode| {
            use Construct::{Assign, Container, Field, Function};
            matches!(node.construct(), Assign | Container | Field | Function)
        };
        let definitions: Vec<_> = self.tree.root().subtree().filter(is_definition).collect();
        let mut doctests = Vec::new();
        for bytes in self.doc_comments() {
            let text = self.tree.slice(bytes.clone());
            let examples = examples_in(text);
            if examples.is_empty() {
                continue;
            }
            // `///` stands before what it documents, and a docstring inside it.
            let later = definitions.partition_point(|node| node.bytes().start < bytes.start);
            let documented = if text.starts_with("///") || text.starts_with("/**") {
                definitions.get(later)
            } else {
                definitions[..later].iter().rfind(|node| node.bytes().end >= bytes.end)
            };
            let outward =
                documented.into_iter().flat_map(|it| [*it].into_iter().chain(it.ancestors()));
            let mut owner: Vec<_> = outward.filter(is_definition).map(heading).collect();
            owner.reverse();
            doctests.push(Doctest { file: self, owner, examples, bytes });
        }
        doctests
    }

    /// Each docstring, and each run of lines of a doc comment.
    fn doc_comments(&self) -> Vec<Range<usize>> {
        let mut docs: Vec<Range<usize>> = Vec::new();
        for comment in &self.tree.comments {
            let marker = |bytes: &Range<usize>| self.tree.slice(bytes.clone()).get(..3);
            match docs.last_mut() {
                Some(last)
                    if marker(last).is_some_and(|it| it == "///" || it == "//!")
                        && marker(last) == marker(comment)
                        && self.tree.slice(last.end..comment.start).trim().is_empty() =>
                {
                    last.end = comment.end;
                }
                _ => docs.push(comment.clone()),
            }
        }
        docs
    }
}

impl Doctest<'_> {
    pub(crate) fn line(&self) -> usize {
        self.file.tree.line_at(self.bytes.start)
    }

    /// Whether `new` has these examples, but for imports, renames and new arguments.
    pub(crate) fn is_followed_by(&self, new: &Self, changes: &dyn NameChanges) -> bool {
        let [old, new] = [self, new].map(|doctest| {
            let is_import = |line: &&&str| IMPORTS.iter().any(|start| line.starts_with(start));
            let lines = doctest.examples.iter().filter(|line| !is_import(line));
            let mut all: Vec<_> = lines.flat_map(|line| tokens(line)).collect();
            all.retain(|token| !token.trim().is_empty());
            all
        });
        let mut new = new.into_iter();
        // For each open bracket, whether its function takes more arguments now.
        let mut open = Vec::new();
        let mut previous = "";
        for token in old {
            let partner = match token {
                ")" if open.pop() == Some(true) => closing_bracket(&mut new),
                _ => new.next(),
            };
            let Some(partner) = partner else { return false };
            if partner != token && !changes.is_renamed(token, partner) {
                return false;
            }
            if token == "(" {
                open.push(changes.needs_more_arguments(previous));
            }
            previous = partner;
        }
        true
    }
}

/// Passes over the tokens before the bracket that closes the one which is open.
fn closing_bracket<'a>(tokens: &mut impl Iterator<Item = &'a str>) -> Option<&'a str> {
    let mut depth = 1;
    tokens.find(|token| {
        depth += i32::from(*token == "(") - i32::from(*token == ")");
        depth == 0
    })
}

/// `code_from` with the examples of `docs_from`, wherever both document the same thing with some.
pub(crate) fn graft_doctests(path: &Path, code_from: &[u8], docs_from: &[u8]) -> Option<Vec<u8>> {
    let language = Language::of(path)?;
    let parse = |bytes| {
        CodeFile::parse(String::new(), language, decode(bytes), false, &mut Reparser::default())
            .ok()
    };
    let (code, docs) = (parse(code_from)?, parse(docs_from)?);
    let mut wanted = HashMap::<_, Vec<_>>::new();
    for doctest in docs.doctests().into_iter().rev() {
        wanted.entry(doctest.owner).or_default().push(docs.tree.slice(doctest.bytes));
    }
    let mut edits = Vec::new();
    for doctest in code.doctests() {
        if let Some(text) = wanted.get_mut(&doctest.owner).and_then(Vec::pop) {
            edits.push((doctest.bytes, text.to_owned()));
        }
    }
    Some(edited(code.text(), edits).into_bytes())
}

/// A definition's name or, for an `impl`, all that stands before its body.
fn heading<'a>(definition: CodeNode<'a>) -> &'a str {
    let bytes = definition.bytes();
    let body = definition.child_at(Position::Body).map_or(bytes.end, |body| body.bytes().start);
    definition.name().unwrap_or_else(|| definition.tree.slice(bytes.start..body).trim())
}

/// Python's: from each `>>>` to the next blank line.
fn prompted_examples(docstring: &str) -> Vec<&str> {
    let mut is_inside = false;
    let mut examples = Vec::new();
    for line in docstring.trim_start_matches('r').trim_matches(['"', '\'']).lines().map(str::trim) {
        is_inside = line.starts_with(">>>") || is_inside && !line.is_empty();
        if is_inside {
            examples.push(line);
        }
    }
    examples
}

/// Rust's: each fenced block, with its fences, which may say `ignore` or `should_panic`.
fn fenced_examples(comment: &str) -> Vec<&str> {
    if !["///", "//!", "/**", "/*!"].iter().any(|marker| comment.starts_with(marker)) {
        return Vec::new();
    }
    let mut is_inside = false;
    let mut examples = Vec::new();
    for line in comment.lines().map(|line| line.trim().trim_start_matches(['/', '!', '*']).trim()) {
        let is_fence = line.starts_with("```");
        if is_fence || is_inside && !line.is_empty() {
            examples.push(line);
        }
        is_inside ^= is_fence;
    }
    examples
}
