//! The parser's tree as a flat list of neutral nodes, parents first, so that a subtree is a range
//! and no walk needs recursion.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::ops::{Range, RangeInclusive};
use std::sync::OnceLock;

use super::Language;
use super::construct::{Construct, Position};
use super::literal::Literal;
use super::node::CodeNode;
use super::reparser::Reparser;

pub(crate) const MAX_CODE_BYTES: usize = 1 << 20;
/// Keeps every walk towards the root short.
const MAX_DEPTH: usize = 500;
/// How many macros within macros are parsed again. Each level parses the same bytes once more.
const MAX_MACRO_DEPTH: usize = 3;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum CodeFault {
    TooLarge,
    TooDeep,
    NotCode,
    /// The language runs a part of what the grammar takes for a comment.
    HiddenCode,
}

pub(super) struct CodeTree {
    pub(super) language: Language,
    pub(super) text: String,
    pub(super) nodes: Vec<NodeRecord>,
    pub(super) comments: Vec<Range<usize>>,
    /// What the parser skipped or had to make up.
    pub(super) errors: Vec<Range<usize>>,
    line_starts: Vec<usize>,
}

/// A minified file has a node for every two bytes, so offsets and indexes take 32 bits.
pub(super) struct NodeRecord {
    pub(super) construct: Construct,
    pub(super) position: Position,
    /// The grammar's number for its kind.
    kind: u16,
    bytes: Range<u32>,
    parent: u32,
    /// 0 if it has none, since the root is no node's sibling.
    previous_sibling: u32,
    /// The index after its last descendant.
    end: u32,
    /// Equal for code that differs only in comments, layout, brackets and the spelling of literals.
    pub(super) fingerprint: u64,
    /// Like `fingerprint`, and blind to names.
    pub(super) shape: u64,
}

impl CodeTree {
    pub(super) fn parse(
        language: Language,
        text: String,
        parser: &mut Reparser,
    ) -> Result<Self, CodeFault> {
        if text.len() > MAX_CODE_BYTES {
            return Err(CodeFault::TooLarge);
        }
        if language.profile().hidden_code.matches(&text) {
            return Err(CodeFault::HiddenCode);
        }
        let parsed = parser.parse(language, &text).ok_or(CodeFault::NotCode)?;
        let after_breaks = memchr::memchr_iter(b'\n', text.as_bytes()).map(|at| at + 1);
        let line_starts = [0].into_iter().chain(after_breaks).collect();
        let (nodes, comments, errors) = Default::default();
        let tree = Self { language, text, nodes, comments, errors, line_starts };
        let mut lowering = Lowering { tree, parser, open: Vec::new() };
        lowering.add_subtree(parsed.root_node(), 0, 0)?;

        let mut tree = lowering.tree;
        tree.nodes.shrink_to_fit();
        let skipped: usize = tree.errors.iter().map(Range::len).sum();
        if tree.nodes.is_empty() || skipped > tree.text.len() / 3 {
            return Err(CodeFault::NotCode);
        }
        Ok(tree)
    }

    /// About how many bytes it takes.
    pub(super) fn memory(&self) -> usize {
        self.text.capacity()
            + size_of_val(&self.nodes[..])
            + 2 * (size_of_val(&self.comments[..]) + size_of_val(&self.line_starts[..]))
    }

    pub(super) fn root(&self) -> CodeNode<'_> {
        self.node(0)
    }

    pub(super) fn node(&self, index: usize) -> CodeNode<'_> {
        CodeNode { tree: self, index }
    }

    pub(super) fn slice(&self, bytes: Range<usize>) -> &str {
        self.text.get(bytes).unwrap_or_default()
    }

    /// Counted from 1.
    pub(super) fn line_at(&self, offset: usize) -> usize {
        self.line_starts.partition_point(|&start| start <= offset)
    }

    /// `bytes` with the rest of their first and their last line, trimmed.
    pub(super) fn whole_lines(&self, bytes: Range<usize>) -> &str {
        self.slice(self.bytes_of(self.line_at(bytes.start)..=self.line_at(bytes.end))).trim()
    }

    /// The lines are counted from 1.
    pub(super) fn bytes_of(&self, lines: RangeInclusive<usize>) -> Range<usize> {
        let start_of = |index: usize| self.line_starts.get(index).map_or(self.text.len(), |at| *at);
        start_of(lines.start() - 1)..start_of(*lines.end())
    }
}

