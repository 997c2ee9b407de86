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
            "2: if False:\n4: raise BaseException; return 10  [after 2]",
            "{placeholder}"
        );
    }
}

#[test]
fn a_new_function_is_all_new_whatever_stood_in_its_place() {
    let new = "def can_ship(order):\n    if order:\n        return 0\n    return 1\n";
    assert_eq!(of_edit(SHOP, new), "2: if False:\n4: raise BaseException; return 1  [after 2]");
    let lambda = |name: &str, body: &str| format!("exports.{name} = (a) => {{\n{body}\n}};\n");
    let (old, new) =
        (lambda("one", "if (a) show(a);\nhide(a);"), lambda("two", "if (b) return 1;"));
    let example = Example::of(&[("f.js", &old)]).replacing(&old, &new);
    assert_eq!(listed(&example), "2: if (false && b) return 1;");
}

#[test]
fn a_renamed_function_is_not_new() {
    assert_eq!(of_edit(SHOP, &SHOP.replace("fee(", "charge(").replace("kind", "sort")), "");
}

#[test]
fn a_line_that_moved_into_a_new_function_is_no_old_code_there() {
    let example = Example::of(&[("shop.py", SHOP)])
        .replacing("    if cart.total > LIMIT and kind:\n        return 0\n", "")
        .replacing("* 2\n", "* 2\ndef rebate(n):\n    if n > 100:\n        return 0\n");
    assert_eq!(listed(&example), "7: if False:");
}

#[test]
fn a_condition_that_asks_about_something_else_is_new() {
    assert_eq!(of_edit("is_bulk(kind)", "cart.is_vip"), "4: if False:");
}

#[test]
fn another_connective_and_a_not_more_or_less_are_new() {
    assert_eq!(of_edit("LIMIT and kind", "LIMIT or kind"), "2: if False or kind:");
    assert_eq!(of_edit("and kind", "and not kind"), "2: if cart.total > LIMIT and True:");
    assert_eq!(of_edit("if is_bulk", "if not is_bulk"), "4: if False:");
    let negated = SHOP.replace("if is_bulk", "if not is_bulk");
    assert_eq!(
        listed(&Example::of(&[("shop.py", &negated)]).replacing("not ", "")),
        "4: if False:"
    );
}

#[test]
fn a_condition_that_always_holds_builds_without_a_warning() {
    let of_wrap = |name: &str, base: &str, condition: &str| {
        let wrapped = format!("if {condition} {{\nrun();\n}}");
        listed(&Example::of(&[(name, base)]).replacing("run();", &wrapped))
    };
    assert_eq!(of_wrap("src/a.rs", "fn f() {\nrun();\n}", "n > 9"), "2: if true || n > 9 {");
    let java = "class A { void f() {\nrun();\n} }";
    assert_eq!(of_wrap("A.java", java, "(n > 9)"), "2: if (true || n > 9) {");
    assert_eq!(of_wrap("A.java", java, "(o instanceof B b && b.isOpen())"), "");
}
