"""Time series and statistics."""

import math

import numpy as np
from harness import kernel, size


@kernel(lambda r: (r.random(size(1_000_000)), 0.1))
def smooth(x, alpha):
    out = np.empty_like(x)
    out[0] = x[0]
    for i in range(1, len(x)):
        out[i] = alpha * x[i] + (1 - alpha) * out[i - 1]
    return out


@kernel(lambda r: (r.random(size(100_000)), r.random(64)))
def fir_filter(x, taps):
    out = np.zeros(len(x) - len(taps) + 1)
    for i in range(len(out)):
        for k in range(len(taps)):
            out[i] += taps[k] * x[i + k]
    return out


@kernel(lambda r: (r.random(size(100_000)), 50))
def rolling_maximum(x, window):
    out = np.full(len(x), 0.0)
    for i in range(window, len(x) + 1):
        out[i - 1] = np.max(x[i - window : i])
    return out


@kernel(lambda r: (r.normal(size=size(20_000)), 200))
def autocorrelation(x, lags):
    x = x - x.mean()
    return np.array([np.sum(x[k:] * x[: len(x) - k]) for k in range(lags)]) / np.sum(x * x)


@kernel(lambda r: (np.exp(np.cumsum(r.normal(0, 0.001, size(1_000_000)))),))
def drawdown(prices):
    peak, worst = prices[0], 0.0
    for price in prices:
        if price > peak:
            peak = price
        worst = max(worst, (peak - price) / peak)
    return worst


@kernel(lambda r: (np.where(r.random((size(2000), 300)) < 0.1, np.nan, r.random((size(2000), 300))),))
def column_means(table):
    out = np.empty(table.shape[1])
    for j in range(table.shape[1]):
        total, count = 0.0, 0
        for i in range(table.shape[0]):
            if not np.isnan(table[i, j]):
                total += table[i, j]
                count += 1
        out[j] = total / count
    return out


@kernel(lambda r: (r.normal(size=size(1_000_000)),))
def extremes(x):
    low = high = x[0]
    for value in x:
        if value < low:
            low = value
        if value > high:
            high = value
    return low, high


@kernel(lambda r: (r.normal(size=(size(20_000), 4)), r.normal(size=(8, 4)), 5))
def k_means(points, centres, rounds):
    for _ in range(rounds):
        totals, counts = np.zeros_like(centres), np.zeros(len(centres))
        for point in points:
            nearest, least = 0, np.inf
            for c in range(len(centres)):
                distance = np.sum((point - centres[c]) ** 2)
                if distance < least:
                    nearest, least = c, distance
            totals[nearest] += point
            counts[nearest] += 1
        centres = totals / counts.reshape(-1, 1)
    return centres


@kernel(lambda r: (r.random(size(600, 2)),))
def plain_dft(x):
    n = len(x)
    out = np.zeros(n, np.complex128)
    for k in range(n):
        for t in range(n):
            angle = -2.0 * math.pi * k * t / n
            out[k] += x[t] * complex(math.cos(angle), math.sin(angle))
    return out