/// A grammar's numbers for kinds and fields, resolved once.
struct GrammarTable {
    kinds: Vec<(String, Construct)>,
    positions: Vec<Position>,
}

impl GrammarTable {
    fn of(language: Language) -> &'static Self {
        static TABLES: [OnceLock<GrammarTable>; Language::ALL.len()] =
            [const { OnceLock::new() }; Language::ALL.len()];
        TABLES[language as usize].get_or_init(|| {
            let grammar = language.grammar();
            let kind = |id| {
                let kind = grammar.node_kind_for_id(id).unwrap_or_default();
                let construct = language.profile().constructs.get(kind);
                (kind.to_owned(), construct.unwrap_or(Construct::Other))
            };
            let position = |id| Position::of_field(grammar.field_name_for_id(id).unwrap_or(""));
            Self {
                kinds: (0..=u16::MAX).take(grammar.node_kind_count()).map(kind).collect(),
                positions: (0..=u16::MAX).take(grammar.field_count() + 1).map(position).collect(),
            }
        })
    }

    fn kind(&self, id: u16) -> (&str, Construct) {
        match self.kinds.get(usize::from(id)) {
            Some((kind, construct)) => (kind, *construct),
            None => ("ERROR", Construct::Other),
        }
    }
}

struct Lowering<'p> {
    tree: CodeTree,
    parser: &'p mut Reparser,
    /// The nodes whose children are being added, each with its last child so far.
    open: Vec<(usize, Option<usize>)>,
}

impl Lowering<'_> {
    /// `shift` is where the text that `top` was parsed from begins in the file.
    fn add_subtree(
        &mut self,
        top: tree_sitter::Node,
        shift: usize,
        macro_depth: usize,
    ) -> Result<(), CodeFault> {
        let table = GrammarTable::of(self.tree.language);
        let mut cursor = top.walk();
        loop {
            let node = cursor.node();
            let bytes = node.start_byte() + shift..node.end_byte() + shift;
            let (kind, construct) = table.kind(node.kind_id());
            let is_new_error = self.tree.errors.last().is_none_or(|last| last.end <= bytes.start);
            if (node.is_error() || node.is_missing()) && is_new_error {
                self.tree.errors.push(bytes.clone());
            }
            match construct {
                _ if !node.is_named() => self.add_token(kind, node.kind_id()),
                Construct::Comment => self.tree.comments.push(bytes),
                Construct::Ignored => {}
                Construct::Tokens if self.add_macro_arguments(&bytes, macro_depth)? => {}
                _ => {
                    let field = cursor.field_id().map_or(0, |id| usize::from(id.get()));
                    let position = table.positions.get(field).copied().unwrap_or(Position::Other);
                    self.open_node(node.kind_id(), position, bytes)?;
                    if cursor.goto_first_child() {
                        continue;
                    }
                    self.close_node();
                }
            }
            while !cursor.goto_next_sibling() {
                if !cursor.goto_parent() {
                    return Ok(());
                }
                self.close_node();
            }
        }
    }

    /// Keywords and operators get no node, and count in their parent's fingerprint.
    fn add_token(&mut self, kind: &str, id: u16) {
        if let Some(&(parent, _)) = self.open.last()
            && !matches!(kind, "," | ";" | "(" | ")")
        {
            self.tree.nodes[parent].absorb(id.into(), id.into());
        }
    }

    /// Whether the tokens parsed as arguments, which then stand in their place.
    fn add_macro_arguments(
        &mut self,
        bytes: &Range<usize>,
        macro_depth: usize,
    ) -> Result<bool, CodeFault> {
        let language = self.tree.language;
        let parent = self.open.last().map(|&(parent, _)| self.tree.nodes[parent].construct);
        if parent == Some(Construct::Call)
            && macro_depth < MAX_MACRO_DEPTH
            && let Some(as_call) = language.profile().tokens_as_call
            && let Some(call) = as_call(self.tree.slice(bytes.clone()))
            && let Some(parsed) = self.parser.parse_snippet(language, call)
            && let Some(list) = parsed.root_node().descendant_for_byte_range(1, bytes.len() + 1)
        {
            self.add_subtree(list, bytes.start.saturating_sub(1), macro_depth + 1)?;
            return Ok(true);
        }
        Ok(false)
    }

    fn open_node(
        &mut self,
        kind: u16,
        position: Position,
        bytes: Range<usize>,
    ) -> Result<(), CodeFault> {
        if self.open.len() >= MAX_DEPTH {
            return Err(CodeFault::TooDeep);
        }
        let (index, parent) = (self.tree.nodes.len(), self.open.last());
        let (name, construct) = GrammarTable::of(self.tree.language).kind(kind);
        let seed = name.bytes().fold(0, |hash, byte| mix(hash, byte.into()));
        self.tree.nodes.push(NodeRecord {
            construct,
            position,
            kind,
            bytes: bytes.start as u32..bytes.end as u32,
            parent: parent.map_or(0, |&(parent, _)| parent as u32),
            previous_sibling: parent.and_then(|&(_, last_child)| last_child).unwrap_or(0) as u32,
            end: index as u32 + 1,
            fingerprint: seed,
            shape: seed,
        });
        self.open.push((index, None));
        Ok(())
    }

    fn close_node(&mut self) {
        let Some((index, _)) = self.open.pop() else { return };
        self.tree.nodes[index].end = self.tree.nodes.len() as u32;
        let node = self.tree.node(index);
        if node.is_docstring() {
            self.tree.comments.push(node.bytes());
            return self.tree.nodes.truncate(index);
        }
        let (fingerprint, shape) = fingerprints(node);
        let record = &mut self.tree.nodes[index];
        (record.fingerprint, record.shape) = (fingerprint, shape);
        if let Some((parent, last_child)) = self.open.last_mut() {
            *last_child = Some(index);
            self.tree.nodes[*parent].absorb(fingerprint, shape);
        }
    }
}

