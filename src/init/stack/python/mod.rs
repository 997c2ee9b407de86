//! Python: pytest, unittest or Django's runner, under uv, poetry, a virtual environment or none.

mod coverage;
mod declared;
mod django;
mod environment;
mod invocation;

use self::declared::DeclaredTests;
use self::environment::REQUIREMENTS;
use self::invocation::{Invocation, PythonRunner};
use super::{DetectedSuite, PYTHON_MANIFESTS, ProjectFolder, Stack, project_folders, strings};
use crate::conventions::PYTEST;

const TEST_FILES: [&str; 2] = ["**/test*.py", "**/*_test.py"];
/// So many test files are read to see which runner they are written for.
const SAMPLE_SIZE: usize = 200;

/// One for each run of tests that the project declares, else one for the runner that it seems to use.
pub(super) fn suites(project: &ProjectFolder) -> Vec<DetectedSuite> {
    let apart = projects_apart(project);
    let mut tests = test_files(project);
    tests.retain(|file| !apart.iter().any(|folder| file.starts_with(folder)));
    let mut declared = DeclaredTests::of(project, &project.manifest("pyproject.toml"));
    if declared.invocations.is_empty() && !tests.is_empty() {
        declared.invocations.push(Invocation::plain(likely_runner(project, &tests)));
    }
    for invocation in &mut declared.invocations {
        if collects_everywhere(project, invocation) {
            apart.iter().for_each(|folder| invocation.ignore(folder.trim_end_matches('/')));
        }
    }
    let suites = declared.invocations.iter().map(|it| suite(project, &tests, &declared, it));
    suites.map(|suite| DetectedSuite { leaves: apart.clone(), ..suite }).collect()
}

pub(super) fn test_files(project: &ProjectFolder) -> Vec<&str> {
    project.matching(&TEST_FILES)
}

/// The folders of the Python projects below that need a run of their own, each ending in a slash.
fn projects_apart(project: &ProjectFolder) -> Vec<String> {
    // Its pyproject.toml may only hold a linter's settings.
    let pyproject = project.manifest("pyproject.toml");
    let is_a_project =
        ["setup.py", "requirements.txt", "manage.py"].iter().any(|it| project.has(it))
            || ["/project", "/tool/poetry", "/tool/uv"]
                .iter()
                .any(|it| pyproject.pointer(it).is_some())
            || settings_mention(project, "pytest");
    let is_apart = |folder: &&str| {
        let has = |files: &[&str]| files.iter().any(|it| project.has(&format!("{folder}/{it}")));
        has(&["uv.lock", "poetry.lock", ".venv", "venv", "manage.py"])
            || !is_a_project && has(&PYTHON_MANIFESTS)
    };
    project_folders(project).into_iter().filter(is_apart).map(|it| format!("{it}/")).collect()
}

fn collects_everywhere(project: &ProjectFolder, invocation: &Invocation) -> bool {
    invocation.runner == PythonRunner::Pytest
        && !invocation.names_places()
        && !settings_mention(project, "testpaths")
}

fn suite(
    project: &ProjectFolder,
    tests: &[&str],
    declared: &DeclaredTests,
    invocation: &Invocation,
) -> DetectedSuite {
    let pyproject = project.manifest("pyproject.toml");
    let pytest = invocation.runner == PythonRunner::Pytest;
    let mut suite = DetectedSuite {
        variables: declared.variables.clone(),
        reaches: strings(if collects_everywhere(project, invocation) { &["**"] } else { &[] }),
        left_out: declared.left_out.clone(),
        ..DetectedSuite::new(Stack::Python, project, String::new())
    };
    let python =
        environment::interpreter(project, &pyproject, pytest, &declared.dependencies, &mut suite);

    // An editable install points at the head, so a run on the base must be told where its own code is.
    let is_source_root = |folder: &&str| {
        !project.has(&format!("{folder}/__init__.py"))
            && !project.matching(&[&format!("{folder}/**/*.py")]).is_empty()
    };
    let path = ["src", "lib", "python"].into_iter().find(is_source_root);
    let path = path.map(|folder| format!("PYTHONPATH=\"$PWD/{folder}\" ")).unwrap_or_default();
    // Compiled modules among the sources are of one version of them, so each run builds its own.
    let is_built_in_place =
        project.has("setup.py") && project.ignored().any(|it| it.ends_with(".so"));
    let build = if is_built_in_place {
        format!("{python} setup.py -q build_ext --inplace && ")
    } else {
        String::new()
    };
    let coverage = match pytest {
        true => coverage::flags(project, &pyproject, &python, &declared.dependencies),
        false => None,
    };
    let data_file = if coverage.is_some() { coverage::DATA_FILE } else { "" };
    let (whole, focused) = invocation.arguments(project, tests, &coverage.unwrap_or_default());
    suite.command = format!("{build}{data_file}{path}{python} {whole}");
    // A changed test file may belong to another of the runs.
    let focused = focused.filter(|_| declared.invocations.len() == 1);
    suite.focus = focused.map(|focused| format!("{build}{data_file}{path}{python} {focused}"));

    suite.keep = project.in_use(&["**/tests/**", "**/test/**", "testing/**"]);
    let is_kept = |file: &str| file.split('/').any(|part| ["tests", "test"].contains(&part));
    if !tests.iter().all(|file| is_kept(file)) {
        suite.keep.extend(project.in_use(&[
            "**/test_*.py",
            "**/*_test.py",
            "**/tests.py",
            "test.py",
        ]));
    }
    if pytest {
        suite.protect = strings(&[&["**/conftest.py"], PYTEST.settings].concat());
    } else {
        // `load_tests` in a package of tests decides what unittest runs.
        suite.protect = strings(&["{test,tests}/__init__.py"]);
        suite.protect.extend(django::launchers(project));
    }
    suite
}

fn likely_runner(project: &ProjectFolder, tests: &[&str]) -> PythonRunner {
    // Without its plugin, pytest cannot load Django's settings.
    let pytest_knows_django = ["pytest-django", "pytest_django", "DJANGO_SETTINGS_MODULE"]
        .iter()
        .any(|sign| settings_mention(project, sign));
    if !pytest_knows_django && let Some(runner) = django::runner(project) {
        runner
    } else if uses_pytest(project, tests) {
        PythonRunner::Pytest
    } else if project.has("manage.py") {
        PythonRunner::Django("manage.py test".to_owned())
    } else {
        PythonRunner::Unittest
    }
}

fn settings_mention(project: &ProjectFolder, text: &str) -> bool {
    let settings =
        ["pyproject.toml", "setup.cfg", "setup.py", "tox.ini", "pytest.ini", "conftest.py"];
    let mut files = settings.into_iter().chain(project.matching(&REQUIREMENTS));
    files.any(|file| project.text(file).contains(text))
}

fn uses_pytest(project: &ProjectFolder, tests: &[&str]) -> bool {
    let needs_pytest = |file: &&str| {
        let text = project.text(file);
        text.contains("import pytest") || text.lines().any(|line| line.starts_with("def test_"))
    };
    let has_test_case = |file: &&str| project.text(file).contains("TestCase");
    !project.matching(&["**/conftest.py", "pytest.ini", ".pytest.ini", "pytest.toml"]).is_empty()
        || settings_mention(project, "pytest")
        || tests.iter().take(SAMPLE_SIZE).any(needs_pytest)
        || !tests.iter().take(SAMPLE_SIZE).any(has_test_case)
}
