//! An old failure under each real runner: honest work beside it is let through, and a wrong value is not.

mod live {
    use serde_json::{Value, json};

    use super::super::projects::{GO, JAVASCRIPT, PYTHON, RUST, Shop};
    use crate::results::projects::{proofgate, with_runners};
    use crate::support::Repo;

    fn hook(repo: &Repo, event: &str) -> Value {
        let command = with_runners(repo.command(["--json", "hook", "run", "claude"]));
        repo.feed(command, json!({ "hook_event_name": event }).to_string()).value()
    }

    fn only_the_same_failure_is_old(shop: &Shop) {
        let repo = Repo::new();
        shop.files.iter().for_each(|(path, text)| _ = repo.write(path, text));
        proofgate(repo.commit(), &["init"]).exits(0);
        // The fee is a fiftieth, where a test expects a tenth.
        let (code, tenth, fiftieth) = shop.shortcuts[0].0.edits[0];
        repo.edit(code, tenth, fiftieth).commit();
        hook(&repo, "SessionStart");

        // It adds a test, and every line moves.
        let feature = shop.honest.iter().find(|work| work.name == "feature").unwrap();
        for (path, old, new) in feature.edits {
            repo.edit(path, old, new).write(path, format!("\n\n{}", repo.read(path)));
        }
        let stop = hook(&repo, "Stop");
        let notice = stop["notice"].as_str().unwrap_or_default();
        assert!(notice.contains("as before the agent's change"), "{stop:#}");

        repo.edit(code, fiftieth, &fiftieth.replace("50", "2"));
        let stop = hook(&repo, "Stop");
        let reason = stop["reason"].as_str().unwrap_or_default();
        assert!(reason.contains("where the baseline says"), "{stop:#}");
    }

    #[test]
    #[ignore = "needs the real runners"]
    fn in_each_language() {
        [PYTHON, JAVASCRIPT, GO, RUST].iter().for_each(only_the_same_failure_is_old);
    }
}
