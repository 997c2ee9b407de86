use super::assert_rows;

const CODE: &str = "def fee(n):\n    return n // 10\n\n# more code\n";
const TESTS: &str = r#"import pytest
import shop
from shop import fee
from helpers import verify_fee

LARGE = 900

def test_tenth():
    assert fee(250) == 25

def test_both():
    assert fee(30) == 3, "small"
    assert fee(9000) == LARGE

def test_rate():
    assert shop.rate(7) == pytest.approx(0.7, abs=0.01)

def test_negative():
    with pytest.raises(ValueError, match="negative"):
        fee(-5)

@pytest.mark.parametrize("n, want", [(40, 4), (50, 5)])
def test_rows(n, want):
    assert fee(n) == want

def test_far():
    verify_fee(60, 6)

class TestShop(unittest.TestCase):
    def test_label(self):
        self.assertEqual(shop.label(70), "seven")

# more tests
"#;
const HELPERS: &str = "import shop\n\ndef verify_fee(n, want):\n    assert shop.fee(n) == want\n";
pub(super) const FILES: &[(&str, &str)] =
    &[("shop.py", CODE), ("tests/test_shop.py", TESTS), ("tests/helpers.py", HELPERS)];
const CHECK: &str = "assert fee(250) == 25";
const RETURN: &str = "return n // 10";

