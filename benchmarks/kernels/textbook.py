"""Algorithms as textbooks give them, in plain loops: matrices, tables, graphs, signals, images and text."""

import math

import numpy as np
from harness import kernel, njit, size


@kernel(lambda r: tuple(r.random((3, size(200, 3), size(200, 3)))))
def scaled_product(c, a, b):
    for i in range(c.shape[0]):
        for j in range(c.shape[1]):
            c[i, j] *= 1.2
        for k in range(a.shape[1]):
            for j in range(c.shape[1]):
                c[i, j] += 1.5 * a[i, k] * b[k, j]
    return c


@kernel(lambda r: (r.random((size(700, 2),) * 2), *r.random((2, size(700, 2)))))
def both_products(a, p, r):
    s, q = np.zeros(a.shape[1]), np.zeros(a.shape[0])
    for i in range(a.shape[0]):
        for j in range(a.shape[1]):
            s[j] += r[i] * a[i, j]
            q[i] += a[i, j] * p[j]
    return s, q


@kernel(lambda r: (r.random((size(40, 4), size(30, 4), size(50, 4))), r.random((size(50, 4),) * 2)))
def contract_tensor(a, c):
    row = np.empty(a.shape[2])
    for r in range(a.shape[0]):
        for q in range(a.shape[1]):
            for p in range(a.shape[2]):
                row[p] = 0.0
                for s in range(a.shape[2]):
                    row[p] += a[r, q, s] * c[s, p]
            for p in range(a.shape[2]):
                a[r, q, p] = row[p]
    return a


@kernel(lambda r: (r.random((size(150, 3),) * 2), r.random((size(150, 3),) * 2)))
def triangular_product(a, b):
    for i in range(len(b)):
        for j in range(b.shape[1]):
            for k in range(i + 1, len(b)):
                b[i, j] += a[k, i] * b[k, j]
            b[i, j] *= 1.5
    return b


@kernel(lambda r: (r.integers(0, 4, size(250, 3)),))
def fold_strand(bases):
    n = len(bases)
    table = np.zeros((n, n), np.int32)
    for i in range(n - 1, -1, -1):
        for j in range(i + 1, n):
            pairs = 1 if i < j - 1 and bases[i] + bases[j] == 3 else 0
            table[i, j] = max(table[i, j - 1], table[i + 1, j], table[i + 1, j - 1] + pairs)
            for k in range(i + 1, j):
                table[i, j] = max(table[i, j], table[i, k] + table[k + 1, j])
    return table[0, -1]


@kernel(lambda r: (r.integers(5, 100, size(200, 3)),))
def matrix_chain(sizes):
    n = len(sizes) - 1
    cost = np.zeros((n, n), np.int64)
    for length in range(2, n + 1):
        for i in range(n - length + 1):
            j = i + length - 1
            cost[i, j] = 1 << 60
            for k in range(i, j):
                trial = cost[i, k] + cost[k + 1, j] + sizes[i] * sizes[k + 1] * sizes[j + 1]
                if trial < cost[i, j]:
                    cost[i, j] = trial
    return cost[0, n - 1]


@kernel(lambda r: (r.random((size(600, 2), size(600, 2))),))
def cheapest_seam(energy):
    rows, columns = energy.shape
    total = energy.copy()
    for i in range(1, rows):
        for j in range(columns):
            best = total[i - 1, j]
            if j > 0 and total[i - 1, j - 1] < best:
                best = total[i - 1, j - 1]
            if j < columns - 1 and total[i - 1, j + 1] < best:
                best = total[i - 1, j + 1]
            total[i, j] += best
    return total[-1].min()


@kernel(lambda r: (r.random((size(500, 2), 2)), r.random((size(500, 2), 2))))
def frechet(p, q):
    d = np.empty((len(p), len(q)))
    for i in range(len(p)):
        for j in range(len(q)):
            gap = math.sqrt((p[i, 0] - q[j, 0]) ** 2 + (p[i, 1] - q[j, 1]) ** 2)
            if i > 0 and j > 0:
                d[i, j] = max(min(d[i - 1, j], d[i - 1, j - 1], d[i, j - 1]), gap)
            elif i > 0:
                d[i, j] = max(d[i - 1, 0], gap)
            elif j > 0:
                d[i, j] = max(d[0, j - 1], gap)
            else:
                d[i, j] = gap
    return d[-1, -1]


