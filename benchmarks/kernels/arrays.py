"""Whole-array expressions, slices and reductions."""

import numpy as np
from harness import kernel, size


@kernel(lambda r: (r.random((size(150, 2), size(150, 2))), r.random((size(150, 2), size(150, 2))), 100))
def wave(now, before, steps):
    for _ in range(steps):
        before[1:-1, 1:-1] = (
            2 * now[1:-1, 1:-1] - before[1:-1, 1:-1]
            + 0.1 * (now[2:, 1:-1] + now[:-2, 1:-1] + now[1:-1, 2:] + now[1:-1, :-2] - 4 * now[1:-1, 1:-1])
        )  # fmt: skip
        now, before = before, now
    return now


@kernel(lambda r: (r.random((size(300, 2), 3)), r.random(size(300, 2))))
def gravity(position, mass):
    force = np.zeros_like(position)
    for i in range(len(mass)):
        for j in range(len(mass)):
            if i != j:
                d = position[j] - position[i]
                force[i] += mass[j] * d / np.sum(d * d) ** 1.5
    return force


@kernel(lambda r: (r.random((size(5000), 16)), r.random((20, 16))))
def nearest_centre(points, centres):
    labels = np.empty(len(points), np.int64)
    for i in range(len(points)):
        labels[i] = np.argmin(((centres - points[i]) ** 2).sum(axis=1))
    return labels


@kernel(lambda r: (r.normal(size=(size(4000), 30)), r.integers(0, 2, size(4000)) * 2.0 - 1, 60))
def logistic_regression(x, y, steps):
    w = np.zeros(x.shape[1])
    for _ in range(steps):
        w -= 1e-3 * np.dot((1.0 / (1.0 + np.exp(-y * np.dot(x, w))) - 1.0) * y, x)
    return w


@kernel(lambda r: (r.normal(size=size(40_000)), 100))
def rolling_zscore(x, window):
    out = np.zeros_like(x)
    for i in range(window, len(x)):
        recent = x[i - window : i]
        out[i] = (x[i] - recent.mean()) / recent.std()
    return out


@kernel(lambda r: (r.normal(size=size(1_000_000)),))
def clipped_mean(x):
    for _ in range(4):
        x = x[np.abs(x - x.mean()) < 2.5 * x.std()]
    return x.mean(), x.min(), x.max(), len(x)


@kernel(lambda r: (r.random(size(200_000)), r.random(size(50_000))))
def ranks(x, queries):
    return np.searchsorted(np.sort(x), queries), np.argsort(queries), np.median(x)


@kernel(lambda r: (size(100_000),))
def lorenz(steps):
    def slope(s):
        return np.array([10.0 * (s[1] - s[0]), s[0] * (14.0 - s[2]) - s[1], s[0] * s[1] - 8.0 / 3.0 * s[2]])

    state, h = np.ones(3), 0.001
    for _ in range(steps):
        k1 = slope(state)
        k2 = slope(state + 0.5 * h * k1)
        k3 = slope(state + 0.5 * h * k2)
        state = state + h / 6.0 * (k1 + 2 * k2 + 2 * k3 + slope(state + h * k3))
    return state
