//! One node of a tree, and the ways to its neighbours.

use std::iter::successors;
use std::ops::Range;

use super::construct::{Construct, Position};
use super::profile::Profile;
use super::tree::{CodeTree, NodeRecord};

#[derive(Clone, Copy)]
pub(super) struct CodeNode<'a> {
    pub(super) tree: &'a CodeTree,
    pub(super) index: usize,
}

impl PartialEq for CodeNode<'_> {
    fn eq(&self, other: &Self) -> bool {
        self.index == other.index && std::ptr::eq(self.tree, other.tree)
    }
}

/// The parts of an `if` or a ternary.
pub(super) struct Choice<'a> {
    pub(super) condition: CodeNode<'a>,
    pub(super) consequence: CodeNode<'a>,
    pub(super) alternative: Option<CodeNode<'a>>,
}

impl<'a> CodeNode<'a> {
    fn record(self) -> &'a NodeRecord {
        &self.tree.nodes[self.index]
    }

    pub(super) fn profile(self) -> &'static Profile {
        self.tree.language.profile()
    }

    pub(super) fn construct(self) -> Construct {
        self.record().construct
    }

    pub(super) fn is(self, construct: Construct) -> bool {
        self.construct() == construct
    }

    pub(super) fn is_callable(self) -> bool {
        matches!(self.construct(), Construct::Function | Construct::Lambda)
    }

    pub(super) fn position(self) -> Position {
        self.record().position
    }

    /// The grammar's own name for it, which only `languages` should read.
    pub(super) fn kind(self) -> &'static str {
        self.record().kind(self.tree.language)
    }

    pub(super) fn bytes(self) -> Range<usize> {
        self.record().bytes()
    }

    pub(super) fn text(self) -> &'a str {
        self.tree.slice(self.bytes())
    }

    pub(super) fn line(self) -> usize {
        self.tree.line_at(self.bytes().start)
    }

    pub(super) fn fingerprint(self) -> u64 {
        self.record().fingerprint
    }

    pub(super) fn shape(self) -> u64 {
        self.record().shape
    }

    /// The indexes of itself and its descendants.
    pub(super) fn indexes(self) -> Range<usize> {
        self.index..self.record().end()
    }

    pub(super) fn size(self) -> usize {
        self.indexes().len()
    }

    pub(super) fn contains(self, other: Self) -> bool {
        self.indexes().contains(&other.index)
    }

    pub(super) fn parent(self) -> Option<Self> {
        (self.index > 0).then(|| self.tree.node(self.record().parent()))
    }

    pub(super) fn ancestors(self) -> impl Iterator<Item = Self> {
        successors(self.parent(), |node| node.parent())
    }

    pub(super) fn previous_sibling(self) -> Option<Self> {
        self.record().previous_sibling().map(|index| self.tree.node(index))
    }

    pub(super) fn children(self) -> impl Iterator<Item = Self> {
        let within = move |index| self.indexes().contains(&index).then(|| self.tree.node(index));
        successors(within(self.index + 1), move |child| within(child.indexes().end))
    }

    pub(super) fn first_child(self) -> Option<Self> {
        self.children().next()
    }

    pub(super) fn only_child(self) -> Option<Self> {
        self.first_child().filter(|child| child.size() + 1 == self.size())
    }

    pub(super) fn child_at(self, position: Position) -> Option<Self> {
        self.children().find(|child| child.position() == position)
    }

    /// Itself and its descendants, in the order of the text.
    pub(super) fn subtree(self) -> impl Iterator<Item = Self> {
        self.indexes().map(move |index| self.tree.node(index))
    }

    pub(super) fn all(self, construct: Construct) -> impl Iterator<Item = Self> {
        self.subtree().filter(move |node| node.is(construct))
    }

    /// Walks the subtree, and leaves out the descendants of a node for which `enter` says no.
    pub(super) fn visit(self, mut enter: impl FnMut(Self) -> bool) {
        let mut index = self.index;
        while self.indexes().contains(&index) {
            let node = self.tree.node(index);
            index = if enter(node) { index + 1 } else { node.indexes().end };
        }
    }

    pub(super) fn names(self) -> impl Iterator<Item = &'a str> {
        self.all(Construct::Name).map(Self::text)
    }

    /// The name that it defines or assigns, if that is a plain name.
    pub(super) fn name(self) -> Option<&'a str> {
        let name = self.child_at(Position::Name)?.peeled();
        name.is(Construct::Name).then(|| name.text())
    }

    /// What it wraps, if it adds no meaning of its own.
    pub(super) fn inner(self) -> Option<Self> {
        match self.construct() {
            Construct::Wrapper | Construct::Await | Construct::Propagate => self.first_child(),
            Construct::Brackets => self.only_child(),
            _ => None,
        }
    }

    /// Without brackets, `await`, references and casts.
    pub(super) fn peeled(self) -> Self {
        successors(Some(self), |node| node.inner()).last().unwrap_or(self)
    }

    /// A string that stands alone in a block.
    pub(super) fn is_docstring(self) -> bool {
        self.is(Construct::Brackets)
            && self.only_child().is_some_and(|child| child.is(Construct::Text))
            && self.parent().is_some_and(|parent| parent.is(Construct::Block))
    }

    /// Those before it and those among its modifiers, in the order of the text.
    pub(super) fn annotations(self) -> Vec<Self> {
        let before = successors(self.previous_sibling(), |node| node.previous_sibling());
        let mut found: Vec<_> = before.take_while(|node| node.is(Construct::Annotation)).collect();
        found.reverse();
        if let Some(modifiers) = self.first_child().filter(|child| child.is(Construct::Modifiers)) {
            found.extend(modifiers.children().filter(|node| node.is(Construct::Annotation)));
        }
        // Rust's grammar puts those of a match arm inside it.
        if self.is(Construct::Arm) {
            found.extend(self.children().take_while(|node| node.is(Construct::Annotation)));
        }
        found
    }

    /// Its bytes with the annotations before it.
    pub(super) fn extent(self) -> Range<usize> {
        let Range { start, end } = self.bytes();
        self.annotations().first().map_or(start, |first| first.bytes().start.min(start))..end
    }

    /// Its extent with its doc comments, which do not compile without it.
    pub(super) fn documented_extent(self) -> Range<usize> {
        let (tree, mut extent) = (self.tree, self.extent());
        let earlier = tree.comments.partition_point(|comment| comment.start < extent.start);
        for comment in tree.comments[..earlier].iter().rev() {
            let is_doc =
                ["///", "/**"].iter().any(|start| tree.slice(comment.clone()).starts_with(start));
            if !tree.slice(comment.end..extent.start).trim().is_empty() || !is_doc {
                break;
            }
            extent.start = comment.start;
        }
        extent
    }

    /// The operator of a unary or a binary expression.
    pub(super) fn operator(self) -> &'a str {
        let mut operands = self.children().map(Self::bytes);
        let between = match (operands.next(), operands.next()) {
            (Some(left), Some(right)) => left.end..right.start,
            (Some(only), None) => self.bytes().start..only.start,
            _ => 0..0,
        };
        // A comment may stand on either side of it.
        let (comments, mut start) = (&self.tree.comments, between.start);
        let later = &comments[comments.partition_point(|comment| comment.start < start)..];
        let trimmed = |bytes| self.tree.slice(bytes).trim_matches([' ', '\t', '\n', '\\']);
        for comment in later.iter().take_while(|comment| comment.start < between.end) {
            match trimmed(start..comment.start) {
                "" => start = comment.end,
                operator => return operator,
            }
        }
        trimmed(start..between.end)
    }

    /// Its first and its last child, if they differ.
    pub(super) fn sides(self) -> Option<(Self, Self)> {
        let mut children = self.children();
        Some((children.next()?, children.last()?))
    }

    pub(super) fn choice(self) -> Option<Choice<'a>> {
        if !self.is(Construct::If) {
            return None;
        }
        if let Some(condition) = self.child_at(Position::Condition) {
            let consequence = self.child_at(Position::Body)?;
            let alternative = self.child_at(Position::Alternative);
            return Some(Choice { condition, consequence, alternative });
        }
        // A ternary whose parts have no names reads `a if condition else b`.
        let mut parts = self.children();
        let (consequence, condition) = (parts.next()?, parts.next()?);
        Some(Choice { condition, consequence, alternative: parts.next() })
    }

    /// The last statement of a block, or itself.
    pub(super) fn last_statement(self) -> Self {
        let last = |node: &Self| node.is(Construct::Block).then(|| node.children().last())?;
        successors(Some(self.peeled()), |node| last(node).map(Self::peeled)).last().unwrap_or(self)
    }

    /// The function that it stands for: itself, or the lambda that it assigns.
    pub(super) fn as_function(self) -> Option<Self> {
        match self.construct() {
            Construct::Function => Some(self),
            Construct::Assign => {
                Some(self.child_at(Position::Value)?.peeled()).filter(|value| value.is_callable())
            }
            _ => None,
        }
    }
}
