"""Solvers, stencils and layers written with slices inside loops, as those who know NumPy write them."""

import numpy as np
from harness import kernel, njit, size


def dominant(r, n):
    a = r.random((n, n))
    return a + a.T + 2 * n * np.eye(n)


@kernel(lambda r: (dominant(r, size(300, 3)),))
def cholesky_by_dots(a):
    for i in range(len(a)):
        for j in range(i):
            a[i, j] = (a[i, j] - np.dot(a[i, :j], a[j, :j])) / a[j, j]
        a[i, i] = np.sqrt(a[i, i] - np.dot(a[i, :i], a[i, :i]))
    return a


@kernel(lambda r: (dominant(r, size(150, 3)),))
def crout(a):
    n = len(a)
    for i in range(n):
        for j in range(i):
            a[i, j] = (a[i, j] - a[i, :j] @ a[:j, j]) / a[j, j]
        for j in range(i, n):
            a[i, j] -= a[i, :i] @ a[:i, j]
    return a


@kernel(lambda r: (r.random((size(150, 3),) * 2), r.random((size(150, 3), size(120, 3)))))
def rank_update(c, a):
    for i in range(len(c)):
        c[i, : i + 1] *= 1.2
        for k in range(a.shape[1]):
            c[i, : i + 1] += 1.5 * a[i, k] * a[: i + 1, k]
    return c


@kernel(lambda r: (0.5 ** np.arange(1, size(1500, 2) + 1),))
def levinson(r):
    y = np.empty_like(r)
    alpha, beta = -r[0], 1.0
    y[0] = alpha
    for k in range(1, len(r)):
        beta *= 1.0 - alpha * alpha
        alpha = -(r[k] + np.sum(r[:k][::-1] * y[:k])) / beta
        y[:k] += alpha * y[:k][::-1]
        y[k] = alpha
    return y


@kernel(lambda r: (r.random((size(200, 2),) * 2), 5))
def alternating_directions(u, steps):
    n = len(u)
    p, q = np.zeros_like(u), np.zeros_like(u)
    for _ in range(steps):
        for j in range(1, n - 1):
            p[1:-1, j] = 0.3 / (1.6 - 0.3 * p[1:-1, j - 1])
            q[1:-1, j] = (0.2 * u[j, :-2] + 0.6 * u[j, 1:-1] + 0.2 * u[j, 2:] + 0.3 * q[1:-1, j - 1]) / (
                1.6 - 0.3 * p[1:-1, j - 1]
            )
        for j in range(n - 2, 0, -1):
            u[j, 1:-1] = p[1:-1, j] * u[j + 1, 1:-1] + q[1:-1, j]
    return u


@kernel(lambda r: (*r.random((3, size(200, 2), size(220, 2))), 20))
def maxwell(ex, ey, hz, steps):
    for t in range(steps):
        ey[0, :] = t
        ey[1:, :] -= 0.5 * (hz[1:, :] - hz[:-1, :])
        ex[:, 1:] -= 0.5 * (hz[:, 1:] - hz[:, :-1])
        hz[:-1, :-1] -= 0.7 * (ex[:-1, 1:] - ex[:-1, :-1] + ey[1:, :-1] - ey[:-1, :-1])
    return hz


@kernel(lambda r: (*r.random((2, size(80, 2), size(80, 2))), 0.025, 100))
def pressure_poisson(p, b, dx, rounds):
    for _ in range(rounds):
        old = p.copy()
        p[1:-1, 1:-1] = ((old[1:-1, 2:] + old[1:-1, :-2]) * dx**2 + (old[2:, 1:-1] + old[:-2, 1:-1]) * dx**2) / (
            4 * dx**2
        ) - dx**2 / 4 * b[1:-1, 1:-1]
        p[:, -1] = p[:, -2]
        p[0, :] = p[1, :]
        p[:, 0] = p[:, 1]
        p[-1, :] = 0
    return p


