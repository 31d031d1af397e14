"""Code as answers on forums give it: edge cases tested inside the loop, helper functions, and little care for speed."""

import math

import numpy as np
from harness import kernel, njit, size


@kernel(lambda r: (r.integers(0, 4, size(900, 2)), r.integers(0, 4, size(900, 2))))
def distance_table(a, b):
    table = np.zeros((len(a) + 1, len(b) + 1), np.int64)
    for i in range(len(a) + 1):
        for j in range(len(b) + 1):
            if i == 0:
                table[i][j] = j
            elif j == 0:
                table[i][j] = i
            elif a[i - 1] == b[j - 1]:
                table[i][j] = table[i - 1][j - 1]
            else:
                table[i][j] = 1 + min(table[i][j - 1], table[i - 1][j], table[i - 1][j - 1])
    return table[-1][-1]


@kernel(lambda r: (r.integers(1, 90, 200), size(8000)))
def subset_sum(items, target):
    can = np.zeros((len(items) + 1, target + 1), np.bool_)
    for i in range(len(items) + 1):
        for total in range(target + 1):
            if total == 0:
                can[i, total] = True
            elif i == 0:
                can[i, total] = False
            elif total < items[i - 1]:
                can[i, total] = can[i - 1, total]
            else:
                can[i, total] = can[i - 1, total] or can[i - 1, total - items[i - 1]]
    return can[-1].sum()


@kernel(lambda r: (r.random((size(700, 2),) * 2),))
def cheapest_path(cost):
    total = np.empty_like(cost)
    for i in range(cost.shape[0]):
        for j in range(cost.shape[1]):
            above = total[i - 1, j] if i > 0 else np.inf
            left = total[i, j - 1] if j > 0 else np.inf
            total[i, j] = cost[i, j] + (0.0 if i == 0 and j == 0 else min(above, left))
    return total[-1, -1]


@kernel(lambda r: (r.random(size(1500, 2)),))
def longest_increasing(x):
    length = np.ones(len(x), np.int64)
    for i in range(1, len(x)):
        for j in range(i):
            if x[j] < x[i] and length[i] < length[j] + 1:
                length[i] = length[j] + 1
    return length.max()


@kernel(lambda r: (r.random((size(150, 2),) * 2), 40))
def insulated_plate(u, steps):
    n, m = u.shape
    for _ in range(steps):
        new = np.empty_like(u)
        for i in range(n):
            for j in range(m):
                if i == 0 or j == 0 or i == n - 1 or j == m - 1:
                    new[i, j] = u[i, j]
                else:
                    new[i, j] = u[i, j] + 0.2 * (u[i + 1, j] + u[i - 1, j] + u[i, j + 1] + u[i, j - 1] - 4 * u[i, j])
        u = new
    return u


@kernel(lambda r: (r.random(size(5000)), 200))
def upwind_ring(u, steps):
    n = len(u)
    for _ in range(steps):
        old = u.copy()
        for i in range(n):
            left = i - 1 if i > 0 else n - 1
            right = i + 1 if i < n - 1 else 0
            u[i] = old[i] - 0.4 * (old[i] - old[left]) + 0.1 * (old[right] - 2 * old[i] + old[left])
    return u


@njit
def euclid(a, b):
    total = 0.0
    for k in range(a.shape[0]):
        total += (a[k] - b[k]) ** 2
    return math.sqrt(total)


@kernel(lambda r: (r.random((size(2000), 40)), r.integers(0, 2000, (size(2000), 15))))
def neighbour_distances(data, neighbours):
    out = np.empty(neighbours.shape)
    for i in range(len(neighbours)):
        for n in range(neighbours.shape[1]):
            out[i, n] = euclid(data[i], data[neighbours[i, n] % len(data)])
    return out


@kernel(lambda r: (r.random((size(300, 2), 64), np.float32),))
def cosine_matrix(x):
    out = np.empty((len(x), len(x)), np.float32)
    for i in range(len(x)):
        for j in range(len(x)):
            both = first = second = 0.0
            for k in range(x.shape[1]):
                both += x[i, k] * x[j, k]
                first += x[i, k] * x[i, k]
                second += x[j, k] * x[j, k]
            out[i, j] = both / math.sqrt(first * second)
    return out


@kernel(lambda r: (r.random((size(600, 2),) * 2), r.random(size(600, 2)), 8))
def power_method(a, v, rounds):
    for _ in range(rounds):
        w = np.zeros(len(v))
        for i in range(len(v)):
            for j in range(len(v)):
                w[i] += a[i][j] * v[j]
        v = w / np.sqrt((w**2).sum())
    return v


