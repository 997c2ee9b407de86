//! What the review costs: the time that its syntax adds to `run`, its memory, and how it scales.

use std::fs;
use std::path::Path;

use crate::cost;
use crate::figure::Figure;
use crate::project::{commit, proofgate, trivial_plan};

/// With this many, a file has about 400 lines.
const FUNCTIONS: usize = 50;

/// A module's path, how it starts, and one function. `@` stands for a number.
type Template = [&'static str; 3];

/// The code and the tests of each language.
const TEMPLATES: [Template; 8] = [
    [
        "shop/part@.py",
        "import math\n\n",
        "def fee_@(order, rate):\n    \"\"\"What the shop keeps of an order, in cents.\"\"\"\n    \
         if order.is_refunded:\n        return 0\n    total = sum(order.prices)\n    \
         return math.floor(total * rate) + @\n\n\n",
    ],
    [
        "tests/test_part@.py",
        "from shop import *\n\n",
        "def test_fee_@():\n    # The rate applies to the whole order.\n    order = Order('tea')\n    \
         order.add_price(250)\n    assert fee_@(order, 0) == @\n    assert not order.is_refunded\n\n\n",
    ],
    [
        "web/part@.ts",
        "import { sum, type Order } from './order';\n\n",
        "/** What the shop keeps of an order, in cents. */\n\
         export function fee@(order: Order, rate: number): number {\n  if (order.isRefunded) {\n    \
         return 0;\n  }\n  return Math.floor(sum(order.prices) * rate) + @;\n}\n\n",
    ],
    [
        "web/part@.test.ts",
        "import * as shop from './shop';\n\n",
        "test('fee @', () => {\n  // The rate applies to the whole order.\n  \
         const order = new shop.Order('tea');\n  order.addPrice(250);\n  \
         expect(shop.fee@(order, 0)).toBe(@);\n  expect(order.isRefunded).toBe(false);\n});\n\n",
    ],
    [
        "part@/fee.go",
        "package shop\n\n",
        "// Fee@ is what the shop keeps of an order, in cents.\n\
         func Fee@(order Order, rate int) int {\n\tif order.IsRefunded {\n\t\treturn 0\n\t}\n\t\
         return sum(order.Prices)*rate + @\n}\n\n",
    ],
    [
        "part@/fee_test.go",
        "package shop\n\nimport \"testing\"\n\n",
        "func TestFee@(t *testing.T) {\n\torder := NewOrder(\"tea\")\n\torder.AddPrice(250)\n\t\
         if got := Fee@(order, 0); got != @ {\n\t\tt.Errorf(\"the fee is %d\", got)\n\t}\n}\n\n",
    ],
    [
        "src/part@.rs",
        "use crate::Order;\n\n",
        "/// What the shop keeps of an order, in cents.\n\
         pub fn fee_@(order: &Order, rate: u32) -> u32 {\n    if order.is_refunded {\n        \
         return 0;\n    }\n    order.prices.iter().sum::<u32>() * rate + @\n}\n\n",
    ],
    [
        "tests/part@.rs",
        "use shop::*;\n\n",
        "#[test]\nfn takes_fee_@() {\n    let mut order = Order::new(\"tea\");\n    \
         order.add_price(250);\n    assert_eq!(fee_@(&order, 0), @);\n    \
         assert!(!order.is_refunded);\n}\n\n",
    ],
];

/// The same change with `[review]` in the plan and without.
pub fn syntax(folder: &Path) -> Vec<Figure> {
    let [unchanged, few, many] = [(100, false), (100, true), (1000, true)].map(|(files, edits)| {
        let [with, without] = ["[review]\n", ""].map(|review| {
            let root = folder.join(format!("{files}-{edits}-{}", review.len()));
            write_modules(&root, files, false);
            commit(&root, &[("proofgate.toml", &(trivial_plan(1) + review))]);
            write_modules(&root, files, edits);
            proofgate(&root, "run --base main")
        });
        let [with, without] = cost::compare(5, [&with, &without]);
        with.wall_ms - without.wall_ms
    });
    vec![
        Figure::new("the review of 100 changed files", few, "ms").at_most(500.0),
        Figure::new("ten times that, over it", many / few, "x").at_most(12.0),
        Figure::new("the review of no change", unchanged, "ms").at_most(5.0),
    ]
}

/// Their trees would take over a gigabyte if all were kept.
pub fn memory(root: &Path) -> Vec<Figure> {
    let write_bundles = |factor: usize| {
        let bundle = bundle(14_000, factor);
        (0..32).for_each(|at| fs::write(root.join(format!("chunk{at}.js")), &bundle).unwrap());
    };
    write_bundles(3);
    commit(root, &[("proofgate.toml", &(trivial_plan(1) + "[review]\n"))]);
    write_bundles(4);
    let peak = cost::once(&proofgate(root, "run --base main")).peak_mb;
    vec![Figure::new("the review of 32 changed bundles of 880 kB", peak, "MB").at_most(512.0)]
}

/// One line of functions, as a minifier writes it.
fn bundle(functions: usize, factor: usize) -> String {
    let function = |at: usize| {
        format!(
            "function a{at}(e,t){{if(e>{}&&t)return b(e,{factor});c.d=t;return e}}",
            at * factor
        )
    };
    (0..functions).map(function).collect()
}

/// One function, whose conditions ask about a variable from its first line.
fn long_function(branches: usize, factor: usize) -> String {
    let branch = |at: usize| {
        format!("  if (e.length > 0) {{ b({}); }}\n  c({at}, {factor});\n", at * factor)
    };
    let branches: String = (0..branches).map(branch).collect();
    format!("function a(t) {{\n  const e = t.e;\n  if (t.n > {factor}) {{\n{branches}}}\n}}\n")
}

/// The plan has no suite, so the alterations are chosen and none is tried.
pub fn alterations(folder: &Path) -> Vec<Figure> {
    let measure = |work: &str, code: fn(usize, usize) -> String| {
        let commands = [1_400, 14_000].map(|count| {
            let root = folder.join(format!("{}-{count}", work.len()));
            let plan = trivial_plan(1) + "[review]\n";
            commit(&root, &[("proofgate.toml", &plan), ("app.js", &code(count, 3))]);
            fs::write(root.join("app.js"), code(count, 4)).unwrap();
            proofgate(&root, "run --base main --probe")
        });
        cost::tenfold(work, &commands)
    };
    let in_a_bundle = measure("choosing alterations in one line of 1,400 functions", bundle);
    let in_a_function = measure("the same in one function of 1,400 branches", long_function);
    in_a_bundle.into_iter().chain(in_a_function).collect()
}

/// Each file goes to another folder, and its test gets another name.
pub fn moves(folder: &Path) -> Vec<Figure> {
    // It stands for a runner that takes no time.
    const RUNNER: &str = r#"echo '<testsuite>'
grep -r '^def ' tests | sed 's|\(.*\):def \(.*\)():|<testcase file="\1" name="\2"/>|'
echo '</testsuite>'"#;
    const PLAN: &str = "[node.suite]\nevidence = 'It holds'\n\
        positive = 'sh runner.sh > \"$PROOFGATE_REPORT\"'\ntests = { compare = true }\n[review]\n";
    let commands = [250, 2500].map(|count| {
        let root = folder.join(count.to_string());
        let write_tests = |place: &str| {
            let tests = root.join("tests").join(place);
            fs::create_dir_all(&tests).unwrap();
            for at in 0..count {
                let test = format!("def test_{place}_{at}():\n    assert fee({at}0) == {at}\n");
                fs::write(tests.join(format!("test_part{at}.py")), test).unwrap();
            }
        };
        write_tests("old");
        commit(&root, &[("proofgate.toml", PLAN), ("runner.sh", RUNNER)]);
        fs::remove_dir_all(root.join("tests")).unwrap();
        write_tests("new");
        proofgate(&root, "run --base main")
    });
    cost::tenfold("a run with 250 moved test files", &commands).into()
}

/// An edited module differs near its start, in its middle and at its end.
fn write_modules(root: &Path, count: usize, is_edited: bool) {
    for index in 0..count {
        let [path, start, function] = TEMPLATES[index % TEMPLATES.len()];
        let module = index / TEMPLATES.len();
        let mut text = start.to_owned();
        for place in 0..FUNCTIONS + usize::from(is_edited) {
            let function = function.replace('@', &(module * 100 + place).to_string());
            text += &match is_edited && place % (FUNCTIONS / 2) == 1 {
                true => function.replace("return 0", "return 1").replace("250", "300"),
                false => function,
            };
        }
        let path = root.join(path.replace('@', &module.to_string()));
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, text).unwrap();
    }
}