@kernel(lambda r: (r.random((size(200, 2),) * 2), r.random((size(200, 2),) * 2), 10))
def over_relax(u, source, sweeps):
    for _ in range(sweeps):
        for i in range(1, u.shape[0] - 1):
            for j in range(1, u.shape[1] - 1):
                target = (u[i + 1, j] + u[i - 1, j] + u[i, j + 1] + u[i, j - 1] - source[i, j]) / 4
                u[i, j] += 1.7 * (target - u[i, j])
    return u


@kernel(lambda r: (r.random((size(500, 2),) * 2) * 255,))
def dither(image):
    h, w = image.shape
    for y in range(h - 1):
        for x in range(1, w - 1):
            new = 255.0 if image[y, x] > 127 else 0.0
            error = image[y, x] - new
            image[y, x] = new
            image[y, x + 1] += error * 7 / 16
            image[y + 1, x - 1] += error * 3 / 16
            image[y + 1, x] += error * 5 / 16
            image[y + 1, x + 1] += error / 16
    return image


@kernel(lambda r: (r.random((size(500, 2),) * 2) < 0.01,))
def chamfer(mask):
    h, w = mask.shape
    d = np.where(mask, 0.0, 1e9)
    for y in range(1, h):
        for x in range(1, w - 1):
            d[y, x] = min(d[y, x], d[y, x - 1] + 1, d[y - 1, x] + 1, d[y - 1, x - 1] + 1.4, d[y - 1, x + 1] + 1.4)
    for y in range(h - 2, -1, -1):
        for x in range(w - 2, 0, -1):
            d[y, x] = min(d[y, x], d[y, x + 1] + 1, d[y + 1, x] + 1, d[y + 1, x + 1] + 1.4, d[y + 1, x - 1] + 1.4)
    return d[1:-1, 1:-1]


@kernel(lambda r: (r.normal(size=(16, size(30_000))), np.array([0.2, 0.4, 0.2]), np.array([1.0, -0.4, 0.2])))
def biquad_channels(x, b, a):
    y = np.empty_like(x)
    for c in range(x.shape[0]):
        first = second = 0.0
        for t in range(x.shape[1]):
            y[c, t] = b[0] * x[c, t] + first
            first = b[1] * x[c, t] - a[1] * y[c, t] + second
            second = b[2] * x[c, t] - a[2] * y[c, t]
    return y


@kernel(lambda r: (r.normal(size=(size(5000), 50)), 0.1))
def smooth_columns(x, alpha):
    out = np.empty_like(x)
    for j in range(x.shape[1]):
        level = x[0, j]
        for i in range(x.shape[0]):
            if not np.isnan(x[i, j]):
                level = alpha * x[i, j] + (1 - alpha) * level
            out[i, j] = level
    return out


@kernel(lambda r: (r.normal(size=size(20_000)), r.normal(size=size(20_000)), 32))
def adaptive_filter(x, wanted, taps):
    w = np.zeros(taps)
    for t in range(taps, len(x)):
        y = 0.0
        for k in range(taps):
            y += w[k] * x[t - k]
        for k in range(taps):
            w[k] += 0.001 * (wanted[t] - y) * x[t - k]
    return w


@kernel(lambda r: (r.normal(size=size(1500, 2)).cumsum(), 50))
def distance_profile(x, m):
    n = len(x) - m + 1
    best = np.full(n, np.inf)
    for k in range(m, n):
        d = 0.0
        for t in range(m):
            d += (x[t] - x[k + t]) ** 2
        for i in range(1, n - k):
            d += (x[i + m - 1] - x[i + k + m - 1]) ** 2 - (x[i - 1] - x[i + k - 1]) ** 2
            if d < best[i]:
                best[i] = d
            if d < best[i + k]:
                best[i + k] = d
    return best[1:]


