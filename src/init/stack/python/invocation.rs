//! One way to start a Python test runner, and the arguments with which it names every test.

use super::django;
use crate::conventions::PYTEST;
use crate::init::project::ProjectFolder;
use crate::init::stack::{FOCUSED_FILES, focused_files_through, shell_word};

/// The beginnings of options that choose no test: coverage, workers, reports and early stops.
#[rustfmt::skip]
const INCIDENTAL: [&str; 18] = [
    "--cov", "--no-cov", "-n", "--numprocesses", "--dist", "--parallel", "--junit", "--basetemp",
    "--color", "--durations", "--tb", "--maxfail", "--verbos", "--exitfirst", "--failfast", "-r", "-q", "-v",
];
/// Options whose value is the next word, even if that is also a path.
#[rustfmt::skip]
const VALUED: [&str; 15] = [
    "--cov", "--cov-config", "--cov-report", "--junitxml", "--junit-xml", "--basetemp", "--ignore",
    "--deselect", "--rootdir", "--pyargs", "-c", "-k", "-m", "-p", "-t",
];

#[derive(Clone, PartialEq)]
pub(super) enum PythonRunner {
    Pytest,
    Unittest,
    /// With what Python is given before the options, such as `manage.py test`.
    Django(String),
    /// The path of a script that starts Django's runner, and hands on no options.
    DjangoScript(String),
}

#[derive(PartialEq)]
pub(super) struct Invocation {
    pub(super) runner: PythonRunner,
    /// Shell words, each behind a space.
    options: String,
    /// Likewise: where the tests are.
    places: String,
    /// Arguments that only the declaring tool can fill in.
    pub(super) unknown: Vec<String>,
}

impl Invocation {
    pub(super) fn plain(runner: PythonRunner) -> Self {
        Self { runner, options: String::new(), places: String::new(), unknown: Vec::new() }
    }

    /// `None` unless `words` start a known runner. unittest's tests are found by discovery instead.
    pub(super) fn parse(words: &[String], project: &ProjectFolder) -> Option<Self> {
        let start = |at: usize| {
            let is_django_test = words.get(at + 1).is_some_and(|next| next == "test");
            match words[at].rsplit('/').next()? {
                "pytest" | "py.test" => Some((PythonRunner::Pytest, at + 1)),
                "manage.py" if is_django_test => {
                    Some((PythonRunner::Django(format!("{} test", shell_word(&words[at]))), at + 2))
                }
                "django" | "django-admin" if is_django_test => {
                    Some((PythonRunner::Django("-m django test".to_owned()), at + 2))
                }
                "unittest" => Some((PythonRunner::Unittest, words.len())),
                _ => Some((django::own_script(project, &words[at])?, at + 1)),
            }
        };
        let (runner, first) =
            (0..words.len()).take_while(|&at| words[at] != "install").find_map(start)?;
        let mut invocation = Self::plain(runner);
        let mut arguments = words[first..].iter().peekable();
        while let Some(word) = arguments.next() {
            let is_option = word.starts_with('-');
            let is_value = |next: &&String| {
                let is_path = project.has(next) && !VALUED.contains(&word.as_str());
                is_option && !word.contains('=') && !next.starts_with('-') && !is_path
            };
            let group: Vec<_> = [word].into_iter().chain(arguments.next_if(is_value)).collect();
            let text: String = group.iter().map(|word| format!(" {}", shell_word(word))).collect();
            if INCIDENTAL.iter().any(|it| word.starts_with(it))
                || ["-s", "-x"].contains(&word.as_str())
                || PYTEST.choosing_flags.contains(&word.as_str())
            {
                continue;
            } else if text.contains(['{', '$']) {
                invocation.unknown.extend(group.into_iter().cloned());
            } else if is_option && word != "--pyargs" {
                invocation.options += &text;
            } else {
                invocation.places += &text;
            }
        }
        Some(invocation)
    }

    /// Keeps pytest out of `folder`.
    pub(super) fn ignore(&mut self, folder: &str) {
        self.options += &format!(" --ignore={}", shell_word(folder));
    }

    pub(super) fn names_places(&self) -> bool {
        !self.places.is_empty()
    }

    /// What Python is given to run the whole suite, and to run only the files of a `focus`.
    /// `coverage` has pytest's further flags for each of the two.
    pub(super) fn arguments(
        &self,
        project: &ProjectFolder,
        tests: &[&str],
        [coverage, focused_coverage]: &[String; 2],
    ) -> (String, Option<String>) {
        let Self { options, places, .. } = self;
        match &self.runner {
            PythonRunner::Pytest => {
                let start = format!("-m pytest --junitxml=\"$PROOFGATE_REPORT\"{options}");
                // On the base, one file that imports a new name would keep all the others from running.
                let go_on = " --continue-on-collection-errors";
                let focused = format!(
                    "{}{focused_coverage}{go_on} {FOCUSED_FILES}",
                    start.replace(go_on, "")
                );
                (format!("{start}{coverage}{places}"), Some(focused))
            }
            PythonRunner::Django(program) => {
                // With a buffer, the last migration's line would run into the first test's.
                let start = format!("-u {program} --verbosity 2{options}");
                // Django refuses paths: `shop/tests.py` becomes `shop.tests`.
                let modules = focused_files_through(r"s|\.py$||; s|/|.|g");
                (format!("{start}{places}"), Some(format!("{start} {modules}")))
            }
            PythonRunner::DjangoScript(script) => {
                (format!("{}{options}{places}", django::verbosely(script)), None)
            }
            PythonRunner::Unittest => discovery(project, tests),
        }
    }
}

fn discovery(project: &ProjectFolder, tests: &[&str]) -> (String, Option<String>) {
    // Discovery enters packages only.
    let is_plain_folder =
        |folder: &&str| project.has(folder) && !project.has(&format!("{folder}/__init__.py"));
    let holds_tests =
        |folder: &&str| tests.iter().any(|file| file.starts_with(&format!("{folder}/")));
    let start = ["tests", "test", "src"].into_iter().filter(holds_tests).find(is_plain_folder);
    let pattern = match tests.iter().filter(|file| file.ends_with("_test.py")).count() {
        0 => "",
        count if count == tests.len() => " -p '*_test.py'",
        _ => " -p '*test*.py'",
    };
    match start {
        // Discovery would call a module `test_a`, and its path would call it `tests.test_a`.
        Some(folder) => (format!("-m unittest discover -v -s {folder}{pattern}"), None),
        None => (
            format!("-m unittest discover -v{pattern}"),
            Some(format!("-m unittest -v {FOCUSED_FILES}")),
        ),
    }
}
