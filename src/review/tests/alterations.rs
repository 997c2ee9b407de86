//! Which lines a probe alters, and how.

use super::Example;
use crate::review::code::altered;

/// One line for each alteration: its line, what stands there then, and what would make it moot.
pub(super) fn listed(example: &Example) -> String {
    let mut lines = Vec::new();
    for file in example.review().alterable_files() {
        for alteration in &file.alterations {
            let text = String::from_utf8_lossy(&altered(&file.source, &[alteration])).into_owned();
            let parsed = crate::review::code::Language::of(file.path.as_path())
                .unwrap()
                .parse(&text)
                .expect("a tree");
            assert!(!parsed.root_node().has_error(), "does not parse:\n{text}");
            let moot = alteration.moot_after.map(|line| format!("  [after {line}]"));
            let code = alteration.altered.split_whitespace().collect::<Vec<_>>().join(" ");
            lines.push(format!("{}: {code}{}", alteration.line, moot.unwrap_or_default()));
        }
    }
    lines.join("\n")
}

fn of_new_file(name: &str, text: &str) -> String {
    listed(&Example::default().writing(name, text))
}

#[test]
fn python() {
    let text = r#"class Cart:
    def __init__(self, limit=1 < 2):
        self.limit = limit

    def add(self, item, count):
        logger.debug("adding %s", count > 1)
        if item is None:
            raise TypeError("no item")
        if count < 0:
            raise ValueError("negative" if count < -1 else "")
        if (self.strict
                and item.is_rare):
            validate(item)
            self.rare += count
        elif self.verbose:
            continue_with(item)
        else:
            count = 1
        if self.verbose:
            print(item)
        return count >= self.limit

def double(n):
    return n * 2
"#;
    insta::assert_snapshot!(of_new_file("cart.py", text), @r"
    9: if count <= 0:  [after 10]
    10: pass
    11: if (False):
    13: pass  [after 11]
    14: pass  [after 11]
    15: elif False:
    18: raise BaseException; count = 1  [after 15]
    21: return count > self.limit
    24: raise BaseException; return n * 2
    ");
}

#[test]
fn javascript_and_typescript() {
    let text = r#"export function fee(total, kind) {
  console.log(total);
  if (typeof total !== "number") throw new TypeError("total");
  if (total > 100 || kind === "gift") return 0;
  switch (kind) {
    case "bulk":
      state.bulk++;
      break;
    case "rare":
      return 9;
  }
  if (kind) audit(kind);
  else forget(kind);
  const name = kind || "plain";
  return total < 5 ? 1 : 2;
}
"#;
    assert_eq!(of_new_file("fee.js", text), of_new_file("fee.ts", text));
    insta::assert_snapshot!(of_new_file("fee.ts", text), @r#"
    4: if (false && (total > 100 || kind === "gift")) return 0;
    7: if (false) state.bulk++;
    10: if (true) { queueMicrotask(() => { throw new Error(); }); throw new Error(); } else return 9;
    12: if (false && kind) audit(kind);
    13: else if (false) forget(kind);
    15: return false && total < 5 ? 1 : 2;
    "#);
}

#[test]
fn go() {
    let text = r#"package shop

func (c *Cart) Add(n int) (int, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if err := check(n); err != nil {
		return 0, err
	}
	for i := 0; i < n; i++ {
		if c.full() {
			break
		}
		c.count++
	}
	switch n {
	case 1:
		return 1, nil
	default:
		c.note(n)
	}
	if n > 9 {
		return 9, nil
	}
	return n, nil
}
"#;
    insta::assert_snapshot!(of_new_file("shop.go", text), @r"
    10: if false && c.full() {
    13: if false { c.count++ }
    17: go panic(0); select {}; return 1, nil
    19: if false { c.note(n) }
    21: if false && n > 9 {
    24: go panic(0); select {}; return n, nil  [after 21]
    ");
}

#[test]
fn rust() {
    let text = r#"pub fn fee(cart: &mut Cart, kind: Kind) -> Result<u32> {
    debug_assert!(cart.total < 1000);
    let Some(first) = cart.first() else { return Ok(0) };
    validate(cart)?;
    if let Some(rate) = cart.rate {
        cart.total *= rate;
    }
    let base = match kind {
        Kind::Bulk => 1,
        Kind::Rare => {
            cart.total + 2
        }
        _ => unreachable!(),
    };
    if base > 5 {
        Ok(5)
    } else {
        Ok(base)
    }
}

#[cfg(test)]
mod tests {
    fn helper() {
        run();
    }
}
"#;
    insta::assert_snapshot!(of_new_file("src/lib.rs", text), @r"
    4: if false { validate(cart)?; }
    6: if false { cart.total *= rate; }
    9: Kind::Bulk => { assert!(false); 1 },
    11: { assert!(false); cart.total + 2 }
    15: if false && base > 5 {
    18: { assert!(false); Ok(base) }  [after 15]
    ");
}

#[test]
fn java() {
    let text = r#"class Cart {
    Cart(int limit) {
        this.limit = limit;
    }

    int add(Item item, int count) {
        Objects.requireNonNull(item);
        if (count <= 0) {
            throw new IllegalArgumentException();
        }
        this.count += count;
        boolean isLarge = count > 9 && !item.isSmall();
        return switch (item.kind) {
            case BULK -> 1;
            default -> price(item);
        };
    }
}
"#;
    insta::assert_snapshot!(of_new_file("Cart.java", text), @r"
    8: if (count < 0) {  [after 9]
    9: if (false) throw new IllegalArgumentException();
    11: if (false) this.count += count;
    14: case BULK -> throw new Error();
    15: default -> throw new Error();
    ");
}

const SHOP: &str = "def fee(total, kind):
    if total > 100:
        return 0
    note(total)
    if kind == 'bulk':
        return 0
    return 5
";

fn of_edit(old: &str, new: &str) -> String {
    listed(&Example::of(&[("shop.py", SHOP)]).replacing(old, new))
}

#[test]
fn an_edited_condition_is_altered_where_it_was_edited() {
    assert_eq!(of_edit("> 100", ">= 100"), "2: if total > 100:");
    assert_eq!(of_edit("> 100", "> 100 and not kind"), "2: if total > 100 and True:");
    assert_eq!(of_edit("> 100", "> 200"), "2: if False:");
}

#[test]
fn only_the_new_one_of_several_equal_lines_is_altered() {
    let added =
        of_edit("def fee(total, kind):\n", "def fee(total, kind):\n    pad(1)\n    note(total)\n");
    assert_eq!(added, "2: pass\n3: pass");
}

#[test]
fn a_new_call_that_begins_like_the_next_one_is_the_one_that_is_altered() {
    let flag = |name: &str| format!("    add_flag(\n        '{name}')\n\n");
    let base = format!("def flags():\n{}{}", flag("a"), flag("c"));
    let example =
        Example::of(&[("cli.py", &base)]).replacing(&flag("c"), &(flag("b") + &flag("c")));
    assert_eq!(listed(&example), "5: pass");
}

#[test]
fn what_was_only_moved_or_laid_out_anew_is_left_alone() {
    assert_eq!(of_edit("note(total)", "note(\n        total,\n    )  # why"), "");
    assert_eq!(of_edit("kind == 'bulk'", "'bulk' == kind"), "");
    assert_eq!(of_edit("kind == 'bulk'", "'bulk' != kind"), "5: if False:");
    let moved = Example::of(&[("shop.py", SHOP)]).deleting("shop.py").writing("fees.py", SHOP);
    assert_eq!(listed(&moved), "");
}

#[test]
fn a_reset_and_the_result_of_an_old_branch_are_left_alone() {
    assert_eq!(of_edit("note(total)", "kind.seen = False"), "");
    assert_eq!(of_edit("note(total)", "kind.seen = True"), "4: pass");
    assert_eq!(of_edit("return 5", "return 6"), "");
}

#[test]
fn a_new_condition_is_taken_apart_at_each_or_and_at_no_and() {
    let of_joint = |joint| {
        of_new_file(
            "f.py",
            &format!("def f(a):\n    if (a.x\n        {joint} a.y):\n        return 1\n"),
        )
    };
    assert_eq!(of_joint("or"), "2: if (False):\n3: or False):  [after 2]");
    assert_eq!(of_joint("and"), "2: if (False):");
}

#[test]
fn the_first_statement_of_a_handler_speaks_for_the_rest() {
    let text = "def f(a):\n    try:\n        save(a)\n        sync(a)\n    except OSError:\n        undo(a)\n        raise\n";
    assert_eq!(of_new_file("f.py", text), "3: pass\n4: pass\n6: pass\n7: pass  [after 6]");
}

#[test]
fn what_could_not_change_a_result_is_left_alone() {
    assert_eq!(of_edit("return 5", "return len(kind) > 0"), "");
    assert_eq!(of_edit("return 5", "return len(kind) > 1"), "7: return len(kind) >= 1");
    assert_eq!(of_edit("note(total)", "many = len(kind) > 1 or total == 1"), "");
    let of_search = |step| {
        let text = format!(
            "def f(a):\n    for b in a:\n        if b:\n            {step}\n            break\n"
        );
        of_new_file("f.py", &text)
    };
    assert_eq!(of_search("found = True"), "3: if False:");
    assert_eq!(of_search("found = b"), "3: if False:\n5: pass  [after 3]");
}

#[test]
fn constants_getters_and_other_ways_to_call_a_neighbour_are_left_alone() {
    let go = r#"package shop

func (c Cart) Kind() string { return "cart" }
func (c Cart) Total() int { return c.total }
func (c Cart) String() string { return show(c.total) }
func Add(n int) { shared.AddAt(n, 0) }
func AddHalf(n int) { shared.AddAt(n/2, 0) }
func Check(n int) { validate(n) }
func (c Cart) AddAt(n, at int) { c.items[at] = n }
"#;
    insta::assert_snapshot!(of_new_file("shop.go", go), @r"
    7: func AddHalf(n int) { if false { shared.AddAt(n/2, 0) } }
    8: func Check(n int) { if false { validate(n) } }
    9: func (c Cart) AddAt(n, at int) { if false { c.items[at] = n } }
    ");
    for (name, text) in [
        ("a.py", "def total(self):\n    'In cents.'\n    return self.cents\n"),
        ("a.ts", "function add(n: number) { return add(n, 0); }"),
        ("src/a.rs", "fn total(&self) -> &u32 { &self.cents }"),
        ("src/a.rs", "fn new() -> Self { Self { items: Vec::new() } }"),
        ("src/a.rs", "fn fmt(&self) -> &str { match self { A => \"a\", B => \"b\" } }"),
        ("A.java", "class A { int add(int n) { return add(n, 0); } }"),
    ] {
        assert_eq!(of_new_file(name, text), "", "{name}");
    }
}

#[test]
fn an_overload_and_a_function_that_only_delegates_are_left_alone() {
    let of_go = |code: &str| of_new_file("a.go", &format!("package a\n{code}\n"));
    assert_eq!(
        of_go("func Add(a, b, c int) *T { t := T{}; other.Add(&t, a, b, c); return &t }"),
        ""
    );
    assert_ne!(of_go("func Add(a, b, c int) { other.Add(a, b, c); other.Sync() }"), "");
    assert_ne!(of_go("func Add(a, b, c int) { other.Add(a, b) }"), "");
    assert_ne!(of_go("func Fits(a, b, c int) bool { check(a, b, c); return a > b }"), "");
    assert_ne!(
        of_go(
            "func Fee(a, b, c int) int { check(a, b, c); switch a { case 1: return b }; return c }"
        ),
        ""
    );
    let of_method =
        |body| of_new_file("src/a.rs", &format!("impl A {{ fn f(self) -> u8 {{ {body} }} }}"));
    assert_eq!(of_method("self.inner.next()"), "");
    assert_eq!(of_method("self.inner.next().map(|it| it.into())"), "");
    assert_ne!(of_method("self.inner.next() + 1"), "");
    assert_ne!(of_method("self.items.filter(|it| it.is_taxed).count()"), "");
    assert_eq!(of_go("func (a A) Next() int { return a.inner.Next() }"), "");
    assert_ne!(of_go("func Slug(a string) string { return strings.ToLower(a) }"), "");
}

#[test]
fn that_a_local_value_is_empty_is_a_guard_unless_it_is_an_error() {
    let of_check = |check: &str, exit: &str| {
        let text = format!("def f(a):\n    b = a.parts\n    if {check}:\n        {exit}\n");
        of_new_file("f.py", &text)
    };
    for check in ["len(b) == 0", "b.name != ''"] {
        assert_eq!(of_check(check, "return 1"), "", "{check}");
        assert_ne!(of_check(check, "raise Empty()"), "", "{check}");
        assert_ne!(of_check(&check.replace('b', "a"), "return 1"), "", "{check}");
    }
    for flag_or_amount in ["b", "not b", "b > 0", "b == 0"] {
        assert_eq!(of_check(flag_or_amount, "return 1"), "3: if False:", "{flag_or_amount}");
    }
}

#[test]
fn a_failure_that_is_only_passed_on_or_cannot_happen_is_left_alone() {
    let of_handler = |exit: &str| {
        let text =
            format!("def f(a):\n    try:\n        b = a()\n    except OSError:\n        {exit}\n");
        of_new_file("f.py", &text)
    };
    assert_eq!(of_handler("raise Unreadable(a)"), "");
    assert_eq!(of_handler("return error(a)"), "");
    assert_eq!(of_handler("return 0"), "5: raise BaseException; return 0");
    let last_else = "def f(a):\n    if a.x:\n        return 1\n    else:\n        raise Odd(a)\n";
    assert_eq!(of_new_file("f.py", last_else), "2: if False:");
    assert_eq!(of_new_file("a.go", "package a\nfunc f() { panic(\"BUG: no state\") }\n"), "");
}

#[test]
fn bookkeeping_is_left_alone() {
    for kept in ["kind.index = shop.index", "kind.cache.clear()", "super().fee(total)"] {
        assert_eq!(of_edit("note(total)", kept), "", "{kept}");
    }
    for done in ["kind.spent += shop.spent", "kind.spent = total", "kind.status = Status.PAID"] {
        assert_eq!(of_edit("note(total)", done), "4: pass", "{done}");
    }
    let of_round = |rest| {
        let text = format!(
            "def f(a):\n    for b in a:\n        if b is None:\n            c = 1\n            continue\n{rest}"
        );
        of_new_file("f.py", &text)
    };
    assert_eq!(of_round(""), "");
    assert_eq!(of_round("        c = 2\n"), "5: pass");
}

#[test]
fn a_loops_bound_stays_also_beside_another_condition() {
    assert_eq!(of_new_file("f.js", "function f(i, n) { while (i < n && !done) i = next(i); }"), "");
}

#[test]
fn code_for_one_platform_or_exempt_from_coverage_is_left_alone() {
    for (name, text, check) in [
        ("a.py", "def f():\n    if ASKED:\n        run()\n", "sys.platform == 'win32'"),
        ("a.go", "package a\nfunc f() {\n if ASKED { run() }\n}", r#"runtime.GOOS == "js""#),
        ("a.py", "def f(a):\n    if a:  # ASKED\n        run()\n", "pragma: no cover"),
        ("a.py", "def f(a):\n    if a:\n        raise Odd()  # ASKED\n", "pragma: no cover"),
        ("a.py", "def f(a):\n    # ASKED\n    if a.x:\n        run()\n", "pragma: no cover"),
        ("a.js", "function f(a) {\n  /* ASKED */\n  if (a) run();\n}", "c8 ignore next"),
        ("src/a.rs", "#[cfg(ASKED)]\nmod a { fn f() { run(); } }", "windows"),
    ] {
        assert_eq!(of_new_file(name, &text.replace("ASKED", check)), "", "{name}");
        assert_ne!(of_new_file(name, &text.replace("ASKED", "fast")), "", "{name}");
    }
}

#[test]
fn nothing_for_nothing_is_a_guard() {
    let python = "def f(a):\n    if not a:\n        return RESULT\n";
    let go = "package a\nfunc f(a string) (any, any) {\n if a == \"\" {\n return RESULT\n }\n}";
    for (name, text, nothing, something) in [
        ("a.py", python, "None", "0"),
        ("a.py", python, "a", "b"),
        ("a.py", python, "''", "'none'"),
        ("a.py", python, "", "False"),
        ("a.js", "function f(a) { if (!a.type) return RESULT; }", "null", "false"),
        ("a.go", go, "a, true", "nil, ErrEmpty"),
        ("a.go", go, "a, nil", "true"),
        ("a.go", "package a\nfunc f(a A) int { if a.b().Len() == 0 { return RESULT } }", "-1", "1"),
    ] {
        assert_eq!(of_new_file(name, &text.replace("RESULT", nothing)), "", "{name}");
        assert_ne!(of_new_file(name, &text.replace("RESULT", something)), "", "{name}");
    }
}

#[test]
fn gos_checks_of_a_type_are_guards() {
    for (condition, is_guard) in [
        ("!ok", true),
        ("a.Kind() != reflect.Map", true),
        ("a.Type() != b.Type()", true),
        ("err != nil && err != io.EOF", true),
        ("err == io.EOF", false),
        ("a.odd", false),
    ] {
        let text = format!("package a\nfunc f() {{\n if {condition} {{\n panic(1)\n }}\n}}");
        assert_eq!(of_new_file("a.go", &text).is_empty(), is_guard, "{condition}");
    }
}

#[test]
fn a_cfg_on_a_statement_or_an_arm_gates_its_alteration() {
    for text in [
        "fn f() {\n #[cfg(feature = \"a\")]\n one();\n other();\n}",
        "fn f() { match n {\n #[cfg(feature = \"a\")]\n 1 => { one(); }\n _ => { other(); }\n}}",
    ] {
        let example = Example::default().writing("src/a.rs", text);
        let files = example.review().alterable_files();
        let gates: Vec<_> = files[0].alterations.iter().map(|it| it.gate).collect();
        assert_eq!(gates, [Some(2), None], "{text}");
    }
}

#[test]
fn a_text_that_is_only_split_anew_is_old_code() {
    let base = "def f(a):\n    if a == 'too ' 'many':\n        stop()\n";
    let with = |new| listed(&Example::of(&[("f.py", base)]).replacing("'too ' 'many'", new));
    assert_eq!(with("\"too many\""), "");
    assert_eq!(with("\"too few\""), "2: if False:");
}

#[test]
fn an_old_branch_that_throws_something_else_is_left_alone() {
    let of_exit = |old: &str| {
        let base = format!("def f(a):\n    if a:\n        {old}\n");
        listed(&Example::of(&[("f.py", &base)]).replacing(old, "raise Odd(a)"))
    };
    assert_eq!(of_exit("raise Odd()"), "");
    assert_eq!(of_exit("return"), "3: pass");
}

#[test]
fn tests_tools_and_excluded_files_are_left_alone() {
    assert_ne!(of_new_file("shop.py", SHOP), "");
    for name in ["tests/helpers.py", "kept/shop.py", "scripts/shop.py", "generated/shop.py"] {
        assert_eq!(of_new_file(name, SHOP), "", "{name}");
    }
}

#[test]
fn the_other_lines_keep_their_bytes() {
    let source = b"# caf\xe9\r\ndef f():\r\n    run(1,\r\n        2)\r\n    x = '\xe9'";
    let example = Example::default().writing("f.py", source);
    let files = example.review().alterable_files();
    let result = altered(&files[0].source, &[&files[0].alterations[0]]);
    assert_eq!(result, b"# caf\xe9\r\ndef f():\r\n    pass\n    x = '\xe9'");
}