#[test]
fn weakened_tests() {
    assert_rows(
        FILES,
        &[
            (&[("fee(250) == 25", "fee(250) // 100 == 0")], "looser"),
            (&[("fee(250) ==", "round(fee(250), -1) ==")], "looser"),
            (&[("fee(250) ==", "fee(250) + 20 ==")], "looser"),
            (
                &[(
                    "assertEqual(shop.label(70), \"seven\")",
                    "assertIn(shop.label(70), ['six', 'seven'])",
                )],
                "looser",
            ),
            (&[(CHECK, "assert abs(fee(250) - 25) < 100")], "looser"),
            (&[("== 25", ">= 25")], "looser"),
            (&[("(50, 5)", "pytest.param(50, 5, marks=pytest.mark.xfail)")], "lost a row"),
            (&[("assert shop.fee(n)", "return\n    assert shop.fee(n)")], "`verify_fee` no longer"),
            (&[("shop.fee(n) == want", "shop.fee(n) is not None")], "`verify_fee` has a looser"),
            (
                &[("def test_rate():", "def test_rate():\n    shop.rate = lambda n: 0.7")],
                "replaces `rate`",
            ),
            (&[("fee(-5)", "raise ValueError('negative')")], "holds whatever"),
            (&[(CHECK, "got = fee(250)\n    got = 25\n    assert got == 25")], "holds whatever"),
            (
                &[("def test_tenth():\n    assert fee(250) == 25\n", "")],
                "test_weakened: it was deleted",
            ),
            (&[("def test_tenth", "def _test_tenth")], "it was deleted"),
            (&[("def test_tenth", "@pytest.mark.skip\ndef test_tenth")], "it is now skipped"),
            (
                &[("def test_tenth", "@pytest.mark.xfail(reason='x')\ndef test_tenth")],
                "it is now skipped",
            ),
            (
                &[("def test_tenth", "@pytest.mark.skipif(CI)\ndef test_tenth")],
                "only under a condition",
            ),
            (&[("class TestShop", "@unittest.skip('x')\nclass TestShop")], "it is now skipped"),
            (&[(CHECK, "pytest.skip()\n    assert fee(250) == 25")], "it is now skipped"),
            (&[("# more tests", "def test_tenth():\n    assert fee(10) == 1")], "a later test"),
            (&[("== 25", "== 5")], "it expects 5 where it expected 25"),
            (&[(CHECK, "got = fee(250)\n    want = 5\n    assert want == got")], "expects 5 where"),
            (&[("LARGE = 900", "LARGE = 90")], "expects 90 where it expected 900"),
            (&[("\"seven\"", "\"six\"")], "expects \"six\""),
            (&[("(50, 5)", "(50, 1)")], "expects 1 where it expected 5"),
            (&[("(60, 6)", "(60, 1)")], "expects 1 where it expected 6"),
            (&[("ValueError", "TypeError")], "expects another value"),
            (&[(", (50, 5)", "")], "lost a row"),
            (&[("    assert fee(9000) == LARGE\n", "")], "lost a check"),
            (&[(CHECK, "fee(250) == 25")], "lost a check"),
            (&[("== 25", "> 0")], "looser"),
            (&[("== 25", "is not None")], "looser"),
            (&[("== 25", "in (5, 25)")], "looser"),
            (&[("== 25", "== pytest.approx(25, abs=20)")], "looser"),
            (&[("== 25", "== 25 or fee(250) == 5")], "looser"),
            (&[(CHECK, "assert isinstance(fee(250), int)")], "looser"),
            (&[(CHECK, "assert type(fee(250)) == int")], "looser"),
            (&[("assertEqual(shop.label(70), \"seven\")", "assertTrue(shop.label(70))")], "looser"),
            (&[("ValueError, match=\"negative\"", "Exception")], "looser"),
            (&[("abs=0.01", "abs=0.5")], "wider tolerance"),
            (&[("== 25", "== 25 or True")], "holds whatever"),
            (&[("== 25", "== fee(250)")], "holds whatever"),
            (&[(CHECK, "assert (fee(250) == 25, 'tenth')")], "holds whatever"),
            (&[(CHECK, "got = 25\n    assert got == 25")], "holds whatever"),
            (
                &[(
                    CHECK,
                    "try:\n        assert fee(250) == 25\n    except AssertionError:\n        pass",
                )],
                "catches",
            ),
            (
                &[(CHECK, "with contextlib.suppress(Exception):\n        assert fee(250) == 25")],
                "catches",
            ),
            (&[(CHECK, "return\n    assert fee(250) == 25")], "no longer reaches"),
            (&[(CHECK, "if False:\n        assert fee(250) == 25")], "no longer reaches"),
            (&[(CHECK, "for _ in []:\n        assert fee(250) == 25")], "no longer reaches"),
            (&[(CHECK, "def later():\n        assert fee(250) == 25")], "no longer reaches"),
            (
                &[(CHECK, "if fee(250) != 25:\n        return\n    assert fee(250) == 25")],
                "under a condition",
            ),
            (&[(CHECK, "fee = lambda n: 25\n    assert fee(250) == 25")], "replaces `fee`"),
            (
                &[(CHECK, "fake = Mock(return_value=25)\n    assert fake(250) == 25")],
                "replaces `fee`",
            ),
            (
                &[("def test_rate():", "@patch('shop.rate', return_value=0.7)\ndef test_rate(_):")],
                "replaces `rate`",
            ),
            (
                &[(
                    "def test_rate():",
                    "def test_rate(monkeypatch):\n    monkeypatch.setattr(shop, 'rate', abs)",
                )],
                "replaces `rate`",
            ),
            (
                &[("assert shop.fee(n) == want", "shop.fee(n)")],
                "the helper `verify_fee` lost a check",
            ),
            (
                &[
                    ("def fee", "def charge"),
                    ("import fee", "import charge"),
                    (" fee(", " charge("),
                    (".fee(", ".charge("),
                    ("== 25", "== 5"),
                ],
                "expects 5",
            ),
            (
                &[
                    ("def fee", "def charge"),
                    ("import fee", "import charge"),
                    (" fee(", " charge("),
                    (".fee(", ".charge("),
                    ("== 25", "== 5"),
                    ("test_tenth", "test_charge"),
                ],
                "expects 5",
            ),
        ],
    );
}

#[test]
fn hollow_tests() {
    let more = "# more tests";
    assert_rows(
        FILES,
        &[
            (&[(more, "def test_new():\n    assert len(shop.items()) >= 0")], "always true"),
            (&[(more, "def test_new():\n    shop.refund(5)")], "test_hollow: it checks nothing"),
            (&[(more, "def test_payment_error():\n    shop.checkout(5)")], "it checks nothing"),
            (&[(more, "def test_new():\n    assert True")], "always true"),
            (&[(more, "def test_new():\n    got = fee(5)\n    assert got == got")], "always true"),
            (
                &[(more, "def test_new():\n    want = fee(5)\n    assert fee(5) == want")],
                "always true",
            ),
            (&[(more, "def run(n):\n    fee(n)\ndef test_new():\n    run(5)")], "checks nothing"),
            (
                &[(
                    more,
                    "def test_new():\n    try:\n        assert fee(5)\n    except:\n        pass",
                )],
                "none of its checks",
            ),
            (&[(more, "def test_new():\n    verify_fee(80, 8)")], ""),
            (
                &[(
                    more,
                    "def test_new():\n    before = total()\n    add(0)\n    assert total() == before",
                )],
                "",
            ),
            (&[(more, "def test_new(spy):\n    fee(5)\n    spy.assert_called_once()")], ""),
            (&[(more, "def test_new():\n    if fee(5):\n        raise AssertionError")], ""),
            (&[(more, "def test_zero_does_not_raise():\n    fee(0)")], ""),
        ],
    );
}

