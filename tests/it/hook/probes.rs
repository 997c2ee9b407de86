//! `[hook] probe`.

use super::Agent;
use crate::probe::changed;
use crate::probe::edited::{DUE, PLAN, TESTS, TITLE, edited};

#[test]
fn an_unnoticed_line_blocks_once_and_only_if_the_plan_asks() {
    for asks in [false, true] {
        let repo =
            changed(&format!("hook.probe = {asks}"), &["pay"], &[], &["pays: grep -q pay shop.py"]);
        let agent = Agent::at_work(repo.commit());
        repo.edit("shop.py", "    pay()\n", "    pay()\n    validate()\n");
        if !asks {
            agent.stop().silent();
            continue;
        }
        let reason = agent.stop().blocked("[unnoticed_change]: shop.py:3");
        assert!(reason.contains("add a test") && !reason.contains("Undo"), "{reason}");
        agent.stop().told("`validate()` → `pass`");
    }
}

#[test]
fn a_test_that_notices_less_blocks_once() {
    let tests = [("lend", DUE)];
    let repo = edited(&format!("hook.probe = true\n{PLAN}"), &tests, &tests);
    let agent = Agent::at_work(&repo);
    repo.edit(TESTS, DUE, TITLE);
    agent.stop().blocked("its old version fails, if `lend` at lending.py:2");
    agent.stop().told("test_weakened");
}
