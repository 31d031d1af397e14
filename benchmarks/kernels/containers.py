"""Lists, dicts, sets, strings and generators."""

import heapq

import numpy as np
from harness import kernel, njit, size


@kernel(lambda r: (r.integers(0, 50_000, size(1_000_000)), r.random(size(1_000_000))))
def group_sums(keys, values):
    sums = {}
    for i in range(len(keys)):
        if keys[i] in sums:
            sums[keys[i]] += values[i]
        else:
            sums[keys[i]] = values[i]
    return np.array(list(sums.values()))


@kernel(lambda r: (" ".join(f"Word{k}" for k in r.zipf(1.3, size(100_000)) % 5000),))
def word_counts(text):
    counts = {"": 0}
    for word in text.lower().split():
        counts[word] = counts.get(word, 0) + 1
    return len(counts), max(counts.values())


@kernel(lambda r: (r.uniform(1, 9, (size(250, 2), size(250, 2))),))
def shortest_path(cost):
    n = len(cost)
    done = {(-1, -1)}
    heap = [(0.0, 0, 0)]
    while heap:
        distance, i, j = heapq.heappop(heap)
        if i == n - 1 and j == n - 1:
            return distance
        if (i, j) not in done:
            done.add((i, j))
            for u, v in ((i + 1, j), (i - 1, j), (i, j + 1), (i, j - 1)):
                if 0 <= u < n and 0 <= v < n:
                    heapq.heappush(heap, (distance + cost[u, v], u, v))
    return -1.0


@njit
def digits(n):
    while n:
        yield n % 10
        n //= 10


@kernel(lambda r: (size(150_000),))
def digit_lists(n):
    total = 0
    for i in range(n):
        found = [d for d in digits(i) if d % 2]
        found.sort()
        total += sum(found) * len(found)
    return total
