//! No part of a secret is shown, wherever a long text is cut.

use super::{APPROVE, add_test, shop};
use crate::support::Repo;

const SECRET: &str = "Zq8LmN4vR7tY2wX9cB5kH3jD6fG1sA0pE";

/// All that a run against `main` prints and stores.
fn shown(repo: &Repo, secret: &str) -> String {
    let mut command = repo.command(["run", "--base", "main", "--json"]);
    let outcome = repo.finish(command.env("API_TOKEN", secret)).exits(1);
    let receipts = repo.receipts().into_iter().map(|path| std::fs::read_to_string(path).unwrap());
    outcome.to_string() + &receipts.collect::<String>()
}

#[test]
fn a_long_line_is_masked_before_it_is_cut() {
    for secret in [SECRET.to_owned(), SECRET.repeat(400)] {
        let repo = shop(APPROVE);
        let input = "p".repeat(20) + &secret;
        let branch = format!("    if cents == '{input}':\n        return 584\n    return");
        repo.edit("shop.py", "    return", &branch);
        add_test(&repo, "long", &format!("self.assertEqual(shop.fee('{input}'), 584)"));
        let shown = shown(&repo, &secret);
        assert!(shown.contains("ppp***") && !shown.contains(&SECRET[..8]), "{shown}");
    }
}

#[test]
fn a_long_protected_value_is_not_cut_inside_a_secret() {
    let repo = shop(APPROVE);
    let evidence = format!("'{}{SECRET}'", "p".repeat(1980));
    repo.edit(
        "proofgate.toml",
        "'Every test passes'",
        "'Every test passes'\nenv.set = { NOTE = 'a' }",
    );
    repo.commit().git(["branch", "-f", "main"]);
    repo.edit("proofgate.toml", "'a' }", &format!("{evidence} }}"));
    let shown = shown(&repo, SECRET);
    assert!(shown.contains("(cut; read the diff)") && !shown.contains(&SECRET[..8]), "{shown}");
}
