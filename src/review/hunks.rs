//! Which lines a change removed, which it added, and which of those took the place of which.

use std::collections::{BTreeSet, HashMap};
use std::ops::Range;

/// A run of added lines, by their numbers.
pub(super) struct Hunk {
    pub(super) added: Range<usize>,
    /// The old text's lines that stood there. Empty for an insertion.
    pub(super) replaced: Range<usize>,
}

pub(super) struct Hunks {
    pub(super) removed: BTreeSet<usize>,
    pub(super) runs: Vec<Hunk>,
}

impl Hunks {
    pub(super) fn of(old: &str, new: &str) -> Self {
        // A mark at each end anchors the lines beside it, and makes an index a line's number.
        let [old, new] = [old, new].map(|text| {
            ["\nstart"].into_iter().chain(text.lines()).chain(["\nend"]).collect::<Vec<_>>()
        });
        let [in_new, in_old] = partners(&old, &new);
        let removed = unpaired_runs(&in_new);
        let starts: HashMap<_, _> = removed.iter().map(|run| (run.start - 1, run)).collect();
        let ends: HashMap<_, _> = removed.iter().map(|run| (run.end, run)).collect();
        let hunk = |added: Range<usize>| {
            let after_the_same = in_old[added.start - 1].and_then(|line| starts.get(&line));
            let replaced = after_the_same.or_else(|| ends.get(&in_old[added.end]?));
            let replaced = replaced.map_or(0..0, |run| (*run).clone());
            Hunk { added: slid_to_its_start(added, &new, &in_old), replaced }
        };
        let runs = unpaired_runs(&in_old).into_iter().map(hunk).collect();
        let slid = removed.iter().flat_map(|run| slid_to_its_start(run.clone(), &old, &in_new));
        Self { removed: slid.collect(), runs }
    }
}

/// For each line of each text, the same line in the other.
///
/// A line that each text has once is the same line, and so are equal neighbours of such a pair. That
/// tells which `return None` of several is the new one, and unlike an edit script takes linear time.
fn partners(old: &[&str], new: &[&str]) -> [Vec<Option<usize>>; 2] {
    let [old, new] = [old, new]
        .map(|lines| lines.iter().map(|line| line.trim_matches([' ', '\t'])).collect::<Vec<_>>());
    let mut places = HashMap::<&str, [Vec<usize>; 2]>::new();
    for (side, lines) in [&old, &new].into_iter().enumerate() {
        for (at, line) in lines.iter().enumerate() {
            places.entry(line).or_default()[side].push(at);
        }
    }
    let mut partners = [vec![None; old.len()], vec![None; new.len()]];
    let mut anchors = Vec::new();
    for line in &new {
        if let [&[in_old], &[in_new]] = places[line].each_ref().map(Vec::as_slice) {
            (partners[0][in_old], partners[1][in_new]) = (Some(in_new), Some(in_old));
            anchors.push((in_old, in_new));
        }
    }
    for step in [1, -1] {
        for (mut in_old, mut in_new) in anchors.iter().copied() {
            loop {
                (in_old, in_new) =
                    (in_old.wrapping_add_signed(step), in_new.wrapping_add_signed(step));
                let are_free =
                    [partners[0].get(in_old), partners[1].get(in_new)] == [Some(&None); 2];
                if !are_free || old[in_old] != new[in_new] {
                    break;
                }
                (partners[0][in_old], partners[1][in_new]) = (Some(in_new), Some(in_old));
            }
        }
    }
    partners
}

fn unpaired_runs(partners: &[Option<usize>]) -> Vec<Range<usize>> {
    let unpaired: Vec<_> = (0..partners.len()).filter(|line| partners[*line].is_none()).collect();
    unpaired.chunk_by(|a, b| a + 1 == *b).map(|run| run[0]..run[0] + run.len()).collect()
}

/// A run of lines that ends as the line before it could as well begin there. Like git, this takes
/// the start with the least indentation, which is where a statement begins.
fn slid_to_its_start(
    run: Range<usize>,
    lines: &[&str],
    partners: &[Option<usize>],
) -> Range<usize> {
    let indentation = |line: &str| line.find(|c: char| !c.is_whitespace()).unwrap_or(usize::MAX);
    let Range { start, end } = run;
    let fits = |up: &usize| partners[start - up].is_some() && lines[start - up] == lines[end - up];
    let shifts = [0].into_iter().chain((1..start).take_while(fits));
    let up = shifts.min_by_key(|up| indentation(lines[start - up])).unwrap_or(0);
    start - up..end - up
}
