//! The tests that a claim admits to have changed.

use super::*;

#[test]
fn the_list_reaches_the_report_and_the_receipt_masked() {
    let work = Work::new();
    work.exec("pytest");
    assert_eq!(work.run(["claim", "--summary", "x"]).value().get("changed_tests"), None);

    let line = |flag: &str| {
        work.shell(&format!(
            "export API_TOKEN=hunter2hunter2; proofgate claim --summary x \
             --changed-test 'test_fee[n=2]' 'fee = 12%' --changed-test test_key.py \"drops $API_TOKEN\" \
             | proofgate verify-evidence {flag} --receipt ../receipt.json -"
        ))
    };
    let page = line("").exits(0).says("changed  test_fee[n=2]: fee = 12%\n");
    let listed = line("--json").exits(0).value()["changed_tests"].clone();
    assert_eq!(listed[0], json!({ "test": "test_fee[n=2]", "reason": "fee = 12%" }));
    assert_eq!(listed[1]["test"], "test_key.py");
    assert_eq!(work.read_json("../receipt.json")["predicate"]["changed_tests"], listed);
    assert!(!format!("{page}{listed}").contains("hunter2"), "{page}");
    work.run(["verify-receipt", "../receipt.json"])
        .exits(0)
        .says("admits changed tests: test_fee[n=2] (fee = 12%)");
}

#[test]
fn an_entry_needs_a_test_and_a_reason() {
    let work = Work::new();
    let honest = claim(&work.exec("pytest"));
    let verify = |entry: Value| work.verify(&with(honest.clone(), "changed_tests", json!([entry])));
    for entry in [json!({ "test": "test_fee" }), json!({ "test": "test_fee", "reason": " " })] {
        let outcome = verify(entry).exits(1).says("gives no `reason` for test_fee");
        assert_eq!(outcome.problems(), ["missing_field"]);
    }
    verify(json!({ "test": "", "reason": "All of them" })).exits(1).says("names no `test`");
    verify(json!("test_fee")).exits(2).says("an object with `test` and `reason`");
    work.run(["claim", "--summary", "x", "--changed-test", "test_fee"]).exits(2).says("REASON");
}
