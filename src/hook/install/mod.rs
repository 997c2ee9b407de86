//! Puts the hook into a host's project settings and the agent's instructions, or takes it out.

mod allow_rules;
mod files;
mod instructions;
mod settings;

use std::fs;
use std::path::{Path, PathBuf};
use std::time::Duration;

use serde::Serialize;

use super::Host;
use super::rules::{DEFAULT_BUDGET, budget};
use crate::error::{Code, Error, Problem, Result};
use crate::plan::Plan;
use crate::read;
use crate::workspace::Workspace;
use crate::workspace::write::{self, Access};
pub(crate) use allow_rules::AllowRules;
use settings::HookEntry;

const MAX_BYTES: u64 = 16 << 20;
/// What the host allows beyond the budget, for ending the proofs and answering.
const MARGIN: Duration = Duration::from_secs(60);
const BYTE_ORDER_MARK: &str = "\u{feff}";

#[derive(Debug, Serialize)]
pub(crate) struct SettingsChange {
    /// From the root.
    pub(crate) path: PathBuf,
    pub(crate) action: Action,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Action {
    Created,
    Updated,
    Removed,
    Unchanged,
}

#[derive(Debug, Default)]
pub(crate) struct Installation {
    pub(crate) files: Vec<SettingsChange>,
    pub(crate) allowed: AllowRules,
    pub(crate) warnings: Vec<Problem>,
}

pub(crate) fn install(
    workspace: &Workspace,
    host: Host,
    plan: Option<&Plan>,
) -> Result<Installation> {
    let timeout = plan.map_or(DEFAULT_BUDGET, budget).0 + MARGIN;
    let allowed = if host.profile().takes_allow_rules {
        AllowRules::of(plan)?
    } else {
        AllowRules::default()
    };
    let (_, entry) = placement(workspace, host)?;
    let add_hook =
        |file: &str, text: &str| settings::with_hook(file, text, entry, timeout, &allowed.rules);
    let add_lines = |file: &str, text: &str| instructions::with_host(file, text, host);
    let files = apply(workspace, host, Some((&add_hook, &add_lines)))?;

    let mut warnings = Vec::new();
    if workspace.root() != workspace.top_level() && !host.profile().reads_at_top {
        let folder = workspace.root_from_top().display();
        let message = format!(
            "the project is in {folder}, and a session that is started at the top of the repository runs no hook"
        );
        warnings.push(Problem::new(Code::HookInSubfolder, message));
    }
    Ok(Installation { files, allowed, warnings })
}

pub(crate) fn uninstall(workspace: &Workspace, host: Host) -> Result<Installation> {
    Ok(Installation { files: apply(workspace, host, None)?, ..Installation::default() })
}

/// The agent's instructions, unless the file that `host` reads in `root` has them.
pub(crate) fn missing_instructions(root: &Path, host: Host) -> Option<&'static str> {
    let text = read::text(&root.join(files::instructions(root, host).read), MAX_BYTES);
    if text.is_ok_and(|text| instructions::are_in(&text)) {
        None
    } else {
        Some(instructions::LINES)
    }
}

/// The folder whose settings get the hook, and the hook's entry there.
fn placement(workspace: &Workspace, host: Host) -> Result<(&Path, HookEntry<'_>)> {
    if workspace.root() == workspace.top_level() || !host.profile().reads_at_top {
        return Ok((workspace.root(), HookEntry { host, project: None }));
    }
    let unnameable = || refusal(host.profile().settings, "cannot name a folder that is not UTF-8");
    let project = workspace.root_from_top().to_str().ok_or_else(unnameable)?;
    Ok((workspace.top_level(), HookEntry { host, project: Some(project) }))
}

/// Gives a file's next text from its name and its present text.
type Rewrite<'a> = &'a dyn Fn(&str, &str) -> Result<String>;

