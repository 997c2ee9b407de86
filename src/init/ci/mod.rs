//! The CI job that runs the plan against the base.

mod github;
mod gitlab;
mod review;
pub(super) mod shards;
mod source;
mod tools;
mod versions;

use std::path::{Path, PathBuf};

use super::already_exists;
use super::stack::{DetectedSuite, distinct, shell_word};
use crate::error::{Code, Problem, Result};
use crate::read;
pub(crate) use source::InstallSource;

/// Leaves in `$accept` the digests of the `proofgate:DIGEST` labels in `$LABELS`.
const READ_LABELS: &str = r#"accept=$(printf '%s\n' "${LABELS:-}" | tr , '\n' | sed -n 's/^proofgate:\([0-9a-f]\{32,64\}\)$/\1/p' | paste -sd, -)"#;

#[derive(Debug, Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
pub(crate) enum Vendor {
    Github,
    Gitlab,
}

pub(crate) struct JobOptions {
    pub(crate) vendor: Vendor,
    /// One job does everything if this is 1.
    pub(crate) shards: u8,
    pub(crate) source: Option<InstallSource>,
}

/// Where the job goes.
pub(super) struct Site<'a> {
    pub(super) top_level: &'a Path,
    /// The plan's folder below the top level; empty for the top level itself.
    pub(super) folder: &'a str,
    pub(super) branch: &'a str,
}

pub(crate) struct CiJob {
    pub(crate) path: PathBuf,
    pub(super) text: String,
    /// Further files that the job needs, with their text.
    pub(super) companions: Vec<(PathBuf, String)>,
    /// The lines that keep a change from editing the job unreviewed.
    pub(crate) codeowners: Vec<String>,
    /// What to add to the pipeline that was there already.
    pub(crate) include: Option<String>,
    /// What the job needs besides, or the pipeline that was there already for its own jobs to gate a merge.
    pub(crate) advice: Vec<&'static str>,
    /// The step that does the same within a job that the project has already.
    pub(crate) step: Option<String>,
    /// Whether the job waits for the variable `PROOFGATE_SOURCE`.
    pub(crate) needs_source: bool,
    /// What the plan needs for each shard to have work.
    pub(crate) shards_advice: Option<String>,
}

impl CiJob {
    pub(crate) fn paths(&self) -> impl Iterator<Item = &PathBuf> {
        [&self.path].into_iter().chain(self.companions.iter().map(|(path, _)| path))
    }
}

pub(super) fn job(options: &JobOptions, site: &Site, suites: &[DetectedSuite]) -> Result<CiJob> {
    site.refuse_live_text(suites)?;
    let pipeline = site.text(gitlab::MAIN_FILE);
    let pipeline_is_taken = site.top_level.join(gitlab::MAIN_FILE).symlink_metadata().is_ok()
        && !pipeline.contains("proofgate run");
    let (file, text, owned) = match options.vendor {
        Vendor::Github => {
            (github::FILE, github::workflow(options, site, suites), &["/.github/"][..])
        }
        Vendor::Gitlab => (
            if pipeline_is_taken { gitlab::OWN_FILE } else { gitlab::MAIN_FILE },
            gitlab::pipeline(options, site, suites, &pipeline),
            &["/.gitlab-ci.yml", "/.gitlab/"][..],
        ),
    };
    let path = site.top_level.join(file);
    if path.symlink_metadata().is_ok() {
        return Err(already_exists(&path).into());
    }
    let mut companions = Vec::new();
    for (file, text) in if file == github::FILE { github::companions() } else { Vec::new() } {
        let path = site.top_level.join(file);
        if path.symlink_metadata().is_err() {
            companions.push((path, text));
        } else if site.text(file) != text {
            return Err(already_exists(&path).into());
        }
    }
    let mut advice = if file == gitlab::OWN_FILE { gitlab::advice(&pipeline) } else { Vec::new() };
    if options.vendor == Vendor::Gitlab && suites.iter().any(|it| it.stack != suites[0].stack) {
        advice.push("give the job an image with every suite's tools: it has only the first one's");
    }
    if options.vendor == Vendor::Gitlab {
        advice.push("for approvals to count, set the masked CI variable PROOFGATE_READ_TOKEN to a token with `read_api`");
    }
    Ok(CiJob {
        text,
        companions,
        codeowners: owned.iter().map(|path| format!("{path} @OWNER")).collect(),
        include: (file == gitlab::OWN_FILE).then(|| format!("include: [{{ local: {file} }}]")),
        advice,
        step: (file == github::FILE && path.parent().is_some_and(Path::exists))
            .then(|| github::step(site)),
        needs_source: options.source.is_none(),
        shards_advice: None,
        path,
    })
}

impl Site<'_> {
    /// A file at the top level. Empty if it cannot be read.
    fn text(&self, file: &str) -> String {
        read::text(&self.top_level.join(file), 1 << 20).unwrap_or_default()
    }

    fn has_submodules(&self) -> bool {
        self.top_level.join(".gitmodules").exists()
    }

    /// Where runs store their tests' results, from the top level.
    fn results_folder(&self) -> String {
        Path::new(self.folder).join(".proofgate/results").to_string_lossy().into_owned()
    }

    /// GitHub evaluates `${{ }}` before any shell sees the quotes, and YAML cannot hold every character.
    fn refuse_live_text(&self, suites: &[DetectedSuite]) -> Result<()> {
        let folders =
            suites.iter().map(|suite| suite.folder.clone()).chain([self.folder.to_owned()]);
        let is_live = |text: &String| text.contains("${{") || text.contains(char::is_control);
        let Some(text) = folders.chain(self.install(suites)).find(is_live) else { return Ok(()) };
        let message = format!("{text:?} would not stay plain text in a CI job");
        Err(Problem::new(Code::Usage, message).hint("rename it, or write the job yourself").into())
    }

    /// The start of a proofgate command.
    fn proofgate(&self) -> String {
        match self.folder {
            "" => "proofgate".to_owned(),
            folder => format!("proofgate -C {}", shell_word(folder)),
        }
    }

    /// The commands that install the project's dependencies.
    fn install(&self, suites: &[DetectedSuite]) -> Vec<String> {
        let commands = suites
            .iter()
            .flat_map(|suite| suite.install.iter().map(|command| suite.in_folder(command)));
        distinct(commands.map(|command| match self.folder {
            "" => command,
            folder => format!("(cd {} && {command})", shell_word(folder)),
        }))
    }
}

/// `lines` as the content of a YAML block, `width` spaces in.
fn block(lines: &str, width: usize) -> String {
    lines.lines().map(|line| format!("{:width$}{line}\n", "")).collect()
}

/// A JSON string is a YAML string.
fn quoted(text: &str) -> String {
    serde_json::Value::from(text).to_string()
}
