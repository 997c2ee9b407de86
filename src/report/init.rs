//! What `init` wrote, and what is left for a person to do.

use std::path::Path;

use serde::Serialize;
use serde_json::json;

use super::{Page, Report, Tone};
use crate::error::wording::nearby;
use crate::init::{CiJob, Setup};

pub(crate) struct InitReport {
    pub(crate) setup: Setup,
}

fn shown(path: &Path) -> String {
    nearby(path).display().to_string()
}

impl Report for InitReport {
    fn json(&self) -> impl Serialize {
        let Setup { plan, job, .. } = &self.setup;
        let node = |(id, positive): &(String, String)| json!({ "id": id, "positive": positive });
        json!({
            "plan": plan.as_ref().map(|plan| shown(&plan.path)),
            "nodes": plan.as_ref().map(|plan| plan.nodes.iter().map(node).collect::<Vec<_>>()),
            "left_out": plan.as_ref().map(|plan| &plan.left_out),
            "to_do": plan.as_ref().map(|plan| &plan.to_do),
            "job": job.as_ref().map(|job| shown(&job.path)),
            "job_files": job.as_ref().map(|job| job.paths().map(|it| shown(it)).collect::<Vec<_>>()),
            "codeowners": job.as_ref().map(|job| &job.codeowners),
            "advice": job.as_ref().map(|job| &job.advice),
            "step": job.as_ref().and_then(|job| job.step.as_ref()),
            "include": job.as_ref().and_then(|job| job.include.as_ref()),
        })
    }

    fn page(&self, page: &mut Page) {
        let Setup { plan, job, base_missing } = &self.setup;
        if let Some(plan) = plan {
            page.tone(Tone::Good, "wrote").text(' ').line(shown(&plan.path));
            let width = plan.nodes.iter().map(|(id, _)| id.len()).max().unwrap_or_default();
            for (id, command) in &plan.nodes {
                page.text("  ").cell(Tone::Strong, id, width).line(command.replace('\n', "; "));
            }
            for what in &plan.left_out {
                page.tone(Tone::Doubt, "left out").text(' ').line(what);
            }
        }
        for path in job.iter().flat_map(CiJob::paths) {
            page.tone(Tone::Good, "wrote").text(' ').line(shown(path));
        }
        page.end().line("next:");
        if let Some(missing) = base_missing {
            page.line(format_args!(
                "  {} (the plan needs a base, and {})",
                missing.hint, missing.message
            ));
        }
        for step in plan.iter().flat_map(|plan| &plan.to_do) {
            page.text("  ").line(step);
        }
        let written = if job.is_some() { "the new files" } else { "proofgate.toml" };
        page.line(format_args!("  run `proofgate run`, then commit {written}"));
        page.line("  run `proofgate replay` to see what it makes of your last 10 commits");
        if let Some(job) = job {
            job_steps(job, page);
            if let Some(advice) = &job.shards_advice {
                page.text("  ").line(advice);
            }
        }
    }
}

fn job_steps(job: &CiJob, page: &mut Page) {
    if let Some(include) = &job.include {
        page.line("  add to .gitlab-ci.yml:").text("    ").tone(Tone::Strong, include).end();
    }
    for advice in &job.advice {
        page.text("  ").line(advice);
    }
    if job.needs_source {
        page.line("  set the CI variable PROOFGATE_SOURCE to ARCHIVE_URL#SHA256 or GIT_URL#COMMIT");
    }
    page.line("  require the `proofgate` job and a code owner's review, and add to CODEOWNERS:");
    for line in &job.codeowners {
        page.text("    ").tone(Tone::Strong, line).end();
    }
    if let Some(step) = &job.step {
        page.line(
            "  or, in place of the new job, end one that has proofgate and `fetch-depth: 0` with:",
        );
        for line in step.lines() {
            page.text("    ").line(line);
        }
    }
}
