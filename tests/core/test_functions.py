"""Control flow, calls and the values that are neither numbers nor arrays. PYTEST_DONT_REWRITE"""

import enum
import itertools
from collections import namedtuple

import numpy as np
import pytest
from agreement import agree

from jitney import TypingError, njit

Point = namedtuple("Point", "x y weight", defaults=[1.0])
TABLE = np.arange(5)
STEP = 3


class Colour(enum.Enum):
    RED = 1
    BLUE = 5


class Mode(enum.Enum):
    FAST = "fast"
    SLOW = "slow"


class Level(enum.IntEnum):
    LOW = 0
    HIGH = 9


def test_ranges():
    def walk(start, stop, step):
        span = range(start, stop, step)
        total = 0
        for position, item in enumerate(reversed(span), 1):
            total += position * item
        return total, len(span), 4 in span, span[-1] if span else 0

    agree(walk, *itertools.product([-3, 0, 9], [-4, 0, 10], [1, -1, 2, -3, 0]))


def test_loop_else_break_and_continue():
    def search(a, wanted):
        skipped = 0
        for i, item in enumerate(a):
            if item < 0:
                skipped += 1
                continue
            if item == wanted:
                break
        else:
            return -1, skipped
        while i > 1:
            i //= 2
        else:
            skipped += 100
        return i, skipped

    agree(search, *((np.array([3, -1, 4, -1, 5]), k) for k in (3, 5, 6)))


def test_iterators_remember_their_place():
    def f(a):
        pairs = zip(a, range(9), strict=False)
        first = next(pairs)
        total = 0
        for x, i in pairs:
            total += x * i
        for x, _ in pairs:
            total -= x
        return first, total

    agree(f, (np.arange(1, 5),), (np.arange(0),))


def test_unbound_variables():
    def f(n):
        for i in range(n):
            last = i
        if n == 2:
            del last
        return last

    agree(f, (0,), (2,), (3,))


def test_types_settle_across_nested_loops():
    def f(n):
        total, previous = 0, None
        for i in range(n):
            for j in range(i):
                if previous is not None:
                    total += previous[0] / 2
                previous = (j, i)
        return float(total), previous

    agree(f, (0,), (4,))


def test_branches_are_pruned_on_types_and_constants():
    def f(x, scale=None):
        if scale is not None:
            return x * scale.real
        if isinstance(x, tuple):
            return x[0]
        if STEP == 4:
            return x.no_such_attribute
        return x

    agree(f, (1,), ((2.5, 1),), (3, 2.0))


def test_tuples():
    def f(t, i):
        a, (b, c), *rest = (0, t[:2], 7, 8)
        return t[i], t[::-1] + (a, b, c), t * 2 < (9,), 2 in t, len(rest), t.index(t[i]), (*t, i)

    agree(f, *(((1, 2, 3), i) for i in (0, -1, 3)), ((tuple(range(12))), 10))


def test_named_tuples():
    agree(lambda p: (Point(p.y, y=p[0]), p.weight), (Point(1, 2.5),))


def test_enums():
    def f(colour, mode, level):
        other = Colour.BLUE if colour is Colour.RED else Colour(1)
        return other, other.value, mode == Mode.SLOW, mode, level + 1, level == Level.HIGH, Colour(level // 2 + 1)

    agree(f, (Colour.RED, Mode.FAST, Level.LOW), (Colour.BLUE, Mode.SLOW, Level.HIGH))


def test_constant_strings():
    agree(lambda x, how="twice": x * 2 if how == "twice" else len(how), (4,), (4, "größe"))


def test_every_kind_of_parameter():
    @njit
    def inner(a, /, b=2, *rest, c, d=4):
        return a, b, rest, c, d

    agree(lambda t: (inner(1, c=3), inner(*t, d=0, c=1), inner(1, b=5, c=2.5)), ((7, 8, 9),))
    assert inner(1, 2, 3.5, d=6, c=5) == (1, 2, (3.5,), 5, 6)


def test_closures_and_lambdas():
    offset = 10

    def f(n):
        count = 0

        def bump(by=1):
            nonlocal count
            count += by + offset

        for i in range(n):
            bump(i)
        return (lambda g, x: g(g(x)))(lambda v: v * count, 2)

    agree(f, (0,), (3,))


def test_functions_as_arguments():
    apply = njit(lambda function, x: function(x) + 1)
    assert [apply(njit(lambda x: x * 2), 5), apply(lambda x: -x, 5), apply(abs, -5)] == [11, -4, 6]


def test_recursion():
    @njit
    def is_even(n):
        return True if n == 0 else is_odd(n - 1)

    @njit
    def is_odd(n):
        return False if n == 0 else is_even(n - 1)

    @njit
    def mean_halves(a):
        return a[0] if len(a) == 1 else (mean_halves(a[::2]) + mean_halves(a[1::2])) / 2

    assert (is_even(10), is_odd(10), is_odd(20_001)) == (True, False, True)
    assert mean_halves(np.arange(8)) == 3.5
    with pytest.raises(RecursionError):
        is_even(-1)


def test_recursion_with_ever_new_types_is_refused():
    @njit
    def wrap(x, n):
        return n if n == 0 else wrap((x,), n - 1)

    with pytest.raises(TypingError, match="new argument types"):
        wrap(1, 3)


def test_globals_are_frozen():
    read = njit(lambda i: TABLE[i] + STEP)
    assert read(2) == 5
    TABLE[2] = 100
    try:
        assert read(2) == 5
        read.recompile()
        assert read(2) == 103
    finally:
        TABLE[2] = 2


def test_print(capsys):
    njit(lambda x, a: print("x:", x, (1, None), a, sep="|"))(0.1, np.arange(2))
    assert capsys.readouterr().out == "x:|0.1|(1, None)|[0 1]\n"


def test_assert_and_raise():
    def f(x):
        assert x != 1, "one {0}"
        if x == 2:
            raise KeyError("two", x)
        return x

    compiled = agree(f, (0,), (1,), (2,))
    with pytest.raises(AssertionError, match=r"one \{0\}"):
        compiled(1)
