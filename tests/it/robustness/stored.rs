//! What an earlier release stored still opens. If this fails, mend the code and leave the fixture.

use crate::support::{Repo, project};

fn stored(name: &str) -> String {
    project("fixtures/stored/format-1").join(name).display().to_string()
}

#[test]
fn receipts_of_format_1_verify_and_still_go_stale() {
    let repo = Repo::copy_of("stored/format-1/repository");
    let (run, claim) = (stored("run-receipt.json"), stored("claim-receipt.json"));
    let check = |status| {
        repo.run(["verify-receipt", &run, "--public-key", &stored("key.pub")]).exits(status);
        repo.run(["verify-receipt", &claim]).exits(status);
        let (certificate, key) = (stored("certificate.json"), stored("certificate-key.pub"));
        repo.run([
            "verify-receipt",
            &certificate,
            "--public-key",
            &key,
            "--require",
            "certificate",
        ])
        .exits(status);
        repo.run(["status", "--check", "--since", &run]).exits(status);
    };
    check(0);
    repo.edit("greet.sh", "hello", "go away");
    check(1);
}

#[test]
fn a_ledger_of_format_1_backs_its_claim_and_grows() {
    let repo = Repo::copy_of("stored/format-1/repository");
    repo.write(".proofgate/.gitignore", "*\n");
    for name in ["ledger/head", "ledger/00000000.jsonl"] {
        repo.write(format!(".proofgate/{name}"), std::fs::read(stored(name)).unwrap());
    }
    let verify = || repo.run(["verify-evidence", &stored("claim.json"), "--session", "s"]);
    verify().exits(0);
    repo.run(["exec", "--session", "s", "--", "sh", "test.sh"]).exits(0);
    verify().exits(0);
}

#[test]
fn an_approval_digest_of_format_1_still_allows_its_changes() {
    let repo = Repo::copy_of("calc");
    let plan = "protect = ['run-tests.sh', 'settings.json#checks', 'local/**']
                [node.suite]
                evidence = 'The tests pass'
                positive = 'sh run-tests.sh'
                tests = { compare = true }";
    repo.write("proofgate.toml", plan).write(".gitignore", "local\n");
    repo.write("settings.json", r#"{"checks": 1, "other": 1}"#).commit();

    repo.write("settings.json", r#"{"checks": 2, "other": 2}"#).write("local/x", "x\n");
    repo.write("run-tests.sh", repo.read("run-tests.sh") + "# more\n");
    repo.edit("tests/add.sh", "test_adds_zero() { [ \"$(add 1 0)\" = 1 ]; }\n", "");
    repo.edit("proofgate.toml", "The tests pass", "Tests pass");
    let digest = "fc503e4cf9550dc9f6da84fd130657d4d970b911964cbc14f6afa06293e40519";
    repo.run(["run", "--base", "main"]).exits(1);
    repo.run(["run", "--base", "main", "--accept-protected", digest]).exits(0);
}
