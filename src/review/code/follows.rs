//! Whether a test's edit only follows the code: its renames, its moves and its new parameters.
//!
//! The two versions are compared node by node. `fee(250)` may become `billing.charge(250, ctx)`, and
//! may not become `fee(1250)` or `sorted(fee(250))`.

use std::cell::Cell;
use std::collections::{HashMap, HashSet};

use super::circumstances::can_fail;
use super::construct::{Construct, Position};
use super::declaration::{Declared, Purpose};
use super::literal::Literal;
use super::node::CodeNode;

/// Methods that hand on their receiver's value, as `unwrap` does once a function returns a `Result`.
const PASSING_METHODS: [&str; 8] =
    ["unwrap", "clone", "into", "to_string", "to_owned", "as_str", "as_ref", "as_slice"];
/// Calls that only wrap their argument.
const WRAPPING_CALLS: [&str; 2] = ["Some", "Ok"];
/// How many pairs of nodes are compared for each node of the two versions.
const TRIES_EACH_NODE: usize = 20;

/// What the change did to the names that a test may use.
pub(crate) trait NameChanges {
    /// Whether `new` may stand where `old` stood, since `old` is gone.
    fn is_renamed(&self, old: &str, new: &str) -> bool;
    /// Whether the file that defined it no longer does.
    fn has_left(&self, name: &str) -> bool;
    /// Whether some file newly defines it.
    fn is_new(&self, name: &str) -> bool;
    /// Whether a function of this name has more parameters without a default than it had.
    fn needs_more_arguments(&self, name: &str) -> bool;
}

impl<'a> Declared<'a> {
    /// Whether `new` does all that this does, with the same values. A test may also have gained
    /// checks, rows, and steps at its end.
    pub(crate) fn is_followed_by(self, new: Self, changes: &dyn NameChanges) -> bool {
        let [old_parts, new_parts] = [self, new].map(|version| {
            let mut parts = version.parts();
            parts.retain(|part| !part.is(Construct::Type));
            parts
        });
        let comparison = VersionComparison {
            old: Version::of(self),
            new: Version::of(new),
            changes,
            tries_left: Cell::new((self.node().size() + new.node().size()) * TRIES_EACH_NODE),
        };
        comparison.all_follow(&old_parts, &new_parts, |_, _| false)
    }
}

struct Version<'a> {
    declared: Declared<'a>,
    locals: HashSet<&'a str>,
    /// How often it has each name.
    mentions: HashMap<&'a str, usize>,
    /// The indexes of the nodes that are rows of its tables.
    rows: HashSet<usize>,
}

/// A name with its qualifiers, as `shop.Fee.of`, where an imported one is spelled as at its origin.
struct NamePath<'a> {
    words: Vec<&'a str>,
    is_imported: bool,
    is_local: bool,
}

impl<'a> Version<'a> {
    fn of(declared: Declared<'a>) -> Self {
        let mut mentions = HashMap::new();
        for name in declared.names() {
            *mentions.entry(name).or_default() += 1;
        }
        let rows = declared.rows().iter().map(|row| row.node.index).collect();
        Self { declared, locals: declared.local_names(), mentions, rows }
    }

