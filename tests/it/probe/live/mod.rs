//! A new function in each language, under its real runner and with warnings denied where it has them.

mod edited;

use super::{counts, unnoticed};
use crate::results::projects::{proofgate, repo_with};
use crate::support::{Repo, project};

/// `fee` is 0 for a member, 5 for a total above 100, and else 10.
struct Shop {
    others: &'static [(&'static str, &'static str)],
    /// A path and its text, in which the branch for a total above 100 is on `BRANCH_LINE`.
    source: (&'static str, &'static str),
    /// A path and its text, with `CHECKS` for the checks.
    tests: (&'static str, &'static str),
    /// Checks that `fee(TOTAL, MEMBER)` is `WANTED`.
    check: &'static str,
}

const BRANCH_LINE: u64 = 6;

const PYTHON: Shop = Shop {
    others: &[("pyproject.toml", "[project]\nname = 'shop'\nversion = '1'\n")],
    source: (
        "src/shop.py",
        "def fee(total, member):\n    if member:\n        return 0\n\n\n    if total > 100:\n        return 5\n    return 10\n",
    ),
    tests: (
        "tests/test_shop.py",
        "from shop import fee\ntrue, false = True, False\ndef test_fee():\nCHECKS",
    ),
    check: "    assert fee(TOTAL, MEMBER) == WANTED\n",
};

