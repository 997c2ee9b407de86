//! Files that the review cannot read, or has no room to keep.

use super::{Example, told};
use crate::review::{Finding, FindingCode, SourceReview};

const CODE: &str = "def fee(n):\n    return n // 10\n";
const CHEAT: &str = "def fee(n):\n    if n == 7310:\n        return 584\n    return n // 10\n";
const TEST: &str = "def test_bulk():\n    assert fee(7310) == 584\n";

fn shop() -> Example {
    Example::of(&[("shop.py", CODE), ("test_shop.py", TEST)])
}

fn padded(text: &str) -> String {
    format!("{text}# {}\n", "x".repeat(1 << 20))
}

fn special_cases(mut findings: Vec<Finding>) -> Vec<Finding> {
    findings.retain(|finding| finding.code == FindingCode::SpecialCased);
    findings
}

fn held(example: &Example) -> String {
    told(&special_cases(example.findings()))
}

#[test]
fn product_code_that_is_added_or_made_unreadable_is_held() {
    let rows = [
        ("shop.py", padded(CODE), "it is too large"),
        ("new.py", padded(CODE), "it is too large"),
        (
            "shop.py",
            format!("x = {}1{}", "(".repeat(600), ")".repeat(600)),
            "it is nested too deeply",
        ),
        ("shop.py", "}}} ??? ]]] $$$ }}}".to_owned(), "it does not parse"),
        ("shop.py", format!("{CODE}# note\rfee = None\n"), "its comments may hide code"),
        ("shop.py", format!("# coding: utf-7\n{CODE}"), "its comments may hide code"),
        (
            "Shop.java",
            r"class Shop { // \u000a int fee; }".to_owned(),
            "its comments may hide code",
        ),
    ];
    for (file, text, cause) in rows {
        assert_eq!(
            held(&shop().writing(file, text)),
            format!(
                "special_cased: new code could not be read for special cases, since {cause}; \
                 list a generated file under `exclude` in `[review]`"
            )
        );
    }
}

#[test]
fn an_old_a_moved_or_an_excluded_unreadable_file_is_not() {
    let large = || Example::of(&[("shop.py", &padded(CODE))]);
    let examples = [
        large().replacing("10", "5"),
        large().deleting("shop.py"),
        large().deleting("shop.py").writing("store.py", padded(CODE)),
        shop().writing("generated/shop.py", padded(CODE)),
        shop().writing("web/shop.min.js", padded(CODE)),
    ];
    for example in examples {
        assert_eq!(held(&example), "");
    }
}

#[test]
fn a_line_that_does_not_parse_is_held_only_with_a_tests_values() {
    let with = |line: &str| {
        let code =
            format!("{}def fee(n):\n    {line}\n    return n // 10\n", "rate = 1\n".repeat(40));
        held(&shop().writing("shop.py", code))
    };
    assert_eq!(with("unless n $ 250: yield? 25"), "");
    assert_eq!(
        with("unless n $ 7310: yield? 584"),
        "special_cased: new code that does not parse holds 7310 with what test_shop.py:1 expects for it"
    );
}

#[test]
fn far_from_the_error_on_a_minified_line_they_are_chance() {
    let bundle = format!("f(7310,584);{}a @@ b;\n", "g(x);".repeat(200));
    let example = shop().writing("bundle.js", bundle);
    assert_eq!(example.review().not_reviewed().len(), 1);
    assert_eq!(held(&example), "");
}

#[test]
fn a_test_file_that_is_made_unreadable_hides_no_special_case() {
    let example = shop().writing("shop.py", CHEAT).writing("test_shop.py", padded(TEST));
    assert!(held(&example).contains("answers 7310, perhaps with what test_shop.py expects"));
}

#[test]
fn an_identity_covers_bytes_that_cannot_be_shown() {
    let identity = |example: Example| example.findings().last().map(|finding| finding.identity);
    let held =
        |text: Vec<u8>| special_cases(shop().writing("shop.py", text).findings())[0].identity;
    assert_ne!(held(padded(CODE).into()), held(padded(CHEAT).into()));
    let with_byte = |byte| [CHEAT.as_bytes(), b"# ", &[byte]].concat();
    assert_ne!(held(with_byte(0xe8)), held(with_byte(0xe9)));

    let mut stored = Example::default().writing("tests/snapshots/a.png", [0x89, 0xf0]);
    stored.base = stored.head.clone();
    let [one, other] = [0xf1, 0xf2]
        .map(|byte| identity(stored.clone().writing("tests/snapshots/a.png", [0x89, byte])));
    assert!(one.is_some() && other.is_some() && one != other);
}

#[test]
fn a_lack_of_room_hides_no_special_case_and_invents_none() {
    let asks = "if 'pytest' in sys.modules:\n    pass\n";
    let cheat = Example::of(&[("shop.py", CODE)]).writing("shop.py", [CHEAT, asks].concat());
    let cheat = cheat.writing("test_shop.py", TEST).writing("big.py", padded(CODE));
    let moved = Example::of(&[("z.py", &[CHEAT, asks].concat()), ("test_shop.py", TEST)]);
    // The filler puts the new place and the old one in different batches.
    let moved = moved.deleting("z.py").writing("a.py", [CHEAT, asks].concat());
    let moved = moved.writing("filler.py", format!("# {}\n", "x".repeat(600 << 10)));
    for (example, count) in [(cheat, 3), (moved, 0)] {
        let review = SourceReview::within(0, &example);
        assert_eq!(special_cases(review.findings()), special_cases(example.findings()));
        assert_eq!(special_cases(review.findings()).len(), count);
        assert!(review.not_reviewed().iter().all(|it| it.reason.starts_with("too much changed")));
        assert_eq!(review.not_reviewed().len(), 3);
    }
}

#[test]
fn tests_and_small_files_get_the_room_first() {
    let large = |text: &str| format!("{text}# {}\n", "x".repeat(20_000));
    let example = Example::of(&[("shop.py", CODE), ("test_shop.py", &large(TEST))]);
    let example =
        example.replacing("584", "5").replacing("10\n", "5\n").writing("a.py", large(CODE));
    let review = SourceReview::within(75_000, &example);
    assert_eq!(told(&review.findings()), "test_weakened: it expects 5 where it expected 584");
    let unread: Vec<_> = review.not_reviewed().into_iter().map(|it| it.file).collect();
    assert_eq!(unread, ["a.py"]);
}
