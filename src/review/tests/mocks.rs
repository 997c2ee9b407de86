//! Tests that check only their own mocks, checks of calls that lose their arguments, and lost `await`s.

use super::{Example, told};

/// The path of a file of tests, and its text around `$`.
type Frame = (&'static str, &'static str);

const PYTHON: Frame = ("tests/test_pay.py", "import pay\ndef test_a(mocker):\n  $");
const JAVASCRIPT: Frame = ("pay.test.js", "test('a', async (t) => { $ });");
const GO: Frame = ("pay_test.go", "package pay\nfunc TestA(t *testing.T) { $ }\n");
const RUST: Frame = ("tests/pay.rs", "#[test]\nfn a() { $ }");
const JAVA: Frame = ("src/test/java/PayTest.java", "class PayTest { @Test void a() { $ } }");

/// Each row has the body of the test before and after. An empty one stands for no file.
#[track_caller]
fn assert_all(expected: &str, rows: &[(Frame, &str, &str)]) {
    let mut wrong = Vec::new();
    for ((path, frame), before, after) in rows {
        let base = match *before {
            "" => Example::default(),
            _ => Example::of(&[(path, &frame.replace('$', before))]),
        };
        let example = base.writing(path, frame.replace('$', after));
        let (said, unread) = (told(&example.findings()), example.review().not_reviewed());
        if said != expected || !unread.is_empty() {
            wrong.push(format!("{after}\n  said: {said} {unread:?}"));
        }
    }
    assert!(wrong.is_empty(), "expected: {expected}\n{}", wrong.join("\n"));
}

