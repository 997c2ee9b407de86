//! Rust: `cargo test`.

use super::{DetectedSuite, ProjectFolder, Stack, focused_files_through, strings};
use crate::conventions::CARGO_TEST;

pub(super) fn suite(project: &ProjectFolder) -> Option<DetectedSuite> {
    if !project.has("Cargo.toml") {
        return None;
    }
    let manifest = project.manifest("Cargo.toml");
    let is_workspace = !manifest["workspace"].is_null();
    let (scope, members) = if is_workspace { (" --workspace", "**/") } else { ("", "") };
    let mut suite =
        DetectedSuite::new(Stack::Rust, project, format!("cargo test{scope} --no-fail-fast"));

    // `tests/NAME.rs` and `tests/NAME/**` are the target NAME, unless `[[test]]` names it otherwise.
    // Any other path makes cargo fail or run no test, so it cannot pass for a focused run.
    let has_targets = !project.matching(&["tests/*.rs", "tests/*/main.rs"]).is_empty();
    if has_targets && !is_workspace && manifest["test"].is_null() {
        let targets = focused_files_through(r"s|^tests/\([^/.]*\).*|--test=\1|");
        suite.focus = Some(format!("{} {targets}", suite.command));
    }

    let manifests = project.matching(&["**/Cargo.toml"]);
    if manifests.iter().any(|manifest| project.text(manifest).contains("\ninsta")) {
        suite.variables.push(("INSTA_UPDATE".to_owned(), "no".to_owned()));
    }
    let listed = manifest["workspace"]["members"].as_array().into_iter().flatten();
    suite.reaches = listed.filter_map(|member| member.as_str()).map(str::to_owned).collect();
    let tests = format!("{members}tests/**");
    suite.keep = project.in_use(&[&tests, "**/src/**/tests.rs", "**/src/**/tests/**"]);
    suite.protect = strings(&[".cargo/config", ".cargo/config.toml", "Cargo.toml#profile.test"]);
    suite.protect.extend(CARGO_TEST.settings.iter().map(|it| format!("{members}{it}")));
    // The compiled dependencies, without the much larger incremental cache.
    suite.copy = strings(&["target/debug/.fingerprint", "target/debug/build", "target/debug/deps"]);
    if project.folder.is_empty() && !project.ignores("target") {
        suite.may_change = strings(&["target"]);
    }
    Some(suite)
}
