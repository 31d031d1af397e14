"""Tables, sequences, images and bytes, as analysts' scripts have them."""

import numpy as np
from harness import kernel, njit, size


@kernel(lambda r: (r.integers(0, 4, size(900, 2)), r.integers(0, 4, size(900, 2))))
def local_alignment(a, b):
    score = np.zeros((len(a) + 1, len(b) + 1))
    best = 0.0
    for i in range(1, len(a) + 1):
        for j in range(1, len(b) + 1):
            match = 2.0 if a[i - 1] == b[j - 1] else -1.0
            score[i, j] = max(0.0, score[i - 1, j - 1] + match, score[i - 1, j] - 1.5, score[i, j - 1] - 1.5)
            if score[i, j] > best:
                best = score[i, j]
    return best


@kernel(lambda r: (r.integers(1, 200, 200), r.random(200), size(10_000)))
def knapsack_in_place(weights, values, capacity):
    best = np.zeros(capacity + 1)
    for k in range(len(weights)):
        for room in range(capacity, weights[k] - 1, -1):
            best[room] = max(best[room], best[room - weights[k]] + values[k])
    return best[-1]


@kernel(lambda r: (r.random(size(2000, 2)),))
def longest_rise(x):
    length = np.ones(len(x), np.int64)
    for i in range(len(x)):
        for j in range(i):
            if x[j] < x[i] and length[j] + 1 > length[i]:
                length[i] = length[j] + 1
    return length.max()


@kernel(lambda r: (r.random(size(2500, 2)),))
def selection_sort(a):
    for i in range(len(a)):
        least = i
        for j in range(i + 1, len(a)):
            if a[j] < a[least]:
                least = j
        a[i], a[least] = a[least], a[i]
    return a


@njit
def quick_sort(a, low, high):
    if low < high:
        pivot, i = a[high], low
        for j in range(low, high):
            if a[j] <= pivot:
                a[i], a[j] = a[j], a[i]
                i += 1
        a[i], a[high] = a[high], a[i]
        quick_sort(a, low, i - 1)
        quick_sort(a, i + 1, high)


@kernel(lambda r: (r.random(size(100_000)),))
def sort_by_hand(a):
    quick_sort(a, 0, len(a) - 1)
    return a


@kernel(lambda r: (np.sort(r.random(size(300_000))), np.sort(r.random(size(300_000)))))
def merge(a, b):
    out = np.empty(len(a) + len(b))
    i = j = 0
    while i < len(a) and j < len(b):
        if a[i] <= b[j]:
            out[i + j] = a[i]
            i += 1
        else:
            out[i + j] = b[j]
            j += 1
    return out[: i + j]


@kernel(lambda r: (r.normal(size=size(1_000_000)), 0.3))
def find_peaks(x, height):
    peaks = np.empty(len(x), np.int64)
    count = 0
    for i in range(1, len(x) - 1):
        if x[i] > height and x[i] > x[i - 1] and x[i] > x[i + 1]:
            peaks[count] = i
            count += 1
    return peaks[:count]


@kernel(lambda r: (np.where(r.random(size(1_000_000)) < 0.3, np.nan, 1.5),))
def forward_fill(x):
    out = np.empty_like(x)
    last = 0.0
    for i in range(len(x)):
        if not np.isnan(x[i]):
            last = x[i]
        out[i] = last
    return out


@kernel(lambda r: (r.integers(0, 1000, size(1_000_000)), r.normal(size=size(1_000_000)), 1000))
def group_statistics(labels, values, groups):
    totals, counts, tops = np.zeros(groups), np.zeros(groups, np.int64), np.full(groups, -9.0)
    for i in range(len(labels)):
        totals[labels[i]] += values[i]
        counts[labels[i]] += 1
        if values[i] > tops[labels[i]]:
            tops[labels[i]] = values[i]
    return totals / np.maximum(counts, 1), tops


@kernel(lambda r: (r.random(size(1500, 2)), r.random(size(1500, 2))))
def kendall_tau(x, y):
    agree = differ = 0
    for i in range(len(x)):
        for j in range(i + 1, len(x)):
            product = (x[i] - x[j]) * (y[i] - y[j])
            if product > 0:
                agree += 1
            elif product < 0:
                differ += 1
    return agree, differ


@kernel(lambda r: (r.random((size(300), 32)).astype(np.float32), r.random((500, 32)).astype(np.float32)))
def nearest_neighbours(queries, table):
    out = np.empty(len(queries), np.int64)
    for q in range(len(queries)):
        least = np.inf
        for t in range(len(table)):
            distance = 0.0
            for k in range(table.shape[1]):
                distance += abs(queries[q, k] - table[t, k])
            if distance < least:
                least = distance
                out[q] = t
    return out


@kernel(lambda r: (r.random((size(500, 2), size(500, 2), 4)),))
def max_pool(x):
    out = np.empty((x.shape[0] // 2, x.shape[1] // 2, x.shape[2]))
    for i in range(out.shape[0]):
        for j in range(out.shape[1]):
            for c in range(out.shape[2]):
                out[i, j, c] = x[2 * i : 2 * i + 2, 2 * j : 2 * j + 2, c].max()
    return out


@kernel(lambda r: (r.integers(0, 256, (size(200, 2),) * 2).astype(np.uint8),))
def median_filter(image):
    out = image.copy()
    for y in range(1, image.shape[0] - 1):
        for x in range(1, image.shape[1] - 1):
            out[y, x] = np.sort(image[y - 1 : y + 2, x - 1 : x + 2].flatten())[4]
    return out


@kernel(lambda r: (r.random((size(300, 2),) * 2), r.random(5)))
def blur_with_bounds_tests(image, weights):
    height, width = image.shape
    out = np.zeros_like(image)
    for y in range(height):
        for x in range(width):
            total = 0.0
            for dy in range(-2, 3):
                for dx in range(-2, 3):
                    if 0 <= y + dy < height and 0 <= x + dx < width:
                        total += weights[dy + 2] * weights[dx + 2] * image[y + dy, x + dx]
            out[y, x] = total
    return out


@kernel(lambda r: (r.random((size(900, 2),) * 2),))
def transpose(a):
    out = np.empty((a.shape[1], a.shape[0]))
    for i in range(a.shape[0]):
        for j in range(a.shape[1]):
            out[j, i] = a[i, j]
    return out


@kernel(lambda r: (r.random((size(700, 2),) * 2),))
def summed_area(image):
    table = np.zeros((image.shape[0] + 1, image.shape[1] + 1))
    for y in range(image.shape[0]):
        for x in range(image.shape[1]):
            table[y + 1, x + 1] = image[y, x] + table[y, x + 1] + table[y + 1, x] - table[y, x]
    return table


@kernel(lambda r: (r.integers(97, 101, size(1_000_000)).astype(np.uint8), np.frombuffer(b"abcdab", np.uint8).copy()))
def count_matches(text, pattern):
    count = 0
    for i in range(len(text) - len(pattern) + 1):
        found = True
        for k in range(len(pattern)):
            if text[i + k] != pattern[k]:
                found = False
                break
        if found:
            count += 1
    return count


@kernel(lambda r: (r.integers(0, 1 << 62, size(200_000)),))
def count_bits(words):
    total = 0
    for word in words:
        while word:
            word &= word - 1
            total += 1
    return total


@njit
def is_prime(n):
    k = 2
    while k * k <= n:
        if n % k == 0:
            return False
        k += 1
    return True


@kernel(lambda r: (size(100_000),))
def count_primes(limit):
    count = 0
    for n in range(2, limit):
        if is_prime(n):
            count += 1
    return count
