//! The layout of `--help`: the commands by what they are for, and each one's examples and common flags first.

use std::fmt::Write;

use clap::{Arg, Command};

const START: &str = "Start with `proofgate init`, then see what it makes of your last commits with \
                     `proofgate replay`.\n`proofgate explain tutorial` goes through it step by step.";

const GROUPS: [(&str, &[&str]); 5] = [
    (
        "Commands to check a change",
        &["init", "run", "replay", "closeout", "explain", "log", "check"],
    ),
    ("Commands for coding agents", &["hook", "verify-evidence", "exec", "claim"]),
    ("Commands for signed results", &["verify-receipt", "keygen"]),
    ("Commands for housekeeping", &["clean", "tree", "generate"]),
    (
        "Commands for advanced use",
        &["status", "start", "complete", "abort", "import", "verify-trace", "certify"],
    ),
];

/// What a command's help starts with.
struct Opening {
    command: &'static str,
    /// The arguments of each, and what it does.
    examples: &'static [(&'static str, &'static str)],
    /// Where a command has many flags, those that most people need.
    common: &'static [&'static str],
}

#[rustfmt::skip]
const OPENINGS: &[Opening] = &[
    Opening { command: "init", common: &[], examples: &[
        ("", "Write proofgate.toml"),
        ("--ci github", "Also write a job that checks each pull request"),
    ] },
    Opening { command: "run", common: &["base", "accept-protected", "approved-at", "probe"], examples: &[
        ("", "Check your changes against the default branch"),
        ("--base release", "Check them against another branch"),
        ("--probe", "Add mutation testing of the change"),
    ] },
    Opening { command: "replay", common: &[], examples: &[
        ("", "Judge the last 10 commits"),
        ("v1.0..v1.1", "Judge a range"),
    ] },
    Opening { command: "closeout", common: &["base", "accept-protected", "allow-dirty"], examples: &[
        ("--base main", "Check the committed files before they merge into main"),
    ] },
    Opening { command: "explain", common: &[], examples: &[
        ("test_rewritten", "Say what a code means, and what to do"),
        ("troubleshooting", "Print a page of the manual"),
    ] },
    Opening { command: "log", common: &[], examples: &[
        ("suite", "Show all the output of the last run of `suite`"),
        ("suite --step old-tests", "Show what the old tests printed on the new code"),
    ] },
    Opening { command: "check", common: &[], examples: &[("", "Look for mistakes in proofgate.toml")] },
    Opening { command: "hook", common: &[], examples: &[
        ("install claude", "Send Claude Code back to work while a test fails"),
    ] },
    Opening { command: "hook install", common: &[], examples: &[
        ("claude", "Send Claude Code back to work while a test fails"),
    ] },
    Opening { command: "hook uninstall", common: &[], examples: &[("claude", "Remove the hook from Claude Code")] },
    Opening { command: "hook run", common: &[], examples: &[("claude", "What Claude Code runs when it stops")] },
    Opening { command: "hook instructions", common: &[], examples: &[("claude", "What the plugin runs when a session starts")] },
    Opening { command: "verify-evidence", common: &["base", "rerun", "accept-protected"], examples: &[
        ("claim.json", "Check a claim against the recorded runs"),
        ("claim.json --rerun --base main", "Run its tests again, and check its files"),
    ] },
    Opening { command: "exec", common: &[], examples: &[
        ("-- pytest -v", "Run the tests, and record that they ran"),
        ("-c 'cd web && npm test'", "Do so with a line of shell"),
    ] },
    Opening { command: "claim", common: &[], examples: &[
        ("--summary 'Round fees down'", "Describe the finished work for `verify-evidence`"),
    ] },
    Opening { command: "verify-receipt", common: &["public-key", "base"], examples: &[
        ("receipt.json --public-key ci.pub", "Check a signed result"),
        ("shard-1.json shard-2.json", "Check that the shards ran everything"),
    ] },
    Opening { command: "keygen", common: &[], examples: &[("--out ../ci", "Write the keys ../ci and ../ci.pub")] },
    Opening { command: "clean", common: &[], examples: &[("--dry-run", "Show how much space the copies take")] },
    Opening { command: "tree", common: &[], examples: &[("--list", "List the files that a receipt would cover")] },
    Opening { command: "generate", common: &[], examples: &[("completions bash", "Print completions for bash")] },
    Opening { command: "generate completions", common: &[], examples: &[("zsh", "Print completions for zsh")] },
    Opening { command: "generate man", common: &[], examples: &[("", "Print the page, for `man -l -` to show")] },
    Opening { command: "generate schema", common: &[], examples: &[("plan", "Print the schema of proofgate.toml")] },
    Opening { command: "generate codes", common: &[], examples: &[("", "Print the manual's page of codes")] },
    Opening { command: "status", common: &[], examples: &[("", "Show what is done, and what can start")] },
    Opening { command: "start", common: &[], examples: &[("api", "Begin the work on the node `api`")] },
    Opening { command: "complete", common: &[], examples: &[("api", "Run the commands of `api`, and mark it done")] },
    Opening { command: "abort", common: &[], examples: &[("--reason 'No longer needed'", "End this branch's workflow")] },
    Opening { command: "import", common: &[], examples: &[("workflow.json", "Go on with that workflow on this branch")] },
    Opening { command: "verify-trace", common: &["transcript", "timeline", "rules"], examples: &[
        ("--transcript session.jsonl", "Check that the agent tested after its last edit"),
    ] },
    Opening { command: "certify", common: &["key", "history"], examples: &[
        ("--key ../ci --history nightly", "Add tonight's certificate to a folder"),
    ] },
];

