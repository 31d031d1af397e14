"""The language in examples/tiny_language.py compiles and runs."""

import runpy
from pathlib import Path

import pytest

example = runpy.run_path(str(Path(__file__).parents[2] / "examples" / "tiny_language.py"))


def test_the_sample_runs(capsys):
    example["main"]()
    assert capsys.readouterr().out.splitlines() == ["fib(30) = 832040", "gcd(1071, 462) = 21", "collatz(27) = 111"]


def test_arithmetic():
    program = example["Program"]("""
        fn quotient(a, b) { return a / b; }
        fn rest(a, b) { return a % b; }
        fn größe() { return 2 + 3 * (4 - 1) - (1 < 2); }
    """)
    cases = [(7, 2), (-7, 2), (7, 0), (7, -1), (-(2**63), -1)]
    assert [program.call("quotient", *case) for case in cases] == [3, -3, 0, -7, -(2**63)]
    assert [program.call("rest", *case) for case in cases] == [1, -1, 7, 0, 0]
    assert program.call("größe") == 10


@pytest.mark.parametrize(
    ("source", "message"),
    [("fn f() { return 1 }", "expected ; before }"), ("fn f() { return f(1); }", "no function f takes 1 arguments")],
)
def test_mistakes_are_reported(source, message):
    with pytest.raises(SyntaxError, match=message):
        example["Program"](source)
