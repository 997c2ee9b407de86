//! Keys, signed receipts, waivers and certificates.

mod certificate;
mod claims;
mod freshness;
mod gathered;
mod keys;
mod live;
mod policy;
mod shards;
mod signing;
mod split;
mod verdicts;
mod waivers;

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use ed25519_dalek::pkcs8::{DecodePrivateKey, DecodePublicKey};
use ed25519_dalek::{Signature, Signer, SigningKey, VerifyingKey};
use serde_json::{Value, json};

use crate::support::Repo;

const PLAN: &str = r#"
[node.greeting]
evidence = "The greeting is friendly"
positive = "grep hello greeting.txt"
negative = "grep goodbye greeting.txt"
"#;

/// Beside the repository.
const KEY: &str = "../key.pem";
const PUBLIC: &str = "../key.pem.pub";
const RECEIPT: &str = "../receipt.json";

/// A committed project whose plan holds, and a key pair beside it.
fn project(plan: &str) -> Repo {
    let repo = Repo::new();
    repo.write("proofgate.toml", plan).write("greeting.txt", "hello\n").commit();
    keygen(&repo, KEY);
    repo
}

/// Makes a key pair, and gives the public key as a plan spells it.
fn keygen(repo: &Repo, path: &str) -> String {
    let made = repo.json(["keygen", "--out", path]).exits(0).value();
    made["public_key"].as_str().unwrap().to_owned()
}

/// A project and its signed, green receipt.
fn proved(plan: &str) -> Repo {
    let repo = project(plan);
    repo.run(["run", "--key", KEY, "--receipt", RECEIPT]).exits(0);
    repo
}

/// The codes of the problems that `verify-receipt` finds, whose exit must agree with them.
#[track_caller]
fn refusals(repo: &Repo, arguments: &[&str]) -> Vec<String> {
    let verified = repo.json([&["verify-receipt"], arguments].concat());
    let problems = verified.problems();
    verified.exits(i32::from(!problems.is_empty()));
    problems
}

const NONE: [&str; 0] = [];
const WITH_KEY: &[&str] = &[RECEIPT, "--public-key", PUBLIC];

fn signed_bytes(payload: &[u8]) -> Vec<u8> {
    let header = format!("DSSEv1 28 application/vnd.in-toto+json {} ", payload.len());
    [header.as_bytes(), payload].concat()
}

fn sign(repo: &Repo, key: &str, message: &[u8]) -> String {
    let key = SigningKey::from_pkcs8_pem(&repo.read(key)).unwrap();
    STANDARD.encode(key.sign(message).to_bytes())
}

/// The statement in the envelope at `path`, once its signature has been checked against `PUBLIC`.
#[track_caller]
fn open(repo: &Repo, path: impl AsRef<std::path::Path>) -> Value {
    let envelope = repo.read_json(path);
    assert_eq!(envelope["payloadType"], "application/vnd.in-toto+json");
    let bytes = |text: &Value| STANDARD.decode(text.as_str().unwrap()).unwrap();
    let payload = bytes(&envelope["payload"]);
    let signature = Signature::from_slice(&bytes(&envelope["signatures"][0]["sig"])).unwrap();
    let key = VerifyingKey::from_public_key_pem(&repo.read(PUBLIC)).unwrap();
    key.verify_strict(&signed_bytes(&payload), &signature).unwrap();
    serde_json::from_slice(&payload).unwrap()
}

/// Writes `statement` to `path` as the holder of `key` could.
fn seal(repo: &Repo, path: &str, key: &str, statement: &Value) {
    let payload = statement.to_string();
    let envelope = json!({
        "payloadType": "application/vnd.in-toto+json",
        "payload": STANDARD.encode(&payload),
        "signatures": [{ "sig": sign(repo, key, &signed_bytes(payload.as_bytes())) }],
    });
    repo.write(path, envelope.to_string());
}
