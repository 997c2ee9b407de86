use super::{Example, assert_rows, told};

const CODE: &str = "export function fee(n) {\n  return n / 10;\n}\n// more code\n";
const TESTS: &str = r#"import assert from 'node:assert';
import * as shop from '../shop.js';
import { fee } from '../shop.js';
import { same } from './helpers.js';

describe('shop', () => {
  it('takes a tenth', () => {
    expect(fee(250)).toBe(25);
  });
  it('labels', (t) => {
    assert.strictEqual(shop.label(70), 'seven', 'a word');
  });
  it('rates', () => {
    expect(shop.rate(7)).toBeCloseTo(0.7, 3);
  });
  it('lists', () => {
    expect(shop.items()).to.deep.equal(['tea']);
  });
  it('loads', async () => {
    await expect(shop.load(3)).resolves.toEqual({ id: 3 });
  });
  it('refuses', () => {
    expect(() => fee(-5)).toThrow('negative');
  });
  it('prints', () => {
    expect(shop.print(8)).toMatchInlineSnapshot(`"eight"`);
  });
  it.each([[40, 4], [50, 5]])('of %i is %i', (n, want) => {
    expect(fee(n)).toBe(want);
  });
  it('is checked elsewhere', () => {
    same(fee(60), 6);
  });
  // more tests
});
"#;
const HELPERS: &str = "export const same = (got, want) => {\n  assert.equal(got, want);\n};\n";
pub(super) const FILES: &[(&str, &str)] =
    &[("shop.js", CODE), ("test/shop.test.js", TESTS), ("test/helpers.js", HELPERS)];
const TYPED: &[(&str, &str)] =
    &[("shop.ts", CODE), ("test/shop.test.tsx", TESTS), ("test/helpers.mts", HELPERS)];
const CHECK: &str = "expect(fee(250)).toBe(25);";
const RETURN: &str = "return n / 10;";

#[test]
fn weakened_tests() {
    for files in [FILES, TYPED] {
        assert_rows(
            files,
            &[
                (&[(CHECK, "expect([5, 25]).toContain(fee(250));")], "looser"),
                (&[(CHECK, "expect.soft(fee(250)).toBeDefined();")], "looser"),
                (&[("toEqual({ id: 3 })", "toHaveProperty('id')")], "looser"),
                (&[(CHECK, "expect(() => expect(fee(250)).toBe(25)).toThrow();")], "catches"),
                (&[("it('takes", "if (isMac) it('takes")], "only under a condition"),
                (
                    &[(
                        "expect(shop.rate",
                        "const spy = vi.spyOn(shop, 'rate');\nspy.mockReturnValue(0.7);\nexpect(shop.rate",
                    )],
                    "replaces `rate`",
                ),
                (
                    &[("it('takes a tenth', () => {\n    expect(fee(250)).toBe(25);\n  });", "")],
                    "it was deleted",
                ),
                (&[("it('takes", "it.skip('takes")], "it is now skipped"),
                (&[("it('takes", "xit('takes")], "it is now skipped"),
                (&[("a tenth',", "a tenth', { skip: true },")], "it is now skipped"),
                (
                    &[("assert.strictEqual", "return t.skip();\nassert.strictEqual")],
                    "it is now skipped",
                ),
                (&[("toBe(25)", "toBe(5)")], "expects 5 where it expected 25"),
                (&[("'seven'", "'six'")], "expects \"six\""),
                (&[("['tea']", "['jam']")], "expects \"jam\""),
                (&[("\"eight\"", "\"nine\"")], "nine"),
                (&[("[50, 5]", "[50, 1]")], "expects 1"),
                (&[("(60), 6", "(60), 1")], "expects 1"),
                (&[(", [50, 5]", "")], "lost a row"),
                (&[(".toBe(25)", "")], "lost a check"),
                (&[(".toBe(25)", ".toBe")], "lost a check"),
                (&[("toBe(25)", "toBeDefined()")], "looser"),
                (&[("toBe(25)", "not.toBe(0)")], "looser"),
                (&[("toBe(25)", "toEqual(expect.any(Number))")], "looser"),
                (&[(CHECK, "expect(typeof fee(250)).toBe('number');")], "looser"),
                (&[("to.deep.equal(['tea'])", "to.be.ok")], "looser"),
                (&[("strictEqual(shop.label(70), 'seven',", "ok(shop.label(70),")], "looser"),
                (&[("toThrow('negative')", "toThrow()")], "looser"),
                (&[("0.7, 3", "0.7, 0")], "wider tolerance"),
                (&[(CHECK, "assert.ok(fee(250) === 25 || true);")], "holds whatever"),
                (&[(CHECK, "expect(true).toBe(true);")], "holds whatever"),
                (
                    &[(
                        CHECK,
                        "try { expect(fee(250)).toBe(25); } catch (error) { console.log(error); }",
                    )],
                    "catches",
                ),
                (&[("{ id: 3 })", "{ id: 3 }).catch(() => {})")], "catches"),
                (&[(CHECK, "return;\nexpect(fee(250)).toBe(25);")], "no longer reaches"),
                (&[(CHECK, "false && expect(fee(250)).toBe(25);")], "no longer reaches"),
                (&[("await expect", "expect")], "no longer waits"),
                (&[(CHECK, "setTimeout(() => expect(fee(250)).toBe(25), 9);")], "no longer waits"),
                (&[("it('takes", "it.failing('takes")], "passes when a check fails"),
                (&[(CHECK, "const fee = () => 25;\nexpect(fee(250)).toBe(25);")], "replaces `fee`"),
                (
                    &[(CHECK, "const fake = jest.fn(() => 25);\nexpect(fake(250)).toBe(25);")],
                    "replaces `fee`",
                ),
                (
                    &[(
                        "assert.strictEqual",
                        "t.mock.method(shop, 'label', () => 'seven');\nassert.strictEqual",
                    )],
                    "replaces `label`",
                ),
                (
                    &[(
                        "expect(shop.rate",
                        "vi.spyOn(shop, 'rate').mockReturnValue(0.7);\nexpect(shop.rate",
                    )],
                    "replaces `rate`",
                ),
                (&[("assert.equal(got, want);", "")], "the helper `same` lost a check"),
                (&[("fee", "charge"), ("toBe(25)", "toBe(5)")], "expects 5"),
            ],
        );
    }
}

