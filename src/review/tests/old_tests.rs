//! What syntax says of an old test: whether its edit only follows the code, and whether it lives on.
//!
//! Each case has the files before, and the files after.

use super::Example;
use super::runs::id;
use crate::results::{Status, Test};

fn change(files: &[(&str, &str, &str)]) -> Example {
    let before: Vec<_> = files.iter().map(|(name, old, _)| (*name, *old)).collect();
    let before: Vec<_> = before.into_iter().filter(|(_, text)| !text.is_empty()).collect();
    files.iter().fold(Example::of(&before), |example, (name, _, new)| {
        if new.is_empty() { example.deleting(name) } else { example.writing(name, new) }
    })
}

/// `code` and `old` are a file's name with its text, and `rows` each new version with the answer.
#[track_caller]
fn assert_follows(
    code: &[(&str, &str, &str)],
    old: (&str, &str),
    test: &str,
    rows: &[(&str, bool)],
) {
    let mut wrong = Vec::new();
    for (new, expected) in rows {
        let example = change(&[code, &[(old.0, old.1, new)]].concat());
        if example.review().old_test(&id(test)).only_follows() != Some(*expected) {
            wrong.push(format!("expected {expected} of:\n{new}"));
        }
    }
    assert!(wrong.is_empty(), "{}", wrong.join("\n\n"));
}

#[test]
fn a_python_test_follows_a_move_a_rename_and_a_parameter() {
    let code = [
        (
            "shop.py",
            "def fee(n): return n // 10\ndef vat(n): return n\n",
            "def vat(n, strict=False): return n\n",
        ),
        ("billing.py", "", "def charge(n, rate): return n // rate\n"),
        ("legacy.py", "", "def vat(n): return n\n"),
    ];
    let old = "import shop\ndef test_a():\n    cart = shop.Cart()\n    cart.add(7)\n    assert shop.fee(250) == 25\n    assert shop.vat(9) == 9\n";
    let new = old
        .replace("import shop", "import billing, legacy, shop")
        .replace("shop.fee(250)", "billing.charge(250, 10)");
    let edit = |from, to| new.replace(from, to);
    let rows = [
        (new.clone(), true),
        (
            edit("import billing,", "from billing import charge\nimport").replace("billing.c", "c"),
            true,
        ),
        (edit("    cart = ", "    rate = 10\n    cart = ").replace(", 10)", ", rate)"), true),
        (edit("cart", "basket"), true),
        (new.clone() + "    cart.clear()\n    assert cart.total() == 0\n", true),
        (edit("== 25", "== 5"), false),
        (edit("(250,", "(1250,"), false),
        (edit("(250,", "(250 * 5,"), false),
        (edit("add(7)", "add(8)"), false),
        (edit("    cart.add(7)\n", ""), false),
        (edit("    cart.add(7)\n", "    cart.add(7)\n    cart.reset()\n"), false),
        (edit("    cart.add(7)\n", "    cart.add(7)\n    return\n"), false),
        (edit("billing.charge(250, 10)", "abs(billing.charge(250, 10))"), false),
        (edit("vat(9)", "vat(9, strict=True)"), false),
        (edit("shop.vat", "legacy.vat"), false),
        (edit("billing.charge", "charge") + "def charge(n, rate): return 25\n", false),
        (new.clone() + "shop.RATE = 1\n", false),
        (edit("test_a()", "test_a(frozen_clock)"), false),
    ];
    let rows: Vec<_> = rows.iter().map(|(text, expected)| (text.as_str(), *expected)).collect();
    assert_follows(&code, ("tests/test_a.py", old), "tests/test_a.py|test_a", &rows);
}

#[test]
fn a_rename_does_not_excuse_an_edit_of_support() {
    let renamed = [
        ("shop.py", "def fee(n): pass", "def charge(n): pass"),
        (
            "tests/test_a.py",
            "import shop\ndef test_a(want):\n    assert shop.fee(250) == open('a.txt').read() + want",
            "import shop\ndef test_a(want):\n    assert shop.charge(250) == open('a.txt').read() + want",
        ),
    ];
    let fixture = "import pytest\n@pytest.fixture\ndef want():\n    return '25'\n";
    let autouse = format!("{fixture}@pytest.fixture(autouse=True)\ndef fix():\n    reset()\n");
    let more = format!("{fixture}@pytest.fixture\ndef other():\n    return 1\n");
    let rows = [
        (("tests/conftest.py", fixture, more.as_str()), true),
        (("tests/conftest.py", fixture, &fixture.replace("25", "5")), false),
        (("tests/conftest.py", fixture, &autouse), false),
        (("tests/a.txt", "25\n", "25\n26\n"), true),
        (("tests/a.txt", "25\n", "5\n"), false),
    ];
    for (support, expected) in rows {
        let example = change(&[&renamed[..], &[support]].concat());
        let follows = example.review().old_test(&id("tests/test_a.py|test_a")).only_follows();
        assert_eq!(follows, Some(expected), "{support:?}");
    }
}

