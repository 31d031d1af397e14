import itertools

import numpy as np
import pytest
from agreement import agree, define

import jitney
from jitney import njit

CUBE = np.arange(60.0).reshape(3, 4, 5)
LAYOUTS = [CUBE, np.asfortranarray(CUBE), CUBE[::-1, :, ::2]]


@pytest.mark.parametrize(
    "index", ["i", "i, j", "i, j, -1", ":, j", "..., i", "i:, None, ::-1", "1:-1, j:i", "::2, i::-2", "(i, j, ...)"]
)
def test_basic_indexing(index):
    calls = [(a, i, j) for a in LAYOUTS for i, j in ((0, 1), (-1, -4), (2, 4), (-4, 0))]
    agree(define(f"lambda a, i, j: a[{index}]"), *calls)
    agree(define(f"def f(a, i, j):\n a[{index}] = 0.5"), *calls)


def test_all_slices():
    bounds = [-(2**63), -7, -2, 0, 1, 5, 2**63 - 1]
    agree(
        lambda a, i, j, k: a[i:j:k],
        *((np.arange(5), *each) for each in itertools.product(bounds, bounds, [1, -1, 2, -3, 0])),
    )


def test_overlapping_assignment_reads_the_old_values():
    def shift(a, i, j):
        a[i : i + 20] = a[j : j + 20] * 2
        a[::-1] = a

    agree(shift, *((np.arange(40), i, j) for i in (0, 1, 20) for j in (0, 1, 20)))


def test_an_expression_is_computed_before_later_writes():
    def f(a, n):
        doubled = a * 2
        for i in range(n):
            a[i] = -1
        return doubled + a

    agree(f, (np.arange(4), 0), (np.arange(4), 2))


@pytest.mark.parametrize("dtype", "? i1 u1 i2 u2 i4 u4 i8 u8 f4 f8 c8 c16".split())
def test_items_of_every_dtype(dtype):
    def reverse(a):
        out = np.empty_like(a)
        for i, item in enumerate(a):
            out[-1 - i] = item
        return out, a[1], a.dtype, a.itemsize

    agree(reverse, (np.arange(70).astype(dtype),))


def test_python_numbers_must_fit_the_item():
    def store(a, value):
        a[0] = value

    agree(store, *((np.zeros(1, np.int8), value) for value in (127, 128, -129, -1.9, 1e9, float("nan"))))


def test_views_share_memory_and_outlive_their_base():
    a = np.arange(4)
    assert njit(lambda a: a)(a) is a
    assert njit(lambda a: a[1:])(a).base is a
    assert njit(lambda n: np.arange(n)[::-2])(5).tolist() == [4, 2, 0]


def test_read_only_arrays_stay_so():
    a = np.arange(3)
    a.flags.writeable = False
    agree(define("def f(a):\n a[1:][0] = 1"), (a,))
    assert not njit(lambda a: a[1:])(a).flags.writeable


def test_unaligned_array():
    a = np.zeros(801, np.uint8)[1:].view(np.float64)
    a[:] = np.arange(100)
    assert njit(lambda a: a + a)(a).tolist() == (a + a).tolist()


@pytest.mark.parametrize(
    ("array", "cause"),
    [(np.zeros(2, ">f8"), "byte order"), (np.ma.zeros(2), "mask"), (np.zeros(2, object), "dtype object")],
)
def test_unusable_arrays_name_the_cause(array, cause):
    with pytest.raises(jitney.TypingError, match=cause):
        njit(lambda a: a[0])(array)


def test_impossible_sizes():
    agree(lambda n, m: np.zeros((n, m)), (-1, 2), (2**32, 2**32), (2**24, 2**23), (0, 3))


def test_small_arrays_behave_as_objects():
    def f(steps):
        a, b = np.zeros(3), np.ones(3)
        first = a
        for i in range(steps):
            a[i % 3] += b[0] + i
            a, b = b, a
            last = np.array([a[0], b[1]])
            a[2] = last[1]
        return a, b, first[0]

    def g(steps):
        a, b = np.zeros(3), np.ones(3)
        for i in range(steps):
            a, b = b + i, a
            b[i % 3] = 7
        return a, b[1:]

    agree(f, (0,), (1,), (4,))
    agree(g, (0,), (1,), (4,))


def test_errors_free_what_was_allocated():
    @njit(inline="never")
    def divide(a, k):
        return np.full(100, 1 // k) + a

    agree(lambda n, k: divide(np.ones(n), k)[k] + np.ones(n), (100, 0), (100, 1), (100, 100), (3, 1))


def test_unchecked_indexes_still_wrap():
    assert njit(lambda a, i: a[i], boundscheck=False)(np.arange(3), -1) == 2
