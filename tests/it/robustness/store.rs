//! The store stays bounded, and pruning spares what is still needed.

use std::fs;
use std::io::Write;
use std::process::{Child, Stdio};

use sha2::{Digest, Sha256};

use super::Site;
use super::site::payload;
use crate::support::{Repo, eventually, project};

fn names(site: &Site, folder: &str) -> Vec<String> {
    let entries = fs::read_dir(site.path(".proofgate").join(folder)).unwrap();
    entries.map(|entry| entry.unwrap().file_name().into_string().unwrap()).collect()
}

/// More of everything than is kept, and newer than what the store holds.
fn crowd(site: &Site) {
    for n in 0..120 {
        let (id, digest) = (format!("29990101T000000.{n:06}Z-0000"), format!("{n:064}"));
        site.write(format!(".proofgate/receipts/{id}.json"), "{}");
        site.write(format!(".proofgate/logs/{id}/other.positive.log"), "");
        site.write(format!(".proofgate/trees/{digest}"), "");
        site.write(format!(".proofgate/sessions/{digest}/record.json"), "");
    }
}

/// Starts a command whose suite waits for `../go`, while any later suite does not.
fn stalled(site: &Site, arguments: &[&str], input: &str) -> Child {
    let wait = "if mkdir $HOME/begun; then until [ -e $HOME/../go ]; do sleep 0.05; done; fi\n";
    site.write("test.sh", wait.to_owned() + &site.read("test.sh"));
    let mut command = site.capped(arguments);
    command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::null());
    let mut child = command.spawn().unwrap();
    child.stdin.take().unwrap().write_all(input.as_bytes()).unwrap();
    eventually("the suite begins", || site.path("../home/begun").exists());
    child
}

#[test]
fn every_folder_is_bounded_and_in_the_manual() {
    let site = Site::committed();
    site.ask("run").exits(0);
    crowd(&site);
    site.hook("one", "SessionStart");
    site.write("app.txt", "good, and better").commit();
    site.hook("one", "Stop");
    for command in ["closeout", "exec -- sh test.sh", "run"] {
        site.ask(command).exits(0);
    }
    let manual = fs::read_to_string(project("docs/reference/formats.md")).unwrap();
    for folder in names(&site, "").into_iter().filter(|name| name != ".gitignore") {
        assert!(manual.contains(&format!("\n| `{folder}` |")), "{folder} is not in the manual");
    }
    let sizes = ["receipts", "logs", "trees", "sessions"].map(|it| names(&site, it).len());
    assert_eq!(sizes, [100, 20, 32, 32]);
}

#[test]
fn a_state_keeps_its_receipt_when_all_else_is_pruned() {
    let site = Site::committed();
    site.ask("closeout --mutation-id once --receipt ../receipt.json").exits(0);
    let receipt = site.read("../receipt.json");
    crowd(&site);
    site.write("app.txt", "good, and better");
    site.ask("run").exits(0);
    assert!(site.receipts().iter().all(|path| site.read(path) != receipt));

    site.write("app.txt", "good\n").remove("../receipt.json");
    site.ask("closeout --mutation-id once --receipt ../receipt.json").exits(0);
    assert_eq!(site.read("../receipt.json"), receipt);
}

#[test]
fn a_run_in_progress_keeps_its_logs() {
    let site = Site::committed();
    site.edit("proofgate.toml", "tests = true", "negative = 'grep bad app.txt'").commit();
    let mut slow = stalled(&site, &["run"], "");
    let own = names(&site, "logs").remove(0);
    crowd(&site);
    site.ask("run").exits(0);
    site.write("../go", "");
    assert!(slow.wait().unwrap().success());
    assert!(site.read(format!(".proofgate/logs/{own}/suite.positive.log")).contains("ok 1"));

    site.ask("run").exits(0);
    assert!(!names(&site, "logs").contains(&own));
}

/// Sessions share a lock when their keys, digests of the root and the id, begin alike.
fn session_with_another_lock(site: &Site, key: &str) -> String {
    let is_apart = |id: &String| {
        let mut hasher = Sha256::new();
        for field in [site.root().to_str().unwrap(), id] {
            hasher.update((field.len() as u64).to_be_bytes());
            hasher.update(field);
        }
        !key.starts_with(&hex::encode(&hasher.finalize()[..1]))
    };
    (0..).map(|n: u32| n.to_string()).find(is_apart).unwrap()
}

#[test]
fn a_stop_in_progress_keeps_its_baseline() {
    let site = Site::committed();
    site.hook("one", "SessionStart");
    let own = names(&site, "sessions").remove(0);
    let mut slow = stalled(&site, &["hook", "run", "claude"], &payload("one", "Stop"));
    crowd(&site);
    site.hook(&session_with_another_lock(&site, &own), "SessionStart");
    let sessions = names(&site, "sessions");
    site.write("../go", "");
    slow.wait().unwrap();
    assert!(sessions.len() == 33 && sessions.contains(&own), "{sessions:?}");
}

#[test]
fn what_a_killed_writer_left_is_removed() {
    let site = Site::committed();
    site.write(".proofgate/.proofgate-tmp-first", "");
    site.ask("run").exits(0);
    assert_eq!(site.git(["status", "--porcelain"]), "");

    let (old, new) =
        (".proofgate/receipts/.proofgate-tmp-old", ".proofgate/receipts/.proofgate-tmp-new");
    site.shell(&format!("touch {new}; touch -t 202001010000 {old}"));
    site.ask("run").exits(0);
    assert!(!site.path(old).exists() && site.path(new).exists());
}

#[test]
fn a_command_may_clean_the_store_away() {
    let node =
        "evidence = 'e'\npositive = 'sleep 0.2; git clean -fdxq && ls'\nnegative = 'test -e no'";
    let repo = Repo::with_plan(&format!("[node.a]\n{node}"));
    repo.run(["run"]).exits(0);
    assert_eq!(repo.git(["status", "--porcelain"]), "");
}
