"""parallel=True, on all cores."""

import numpy as np
from harness import kernel, prange, size


@kernel(lambda r: (r.random((size(900, 2), 32)),), parallel=True)
def upper_distances(x):
    n = len(x)
    out = np.zeros((n, n))
    for i in prange(n):
        for j in range(i + 1, n):
            out[i, j] = np.sqrt(np.sum((x[i] - x[j]) ** 2))
    return out


@kernel(lambda r: (r.random(size(4000)), 2000), parallel=True)
def many_small_regions(x, steps):
    total = 0.0
    for _ in range(steps):
        for i in prange(len(x)):
            x[i] = 0.5 * x[i] + 0.1
            total += x[i]
    return total


@kernel(lambda r: (r.normal(size=size(2_000_000)),), parallel=True)
def log_sum_exp(x):
    top = x.max()
    return top + np.log(np.sum(np.exp(x - top)))
