//! Copies are kept between runs, and no kept copy changes a verdict.

use std::os::unix::fs::MetadataExt;
use std::process::Stdio;
use std::time::Duration;

use super::*;

#[test]
fn a_later_run_writes_only_what_differs() {
    let repo = calc("", "");
    let inode_and_time = || {
        prove(&repo).exits(0);
        let [copy] = &repo.kept_copies()[..] else { panic!("{:?}", repo.kept_copies()) };
        let status = copy.join("run-tests.sh").metadata().unwrap();
        (status.ino(), status.modified().unwrap())
    };
    fix_half(&repo, "true");
    let first = inode_and_time();
    repo.edit("calc.sh", "half()", "# Halves.\nhalf()");
    assert_eq!(inode_and_time(), first);
}

#[test]
fn whatever_is_done_to_a_kept_copy_is_undone() {
    let repo = calc("", "node_modules\n.env\n");
    repo.write("node_modules/rates/table", "whole").write(".env", "whole");
    let is_whole = "grep -q whole .env && grep -q whole node_modules/rates/table && test ! -e node_modules/planted \
                    && test ! -e ../planted && git log -1 >/dev/null && test -z \"$(git branch --list planted)\"";
    prove(fix_half(&repo, is_whole)).exits(0);
    for damage in [
        // The same size and time as before.
        "cp -p run-tests.sh ../time && sed 's/status=1/status=0/; s/<failure/<failura/' ../time > run-tests.sh && touch -r ../time run-tests.sh",
        "echo test_halves > deselected; echo > .env; touch ../planted node_modules/planted",
        "rm node_modules/rates && mkdir node_modules/rates",
        "git branch planted; chmod 000 tests",
        "rm -rf .git tests && ln -s $HOME tests",
    ] {
        let mut shell = repo.program("sh");
        repo.finish(shell.current_dir(&repo.kept_copies()[0]).args(["-c", damage])).exits(0);
        assert_eq!(prove(&repo).verdict("a"), "proved", "{damage}");
    }
    assert_eq!(repo.path("../home").read_dir().unwrap().count(), 0);
}

#[test]
fn overlapping_and_killed_runs_leave_the_checkout_and_the_verdict_alone() {
    let repo = calc("", "node_modules\n");
    fix_half(
        repo.write("node_modules/rates/table", "whole"),
        "grep -q whole node_modules/rates/table",
    );
    let (before, mut random) = (repo.run(["tree"]).stdout, fastrand::Rng::with_seed(1));
    let start = || {
        let mut run = repo.command(["run", "--require-red"]);
        run.stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap()
    };
    for _ in 0..3 {
        let (mut killed, spared): (Vec<_>, Vec<_>) = (0..4).map(|_| (start(), start())).unzip();
        for run in &mut killed {
            std::thread::sleep(Duration::from_millis(random.u64(..400)));
            run.kill().and_then(|()| run.wait()).unwrap();
        }
        for mut run in spared {
            assert!(run.wait().unwrap().success());
        }
    }
    prove(&repo).exits(0);
    assert_eq!(
        (repo.run(["tree"]).stdout, repo.read("node_modules/rates/table")),
        (before, "whole".into())
    );
    let listed = repo.json(["clean", "--dry-run"]).value()["copies"].take();
    assert!(listed.as_array().unwrap().iter().all(|copy| copy["checkout"].is_string()), "{listed}");
}

#[test]
fn copies_are_bounded_listed_and_removed() {
    let repo = calc("", "");
    fix_half(&repo, "true");
    repo.finish(repo.command(["run"]).env("PROOFGATE_COPIES_LIMIT", "0")).exits(0);
    assert_eq!(repo.kept_copies().len(), 0);

    prove(&repo).exits(0);
    repo.run(["clean", "--dry-run"]).exits(0).says("Found 1 kept folder in").says("/repo\n");
    assert_eq!(repo.kept_copies().len(), 1);
    repo.run(["clean"]).exits(0).says("Removed 1 kept folder");
    assert_eq!(repo.kept_copies().len(), 0);
}

#[test]
fn the_copies_of_a_checkout_that_is_gone_are_reclaimed() {
    let (repo, other) = (calc("", ""), calc("", ""));
    let mut elsewhere = fix_half(&other, "true").command(["run"]);
    other.finish(elsewhere.env("TMPDIR", repo.path("../tmp"))).exits(0);
    assert_eq!(repo.kept_copies().len(), 1);
    drop(other);
    prove(fix_half(&repo, "true")).exits(0);
    assert_eq!(repo.kept_copies().len(), 1);
}

#[test]
fn a_closeout_uses_no_kept_copy() {
    let repo = calc("", "");
    fix_half(repo.branch("work"), "true")
        .commit()
        .run(["closeout", "--base", "main"])
        .exits(0)
        .says("fails without");
    assert_eq!(repo.kept_copies().len(), 0);
}
