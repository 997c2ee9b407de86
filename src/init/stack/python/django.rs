//! How a Django project starts its tests.

use super::invocation::PythonRunner;
use crate::init::project::ProjectFolder;
use crate::init::stack::shell_word;

/// A reusable app has no `manage.py` at its top, and one of these instead.
const SCRIPTS: [&str; 2] = ["{runtests,run_tests}.py", "{test,tests}/{runtests,run_tests}.py"];
const SETTINGS: [&str; 2] =
    ["{test,tests}/{settings,test_settings}.py", "{test_settings,settings_test}.py"];

/// `None` for a project that does not seem to be Django's.
pub(super) fn runner(project: &ProjectFolder) -> Option<PythonRunner> {
    let scripts = project.matching(&SCRIPTS);
    if let Some(runner) = scripts.iter().find_map(|script| own_script(project, script)) {
        return Some(runner);
    }
    if project.text("manage.py").contains("django") {
        return Some(PythonRunner::Django("manage.py test".to_owned()));
    }
    let is_djangos = |file: &&str| {
        let text = project.text(file);
        ["INSTALLED_APPS", "django."].iter().any(|sign| text.contains(sign))
    };
    let settings = project.matching(&SETTINGS).into_iter().find(is_djangos)?;
    let module = settings.trim_end_matches(".py").replace('/', ".");
    Some(PythonRunner::Django(format!("-m django test --settings={module}")))
}

/// How to run the script at `path`, if it is one that starts Django's tests.
pub(super) fn own_script(project: &ProjectFolder, path: &str) -> Option<PythonRunner> {
    let path = path.trim_start_matches("./");
    if !path.ends_with("tests.py") {
        return None;
    }
    let text = project.text(path).replace('\'', "\"");
    if !text.contains("django") || text.contains("pytest") {
        return None;
    }
    // As in `execute_from_command_line(["manage.py", "test", *sys.argv[1:]])`.
    let hands_on_options = ["execute_from_command_line", "sys.argv", "\"test\""]
        .iter()
        .all(|sign| text.contains(sign))
        && !text.contains("argparse");
    Some(if hands_on_options {
        PythonRunner::Django(shell_word(path))
    } else {
        PythonRunner::DjangoScript(path.to_owned())
    })
}

/// What Python is given to run a script that takes no `--verbosity`, so that it names every test.
pub(super) fn verbosely(script: &str) -> String {
    let folder = script.rsplit_once('/').map_or(".", |(folder, _)| folder);
    let program = format!(
        "import runpy, sys, django.test.runner as r; \
         r.DiscoverRunner.verbosity = property(lambda _: 2, lambda *_: None); \
         sys.path[0] = {folder:?}; runpy.run_path({script:?}, run_name=\"__main__\")"
    );
    format!("-u -c {}", shell_word(&program))
}

/// The files that decide which tests Django runs.
pub(super) fn launchers(project: &ProjectFolder) -> Vec<String> {
    let files = project.matching(&[&SCRIPTS[..], &["manage.py"]].concat());
    files.into_iter().map(str::to_owned).collect()
}
