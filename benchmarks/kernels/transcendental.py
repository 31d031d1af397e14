"""Loops that call transcendental functions."""

import math

import numpy as np
from harness import kernel, size


@kernel(
    lambda r: (r.uniform(10, 50, size(300_000)), r.uniform(10, 50, size(300_000)), r.uniform(0.2, 2, size(300_000)))
)
def black_scholes(spot, strike, years):
    out = np.empty_like(spot)
    for i in range(len(spot)):
        spread = 0.3 * math.sqrt(years[i])
        d1 = (math.log(spot[i] / strike[i]) + 0.065 * years[i]) / spread
        n1 = 0.5 + 0.5 * math.erf(d1 / math.sqrt(2.0))
        n2 = 0.5 + 0.5 * math.erf((d1 - spread) / math.sqrt(2.0))
        out[i] = spot[i] * n1 - strike[i] * math.exp(-0.02 * years[i]) * n2
    return out


@kernel(lambda r: (r.uniform(-1, 1, size(300_000)), r.uniform(-3, 3, size(300_000))))
def haversine(lat, lon):
    a = np.sin((lat - 0.7) / 2) ** 2 + np.cos(lat) * np.cos(0.7) * np.sin((lon + 1.3) / 2) ** 2
    return 2 * 6371.0 * np.arcsin(np.sqrt(a))


@kernel(lambda r: (r.normal(size=size(1500, 2)), r.normal(size=size(1500, 2)), 0.3))
def kernel_density(points, samples, width):
    out = np.zeros_like(points)
    for i, p in enumerate(points):
        for s in samples:
            out[i] += np.exp(-0.5 * ((p - s) / width) ** 2)
    return out / len(samples)
