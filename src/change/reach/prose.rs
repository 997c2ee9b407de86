//! Documents, and the code or the settings that read them.

use regex::{Regex, escape};

use super::ReachSearch;
use super::graph::{is_code, without_comments, without_extension};
use crate::change::SideFiles;
use crate::change::side_files::{folder_of, joined, name_of};
use crate::conventions::{Role, is_documentation};
use crate::plan::Plan;
use crate::workspace::{ChangeKind, parallel};

const EXTENSIONS: [&str; 5] = ["md", "markdown", "rst", "adoc", "txt"];
#[rustfmt::skip]
const ABOUT_THE_PROJECT: [&str; 14] = [
    "README", "CHANGELOG", "CHANGES", "HISTORY", "NEWS", "LICENSE", "COPYING", "NOTICE", "AUTHORS",
    "CONTRIBUTING", "SECURITY", "AGENTS", "CLAUDE", "GEMINI",
];
/// Parts of the paths of files that list documents, or cannot name one, and that no test reads.
#[rustfmt::skip]
const NO_READERS: [&str; 20] = [
    ".github/", ".gitlab-ci", ".pre-commit", ".gitignore", ".dockerignore", ".npmignore", ".prettierignore",
    ".gitattributes", ".editorconfig", "CODEOWNERS", "MANIFEST.in", "mkdocs.", ".egg-info/", ".lock", "-lock.",
    ".png", ".jpg", ".gif", ".svg", ".woff",
];
/// Parts of the flags and plugins that run the examples in documents.
const EXAMPLE_RUNNERS: &str =
    "doctest-glob|markdown-docs|codeblocks|mdbook|phmdoc|sybil|sphinx-build";

/// Not `src/prompts/system.md`, which the product may load by a name that it computes.
pub(super) fn is_prose(path: &str, files: &SideFiles<'_>) -> bool {
    let extension = name_of(path).rsplit_once('.').map(|(_, extension)| extension);
    if Role::by_folders(path).belongs_to_tests() {
        return false;
    }
    if is_about_the_project(path) {
        return true;
    }
    let folder = folder_of(path);
    let is_among_sources = path.split('/').any(|part| matches!(part, "src" | "lib" | "app"))
        || path.match_indices('/').any(|(end, _)| files.has(&joined(&path[..end], "__init__.py")))
        || !folder.is_empty() && files.paths().any(|it| folder_of(it) == folder && is_code(it));
    // A text file is as likely to be data or a list of requirements.
    extension.is_some_and(|it| it != "txt" && EXTENSIONS.contains(&it))
        && (is_documentation(path) || !is_among_sources)
}

/// As `README.md` and `LICENSE` are, and `history.py` is not.
pub(super) fn is_about_the_project(path: &str) -> bool {
    let (stem, extension) = name_of(path).split_once('.').unwrap_or((name_of(path), "txt"));
    ABOUT_THE_PROJECT.contains(&stem) && EXTENSIONS.contains(&extension)
}

/// The code that names one of the `documents`. `None` if something else does.
pub(super) fn readers<'a>(
    search: &ReachSearch<'a>,
    plan: &Plan,
    documents: &[(&str, ChangeKind)],
) -> Option<Vec<&'a str>> {
    if documents.is_empty() {
        return Some(Vec::new());
    }
    let ways = |in_code| documents.iter().map(move |(path, _)| ways_to_name(path, in_code));
    let in_code = Regex::new(&ways(true).collect::<Vec<_>>().join("|")).ok()?;
    let elsewhere = ways(false).chain([EXAMPLE_RUNNERS.to_owned()]);
    let elsewhere = Regex::new(&elsewhere.collect::<Vec<_>>().join("|")).ok()?;
    let variables = search.node.env.set.values().cloned();
    let mut commands = search.options.command_lines(search.node).into_iter().chain(variables);
    if commands.any(|line| elsewhere.is_match(&line)) {
        return None;
    }

    let (files, plan_places) = (search.files, plan.places(search.change.workspace));
    let may_read = |path: &&str| {
        !NO_READERS.iter().any(|part| path.contains(part))
            && !is_prose(path, files)
            && !plan_places.iter().any(|place| place.as_bytes() == path.as_bytes())
    };
    // A manifest's `readme = "README.md"` only needs the file to be there.
    let all_stay = documents.iter().all(|(_, kind)| *kind != ChangeKind::Removed);
    let names_one = |(): &mut (), path: &&str| {
        let (text, name) = (files.text(path), if is_code(path) { &in_code } else { &elsewhere });
        let is_manifest =
            ["pyproject.toml", "setup.cfg", "Cargo.toml", "package.json"].contains(&name_of(path));
        let counts = |line: &str| {
            let is_packaged = is_manifest && all_stay && only_lists_a_file(line);
            name.is_match(line) && !line.contains("https://") && !is_packaged
        };
        name.is_match(&text) && without_comments(&text).lines().any(counts)
    };
    let paths: Vec<_> = files.paths().filter(may_read).collect();
    let found = paths.iter().zip(parallel::map_all(&paths, || (), names_one));
    let readers: Vec<_> =
        found.filter(|(_, names_one)| *names_one).map(|(path, _)| *path).collect();
    readers.iter().all(|path| is_code(path)).then_some(readers)
}

/// By its name, as `*.md` or `endswith(".md")` do, or by a folder that holds it.
fn ways_to_name(path: &str, in_code: bool) -> String {
    let name = name_of(path);
    let mut ways = vec![escape(name), format!("[\"'`]{}[\"'`]", escape(without_extension(name)))];
    if let Some((_, extension)) = name.rsplit_once('.') {
        ways.push(format!(r#"[*"'`\\}}]\.{extension}(?-u:\b)|[{{,(|]{extension}[}},)|]"#));
    }
    if !is_about_the_project(path) {
        let edge = if in_code { "[\"'`/]" } else { r"(?-u:\b)" };
        let folders = folder_of(path).split('/').filter(|folder| !folder.is_empty());
        ways.extend(
            folders.map(|it| format!("{edge}{}{edge}", escape(it.trim_start_matches('.')))),
        );
        ways.extend(
            path.strip_prefix('.')
                .and_then(|it| it.split('/').next())
                .map(|it| format!(r"\.{}", escape(it))),
        );
    }
    ways.join("|")
}

/// `readme = "README.md"`, `"files": ["dist", "README.md"]`, or a line of such a list.
fn only_lists_a_file(line: &str) -> bool {
    let line = line.trim().trim_start_matches('"');
    let keys = ["readme", "license", "long_description", "files\"", "include"];
    keys.iter().any(|key| line.starts_with(key))
        || is_about_the_project(line.trim_end_matches(['"', ',']))
}
