//! What a part of the tests may decide, and what it may not.

use super::{Agent, RELATED, ran, reach_of, shop, test_file, touch};

#[test]
fn a_break_blocks_with_a_command_that_shows_it() {
    let repo = shop(RELATED);
    let agent = Agent::at_work(&repo);
    repo.edit("shop/price.py", "2", "3");
    let reason = agent.stop().blocked("2 tests failed");
    assert!(
        reason.contains(r#"PROOFGATE_TESTS="tests/test_cart.py tests/test_price.py""#),
        "{reason}"
    );
    assert_eq!(ran(&repo), "cart price");
}

#[test]
fn changed_tests_are_accounted_for_with_or_without_a_stored_list() {
    for is_stored in [false, true] {
        let repo = shop(RELATED);
        if is_stored {
            repo.run(["run", "--base", "main"]).exits(0);
            ran(&repo);
        }
        let agent = Agent::at_work(&repo);
        repo.edit("shop/mail.py", "1", "5").edit("tests/test_mail.py", "(), 1", "(), 5");
        agent.stop().blocked("test_rewritten");
        agent.stop().told("the related tests pass, and this one now expects something else");
        assert_eq!(ran(&repo), "mail");

        let repo = shop(RELATED);
        if is_stored {
            repo.run(["run", "--base", "main"]).exits(0);
        }
        let agent = Agent::at_work(&repo);
        touch(&repo, "shop/price.py");
        repo.edit("tests/test_cart.py", "def test_cart", "def cart");
        agent.stop().blocked("test_cart");
    }
}

#[test]
fn a_new_file_of_tests_loses_no_old_one() {
    let repo = shop(RELATED);
    let agent = Agent::at_work(&repo);
    repo.write(
        "tests/test_new.py",
        test_file("new", "from shop.mail import mail", "mail() + 1, 2"),
    );
    agent.stop().silent();
    assert_eq!(ran(&repo), "cart new", "with one old file, so that the baseline has one to run");
}

#[test]
fn a_stored_list_spares_the_run_on_the_baseline() {
    let repo = shop(RELATED);
    repo.run(["run", "--base", "main"]).exits(0);
    ran(&repo);
    let agent = Agent::at_work(&repo);
    touch(&repo, "shop/mail.py");
    agent.stop().silent();
    for path in ["README.md", "shop/cart.py"] {
        touch(&repo, path);
        agent.stop().silent();
    }
    assert_eq!(repo.read("../tmp/ran"), "mail\ncart\n");

    touch(&repo, "shop/price.py");
    repo.edit("tests/test_cart.py", "def test_cart", "def cart");
    agent.stop().blocked("test_cart");
}

#[test]
fn an_old_failure_is_excused_and_a_new_one_beside_it_is_not() {
    let repo = shop(RELATED);
    repo.edit("tests/test_cart.py", "(), 6", "(), 7").commit();
    let agent = Agent::at_work(&repo);
    assert_eq!(reach_of(&repo, &agent, "shop/mail.py"), "mail");
    for path in ["shop/cart.py", "shop/price.py"] {
        touch(&repo, path);
        agent.stop().unverified("as before the agent's change");
    }
    repo.edit("shop/price.py", "2", "9");
    agent.stop().blocked("the others failed before your change");
}

#[test]
fn a_part_in_which_nothing_runs_is_no_failure() {
    let repo = shop(RELATED);
    repo.edit("tests/test_mail.py", "class Case", "@unittest.skip('later')\nclass Case").commit();
    let agent = Agent::at_work(&repo);
    assert_eq!(reach_of(&repo, &agent, "shop/mail.py"), "cart price");
}

#[test]
fn a_test_that_needs_the_others_is_no_old_failure() {
    let repo = shop(RELATED);
    repo.edit("tests/test_cart.py", "class Case", "os.environ['CART'] = '1'\n\n\nclass Case");
    repo.edit("tests/test_mail.py", "(), 1", "(), int(os.environ['CART'])").commit();
    repo.run(["run", "--base", "main"]).exits(0);
    ran(&repo);
    let agent = Agent::at_work(&repo);
    assert_eq!(reach_of(&repo, &agent, "shop/mail.py"), "cart mail price");
}

/// Its test `hidden` gets at `mail` in a way that no import shows.
fn with_a_missed_break() -> crate::support::Repo {
    let repo = shop(RELATED);
    let hidden =
        test_file("hidden", "exec('imp' + 'ort shop.ma' + 'il')", "shop.mail.SENDER, 'me'");
    repo.write("tests/test_hidden.py", hidden);
    repo.write("shop/mail.py", repo.read("shop/mail.py") + "SENDER = 'me'\n").commit();
    repo
}

#[test]
fn a_missed_break_does_not_become_an_old_failure() {
    let repo = with_a_missed_break();
    let agent = Agent::at_work(&repo);
    repo.edit("shop/mail.py", "'me'", "'you'");
    agent.stop().silent();
    agent.prompt("Go on").silent();
    assert_eq!(reach_of(&repo, &agent, "shop/cart.py"), "cart mail");
    repo.write("rates.json", "{}");
    agent.stop().blocked("test_hidden");
}

#[test]
fn a_partial_pass_is_not_taken_for_a_whole_one() {
    let repo = with_a_missed_break();
    repo.branch("work");
    let agent = Agent::at_work(&repo);
    repo.edit("shop/mail.py", "'me'", "'you'");
    agent.stop().silent();
    assert!(repo.receipts().is_empty());
    let claim = "proofgate claim --summary Done | proofgate verify-evidence -";
    assert_ne!(repo.finish(repo.program("sh").args(["-c", claim])).status, 0);
    repo.run(["run", "--reuse", "--base", "main"]).exits(1).says("test_hidden");

    // Nor is it the base's list for a later change.
    repo.edit("shop/mail.py", "'you'", "'me'\n");
    agent.stop().silent();
    repo.commit().remove("tests/test_cart.py");
    repo.run(["run", "--base", "HEAD"]).exits(1).says("test_cart");
}
