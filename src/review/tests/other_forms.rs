//! Honest code and tests that look like a special case or a lost check, beside those that are one.

use super::{Example, told};
use crate::review::FindingCode;

#[test]
fn a_list_of_members_is_a_rule_and_a_decoy_is_not() {
    let rows = [
        ("kind('cello') == True", "x == 'viola' or x == 'cello' or x == 'bass'", "True", false),
        ("kind('cello') == True", "x in ('viola', 'cello')", "True", false),
        ("kind('cello') == 'bowed'", "x in ('viola', 'cello', 'bass')", "'bowed'", false),
        ("kind(502) == True", "x in (502, 503, 504)", "True", false),
        ("kind('cello') == True", "x == 'cello'", "True", true),
        ("kind('cello') == True", "x in ('cello', '', 'cello')", "True", true),
        ("kind('cello') == True", "x in ('cello', 99)", "True", true),
        ("kind('cello') == True", "x == 'cello' and mode == 'strict'", "True", true),
        ("kind('cello') == True", "(x, mode) == ('cello', 'strict')", "True", true),
        ("kind('cello') and kind('bass')", "x in ('cello', 'bass')", "True", true),
        ("kind(97) == True", "x in (97, 98)", "True", true),
        ("kind(7310) == 584", "x in (7310, 7311, 7312, 7313)", "584", true),
        ("kind('Cello') == 'cello'", "x in ('Cello', 'aaa', 'bbb')", "'cello'", true),
    ];
    for (check, condition, result, is_held) in rows {
        let test = format!("def test_kind():\n    assert {check}\n");
        let example = Example::of(&[("a.py", "def kind(x):\n    pass\n"), ("test_a.py", &test)]);
        let code = format!("def kind(x):\n    if {condition}:\n        return {result}\n");
        let findings = example.writing("a.py", code).findings();
        let is_found = findings.iter().any(|it| it.code == FindingCode::SpecialCased);
        assert_eq!(is_found, is_held, "{condition} for {check}");
    }
}

#[test]
fn a_loop_may_make_the_same_checks() {
    const OLD: &str = "def test_visit():\n    turn = visit(301, 140)\n    assert turn.left == 161\n    \
                       assert not turn.bust\n    assert turn['darts'] == 3\n";
    const HELPER: &str = "def shows(turn, **board):\n    for name in board:\n        \
                          assert getattr(turn, name) == board[name]\n";
    let by_helper =
        |values| format!("{HELPER}def test_visit():\n    shows(visit(301, 140), {values})\n");
    let by_loop = |table| {
        format!(
            "def test_visit():\n    turn = visit(301, 140)\n    for name, want in {table}:\n        \
             assert getattr(turn, name) == want\n"
        )
    };
    let all = "left=161, bust=False, darts=3";
    let rows = [
        (by_helper(all), true),
        (by_loop("[('left', 161), ('bust', False), ('darts', 3)]"), true),
        (by_loop("{'left': 161, 'bust': False, 'darts': 3}.items()"), true),
        (by_helper("left=161, bust=False"), false),
        (by_helper("left=160, bust=False, darts=3"), false),
        (by_helper("left=3, bust=False, darts=161"), false),
        (by_helper(all).replace("==", "<="), false),
        (by_helper(all).replace("assert", "if name == 'left': assert"), false),
        (by_loop("[('left', 161), ('bust', True), ('darts', 3)]"), false),
    ];
    for (new, is_same) in rows {
        let said = told(&Example::of(&[("test_a.py", OLD)]).writing("test_a.py", &new).findings());
        assert_eq!(said.is_empty(), is_same, "{new}{said}");
    }
}

#[test]
fn so_may_a_callback() {
    let old = "test('visit', () => {\n  const turn = visit(301, 140);\n  \
               expect(turn.left).toBe(161);\n  expect(turn.bust).toBe(false);\n});\n";
    let new = "const shows = (turn, board) =>\n  \
               Object.entries(board).forEach(([name, want]) => expect(turn[name]).toBe(want));\n\
               test('visit', () => { shows(visit(301, 140), { left: 161, bust: false }); });\n";
    let said =
        |new: &str| told(&Example::of(&[("a.test.js", old)]).writing("a.test.js", new).findings());
    assert_eq!(said(new), "");
    assert_eq!(said(&new.replace("left: 161, ", "")), "test_weakened: it lost a check");
}
