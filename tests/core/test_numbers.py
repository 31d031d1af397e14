import cmath
import itertools
import math
import operator

import numpy as np
import pytest
from agreement import agree, assert_same, define, observe

from jitney import njit

INTS = [0, 1, -1, 2, 7, -7, 63, 64, 2**31, 2**53 + 1, -(2**53) - 1, 2**63 - 1, -(2**63)]
FLOATS = [0.0, -0.0, 1.0, -1.5, 0.1, 2.5, 7.0, 2.0**53, 1e150, 5e-324, math.inf, -math.inf, math.nan]
COMPLEXES = [0j, 1 + 0j, -2.5 + 1.5j, 1e-3j, 3 - 4j]
COMPARISONS = ["<", "<=", "==", "!=", ">", ">="]


def pairs(left, right):
    return itertools.product(left, right)


@pytest.mark.parametrize("symbol", ["+", "-", "*", "//", "%", "/", "&", "|", "^", ">>", "<<", "**", *COMPARISONS])
def test_python_ints_are_exact_or_raise(symbol):
    function = define(f"lambda a, b: a {symbol} b")
    compiled = njit(function)
    for a, b in pairs(INTS, [k for k in INTS if symbol not in ("<<", "**") or abs(k) < 100]):
        want, _, error = observe(function, (a, b))
        if symbol == "**" and b < 0:
            error = ValueError()
        elif isinstance(want, int) and not -(2**63) <= want < 2**63:
            error = OverflowError()
        if error:
            with pytest.raises(type(error)):
                compiled(a, b)
        else:
            assert_same(compiled(a, b), want)


@pytest.mark.parametrize("symbol", ["+", "-", "*", "/", "//", "%", *COMPARISONS])
def test_floats_and_mixtures(symbol):
    agree(
        define(f"lambda a, b: a {symbol} b"),
        *pairs(FLOATS, FLOATS),
        *pairs(INTS, FLOATS),
        *pairs(FLOATS, [*INTS, True]),
    )


@pytest.mark.parametrize("symbol", ["+", "-", "*", "/", "**", "==", "!="])
def test_complex(symbol):
    agree(define(f"lambda a, b: a {symbol} b"), *pairs(COMPLEXES, COMPLEXES), *pairs(COMPLEXES[2:], [2, 0.5]), ulps=4)


@pytest.mark.parametrize("exponent", ["0", "1", "2", "3", "7", "-1", "-2", "0.5", "1.5"])
def test_constant_powers(exponent):
    values = [0.0, 1.0, 0.1, 3.7, 1e10, math.inf, math.nan] + [-0.0, -2.3, -math.inf] * ("." not in exponent)
    agree(define(f"lambda x: x ** {exponent}"), *((x,) for x in values), ulps=1)


def test_a_power_that_would_be_complex_raises():
    with pytest.raises(ValueError, match="complex"):
        njit(lambda a, b: a**b)(-8.0, 0.5)


@pytest.mark.parametrize("dtype", [np.int64, np.uint64])
@pytest.mark.parametrize("symbol", ["+", "-", "*", "//", "%", "&", "^", "<<", ">>", "<", "=="])
def test_numpy_integers_wrap(dtype, symbol):
    values = np.array(INTS).astype(dtype)
    agree(define(f"lambda a, b: a {symbol} b"), *pairs(values, values), error_model="numpy")


def test_narrow_scalars_widen():
    assert njit(lambda a, b: (a + b, a - b, a * b))(np.uint8(100), np.uint8(200)) == (300, -100, 20000)
    assert njit(lambda a: (a * a) >> 32)(np.uint32(2**32 - 1)) == 2**32 - 2
    assert njit(lambda u, a: u + (a + a))(np.uint64(2**63 + 1), np.uint8(1)) == 2**63 + 3
    assert njit(lambda x: x + 0.1)(np.float32(1)) == 1.1


def test_signed_and_unsigned_compare_exactly():
    values = [np.uint64(0), np.uint64(2**63), np.uint64(2**64 - 1)]
    agree(lambda a, b: (a < b, a == b, b <= a), *pairs(values, [-1, 0, np.int8(-1), np.int64(2**63 - 1), 2**63]))


