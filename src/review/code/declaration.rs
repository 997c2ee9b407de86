//! A test, or something that tests read: a helper, a fixture, a constant or setup code.

use std::collections::HashSet;

use super::construct::{Construct, Position};
use super::file::CodeFile;
use super::node::CodeNode;
use super::tree::mix;

/// The most definitions that are followed from one test.
const MAX_REACH: usize = 200;
/// Stands for the part of a title that is known only at run time.
pub(super) const TITLE_GAP: char = '\0';

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Purpose {
    Test,
    /// Counts for the tests that name it.
    Helper,
    /// Counts for every test around it.
    Setup,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Skip {
    Never,
    Sometimes,
    Always,
}

/// How a language opens a test or a group of tests.
pub(super) struct Heading<'a> {
    pub(super) is_group: bool,
    pub(super) title: String,
    /// Annotations, tables and options.
    pub(super) extras: Vec<CodeNode<'a>>,
    pub(super) marks: Vec<&'a str>,
    pub(super) function: Option<CodeNode<'a>>,
}

impl<'a> Heading<'a> {
    /// For a test that is a function, or a group that is a container.
    pub(super) fn of_definition(node: CodeNode<'a>) -> Option<Self> {
        let extras = node.annotations();
        let exported = || {
            let target = node.child_at(Position::Name)?.text();
            node.profile().exported_names.captures(target).next()
        };
        Some(Self {
            is_group: node.is(Construct::Container),
            title: node.name().or_else(exported)?.to_owned(),
            marks: extras.iter().map(|annotation| annotation.text()).collect(),
            extras,
            function: Some(node),
        })
    }
}

/// Numbers are indexes of nodes.
pub(super) struct Declaration {
    pub(super) purpose: Purpose,
    /// Empty for a statement.
    pub(super) name: String,
    /// The titles of the groups around it, outermost first.
    pub(super) groups: Vec<String>,
    /// The innermost group, or the root.
    pub(super) scope: usize,
    pub(super) node: usize,
    pub(super) extras: Vec<usize>,
    /// What runs: a function, or the value of a constant.
    pub(super) code: Option<usize>,
    /// Its own and those of its groups.
    pub(super) marks: Vec<String>,
    /// What its marks and those of its neighbours say.
    pub(super) skip: Skip,
    /// A later test of the same name replaces it.
    pub(super) is_shadowed: bool,
}

/// Finds the helpers that a file takes from other files.
pub(crate) trait Helpers<'a> {
    /// `qualifier` is the name before the dot, as in `helpers.check`.
    fn find(&self, from: &'a CodeFile, qualifier: Option<&str>, name: &str)
    -> Option<Declared<'a>>;
}

/// A declaration with the file that holds it.
#[derive(Clone, Copy)]
pub(crate) struct Declared<'a> {
    pub(crate) file: &'a CodeFile,
    /// Its place among the file's declarations.
    pub(crate) index: usize,
    pub(super) record: &'a Declaration,
}

impl PartialEq for Declared<'_> {
    fn eq(&self, other: &Self) -> bool {
        std::ptr::eq(self.record, other.record)
    }
}

impl Eq for Declared<'_> {}

impl std::hash::Hash for Declared<'_> {
    fn hash<H: std::hash::Hasher>(&self, state: &mut H) {
        std::ptr::hash(self.record, state);
    }
}

impl<'a> Declared<'a> {
    pub(crate) fn purpose(self) -> Purpose {
        self.record.purpose
    }

