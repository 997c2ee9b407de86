//! The questions that runs ask, with ids as each runner gives them.

use super::{Example, go, java, javascript, path, python, rust, told};
use crate::results::{Status, Test, TestId};
use crate::review::{FileDigests, Finding};

const SHOP: &str = "tests/test_shop.py";

/// From `suite|name`, or a name alone.
pub(super) fn id(text: &str) -> TestId {
    let (suite, name) = text.split_once('|').unwrap_or(("", text));
    TestId::new(suite, name)
}

fn shop_id(name: &str) -> TestId {
    TestId::new(SHOP, name)
}

#[test]
fn every_runner_s_ids_are_located() {
    let rows = [
        (python::FILES, "tests/test_shop.py|test_rows[40-4]", Some("test_rows")),
        (python::FILES, "test_shop.py|TestShop::test_label", Some("TestShop > test_label")),
        (python::FILES, "tests.test_shop|TestShop::test_label", Some("TestShop > test_label")),
        (python::FILES, "tests/test_other.py|test_tenth", None),
        (javascript::FILES, "shop > takes a tenth", Some("shop > takes a tenth")),
        (javascript::FILES, "test/shop.test.js|shop takes a tenth", Some("shop > takes a tenth")),
        (javascript::FILES, "shop > labels > a subtest", Some("shop > labels")),
        (javascript::FILES, "test/shop.test.js|shop > of 40 is 4", Some("shop > of … is …")),
        (javascript::FILES, "other > takes a tenth", None),
        (go::FILES, "example.com/shop|TestRows/forty", Some("TestRows")),
        (go::FILES, "TestTenth", Some("TestTenth")),
        (rust::FILES, "shop::tests|tenth", Some("tests > tenth")),
        (rust::FILES, "shop::tests::rows|case_1", Some("tests > rows")),
        (rust::FILES, "src/lib.rs|fee", None),
        (java::FILES, "shop.ShopTest|rows(int, int)[1]", Some("ShopTest > rows")),
    ];
    for (files, text, title) in rows {
        let example = Example::of(files).writing("README.md", "");
        assert_eq!(
            example.review().locate(&id(text)).map(|place| place.title).as_deref(),
            title,
            "{text}"
        );
    }
}

#[test]
fn namesakes_are_told_apart_by_their_suite() {
    let test = "package a\nfunc TestNew(t *testing.T) {}\n";
    let example =
        Example::of(&[("a_test.go", test), ("x/b/b_test.go", test)]).writing("y/b/b_test.go", test);
    let review = example.review();
    for (suite, file, is_new) in [
        ("m", "a_test.go", false),
        ("m/x/b", "x/b/b_test.go", false),
        ("m/y/b", "y/b/b_test.go", true),
    ] {
        let place = review.locate(&TestId::new(suite, "TestNew")).expect("it is found");
        assert_eq!(
            (place.file.as_str(), place.line, place.is_new, place.is_hollow),
            (file, 2, is_new, is_new)
        );
    }
}

fn rewritten(example: &Example, ids: &[&str]) -> Vec<Finding> {
    let (review, fact) = (example.review(), "its old version fails on this code");
    let finding =
        |text: &&str| review.rewritten(&review.old_test(&id(text)), fact, &FileDigests::new());
    let mut findings: Vec<_> = ids.iter().map(finding).collect();
    findings.dedup();
    findings
}

#[test]
fn a_rewrite_shows_the_edit_of_what_the_test_reads() {
    let bug = || Example::of(python::FILES).replacing("n // 10", "n // 50");
    let fails = "test_rewritten: its old version fails on this code";
    let rows = [
        (bug().replacing("== 25", "== 5"), "test_tenth", fails.to_owned()),
        (
            bug().replacing("= 900", "= 180"),
            "test_both",
            format!("{fails}; the change edited `LARGE`"),
        ),
        (
            bug().replacing("shop.fee(n) == want", "n"),
            "test_far",
            format!("{fails}; the change edited `verify_fee`"),
        ),
        (
            bug().replacing("from shop import", "from old import"),
            "test_tenth",
            format!("{fails}; the change edited {SHOP}"),
        ),
        (
            bug().writing("tests/conftest.py", "shop.RATE = 1"),
            "test_tenth",
            format!("{fails}; the change added tests/conftest.py"),
        ),
        (
            bug().replacing("== 25", "== 5"),
            "test_both",
            format!("{fails}; the change edited {SHOP}"),
        ),
        (
            bug()
                .replacing("== 25", "== 5")
                .writing("tests/test_a.py", "import shop\nshop.RATE = 1\ndef test_a(): f()"),
            "test_both",
            format!("{fails}; the change added tests/test_a.py"),
        ),
    ];
    for (example, name, expected) in rows {
        assert_eq!(told(&rewritten(&example, &[&format!("{SHOP}|{name}")])), expected);
    }
}

