"""Ufuncs and array operators, beyond what the rows in numpy_table say."""

import itertools

import numpy as np
import pytest
from agreement import agree, define

import jitney

FLOATS = np.array([0.0, -0.0, 1.5, -2.5, 3.0, np.inf, -np.inf, np.nan])
ALL_HALVES = np.arange(2**16, dtype=np.uint16).view(np.float16)


@pytest.mark.parametrize("symbol", "+ - * / // % ** << >> & | ^".split())
def test_operators_and_their_in_place_forms(symbol):
    a, b = np.array([[7, -7, 0], [100, -128, 3]], np.int8), np.array([2, 0, 3], np.uint8)
    agree(define(f"lambda a, b: (a {symbol} b, 3 {symbol} b, a {symbol} 2)"), (a, b), (a, b[:2]))
    agree(define(f"def f(a, b):\n a {symbol}= b\n return a"), (a, b), (a, 1000), (b, a.view(np.uint8)))


def test_comparisons_with_python_ints_of_any_size():
    f = define("lambda a, n: (a < n, n <= a, a == n, a != n, a < 1 << 70, a > -1 << 70)")
    arrays = np.array([0, 5, 255], np.uint8), np.array([0, 2**64 - 1], np.uint64), np.array([-(2**63), -1])
    agree(f, *itertools.product(arrays, (-1, 5, 261, 2**63)))
    agree(define("lambda a, b: a < b"), arrays[1:])


def test_sequences_are_operands():
    agree(define("lambda a: (a + (1, 2), [1.5, 2] * a, np.sqrt((1, 4)), np.add([[1], [2]], a))"), (np.float32([1, 2]),))


def test_negative_integer_powers_raise_before_anything_is_written():
    exponents = np.array([1, -1, 2])
    agree(define("lambda a, n: a ** n"), (np.arange(3), exponents), (np.arange(3), -1), (np.arange(0), -1))
    agree(define("lambda a, n: np.power(a, n, out=a, where=n > 0)"), (np.arange(3), exponents))
    agree(define("lambda n: np.power.reduce(n)"), (exponents,), (np.array([-2, 3]),))


