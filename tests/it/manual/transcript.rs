//! Replays a `console` block.

use super::Block;
use crate::support::Repo;

/// A line that stands for any lines of a test runner's own output.
const LEFT_OUT: &str = "  │ …\n";

/// `prelude` is a line of shell to run before each command.
pub(super) fn check(block: &Block, repo: &Repo, prelude: &str) {
    let mut transcript = String::new();
    for command in block.text.lines().filter_map(|line| line.strip_prefix("$ ")) {
        let script = format!("exec 2>&1; {prelude}\n{command}");
        let output = repo.finish(repo.program("sh").args(["-c", &script])).stdout;
        transcript += &format!("$ {command}\n{output}");
    }
    let shown = repo.redact(&block.text);
    let parts: Vec<_> = shown.split(LEFT_OUT).map(regex::escape).collect();
    let pattern = regex::Regex::new(&format!("^{}$", parts.join("(?:  │.*\n)*"))).unwrap();
    assert!(pattern.is_match(&repo.redact(&transcript)), "{} should be\n{transcript}", block.place);
}
