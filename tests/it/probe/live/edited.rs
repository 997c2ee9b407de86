//! Edited tests in each language, under its real runner and with warnings denied where it has them.

use crate::probe::edited::{assert_counts, losses};
use crate::results::projects::{proofgate, repo_with};
use crate::support::Repo;

/// `lend` gives a record with a field of each kind, and `stock` a map.
struct Library {
    others: &'static [(&'static str, &'static str)],
    source: (&'static str, &'static str),
    /// A path and its text, with `TESTS` for the tests. It may be the source's.
    tests: (&'static str, &'static str),
    /// The test `NAME`, which checks that `GOT` equals `WANTED`.
    test: &'static str,
    /// The same, with a variable between the two.
    refactored: &'static str,
    /// For each of `NAMES`, an expression and its value.
    checks: [(&'static str, &'static str); 5],
    /// A check of `lend` that holds whatever becomes of the other fields.
    other_check: (&'static str, &'static str),
}

/// Each test is named for the field or the key that it checks.
const NAMES: [&str; 5] = ["due", "late", "title", "readers", "spare"];

const PYTHON: Library = Library {
    others: &[("pyproject.toml", "[project]\nname = 'library'\nversion = '1'\n")],
    source: (
        "src/library.py",
        r#"from __future__ import annotations
from dataclasses import dataclass

@dataclass(frozen=True)
class Loan:
    due: int
    late: bool
    title: str
    readers: list
    renewals: int

def lend(day):
    """For three weeks."""
    return Loan(day + 21, False, "Emma", ["Ines", "Oto"], 0)

stock = lambda: {"spare": 2}
"#,
    ),
    tests: ("tests/test_library.py", "from library import lend, stock\nTESTS"),
    test: "def test_NAME():\n    assert GOT == WANTED\n",
    refactored: "def test_NAME():\n    got = GOT\n    assert got == WANTED\n",
    checks: [
        ("lend(1).due", "22"),
        ("lend(1).late", "False"),
        ("lend(1).title", "'Emma'"),
        ("lend(1).readers[0]", "'Ines'"),
        ("stock()['spare']", "2"),
    ],
    other_check: ("lend(1).renewals", "0"),
};

