//! One version of one source file.

use std::collections::{HashMap, HashSet};
use std::ops::RangeInclusive;

use super::Language;
use super::construct::{Construct, Position};
use super::declaration::{Declaration, Declared, Purpose};
use super::import::{ImportedName, imported_names};
use super::node::CodeNode;
use super::outline::declarations;
use super::reparser::Reparser;
use super::tree::{CodeFault, CodeTree, mix};

/// The most namesakes among which the one in scope is sought.
const MAX_NAMESAKES: usize = 64;

pub(crate) struct CodeFile {
    pub(crate) path: String,
    pub(super) tree: CodeTree,
    /// The nodes that belong to tests, in order: the root, or the test items in product code.
    test_regions: Vec<usize>,
    declarations: Vec<Declaration>,
    /// Indexes into `declarations`.
    definitions: HashMap<String, Vec<usize>>,
    setups: Vec<usize>,
    pub(super) imports: Vec<ImportedName>,
}

/// Bytes that are not text become U+FFFD. Line endings become `\n`, as they are no edit.
pub(crate) fn decode(bytes: &[u8]) -> String {
    encoding_rs::UTF_8.decode(bytes).0.replace("\r\n", "\n")
}

impl CodeFile {
    pub(crate) fn parse(
        path: String,
        language: Language,
        text: String,
        is_test_file: bool,
        parser: &mut Reparser,
    ) -> Result<Self, CodeFault> {
        let tree = CodeTree::parse(language, text, parser)?;
        let regions = if is_test_file { vec![tree.root()] } else { test_items(tree.root()) };
        let declarations = declarations(&tree, &regions);
        let (mut definitions, mut setups) = (HashMap::<_, Vec<_>>::new(), Vec::new());
        for (index, declaration) in declarations.iter().enumerate() {
            match declaration.purpose {
                Purpose::Test => {}
                Purpose::Helper => {
                    definitions.entry(declaration.name.clone()).or_default().push(index)
                }
                Purpose::Setup => setups.push(index),
            }
        }
        let imports = regions.iter().flat_map(|region| imported_names(*region)).collect();
        let test_regions = regions.iter().map(|region| region.index).collect();
        Ok(Self { path, tree, test_regions, declarations, definitions, setups, imports })
    }

    pub(crate) fn language(&self) -> Language {
        self.tree.language
    }

    /// The first and the last line of each part that the parser skipped or had to make up.
    pub(crate) fn error_spans(&self) -> impl Iterator<Item = RangeInclusive<usize>> {
        let line_at = |offset| self.tree.line_at(offset);
        self.tree.errors.iter().map(move |error| line_at(error.start)..=line_at(error.end))
    }

    /// About how many bytes it takes.
    pub(crate) fn memory(&self) -> usize {
        let texts = |texts: &[String]| texts.iter().map(|text| text.len() + 48).sum::<usize>();
        let declared = self.declarations.iter().map(|it| {
            2 * size_of::<Declaration>() + it.name.len() + texts(&it.groups) + texts(&it.marks)
        });
        let imported = self.imports.iter().map(|it| 2 * size_of_val(it) + texts(&it.origin));
        self.tree.memory() + declared.chain(imported).sum::<usize>()
    }

    pub(crate) fn text(&self) -> &str {
        &self.tree.text
    }