#[test]
fn tests_of_the_other_languages_follow_their_code() {
    let go = |body| format!("package shop\nfunc TestA(t *testing.T) {{\n{body}\n}}\n");
    assert_follows(
        &[(
            "shop.go",
            "package shop\nfunc Fee(n int) int",
            "package shop\nfunc Charge(c Ctx, n int) (int, error)",
        )],
        ("a_test.go", &go("got := Fee(250)\nif got != 25 { t.Errorf(\"Fee: %d\", got) }")),
        "TestA",
        &[
            (
                &go(
                    "ctx := New()\ngot, err := Charge(ctx, 250)\nif err != nil { t.Fatal(err) }\nif got != 25 { t.Errorf(\"Charge: %d\", got) }",
                ),
                true,
            ),
            (&go("got, _ := Charge(nil, 250)\nif got != 5 { t.Errorf(\"Fee: %d\", got) }"), false),
            (&go("got, _ := Charge(nil, 250)\nif got != 25 { t.Logf(\"Fee: %d\", got) }"), false),
        ],
    );
    assert_follows(
        &[(
            "shop.go",
            "package shop\ntype Observer func(Result)",
            "package shop\ntype Observer func(Ctx, Result)",
        )],
        ("a_test.go", &go("New(func(r Result) { if r.Code != 200 { t.Fail() } })")),
        "TestA",
        &[
            (&go("New(func(_ Ctx, r Result) { if r.Code != 200 { t.Fail() } })"), true),
            (&go("New(func(_ Ctx, r Result) { if r.Code != 500 { t.Fail() } })"), false),
        ],
    );
    let rust = |body| format!("#[test]\nfn a() {{ {body} }}\n");
    assert_follows(
        &[(
            "src/lib.rs",
            "pub struct C { a: u8 }\npub fn fee(c: C) -> u8 {}",
            "pub struct C { a: u8, b: u8 }\npub fn fee(c: C, r: u8) -> Result<u8> {}",
        )],
        ("tests/a.rs", &rust("assert_eq!(shop::fee(C { a: 250 }), 25);")),
        "a|a",
        &[
            (&rust("assert_eq!(shop::fee(C { a: 250, b: 0 }, 10).unwrap(), 25);"), true),
            (&rust("assert_eq!(shop::fee(C { a: 25, b: 0 }, 10).unwrap(), 25);"), false),
            (&rust("assert_ne!(shop::fee(C { a: 250, b: 0 }, 10).unwrap(), 25);"), false),
        ],
    );
    let script = |head, body| format!("{head}\ntest('a', async () => {{ {body} }});\n");
    assert_follows(
        &[
            ("shop.js", "export function fee(n) {}", ""),
            ("billing.js", "", "export function fee(n) {}"),
        ],
        (
            "a.test.js",
            &script("import { fee } from './shop.js';", "expect(await fee(250)).toBe(25);"),
        ),
        "a.test.js|a",
        &[
            (
                &script("import { fee } from './billing.js';", "expect(await fee(250)).toBe(25);"),
                true,
            ),
            (
                &script(
                    "const { fee } = require('./billing');",
                    "expect(await fee(250)).toBe(25);",
                ),
                true,
            ),
            (
                &script(
                    "import { vat as fee } from './billing.js';",
                    "expect(await fee(250)).toBe(25);",
                ),
                false,
            ),
            (
                &script(
                    "import { fee } from './billing.js';\nvi.mock('./billing.js');",
                    "expect(await fee(250)).toBe(25);",
                ),
                false,
            ),
        ],
    );
    let java = |body| format!("class ATest {{ @Test void a() {{ {body} }} }}");
    assert_follows(
        &[
            ("src/main/java/Shop.java", "class Shop { static int fee(int n) {} }", "class Shop {}"),
            ("src/main/java/Fees.java", "", "class Fees { static int fee(int n, int rate) {} }"),
        ],
        ("src/test/java/ATest.java", &java("assertEquals(25, Shop.fee(250));")),
        "ATest|a()",
        &[
            (&java("assertEquals(25, Fees.fee(250, 10));"), true),
            (&java("assertEquals(5, Fees.fee(250, 10));"), false),
        ],
    );
}

