//! A copy is what it claims to be, or nothing is concluded from it.
#![cfg(target_os = "linux")]

use super::{against_main, append, calc, fix_half, land, steps, suite};
use crate::support::{BINARY, Outcome, Repo};

const ALLOW_OLD: &str = "tests = { allow_old_failures = true }";
const BOTH: &str = "tests = { compare = true }\nred = { keep = ['tests/**'], each_change = true }";
const NO_OVERLAY: &str = "scratch.overlay = false\n";

/// As under an editable install, every run loads `calc.sh` by the root's own path.
fn loading_from_the_root(plan: &str) -> Repo {
    let repo = calc(plan);
    repo.edit("run-tests.sh", "${CALC_SOURCE:-.}", repo.root().to_str().unwrap());
    land(&repo);
    repo
}

/// Runs proofgate in a user namespace, after `preparation` there. `None` if the kernel has none to give.
fn in_a_namespace(repo: &Repo, preparation: &str) -> Option<Outcome> {
    let unshare = |script: &str| {
        repo.finish(repo.program("unshare").args(["-Urm", "sh", "-c", script, BINARY]))
    };
    (unshare(preparation).status == 0)
        .then(|| unshare(&format!("{preparation} && exec $0 --json run --base main")))
}

/// Whether the kernel lets this user mount an overlay.
fn has_overlays(repo: &Repo) -> bool {
    let mount = "cd $TMPDIR && mkdir -p o/l o/u o/w && mount -t overlay o -o lowerdir=o/l,upperdir=o/u,workdir=o/w,userxattr o/l";
    let flags = if nix::unistd::geteuid().is_root() { "-m" } else { "-Urm" };
    repo.finish(repo.program("unshare").args([flags, "sh", "-c", mount])).status == 0
}

#[test]
fn the_roots_own_path_leads_to_the_copy() {
    let repo = loading_from_the_root(&suite("a", BOTH));
    let outcome = fix_half(&repo).json(["run", "--require-red"]);
    let verdict = if has_overlays(&repo) { "proved" } else { "unavailable base_unusable" };
    assert_eq!(outcome.verdict("a"), verdict);
}

#[test]
fn the_heads_new_files_do_not_show_through_and_nothing_is_written_to_the_root() {
    let repo = calc(&suite("a", "red = { keep = ['tests/**'] }").replace("[node.a]", "[node.old]"));
    let root = repo.root().display().to_string();
    repo.write(".gitignore", "mark\n");
    land(&repo);
    append(&repo, "proofgate.toml", &suite("a", "red = { keep = ['tests/**'] }"));
    let test = format!("test_new() {{ echo $PWD >> {root}/mark; test -d {root}/new; }}\n");
    repo.write("new/file", "").write("tests/new.sh", test);
    if has_overlays(&repo) {
        assert_eq!(repo.json(["run", "a"]).verdict("a"), "proved");
        assert_eq!(repo.read("mark"), root + "\n");
    }
}

#[test]
fn without_an_overlay_a_run_that_reaches_the_heads_code_is_noticed() {
    let repo = loading_from_the_root(&format!("{NO_OVERLAY}{}", suite("a", ALLOW_OLD)));
    let outcome = against_main(repo.edit("calc.sh", "+", "-"))
        .exits(3)
        .says("asked for the checkout's calc.sh");
    assert_eq!(outcome.verdict("a"), "unavailable base_unusable");
}

#[test]
fn a_deleted_file_is_no_old_failure_wherever_it_lay() {
    for (settings, data) in [("", "rate"), (NO_OVERLAY, "rate"), (NO_OVERLAY, "far/away/rate")] {
        let repo = loading_from_the_root(&format!("{settings}{}", suite("a", ALLOW_OLD)));
        let path = repo.path(data).display().to_string();
        repo.write(data, "5").write("far/away/other", "");
        land(append(&repo, "tests/add.sh", &format!("test_rate() {{ cat {path}; }}\n")));
        assert_ne!(against_main(repo.remove(data)).status, 0, "{settings}{data}");
    }
}

#[test]
fn without_confinement_only_a_copy_that_read_its_own_files_excuses() {
    crate::support::without_landlock(|| {
        let plan = format!("{NO_OVERLAY}{}", suite("a", ALLOW_OLD));
        let repo = loading_from_the_root(&plan);
        against_main(repo.edit("calc.sh", "+", "-")).exits(3).says("never read its own calc.sh");

        let repo = calc(&plan);
        land(repo.write("tests/half.sh", super::HALF_TEST));
        against_main(append(&repo, "calc.sh", "# a remark\n")).exits(0);
    });
}

#[test]
fn a_test_that_silently_fails_on_the_heads_path_is_no_red() {
    let repo = calc(&format!("{NO_OVERLAY}{}", suite("a", BOTH)));
    let root = repo.root().display().to_string();
    repo.write("tests/path.sh", format!("test_path() {{ cat {root}/calc.sh >/dev/null 2>&1; }}\n"));
    let outcome = append(&repo, "calc.sh", "# a remark\n").json(["run", "--require-red"]);
    assert_eq!(outcome.verdict("a"), "unavailable base_unusable");
}

