"""Whole small programs, which mix loops, array expressions, containers and calls."""

import math

import numpy as np
from harness import kernel, njit, size


@kernel(lambda r: (r.random((size(500, 2), 3)) * 8, 8.0, 3))
def molecular_dynamics(position, box, steps):
    n = len(position)
    velocity = np.zeros_like(position)
    for _ in range(steps):
        force = np.zeros_like(position)
        for i in range(n - 1):
            for j in range(i + 1, n):
                d = position[i] - position[j]
                d -= box * np.rint(d / box)
                r2 = np.dot(d, d)
                if r2 < 2.0:
                    push = d / (r2 + 0.1) ** 2
                    force[i] += push
                    force[j] -= push
        velocity += 1e-3 * force
        position = (position + 1e-3 * velocity) % box
    return position


@kernel(lambda r: (r.random((20, 20)), r.random((20, 8)), r.integers(0, 8, size(5000))))
def forward_algorithm(transition, emission, observed):
    states = len(transition)
    alpha = np.zeros((len(observed), states))
    alpha[0] = emission[:, observed[0]]
    likelihood = 0.0
    for t in range(1, len(observed)):
        for s in range(states):
            alpha[t, s] = np.sum(alpha[t - 1] * transition[:, s]) * emission[s, observed[t]]
        scale = alpha[t].sum()
        alpha[t] /= scale
        likelihood += math.log(scale)
    return likelihood


@kernel(lambda r: (r.integers(0, 300, (size(100_000), 2)), r.random((300, 16)), r.random((300, 16))))
def factorise_ratings(pairs, users, items):
    for k in range(len(pairs)):
        u, v = pairs[k, 0], pairs[k, 1]
        error = 1.0
        for f in range(users.shape[1]):
            error -= users[u, f] * items[v, f]
        for f in range(users.shape[1]):
            old = users[u, f]
            users[u, f] += 0.01 * (error * items[v, f] - 0.1 * old)
            items[v, f] += 0.01 * (error * old - 0.1 * items[v, f])
    return users


@kernel(lambda r: (r.normal(size=(size(2000), 20)), r.normal(size=size(2000)), 5))
def lasso(x, y, rounds):
    w = np.zeros(x.shape[1])
    residual = y.copy()
    for _ in range(rounds):
        for j in range(len(w)):
            column = x[:, j]
            rho = np.sum(column * (residual + w[j] * column))
            new = np.sign(rho) * max(abs(rho) - 1.0, 0.0) / np.sum(column**2)
            residual -= (new - w[j]) * column
            w[j] = new
    return w


@kernel(lambda r: (r.random((size(600, 2),) * 2) + 0.1,))
def dense_dijkstra(weights):
    n = len(weights)
    distance, done = np.full(n, np.inf), np.zeros(n, np.bool_)
    distance[0] = 0.0
    for _ in range(n):
        nearest, least = -1, np.inf
        for v in range(n):
            if not done[v] and distance[v] < least:
                nearest, least = v, distance[v]
        done[nearest] = True
        for v in range(n):
            if not done[v] and least + weights[nearest, v] < distance[v]:
                distance[v] = least + weights[nearest, v]
    return distance


@kernel(lambda r: (r.random((size(300, 2),) * 2) < 0.55,))
def label_regions(mask):
    height, width = mask.shape
    labels = np.zeros((height, width), np.int32)
    count = 0
    for y in range(height):
        for x in range(width):
            if mask[y, x] and labels[y, x] == 0:
                count += 1
                stack = [(y, x)]
                while stack:
                    v, u = stack.pop()
                    if 0 <= v < height and 0 <= u < width and mask[v, u] and labels[v, u] == 0:
                        labels[v, u] = count
                        stack.extend([(v + 1, u), (v - 1, u), (v, u + 1), (v, u - 1)])
    return labels


@njit
def place_queens(n, row, columns, rising, falling):
    if row == n:
        return 1
    total = 0
    for c in range(n):
        if not (columns[c] or rising[row + c] or falling[row - c + n]):
            columns[c] = rising[row + c] = falling[row - c + n] = True
            total += place_queens(n, row + 1, columns, rising, falling)
            columns[c] = rising[row + c] = falling[row - c + n] = False
    return total


@kernel(lambda r: (size(10, 12),))
def queens(n):
    return place_queens(n, 0, np.zeros(n, np.bool_), np.zeros(2 * n, np.bool_), np.zeros(2 * n + 1, np.bool_))


