//! Playwright's tests, which a package usually keeps beside those of its `test` script.

use std::path::PathBuf;

use crate::init::project::ProjectFolder;

pub(super) const SETTINGS: &str = "playwright.config.*";
pub(super) const TEST_FILES: &str = "**/e2e/**";
/// Where it leaves traces and the list of failed tests, on every run.
pub(super) const OUTPUT: &str = "test-results";

/// Whether its tests can start here: they open no page, or it has installed a browser.
pub(in crate::init::stack) fn can_run(project: &ProjectFolder) -> bool {
    let opens_a_page = |file: &str| {
        let text = project.text(file);
        text.contains("playwright") && ["page", "browser"].iter().any(|word| text.contains(word))
    };
    let tests = project.matching(&["**/*.{spec,test,e2e}.*", TEST_FILES]);
    has_a_browser() || !tests.into_iter().any(opens_a_page)
}

fn has_a_browser() -> bool {
    let folder = |name: &str| std::env::var_os(name).map(PathBuf::from);
    let usual = [".cache/ms-playwright", "Library/Caches/ms-playwright"];
    let usual = usual.iter().filter_map(|place| Some(folder("HOME")?.join(place)));
    let folders = folder("PLAYWRIGHT_BROWSERS_PATH").into_iter().chain(usual);
    let mut entries = folders.flat_map(std::fs::read_dir).flatten().flatten();
    entries.any(|entry| {
        let name = entry.file_name().to_string_lossy().into_owned();
        ["chromium", "firefox", "webkit"].iter().any(|browser| name.starts_with(browser))
    })
}
