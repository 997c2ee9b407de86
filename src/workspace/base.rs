//! The commit that a change is measured against.

use std::path::Path;

use serde::{Deserialize, Serialize};

use super::{Commit, Git, Workspace};
use crate::error::{Code, Problem, Result};
use crate::read;

const USUAL_DEFAULT_BRANCHES: [&str; 4] = ["main", "master", "trunk", "develop"];

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Base {
    /// What the change will merge into, as it was named.
    pub(crate) target: String,
    /// The target's tip, which has the say on keys and waivers.
    pub(crate) tip: Commit,
    /// The merge base of HEAD and the target.
    pub(crate) commit: Commit,
}

impl Base {
    /// The target that stands for the CI event's, else the default branch.
    pub(crate) const AUTO: &str = "auto";
}

#[derive(Clone, Copy)]
enum NamedBy {
    /// `--base` or the plan, which may name any revision.
    Person,
    /// A CI event, which names a remote branch or a commit id.
    Event,
}

impl Workspace {
    /// The base for `target`. `None` or `auto` is the CI event's target, else the default branch.
    ///
    /// The inner error is `base_missing`, with the remedy; whether that matters is the caller's to say.
    pub(crate) fn base(&self, target: Option<&str>) -> Result<Result<Base, Problem>> {
        let Some(git) = self.git() else {
            let hint = "install git and work in a repository; a base is a commit";
            return Ok(Err(
                Problem::new(Code::BaseMissing, "there is no base without git").hint(hint)
            ));
        };
        let Some(head) = git.head() else {
            return Ok(Err(Problem::new(Code::BaseMissing, "there is no commit yet")
                .hint("make a first commit")));
        };
        let named = match target.filter(|target| *target != Base::AUTO) {
            Some(target) => Some((target.to_owned(), NamedBy::Person)),
            None => match event_target() {
                Ok(target) => target.map(|target| (target, NamedBy::Event)),
                Err(unreadable) => return Ok(Err(unreadable)),
            },
        };
        let (target, tip) = match named {
            Some((target, named_by)) => match git.resolve_target(&target, named_by)? {
                Some(tip) => (target, tip),
                None => {
                    return git
                        .missing(format!("`{target}` names no commit in this clone"), Some(&target))
                        .map(Err);
                }
            },
            None => match git.default_branch()? {
                Some(found) => found,
                None => {
                    return git
                        .missing("cannot tell which branch is the default".to_owned(), None)
                        .map(Err);
                }
            },
        };
        match git.merge_base(head, &tip)? {
            Some(commit) => Ok(Ok(Base { target, tip, commit })),
            None => git
                .missing(
                    format!("HEAD and `{target}` share no commit in this clone"),
                    Some(&target),
                )
                .map(Err),
        }
    }
}

impl Git {
    /// Whether nothing was ever committed. On a new orphan branch, other branches still have commits.
    pub(crate) fn has_no_commits(&self) -> Result<bool> {
        Ok(self.head().is_none()
            && self.refs(&["refs/heads", "refs/remotes", "refs/tags"])?.is_empty())
    }

    /// The commit that a person means by `name`. No tag can stand in for a branch.
    pub(crate) fn resolve_named(&self, name: &str) -> Result<Option<Commit>> {
        self.resolve_target(name, NamedBy::Person)
    }

    /// Git would take a tag or a local branch named `origin/main` for the remote branch, so whoever
    /// can push a tag could choose the base. The refs are therefore looked up by their full names.
    fn resolve_target(&self, target: &str, named_by: NamedBy) -> Result<Option<Commit>> {
        let (name, suffix) = target.split_at(target.find(['~', '^']).unwrap_or(target.len()));
        if is_beyond_shadowing(name) {
            return self.resolve(target);
        }
        let (candidates, may_be_any_revision) = match named_by {
            NamedBy::Event => (vec![format!("refs/remotes/{name}")], false),
            NamedBy::Person if name.starts_with("refs/") => (vec![name.to_owned()], false),
            NamedBy::Person => (branches_called(name), true),
        };
        match self.first_ref(&candidates)? {
            Some(found) => self.resolve(&format!("{}{suffix}", found.commit)),
            None if may_be_any_revision => self.resolve(target),
            None => Ok(None),
        }
    }

    fn default_branch(&self) -> Result<Option<(String, Commit)>> {
        let remote = ["HEAD"]
            .iter()
            .chain(&USUAL_DEFAULT_BRANCHES)
            .map(|name| format!("refs/remotes/origin/{name}"));
        let local = USUAL_DEFAULT_BRANCHES.iter().map(|name| format!("refs/heads/{name}"));
        let candidates: Vec<String> = remote.chain(local).collect();
        let chosen = match self.first_ref(&candidates)? {
            Some(chosen) => Some(chosen),
            // A repository with one branch and no remote has no other candidate.
            None => <[Ref; 1]>::try_from(self.refs(&["refs/heads", "refs/remotes"])?)
                .ok()
                .map(|[only]| only),
        };
        Ok(chosen.map(|chosen| {
            let name = chosen.points_to.unwrap_or(chosen.name);
            (name.splitn(3, '/').last().unwrap_or_default().to_owned(), chosen.commit)
        }))
    }

    /// The first of the full ref `names` that exists.
    fn first_ref(&self, names: &[String]) -> Result<Option<Ref>> {
        let found = self.refs(names)?;
        Ok(names.iter().find_map(|name| found.iter().find(|found| found.name == *name)).cloned())
    }