    pub(crate) fn declarations(&self) -> impl Iterator<Item = Declared<'_>> {
        (0..self.declarations.len()).map(|index| self.declared(index))
    }

    pub(crate) fn tests(&self) -> impl Iterator<Item = Declared<'_>> {
        self.declarations().filter(|declared| declared.purpose() == Purpose::Test)
    }

    pub(crate) fn setups(&self) -> impl Iterator<Item = Declared<'_>> {
        self.setups.iter().map(|&index| self.declared(index))
    }

    pub(crate) fn declared(&self, index: usize) -> Declared<'_> {
        Declared { file: self, index, record: &self.declarations[index] }
    }

    /// The helpers, fixtures and constants of that name.
    pub(crate) fn definitions(&self, name: &str) -> impl Iterator<Item = Declared<'_>> + use<'_> {
        let indexes = self.definitions.get(name).into_iter().flatten();
        indexes.take(MAX_NAMESAKES).map(|&index| self.declared(index))
    }

    /// The definition that `name` most likely means at `user`.
    pub(super) fn definition(&self, name: &str, user: CodeNode) -> Option<Declared<'_>> {
        self.definitions(name).max_by_key(|definition| {
            let scope = self.tree.node(definition.record.scope);
            (!definition.node().contains(user), scope.contains(user), scope.index)
        })
    }

    pub(super) fn test_regions(&self) -> impl Iterator<Item = CodeNode<'_>> {
        self.test_regions.iter().map(|&index| self.tree.node(index))
    }

    /// The lines that belong to tests, counted from 1.
    pub(crate) fn test_lines(&self) -> impl Iterator<Item = usize> {
        let line_at = |offset| self.tree.line_at(offset);
        self.test_regions().flat_map(move |it| line_at(it.extent().start)..=line_at(it.bytes().end))
    }

    /// Walks the code that does not belong to tests.
    pub(super) fn visit_product<'a>(&'a self, mut enter: impl FnMut(CodeNode<'a>) -> bool) {
        let annotations = self.test_regions().flat_map(CodeNode::annotations);
        let for_tests: HashSet<_> =
            self.test_regions().chain(annotations).map(|node| node.index).collect();
        self.tree.root().visit(|node| !for_tests.contains(&node.index) && enter(node));
    }

    /// `None` if nothing in the file belongs to tests.
    pub(crate) fn test_fingerprint(&self) -> Option<u64> {
        let nodes =
            self.test_regions().flat_map(|region| [region.annotations(), vec![region]].concat());
        nodes.map(CodeNode::fingerprint).reduce(mix)
    }

    /// `None` if the file has no product code.
    pub(crate) fn product_fingerprint(&self) -> Option<u64> {
        let mut fingerprint = None;
        self.visit_product(|node| {
            let next = self.test_regions.partition_point(|&region| region < node.index);
            let holds_tests =
                self.test_regions.get(next).is_some_and(|region| node.indexes().contains(region));
            // The same containers are entered whether or not they hold tests.
            let is_entered =
                holds_tests || matches!(node.construct(), Construct::Block | Construct::Container);
            if !is_entered {
                fingerprint = Some(mix(fingerprint.unwrap_or_default(), node.fingerprint()));
            }
            is_entered
        });
        fingerprint
    }

    /// The strings of product code, as they are spelled.
    pub(crate) fn product_texts(&self) -> HashSet<&str> {
        let mut texts = HashSet::new();
        self.visit_product(|node| {
            texts.extend(node.is(Construct::Text).then(|| node.text()));
            true
        });
        texts
    }

    pub(crate) fn product_text_bytes(&self) -> usize {
        let mut bytes = 0;
        self.visit_product(|node| {
            let is_text = node.is(Construct::Text);
            bytes += if is_text { node.bytes().len() } else { 0 };
            !is_text
        });
        bytes
    }

    /// The names that product code defines for others to use.
    pub(crate) fn product_names(&self) -> HashSet<&str> {
        let mut names = HashSet::new();
        self.visit_product(|node| {
            let target = node.is(Construct::Assign).then(|| node.child_at(Position::Name));
            match (node.construct(), target.flatten().map(CodeNode::peeled)) {
                (Construct::Function | Construct::Container | Construct::Field, _) => {
                    names.extend(node.name());
                }
                (Construct::Assign, Some(target)) if target.is(Construct::Member) => {
                    names.extend(target.names().last());
                }
                (Construct::Assign, _) if !node.ancestors().any(CodeNode::is_callable) => {
                    names.extend(node.name());
                }
                (Construct::Pair, _) if node.children().any(CodeNode::is_callable) => {
                    names.extend(node.names().next());
                }
                _ => {}
            }
            true
        });
        names
    }
}

/// The outermost items that exist only for tests.
fn test_items(root: CodeNode) -> Vec<CodeNode> {
    let marks = &root.profile().test_only_marks;
    let mut items = Vec::new();
    root.visit(|node| {
        if !marks.is_used() || node.is(Construct::Annotation) {
            return false;
        }
        if node.annotations().iter().any(|annotation| marks.matches(annotation.text())) {
            items.push(node);
            return false;
        }
        matches!(node.construct(), Construct::Block | Construct::Container)
    });
    items
}
