"""A function gives the same in a kernel as under CPython, also where the CPU would call a routine of its own."""

import cmath
import collections
import enum
import math

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from jitney import cuda, njit

pytestmark = pytest.mark.usefixtures("device")


def on_device(function, cases, dtype, **options):
    """The function gives a tuple. Each case is a launch, so that its arguments are Python's numbers."""

    @cuda.jit(**options)
    def apply(out, *args):
        out[:] = function(*args)

    expected = np.array([function(*case) for case in cases], dtype)
    out = cuda.device_array_like(expected)
    for k, case in enumerate(cases):
        apply[1, 1](out[k], *case)
    return out.copy_to_host(), expected


def test_integers():
    def compute(a, b):
        return (
            a // b,
            a % b,
            a >> 3,
            abs(b) ** 2 & 0xFFFF,
            min(a, b),
            math.gcd(a, b),
            (a * 6364136223846793005) & 0xFFFFFF,
        )

    assert_array_equal(*on_device(compute, [(7, 2), (-7, 2), (7, -2), (2**62 + 1, -1), (-(2**40), 3)], np.int64))


@pytest.mark.usefixtures("libdevice")
def test_integers_that_no_float_holds():
    cases = [(1, 3, 1.0), (2**53 + 1, 3, 2.0**53), (-(2**63), 2**62 + 1, -(2.0**63)), (5, 2**63 - 1, 0.0)]
    cases += [(2**63 - 1, -7, 2.0**63), (0, -(2**60), 0.0), (2**54 + 2, 1, 2.0**54), (2**54 + 6, 1, math.nan)]
    assert_array_equal(*on_device(lambda a, b, x: (a / b, a < x, a == x, a > x), cases, float))


@pytest.mark.usefixtures("libdevice")
def test_math():
    def compute(x, y):
        return (
            *(math.sin(x), math.tan(x), math.atan2(x, y), math.exp(x), math.log(y), math.gamma(y), math.tanh(x)),
            *(y**x, x % y, x // y, math.hypot(x, y), math.ldexp(x, 3), math.floor(x), round(x), *math.frexp(x)),
            np.round(np.float64(x), 2),
            round(np.float64(x), 1),
        )

    assert_allclose(*on_device(compute, [(0.375, 2.5), (-7.126, 0.5), (0.0, 3.0)], float), rtol=1e-15)


@pytest.mark.usefixtures("libdevice")
@pytest.mark.parametrize("fastmath", [False, True])
def test_math_of_float32_is_float32(fastmath):
    def compute(x):
        return math.exp(x), math.sqrt(x), math.pow(x, x), math.cos(x), x / np.float32(3)

    assert_allclose(*on_device(compute, [(np.float32(0.7),)], np.float32, fastmath=fastmath), rtol=1e-5)
    ptx, result = cuda.compile_ptx(lambda x: math.exp(x), "(f4,)", device=True, fastmath=fastmath)
    assert str(result) == "float32" and "f64" not in ptx


@pytest.mark.usefixtures("libdevice")
def test_large_angles():
    assert_allclose(*on_device(lambda x: (math.sin(x), math.cos(x)), [(1e22,)], float), rtol=1e-15)


@pytest.mark.usefixtures("libdevice")
def test_complex():
    def compute(z):
        return z * z / (z + 1), z**3, z**0.5j, cmath.exp(z), cmath.log(z), cmath.sqrt(z), cmath.sin(z), cmath.cos(z)

    assert_allclose(*on_device(compute, [(1 + 2j,), (-4 + 0j,), (0.9 - 0.4j,)], complex), rtol=1e-14)


class Colour(enum.IntEnum):
    RED = 1
    BLUE = 5


Pair = collections.namedtuple("Pair", "items scale")


def test_kinds_of_argument():
    double = cuda.jit(lambda x: 2 * x, device=True)

    @cuda.jit
    def use(out, pair, flag, nothing, colour, functions, small, last=9):
        out[:] = (
            pair.items[1] * pair.scale,
            flag,
            nothing is None,
            colour + 1,
            functions[0](functions[1](1)),
            small,
            last,
        )

    out = np.empty(7)
    use[1, 1](out, Pair(np.arange(3), 1.5), True, None, Colour.BLUE, (double, njit(lambda x: x + 3)), np.int8(-4))
    assert out.tolist() == [1.5, 1, 1, 6, 8, -4, 9]


def test_signatures_convert():
    @cuda.jit("void(f8[:], f4, i1)")
    def store(out, real, small):
        out[0], out[1] = real, small

    out = np.empty(2)
    store[1, 1](out, 0.1, 257)
    assert out.tolist() == [float(np.float32(0.1)), 1]


@pytest.mark.parametrize("align", [False, True])
def test_records(align):
    @cuda.jit
    def update(records):
        records[0] = records[1]
        records[1].weight += records[2].tag

    dtype = np.dtype([("tag", "i1"), ("weight", "f8"), ("pair", "i2", 2)], align=align)
    records = np.array([(1, 0.5, [1, 2]), (2, 1.5, [3, 4]), (3, 2.5, [5, 6])], dtype)
    update[1, 1](records)
    assert_array_equal(records, np.array([(2, 1.5, [3, 4]), (2, 4.5, [3, 4]), (3, 2.5, [5, 6])], dtype))


def test_array_expressions_need_no_memory():
    @cuda.jit
    def rows(a, b, halves, times):
        i = cuda.grid(1)
        small = np.array([1.0, 2.0, 3.0])
        a[i] = 2 * b[i] + a[i] * small
        halves[i] = b[i].max()
        times[i] += np.timedelta64(1, "s")

    a, b = np.arange(12.0).reshape(2, 2, 3)
    halves, times, expected = np.empty(2, np.float16), np.zeros(2, "M8[s]"), 2 * b + a * [1, 2, 3]
    rows[1, 2](a, b, halves, times)
    assert_array_equal(a, expected)
    assert halves.tolist() == [8, 11] and times.view("i8").tolist() == [1, 1]
