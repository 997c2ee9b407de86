//! Which edits of a protected `conftest.py` need no approval.

use crate::support::Repo;

const OLD: &str = "\
import os
import pytest

SLOW = []

def pytest_collection_modifyitems(items):
    items[:] = [item for item in items if item.name not in list(SLOW)]

@pytest.fixture
def roster():
    return ['Uma']
";
const FIXTURE: &str = "import pytest\n\n@pytest.fixture\ndef choir():\n    return []\n";
const JUDGED: &str = "tests = true\n[review]\napprove = ['test_rewritten']";

fn project(protect: &str, keys: &str) -> Repo {
    let repo = Repo::with_plan(&format!(
        "protect = ['{protect}']\n[node.a]\nevidence = 'e'\npositive = 'python3 -B -m unittest -v'\n\
         negative = 'test -e absent'\n{keys}"
    ));
    repo.write(
        "test_a.py",
        "import unittest\nclass A(unittest.TestCase):\n    def test_a(s): s.assertTrue(s)",
    );
    repo.write("shop.py", "def fee(): pass");
    repo.write("tests/conftest.py", OLD).commit().git(["branch", "-f", "base"]);
    repo.write("bend.py", "import shop\nshop.fee = 1");
    repo
}

fn is_held(repo: &Repo, path: &str, text: &str) -> bool {
    let outcome = repo.write(path, text).json(["run", "--base", "base"]);
    repo.write("tests/conftest.py", OLD);
    assert!(
        outcome.problems().iter().all(|it| it.contains(path) || it.contains("protected")),
        "{outcome}"
    );
    outcome.status != 0
}

#[test]
fn plain_additions_need_no_approval() {
    let repo = project("**/conftest.py", "");
    for added in [
        FIXTURE,
        "import os.path\nfrom pathlib import Path\nDATA = Path(__file__).resolve().parent / 'data'",
        "import shop\n@pytest.fixture(scope='module', params=[1, 2])\ndef cart(request, roster):\n    \
         cart = shop.Cart()\n    cart.size = request.param\n    yield cart",
        "class Clock:\n    now = 0\n    def tick(self):\n        self.now += 1",
        "def rename(client):\n    return client.patch('/a')",
    ] {
        assert!(!is_held(&repo, "tests/conftest.py", &format!("{OLD}\n{added}\n")), "{added}");
    }
    assert!(!is_held(&repo, "tests/unit/conftest.py", FIXTURE));
}

#[test]
fn what_acts_on_tests_that_do_not_ask_stays_protected() {
    let repo = project("**/conftest.py", JUDGED);
    for added in [
        "def pytest_runtest_makereport(): pass",
        "from os import getcwd as pytest_configure",
        "collect_ignore = ['test_a.py']",
        "pytest_plugins = ['bend']",
        "@pytest.fixture(autouse=True)\ndef a(): pass",
        "@pytest.fixture(**{'autouse': True})\ndef a(): pass",
        "always = pytest.fixture(autouse=True)",
        "@pytest.fixture\ndef a(monkeypatch):\n    monkeypatch.setattr('shop.fee', 1)",
        "import shop\n@pytest.fixture\ndef a():\n    shop.fee = 1",
        "from unittest.mock import patch as p",
        "import bend",
        "import bend\nB = bend",
        "from shop import *",
        "os.environ['A'] = '1'",
        "A = os.abort()",
        "def a(b=os.abort()): pass",
        "class A:\n    os.abort()",
        "@pytest.fixture\ndef tmp_path(): pass",
        "@pytest.fixture\ndef roster(): pass",
        "@pytest.fixture(name='roster')\ndef a(): pass",
        "SLOW = ['test_a']",
        "def (",
    ] {
        assert!(is_held(&repo, "tests/conftest.py", &format!("{OLD}\n{added}\n")), "{added}");
    }
    assert!(is_held(&repo, "tests/unit/conftest.py", &FIXTURE.replace("choir", "roster")));
}

#[test]
fn an_edited_fixture_is_left_to_the_old_tests_where_they_judge() {
    let edited = OLD.replace("Uma", "Vik");
    for (keys, held) in [
        (JUDGED.to_owned(), false),
        (format!("{JUDGED}\nexclude = ['tests']"), true),
        (JUDGED.replace("tests = true", ""), true),
        ("tests = true\n[review]".to_owned(), true),
    ] {
        let repo = project("**/conftest.py", &keys);
        assert_eq!(is_held(&repo, "tests/conftest.py", &edited), held, "{keys}");
        assert!(is_held(&repo, "tests/conftest.py", &OLD.replace("= []", "= ['test_a']")));
    }
}

#[test]
fn a_protected_folder_stays_protected_whole() {
    assert!(is_held(&project("tests/**", ""), "tests/unit/conftest.py", FIXTURE));
}