@kernel(lambda r: (r.random((size(200, 3),) * 2) + 200 * np.eye(size(200, 3)),))
def doolittle(a):
    n = len(a)
    lower, upper = np.eye(n), np.zeros((n, n))
    for i in range(n):
        for k in range(i, n):
            total = 0.0
            for j in range(i):
                total += lower[i, j] * upper[j, k]
            upper[i, k] = a[i, k] - total
        for k in range(i + 1, n):
            total = 0.0
            for j in range(i):
                total += lower[k, j] * upper[j, i]
            lower[k, i] = (a[k, i] - total) / upper[i, i]
    return lower, upper


@kernel(lambda r: (r.normal(size=size(400, 2)),))
def slow_fourier(x):
    n = len(x)
    out = np.zeros(n, np.complex128)
    for k in range(n):
        for t in range(n):
            out[k] += x[t] * np.exp(-2j * np.pi * k * t / n)
    return out


@kernel(lambda r: (r.normal(size=size(20_000)), 100))
def lagged_products(x, lags):
    mean, out = x.mean(), np.zeros(lags)
    for lag in range(lags):
        for t in range(len(x) - lag):
            out[lag] += (x[t] - mean) * (x[t + lag] - mean)
    return out / out[0]


@kernel(lambda r: (r.normal(size=size(1000, 2)), 2, 0.3))
def close_windows(x, m, tolerance):
    matches = 0
    for i in range(len(x) - m):
        for j in range(i + 1, len(x) - m):
            gap = 0.0
            for k in range(m):
                gap = max(gap, abs(x[i + k] - x[j + k]))
            if gap < tolerance:
                matches += 1
    return matches


@kernel(lambda r: (r.random((size(5000), 2)), r.random((60, 2))))
def inside_polygon(points, corners):
    inside = np.zeros(len(points), np.bool_)
    for p in range(len(points)):
        x, y = points[p]
        j = len(corners) - 1
        for i in range(len(corners)):
            xi, yi, xj, yj = corners[i, 0], corners[i, 1], corners[j, 0], corners[j, 1]
            if (yi > y) != (yj > y) and x < (xj - xi) * (y - yi) / (yj - yi) + xi:
                inside[p] = not inside[p]
            j = i
    return inside


@kernel(lambda r: (np.sort(r.random((size(500, 2), 2, 2)), axis=1).reshape(-1, 4),))
def shared_areas(boxes):
    out = np.zeros((len(boxes), len(boxes)))
    for k in range(len(boxes)):
        area = (boxes[k, 2] - boxes[k, 0]) * (boxes[k, 3] - boxes[k, 1])
        for n in range(len(boxes)):
            width = min(boxes[n, 2], boxes[k, 2]) - max(boxes[n, 0], boxes[k, 0])
            if width > 0:
                height = min(boxes[n, 3], boxes[k, 3]) - max(boxes[n, 1], boxes[k, 1])
                if height > 0:
                    union = (boxes[n, 2] - boxes[n, 0]) * (boxes[n, 3] - boxes[n, 1]) + area - width * height
                    out[k, n] = width * height / union
    return out


@kernel(lambda r: (r.random((size(300, 2),) * 2) < 0.7,))
def erode(mask):
    out = np.zeros_like(mask)
    for y in range(1, mask.shape[0] - 1):
        for x in range(1, mask.shape[1] - 1):
            keep = True
            for dy in (-1, 0, 1):
                for dx in (-1, 0, 1):
                    if not mask[y + dy, x + dx]:
                        keep = False
            out[y, x] = keep
    return out


