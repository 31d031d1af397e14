"""What the table of NumPy's functions does not reach: long inputs, accuracy, fusion and errors."""

import math

import numpy as np
import pytest
from agreement import agree, define

import jitney
from jitney import _core

QUANTILE_METHODS = (
    "inverted_cdf averaged_inverted_cdf closest_observation interpolated_inverted_cdf hazen weibull linear "
    "median_unbiased normal_unbiased lower higher midpoint nearest"
).split()


def long_inputs():
    """Among them, those that defeat a careless choice of pivot."""
    rng = np.random.default_rng(0)
    n = 20_001
    gaps = rng.normal(size=n)
    gaps[rng.random(n) < 0.7] = np.nan
    yield from (rng.normal(size=n), gaps, np.arange(n, 0.0, -1), np.zeros(n), np.arange(n) % 141.0)
    yield from (rng.integers(-2, 2, n), rng.integers(0, 2**64, n, np.uint64), rng.integers(-99, 99, n, np.int8))
    yield from (rng.normal(size=n).astype(dtype) for dtype in (np.float32, np.float16))


@pytest.mark.parametrize(("dtype", "tolerance"), [(np.float32, 1e-7), (np.float64, 1e-13)])
def test_long_sums_stay_accurate(dtype, tolerance):
    tenths = np.broadcast_to(dtype(0.1), 10**7)
    total, mean = jitney.njit(lambda a: (a.sum(), a.mean()))(tenths)
    assert math.isclose(total, float(dtype(0.1)) * 10**7, rel_tol=tolerance)
    assert math.isclose(mean, dtype(0.1), rel_tol=tolerance)


def test_blocks_miss_no_item():
    marks = [np.arange(n) == k for n in (2047, 2048, 2049, 4097) for k in (0, n - 1, n)]
    agree(lambda a: (a.any(), (~a).all(), (a * 1.0).sum()), *((each,) for each in marks))
    agree(lambda a: (a[:, 1:].sum(), a.sum(axis=1)), (np.arange(3 * 4100.0).reshape(3, -1),))


@pytest.mark.parametrize("dtype", [np.float64, np.float16, np.complex64, np.int8, np.bool_])
def test_the_first_extreme_wins_across_blocks(dtype):
    def marked(places, value):
        a = np.zeros((2, 1100), dtype)
        a.flat[places] = value
        return (a,)

    values = [1] + [np.nan] * (np.dtype(dtype).kind in "fc")
    calls = [
        marked(places, value) for places in ([], [511, 512], [512, 1099], [1100, 2199], [2199]) for value in values
    ]
    agree(lambda a: (np.argmax(a * a), a[:, ::-1].argmax(1), a.T.argmin(), np.nanargmax(a)), *calls)


def test_a_search_of_an_expression_leaves_a_loop_parallel():
    def nearest(points, centres):
        found = np.empty(len(points), np.intp)
        for k in jitney.prange(len(points)):
            found[k] = np.argmin(np.abs(centres - points[k]))
        return found

    rng = np.random.default_rng(0)
    compiled = agree(nearest, (rng.random(5000), rng.random(700)), parallel=True)
    assert "call parallel" in compiled.inspect_ir(compiled.signatures[0])


def test_a_product_keeps_its_order():
    agree(lambda a: a.prod(), (np.array([1e200, 1e-200] * 64),))


def test_nested_reductions_need_no_buffer():
    centres = np.random.default_rng(0).random((5, 4))
    compiled = agree(lambda c, p: np.argmin(((c - p) ** 2).sum(axis=1)), (centres, centres[3]))

    def objects_made(function):
        before = _core.allocation_counts()[0]
        function(centres, centres[3])
        return _core.allocation_counts()[0] - before

    assert objects_made(compiled) == objects_made(agree(lambda c, p: c[0, 0] + p[0], (centres, centres[3])))


def test_a_lazy_reduction_reads_the_old_items():
    def overwrite(a):
        a[::-1, 0] = a.sum(axis=1)
        highest = a.max(axis=1)
        a[:] = 0
        return highest + 1

    agree(overwrite, (np.arange(12.0).reshape(4, 3),))


@pytest.mark.parametrize(
    "call",
    [
        "a.sum(axis=2)",
        "a.sum(axis=(0, 0))",
        "a.cumsum(axis=-3)",
        "a.max(axis=k)",
        "np.sort(a, axis=k)",
        "np.median(a, axis=5)",
        "a.min(where=a > 0)",
        "np.partition(a, k)",
        "np.nanargmax(a * np.nan)",
        "np.percentile(a[:0], 50)",
        "np.bincount(np.array([1, -1]))",
        "np.digitize(1, a.ravel() % 4)",
        "np.searchsorted(a[0], 1, sorter=np.array([0, 7, 7]))",
        "np.histogram(a * np.inf)",
        "np.lexsort((a[0], a[:, 0]))",
    ],
)
def test_errors_are_numpys(call):
    function = define(f"lambda a, k: {call}")
    arguments = (np.arange(6.0).reshape(2, 3), 3)
    with pytest.raises((ValueError, IndexError)), np.errstate(all="ignore"):
        function(*arguments)
    agree(function, arguments)


