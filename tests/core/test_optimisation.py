"""What the passes should achieve, read off the IR, with the results checked too."""

import math
import re

import numpy as np
import pytest
from agreement import agree, define

from jitney import njit

RNG = np.random.default_rng(0)
X, M = RNG.random(50), RNG.random((21, 21))


def optimised(source, *args, **options):
    """The function is `f(x, m)`, and `out` is a copy of x."""
    function = define(
        "def f(x, m):\n out = x.copy()\n" + "".join(f" {line}\n" for line in source.split("\n")) + " return out"
    )
    return next(iter(agree(function, args or (X, M), **options).inspect_ir().values()))


@pytest.mark.parametrize(
    "source",
    [
        "for i in range(len(x)): out[i] = x[i] * 2 + 1",
        "for i in range(1, len(x) - 1): out[i] = x[i - 1] + x[i + 1]",
        "for i in range(len(x)):\n if x[i] > 0.5: out[i] = 1 / x[i]",
        "i = 0\nwhile i < len(x):\n out[i] += x[i]\n i += 1",
        "n = 0\nfor v in x:\n if v > 0.5: n += 1\nout[0] = n",
        "for i in range(len(x) - 5):\n for k in range(len(m[0]) // 4): out[i] += x[i + k] * m[0, k]",
        "for i in range(len(x)):\n t, k = x[i], 0\n while t < 9 and k < 20: t, k = t * 1.5 + 0.1, k + 1\n out[i] = k",
        "out[1:] = x[1:] * x[:-1]",
    ],
)
def test_loop_is_vectorised_without_bounds_checks(source):
    text = optimised(source)
    assert re.search(r" x\d+ = ", text)
    assert not re.search(r"check_bounds.*\n(.*\n)*.* x\d+ = ", text)


@pytest.mark.parametrize("name", "sin cos tan exp expm1 log log1p log2 atan tanh sinh cosh asinh erf".split())
def test_vector_maths_is_accurate(name):
    values = np.r_[RNG.random(200) * 10, 1e-300, 700.0, 710.0 if name in ("sinh", "cosh") else 1.0, math.nan]
    optimised(f"for i in range(len(x)): out[i] = math.{name}(x[i])", values, M, ulps=2)


def test_periodic_indexes():
    for size in (1, 3, 8, 50):
        text = optimised("for i in range(len(x)): out[i] = x[i - 1] + x[(i + 1) % len(x)]", X[:size], M)
    assert not re.search("floor_mod|urem|umul_high|check_bounds", text)


def test_narrow_integers_keep_their_results():
    def blend(a, b):
        out = np.zeros_like(a)
        for i in range(len(a)):
            mixed = (3 * int(a[i]) + int(b[i]) + 2) // 4
            out[i] = min(mixed + 9, 255) if abs(int(a[i]) - int(b[i])) > 100 else mixed >> 1
        return out

    agree(blend, tuple(RNG.integers(0, 256, (2, 999)).astype(np.uint8)))


def test_the_greatest_float_is_the_first_of_its_equals():
    for position in range(0, 40, 3):
        x = np.full(50, -1.0)
        x[position], x[position + 1 : position + 9], x[45] = -0.0, 0.0, math.nan
        text = optimised("t = -9.0\nfor v in x: t = max(t, v)\nout[0] = math.copysign(1, t)", x, M)
    assert "reduce" in text


def test_accumulating_into_an_item_beside_a_check():
    source = "for i in range(len(m)):\n for j in range(len(m)): out[i] += 1 / float(m[j, 0] - x[i])"
    assert re.search(r" x\d+ = fdiv", optimised(source))
    with pytest.raises(ZeroDivisionError):
        njit(define(f"def f(x, m, out):\n {source.replace(chr(10), chr(10) + ' ')}"))(
            np.r_[X[:9], M[5, 0], X], M, out := np.zeros(50)
        )
    assert out[9] == sum(1 / (M[:5, 0] - M[5, 0])) and out[8] != 0 == out[10]


def test_sums_keep_their_order_unless_fastmath_is_on():
    source = "t = 0.0\nfor v in x: t += v\nout[0] = t"
    assert "reassoc" not in optimised(source)
    assert "reduce reassoc" in optimised(source, ulps=8, fastmath=True)


def test_expressions_and_small_arrays_need_no_buffer():
    source = (
        "for i in range(len(m)):\n d = np.array([x[i], 1.0, 2.0]) * 2\n out[i] = d[0] + d[2]\n m[i] = (m[i] + 1) * x[0]"
    )
    assert optimised(source).count(" = allocate") == 1
