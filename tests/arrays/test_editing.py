"""The indexes that `np.insert` and `np.delete` take and refuse, and the order of joined arrays."""

import numpy as np
import pytest
from agreement import agree, define

import jitney

ROW = np.arange(5.0)
MASK = ROW % 2 == 0
HUGE = np.uint64(2**64 - 1)
INDEXES = [
    *(5, 6, -5, -6, HUGE, 1.5, 9.5),
    *map(np.array, (1, [6], [0, 6], [0, -20], [HUGE], [1.0], [1.0, 2.0], [], [[1]], [[1, 2], [0, 1]])),
    *(np.zeros(0, int), MASK, MASK[:2]),
]


@pytest.mark.parametrize("index", INDEXES, ids=repr)
def test_indexes(index):
    agree(define("lambda a, i: np.insert(a, i, 7)"), (ROW, index))
    agree(define("lambda a, i: np.delete(a, i)"), (ROW, index))


@pytest.mark.parametrize(
    "call",
    [
        "np.insert(a, [], 1)",
        "np.insert(a, [1, 2], [1, 2, 3])",
        "np.insert(a, 1, np.ones((2, 2)))",
        "np.insert(a, 1, 1, 1)",
        "np.insert(a, slice(0, 2, 0), 1)",
        "np.insert(a.astype(np.int8), 0, 300)",
        "np.insert(a.astype(np.int8), [0, 1], np.nan)",
        "np.delete(a, [])",
        "np.delete(a, True)",
    ],
)
def test_other_arguments(call):
    agree(define(f"lambda a: {call}"), (ROW,))


@pytest.mark.parametrize("call", ["np.insert(a, mask, 7)", "np.delete(a, mask)"])
def test_a_mask_has_one_dimension(call):
    """NumPy 2.0 does not yet check that for `insert`."""
    with pytest.raises(ValueError, match="1-d"):
        jitney.njit(define(f"lambda a, mask: {call}"))(ROW, np.ones((2, 2), bool))


def test_no_index_wraps_twice():
    with pytest.raises(IndexError):
        jitney.njit(lambda a: np.insert(a, [0, -6], 7))(ROW)


def test_fortran_arrays_join_in_their_order():
    def join(a, b, axis):
        joined = np.concatenate((a, b), axis)
        return joined, joined.strides, np.vstack([a, b + 1]).strides, np.hstack((a, b)).strides

    block = np.arange(24.0).reshape(2, 3, 4)
    agree(join, *((block.T, other, axis) for other in (block.T, block.T.copy()) for axis in range(3)))