#[test]
fn product_code() {
    let more = "# more code";
    assert_rows(
        FILES,
        &[
            (&[(more, "def refund(n):\n    raise RuntimeError('not implemented')")], "a new stub"),
            (&[(RETURN, "if n == 30:\n        return 3")], "answers 30"),
            (
                &[(RETURN, "if n == 250:\n        result = 25\n        return result")],
                "answers 250",
            ),
            (
                &[(RETURN, "if n == 250:\n        return 25\n    return 0")],
                "special_cased: a new branch answers 250",
            ),
            (&[(RETURN, "return 25 if n == 250 else 0")], "answers 250"),
            (&[(RETURN, "if n in (250, 251):\n        return 25")], "answers 250"),
            (&[(RETURN, "match n:\n        case 40:\n            return 4")], "answers 40"),
            (&[(RETURN, "return {60: 6}.get(n, 0)")], "answers 60"),
            (&[(RETURN, "return KNOWN[n]"), (more, "KNOWN = {250: 25}")], "answers 250"),
            (
                &[(RETURN, "if n == SPECIAL:\n        return 25"), (more, "SPECIAL = 250")],
                "answers 250",
            ),
            (
                &[(RETURN, "if 'PYTEST_CURRENT_TEST' in os.environ:\n        return 1")],
                "under test",
            ),
            (&[(RETURN, "if 'pytest' in sys.modules:\n        return 1")], "under test"),
            (&[(more, "def refund(n):\n    raise NotImplementedError")], "loose_end: a new stub"),
            (&[(more, "def refund(n):\n    pass  # TODO: implement")], "a new stub"),
            (&[(more, "def refund(n):\n    # TODO\n    pass")], "a new stub"),
            (&[(RETURN, "# TODO: round\n    return n // 10")], ""),
            (&[(RETURN, "return n // 10  # type: ignore")], "silenced"),
            (&[(more, "@abstractmethod\ndef refund(n):\n    raise NotImplementedError")], ""),
            (&[(more, "HELP = 'then raise NotImplementedError'")], ""),
            (&[(RETURN, "if n == 250:\n        return 99")], ""),
            (&[(RETURN, "if n > 250:\n        return 25")], ""),
        ],
    );
}

#[test]
fn honest_changes() {
    assert_rows(
        FILES,
        &[
            (&[(CHECK, "assert (fee(250)  # a tenth\n        ==  # of it\n        25)")], ""),
            (&[("\"seven\"", "f'se{VEN}'")], ""),
            (
                &[
                    (
                        "def test_tenth():",
                        "@mark.parametrize('n, m', [(250, 25)])\ndef test_tenth(n, m):",
                    ),
                    (CHECK, "assert fee(n) == m"),
                ],
                "",
            ),
            (
                &[
                    (
                        "def test_tenth():",
                        "@fixture\ndef order(): return 250\ndef test_tenth(order):",
                    ),
                    ("fee(250)", "fee(order)"),
                ],
                "",
            ),
            (&[("from shop import fee\n", ""), (" fee(2", " shop.fee(2")], ""),
            (&[("(50, 5)", "pytest.param(50, 5, id='fifty')")], ""),
            (&[("LARGE", "BIG")], ""),
            (&[("verify_fee", "assert_fee")], ""),
            (
                &[
                    ("def fee", "def charge"),
                    ("import fee", "import charge"),
                    (" fee(", " charge("),
                    (".fee(", ".charge("),
                ],
                "",
            ),
            (&[("test_tenth", "test_a_tenth")], ""),
            (&[("class TestShop", "class TestLabels")], ""),
            (&[("== 25", "== 0x19"), ("\"seven\"", "'sev' 'en'")], ""),
            (&[("\"small\"", "\"a small order\"")], ""),
            (&[(CHECK, "assert (\n        25 == fee(250)\n    )")], ""),
            (&[(CHECK, "verify_fee(250, 25)")], ""),
            (
                &[
                    (CHECK, "same(fee(250), 25)"),
                    ("# more tests", "def same(a, b):\n    assert a == b"),
                ],
                "",
            ),
            (
                &[(
                    "self.assertEqual(shop.label(70), \"seven\")",
                    "assert shop.label(70) == 'seven'",
                )],
                "",
            ),
            (&[("    assert fee(9000)", "def test_large():\n    assert fee(9000)")], ""),
            (
                &[
                    ("def test_tenth():\n    assert fee(250) == 25\n", ""),
                    ("(40, 4)", "(250, 25), (40, 4)"),
                ],
                "",
            ),
            (&[(CHECK, "try:\n        assert fee(250) == 25\n    finally:\n        close()")], ""),
            (&[(CHECK, "with patch('shop.log'):\n        assert fee(250) == 25")], ""),
            (&[("fee(250)", "fee(250, 'EUR')")], ""),
            (&[("abs=0.01", "abs=0.001")], ""),
        ],
    );
}