const JAVASCRIPT: Library = Library {
    others: &[("package.json", r#"{ "scripts": { "test": "jest" } }"#)],
    source: (
        "library.js",
        r#"exports.lend = function (day) {
  return { due: day + 21, late: false, title: "Emma", readers: ["Ines", "Oto"], renewals: 0 };
};
exports.stock = () => new Map([["spare", 2]])"#,
    ),
    tests: ("test/library.test.js", "const { lend, stock } = require('../library.js');\nTESTS"),
    test: "it('NAME', () => {\n  expect(GOT).toBe(WANTED);\n});\n",
    refactored: "it('NAME', () => {\n  const got = GOT;\n  expect(got).toBe(WANTED);\n});\n",
    checks: [
        ("lend(1).due", "22"),
        ("lend(1).late", "false"),
        ("lend(1).title", "'Emma'"),
        ("lend(1).readers[0]", "'Ines'"),
        ("stock().get('spare')", "2"),
    ],
    ..PYTHON
};

const TYPESCRIPT: Library = Library {
    others: &[("package.json", r#"{ "type": "module", "scripts": { "test": "vitest" } }"#)],
    source: (
        "library.ts",
        r#"type Loan = { due: number; late: boolean; title: string; readers: string[]; renewals: number };
export function lend(day: number): Loan {
  return { due: day + 21, late: false, title: "Emma", readers: ["Ines", "Oto"], renewals: 0 };
}
export const stock = (): Map<string, number> => new Map([["spare", 2]]);
"#,
    ),
    tests: (
        "test/library.test.ts",
        "import { expect, it } from 'vitest';\nimport { lend, stock } from '../library';\nTESTS",
    ),
    ..JAVASCRIPT
};

const GO: Library = Library {
    others: &[
        ("go.mod", "module example.com/library\n\ngo 1.21\n"),
        (
            "loan.go",
            "package library\n\ntype Day int\n\ntype Loan struct {\n\tdue, renewals Day\n\tlate bool\n\ttitle string `json:\"title\"`\n\treaders []string\n}\n",
        ),
    ],
    source: (
        "library.go",
        r#"package library

func lend(day Day) (loan Loan, err error) {
	return Loan{due: day + 21, renewals: 3, title: "Emma", readers: []string{"Ines", "Oto"}}, nil
}

func stock() map[string]int { return map[string]int{"spare": 2} }
"#,
    ),
    tests: (
        "library_test.go",
        "package library\nimport \"testing\"\nfunc first(loan Loan, _ error) Loan { return loan }\nTESTS",
    ),
    test: "func Test_NAME(t *testing.T) {\n\tif GOT != WANTED { t.Fatal() }\n}\n",
    refactored: "func Test_NAME(t *testing.T) {\n\tif got := GOT; got != WANTED { t.Fatal(got) }\n}\n",
    checks: [
        ("first(lend(1)).due", "22"),
        ("first(lend(1)).late", "false"),
        ("first(lend(1)).title", "\"Emma\""),
        ("append(first(lend(1)).readers, \"\")[0]", "\"Ines\""),
        ("stock()[\"spare\"]", "2"),
    ],
    other_check: ("first(lend(1)).renewals", "3"),
};

/// Its tests share a file with their subjects.
const RUST: Library = Library {
    others: &[(
        "Cargo.toml",
        "[package]\nname = 'library'\nedition = '2021'\n[lib]\ndoctest = false\n",
    )],
    source: ("src/lib.rs", ""),
    tests: (
        "src/lib.rs",
        r#"#![deny(warnings)]
use std::collections::HashMap;

pub struct Loan { pub due: u32, pub late: bool, pub title: String, pub readers: Vec<&'static str>, pub renewals: u8 }

pub fn lend(day: u32) -> Result<Loan, String> {
    match day {
        0 => Err("closed".into()),
        _ => Ok(Loan { due: day + 21, late: false, title: "Emma".into(), readers: vec!["Ines", "Oto"], renewals: 0 }),
    }
}

pub fn stock() -> HashMap<String, u32> {
    [("spare".to_owned(), 2)].into_iter().collect()
}

#[cfg(test)]
mod tests {
    use super::*;
TESTS}
"#,
    ),
    test: "#[test]\nfn NAME() {\n    assert_eq!(GOT, WANTED);\n}\n",
    refactored: "#[test]\nfn NAME() {\n    let got = &GOT;\n    assert_eq!(*got, WANTED);\n}\n",
    checks: [
        ("lend(1).unwrap().due", "22"),
        ("lend(1).unwrap().late", "false"),
        ("lend(1).unwrap().title", "\"Emma\""),
        ("lend(1).unwrap().readers[0]", "\"Ines\""),
        ("stock()[\"spare\"]", "2"),
    ],
    other_check: ("lend(1).unwrap().renewals", "0"),
};

const JAVA: Library = Library {
    others: &[(
        "proofgate.toml",
        r#"[review]
[node.suite]
evidence = "The tests pass"
tests = true
positive = '''
set -e
jars=$(dirname "$(command -v javac)")/../junit/'*'
javac -J-XX:TieredStopAtLevel=1 -Xlint:unchecked -Werror -proc:none -cp "$jars" -d target *.java
java -XX:TieredStopAtLevel=1 -cp "target:$jars" org.junit.platform.console.ConsoleLauncher -c LibraryTest --details=summary --reports-dir "$PROOFGATE_REPORT"
'''
"#,
    )],
    source: (
        "Library.java",
        r#"import java.util.*;

class Library {
  record Loan(int due, boolean late, String title, List<String> readers, int renewals) {}

  static Loan lend(int day) {
    return new Loan(day + 21, false, "Emma", List.of("Ines", "Oto"), 0);
  }

  static Map<String, Integer> stock() { return Map.of("spare", 2); }
}
"#,
    ),
    tests: (
        "LibraryTest.java",
        "import static org.junit.jupiter.api.Assertions.*;\nimport org.junit.jupiter.api.*;\nclass LibraryTest {\nTESTS}\n",
    ),
    test: "@Test void NAME() {\n  assertEquals(WANTED, GOT);\n}\n",
    refactored: "@Test void NAME() {\n  var got = GOT;\n  assertEquals(WANTED, got);\n}\n",
    checks: [
        ("Library.lend(1).due()", "22"),
        ("Library.lend(1).late()", "false"),
        ("Library.lend(1).title()", "\"Emma\""),
        ("Library.lend(1).readers().get(0)", "\"Ines\""),
        ("Library.stock().get(\"spare\")", "2"),
    ],
    other_check: ("Library.lend(1).renewals()", "0"),
};

impl Library {
    fn repo(&self) -> Repo {
        let repo = repo_with(self.others);
        repo.write(self.source.0, self.source.1);
        self.write_tests(&repo, self.test, self.checks);
        if !repo.path("proofgate.toml").exists() {
            proofgate(&repo, &["init"]).exits(0);
        }
        repo.commit().branch("change");
        repo
    }

    fn write_tests(&self, repo: &Repo, template: &str, checks: [(&str, &str); 5]) {
        let test = |(name, (got, wanted)): (&str, (&str, &str))| {
            template.replace("NAME", name).replace("GOT", got).replace("WANTED", wanted)
        };
        let tests: String = NAMES.into_iter().zip(checks).map(test).collect();
        repo.write(self.tests.0, self.tests.1.replace("TESTS", &tests));
    }
}

const PROBE: [&str; 4] = ["run", "--base", "main", "--probe=10m"];

/// `stock` is still called, so that only a near miss of its value is lost.
fn each_kind_of_loss_is_found_and_a_refactor_is_not(library: &Library, size_of_stock: &str) {
    let repo = library.repo();
    library.write_tests(&repo, library.refactored, library.checks);
    let refactored = proofgate(&repo, &PROBE).exits(0);
    assert_counts(&refactored, 5, 0, 0);

    let mut checks = [library.other_check; 5];
    checks[4] = (size_of_stock, "1");
    library.write_tests(&repo, library.test, checks);
    let emptied = proofgate(&repo, &PROBE).exits(0);
    assert_counts(&emptied, 0, 5, 0);
    let losses = losses(&emptied);
    assert_eq!(losses.len(), NAMES.len(), "{emptied}");
    for (loss, field) in losses.iter().zip(NAMES) {
        let alteration = loss.split("its result").next().unwrap();
        assert!(alteration.contains(field), "{emptied}");
    }
}

macro_rules! languages {
    ($($name:ident: $library:expr, $size_of_stock:literal;)*) => {$(
        #[test]
        #[ignore = "needs .ci/install-runners"]
        fn $name() {
            each_kind_of_loss_is_found_and_a_refactor_is_not(&$library, $size_of_stock);
        }
    )*};
}

languages! {
    python: PYTHON, "len(stock())";
    javascript: JAVASCRIPT, "stock().size";
    typescript: TYPESCRIPT, "stock().size";
    go: GO, "len(stock())";
    rust: RUST, "stock().len()";
    java: JAVA, "Library.stock().size()";
}

#[test]
#[ignore = "needs .ci/install-runners"]
fn a_subject_is_found_by_its_exported_name_and_a_test_in_a_group_that_a_helper_makes() {
    let source = "function fee() { return 5 }\nfunction due() { return 22 }\nfunction left() { return 2 }\n\
        const loans = { end: due };\nexport { fee as fine, left, loans };\n";
    let tests = "import assert from 'assert';\nimport { fine, left, loans } from '../library.js';\n\
        function when(state, tests) { describe('when ' + state, tests) }\n\
        when('late', () => { it('is right', () => { assert.equal(fine(), 5) }) });\n\
        when('early', () => { it('is right', () => { assert.equal(left(), 2) }) });\n\
        it('ends', () => { assert.equal(loans.end(), 22) });\n";
    let repo = repo_with(&[
        ("package.json", r#"{ "type": "module", "scripts": { "test": "mocha" } }"#),
        ("library.js", source),
        ("test/library.js", tests),
    ]);
    proofgate(&repo, &["init"]).exits(0);
    repo.commit().branch("change");
    repo.edit("test/library.js", "assert.equal(fine()", "Object.is(fine()");
    repo.edit("test/library.js", "assert.equal(loans", "Object.is(loans");
    let outcome =
        proofgate(&repo, &PROBE).says("if `fee` at library.js:1").says("if `due` at library.js:2");
    assert_counts(&outcome, 0, 2, 0);
}

#[test]
#[ignore = "needs .ci/install-runners"]
fn a_near_miss_of_an_array_keeps_its_other_properties() {
    let tests = "const assert = require('assert'), { days } = require('../library.js');\n\
        it('counts', () => { assert.equal(days().unit, 'day'); assert.equal(days()[0], 7) });\n";
    let repo = repo_with(&[
        ("package.json", r#"{ "scripts": { "test": "mocha" } }"#),
        ("library.js", "exports.days = () => Object.assign([7], { unit: 'day' });\n"),
        ("test/library.js", tests),
    ]);
    proofgate(&repo, &["init"]).exits(0);
    repo.commit().branch("change");
    repo.edit("test/library.js", "assert.equal(days()[0]", "Object.is(days()[0]");
    assert_counts(&proofgate(&repo, &PROBE), 0, 1, 0);
}
