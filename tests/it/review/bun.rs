//! Bun's report, as version 1.5 writes it.

use super::against_main;
use crate::support::Repo;

const REPORT: &str = r#"<testsuites name="bun test" tests="1">
  <testsuite name="shop.test.js" file="shop.test.js" tests="1">
    <testsuite name="shop" file="shop.test.js" line="1" tests="1">
      <testsuite name="fees" file="shop.test.js" line="1" tests="1">
        <testcase name="zero" classname="fees &gt; shop" file="shop.test.js" line="2" />
      </testsuite>
    </testsuite>
  </testsuite>
</testsuites>"#;
/// Reports the test under the title that its file gives it.
const REPORTER: &str = r#"title=$(sed -n "s/ *test('\([a-z]*\).*/\1/p" shop.test.js)
sed "s/zero/$title/" report.xml > "$PROOFGATE_REPORT""#;
const TESTS: &str = "describe('shop', () => describe('fees', () => {\n  \
                     test('zero', () => { expect(fee(0)).toBe(0); });\n}));\n";

#[test]
fn a_test_that_is_retitled_inside_groups_has_moved() {
    let repo = Repo::with_plan(
        "[node.suite]\nevidence = 'Every test passes'\n\
         positive = 'sh report.sh'\ntests = { compare = true }\n",
    );
    repo.write("report.sh", REPORTER);
    repo.write("report.xml", REPORT).write("shop.test.js", TESTS).commit().branch("work");
    repo.edit("shop.test.js", "zero", "free");
    against_main(&repo).exits(0).says("shop.test.js::shop > fees > free");
}
