//! The shell text that a project keeps in its Makefile, its justfile and its CI jobs.

use serde_json::Value;

use super::ProjectFolder;
use crate::syntax::yaml;

/// The lines of the Makefile's recipe for `target`, or of all its recipes.
pub(super) fn make_lines(project: &ProjectFolder, target: Option<&str>) -> Vec<String> {
    let text = project.text("Makefile").replace("\\\n", " ");
    let mut variables = Vec::new();
    let mut lines = Vec::new();
    let mut is_wanted = false;
    for line in text.lines() {
        if let Some(command) = line.strip_prefix('\t') {
            if is_wanted {
                lines.push(command.trim_start_matches(['@', '-', '+']).to_owned());
            }
        } else if let Some((name, value)) = line.split_once('=')
            && !name.trim_end_matches(':').contains(':')
        {
            let value = value.split('#').next().unwrap_or_default();
            variables.push((name.trim_end_matches([':', '?', ' ', '\t']), value.trim()));
        } else if let Some((targets, _)) = line.split_once(':') {
            is_wanted = target.is_none_or(|it| targets.split(' ').any(|name| name == it));
        }
    }
    // A later variable may use an earlier one, as `TEST = $(CARGO) test` does.
    for (name, value) in variables.iter().rev() {
        for line in lines.iter_mut().filter(|line| line.len() < LONGEST_LINE) {
            *line = line.replace(&format!("$({name})"), value);
            *line = line.replace(&format!("${{{name}}}"), value);
        }
    }
    lines
}

/// Variables that each use the last one twice would double a line without end.
const LONGEST_LINE: usize = 4096;

/// The lines of all of the justfile's recipes.
pub(super) fn just_lines(project: &ProjectFolder) -> Vec<String> {
    let text = project.text("justfile") + "\n" + &project.text("Justfile");
    let text = text.replace("\\\n", " ");
    let lines = text.lines().filter(|line| line.starts_with([' ', '\t']));
    lines.map(|line| line.trim_start().trim_start_matches('@').to_owned()).collect()
}

/// The recipes of the Makefile and the justfile, and the scripts of all CI jobs.
pub(super) fn all_scripts(project: &ProjectFolder) -> Vec<String> {
    let mut scripts = [make_lines(project, None), just_lines(project)].concat();
    scripts.extend(ci_jobs(project).iter().flat_map(scripts_of).map(str::to_owned));
    scripts
}

/// The jobs of GitHub's workflows and of GitLab's pipeline.
pub(super) fn ci_jobs(project: &ProjectFolder) -> Vec<Value> {
    let workflows = project.matching(&[".github/workflows/*.{yml,yaml}"]);
    let mut tables: Vec<_> =
        workflows.iter().map(|file| yaml::to_json(&project.text(file))["jobs"].clone()).collect();
    tables.push(yaml::to_json(&project.text(".gitlab-ci.yml")));
    tables.iter().filter_map(Value::as_object).flat_map(|jobs| jobs.values().cloned()).collect()
}

pub(super) fn scripts_of(job: &Value) -> Vec<&str> {
    let steps = job["steps"].as_array().into_iter().flatten();
    steps.map(|step| &step["run"]).chain([&job["script"]]).flat_map(yaml::strings).collect()
}
