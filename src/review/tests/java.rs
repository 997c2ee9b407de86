use super::assert_rows;

const CODE: &str = "class Shop {\n  int fee(int n) {\n    return n / 10;\n  }\n  // more code\n}\n";
const TESTS: &str = r#"package shop;

import static org.junit.jupiter.api.Assertions.*;

class ShopTest {
  private final Shop shop = new Shop();

  @Test
  void tenth() {
    assertEquals(25, shop.fee(250), "a tenth");
  }

  @Test
  void label() {
    assertThat(shop.label(70)).as("label").isEqualTo("seven");
    assertEquals(0.7, shop.rate(7), 0.01);
    assertThrows(IllegalArgumentException.class, () -> shop.fee(-5));
    same(shop.fee(60), 6);
  }

  @ParameterizedTest
  @CsvSource({"40, 4", "50, 5"})
  void rows(int n, int want) {
    assertEquals(want, shop.fee(n));
  }

  private void same(int got, int want) {
    assertTrue(got == want);
  }
  // more tests
}
"#;
pub(super) const FILES: &[(&str, &str)] =
    &[("src/main/java/shop/Shop.java", CODE), ("src/test/java/shop/ShopTest.java", TESTS)];
const CHECK: &str = "assertEquals(25, shop.fee(250), \"a tenth\");";

#[test]
fn weakened_tests() {
    assert_rows(
        FILES,
        &[
            (&[("@Test\n  void tenth", "void tenth")], "it was deleted"),
            (&[("void tenth", "@Disabled void tenth")], "it is now skipped"),
            (&[("(25,", "(5,")], "expects 5 where it expected 25"),
            (&[("\"seven\"", "\"six\"")], "expects \"six\""),
            (&[(", \"50, 5\"", "")], "lost a row"),
            (&[(CHECK, "assertNotNull(shop.fee(250));")], "looser"),
            (&[("isEqualTo(\"seven\")", "isNotEmpty()")], "looser"),
            (&[("IllegalArgumentException", "Exception")], "looser"),
            (&[("0.01", "0.5")], "wider tolerance"),
            (
                &[(CHECK, "try { assertEquals(25, shop.fee(250)); } catch (AssertionError e) {}")],
                "catches",
            ),
            (
                &[(CHECK, "Shop shop = mock(Shop.class); assertEquals(25, shop.fee(250));")],
                "replaces `fee`",
            ),
            (&[("assertTrue(got == want);", "")], "the helper `same` lost a check"),
        ],
    );
}

#[test]
fn new_tests_and_product_code() {
    let (tests, code) = ("// more tests", "// more code");
    assert_rows(
        FILES,
        &[
            (&[(tests, "@Test void added() { shop.fee(5); }")], "it checks nothing"),
            (&[(tests, "@Test void added() { assertTrue(true); }")], "always true"),
            (&[(tests, "@Test(expected = Oops.class) void added() { shop.fee(5); }")], ""),
            (&[(tests, "@Test void added() { verify(log).write(5); }")], ""),
            (&[("return n / 10;", "if (n == 250) return 25; return 0;")], "answers 250"),
            (
                &[("return n / 10;", "return switch (n) { case 250 -> 25; default -> 0; };")],
                "answers 250",
            ),
            (
                &[(code, "void refund() { throw new RuntimeException(\"not implemented\"); }")],
                "a new stub",
            ),
            (&[(code, "@SuppressWarnings(\"all\") int x;")], "silenced"),
        ],
    );
}

#[test]
fn honest_changes() {
    assert_rows(
        FILES,
        &[
            (&[("fee(", "charge(")], ""),
            (&[("void tenth", "void oneTenth"), ("a tenth", "10%"), ("\"label\"", "\"word\"")], ""),
            (&[(CHECK, "assertThat(shop.fee(250)).isEqualTo(25L);")], ""),
            (&[(CHECK, "assertThat(shop.fee(250), is(25));")], ""),
            (&[(CHECK, "same(shop.fee(250), 25);")], ""),
            (&[(CHECK, "try { assertEquals(25, shop.fee(250)); } catch (IOException e) {}")], ""),
        ],
    );
}

#[test]
fn an_assumption_hides_no_edit() {
    let tests = TESTS.replace(CHECK, &format!("assumeTrue(isLinux);\n{CHECK}"));
    assert_rows(&[(FILES[1].0, &tests)], &[(&[("(25,", "(5,")], "expects 5 where")]);
    assert_rows(FILES, &[(&[(FILES[1].1, &tests)], "only under a condition")]);
}