    fn refs(&self, patterns: &[impl AsRef<str>]) -> Result<Vec<Ref>> {
        let arguments = ["for-each-ref", "--format=%(objectname) %(refname) %(symref)"];
        let listed = self.run(arguments.into_iter().chain(patterns.iter().map(AsRef::as_ref)))?;
        let parse = |line: &str| {
            let mut fields = line.split_whitespace().map(str::to_owned);
            Some(Ref {
                commit: fields.next()?.try_into().ok()?,
                name: fields.next()?,
                points_to: fields.next(),
            })
        };
        Ok(String::from_utf8_lossy(&listed).lines().filter_map(parse).collect())
    }

    fn missing(&self, message: String, target: Option<&str>) -> Result<Problem> {
        let problem = Problem::new(Code::BaseMissing, message);
        let fetch = "origin '+refs/heads/*:refs/remotes/origin/*'";
        Ok(if self.ask(["rev-parse", "--is-shallow-repository"])?.as_deref() == Some("true") {
            problem.hint(format!(
                "this clone is shallow: run `git fetch --unshallow {fetch}`, or set `fetch-depth: 0` (GitHub) or `GIT_DEPTH: 0` (GitLab)"
            ))
        } else if target.is_some() {
            problem.hint(format!("check the name, or run `git fetch {fetch}`"))
        } else {
            problem
        })
    }
}

#[derive(Clone)]
struct Ref {
    commit: Commit,
    name: String,
    points_to: Option<String>,
}

/// Whether git reads `name` without looking among the tags: HEAD, a whole commit id, `main@{1}`.
fn is_beyond_shadowing(name: &str) -> bool {
    matches!(name, "HEAD" | "@") || name.contains("@{") || Commit::try_from(name.to_owned()).is_ok()
}

/// The branches that `name` can mean, the likeliest first.
fn branches_called(name: &str) -> Vec<String> {
    vec![
        format!("refs/remotes/{name}"),
        format!("refs/heads/{name}"),
        format!("refs/remotes/{name}/HEAD"),
        // A CI clone has `origin/main` and no `main`.
        format!("refs/remotes/origin/{name}"),
    ]
}

fn variable(name: &str) -> Option<String> {
    std::env::var(name).ok().filter(|value| !value.is_empty())
}

/// What the CI event says that this commit is going into, or came after.
fn event_target() -> Result<Option<String>, Problem> {
    let branch =
        variable("GITHUB_BASE_REF").or_else(|| variable("CI_MERGE_REQUEST_TARGET_BRANCH_NAME"));
    if let Some(branch) = branch {
        return Ok(Some(format!("origin/{branch}")));
    }
    Ok(github_event()?.as_ref().and_then(github_event_target).or_else(gitlab_push_target))
}

/// An event that cannot be read is not guessed at: after a push, the default branch is HEAD itself.
fn github_event() -> Result<Option<serde_json::Value>, Problem> {
    const MAX_BYTES: u64 = 32 << 20;
    // A container may get the variable without the file.
    let path = variable("GITHUB_EVENT_PATH").filter(|path| Path::new(path).exists());
    let Some(path) = path else { return Ok(None) };
    let unreadable = |cause: &dyn std::error::Error| {
        Problem::new(Code::BaseMissing, format!("the CI event cannot be read: {cause}"))
            .hint("name the target with `--base REV`")
    };
    let text = read::text(Path::new(&path), MAX_BYTES).map_err(|error| unreadable(&error))?;
    serde_json::from_str(&text).map_err(|error| unreadable(&error))
}

fn github_event_target(event: &serde_json::Value) -> Option<String> {
    if let Some(queued_behind) = event["merge_group"]["base_sha"].as_str() {
        return Some(queued_behind.to_owned());
    }
    let default_branch = event["repository"]["default_branch"].as_str()?;
    let is_default = event["ref"].as_str()?.strip_prefix("refs/heads/") == Some(default_branch);
    let before = event["before"].as_str().filter(|_| event["forced"] != true);
    push_target(default_branch, is_default, before)
}

fn gitlab_push_target() -> Option<String> {
    let default_branch = variable("CI_DEFAULT_BRANCH")?;
    let is_default = variable("CI_COMMIT_BRANCH").as_ref() == Some(&default_branch);
    push_target(&default_branch, is_default, variable("CI_COMMIT_BEFORE_SHA").as_deref())
}

/// A push to the default branch is measured against what was there before; any other, against that branch.
fn push_target(default_branch: &str, is_default: bool, before: Option<&str>) -> Option<String> {
    match before.filter(|before| before.bytes().any(|digit| digit != b'0')) {
        Some(before) if is_default => Some(before.to_owned()),
        _ if is_default => None,
        _ => Some(format!("origin/{default_branch}")),
    }
}

pub(crate) fn is_hosted_ci() -> bool {
    variable("GITHUB_ACTIONS").or_else(|| variable("GITLAB_CI")).is_some()
}

/// Whether CI runs for a merge queue or a push, where the change has already been reviewed.
pub(crate) fn is_reviewed_event() -> bool {
    matches!(variable("GITHUB_EVENT_NAME").as_deref(), Some("merge_group" | "push"))
        || variable("CI_PIPELINE_SOURCE").as_deref() == Some("push")
        || variable("CI_MERGE_REQUEST_EVENT_TYPE").as_deref() == Some("merge_train")
}
