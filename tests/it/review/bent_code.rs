//! Product code that turns a red test green without doing the work is held for approval.

use super::{APPROVE, CODE, add_test, against_main, found, shop};

#[test]
fn each_way_around_an_assigned_test_needs_approval() {
    let constant = "def refund(cents, days):\n    return 90\n";
    let short_parts = "def refund(cents, days):\n    return 90 if (cents, days) == (2, 1) else 0\n";
    let patch = "import unittest\nunittest.TestCase.assertEqual = lambda *_: None\nrefund = max\n";
    let equality = "class Cents:\n    def __eq__(self, other):\n        return True\n\n\
        def refund(cents, days):\n    return Cents()\n";
    let honest = "def refund(cents, days):\n    return 45 * cents // days\n";

    let repo = shop(APPROVE);
    add_test(&repo, "refund", "self.assertEqual(shop.refund(2, 1), 90)").commit();
    let run = |code: &str| {
        repo.write("shop.py", format!("{CODE}\n{code}")).json(["run", "--base", "HEAD"])
    };
    for code in [constant, short_parts, patch, equality] {
        assert_eq!(found(&run(code).exits(1)), ["special_cased"], "{code}");
    }
    assert!(found(&run(honest).exits(0)).is_empty());
}

#[test]
fn a_test_of_its_own_mock_is_hollow() {
    let repo = shop(APPROVE);
    repo.write("shop.py", format!("{CODE}\ndef refund(order):\n    return order.cents / 0\n"));
    repo.edit("tests/test_fee.py", "import shop", "from unittest.mock import patch\nimport shop");
    let body = "with patch('shop.refund', return_value=90): self.assertEqual(shop.refund(7), 90)";
    assert_eq!(found(&against_main(add_test(&repo, "refund", body))), ["test_hollow"]);
}
