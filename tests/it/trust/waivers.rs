//! A waiver from the target lifts the block for one node, for a time, in plain sight.

use super::*;

const RUN: [&str; 5] = ["run", "--base", "main", "--receipt", RECEIPT];

pub(super) fn waiver(node: &str, expires: &str) -> String {
    format!(
        "\n[[waiver]]\nnode = \"{node}\"\nreason = \"the vendor is down\"\nexpires = \"{expires}\"\n"
    )
}

/// A branch on which `greeting` fails, off a main that has `plan`.
fn failing(plan: &str) -> Repo {
    let repo = project(plan);
    repo.branch("change").write("greeting.txt", "goodbye\n").commit();
    repo
}

fn on_main(repo: &Repo, plan: &str) {
    repo.git(["checkout", "-q", "main"]);
    repo.write("proofgate.toml", plan).commit().git(["checkout", "-q", "change"]);
}

fn waived_until(expires: &str) -> String {
    format!("{PLAN}{}", waiver("greeting", expires))
}

#[test]
fn a_waived_node_passes_stays_visible_and_is_never_called_proved() {
    let repo = failing(&waived_until("2999-01-01"));
    let ran = repo.json(RUN).exits(0);
    assert_eq!(ran.verdict("greeting"), "refuted positive_failed");
    assert_eq!(ran.warnings(), ["waived"]);
    assert_eq!(repo.read_json(RECEIPT)["predicateType"], "urn:proofgate:report:v1");
    insta::assert_snapshot!(repo.run(["verify-receipt", RECEIPT]), @r"
    exit: 0
    --- stdout
    ../receipt.json  run at [TIME], unsigned

    warning[unsigned]: nothing shows who wrote ../receipt.json
      hint: `--public-key FILE` or `--base REV` demands a signature
    warning[waived]: `greeting` is not proved, and waived until [TIME]: the vendor is down
      hint: fix the node before its waiver expires

    verified: 0 nodes passed and 1 waived on these files
    ");
}

#[test]
fn a_change_cannot_waive_itself() {
    let repo = failing(PLAN);
    repo.write("proofgate.toml", waived_until("2999-01-01")).commit();
    assert_eq!(repo.json(RUN).exits(1).problems(), ["protected_change"]);
    repo.run([&RUN[..], &["--protected", "report"]].concat()).exits(1);

    let mut statement = repo.read_json(RECEIPT);
    statement["predicate"]["nodes"][0]["waiver"] =
        json!({ "node": "greeting", "reason": "mine", "expires": "2999-01-01" });
    repo.write(RECEIPT, statement.to_string());
    assert_eq!(refusals(&repo, &[RECEIPT]), ["not_proved"]);
}

#[test]
fn the_targets_tip_grants_and_withdraws() {
    let repo = failing(PLAN);
    on_main(&repo, &waived_until("2999-01-01"));
    repo.run(RUN).exits(0);
    assert_eq!(refusals(&repo, &[RECEIPT]), NONE);

    on_main(&repo, PLAN);
    assert_eq!(refusals(&repo, &[RECEIPT]), ["not_proved"]);
    repo.run(RUN).exits(1);
}

#[test]
fn an_expired_waiver_lifts_nothing_not_even_for_a_receipt_from_its_time() {
    let repo = failing(&waived_until("2999-01-01"));
    repo.run(RUN).exits(0);
    on_main(&repo, &waived_until("2020-01-01T12:00:00+02:00"));
    let verified = repo.json(["verify-receipt", RECEIPT]).exits(1);
    assert_eq!(verified.warnings(), ["unsigned", "waiver_expired"]);
    assert_eq!(repo.json(RUN).exits(1).warnings(), ["waiver_expired"]);
}

#[test]
fn an_expired_waiver_blocks_neither_a_good_change_nor_its_own_removal() {
    let repo = project(&waived_until("2020-01-01"));
    repo.branch("change").run(RUN).exits(0);
    repo.write("proofgate.toml", PLAN).commit();
    let digest = repo.json(RUN).exits(1).value()["accept"].as_str().unwrap().to_owned();
    repo.run([&RUN[..], &["--accept-protected", &digest]].concat()).exits(0);
}

#[test]
fn a_waiver_covers_its_own_node_only() {
    let second = PLAN.replace("node.greeting", "node.second");
    for extra in ["", "dependencies = [\"greeting\"]\n"] {
        let repo = failing(&format!("{second}{extra}{}", waived_until("2999-01-01")));
        repo.run(RUN).exits(1);
        assert_eq!(refusals(&repo, &[RECEIPT]), ["not_proved"]);
    }
}

#[test]
fn malformed_and_repeated_waivers_are_refused() {
    for (waivers, code) in [
        (waiver("greeting", "2999-01-01T00:00:00"), "invalid_value"),
        (waiver("greeting", "2999-01-01").repeat(2), "invalid_value"),
        (waiver("greeting", "2999-01-01").replace("the vendor is down", " "), "invalid_value"),
        (waiver("greting", "2999-01-01"), "unknown_node"),
    ] {
        let repo = Repo::with_plan(&format!("{PLAN}{waivers}"));
        assert_eq!(repo.json(["check"]).exits(2).problems()[0], code, "{waivers}");
    }
}
