//! The commonest edit of a test file: a test at its end. If that runs last, it cannot have helped the
//! file's old tests, so the head's own run is their run.

use std::collections::HashSet;
use std::sync::LazyLock;

use regex::Regex;

use crate::results::{Status, Test};

/// Whether the Python module `new` is `old` with test functions below it, whose definitions run no code.
pub(super) fn only_appends_tests(old: &str, new: &str) -> bool {
    // A decorator, a default and an annotation are evaluated on import, before any old test.
    static PLAIN_TEST: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"(?-u)^(?:async )?def (test\w*)\([\w, ]*\)(?: -> None)?:$")
            .expect("the pattern is valid")
    });
    let Some(tail) = new.strip_prefix(old).filter(|_| old.ends_with('\n')) else { return false };
    let mut is_in_a_test = false;
    for line in tail.lines().filter(|line| !line.trim_start_matches(' ').is_empty()) {
        // To Python, these end a line or reset its indentation.
        if line.contains(['\r', '\x0c']) {
            return false;
        }
        match PLAIN_TEST.captures(line) {
            Some(test) if !old.contains(&test[1]) => is_in_a_test = true,
            _ if line.starts_with('#') || is_in_a_test && line.starts_with([' ', '\t']) => {}
            _ => return false,
        }
    }
    true
}

/// Whether the old tests of `file` did not fail on the base, and all ran on the head before any new one.
pub(super) fn old_tests_ran_first(file: &str, base: &[Test], head: &[Test]) -> bool {
    let old: Vec<_> = base.iter().filter(|test| test.id.is_in(file)).collect();
    let old_ids: HashSet<_> = old.iter().map(|test| &test.id).collect();
    let first = head.iter().filter(|test| test.id.is_in(file)).take(old.len());
    !old.is_empty()
        && old.iter().all(|test| matches!(test.status, Status::Passed | Status::Skipped))
        && first.map(|test| &test.id).collect::<HashSet<_>>() == old_ids
}

#[cfg(test)]
mod tests {
    use super::only_appends_tests;

    #[test]
    fn only_plain_test_functions_count_as_appended() {
        let old = "import shop\n\ndef test_old():\n    assert shop.fee(1) == 0\n";
        let appends = |tail: &str| only_appends_tests(old, &format!("{old}{tail}"));
        assert!(appends("\n\n# Why.\ndef test_new(tmp_path, shop):\n    assert 1\n\n    pass\n"));
        for tail in [
            "    return\n",
            "shop.fee = abs\n",
            "def test_old():\n    pass\n",
            "def setup_module():\n    shop.fee = abs\n",
            "@patch()\ndef test_new():\n    pass\n",
            "def test_new(a=patch()):\n    pass\n",
            "def test_new(a: patch()):\n    pass\n",
            "def test_new():\n    pass\nshop.fee = abs\n",
            "def test_new():\n    pass\n \x0cshop.fee = abs\n",
            "# Why.\rshop.fee = abs\n",
        ] {
            assert!(!appends(tail), "{tail}");
        }
        assert!(!only_appends_tests(old, &old.replace("== 0", "== 1")));
    }
}