#[test]
fn rows_share_one_finding_that_replaces_the_weakening() {
    let example = Example::of(python::FILES).replacing("(40, 4), (50, 5)", "(40, 0), (50, 1)");
    let ids = ["tests/test_shop.py|test_rows[40-4]", "tests/test_shop.py|test_rows[50-5]"];
    let mut findings = [example.findings(), rewritten(&example, &ids)].concat();
    assert_eq!(findings.len(), 2);
    Finding::drop_repeats(&mut findings);
    assert_eq!(told(&findings), "test_rewritten: its old version fails on this code");
}

#[test]
fn a_snapshot_or_an_unknown_language_counts_as_a_whole_file() {
    let snapshot = Example::of(&[
        ("a.test.js", "it('prints', () => expect(print()).toMatchSnapshot());"),
        ("__snapshots__/a.test.js.snap", "exports[`prints 1`] = `25`;"),
    ]);
    let snapshot = snapshot.replacing("25", "5");
    let mut findings = [snapshot.findings(), rewritten(&snapshot, &["a.test.js|prints"])].concat();
    Finding::drop_repeats(&mut findings);
    assert_eq!(
        told(&findings),
        "test_rewritten: its old version fails on this code; the change edited __snapshots__/a.test.js.snap"
    );

    let script = Example::of(&[("kept/suite.sh", "check three 6\n")]).replacing("6", "9");
    assert_eq!(rewritten(&script, &["three"])[0].detail, ["- check three 6", "+ check three 9"]);
}

fn moves(example: &Example, removed: &[TestId], added: &[TestId]) -> String {
    let moves = example.review().moves(removed, added);
    let moved = moves.moved.iter().map(|(from, to)| format!("{} → {}", from.name(), to.name()));
    let removed = moves.removed.iter().map(|(cause, ids)| format!("{} {cause}", ids.len()));
    moved.chain(removed).collect::<Vec<_>>().join("; ")
}

#[test]
fn a_moved_test_is_known_and_a_dropped_one_has_a_cause() {
    let edit = |old, new| Example::of(python::FILES).replacing(old, new);
    let retitled = || edit("test_tenth", "test_part");
    let rows: [(_, &[_], &[_], _); 8] = [
        (retitled(), &["test_tenth"], &["test_part"], "test_tenth → test_part"),
        (
            retitled().replacing("fee(", "charge("),
            &["test_tenth"],
            &["test_part"],
            "test_tenth → test_part",
        ),
        (
            retitled().replacing("== 25", "== 5"),
            &["test_tenth"],
            &["test_part"],
            "1 edited, and now test_part in tests/test_shop.py",
        ),
        (
            retitled().replacing("(250) == 25", "(0) == 0"),
            &["test_tenth"],
            &["test_part"],
            "1 deleted from tests/test_shop.py",
        ),
        (
            edit("[(40", "[(0, 0), (40"),
            &["test_rows[a-want0]"],
            &["test_rows[z-want0]", "test_rows[a-want1]"],
            "test_rows[a-want0] → test_rows[a-want1]",
        ),
        (
            edit("(50, 5)", "(0, 0)"),
            &["test_rows[50-5]"],
            &["test_rows[0-0]"],
            "1 cases of test_rows in tests/test_shop.py",
        ),
        (
            Example::of(python::FILES).deleting(SHOP),
            &["test_tenth", "test_far"],
            &[],
            "2 tests/test_shop.py was deleted",
        ),
        (
            edit("n // 10", "n"),
            &["test_tenth", "test_unknown"],
            &[],
            "1 still in tests/test_shop.py, but not run; 1 not named by the run",
        ),
    ];
    for (example, removed, added, expected) in rows {
        let ids = |names: &[&str]| names.iter().copied().map(shop_id).collect::<Vec<_>>();
        assert_eq!(moves(&example, &ids(removed), &ids(added)), expected);
    }
}

#[test]
fn rows_that_only_come_in_another_order_are_not_gone() {
    let example = Example::of(python::FILES).replacing("n // 10", "n");
    let of = |old, new| moves(&example, &[shop_id(old)], &[shop_id(new)]);
    assert_eq!(
        of("test_rows[40-want7]", "test_rows[40-want8]"),
        "test_rows[40-want7] → test_rows[40-want8]"
    );
    for (old, new) in [
        ("test_rows[40-want7]", "test_rows[50-want7]"),
        ("test_rows[40-sha1]", "test_rows[40-sha256]"),
    ] {
        assert_eq!(of(old, new), "1 cases of test_rows in tests/test_shop.py");
    }
}

