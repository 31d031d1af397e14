"""Solvers, geometry, statistics and finance, as scientists' scripts have them."""

import math

import numpy as np
from harness import kernel, njit, size


@kernel(lambda r: (r.random((size(200, 2),) * 2), 30))
def red_black(u, sweeps):
    n, m = u.shape
    for _ in range(sweeps):
        for colour in range(2):
            for i in range(1, n - 1):
                for j in range(1 + (i + colour) % 2, m - 1, 2):
                    u[i, j] += 1.5 * (0.25 * (u[i - 1, j] + u[i + 1, j] + u[i, j - 1] + u[i, j + 1]) - u[i, j])
    return u


@kernel(lambda r: (r.random((size(128, 2),) * 2), r.random((size(128, 2),) * 2) * 0.2, 30))
def gray_scott(u, v, steps):
    n = u.shape[0]
    for _ in range(steps):
        new_u, new_v = np.empty_like(u), np.empty_like(v)
        for i in range(n):
            up, down = (i - 1) % n, (i + 1) % n
            for j in range(n):
                left, right = (j - 1) % n, (j + 1) % n
                spread_u = u[up, j] + u[down, j] + u[i, left] + u[i, right] - 4 * u[i, j]
                spread_v = v[up, j] + v[down, j] + v[i, left] + v[i, right] - 4 * v[i, j]
                reaction = u[i, j] * v[i, j] ** 2
                new_u[i, j] = u[i, j] + 0.16 * spread_u - reaction + 0.035 * (1 - u[i, j])
                new_v[i, j] = v[i, j] + 0.08 * spread_v + reaction - 0.095 * v[i, j]
        u, v = new_u, new_v
    return u, v


@kernel(lambda r: (r.random((size(500, 2),) * 2), r.random(size(500, 2)), 10))
def power_iteration(a, x, rounds):
    n = len(x)
    y = np.empty(n)
    for _ in range(rounds):
        for i in range(n):
            total = 0.0
            for j in range(n):
                total += a[i, j] * x[j]
            y[i] = total
        norm = math.sqrt(np.sum(y * y))
        for i in range(n):
            x[i] = y[i] / norm
    return x


@kernel(lambda r: (r.normal(size=(size(2000), 60)),))
def covariance(data):
    rows, columns = data.shape
    out = np.zeros((columns, columns))
    for i in range(columns):
        for j in range(i, columns):
            for k in range(rows):
                out[i, j] += data[k, i] * data[k, j]
            out[i, j] /= rows - 1
            out[j, i] = out[i, j]
    return out


@kernel(lambda r: (r.random((300, size(120, 2))),))
def gram_schmidt(a):
    q = np.zeros_like(a)
    for j in range(a.shape[1]):
        v = a[:, j].copy()
        for i in range(j):
            v -= np.sum(q[:, i] * v) * q[:, i]
        q[:, j] = v / np.sqrt(np.sum(v**2))
    return q


@kernel(lambda r: (r.random((size(10_000), 2)), np.exp(2j * np.pi * np.arange(100) / 100).view(float).reshape(-1, 2)))
def points_in_polygon(points, polygon):
    inside = np.zeros(len(points), np.bool_)
    for p in range(len(points)):
        x, y = points[p, 0], points[p, 1]
        j = len(polygon) - 1
        for i in range(len(polygon)):
            xi, yi, xj, yj = polygon[i, 0], polygon[i, 1], polygon[j, 0], polygon[j, 1]
            if (yi > y) != (yj > y) and x < (xj - xi) * (y - yi) / (yj - yi) + xi:
                inside[p] = not inside[p]
            j = i
    return inside


@kernel(lambda r: (r.random((size(1500, 2), 3)), 0.2))
def count_close_pairs(p, radius):
    count = 0
    for i in range(len(p)):
        for j in range(i):
            d = 0.0
            for k in range(3):
                d += (p[i, k] - p[j, k]) ** 2
            if d < radius * radius:
                count += 1
    return count


@kernel(lambda r: (r.normal(size=size(1_000_000)), 100, -4.0, 4.0))
def histogram(x, bins, low, high):
    counts = np.zeros(bins, np.int64)
    for value in x:
        k = int((value - low) / (high - low) * bins)
        if 0 <= k < bins:
            counts[k] += 1
    return counts


