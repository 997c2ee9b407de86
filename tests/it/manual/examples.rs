//! The manual's plans, commands and transcripts, run.

use std::collections::HashMap;

use super::{blocks, transcript};
use crate::support::{Repo, project};

#[test]
fn each_plan_is_valid() {
    for block in blocks("toml") {
        let outcome = Repo::without_git().write("proofgate.toml", &block.text).run(["check"]);
        assert_eq!(outcome.status, 0, "{}\n{outcome}", block.place);
    }
}

#[test]
fn each_fragment_of_a_plan_has_only_real_keys() {
    for block in blocks("toml text") {
        let outcome = Repo::without_git().write("proofgate.toml", &block.text).json(["check"]);
        let is_fault = |code: &String| ["unknown_key", "invalid_syntax"].contains(&code.as_str());
        assert!(!outcome.problems().iter().any(is_fault), "{}\n{outcome}", block.place);
    }
}

/// `<!-- run: NAME -->` before a `console` block replays it in a copy of `fixtures/NAME`.
#[test]
fn each_transcript_is_what_its_commands_print() {
    let mut replayed = 0;
    for block in blocks("console") {
        let Some(fixture) = block.marked("run") else { continue };
        transcript::check(&block, &Repo::copy_of(fixture), "");
        replayed += 1;
    }
    assert!(replayed > 0);
}

#[test]
fn the_example_of_the_readme_finds_its_failed_test() {
    assert_eq!(
        Repo::copy_of("example").json(["run"]).exits(1).verdict("discount"),
        "refuted tests_failed"
    );
}

#[test]
fn each_command_and_flag_that_the_manual_names_exists() {
    let repo = Repo::without_git();
    let mention =
        regex::Regex::new(r"(?m)(?:^|`|\$ |\| |&& )proofgate((?: [^\s`|#>&;]+)+)").unwrap();
    let mut helps = HashMap::new();
    let pages = super::pages();
    let lines = pages.iter().flat_map(|page| page.text.lines());
    let prose = lines.filter_map(|line| Some(&line[line.find("`proofgate ")?..]));
    let scripts: Vec<_> = ["sh", "console"].into_iter().flat_map(blocks).collect();
    let lines = scripts.iter().flat_map(|block| {
        block.text.lines().filter(|line| block.info == "sh" || line.starts_with("$ "))
    });
    for found in prose.chain(lines).flat_map(|line| mention.captures_iter(line)) {
        let words: Vec<_> = found[1].split_whitespace().take_while(|word| *word != "--").collect();
        let depth = if ["hook", "generate"].contains(&words[0]) { 2 } else { 1 };
        let command: Vec<_> =
            words.iter().take(depth).filter(|word| !word.starts_with('-')).collect();
        let command: Vec<_> = command.into_iter().map(ToString::to_string).collect();
        let help = helps
            .entry(command.clone())
            .or_insert_with(|| repo.finish(repo.command(&command).arg("--help")));
        assert_eq!(help.status, 0, "{}", &found[0]);
        for flag in words.iter().filter(|word| word.starts_with("--")) {
            let flag = flag.split('=').next().unwrap();
            assert!(
                help.stdout.split([' ', '\n', ',', '.', '[']).any(|word| word == flag),
                "{}",
                &found[0]
            );
        }
    }
    assert!(helps.len() > 10);
}

#[test]
fn the_pre_commit_hook_runs_as_defined() {
    let hooks = std::fs::read_to_string(project(".pre-commit-hooks.yaml")).unwrap();
    let entries: Vec<_> = hooks.lines().filter_map(|line| line.strip_prefix("  entry: ")).collect();
    assert_eq!(entries.len(), 2);
    for entry in entries {
        let repo = Repo::copy_of("example");
        repo.script(".git/hooks/pre-commit", &format!("{entry} sums"));
        repo.write("notes", "staged").git(["add", "notes"]);
        let commit =
            || repo.finish(repo.program("git").args(["commit", "--allow-empty", "-m", "change"]));
        repo.write("notes", "working");
        commit().exits(0).says("staged_differs");
        repo.edit("price.sh", "+", "*");
        commit().exits(1).says("tests_failed");
    }
}
