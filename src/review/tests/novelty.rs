//! Which of a probe's changed lines count as new behaviour.

use super::Example;
use super::alterations::listed;

const SHOP: &str = "def fee(cart, kind):
    if cart.total > LIMIT and kind:
        return 0
    if is_bulk(kind):
        cart.fees += rate(kind)
    ledger.note(cart)
    return cart.total * 2
";

fn of_edit(old: &str, new: &str) -> String {
    listed(&Example::of(&[("shop.py", SHOP)]).replacing(old, new))
}

#[test]
fn a_line_that_only_has_other_names_is_left_alone() {
    for (old, new) in [
        ("LIMIT", "FREE_FROM"),
        ("is_bulk(kind)", "kind.is_bulk"),
        ("rate(kind)", "rates.of(kind)"),
        ("ledger.note(cart)", "books().note(cart, kind)"),
        ("total * 2", "cents * 2"),
    ] {
        assert_eq!(of_edit(old, new), "", "{new}");
    }
}

#[test]
fn a_reworded_line_is_altered_for_a_new_value_operand_or_callee() {
    assert_eq!(of_edit("is_bulk(kind)", "kind == 'bulk'"), "4: if False:");
    assert_eq!(of_edit("and kind", "and kind != 'gift'"), "2: if cart.total > LIMIT and True:");
    assert_eq!(
        of_edit("and kind", "and kind and cart.is_open"),
        "2: if cart.total > LIMIT and kind and True:"
    );
    assert_eq!(of_edit("ledger.note(", "ledger.check("), "6: pass");
}

#[test]
fn an_added_call_is_new_even_if_another_was_reworded() {
    let example = Example::of(&[("shop.py", SHOP)])
        .replacing("ledger.note(cart)", "books.note(cart)")
        .replacing("        return 0", "        books.note(kind)\n        return 0");
    assert_eq!(listed(&example), "3: pass");
}

#[test]
fn a_new_condition_around_old_code_always_holds() {
    let wrapped = "if kind != 'gift':\n        ledger.note(cart)";
    assert_eq!(of_edit("ledger.note(cart)", wrapped), "6: if True:");
    let with_else = format!("{wrapped}\n    else:\n        thank(cart)");
    assert_eq!(of_edit("ledger.note(cart)", &with_else), "6: if True:\n9: pass  [after 6]");
}

#[test]
fn what_fills_in_a_placeholder_is_all_new() {
    for placeholder in ["pass", "...", "raise NotImplementedError", "return 0"] {
        let base = format!("def fee(n):\n    {placeholder}\n");
        let body = "if n > 9:\n        return 5\n    return 10";
        assert_eq!(
            listed(&Example::of(&[("f.py", &base)]).replacing(placeholder, body)),
            "2: if False:\n4: assert False; return 10  [after 2]",
            "{placeholder}"
        );
    }
}
