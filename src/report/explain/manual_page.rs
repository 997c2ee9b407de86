//! The manual's pages, built in, so that a hint can point at one for someone who has only the binary.

pub(crate) struct ManualPage {
    pub(crate) name: &'static str,
    /// Markdown.
    pub(crate) text: &'static str,
}

macro_rules! pages {
    ($($folder:literal: $($name:literal)*;)*) => {
        &[$($(ManualPage {
            name: $name,
            text: include_str!(concat!(env!("CARGO_MANIFEST_DIR"), "/", $folder, "/", $name, ".md")),
        },)*)*]
    };
}

impl ManualPage {
    /// All but the generated pages, which `--help` and `explain CODE` stand for, and those for contributors.
    pub(crate) const ALL: &[Self] = pages! {
        "docs": "tutorial" "concepts" "troubleshooting" "trust" "comparison" "measurements"
            "changelog" "security";
        "docs/guides": "install" "stacks" "replay" "pull-requests" "agents" "slow-suites"
            "flaky-tests" "coverage" "mutation-testing" "signing";
        "docs/reference": "plan" "review" "base" "ci" "copies" "hooks" "hosts" "claims" "receipts"
            "coverage-reports" "probes" "test-runners" "runner" "formats" "limits";
        "docs/advanced": "workflows" "state" "drift" "traces" "certificate" "sources";
    };

    pub(super) fn title(&self) -> &'static str {
        self.text.lines().next().unwrap_or_default().trim_start_matches("# ")
    }
}
