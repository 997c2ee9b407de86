//! The files in `docs/` that come from the binary. `UPDATE_DOCS=1 cargo test` rewrites them.

use std::fs;

use crate::review::{APPROVE, add_test, rewrite, shop};
use crate::support::{Repo, project};

#[track_caller]
fn is_current(name: &str, text: &str) {
    let path = project("docs").join(name);
    if std::env::var_os("UPDATE_DOCS").is_some() {
        fs::write(&path, text).unwrap();
    }
    let is_same = fs::read_to_string(path).is_ok_and(|stored| stored == text);
    assert!(is_same, "docs/{name} is out of date: run `UPDATE_DOCS=1 cargo test`");
}

#[test]
fn the_man_page_the_schemas_and_the_codes_are_current() {
    let repo = Repo::without_git();
    for (name, command) in [
        ("proofgate.1", "generate man"),
        ("plan.schema.json", "generate schema plan"),
        ("claim.schema.json", "generate schema claim"),
        ("reference/codes.md", "generate codes"),
    ] {
        is_current(name, &repo.run(command.split(' ')).exits(0).stdout);
    }
}

/// The help of a command and of those below it. Only the top has the global options.
fn sections(repo: &Repo, command: &str) -> String {
    let help = repo.run(command.split(' ').skip(1).chain(["-h"])).exits(0).stdout;
    let is_top = command == "proofgate";
    let parts = help.split("\n\n").filter(|part| is_top || !part.starts_with("Global options:"));
    let lines: Vec<_> = parts
        .collect::<Vec<_>>()
        .join("\n\n")
        .lines()
        .map(|line| line.trim_end().to_owned())
        .collect();
    let mut text = format!("\n## `{command}`\n\n```text\n{}\n```\n", lines.join("\n"));
    let listed =
        help.split("\n\n").filter(|part| part.starts_with("Commands")).flat_map(str::lines);
    let names = listed.filter_map(|line| line.strip_prefix("  ")?.split(' ').next());
    for name in names.filter(|name| !["", "help"].contains(name)) {
        text += &sections(repo, &format!("{command} {name}"));
    }
    text
}

#[test]
fn the_command_reference_is_current() {
    let intro = "# Commands\n\nThis is what `-h` prints. Every command takes the global options.\n";
    is_current(
        "reference/commands.md",
        &(intro.to_owned() + &sections(&Repo::without_git(), "proofgate")),
    );
}

#[test]
fn the_picture_shows_a_real_run() {
    let repo = shop(APPROVE);
    rewrite(&repo).edit("shop.py", "cents //", "max(cents, 0) //");
    add_test(&repo, "negative", "self.assertEqual(shop.fee(-500), 0)");
    add_test(&repo, "large", "shop.fee(9000)");
    let mut command = repo.command(["run", "--base", "main"]);
    let output = repo.finish(command.env("CLICOLOR_FORCE", "1")).exits(1).stdout;

    let time = regex::Regex::new(r"\d+\.\ds").unwrap();
    let output = time.replace_all(&output, "0.4s");
    let screen = format!("$ proofgate run --base main\n{output}");
    let terminal = anstyle_svg::Term::new().palette(anstyle_svg::WIN10_CONSOLE);
    is_current("pull-request.svg", &terminal.render_svg(&screen));
}
