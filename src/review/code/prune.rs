//! A test file without the parts that need names which do not exist yet.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};
use std::ops::Range;
use std::path::Path;

use super::Language;
use super::construct::{Construct, Position};
use super::declaration::{Declared, Purpose};
use super::file::{CodeFile, decode};
use super::graft::edited;
use super::import::ImportedName;
use super::node::CodeNode;
use super::profile::UnusedCode;
use super::reparser::Reparser;

#[derive(Debug, PartialEq, Eq)]
pub(crate) struct Pruned {
    pub(crate) bytes: Vec<u8>,
    /// The title of each test that was cut out, with the missing name that it needs.
    pub(crate) left_out: Vec<(String, String)>,
    /// Some runners fail a file that has none.
    pub(crate) tests_left: usize,
}

/// The names that compilers and interpreters call undefined in `output`, sorted.
pub(crate) fn missing_names(output: &str) -> Vec<String> {
    let mut names = BTreeSet::new();
    for language in Language::ALL {
        for found in language.profile().missing_names.captures(output) {
            // A module's file stands for the module, and a qualified name for its last part.
            let file = found.rsplit_once('/').and_then(|(_, file)| file.split('.').next());
            let name = file.or_else(|| found.rsplit(['.', ':']).next()).unwrap_or_default();
            names.extend((!name.is_empty()).then(|| name.to_owned()));
        }
    }
    names.into_iter().collect()
}

/// `None` if nothing in the file needs one of `names`, or the file cannot be edited safely.
pub(crate) fn without_names(
    path: &Path,
    bytes: &[u8],
    is_test_file: bool,
    names: &[String],
) -> Option<Pruned> {
    // The result is UTF-8, which a file that declares another encoding would misread.
    let text = decode(str::from_utf8(bytes).ok()?.as_bytes());
    let file = CodeFile::parse(
        String::new(),
        Language::of(path)?,
        text,
        is_test_file,
        &mut Reparser::default(),
    )
    .ok()?;
    let cuts = Cuts::of(&file, names);
    let mut edits = cuts.import_edits(&file);
    edits.extend(cuts.declarations.keys().map(|declared| cut(declared.node())));
    edits.extend(cuts.emptied_groups(&file).into_iter().map(cut));
    if edits.is_empty() {
        return None;
    }
    edits.extend(cuts.unused_marks(&file));
    let cause = |test: Declared| Some((test.title(), (*cuts.declarations.get(&test)?).to_owned()));
    let left_out: Vec<_> = file.tests().filter_map(cause).collect();
    let tests_left = file.tests().count() - left_out.len();
    Some(Pruned { bytes: edited(file.text(), edits).into_bytes(), left_out, tests_left })
}

/// What has to go.
struct Cuts<'a> {
    /// Each with the missing name that it needs.
    declarations: HashMap<Declared<'a>, &'a str>,
    /// Indexes of imported items.
    imports: HashSet<usize>,
}

impl<'a> Cuts<'a> {
    fn of(file: &'a CodeFile, missing: &'a [String]) -> Self {
        let mut cuts = Self { declarations: HashMap::new(), imports: HashSet::new() };
        let mut users = HashMap::<_, Vec<_>>::new();
        for declared in file.declarations() {
            for name in declared.names().collect::<HashSet<_>>() {
                users.entry(name).or_default().push(declared);
            }
        }
        // Each name that is gone, with the missing name that took it away.
        let mut gone: Vec<_> = missing.iter().map(|name| (name.as_str(), name.as_str())).collect();
        for import in &file.imports {
            if let Some(cause) = missing.iter().find(|name| import.origin.contains(name)) {
                cuts.imports.insert(import.item);
                gone.push((&import.local, cause));
            }
        }
        while let Some((name, cause)) = gone.pop() {
            let mut pending = users.remove(name).unwrap_or_default();
            while let Some(user) = pending.pop() {
                if cuts.declarations.insert(user, cause).is_some() {
                    continue;
                }
                match user.purpose() {
                    Purpose::Test => {}
                    Purpose::Helper => gone.push((user.name(), cause)),
                    Purpose::Setup => {
                        let scope = file.tree.node(user.record.scope);
                        pending.extend(file.tests().filter(|test| scope.contains(test.node())));
                    }
                }
            }
        }
        cuts
    }

