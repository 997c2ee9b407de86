//! pytest-cov's flags, for a project that has it.

use std::path::Path;

use serde_json::Value;

use super::environment::{REQUIREMENTS, test_group, virtual_environment};
use crate::init::project::ProjectFolder;
use crate::process::installed_program;

const PLUGIN: &str = "pytest-cov";
/// The first version that writes LCOV, whose paths are never in doubt.
const OLDEST_PLUGIN: u32 = 4;
const REPORT: &str = " --cov-report=lcov:\"$PROOFGATE_COVERAGE\"";
const NO_THRESHOLD: &str = " --cov-fail-under=0";
/// Keeps the file `.coverage` out of the project, where it would be a change of the tree.
pub(super) const DATA_FILE: &str = "COVERAGE_FILE=\"$PROOFGATE_COVERAGE.data\" ";

/// The flags for the whole suite, and for a `focus`. `python` starts the project's interpreter.
pub(super) fn flags(
    project: &ProjectFolder,
    pyproject: &Value,
    python: &str,
    declared: &[String],
) -> Option<[String; 2]> {
    let is_always_on = always_measures(project, pyproject);
    // uv and poetry bring their own environment.
    let has_own_environment = !python.ends_with("python3");
    if !is_always_on && !is_a_dependency(project, pyproject, python, declared)
        || !has_own_environment && environment_lacks_the_plugin(project)
    {
        return None;
    }
    // Without a source, coverage.py takes the packages that a copy links to for the project's own code.
    let measure = if names_its_sources(project, pyproject) { "--cov" } else { "--cov=." };
    // A threshold stays where it held already, and no part of the suite can meet it.
    Some(match is_always_on {
        true => [REPORT.to_owned(), format!("{REPORT}{NO_THRESHOLD}")],
        false => [(); 2].map(|()| format!(" {measure}{REPORT}{NO_THRESHOLD}")),
    })
}

/// Whether coverage.py's own settings say what to measure, which `--cov=.` would override.
fn names_its_sources(project: &ProjectFolder, pyproject: &Value) -> bool {
    const KEYS: [&str; 4] = ["source", "source_pkgs", "source_dirs", "include"];
    let sets_one = |file: &str| {
        let text = project.text(file);
        let lines = text.lines().skip_while(|line| !line.trim_end().ends_with("run]")).skip(1);
        let mut section = lines.take_while(|line| !line.starts_with('['));
        section.any(|line| line.split_once('=').is_some_and(|(key, _)| KEYS.contains(&key.trim())))
    };
    KEYS.iter().any(|key| !pyproject["tool"]["coverage"]["run"][key].is_null())
        || [".coveragerc", ".coveragerc.toml", "setup.cfg", "tox.ini"].into_iter().any(sets_one)
}

/// Whether pytest's own settings have `--cov`.
fn always_measures(project: &ProjectFolder, pyproject: &Value) -> bool {
    let mut settings = vec![pyproject["tool"]["pytest"].to_string()];
    for file in ["pytest.ini", ".pytest.ini", "pytest.toml", "tox.ini", "setup.cfg"] {
        let text = project.text(file);
        let lines = text.lines().filter(|line| !line.trim_start().starts_with(['#', ';']));
        let mut lines = lines.skip_while(|line| !line.starts_with("addopts"));
        settings.extend(lines.next().map(str::to_owned));
        settings.extend(lines.take_while(|line| line.starts_with([' ', '\t'])).map(str::to_owned));
    }
    let settings = settings.join(" ").replace("\\n", " ");
    settings.split([' ', '\t', '"', '\'', '=']).any(|word| word == "--cov")
}

/// Whether the plugin is among the packages that the node, or its CI job, installs.
fn is_a_dependency(
    project: &ProjectFolder,
    pyproject: &Value,
    python: &str,
    declared: &[String],
) -> bool {
    let for_tests = |groups: &Value| test_group(groups).map(|name| groups[name].to_string());
    let groups = &pyproject["dependency-groups"];
    let (group, extra) =
        (for_tests(groups), for_tests(&pyproject["project"]["optional-dependencies"]));
    let mut lists = vec![pyproject["project"]["dependencies"].to_string()];
    if python.starts_with("poetry ") {
        return project.text("poetry.lock").contains(&format!("name = \"{PLUGIN}\""));
    } else if python.starts_with("uv ") {
        let usual = [&groups["dev"], &pyproject["tool"]["uv"]["dev-dependencies"]];
        lists.extend(usual.map(Value::to_string).into_iter().chain(group.or(extra)));
    } else {
        let files = project.matching(&REQUIREMENTS).into_iter().map(|file| project.text(file));
        lists.extend(files.chain(group).chain(extra).chain(declared.iter().cloned()));
    }
    let lines = lists.iter().flat_map(|list| list.lines());
    lines.filter(|line| !line.trim_start().starts_with('#')).any(|line| line.contains(PLUGIN))
}

/// Whether the Python at hand has pytest without a recent plugin, so that the flags would fail.
fn environment_lacks_the_plugin(project: &ProjectFolder) -> bool {
    let prefix = match virtual_environment(project) {
        Some(folder) => Some(project.path(&folder)),
        None => installed_program("python3")
            .and_then(|program| program.ancestors().nth(2).map(Path::to_owned)),
    };
    let entries = |folder: &Path| std::fs::read_dir(folder).into_iter().flatten().flatten();
    let versions = prefix.iter().flat_map(|prefix| entries(&prefix.join("lib")));
    let folders =
        versions.flat_map(|it| ["site-packages", "dist-packages"].map(|name| it.path().join(name)));
    let packages: Vec<_> =
        folders.flat_map(|folder| entries(&folder)).map(|it| it.file_name()).collect();
    let major_version =
        |name: &str| name.strip_prefix("pytest_cov-")?.split('.').next()?.parse::<u32>().ok();
    let plugin = packages.iter().find_map(|name| major_version(name.to_str()?));
    packages.iter().any(|name| name == "pytest") && plugin.is_none_or(|it| it < OLDEST_PLUGIN)
}