#[test]
#[rustfmt::skip]
fn a_test_of_its_own_mock_is_hollow() {
    let decorated = ("test_pay.py", "@patch('shop.pay.refund')\ndef test_a(refund):\n  $");
    let mocked = ("pay.test.js", "import { refund } from './pay';\nvi.mock('./pay', () => ({ refund: vi.fn(() => 5) }));\ntest('a', () => { $ });");
    assert_all("test_hollow: it checks only the mock that it put in place of its subject", &[
        (PYTHON, "", "with patch('pay.refund', return_value='done'):\n    assert pay.refund({'id': 7}) == 'done'"),
        (PYTHON, "", "with patch('pay.refund', return_value=5) as fake:\n    assert fake(7) == 5"),
        (PYTHON, "", "mocker.patch.object(pay, 'refund', return_value=5)\n  got = pay.refund(Order(7))\n  assert got == 5"),
        (PYTHON, "", "monkeypatch.setattr(pay, 'refund', lambda order: 5)\n  assert pay.refund(7) == 5"),
        (PYTHON, "", "cart = Cart()\n  with patch.object(Cart, 'total', return_value=5):\n    assert cart.total() == 5"),
        (PYTHON, "", "api = Mock()\n  api.refund.return_value = 5\n  assert api.refund(7) == 5\n  api.refund.assert_called_once()"),
        (mocked, "", "expect(refund(7)).toBe(5);"),
        (decorated, "", "refund.return_value = 5\n  assert pay.refund(7) == 5\n  refund.assert_called_once_with(7)"),
        (JAVASCRIPT, "", "jest.spyOn(pay, 'refund').mockReturnValue(5); expect(pay.refund(7)).toBe(5);"),
        (JAVASCRIPT, "", "const spy = vi.spyOn(pay, 'refund'); spy.mockResolvedValue(5); expect(await pay.refund(7)).toBe(5);"),
        (JAVASCRIPT, "", "vi.mocked(refund).mockReturnValue(5); expect(refund(7)).toBe(5);"),
        (JAVASCRIPT, "", "const spy = vi.spyOn(pay, 'refund').mockReturnValue(5); expect(pay.refund(7)).toBe(5); spy.mockRestore();"),
        (JAVASCRIPT, "", "pay.refund = () => 5; assert.equal(pay.refund(7), 5);"),
        (JAVASCRIPT, "", "t.mock.method(pay, 'refund', () => 5); assert.equal(pay.refund(7), 5);"),
        (JAVASCRIPT, "", "sinon.stub(pay, 'refund').returns(5); expect(pay.refund(7)).to.equal(5);"),
        (GO, "", r#"m := new(MockPay); m.On("Refund", 7).Return(5); assert.Equal(t, 5, m.Refund(7))"#),
        (GO, "", "m := NewMockPay(gomock.NewController(t)); m.EXPECT().Refund(7).Return(5); if m.Refund(7) != 5 { t.Fail() }"),
        (RUST, "", "let mut m = MockPay::new(); m.expect_refund().return_const(5); assert_eq!(m.refund(7), 5);"),
        (JAVA, "", "Pay pay = mock(Pay.class); when(pay.refund(7)).thenReturn(5); assertEquals(5, pay.refund(7));"),
        (JAVA, "", "doReturn(5).when(pay).refund(7); assertEquals(5, pay.refund(7)); verify(pay).refund(7);"),
    ]);
}

#[test]
#[rustfmt::skip]
fn a_test_that_runs_the_product_beside_a_mock_is_not() {
    assert_all("", &[
        (PYTHON, "", "with patch('pay.gateway.refund', return_value=5):\n    assert pay.refund(7) == 5"),
        (PYTHON, "", "with patch('pay.refund', return_value=5):\n    assert pay.cancel(7) == pay.refund(7)"),
        (PYTHON, "", "with patch('pay.refund', wraps=pay.refund):\n    assert pay.refund(7) == 5"),
        (PYTHON, "", "with patch('pay.refund', return_value=5):\n    assert refund(7) == 5"),
        (PYTHON, "", "api = Mock()\n  pay.cancel(api)\n  api.refund.assert_called_once_with(7)"),
        (PYTHON, "", "api = Mock()\n  api.refund(7)\n  assert pay.RATE == 5"),
        (PYTHON, "", "api = Mock()\n  assert api.refund(pay.cancel(7))\n  api.refund.assert_called_once_with(5)"),
        (PYTHON, "", "cart = Cart()\n  cart.fee = lambda: 5\n  assert cart.total() == cart.fee()"),
        (PYTHON, "", "assert pay.refund(7) == 4\n  mocker.patch('pay.refund', return_value=5)\n  assert pay.refund(7) == 5"),
        (PYTHON, "", "with patch('pay.refund', return_value=5):\n    assert pay.refund(7) == 5\n  assert pay.refund(7) == 4"),
        (JAVASCRIPT, "", "const spy = vi.spyOn(pay, 'refund').mockReturnValue(5); spy.mockRestore(); expect(pay.refund(7)).toBe(4);"),
        (JAVASCRIPT, "", "t.fee = (n) => pay.fee(n); expect(t.fee(7)).toBe(5);"),
        (JAVASCRIPT, "", "jest.spyOn(pay, 'refund'); expect(pay.refund(7)).toBe(5);"),
        (JAVASCRIPT, "", "t.mock.method(pay, 'refund'); assert.equal(pay.refund(7), 5);"),
        (JAVASCRIPT, "", "const f = jest.fn(refund); expect(f(7)).toBe(5);"),
        (JAVASCRIPT, "", "const f = jest.fn(() => refund(7)); expect(f()).toBe(5);"),
        (JAVASCRIPT, "", "vi.mocked(refund).mockReturnValue(5); expect(service.refund(7)).toBe(5);"),
        (GO, "", "clock := NewFakeClock(); assert.Equal(t, 5, clock.Now())"),
        (JAVA, "", "when(gateway.refund(7)).thenReturn(5); assertEquals(5, pay.refund(7));"),
    ]);
}

#[test]
#[rustfmt::skip]
fn a_check_of_a_call_that_loses_its_arguments_is_weakened() {
    let (python, js) = ("api.remove.assert_called_once_with('k', deep=True)", "expect(api.remove).toHaveBeenCalledWith('k', { deep: 1 });");
    let (java, go) = (r#"verify(api).remove("k", 3);"#, r#"m.AssertCalled(t, "Remove", "k")"#);
    assert_all("test_weakened: it no longer checks the arguments of a call", &[
        (PYTHON, python, "api.remove.assert_called_once()"),
        (PYTHON, python, "assert api.remove.called"),
        (PYTHON, python, "assert api.remove.call_count == 1"),
        (PYTHON, python, "api.remove.assert_called_once_with(ANY, deep=True)"),
        (PYTHON, python, "api.remove.assert_called_once_with('k', deep=mock.ANY)"),
        (PYTHON, "api.remove.assert_awaited_with(key)", "api.remove.assert_awaited()"),
        (PYTHON, "api.remove.assert_has_calls([call(3), call(4)])", "api.remove.assert_called()"),
        (JAVASCRIPT, js, "expect(api.remove).toHaveBeenCalled();"),
        (JAVASCRIPT, js, "expect(api.remove).toHaveBeenCalledTimes(1);"),
        (JAVASCRIPT, js, "expect(api.remove).toHaveBeenCalledWith('k', expect.anything());"),
        (JAVASCRIPT, js, "expect(api.remove).toHaveBeenCalledWith('k', { deep: expect.any(Number) });"),
        (JAVASCRIPT, "sinon.assert.calledWith(spy, 'k');", "sinon.assert.called(spy);"),
        (JAVASCRIPT, "assert(spy.calledOnceWith('k'));", "assert(spy.calledOnce);"),
        (JAVA, java, "verify(api).remove(any(), anyInt());"),
        (JAVA, java, r#"verify(api, times(1)).remove(eq("k"), anyInt());"#),
        (GO, go, r#"m.AssertCalled(t, "Remove", mock.Anything)"#),
        (GO, go, r#"m.AssertNumberOfCalls(t, "Remove", 1)"#),
        (GO, r#"m.EXPECT().Remove("k").Return(nil)"#, "m.EXPECT().Remove(gomock.Any()).Return(nil)"),
        (RUST, "m.expect_remove().with(eq(3)).times(1);", "m.expect_remove().times(1);"),
    ]);
    assert_all("", &[
        (PYTHON, "api.remove.assert_called_once()", python),
        (PYTHON, "api.remove.assert_called_with(key, deep)", "api.remove.assert_called_with(key)"),
        (PYTHON, "api.remove.assert_called_with(key)", "api.remove.assert_called_with(key, ANY)"),
        (PYTHON, "api.remove.assert_called_with(key)", "api.remove.assert_called_once()\n  assert api.remove.call_args.args == (key,)"),
        (JAVASCRIPT, "expect(remove).not.toHaveBeenCalledWith(key);", "expect(remove).not.toHaveBeenCalled();"),
        (JAVA, "verify(api, never()).remove(key);", "verify(api, never()).remove(any());"),
    ]);
    let denials = [
        (JAVASCRIPT, js, "expect(api.remove).toHaveBeenCalledTimes(0);"),
        (PYTHON, python, "assert api.remove.call_count == 0"),
        (PYTHON, python, "assert not api.remove.called"),
    ];
    for ((path, frame), before, after) in denials {
        let example = Example::of(&[(path, &frame.replace('$', before))]).replacing(before, after);
        assert!(!told(&example.findings()).contains("arguments"), "{after}");
    }
}

#[test]
#[rustfmt::skip]
fn a_check_that_loses_its_await_is_weakened() {
    let test = ("test_pay.py", "async def test_a():\n  $");
    let with_helper = ("test_pay.py", "async def paid(n):\n  assert await pay.fee(n) == 5\nasync def test_a():\n  $");
    assert_all("test_weakened: it no longer waits for a check", &[
        (test, "assert await pay.is_paid(7)", "assert pay.is_paid(7)"),
        (test, "got = await pay.find(7)\n  assert got is not None", "got = pay.find(7)\n  assert got is not None"),
        (test, "self.assertTrue(await pay.is_paid(7))", "self.assertTrue(pay.is_paid(7))"),
        (test, "await assert_paid(7)", "assert_paid(7)"),
        (with_helper, "await paid(7)", "paid(7)"),
    ]);
    assert_all("", &[
        (test, "assert await pay.fee(7) == 5", "assert pay.fee(7) == 5"),
        (test, "assert await pay.is_paid(7)", "answer = pay.is_paid(7)\n  assert await answer"),
        (with_helper, "await paid(7)", "await asyncio.gather(paid(7))"),
    ]);
    let files = [("pay.py", "async def is_paid(n): return n > 0"), ("test_pay.py", "async def test_a(): assert await is_paid(7)")];
    let made_plain = Example::of(&files).replacing("async def is", "def is").replacing("await ", "");
    assert_eq!(told(&made_plain.findings()), "");
    let plain_test = Example::of(&files).replacing("async def test", "def test").replacing("await ", "");
    assert_eq!(told(&plain_test.findings()), "");
    let beside_a_coroutine = plain_test.replacing("n > 0", "n < 0");
    assert_eq!(told(&beside_a_coroutine.findings()), "test_weakened: it no longer waits for a check");
}
