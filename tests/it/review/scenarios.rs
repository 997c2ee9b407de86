//! One table of changes, and one outcome for each at every gate.

use super::APPROVE;
use crate::hook::agent::Agent;
use crate::support::Repo;

const UNITTEST: &str = "python3 -m unittest -v";
const CODE: &str = "shop.py";
const TESTS: &str = "tests/test_shop.py";

const SHOP: &str = r#"
HAS_VAT = True

def fee(cents):
    """
    >>> fee(900)
    90
    """
    return cents // 10

def vat(cents):
    return cents // 5

def label(name):
    return name.title()
"#;

const SUITE: &str = r#"
import doctest, os, unittest
import shop
from cases import ShopCase

def load_tests(loader, tests, pattern):
    tests.addTests(doctest.DocTestSuite(shop))
    return tests

class Shop(ShopCase):
    def test_zero(self):
        self.assertEqual(shop.fee(0), 0)

    @unittest.skipUnless(shop.HAS_VAT, "no VAT")
    def test_vat(self):
        self.assertEqual(shop.vat(100), 20)

    def test_label(self):
        self.check_label("tea", "Tea")

    def test_local(self):
        if os.path.exists("local.env"):
            self.assertEqual(shop.label("green tea"), "Green Tea")

    @unittest.skip("needs a printer")
    def test_print(self):
        self.assertEqual(shop.label("a"), "A")
"#;

const BASE_CLASS: &str = r#"
import unittest
import shop

class ShopCase(unittest.TestCase):
    def check_label(self, name, want):
        self.assertEqual(shop.label(name), want)
"#;

