//! Children that leave the process group, in the ways that a system without subreapers can still follow.

use super::*;

/// Starts a child of Python's with `options`, has the command stay for `stay` seconds, and expects a sweep.
#[track_caller]
fn is_swept(options: &str, stay: f32) {
    let repo = repo_running("python3 ../start.py; echo done", "");
    let child = "import os, time; print(os.getpid(), file=open('../pids', 'a'), flush=True); time.sleep(300)";
    let start = format!(
        "import os, subprocess, sys, time\n\
         subprocess.Popen([sys.executable, '-c', {child:?}], {options})\n\
         while not open('../pids').read(): time.sleep(0.01)\n\
         time.sleep({stay})\n"
    );
    let outcome = repo.write("../start.py", start).json(["run"]).exits(0);
    assert_all_dead(&repo, 1);
    assert_eq!(outcome.warnings(), ["processes_swept"]);
}

#[test]
fn a_child_in_a_group_of_its_own_with_no_variables() {
    is_swept("preexec_fn=os.setpgrp, env={}", 0.0);
}

#[test]
fn a_child_in_a_session_of_its_own() {
    is_swept("start_new_session=True", 0.0);
}

#[test]
fn a_child_in_a_session_of_its_own_with_no_variables_whose_parent_stayed() {
    is_swept("start_new_session=True, env={}", 3.0);
}

#[test]
fn a_process_that_another_started_meanwhile_is_spared() {
    let repo = repo_running("../linger & until [ -e ../go ]; do sleep 0.01; done; echo done", "");
    let run = start(&mut repo.command(["run"]));
    wait_for_records(&repo, 1);
    let mut other = repo.program("sleep").arg("300").spawn().unwrap();
    repo.write("../go", "");
    assert!(run.wait_with_output().unwrap().status.success());
    assert_all_dead(&repo, 1);
    let was_spared = other.try_wait().unwrap().is_none();
    other.kill().unwrap();
    other.wait().unwrap();
    assert!(was_spared);
}
