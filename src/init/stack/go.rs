//! Go: `go test`, which has no configuration file.

use super::{DetectedSuite, ProjectFolder, Stack, focused_files_through, strings, tasks};

const GO_TEST: &str = "go test -json -count=1";

pub(super) fn suite(project: &ProjectFolder) -> Option<DetectedSuite> {
    let packages = if project.has("go.work") {
        // `./...` stops at the edge of a module.
        "$(go list -m -f '{{.Path}}/...')"
    } else if project.has("go.mod") {
        "./..."
    } else {
        return None;
    };
    // A test file builds only with the rest of its package: `calc/a_test.go` becomes `./calc/`.
    let focused_packages = focused_files_through("s|^|./|; s|[^/]*$||");
    let go_test = format!("{GO_TEST}{}", coverage_flags(project));
    Some(DetectedSuite {
        focus: Some(format!("{go_test} {focused_packages}")),
        keep: strings(&["**/*_test.go", "**/testdata/**"]),
        reaches: strings(if project.has("go.work") { &["**"] } else { &[] }),
        protect: strings(&["go.work"]),
        has_tests: !project.matching(&["**/*_test.go"]).is_empty(),
        ..DetectedSuite::new(Stack::Go, project, format!("{go_test} {packages}"))
    })
}

/// Empty unless a task or a CI job measures coverage.
fn coverage_flags(project: &ProjectFolder) -> String {
    let measures = |line: &str| line.contains(" test ") && line.contains(" -cover");
    if !tasks::all_scripts(project).iter().flat_map(|script| script.lines()).any(measures) {
        return String::new();
    }
    // Without `-coverpkg`, a line counts only if the tests of its own package run it.
    let packages = match project.has("go.work") {
        true => "$(go list -m -f '{{.Path}}/...' | paste -sd, -)",
        false => "./...",
    };
    format!(" -coverpkg={packages} -coverprofile=\"$PROOFGATE_COVERAGE\"")
}
