//! Turns a job into one bounded process, and records what that did.

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use jiff::Timestamp;

use super::{
    BYTECODE_VARIABLE, Bytecode, Job, JobKind, Lab, Log, Quarantine, Scratch, Trial, past, scratch,
    toolchains,
};
use crate::error::Result;
use crate::process::{Enclosure, Environment, Overlay, Runner, Spec};
use crate::results::Reader;
use crate::store::OutputLog;
use crate::syntax::shell;
use crate::workspace::TempFolder;

/// Where a job runs.
#[derive(Clone, Copy)]
pub(super) enum RunPlace<'a> {
    Root,
    Copy { scratch: &'a Scratch, overlays: &'a [Overlay] },
}

impl Lab<'_> {
    pub(super) fn run(
        &self,
        job: Job<'_>,
        place: RunPlace<'_>,
        runner: &mut Runner,
    ) -> Result<Trial> {
        let (node, workspace) = (job.node, self.setup.workspace);
        let (root, top_level, overlays, mut env) = match place {
            RunPlace::Root => {
                (workspace.root(), workspace.top_level(), &[][..], self.root_variables(job))
            }
            RunPlace::Copy { scratch, overlays } => {
                (scratch.root(), &*scratch.top_level, overlays, copy_variables(job, scratch)?)
            }
        };
        let cwd: PathBuf = match job.kind {
            JobKind::Setup => root.to_owned(),
            JobKind::Tests | JobKind::Plain => root.join(node.cwd.as_str()).components().collect(),
        };
        let covers = match workspace.original() {
            Some(original) => past::keep_from(original, top_level, &cwd, overlays, &mut env)?,
            None => None,
        };
        let enclosure = Enclosure {
            overlays: covers.as_ref().map_or(overlays, |covers| &covers.mounts),
            isolation: job.is_isolated().then_some(&self.isolation),
        };

        // A folder of its own, so that no earlier report can be taken for this one.
        let own_folder = (job.kind == JobKind::Tests).then(TempFolder::new).transpose()?;
        let report = own_folder.as_ref().unwrap_or(&self.temp).path().join("report.xml");
        job.test_files.iter().for_each(|files| env.set("PROOFGATE_TESTS", files));
        env.set("PWD", &cwd);
        env.set("PROOFGATE_REPORT", &report);
        let spec = Spec {
            argv: node.shell.argv(job.command).map(OsString::from).collect(),
            cwd,
            env,
            stdin: None,
            split_streams: false,
            timeout: self.time_limit(job),
            output_limit: node.output_limit,
        };
        self.observe(job, place, &spec, &report, enclosure, runner)
    }

    fn root_variables(&self, job: Job<'_>) -> Environment {
        let mut env = job.node.env.environment();
        let bytecode = match &self.bytecode {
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

    fn log_path(&self, job: Job<'_>, place: RunPlace<'_>) -> PathBuf {
        match (place, job.quarantine) {
            (RunPlace::Copy { scratch, .. }, Some(quarantine)) if !quarantine.keeps_log => {
                scratch.folder.path().join(format!("{}.log", job.name))
            }
            _ => self.logs.next(job.node.id.as_str(), job.name),
        }
    }

    fn observe(
        &self,
        job: Job<'_>,
        place: RunPlace<'_>,
        spec: &Spec,
        report: &Path,
        enclosure: Enclosure<'_>,
        runner: &mut Runner,
    ) -> Result<Trial> {
        // The log is made while the command starts, which then does not wait for the disk.
        let new_log = || {
            self.setup.store.restore(&self.logs)?;
            OutputLog::create(&self.log_path(job, place), &self.secrets)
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
            ending: finished.ending,
            output,
            log: Log::of(file),
            started_at,
            duration: finished.duration,
            swept: finished.swept,
        })
    }
}

fn copy_variables(job: Job<'_>, copy: &Scratch) -> Result<Environment> {
    let mut env = job.node.env.environment();
    scratch::redirect(&mut env, &copy.original, &copy.top_level);
    let folder = copy.root().join(job.node.cwd.as_str());
    toolchains::keep_builds_apart(&mut env, &copy.original, &copy.top_level, &folder);
    // Bytecode stays beside its source, where the bench removes what is out of date.
    env.set(BYTECODE_VARIABLE, "");
    if let Some(quarantine) = job.quarantine {
        quarantine.apply(&mut env, copy)?;
    }
    Ok(env)
}
