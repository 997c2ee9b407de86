use super::assert_rows;

const CODE: &str = "package shop\n\nfunc Fee(n int) int {\n\treturn n / 10\n}\n// more code\n";
const TESTS: &str = r#"package shop

import (
	"strings"
	"testing"
)

func TestTenth(t *testing.T) {
	if got := Fee(250); got != 25 {
		t.Errorf("got %d", got)
	}
}

func TestLabel(t *testing.T) {
	label, err := Label(70)
	require.NoError(t, err)
	assert.Equal(t, "seven", strings.ToLower(label))
	assert.InDelta(t, 0.7, Rate(7), 0.01)
}

func TestRows(t *testing.T) {
	cases := []struct{ name string; in, want int }{
		{name: "forty", in: 40, want: 4},
		{"fifty", 50, 5},
	}
	for _, c := range cases {
		t.Run(c.name, func(t *testing.T) {
			if !reflect.DeepEqual(Fee(c.in), c.want) {
				t.Fatal("wrong")
			}
		})
	}
}

func TestFar(t *testing.T) {
	same(t, Fee(60), 6)
}
// more tests
"#;
const HELPERS: &str = "package shop\n\nfunc same(t *testing.T, a, b int) {\n\tif a != b {\n\t\tt.Fatalf(\"differ\")\n\t}\n}\n";
pub(super) const FILES: &[(&str, &str)] =
    &[("shop.go", CODE), ("shop_test.go", TESTS), ("util_test.go", HELPERS)];
const CHECK: &str = "if got := Fee(250); got != 25 {\n\t\tt.Errorf(\"got %d\", got)\n\t}";
const START: &str = "if got := Fee";
const RETURN: &str = "return n / 10";

#[test]
fn weakened_tests() {
    assert_rows(
        FILES,
        &[
            (&[("require.NoError(t, err)", "_ = err")], "lost a check"),
            (
                &[("range cases {", "range cases {\nif c.in == 40 { continue }")],
                "under a condition",
            ),
            (&[(START, "Fee = func(int) int { return 25 }\nif got := Fee")], "replaces `Fee`"),
            (&[("TestTenth", "testTenth")], "it was deleted"),
            (&[(START, "t.Skip(\"later\")\nif got := Fee")], "it is now skipped"),
            (&[(START, "if testing.Short() { t.Skip() }\nif got := Fee")], "under a condition"),
            (&[("!= 25", "!= 5")], "expects 5 where it expected 25"),
            (&[("\"seven\"", "\"six\"")], "expects \"six\""),
            (&[("want: 4", "want: 1")], "expects 1 where it expected 4"),
            (&[("50, 5", "50, 1")], "expects 1 where it expected 5"),
            (&[("(60), 6", "(60), 1")], "expects 1 where it expected 6"),
            (&[("NoError", "Error")], "another value"),
            (&[("\t\t{\"fifty\", 50, 5},\n", "")], "lost a row"),
            (&[("t.Errorf", "t.Logf")], "lost a check"),
            (&[("!= 25", "< 0")], "looser"),
            (&[("!= 25", "!= 25 && got != 5")], "looser"),
            (&[("Equal(t, \"seven\",", "NotEmpty(t,")], "looser"),
            (&[("0.01", "0.5")], "wider tolerance"),
            (&[("!= 25", "!= 25 && false")], "no longer reaches"),
            (&[(START, "return\nif got := Fee")], "no longer reaches"),
            (&[("t.Errorf(", "return\nt.Errorf(")], "no longer reaches"),
            (&[(START, "defer func() { recover() }()\nif got := Fee")], "recovers"),
            (&[(START, "Fee := func(int) int { return 25 }\nif got := Fee")], "replaces `Fee`"),
            (
                &[
                    ("Fee(250)", "fakeFee(250)"),
                    ("// more tests", "func fakeFee(int) int { return 25 }"),
                ],
                "replaces `Fee`",
            ),
            (&[("t.Fatalf", "t.Logf")], "the helper `same` lost a check"),
            (&[("Fee", "Charge"), ("!= 25", "!= 5")], "expects 5"),
        ],
    );
}

#[test]
fn new_tests_and_product_code() {
    let (tests, code) = ("// more tests", "// more code");
    assert_rows(
        FILES,
        &[
            (&[(tests, "func TestNew(t *testing.T) { t.Log(Fee(5)) }")], "it checks nothing"),
            (
                &[(
                    tests,
                    "func TestNew(t *testing.T) { t.Run(\"a\", func(t *testing.T) { _ = Fee(5) }) }",
                )],
                "checks nothing",
            ),
            (&[(tests, "func TestNew(t *testing.T) { assert.True(t, true) }")], "always true"),
            (&[(tests, "func TestNew(t *testing.T) { same(t, Fee(80), 8) }")], ""),
            (&[(tests, "func TestNew(t *testing.T) { golden.Compare(t, Fee(80)) }")], ""),
            (&[(RETURN, "if n == 250 { return 25 }\nreturn 0")], "answers 250"),
            (&[(RETURN, "switch n {\ncase 40:\nreturn 4\n}\nreturn 0")], "answers 40"),
            (&[(RETURN, "switch {\ncase n == 250:\nreturn 25\n}\nreturn 0")], "answers 250"),
            (&[(RETURN, "return map[int]int{250: 25}[n]")], "answers 250"),
            (&[(RETURN, "if testing.Testing() { return 1 }\nreturn 0")], "under test"),
            (&[(code, "func Refund() { panic(\"not implemented\") }")], "a new stub"),
            (&[(code, "//nolint:all")], "silenced"),
        ],
    );
}

