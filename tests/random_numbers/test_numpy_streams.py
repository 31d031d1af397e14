"""`np.random`'s functions and `Generator`'s methods give NumPy's numbers to the last bit, and draw as many."""

import itertools
import math

import numpy as np
import pytest
from agreement import agree, define

import jitney

#: The parameters reach each algorithm that a distribution switches between.
DISTRIBUTIONS = {
    "beta": [(2.0, 3.5), (0.5, 0.7), (0.5, 4.0), (1e-3, 1e-3), (1.0, 1.0)],
    "binomial": [(10, 0.3), (10, 0.9), (100, 0.4), (5000, 0.5), (10**6, 0.99), (10**12, 0.2), (0, 0.5), (7, 0.0)],
    "chisquare": [(3.0,), (0.5,), (2.0,)],
    "exponential": [(2.5,)],
    "f": [(3.0, 7.0)],
    "gamma": [(2.5, 2.0), (0.3, 1.5), (1.0, 2.0), (0.0, 1.0)],
    "geometric": [(0.5,), (0.01,), (1.0,), (1e-12,)],
    "gumbel": [(1.0, 2.0)],
    "hypergeometric": [(10, 7, 5), (3, 9, 10), (500, 300, 100), (300, 500, 700), (20, 20, 40), (10**8, 10**7, 10**6)],
    "laplace": [(1.0, 2.0)],
    "logistic": [(1.0, 2.0)],
    "lognormal": [(1.0, 0.5)],
    "logseries": [(0.6,), (0.999,), (0.0,)],
    "negative_binomial": [(5.0, 0.3), (0.5, 0.01), (3.0, 1.0)],
    "noncentral_chisquare": [(3.0, 2.0), (0.5, 2.0), (3.0, 0.0)],
    "noncentral_f": [(3.0, 7.0, 2.0), (0.5, 7.0, 30.0)],
    "normal": [(1.0, 2.0)],
    "pareto": [(3.0,)],
    "poisson": [(3.0,), (500.0,), (0.0,)],
    "power": [(2.5,)],
    "random": [()],
    "rayleigh": [(2.0,)],
    "standard_cauchy": [()],
    "standard_exponential": [()],
    "standard_gamma": [(2.5,), (0.3,)],
    "standard_normal": [()],
    "standard_t": [(4.0,), (1.0,)],
    "triangular": [(0.0, 1.0, 3.0), (1.0, 1.0, 2.0)],
    "uniform": [(-1.0, 3.0)],
    "vonmises": [(1.0, 2.0), (-3.0, 1e-9), (3.0, 1e-6), (0.0, 1e7)],
    "wald": [(2.0, 3.0)],
    "weibull": [(1.5,), (0.0,)],
    "zipf": [(2.0,), (1.1,)],
}

A = np.arange(24.0).reshape(4, 6)
P = np.array([0.1, 0.0, 0.2, 0.3, 0.15, 0.25])


@pytest.fixture(params=["legacy", "generator"])
def same_stream(request):
    """Compares statements in which `r` is `np.random` or a `Generator`. The last is an expression."""

    def check(text, *calls):
        calls = calls or [()]
        *statements, result = text.split("; ")
        if request.param == "legacy":
            statements = ["r = np.random", "r.seed(7)", *statements]
            result = result.replace("integers", "randint")
        else:
            statements = ["r = np.random.default_rng(7)", *statements]
        parameters = ", ".join("abcd"[: len(calls[0])])
        agree(define(f"def f({parameters}): {'; '.join(statements)}; return ({result}), r.random(3)"), *calls)

    return check


def with_generator(text, *calls):
    """`r` is an argument, whose state must advance in Python's object."""
    calls = calls or [()]
    function = define(f"lambda {', '.join('rabc'[: len(calls[0]) + 1])}: ({text})")
    agree(function, *((np.random.default_rng(3), *args) for args in calls))


def skip_if_changed(name, request):
    is_frozen = request.node.callspec.params["same_stream"] == "legacy"
    if name in ("beta", "wald", "zipf") and not is_frozen and np.lib.NumpyVersion(np.__version__) < "2.4.0":
        pytest.skip("NumPy has changed this stream since, and Jitney has that of the NumPy that it was built with")


