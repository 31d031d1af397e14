"""Compile and run times of `vectorize` and `guvectorize`, beside Numba's. Usage: python benchmarks/ufuncs.py"""

import math
import time
import timeit

import numba
import numpy as np

import jitney


def axpy(x, y):
    return 2.5 * x + y


def gaussian(x, y):
    return math.exp(-x * x) * y


def distance(x, y, out):
    total = 0.0
    for i in range(len(x)):
        total += (x[i] - y[i]) ** 2
    out[0] = math.sqrt(total)


def call(ufunc, x, y):
    return ufunc(x, y)


def fused(library):
    ufunc = library.vectorize(axpy)
    return library.njit(lambda x, y: ufunc(x, y) * ufunc(y, x))


#: For each case: what makes the function, and what calls it.
CASES = {
    "vectorize, signature": (lambda library: library.vectorize(["f8(f8, f8)"])(axpy), call),
    "vectorize, lazy": (lambda library: library.vectorize(axpy), call),
    "vectorize, exp": (lambda library: library.vectorize(gaussian), call),
    "vectorize, parallel": (lambda library: library.vectorize(["f8(f8, f8)"], target="parallel")(gaussian), call),
    "vectorize, reduce": (
        lambda library: library.vectorize(["f8(f8, f8)"])(lambda x, y: x + y),
        lambda ufunc, x, y: ufunc.reduce(x.ravel()),
    ),
    "vectorize, in compiled code": (fused, call),
    "guvectorize": (lambda library: library.guvectorize(["(f8[:], f8[:], f8[:])"], "(n),(n)->()")(distance), call),
}


def run_time(work, repeats):
    return min(timeit.repeat(work, number=repeats, repeat=7)) / repeats


def measure(library, make, use, small, large):
    """The result; then ms to define it and call it once, microseconds on a small input and ms on a large one."""
    start = time.process_time()
    function = make(library)
    result = use(function, *small)
    compiling = time.process_time() - start
    return result, (
        1e3 * compiling,
        1e6 * run_time(lambda: use(function, *small), 2000),
        1e3 * run_time(lambda: use(function, *large), 3),
    )


def main():
    jitney._core.configure_cache(b"", 0)  # A hit would not be a compilation.
    rng = np.random.default_rng(0)
    small, large = tuple(rng.random((2, 1, 10))), tuple(rng.random((2, 100_000, 10)))
    for library in (jitney, numba):
        library.vectorize(lambda x: -x)(small[0])
    print("| Jitney / Numba | Compile, ms | 10 items, µs | 1,000,000 items, ms |\n|---|---|---|---|")
    for name, (make, use) in CASES.items():
        (got, ours), (want, theirs) = (measure(library, make, use, small, large) for library in (jitney, numba))
        np.testing.assert_allclose(got, want)
        print(f"| {name} |", " | ".join(f"{a:.3g} / {b:.3g}" for a, b in zip(ours, theirs, strict=True)), "|")


if __name__ == "__main__":
    main()