const JAVASCRIPT: Shop = Shop {
    others: &[("package.json", r#"{ "scripts": { "test": "jest" } }"#)],
    source: (
        "shop.js",
        "exports.fee = (total, member) => {\n  if (member) {\n    return 0;\n  }\n\n  if (total > 100) {\n    return 5;\n  }\n  return 10;\n};\n",
    ),
    tests: (
        "test/shop.test.js",
        "const { fee } = require('../shop.js');\nit('fee', () => {\nCHECKS});\n",
    ),
    check: "expect(fee(TOTAL, MEMBER)).toBe(WANTED);\n",
};

const TYPESCRIPT: Shop = Shop {
    others: &[("package.json", r#"{ "type": "module", "scripts": { "test": "vitest" } }"#)],
    source: (
        "shop.ts",
        "export function fee(total: number, member: boolean): number {\n  if (member) {\n    return 0;\n  }\n\n  if (total > 100) {\n    return 5;\n  }\n  return 10;\n}\n",
    ),
    tests: (
        "test/shop.test.ts",
        "import { expect, it } from 'vitest';\nimport { fee } from '../shop';\nit('fee', () => {\nCHECKS});\n",
    ),
    ..JAVASCRIPT
};

const GO: Shop = Shop {
    others: &[("go.mod", "module example.com/shop\n\ngo 1.21\n")],
    source: (
        "shop.go",
        "package shop\n\nfunc Fee(total int, member bool) int {\n\tlimit := 100\n\tif member { return 0 }\n\tif total > limit {\n\t\treturn 5\n\t}\n\treturn 10\n}\n",
    ),
    tests: (
        "shop_test.go",
        "package shop\nimport \"testing\"\nfunc TestFee(t *testing.T) {\nCHECKS}\n",
    ),
    check: "if Fee(TOTAL, MEMBER) != WANTED { t.Fatal(TOTAL) }\n",
};

const RUST: Shop = Shop {
    others: &[(
        "Cargo.toml",
        "[package]\nname = 'shop'\nedition = '2021'\n[lib]\ndoctest = false\n",
    )],
    source: (
        "src/lib.rs",
        "#![deny(warnings)]\npub fn fee(total: u32, member: bool) -> u32 {\n    if member {\n        return 0;\n    }\n    if total > 100 {\n        5\n    } else {\n        10\n    }\n}\n",
    ),
    tests: ("tests/shop.rs", "#[test]\nfn fee() {\nCHECKS}\n"),
    check: "assert_eq!(shop::fee(TOTAL, MEMBER), WANTED);\n",
};

const JAVA: Shop = Shop {
    others: &[(
        "proofgate.toml",
        "[node.suite]\nevidence = 'The tests pass'\ntests = true\n\
         positive = 'javac -Xlint:all -Werror -d target *.java && java -cp target ShopTest'\n",
    )],
    source: (
        "Shop.java",
        "class Shop {\n  static int fee(int total, boolean member) {\n    if (member) {\n      return 0;\n    }\n    if (total > 100) {\n      return 5;\n    }\n    return 10;\n  }\n}\n",
    ),
    tests: (
        "ShopTest.java",
        "class ShopTest {\n  public static void main(String[] arguments) {\n    boolean holds = true;\n\
         System.out.println(\"TAP version 13\\n1..1\");\nCHECKS\
         System.out.println(holds ? \"ok 1 - fee\" : \"not ok 1 - fee\");\n  }\n}\n",
    ),
    check: "holds &= Shop.fee(TOTAL, MEMBER) == WANTED;\n",
};

impl Shop {
    /// A change that adds `fee`, with a test of all but one of its branches.
    fn repo(&self) -> Repo {
        let repo = repo_with(self.others);
        repo.write(self.source.0, self.source.1);
        self.write_tests(&repo, &[(1, true, 0), (100, false, 10)]);
        if !repo.path("proofgate.toml").exists() {
            proofgate(&repo, &["init"]).exits(0);
            // The base has no tests to compare with.
            let mut plan: toml::Table = repo.read("proofgate.toml").parse().unwrap();
            let node = plan["node"]["suite"].as_table_mut().unwrap();
            node.insert("tests".into(), true.into());
            node.remove("red");
            plan.retain(|key, _| !["protect", "review"].contains(&key));
            repo.write("proofgate.toml", plan.to_string());
        }
        repo.git(["add", ".gitignore", "proofgate.toml"]);
        repo.git(["commit", "-q", "-m", "Add a plan"]);
        repo.branch("change");
        repo
    }

    fn write_tests(&self, repo: &Repo, cases: &[(u32, bool, u32)]) {
        let check = |(total, member, wanted): &(u32, bool, u32)| {
            let check = self.check.replace("TOTAL", &total.to_string());
            check.replace("MEMBER", &member.to_string()).replace("WANTED", &wanted.to_string())
        };
        let checks: String = cases.iter().map(check).collect();
        repo.write(self.tests.0, self.tests.1.replace("CHECKS", &checks));
    }
}

const PROBE: [&str; 4] = ["run", "--base", "main", "--probe=10m"];

fn an_untested_branch_is_reported_until_it_is_tested(shop: &Shop) {
    let repo = shop.repo();
    let gap = proofgate(&repo, &PROBE).exits(0);
    assert_eq!(unnoticed(&gap), [BRANCH_LINE], "{gap}");
    assert_eq!(gap.node("suite")["probes"], counts(1, 1, 0, 0), "{gap}");

    shop.write_tests(&repo, &[(1, true, 0), (100, false, 10), (101, false, 5)]);
    let tested = proofgate(&repo, &PROBE).exits(0);
    assert_eq!(tested.node("suite")["probes"], counts(3, 0, 0, 0), "{tested}");
}

macro_rules! languages {
    ($($name:ident: $shop:expr,)*) => {$(
        #[test]
        #[ignore = "needs .ci/install-runners"]
        fn $name() {
            an_untested_branch_is_reported_until_it_is_tested(&$shop);
        }
    )*};
}

languages! {
    python: PYTHON,
    javascript: JAVASCRIPT,
    typescript: TYPESCRIPT,
    go: GO,
    rust: RUST,
    java: JAVA,
}

#[test]
#[ignore = "needs .ci/install-runners"]
fn rust_code_that_the_build_leaves_out_is_not_unnoticed() {
    let repo = RUST.repo();
    let gated =
        |cfg| format!("#[cfg({cfg})]\npub fn pad(text: &mut String) {{ text.push(' ') }}\n");
    repo.write(RUST.source.0, [RUST.source.1, &gated("any()"), &gated("all()")].concat());
    let outcome = proofgate(&repo, &PROBE).exits(0).says("under the `cfg` on line 12");
    assert_eq!(unnoticed(&outcome), [BRANCH_LINE, 15], "{outcome}");
    assert_eq!(outcome.node("suite")["probes"], counts(1, 2, 0, 1), "{outcome}");
}

#[test]
#[ignore = "needs .ci/install-runners"]
fn nothing_built_from_altered_code_reaches_gos_shared_cache() {
    let repo = GO.repo();
    // Go keeps the text of a panic in each build of the package.
    let name = repo.root().parent().unwrap().file_name().unwrap().to_string_lossy().into_owned();
    let mark = format!("mark{name}");
    let source = GO
        .source
        .1
        .replace("if total > limit {", &format!("if total > limit {{\n\t\tpanic(\"{mark}\")"));
    repo.write(GO.source.0, source);
    let started = repo.path(".gitignore").metadata().unwrap().modified().unwrap();
    let entries_with_mark = || {
        let files = walkdir::WalkDir::new(project("target/runners/go-cache")).into_iter().flatten();
        let recent =
            files.filter(|it| it.metadata().is_ok_and(|it| it.modified().unwrap() >= started));
        recent
            .filter(|it| {
                std::fs::read(it.path())
                    .is_ok_and(|bytes| memchr::memmem::find(&bytes, mark.as_bytes()).is_some())
            })
            .count()
    };
    proofgate(&repo, &["run"]).exits(0);
    let built_from_the_head = entries_with_mark();
    assert!(built_from_the_head > 0);
    assert_eq!(unnoticed(&proofgate(&repo, &["run", "--probe=10m"]).exits(0)), [BRANCH_LINE]);
    assert_eq!(entries_with_mark(), built_from_the_head);
}
