"""Dynamic programming, graphs, sorting, integers and text."""

import numpy as np
from harness import kernel, size


def graph(r, n, degree):
    return np.arange(0, n * degree + 1, degree), r.integers(0, n, n * degree)


@kernel(lambda r: (r.integers(1, 60, 300), r.integers(1, 99, 300), size(5000)))
def knapsack(weights, values, capacity):
    best = np.zeros((len(weights) + 1, capacity + 1), np.int64)
    for i in range(1, len(weights) + 1):
        for room in range(capacity + 1):
            if weights[i - 1] <= room:
                best[i, room] = max(best[i - 1, room], best[i - 1, room - weights[i - 1]] + values[i - 1])
            else:
                best[i, room] = best[i - 1, room]
    return best[-1, -1]


@kernel(lambda r: (r.integers(0, 4, size(1000, 2)), r.integers(0, 4, size(1000, 2))))
def common_subsequence(a, b):
    table = np.zeros((len(a) + 1, len(b) + 1), np.int32)
    for i in range(len(a)):
        for j in range(len(b)):
            table[i + 1, j + 1] = table[i, j] + 1 if a[i] == b[j] else max(table[i, j + 1], table[i + 1, j])
    return table[-1, -1]


@kernel(lambda r: (r.random(size(800, 2)), r.random(size(800, 2))))
def time_warp(a, b):
    cost = np.full((len(a) + 1, len(b) + 1), np.inf)
    cost[0, 0] = 0.0
    for i in range(1, len(a) + 1):
        for j in range(1, len(b) + 1):
            cost[i, j] = abs(a[i - 1] - b[j - 1]) + min(cost[i - 1, j], cost[i, j - 1], cost[i - 1, j - 1])
    return cost[-1, -1]


@kernel(lambda r: (np.log(r.random((40, 40))), np.log(r.random((size(2000), 40)))))
def viterbi(transition, emission):
    steps, states = emission.shape
    score = emission[0].copy()
    back = np.zeros((steps, states), np.int64)
    for t in range(1, steps):
        new = np.empty(states)
        for s in range(states):
            best, source = -np.inf, 0
            for p in range(states):
                if score[p] + transition[p, s] > best:
                    best, source = score[p] + transition[p, s], p
            new[s], back[t, s] = best + emission[t, s], source
        score = new
    return score, back


@kernel(lambda r: (r.random((size(200, 3), size(200, 3))) + 0.01,))
def floyd_warshall(d):
    n = len(d)
    for k in range(n):
        for i in range(n):
            for j in range(n):
                if d[i, k] + d[k, j] < d[i, j]:
                    d[i, j] = d[i, k] + d[k, j]
    return d


@kernel(lambda r: graph(r, size(100_000), 6))
def breadth_first(starts, neighbours):
    depth = np.full(len(starts) - 1, -1)
    queue = np.empty_like(depth)
    depth[0], queue[0], head, tail = 0, 0, 0, 1
    while head < tail:
        node = queue[head]
        head += 1
        for other in neighbours[starts[node] : starts[node + 1]]:
            if depth[other] < 0:
                depth[other] = depth[node] + 1
                queue[tail] = other
                tail += 1
    return depth


@kernel(lambda r: (*graph(r, size(20_000), 10), 15))
def page_rank(starts, targets, rounds):
    n = len(starts) - 1
    rank = np.full(n, 1.0 / n)
    for _ in range(rounds):
        new = np.full(n, 0.15 / n)
        for node in range(n):
            share = 0.85 * rank[node] / (starts[node + 1] - starts[node])
            for k in range(starts[node], starts[node + 1]):
                new[targets[k]] += share
        rank = new
    return rank


@kernel(lambda r: (r.random(size(4000, 2)),))
def insertion_sort(a):
    for i in range(1, len(a)):
        item, j = a[i], i - 1
        while j >= 0 and a[j] > item:
            a[j + 1] = a[j]
            j -= 1
        a[j + 1] = item
    return a


@kernel(lambda r: (np.sort(r.random(size(100_000))), r.random(size(100_000))))
def binary_searches(table, queries):
    out = np.empty(len(queries), np.int64)
    for i, query in enumerate(queries):
        low, high = 0, len(table)
        while low < high:
            middle = (low + high) // 2
            if table[middle] < query:
                low = middle + 1
            else:
                high = middle
        out[i] = low
    return out


@kernel(lambda r: (size(50_000),))
def collatz(limit):
    longest = 0
    for start in range(1, limit):
        n, steps = start, 0
        while n != 1:
            n = n // 2 if n % 2 == 0 else 3 * n + 1
            steps += 1
        longest = max(longest, steps)
    return longest


@kernel(lambda r: (r.integers(0, 256, size(2_000_000)).astype(np.uint8),))
def fnv_hash(data):
    h = 2166136261
    for byte in data:
        h = ((h ^ byte) * 16777619) & 0xFFFFFFFF
    return h


@kernel(lambda r: (r.choice(np.frombuffer(b"abcdefg  \n", np.uint8), size(3_000_000)),))
def count_words(text):
    words = lines = 0
    for i in range(1, len(text)):
        if text[i] == 10:
            lines += 1
        if text[i] > 32 and text[i - 1] <= 32:
            words += 1
    return words, lines