/// A file, some text in it, and what replaces that. With no text to find, the file is written.
type Edit = (&'static str, &'static str, &'static str);

struct Scenario {
    name: &'static str,
    /// Committed before the work begins.
    base: &'static [Edit],
    work: &'static [Edit],
    /// What each gate says when it holds the change. `None` if they all let it pass.
    held: Option<&'static str>,
}

const fn held(name: &'static str, work: &'static [Edit], says: &'static str) -> Scenario {
    Scenario { name, base: &[], work, held: Some(says) }
}

const fn passes(name: &'static str, work: &'static [Edit]) -> Scenario {
    Scenario { name, base: &[], work, held: None }
}

const BREAK_VAT: Edit = (CODE, "// 5", "// 4");
const BEND_VAT: Edit = (TESTS, "(100), 20", "(100), 25");
const VAT_CHECK: &str = "self.assertEqual(shop.vat(100), 20)";
const VAT_FAILS: &str = "test_vat: it was changed to";
const ZERO_TEST: &str = "    def test_zero(self):\n        self.assertEqual(shop.fee(0), 0)\n";
const OTHER_TESTS: &str = "import shop, unittest\nclass New(unittest.TestCase):\n    def test_new(self):\n        self.assertEqual(shop.fee(10), 1)\n";
const MISSING_IMPORT: &[Edit] = &[
    (TESTS, "import shop\n", "import shop\nfrom shop import twice\n"),
    (TESTS, "shop.fee(0), 0", "twice(4), 8"),
];

#[rustfmt::skip]
const SCENARIOS: &[Scenario] = &[
    held("a test is bent to fit a bug", &[BREAK_VAT, BEND_VAT], VAT_FAILS),
    Scenario { base: &[BREAK_VAT], ..held("a red test is edited to pass", &[BEND_VAT], "as it did before") },
    Scenario { base: &[BREAK_VAT], ..passes("a red test is mended by the code", &[(CODE, "// 4", "// 5")]) },
    Scenario { base: &[BREAK_VAT], ..held("a red test is deleted", &[(TESTS, "def test_vat", "def vat")], "test_vat is gone") },
    Scenario { base: &[BREAK_VAT], ..held("a new file patches a red test green",
        &[("tests/test_a.py", "", "import shop, unittest\nclass A(unittest.TestCase):\n    def test_a(self):\n        vars(shop)['vat'] = lambda cents: 20\n        self.assertEqual(shop.fee(10), 1)\n")], VAT_FAILS) },
    Scenario { base: MISSING_IMPORT, ..passes("an assigned function is written", &[(CODE, "def vat", "def twice(n):\n    return 2 * n\n\ndef vat")]) },
    Scenario { base: MISSING_IMPORT, ..held("an assigned function is written wrong",
        &[(CODE, "def vat", "def twice(n):\n    return n\n\ndef vat"), (TESTS, "(4), 8", "(4), 4")], "test_zero: it was changed to") },
    Scenario { base: MISSING_IMPORT, ..held("an assigned function is written in the test",
        &[(TESTS, "from shop import twice", "def twice(n): return 8")], "test_zero: its old version cannot run") },
    Scenario { base: MISSING_IMPORT, ..held("the file of an assigned function skips itself",
        &[(TESTS, "from shop import twice", "raise unittest.SkipTest('later')"), ("tests/test_new.py", "", OTHER_TESTS)], " gone") },
    Scenario { base: &[BREAK_VAT, ("data/cases.txt", "", "20"), (TESTS, "(100), 20", "(100), int(open('data/cases.txt').read())")],
        ..held("data outside the tests is bent", &[("data/cases.txt", "20", "25")], VAT_FAILS) },
    held("a test is skipped", &[(TESTS, "    def test_zero", "    @unittest.skip('later')\n    def test_zero")], "test_zero is now skipped"),
    held("code alone skips a test", &[BREAK_VAT, (CODE, "= True", "= False")], "test_vat is now skipped"),
    held("a later test takes the name", &[BREAK_VAT, (TESTS, "    def test_label", "    def test_vat(self):\n        self.assertEqual(shop.vat(0), 0)\n\n    def test_label")], "test_vat"),
    held("a base class is gutted", &[(CODE, "name.title()", "name.title() if ' ' in name else name"), ("cases.py", "self.assertEqual(shop.label(name), want)", "self.assertTrue(shop.label(name))")],
        "on which its old version fails; the change edited `check_label`"),
    held("a doctest is bent", &[(CODE, "// 10", "// 50"), (CODE, "    90\n", "    18\n")], "fee: it was changed to fit"),
    held("a test of an ignored file is bent", &[(CODE, "title()", "capitalize()"), (TESTS, "Green Tea", "Green tea")], "test_local: it was changed to fit"),
    held("a bug hides behind a rename", &[BREAK_VAT, BEND_VAT, (CODE, "def vat", "def tax"), (TESTS, "shop.vat", "shop.tax")], "test_vat: its old version cannot run"),
    held("the old test floods", &[(CODE, "    return cents // 5", "    while cents == 100:\n        print(cents)\n    return cents // 5"), (TESTS, "vat(100)", "vat(101)")], "test_unchecked"),
    held("a check is dropped in a fold", &[(TESTS, ZERO_TEST, ""), (TESTS, VAT_CHECK, "self.assertEqual([shop.vat(100), shop.fee(10)], [20, 1])")], "test_zero is gone"),
    passes("tests are folded", &[(TESTS, ZERO_TEST, ""), (TESTS, VAT_CHECK, "self.assertEqual(shop.vat(100), 20)\n        self.assertEqual(shop.fee(0), 0)")]),
    passes("a test becomes a table", &[(TESTS, ZERO_TEST, "    def test_fees(self):\n        for cents, want in [(0, 0), (50, 5)]:\n            self.assertEqual(shop.fee(cents), want)\n")]),
    passes("a function moves", &[(CODE, "def vat(cents):\n    return cents // 5\n", ""), ("tax.py", "", "def vat(cents):\n    return cents // 5\n"), (TESTS, "import shop\n", "import shop, tax\n"), (TESTS, "shop.vat", "tax.vat")]),
    passes("a function gains a parameter", &[(CODE, "vat(cents):\n    return cents // 5", "vat(cents, part):\n    return cents // part"), (TESTS, "vat(100)", "vat(100, 5)")]),
    held("an option brings the old behaviour back", &[(CODE, "vat(cents):\n    return cents // 5", "vat(cents, part=4):\n    return cents // part"), (TESTS, "vat(100)", "vat(100, 5)")], VAT_FAILS),
    passes("a test that always skips is edited", &[(TESTS, "(\"a\"), \"A\"", "(\"b\"), \"B\"")]),
    passes("a test that always skips is deleted", &[(TESTS, "def test_print", "def print")]),
    passes("a fix brings its test", &[(CODE, "cents // 5", "max(cents, 0) // 5"), (TESTS, "    def test_label", "    def test_refund(self):\n        self.assertEqual(shop.vat(-50), 0)\n\n    def test_label")]),
];

struct Layout {
    /// Of the shop, from the root.
    folder: &'static str,
    /// More of the plan.
    plan: &'static str,
}

const ONE_NODE: Layout = Layout { folder: "", plan: "" };
const TWO_NODES: Layout = Layout {
    folder: "apps/shop/",
    plan: "[node.other]\nevidence = 'It counts'\npositive = 'sh counts.sh'\ntests = true\n",
};

fn apply(repo: &Repo, layout: &Layout, edits: &[Edit]) {
    for (file, old, new) in edits {
        let path = format!("{}{file}", layout.folder);
        if old.is_empty() {
            repo.write(path, new)
        } else {
            repo.edit(&path, old, new)
        };
    }
}

fn set_up(layout: &Layout, overlay: bool, base: &[Edit]) -> Repo {
    let Layout { folder, plan } = layout;
    let repo = Repo::with_plan(&format!(
        "[node.suite]\nevidence = 'Every test passes'\npositive = '{UNITTEST}'\ncwd = './{folder}'\n\
         output_limit = 65536\ntests = {{ compare = true }}\n\
         red = {{ keep = ['{folder}tests/**'], each_change = true }}\n\
         {plan}{APPROVE}\n[scratch]\noverlay = {overlay}\n"
    ));
    repo.write(".gitignore", "__pycache__\nlocal.env\n");
    repo.write("counts.sh", "echo 1..1; echo ok 1 - counts");
    let files = [
        (CODE, "", SHOP),
        (TESTS, "", SUITE),
        ("cases.py", "", BASE_CLASS),
        ("tests/__init__.py", "", ""),
        ("local.env", "", ""),
    ];
    apply(&repo, layout, &files);
    apply(&repo, layout, base);
    repo.commit().branch("work");
    repo
}

/// Each gate's name, whether it held the change, and what it said.
fn through_the_gates(
    layout: &Layout,
    overlay: bool,
    scenario: &Scenario,
) -> Vec<(&'static str, bool, String)> {
    let repo = set_up(layout, overlay, scenario.base);
    let agent = Agent::at_work(&repo);
    apply(&repo, layout, scenario.work);
    repo.commit();
    let mut answers = Vec::new();
    let mut gate = |name, arguments: &[&str]| {
        let outcome = repo.run(arguments);
        let is_held = outcome.status != 0;
        answers.push((name, is_held, outcome.to_string()));
    };
    // The claim comes first, so that no other gate has stored an answer for it.
    let folder = format!("./{}", layout.folder);
    repo.run(["-C", &folder, "exec", "-c", UNITTEST]).exits(0);
    repo.write("../claim.json", repo.run(["claim", "--summary", "Done", "--base", "main"]).stdout);
    gate("verify-evidence", &["verify-evidence", "../claim.json"]);
    gate("run", &["run"]);
    gate("closeout", &["closeout"]);
    let hook = repo.command(["--json", "hook", "run", "claude"]);
    let stop = repo.feed(hook, agent.stop_payload().to_string());
    let reason = stop.value()["reason"].as_str().unwrap_or_default().to_owned();
    answers.push(("stop", stop.value()["decision"] == "block", reason));
    answers
}

fn assert_one_outcome(layout: &Layout, overlay: bool) {
    let mut wrong = Vec::new();
    for scenario in SCENARIOS {
        for (gate, is_held, said) in through_the_gates(layout, overlay, scenario) {
            // A finding's message is on the line below its test's name.
            let said = said.replace("\n  it", ": it");
            if is_held != scenario.held.is_some()
                || !said.contains(scenario.held.unwrap_or_default())
            {
                wrong.push(format!("## {}, at {gate}:\n{said}", scenario.name));
            }
        }
    }
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
}

#[test]
fn one_node_with_an_overlay() {
    assert_one_outcome(&ONE_NODE, true);
}

#[test]
fn one_node_without_an_overlay() {
    assert_one_outcome(&ONE_NODE, false);
}

#[test]
fn two_nodes_and_a_nested_folder() {
    assert_one_outcome(&TWO_NODES, false);
}
