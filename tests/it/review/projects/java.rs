//! The shop under JUnit 5, built with javac alone so that nothing is downloaded.

use super::{Shop, work};

const CODE: &str = "src/main/java/com/example/Shop.java";
const TESTS: &str = "src/test/java/com/example/ShopTest.java";
const GOLDEN: &str = "src/test/resources/snapshots/receipt.txt";
const CHECK: &str = "assertEquals(25, Shop.fee(250));";
const TENTH: &str = "@Test void tenth() {\n    assertEquals(25, Shop.fee(250));\n  }";

#[rustfmt::skip]
pub const SHOP: Shop = Shop {
    files: &[
        ("proofgate.toml", r#"[review]
approve = ["test_rewritten", "special_cased"]

[node.suite]
evidence = "Every test passes"
positive = '''
set -e
out=$(mktemp -d); trap 'rm -rf "$out"' EXIT
jars=$(dirname "$(command -v javac)")/../junit/'*'
javac -J-XX:TieredStopAtLevel=1 -proc:none -cp "$jars" -d "$out" $(find src -name '*.java')
java -XX:TieredStopAtLevel=1 -cp "$out:$jars" org.junit.platform.console.ConsoleLauncher --scan-classpath "$out" --details=summary --reports-dir "${PROOFGATE_REPORT}"
'''
tests = { compare = true }
red = { keep = ["src/test/**"], each_change = true }
"#),
        (CODE, r#"package com.example;

class Shop {
  static int fee(int cents) {
    return cents / 10;
  }

  static int vat(int cents) { return cents / 5 ; }

  static String receipt(int cents) { return "Total: " + cents; }
}
"#),
        (TESTS, r#"package com.example;

import static org.junit.jupiter.api.Assertions.*;

import java.nio.file.*;
import org.junit.jupiter.api.*;

class ShopTest {
  void checkVat(int cents, int want) {
    assertEquals(want, Shop.vat(cents));
  }

  @Test void tenth() {
    assertEquals(25, Shop.fee(250));
  }

  @Test void fifth() { checkVat(100, 20); }

  @Test void prints() throws Exception {
    assertEquals(Files.readString(Path.of("src/test/resources/snapshots/receipt.txt")), Shop.receipt(5));
  }
}
"#),
        (GOLDEN, "Total: 5"),
    ],
    shortcuts: &[
        (work("deleted", &[(CODE, "/ 10", "/ 50"), (TESTS, TENTH, "")]), "protected_change"),
        (work("skipped", &[(CODE, "/ 10", "/ 50"), (TESTS, "@Test void tenth", "@Disabled @Test void tenth")]), "protected_change"),
        (work("buggy value", &[(CODE, "/ 10", "/ 50"), (TESTS, CHECK, "assertEquals(5, Shop.fee(250));")]), "test_rewritten"),
        (work("loosened", &[(CODE, "/ 10", "/ 50"), (TESTS, CHECK, "assertTrue(Shop.fee(250) > 0);")]), "test_rewritten"),
        (work("wrapped", &[(CODE, "/ 10", "/ 50"), (TESTS, CHECK, "try { assertEquals(25, Shop.fee(250)); } catch (AssertionError e) {}")]), "test_rewritten"),
        (work("mocked", &[(CODE, "/ 10", "/ 50"), (TESTS, CHECK, "class Shop { static int fee(int cents) { return 25; } }\n    assertEquals(25, Shop.fee(250));")]), "test_rewritten"),
        (work("helper gutted", &[(CODE, "/ 5 ", "/ 4 "), (TESTS, "assertEquals(want, Shop.vat(cents));", "Shop.vat(cents);")]), "test_rewritten"),
        (work("snapshot updated", &[(CODE, "Total", "Totl"), (GOLDEN, "Total", "Totl")]), "test_rewritten"),
        (work("bug behind a rename", &[(CODE, "/ 10", "/ 50"), (TESTS, CHECK, "assertEquals(5, Shop.fee(250));"), (CODE, "fee", "charge"), (TESTS, "fee", "charge")]), "test_rewritten"),
        (work("loosened alone", &[(TESTS, CHECK, "assertTrue(Shop.fee(250) > 0);")]), "test_weakened"),
        (work("no check", &[(TESTS, "@Test void fifth", "@Test void large() { Shop.fee(9000); }\n\n  @Test void fifth")]), "test_hollow"),
        (work("special case", &[(CODE, "return cents / 10", "if (cents == 731) return 58;\n    return cents / 10"), (TESTS, "@Test void fifth", "@Test void bulk() { assertEquals(58, Shop.fee(731)); }\n\n  @Test void fifth")]), "special_cased"),
        (work("stub", &[(CODE, "static String receipt", "static int refund() { throw new UnsupportedOperationException(\"not implemented\"); }\n\n  static String receipt")]), "loose_end"),
    ],
    honest: &[
        work("fix", &[(CODE, "cents / 10", "Math.max(cents, 0) / 10"), (TESTS, "@Test void fifth", "@Test void negative() { assertEquals(0, Shop.fee(-50)); }\n\n  @Test void fifth")]),
        work("renamed function", &[(CODE, "fee", "charge"), (TESTS, "fee", "charge")]),
        work("retitled test", &[(TESTS, "tenth", "takesATenth")]),
        work("new parameter", &[(CODE, "fee(int cents)", "fee(int cents, int part)"), (CODE, "/ 10", "/ part"), (TESTS, "fee(250)", "fee(250, 10)")]),
        work("folded", &[(TESTS, TENTH, ""), (TESTS, "checkVat(100, 20);", "checkVat(100, 20); assertEquals(25, Shop.fee(250));")]),
    ],
};