@kernel(lambda r: (r.random((size(800, 2), 2)) * 100, r.random((size(800, 2), 2)) * 10 + 1))
def box_overlaps(corner, extent):
    n = len(corner)
    out = np.zeros((n, n), np.float32)
    for i in range(n):
        for j in range(n):
            width = min(corner[i, 0] + extent[i, 0], corner[j, 0] + extent[j, 0]) - max(corner[i, 0], corner[j, 0])
            height = min(corner[i, 1] + extent[i, 1], corner[j, 1] + extent[j, 1]) - max(corner[i, 1], corner[j, 1])
            if width > 0 and height > 0:
                shared = width * height
                out[i, j] = shared / (extent[i, 0] * extent[i, 1] + extent[j, 0] * extent[j, 1] - shared)
    return out


@kernel(lambda r: (r.random(size(1000, 2)), 0.1))
def sample_entropy(x, tolerance):
    shorter = longer = 0
    for i in range(len(x) - 3):
        for j in range(i + 1, len(x) - 3):
            if np.max(np.abs(x[i : i + 2] - x[j : j + 2])) < tolerance:
                shorter += 1
                if abs(x[i + 2] - x[j + 2]) < tolerance:
                    longer += 1
    return -math.log(longer / shorter)


@kernel(lambda r: (100 + np.cumsum(r.normal(size=size(300_000))) * 0.01, 14))
def relative_strength(close, period):
    out = np.full(len(close), 50.0)
    change = np.diff(close)
    gains, losses = np.where(change > 0, change, 0.0), np.where(change < 0, -change, 0.0)
    gain, loss = gains[:period].mean(), losses[:period].mean()
    for i in range(period, len(change)):
        gain = (gain * (period - 1) + gains[i]) / period
        loss = (loss * (period - 1) + losses[i]) / period
        out[i + 1] = 100 - 100 / (1 + gain / loss)
    return out


@kernel(lambda r: (r.random((size(60, 2), size(60, 2), 9)) * 0.01 + 0.1, 10))
def lattice_boltzmann(f, steps):
    cx, cy = np.array([0, 1, 0, -1, 0, 1, -1, -1, 1]), np.array([0, 0, 1, 0, -1, 1, 1, -1, -1])
    weight = np.array([4 / 9] + [1 / 9] * 4 + [1 / 36] * 4)
    nx, ny, _ = f.shape
    for _ in range(steps):
        new = np.empty_like(f)
        for x in range(nx):
            for y in range(ny):
                density = ux = uy = 0.0
                for k in range(9):
                    density += f[x, y, k]
                    ux += f[x, y, k] * cx[k]
                    uy += f[x, y, k] * cy[k]
                ux, uy = ux / density, uy / density
                for k in range(9):
                    along = 3 * (cx[k] * ux + cy[k] * uy)
                    calm = density * weight[k] * (1 + along + 0.5 * along**2 - 1.5 * (ux**2 + uy**2))
                    new[(x + cx[k]) % nx, (y + cy[k]) % ny, k] = f[x, y, k] + 0.6 * (calm - f[x, y, k])
        f = new
    return f


@kernel(lambda r: (r.normal(size=size(2000)), 300))
def spiking_neurons(drive, steps):
    voltage, waiting = np.zeros(len(drive)), np.zeros(len(drive), np.int32)
    spikes = []
    for t in range(steps):
        for i in range(len(drive)):
            if waiting[i] > 0:
                waiting[i] -= 1
                continue
            voltage[i] += 0.05 * (drive[i] - voltage[i])
            if voltage[i] > 1.0:
                voltage[i], waiting[i] = 0.0, 5
                spikes.append(t * i)
    return np.array(spikes)


@kernel(lambda r: (size(250, 2), r.random((12, 3)) + np.array([-0.5, -0.5, 2.0])))
def cast_rays(side, centres):
    image = np.zeros((side, side))
    for y in range(side):
        for x in range(side):
            ray = np.array([x / side - 0.5, y / side - 0.5, 1.0])
            ray /= np.linalg.norm(ray)
            nearest = np.inf
            for centre in centres:
                along = ray[0] * centre[0] + ray[1] * centre[1] + ray[2] * centre[2]
                gap = along**2 - (centre[0] ** 2 + centre[1] ** 2 + centre[2] ** 2) + 0.04
                if gap > 0:
                    nearest = min(nearest, along - math.sqrt(gap))
            image[y, x] = 1 / nearest
    return image


@kernel(lambda r: (r.integers(0, 256, (size(400, 2), size(400, 2), 3)).astype(np.uint8), 1.2, -10.0))
def adjust_contrast(image, gain, offset):
    out = np.empty_like(image)
    for y in range(image.shape[0]):
        for x in range(image.shape[1]):
            for c in range(image.shape[2]):
                out[y, x, c] = min(max(int(image[y, x, c] * gain + offset), 0), 255)
    return out


