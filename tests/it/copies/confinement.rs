//! What a run in a copy may write.

use super::*;

/// On the base, `reset` ignores its `--dry-run` and deletes `target`. The change mends that, with a test.
fn with_a_dry_run_fix(scratch: &str, target: impl Fn(&Repo) -> String) -> Repo {
    let repo = calc(scratch, "data\n");
    let reset = format!("reset() {{ rm -r {}; }}\n", target(&repo));
    repo.write("calc.sh", repo.read("calc.sh") + &reset).commit();
    repo.write("../home/.shop/orders", "").write("data/orders", "");
    repo.edit("calc.sh", "rm -r", "[ $1 = --dry-run ] && echo would || rm -r");
    repo.write("tests/reset.sh", "test_dry_run() { [ \"$(reset --dry-run)\" = would ]; }\n");
    repo
}

#[test]
fn old_code_deletes_nothing_in_the_home_folder_and_the_setting_is_named() {
    with_and_without_namespaces(|| {
        let repo = with_a_dry_run_fix("", |_| "$HOME/.shop".into());
        let outcome = repo.json(["run"]).exits(0).says("kept from writing to ~/.shop/orders");
        assert_eq!(outcome.warnings(), ["confinement_refused"]);
        repo.run(["run"]).says("`writable = [\"~/.shop\"]`");
        assert!(repo.path("../home/.shop/orders").exists());
    });
}

#[test]
fn old_code_deletes_nothing_in_the_checkout() {
    with_and_without_namespaces(|| {
        let repo = with_a_dry_run_fix("", |repo| repo.path("data").display().to_string());
        repo.run(["run"]).exits(0);
        assert!(repo.path("data/orders").exists());
    });
}

#[test]
fn a_temp_folder_that_holds_the_checkout_or_the_home_folder_is_not_opened() {
    let repo = with_a_dry_run_fix("", |_| "$HOME/.shop".into());
    repo.finish(repo.command(["run"]).env("TMPDIR", repo.path(".."))).exits(0);
    assert!(repo.path("../home/.shop/orders").exists());
}

#[test]
fn a_write_to_a_closed_temp_folder_is_explained() {
    let repo = calc("", "");
    let temp = repo.path("..").canonicalize().unwrap();
    fix_half(&repo, &format!("mkdir {0}/shop && rmdir {0}/shop", temp.display())).commit();
    let outcome = repo.finish(repo.command(["replay", "-n", "1"]).env("TMPDIR", &temp));
    let outcome = outcome.exits(0).says("is closed to copies since it holds the checkout");
    assert_eq!(outcome.stdout.matches("hint:").count(), 1, "{outcome}");
}

#[test]
fn the_plan_can_allow_a_path_or_everything() {
    for (scratch, exit) in [("", 3), ("writable = ['~/.shop']", 0), ("writable = ['/']", 0)] {
        let repo = calc(scratch, "");
        fix_half(repo.write("../home/.shop/log", ""), "echo ran >> $HOME/.shop/log");
        let outcome = prove(&repo).exits(exit);
        assert_eq!(outcome.stdout.contains("~/.shop"), exit == 3, "{outcome}");
    }
}

#[test]
fn tests_that_write_below_the_home_folder_get_one_of_their_own() {
    // The second complains as SQLite does, without a path.
    for complaint in ["", "2>/dev/null || { echo unable to open database file; false; }"] {
        with_and_without_namespaces(|| {
            let repo = calc("", "");
            let write = format!("mkdir -p ~/.shop && {{ echo ran >> ~/.shop/log; }} {complaint}");
            let outcome = prove(fix_half(&repo, &write)).exits(0).says("a home folder of its own");
            assert_eq!(outcome.warnings(), ["confinement_refused"]);
            assert_eq!(repo.read("../home/.shop/log"), "ran\n", "only the head's run wrote there");

            repo.commit().run(["replay", "-n", "1"]).exits(0).says("1 passed");
            assert_eq!(repo.read("../home/.shop/log"), "ran\n");
        });
    }
}

#[test]
fn a_test_that_fails_only_on_a_refused_write_is_no_red_test() {
    let repo = calc("", "");
    let test = "test_logs() { mkdir -p ~/.shop && echo ran >> ~/.shop/log; }\n";
    repo.edit("calc.sh", "/ 3", "/ 2").write("tests/log.sh", test);
    assert_eq!(prove(&repo).exits(1).verdict("a"), "inconclusive never_red");
}

#[test]
fn the_usual_places_can_be_written() {
    with_and_without_namespaces(|| {
        let repo = calc("", "made\n");
        let places = "echo > /dev/null && echo >> /dev/stderr && rm $(mktemp) && mkdir -p made/a made/b \
                      && touch made/a/file && ln -f made/a/file made/b/file && mv made/a/file made/moved";
        prove(fix_half(&repo, places)).exits(0);
    });
}

#[test]
fn a_signal_reaches_no_process_of_the_users() {
    let repo = calc("", "");
    let mut server = repo.program("sleep").arg("600").spawn().unwrap();
    let stop = format!("stop() {{ kill {}; }}\n", server.id());
    repo.write("calc.sh", repo.read("calc.sh") + &stop).commit();
    repo.edit("calc.sh", "{ kill", "{ echo kept; return; kill");
    repo.write("tests/stop.sh", "test_stop() { [ \"$(stop)\" = kept ]; }\n").run(["run"]).exits(0);
    let was_ended = server.try_wait().unwrap().is_some();
    server.kill().and_then(|()| server.wait()).unwrap();
    // Landlock knows signals since Linux 6.12.
    let release = repo.finish(repo.program("uname").arg("-r")).stdout;
    let version: Vec<u32> = release.split('.').map_while(|part| part.parse().ok()).collect();
    assert!(!was_ended || version[..] < [6, 12][..]);
}

#[cfg(target_os = "linux")]
#[test]
fn where_nothing_can_be_confined_a_run_gets_a_home_of_its_own_and_altered_code_does_not_run() {
    crate::support::without_landlock(|| {
        let repo = with_a_dry_run_fix("", |_| "$HOME/.shop".into());
        assert_eq!(repo.json(["run"]).exits(0).warnings(), ["not_confined"]);
        assert!(repo.path("../home/.shop/orders").exists());

        for (settings, is_probed) in [("", false), ("scratch.writable = ['/']", true)] {
            let repo = crate::probe::changed(settings, &["pay"], &[], &["own: true"]);
            let outcome = repo.run(["run", "--base", "main", "--probe"]).exits(0);
            assert_eq!(outcome.stdout.contains("probed 1 line"), is_probed, "{outcome}");
            assert_eq!(outcome.to_string().contains("cannot confine mutated code"), !is_probed);
        }
    });
}

#[cfg(target_os = "linux")]
#[test]
fn an_unconfined_run_still_finds_the_users_toolchains() {
    crate::support::without_landlock(|| {
        let repo = calc("", "");
        repo.write("../home/.rustup/settings.toml", "");
        prove(fix_half(&repo, "test -e $HOME/.rustup/settings.toml")).exits(0);
    });
}

#[test]
fn a_past_commit_is_confined_and_is_not_failed_for_that() {
    with_and_without_namespaces(|| {
        let repo = calc("", "");
        repo.write("tests/wipe.sh", "test_wipe() { rm -r $HOME/.shop; }\n").commit();
        repo.write("../home/.shop/orders", "");
        let outcome = repo.json(["replay", "-n", "1"]).says("~/.shop");
        assert_eq!(outcome.value()["commits"][0]["outcome"], "unverified");
        assert!(repo.path("../home/.shop/orders").exists());
    });
}
