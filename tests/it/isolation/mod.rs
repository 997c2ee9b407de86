//! `isolate = true`. Where the kernel refuses namespaces, each test asserts `isolation_missing` instead.

mod processes;
mod reach;
mod trial;

use std::fs::{self, Permissions};
use std::os::unix::fs::{PermissionsExt, chown};

use nix::unistd::geteuid;

use trial::Trial;

#[test]
fn a_command_is_the_same_user_with_the_same_files() {
    let script = "echo $(id -u) $(id -g) $(pwd) $FLAVOUR; touch ../made";
    for trial in Trial::for_each_user(script, "env.set.FLAVOUR = 'plain'") {
        let plain = trial.unisolated(&[]).exits(0);
        trial.remove("../made");
        let Some(isolated) = trial.run(&[]) else { continue };
        assert_eq!(trial::output(&isolated.exits(0)), trial::output(&plain));
        assert!(trial.path("../made").exists());
    }
}

#[test]
fn root_keeps_the_files_of_other_users() {
    for trial in Trial::for_each_user("id -u; cat ../theirs", "") {
        let theirs = trial.write("../theirs", "private").path("../theirs");
        fs::set_permissions(&theirs, Permissions::from_mode(0o600)).unwrap();
        let _only_root_can = chown(&theirs, Some(trial::NOBODY), Some(trial::NOBODY));
        // Without the right to mount, root is isolated as any user is, and has only its own id.
        let may_mount = || trial.succeeds("unshare --mount true");
        if let Some(outcome) = trial.run(&[]).filter(|_| !geteuid().is_root() || may_mount()) {
            assert!(trial::output(&outcome.exits(0)).ends_with("private"));
        }
    }
}

#[test]
fn a_red_run_is_isolated_and_its_setup_is_not() {
    let plan = "scratch.setup = 'echo setup $PPID >> $HOME/../tmp/parents'
                [node.it]
                evidence = 'It works'
                isolate = true
                positive = 'echo test $PPID >> $HOME/../tmp/parents; touch $HOME/../ran 2>/dev/null; cat fix'
                negative = 'test -e failure'
                red = { break = 'rm fix', expect = 'fix' }";
    for trial in Trial::for_each_user("", "") {
        trial.write("proofgate.toml", plan).write("fix", "fixed");
        let Some(outcome) = trial.run(&[]) else { continue };
        outcome.exits(0);
        let parents = trial.read("../tmp/parents");
        let isolated: Vec<_> = parents.lines().filter(|line| line.ends_with(" 1")).collect();
        assert_eq!((isolated, parents.lines().count()), (vec!["test 1"; 3], 5), "{parents}");
        assert_eq!(trial.temp_files(), ["parents"]);
    }
}

#[cfg(target_os = "linux")]
#[test]
fn where_the_kernel_refuses_nothing_runs() {
    let repo = crate::runner::repo_running("touch ../ran; echo done", "isolate = true");
    // A user who has no id in the present namespace may not create another.
    let nest = repo.program("unshare").args(["--user", "true"]).output().unwrap().status.success();
    let mut command = repo.program(if nest { "unshare" } else { "env" });
    command.args(nest.then_some("--user")).args(["proofgate", "run", "--json"]);
    let outcome = repo.finish(&mut command).says("could not be isolated: cannot ");
    trial::assert_refused(&repo, outcome);
}

#[test]
fn a_set_up_that_fails_is_not_a_negatives_exit_1() {
    // What cannot be found cannot be hidden, and a link to itself leads nowhere.
    for trial in Trial::for_each_user("mv ../keys ../moved; ln -s keys ../keys; echo done", "") {
        trial.write("../keys/.keep", "");
        trial.keygen("../keys/key");
        let Some(outcome) = trial.run(&["--key", "../keys/key"]) else { continue };
        let outcome = outcome.exits(3);
        assert_eq!(outcome.verdict("it"), "unavailable isolation_missing");
        let commands = &outcome.node("it")["commands"];
        assert_eq!(commands[0]["exit"], 0);
        assert_eq!(commands[1]["ended"], "isolation_missing");
    }
}
