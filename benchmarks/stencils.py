"""Time the compilation and the runs of stencils, beside Numba's.

Usage: python benchmarks/stencils.py [--parallel] [NAME ...]
"""

import argparse
import time
import timeit

import numba
import numpy as np

import jitney


def laplace(a):
    return 0.25 * (a[0, 1] + a[1, 0] + a[0, -1] + a[-1, 0])


def heat_3d(a):
    return a[0, 0, 0] * 0.4 + 0.1 * (a[1, 0, 0] + a[-1, 0, 0] + a[0, 1, 0] + a[0, -1, 0] + a[0, 0, 1] + a[0, 0, -1])


def moving_average(a):
    total = 0.0
    for k in range(-29, 1):
        total += a[k]
    return total / 30


def weighted(a, weights):
    total = 0.0
    for i in range(-1, 2):
        for j in range(-1, 2):
            total += a[i, j] * weights[i + 1, j + 1]
    return total


def box_sum(a):
    return np.sum(a[-1:2, -1:2])


BOX = ((-1, 1), (-1, 1))
#: The kernel, its rank, its options and its other arguments.
KERNELS = [
    (laplace, 2, {}, ()),
    (heat_3d, 3, {}, ()),
    (moving_average, 1, {"neighborhood": ((-29, 0),)}, ()),
    (weighted, 2, {"neighborhood": BOX, "standard_indexing": ("weights",)}, (np.full((3, 3), 1 / 9),)),
    (box_sum, 2, {"neighborhood": BOX}, ()),
]
SIZES = (100, 1_000_000)


def caller(compiler, kernel, options, count, parallel):
    """Numba compiles a stencil anew for each call from Python, so both are called from a compiled function."""
    applied = compiler.stencil(kernel, **options)
    return compiler.njit(parallel=parallel)((lambda a: applied(a), lambda a, b: applied(a, b))[count])


def measure(function, inputs):
    """The seconds of the first call and then of a call with each input, and the last result."""
    start = time.perf_counter()
    function(*inputs[0])
    seconds = [time.perf_counter() - start]
    for args in inputs:
        count = max(3, 100_000 // args[0].size)
        seconds.append(min(timeit.repeat(lambda args=args: function(*args), number=count, repeat=7)) / count)
    return seconds, function(*inputs[-1])


def main():
    jitney._core.configure_cache(b"", 0)  # A hit would not be a compilation.
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*")
    parser.add_argument("--parallel", action="store_true")
    options = parser.parse_args()
    rng = np.random.default_rng(0)
    for compiler in (jitney, numba):
        caller(compiler, lambda a: a[0], {}, 0, options.parallel)(np.ones(3))

    print(f"{'':16}", *(f"{title:>30}" for title in ("compile, ms", *(f"{size} items, µs" for size in SIZES))))
    print(f"{'':16}", *[f"{'Jitney':>11} {'Numba':>10} {'ratio':>7}"] * 3)
    for kernel, rank, stencil_options, others in KERNELS:
        if options.names and kernel.__name__ not in options.names:
            continue
        inputs = [(rng.random([round(size ** (1 / rank))] * rank), *others) for size in SIZES]
        (ours, got), (theirs, want) = (
            measure(caller(compiler, kernel, stencil_options, len(others), options.parallel), inputs)
            for compiler in (jitney, numba)
        )
        np.testing.assert_allclose(got, want)
        rows = zip(ours, theirs, (1e3, 1e6, 1e6), strict=True)
        print(f"{kernel.__name__:16}", *(f"{a * unit:11.2f} {b * unit:10.2f} {b / a:6.1f}x" for a, b, unit in rows))


if __name__ == "__main__":
    main()