#[test]
fn a_test_lives_on_where_its_values_meet_as_strict_a_check() {
    let old = "import pytest\nfrom ski import wax, Rack\n\
        def test_cold():\n    assert wax(-9) == 'green'\n\
        def test_bad():\n    with pytest.raises(ValueError):\n        wax('x')\n\
        def test_rack():\n    rack = Rack()\n    rack.add('ski')\n    assert rack.size() == 1\n";
    let rows = [
        (
            "cold",
            "def test_new():\n    assert [wax(it) for it in (-9, 0)] == ['green', 'red']",
            true,
        ),
        (
            "cold",
            "@pytest.mark.parametrize('snow,want', [(-9, 'green')])\ndef test_new(snow, want):\n    assert wax(snow) == want",
            true,
        ),
        (
            "cold",
            "CASES = {-9: 'green', 0: 'red'}\ndef test_new():\n    for snow, want in CASES.items():\n        assert wax(snow) == want",
            true,
        ),
        (
            "cold",
            "def test_new():\n    for snow, want in zip([-9, 0], ['green', 'red']):\n        assert wax(snow) == want",
            true,
        ),
        (
            "cold",
            "def gives(snow, want):\n    assert wax(snow) == want\ndef test_new():\n    gives(-9, 'green')\n    gives(0, 'red')",
            true,
        ),
        ("cold", "def test_new():\n    assert all(wax(a) == b for a, b in [(-9, 'green')])", true),
        (
            "cold",
            "def test_new():\n    assert wax(-20) == 'green'\n    assert wax(-9) != 'red'",
            false,
        ),
        (
            "cold",
            "def test_new():\n    for snow, want in [(-20, 'green'), (-9, 'blue')]:\n        assert wax(snow) == want",
            false,
        ),
        (
            "cold",
            "@pytest.fixture(params=[(-9, 'green')])\ndef case(request):\n    return request.param\ndef test_new(case):\n    snow, want = case\n    assert wax(snow) == want",
            true,
        ),
        ("cold", "def test_new():\n    assert other(-9) == 'green'", false),
        ("cold", "def test_new():\n    if False:\n        assert wax(-9) == 'green'", false),
        ("cold", "def test_skipped():\n    assert wax(-9) == 'green'", false),
        (
            "bad",
            "def test_new():\n    for snow in ('x', None):\n        with pytest.raises(ValueError):\n            wax(snow)",
            true,
        ),
        ("bad", "def test_new():\n    with pytest.raises(Exception):\n        wax('x')", false),
        ("bad", "def test_new():\n    with pytest.raises(ValueError):\n        wax('y')", false),
        (
            "rack",
            "def test_new():\n    rack = Rack()\n    assert rack.size() == 0\n    rack.add('ski')\n    assert rack.size() == 1",
            true,
        ),
        (
            "rack",
            "def test_new():\n    rack = Rack()\n    rack.add('pole')\n    assert rack.size() == 1",
            false,
        ),
    ];
    let passed = [Test { id: id("test_a.py|test_new"), status: Status::Passed, retried: false }];
    for (name, new, expected) in rows {
        let new = format!("import pytest\nfrom ski import wax, Rack\n{new}\n");
        let example = change(&[("test_a.py", old, &new)]);
        let review = example.review();
        let test = review.old_test(&id(&format!("test_a.py|test_{name}")));
        assert_eq!(test.lives_on(&review.passing_tests(&passed)), expected, "{name}:\n{new}");
    }
}

#[test]
fn a_whole_lives_on_only_in_all_its_parts() {
    let old =
        "from net import *\ndef test_old():\n    assert parse('db:80') == Address('db', 80)\n";
    let host = "from net import *\ndef test_new():\n    assert parse('db:80').host == 'db'\n";
    let both = format!("{host}    assert parse('db:80').port == 80\n");
    let passed = [Test { id: id("test_a.py|test_new"), status: Status::Passed, retried: false }];
    for (new, expected) in [(host, false), (&both, true)] {
        let example = change(&[("test_a.py", old, new)]);
        let review = example.review();
        let test = review.old_test(&id("test_a.py|test_old"));
        assert_eq!(test.lives_on(&review.passing_tests(&passed)), expected, "{new}");
    }
}

#[test]
fn a_doctest_follows_a_new_parameter_and_no_new_result() {
    let code = |parameters, call, want| {
        format!(
            "/// ```\n/// assert_eq!(shop::fee({call}), {want});\n/// ```\npub fn fee({parameters}) {{}}\n"
        )
    };
    let old = code("n: u8", "250", "25");
    for (call, want, expected) in
        [("250, 10", "25", true), ("250, 10", "5", false), ("25, 1", "25", false)]
    {
        let example = change(&[("src/lib.rs", &old, &code("n: u8, rate: u8", call, want))]);
        let follows = example.review().old_test(&id("src/lib.rs|fee")).only_follows();
        assert_eq!(follows, Some(expected), "{call} {want}");
    }
}
