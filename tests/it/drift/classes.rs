//! The classifier's table.

use std::os::unix::fs::{PermissionsExt, symlink};

use super::*;

#[test]
fn every_combination_of_edits_has_its_class() {
    let repo = proved();
    let files = [(SPEC, "spec"), (INCLUDE, "include"), (CODE, "code"), (TEST, "tests")];
    for chosen in 0..16 {
        let edited = || (0..4).filter(|bit| chosen >> bit & 1 == 1).map(|bit| files[bit]);
        edited().for_each(|(path, _)| touch(&repo, path));
        let head = match (chosen & 0b0011, chosen & 0b1100) {
            (0, 0) => "current verified",
            (1.., 1..) => "drifted conflict",
            _ => "drifted unknown",
        };
        let expected: Vec<_> = [head].into_iter().chain(edited().map(|(_, role)| role)).collect();
        assert_eq!(class(&repo), expected.join(" "));
        repo.git(["checkout", "-q", "."]);
    }
}

#[test]
fn a_conflict_names_both_sides_and_picks_neither() {
    let repo = proved();
    touch(&repo, INCLUDE);
    touch(&repo, CODE);
    let before = repo.git(["diff"]);
    insta::assert_snapshot!(repo.run(["status", "--check"]), @"
    exit: 1
    --- stdout
    pending  greeting  The greeting is friendly (can start)

    workflow main has not begun: 1 pending

    conflict     greeting  has changed on both sides
                 include   specs/tone.md was changed
                 code      src/greeting.txt was changed

    error[drifted]: `greeting` has changed on both sides: specs/tone.md, src/greeting.txt
      hint: decide whether the spec or the code is right, then run `proofgate run greeting`

    drift: 0 of 1 unit in sync
    ");
    repo.run(["status"]).exits(0).says("conflict");
    assert_eq!(repo.git(["diff"]), before);
}

#[test]
fn only_a_proof_verifies_and_proving_again_changes_no_file() {
    let repo = unit();
    assert_eq!(class(&repo), "unbaselined unknown");
    for path in [SPEC, INCLUDE, CODE, TEST] {
        touch(&repo, path);
        assert_ne!(class(repo.commit()), "current verified");
        repo.run(["run"]).exits(0);
        assert_eq!(class(&repo), "current verified");
        repo.run(["run", "--reuse"]).exits(0).says("reused");
        assert_eq!(class(&repo), "current verified");
        assert_eq!(repo.git(["status", "--porcelain"]), "");
    }
    repo.write(CODE, "goodbye\n").run(["run"]).exits(1);
    assert_eq!(class(&repo), "current unknown");
}

#[test]
fn files_that_come_go_or_change_mode_are_drift() {
    let repo = proved();
    repo.write("README", "no unit's").write("srcs/other.txt", "").write("tests/deep/x.sh", "");
    assert_eq!(class(&repo), "current verified");

    repo.write("src/new.txt", "");
    assert_eq!(unit_in(&repo.json(["status"]), "greeting")["moved"][0]["change"], "added");
    repo.run(["run"]).exits(0);
    assert_eq!(class(repo.remove("src/new.txt")), "drifted unknown code");
    repo.run(["run"]).exits(0);
    std::fs::set_permissions(repo.path(TEST), PermissionsExt::from_mode(0o755)).unwrap();
    assert_eq!(class(&repo), "drifted unknown tests");
}

#[test]
fn a_pattern_that_matches_nothing_fails_even_after_a_pass() {
    let repo = proved();
    assert_eq!(class(repo.remove(TEST)), "drifted failed tests");
    repo.run(["run"]).exits(0);
    assert_eq!(class(&repo), "drifted failed");
    let status =
        repo.json(["status", "--check"]).says("`tests/*.sh` in `files.tests` matches no file");
    assert_eq!(status.problems(), ["invalid_unit"]);
}

#[test]
fn an_edit_of_the_node_is_drift_of_the_manifest() {
    for (old, new) in [("grep hello", "grep h"), ("[\"src\"]", "[\"src/**\"]")] {
        let repo = proved();
        assert_eq!(class(repo.edit("proofgate.toml", old, new)), "drifted unknown manifest");
    }
    let repo = proved();
    assert_eq!(
        class(repo.write("proofgate.toml", format!("# A note\n{PLAN}"))),
        "current verified"
    );
}

#[test]
fn a_link_brings_its_target_and_must_stay_in_the_tree() {
    let repo = unit();
    repo.write("shared/words.txt", "hi");
    symlink("../shared", repo.path("src/shared")).unwrap();
    symlink(".", repo.path("src/self")).unwrap();
    repo.run(["run"]).exits(0);
    assert_eq!(class(&repo), "current verified");
    assert_eq!(class(repo.write("shared/words.txt", "ho")), "drifted unknown code");

    repo.write("../outside.txt", "");
    symlink("../../outside.txt", repo.path("src/outside")).unwrap();
    repo.run(["run"]).exits(0);
    assert_eq!(class(&repo), "corrupt failed");
}

#[test]
fn a_check_with_nothing_to_check_fails() {
    let files = PLAN.lines().last().unwrap();
    let repo = unit();
    repo.edit("proofgate.toml", files, "files = {}").commit().run(["run"]).exits(0);
    assert_eq!(class(&repo), "corrupt failed");

    repo.edit("proofgate.toml", "files = {}", "");
    assert_eq!(repo.json(["status", "--check"]).exits(1).problems(), ["invalid_unit"]);
    assert_eq!(repo.json(["status"]).exits(0).value().get("units"), None);
}

#[test]
fn a_pattern_cannot_reach_outside_the_root() {
    let repo = unit();
    let outside = repo.write("../spec.md", "").root().with_file_name("spec.md");
    repo.edit("proofgate.toml", SPEC, outside.to_str().unwrap()).commit().run(["run"]).exits(0);
    assert_eq!(class(&repo), "drifted failed");
    repo.write("proofgate.toml", PLAN.replace(SPEC, "../spec.md")).run(["status"]).exits(2);
}

#[test]
fn status_writes_nothing() {
    let repo = unit();
    assert_eq!(class(&repo), "unbaselined unknown");
    assert_eq!(repo.git(["status", "--porcelain", "--ignored"]), "");
}
