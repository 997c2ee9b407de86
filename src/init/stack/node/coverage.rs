//! The flags that send coverage to `$PROOFGATE_COVERAGE`, for a package that measures it already.
//!
//! A threshold stays where the test script had it. It is never added, and a `focus` has none.

use std::sync::LazyLock;

use regex::Regex;

use super::call::RunnerCall;
use super::depends_on;
use super::runner::NodeRunner;
use crate::init::project::ProjectFolder;
use crate::init::stack::tasks;
use crate::syntax::shell::Script;

const FOLDER: &str = "\"$PROOFGATE_COVERAGE\"";

/// Each flag is behind a space.
#[derive(Default)]
pub(super) struct CoverageFlags {
    pub(super) whole: String,
    pub(super) focused: String,
}

/// For the runners that measure coverage themselves.
pub(super) fn flags(call: &RunnerCall, project: &ProjectFolder) -> CoverageFlags {
    let flags = match call.runner {
        _ if uses_its_own_report(call, project) => None,
        NodeRunner::Jest => of_jest(call, project),
        NodeRunner::Vitest => of_vitest(call, project),
        _ => None,
    };
    flags.unwrap_or_default()
}

/// Whether the script says where the report goes, or a later one may read it.
fn uses_its_own_report(call: &RunnerCall, project: &ProjectFolder) -> bool {
    let package = project.manifest("package.json");
    package["scripts"]["posttest"].as_str().is_some_and(|script| script.contains("cov"))
        || ["--coverageDirectory", "--coverage.reportsDirectory", "--no-coverage"]
            .iter()
            .any(|option| call.has(option))
}

fn of_jest(call: &RunnerCall, project: &ProjectFolder) -> Option<CoverageFlags> {
    let settings =
        settings(project, "jest.config.*") + &project.manifest("package.json")["jest"].to_string();
    let settings = settings.replace(['"', '\'', ' '], "");
    let is_on = call.has("--coverage") || settings.contains("collectCoverage:true");
    let is_set_up =
        ["coverageThreshold", "collectCoverageFrom"].iter().any(|it| settings.contains(it));
    if !is_on && !is_set_up && !asks_for_coverage(project) || call.has("--coverageThreshold") {
        return None;
    }
    let switch = if is_on { "" } else { " --coverage" };
    let report = format!("{switch} --coverageReporters=lcovonly --coverageDirectory={FOLDER}");
    Some(with_thresholds(report, is_on, " --coverageThreshold='{}'"))
}

fn of_vitest(call: &RunnerCall, project: &ProjectFolder) -> Option<CoverageFlags> {
    /// The thresholds, unless they have a table of their own for some files.
    static THRESHOLDS: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r"thresholds:\{([^{}]*)\}").expect("the pattern is fixed"));
    static ENABLED: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"coverage:\{[^{}]*enabled:true").expect("the pattern is fixed")
    });
    let package = project.manifest("package.json");
    let settings = settings(project, "{vite,vitest}.config.*").replace(['"', '\'', ' '], "");
    let provider = if settings.contains("provider:istanbul") { "istanbul" } else { "v8" };
    if !depends_on(&package, &format!("@vitest/coverage-{provider}")) {
        return None;
    }
    let is_on =
        call.has("--coverage") || call.has("--coverage.enabled") || ENABLED.is_match(&settings);
    let switch = if is_on { "" } else { " --coverage.enabled" };
    let report =
        format!("{switch} --coverage.reporter=lcovonly --coverage.reportsDirectory={FOLDER}");
    if !settings.contains("thresholds") {
        return Some(with_thresholds(report, is_on, ""));
    }
    // Flags can lower only the four plain thresholds.
    let are_plain = THRESHOLDS
        .captures(&settings)
        .is_some_and(|found| !found[1].contains("100:") && !found[1].contains("autoUpdate"));
    let kinds = ["lines", "statements", "functions", "branches"];
    let lowered = kinds.map(|kind| format!(" --coverage.thresholds.{kind}=0")).concat();
    match (are_plain, is_on) {
        (true, _) => Some(with_thresholds(report, is_on, &lowered)),
        (false, true) => Some(with_thresholds(report, is_on, "")),
        (false, false) => None,
    }
}

/// `is_on`: the test script measures coverage as it is. `lifted` takes the thresholds away.
fn with_thresholds(report: String, is_on: bool, lifted: &str) -> CoverageFlags {
    let focused = format!("{report}{lifted}");
    CoverageFlags { whole: if is_on { report } else { focused.clone() }, focused }
}

/// `command` under the package's c8 or nyc, which take their flags before the runner's name.
pub(super) fn wrapped(command: &str, call: &RunnerCall, project: &ProjectFolder) -> Option<String> {
    let package = project.manifest("package.json");
    let script = Script::read(command);
    let (program, arguments) = command.split_once(' ').unwrap_or((command, ""));
    let is_used = |tool: &&str| {
        let mut scripts = package["scripts"].as_object().into_iter().flatten();
        depends_on(&package, tool)
            && scripts
                .any(|(_, it)| it.as_str().is_some_and(|it| it.starts_with(&format!("{tool} "))))
    };
    let is_wrapped = ["c8", "nyc"].contains(&program);
    let tool =
        ["c8", "nyc"].into_iter().filter(is_used).find(|it| !is_wrapped || *it == program)?;
    let names_a_folder =
        |word: &String| word == "-o" || word.starts_with("--") && word.contains("-dir");
    if !matches!(call.runner, NodeRunner::Mocha | NodeRunner::Ava | NodeRunner::Uvu)
        || !is_wrapped && !["mocha", "ava", "uvu"].contains(&program)
        || script.commands.len() != 1
        || script.last_words().iter().any(names_a_folder)
        // A workspace's package may find its programs only through its manager.
        || !project.folder.is_empty()
    {
        return None;
    }
    let places = match tool {
        "c8" => format!("--reports-dir={FOLDER}"),
        _ => format!("--report-dir={FOLDER} --temp-dir={FOLDER}/raw --cache=false"),
    };
    let rest =
        if is_wrapped { arguments.to_owned() } else { format!("--check-coverage=false {command}") };
    Some(format!("{tool} --reporter=lcovonly {places} {rest}"))
}

/// Whether a script or a CI job gives a runner `--coverage`.
fn asks_for_coverage(project: &ProjectFolder) -> bool {
    let scripts = project.manifest("package.json")["scripts"].to_string();
    tasks::all_scripts(project).iter().chain([&scripts]).any(|it| it.contains("--coverage"))
}

/// The text of the files that match `pattern`, without the lines that are comments.
fn settings(project: &ProjectFolder, pattern: &str) -> String {
    let texts: String =
        project.matching(&[pattern]).iter().map(|file| project.text(file)).collect();
    texts.lines().map(str::trim).filter(|line| !line.starts_with("//")).collect()
}