/// The whole command line, laid out for people.
pub(super) fn laid_out(cli: Command) -> Command {
    grouped(cli.mut_subcommands(|command| with_opening("", command)))
}

/// clap lists all commands under one heading, so the template holds the list as text.
fn grouped(cli: Command) -> Command {
    let width = cli.get_subcommands().map(|it| it.get_name().len()).max().unwrap_or_default();
    let (header, literal) = (cli.get_styles().get_header(), cli.get_styles().get_literal());

    let mut text = format!("{{about}}\n\n{START}\n\n{{usage-heading}} {{usage}}\n");
    for (heading, names) in GROUPS {
        let _infallible = write!(text, "\n{header}{heading}:{header:#}\n");
        for command in names.iter().filter_map(|name| cli.find_subcommand(name)) {
            let (name, about) =
                (command.get_name(), command.get_about().cloned().unwrap_or_default());
            let _infallible = writeln!(text, "  {literal}{name:width$}{literal:#}  {about}");
        }
    }
    let _infallible =
        write!(text, "\n{header}Global options:{header:#}\n{{options}}{{after-help}}");
    cli.help_template(text)
}

/// `parents` are the words before the command's own name, each with a space after it.
fn with_opening(parents: &str, command: Command) -> Command {
    let path = format!("{parents}{}", command.get_name());
    let Some(opening) = OPENINGS.iter().find(|it| it.command == path) else { return command };
    let lines: Vec<_> =
        opening.examples.iter().map(|(words, _)| format!("proofgate {path} {words}")).collect();
    let width = lines.iter().map(|line| line.trim_end().len()).max().unwrap_or_default();
    let (header, literal) = (command.get_styles().get_header(), command.get_styles().get_literal());
    let mut examples = format!("{header}Examples:{header:#}");
    for (line, (_, purpose)) in lines.iter().zip(opening.examples) {
        let line = line.trim_end();
        let _infallible = write!(examples, "\n  {literal}{line:width$}{literal:#}  {purpose}");
    }
    command
        .after_help(examples)
        .help_template("{about}{after-help}\n\n{usage-heading} {usage}\n\n{all-args}")
        .mut_args(|flag| placed(flag, opening.common))
        .mut_subcommands(|inner| with_opening(&format!("{path} "), inner))
}

/// clap shows the flags without a heading first, so only the common ones may have none.
fn placed(flag: Arg, common: &[&str]) -> Arg {
    let Some(name) = flag.get_long().filter(|_| !common.is_empty()) else { return flag };
    match common.iter().position(|it| *it == name) {
        Some(place) => flag.help_heading(None).display_order(place),
        None if flag.get_help_heading().is_none() => flag.help_heading("More options"),
        None => flag,
    }
}

#[cfg(test)]
mod tests {
    use clap::CommandFactory;

    use super::*;
    use crate::cli::Cli;

    fn check_openings(parents: &str, parent: &Command) {
        for command in parent.get_subcommands() {
            let path = format!("{parents}{}", command.get_name());
            let opening = OPENINGS.iter().find(|it| it.command == path).expect(&path);
            for (words, _) in opening.examples {
                let words = shlex::split(&format!("proofgate {path} {words}")).unwrap();
                Cli::command().try_get_matches_from(words).expect(&path);
            }
            for name in opening.common {
                assert!(command.get_arguments().any(|it| it.get_long() == Some(name)), "{name}");
            }
            check_openings(&format!("{path} "), command);
        }
    }

    #[test]
    fn each_command_has_a_group_and_examples_that_parse() {
        let cli = Cli::command();
        for name in cli.get_subcommands().map(Command::get_name) {
            assert!(GROUPS.iter().any(|(_, names)| names.contains(&name)), "{name}");
        }
        check_openings("", &cli);
    }
}