    /// The groups that are calls and keep no test. Some runners fail an empty one.
    fn emptied_groups(&self, file: &'a CodeFile) -> Vec<CodeNode<'a>> {
        let (dropped, kept): (Vec<_>, Vec<_>) =
            file.tests().partition(|test| self.declarations.contains_key(test));
        let in_use: HashSet<_> =
            kept.iter().flat_map(|test| test.node().ancestors()).map(|node| node.index).collect();
        let is_group =
            |node: &CodeNode| node.is(Construct::Call) && (node.profile().heading)(*node).is_some();
        let around = dropped.iter().flat_map(|test| test.node().ancestors());
        around.filter(|node| !in_use.contains(&node.index)).filter(is_group).collect()
    }

    /// Marks every import and helper that stays, since a trait's use does not show in the text.
    fn unused_marks(&self, file: &'a CodeFile) -> Vec<(Range<usize>, String)> {
        let UnusedCode::MarkWith(mark) = file.language().profile().unused_code else {
            return Vec::new();
        };
        let imports = file.imports.iter().filter(|import| !self.imports.contains(&import.item));
        let helpers = file.declarations().filter(|declared| {
            declared.purpose() == Purpose::Helper && !self.declarations.contains_key(declared)
        });
        let nodes =
            imports.map(|it| file.tree.node(it.statement)).chain(helpers.map(Declared::node));
        let starts: BTreeSet<_> = nodes.map(|node| node.bytes().start).collect();
        starts.into_iter().map(|start| (start..start, format!("{mark} "))).collect()
    }

    fn import_edits(&self, file: &CodeFile) -> Vec<(Range<usize>, String)> {
        let profile = file.language().profile();
        let mut statements = BTreeMap::<_, Vec<&ImportedName>>::new();
        for import in &file.imports {
            statements.entry(import.statement).or_default().push(import);
        }
        let (kept, dropped): (Vec<_>, Vec<_>) =
            file.declarations().partition(|declared| !self.declarations.contains_key(declared));
        let names_in = |declarations: Vec<Declared<'_>>| -> HashSet<String> {
            declarations
                .into_iter()
                .flat_map(|declared| declared.node().names())
                .map(str::to_owned)
                .collect()
        };
        let (still_used, once_used) = (names_in(kept), names_in(dropped));

        let mut edits = Vec::new();
        for (statement, imports) in statements {
            if imports.iter().all(|import| self.imports.contains(&import.item)) {
                edits.push(cut(file.tree.node(statement)));
                continue;
            }
            let last_kept = imports.iter().rfind(|import| !self.imports.contains(&import.item));
            for import in &imports {
                let item = file.tree.node(import.item);
                if self.imports.contains(&import.item) {
                    let is_trailing = last_kept.is_some_and(|kept| kept.item < import.item);
                    edits.push((with_comma(item, is_trailing), String::new()));
                } else if let UnusedCode::ImportAs(blank) = profile.unused_code
                    && once_used.contains(&import.local)
                    && !still_used.contains(&import.local)
                {
                    let start = item.bytes().start;
                    let name = item.child_at(Position::Name).map_or(start..start, CodeNode::bytes);
                    edits.push((name, format!("{blank} ")));
                }
            }
        }
        edits
    }
}

/// The edit that takes out a definition or a statement.
fn cut(node: CodeNode) -> (Range<usize>, String) {
    let is_peer = |other: &CodeNode| other.construct() == node.construct() && *other != node;
    // One of several in `const a = 1, b = 2`.
    if let Some(list) = node.parent().filter(|parent| parent.is(Construct::Preamble))
        && let Some(last_peer) = list.children().filter(is_peer).last()
    {
        return (with_comma(node, last_peer.index < node.index), String::new());
    }
    let is_holder =
        |outer: &CodeNode| matches!(outer.construct(), Construct::Brackets | Construct::Preamble);
    let statement = node.ancestors().take_while(is_holder).last().unwrap_or(node);
    (statement.documented_extent(), node.profile().empty_statement.to_owned())
}

/// An item of a list with the comma after it, or before it if no item that stays follows.
fn with_comma(item: CodeNode, is_trailing: bool) -> Range<usize> {
    let (Range { start, end }, text) = (item.bytes(), &item.tree.text);
    let (before, after) = (text[..start].trim_end(), text[end..].trim_start());
    match (before.strip_suffix(','), after.strip_prefix(',')) {
        (Some(before), _) if is_trailing => before.len()..end,
        (_, Some(after)) => start..text.len() - after.len(),
        _ => start..end,
    }
}
