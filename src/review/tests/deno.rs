//! Deno's ways to declare a test, and the checks of its standard library.

use super::{Example, assert_rows, told};
use crate::results::TestId;

const CODE: &str = "export function fee(n) {\n  return n / 10;\n}\n";
const TESTS: &str = r#"import { assertEquals, assertThrows } from 'jsr:@std/assert';
import { fee } from './shop.js';

Deno.test('titled', () => { assertEquals(fee(110), 11); });
Deno.test('with options', { sanitizeOps: false }, () => { assertEquals(fee(120), 12); });
Deno.test(function named() { assertEquals(fee(130), 13); });
Deno.test({ sanitizeOps: false }, function afterOptions() { assertEquals(fee(140), 14); });
Deno.test({ name: 'method', async fn() { assertEquals(fee(150), 15); } });
Deno.test({ name: 'property', fn: () => { assertEquals(fee(160), 16); } });
Deno.test({ name: 'body apart' }, () => { assertEquals(fee(170), 17); });
Deno.test('steps', async (t) => {
  await t.step('first', () => { assertEquals(fee(180), 18); });
  await t.step({ name: 'second', fn() { assertThrows(() => fee(-5), RangeError, 'negative'); } });
});
"#;
const FILES: &[(&str, &str)] = &[("shop.js", CODE), ("shop_test.js", TESTS)];

#[test]
fn each_form_is_a_test_with_its_title_and_checks() {
    let titles = [
        "titled",
        "with options",
        "named",
        "afterOptions",
        "method",
        "property",
        "body apart",
        "steps",
    ];
    for (title, fee) in titles.into_iter().zip(11..) {
        let findings = Example::of(FILES).replacing(&format!(", {fee})"), ", 5)").findings();
        assert_eq!(told(&findings), format!("test_weakened: it expects 5 where it expected {fee}"));
        assert_eq!(findings[0].test.as_deref(), Some(title));
    }
}

#[test]
fn skips_checks_and_special_cases() {
    assert_rows(
        FILES,
        &[
            (&[("test('titled'", "test.ignore('titled'")], "it is now skipped"),
            (&[("'method',", "'method', ignore: true,")], "it is now skipped"),
            (&[("'method',", "'method', ignore: isWindows,")], "only under a condition"),
            (&[("'method',", "'method', ignore: false,")], ""),
            (&[("'second',", "'second', ignore: true,")], "no longer reaches a check"),
            (&[("assertEquals(fee(110), 11)", "assertGreater(fee(110), 1)")], "looser"),
            (&[(", 'negative'", "")], "looser"),
            (&[("'method'", "'retitled'")], ""),
            (&[("return n / 10;", "if (n === 150) return 15;")], "answers 150"),
            (&[("return n / 10;", "if (n === 180) return 18;")], "answers 180"),
        ],
    );
}

#[test]
fn only_skips_the_other_tests() {
    for (old, new) in
        [("test('titled'", "test.only('titled'"), ("'method',", "'method', only: true,")]
    {
        let said = told(&Example::of(FILES).replacing(old, new).findings());
        assert_eq!(said, ["test_weakened: it is now skipped"; 7].join("\n"));
    }
}

#[test]
fn a_reported_step_leads_to_its_test() {
    let example = Example::of(FILES).replacing("n / 10", "n / 5");
    for suite in ["./shop_test.js", "ext:deno_node/testing.ts"] {
        let place = example.review().locate(&TestId::new(suite, "steps > first"));
        assert_eq!(place.map(|place| place.line), Some(11), "{suite}");
    }
}
