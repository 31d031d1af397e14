"""Dense and sparse linear algebra, small filters and neural-network layers."""

import math

import numpy as np
from harness import kernel, size


def spd(r, n):
    a = r.random((n, n))
    return a @ a.T + n * np.eye(n)


@kernel(lambda r: (spd(r, size(250, 3)),))
def cholesky(a):
    n = len(a)
    lower = np.zeros((n, n))
    for i in range(n):
        for j in range(i + 1):
            total = a[i, j]
            for k in range(j):
                total -= lower[i, k] * lower[j, k]
            lower[i, j] = math.sqrt(total) if i == j else total / lower[j, j]
    return lower


@kernel(lambda r: (spd(r, size(250, 3)),))
def lu_in_place(a):
    n = a.shape[0]
    for k in range(n - 1):
        for i in range(k + 1, n):
            a[i, k] /= a[k, k]
            for j in range(k + 1, n):
                a[i, j] -= a[i, k] * a[k, j]
    return a


@kernel(lambda r: (spd(r, size(200, 3)),))
def eliminate_by_rows(a):
    for k in range(len(a) - 1):
        for i in range(k + 1, len(a)):
            a[i, k:] -= a[i, k] / a[k, k] * a[k, k:]
    return np.abs(a).sum()


@kernel(lambda r: (r.random((size(400, 2), 40)),))
def pairwise_distances(x):
    n, d = x.shape
    out = np.empty((n, n))
    for i in range(n):
        for j in range(n):
            total = 0.0
            for k in range(d):
                difference = x[i, k] - x[j, k]
                total += difference * difference
            out[i, j] = np.sqrt(total)
    return out


@kernel(lambda r: (r.random(size(200, 3) ** 2), r.random(size(200, 3) ** 2), size(200, 3)))
def flat_matmul(a, b, n):
    c = np.zeros(n * n)
    for i in range(n):
        for k in range(n):
            for j in range(n):
                c[i * n + j] += a[i * n + k] * b[k * n + j]
    return c


@kernel(
    lambda r: (r.random(size(500_000)), 4 + r.random(size(500_000)), r.random(size(500_000)), r.random(size(500_000)))
)
def tridiagonal_solve(below, diagonal, above, right):
    n = len(right)
    for i in range(1, n):
        factor = below[i] / diagonal[i - 1]
        diagonal[i] -= factor * above[i - 1]
        right[i] -= factor * right[i - 1]
    x = np.empty(n)
    x[-1] = right[-1] / diagonal[-1]
    for i in range(n - 2, -1, -1):
        x[i] = (right[i] - above[i] * x[i + 1]) / diagonal[i]
    return x


@kernel(
    lambda r: (
        r.integers(0, 5000, size(10**6)),
        r.integers(0, 5000, size(10**6)),
        r.random(size(10**6)),
        r.random(5000),
    )
)
def coo_matvec(rows, columns, values, x):
    y = np.zeros_like(x)
    for row, column, value in zip(rows, columns, values):  # noqa: B905
        y[row] += value * x[column]
    return y


@kernel(lambda r: (r.normal(size=(size(20_000), 2)),))
def kalman(observations):
    step = np.array([[1.0, 0.1], [0.0, 1.0]])
    state, covariance = np.zeros(2), np.eye(2)
    for z in observations:
        state = step @ state
        covariance = step @ covariance @ step.T + 0.01 * np.eye(2)
        gain = covariance @ np.linalg.inv(covariance + np.eye(2))
        state = state + gain @ (z - state)
        covariance = (np.eye(2) - gain) @ covariance
    return state


@kernel(lambda r: (r.normal(size=(size(2000), 200)).astype(np.float32),))
def softmax_rows(x):
    out = np.empty_like(x)
    for i in range(x.shape[0]):
        e = np.exp(x[i] - x[i].max())
        out[i] = e / e.sum()
    return out


@kernel(lambda r: (r.normal(size=(size(2000), 256)), r.random(256), r.random(256)))
def layer_norm(x, scale, shift):
    out = np.empty_like(x)
    for i, row in enumerate(x):
        centred = row - row.mean()
        out[i] = centred / np.sqrt((centred**2).mean() + 1e-5) * scale + shift
    return out


@kernel(lambda r: (r.normal(size=size(500_000)),))
def gelu(x):
    return 0.5 * x * (1.0 + np.tanh(0.7978845608 * (x + 0.044715 * x**3)))


@kernel(
    lambda r: (r.random((8, size(48, 2), size(48, 2))).astype(np.float32), r.random((16, 8, 3, 3)).astype(np.float32))
)
def conv_layer(x, w):
    filters, channels, kh, kw = w.shape
    out = np.zeros((filters, x.shape[1] - kh + 1, x.shape[2] - kw + 1), np.float32)
    for f in range(filters):
        for i in range(out.shape[1]):
            for j in range(out.shape[2]):
                total = np.float32(0)
                for c in range(channels):
                    for u in range(kh):
                        for v in range(kw):
                            total += x[c, i + u, j + v] * w[f, c, u, v]
                out[f, i, j] = max(total, np.float32(0))
    return out
