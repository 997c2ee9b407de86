//! Turns a job into one bounded process, and records what that did.

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use jiff::Timestamp;

use super::barrier::Barrier;
use super::copy::BYTECODE_FOLDER;
use super::python::{self, Uv};
use super::{
    BYTECODE_VARIABLE, Bytecode, CoverageOutput, Job, JobKind, Lab, LabSetup, Log, Quarantine,
    Refusal, Trial, toolchains,
};
use crate::error::{Error, Result};
use crate::process::{Enclosure, Environment, Runner, Spec};
use crate::results::Reader;
use crate::store::OutputLog;
use crate::syntax::shell;
use crate::workspace::TempFolder;

/// The copy in which a job runs.
#[derive(Clone, Copy)]
pub(super) struct Site<'a> {
    pub(super) top_level: &'a Path,
    /// Holds the copy, and what its tools keep.
    pub(super) folder: &'a Path,
    pub(super) temp: &'a Path,
    pub(super) barrier: &'a Barrier,
    pub(super) uv: Uv,
}

impl Lab<'_> {
    /// Without a `site`, it runs on the user's own files.
    pub(super) fn run(
        &self,
        job: Job<'_>,
        site: Option<&Site<'_>>,
        runner: &mut Runner,
    ) -> Result<Trial> {
        let (node, workspace) = (job.node, self.setup.workspace);
        let top_level = site.map_or(workspace.top_level(), |site| site.top_level);
        let mut cwd = top_level.join(workspace.root_from_top());
        if job.kind != JobKind::Setup {
            cwd.push(node.cwd.as_str());
        }
        let cwd: PathBuf = cwd.components().collect();

        // A folder of its own, so that no earlier report can be taken for this one.
        let needs_a_folder = job.kind == JobKind::Tests || site.is_some();
        let own_folder = needs_a_folder.then(TempFolder::new).transpose()?;
        let folder = own_folder.as_ref().unwrap_or(&self.temp).path();
        let report = folder.join("report.xml");
        // Plain jobs share a folder.
        let coverage = folder.join(format!("coverage.{}.{}.out", node.id, job.name));
        let mut argv = node.shell.argv(job.command).map(OsString::from).collect();
        let mut env =
            site.map_or_else(|| self.root_variables(job), |it| self.copy_variables(job, it, &cwd));
        let confined =
            site.map(|site| self.limits.apply(job, site, folder, &mut env)).transpose()?.flatten();
        if let Some((confiner, confinement)) = &confined {
            argv = confiner.wrap(confinement, argv, folder).map_err(Error::io("write", folder))?;
        }
        job.test_files.iter().for_each(|files| env.set("PROOFGATE_TESTS", files));
        env.set("PWD", &cwd);
        env.set("PROOFGATE_REPORT", &report);
        env.set("PROOFGATE_COVERAGE", &coverage);
        let spec = Spec {
            argv,
            cwd,
            env,
            stdin: None,
            split_streams: false,
            timeout: self.time_limit(job),
            output_limit: node.output_limit,
        };

        let mut trial = self.observe(job, site, &spec, &report, runner)?;
        if let Some((_, confinement)) = &confined {
            let is_control = job.quarantine.is_some_and(|quarantine| quarantine.is_control);
            let refusals = Refusal::all_in(
                &trial.log,
                confinement,
                [&spec.cwd, workspace.checkout()],
                is_control,
            );
            trial.refusal = self.limits.blame(job, refusals, trial.has_failed());
        }
        Ok(Trial { coverage: CoverageOutput::at(coverage, own_folder), ..trial })
    }

    fn copy_variables(&self, job: Job<'_>, site: &Site<'_>, cwd: &Path) -> Environment {
        let (mut env, checkout) = (job.node.env.environment(), self.setup.workspace.checkout());
        redirect(&mut env, checkout, site.top_level);
        let node_folder =
            site.top_level.join(self.setup.workspace.root_from_top()).join(job.node.cwd.as_str());
        toolchains::keep_builds_apart(&mut env, site.top_level, &node_folder);
        site.uv.apply(&mut env, site.top_level, &node_folder);
        if !cwd.join(".venv").exists()
            && let Ok(below) = cwd.strip_prefix(site.top_level)
        {
            let project: PathBuf = checkout.join(below).components().collect();
            python::lend_poetrys_environment(&mut env, &project);
        }
        if site.barrier.overlays().is_empty() {
            python::outrank_editable_installs(&mut env, checkout, site.top_level);
        }
        // Where the head uses the bytecode that its dependencies came with, so does the copy.
        let prefix = self.heads_bytecode().map(|_| site.folder.join(BYTECODE_FOLDER));
        env.set(BYTECODE_VARIABLE, prefix.unwrap_or_default());
        env
    }

    fn bytecode(&self) -> &Bytecode {
        let LabSetup { workspace, scan, store, trusts_store, .. } = self.setup;
        self.bytecode
            .get_or_init(|| Bytecode::choose(workspace, scan, trusts_store.then_some(store)))
    }

    /// The folder in which Python keeps what it compiles for the workspace's own files.
    pub(super) fn heads_bytecode(&self) -> Option<PathBuf> {
        match self.setup.workspace.original() {
            Some(original) => Some(original.copy_folder.join(BYTECODE_FOLDER)),
            None => self.bytecode().folder(self.temp.path()),
        }
    }

    fn root_variables(&self, job: Job<'_>) -> Environment {
        let mut env = job.node.env.environment();
        let bytecode = match self.bytecode() {
            _ if job.node.env.set.contains_key(BYTECODE_VARIABLE) => return env,
            // An isolated command cannot see the store.
            Bytecode::Kept(_) if job.is_isolated() => &Bytecode::Fresh,
            chosen => chosen,
        };
        bytecode.apply(&mut env, self.temp.path());
        env
    }

    fn time_limit(&self, job: Job<'_>) -> Duration {
        let left = self.setup.deadline.map(|end| end.saturating_duration_since(Instant::now()));
        let limits = [left, job.time_limit, job.quarantine.map(Quarantine::time_limit)];
        limits.into_iter().flatten().fold(job.node.timeout.0, Duration::min)
    }

    fn log_path(&self, job: Job<'_>, site: Option<&Site<'_>>) -> PathBuf {
        match site.zip(job.quarantine) {
            Some((site, quarantine)) if !quarantine.is_control => {
                site.folder.join(format!("{}.log", job.name))
            }
            _ => self.logs.next(job.node.id.as_str(), job.name),
        }
    }

    fn observe(
        &self,
        job: Job<'_>,
        site: Option<&Site<'_>>,
        spec: &Spec,
        report: &Path,
        runner: &mut Runner,
    ) -> Result<Trial> {
        let enclosure = Enclosure {
            overlays: site.map_or(&[], |site| site.barrier.overlays()),
            isolation: job.is_isolated().then_some(&self.isolation),
        };
        // The log is made while the command starts, which then does not wait for the disk.
        let new_log = || {
            self.setup.store.restore(&self.logs)?;
            OutputLog::create(&self.log_path(job, site), &self.secrets)
        };
        let mut log = None;
        let mut reader = (job.kind == JobKind::Tests).then(|| {
            let steps = shell::analyze(job.command).steps;
            Reader::new(&spec.cwd).of_commands(steps.iter().filter_map(shell::Step::test_command))
        });
        let started_at = Timestamp::now();
        let mut sink = |_, bytes: &[u8]| {
            log.get_or_insert_with(new_log).iter_mut().for_each(|log| log.write(bytes));
            reader.iter_mut().for_each(|reader| reader.feed(bytes));
        };
        let finished = enclosure.run(spec, runner, &mut sink)?;
        let (output, file) = log.unwrap_or_else(new_log)?.finish()?;
        Ok(Trial {
            command: self.secrets.mask(job.command),
            results: reader.map(|reader| reader.finish(Some(report), finished.ending.is_success())),
            coverage: None,
            ending: finished.ending,
            output,
            log: Log::of(file),
            started_at,
            duration: finished.duration,
            swept: finished.swept,
            refusal: None,
        })
    }
}

/// Points the variables that name files of `original` at its `copy`, wherever the copy has them.
fn redirect(env: &mut Environment, original: &Path, copy: &Path) {
    let counterpart = |path: &Path| -> Option<PathBuf> {
        Some(copy.join(path.strip_prefix(original).ok()?).components().collect())
    };
    let redirect_part = |part: PathBuf| counterpart(&part).filter(|it| it.exists()).unwrap_or(part);
    let redirected: Vec<_> = env
        .iter()
        .filter_map(|(name, value)| {
            let parts = std::env::split_paths(value).map(redirect_part);
            Some((name.to_owned(), std::env::join_paths(parts).ok()?))
        })
        .collect();
    redirected.into_iter().for_each(|(name, value)| env.set(name, value));
}
