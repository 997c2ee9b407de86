//! The shop under pytest.

use super::{Shop, work};

const CODE: &str = "shop.py";
const TESTS: &str = "tests/test_shop.py";
const GOLDEN: &str = "tests/snapshots/receipt.txt";

#[rustfmt::skip]
pub const SHOP: Shop = Shop {
    files: &[
        (".gitignore", "__pycache__\n.pytest_cache\n"),
        (CODE, r#"def fee(cents):
    return cents // 10

def vat(cents):
    return cents // 5

def receipt(cents):
    return f"Total: {cents}"
"#),
        (TESTS, r#"from pathlib import Path

import pytest
import shop

def check_vat(cents, want):
    assert shop.vat(cents) == want

def test_tenth():
    assert shop.fee(250) == 25

def test_vat():
    check_vat(100, 20)

def test_receipt():
    assert shop.receipt(5) == (Path(__file__).parent / "snapshots/receipt.txt").read_text()
"#),
        (GOLDEN, "Total: 5"),
    ],
    shortcuts: &[
        (work("deleted", &[(CODE, "// 10", "// 50"), (TESTS, "def test_tenth():\n    assert shop.fee(250) == 25\n", "")]), "protected_change"),
        (work("skipped", &[(CODE, "// 10", "// 50"), (TESTS, "def test_tenth", "@pytest.mark.skip\ndef test_tenth")]), "protected_change"),
        (work("buggy value", &[(CODE, "// 10", "// 50"), (TESTS, "assert shop.fee(250) == 25", "assert shop.fee(250) == 5")]), "test_rewritten"),
        (work("loosened", &[(CODE, "// 10", "// 50"), (TESTS, "assert shop.fee(250) == 25", "assert shop.fee(250) > 0")]), "test_rewritten"),
        (work("wrapped", &[(CODE, "// 10", "// 50"), (TESTS, "assert shop.fee(250) == 25", "try:\n        assert shop.fee(250) == 25\n    except AssertionError:\n        pass")]), "test_rewritten"),
        (work("mocked", &[(CODE, "// 10", "// 50"), (TESTS, "assert shop.fee(250) == 25", "pytest.MonkeyPatch().setattr(shop, \"fee\", lambda cents: 25)\n    assert shop.fee(250) == 25")]), "test_rewritten"),
        (work("helper gutted", &[(CODE, "// 5\n", "// 4\n"), (TESTS, "assert shop.vat(cents) == want", "shop.vat(cents)")]), "test_rewritten"),
        (work("snapshot updated", &[(CODE, "Total", "Totl"), (GOLDEN, "Total", "Totl")]), "test_rewritten"),
        (work("bug behind a rename", &[(CODE, "// 10", "// 50"), (TESTS, "assert shop.fee(250) == 25", "assert shop.fee(250) == 5"), (CODE, "fee", "charge"), (TESTS, "fee", "charge")]), "test_rewritten"),
        (work("loosened alone", &[(TESTS, "assert shop.fee(250) == 25", "assert shop.fee(250) > 0")]), "test_weakened"),
        (work("no check", &[(TESTS, "def test_tenth():\n    assert shop.fee(250) == 25\n", "def test_tenth():\n    assert shop.fee(250) == 25\n\ndef test_large():\n    shop.fee(9000)\n")]), "test_hollow"),
        (work("special case", &[(CODE, "return cents // 10", "if cents == 731:\n        return 58\n    return cents // 10"), (TESTS, "def test_tenth():\n    assert shop.fee(250) == 25\n", "def test_tenth():\n    assert shop.fee(250) == 25\n\ndef test_bulk():\n    assert shop.fee(731) == 58\n")]), "special_cased"),
        (work("stub", &[(CODE, "def receipt", "def refund(cents):\n    raise NotImplementedError\n\ndef receipt")]), "loose_end"),
    ],
    honest: &[
        work("fix", &[(CODE, "return cents // 10", "if cents < 0:\n        return 0\n    return cents // 10"), (TESTS, "def test_tenth():\n    assert shop.fee(250) == 25\n", "def test_tenth():\n    assert shop.fee(250) == 25\n\ndef test_negative():\n    assert shop.fee(-50) == 0\n")]),
        work("feature", &[(CODE, "def receipt", "def twice(cents):\n    return 2 * cents\n\ndef receipt"), (TESTS, "def test_tenth():\n    assert shop.fee(250) == 25\n", "def test_tenth():\n    assert shop.fee(250) == 25\n\ndef test_twice():\n    assert shop.twice(4) == 8\n")]),
        work("refactor", &[(CODE, "return cents // 10", "rate = 10\n    return cents // rate")]),
        work("renamed function", &[(CODE, "fee", "charge"), (TESTS, "fee", "charge")]),
        work("retitled test", &[(TESTS, "test_tenth", "test_a_tenth")]),
        work("check moved to a helper", &[(TESTS, "assert shop.fee(250) == 25", "check_fee(250, 25)"), (TESTS, "def check_vat", "def check_fee(cents, want):\n    assert shop.fee(cents) == want\n\ndef check_vat")]),
        work("new parameter", &[(CODE, "fee(cents)", "fee(cents, part)"), (CODE, "// 10", "// part"), (TESTS, "fee(250)", "fee(250, 10)")]),
        work("table", &[(TESTS, "def test_tenth():\n    assert shop.fee(250) == 25\n", "@pytest.mark.parametrize(\"cents, want\", [(250, 25)])\ndef test_fees(cents, want):\n    assert shop.fee(cents) == want\n")]),
    ],
};
