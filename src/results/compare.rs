//! What a change did to a suite. Ids repeat, so both sides are multisets.

use std::collections::{BTreeMap, HashMap};

use super::{Status, Test, TestId};

/// Every list is sorted. A head failure is in exactly one of the first three.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub(crate) struct Comparison {
    /// Passed on the base and fails now.
    pub(crate) regressed: Vec<TestId>,
    /// Fails on both sides.
    pub(crate) old_failures: Vec<TestId>,
    /// Fails now, and was absent or skipped on the base.
    pub(crate) new_failures: Vec<TestId>,
    /// Passed or failed on the base and is gone.
    pub(crate) removed: Vec<TestId>,
    /// Passed or failed on the base and is skipped now.
    pub(crate) newly_skipped: Vec<TestId>,
    /// Failed on the base and passes now.
    pub(crate) mended: Vec<TestId>,
    /// Skipped on the base, and passes now.
    pub(crate) unskipped: Vec<TestId>,
    /// Skipped on both sides.
    pub(crate) still_skipped: Vec<TestId>,
    /// Skipped on the base, and gone.
    pub(crate) removed_while_skipped: Vec<TestId>,
    pub(crate) moved: Vec<Move>,
    /// Absent from the base, whatever its status now.
    pub(crate) added: Vec<TestId>,
}

/// The same name in another file, or the same test with parameters added.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Move {
    pub(crate) from: TestId,
    pub(crate) to: TestId,
}

/// Meaningful only where both sides are [`super::Results::all_named`].
pub(crate) fn compare(base: &[Test], head: &[Test]) -> Comparison {
    let mut sides = Sides { base: base.iter().collect(), head: head.iter().collect() };
    let mut pairs = sides.pair(|test| (&test.id, test.status), |test| (&test.id, test.status));
    // Among namesakes, a test that ran is matched before one that was skipped.
    for side in [&mut sides.base, &mut sides.head] {
        side.sort_by_key(|test| test.status);
    }
    pairs.extend(sides.pair(|test| &test.id, |test| &test.id));
    pairs.extend(sides.pair(|test| test.id.name(), |test| test.id.name()));
    pairs.extend(
        sides.pair(|test| (test.id.steady(), test.status), |test| (test.id.steady(), test.status)),
    );
    pairs.extend(sides.pair(|test| test.id.steady(), |test| test.id.steady()));
    pairs.extend(
        sides.pair(
            |test| (test.id.suite(), test.id.name()),
            |test| (test.id.suite(), test.id.stem()),
        ),
    );

    let mut comparison = Comparison::default();
    for (old, new) in pairs {
        comparison.record(old, new);
    }
    for old in sides.base {
        // A file that did not load stands for its tests, and leaves the list when it loads again.
        if matches!(old.status, Status::Passed | Status::Failed) || still_missing(old, head) {
            comparison.removed.push(old.id.clone());
        } else if old.status == Status::Skipped {
            comparison.removed_while_skipped.push(old.id.clone());
        }
    }
    for new in sides.head {
        comparison.added.push(new.id.clone());
        if new.status.is_failure() {
            comparison.new_failures.push(new.id.clone());
        }
    }
    comparison.sorted()
}

/// Whether `old` failed to load on the base and the head has no test from that file either.
fn still_missing(old: &Test, head: &[Test]) -> bool {
    let is_file = old.id.suite().is_none();
    let loads_now = |new: &Test| new.id.suite().is_none_or(|suite| suite == old.id.name());
    old.status == Status::LoadError && !(is_file && head.iter().any(loads_now))
}

/// The tests that have no partner yet.
struct Sides<'a> {
    base: Vec<&'a Test>,
    head: Vec<&'a Test>,
}

