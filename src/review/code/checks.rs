//! Collects the checks of a test, following its helpers.

use std::collections::{HashMap, HashSet};

use super::assertion::{Assertion, Defusal, Relation};
use super::awaiting::drops_coroutine;
use super::chain::{CallLink, path_of};
use super::circumstances::{Circumstance, Circumstances, can_fail};
use super::condition::demanding;
use super::construct::{Construct, Position};
use super::declaration::{Declared, Helpers};
use super::file::CodeFile;
use super::function::{InnerFunctions, handle_names, parameter_names};
use super::matcher::{direct, fluent, unknown};
use super::node::CodeNode;
use super::term::{Bindings, Term};

/// How deep helpers are followed, which bounds the recursion.
const MAX_HELPER_DEPTH: usize = 4;
/// How many nodes of helpers are read for each node of the test.
const HELPER_NODES_EACH: usize = 200;
/// The name under which the profiles know a test's handle.
const USUAL_HANDLE: &str = "t";

impl<'a> Declared<'a> {
    pub(crate) fn assertions(self, helpers: &dyn Helpers<'a>) -> Vec<Assertion<'a>> {
        let Some(code) = self.code() else { return Vec::new() };
        let mut collector = Collector::new(self.node(), helpers);
        let mut outer = Circumstance::default();
        let inverting = &code.profile().inverting_marks;
        if let Some(mark) = self.marks().iter().find(|mark| inverting.matches(mark)) {
            let written = self.extras().find(|extra| extra.text().starts_with(mark.as_str()));
            let bindings = Bindings::of(self.file, code, HashMap::new());
            let expected = written.map(|extra| bindings.terms(extra)).unwrap_or_default();
            let raises = Assertion::new(Relation::Raises, written.unwrap_or(code), Vec::new());
            collector.found.push(Assertion { expected, ..raises });
            outer = Circumstance::defused(Defusal::Inverted);
        }
        let callee = Callee { file: self.file, function: code, helper: None };
        collector.read(callee, HashMap::new(), outer);
        if code.profile().comment_checks.matches(code.text()) {
            collector.found.push(Assertion::new(Relation::Implicit, code, Vec::new()));
        }
        collector.found
    }

    /// How many calls it makes besides those in `check`.
    pub(crate) fn calls_outside(self, check: &Assertion) -> usize {
        let calls = self.code().into_iter().flat_map(|code| code.all(Construct::Call));
        calls.filter(|call| !check.node.contains(*call)).count()
    }

    /// Whether it is setup code that runs after each test.
    pub(crate) fn tears_down(self) -> bool {
        let start = self.text().lines().next().unwrap_or_default().to_ascii_lowercase();
        start.contains("after") || start.contains("teardown")
    }

    /// Whether it stops its own panics without checking them.
    pub(crate) fn recovers(self) -> bool {
        let recovers = |lambda: CodeNode| {
            let calls = &lambda.profile().recover_calls;
            calls.is_used()
                && lambda.call_paths().any(|path| calls.matches(&path))
                && !can_fail(lambda)
        };
        self.code().is_some_and(|code| code.all(Construct::Lambda).any(recovers))
    }
}

impl CodeFile {
    /// Whether `code`, which is a part of this file, makes a check that can fail.
    pub(super) fn has_live_check<'a>(
        &'a self,
        code: CodeNode<'a>,
        helpers: &dyn Helpers<'a>,
    ) -> bool {
        let mut collector = Collector::new(code, helpers);
        let callee = Callee { file: self, function: code, helper: None };
        collector.read(callee, HashMap::new(), Circumstance::default());
        collector.found.iter().any(Assertion::is_live)
    }
}

/// A function that is read for checks.
#[derive(Clone, Copy)]
struct Callee<'a> {
    file: &'a CodeFile,
    function: CodeNode<'a>,
    /// `None` for the test itself and for functions inside it.
    helper: Option<Declared<'a>>,
}

/// One call of a function that is being read.
struct Frame<'a> {
    callee: Callee<'a>,
    bindings: Bindings<'a>,
    circumstances: Circumstances,
    /// The functions that are defined inside it and used by name.
    inner_functions: HashMap<&'a str, CodeNode<'a>>,
    handles: HashSet<&'a str>,
}

struct Collector<'a, 'h> {
    helpers: &'h dyn Helpers<'a>,
    found: Vec<Assertion<'a>>,
    calling: Vec<CodeNode<'a>>,
    budget: usize,
}

impl<'a, 'h> Collector<'a, 'h> {
    fn new(start: CodeNode, helpers: &'h dyn Helpers<'a>) -> Self {
        let budget = start.size().max(100) * HELPER_NODES_EACH;
        Self { helpers, found: Vec::new(), calling: Vec::new(), budget }
    }

