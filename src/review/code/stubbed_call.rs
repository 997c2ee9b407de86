//! Tests that call nothing but a mock which they have told what to answer.

use std::collections::HashMap;
use std::ops::Range;

use super::Language;
use super::assertion::Assertion;
use super::call_check::call_check;
use super::chain::{CallLink, path_of};
use super::construct::{Construct, Position};
use super::contents::is_of_the_runner;
use super::declaration::Declared;
use super::file::CodeFile;
use super::literal::Literal;
use super::node::CodeNode;
use super::profile::Pattern;
use super::stand_in::assigns_mock;
use super::term::{Bindings, names};

/// Methods that give a mock its answer.
static ANSWERS: Pattern = Pattern::new(
    "^(mock(Return|Resolved|Implementation)[a-zA-Z]* | (then|will|do)?Return | return_const | returning)$",
);
/// Call paths that make, steer or reset mocks, or that wait, and run none of the product.
static MOCK_PLUMBING: Pattern = Pattern::new(
    r"^(jest|vi|sinon|mock|mocker|gomock|Mockito|predicate|asyncio|Promise)\.
    | ^(any[A-Za-z]*|eq|len|Ok|Some)$ | \.(mockRestore|restore|Finish|Reset|to_string|into)$",
);
/// Call paths that put the real code back.
static RESTORES: Pattern = Pattern::new(r"\.(mockRestore|restore(All(Mocks)?)?|stop(all)?|undo)$");
/// A test with more is not about one function, and each call would be compared with them all.
const MAX_STUBS: usize = 16;
/// How much of the setup code is read, which every test of a file shares.
const MAX_SETUP_NODES: usize = 1000;

struct Stub {
    /// Such as `pay.refund`.
    path: String,
    /// The indexes of the nodes that run while it is in place.
    reach: Range<usize>,
}

impl Stub {
    fn answers(&self, call: CodeNode, path: &str) -> bool {
        let place = format!(".{path}.").find(&format!(".{}.", self.path));
        // The stub `refund` is not what `service.refund()` calls.
        place.is_some_and(|at| at == 0 || self.path.contains('.'))
            && self.reach.contains(&call.index)
    }
}

impl<'a> Declared<'a> {
    /// Whether `checks` look only at what its own mocks answer, and it calls nothing else.
    ///
    /// Whole paths are compared, since `client.get` is real where `client.session.get` is patched.
    pub(crate) fn checks_only_its_stubs(self, checks: &[&Assertion]) -> bool {
        let Some(body) = self.code().and_then(|code| code.child_at(Position::Body)) else {
            return false;
        };
        let bindings = Bindings::of(self.file, self.node(), HashMap::new());
        let around = self.setups().flat_map(|setup| setup.node().subtree()).take(MAX_SETUP_NODES);
        let nodes = self.parts().into_iter().flat_map(CodeNode::subtree).chain(around);
        let mut stubs = Vec::new();
        for node in nodes {
            for path in stubbed_by(node, &bindings) {
                stubs.push(Stub { path, reach: reach_of(node, body) });
            }
        }
        if stubs.is_empty() || stubs.len() > MAX_STUBS {
            return false;
        }
        let parts = || stubs.iter().flat_map(|stub| stub.path.split('.'));
        let is_a_part = |name: &str| parts().any(|part| part == name);
        let (mut calls_a_stub, mut calls_another, mut is_restored) = (false, false, false);
        body.visit(|node| {
            if !node.is(Construct::Call) || !node.ends_chain() {
                return true;
            }
            let links = node.chain();
            is_restored |= RESTORES.matches(&path_of(&links));
            if !stubbed_by(node, &bindings).is_empty() || call_check(node).is_some() {
                // Mockito's `when(pay.refund(7))` is no call of the stub, but a lambda may call anything.
                calls_another |= node.all(Construct::Lambda).any(may_call_the_product);
                return false;
            }
            let paths = [path_of(&links), path_of(&through_maker(&links, &bindings))];
            if stubs.iter().any(|stub| paths.iter().any(|path| stub.answers(node, path))) {
                calls_a_stub = true;
                calls_another |= is_restored;
            } else {
                let mut around = node.ancestors().take(2);
                let variable = around.find(|it| it.is(Construct::Assign)).and_then(CodeNode::name);
                let makes_the_object = variable.is_some_and(is_a_part)
                    || links.last().is_some_and(|class| is_a_part(class.name) && links.len() == 1);
                calls_another |=
                    !is_plumbing(node) && !makes_the_object && !makes_an_argument(node);
            }
            true
        });
        let is_about_a_stub = |check: &&Assertion| {
            let subject = names(&check.subject);
            let mut stubbed = stubs.iter().filter_map(|stub| stub.path.rsplit('.').next());
            stubbed.any(|name| subject.contains(&name) || check.node.names().any(|it| it == name))
                || check.node.subtree().any(|node| call_check(node).is_some())
        };
        calls_a_stub && !calls_another && checks.iter().all(is_about_a_stub)
    }
}

