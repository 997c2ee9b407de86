//! What projects usually do: where they keep which files, and how their test runners are set up.

mod role;
mod runners;

pub(crate) use role::{Role, installed_folder, is_documentation};
pub(crate) use runners::{
    AVA, BUN, CARGO_TEST, DENO, DOTNET_TEST, GO_TEST, JEST, KnownRunner, MOCHA, NEXTEST, NODE_TEST,
    PLAYWRIGHT, PYTEST, RSPEC, RUNNERS, SettingsFile, UNITTEST, UVU, VITEST,
};
