"""`np.errstate` with 'raise' does as NumPy does, or is refused."""

import itertools

import numpy as np
import pytest
from agreement import agree, define

import jitney

# Beside one another, these give each kind of error alone, several at once, and none.
VALUES = [2.0, 0.0, -1.0, 1e300, 1e-300, np.inf, np.nan]
PAIRS = [(np.array([1.5, x]), np.array([3.0, y])) for x, y in itertools.product(VALUES, VALUES)]


def within(settings, statement):
    return define(f"def f(a, b):\n with np.errstate({settings}):\n  {statement}")


@pytest.mark.parametrize("settings", ["divide='raise'", "over='raise'", "under='raise'", "all='raise', divide='warn'"])
@pytest.mark.parametrize(
    "statement",
    [
        "return np.sqrt(a / b) * a",
        "a /= b",
        "return a[1] * b[1], a[1] / b[1]",
        "return np.where(a > b, np.log(a), np.maximum(a, b))",
    ],
)
def test_errors_are_numpys(settings, statement):
    agree(within(settings, statement), *PAIRS)


def test_other_types():
    halves, singles, integers = (np.array([3, 0, 100], dtype) for dtype in (np.float16, np.float32, np.int8))
    agree(within("all='raise'", "return a // b"), (integers, 0), (integers, 2), (halves, 0.0), (singles, 3))
    agree(within("all='raise'", "return a * b"), (singles, 1e300), (halves, 1000), (singles * 1j, 1e37), (integers, 99))
    agree(within("all='raise'", "return a * b + 1"), (1e300, 1e300))


def test_blocks_nest_and_end():
    def f(a, b):
        caught = 0
        for _ in range(2):
            with np.errstate(divide="raise"):
                with np.errstate(divide="ignore", invalid="raise"):
                    quiet = a / b
                try:
                    with np.errstate(over="raise"):
                        np.multiply(a, b)
                    np.divide(a, b)
                except FloatingPointError:
                    caught += 1
                np.subtract(a, b)
        return quiet, caught, (a / b).sum()

    agree(f, *PAIRS)


@pytest.mark.parametrize(
    "statement",
    [
        "return a.sum()",
        "c = a.astype(np.float32)\n return c",
        "return np.outer(a, b) @ np.outer(a, b)",
        "return np.sinc(a)",
        "return np.divide(a, b, out=a, where=b > 0)",
        "return np.floor_divide.reduce(np.arange(3))",
        "return np.argmax(a) + np.argmax(b)",
    ],
)
def test_what_cannot_be_watched_is_refused(statement):
    with pytest.raises(jitney.TypingError, match="errstate"):
        jitney.njit(within("all='raise'", statement))(*PAIRS[0])


def test_other_actions_are_refused():
    with pytest.raises(jitney.TypingError, match="'ignore', 'warn' and 'raise'"):
        jitney.njit(within("all='call'", "return a"))(*PAIRS[0])