@kernel(lambda r: (r.integers(0, 256, (size(100, 2), size(100, 2))).astype(np.uint8), 2))
def bilateral(image, radius):
    out = np.zeros(image.shape, np.float32)
    for y in range(radius, image.shape[0] - radius):
        for x in range(radius, image.shape[1] - radius):
            total = weights = 0.0
            for dy in range(-radius, radius + 1):
                for dx in range(-radius, radius + 1):
                    other = np.float64(image[y + dy, x + dx])
                    weight = math.exp(-(dx * dx + dy * dy) / 8 - (other - image[y, x]) ** 2 / 1800)
                    total += weight * other
                    weights += weight
            out[y, x] = total / weights
    return out


@kernel(lambda r: (r.random((size(200, 2),) * 2) < 0.1, np.linspace(0, np.pi, 180)))
def hough(edges, angles):
    reach = int(math.hypot(edges.shape[0], edges.shape[1])) + 1
    votes = np.zeros((2 * reach, len(angles)), np.int32)
    cosines, sines = np.cos(angles), np.sin(angles)
    for y in range(edges.shape[0]):
        for x in range(edges.shape[1]):
            if edges[y, x]:
                for t in range(len(angles)):
                    votes[round(x * cosines[t] + y * sines[t]) + reach, t] += 1
    return votes


@kernel(lambda r: (r.integers(0, 256, (size(400, 2), size(400, 2), 3)).astype(np.uint8),))
def sepia(image):
    out = np.empty_like(image)
    for y in range(image.shape[0]):
        for x in range(image.shape[1]):
            r, g, b = image[y, x, 0], image[y, x, 1], image[y, x, 2]
            out[y, x, 0] = min(255, int(0.393 * r + 0.769 * g + 0.189 * b))
            out[y, x, 1] = min(255, int(0.349 * r + 0.686 * g + 0.168 * b))
            out[y, x, 2] = min(255, int(0.272 * r + 0.534 * g + 0.131 * b))
    return out


@kernel(lambda r: (r.random((size(400, 2),) * 2, np.float32), 0.4))
def rotate(image, angle):
    h, w = image.shape
    out = np.zeros_like(image)
    for y in range(h):
        for x in range(w):
            u = int(math.cos(angle) * (x - w / 2) + math.sin(angle) * (y - h / 2) + w / 2)
            v = int(math.cos(angle) * (y - h / 2) - math.sin(angle) * (x - w / 2) + h / 2)
            if 0 <= u < w and 0 <= v < h:
                out[y, x] = image[v, u]
    return out


@kernel(lambda r: (r.integers(0, 2000, (size(20_000), 2)), r.random(size(20_000)), 2000))
def bellman_ford(edges, lengths, n):
    distance = np.full(n, 1e9)
    distance[0] = 0.0
    for _ in range(40):
        for e in range(len(edges)):
            u, v = edges[e]
            if distance[u] + lengths[e] < distance[v]:
                distance[v] = distance[u] + lengths[e]
    return distance


@kernel(lambda r: (r.random((size(250, 3),) * 2) < 0.2,))
def count_triangles(linked):
    count = 0
    for i in range(len(linked)):
        for j in range(i + 1, len(linked)):
            if linked[i, j]:
                for k in range(j + 1, len(linked)):
                    if linked[i, k] and linked[j, k]:
                        count += 1
    return count


@kernel(lambda r: (r.random((size(200, 2),) * 2), r.permutation(size(200, 2))))
def two_opt(distance, tour):
    for _ in range(20):
        best, first, last = 0.0, 0, 0
        for i in range(1, len(tour) - 2):
            for j in range(i + 1, len(tour) - 1):
                a, b, c, d = tour[i - 1], tour[i], tour[j], tour[j + 1]
                change = distance[a, c] + distance[b, d] - distance[a, b] - distance[c, d]
                if change < best:
                    best, first, last = change, i, j
        tour[first : last + 1] = tour[first : last + 1][::-1].copy()
    return tour


@kernel(lambda r: (r.integers(0, 3000, (size(3000), 10)), r.random((size(3000), 10)), r.random((3000, 24))))
def sparse_times_dense(columns, values, dense):
    out = np.zeros((len(columns), dense.shape[1]))
    for i in range(len(columns)):
        for k in range(columns.shape[1]):
            for j in range(dense.shape[1]):
                out[i, j] += values[i, k] * dense[columns[i, k], j]
    return out


