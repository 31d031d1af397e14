"""Explicit loops over scalars and array elements."""

import numpy as np
from harness import kernel, njit, size


@kernel(lambda r: (size(400, 2), size(600, 2), 100))
def mandelbrot(height, width, limit):
    out = np.zeros((height, width), np.int32)
    for y in range(height):
        for x in range(width):
            c = complex(-2.0 + 3.0 * x / width, -1.0 + 2.0 * y / height)
            z = 0j
            k = 0
            while k < limit and z.real * z.real + z.imag * z.imag < 4.0:
                z = z * z + c
                k += 1
            out[y, x] = k
    return out


@kernel(lambda r: (r.integers(0, 4, size(2000, 2)).astype(np.uint8), r.integers(0, 4, size(2000, 2)).astype(np.uint8)))
def edit_distance(a, b):
    previous = np.arange(len(b) + 1)
    current = np.empty_like(previous)
    for i in range(1, len(a) + 1):
        current[0] = i
        for j in range(1, len(b) + 1):
            current[j] = min(previous[j - 1] + (a[i - 1] != b[j - 1]), previous[j] + 1, current[j - 1] + 1)
        previous, current = current, previous
    return previous[-1]


@kernel(lambda r: (r.random((size(400, 2), size(400, 2))), r.random((5, 5))))
def convolve(image, weights):
    kh, kw = weights.shape
    out = np.zeros((image.shape[0] - kh + 1, image.shape[1] - kw + 1))
    for i in range(out.shape[0]):
        for j in range(out.shape[1]):
            total = 0.0
            for u in range(kh):
                for v in range(kw):
                    total += image[i + u, j + v] * weights[u, v]
            out[i, j] = total
    return out


@kernel(lambda r: (r.random((size(200, 2),) * 2), 200))
def diffuse(u, steps):
    v = u.copy()
    for _ in range(steps):
        for i in range(1, u.shape[0] - 1):
            for j in range(1, u.shape[1] - 1):
                v[i, j] = 0.25 * (u[i - 1, j] + u[i + 1, j] + u[i, j - 1] + u[i, j + 1])
        u, v = v, u
    return u


@kernel(lambda r: (r.random((size(250, 3), size(250, 3))), r.random((size(250, 3), size(250, 3)))))
def matmul_loops(a, b):
    out = np.zeros((a.shape[0], b.shape[1]))
    for i in range(a.shape[0]):
        for j in range(b.shape[1]):
            for k in range(a.shape[1]):
                out[i, j] += a[i, k] * b[k, j]
    return out


def sparse_system(r, rows):
    return np.arange(rows + 1) * 20, r.integers(0, rows, 20 * rows), r.random(20 * rows), r.random(rows)


@kernel(lambda r: sparse_system(r, size(100_000)))
def sparse_matvec(starts, columns, values, x):
    y = np.zeros(len(starts) - 1)
    for row in range(len(y)):
        for k in range(starts[row], starts[row + 1]):
            y[row] += values[k] * x[columns[k]]
    return y


@kernel(lambda r: (size(3_000_000),))
def sieve(n):
    prime = np.ones(n + 1, np.bool_)
    count = 0
    for i in range(2, n + 1):
        if prime[i]:
            count += 1
            for j in range(i * i, n + 1, i):
                prime[j] = False
    return count


@kernel(lambda r: (r.integers(0, 1 << 20, size(2_000_000)), 1_000_003))
def modular_squares(values, modulus):
    total = 0
    for v in values:
        total += (v * v + 7) % modulus + v // modulus
    return total


@njit
def find_root(parent, i):
    while parent[i] != i:
        parent[i] = parent[parent[i]]
        i = parent[i]
    return i


@kernel(lambda r: (size(200_000), r.integers(0, size(200_000), (size(300_000), 2))))
def components(n, edges):
    parent = np.arange(n)
    for a, b in edges:
        ra, rb = find_root(parent, a), find_root(parent, b)
        if ra != rb:
            parent[ra] = rb
            n -= 1
    return n


@kernel(lambda r: (size(31, 15),))
def fibonacci(n):
    if n < 2:
        return n
    return fibonacci(n - 1) + fibonacci(n - 2)