@pytest.mark.parametrize("name", DISTRIBUTIONS)
def test_distribution(same_stream, name, request):
    skip_if_changed(name, request)
    cases = DISTRIBUTIONS[name]
    given = "".join(f"{each}, " for each in "abc"[: len(cases[0])])
    same_stream(f"r.{name}({given}), r.{name}({given}3001), r.{name}({given}size=(2, 3))", *cases)
    if given:
        same_stream(f"r.{name}({given})", tuple(map(np.array, zip(*cases, strict=True))))


@pytest.mark.parametrize("name", [name for name, cases in DISTRIBUTIONS.items() if cases[0]])
def test_parameters_at_the_edge_of_their_domain(same_stream, name, request):
    skip_if_changed(name, request)
    usual = DISTRIBUTIONS[name][0]
    edges = {int: [-1, 0, 1, 10**9], float: [-1.0, -0.0, 0.0, 1.0, 1.5, math.nan]}
    cases = [(*usual[:k], edge, *usual[k + 1 :]) for k, each in enumerate(usual) for edge in edges[type(each)]]
    same_stream(f"r.{name}({', '.join('abc'[: len(usual)])})", *cases)


@pytest.mark.parametrize(
    ("text", "calls"),
    [
        ("r.normal(), r.normal(scale=2), r.uniform(high=3), r.poisson(), r.gamma(2), r.lognormal(size=())", []),
        ("r.standard_normal(a), r.standard_normal(), r.standard_normal(a), r.random(a)", [(0,), (1,), (700,), (-1,)]),
        ("r.integers(9), r.random(1000)", []),
        ("r.normal(a, b)", [(A.T, A[:, 0]), (A.T, -A[:, 1]), (A.T, A[:3, 0]), (A.T[:0], A[:, 0])]),
        ("r.normal(a, [1, 2.5], (b, 2))", [(A[:, :1], 4), (A[:, :1], 3), (A[:1, :1], 3)]),
        ("r.normal(a, 1, 4)", [(A,)]),
        ("r.poisson(a * 2 + 1), r.binomial(b, 0.5)", [(np.arange(5, dtype=np.int8), 10.0)]),
        ("r.exponential(a)", [(np.array(2.0),), (np.float32(2),), (True,)]),
        ("r.uniform(a, b)", [(0.0, math.inf), (-1e308, 1e308)]),
        ("r.poisson(a)", [(1e19,)]),
        ("r.dirichlet(a), r.dirichlet(a, (2, 3))", [(P + 1,), (P,), (P / 10,), (P * 0,), (-P,), (P[:0],)]),
        ("r.dirichlet((1, 2, 3), 2), r.multinomial(5, [0.5, 0.5])", []),
    ],
)
def test_forms_of_parameters(same_stream, text, calls):
    same_stream(text, *calls)


def test_multinomial(same_stream):
    text = "r.multinomial(a, b), r.multinomial(a, b, 50)"
    same_stream(text, *itertools.product((3, 5000, -1), (P[P > 0], 2 * P, -P)))
    with_generator(text, *itertools.product((0, 3, 5000), (P, P[:0])))


def test_legacy_multinomial_draws_nothing_for_what_cannot_happen():
    """That is the stream of NumPy 2.2 and 2.4. NumPy 2.6 draws a number there."""
    source = "lambda r=np.random: (r.seed(1), r.multinomial(0, (0.5, 0.5)), r.multinomial(3, (0, 1)), r.random())[-1]"
    assert jitney.njit(define(source))() == np.random.RandomState(1).random()


