use std::os::unix::fs::PermissionsExt;

use super::*;

#[test]
fn keygen_writes_a_private_file_and_says_how_to_trust_it() {
    let repo = Repo::without_git();
    let made = repo.run(["keygen", "--out", "ci.pem"]);
    let line = repo.read("ci.pem.pub").lines().nth(1).unwrap().to_owned();
    insta::assert_snapshot!(made.to_string().replace(&line, "[KEY]"), @r#"
    exit: 0
    --- stdout
    private key  ci.pem (keep it out of git, and where no test can read it)
    public key   ci.pem.pub
    key id       [SHA256]

    To trust it, merge this into the plan:

    [trust]
    keys = ["[KEY]"]
    "#);
    assert_eq!(repo.path("ci.pem").metadata().unwrap().permissions().mode() & 0o777, 0o600);
    let private = SigningKey::from_pkcs8_pem(&repo.read("ci.pem")).unwrap();
    let public = VerifyingKey::from_public_key_pem(&repo.read("ci.pem.pub")).unwrap();
    assert_eq!(private.verifying_key(), public);
    assert_ne!(keygen(&repo, "other.pem"), line);
}

#[test]
fn keygen_overwrites_nothing_and_leaves_no_half() {
    for (existing, other) in [("ci.pem", "ci.pem.pub"), ("ci.pem.pub", "ci.pem")] {
        let repo = Repo::without_git();
        repo.write(existing, "mine");
        let refused = repo.json(["keygen", "--out", "ci.pem"]).exits(2);
        assert_eq!(refused.problems(), ["already_exists"]);
        assert_eq!(repo.read(existing), "mine");
        assert!(!repo.path(other).exists());
    }
}

#[test]
fn bad_signing_options_are_refused_before_anything_runs_or_is_written() {
    let repo = project(&PLAN.replace("grep hello", "touch ../ran; grep hello"));
    keygen(&repo, "../other.pem");
    repo.write("../text", "not a key").write("../binary", [0, 159, 146]);
    repo.write("../huge", "A".repeat(65 << 10));
    let weak = "MCowBQYDK2VwAyEAAQAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAA=";
    let cases: [(&[&str], &str); 13] = [
        (&["--key", "../absent"], "unreadable_input"),
        (&["--key", ".."], "unreadable_input"),
        (&["--key", "../text"], "invalid_key"),
        (&["--key", "../binary"], "invalid_key"),
        (&["--key", "../huge"], "input_too_large"),
        (&["--key", PUBLIC], "invalid_key"),
        (&["--key", KEY, "--public-key", "../other.pem.pub"], "invalid_key"),
        (&["--signer", "cat", "--public-key", KEY], "invalid_key"),
        (&["--signer", "cat", "--public-key", weak], "invalid_key"),
        (&["--signer", " ", "--public-key", PUBLIC], "usage"),
        (&["--signer", "cat"], "usage"),
        (&["--signer", "cat", "--key", KEY], "usage"),
        (&["--public-key", PUBLIC], "usage"),
    ];
    for (options, code) in cases {
        let refused = repo.json([&["run"], options].concat()).exits(2);
        assert_eq!(refused.problems(), [code], "{options:?}");
    }
    assert!(!repo.path("../ran").exists());
    assert!(!repo.path(".proofgate").exists());
}

#[test]
fn the_variable_may_hold_the_key_however_a_secret_store_mangled_it() {
    let repo = project(PLAN);
    let pem = repo.read(KEY);
    let bare = pem.lines().nth(1).unwrap().to_owned();
    let mangled = ["\r\n", " ", "\\n"].map(|line_end| pem.replace('\n', line_end));
    for text in mangled.into_iter().chain([pem, bare, KEY.to_owned()]) {
        let mut run = repo.command(["run", "--receipt", RECEIPT]);
        repo.finish(run.env("PROOFGATE_KEY", text)).exits(0);
        assert_eq!(open(&repo, RECEIPT)["predicate"]["ok"], true);
    }
}

#[test]
fn an_empty_secret_is_no_unsigned_green() {
    let repo = project(PLAN);
    for name in ["PROOFGATE_KEY", "PROOFGATE_SIGNER"] {
        repo.finish(repo.command(["run"]).env(name, "")).exits(2).says("is a secret missing?");
    }
}

#[test]
fn no_message_quotes_a_damaged_key() {
    let repo = project(PLAN);
    let pem = repo.read(KEY);
    let secret = pem.lines().nth(1).unwrap();
    for text in [pem.replace("MC4C", "XXXX"), secret.replace("MC4C", "XXXX"), STANDARD.encode(&pem)]
    {
        let refused = repo.finish(repo.command(["run", "--json"]).env("PROOFGATE_KEY", &text));
        assert_eq!(refused.problems(), ["invalid_key"]);
        assert!(!refused.stdout.contains(&secret[22..]) && !refused.stdout.contains(&text[22..]));
    }
}

#[test]
fn an_output_option_never_removes_a_key() {
    let repo = project(PLAN);
    let pem = repo.read(KEY);
    repo.run(["run", "--key", KEY, "--receipt", KEY]).exits(2).says("which is a key");
    assert_eq!(repo.read(KEY), pem);
}

#[test]
fn a_plan_with_a_bad_key_or_revocation_is_refused_with_its_place() {
    for entry in ["keys = [\"ssh-ed25519 AAAA\"]", "revoked = [\"yesterday's\"]"] {
        let repo = Repo::with_plan(&format!("[trust]\n{entry}\n{PLAN}"));
        let refused = repo.json(["check"]).exits(2);
        assert_eq!(refused.problems(), ["invalid_value"]);
        assert_eq!(refused.value()["problems"][0]["line"], 2);
    }
}
