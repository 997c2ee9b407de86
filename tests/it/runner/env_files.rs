//! The secrets in a project's `.env` files.

use crate::support::Repo;

const SECRETS: [&str; 6] =
    ["rootvalue1", "local value 2", "pa$$word-3", "nested-line-4", "committed5", "infolder6"];

fn with_env_files() -> Repo {
    let repo = Repo::new();
    repo.write(".gitignore", ".env\n.env.local\nprivate/\n");
    repo.write(".env", "# keys\nexport API_KEY=rootvalue1 # note\nREGION=northwest\n");
    repo.write(".env.local", "A_TOKEN=local value 2\r\nDB_PASSWORD=pa$$word-3\r\n");
    repo.write("apps/web/.env", "SIGNING_KEY=\"first\nnested-line-4\"\n");
    repo.write("apps/web/.env.test", "SECRET='committed5'\n");
    repo.write("private/.env", "AUTH=infolder6\n");
    repo.write(".env.example", "API_KEY=placeholder\n");
    repo.script("show", "cat .env .env.* apps/web/.env* private/.env");
    repo.write(
        "proofgate.toml",
        "[node.it]\nevidence = 'e'\npositive = './show'\nnegative = 'test -e broken'",
    );
    repo.commit();
    repo
}

#[track_caller]
fn assert_masked(repo: &Repo, printed: &str) {
    let files = walkdir::WalkDir::new(repo.path(".proofgate")).into_iter().flatten();
    let stored = files.filter_map(|file| std::fs::read_to_string(file.path()).ok());
    let all = stored.chain([printed.to_owned()]).collect::<String>();
    for secret in SECRETS {
        assert!(!all.contains(secret), "{secret} in\n{all}");
    }
}

#[test]
fn a_run_masks_them_and_nothing_else() {
    let repo = with_env_files();
    assert_masked(&repo, &repo.json(["run"]).exits(0).stdout);
    repo.run(["log", "it"]).exits(0).says("API_KEY=***").says("northwest").says("placeholder");
}

#[test]
fn exec_records_none_of_them() {
    let repo = with_env_files();
    let command = format!("true '{}'", SECRETS.join("' '"));
    assert_masked(&repo, &repo.json(["exec", "-c", &command]).exits(0).says("***").stdout);
}

#[test]
fn a_cited_command_is_masked_before_it_is_cut() {
    let repo = with_env_files();
    let command = format!("true {} rootvalue1 | cat", "x".repeat(88));
    let claim = serde_json::json!({
        "source_files": ["show"], "architecture_summary": "It shows",
        "test_evidence": [{ "command": format!("pytest{}", &command[6..]), "execution_id": "none" }],
    });
    let outcome = repo.feed(repo.command(["verify-evidence", "-"]), claim.to_string());
    assert!(!outcome.exits(1).says("xx ***").stdout.contains("rootv"));
}
