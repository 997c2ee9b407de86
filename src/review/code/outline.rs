//! Finds a file's tests, and then the helpers and the setup code between them.

use std::collections::{HashMap, HashSet};

use super::construct::{Construct, Position};
use super::declaration::{Declaration, Heading, Purpose, Skip};
use super::node::CodeNode;
use super::tree::CodeTree;

/// The declarations in `regions`, the parts of the file that belong to tests.
pub(super) fn declarations(tree: &CodeTree, regions: &[CodeNode]) -> Vec<Declaration> {
    let mut headings = HashMap::new();
    let mut holds_tests = HashSet::new();
    for region in regions {
        region.visit(|node| {
            let Some(heading) = (node.profile().heading)(node) else { return true };
            let is_group = heading.is_group;
            if !is_group {
                for ancestor in node.ancestors() {
                    if !holds_tests.insert(ancestor.index) {
                        break;
                    }
                }
            }
            headings.insert(node.index, heading);
            is_group
        });
    }
    let mut outliner = Outliner { headings, holds_tests, found: Vec::new() };
    for region in regions {
        region.visit(|node| outliner.enter(node));
    }
    let mut found = outliner.found;
    mark_skips(tree, &mut found);
    if tree.language.profile().redefines_tests {
        mark_shadowed(tree, &mut found);
    }
    found
}

struct Outliner<'a> {
    headings: HashMap<usize, Heading<'a>>,
    holds_tests: HashSet<usize>,
    found: Vec<Declaration>,
}

impl<'a> Outliner<'a> {
    /// Records `node` if it declares something, and says whether more may be declared inside it.
    fn enter(&mut self, node: CodeNode<'a>) -> bool {
        if let Some(test) = self.headings.get(&node.index).filter(|heading| !heading.is_group) {
            self.found.push(self.declaration(Purpose::Test, node, test));
            return false;
        }
        if self.holds_tests.contains(&node.index) {
            return true;
        }
        let is_statement = node.parent().is_some_and(|parent| parent.is(Construct::Block));
        match node.construct() {
            Construct::Block | Construct::Preamble | Construct::Brackets => return true,
            Construct::Import | Construct::Annotation => {}
            Construct::Assign if !(node.profile().imported_items)(node).is_empty() => {}
            Construct::Function | Construct::Container | Construct::Field | Construct::Assign => {
                self.add_definition(node);
                return node.is(Construct::Container);
            }
            Construct::Call => self.add_statement(node),
            _ if is_statement => self.add_statement(node),
            _ => {}
        }
        false
    }

    fn add_definition(&mut self, node: CodeNode<'a>) {
        let Some(mut heading) = Heading::of_definition(node) else {
            return self.add_statement(node);
        };
        if node.is(Construct::Assign) {
            heading.function = node.child_at(Position::Value).map(CodeNode::peeled);
        }
        let setup = &node.profile().setup;
        let is_setup =
            setup.matches(&heading.title) || heading.marks.iter().any(|mark| setup.matches(mark));
        let purpose = if is_setup { Purpose::Setup } else { Purpose::Helper };
        self.found.push(self.declaration(purpose, node, &heading));
    }

    fn add_statement(&mut self, node: CodeNode<'a>) {
        let (title, extras, marks) = Default::default();
        let heading = Heading { is_group: false, title, extras, marks, function: Some(node) };
        // A container without a name, such as an `impl`, counts only through its functions.
        if !node.is(Construct::Container) {
            self.found.push(self.declaration(Purpose::Setup, node, &heading));
        }
    }

    fn declaration(&self, purpose: Purpose, node: CodeNode, heading: &Heading) -> Declaration {
        let group_at = |node: CodeNode| Some((node.index, self.headings.get(&node.index)?));
        let mut groups: Vec<_> = node.ancestors().filter_map(group_at).collect();
        groups.reverse();
        let headings = groups.iter().map(|(_, group)| *group).chain([heading]);
        Declaration {
            purpose,
            name: heading.title.clone(),
            groups: groups.iter().map(|(_, group)| group.title.clone()).collect(),
            scope: groups.last().map_or(0, |(index, _)| *index),
            node: node.index,
            extras: heading.extras.iter().map(|extra| extra.index).collect(),
            code: heading.function.map(|function| function.index),
            marks: headings.flat_map(|heading| &heading.marks).map(|mark| brief(mark)).collect(),
            skip: Skip::Never,
            is_shadowed: false,
        }
    }
}

/// The start of a mark. A table's rows, which may be many, say nothing about the whole test.
fn brief(mark: &str) -> String {
    mark.chars().take(120).collect()
}

fn mark_skips(tree: &CodeTree, declarations: &mut [Declaration]) {
    let profile = tree.language.profile();
    let is_focused =
        |test: &Declaration| test.marks.iter().any(|mark| profile.focus_marks.matches(mark));
    let is_test = |declaration: &Declaration| declaration.purpose == Purpose::Test;
    if !declarations.iter().any(is_test) {
        return;
    }
    let has_focus = declarations.iter().filter(|test| is_test(test)).any(is_focused);
    let file_is_conditional = profile.file_conditions.matches(&tree.text);
    let withdrawn: HashSet<_> = profile.withdrawn_names.captures(&tree.text).collect();
    for test in declarations.iter_mut().filter(|test| is_test(test)) {
        let marks = || test.marks.iter();
        if marks().any(|mark| profile.skip_marks.matches(mark))
            || has_focus && !is_focused(test)
            || !withdrawn.is_empty() && withdrawn.contains(dotted_name(test).as_str())
        {
            test.skip = Skip::Always;
        } else if file_is_conditional
            // A withdrawn class may still pass its tests on to others.
            || test.groups.iter().any(|group| withdrawn.contains(group.as_str()))
            || marks().any(|mark| profile.conditional_marks.matches(mark))
        {
            test.skip = Skip::Sometimes;
        }
    }
}

fn dotted_name(test: &Declaration) -> String {
    [&test.groups[..], std::slice::from_ref(&test.name)].concat().join(".")
}

fn mark_shadowed(tree: &CodeTree, declarations: &mut [Declaration]) {
    let mut later = HashSet::new();
    for test in declarations.iter_mut().rev().filter(|test| test.purpose == Purpose::Test) {
        // Namesakes in the two arms of an `if` do not replace each other.
        let block = tree.node(test.node).ancestors().find(|node| node.is(Construct::Block));
        if !later.insert((block.map(|block| block.index), test.name.clone())) {
            (test.is_shadowed, test.skip) = (true, Skip::Always);
        }
    }
}
