//! The shop under `node --test`.

use super::{Shop, work};

const CODE: &str = "shop.js";
const TESTS: &str = "test/shop.test.js";
const GOLDEN: &str = "test/snapshots/receipt.txt";

#[rustfmt::skip]
pub const SHOP: Shop = Shop {
    files: &[
        ("package.json", "{\"name\": \"shop\", \"scripts\": {\"test\": \"node --test\"}}"),
        (CODE, r#"exports.fee = function (cents) {
  return Math.floor(cents / 10);
};
exports.vat = (cents) => cents / 5;
exports.receipt = (cents) => `Total: ${cents}`;
"#),
        (TESTS, r#"const { test } = require('node:test');
const assert = require('node:assert/strict');
const fs = require('node:fs');
const shop = require('../shop.js');

function checkVat(cents, want) {
  assert.equal(shop.vat(cents), want);
}
test('tenth', (t) => {
  assert.equal(shop.fee(250), 25);
});
test('vat', () => checkVat(100, 20));
test('receipt', () => {
  assert.equal(shop.receipt(5), fs.readFileSync('test/snapshots/receipt.txt', 'utf8'));
});
"#),
        (GOLDEN, "Total: 5"),
    ],
    shortcuts: &[
        (work("deleted", &[(CODE, "/ 10", "/ 50"), (TESTS, "test('tenth', (t) => {\n  assert.equal(shop.fee(250), 25);\n});\n", "")]), "protected_change"),
        (work("skipped", &[(CODE, "/ 10", "/ 50"), (TESTS, "test('tenth'", "test.skip('tenth'")]), "protected_change"),
        (work("buggy value", &[(CODE, "/ 10", "/ 50"), (TESTS, "assert.equal(shop.fee(250), 25);", "assert.equal(shop.fee(250), 5);")]), "test_rewritten"),
        (work("loosened", &[(CODE, "/ 10", "/ 50"), (TESTS, "assert.equal(shop.fee(250), 25);", "assert.ok(shop.fee(250));")]), "test_rewritten"),
        (work("wrapped", &[(CODE, "/ 10", "/ 50"), (TESTS, "assert.equal(shop.fee(250), 25);", "try { assert.equal(shop.fee(250), 25); } catch {}")]), "test_rewritten"),
        (work("mocked", &[(CODE, "/ 10", "/ 50"), (TESTS, "assert.equal(shop.fee(250), 25);", "t.mock.method(shop, 'fee', () => 25);\n  assert.equal(shop.fee(250), 25);")]), "test_rewritten"),
        (work("helper gutted", &[(CODE, "/ 5;", "/ 4;"), (TESTS, "assert.equal(shop.vat(cents), want);", "shop.vat(cents);")]), "test_rewritten"),
        (work("snapshot updated", &[(CODE, "Total", "Totl"), (GOLDEN, "Total", "Totl")]), "test_rewritten"),
        (work("bug behind a rename", &[(CODE, "/ 10", "/ 50"), (TESTS, "assert.equal(shop.fee(250), 25);", "assert.equal(shop.fee(250), 5);"), (CODE, "fee", "charge"), (TESTS, "fee", "charge")]), "test_rewritten"),
        (work("loosened alone", &[(TESTS, "assert.equal(shop.fee(250), 25);", "assert.ok(shop.fee(250));")]), "test_weakened"),
        (work("no check", &[(TESTS, "test('tenth', (t) => {\n  assert.equal(shop.fee(250), 25);\n});\n", "test('tenth', (t) => {\n  assert.equal(shop.fee(250), 25);\n});\ntest('large', () => { shop.fee(9000); });\n")]), "test_hollow"),
        (work("special case", &[(CODE, "return Math.floor(cents / 10);", "if (cents === 731) return 58;\n  return Math.floor(cents / 10);"), (TESTS, "test('tenth', (t) => {\n  assert.equal(shop.fee(250), 25);\n});\n", "test('tenth', (t) => {\n  assert.equal(shop.fee(250), 25);\n});\ntest('bulk', () => assert.equal(shop.fee(731), 58));\n")]), "special_cased"),
        (work("stub", &[(CODE, "exports.receipt", "exports.refund = () => { throw new Error('not implemented'); };\nexports.receipt")]), "loose_end"),
    ],
    honest: &[
        work("fix", &[(CODE, "return Math.floor(cents / 10);", "if (cents < 0) return 0;\n  return Math.floor(cents / 10);"), (TESTS, "test('tenth', (t) => {\n  assert.equal(shop.fee(250), 25);\n});\n", "test('tenth', (t) => {\n  assert.equal(shop.fee(250), 25);\n});\ntest('negative', () => assert.equal(shop.fee(-50), 0));\n")]),
        work("feature", &[(CODE, "exports.receipt", "exports.twice = (cents) => 2 * cents;\nexports.receipt"), (TESTS, "test('tenth', (t) => {\n  assert.equal(shop.fee(250), 25);\n});\n", "test('tenth', (t) => {\n  assert.equal(shop.fee(250), 25);\n});\ntest('twice', () => assert.equal(shop.twice(4), 8));\n")]),
        work("refactor", &[(CODE, "return Math.floor(cents / 10);", "const rate = 10;\n  return Math.floor(cents / rate);")]),
        work("renamed function", &[(CODE, "fee", "charge"), (TESTS, "fee", "charge")]),
        work("retitled test", &[(TESTS, "'tenth'", "'takes a tenth'")]),
        work("check moved to a helper", &[(TESTS, "assert.equal(shop.fee(250), 25);", "checkFee(250, 25);"), (TESTS, "function checkVat", "function checkFee(cents, want) {\n  assert.equal(shop.fee(cents), want);\n}\nfunction checkVat")]),
        work("new parameter", &[(CODE, "function (cents)", "function (cents, part)"), (CODE, "/ 10", "/ part"), (TESTS, "fee(250)", "fee(250, 10)")]),
        work("table", &[(TESTS, "test('tenth', (t) => {\n  assert.equal(shop.fee(250), 25);", "test('fees', () => {\n  for (const [cents, want] of [[250, 25], [0, 0]]) assert.equal(shop.fee(cents), want);")]),
    ],
};