@pytest.mark.parametrize("dtype", [np.float64, np.float32])
def test_float_remainders_are_exact(dtype):
    rng, limits = np.random.default_rng(0), np.finfo(dtype)
    b = (rng.uniform(-1, 1, 20_000) * 2.0 ** rng.integers(limits.minexp - 20, limits.maxexp - 60, 20_000)).astype(dtype)
    multiples = b * np.rint(rng.uniform(-1, 1, len(b)) * 2.0 ** rng.integers(0, limits.nmant, len(b))).astype(dtype)
    edges = np.concatenate((FLOATS, [limits.max, limits.smallest_subnormal])).astype(dtype)
    calls = [(a, b) for a in (multiples, np.nextafter(multiples, 0), multiples * dtype(1e3), b[::-1].copy())]
    bits = f"u{limits.bits // 8}"
    agree(lambda a, b: np.nan_to_num(np.fmod(a, b), nan=7).view(bits), *calls, (edges[:, None], edges))
    agree(lambda a, b: np.divmod(a, b), *calls, (edges[:, None], edges))
    agree(lambda a, b: np.where(np.isnan(a // b), 7, a // b).view(bits), *calls, (edges[:, None], edges))


@pytest.mark.parametrize("dtype", ["i8", "u8", "i4", "i1", "u2"])
def test_common_divisors_of_any_size(dtype):
    rng, limits = np.random.default_rng(0), np.iinfo(dtype)
    a, b, factor = rng.integers(limits.min, limits.max, (3, 2000), dtype) >> rng.integers(
        0, limits.bits, (3, 2000), dtype
    )
    edges = np.array([0, 1, 2, limits.min, limits.max, limits.max // 2 + 1], dtype)
    agree(lambda a, b: (np.gcd(a, b), np.lcm(a, b)), (a, b), (a * factor, b * factor), (edges[:, None], edges))


@pytest.mark.parametrize(
    "name",
    "arccos arcsin arctan cos sin tan arccosh arcsinh arctanh cosh sinh tanh exp exp2 expm1 cbrt log log10 log2 log1p "
    "power arctan2".split(),
)
def test_vector_maths_is_accurate_with_unusual_arguments_in_some_lanes(name):
    rng, ufunc = np.random.default_rng(0), getattr(np, name)
    shape = (ufunc.nin, 512)
    unusual = rng.choice([0.0, -0.0, np.nan, 1e-310, 1.0, -1.0, -2.5, 705.0, -705.0], shape)
    operands = np.where(rng.random(shape) < 0.1, unusual, rng.random(shape) + (name == "arccosh"))
    operands[0, -2:] = np.inf, -np.inf
    with np.errstate(all="ignore"):
        exact = ufunc(*operands.astype(np.longdouble)).astype(np.float64)
    # A loop that stays scalar calls the C library, which may be 2 ULP off.
    np.testing.assert_allclose(jitney.njit(lambda *a: ufunc(*a))(*operands), exact, rtol=2**-51, atol=5e-324)


def test_an_expression_is_vectorised_under_a_handler():
    plain, guarded = (
        agree(define(f"def f(a):\n {body}"), (FLOATS,))
        for body in ("return 1 / a", "with np.errstate(divide='ignore'): return 1 / a")
    )
    assert len({"load_lanes" in f.inspect_ir(f.signatures[0]) for f in (plain, guarded)}) == 1


def test_powers_of_edge_values():
    agree(define("lambda a: (a ** 0.5, a ** 2, a ** -1, a ** 3, a ** 0)"), (FLOATS,))


@pytest.mark.parametrize(
    "call",
    [
        "np.add(a[:-1], a[1:], a[1:])",
        "np.negative(a[::-1], out=a)",
        "np.divmod(a, 4, out=(a, a[::-1].copy()))",
        "np.modf(a / 4, a)",
        "np.add(a, 0.5, out=a.astype(np.int64))",
        "np.add(a, 0.5, out=a.astype(np.int64), casting='unsafe')",
        "np.add(1, 2, out=a)",
        "np.add(a[None], 1, out=a)",
        "np.ldexp(a[::-1], 1, out=a, where=a > 2)",
        "np.clip(a, 1, 3, out=a)",
        "np.nan_to_num(a / 0, copy=False, posinf=7)",
        "np.add.at(a, slice(1, 3), a[:2])",
        "np.add.at(a, [0, 0, 9], 1)",
        "np.subtract.reduce(a.reshape(2, 3), axis=None)",
        "np.subtract.reduce(a[:0])",
        "np.add.reduceat(a, [1, 6])",
        "np.fmax.reduce(a / a), np.fmin.reduce(a * np.nan), np.fmax.reduce(a, initial=np.nan)",
    ],
)
def test_outputs_and_errors(call):
    agree(define(f"lambda a: ({call})"), (np.arange(6.0),))


def test_a_read_only_output_is_not_written():
    agree(define("lambda a: np.sqrt(a, a)"), (np.broadcast_to(4.0, 3),))


def test_scalars():
    f = define("lambda x: (np.sqrt(x), np.sign(x), np.clip(x, 0, 1), np.round(x, 1), np.isclose(x, 2), np.spacing(x))")
    agree(f, (2,), (2.25,), (np.float32(0.35),), (np.int8(3),))
    agree(define("lambda x: (np.sinc(x), np.nan_to_num(x), np.angle(x, True))"), (0.0,), (np.inf,), (-0.5,), ulps=2)


def test_a_missing_loop_is_refused_in_numpy_s_words():
    with pytest.raises(jitney.TypingError, match="boolean subtract"):
        jitney.njit(lambda a: a - a)(np.ones(2, bool))


def test_an_expression_needs_no_temporary():
    f = jitney.njit(lambda a: np.where(a > 0, np.exp(-a) * 2, np.clip(abs(a), 1, 2)) + np.sinc(a + 1))
    f(FLOATS)
    assert f.inspect_ir(f.signatures[0]).count("allocate") == 1


def test_float16_converts_exactly():
    f = jitney.njit(lambda a, like: a.astype(like.dtype))
    finite = np.sort(ALL_HALVES[np.isfinite(ALL_HALVES)].astype(np.float64))
    ties = (finite[1:] + finite[:-1]) / 2
    near = np.concatenate([ties, np.nextafter(ties, 1e9), np.nextafter(ties, -1e9), FLOATS, [65519.9, 65520, 1e300]])
    with np.errstate(all="ignore"):
        for source, like in ((ALL_HALVES, near), (near, ALL_HALVES), (near.astype(np.float32), ALL_HALVES)):
            got, want = f(source, like), source.astype(like.dtype)
            np.testing.assert_array_equal(got, want)
            np.testing.assert_array_equal(np.signbit(got), np.signbit(want))


@pytest.mark.parametrize(
    "text",
    [
        "a[0] * a[1] + a[2]",
        "np.float16(0.1) / a[1]",
        "a * 0.3 + 1j",
        "a.sum(), a.max(), a.cumsum(), a.argmin()",
        "a[a > 1], np.concatenate((a, a)), np.array([a[0], a[2]])",
    ],
)
def test_float16_arithmetic(text):
    agree(define(f"lambda a: ({text})"), (np.float16([0.1, 3.3, 2048, -7]),))


def test_another_library_s_ufuncs():
    special = pytest.importorskip("scipy.special")
    grid = np.linspace(0.5, 3, 24).reshape(2, 3, 4)
    f = define("lambda a, b: (special.jv(a, b) + 1, special.sici(a))", special=special)
    agree(f, (grid, grid[0, :, :1]), (grid.T, grid.T), (2, 1.5), (grid[:, ::2, ::-1], 1), (grid[:0], grid[0]))
    agree(define("lambda a: special.beta.reduce(a, 1)", special=special), (grid,))
    with special.errstate(all="raise"), pytest.raises(special.SpecialFunctionError):
        jitney.njit(lambda x: special.gammaln(x))(0.0)