impl<'a> Sides<'a> {
    /// Takes out the pairs whose keys are equal, in order.
    fn pair<K: Eq + std::hash::Hash>(
        &mut self,
        base_key: impl Fn(&'a Test) -> K,
        head_key: impl Fn(&'a Test) -> K,
    ) -> Vec<(&'a Test, &'a Test)> {
        let mut waiting: HashMap<K, Vec<usize>> = HashMap::new();
        for (index, test) in self.base.iter().enumerate().rev() {
            waiting.entry(base_key(test)).or_default().push(index);
        }
        let mut partners = BTreeMap::new();
        self.head.retain(|&new| {
            let partner = waiting.get_mut(&head_key(new)).and_then(Vec::pop);
            partners.extend(partner.map(|index| (index, new)));
            partner.is_none()
        });
        let mut pairs = Vec::new();
        for (index, old) in std::mem::take(&mut self.base).into_iter().enumerate() {
            match partners.get(&index) {
                Some(&new) => pairs.push((old, new)),
                None => self.base.push(old),
            }
        }
        pairs
    }
}

impl Comparison {
    fn record(&mut self, old: &Test, new: &Test) {
        if old.id != new.id && old.id.steady() != new.id.steady() {
            self.moved.push(Move { from: old.id.clone(), to: new.id.clone() });
        }
        let list = match (old.status, new.status) {
            (Status::Passed, Status::Passed) => return,
            (Status::Skipped, Status::Passed) => &mut self.unskipped,
            (Status::Failed | Status::LoadError, Status::Passed) => &mut self.mended,
            (Status::Skipped, Status::Skipped) => &mut self.still_skipped,
            (_, Status::Skipped) => &mut self.newly_skipped,
            (Status::Passed, _) => &mut self.regressed,
            (Status::Skipped, _) => &mut self.new_failures,
            (Status::Failed | Status::LoadError, _) => &mut self.old_failures,
        };
        list.push(new.id.clone());
    }

    fn sorted(mut self) -> Self {
        self.regressed.sort();
        self.old_failures.sort();
        self.new_failures.sort();
        self.removed.sort();
        self.newly_skipped.sort();
        self.mended.sort();
        self.unskipped.sort();
        self.still_skipped.sort();
        self.removed_while_skipped.sort();
        self.moved.sort();
        self.added.sort();
        self
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Tests written as `+passed -failed ~skipped !load-error`.
    fn tests(text: &str) -> Vec<Test> {
        let test = |word: &str| {
            let (mark, id) = word.split_at(1);
            let (suite, name) = id.split_once("::").unwrap_or(("", id));
            let status = match mark {
                "+" => Status::Passed,
                "-" => Status::Failed,
                "~" => Status::Skipped,
                _ => Status::LoadError,
            };
            Test { id: TestId::new(suite, name), status, retried: false }
        };
        text.split_whitespace().map(test).collect()
    }

    fn changes(base: &str, head: &str) -> String {
        let found = compare(&tests(base), &tests(head));
        let lists = [
            ("regressed", found.regressed),
            ("old", found.old_failures),
            ("new", found.new_failures),
            ("removed", found.removed),
            ("skipped", found.newly_skipped),
            ("moved", found.moved.into_iter().map(|moved| moved.to).collect()),
            ("added", found.added),
        ];
        let lines =
            lists.iter().flat_map(|(kind, ids)| ids.iter().map(move |id| format!("{kind} {id}")));
        lines.collect::<Vec<_>>().join(", ")
    }

    #[test]
    fn each_change_of_status_has_its_list() {
        assert_eq!(
            changes("+a -b ~c +d -e -f ~g +h", "-a -b -c ~d ~e +h -i"),
            "regressed a, old b, new c, new i, removed f, skipped d, skipped e, added i"
        );
    }

    #[test]
    fn namesakes_are_counted() {
        assert_eq!(changes("+a +a -a", "-a +a +a"), "old a");
        assert_eq!(changes("+a +a", "+a"), "removed a");
        assert_eq!(changes("+a -a", "-a -a"), "regressed a, old a");
        assert_eq!(changes("+x::a +y::a", "+y::a"), "removed x::a");
    }

    #[test]
    fn a_move_keeps_its_history() {
        assert_eq!(changes("+x::a", "+y::a"), "moved y::a");
        assert_eq!(changes("+x::a", "-y::a"), "regressed y::a, moved y::a");
        assert_eq!(changes("+x::a", "~y::a"), "skipped y::a, moved y::a");
        assert_eq!(changes("+x::a", "+x::a[1] +x::a[2]"), "moved x::a[1], added x::a[2]");
        assert_eq!(
            changes("+x::a[1] -x::a[2]", "+x::a[1] +x::a[3]"),
            "removed x::a[2], added x::a[3]"
        );
    }

    #[test]
    fn a_file_that_loads_again_was_not_removed() {
        assert_eq!(changes("!x +y::b", "+x::a +y::b"), "added x::a");
        assert_eq!(changes("!x +y::b", "+y::b"), "removed x");
    }
}
