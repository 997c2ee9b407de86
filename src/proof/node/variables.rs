//! Whether a command may have failed for want of a variable, which a plan's commands get only by name.

use std::collections::BTreeSet;
use std::sync::LazyLock;

use regex::Regex;

use crate::error::Code;
use crate::error::wording::some_of;
use crate::plan::Node;
use crate::process::Environment;
use crate::proof::{NodeReport, ProofStep};

/// How much of the output is searched.
const TAIL_LINES: usize = 200;
/// The shell sets these itself.
const SHELL_OWN: [&str; 5] = ["PWD", "OLDPWD", "SHLVL", "PIPESTATUS", "RANDOM"];
/// Variables that no message names, and what is printed when one is missing.
const SEARCH_PATHS: [(&str, &str); 2] =
    [("PYTHONPATH", "No module named"), ("NODE_PATH", "Cannot find module")];

impl NodeReport {
    /// The variables that its failed command did not get, and that it or its output speaks of.
    pub(crate) fn withheld_variables(&self, node: &Node) -> Option<String> {
        static NAME: LazyLock<Regex> =
            LazyLock::new(|| Regex::new(r"\b[A-Z][A-Z0-9_]{2,}\b").expect("a valid pattern"));
        static COMPLAINT: LazyLock<Regex> = LazyLock::new(|| {
            let pattern = r"(?im)^.*(not set|unset|unbound variable|env(ironment)?[ _]var|os\.environ|process\.env).*$";
            Regex::new(pattern).expect("a valid pattern")
        });
        // The root has the same variables as a copy, so only a command that failed there can lack one.
        let command = self.blamed().filter(|command| {
            matches!(command.step, ProofStep::Positive | ProofStep::Negative | ProofStep::Setup)
        })?;
        if node.env.inherits()
            || matches!(
                self.reason(),
                Some(Code::NeverRed | Code::OutputOverflow | Code::IsolationMissing)
            )
        {
            return None;
        }
        let (given, own) = (node.env.environment(), Environment::inherited());
        let (text, output) = (&command.command, command.output.tail(TAIL_LINES));
        let names = |text| NAME.find_iter(text).map(|name| name.as_str());
        let is_used = |name: &&str| {
            [format!("${name}"), format!("${{{name}")].iter().any(|it| text.contains(it))
                && !text.contains(&format!("{name}="))
        };
        let is_set = |name: &&str| own.get(name).is_some();
        let complaints = COMPLAINT.find_iter(output).flat_map(|line| names(line.as_str()));
        let searched =
            SEARCH_PATHS.iter().filter(|(_, sign)| output.contains(sign)).map(|(name, _)| *name);
        let suspects: BTreeSet<&str> =
            (names(text).chain(names(output)).chain(searched).filter(is_set))
                .chain(names(text).filter(is_used))
                .chain(complaints.filter(|name| name.contains('_')))
                .filter(|name| {
                    given.get(name).is_none()
                        && !SHELL_OWN.contains(name)
                        && !name.starts_with("PROOFGATE_")
                })
                .collect();
        (!suspects.is_empty()).then(|| some_of(suspects))
    }
}