/// Makes the `additions` to the settings and the instructions that the host reads, and takes the hook
/// out of every other file. All are drafted before any is written, so that a refusal changes nothing.
fn apply(
    workspace: &Workspace,
    host: Host,
    additions: Option<(Rewrite, Rewrite)>,
) -> Result<Vec<SettingsChange>> {
    let root = workspace.root();
    let (settings_folder, entry) = placement(workspace, host)?;
    let (add_hook, add_lines) = additions.unzip();
    let remove_hook: Rewrite = &|file, text| settings::without_hook(file, text, entry);
    let remove_unread_hook: Rewrite =
        &|file, text| settings::without_hook(file, text, HookEntry { host, project: None });
    let remove_lines: Rewrite = &|file, text| instructions::without_host(file, text, host);
    let (hooks, lines) = (files::settings(root, host), files::instructions(root, host));
    let mut drafts = vec![
        FileDraft::of(settings_folder, hooks.read, add_hook.unwrap_or(remove_hook))?,
        FileDraft::of(root, lines.read, add_lines.unwrap_or(remove_lines))?,
    ];
    for (candidates, remove) in [(hooks, remove_unread_hook), (lines, remove_lines)] {
        // A file that the host does not read is no reason to refuse.
        for other in candidates.all.iter().flat_map(|name| FileDraft::of(root, name, remove)) {
            if other.after != other.before && drafts.iter().all(|it| it.target != other.target) {
                drafts.push(other);
            }
        }
    }
    drafts.into_iter().map(|draft| draft.write(root)).collect()
}

/// A file's next content. Empty text stands for no file.
struct FileDraft<'a> {
    /// The root, or the top of the repository.
    folder: &'a Path,
    name: &'static str,
    /// Where links lead: CLAUDE.md is often a link to AGENTS.md.
    target: PathBuf,
    before: String,
    after: String,
}

impl<'a> FileDraft<'a> {
    fn of(folder: &'a Path, name: &'static str, rewrite: Rewrite) -> Result<Self> {
        let target = resolve(folder, name)?;
        let bytes = if target.exists() { read::bytes(&target, MAX_BYTES)? } else { Vec::new() };
        let before = String::from_utf8(bytes).map_err(|_| refusal(name, "is not UTF-8 text"))?;
        let after = match before.strip_prefix(BYTE_ORDER_MARK) {
            Some(text) => format!("{BYTE_ORDER_MARK}{}", rewrite(name, text)?),
            None => rewrite(name, &before)?,
        };
        Ok(Self { folder, name, target, before, after })
    }

    fn write(self, root: &Path) -> Result<SettingsChange> {
        let is_plain = self.target == self.folder.join(self.name);
        let action = match self.target.exists() {
            _ if self.after == self.before => Action::Unchanged,
            true if self.after.is_empty() && is_plain => Action::Removed,
            true => Action::Updated,
            false => Action::Created,
        };
        match action {
            Action::Unchanged => {}
            Action::Created | Action::Updated => {
                write::replace(&self.target, self.after.as_bytes(), Access::Everyone)?;
            }
            Action::Removed => {
                write::remove(&self.target)?;
                for folder in
                    self.target.ancestors().skip(1).take_while(|path| *path != self.folder)
                {
                    let _only_if_empty = fs::remove_dir(folder);
                }
            }
        }
        let up = root.ancestors().take_while(|folder| *folder != self.folder).map(|_| "..");
        Ok(SettingsChange { path: up.chain([self.name]).collect(), action })
    }
}

/// Where `name` really is. A commit can hold a link, and must not have proofgate write elsewhere.
fn resolve(root: &Path, name: &str) -> Result<PathBuf> {
    let mut path = root.to_owned();
    for part in Path::new(name) {
        path.push(part);
        if path.is_symlink() {
            let real = path.canonicalize().ok().filter(|real| real.starts_with(root));
            path = real.ok_or_else(|| refusal(name, "leads out of the project, or nowhere"))?;
        }
    }
    Ok(path)
}

fn refusal(file: &str, fault: &str) -> Error {
    let problem = Problem::new(Code::InvalidSettings, format!("{file} {fault}"));
    problem.hint("correct that; nothing was written").into()
}
