"""`prange` loops whose iterations share an array: on one thread, on all, and under Numba.

Numba checks nothing, so it gets a wrong answer where updates collide. Usage: python benchmarks/shared_arrays.py
"""

import math
import timeit
import types

import numba
import numpy as np

import jitney
from jitney import prange

ROWS, WIDTH = 20_000, 50


def flattened(out, x):
    for i in prange(len(x)):
        for j in range(x.shape[1]):
            out[i * x.shape[1] + j] = math.sin(x[i, j])


def blocks(out, x):
    width = x.shape[1]
    for i in prange(len(x)):
        out[i * width : (i + 1) * width] = np.sin(x[i])


def segments(out, x, starts):
    for i in prange(len(starts) - 1):
        for j in range(starts[i], starts[i + 1]):
            out[j] = math.sin(x[j])


def scattered_rows(out, x, order):
    for i in prange(len(x)):
        for j in range(x.shape[1]):
            out[order[i], j] = math.sin(x[i, j])


def scattered_items(out, x, order):
    for i in prange(len(x)):
        out[order[i]] = x[i]


def histogram(out, keys):
    for i in prange(len(keys)):
        out[keys[i]] += 1


def sum_of_rows(out, x):
    for i in prange(len(x)):
        out += np.sin(x[i])


def cases():
    rng = np.random.default_rng(0)
    x = rng.random((ROWS, WIDTH))
    yield flattened, np.zeros(x.size), x
    yield blocks, np.zeros(x.size), x
    yield segments, np.zeros(x.size), x.ravel(), np.sort(rng.integers(0, x.size, ROWS))
    yield scattered_rows, np.zeros_like(x), x, rng.permutation(ROWS)
    yield scattered_items, np.zeros(x.size), x.ravel(), rng.permutation(x.size)
    yield histogram, np.zeros(1000, int), rng.integers(0, 1000, 4 * x.size)
    yield sum_of_rows, np.zeros(WIDTH), x


def measure(library, function, is_parallel, out, *inputs):
    """The first result, and the best time in ms."""
    twin = types.FunctionType(function.__code__, {**globals(), "prange": library.prange})
    compiled = library.njit(parallel=is_parallel)(twin)
    result, scratch = out.copy(), out.copy()
    compiled(result, *inputs)
    return result, 1e3 * min(timeit.repeat(lambda: compiled(scratch, *inputs), number=1, repeat=25))


def main():
    print("| ms | Serial | Parallel | Numba, parallel |\n|---|---|---|---|")
    for function, *arguments in cases():
        want, serial = measure(jitney, function, False, *arguments)
        got, parallel = measure(jitney, function, True, *arguments)
        np.testing.assert_allclose(got, want)
        theirs, peer = measure(numba, function, True, *arguments)
        remark = "" if np.allclose(theirs, want) else ", wrong"
        print(f"| `{function.__name__}` | {serial:.2f} | {parallel:.2f} | {peer:.2f}{remark} |")


if __name__ == "__main__":
    main()
