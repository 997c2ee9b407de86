//! Claude Code's rules that spare the person from approving the commands which the instructions order.
//!
//! `exec` runs any command, so it is allowed only with those that a stop runs anyway, each in full.

use crate::error::Result;
use crate::hook::recorded::{exec_can_run, exec_line};
use crate::hook::rules;
use crate::plan::Plan;

/// `verify-evidence` gets no wildcard, since under `--rerun` it runs whatever the claim cites.
const FIXED: [&str; 3] =
    ["Bash(proofgate claim *)", "Bash(proofgate verify-evidence -)", "Bash(proofgate log *)"];

#[derive(Debug, Default)]
pub(crate) struct AllowRules {
    pub(crate) rules: Vec<String>,
    /// The commands that get no rule, because a `*` in it would match any text.
    pub(crate) left_out: Vec<String>,
}

impl AllowRules {
    pub(super) fn of(plan: Option<&Plan>) -> Result<Self> {
        let mut all = Self { rules: FIXED.map(String::from).into(), left_out: Vec::new() };
        let Some(plan) = plan else { return Ok(all) };
        let listed = rules::listed(plan)?;
        let nodes = listed.iter().filter_map(|id| plan.nodes.get(id));
        for line in nodes.filter(|node| exec_can_run(node)).map(|node| exec_line(&node.positive)) {
            let escaped = line.replace('\\', r"\\").replace('(', r"\(").replace(')', r"\)");
            let (list, entry) = if line.contains('*') {
                (&mut all.left_out, line)
            } else {
                (&mut all.rules, format!("Bash({escaped})"))
            };
            if !list.contains(&entry) {
                list.push(entry);
            }
        }
        Ok(all)
    }
}

/// Whether `install` writes `rule`, for this plan or for an earlier one.
pub(super) fn is_own(rule: &str) -> bool {
    FIXED.contains(&rule) || rule.starts_with("Bash(proofgate exec -c '") && !rule.contains('*')
}