    fn read(
        &mut self,
        callee: Callee<'a>,
        arguments: HashMap<&'a str, Vec<Term<'a>>>,
        outer: Circumstance,
    ) {
        let function = callee.function;
        let bindings = Bindings::of(callee.file, function, arguments);
        let inner = InnerFunctions::of(function, &bindings);
        let circumstances = Circumstances::of(function, outer, &inner.unused);
        let (inner_functions, handles) = (inner.called, handle_names(function));
        let frame = Frame { callee, bindings, circumstances, inner_functions, handles };
        self.calling.push(function);
        function.visit(|node| {
            // An inner function is read where it is called.
            let name = node.as_function().and_then(|_| node.name()).filter(|_| node != function);
            let is_read = name.is_none_or(|name| !frame.inner_functions.contains_key(name));
            if is_read {
                self.read_node(node, &frame);
            }
            is_read
        });
        self.calling.pop();
    }

    fn read_node(&mut self, node: CodeNode<'a>, frame: &Frame<'a>) {
        let bindings = &frame.bindings;
        match node.construct() {
            Construct::Assert if let Some(condition) = node.first_child() => {
                match condition.constant_truth() {
                    Some(false) => self.add_failure(node, Relation::Unknown, frame),
                    _ => self.add(demanding(condition, true, bindings), node, frame),
                }
            }
            Construct::Throw => self.add_failure(node, Relation::Implicit, frame),
            Construct::Propagate => {
                self.add([Assertion::new(Relation::Implicit, node, Vec::new())], node, frame);
            }
            Construct::Call | Construct::Member if node.ends_chain() => {
                self.read_chain(node, frame)
            }
            // A macro's text is known only as tokens.
            Construct::Tokens
                if let Some(name) =
                    node.previous_sibling().filter(|name| name.is(Construct::Name))
                    && node.parent().is_some_and(|parent| !parent.is(Construct::Call))
                    && (node.profile().check_calls.matches(name.text())
                        || node.profile().fail_calls.matches(name.text())) =>
            {
                self.add([unknown(node, &[node], bindings)], node, frame);
            }
            // A helper may be passed on instead of called.
            Construct::Name
                if node == frame.callee.function
                    || node.parent().is_some_and(|parent| parent.is(Construct::Arguments)) =>
            {
                if let Some(callee) =
                    frame.callee.file.definition(node.text(), node).and_then(as_callee)
                {
                    self.follow(callee, &[], node, frame);
                }
            }
            _ => {}
        }
    }

    fn read_chain(&mut self, node: CodeNode<'a>, frame: &Frame<'a>) {
        let (profile, bindings, mut links) = (node.profile(), &frame.bindings, node.chain());
        let Some(&last) = links.last().filter(|_| !profile.idle_calls.matches(node.text())) else {
            return;
        };
        if let [root, _, ..] = &mut links[..]
            && frame.handles.contains(root.name)
            && !profile.check_calls.matches(root.name)
        {
            root.name = USUAL_HANDLE;
        }
        if let Some(assertions) = fluent(node, &links, bindings) {
            return self.add(assertions, node, frame);
        }
        let path = path_of(&links);
        // testify's `is := assert.New(t)` makes an object whose methods are the checks.
        let is_checker = |maker: Vec<CallLink>| {
            profile.check_calls.matches(&path_of(&maker)) && maker.iter().any(passes_handle)
        };
        let is_check = last.list.is_some()
            && (profile.check_calls.matches(&path)
                || bindings.maker(&links).is_some_and(is_checker));
        if last.list.is_some() && profile.fail_calls.matches(&path) {
            return self.add_failure(node, Relation::Unknown, frame);
        }
        if is_check && links.len() > 1 && profile.matchers.get(last.name).is_some() {
            return self.add(direct(node, last, bindings), node, frame);
        }
        let (before, mut is_followed) = (self.found.len(), false);
        for (index, link) in links.iter().enumerate().filter(|(_, link)| link.list.is_some()) {
            if let Some(callee) = self.resolve(node, &links[..=index], frame) {
                let arguments = link.arguments();
                // A helper without arguments may check types, which leaves no trace in its body.
                is_followed |=
                    self.follow(callee, &arguments, node, frame) && !arguments.is_empty();
            }
        }
        // A `done()` that waits for nothing only ends the test.
        let only_ends = profile.test_handles.matches(&path)
            && last.arguments().is_empty()
            && node.ancestors().find(|outer| outer.is_callable()) == self.calling.first().copied();
        if is_followed || only_ends || self.found.len() > before {
            return;
        }
        let checks_types = links.len() == 1
            && last.arguments().is_empty()
            && node.all(Construct::Type).next().is_some();
        // In `out = check_output(…)` the call is made for its value.
        let gives_a_value = node.position() == Position::Value && last.name.starts_with("check");
        if is_check && !gives_a_value {
            self.add(direct(node, last, bindings), node, frame);
        } else if is_check
            || profile.implicit_checks.matches(&path)
            || links.iter().any(passes_handle)
            || last.arguments().iter().any(|argument| frame.handles.contains(argument.text()))
            || checks_types
        {
            self.add([Assertion::new(Relation::Implicit, node, bindings.terms(node))], node, frame);
        }
    }

