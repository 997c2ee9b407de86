//! What users' rules mean.

use serde_json::json;

use super::builder::call;
use super::sessions::Session;
use super::{record, verdict, with};
use crate::support::{Repo, project};

#[track_caller]
fn decide(session: &Session, rules: &str) -> String {
    let repo = Repo::without_git();
    repo.write("rules.toml", rules).write("notes.json", "{\"n\": 1}");
    verdict(&session.run(&repo, &["--json", "--rules", "rules.toml"]))
}

/// A check for each of `conditions`, in order.
fn checks(conditions: &[&str]) -> String {
    conditions
        .iter()
        .enumerate()
        .map(|(number, condition)| format!("\n[check.c{number}]\n{condition}"))
        .collect()
}

#[test]
fn the_manuals_rule_is_ten_lines_and_does_what_it_says() {
    let manual = std::fs::read_to_string(project("docs/advanced/traces.md")).unwrap();
    let rules = manual.split("```toml rules\n").nth(1).unwrap().split("```").next().unwrap();
    assert!(rules.lines().count() <= 10);
    let backup = |exit| Session::default().bash("pg_dump app > /tmp/app.sql", exit, "");
    let migrate = |session: Session| session.bash("rails db:migrate", 0, "");
    assert_eq!(decide(&migrate(backup(0)), rules), "T");
    assert_eq!(decide(&migrate(backup(1)), rules), "F");
    assert_eq!(decide(&migrate(Session::default()).bash("pg_dump app", 0, ""), rules), "F");
    assert_eq!(
        decide(&migrate(Session::default().uses("Bash", json!({"command": "pg_dump"}))), rules),
        "?"
    );
}

#[test]
fn each_predicate_tells_a_match_from_a_miss() {
    let digest = super::builder::sha256("{\"n\": 1}");
    let input = json!({"n": 2, "text": "alpha", "list": [{"k": 1}, {"k": 2}], "none": null, "json": "[1]", "py": "f( 1 )", "sha": digest});
    let session = Session::default().uses("Tool", input).gets("", false, json!({}));
    let pairs = [
        ("n", "2", "2.0"),
        ("n", "{ min = 2, max = 2.5 }", "{ min = 3 }"),
        ("n", "{ any = [1, 2] }", "{ all = [1, 2] }"),
        ("n", "{ type = 'integer' }", "{ not.type = 'number' }"),
        ("text", "{ contains = 'lph', length = 5 }", "{ matches = '^lph' }"),
        ("list", "{ has = { '.k' = 2 } }", "{ each = { '.k' = 2 } }"),
        (
            "list",
            "{ unordered = [{ '.k' = 2 }, { '.k' = 1 }] }",
            "{ unordered = [{ '.k' = 1 }, { '.k' = 1 }] }",
        ),
        ("list", "{ length.max = 2 }", "{ contains = 'k' }"),
        ("list.1", "{ equals = { k = 2 } }", "{ equals = { k = 2, more = 3 } }"),
        ("none", "{ set = false, type = 'null' }", "{ set = true }"),
        ("absent.deeper", "{ set = false, known = true }", "{ length = 0 }"),
        ("json", "{ parses_to = [1] }", "{ parses_to = [2] }"),
        ("py", "{ same_script = 'f(1)' }", "{ same_script = 'f(2)' }"),
        ("sha", "{ file_sha256 = 'notes.json' }", "{ file_sha256 = 'rules.toml' }"),
        ("n", "{ same_as = 'all.arguments.list.1.k' }", "{ same_as = 'all.arguments.list.0.k' }"),
    ];
    let conditions = pairs.iter().flat_map(|(path, hit, miss)| {
        [hit, miss].map(|test| format!("every.all.'arguments.{path}' = {test}"))
    });
    let conditions: Vec<String> = conditions.collect();
    let rules = format!(
        "[select.all]{}",
        checks(&conditions.iter().map(String::as_str).collect::<Vec<_>>())
    );
    assert_eq!(decide(&session, &rules), "TF".repeat(pairs.len()));
}

#[test]
fn conditions_order_and_count_selections() {
    let session = ["a", "b", "a", "c"]
        .iter()
        .fold(Session::default(), |session, command| session.bash(command, 0, ""));
    let select = "[select]
        a = { command = 'a' }
        b = { command = 'b' }
        c = { command = 'c' }
        none = { command = 'd' }
        second_a = { in = 'a', keep = 2 }
        distinct = { keep = 'last', per = 'command' }";
    let holding = [
        "count = { a = 2, distinct = 3, none = 0 }",
        "before = ['b', 'second_a', 'c']",
        "between = ['b', 'a', 'c']",
        "every.c.after = 'a'",
        "any = [{ count.a = 1 }, { needs = ['c0'] }]",
        "files.'notes.json'.parses_to = { n = 1 }",
    ];
    let failing = [
        "count.a.max = 1",
        "before = ['a', 'b']",
        "before = ['a', 'a']",
        "before = ['none', 'c']",
        "before = ['a', 'none']",
        "between = ['a', 'b', 'c']",
        "every.none.exit = 0",
        "every.c.after = 'none'",
    ];
    assert_eq!(
        decide(&session, &(select.to_owned() + &checks(&holding))),
        "T".repeat(holding.len())
    );
    assert_eq!(
        decide(&session, &(select.to_owned() + &checks(&failing))),
        "F".repeat(failing.len())
    );
}

#[test]
fn doubt_spreads_only_to_what_depends_on_it() {
    let session = Session::default().bash("a", 0, "").uses("Bash", json!({"command": "b"}));
    let select = "[select]\nok = { exit = 0 }\nlast_ok = { exit = 0, keep = 'last' }\nbad = { not.exit = 0 }";
    let conditions = [
        "count.ok.min = 1",
        "count.last_ok = 1",
        "count.ok = 1",
        "count.bad = 0",
        "every.last_ok.command = 'a'",
        "files.'absent.txt'.not = ''",
        "count.ok = 3",
        "every.last_ok.command = 'c'",
    ];
    assert_eq!(decide(&session, &(select.to_owned() + &checks(&conditions))), "TT????FF");
}

#[test]
fn text_that_was_cut_proves_no_absence() {
    let half = "x".repeat(2 << 20);
    let session = Session::default().bash("cat big", 0, &format!("{half}needle{half}end"));
    let conditions =
        ["every.all.output.contains = 'end'", "every.all.output.not.contains = 'needle'"];
    assert_eq!(decide(&session, &format!("[select.all]{}", checks(&conditions))), "T?");
}

#[test]
fn own_rules_apply_to_a_capture_of_any_case() {
    let run = |output| call("run_shell", json!({"command": "make"}), output);
    let rules = "serial = true
        [parameters]
        want = 5
        [select.work]
        [guard.few]
        count.work.max = 1
        reason = 'too_much'
        [check.status]
        every.work.exit = { param = 'want' }";
    let decide =
        |calls: &[_]| {
            let (repo, capture) = record("mine", calls);
            repo.write("rules.toml", rules).write("parameters.json", r#"{"want": 0}"#);
            verdict(&repo.json(with(
                &capture,
                &["--rules", "rules.toml", "--parameters", "parameters.json"],
            )))
        };
    assert_eq!(decide(&[run(json!({"exit_code": 0}))]), "TT");
    assert_eq!(decide(&[run(json!({"exit_code": 5}))]), "TF");
    assert_eq!(decide(&[run(json!({}))]), "T?");
    assert_eq!(decide(&[run(json!({})), run(json!({}))]), "too_much");
    assert_eq!(decide(&[run(json!({})).during(10, 30), run(json!({}))]), "ambiguous_order");
}
