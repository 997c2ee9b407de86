//! Each main job on a machine, or in a repository, that is not as usual.

use std::collections::BTreeMap;
use std::ffi::OsStr;
use std::fs;
use std::os::unix::ffi::OsStrExt;
use std::path::PathBuf;

use super::Site;
use crate::support::{Outcome, Repo};

/// Does every job, with an edit on the way, and gives the steps that did not succeed.
fn mishaps(site: &Site) -> Vec<(&'static str, Outcome)> {
    let edit = |text| fs::write(site.folder.join("app.txt"), text).unwrap();
    let mut steps: Vec<_> = ["run", "closeout", "status"].map(|it| (it, site.ask(it))).into();
    site.hook("one", "SessionStart");
    edit("good, and better\n");
    steps.push(("exec", site.ask("exec -- sh test.sh")));
    let claim = site.ask("claim --summary Better");
    let verified = site.feed(site.capped(["verify-evidence", "--json", "-"]), claim.stdout.clone());
    steps.extend([("claim", claim), ("verify-evidence", verified)]);
    steps.retain(|(_, outcome)| outcome.status != 0);

    edit("bad\n");
    let stop = site.hook("one", "Stop");
    if stop.value()["decision"] != "block" {
        steps.push(("stop", stop.says("not verified")));
    }
    fs::remove_file(site.folder.join("proofgate.toml")).unwrap();
    steps.extend(Some(("init", site.ask("init"))).filter(|(_, init)| init.status != 0));
    steps
}

/// Just these steps fail, with these statuses, and each names the cause and the remedy.
#[track_caller]
fn assert_fails(site: &Site, expected: &str, cause: &str, remedy: &str) {
    let mishaps = mishaps(site);
    let steps: Vec<_> = mishaps.iter().map(|(step, it)| format!("{step} {}", it.status)).collect();
    let shown: Vec<_> = mishaps.iter().map(|(_, outcome)| outcome.to_string()).collect();
    assert_eq!(steps.join(", "), expected, "\n{}", shown.concat());
    for (step, outcome) in mishaps {
        // Where `exec` recorded nothing, the claim is rightly refused for that.
        if (step, outcome.status) != ("verify-evidence", 1) {
            outcome.says(cause).says(remedy);
        }
    }
}

#[track_caller]
fn assert_works(site: &Site) {
    assert_fails(site, "", "", "");
}

/// The content of the receipts, states and executions.
fn records(site: &Site) -> BTreeMap<PathBuf, Vec<u8>> {
    let folders = ["receipts", "workflows", "ledger"].map(|it| site.path(".proofgate").join(it));
    let entries = folders.into_iter().flat_map(walkdir::WalkDir::new).map(Result::unwrap);
    let files = entries.filter(|entry| entry.file_type().is_file());
    files.map(|file| (file.path().to_owned(), fs::read(file.path()).unwrap())).collect()
}

fn with_records() -> Site {
    let site = Site::committed();
    site.ask("closeout").exits(0);
    site.ask("exec -- true").exits(0);
    site.write("later.txt", "").commit();
    site
}

#[test]
fn a_user_who_is_not_root() {
    assert_works(&Site::committed().unprivileged());
}

#[test]
fn no_repository() {
    assert_works(&Site::within(Repo::without_git()));
}

#[test]
fn a_detached_head() {
    let site = Site::committed();
    site.git(["checkout", "-q", "--detach"]);
    assert_works(&site);
}

#[test]
fn no_commits() {
    assert_fails(&Site::within(Repo::new()), "closeout 1", "nothing is committed", "--allow-dirty");
}

#[test]
fn no_git_on_the_path() {
    let mut site = Site::committed();
    site.shell("mkdir ../bin; ln -s $(command -v sh) $(command -v grep) ../bin");
    site.prelude = "PATH=$HOME/../bin";
    site.ask("run --base main").exits(3).says("install git");
    assert_fails(&site, "closeout 1", "git is not on PATH", "--allow-dirty");
}

#[test]
#[cfg_attr(target_os = "macos", ignore = "its file systems refuse such names")]
fn names_with_spaces_that_are_not_utf8() {
    let name = |bytes: &[u8]| OsStr::from_bytes(bytes).to_owned();
    let mut site = Site::committed();
    site.write(name(b"a file \xfe"), "").commit();
    site.folder = site.root().with_file_name(name(b"a folder \xff"));
    fs::rename(site.root(), &site.folder).unwrap();

    site.ask_with("run --receipt", [name(b"../a receipt \xfd")]).exits(0);
    site.ask_with("verify-receipt", [name(b"../a receipt \xfd")]).exits(0);
    site.ask_with("run --store", [name(b"../a store \xfd")]).exits(0);
    site.ask_with("exec -- ls", [name(b"a file \xfe")]).exits(0);
    assert_eq!(site.ask_with("claim --summary", [name(b"\xfe")]).problems(), ["usage"]);
    assert_works(&site);
}

