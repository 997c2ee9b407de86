//! `proofgate init`: a working plan for the stack that it finds, and a CI job to run it.

mod ci;
mod plan;
mod project;
mod stack;

use std::path::{Path, PathBuf};

pub(crate) use ci::{CiJob, InstallSource, JobOptions, Vendor};

use crate::error::{Code, Problem, Result};
use crate::plan::FILE_NAMES;
use crate::workspace::write::{self, Access};
use crate::workspace::{Git, Workspace};
use project::ProjectFolder;

/// What `init` wrote.
pub(crate) struct Setup {
    /// `None` if there was a plan already, and only a job was asked for.
    pub(crate) plan: Option<WrittenPlan>,
    pub(crate) job: Option<CiJob>,
    /// Why a run would find no base as things are.
    pub(crate) base_missing: Option<Problem>,
}

pub(crate) struct WrittenPlan {
    pub(crate) path: PathBuf,
    /// Each node's id and command.
    pub(crate) nodes: Vec<(String, String)>,
    /// The tests and checks that the project has, and that no node covers.
    pub(crate) left_out: Vec<String>,
    /// What a person must do before the first run.
    pub(crate) to_do: Vec<String>,
}

/// Sets up `directory`, or the top of its repository if it has no project of its own. Nothing is
/// written unless all of it can be.
pub(crate) fn init(directory: &Path, job: Option<&JobOptions>) -> Result<Setup> {
    let workspace = workspace_of(directory)?;
    let project = ProjectFolder::of(&workspace)?;
    let suites = stack::suites(&project);
    let left_out = stack::left_out(&project, &suites);
    let root = workspace.root();
    let existing = existing_plan(root);
    match (&existing, job) {
        (Some(plan), None) => return Err(already_exists(plan).into()),
        (None, _) if suites.is_empty() => {
            let mut message =
                format!("found no tests that it knows how to run in {}", root.display());
            if !left_out.is_empty() {
                message += &format!(", only {}", left_out.join("; "));
            }
            return Err(Problem::new(Code::UnknownStack, message).into());
        }
        _ => {}
    }

    let base_missing = workspace.base(None)?.err().filter(|_| existing.is_none());
    let top_level = workspace.git().map_or(root, Git::top_level);
    let shards = job.map_or(1, |options| options.shards);
    let mut job = match job {
        Some(options) => {
            let folder = root.strip_prefix(top_level).unwrap_or(Path::new("")).to_string_lossy();
            let site =
                ci::Site { top_level, folder: &folder, branch: &default_branch(&workspace)? };
            Some(ci::job(options, &site, &suites)?)
        }
        None => None,
    };
    let plan = match existing {
        Some(_) => None,
        None => {
            let job_files = job.iter().flat_map(CiJob::paths);
            let job_files: Vec<_> = job_files.filter_map(|it| it.strip_prefix(root).ok()).collect();
            let (path, text) =
                (root.join(FILE_NAMES[0]), plan::text(&suites, &left_out, &job_files));
            let text = if shards > 1 { ci::shards::with_split(&path, text) } else { text };
            write::create(&path, text.as_bytes(), Access::Everyone)?;
            let nodes = plan::nodes(&suites).into_iter().map(|it| (it.id, it.command.to_owned()));
            Some(WrittenPlan {
                path,
                nodes: nodes.collect(),
                left_out,
                to_do: to_do(&project, &suites),
            })
        }
    };
    if let Some(job) = &mut job {
        if shards > 1 {
            job.shards_advice = existing_plan(root).and_then(|it| ci::shards::advice(&it, shards));
        }
        write::create(&job.path, job.text.as_bytes(), Access::Everyone)?;
        for (path, text) in &job.companions {
            write::create(path, text.as_bytes(), Access::Everyone)?;
        }
    }
    Ok(Setup { plan, job, base_missing })
}

fn to_do(project: &ProjectFolder, suites: &[stack::DetectedSuite]) -> Vec<String> {
    let ignore = project.unignored.iter().map(|folder| {
        format!("add {folder}/ to .gitignore, or its files count as part of every change")
    });
    let install = suites.iter().filter_map(|suite| {
        Some(format!("install the dependencies: {}", suite.in_folder(suite.lacks.as_ref()?)))
    });
    stack::distinct(ignore.chain(install))
}

fn workspace_of(directory: &Path) -> Result<Workspace> {
    let is_project = existing_plan(directory).is_some() || stack::has_manifest(directory);
    Workspace::open(if is_project { directory } else { Workspace::default_root(directory) })
}

fn existing_plan(folder: &Path) -> Option<PathBuf> {
    FILE_NAMES.iter().map(|name| folder.join(name)).find(|path| path.symlink_metadata().is_ok())
}

fn default_branch(workspace: &Workspace) -> Result<String> {
    Ok(match workspace.base(None)? {
        Ok(base) => base.target.trim_start_matches("origin/").to_owned(),
        Err(_) => workspace.git().map(Git::branch).transpose()?.flatten().unwrap_or("main".into()),
    })
}

fn already_exists(path: &Path) -> Problem {
    Problem::new(Code::AlreadyExists, format!("{} already exists", path.display()))
}