impl NodeRecord {
    pub(super) fn kind(&self, language: Language) -> &'static str {
        GrammarTable::of(language).kind(self.kind).0
    }

    pub(super) fn bytes(&self) -> Range<usize> {
        self.bytes.start as usize..self.bytes.end as usize
    }

    pub(super) fn parent(&self) -> usize {
        self.parent as usize
    }

    pub(super) fn previous_sibling(&self) -> Option<usize> {
        (self.previous_sibling != 0).then_some(self.previous_sibling as usize)
    }

    pub(super) fn end(&self) -> usize {
        self.end as usize
    }

    fn absorb(&mut self, fingerprint: u64, shape: u64) {
        self.fingerprint = mix(self.fingerprint, fingerprint);
        self.shape = mix(self.shape, shape);
    }
}

/// The fingerprint and the shape of a node that has absorbed its children.
fn fingerprints(node: CodeNode) -> (u64, u64) {
    let both = |hash| (hash, hash);
    match node.construct() {
        Construct::Name => (hash_of(node.text()), 0),
        Construct::Text | Construct::Number => both(hash_of(Literal::of_token(node))),
        Construct::JoinedText if let Some(text) = Literal::of(node) => both(hash_of(text)),
        Construct::Brackets if let Some(inner) = node.only_child() => {
            (inner.fingerprint(), inner.shape())
        }
        Construct::Other | Construct::Type if node.size() == 1 => {
            both(node.text().split_whitespace().fold(0, |hash, word| mix(hash, hash_of(word))))
        }
        _ => (node.fingerprint(), node.shape()),
    }
}

fn hash_of(value: impl Hash) -> u64 {
    let mut hasher = DefaultHasher::new();
    value.hash(&mut hasher);
    hasher.finish()
}

/// One step of a hash that depends on order.
pub(super) fn mix(hash: u64, value: u64) -> u64 {
    (hash.rotate_left(23) ^ value).wrapping_add(1).wrapping_mul(0x9e37_79b9_7f4a_7c15)
}