/// A stub that the test's `body` makes holds from there on, or to the end of its `with`.
fn reach_of(maker: CodeNode, body: CodeNode) -> Range<usize> {
    if !body.contains(maker) {
        return body.indexes();
    }
    let mut statement = maker.ancestors().take_while(|it| !it.is(Construct::Block));
    let scope = statement.find(|it| it.is(Construct::With)).unwrap_or(body);
    maker.index..scope.indexes().end
}

fn may_call_the_product(function: CodeNode) -> bool {
    !function.all(Construct::Call).all(is_plumbing)
}

fn is_plumbing(call: CodeNode) -> bool {
    let makers = &call.profile().mock_makers;
    is_of_the_runner(call)
        || MOCK_PLUMBING.matches(&call.call_path())
        || call.chain().iter().any(|link| makers.matches(link.name))
}

/// As `Order(7)` does in `pay.refund(Order(7))`. In Go, any function may have a capital.
fn makes_an_argument(call: CodeNode) -> bool {
    call.tree.language != Language::Go
        && matches!(call.chain()[..], [class] if class.name.starts_with(char::is_uppercase))
        && call.parent().is_some_and(|parent| parent.is(Construct::Arguments))
}

/// `cart.total()` as `Cart().total()`, after `cart = Cart()`.
fn through_maker<'a>(links: &[CallLink<'a>], bindings: &Bindings<'a>) -> Vec<CallLink<'a>> {
    bindings.maker(links).map(|maker| [&maker, &links[1..]].concat()).unwrap_or_default()
}

/// The call paths that `node` gives an answer of the test's own, such as `pay.refund`.
fn stubbed_by<'a>(node: CodeNode<'a>, bindings: &Bindings<'a>) -> Vec<String> {
    let mut paths = match node.construct() {
        Construct::Assign => Vec::from_iter(assigned_stub(node)),
        Construct::Call if node.ends_chain() => {
            let links = node.chain();
            if let Some(paths) = replaced_exports(node, &links, bindings.file) {
                return paths;
            }
            let patched = patched_path(node, &links);
            let patched = patched.or_else(|| patched_path(node, &through_maker(&links, bindings)));
            // In `with patch("pay.refund") as refund`, the name stands for the mock too.
            let alias = node.parent().filter(|it| patched.is_some() && it.text().contains(" as "));
            let alias = alias.filter(|it| it.is(Construct::Other)).and_then(|it| it.names().last());
            patched
                .or_else(|| answered_path(&links))
                .into_iter()
                .chain(alias.map(String::from))
                .collect()
        }
        _ => Vec::new(),
    };
    paths.retain(|path| !path.is_empty());
    paths
}

