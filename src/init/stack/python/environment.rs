//! The Python that runs a project's tests, and how a copy and CI get the same packages.

use serde_json::Value;

use crate::init::project::ProjectFolder;
use crate::init::stack::{DetectedSuite, PYTHON_MANIFESTS, Reinstall, shell_word, strings};
use crate::process::installed_program;

pub(super) const REQUIREMENTS: [&str; 4] = [
    "requirements.txt",
    "requirements[-_.]{test,tests,dev}.txt",
    "{test,dev}[-_]requirements.txt",
    "requirements/{test,tests,testing,dev}.txt",
];

/// How to start the project's Python. It also tells `suite` how a copy and CI get the same one.
pub(super) fn interpreter(
    project: &ProjectFolder,
    pyproject: &Value,
    pytest: bool,
    declared: &[String],
    suite: &mut DetectedSuite,
) -> String {
    let extra = test_group(&pyproject["project"]["optional-dependencies"]);
    let group = test_group(&pyproject["dependency-groups"]);
    if project.has("uv.lock") && installed_program("uv").is_some() {
        suite.install = strings(&["python3 -m pip install uv"]);
        let selection = match (group, extra) {
            (Some("dev"), _) | (None, None) => String::new(),
            (Some(group), _) => format!(" --group {}", shell_word(group)),
            (None, Some(extra)) => format!(" --extra {}", shell_word(extra)),
        };
        let lent = if pytest && !project.text("uv.lock").contains("name = \"pytest\"") {
            " --with pytest"
        } else {
            ""
        };
        // Otherwise a new environment, as in CI, gets only the members that the root depends on.
        let is_a_workspace = !pyproject["tool"]["uv"]["workspace"].is_null();
        let members = if is_a_workspace { " --all-packages" } else { "" };
        // A fresh clone has no lock file if git ignores it, and `--frozen` would not write one.
        let frozen = if project.files().any(|file| file == "uv.lock") { " --frozen" } else { "" };
        return format!("uv run{frozen}{members}{selection}{lent} python");
    }
    if project.has("poetry.lock") && installed_program("poetry").is_some() {
        suite.install = strings(&["python3 -m pip install poetry", "poetry install"]);
        // With an active environment, poetry would point that one at the copy.
        let install = "env -u VIRTUAL_ENV -u CONDA_PREFIX POETRY_VIRTUALENVS_IN_PROJECT=true poetry install -q";
        suite.reinstall = Some(Reinstall {
            command: install.to_owned(),
            manifests: strings(&["poetry.lock"]),
            project_files: strings(&["pyproject.toml"]),
        });
        return "poetry run python".to_owned();
    }

    let mut packages: Vec<String> = Vec::new();
    if project.has("setup.py")
        || !pyproject["project"].is_null()
        || !pyproject["build-system"].is_null()
    {
        packages.push(format!(
            "-e {}",
            shell_word(&extra.map_or(".".to_owned(), |extra| format!(".[{extra}]")))
        ));
    }
    packages.extend(group.map(|group| format!("--group {}", shell_word(group))));
    packages.extend(
        project.matching(&REQUIREMENTS).iter().map(|file| format!("-r {}", shell_word(file))),
    );
    packages.extend(declared.iter().map(|line| match line.strip_prefix("-r") {
        Some(file) => format!("-r {}", shell_word(file.trim())),
        None => shell_word(line),
    }));
    packages.extend(pytest.then(|| "pytest".to_owned()));
    let install = (!packages.is_empty()).then(|| format!("pip install {}", packages.join(" ")));
    // `--group` came with pip 25.1.
    suite.install.extend(group.map(|_| "python3 -m pip install --upgrade pip".to_owned()));
    suite.install.extend(install.iter().map(|install| format!("python3 -m {install}")));
    match virtual_environment(project) {
        Some(folder) => {
            // Any other environment is shared with the head, so nothing is installed there.
            let command = install.map(|install| {
                // uv puts no pip in the environments that it makes.
                if project.text(&format!("{folder}/pyvenv.cfg")).contains("\nuv = ") {
                    format!("uv {install} --python {folder}")
                } else {
                    format!("{folder}/bin/python3 -m {install}")
                }
            });
            let manifests = project.matching(&[&PYTHON_MANIFESTS[..], &REQUIREMENTS].concat());
            if !manifests.is_empty() {
                suite.reinstall = command.map(|command| Reinstall {
                    command,
                    manifests: manifests.iter().map(|file| globset::escape(file)).collect(),
                    project_files: strings(&manifests),
                });
            }
            format!("PATH=\"$PWD/{folder}/bin:$PATH\" python3")
        }
        None => "python3".to_owned(),
    }
}

/// Its folder. A project in `backend/` may use the one at the top of the repository.
pub(super) fn virtual_environment(project: &ProjectFolder) -> Option<String> {
    let places = (0..=project.folder.matches('/').count()).map(|up| "../".repeat(up));
    let mut folders =
        places.flat_map(|up| [".venv", "venv", "env"].map(|name| format!("{up}{name}")));
    folders.find(|folder| project.has(&format!("{folder}/pyvenv.cfg")))
}

/// The group of dependencies that the tests need: the one that is named for them, else `dev`, else
/// one that brings pytest or a plugin of it.
pub(super) fn test_group(groups: &Value) -> Option<&str> {
    let rank = |(name, packages): &(&String, &Value)| {
        let requirements = packages.as_array().into_iter().flatten().filter_map(Value::as_str);
        let is_in_name = |c: char| c.is_alphanumeric() || "-_".contains(c);
        let names: Vec<_> =
            requirements.filter_map(|it| it.split(|c| !is_in_name(c)).next()).collect();
        let has_plugin = names.iter().any(|name| name.starts_with("pytest"));
        let is_for_tests = ["test", "tests", "testing"].contains(&name.as_str());
        let is_for_work =
            *name == "dev" && (has_plugin || packages.to_string().contains("include-group"));
        [is_for_tests, is_for_work, names.contains(&"pytest"), name.starts_with("test"), has_plugin]
    };
    let best = groups.as_object()?.iter().rev().max_by_key(rank)?;
    rank(&best).contains(&true).then_some(best.0.as_str())
}
