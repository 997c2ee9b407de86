//! The names that a file takes from other modules.

use super::construct::Construct;
use super::file::CodeFile;
use super::node::CodeNode;

/// Numbers are indexes of nodes.
pub(crate) struct ImportedName {
    /// What the file calls it. Empty where a module's names are all imported.
    pub(crate) local: String,
    /// The words of the module's path, and then its name there.
    pub(crate) origin: Vec<String>,
    pub(super) statement: usize,
    pub(super) item: usize,
}

impl CodeFile {
    /// Those of the parts that belong to tests.
    pub(crate) fn imports(&self) -> &[ImportedName] {
        &self.imports
    }

    /// Those from the module at a path such as `../src/pay.js`.
    pub(super) fn imports_from(&self, module: &str) -> impl Iterator<Item = &ImportedName> {
        let stem = module.rsplit('/').next().and_then(|file| file.split('.').next());
        let is_from_module = move |word: &String| Some(word.as_str()) == stem;
        self.imports.iter().filter(move |import| import.origin.iter().any(is_from_module))
    }
}

pub(super) fn imported_names(region: CodeNode) -> Vec<ImportedName> {
    let mut names = Vec::new();
    let may_import = |node: &CodeNode| {
        matches!(node.construct(), Construct::Import | Construct::Assign | Construct::Container)
    };
    for statement in region.subtree().filter(may_import) {
        let items = (statement.profile().imported_items)(statement);
        let mut module = Vec::new();
        if !items.is_empty() {
            statement.visit(|node| {
                let is_item = items.binary_search_by_key(&node.index, |item| item.index).is_ok();
                if !is_item {
                    module.extend(words(node));
                }
                !is_item
            });
        }
        for item in items {
            let mut own: Vec<_> = item.subtree().flat_map(words).collect();
            let name = item.names().last().or(own.last().copied());
            let local = if item.text().ends_with('*') { "" } else { name.unwrap_or_default() };
            // In `a as b`, only `a` is known at the origin.
            if item.is(Construct::Pair) || item.text().contains(" as ") {
                own.pop();
            }
            names.push(ImportedName {
                local: local.to_owned(),
                origin: module.iter().copied().chain(own).map(str::to_owned).collect(),
                statement: statement.index,
                item: item.index,
            });
        }
    }
    names
}

/// A name, or the parts of a module's path in quotes, without the file's extension.
fn words<'a>(node: CodeNode<'a>) -> Vec<&'a str> {
    match node.construct() {
        Construct::Name => vec![node.text()],
        Construct::Text => {
            let parts = node.text().trim_matches(['"', '\'', '`']).split('/');
            parts
                .filter_map(|part| part.split('.').next())
                .filter(|stem| !stem.is_empty())
                .collect()
        }
        _ => Vec::new(),
    }
}
