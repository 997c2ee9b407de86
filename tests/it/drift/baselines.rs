//! Which receipt a unit is compared with.

use super::*;

fn with_nodes(ids: &[&str]) -> Repo {
    let repo = unit();
    let node = |id: &&str| PLAN.replace("node.greeting", &format!("node.\"{id}\""));
    repo.write("proofgate.toml", ids.iter().map(node).collect::<String>()).commit();
    repo
}

#[test]
fn a_run_of_one_node_verifies_that_unit_and_forgets_no_other() {
    let ids = ["certify", "status", "a.x", "b.x"];
    let repo = with_nodes(&ids);
    for (index, id) in ids.iter().enumerate() {
        repo.run(["run", id]).exits(0);
        let status = repo.json(["status", "--check"]).exits(i32::from(index < 3));
        let in_sync = ids.map(|id| unit_in(&status, id)["in_sync"] == true);
        assert_eq!(in_sync, [0, 1, 2, 3].map(|place| place <= index));
    }
    assert_eq!(repo.json(["run", "x"]).exits(2).problems(), ["unknown_node"]);
}

#[test]
fn since_names_the_receipt_and_works_in_a_fresh_clone() {
    let repo = unit();
    repo.run(["keygen", "--out", "../key.pem"]).exits(0);
    repo.run(["run", "--key", "../key.pem", "--receipt", "../old.json"]).exits(0);
    repo.git(["clone", "-q", ".", "../clone"]);
    repo.run(["-C", "../clone", "status", "--check", "--since", "../old.json"]).exits(0);

    touch(&repo, SPEC);
    repo.run(["run"]).exits(0);
    let unit = unit_in(&repo.json(["status", "--since", "../old.json"]).exits(0), "greeting");
    assert_eq!(class_of(&unit), "drifted unknown spec");
    assert_eq!((&unit["since"], &unit["moved"][0]["path"]), (&"../old.json".into(), &SPEC.into()));
    let absent = repo.json(["status", "--since", "../absent.json"]).exits(2);
    assert_eq!(absent.problems(), ["unreadable_input"]);
}

#[test]
fn a_closeout_is_a_baseline() {
    let repo = unit();
    repo.run(["closeout"]).exits(0);
    assert_eq!(class(&repo), "current verified");
}

#[test]
fn a_damaged_receipt_is_corrupt_and_hides_the_pass_before_it() {
    let repo = proved();
    repo.run(["run"]).exits(0);
    let newest = repo.receipts().pop().unwrap();
    let mut statement = repo.read_json(&newest);
    statement["predicate"]["nodes"] = Value::Array(Vec::new());
    for damaged in [statement.to_string(), "{".to_owned()] {
        assert_eq!(class(repo.write(&newest, damaged)), "corrupt failed");
    }
    repo.run(["run"]).exits(0);
    assert_eq!(class(&repo), "current verified");

    std::fs::remove_dir_all(repo.path(".proofgate")).unwrap();
    assert_eq!(class(&repo), "unbaselined unknown");
}

#[test]
fn a_verdict_that_its_commands_do_not_bear_out_verifies_nothing() {
    let repo = proved();
    let receipt = repo.receipts().pop().unwrap();
    let mut statement = repo.read_json(&receipt);
    statement["predicate"]["nodes"][0]["commands"][0]["exit"] = 1.into();
    assert_eq!(class(repo.write(&receipt, statement.to_string())), "current unknown");
}

#[test]
fn a_pass_in_a_run_that_failed_as_a_whole_verifies_nothing() {
    let repo = unit();
    repo.write("notes", "")
        .edit("proofgate.toml", "grep hello", "date > notes; grep hello")
        .commit();
    assert_eq!(repo.json(["run"]).exits(1).problems(), ["tree_changed"]);
    assert_eq!(class(&repo), "current unknown");
}

#[test]
fn dropping_a_unit_is_a_protected_change() {
    let repo = unit();
    repo.branch("change").edit("proofgate.toml", PLAN.lines().last().unwrap(), "").commit();
    assert_eq!(repo.json(["run", "--base", "main"]).exits(1).problems(), ["protected_change"]);
}

#[test]
fn a_unit_that_complete_has_proved_is_in_sync() {
    let repo = unit();
    repo.run(["start", "greeting"]).exits(0);
    repo.run(["complete", "greeting"]).exits(0);
    assert_eq!(class(&repo), "current verified");
    touch(&repo, SPEC);
    assert_eq!(class(&repo), "drifted unknown spec");
}
