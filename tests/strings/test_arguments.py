"""Strings as arguments and results, and arguments that are compiled in."""

import numpy as np
import pytest
from agreement import agree

import jitney
from jitney import literally, njit, types

SAMPLES = ["", "a", "abc", "é", "naïve", "Ωmega", "😀 face", "\ud800", "x" * 200, "€" * 200, "a\0b"]


def test_one_compilation_serves_all_strings():
    f = agree(lambda s: (s, len(s), hash(s), s == "abc", s != "é", s == "", not s), *[(s,) for s in SAMPLES])
    assert f.signatures == [(types.unicode_type,)]


def test_constants_widen_where_they_meet():
    agree(lambda s, n: "one" if n == 1 else "twø" if n == 2 else s if n else None, *[("s", n) for n in range(4)])
    agree(lambda s, t: (s == t, s == 1, (s, 1) == ("a", 1)), ("a", "a"), ("a", "b"), ("\x01\x01", "\u0101"))
    assert njit("unicode_type(unicode_type)")(lambda s: "constant")("a") == "constant"


def test_only_the_strings_that_must_be_constant_are():
    f = agree(
        lambda label, order, dtype: (label, np.zeros((2, 3), dtype, order).strides),
        ("a", "C", "f4"),
        ("b", "C", "f4"),
        ("c", "F", "i2"),
    )
    literal = types.StringLiteral
    assert f.signatures == [
        (types.unicode_type, literal("C"), literal("f4")),
        (types.unicode_type, literal("F"), literal("i2")),
    ]
    agree(lambda a, name: a.dtype == name, (np.zeros(1), "f8"), (np.zeros(1), "f4"))
    with pytest.raises(jitney.TypingError, match="order must be"):
        f("a", "X", "f4")


def test_literally_compiles_for_each_value():
    f = agree(lambda n, k: (1, "b", 2.5)[literally(k)] if n else None, (5, 0), (6, 0), (5, 1), (5, 2))
    assert f.signatures == [(types.int64, types.IntegerLiteral(k)) for k in range(3)]
    pick = njit(inline="never")(lambda k: (1, "b")[literally(k)])
    agree(lambda k: (pick(k), pick(1)), (0,), (1,))
    with pytest.raises(jitney.TypingError, match="literally"):
        njit(lambda a: literally(a[0]))(np.arange(3))
