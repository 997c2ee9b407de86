//! Each stack's tools on a CI machine, in the version that the project names.

use std::collections::BTreeMap;
use std::path::Path;

use super::{Site, quoted, versions};
use crate::init::stack::{DetectedSuite, Stack};

pub(super) const RUST_IMAGE: &str = "rust:bookworm";
/// It has git, curl and a C compiler.
pub(super) const PLAIN_IMAGE: &str = "buildpack-deps:bookworm";

struct CiTool {
    /// GitHub's action, the input that takes a version, and the one that takes a file.
    action: Option<(&'static str, &'static str, &'static str)>,
    /// Further inputs of the action.
    inputs: &'static str,
    /// The files that may name the version, and that the action can read.
    version_files: &'static [&'static str],
    /// For a project that names none: the action's version, and the image's tag.
    usual: (&'static str, &'static str),
    /// The image, less its tag.
    image: &'static str,
}

#[rustfmt::skip]
fn tool(stack: Stack) -> CiTool {
    let preinstalled = |image, tag| CiTool { action: None, inputs: "", version_files: &[], usual: ("", tag), image };
    match stack {
        // rustup obeys rust-toolchain.toml by itself.
        Stack::Rust => preinstalled("rust:", "bookworm"),
        Stack::Cmake => preinstalled("buildpack-deps:", "bookworm"),
        Stack::Php => preinstalled("composer:", "2"),
        Stack::Python => CiTool {
            action: Some(("actions/setup-python@v6", "python-version", "python-version-file")),
            version_files: &[".python-version", ".tool-versions", "pyproject.toml"],
            usual: ("3.x", "3"), image: "python:", inputs: "",
        },
        Stack::Node => CiTool {
            action: Some(("actions/setup-node@v6", "node-version", "node-version-file")),
            version_files: &[".nvmrc", ".node-version", ".tool-versions", "package.json"],
            // The action's cache fails without a lock file.
            usual: ("lts/*", "lts"), image: "node:", inputs: "package-manager-cache: false",
        },
        Stack::Go => CiTool {
            action: Some(("actions/setup-go@v6", "go-version", "go-version-file")),
            version_files: &["go.work", "go.mod"],
            usual: ("stable", "1"), image: "golang:", inputs: "",
        },
        Stack::Java => CiTool {
            action: Some(("actions/setup-java@v5", "java-version", "java-version-file")),
            version_files: &[".java-version", ".tool-versions"],
            usual: ("21", "21"), image: "maven:3-eclipse-temurin-", inputs: "distribution: temurin",
        },
        Stack::Dotnet => CiTool {
            action: Some(("actions/setup-dotnet@v5", "dotnet-version", "global-json-file")),
            version_files: &["global.json"],
            usual: ("10.0.x", "10.0"), image: "mcr.microsoft.com/dotnet/sdk:", inputs: "",
        },
        Stack::Ruby => CiTool {
            action: Some(("ruby/setup-ruby@v1", "ruby-version", "ruby-version")),
            version_files: &[".ruby-version", ".tool-versions"],
            usual: ("ruby", "3"), image: "ruby:", inputs: "",
        },
        Stack::Bun => CiTool {
            action: Some(("oven-sh/setup-bun@v2", "bun-version", "bun-version-file")),
            version_files: &[".bun-version", ".tool-versions"],
            usual: ("latest", "1"), image: "oven/bun:", inputs: "",
        },
        Stack::Deno => CiTool {
            action: Some(("denoland/setup-deno@v2", "deno-version", "deno-version-file")),
            version_files: &[".dvmrc", ".tool-versions"],
            usual: ("v2.x", "latest"), image: "denoland/deno:", inputs: "",
        },
    }
}

impl CiTool {
    /// The nearest file that names a version, from the top level, and that version.
    fn version_file(&self, site: &Site, suite: &DetectedSuite) -> Option<(String, String)> {
        let folder = Path::new(site.folder).join(&suite.folder);
        self.version_files.iter().find_map(|name| {
            folder.ancestors().find_map(|folder| {
                let file = folder.join(name).to_string_lossy().into_owned();
                let version = versions::named(suite.stack, name, &site.text(&file))?;
                Some((file, version))
            })
        })
    }
}

/// The steps that set up each stack's tools.
pub(super) fn github_steps(site: &Site, suites: &[DetectedSuite]) -> String {
    let first_of_each: BTreeMap<_, _> = suites.iter().rev().map(|it| (it.stack, it)).collect();
    let step = |(stack, suite)| {
        let tool = tool(stack);
        let (action, version_input, file_input) = tool.action?;
        let version = match tool.version_file(site, suite) {
            // Ruby's action looks for its file only in the working directory.
            Some((_, version)) if file_input == version_input => {
                format!("{version_input}: {}", quoted(&version))
            }
            Some((file, _)) => format!("{file_input}: {}", quoted(&file)),
            None => format!("{version_input}: {}", quoted(tool.usual.0)),
        };
        let inputs = super::block(&format!("{version}\n{}", tool.inputs), 4);
        Some(format!("- uses: {action}\n  with:\n{inputs}"))
    };
    first_of_each.into_iter().filter_map(step).collect()
}

/// What a job must run first in the image for `suite`. Bun's and Deno's are a bare Debian.
pub(super) fn completes_image(suite: &DetectedSuite) -> Option<&'static str> {
    matches!(suite.stack, Stack::Bun | Stack::Deno).then_some(
        "command -v git || { apt-get update && apt-get install -y ca-certificates curl git; }",
    )
}

/// The container image for `suite`.
pub(super) fn image(site: &Site, suite: &DetectedSuite) -> String {
    let tool = tool(suite.stack);
    let named = tool.version_file(site, suite);
    let tag = named.and_then(|(_, version)| versions::tag(suite.stack, &version));
    format!("{}{}", tool.image, tag.as_deref().unwrap_or(tool.usual.1))
}