@kernel(lambda r: (r.random((300, 300)), r.uniform(0, 298, size(300_000)), r.uniform(0, 298, size(300_000))))
def bilinear(grid, xs, ys):
    out = np.empty(len(xs))
    for k in range(len(xs)):
        i, j = math.floor(xs[k]), math.floor(ys[k])
        s, t = xs[k] - i, ys[k] - j
        out[k] = (1 - s) * ((1 - t) * grid[i, j] + t * grid[i, j + 1]) + s * (
            (1 - t) * grid[i + 1, j] + t * grid[i + 1, j + 1]
        )
    return out


@kernel(lambda r: (size(2000, 2), 100.0, 105.0))
def american_put(steps, spot, strike):
    up = math.exp(0.2 * math.sqrt(1 / steps))
    p = (math.exp(0.05 / steps) - 1 / up) / (up - 1 / up)
    discount = math.exp(-0.05 / steps)
    prices = np.array([spot * up ** (2 * j - steps) for j in range(steps + 1)])
    values = np.maximum(strike - prices, 0.0)
    for i in range(steps - 1, -1, -1):
        for j in range(i + 1):
            prices[j] *= up
            values[j] = max(discount * (p * values[j + 1] + (1 - p) * values[j]), strike - prices[j])
    return values[0]


@kernel(lambda r: (size(3000), 100))
def asian_option(paths, steps):
    np.random.seed(3)
    total = 0.0
    for _ in range(paths):
        price, average = 100.0, 0.0
        for _ in range(steps):
            price *= math.exp(0.0003 + 0.02 * np.random.normal())
            average += price / steps
        total += max(average - 100.0, 0.0)
    return total / paths


@kernel(lambda r: (r.normal(size=size(500_000)) * 0.01, 1e-6, 0.1, 0.85))
def garch_likelihood(returns, omega, alpha, beta):
    variance, total = 1e-4, 0.0
    for t in range(1, len(returns)):
        variance = omega + alpha * returns[t - 1] ** 2 + beta * variance
        total -= 0.5 * (math.log(variance) + returns[t] ** 2 / variance)
    return total


@kernel(lambda r: (r.uniform(0, 6, size(50_000)), 0.6))
def kepler(anomalies, eccentricity):
    out = np.empty_like(anomalies)
    for i, mean in enumerate(anomalies):
        e = mean
        for _ in range(50):
            step = (e - eccentricity * math.sin(e) - mean) / (1 - eccentricity * math.cos(e))
            e -= step
            if abs(step) < 1e-12:
                break
        out[i] = e
    return out


@kernel(lambda r: (np.linspace(0.1, 5, size(300, 2)), 10))
def value_iteration(capital, rounds):
    value = np.zeros(len(capital))
    for _ in range(rounds):
        new = np.empty_like(value)
        for i in range(len(capital)):
            best = -1e10
            for j in range(len(capital)):
                consumption = capital[i] ** 0.3 + 0.9 * capital[i] - capital[j]
                if consumption > 0:
                    best = max(best, np.log(consumption) + 0.95 * value[j])
            new[i] = best
        value = new
    return value


@njit
def horner(coefficients, x):
    total = 0.0
    for c in coefficients[::-1]:
        total = total * x + c
    return total


@kernel(lambda r: (r.random(12), r.random(size(300_000))))
def polynomial_values(coefficients, xs):
    return np.array([horner(coefficients, x) for x in xs])


@kernel(lambda r: (r.normal(size=size(1_000_000)),))
def running_variance(x):
    mean = squares = 0.0
    for k, value in enumerate(x):
        change = value - mean
        mean += change / (k + 1)
        squares += change * (value - mean)
    return mean, squares / len(x)


@kernel(lambda r: (r.random(1 << size(1 << 16).bit_length() - 1) + 0j,))
def butterflies(a):
    n, half = len(a), 1
    while half < n:
        turns = np.exp(-1j * np.pi * np.arange(half) / half)
        for start in range(0, n, 2 * half):
            for k in range(half):
                odd = turns[k] * a[start + half + k]
                a[start + half + k] = a[start + k] - odd
                a[start + k] += odd
        half *= 2
    return a