    /// `None` unless the `nodes` hold names alone.
    fn path(&self, nodes: &[CodeNode<'a>]) -> Option<NamePath<'a>> {
        let is_plain = |node: CodeNode| node.is(Construct::Name) || node.is(Construct::Member);
        if !nodes.iter().flat_map(|node| node.subtree()).all(is_plain) {
            return None;
        }
        let words: Vec<_> = nodes.iter().flat_map(|node| node.names()).collect();
        let (root, rest) = words.split_first()?;
        match self.declared.file.imports().iter().find(|import| import.local == *root) {
            Some(import) if nodes[0].position() != Position::Name || !is_key(nodes[0]) => {
                let origin = import.origin.iter().map(String::as_str);
                let words = origin.chain(rest.iter().copied()).collect();
                Some(NamePath { words, is_imported: true, is_local: false })
            }
            _ => Some(NamePath { is_local: self.locals.contains(root), words, is_imported: false }),
        }
    }
}

struct VersionComparison<'a, 'c> {
    old: Version<'a>,
    new: Version<'a>,
    changes: &'c dyn NameChanges,
    tries_left: Cell<usize>,
}

impl<'a> VersionComparison<'a, '_> {
    fn follows(&self, old: CodeNode<'a>, new: CodeNode<'a>) -> bool {
        let Some(left) = self.tries_left.get().checked_sub(1) else { return false };
        self.tries_left.set(left);
        if old.is(Construct::Await) && !new.is(Construct::Await) {
            return false;
        }
        let (old, new) = (bare(old), bare(new));
        if let (Some(was), Some(is)) = (self.old.path(&[old]), self.new.path(&[new])) {
            return self.path_follows(&was, &is);
        }
        if let (Some(was), Some(is)) = (Literal::of(old), Literal::of(new)) {
            return was == is || self.text_follows(old, &was, &is);
        }
        let (was, is) = (children(old), children(new));
        match (old.construct(), new.construct()) {
            (Construct::Field, Construct::Field) => true,
            (Construct::Call, Construct::Call) => self.call_follows(old, new),
            (Construct::Block, Construct::Block) => {
                self.all_follow(&was, &is, |extra, is_last| self.may_add_step(extra, is_last))
            }
            (Construct::Text, Construct::Text) => self.words_follow(old.text(), new.text()),
            // Go's `got := f()` becomes `got, err := f()`.
            (Construct::Name | Construct::Brackets, Construct::Brackets)
                if new.position() == Position::Name =>
            {
                let was = if was.is_empty() { vec![old] } else { was };
                self.all_follow(&was, &is, |extra, _| extra.is(Construct::Name))
            }
            _ if old.kind() != new.kind() || own_tokens(old) != own_tokens(new) => false,
            (Construct::List, _) => self.all_follow(&was, &is, |extra, _| {
                let is_row = |node: CodeNode| self.new.rows.contains(&node.index);
                is_row(extra) || is_row(new) && extra.is(Construct::Pair) || self.has_new_key(extra)
            }),
            // A callback takes what its caller now hands it, whether or not it has a use for that.
            _ if new.position() == Position::Parameters
                && new.parent() != self.new.declared.code() =>
            {
                self.all_follow(&was, &is, |extra, _| {
                    extra
                        .names()
                        .next()
                        .is_none_or(|name| name == "_" || !self.old.mentions.contains_key(name))
                })
            }
            _ if new.position() == Position::Parameters => {
                self.all_follow(&was, &is, |extra, _| self.is_new_variable(extra.names().next()))
            }
            _ => self.all_follow(&was, &is, |_, _| false),
        }
    }

    /// Whether `new` has a follower of each of `old`, in order, and else only what `may_add` allows.
    /// That is told whether the node comes after all the followers.
    fn all_follow(
        &self,
        old: &[CodeNode<'a>],
        new: &[CodeNode<'a>],
        may_add: impl Fn(CodeNode<'a>, bool) -> bool,
    ) -> bool {
        let mut waiting = old.iter().peekable();
        for &node in new {
            if waiting.next_if(|&&old| self.follows(old, node)).is_none()
                && !may_add(node, waiting.peek().is_none())
            {
                return false;
            }
        }
        waiting.next().is_none()
    }

    fn name_follows(&self, old: &str, new: &str) -> bool {
        let is_renamed_variable = self.old.locals.contains(old)
            && !self.new.mentions.contains_key(old)
            && self.new.locals.contains(new)
            && !self.old.mentions.contains_key(new);
        old == new || is_renamed_variable || self.changes.is_renamed(old, new)
    }

    fn names_follow(&self, old: &[&str], new: &[&str]) -> bool {
        old.len() == new.len() && old.iter().zip(new).all(|(old, new)| self.name_follows(old, new))
    }

    fn path_follows(&self, old: &NamePath, new: &NamePath) -> bool {
        if self.names_follow(&old.words, &new.words) {
            return true;
        }
        let (Some(was), Some(is)) = (old.words.last(), new.words.last()) else { return false };
        if old.is_local || new.is_local || !self.name_follows(was, is) {
            return false;
        }
        // A second `fee` in another module is no move while the first one stays.
        let (was, is) = (without_modules(&old.words), without_modules(&new.words));
        let is_a_copy = |name: &&str| self.changes.is_new(name) && !self.changes.has_left(name);
        was.last().is_some_and(|name| self.changes.has_left(name))
            || old.is_imported
                && new.is_imported
                && self.names_follow(was, is)
                && !was.iter().any(is_a_copy)
    }

    /// A patch names its target in a string, as `patch("shop.fee")` does, and so follows a move.
    fn text_follows(&self, node: CodeNode, old: &Literal, new: &Literal) -> bool {
        let (Literal::Text(old), Literal::Text(new)) = (old, new) else { return false };
        let call = node.parent().and_then(CodeNode::parent).filter(|it| it.is(Construct::Call));
        let is_target = node.previous_sibling().is_none()
            && call.is_some_and(|call| call.profile().patch_calls.matches(&call.call_path()));
        let targets = old.rsplit(['.', '/']).zip(new.rsplit(['.', '/'])).next();
        is_target && targets.is_some_and(|(old, new)| self.name_follows(old, new))
            || self.words_follow(old, new)
    }

    /// A message may name the function, as `"Fee(%d) is wrong"` does.
    fn words_follow(&self, old: &str, new: &str) -> bool {
        let (old, new) = (tokens(old), tokens(new));
        let follows = |(old, new): (&&str, &&str)| old == new || self.changes.is_renamed(old, new);
        old.len() == new.len() && old.iter().zip(&new).all(follows)
    }

    fn call_follows(&self, old: CodeNode<'a>, new: CodeNode<'a>) -> bool {
        let [(old_callee, old_arguments), (new_callee, new_arguments)] = [old, new].map(split_call);
        let callee_follows = match (self.old.path(&old_callee), self.new.path(&new_callee)) {
            (Some(was), Some(is)) => self.path_follows(&was, &is),
            _ => self.all_follow(&old_callee, &new_callee, |_, _| false),
        };
        if !callee_follows {
            return false;
        }
        // What `t.Errorf` is given only words the failure.
        if old.profile().fail_calls.matches(&old.call_path()) {
            return true;
        }
        let [was, is] = [old, new].map(|call| call.chain().pop().map_or("", |last| last.name));
        let takes_more = was != is || self.changes.needs_more_arguments(is);
        self.all_follow(&old_arguments, &new_arguments, |_, _| takes_more)
    }

    /// Whether a record gains a field that the product gained.
    fn has_new_key(&self, entry: CodeNode) -> bool {
        entry.is(Construct::Pair)
            && entry.names().next().is_some_and(|key| self.changes.is_new(key))
    }

    /// A variable that only feeds new arguments. An unused one would be there for its side effects.
    fn is_new_variable(&self, name: Option<&str>) -> bool {
        name.is_some_and(|name| {
            !self.old.mentions.contains_key(name) && self.new.mentions.get(name) > Some(&1)
        })
    }

    fn may_add_step(&self, statement: CodeNode, is_last: bool) -> bool {
        let test = self.new.declared;
        let block_end = statement.parent().map(|block| block.indexes().end);
        let ends_the_test = is_last
            && test.purpose() == Purpose::Test
            && block_end == test.code().map(|code| code.indexes().end);
        let is_definition =
            |node: &CodeNode| node.is(Construct::Assign) || node.is(Construct::Function);
        let leads_up_to_one = |node: &CodeNode| {
            node.is(Construct::Preamble)
                || node.is(Construct::Brackets)
                || node.is(Construct::Other)
        };
        let mut inward = std::iter::successors(Some(statement), |node| {
            if leads_up_to_one(node) { node.children().last() } else { None }
        });
        match inward.find(is_definition) {
            _ if ends_the_test => true,
            // A stand-in gains the method that its interface gained.
            Some(method) if method.is(Construct::Function) => {
                method.name().is_some_and(|name| !self.old.mentions.contains_key(name))
            }
            Some(assignment) => {
                let target = assignment.child_at(Position::Name);
                self.is_new_variable(target.and_then(|target| target.names().next()))
            }
            None => can_fail(statement) && !leaves_early(statement),
        }
    }
}

/// Whether a keyword argument or a field has this name, which then is no variable.
fn is_key(name: CodeNode) -> bool {
    name.parent().is_some_and(|parent| parent.is(Construct::Pair))
}

fn leaves_early(statement: CodeNode) -> bool {
    statement.subtree().any(|node| node.is(Construct::Return) || node.is(Construct::Jump))
}

/// `shop.util.Fee.of` is `Fee.of`: by custom, the name of a module begins with a small letter.
fn without_modules<'w, 'a>(words: &'w [&'a str]) -> &'w [&'a str] {
    let own = words.iter().position(|word| word.starts_with(char::is_uppercase));
    &words[own.unwrap_or(words.len().saturating_sub(1))..]
}

/// Without what leaves its value as it is.
fn bare(node: CodeNode) -> CodeNode {
    let node = node.peeled();
    let last = if node.is(Construct::Call) { node.chain().pop() } else { None };
    let Some(last) = last else { return node };
    match (last.receiver, &last.arguments()[..]) {
        (Some(receiver), []) if PASSING_METHODS.contains(&last.name) => bare(receiver),
        (None, [argument]) if WRAPPING_CALLS.contains(&last.name) => bare(*argument),
        _ => node,
    }
}

/// Without types, and without imports, which count through the names that they bring.
fn children(node: CodeNode) -> Vec<CodeNode> {
    let is_import = |child: CodeNode| {
        let statement = child.only_child().unwrap_or(child);
        child.is(Construct::Import) || !(child.profile().imported_items)(statement).is_empty()
    };
    node.children().filter(|child| !child.is(Construct::Type) && !is_import(*child)).collect()
}

/// What is called, and the arguments.
fn split_call(call: CodeNode) -> (Vec<CodeNode>, Vec<CodeNode>) {
    let (lists, callee): (Vec<_>, _) =
        children(call).into_iter().partition(|part| part.is(Construct::Arguments));
    (callee, lists.into_iter().flat_map(children).collect())
}

/// Its keywords and operators, which have no nodes of their own.
fn own_tokens(node: CodeNode) -> String {
    let (bytes, comments) = (node.bytes(), &node.tree.comments);
    let mut tokens = String::new();
    let mut start = bytes.start;
    for next in node.children().map(CodeNode::bytes).chain(std::iter::once(bytes.end..bytes.end)) {
        let later = &comments[comments.partition_point(|comment| comment.start < start)..];
        for comment in later.iter().take_while(|comment| comment.start < next.start) {
            tokens.push_str(node.tree.slice(start..comment.start));
            start = comment.end;
        }
        tokens.push_str(node.tree.slice(start..next.start));
        start = next.end;
    }
    tokens.retain(|c| !c.is_whitespace() && !",;():\\".contains(c));
    tokens
}

/// The words of `text`, and each other character by itself.
pub(super) fn tokens(text: &str) -> Vec<&str> {
    let is_of_word = |c: char| c.is_alphanumeric() || c == '_';
    let (mut tokens, mut rest) = (Vec::new(), text);
    while let Some(first) = rest.chars().next() {
        let word_end = rest.find(|c| !is_of_word(c)).unwrap_or(rest.len());
        let (token, later) = rest.split_at(word_end.max(first.len_utf8()));
        tokens.push(token);
        rest = later;
    }
    tokens
}
