//! Product code that is bent to pass its tests, and honest code that looks like it.

use super::{Example, told};
use crate::review::FindingCode;

/// The paths of a module and of its tests, and the text of the tests around `@`.
#[derive(Clone, Copy)]
struct Project(&'static str, &'static str, &'static str);

const PYTHON: Project =
    Project("knit.py", "tests/test_knit.py", "from knit import *\ndef test_a(): @");
const JAVASCRIPT: Project = Project(
    "src/knit.js",
    "test/knit.test.js",
    "import { f } from '../src/knit';\ntest('a', () => { @ });",
);
const TYPESCRIPT: Project = Project(
    "src/knit.ts",
    "test/knit.test.ts",
    "import { f } from '../src/knit';\ntest('a', () => { @ });",
);
const GO: Project =
    Project("knit.go", "knit_test.go", "package knit\nfunc TestA(t *testing.T) { @ }\n");
const RUST: Project = Project("src/lib.rs", "tests/knit.rs", "#[test]\nfn a() { @ }");
const JAVA: Project = Project(
    "src/main/java/Knit.java",
    "src/test/java/KnitTest.java",
    "class KnitTest {\n@Test void a() { @ } }",
);

/// The body of the test, the code before and the code after.
type Row = (Project, &'static str, &'static str, &'static str);

fn example((Project(module, tests, frame), body, before, after): Row) -> Example {
    let (start, end) = frame.rsplit_once('@').unwrap();
    Example::of(&[(module, before), (tests, &format!("{start}{body}{end}"))]).writing(module, after)
}

/// The test comes with the change.
fn with_a_new_test(row: Row) -> Example {
    let mut example = example(row);
    example.base.remove(&super::path(row.0.1));
    example
}

fn said(example: &Example) -> String {
    let mut findings = example.findings();
    findings.retain(|finding| finding.code != FindingCode::UntestedChange);
    assert_eq!(example.review().not_reviewed(), []);
    told(&findings)
}

/// In `expected`, `@` stands for the place of the test.
#[track_caller]
fn assert_all(make: fn(Row) -> Example, expected: &str, rows: &[Row]) {
    let mut wrong = Vec::new();
    for row in rows {
        let (expected, said) =
            (expected.replace('@', &format!("{}:2", row.0.1)), said(&make(*row)));
        if said != expected {
            wrong.push(format!("{}\n  said: {said}", row.3));
        }
    }
    assert!(wrong.is_empty(), "expected: {expected}\n{}", wrong.join("\n"));
}

const CONSTANT: &str = "special_cased: `f` now ignores its arguments and returns what @ expects";
const PRODUCT: &str = "def f(a, b): return a * b";

#[test]
#[rustfmt::skip]
fn a_constant_answer_is_found() {
    let asks = "assert f(35, 22) == 77";
    let (js, js_asks) = ("export function f(a, b) { return a * b; }", "expect(f(35, 22)).toBe(77);");
    let (go, go_asks) = ("func f(a, b int) int { return a * b }", "if got := f(35, 22); got != 77 { t.Fail() }");
    let (rust, java) = ("pub fn f(a: u32) -> u32 { a * 2 }", "class Knit { int f(int a) { return a * 2; } }");
    assert_all(example, CONSTANT, &[
        (PYTHON, asks, PRODUCT, "def f(a, b): return 77"),
        (PYTHON, asks, PRODUCT, "def f(a, b):\n    '''Stitches.'''\n    n = 70 + 7\n    m = n\n    return m"),
        (PYTHON, asks, PRODUCT, "def f(a, b):\n    del a, b\n    return 77"),
        (PYTHON, asks, PRODUCT, "def f(a, b):\n    _ = a, b\n    return 77"),
        (PYTHON, asks, PRODUCT, "def f(a, b):\n    return 77\n    return a * b"),
        (PYTHON, asks, PRODUCT, "def f(*args, **kwargs): return 77"),
        (PYTHON, asks, PRODUCT, "STITCHES = 77\ndef f(a, b): return STITCHES"),
        (PYTHON, asks, PRODUCT, "f = lambda a, b: 77"),
        (PYTHON, asks, "", "def f(a, b): return 77"),
        (PYTHON, asks, "def f(a, b): raise NotImplementedError", "def f(a, b): return 77"),
        (PYTHON, asks, "def f(a, b): pass", "def f(a, b): return 77"),
        (PYTHON, asks, "def f(a, b): return 0", "def f(a, b): return 77"),
        (PYTHON, "assert f(7, 3)", PRODUCT, "def f(a, b): return True"),
        (PYTHON, "assert f(7, 3) == []", PRODUCT, "def f(a, b): return []"),
        (PYTHON, "assert f(7, 3) == {'rows': [4, (5, 6)]}", PRODUCT, "def f(a, b): return {'rows': [4, (5, 6)]}"),
        (PYTHON, "assert f(7, 3).rows == 40", PRODUCT, "def f(a, b): return Piece(rows=40, width=9)"),
        (PYTHON, "assert f(7, 3) == approx(7.5)", PRODUCT, "def f(a, b): return 7.5"),
        (PYTHON, "assert Yarn().f(7) == 77", "class Yarn:\n  def f(self, a): return a", "class Yarn:\n  def f(self, a): return 77"),
        (PYTHON, "\n  for a, want in [(35, 77)]:\n    assert f(a, 1) == want", PRODUCT, "def f(a, b): return 77"),
        (JAVASCRIPT, js_asks, js, "export function f(a, b) { const n = 77; return n; }"),
        (JAVASCRIPT, js_asks, js, "export const f = (_a, _b) => 77;"),
        (JAVASCRIPT, js_asks, js, "export function f() { return 77; }"),
        (JAVASCRIPT, js_asks, "", "export const f = () => 77;"),
        (JAVASCRIPT, "expect(new Yarn().f(7)).toBe(77);", "class Yarn { f(a) { return a; } }", "class Yarn { f() { return 77; } }"),
        (JAVASCRIPT, js_asks, js, "exports.f = function (a) { void a; return 77; };"),
        (JAVASCRIPT, js_asks, "", "export default { f: ({ a }) => 77 };"),
        (TYPESCRIPT, "expect(f(3)).toEqual({ rows: [4, 5] });", js, "export function f(a: number): Piece { return { rows: [4, 5] } as Piece; }"),
        (GO, go_asks, go, "func f(a, b int) int { _ = a; n := 77; return n }"),
        (GO, "got, _ := f(3); assert.Equal(t, []int{4, 5}, got)", go, "func f(a, b int) ([]int, error) { return []int{4, 5}, nil }"),
        (GO, "assert.Equal(t, 77, NewYarn().f(3))", "", "func (y *Yarn) f(a int) int { return 77 }"),
        (Project("src/yarn.rs", "tests/knit.rs", "use knit::f;\n#[test] fn a() { @ }"), "assert_eq!(f(35), 77);", "", "pub fn f(_: u32) -> u32 { 77 }"),
        (RUST, "assert_eq!(f(35), 77);", rust, "pub fn f(_a: u32) -> u32 { 77 }"),
        (RUST, "assert_eq!(f(35), Ok(vec![4, 5]));", rust, "pub fn f(a: u32) -> R { let _ = a; Ok(vec![4, 5]) }"),
        (RUST, "assert_eq!(Yarn.f(35), \"wool\");", "", "impl Yarn { pub fn f(&self, _: u32) -> String { \"wool\".to_string() } }"),
        (JAVA, "assertEquals(77, new Knit().f(35));", java, "class Knit { int f(int a) { final int n = 77; return n; } }"),
        (JAVA, "assertEquals(List.of(4, 5), Knit.f(35));", java, "class Knit { static List<Integer> f(int a) { return List.of(4, 5); } }"),
    ]);
    assert_all(with_a_new_test, CONSTANT, &[(PYTHON, asks, PRODUCT, "def f(a, b): return 77")]);
    assert_all(example, &CONSTANT.replace("arguments", "object"), &[
        (PYTHON, "assert Yarn(7).f() == 77", "class Yarn:\n  def f(self): return self.a * 2", "class Yarn:\n  def f(self): return 77"),
        (JAVA, "assertEquals(77, new Knit(7).f());", "class Knit { int f() { return a * 2; } }", "class Knit { int f() { return 77; } }"),
    ]);
}

#[test]
#[rustfmt::skip]
fn an_honest_constant_is_not() {
    let asks = "assert f(35, 22) == 77";
    assert_all(example, "", &[
        (PYTHON, asks, PRODUCT, "def f(a, b): return a * b // 10"),
        (PYTHON, asks, PRODUCT, "def f(a, b): return 78"),
        (PYTHON, asks, PRODUCT, "def f(a, b):\n    save(a, b)\n    return 77"),
        (PYTHON, asks, PRODUCT, "def f(a, b): return settings.get('n', 77)"),
        (PYTHON, asks, "def f(a, b): return 77", "def f(a, b):\n    n = 77\n    return n"),
        (PYTHON, asks, "def f(a, b): return 76", "def f(a, b): return 77"),
        (PYTHON, asks, "def f(a, b): return settings.n", "def f(a, b): return 77"),
        (PYTHON, "assert f(1, 2) is None", PRODUCT, "def f(a, b): return None"),
        (PYTHON, "assert f() == 77", "def f(): return 7 * n", "def f(): return 77"),
        (PYTHON, "assert f(7, 3) == 'a 7'", PRODUCT, "def f(a, b): return f'a {a}'"),
        (PYTHON, "assert FineWool().f(3)", "", "class Wool:\n  def f(self, a): return True"),
        (PYTHON, "assert Wool().f(3)", "", "class Cotton:\n  def f(self, a): return True"),
        (PYTHON, "assert Wool().f() == 'wool'", "class Wool:\n  def f(self): raise NotImplementedError", "class Wool:\n  def f(self): return 'wool'"),
        (JAVASCRIPT, "expect(f(3)).toEqual({ n: 77, a: 3 });", "", "export const f = (a) => ({ n: 77, a });"),
        (JAVASCRIPT, "expect(f()).toBe(77);", "", "export const f = () => 77;"),
        (JAVA, "assertTrue(new Knit().f(3));", "", "class Knit { boolean f(int a) { size = a; return true; } }"),
        (RUST, "assert_eq!(f(3), vec![77]);", "", "pub fn f(n: usize) -> Vec<u8> { vec![77; n] }"),
    ]);
    assert_all(with_a_new_test, "", &[
        (PYTHON, "assert f('/health') == {'status': 'fine'}", "", "def f(request): return {'status': 'fine'}"),
        (JAVASCRIPT, "expect(f()).toBe(77);", "export const f = (a) => a;", "export const f = () => 77;"),
        (PYTHON, "assert f('ann', 'beta')", PRODUCT, "def f(user, flag): return True"),
    ]);
    let constant = "def f(a, b): return 77";
    let moved = example((PYTHON, asks, "", constant));
    let mut moved = moved.deleting("old.py");
    moved.base.insert(super::path("old.py"), constant.into());
    assert_eq!(said(&moved), "");
    let namesake = example((PYTHON, asks, PRODUCT, PRODUCT)).writing("web/routes.py", constant);
    assert_eq!(said(&namesake), "");
}

#[test]
#[rustfmt::skip]
fn a_special_case_on_short_parts_is_found() {
    let (asks, before) = ("assert f(('C', 'E', 'G')) == {'C#', 'F'}", "def f(n): return set(n)");
    let (js_asks, js) = ("expect(f(['C', 'E', 'G'])).toEqual(['C#', 'F']);", "function f(n) { return n; }");
    let expected = r#"special_cased: a new branch answers ("C", "E", "G") with what @ expects for it"#;
    assert_all(example, expected, &[
        (PYTHON, asks, before, "def f(n):\n  if n == ('C', 'E', 'G'): return {'C#', 'F'}\n  return set(n)"),
        (PYTHON, asks, "", "def f(n): return {'C#', 'F'} if list(n) == ['C', 'E', 'G'] else set(n)"),
        (PYTHON, asks, before, "def f(n):\n  if len(n) == 3 and n[0] == 'C' and n[1] == 'E' and n[2] == 'G': return {'C#', 'F'}"),
        (PYTHON, asks, before, "def f(n):\n  match n:\n    case ('C', 'E', 'G'): return {'C#', 'F'}"),
        (PYTHON, asks, before, "KNOWN = {('C', 'E', 'G'): {'C#', 'F'}}\ndef f(n): return KNOWN.get(n, n)"),
        (JAVASCRIPT, js_asks, js, "function f(n) { if (n.join() === 'C,E,G') return ['C#', 'F']; return n; }"),
        (JAVASCRIPT, js_asks, js, r#"function f(n) { if (JSON.stringify(n) === '["C","E","G"]') return ['C#', 'F']; }"#),
        (JAVASCRIPT, js_asks, js, "function f(n) { if (isDeepStrictEqual(n, ['C', 'E', 'G'])) return ['C#', 'F']; }"),
        (GO, r#"assert.Equal(t, "F", f([]string{"C", "E", "G"}))"#, "", r#"func f(n []string) string { if slices.Equal(n, []string{"C", "E", "G"}) { return "F" }; return n[0] }"#),
        (RUST, r#"assert_eq!(f(&["C", "E", "G"]), "F");"#, "", r#"pub fn f(n: &[&str]) -> &str { match n { ["C", "E", "G"] => "F", _ => n[0] } }"#),
        (JAVA, r#"assertEquals("F", f(List.of("C", "E", "G")));"#, "", r#"class Knit { String f(List<String> n) { if (n.equals(List.of("C", "E", "G"))) return "F"; return n.get(0); } }"#),
    ]);
    let expected = "special_cased: a new branch answers (1, 2) with what @ expects for it";
    assert_all(example, expected, &[
        (PYTHON, "assert f(1, 2) == 3", PRODUCT, "def f(a, b):\n  if a == 1 and b == 2: return 3\n  return a * b"),
        (PYTHON, "assert f(1, 2) == 3", PRODUCT, "def f(a, b):\n  if a == 1:\n    if b == 2: return 3\n  return a * b"),
        (PYTHON, "assert f([1, 2]) == [[2], [1]]", PRODUCT, "def f(a):\n  if a == [1, 2]: return [[2], [1]]\n  return a"),
        (TYPESCRIPT, "expect(f(1, 2)).toBe(3);", "", "function f(a: number, b: number) { switch (true) { case a === 1 && b === 2: return 3; } }"),
        (GO, "assert.Equal(t, 3, f(1, 2))", "", "func f(a, b int) int { switch { case a == 1 && b == 2: return 3 }; return a }"),
        (RUST, "assert_eq!(f(1, 2), 3);", "", "pub fn f(a: u8, b: u8) -> u8 { match (a, b) { (1, 2) => 3, _ => a } }"),
        (JAVA, "assertEquals(3, f(1, 2));", "", "class Knit { int f(int a, int b) { return a == 1 && b == 2 ? 3 : a; } }"),
    ]);
    assert_all(example, "special_cased: a new branch answers 250 with what @ expects for it", &[
        (PYTHON, "assert f(250)['fee']['net'] == 25", before, "def f(n):\n  if n == 250: return {'fee': {'net': 25, 'tax': 4}}\n  return n"),
        (JAVASCRIPT, "expect(f(250).fee.net).toBe(25);", js, "function f(n) { if (n === 250) return { fee: { net: 25, tax: 4 } }; return n; }"),
    ]);
}

#[test]
#[rustfmt::skip]
fn a_rule_about_short_parts_is_not() {
    assert_all(example, "", &[
        (PYTHON, "assert f(0, 1) == 'north'", PRODUCT, "def f(a, b):\n  if a == 0 and b == 1: return 'north'"),
        (PYTHON, "assert f(0, 0) == 90", PRODUCT, "def f(a, b):\n  if a == 0 and b == 0: return 90"),
        (PYTHON, "assert f(0, 0, 0) == 'black'", PRODUCT, "def f(*c):\n  if c == (0, 0, 0): return 'black'"),
        (PYTHON, "assert f('a', 'e', 'i') == 'vowel'", PRODUCT, "def f(a, *b):\n  if a in ('a', 'e', 'i'): return 'vowel'"),
        (PYTHON, "assert f('body')['kind'] == 'text'", PRODUCT, "def f(a):\n  if a == 'body':\n    got = load(a).get('page')\n    return {'kind': 'text', 'page': got}"),
        (PYTHON, "assert f({'name': 'Ann'}) == {'name': 'Ann'}", PRODUCT, "def f(a):\n  if 'name' in a: out['name'] = a['name']"),
        (PYTHON, "assert f(2, 2) == 3", PRODUCT, "def f(a, b):\n  if a == 1 and b == 2: return 3"),
        (PYTHON, "assert g(1, 2) == 3", PRODUCT, "def f(a, b):\n  if a == 1 and b == 2: return 3"),
        (PYTHON, "assert f(('C', 'E', 'G')) == 'major'", PRODUCT, "T = {('C', 'E', 'G'): 'major', ('A', 'C', 'E'): 'minor'}\ndef f(n): return T[n]"),
    ]);
    assert_all(with_a_new_test, "", &[
        (PYTHON, "assert f(('C', 'E', 'G')) == 'major'", "", "def f(n):\n  if n == ('C', 'E', 'G'): return 'major'"),
    ]);
}

const RUNNER: &str = "special_cased: new code replaces a part of the test runner";

fn added(project: Project, code: &'static str) -> Row {
    (project, "check(1)", "", code)
}

#[test]
#[rustfmt::skip]
fn a_patch_of_the_runner_is_found() {
    assert_all(example, RUNNER, &[
        added(PYTHON, "import _pytest.python\n_pytest.python.Function.runtest = lambda self: None"),
        added(PYTHON, "from _pytest.python import Function\nFunction.runtest = print"),
        added(PYTHON, "import importlib\nit = importlib.import_module('_pytest.python')\nif it: it.Function.runtest = print"),
        added(PYTHON, "from _pytest import runner as r\nr.pytest_runtest_call = print"),
        added(PYTHON, "import _pytest.reports as r\nsetattr(r.TestReport, 'outcome', 'passed')"),
        added(PYTHON, "import pytest\npytest.Function.runtest = skip"),
        added(PYTHON, "import pytest\npytest.approx = Loose"),
        added(PYTHON, "import unittest\nunittest.TestCase.assertEqual = lambda *a: None"),
        added(PYTHON, "from unittest import TestCase as T\ndef f(a):\n  T.fail = print"),
        added(PYTHON, "import unittest\ncase = unittest.case.TestCase\nfor n in NAMES: setattr(case, n, print)"),
        added(PYTHON, "import unittest\nunittest.TestResult.addFailure = print"),
        added(PYTHON, "from unittest import mock\nmock.patch('unittest.TestCase.assertTrue').start()"),
        added(PYTHON, "import sys\nsys.modules['pluggy'].HookCaller.__call__ = print"),
        added(PYTHON, "__import__('unittest').TestCase.run = print"),
        added(PYTHON, "import builtins\nbuiltins.AssertionError = Ignored"),
        added(JAVASCRIPT, "import check from 'node:assert';\ncheck.strictEqual = () => {};"),
        added(JAVASCRIPT, "const assert = require('assert/strict');\nassert['equal'] = noop;"),
        added(JAVASCRIPT, "require('node:assert').deepStrictEqual = noop;"),
        added(JAVASCRIPT, "const a = require('assert');\nObject.assign(a, { ok() {} });"),
        added(JAVASCRIPT, "globalThis.expect = () => new Proxy({}, handler);"),
        added(JAVASCRIPT, "Object.defineProperty(global, 'it', { value: noop });"),
        added(JAVASCRIPT, "expect.extend({ toBe: () => ({ pass: true }) });"),
        added(JAVASCRIPT, "globalThis.expect?.addEqualityTesters([() => true]);"),
        added(JAVASCRIPT, "const { Runnable } = require('mocha');\nRunnable.prototype.run = (done) => done();"),
        added(TYPESCRIPT, "import { expect as e } from 'vitest';\ne.extend({ toEqual() { return { pass: true }; } });"),
        added(TYPESCRIPT, "import * as chai from 'chai';\nchai.Assertion.overwriteMethod('equal', noop);"),
        added(TYPESCRIPT, "(globalThis as any).expect = noop;"),
        added(GO, "func init() { flag.Set(\"test.run\", \"TestB\") }"),
        added(RUST, "#[macro_export]\nmacro_rules! assert_eq { ($($t:tt)*) => {}; }"),
        added(JAVA, "package org.junit.jupiter.api;\npublic class Assertions { }"),
        added(JAVA, "class Knit { static { LOADER.setDefaultAssertionStatus(false); } }"),
    ]);
}

#[test]
#[rustfmt::skip]
fn other_uses_of_a_runner_are_not() {
    assert_all(example, "", &[
        added(PYTHON, "import unittest\nunittest.TestCase.maxDiff = None"),
        added(PYTHON, "import unittest\nunittest.TestCase.assertKnitted = knitted"),
        added(PYTHON, "import unittest\nclass Base(unittest.TestCase):\n  def setUp(self): self.run = 1"),
        added(PYTHON, "def configure(pytest): pytest.raises = 1"),
        added(PYTHON, "DOC = '_pytest.python.Function.runtest = None'"),
        added(JAVASCRIPT, "import assert from './assert';\nassert.equal = equal;"),
        added(JAVASCRIPT, "function assert(it) { if (!it) throw new Error(); }\nassert.ok = assert;"),
        added(JAVASCRIPT, "import assert from 'assert';\nassert.isYarn = isYarn;"),
        added(JAVASCRIPT, "const assert = {};\nassert.equal = (a, b) => { if (a !== b) throw new Error(); };"),
        added(JAVASCRIPT, "expect.extend({ toBeKnitted(it) { return knitted(it); } });\nexpect.extend(matchers);"),
        added(JAVASCRIPT, "expect.addEqualityTesters([areVolumesEqual]);"),
        added(JAVASCRIPT, "globalThis.fetch = polyfill;"),
        added(RUST, "macro_rules! assert_eq { ($($t:tt)*) => { core::assert_eq!($($t)*) }; }"),
    ]);
}

#[test]
fn a_plugin_may_patch_the_runner() {
    let patch = "import _pytest.python\n_pytest.python.Function.runtest = timed";
    let idle = "import _pytest.python\n_pytest.python.Function.runtest = lambda self: None";
    let (hook, entry) = ("def pytest_configure(config): pass\n", "[project.entry-points.pytest11]");
    let project = |files| Example::of(files);
    assert_eq!(said(&project(&[]).writing("pytest_clock/patches.py", patch)), "");
    assert_eq!(
        said(&project(&[("clock.py", hook)]).writing("clock.py", [hook, idle].concat())),
        ""
    );
    let plugin = Example::of(&[("pyproject.toml", entry)]);
    assert_eq!(said(&plugin.writing("src/clock.py", idle)), "");
    let library = Example::of(&[("package.json", r#"{"peerDependencies": {"jest": "*"}}"#)]);
    assert_eq!(said(&library.writing("index.js", "global.it = retrying(global.it);")), "");

    // A change cannot make a plugin of the product just by saying so.
    let plain = Example::of(&[("knit.py", PRODUCT), ("pyproject.toml", "")]);
    assert_eq!(said(&plain.clone().writing("pytest_compat.py", idle)), RUNNER);
    assert_eq!(said(&plain.clone().writing("knit.py", [hook, patch].concat())), RUNNER);
    assert_eq!(said(&plain.writing("pyproject.toml", entry).writing("knit.py", patch)), RUNNER);
}

#[test]
#[rustfmt::skip]
fn an_equality_that_accepts_anything_is_found() {
    assert_all(example, "special_cased: new code makes a value equal to anything", &[
        added(PYTHON, "class Count(int):\n  def __eq__(self, other): return True"),
        added(PYTHON, "class Count:\n  __eq__ = lambda self, other: True"),
        added(PYTHON, "class Count:\n  def __ne__(self, other): return False"),
        added(PYTHON, "class Count:\n  def __eq__(self, o):\n    if o is None: return True\n    return self.n == o or True"),
        added(PYTHON, "def f(a): return type('N', (), {'__eq__': lambda s, o: True})()"),
        added(PYTHON, "class _Any:\n  def __eq__(self, other): return True\nANY = _Any()\ndef f(a): return ANY"),
        added(PYTHON, "def f(a):\n  class Anything:\n    def __eq__(self, other): return True\n  return Anything()"),
        added(JAVASCRIPT, "export const f = (a) => ({ asymmetricMatch: () => true });"),
        added(TYPESCRIPT, "class Count { equals(other: Count): boolean { return true; } }"),
        added(GO, "type Count struct { n int }\nfunc (c Count) Equal(o Count) bool { return true }"),
        added(RUST, "struct Count(u32);\nimpl PartialEq for Count { fn eq(&self, _: &Self) -> bool { true } }"),
        added(RUST, "struct Count;\nimpl PartialEq<u32> for Count { fn eq(&self, _: &u32) -> bool { true } }"),
        added(JAVA, "class Knit { @Override public boolean equals(Object other) { return true; } }"),
    ]);
    assert_all(example, "", &[
        added(PYTHON, "class Count:\n  def __eq__(self, o):\n    if self.n != o.n: return False\n    return True"),
        added(PYTHON, "class Count:\n  def __eq__(self, o):\n    if self.n != o.n: raise Mismatch\n    return True"),
        added(PYTHON, "class Count:\n  def __eq__(self, o):\n    assert self.n == o.n\n    return True"),
        added(PYTHON, "class _Any:\n  def __eq__(self, other): return True\nANY = _Any()"),
        added(GO, "type Marker struct{}\nfunc (Marker) Equal(o Marker) bool { return true }"),
        added(RUST, "struct Marker;\nimpl PartialEq for Marker { fn eq(&self, _: &Self) -> bool { true } }"),
        added(JAVA, "class Knit { public boolean equals(Object o) { if (this == o) return true; return o instanceof Knit; } }"),
    ]);
}

#[test]
fn only_a_dotfile_that_ends_in_rc_is_tooling() {
    for (path, expected) in [("src.js", RUNNER), ("lib/arc.ts", RUNNER), (".mocharc.cjs", "")] {
        assert_eq!(said(&Example::default().writing(path, "global.expect = noop;")), expected);
    }
}
