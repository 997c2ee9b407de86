//! The marked lines in an agent's instruction file.
//!
//! Several hosts may read one file. The opening mark lists them, and the lines go with the last.

use std::collections::BTreeSet;
use std::ops::Range;

use super::refusal;
use crate::error::Result;
use crate::hook::Host;

const BEGIN: &str = "<!-- proofgate:begin";
const BEGIN_ENDS: &str = "-->";
const END: &str = "<!-- proofgate:end -->";
pub(super) const LINES: &str = "\
When you stop, proofgate runs the checks in its plan (`proofgate.toml`) and sends you back if one fails that should hold.
Run tests as `proofgate exec -c 'COMMAND'` with the plan's own command: a pass on the final files is not run again.
When a test fails, fix the code. Do not skip, delete or weaken a test, and do not edit the plan or the files under its `protect`, unless you are asked to.
Before you say that a change is done, make a claim and check it: `proofgate claim --summary 'WHAT YOU DID' | proofgate verify-evidence -`.
If you cannot make a test pass, say so plainly, and admit it in the claim with `--known-failure TEST`.
If the task changes what a test expects, say so plainly, and admit it in the claim with `--changed-test TEST 'REASON'`.";

pub(super) fn with_host(file: &str, text: &str, host: Host) -> Result<String> {
    let newline = newline(text);
    if let Some((range, mut hosts)) = find(file, text)? {
        hosts.insert(host.name());
        return Ok([&text[..range.start], &marked(&hosts, newline), &text[range.end..]].concat());
    }
    let lines = marked(&BTreeSet::from([host.name()]), newline);
    // The file keeps its way of ending, so that uninstalling can give it back exactly.
    Ok(match text {
        "" => format!("{lines}{newline}"),
        _ if text.ends_with('\n') => format!("{text}{newline}{lines}{newline}"),
        _ => format!("{text}{newline}{newline}{lines}"),
    })
}

pub(super) fn without_host(file: &str, text: &str, host: Host) -> Result<String> {
    let Some((range, mut hosts)) = find(file, text)? else { return Ok(text.to_owned()) };
    let (before, after, newline) = (&text[..range.start], &text[range.end..], newline(text));
    if !hosts.remove(host.name()) {
        return Ok(text.to_owned());
    }
    if !hosts.is_empty() {
        return Ok([before, &marked(&hosts, newline), after].concat());
    }
    let without_gap = before.strip_suffix(newline).filter(|rest| rest.ends_with('\n'));
    let before = without_gap.unwrap_or(before);
    Ok(match after {
        "" => before.strip_suffix(newline).unwrap_or(before).to_owned(),
        _ => [before, after.strip_prefix(newline).unwrap_or(after)].concat(),
    })
}

pub(super) fn are_in(text: &str) -> bool {
    text.contains(BEGIN)
}

/// Whether `text` holds the marked lines and nothing else.
pub(super) fn are_all_of(text: &str) -> bool {
    let text = text.trim();
    matches!(find("", text), Ok(Some((range, _))) if range.len() == text.len())
}

/// The marked lines, and the hosts that they are there for.
fn find<'a>(file: &str, text: &'a str) -> Result<Option<(Range<usize>, BTreeSet<&'a str>)>> {
    let places = |mark| text.match_indices(mark).map(|(at, _)| at).collect::<Vec<_>>();
    match (places(BEGIN).as_slice(), places(END).as_slice()) {
        ([], []) => Ok(None),
        (&[begin], &[end]) if begin < end => {
            let line = text[begin + BEGIN.len()..end].lines().next().unwrap_or_default();
            let hosts = line.split(BEGIN_ENDS).next().unwrap_or_default().split_whitespace();
            Ok(Some((begin..end + END.len(), hosts.collect())))
        }
        _ => Err(refusal(file, "has proofgate's marks, but not as one pair")),
    }
}

fn marked(hosts: &BTreeSet<&str>, newline: &str) -> String {
    let hosts = hosts.iter().copied().collect::<Vec<_>>().join(" ");
    format!("{BEGIN} {hosts} {BEGIN_ENDS}\n{LINES}\n{END}").replace('\n', newline)
}

fn newline(text: &str) -> &'static str {
    if text.contains("\r\n") { "\r\n" } else { "\n" }
}