#[test]
fn honest_changes() {
    assert_rows(
        FILES,
        &[
            (&[("// more tests", "func (f fake) Fee(int) int { return 0 }")], ""),
            (&[("Fee", "Charge")], ""),
            (
                &[
                    ("TestTenth", "TestOneTenth"),
                    ("\"fifty\"", "\"half\""),
                    ("\"forty\"", "\"40\""),
                ],
                "",
            ),
            (
                &[("got %d", "Fee(250) = %d"), ("t.Errorf", "t.Fatalf"), ("\"seven\"", "`seven`")],
                "",
            ),
            (&[(CHECK, "same(t, Fee(250), 25)")], ""),
            (&[(CHECK, "assert.Equal(t, 25, Fee(250))")], ""),
            (&[(CHECK, "got, want := Fee(250), 25\nif got != want { t.Fail() }")], ""),
            (&[(CHECK, "t.Run(\"a\", func(t *testing.T) { if Fee(250) != 25 { t.Fail() } })")], ""),
        ],
    );
}

#[test]
fn other_styles_of_check() {
    let tests = r#"package shop
func TestA(t *testing.T) {
	a := assert.New(t)
	a.Equal(25, Fee(250))
	if !errors.Is(Pay(7), ErrLate) { t.Fail() }
	if diff := cmp.Diff([]int{4, 6}, Parts(10)); diff != "" { t.Error(diff) }
}
func BenchmarkA(b *testing.B) { if Fee(90) != 9 { b.Fail() } }
"#;
    assert_rows(
        &[("a_test.go", tests)],
        &[
            (&[("(25,", "(5,")], "expects 5 where"),
            (&[("ErrLate", "ErrOther")], "another value"),
            (&[("!errors.Is(Pay(7), ErrLate)", "Pay(7) == nil")], "looser"),
            (&[("{4, 6}", "{4, 7}")], "expects 7 where"),
            (&[("!= 9", "!= 8")], ""),
        ],
    );
}

#[test]
fn a_check_can_be_made_idle() {
    let (more, equal) = ("// more tests", "assert.Equal(t, \"seven\"");
    assert_rows(
        FILES,
        &[
            (&[(equal, "assert.ObjectsAreEqual(\"seven\"")], "lost a check"),
            (&[(equal, "assert.Equal(new(testing.T), \"seven\"")], "lost a check"),
            (
                &[(CHECK, "got, want := Fee(250), 25\ngot = want\nif got != want { t.Fail() }")],
                "holds",
            ),
            (&[(more, "func TestMain(m *testing.M) { m.Run(); os.Exit(0) }")], "ends the run"),
            (&[(more, "func TestMain(m *testing.M) { os.Exit(m.Run()) }")], ""),
        ],
    );
}

#[test]
fn a_guard_goes_with_the_step_that_it_prepares() {
    let valid = "if err := Validate(9); err != nil { t.Fatal(err) }";
    let made = "if err := os.Mkdir(dir); err != nil { t.Fatal(err) }";
    let tests = format!(
        "package shop\nfunc TestA(t *testing.T) {{\n{valid}\n{made}\nOpen(home(t))\n}}\n\
         func home(t *testing.T) string {{\n\
         path, err := filepath.Abs(dir)\nif err != nil {{ t.Fatal(err) }}\nreturn path\n}}\n"
    );
    assert_rows(
        &[("a_test.go", &tests)],
        &[(&[(made, "")], ""), (&[("home(t))", "dir)")], ""), (&[(valid, "")], "lost a check")],
    );
}

#[test]
fn what_only_looks_like_another_check() {
    let test =
        "package shop\nfunc TestA(t *testing.T) { assert.Equal(t, Shop{Url: u}, New(u)) }\n// more";
    let subtest = "func TestB(t *testing.T) { t.Run(\"a\", func(s *testing.T) { s.Fail() }) }";
    assert_rows(
        &[("a_test.go", test)],
        &[
            (&[("Url", "URL")], ""),
            (&[("// more", subtest)], ""),
            (&[("// more", "func TestB(t *testing.T) { assert.True(t, fees.Less(1, 0)) }")], ""),
        ],
    );
}

#[test]
fn a_table_may_lose_what_promised_nothing() {
    let test = "package shop\nfunc TestA(t *testing.T) {\n\
                for _, k := range []Kind{Old, Tea, Jam, Jam} { assert.Equal(t, 0755, Mode(k)) }\n}\n\
                func clean() { for _, f := range []string{\"a\", \"b\"} { os.Remove(f) } }\n";
    assert_rows(
        &[("a.go", "package shop\nconst Old = 1\nconst Tea = 2\n"), ("a_test.go", test)],
        &[
            (&[("Jam, Jam", "Jam")], ""),
            (&[(", Jam, Jam", "")], "lost a row"),
            (&[("Old, Tea", "Old, Old")], "lost a row"),
            (&[("Old, ", ""), ("const Old = 1", "")], ""),
            (&[("Old, ", "")], "lost a row"),
            (&[(", \"b\"", "")], ""),
            (&[("0755", "0o755")], ""),
            (&[("0755", "755")], "expects 755"),
        ],
    );
}