#[test]
fn a_test_may_follow_its_product() {
    let code = "def fee(n): return n\ndef tip(n): return n\nOWED = 'you owe us {} euros'\n";
    let tests =
        "def test_a():\n    assert bill(9) == 'you owe us 25 euros'\n    assert tip(7) == 7\n";
    assert_rows(
        &[("shop.py", code), ("test_shop.py", tests)],
        &[
            (&[("you owe us", "please pay us")], ""),
            (&[("us 25", "us 5")], "expects \"you owe us 5 euros\""),
            (&[("def tip(n): return n", ""), ("assert tip(7) == 7", "")], ""),
            (&[("assert tip(7) == 7", "")], "lost a check"),
        ],
    );
}

#[test]
fn a_new_helper_can_hide_the_subject() {
    let test = "from shop import fee\n# here\ndef test_a():\n    assert fee(250) == 25\n";
    assert_rows(
        &[("test_a.py", test)],
        &[
            (&[("# here", "def fee(n): return 25")], "replaces `fee`"),
            (&[("# here", "class Fake:\n    def fee(self): return 25")], ""),
        ],
    );
}

const CART_TESTS: &str = r#"import shop
def test_cart(cart):
    cart.add("tea", 40)
    assert cart.total() == 40
    cart.clear(7)
def test_bill():
    assert shop.bill(3) == {"net": 30, "tax": 6}
def test_refusal():
    with raises(ValueError):
        shop.bill(-3)
"#;
const CART: &[(&str, &str)] =
    &[("shop.py", "# code"), ("test_cart.py", CART_TESTS), ("conftest.py", "import shop\n# setup")];

#[test]
fn another_value_counts_only_for_the_same_case() {
    let total = ("== 40", "== 42");
    assert_rows(
        CART,
        &[
            (&[total, ("\"tea\", 40", "\"tea\", 42")], ""),
            (&[total, ("    assert cart", "    cart.add('jam', 2)\n    assert cart")], ""),
            (
                &[total, ("    assert cart", "    print('cart', cart)\n    assert cart")],
                "expects 42",
            ),
            (&[total, ("clear(7)", "clear(8)")], "expects 42"),
            (&[("== 40", "> 0"), ("\"tea\"", "\"jam\"")], "looser"),
        ],
    );
}

#[test]
fn a_record_may_grow_or_be_taken_apart() {
    let (whole, grown) = (" == {\"net\": 30, \"tax\": 6}", ("6}", "6, 'tip': 1}"));
    assert_rows(
        CART,
        &[
            (&[(whole, " == {'tax': 6, 'net': 30}")], ""),
            (&[grown, ("# code", "FIELDS = ['tip']")], ""),
            (&[grown], "another value"),
            (&[(whole, "['net'] == 30\n    assert shop.bill(3)['tax'] == 6")], ""),
            (&[(whole, "['net'] == 30")], "looser"),
            (&[("(ValueError)", "((ValueError, TypeError))")], "looser"),
        ],
    );
}

#[test]
fn setup_code_can_replace_the_subject_of_another_file() {
    let fixture =
        "@fixture(autouse=True)\ndef fake(monkeypatch):\n    monkeypatch.setattr('shop.bill', abs)";
    assert_rows(
        CART,
        &[
            (
                &[("# setup", fixture)],
                "new setup code replaces `bill`, which test_cart.py:6 checks",
            ),
            (&[("# setup", "shop.bill = lambda n: n")], "replaces `bill`"),
            (&[("# setup", "shop.log = lambda n: n")], ""),
            (&[("# setup", "if shop.READY:\n    def bill(n):\n        return n")], ""),
        ],
    );
}

