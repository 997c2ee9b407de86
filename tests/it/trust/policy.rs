//! Whose signatures count, and for how long.

use base64::engine::general_purpose::URL_SAFE_NO_PAD;
use jiff::{SignedDuration, Timestamp};

use super::*;

const AGAINST_MAIN: &[&str] = &[RECEIPT, "--base", "main"];

fn trusting(repo: &Repo, trust: &str) {
    let key = repo.read(PUBLIC).lines().nth(1).unwrap().to_owned();
    repo.write("proofgate.toml", format!("[trust]\n{}\n{PLAN}", trust.replace("KEY", &key)));
    repo.commit();
}

/// A branch of a main that trusts `KEY`, and a receipt for that branch.
fn pull_request() -> Repo {
    let repo = project(PLAN);
    trusting(&repo, r#"keys = ["KEY"]"#);
    repo.branch("change").write("greeting.txt", "hello there\n").commit();
    repo.run(["run", "--base", "main", "--key", KEY, "--receipt", RECEIPT]).exits(0);
    repo
}

fn on_main(repo: &Repo, trust: &str) {
    repo.git(["checkout", "-q", "main"]);
    trusting(repo, trust);
    repo.git(["checkout", "-q", "change"]);
}

#[test]
fn a_signed_receipt_verifies_and_verifying_writes_nothing() {
    let repo = proved(PLAN);
    std::fs::remove_dir_all(repo.path(".proofgate")).unwrap();
    insta::assert_snapshot!(repo.run([&["verify-receipt"], WITH_KEY].concat()), @r"
    exit: 0
    --- stdout
    ../receipt.json  run at [TIME], signed by [HASH]

    verified: 1 node passed on these files
    ");
    assert_eq!(repo.git(["status", "--porcelain", "--ignored"]), "");
}

#[test]
fn an_unsigned_receipt_passes_with_a_warning_until_a_signature_is_demanded() {
    let repo = project(PLAN);
    trusting(&repo, r#"keys = ["KEY"]"#);
    repo.run(["run", "--receipt", RECEIPT]).exits(0);
    assert_eq!(repo.json(["verify-receipt", RECEIPT]).exits(0).warnings(), ["unsigned"]);
    assert_eq!(refusals(&repo, WITH_KEY), ["unsigned"]);
    assert_eq!(refusals(&repo, AGAINST_MAIN), ["unsigned"]);
}

#[test]
fn a_signature_that_cannot_be_checked_does_not_pass() {
    assert_eq!(refusals(&proved(PLAN), &[RECEIPT]), ["untrusted_key"]);
    assert_eq!(refusals(&pull_request(), &[RECEIPT]), NONE);
}

#[test]
fn an_edited_envelope_is_refused() {
    let repo = proved(PLAN);
    let (envelope, mut statement) = (repo.read_json(RECEIPT), open(&repo, RECEIPT));
    statement["predicate"]["command"] = "closeout".into();
    let signature = &envelope["signatures"][0];
    for (key, value, code) in [
        ("payload", json!(STANDARD.encode(statement.to_string())), "bad_signature"),
        ("signatures", json!([{ "keyid": signature["keyid"], "sig": "!" }]), "bad_signature"),
        ("signatures", json!([{ "sig": STANDARD.encode([1; 64]) }]), "bad_signature"),
        ("signatures", json!([]), "unsigned"),
    ] {
        let mut edited = envelope.clone();
        edited[key] = value;
        repo.write(RECEIPT, edited.to_string());
        assert_eq!(refusals(&repo, WITH_KEY), [code], "{edited}");
    }
}

#[test]
fn only_the_signed_payload_is_read() {
    let repo = proved(PLAN);
    let mut green = open(&repo, RECEIPT);
    repo.write("greeting.txt", "goodbye\n");
    repo.run(["run", "--key", KEY, "--receipt", RECEIPT]).exits(1);
    green.as_object_mut().unwrap().extend(repo.read_json(RECEIPT).as_object().unwrap().clone());
    repo.write(RECEIPT, green.to_string());
    assert_eq!(refusals(&repo, WITH_KEY), ["not_proved"]);
}

#[test]
fn any_base64_any_key_id_and_further_signatures_are_accepted() {
    let repo = proved(PLAN);
    let mut envelope = repo.read_json(RECEIPT);
    let url_safe =
        |text: &Value| URL_SAFE_NO_PAD.encode(STANDARD.decode(text.as_str().unwrap()).unwrap());
    envelope["payload"] = url_safe(&envelope["payload"]).into();
    let own = json!({ "keyid": "release", "sig": url_safe(&envelope["signatures"][0]["sig"]) });
    envelope["signatures"] = json!([{ "sig": STANDARD.encode([1; 64]) }, own]);
    repo.write(RECEIPT, envelope.to_string());
    assert_eq!(refusals(&repo, WITH_KEY), NONE);
}

#[test]
fn another_key_is_untrusted_unless_it_is_named_too() {
    let repo = proved(PLAN);
    keygen(&repo, "../other.pem");
    let other = [RECEIPT, "--public-key", "../other.pem.pub"];
    assert_eq!(refusals(&repo, &other), ["untrusted_key"]);
    assert_eq!(refusals(&repo, &[&other[..], &["--public-key", PUBLIC]].concat()), NONE);
}

#[test]
fn with_a_base_a_change_cannot_bring_its_own_key() {
    let repo = pull_request();
    assert_eq!(refusals(&repo, AGAINST_MAIN), NONE);

    let own = keygen(&repo, "../own.pem");
    trusting(&repo, &format!("keys = [\"KEY\", \"{own}\"]"));
    repo.run(["run", "--protected=report", "--key", "../own.pem", "--receipt", RECEIPT]).exits(0);
    assert_eq!(refusals(&repo, AGAINST_MAIN), ["untrusted_key"]);
    let named = [AGAINST_MAIN, &["--public-key", "../own.pem.pub"]].concat();
    assert_eq!(refusals(&repo, &named), ["untrusted_key"]);
}

#[test]
fn a_target_without_a_valid_trust_trusts_nobody() {
    let repo = pull_request();
    for trust in ["", "keys = [\"KEY\"]\nrevoked = [\"a typo\"]"] {
        on_main(&repo, trust);
        assert_eq!(refusals(&repo, AGAINST_MAIN), ["untrusted_key"]);
    }
    let lost = repo.json(["verify-receipt", RECEIPT, "--base", "nowhere"]).exits(3);
    assert_eq!(lost.problems(), ["base_missing"]);
}

#[test]
fn an_old_branch_does_not_revive_what_the_targets_tip_revokes() {
    let repo = pull_request();
    let verified = repo.json([&["verify-receipt"], AGAINST_MAIN].concat()).exits(0).value();
    let (key_id, receipt_id) = (&verified["receipts"][0]["key"], &verified["receipts"][0]["id"]);
    for trust in [
        r#"keys = ["KEY"]|revoked = ["KEY"]"#.to_owned(),
        format!(r#"keys = ["KEY"]|revoked = [{key_id}]"#),
        format!(r#"keys = ["KEY"]|revoked = [{receipt_id}]"#),
        format!("revoked = [{key_id}]"),
    ] {
        on_main(&repo, &trust.replace('|', "\n"));
        assert_eq!(refusals(&repo, AGAINST_MAIN), ["revoked"], "{trust}");
    }
}

#[test]
fn the_targets_trust_holds_in_a_linked_work_tree_that_drops_or_renames_it() {
    let repo = pull_request();
    on_main(&repo, "keys = [\"KEY\"]\nrevoked = [\"KEY\"]");
    repo.git(["worktree", "add", "-q", "--detach", "../linked", "change"]);
    repo.write("../linked/proofgate.toml", PLAN).write("../linked/renamed.toml", PLAN);
    for (plan, code) in [("proofgate.toml", "revoked"), ("renamed.toml", "untrusted_key")] {
        let there = ["-C", "../linked", "--plan", plan];
        repo.run(
            [&there[..], &["run", "--protected=report", "--key", KEY, "--receipt", RECEIPT]]
                .concat(),
        )
        .exits(0);
        assert_eq!(refusals(&repo, &[AGAINST_MAIN, &there].concat()), [code]);
    }
}

#[test]
fn a_run_against_a_base_of_its_own_choosing_is_stale() {
    let repo = pull_request();
    repo.run(["run", "--base", "HEAD", "--key", KEY, "--receipt", RECEIPT]).exits(0);
    assert_eq!(refusals(&repo, AGAINST_MAIN), ["stale_receipt"]);
}

#[test]
fn a_receipt_outlives_a_move_of_the_target_and_its_own_merge_but_no_other_files() {
    let repo = pull_request();
    repo.git(["checkout", "-q", "main"]);
    repo.commit();
    repo.git(["merge", "-q", "--no-edit", "change"]);
    assert_eq!(refusals(&repo, AGAINST_MAIN), NONE);

    repo.write("other.txt", "merged later\n").commit();
    assert_eq!(refusals(&repo, AGAINST_MAIN), ["stale_receipt"]);
    repo.run(["run", "--base", "main", "--key", KEY, "--receipt", RECEIPT]).exits(0);
    assert_eq!(refusals(&repo, AGAINST_MAIN), NONE);
}

#[test]
fn a_receipt_expires_by_the_shorter_limit_and_is_not_valid_early() {
    let repo = pull_request();
    on_main(&repo, "keys = [\"KEY\"]\nmax_age = \"8d\"");
    let mut statement = open(&repo, RECEIPT);
    let cases: [(i64, &[&str], &[&str]); 6] = [
        (-7 * 24 * 60, &[], &[]),
        (-9 * 24 * 60, &[], &["expired"]),
        (-9 * 24 * 60, &["--max-age", "30d"], &["expired"]),
        (-20, &["--max-age", "15m"], &["expired"]),
        (4, &[], &[]),
        (60, &[], &["expired"]),
    ];
    for (minutes, options, codes) in cases {
        let time = Timestamp::now() + SignedDuration::from_mins(minutes);
        statement["predicate"]["finished_at"] = time.to_string().into();
        seal(&repo, RECEIPT, KEY, &statement);
        assert_eq!(refusals(&repo, &[AGAINST_MAIN, options].concat()), codes, "{minutes}");
    }
}

#[test]
fn reuse_does_not_make_an_old_proof_young() {
    let repo = proved(PLAN);
    let mut statement = open(&repo, RECEIPT);
    statement["predicate"]["nodes"][0]["commands"][0]["started_at"] = "2020-01-01T00:00:00Z".into();
    seal(&repo, repo.receipts()[0].to_str().unwrap(), KEY, &statement);
    repo.run(["run", "--reuse", "--key", KEY, "--receipt", RECEIPT]).exits(0).says("reused");
    assert_eq!(refusals(&repo, &[WITH_KEY, &["--max-age", "8d"]].concat()), ["expired"]);
}

#[test]
fn what_is_no_receipt_is_bad_input() {
    let repo = proved(PLAN);
    let (envelope, statement) = (repo.read_json(RECEIPT), open(&repo, RECEIPT));
    let with = |document: &Value, pointer: &str, value: Value| {
        let mut edited = document.clone();
        *edited.pointer_mut(pointer).unwrap() = value;
        edited.to_string()
    };
    let whole = statement.to_string();
    for text in [
        String::new(),
        "{}".to_owned(),
        "[]".to_owned(),
        whole[..whole.len() / 2].to_owned(),
        whole.replacen(r#""ok":"#, &format!(r#""deep":{},"ok":"#, "[".repeat(100_000)), 1),
        whole.replacen(r#""ok":"#, r#""nodes":[],"ok":"#, 1),
        with(&statement, "/predicateType", "https://slsa.dev/provenance/v1".into()),
        with(&statement, "/subject", json!([])),
        with(&statement, "/predicate/tree/algorithm", "tree-v9".into()),
        with(&envelope, "/payloadType", "text/plain".into()),
        with(&envelope, "/payload", "not base64!".into()),
        with(&envelope, "/signatures", vec![envelope["signatures"][0].clone(); 17].into()),
    ] {
        repo.write(RECEIPT, &text);
        let refused = repo.json(["verify-receipt", RECEIPT]).exits(2);
        assert_eq!(refused.problems(), ["invalid_receipt"], "{text:.200}");
    }
    for path in ["../absent.json", "..", "/dev/zero"] {
        assert_eq!(repo.json(["verify-receipt", path]).exits(2).problems(), ["unreadable_input"]);
    }
}