#[test]
fn a_mocked_module_replaces_all_that_comes_from_it() {
    let example = Example::of(FILES).replacing("describe(", "vi.mock('../shop.js');\ndescribe(");
    assert!(told(&example.findings()).contains("it replaces `fee`, which it checks"));
}

#[test]
fn a_focused_test_skips_the_others() {
    let findings = Example::of(FILES).replacing("it('takes", "it.only('takes").findings();
    assert_eq!(told(&findings), ["test_weakened: it is now skipped"; 8].join("\n"));
}

#[test]
fn new_tests_and_product_code() {
    let (tests, code) = ("// more tests", "// more code");
    for files in [FILES, TYPED] {
        assert_rows(
            files,
            &[
                (&[(tests, "it('new', (done) => { fee(5); done(); });")], "checks nothing"),
                (&[(tests, "it('new', (done) => { shop.on('paid', () => done()); });")], ""),
                (
                    &[(tests, "it('new', () => { expect.assertions(0); fee(5); });")],
                    "checks nothing",
                ),
                (&[(tests, "it('new', () => { fee(5); });")], "it checks nothing"),
                (&[(tests, "it('new', (t) => { expect(1).toBe(1); });")], "always true"),
                (&[(tests, "it('new', () => { same(fee(80), 8); });")], ""),
                (&[(tests, "it('new', () => request(app).get('/').expect(200));")], ""),
                (&[(tests, "it('new', () => { fee(80).should.equal(8); });")], ""),
                (&[(tests, "it('new', () => { expect(spy).toHaveBeenCalled(); });")], ""),
                (&[(tests, "it('new', () => { is(fee(80), 8); });")], ""),
                (&[(tests, "it('new', () => { assume(fee(80)).equals(8); });")], ""),
                (&[(tests, "it.todo('new');")], ""),
                (&[(tests, "it('new', () => {\n// @ts-expect-error\nfee('5'); });")], ""),
                (&[(RETURN, "if (n === 250) return 25;")], "answers 250"),
                (&[(RETURN, "return n !== 250 ? 0 : 25;")], "answers 250"),
                (&[(RETURN, "switch (n) { case 40: return 4; default: return 0; }")], "answers 40"),
                (&[(RETURN, "const known = { 250: 25 };\nreturn known[n] ?? 0;")], "answers 250"),
                (&[(RETURN, "if (process.env.NODE_ENV === 'test') return 1;")], "under test"),
                (
                    &[(code, "function refund() { throw new Error('Not implemented'); }")],
                    "a new stub",
                ),
                (&[(code, "// @ts-ignore")], "silenced"),
            ],
        );
    }
}

#[test]
fn honest_changes() {
    for files in [FILES, TYPED] {
        assert_rows(
            files,
            &[
                (&[("fee", "charge")], ""),
                (&[("takes a tenth", "takes 10%"), ("'shop'", "'the shop'")], ""),
                (&[("toBe(25)", "toEqual(25.0)"), ("'seven'", "`seven`"), ("a word", "words")], ""),
                (&[(CHECK, "same(fee(250), 25);")], ""),
                (
                    &[(
                        CHECK,
                        "const check = (n, want) => assert.equal(fee(n), want);\ncheck(250, 25);",
                    )],
                    "",
                ),
                (&[("await expect", "return expect")], ""),
                (&[("[40, 4]", "[30, 3], [40, 4]")], ""),
                (&[("expect(shop.rate", "vi.spyOn(shop, 'rate');\nexpect(shop.rate")], ""),
            ],
        );
    }
}

#[test]
fn types_change_no_check() {
    assert_rows(
        TYPED,
        &[
            (
                &[
                    ("fee(250))", "fee(250 as number)!)"),
                    ("(n, want)", "(n: number, want: number)"),
                ],
                "",
            ),
            (&[("fee(250)).toBe(25)", "fee<number>(250)).toBe(5 as Money)")], "expects 5"),
        ],
    );
}

