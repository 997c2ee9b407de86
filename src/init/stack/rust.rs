//! Rust: `cargo test`.

use super::{
    DetectedSuite, ProjectFolder, Stack, focused_files_through, shell_word, strings, tasks,
};
use crate::conventions::CARGO_TEST;
use crate::syntax::shell::Script;

pub(super) fn suite(project: &ProjectFolder) -> Option<DetectedSuite> {
    if !project.has("Cargo.toml") {
        return None;
    }
    let manifest = project.manifest("Cargo.toml");
    let is_workspace = !manifest["workspace"].is_null();
    let (scope, members) = if is_workspace { (" --workspace", "**/") } else { ("", "") };
    let command = format!("cargo test{scope}{} --no-fail-fast", features(project));
    let mut suite = DetectedSuite::new(Stack::Rust, project, command);
    let has_test = |file: &str| project.text(file).contains("test]");
    suite.has_tests = project.matching(&["**/*.rs"]).into_iter().any(has_test);

    // `tests/NAME.rs` and `tests/NAME/**` are the target NAME, unless `[[test]]` names it otherwise.
    // Any other path makes cargo fail or run no test, so it cannot pass for a focused run.
    let manifests = project.matching(&["**/Cargo.toml"]);
    let targets = [format!("{members}tests/*.rs"), format!("{members}tests/*/main.rs")];
    let targets = project.matching(&[&targets[0], &targets[1]]);
    if targets.iter().any(|file| !file.contains("src/"))
        && manifests.iter().all(|manifest| project.manifest(manifest)["test"].is_null())
    {
        let targets = focused_files_through(if is_workspace {
            r"/src\//!s|^.*tests/\([^/.]*\).*|--test=\1|"
        } else {
            r"s|^tests/\([^/.]*\).*|--test=\1|"
        });
        suite.focus = Some(format!("{} {targets}", suite.command));
    }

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

/// The flag for the features with which the project itself runs its tests, behind a space.
fn features(project: &ProjectFolder) -> String {
    let mut scripts = [tasks::make_lines(project, None), tasks::just_lines(project)].concat();
    for job in tasks::ci_jobs(project) {
        // Some features may build only on a nightly compiler.
        let text = job.to_string();
        if !text.contains("nightly") || text.contains("stable") {
            scripts.extend(tasks::scripts_of(&job).into_iter().map(str::to_owned));
        }
    }
    let commands = scripts.iter().flat_map(|text| Script::read(&without_templates(text)).commands);
    let flags: Vec<_> = commands.filter_map(|command| features_of(&command.words)).collect();
    match flags.first() {
        _ if flags.iter().any(|flag| flag == ALL_FEATURES) => ALL_FEATURES.to_owned(),
        Some(first) if flags.iter().all(|flag| flag == first) => first.clone(),
        _ => String::new(),
    }
}

const ALL_FEATURES: &str = " --all-features";

/// A shell cannot parse GitHub's `${{ matrix.flags }}`.
fn without_templates(script: &str) -> String {
    script.replace("${{", "$(").replace("}}", ")")
}

/// `None` unless the command's `words` run the tests of the whole project with a stable cargo.
fn features_of(words: &[String]) -> Option<String> {
    let words: Vec<_> = words.iter().flat_map(|word| word.split('=')).collect();
    let arguments = &words[words.iter().position(|word| *word == "cargo")? + 1..];
    let has = |wanted: &[&str]| arguments.iter().any(|word| wanted.contains(word));
    let is_partial = has(&["+nightly", "miri", "-p", "--package", "--manifest-path"]);
    if !has(&["test", "nextest", "llvm-cov"]) || is_partial {
        return None;
    }
    if has(&[ALL_FEATURES.trim()]) {
        return Some(ALL_FEATURES.to_owned());
    }
    let named = arguments.windows(2).find(|pair| ["--features", "-F"].contains(&pair[0]));
    Some(match named {
        Some([_, list]) if !list.contains(['$', '{']) => {
            format!(" --features {}", shell_word(list))
        }
        _ => String::new(),
    })
}
