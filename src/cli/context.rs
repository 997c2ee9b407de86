//! The options that every command takes, and what they lead to.

use std::path::{Path, PathBuf};

use crate::error::{Code, Error, Problem, Result};
use crate::plan::Plan;
use crate::report::Console;
use crate::store::Store;
use crate::workspace::{Workspace, parallel};

#[derive(Debug, clap::Args)]
#[command(next_help_heading = "Global options")]
pub(super) struct Globals {
    /// Work as if started in DIR
    #[arg(short = 'C', global = true, value_name = "DIR")]
    directory: Option<PathBuf>,
    /// The plan [default: proofgate.toml or proofgate.json, here or above]
    #[arg(long, global = true, value_name = "FILE")]
    plan: Option<PathBuf>,
    /// Where logs, receipts and state are kept [default: .proofgate beside the plan]
    #[arg(
        long,
        global = true,
        value_name = "DIR",
        env = "PROOFGATE_STORE",
        hide_env_values = true
    )]
    store: Option<PathBuf>,
    /// Print one JSON object on standard output
    #[arg(long, global = true)]
    json: bool,
    /// Also show each step, what was cached, and where the receipt is
    #[arg(short, long, global = true)]
    verbose: bool,
}

pub(super) struct Context {
    pub(super) console: Console,
    globals: Globals,
}

impl Context {
    pub(super) fn new(command: &str, globals: Globals) -> Self {
        Self { console: Console::new(command, globals.json).verbose(globals.verbose), globals }
    }

    /// Applies `-C`. As in git, other relative paths then start from there.
    pub(super) fn enter(&self) -> Result<()> {
        let Some(path) = &self.globals.directory else { return Ok(()) };
        std::env::set_current_dir(path)
            .map_err(|source| Error::Unreadable { path: path.clone(), source })
    }

    /// The project that the working directory is in.
    pub(super) fn project(&self) -> Result<Project> {
        self.project_at(&working_directory()?)
    }

    /// The same with its plan, which is parsed while git answers.
    pub(super) fn project_and_plan(&self) -> Result<(Project, Result<Plan>)> {
        let (root, plan_path) = self.locate(&working_directory()?)?;
        let (plan, project) =
            parallel::both(|| load_plan(plan_path.as_deref()), || self.project_in(&root));
        Ok((Project { plan_path, ..project? }, plan))
    }

    /// The project that `directory`, an absolute path, is in.
    pub(super) fn project_at(&self, directory: &Path) -> Result<Project> {
        let (root, plan_path) = self.locate(directory)?;
        Ok(Project { plan_path, ..self.project_in(&root)? })
    }

    /// The root, and the plan's file.
    fn locate(&self, directory: &Path) -> Result<(PathBuf, Option<PathBuf>)> {
        let found = if self.globals.plan.is_some() { None } else { Plan::find(directory)? };
        let root = found.as_deref().and_then(Path::parent);
        let root = root.unwrap_or_else(|| Workspace::default_root(directory)).to_owned();
        Ok((root, self.globals.plan.clone().or(found)))
    }

    /// The project whose root is `root`, with no plan but the one that `--plan` names.
    pub(super) fn project_in(&self, root: &Path) -> Result<Project> {
        let mut workspace = Workspace::open(root)?;
        let store = self.store_of(workspace.root())?;
        workspace.leave_out(store.path());
        workspace.learn_nearest_secrets();
        Ok(Project { workspace, store, plan_path: self.globals.plan.clone() })
    }

    pub(super) fn store_of(&self, root: &Path) -> Result<Store> {
        Store::locate(root, self.globals.store.as_deref())
    }

    /// The store that `--store` names.
    pub(super) fn named_store(&self) -> Option<&Path> {
        self.globals.store.as_deref()
    }

    /// The plan that `--plan` names.
    pub(super) fn named_plan(&self) -> Option<&Path> {
        self.globals.plan.as_deref()
    }
}

/// The root, its store and its plan's file. Finding them writes nothing.
pub(super) struct Project {
    pub(super) workspace: Workspace,
    pub(super) store: Store,
    pub(super) plan_path: Option<PathBuf>,
}

impl Project {
    pub(super) fn plan(&self) -> Result<Plan> {
        load_plan(self.plan_path.as_deref())
    }
}

fn load_plan(path: Option<&Path>) -> Result<Plan> {
    let missing = || Problem::new(Code::NoPlan, "no proofgate.toml in this folder or above");
    Plan::load(path.ok_or_else(missing)?)
}

fn working_directory() -> Result<PathBuf> {
    std::env::current_dir().map_err(|source| Error::Unreadable { path: ".".into(), source })
}