#[test]
fn a_test_that_silently_fails_on_the_heads_path_is_no_old_failure() {
    let broken = |call: &str| {
        let repo = calc(&format!("{NO_OVERLAY}{}", suite("a", ALLOW_OLD)));
        let call = call.replace("ROOT", repo.root().to_str().unwrap());
        repo.script("tool", "true").write("data/rates", "");
        land(repo.write("tests/tool.sh", format!("test_tool() {{ {call} >/dev/null 2>&1; }}\n")));
        repo.script("tool", "false");
        repo
    };
    let repo = broken("folder='ROOT'; $folder/tool");
    against_main(&repo).exits(3).says("to which tests/tool.sh leads");

    let repo = broken("shop-tool");
    std::os::unix::fs::symlink(repo.path("tool"), repo.path("../tmp/shop-tool")).unwrap();
    let programs = repo.path("../tmp").canonicalize().unwrap();
    let path = format!("{}:{}", programs.display(), std::env::var("PATH").unwrap());
    let outcome = repo.finish(repo.command(["run", "--base", "main"]).env("PATH", path));
    outcome.exits(3).says("shop-tool leads");

    against_main(&broken("grep -q 5 ROOT/data/rates")).exits(0);
}

#[test]
fn one_copy_serves_every_trial_and_keeps_nothing_of_the_last() {
    let repo = calc(&format!("scratch.copy = ['seed']\n{}", suite("a", BOTH)));
    // Each run spoils what it finds, so the next fails unless that was undone.
    let spoil = "pwd >> $HOME/../tmp/places; if [ \"$PWD\" != \"$(cat $HOME/root)\" ]; then
                     test ! -e litter/file && grep -q whole seed && grep -q whole notes || exit 9
                     mkdir litter; touch litter/file; echo > seed; rm notes
                 fi; status=0";
    repo.write("../home/root", repo.root().to_str().unwrap());
    repo.write(".gitignore", "seed\n").write("seed", "whole").write("notes", "whole");
    land(repo.edit("run-tests.sh", "status=0", spoil));
    let outcome = fix_half(&repo).json(["run", "--require-red"]).exits(0);
    assert_eq!(steps(&outcome, "a"), ["positive", "base", "red", "control"]);
    let places = repo.read("../tmp/places");
    assert_eq!(places.lines().collect::<std::collections::BTreeSet<_>>().len(), 2, "{places}");
}

#[test]
fn a_noexec_temp_folder_is_named_as_the_cause() {
    let repo = calc(&suite("a", BOTH).replace("sh run-tests.sh", "./run"));
    land(repo.script("run", "exec sh run-tests.sh"));
    let Some(outcome) = in_a_namespace(fix_half(&repo), "mount -t tmpfs -o noexec t $TMPDIR")
    else {
        return;
    };
    outcome.exits(3).says("TMPDIR, which is mounted noexec");
}

#[test]
fn a_disk_that_fills_under_a_copy_leaves_nothing_that_fails_a_later_run() {
    let repo = calc(&suite("a", BOTH));
    land(repo.write("rates", "5\n".repeat(100_000)));
    let before = fix_half(&repo).run(["tree"]).stdout;
    for size in ["64k", "256k", "320k"] {
        let fill = format!(
            "mount -t tmpfs -o size={size} t $TMPDIR && {{ $0 run --base main --require-red >/dev/null 2>&1; \
             [ $? != 1 ]; }} && mount --options-mode ignore -o remount,size=500m $TMPDIR"
        );
        let Some(outcome) = in_a_namespace(&repo, "mount -t tmpfs t $TMPDIR") else { return };
        outcome.exits(0);
        let outcome = in_a_namespace(&repo, &fill).expect("a full disk refutes nothing");
        outcome.exits(0).says("test_halves");
    }
    assert_eq!(repo.run(["tree"]).stdout, before);
}

#[test]
fn a_partial_clone_fetches_the_bases_files_in_few_batches() {
    let repo = calc(&suite("a", BOTH));
    for text in ["old", "new"] {
        (0..20).for_each(|file| _ = repo.write(format!("docs/{file}"), format!("{text} {file}")));
        repo.git(["branch", "-f", "main"]);
        repo.commit();
    }
    repo.git(["config", "uploadpack.allowFilter", "true"]);
    repo.git([
        "clone",
        "-q",
        "--filter=blob:none",
        &format!("file://{}", repo.root().display()),
        "../ci",
    ]);
    let mut command = repo.command(["-C", "../ci", "run", "--base", "origin/main"]);
    repo.finish(command.env("GIT_TRACE", repo.path("../trace"))).exits(0);
    let fetches = repo.read("../trace").matches("built-in: git fetch").count();
    assert!((1..=2).contains(&fetches), "{fetches} fetches");
}