@kernel(lambda r: (r.random((size(68, 3), size(68, 3), size(40, 3))),))
def limited_diffusion(field):
    centre = field[1:-1, 1:-1]
    laplacian = 4.0 * centre - (field[2:, 1:-1] + field[:-2, 1:-1] + field[1:-1, 2:] + field[1:-1, :-2])
    along = laplacian[1:, 1:-1] - laplacian[:-1, 1:-1]
    along = np.where(along * (field[2:-1, 2:-2] - field[1:-2, 2:-2]) > 0, 0.0, along)
    across = laplacian[1:-1, 1:] - laplacian[1:-1, :-1]
    across = np.where(across * (field[2:-2, 2:-1] - field[2:-2, 1:-2]) > 0, 0.0, across)
    return field[2:-2, 2:-2] - 0.1 * (along[1:] - along[:-1] + across[:, 1:] - across[:, :-1])


@kernel(lambda r: (r.random((size(150, 2),) * 2), 10))
def seidel_rows(a, sweeps):
    for _ in range(sweeps):
        for i in range(1, len(a) - 1):
            a[i, 1:-1] += a[i - 1, :-2] + a[i - 1, 1:-1] + a[i - 1, 2:] + a[i, 2:] + a[i + 1, 1:-1]
            for j in range(1, len(a) - 1):
                a[i, j] += a[i, j - 1]
                a[i, j] /= 7.0
    return a


@kernel(lambda r: (r.random((size(400, 2), size(300, 2))).astype(np.float32),))
def recursive_blur(image):
    y = np.empty_like(image)
    y[:, :2] = image[:, :2]
    for j in range(2, image.shape[1]):
        y[:, j] = 0.3 * image[:, j] + 0.1 * image[:, j - 1] + 0.8 * y[:, j - 1] - 0.2 * y[:, j - 2]
    for i in range(image.shape[0] - 3, -1, -1):
        y[i] = 0.4 * y[i] + 0.8 * y[i + 1] - 0.2 * y[i + 2]
    return y


@kernel(lambda r: (r.random((size(4), 24, 24, 3), np.float32), r.random((3, 3, 3, 16), np.float32)))
def conv_by_windows(x, w):
    k = len(w)
    out = np.empty((len(x), x.shape[1] - k + 1, x.shape[2] - k + 1, w.shape[3]), np.float32)
    for n in range(len(x)):
        for i in range(out.shape[1]):
            for j in range(out.shape[2]):
                for f in range(w.shape[3]):
                    out[n, i, j, f] = np.sum(x[n, i : i + k, j : j + k, :] * w[:, :, :, f])
    return out


@njit
def sigmoid(x):
    return 1.0 / (1.0 + np.exp(-x))


@kernel(lambda r: (r.normal(size=(size(1000), 16)), r.normal(size=(128, 16)) / 4, r.normal(size=(128, 32)) / 6))
def lstm(xs, w, u):
    n = u.shape[1]
    h, c = np.zeros(n), np.zeros(n)
    for x in xs:
        z = w @ x + u @ h
        c = sigmoid(z[:n]) * c + sigmoid(z[n : 2 * n]) * np.tanh(z[2 * n : 3 * n])
        h = sigmoid(z[3 * n :]) * np.tanh(c)
    return h


@kernel(lambda r: tuple(r.normal(size=(3, size(200, 2), 32))))
def causal_attention(q, k, v):
    out = np.zeros_like(v)
    for i in range(len(q)):
        scores = k[: i + 1] @ q[i] / np.sqrt(q.shape[1])
        weights = np.exp(scores - np.max(scores))
        weights /= np.sum(weights)
        for j in range(i + 1):
            out[i] += weights[j] * v[j]
    return out


@kernel(lambda r: (dominant(r, size(120, 3)),))
def householder(a):
    for k in range(len(a) - 1):
        v = a[k:, k].copy()
        v[0] += np.sign(v[0]) * np.linalg.norm(v)
        v /= np.linalg.norm(v)
        a[k:, k:] -= 2.0 * np.outer(v, (v.reshape(-1, 1) * a[k:, k:]).sum(axis=0))
    return np.diag(a)


