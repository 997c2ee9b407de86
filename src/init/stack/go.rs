//! Go: `go test`, which has no configuration file.

use super::{DetectedSuite, ProjectFolder, Stack, focused_files_through, strings};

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
    Some(DetectedSuite {
        focus: Some(format!("{GO_TEST} {focused_packages}")),
        keep: strings(&["**/*_test.go", "**/testdata/**"]),
        reaches: strings(if project.has("go.work") { &["**"] } else { &[] }),
        protect: strings(&["go.work"]),
        has_tests: !project.matching(&["**/*_test.go"]).is_empty(),
        ..DetectedSuite::new(Stack::Go, project, format!("{GO_TEST} {packages}"))
    })
}