const WHATEVER_RUNS: &str = "run 3, closeout 3, exec 125, verify-evidence 1, stop 0";
const WHATEVER_HASHES: &str = "exec 125, claim 3, verify-evidence 3, stop 0, init 3";

#[test]
fn a_repository_of_another_user() {
    if nix::unistd::geteuid().is_root() {
        let site = Site::committed();
        site.give_away();
        let all = format!("run 3, closeout 3, status 3, {WHATEVER_HASHES}");
        assert_fails(&site, &all, "belongs to another user", "--add safe.directory");
    }
}

#[test]
fn an_unreadable_file_or_folder() {
    for make in ["touch", "mkdir"] {
        let site = Site::committed();
        site.shell(&format!("{make} closed; chmod 0 closed"));
        let (site, steps) = (site.unprivileged(), format!("run 3, closeout 3, {WHATEVER_HASHES}"));
        assert_fails(&site, &steps, "closed: Permission denied", ".gitignore");
        site.write(".gitignore", "closed\n").write("proofgate.toml", super::site::PLAN);
        site.write("app.txt", "good");
        site.ask("run").exits(0);
        site.shell("chmod 700 closed");
    }
}

#[test]
fn a_suite_that_leaves_a_folder_closed() {
    let site = Site::committed();
    let suite = "mkdir -p left/closed && touch left/closed/file && chmod 0 left/closed || exit 1
        echo 1..1; grep -q \"$(cat wanted.txt)\" app.txt || printf 'not '; echo ok 1 - app";
    let plan = super::site::PLAN.replace("tests = true", "tests = { compare = true }");
    let plan = plan + "red = { each_change = true, keep = ['wanted.txt'] }\n";
    site.write("test.sh", suite).write("proofgate.toml", plan).write(".gitignore", "left\n");
    for word in ["good", "better", "best"] {
        site.write("app.txt", word).write("wanted.txt", word).commit();
    }
    let site = site.unprivileged();
    assert_eq!(site.ask("replay -n 2").value()["counts"]["passed"], 2);
    site.ask("run --base HEAD~1 --require-red").exits(0);
    site.shell("chmod 700 left/closed");
}

#[test]
fn a_missing_temporary_folder() {
    let mut site = Site::committed();
    site.prelude = "TMPDIR=$TMPDIR/absent";
    assert_fails(&site, WHATEVER_RUNS, "absent: No such file", "set TMPDIR");
}

#[test]
fn an_empty_tmpdir_variable() {
    let mut site = Site::committed();
    site.prelude = "TMPDIR=";
    site.ask("run").exits(0);
}

#[test]
fn no_room_for_the_output() {
    let mut site = Site::committed();
    // The store has room, and the file is already at the limit.
    site.sparse("../output", 1 << 20);
    site.prelude = "ulimit -f 1024; exec >> ../output";
    let lost = |line: &str| {
        site.finish(&mut site.capped(line.split(' '))).says("cannot write standard output").status
    };
    let lines = ["exec -- sh test.sh", "claim --summary Done", "run", "run --json"];
    assert_eq!(lines.map(lost), [125, 3, 3, 3]);
    site.write("app.txt", "bad");
    assert_eq!(lost("run"), 1);
}

#[test]
fn a_read_only_store() {
    let site = with_records().unprivileged();
    let before = records(&site);
    site.shell("chmod -R a-w .proofgate");
    site.ask("run --store ../elsewhere").exits(0);
    assert_fails(&site, WHATEVER_RUNS, "Permission denied", "--store DIR");
    assert_eq!(records(&site), before);
    site.shell("chmod -R u+w .proofgate");
}

#[test]
fn no_room_for_a_single_byte() {
    let mut site = with_records();
    let before = records(&site);
    site.prelude = "ulimit -f 0";
    assert_fails(&site, &format!("{WHATEVER_RUNS}, init 3"), "File too large", "ulimit -f");
    assert_eq!(records(&site), before);
    site.shell("test -z \"$(find . -name '.proofgate-tmp-*' -o -name proofgate.toml)\"");
}

#[test]
fn room_for_half_an_execution() {
    let mut site = Site::committed();
    site.write("app.txt", "good, and better");
    site.prelude = "ulimit -f 2";
    site.ask(&format!("exec -- sh test.sh {}", "long".repeat(1000))).exits(125).says("ledger");
    site.prelude = "";
    site.ask("exec -- sh test.sh").exits(0);
    site.write("../claim.json", site.ask("claim --summary Better").stdout);
    site.ask("verify-evidence ../claim.json").exits(0);
}

#[test]
fn a_command_still_dies_of_its_own_file_size_limit() {
    let site = Site::committed();
    let outcome = site.ask_with("exec -c", ["ulimit -f 0; echo x > ../file".into()]);
    outcome.exits(128 + nix::sys::signal::Signal::SIGXFSZ as i32);
}
