//! Rule files that are refused.

use super::sessions::Session;
use crate::support::{Outcome, Repo};

fn load(name: &str, rules: &str) -> Outcome {
    let repo = Repo::without_git();
    repo.write(name, rules);
    Session::green().run(&repo, &["--rules", name])
}

#[test]
fn every_fault_is_reported_with_its_place() {
    let rules = "\
[select.runs]
comand.contains = 'pytest'
exit = '0'
output.exit_code = 0
script = 'x'
after = 'later'

[select.later]
command.matches = '('
keep = 0

[check.order]
before = ['runs', 'latter']
count.runs = { min = 2, max = 1 }
evry.runs.exit = 0

[checks.other]
";
    insta::assert_snapshot!(load("rules.toml", rules), @r#"
    exit: 2
    --- stderr
    error[unknown_key]: rules.toml:2:1: unknown key `comand`
      hint: did you mean `command`?
    error[invalid_rules]: rules.toml:3:1: `exit` must be a whole number
      hint: correct the rule file; `proofgate explain traces` describes it
    error[unknown_key]: rules.toml:4:8: unknown key `exit_code`
      hint: put a path in quotes, as in "output.exit_code"; the predicates are equals, contains, matches, min, max, type, length, set, known, has, each, unordered, parses_to, same_script, file_sha256, same_as, all, any, not
    error[invalid_rules]: rules.toml:5:1: the calls of a transcript have no `script`
      hint: correct the rule file; `proofgate explain traces` describes it
    error[invalid_rules]: rules.toml:6:1: `later` is used before it is defined
      hint: a name can be used only below its `[select.NAME]` table
    error[invalid_rules]: rules.toml:9:9: invalid regular expression: unclosed group
    error[invalid_rules]: rules.toml:10:1: `keep` must be "first", "last" or a position from 1
      hint: correct the rule file; `proofgate explain traces` describes it
    error[invalid_rules]: rules.toml:13:19: there is no `[select.latter]`
      hint: did you mean `later`?
    error[invalid_rules]: rules.toml:14:7: `min` is above `max`
      hint: correct the rule file; `proofgate explain traces` describes it
    error[unknown_key]: rules.toml:15:1: unknown key `evry`
      hint: did you mean `every`?
    error[unknown_key]: rules.toml:17:2: unknown key `checks`
      hint: did you mean `check`?
    "#);
}

#[test]
fn rules_that_cannot_fail_are_refused() {
    let conditions = [
        "",
        "description = 'x'",
        "count = {}",
        "count.a = {}",
        "count.a.min = 0",
        "every.a = {}",
        "every.a.exit = {}",
        "every.a.not = {}",
        "all = [{}]",
    ];
    for condition in conditions {
        load("rules.toml", &format!("[select.a]\n[check.c]\n{condition}"))
            .exits(2)
            .says("checks nothing");
    }
    load("rules.toml", "").exits(2).says("the file checks nothing");
    load("rules.toml", "[select.a]\n[check.c]\nevery.a.command.contains = ''")
        .exits(2)
        .says("not empty");
    load("rules.toml", "[select.a]\n[check.c]\nall = []").exits(2).says("at least one item");
}

#[test]
fn other_faults_name_their_cause() {
    let faults = [
        ("[check.c]\nneeds = ['c']", "`c` is used before it is defined"),
        ("[select.a]\ntest_result = 'pass'", "must be \"passed\", \"failed\" or \"empty\""),
        ("[select.a]\ntool.any = ['Bash', 1]", "must be a string"),
        ("[select.a]\n'exit.code' = 1", "no path into `exit`"),
        ("[select.a]\nper = 'tool'", "`per` needs `keep`"),
        ("[select.'a b']", "a name is up to 64 letters"),
        ("[check.c]\nfiles.'../x' = ''", "not a relative path"),
        ("[select.a]\n[guard.g]\ncount.a = 1", "exactly one of `reason` and `fails`"),
        (
            "[select.a]\ntool = { param = 'tool' }",
            "rules.toml:2:1: the parameter `tool` has no value",
        ),
        (&format!("[select.a]\n{}exit = 0", "not.".repeat(40)), "nest deeper than 32"),
        (&"#".repeat(300_000), "larger than the limit of 256 KiB"),
    ];
    for (rules, message) in faults {
        load("rules.toml", rules).exits(2).says(message);
    }
    load("rules.json", "[]").exits(2).says("the file must be a table");
}

#[test]
fn json_has_the_same_keys() {
    load("rules.json", r#"{"select": {"z": {"edit": true}, "a": {"in": "z"}}, "check": {"one": {"count": {"a": 1}}}}"#).exits(0);
}
