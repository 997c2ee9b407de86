//! The text of the plan that `init` writes.

use std::collections::BTreeMap;
use std::path::Path;

use super::stack::{DetectedSuite, RunDetail, distinct};

/// A list that would be longer than this on one line gets a line for each entry.
const LINE_WIDTH: usize = 100;

/// Said once, above the nodes, so that a plan of many stays short.
const NODE_KEYS: &str = "
# Each node is one check.
#   evidence  says what it shows.
#   positive  is the command that must succeed.
#   focus     is that command for only some test files, which saves time.
#   tests     reads the runner's results, compares them with those from before the change, and retries a failure.
#   red       tries each change's tests, the files under `keep`, on the old code, and lists those that fail there.
";

/// A node as it will be written.
pub(super) struct PlannedNode<'a> {
    pub(super) id: String,
    pub(super) command: &'a str,
    /// Its own suite or, for a lint or type check, the one that it comes with.
    suite: &'a DetectedSuite,
    is_check: bool,
}

pub(super) fn text(suites: &[DetectedSuite], left_out: &[String], job_files: &[&Path]) -> String {
    let all = |list: fn(&DetectedSuite) -> &Vec<String>| {
        distinct(suites.iter().flat_map(|suite| suite.below_root(list(suite))))
    };
    let mut protect = all(|suite| &suite.protect);
    protect.extend(job_files.iter().map(|path| path.to_string_lossy().into_owned()));
    let may_change = all(|suite| &suite.may_change);

    let mut text = "# How `proofgate run` checks a change. `proofgate explain plan` describes every key.\ntimeout = \"30m\"\n\n\
                    # An edit of these files could hide a failing test, so a reviewer must approve it.\n"
        .to_owned();
    text += &list("protect", &protect);
    if !may_change.is_empty() {
        text += "\n# Build output that git does not ignore.\n";
        text += &list("may_change", &may_change);
    }
    text += "\n# Old code is tested in a copy, which has your ignored files and dependencies but not your build.\n[scratch]\n";
    let copy = all(|suite| &suite.copy);
    if !copy.is_empty() {
        text += &list("copy", &copy);
    }
    text += &install_keys(suites);
    text += "\n# With a long suite, let an agent's stop run only the tests that its change can reach.\n\
             # [hook]\n# scope = \"related\"\n";
    text += "\n# A reviewer must approve a test that was changed to fit the code, and code that was made to fit a test.\n\
             [review]\napprove = [\"test_rewritten\", \"special_cased\"]\n";
    text += NODE_KEYS;
    for node in nodes(suites) {
        text += &node.text();
    }
    if !left_out.is_empty() {
        text += "\n# No node covers these:\n";
        text.extend(
            left_out.iter().map(|what| format!("# - {}\n", what.replace(char::is_control, " "))),
        );
    }
    text
}

/// `[scratch] install`, for the projects that need one.
fn install_keys(suites: &[DetectedSuite]) -> String {
    let (mut commands, mut manifests) = (Vec::new(), Vec::new());
    let is_one_project =
        suites.iter().all(|it| it.folder.is_empty() && it.stack == suites[0].stack);
    for suite in suites {
        let Some(reinstall) = &suite.reinstall else { continue };
        // An old commit that lacks one project must still get the others' dependencies.
        commands.push(match is_one_project {
            true => reinstall.command.clone(),
            false => suite.only_with(&reinstall.project_files, &reinstall.command),
        });
        manifests.extend(suite.below_root(&reinstall.manifests));
    }
    let run = match &distinct(commands)[..] {
        [] => return String::new(),
        [command] => command.clone(),
        several => several.join(" &&\n") + "\n",
    };
    format!("install.run = {}\n{}", quoted(&run), list("install.when", &distinct(manifests)))
}

impl PlannedNode<'_> {
    fn text(&self) -> String {
        let Self { id, command, suite, is_check } = self;
        let has_no_results = *is_check || suite.shows == RunDetail::ExitStatus;
        let evidence =
            if has_no_results { "The project's own check passes" } else { "Every test passes" };
        let mut text =
            format!("\n[node.{id}]\nevidence = \"{evidence}\"\npositive = {}\n", quoted(command));
        if let Some(focus) = suite.focus.as_ref().filter(|_| !is_check) {
            text += &format!("focus = {}\n", quoted(focus));
        }
        // It gets no `paths`, since nothing says which other folders its code reads, now or later.
        let member = if *is_check { "" } else { &suite.member };
        if let Some(folder) = format!("{}{member}", suite.folder).strip_suffix('/') {
            text += &format!("cwd = {}\n", quoted(folder));
        }
        for (name, value) in BTreeMap::from_iter(suite.variables.iter().cloned()) {
            text += &format!("env.set.{name} = {}\n", quoted(&value));
        }
        if has_no_results {
            // A linter gives no results to read, so all that its negative can do is ask again.
            return text
                + &format!("negative = {}\nsilent = true\n", quoted(&format!("! ({command})")));
        }
        if suite.shows == RunDetail::Counts {
            return text
                + "# This runner does not name its tests, so they cannot be compared.\ntests = true\n";
        }
        let keep = inline(&suite.below_root(&suite.keep));
        text + &format!(
            "tests = {{ compare = true, retries = 1 }}\nred = {{ keep = {keep}, each_change = true }}\n"
        )
    }
}

/// The only suite is `suite`; else each is named for its folder or its stack. Its checks follow it.
pub(super) fn nodes(suites: &[DetectedSuite]) -> Vec<PlannedNode<'_>> {
    let mut uses = BTreeMap::new();
    let mut id = |name: &str| {
        let words = name.split(|c: char| !c.is_ascii_alphanumeric()).filter(|it| !it.is_empty());
        let name = words.collect::<Vec<_>>().join("-").to_ascii_lowercase();
        match *uses.entry(name.clone()).and_modify(|count| *count += 1).or_insert(1) {
            1 => name,
            count => format!("{name}_{count}"),
        }
    };
    let mut nodes = Vec::new();
    for suite in suites {
        let folder = format!("{}{}", suite.folder, suite.member);
        let name = match suite.kind {
            _ if suites.len() == 1 => "suite".to_owned(),
            Some(kind) => folder + kind,
            None if folder.contains(|c: char| c.is_ascii_alphanumeric()) => folder,
            None => suite.stack.name().to_owned(),
        };
        nodes.push(PlannedNode { id: id(&name), command: &suite.command, suite, is_check: false });
        for (name, command) in &suite.checks {
            let id = id(&format!("{}{name}", suite.folder));
            nodes.push(PlannedNode { id, command, suite, is_check: true });
        }
    }
    nodes
}

fn list(key: &str, entries: &[String]) -> String {
    let line = format!("{key} = {}\n", inline(entries));
    if line.len() <= LINE_WIDTH {
        return line;
    }
    let lines: String = entries.iter().map(|entry| format!("    {},\n", quoted(entry))).collect();
    format!("{key} = [\n{lines}]\n")
}

fn inline(entries: &[String]) -> String {
    toml::Value::from(entries.to_vec()).to_string()
}

fn quoted(text: &str) -> String {
    toml::Value::from(text).to_string()
}