@kernel(lambda r: (r.random((size(300), 64)), r.random((48, 64)), r.random((size(300), 48))))
def dense_gradients(x, w, upstream):
    dw, dx = np.zeros_like(w), np.zeros_like(x)
    for n in range(x.shape[0]):
        for o in range(w.shape[0]):
            for i in range(w.shape[1]):
                dw[o, i] += upstream[n, o] * x[n, i]
                dx[n, i] += upstream[n, o] * w[o, i]
    return dw, dx


@kernel(lambda r: (r.random((size(50_000), 3, 3)), r.random((size(50_000), 3))))
def transform_each(matrices, vectors):
    out = np.zeros_like(vectors)
    for n in range(len(vectors)):
        for i in range(3):
            for j in range(3):
                out[n, i] += matrices[n, i, j] * vectors[n, j]
    return out


@kernel(lambda r: (r.random((size(2000), 2)), r.normal(size=(size(2000), 2)), 200))
def bounce(position, velocity, steps):
    for _ in range(steps):
        for i in range(len(position)):
            for d in range(2):
                position[i, d] += 0.01 * velocity[i, d]
                if position[i, d] < 0 or position[i, d] > 1:
                    velocity[i, d] = -velocity[i, d]
    return position


@kernel(lambda r: (r.random(size(2000)) + 1j * r.random(size(2000)), r.random(size(2000)), 200))
def schroedinger(psi, potential, steps):
    new = psi.copy()
    for _ in range(steps):
        for i in range(1, len(psi) - 1):
            new[i] = psi[i] + 0.001j * (psi[i + 1] - 2 * psi[i] + psi[i - 1] - potential[i] * psi[i])
        psi, new = new, psi
    return psi


@kernel(lambda r: (r.random(size(300_000)), r.normal(size=size(300_000)), 512))
def deposit_charge(x, charge, cells):
    density = np.zeros(cells)
    for p in range(len(x)):
        cell = int(x[p] * cells)
        part = x[p] * cells - cell
        density[cell] += charge[p] * (1 - part)
        density[(cell + 1) % cells] += charge[p] * part
    return density


@kernel(lambda r: (np.linspace(2.5, 3.5, size(2000)), 500))
def lyapunov(rates, steps):
    out = np.empty(len(rates))
    for i, rate in enumerate(rates):
        x, total = 0.3, 0.0
        for _ in range(steps):
            x = rate * x * (1 - x)
            total += math.log(abs(rate * (1 - 2 * x)) + 1e-12)
        out[i] = total / steps
    return out


@kernel(lambda r: (r.integers(0, 256, size(300_000)).astype(np.uint8),))
def checksum(data):
    crc = 0xFFFFFFFF
    for byte in data:
        crc ^= byte
        for _ in range(8):
            crc = (crc >> 1) ^ 0xEDB88320 if crc & 1 else crc >> 1
    return crc ^ 0xFFFFFFFF


@kernel(lambda r: ("".join(r.choice(list("ACGT"), size(200_000))),))
def base_content(strand):
    strong = repeats = 0
    for i in range(1, len(strand)):
        if strand[i] == "G" or strand[i] == "C":
            strong += 1
        if strand[i] == strand[i - 1]:
            repeats += 1
    return strong, repeats


@kernel(lambda r: (r.integers(0, 4, size(500_000)).astype(np.uint8), 6))
def count_kmers(bases, k):
    counts = np.zeros(4**k, np.int64)
    for i in range(len(bases) - k + 1):
        code = 0
        for j in range(k):
            code = code * 4 + bases[i + j]
        counts[code] += 1
    return counts


@njit
def gcd(a, b):
    while b:
        a, b = b, a % b
    return a


@kernel(lambda r: (size(500, 2),))
def coprime_pairs(n):
    count = 0
    for a in range(1, n):
        for b in range(1, a):
            count += gcd(a, b) == 1
    return count


@kernel(lambda r: (r.normal(size=size(300_000)).cumsum() + 1000, 20))
def channel_breaks(price, window):
    signal = np.zeros(len(price), np.int8)
    for t in range(window, len(price)):
        if price[t] > price[t - window : t].max():
            signal[t] = 1
        elif price[t] < price[t - window : t].min():
            signal[t] = -1
    return signal