def test_a_read_only_array_is_not_sorted():
    items = np.array([2.0, 1.0])
    items.flags.writeable = False
    agree(lambda a: a.sort(), (items,))


def test_keepdims_must_be_constant():
    with pytest.raises(jitney.TypingError, match="keepdims= must be a constant"):
        jitney.njit(lambda a, keeps: a.sum(keepdims=keeps))(np.ones(2), True)


def test_long_partitions():
    partition = jitney.njit(lambda a, kth: (np.partition(a, kth), np.argpartition(a, kth)))
    for items in long_inputs():
        ordered = np.sort(items)
        for kth in ([0], [10_000], [-1, 3, 6_000, 6_001], list(range(0, 20_000, 500))):
            parted, order = partition(items, np.array(kth))
            np.testing.assert_array_equal(np.sort(order), np.arange(len(items)))
            for result in (parted, items[order]):
                np.testing.assert_array_equal(result[kth], ordered[kth])
                pieces = np.split(result, np.sort(np.array(kth) % len(items)))
                np.testing.assert_array_equal(np.concatenate([np.sort(piece) for piece in pieces]), ordered)


def test_long_searches():
    def search(a):
        return np.nanmedian(a), np.searchsorted(np.sort(a), a, "right"), np.nonzero(a > 0), a.argmin()

    agree(search, *((items,) for items in long_inputs()))


@pytest.mark.parametrize("method", QUANTILE_METHODS)
def test_quantile_methods(method):
    q = np.linspace(0, 1, 41)
    calls = [(np.random.default_rng(n).random(n) + 1, q) for n in (1, 2, 5, 8, 10)]
    agree(define(f"lambda a, q: np.quantile(a, q, method={method!r})"), *calls, ulps=2)


@pytest.mark.parametrize("function", [np.convolve, np.correlate])
def test_long_signals(function):
    rng = np.random.default_rng(0)
    sizes = [(2500, 7), (2500, 40), (6, 2500), (34, 71), (4, 9)]
    calls = [
        (rng.integers(0, 9, n), rng.integers(0, 9, m), mode) for n, m in sizes for mode in ("full", "same", "valid")
    ]
    agree(lambda a, v, mode: function(a, v, mode), *calls)


def test_cross_products_in_a_plane():
    from jitney.np.extensions import cross2d

    np.testing.assert_array_equal(cross2d(np.array([[1, 0], [2, 3]]), (4, 5)), [5, -2])
    with pytest.raises(ValueError, match="2 items"):
        cross2d(np.ones(3), np.ones(2))


def test_times_are_ordered_with_nat_last():
    def order(a):
        return np.sort(a), a.argsort(stable=True), np.searchsorted(np.sort(a), a), np.unique(a), np.diff(a)

    spans = np.array([3, "NaT", -8, 3, "NaT", -1], "m8[s]")
    agree(order, (spans,), (spans + np.datetime64("2020-01-01"),))
    agree(lambda a: (np.median(a.reshape(2, 3), axis=0), np.nanmedian(a[None], axis=1)), (spans,))


@pytest.mark.parametrize("dtype", ["f8", "f4", "f2", "i8", "u1"])
def test_histogram_places_items_on_and_beside_the_edges(dtype):
    calls = []
    for low, high, bins in [(0, 1, 10), (0.1, 100.7, 97), (0, 255, 255), (3, 200, 1), (100, 101, 7)]:
        edges = np.linspace(low, high, bins + 1).astype(dtype)
        beside = [np.nextafter(edges, 0), np.nextafter(edges, 999)] if edges.dtype.kind == "f" else []
        calls.append((np.resize(np.concatenate([edges, *beside]), 5000), bins, (float(low), float(high))))

    def by_searching(a, counts, edges):
        inside = a[(a >= edges[0]) & (a <= edges[-1])]
        want = np.bincount(np.searchsorted(edges[:-1], inside, "right") - 1, minlength=len(counts))
        np.testing.assert_array_equal(counts, want)

    both = jitney.njit(lambda a, bins, limits: (np.histogram(a, bins), np.histogram(a, bins, limits)))
    for a, bins, limits in calls:
        for counts, edges in both(a, bins, limits):
            by_searching(a, counts, edges)
    if dtype != "f2":
        agree(both, *calls)


def test_histogram_of_few_given_edges():
    a = np.resize([0, 1, 1.5, 2, 3, np.nan, np.inf, -np.inf], 5001)
    edges = [[0, 1, 2.0], [1, 1, 1.0], [-np.inf, 1, np.inf], [0, 1, np.nan], [1.0]]
    agree(lambda a, edges: np.histogram(a, edges), *((a, np.array(each)) for each in edges))


@pytest.mark.parametrize("dtype", ["?", "f4", "f8", "c16"])
def test_any_finds_an_item_at_either_end_of_a_block(dtype):
    places = [0, 127, 128, 255, 256, 511, 512, 2047, 2048, 4999, 5000]
    agree(lambda a: (a.any(), (a == 0).all()), *(((np.arange(5000) == k).astype(dtype),) for k in places))