    /// The helper that the last of `links` calls.
    fn resolve(
        &self,
        call: CodeNode<'a>,
        links: &[CallLink<'a>],
        frame: &Frame<'a>,
    ) -> Option<Callee<'a>> {
        let (last, before) = links.split_last()?;
        if let Some(&function) = frame.inner_functions.get(last.name).filter(|_| before.is_empty())
        {
            return Some(Callee { function, ..frame.callee });
        }
        let (file, qualifier) = (frame.callee.file, before.first().map(|root| root.name));
        let near = file.definition(last.name, call);
        as_callee(near.or_else(|| self.helpers.find(file, qualifier, last.name))?)
    }

    /// Reads a helper with the caller's arguments, unless a limit is reached.
    fn follow(
        &mut self,
        callee: Callee<'a>,
        arguments: &[CodeNode<'a>],
        call: CodeNode<'a>,
        frame: &Frame<'a>,
    ) -> bool {
        let function = callee.function;
        if self.calling.len() > MAX_HELPER_DEPTH
            || self.calling.contains(&function)
            || function.size() > self.budget
        {
            return false;
        }
        self.budget -= function.size();
        let parameters = parameter_names(function);
        let mut bound = HashMap::new();
        for (index, argument) in arguments.iter().enumerate() {
            let (name, value) = match argument.sides().filter(|_| argument.is(Construct::Pair)) {
                Some((name, value)) => (Some(name.text()), value),
                None => (parameters.get(index).copied(), *argument),
            };
            bound.extend(name.map(|name| (name, frame.bindings.terms(value))));
        }
        let (before, mut outer) = (self.found.len(), frame.circumstances.at(call));
        if drops_coroutine(call, function) {
            outer = outer.and(Circumstance::defused(Defusal::NotAwaited));
        }
        self.read(callee, bound, outer);
        // A macro's parameters cannot be bound, so the call itself has to stand for its checks.
        if function.child_at(Position::Parameters).is_none()
            && !arguments.is_empty()
            && self.found.len() > before
        {
            self.found.truncate(before);
            self.add([unknown(call, arguments, &frame.bindings)], call, frame);
            self.found[before..].iter_mut().for_each(|found| found.helper = callee.helper);
        }
        true
    }

    /// A failure under a condition demands the opposite of that condition.
    fn add_failure(&mut self, node: CodeNode<'a>, otherwise: Relation, frame: &Frame<'a>) {
        let is_plain = |outer: &CodeNode| {
            matches!(outer.construct(), Construct::Block | Construct::Brackets | Construct::Return)
        };
        let guard = node.ancestors().find(|outer| !is_plain(outer));
        match guard.and_then(|guard| Some((guard, guard.choice()?))) {
            Some((guard, choice)) => {
                let truth = !choice.consequence.contains(node);
                let mut assertions = demanding(choice.condition, truth, &frame.bindings);
                let defusal = frame.circumstances.at(node).defusal;
                assertions.iter_mut().for_each(|assertion| assertion.defusal = defusal);
                self.add(assertions, guard, frame);
            }
            None => self.add([Assertion::new(otherwise, node, Vec::new())], node, frame),
        }
    }

    fn add(
        &mut self,
        assertions: impl IntoIterator<Item = Assertion<'a>>,
        node: CodeNode<'a>,
        frame: &Frame<'a>,
    ) {
        let Circumstance { defusal, is_conditional } = frame.circumstances.at(node);
        let helper = frame.callee.helper;
        self.found.extend(assertions.into_iter().map(|assertion| {
            let defusal = defusal.or(assertion.defusal);
            Assertion { node, defusal, is_conditional, helper, ..assertion }
        }));
    }
}

/// Whether the call is given something through which it can fail the test.
fn passes_handle(link: &CallLink) -> bool {
    let is_handle = |it: &CodeNode| it.size() < 8 && it.profile().test_handles.matches(it.text());
    link.arguments().iter().any(is_handle)
}

fn as_callee(helper: Declared) -> Option<Callee> {
    let function = helper.code().filter(|code| code.is_callable())?;
    Some(Callee { file: helper.file, function, helper: Some(helper) })
}