@kernel(lambda r: (r.random((size(30, 3),) * 3).astype(np.float32), 20))
def diffuse_3d(u, steps):
    nx, ny, nz = u.shape
    for _ in range(steps):
        old = u.copy()
        for i in range(1, nx - 1):
            for j in range(1, ny - 1):
                for k in range(1, nz - 1):
                    around = old[i - 1, j, k] + old[i + 1, j, k] + old[i, j - 1, k] + old[i, j + 1, k]
                    u[i, j, k] += 0.1 * (around + old[i, j, k - 1] + old[i, j, k + 1] - 6 * old[i, j, k])
    return u


@kernel(lambda r: (r.random((size(400, 2),) * 2),))
def sweep_by_columns(a):
    out = np.zeros_like(a)
    for j in range(1, a.shape[1] - 1):
        for i in range(1, a.shape[0] - 1):
            out[i, j] = (a[i + 1, j] - a[i - 1, j]) ** 2 + (a[i, j + 1] - a[i, j - 1]) ** 2
    return out


@kernel(lambda r: (r.integers(0, 1 << 62, (size(500, 2), 4)).astype(np.uint64),))
def hamming_distances(codes):
    n = len(codes)
    out = np.zeros((n, n), np.int64)
    for i in range(n):
        for j in range(n):
            for k in range(codes.shape[1]):
                x = codes[i, k] ^ codes[j, k]
                x -= (x >> np.uint64(1)) & np.uint64(0x5555555555555555)
                x = (x & np.uint64(0x3333333333333333)) + ((x >> np.uint64(2)) & np.uint64(0x3333333333333333))
                x = (x + (x >> np.uint64(4))) & np.uint64(0x0F0F0F0F0F0F0F0F)
                out[i, j] += np.int64((x * np.uint64(0x0101010101010101)) >> np.uint64(56))
    return out


@kernel(lambda r: (np.array([1, 2, 5, 10, 20, 50, 100, 200]), size(100_000)))
def coin_change(coins, amount):
    ways = [0] * (amount + 1)
    ways[0] = 1
    for coin in coins:
        for total in range(coin, amount + 1):
            ways[total] = (ways[total] + ways[total - coin]) % 1_000_000_007
    return ways[-1]


@kernel(lambda r: (r.random(size(20_000)) * 10, r.normal(size=size(20_000)), np.linspace(0.5, 5, 30)))
def periodogram(times, values, frequencies):
    power = np.empty(len(frequencies))
    for k, frequency in enumerate(frequencies):
        c, s = np.cos(frequency * times), np.sin(frequency * times)
        power[k] = (values * c).sum() ** 2 / (c * c).sum() + (values * s).sum() ** 2 / (s * s).sum()
    return power


@kernel(lambda r: (size(200, 2), -0.8 + 0.156j))
def julia(side, c):
    out = np.zeros((side, side), np.uint16)
    for y, imaginary in enumerate(np.linspace(-1, 1, side)):
        for x, real in enumerate(np.linspace(-1.5, 1.5, side)):
            z = complex(real, imaginary)
            for step in range(200):
                z = z**2 + c
                if abs(z) > 2:
                    out[y, x] = step
                    break
    return out


@kernel(lambda r: (r.random((size(400, 2),) * 2), r.random(size(400, 2))))
def back_substitute(upper, x):
    n = len(x)
    for _ in range(10):
        for i in range(n - 1, -1, -1):
            for j in range(i + 1, n):
                x[i] -= upper[i, j] * x[j] / n
            x[i] /= upper[i, i] + 1
    return x


@kernel(lambda r: (r.normal(size=(size(5000), 2)), np.eye(4) + 0.1 * np.eye(4, k=2), np.eye(2, 4), np.eye(2)))
def track_target(observations, step, seen, noise):
    state, covariance = np.zeros(4), np.eye(4)
    out = np.empty((len(observations), 4))
    for t in range(len(observations)):
        state = step @ state
        covariance = step @ covariance @ step.T + 0.01 * np.eye(4)
        gain = covariance @ seen.T @ np.linalg.inv(seen @ covariance @ seen.T + noise)
        state = state + gain @ (observations[t] - seen @ state)
        covariance = covariance - gain @ seen @ covariance
        out[t] = state
    return out


@kernel(lambda r: (np.repeat(r.integers(0, 9, size(50_000)), r.integers(1, 40, size(50_000))),))
def run_lengths(x):
    starts = [0]
    for i in range(1, len(x)):
        if x[i] != x[i - 1]:
            starts.append(i)
    return np.diff(np.array(starts))