@kernel(lambda r: (r.integers(0, 256, (size(300, 2),) * 2).astype(np.uint8), size(500, 2)))
def resize_nearest(image, side):
    out = np.empty((side, side), np.uint8)
    for y in range(side):
        for x in range(side):
            out[y, x] = image[y * image.shape[0] // side, x * image.shape[1] // side]
    return out


@kernel(lambda r: (r.normal(size=(size(2000), 100)),))
def heston_paths(noise):
    payoff = 0.0
    for path in range(len(noise)):
        price, variance = 100.0, 0.04
        for t in range(0, noise.shape[1], 2):
            root = math.sqrt(max(variance, 0.0) * 0.02)
            price *= math.exp(-0.01 * variance + root * noise[path, t])
            variance += 0.04 * (0.04 - variance) + 0.3 * root * noise[path, t + 1]
        payoff += max(price - 100.0, 0.0)
    return payoff / len(noise)


@kernel(lambda r: (r.uniform(0, 6, size(40_000)), r.uniform(0, 0.6, size(40_000))))
def eccentric_anomaly(mean, eccentricity):
    out = np.empty_like(mean)
    for i in range(len(mean)):
        angle = mean[i]
        for _ in range(50):
            step = (angle - eccentricity[i] * math.sin(angle) - mean[i]) / (1 - eccentricity[i] * math.cos(angle))
            angle -= step
            if abs(step) < 1e-10:
                break
        out[i] = angle
    return out


@kernel(lambda r: (r.random((size(300), 2)), r.random((1000, 2)), r.random(1000)))
def inverse_distance(targets, sources, values):
    out = np.empty(len(targets))
    for i, (x, y) in enumerate(targets):
        top = bottom = 0.0
        for j in range(len(sources)):
            weight = 1.0 / ((x - sources[j, 0]) ** 2 + (y - sources[j, 1]) ** 2 + 1e-9)
            top += weight * values[j]
            bottom += weight
        out[i] = top / bottom
    return out


@kernel(lambda r: (np.where(r.random((size(4000), 100)) < 0.1, np.nan, r.random((size(4000), 100))),))
def row_means_without_nan(x):
    out = np.empty(len(x))
    for i in range(len(x)):
        total, count = 0.0, 0
        for value in x[i]:
            if not np.isnan(value):
                total += value
                count += 1
        out[i] = total / count if count else np.nan
    return out


@kernel(lambda r: (r.random((size(300), 200)) + 4, r.random((size(300), 200))))
def many_tridiagonals(diagonal, right):
    for s in range(len(right)):
        for i in range(1, right.shape[1]):
            factor = 1.0 / diagonal[s, i - 1]
            diagonal[s, i] -= factor
            right[s, i] -= factor * right[s, i - 1]
        right[s, -1] /= diagonal[s, -1]
        for i in range(right.shape[1] - 2, -1, -1):
            right[s, i] = (right[s, i] - right[s, i + 1]) / diagonal[s, i]
    return right


@kernel(lambda r: (r.random(size(1200, 2)),))
def bubble_sort(x):
    for end in range(len(x) - 1, 0, -1):
        for i in range(end):
            if x[i] > x[i + 1]:
                x[i], x[i + 1] = x[i + 1], x[i]
    return x


@kernel(lambda r: (np.sort(r.random(5000)), r.random(size(60_000))))
def bisect_each(edges, queries):
    out = np.empty(len(queries), np.int64)
    for q in range(len(queries)):
        low, high = 0, len(edges)
        while low < high:
            middle = (low + high) // 2
            if edges[middle] < queries[q]:
                low = middle + 1
            else:
                high = middle
        out[q] = low
    return out


@kernel(lambda r: (r.normal(size=size(300_000)), r.normal(size=size(300_000)), 64))
def bin_points(x, y, bins):
    counts = np.zeros((bins, bins), np.int64)
    for k in range(len(x)):
        i, j = int((x[k] + 3) / 6 * bins), int((y[k] + 3) / 6 * bins)
        if 0 <= i < bins and 0 <= j < bins:
            counts[i, j] += 1
    return counts


@kernel(lambda r: (r.normal(size=(size(200), 128)), r.normal(size=(64, 128)), r.normal(size=64)))
def dense_relu(x, w, bias):
    out = np.empty((len(x), len(w)))
    for n in range(len(x)):
        for o in range(len(w)):
            total = bias[o]
            for i in range(x.shape[1]):
                total += x[n, i] * w[o, i]
            out[n, o] = total if total > 0 else 0.0
    return out


@kernel(lambda r: (r.normal(size=size(3000, 2)), r.normal(size=size(3000, 2))))
def kendall(x, y):
    score = 0
    for i in range(len(x)):
        for j in range(i):
            score += np.sign(x[i] - x[j]) * np.sign(y[i] - y[j])
    return score


@kernel(lambda r: (r.integers(32, 123, size(1_000_000)).astype(np.uint8), 3))
def caesar(text, shift):
    out = np.empty_like(text)
    for i, letter in enumerate(text):
        if 97 <= letter <= 122:
            out[i] = (letter - 97 + shift) % 26 + 97
        elif 65 <= letter <= 90:
            out[i] = (letter - 65 + shift) % 26 + 65
        else:
            out[i] = letter
    return out
