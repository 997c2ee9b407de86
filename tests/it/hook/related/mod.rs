//! A stop that runs only the tests which the change can reach.

mod budget;
mod live;
mod reach;
mod verdicts;

use std::collections::BTreeSet;

use super::Agent;
use crate::support::Repo;

const RELATED: &str = "hook.scope = 'related'";

const PLAN: &str = r#"
[review]
approve = ["test_rewritten"]

[node.suite]
evidence = "Every test passes"
positive = "python3 -m unittest discover -v"
focus = "python3 -m unittest -v $PROOFGATE_TESTS"
tests = { compare = true }
"#;

/// A file of one test, which notes that it ran.
fn test_file(name: &str, imports: &str, check: &str) -> String {
    format!(
        "import contextlib\nimport os\nimport unittest\n{imports}\n\n\nclass Case(unittest.TestCase):\n    \
         def test_{name}(self):\n        \
         with contextlib.suppress(OSError), open(os.environ['HOME'] + '/../tmp/ran', 'a') as ran:\n            \
         ran.write('{name}\\n')\n        self.assertEqual({check})\n"
    )
}

/// `cart` uses `price`, and `mail` stands alone. Each has a test.
fn shop(settings: &str) -> Repo {
    let repo = Repo::new();
    repo.write("proofgate.toml", format!("{settings}\n{PLAN}"));
    repo.write(".gitignore", "__pycache__\n").write("README.md", "A shop.\n");
    repo.write("shop/__init__.py", "").write("tests/__init__.py", "");
    repo.write("shop/price.py", "def price():\n    return 2\n");
    repo.write(
        "shop/cart.py",
        "from .price import price\n\n\ndef cart():\n    return price() * 3\n",
    );
    repo.write("shop/mail.py", "def mail():\n    return 1\n");
    for (name, value) in [("price", 2), ("cart", 6), ("mail", 1)] {
        let (import, check) =
            (format!("from shop.{name} import {name}"), format!("{name}(), {value}"));
        repo.write(format!("tests/test_{name}.py"), test_file(name, &import, &check));
    }
    repo.commit();
    repo
}

/// The tests that have run since the last call, in the root or in a copy.
fn ran(repo: &Repo) -> String {
    let path = repo.path("../tmp/ran");
    let text = std::fs::read_to_string(&path).unwrap_or_default();
    std::fs::write(path, "").unwrap();
    Vec::from_iter(BTreeSet::from_iter(text.lines())).join(" ")
}

/// Adds an empty line, which breaks nothing.
fn touch(repo: &Repo, path: &str) {
    repo.write(path, repo.read(path) + "\n");
}

/// The tests that a stop runs after a harmless edit of `path`.
#[track_caller]
fn reach_of(repo: &Repo, agent: &Agent<'_>, path: &str) -> String {
    touch(repo, path);
    agent.stop().silent();
    ran(repo)
}