@pytest.mark.parametrize("dtype", ["bool", "int8", "uint8", "int16", "uint16", "int32", "uint32", "int64", "uint64"])
def test_integers(same_stream, dtype):
    low, high = (0, 1) if dtype == "bool" else (int(np.iinfo(dtype).min), int(np.iinfo(dtype).max))
    bounds = [(0, 1), (0, 2), (1, 100), (low, high), (low, min(high + 1, 2**63)), (high // 3, high), (-1, 1), (5, 5)]
    bounds += [(low - 1, 0), (0, high + 2)] if high < 2**32 else [(0, 2**32), (0, 2**32 + 1)]
    call = f"r.integers(a, b, dtype='{dtype}'"
    same_stream(f"{call}), {call}, size=101)", *bounds)
    same_stream(f"{call}, size=(7, 2))", (0, np.array([1, 2])), (0, np.array([min(high, 2**40), 2])), (1, np.arange(2)))


def test_forms_of_integers(same_stream):
    same_stream("r.integers(a), r.integers(a, size=(2, 2)), r.integers(-a, a + 0.5)", (10,), (0,))
    same_stream("r.integers(5, 2, 0)")
    with_generator(
        "r.integers(a, b, 5, endpoint=True), r.integers(a, b, endpoint=a < 0)", (3, 3), (-(2**63), 2**63 - 1)
    )


@pytest.mark.parametrize(
    "items", [A[0], A[0, ::-2], A[0].astype("f4"), A[0].astype("i1"), A, A.T, A.reshape(4, 2, 3), A[:0], A[:, :0]]
)
def test_shuffle_and_permutation(same_stream, items):
    same_stream("r.permutation(a), r.shuffle(a)", (items,))


def test_forms_of_shuffle(same_stream):
    same_stream("r.permutation(a), r.permutation((1.5, 2, 3))", (1000,), (0,), (-1,))
    same_stream("r.shuffle(a)", (np.broadcast_to(1, 3),))
    same_stream("x = [k for k in range(a)]; r.shuffle(x); x", (0,), (20,))
    with_generator("r.permutation(a, b), r.shuffle(a, axis=b)", *((A.reshape(4, 2, 3), axis) for axis in range(-3, 4)))


def test_choice(same_stream):
    sizes = [
        (6, 0),
        (6, 4),
        (6, 6),
        (6, 7),
        (0, 0),
        (0, 1),
        (3000, 500),
        (20_000, 300),
        (20_000, 500),
        (20_000, 20_000),
    ]
    same_stream("r.choice(a, b, c)", *((*each, replace) for each in sizes for replace in (True, False)))
    same_stream("r.choice(a), r.choice(a, replace=False), r.choice(a, (2, 2))", (9,), (A[:, 1],), (A[0, :0],))
    same_stream("r.choice((4, 5, 6)), r.choice([1.5, 2.5], 3), r.choice([7, 8], ())")
    with_generator("r.choice(a, b, False, shuffle=False)", *sizes)


def test_choice_by_weight(same_stream):
    chances = [P, P * 1.1, P * math.nan, P[:5], np.array([1.5, -0.5, 0, 0, 0, 0])]
    same_stream("r.choice(6, a, b, c)", *itertools.product((0, 5, 6, 200), (True, False), chances))
    same_stream("r.choice(a, p=b), r.choice(2, p=[0.5, 0.5])", (A[1], P[::-1]), (A[1], P.astype("f4")))


def test_legacy_aliases():
    agree(
        define(
            "lambda r=np.random: (r.seed(1), r.rand(), r.rand(2, 3), r.randn(), r.randn(2, 1, 2), r.random_sample(2),"
            " r.ranf(), r.sample(2))"
        )
    )


@pytest.mark.parametrize("dtype", ["f4", "f8"])
def test_dtype_and_out(dtype):
    calls = ["random(", "standard_normal(", "standard_exponential(", "standard_exponential(method='inv', "]
    calls += ["standard_gamma(2.5, "]
    for rest in ("", "size=5, "):
        with_generator(", ".join(f"r.{call}{rest}dtype='{dtype}')" for call in calls))
    out = A.astype(dtype)
    with_generator(
        ", ".join(f"r.{call}dtype=a.dtype, out=a).copy()" for call in calls), (out,), (out.T,), (out[:, ::2],)
    )
    with_generator("r.random(b, a.dtype, a)", (out[0], 6), (out[0], 5))


@pytest.mark.parametrize("kind", ["MT19937", "PCG64DXSM", "Philox", "SFC64"])
def test_any_bit_generator(kind):
    function = define("lambda r: (r.random(), r.integers(9, size=3), r.normal(size=5))")
    agree(function, (np.random.Generator(getattr(np.random, kind)(5)),))


def test_a_long_stream_of_normals(same_stream):
    """It reaches every layer of the ziggurat on both sides of its limit, and the tail."""
    same_stream("r.standard_normal(1_000_000)")