@kernel(lambda r: (dominant(r, size(40, 3)), 4))
def jacobi_rotations(a, sweeps):
    for _ in range(sweeps):
        for p in range(len(a)):
            for q in range(p + 1, len(a)):
                angle = 0.5 * np.arctan2(2 * a[p, q], a[q, q] - a[p, p])
                c, s = np.cos(angle), np.sin(angle)
                a[p], a[q] = c * a[p] - s * a[q], s * a[p] + c * a[q]
                a[:, p], a[:, q] = c * a[:, p] - s * a[:, q], s * a[:, p] + c * a[:, q]
    return np.sort(np.diag(a))


def banded(r, n):
    columns = (np.arange(n)[:, None] + np.arange(-3, 4)).clip(0, n - 1).ravel()
    values = np.tile([-1.0, -1, -1, 7, -1, -1, -1], n)
    return np.arange(n + 1) * 7, columns, values, r.random(n)


@njit
def sliced_product(starts, columns, values, x):
    y = np.empty(len(x))
    for i in range(len(x)):
        y[i] = values[starts[i] : starts[i + 1]] @ x[columns[starts[i] : starts[i + 1]]]
    return y


@kernel(lambda r: (*banded(r, size(5000)), 15))
def conjugate_gradients(starts, columns, values, b, rounds):
    x, residual, direction = np.zeros_like(b), b.copy(), b.copy()
    old = residual @ residual
    for _ in range(rounds):
        image = sliced_product(starts, columns, values, direction)
        step = old / (direction @ image)
        x += step * direction
        residual -= step * image
        new = residual @ residual
        direction = residual + new / old * direction
        old = new
    return x


@kernel(lambda r: (r.random(size(50_000)), r.random(size(50_000)), 40))
def radial_means(data, radius, bins):
    out = np.zeros(bins)
    for i in range(bins):
        out[i] = data[np.logical_and(i / bins <= radius, radius < (i + 1) / bins)].mean()
    return out


@kernel(lambda r: (r.random((size(200, 3),) * 2),))
def min_plus(path):
    for k in range(len(path)):
        for i in range(len(path)):
            path[i, :] = np.minimum(path[i, :], path[i, k] + path[k, :])
    return path


@kernel(lambda r: (r.random((size(100, 2),) * 2), r.random((8, 8))))
def match_template(image, template):
    h, w = template.shape
    out = np.empty((image.shape[0] - h + 1, image.shape[1] - w + 1))
    for i in range(out.shape[0]):
        for j in range(out.shape[1]):
            out[i, j] = np.abs(image[i : i + h, j : j + w] - template).sum()
    return out


@kernel(lambda r: (np.sin(np.linspace(0, 6, size(2000))), 300))
def burgers(u, steps):
    for _ in range(steps):
        flux = 0.5 * u**2
        u = 0.5 * (np.roll(u, 1) + np.roll(u, -1)) - 0.2 * (np.roll(flux, -1) - np.roll(flux, 1))
    return u


@kernel(lambda r: (r.normal(size=(size(500), 12)), r.normal(size=(12, 24)), r.normal(size=24), 4))
def train_perceptron(xs, hidden, output, epochs):
    for _ in range(epochs):
        for x in xs:
            h = np.maximum(x @ hidden, 0.0)
            error = h @ output - x[0]
            hidden -= 1e-3 * error * np.outer(x, output * (h > 0))
            output -= 1e-3 * error * h
    return output


@kernel(lambda r: (r.random((size(150, 2), 2)), r.normal(size=(size(150, 2), 2)), 5))
def flock(position, velocity, steps):
    for _ in range(steps):
        for i in range(len(position)):
            offsets = position - position[i]
            near = np.sqrt(offsets[:, 0] ** 2 + offsets[:, 1] ** 2) < 0.2
            velocity[i] += 0.05 * (velocity[near].sum(axis=0) / near.sum() - velocity[i])
        position += 0.01 * velocity
    return position