#[test]
fn a_retitled_group_keeps_its_tests_apart() {
    let tests = "describe('parsre', () => { it('one', () => {}); it('two', () => {}) })";
    let example = Example::of(&[("test/a.test.js", tests)]).replacing("parsre", "parser");
    assert_eq!(
        moves(
            &example,
            &["parsre > one", "parsre > two"].map(id),
            &["parser > two", "parser > one"].map(id)
        ),
        "parsre > one → parser > one; parsre > two → parser > two"
    );
    assert_eq!(example.findings(), []);
}

#[test]
fn refreshed_data_moves_its_tests_unless_they_become_fewer() {
    let tests = "import sites from './sites.json';
        describe('top', () => sites.forEach((site) => it(site, () => expect(f(site)).toBe(true))));";
    let base = Example::of(&[("a.spec.ts", tests), ("sites.json", "[1]"), ("f.ts", "f = 1")]);
    let (removed, added) = (
        ["a.spec.ts|top > a", "a.spec.ts|top > b"].map(id),
        ["a.spec.ts|top > c", "a.spec.ts|top > d"].map(id),
    );
    let refreshed = base.clone().replacing("[1]", "[2]");
    assert_eq!(moves(&refreshed, &removed, &added), "top > a → top > c; top > b → top > d");
    assert_eq!(moves(&refreshed, &removed, &added[..1]), "2 cases of top > … in a.spec.ts");
    assert_eq!(
        moves(&base.replacing("= 1", "= 2"), &removed, &added),
        "2 cases of top > … in a.spec.ts"
    );
}

#[test]
fn a_new_test_that_was_due_and_never_reported_is_named() {
    let script = Example::of(&[("test/a.test.js", "test('loads', f);\n// more")]);
    let script = |added| script.clone().replacing("// more", added);
    let module = Example::of(&[("test_a.py", "def test_a(): f()\ndef test_b(): g()\n# more")]);
    let module = |added| module.clone().replacing("# more", added);
    let both = ["test_a.py|test_a", "test_a.py|test_b"];
    let rows: [(_, &[_], &[_]); 9] = [
        (script("test('never holds', () => {});"), &["loads"], &["never holds"]),
        (script("test('never holds', () => {});"), &["test/a.test.js"], &["never holds"]),
        (script("test('never holds', () => {});"), &["loads", "never holds"], &[]),
        (script("test('never holds', () => {});"), &["of another file"], &[]),
        (script("if (isMac) test('mac', () => {}); test(`${a}`, () => {});"), &["loads"], &[]),
        (module("def test_c(): h()"), &both, &["test_c"]),
        (module("def test_c(): h()"), &both[..1], &[]),
        (module("@pytest.mark.slow\ndef test_c(): h()"), &both, &[]),
        (module("def test_a(): h()"), &both, &["test_a"]),
    ];
    for (example, reported, expected) in rows {
        let passed = |text: &&str| Test { id: id(text), status: Status::Passed, retried: false };
        let findings = example
            .review()
            .never_reported(&reported.iter().map(passed).collect::<Vec<_>>(), false);
        let tests: Vec<_> = findings.iter().filter_map(|finding| finding.test.as_deref()).collect();
        assert_eq!(tests, expected, "{reported:?}");
    }
}

#[test]
fn a_plain_test_file_is_read_by_no_other() {
    let python = || Example::of(python::FILES).replacing("shop", "store");
    let go = || Example::of(go::FILES).replacing("package shop", "package store");
    let rows = [
        (python(), SHOP, true),
        (python(), "tests/helpers.py", false),
        (python().writing("tests/test_b.py", "from test_shop import LARGE"), SHOP, false),
        (go(), "shop_test.go", true),
        (go().replacing("func same", "func TestSame() {}\nfunc same"), "util_test.go", false),
    ];
    for (example, file, expected) in rows {
        assert_eq!(example.review().is_plain_test_file(&path(file)), expected, "{file}");
    }
}

#[test]
fn a_new_test_that_alters_a_module_may_reach_the_old_ones() {
    let rows = [
        ("shop.fee = abs", false),
        ("shop.RATES['tea'] = 1", false),
        ("shop.RATES.update(tea=1)", false),
        ("started = mock.patch('shop.fee').start()", false),
        ("def test_b():\n    shop.RATE = 1", false),
        ("def test_b(monkeypatch):\n    monkeypatch.setattr(shop, 'RATE', 1)", true),
        ("@patch('shop.log')\ndef test_b(log):\n    log.level = 1", true),
        ("RATE = shop.rate(1)", true),
    ];
    for (code, expected) in rows {
        let text = format!("import shop\n{code}\ndef test_a(): assert shop.fee(1)\n");
        let new_file = Example::of(python::FILES).writing("tests/test_a.py", text);
        assert_eq!(new_file.review().only_adds_tests(&path("tests/test_a.py")), expected, "{code}");
    }
    let old_file =
        Example::of(python::FILES).replacing("# more tests", "def test_b(): shop.RATE = 1");
    assert!(!old_file.review().only_adds_tests(&path(SHOP)));
}