def test_masks_make_wrapping_exact():
    def splitmix(state):
        state = (state + 0x9E3779B97F4A7C15) & 0xFFFFFFFFFFFFFFFF
        z = ((state ^ (state >> 30)) * 0xBF58476D1CE4E5B9) % 2**64
        z ^= (z << 13) & 0xFFFFFFFFFFFFFFFF
        return z ^ (z >> 31), (state * state * 31) % 1024

    agree(splitmix, (0,), (-5,), (2**63 + 12345,))


def test_no_handler_can_turn_an_overflow_into_an_answer():
    @njit
    def square(x):
        try:
            return x * x
        except Exception:
            return -1

    with pytest.raises(OverflowError, match="wrap"):
        square(2**40)


def test_an_int_that_meets_a_float_keeps_its_digits_or_raises():
    choose = njit(lambda k, halve: k / 2 if halve else k)
    assert choose(2**53, False) == 2.0**53
    with pytest.raises(OverflowError, match="digits"):
        choose(2**53 + 1, False)


@pytest.mark.parametrize(
    "expression",
    [
        "-x",
        "+x",
        "abs(x)",
        "not x",
        "bool(x)",
        "int(x)",
        "float(x)",
        "complex(x)",
        "round(x)",
        "round(x, 1)",
        "round(x, -1)",
        "divmod(x, 3)",
        "x.real, x.imag",
        "math.floor(x)",
        "math.ceil(x)",
        "math.trunc(x)",
        "math.isnan(x), math.isinf(x), math.isfinite(x)",
        "math.frexp(x)",
        "math.modf(x)",
    ],
)
def test_functions_of_one_number(expression):
    values = [0, -7, 25, 35, True, 0.0, -0.0, 0.5, 1.5, -2.675, 15.0, 25.0, 1e15, math.inf, math.nan]
    agree(define(f"lambda x: ({expression})"), *((x,) for x in values))


def test_min_and_max_keep_the_first():
    agree(lambda a, b: (min(a, b), max(a, b), max(a, b, 0.5), min((a, b))), *pairs(FLOATS, FLOATS))


REAL_FUNCTIONS = """
    acos asin atan atanh asinh cos cosh degrees erf erfc exp expm1 fabs gamma lgamma log log10 log1p log2 radians sin
    sinh sqrt tan tanh
"""


@pytest.mark.parametrize("name", REAL_FUNCTIONS.split())
def test_math(name):
    agree(define(f"lambda x: math.{name}(x)"), (0.3,), (0.125,), (np.float32(0.25),), ulps=8)


@pytest.mark.parametrize(
    "name", "acos acosh asin asinh atan atanh cos cosh exp log log10 phase polar sin sinh sqrt tan tanh".split()
)
def test_cmath(name):
    agree(define(f"lambda z: cmath.{name}(z)", cmath=cmath), (0.5 + 0.25j,), (-2 - 3j,), (0.5,), ulps=4)


def test_math_on_integers():
    agree(
        lambda a, b: (math.gcd(a, b), math.lcm(a, b), math.comb(a, b), math.isqrt(a), math.factorial(b)),
        (60, 18),
        (0, 0),
        (5, 7),
        (-1, 2),
    )
    agree(lambda a, b, m: pow(a, b, m), (3, 10**18, 2**61 - 1), (-3, 5, -7), (3, -1, 7), (2, -1, 4), (2, 2, 0))
    agree(lambda a: (a.bit_length(), a.bit_count()), *((k,) for k in INTS))


def test_domain_errors_give_ieee_values():
    assert repr(njit(lambda x: (math.sqrt(x - 1), math.log(x)))(0.0)) == "(nan, -inf)"


def test_error_model_numpy():
    assert njit(lambda a, b: (a // b, a % b, a / b), error_model="numpy")(1, 0) == (0, 0, math.inf)


def test_operator_module():
    agree(
        lambda a, b: (operator.add(a, b), operator.and_(a, b), operator.lt(a, b), operator.neg(a), operator.not_(a)),
        (6, 3),
    )


@pytest.mark.parametrize("divisor", [1, 2, 3, 7, 1_000_003, 2**32 + 1, 2**62, 2**63 - 1, -1, -7])
def test_division_by_what_a_loop_does_not_change(divisor):
    def divide(values, divisor):
        quotients, remainders = values.copy(), values.copy()
        for i in range(len(values)):
            quotients[i], remainders[i] = values[i] // divisor, values[i] % divisor
        return quotients, remainders

    values = np.r_[INTS, np.random.default_rng(0).integers(-(2**63), 2**63 - 1, 100), np.arange(-3, 4) * divisor]
    agree(divide, (values, divisor))