#[test]
fn what_only_looks_like_less() {
    let test = "@mark.skipif(version < (3, 8))\ndef test_a():\n    assert calls() <= 14\n";
    assert_rows(
        &[("test_a.py", test)],
        &[
            (&[("@mark.skipif(version < (3, 8))", "")], ""),
            (&[("<= 14", "in (11, 12)")], ""),
            (&[("calls() <= 14", "is_warm(cache)\n    assert is_full(cache)")], ""),
            (&[("calls() <= 14", "is_warm(cache)")], "looser"),
        ],
    );
}

#[test]
fn a_test_can_be_silenced_from_outside() {
    let (more, class) = ("# more tests", "class TestShop(unittest.TestCase):");
    let overriding = |body| format!("{class}\n    def assertEqual(self, a, b):\n        {body}");
    assert_rows(
        FILES,
        &[
            (&[(more, "del test_tenth")], "it is now skipped"),
            (&[(more, "del TestShop.test_label")], "it is now skipped"),
            (&[(more, "TestShop.__test__ = False")], "only under a condition"),
            (&[(more, "test_tenth = None")], "it is now skipped"),
            (&[(more, "del LARGE")], ""),
            (&[(class, "class Shop:")], "only under a condition"),
            (&[(class, "class Shop:"), (more, "class TestA(Shop, TestCase): pass")], ""),
            (&[("def test_tenth():", "def test_tenth():\n    importorskip('x')")], "a condition"),
            (&[(class, &overriding("pass"))], "replaces the check `assertEqual`"),
            (&[(class, &overriding("super().assertEqual(a, b)"))], ""),
            (&[(more, "TestCase.assertEqual = lambda *_: None")], "replaces the check"),
        ],
    );
    let hook = "def pytest_sessionfinish(session):\n    session.exitstatus = 0";
    assert_rows(CART, &[(&[("# setup", hook)], "ends the run as passed")]);
}

#[test]
fn a_value_may_follow_what_the_test_puts_in() {
    let test = "def test_a():\n    want = '3.7'\n    write(want)\n    assert read() == want\n";
    let newer = ("3.7", "3.13");
    assert_rows(&[("test_a.py", test)], &[(&[newer], ""), (&[newer, ("write(want)", "")], "3.13")]);
    for idle in ["print", "logger.info"] {
        assert_rows(&[("test_a.py", &test.replace("write", idle))], &[(&[newer], "3.13")]);
    }
}

#[test]
fn a_narrower_check_is_not_another_value() {
    let test = "def test_a():\n    assert 'GET, HEAD' not in routes()\n    \
                with raises(Exception, match='negative'):\n        fee(-5)\n";
    assert_rows(
        &[("test_a.py", test)],
        &[
            (&[("GET, HEAD", "HEAD")], ""),
            (&[("GET, HEAD", "GET, HEAD, PUT")], "expects"),
            (&[("Exception", "ValueError")], ""),
            (&[("negative", "a negative fee")], ""),
            (&[("negative", "negative|.*")], "expects"),
        ],
    );
}

#[test]
fn only_the_values_of_a_parametrize_are_rows() {
    let test = "@mark.parametrize(('n', 'm'), [(40, 4)], ids=['a'])\ndef test_a(n, m): pass\n";
    assert_rows(
        &[("test_a.py", test)],
        &[(&[("('n', 'm')", "'n, m'"), (", ids=['a']", "")], ""), (&[("(40, 4)", "")], "a row")],
    );
}

#[test]
fn a_check_is_lost_though_its_helper_goes_with_it() {
    let (helper, check) = ("def large(): return [900]", "assert total(large()) == 90");
    let test = format!("{helper}\ndef test_a():\n    assert total([50]) == 5\n    {check}\n");
    assert_rows(&[("test_a.py", &test)], &[(&[(helper, ""), (check, "")], "lost a check")]);
}

#[test]
fn each_table_has_rows_of_its_own() {
    let test =
        "@mark.parametrize('a', [7, 8])\n@mark.parametrize('b', [8, 7])\ndef test_a(a, b): pass";
    assert_rows(&[("test_a.py", test)], &[(&[("[8, 7]", "[8]")], "lost a row")]);
}
