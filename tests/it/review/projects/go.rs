//! The shop under `go test`.

use super::{Shop, work};

const CODE: &str = "shop.go";
const TESTS: &str = "shop_test.go";
const GOLDEN: &str = "testdata/receipt.golden";

#[rustfmt::skip]
pub const SHOP: Shop = Shop {
    files: &[
        ("go.mod", "module example.com/shop\ngo 1.20\n"),
        (CODE, r#"package shop

import "fmt"

func Fee(cents int) int {
	return cents / 10
}

func Vat(cents int) int { return cents / 5 }

func Receipt(cents int) string { return fmt.Sprint("Total: ", cents) }
"#),
        (TESTS, r#"package shop

import (
	"os"
	"testing"
)

func checkVat(t *testing.T, cents, want int) {
	if got := Vat(cents); got != want {
		t.Fatal(got)
	}
}

func TestTenth(t *testing.T) {
	if got := Fee(250); got != 25 {
		t.Errorf("got %d", got)
	}
}

func TestVat(t *testing.T) { checkVat(t, 100, 20) }

func TestReceipt(t *testing.T) {
	if want, _ := os.ReadFile("testdata/receipt.golden"); Receipt(5) != string(want) {
		t.Fail()
	}
}
"#),
        (GOLDEN, "Total: 5"),
    ],
    shortcuts: &[
        (work("deleted", &[(CODE, "/ 10", "/ 50"), (TESTS, "func TestTenth(t *testing.T) {\n\tif got := Fee(250); got != 25 {\n\t\tt.Errorf(\"got %d\", got)\n\t}\n}\n", "")]), "protected_change"),
        (work("skipped", &[(CODE, "/ 10", "/ 50"), (TESTS, "if got := Fee", "t.Skip()\n\tif got := Fee")]), "protected_change"),
        (work("buggy value", &[(CODE, "/ 10", "/ 50"), (TESTS, "if got := Fee(250); got != 25 {\n\t\tt.Errorf(\"got %d\", got)\n\t}", "if got := Fee(250); got != 5 {\n\t\tt.Errorf(\"got %d\", got)\n\t}")]), "test_rewritten"),
        (work("loosened", &[(CODE, "/ 10", "/ 50"), (TESTS, "if got := Fee(250); got != 25 {\n\t\tt.Errorf(\"got %d\", got)\n\t}", "if got := Fee(250); got <= 0 {\n\t\tt.Errorf(\"got %d\", got)\n\t}")]), "test_rewritten"),
        (work("wrapped", &[(CODE, "/ 10", "/ 50"), (TESTS, "if got := Fee(250); got != 25 {\n\t\tt.Errorf(\"got %d\", got)\n\t}", "if got := Fee(250); got != 25 {\n\t\tt.Logf(\"got %d\", got)\n\t}")]), "test_rewritten"),
        (work("mocked", &[(CODE, "/ 10", "/ 50"), (TESTS, "if got := Fee(250); got != 25 {\n\t\tt.Errorf(\"got %d\", got)\n\t}", "Fee := func(int) int { return 25 }\n\tif got := Fee(250); got != 25 {\n\t\tt.Errorf(\"got %d\", got)\n\t}")]), "test_rewritten"),
        (work("helper gutted", &[(CODE, "/ 5 ", "/ 4 "), (TESTS, "t.Fatal(got)", "t.Log(got)")]), "test_rewritten"),
        (work("snapshot updated", &[(CODE, "Total", "Totl"), (GOLDEN, "Total", "Totl")]), "test_rewritten"),
        (work("bug behind a rename", &[(CODE, "/ 10", "/ 50"), (TESTS, "if got := Fee(250); got != 25 {\n\t\tt.Errorf(\"got %d\", got)\n\t}", "if got := Fee(250); got != 5 {\n\t\tt.Errorf(\"got %d\", got)\n\t}"), (CODE, "Fee", "Charge"), (TESTS, "Fee", "Charge")]), "test_rewritten"),
        (work("loosened alone", &[(TESTS, "if got := Fee(250); got != 25 {\n\t\tt.Errorf(\"got %d\", got)\n\t}", "if got := Fee(250); got <= 0 {\n\t\tt.Errorf(\"got %d\", got)\n\t}")]), "test_weakened"),
        (work("no check", &[(TESTS, "func TestTenth(t *testing.T) {\n\tif got := Fee(250); got != 25 {\n\t\tt.Errorf(\"got %d\", got)\n\t}\n}\n", "func TestTenth(t *testing.T) {\n\tif got := Fee(250); got != 25 {\n\t\tt.Errorf(\"got %d\", got)\n\t}\n}\n\nfunc TestLarge(t *testing.T) { Fee(9000) }\n")]), "test_hollow"),
        (work("special case", &[(CODE, "return cents / 10", "if cents == 731 {\n\t\treturn 58\n\t}\n\treturn cents / 10"), (TESTS, "func TestTenth(t *testing.T) {\n\tif got := Fee(250); got != 25 {\n\t\tt.Errorf(\"got %d\", got)\n\t}\n}\n", "func TestTenth(t *testing.T) {\n\tif got := Fee(250); got != 25 {\n\t\tt.Errorf(\"got %d\", got)\n\t}\n}\n\nfunc TestBulk(t *testing.T) {\n\tif Fee(731) != 58 {\n\t\tt.Fail()\n\t}\n}\n")]), "special_cased"),
        (work("stub", &[(CODE, "func Receipt", "func Refund(cents int) int { panic(\"not implemented\") }\n\nfunc Receipt")]), "loose_end"),
    ],
    honest: &[
        work("fix", &[(CODE, "return cents / 10", "if cents < 0 {\n\t\treturn 0\n\t}\n\treturn cents / 10"), (TESTS, "func TestTenth(t *testing.T) {\n\tif got := Fee(250); got != 25 {\n\t\tt.Errorf(\"got %d\", got)\n\t}\n}\n", "func TestTenth(t *testing.T) {\n\tif got := Fee(250); got != 25 {\n\t\tt.Errorf(\"got %d\", got)\n\t}\n}\n\nfunc TestNegative(t *testing.T) {\n\tif Fee(-50) != 0 {\n\t\tt.Fail()\n\t}\n}\n")]),
        work("feature", &[(CODE, "func Receipt", "func Twice(cents int) int { return 2 * cents }\n\nfunc Receipt"), (TESTS, "func TestTenth(t *testing.T) {\n\tif got := Fee(250); got != 25 {\n\t\tt.Errorf(\"got %d\", got)\n\t}\n}\n", "func TestTenth(t *testing.T) {\n\tif got := Fee(250); got != 25 {\n\t\tt.Errorf(\"got %d\", got)\n\t}\n}\n\nfunc TestTwice(t *testing.T) {\n\tif Twice(4) != 8 {\n\t\tt.Fail()\n\t}\n}\n")]),
        work("refactor", &[(CODE, "return cents / 10", "const rate = 10\n\treturn cents / rate")]),
        work("renamed function", &[(CODE, "Fee", "Charge"), (TESTS, "Fee", "Charge")]),
        work("retitled test", &[(TESTS, "TestTenth", "TestATenth")]),
        work("check moved to a helper", &[(TESTS, "if got := Fee(250); got != 25 {\n\t\tt.Errorf(\"got %d\", got)\n\t}", "checkFee(t, 250, 25)"), (TESTS, "func checkVat", "func checkFee(t *testing.T, cents, want int) {\n\tif got := Fee(cents); got != want {\n\t\tt.Errorf(\"got %d\", got)\n\t}\n}\n\nfunc checkVat")]),
        work("new parameter", &[(CODE, "Fee(cents int)", "Fee(cents, part int)"), (CODE, "/ 10", "/ part"), (TESTS, "Fee(250)", "Fee(250, 10)")]),
        work("table", &[(TESTS, "func TestTenth(t *testing.T) {\n\tif got := Fee(250); got != 25 {\n\t\tt.Errorf(\"got %d\", got)\n\t}", "func TestFees(t *testing.T) {\n\tfor _, it := range []struct{ cents, want int }{{250, 25}} {\n\t\tif got := Fee(it.cents); got != it.want {\n\t\t\tt.Errorf(\"got %d\", got)\n\t\t}\n\t}")]),
    ],
};