    pub(crate) fn name(self) -> &'a str {
        &self.record.name
    }

    pub(crate) fn groups(self) -> &'a [String] {
        &self.record.groups
    }

    pub(crate) fn marks(self) -> &'a [String] {
        &self.record.marks
    }

    pub(crate) fn is_shadowed(self) -> bool {
        self.record.is_shadowed
    }

    /// Its groups and its name, for people.
    pub(crate) fn title(self) -> String {
        self.title_pieces(" > ").join("…")
    }

    /// Its groups and its name, cut wherever a part is known only at run time.
    pub(crate) fn title_pieces(self, separator: &str) -> Vec<String> {
        let parts: Vec<_> = self.groups().iter().map(String::as_str).chain([self.name()]).collect();
        parts.join(separator).split(TITLE_GAP).map(str::to_owned).collect()
    }

    pub(crate) fn line(self) -> usize {
        self.node().child_at(Position::Name).unwrap_or(self.node()).line()
    }

    pub(crate) fn text(self) -> &'a str {
        self.file.tree.slice(self.node().extent())
    }

    pub(super) fn node(self) -> CodeNode<'a> {
        self.file.tree.node(self.record.node)
    }

    pub(super) fn code(self) -> Option<CodeNode<'a>> {
        self.record.code.map(|index| self.file.tree.node(index))
    }

    pub(super) fn extras(self) -> impl Iterator<Item = CodeNode<'a>> {
        self.record.extras.iter().map(move |&index| self.file.tree.node(index))
    }

    pub(crate) fn is_function(self) -> bool {
        self.code().is_some_and(CodeNode::is_callable)
    }

    /// All of it but its name or title.
    pub(super) fn parts(self) -> Vec<CodeNode<'a>> {
        let mut parts: Vec<_> = self.extras().collect();
        match self.code() {
            Some(code) if code.is_callable() || code.is(Construct::Container) => {
                let is_title = |part: &CodeNode| {
                    part.position() == Position::Name || part.is(Construct::Modifiers)
                };
                parts.extend(code.children().filter(|part| !is_title(part)));
            }
            code => parts.extend(code),
        }
        parts
    }

    /// Equal for two that differ only in their titles, comments and layout.
    pub(crate) fn fingerprint(self) -> u64 {
        self.parts().into_iter().map(CodeNode::fingerprint).fold(0, mix)
    }

    /// Equal for two that also differ in the names that they use.
    pub(crate) fn shape(self) -> u64 {
        self.parts().into_iter().map(CodeNode::shape).fold(0, mix)
    }

    /// Every name in it, in order.
    pub(crate) fn names(self) -> impl Iterator<Item = &'a str> {
        self.parts().into_iter().flat_map(CodeNode::names)
    }

    /// The names of its parameters and variables.
    pub(crate) fn local_names(self) -> HashSet<&'a str> {
        let binds = |node: &CodeNode| {
            node.position() == Position::Parameters
                || node.position() == Position::Name
                    && node.parent().is_some_and(|parent| {
                        matches!(parent.construct(), Construct::Assign | Construct::Loop)
                    })
        };
        let nodes = self.parts().into_iter().flat_map(CodeNode::subtree);
        nodes.filter(binds).flat_map(CodeNode::names).collect()
    }

    /// Whether a loop, a condition or a function decides if the test comes to exist.
    pub(crate) fn is_generated(self) -> bool {
        self.node().ancestors().any(|ancestor| match ancestor.construct() {
            Construct::If | Construct::Loop | Construct::Function | Construct::Try => true,
            Construct::Lambda => {
                let call = ancestor.parent().and_then(CodeNode::parent);
                call.and_then(ancestor.profile().heading).is_none()
            }
            _ => false,
        })
    }

    pub(crate) fn skip(self) -> Skip {
        let Some(code) = self.code() else { return Skip::Always };
        let mut skip = self.record.skip;
        let assumptions = &code.profile().assumptions;
        if self.node().ancestors().any(|outer| outer.is(Construct::If))
            || assumptions.is_used() && code.call_paths().any(|path| assumptions.matches(&path))
        {
            skip = skip.max(Skip::Sometimes);
        }
        for call in code.all(Construct::Call).filter(|call| call.is_skip_call()) {
            let mut around = call.ancestors().take_while(|ancestor| *ancestor != code);
            let is_partial = around.any(|ancestor| {
                use Construct::{Arm, Catch, If, Lambda};
                matches!(ancestor.construct(), If | Arm | Catch | Lambda)
            });
            skip = skip.max(if is_partial { Skip::Sometimes } else { Skip::Always });
        }
        skip
    }

    /// The setup code that runs for it.
    pub(crate) fn setups(self) -> impl Iterator<Item = Self> {
        let surrounds =
            move |setup: &Self| self.file.tree.node(setup.record.scope).contains(self.node());
        self.file.setups().filter(surrounds)
    }

    /// Itself, its setup code, and the definitions that those name, directly or not.
    pub(crate) fn reach(self, helpers: &dyn Helpers<'a>) -> Vec<Self> {
        let mut reached: Vec<_> = [self].into_iter().chain(self.setups()).take(MAX_REACH).collect();
        let mut seen: HashSet<_> = reached.iter().copied().collect();
        let mut next = 0;
        while let Some(&user) = reached.get(next).filter(|_| reached.len() < MAX_REACH) {
            let mut asked = HashSet::new();
            for name in user.parts().into_iter().flat_map(|part| part.all(Construct::Name)) {
                let member = name.parent().filter(|parent| !parent.is(Construct::Arguments));
                let qualifier = match member.map(CodeNode::chain).unwrap_or_default()[..] {
                    [root, last] if last.name == name.text() => Some(root.name),
                    _ => None,
                };
                if asked.insert((qualifier, name.text())) {
                    let near = user.file.definition(name.text(), name);
                    let found = near.or_else(|| helpers.find(user.file, qualifier, name.text()));
                    reached.extend(found.filter(|found| seen.insert(*found)));
                }
            }
            next += 1;
        }
        reached
    }
}

impl CodeNode<'_> {
    pub(super) fn is_skip_call(self) -> bool {
        self.is(Construct::Call) && self.profile().skip_calls.matches(&self.call_path())
    }
}
