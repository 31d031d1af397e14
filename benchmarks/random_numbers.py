"""Time random draws, one by one in a loop and as arrays, beside NumPy and Numba.

Usage: python benchmarks/random_numbers.py [TEXT ...]
"""

import random
import sys
import time
import timeit

import numba
import numpy as np

import jitney

COUNT = 100_000
#: `g` is a `Generator`. A call that names `n` makes that many numbers; the others are repeated in a loop.
CALLS = """
    np.random.random()
    np.random.normal(1.0, 2.0)
    np.random.randint(0, 1000)
    np.random.poisson(4.0)
    np.random.random(n)
    np.random.standard_normal(n)
    np.random.uniform(1.0, 2.0, n)
    np.random.randint(0, 1000, n)
    np.random.gamma(2.5, 1.0, n)
    np.random.binomial(200, 0.4, n)
    np.random.permutation(n)
    random.random()
    random.gauss(0.0, 1.0)
    random.randrange(1000)
    g.random()
    g.standard_normal()
    g.integers(0, 1000)
    g.random(n)
    g.normal(1.0, 2.0, n)
    g.integers(0, 1000, n)
    g.permutation(n)
""".strip().splitlines()


def define(call, is_array):
    body = f"return {call}" if is_array else f"total = 0.0\n for _ in range(n): total += {call}\n return total"
    namespace = {"np": np, "random": random}
    exec(f"def f(g, n):\n {body}", namespace)
    return namespace["f"]


def nanoseconds(function):
    generator = np.random.default_rng(0)
    function(generator, COUNT)
    return min(timeit.repeat(lambda: function(generator, COUNT), timer=time.process_time, number=1)) / COUNT * 1e9


def main():
    jitney._core.configure_cache(b"", 0)  # A hit would not be a compilation.
    print(f"{'ns per number':34} {'Jitney':>8} {'Numba':>8} {'NumPy':>8}")
    for call in map(str.strip, CALLS):
        if any(text in call for text in sys.argv[1:] or [""]):
            is_array = call.endswith("n)")
            function = define(call, is_array)
            peers = [jitney.njit(function), numba.njit(function), *[function] * is_array]
            print(f"{call:34}", *(f"{nanoseconds(each):8.2f}" for each in peers), flush=True)


if __name__ == "__main__":
    main()