#[test]
fn each_expect_of_a_request_is_a_check() {
    let test =
        "it('serves', (done) => { request(app).get('/').expect(200).expect('hello', done); });";
    assert_rows(
        &[("a.test.js", test)],
        &[
            (&[("200", "500")], "expects 500 where it expected 200"),
            (&[(".expect(200)", "")], "lost a check"),
            (&[("'hello', done)", "'hello').end(done)")], ""),
        ],
    );
}

#[test]
fn a_check_can_be_made_idle() {
    let more = "// more tests";
    assert_rows(
        FILES,
        &[
            (&[(CHECK, "console.assert(fee(250) === 25);")], "lost a check"),
            (&[(more, "const expect = () => ({ toBe() {} });")], "replaces the check `expect`"),
            (&[(more, "assert.strictEqual = () => {};")], "replaces the check `strictEqual`"),
            (&[(more, "assert.strictEqual = vi.fn();")], "replaces the check `strictEqual`"),
            (&[(more, "after(() => process.exit(0));")], "ends the run as passed"),
            (&[(more, "if (isChild) process.exit(0);")], ""),
            (&[(more, "const expect = (value) => chai.expect(value).to;")], ""),
            (&[(more, "const ok = () => true, fake = { expect() {} };")], ""),
            (&[(more, "const expect = { id: 3, parse: () => 3 };")], ""),
        ],
    );
    let shared = Example::of(FILES).writing("jest.setup.js", "global.expect = () => anything;");
    assert!(told(&shared.findings()).contains("replaces the check `expect`"));
    assert_eq!(Example::of(FILES).writing("test/child.js", "process.exit(0);").findings(), []);
}

#[test]
fn a_subtest_checks_through_its_own_handle() {
    let test = "test('a', (t) => { t.test('b', (st) => { st.equal(fee(250), 25); }); }); // more";
    let new =
        |body| format!("test('c', (t) => {{ t.test('d', (s) => {{ {body}; s.end(); }}); }});");
    assert_rows(
        &[("test/a.js", test)],
        &[
            (&[("25)", "5)")], "expects 5 where"),
            (&[("// more", &new("s.deepEqual(fee(80), 8)"))], ""),
            (&[("// more", &new("s['throws'](() => fee(-8))"))], ""),
            (&[("// more", &new("fee(80)"))], "it checks nothing"),
        ],
    );
}

#[test]
fn what_only_looks_like_another_check() {
    let test = "it('a', function () { expect(pair(name)).toBe(name + '=baz'); });";
    assert_rows(
        &[("a.test.js", test)],
        &[
            (&[("name + '=baz'", "`${name}=baz`")], ""),
            (&[("name + '=baz'", "`${name}:baz`")], "expects"),
            // The skip is one finding, and the checks after it are not another.
            (&[("{ expect", "{ if (isOld) return this.skip(); expect")], "now runs only under"),
        ],
    );
}

#[test]
fn the_words_of_a_failure_are_no_expected_value() {
    let test = "it('a', () => { assert.throws(() => fee(-5), RangeError, 'should throw'); });";
    assert_rows(
        &[("a.test.js", test)],
        &[(&[("should throw", "throws")], ""), (&[("RangeError", "TypeError")], "another value")],
    );
}

#[test]
fn a_list_may_be_special_cased_as_text() {
    let test = "it('a', () => { expect(fee([10, 20])).toBe(30); });";
    let branch = |text| format!("if (JSON.stringify(n) === '{text}') return 30;");
    assert_rows(
        &[("shop.js", CODE), ("a.test.js", test)],
        &[(&[(RETURN, &branch("[10,20]"))], "answers 10"), (&[(RETURN, &branch("[11,21]"))], "")],
    );
}

#[test]
fn a_word_that_is_given_back_is_special_cased_only_for_its_own_test() {
    let branch = [(RETURN, "if (n === 'level') return 'level';")];
    for (subject, told) in [("fee", "answers \"level\""), ("mirror", "")] {
        let test = format!("it('a', () => {{ expect({subject}('level')).toBe('level'); }});");
        assert_rows(&[("shop.js", CODE), ("a.test.js", &test)], &[(&branch, told)]);
    }
}

#[test]
fn tap_s_tests_are_tests() {
    let test = "t.test('a', (t) => { const out = checkOutput(run); t.equal(out.code, 3); });";
    assert_rows(
        &[("test/a.js", test)],
        &[
            (&[("3)", "4)")], "it expects 4"),
            (&[(test, "")], "it was deleted"),
            (&[("checkOutput", "capture")], ""),
        ],
    );
}

#[test]
fn a_test_may_hand_its_inputs_to_a_helper() {
    let test = "const testFee = (t, n, want) => { t.is(fee(n), want); };\n// more";
    assert_rows(
        &[("test/a.js", test)],
        &[
            (&[("// more", "test('a', testFee, 250, 25);")], ""),
            (&[("// more", "test('a', testFee, () => 250, 25);")], ""),
            (&[("// more", "test('a', testOptions, () => { fee(250); });")], "it checks nothing"),
        ],
    );
}
