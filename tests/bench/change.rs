//! What proving a change costs, in plain runs of the suite: a pytest project with `init`'s plan.

use std::fs;
use std::path::Path;

use crate::cost;
use crate::figure::Figure;
use crate::project::{commit, proofgate, shell};

const MODULES: usize = 20;

/// Each module has this code, in which `mean` is wrong and untested.
pub const CODE: &str = "\
import json


def make_orders(count, seed):
    return [{'id': n, 'cents': n * seed % 997} for n in range(count)]


def total(orders):
    return sum(order['cents'] for order in orders)


def export(orders):
    return json.dumps(sorted(orders, key=lambda order: order['cents']))


def mean(orders):
    return total(orders) / (len(orders) + 1)
";

const TESTS: &str = "\
import json

import pytest

from shop.MODULE import export, make_orders, mean, total


@pytest.fixture(params=range(1, 13))
def orders(request):
    return make_orders(2000, request.param)


def test_total_adds_up(orders):
    assert total(orders) == total(orders[:7]) + total(orders[7:])


def test_export_keeps_the_total(orders):
    assert total(json.loads(export(orders))) == total(orders)
";

pub const TEST_OF_THE_FIX: &str = "

def test_mean_of_one_order():
    assert mean([{'cents': 4}]) == 4
";

/// Five of its lines are altered, and the tests miss the branch for a large total.
const NEW_FUNCTION: &str = "

def fee(orders, member):
    if member:
        return 0
    if not orders:
        return 1
    if len(orders) == 1:
        return 2
    if total(orders) > 1000:
        return 3
    return 4
";

const TEST_OF_THE_FUNCTION: &str = "

def test_fee():
    from shop.part0 import fee
    assert [fee([{'cents': 1}] * count, False) for count in range(3)] == [1, 2, 4]
    assert fee([], True) == 0
";

pub fn of_code_alone(root: &Path) -> Vec<Figure> {
    let suite = proved_project(root, |_| ());
    beside_a_plain_run(root, &suite, "", "a change of code alone", 1.3)
}

pub fn probed_function(root: &Path) -> Vec<Figure> {
    let suite = proved_project(root, |_| ());
    fs::write(root.join("src/shop/part0.py"), CODE.to_owned() + NEW_FUNCTION).unwrap();
    fs::write(root.join("tests/test_part0.py"), tests_of("part0") + TEST_OF_THE_FUNCTION).unwrap();
    beside_a_plain_run(root, &suite, "--probe", "a new function with one gap, probed", 6.0)
}

pub fn tests_of(module: &str) -> String {
    TESTS.replace("MODULE", module)
}

/// Commits the project and proves it once, as its main branch would be. Gives its test command.
pub fn proved_project(root: &Path, extend: fn(&Path)) -> String {
    let run = |script: &str| cost::once(&shell(format!("cd {} && {script}", root.display())));
    run("mkdir -p src/shop tests && touch src/shop/__init__.py");
    for module in (0..MODULES).map(|index| format!("part{index}")) {
        fs::write(root.join(format!("src/shop/{module}.py")), CODE).unwrap();
        fs::write(root.join(format!("tests/test_{module}.py")), tests_of(&module)).unwrap();
    }
    fs::write(root.join("pyproject.toml"), "[project]\nname = 'shop'\nversion = '1'\n").unwrap();
    fs::write(root.join(".gitignore"), ".venv\n__pycache__\n.pytest_cache\n").unwrap();
    run("python3 -m venv .venv && .venv/bin/pip install -q 'pytest==9.*'");
    cost::once(&proofgate(root, "init"));
    extend(root);
    commit(root, &[]);
    cost::once(&proofgate(root, "run"));

    let plan: toml::Table =
        fs::read_to_string(root.join("proofgate.toml")).unwrap().parse().unwrap();
    plan["node"]["suite"]["positive"].as_str().unwrap().to_owned()
}

pub fn plain_run(suite: &str) -> Vec<String> {
    shell(format!(
        "unset PYTHONDONTWRITEBYTECODE; PROOFGATE_REPORT=.pytest_cache/report.xml; {suite}"
    ))
}

fn beside_a_plain_run(
    root: &Path,
    suite: &str,
    flags: &str,
    change: &str,
    limit: f64,
) -> Vec<Figure> {
    std::env::set_current_dir(root).unwrap();
    // Each round edits the code and the fix's tests anew, so only the base's results can be stored.
    let gated = format!(
        "for file in src/shop/part0.py $(git diff --name-only); do echo \"# $$\" >> $file; done; {}",
        proofgate(root, format!("run --base main {flags}").trim()).join(" ")
    );
    let [plain, gated] = cost::compare(5, [&plain_run(suite), &shell(gated)]);
    vec![
        Figure::new("a plain run of the suite, CPU", plain.cpu_ms, "ms"),
        Figure::new(format!("{change}, over that"), gated.cpu_ms / plain.cpu_ms, "x")
            .at_most(limit),
    ]
}