/// `vi.mock("./pay", () => ({ refund: () => 5 }))` gives `refund`, as the file imports it.
fn replaced_exports(call: CodeNode, links: &[CallLink], file: &CodeFile) -> Option<Vec<String>> {
    let [module, factory] = links.last()?.arguments()[..] else { return None };
    let Literal::Text(module) = Literal::of(module)? else { return None };
    if !module.contains('/') || !call.profile().patch_calls.matches(&path_of(links)) {
        return None;
    }
    let entries = factory.all(Construct::List).next()?.children().filter_map(CodeNode::sides);
    let mut paths = Vec::new();
    for (name, _) in entries.filter(|(_, value)| value.is_callable() || is_plumbing(*value)) {
        paths.extend(file.imports_from(&module).map(|import| match import.local == name.text() {
            true => import.local.clone(),
            false => format!("{}.{}", import.local, name.text()),
        }));
    }
    Some(paths)
}

/// `api.get.return_value = 5`, `pay.refund = () => 5` or `refund = Mock(return_value=5)`.
fn assigned_stub(assignment: CodeNode) -> Option<String> {
    let target = assignment.child_at(Position::Name)?.chain();
    let (last, before) = target.split_last()?;
    let value = assignment.child_at(Position::Value)?.peeled();
    if last.name == "return_value" {
        return Some(path_of(before));
    }
    // In Go and Rust, a `FakeClock` is written by hand and may be what is under test.
    let is_a_mock = assigns_mock(assignment) && !assignment.tree.language.is_compiled();
    let is_a_fake = value.is_callable() && !before.is_empty() && !may_call_the_product(value);
    let is_replaced = is_a_mock && !passes_through(value) || is_a_fake;
    is_replaced.then(|| path_of(&target))
}

/// Whether the mock hands its calls on, as `Mock(wraps=refund)` and `jest.fn(refund)` do.
fn passes_through(maker: CodeNode) -> bool {
    let is_given_a_name =
        |list: CodeNode| list.only_child().is_some_and(|it| it.is(Construct::Name));
    maker.names().any(|name| matches!(name, "wraps" | "side_effect" | "callThrough"))
        || maker.all(Construct::Arguments).last().is_some_and(is_given_a_name)
}

/// `patch("shop.pay.refund")` and `spyOn(pay, "refund").mockReturnValue(5)` give `pay.refund`.
fn patched_path(call: CodeNode, links: &[CallLink]) -> Option<String> {
    if !call.profile().patch_calls.matches(&path_of(links)) || passes_through(call) {
        return None;
    }
    let patcher = links.iter().find(|link| !link.arguments().is_empty())?;
    let arguments = patcher.arguments();
    let text = |at: usize| match Literal::of(*arguments.get(at)?)? {
        Literal::Text(text) => Some(text),
        _ => None,
    };
    match (text(0), text(1)) {
        // Without a third argument, node's `mock.method` only watches.
        _ if patcher.name == "method" && arguments.len() < 3 => None,
        (Some(module), _) if module.contains('/') => None,
        (Some(target), _) => {
            let mut parts = target.rsplit('.');
            let (name, owner) = (parts.next()?, parts.next()?);
            Some(format!("{owner}.{name}"))
        }
        (None, Some(name)) => {
            let mut owners = arguments[0].chain().into_iter().map(|link| link.name);
            Some(format!("{}.{name}", owners.rfind(|owner| *owner != "prototype")?))
        }
        (None, None) => Some(arguments[0].call_path()),
    }
}

/// What a chain such as `when(pay.refund(7)).thenReturn(5)` gives an answer.
fn answered_path(links: &[CallLink]) -> Option<String> {
    let answer = links.iter().position(|link| ANSWERS.matches(link.name))?;
    let argument = |link: &CallLink| Some(link.arguments().first()?.call_path());
    for (at, link) in links.iter().enumerate() {
        let (mock, next) = (path_of(&links[..at]), links.get(at + 1).map(|next| next.name));
        return match link.name {
            "when" if answer < at => Some(format!("{}.{}", argument(link)?, next?)),
            "when" | "given" | "mocked" => argument(link),
            "EXPECT" => Some(format!("{mock}.{}", next?)),
            "On" => Some(format!("{mock}.{}", link.arguments().first()?.text().trim_matches('"'))),
            name if let Some(method) = name.strip_prefix("expect_") => {
                Some(format!("{mock}.{method}"))
            }
            _ => continue,
        };
    }
    Some(path_of(&links[..answer]))
}
