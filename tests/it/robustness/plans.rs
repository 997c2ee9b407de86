//! Plans at their limits, and plans that were pasted.

use super::Site;

/// The nodes `n0` and on, each with the keys that `more` gives it.
fn plan(nodes: usize, more: impl Fn(usize) -> String) -> String {
    let node =
        |n| format!("[node.n{n}]\nevidence = 'e'\npositive = 'x'\ntests = true\n{}\n", more(n));
    (0..nodes).map(node).collect()
}

#[test]
fn ten_thousand_nodes_in_one_chain_and_no_more() {
    let site = Site::committed();
    let after_the_next = |n| format!("dependencies = ['n{}']", n + 1);
    let chain = plan(10_000, |n| if n < 9_999 { after_the_next(n) } else { String::new() });
    site.write("proofgate.toml", chain);
    let outcome = site.ask("run --protected=report").exits(3);
    assert_eq!(outcome.value()["nodes"][0]["reason"], "launch_failed");
    assert_eq!(outcome.value()["counts"]["blocked"], 9_999);

    site.write("proofgate.toml", plan(10_001, |_| String::new()));
    site.ask("check").exits(2).says("the plan has 10001 nodes; the limit is 10000");
}

#[test]
fn of_a_thousand_faults_a_hundred_are_shown() {
    let site = Site::committed();
    for (fault, code) in [
        ("timeout = 'soon'", "invalid_value"),
        ("timout = 1", "unknown_key"),
        ("dependencies = ['absent']", "unknown_dependency"),
        ("timeout =", "invalid_syntax"),
    ] {
        site.write("proofgate.toml", plan(1000, |_| fault.to_owned()));
        assert_eq!(site.ask("check").exits(2).problems(), [code; 100]);
    }
}

#[test]
fn what_pasting_brings_along_is_named() {
    let site = Site::committed();
    for (name, text, cause) in [
        ("toml", "```toml\njobs = 1\n```", "Markdown fence"),
        ("json", "```json\n{}\n```", "Markdown fence"),
        ("toml", "jobs\u{a0}= 1", "no-break"),
        ("toml", "base = “main”", "curly quotes"),
        ("json", "{\n“jobs”: 1}", "curly quotes"),
    ] {
        site.write(format!("../plan.{name}"), text);
        site.ask(&format!("check --plan ../plan.{name}")).exits(2).says(cause);
    }
}
