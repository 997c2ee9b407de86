//! A suite that is longer than the budget.
//!
//! Nothing here must end within a budget, so a slow machine gives the same answers.

use super::{Agent, ran, shop, test_file, touch};

#[test]
fn the_related_tests_run_and_the_person_is_told() {
    let repo = shop("hook.budget = '1s'");
    repo.write("tests/test_a_slow.py", test_file("slow", "import time", "time.sleep(600), None"));
    let agent = Agent::at_work(repo.commit());
    repo.edit("shop/mail.py", "1", "5");
    agent.stop().blocked("test_mail");
    ran(&repo);

    repo.edit("shop/mail.py", "5", "1 + 0");
    let told = agent.stop().unverified("`suite` does not fit the budget of 1s");
    assert!(
        told.contains("only the related tests ran, and they pass: tests/test_mail.py"),
        "{told}"
    );
    assert_eq!(ran(&repo), "mail", "the whole suite is not tried again");
}

#[test]
fn run_and_replay_suggest_the_setting_and_a_stop_heeds_what_run_saw() {
    let repo = shop("hook.budget = '1ms'");
    touch(&repo, "shop/mail.py");
    repo.commit();
    let offer = "with `[hook] scope = \"related\"`";
    repo.run(["run", "--base", "main"]).exits(0).says(offer);
    repo.run(["replay", "-n", "1"]).exits(0).says(offer);
    ran(&repo);

    let agent = Agent::at_work(&repo);
    touch(&repo, "README.md");
    agent.stop().unverified("the change reaches none of its tests");
    assert_eq!(ran(&repo), "");

    repo.edit("proofgate.toml", "hook.budget", "hook.scope = 'all'\nhook.budget").commit();
    assert!(!repo.run(["run", "--base", "main"]).exits(0).stdout.contains(offer));
}
