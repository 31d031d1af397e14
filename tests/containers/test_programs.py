"""Whole programs whose containers meet, nest and cross calls."""

import heapq

import numpy as np
import pytest
from agreement import agree

from jitney import njit


def breadth_first(n):
    graph = {i: [] for i in range(n)}
    for i in range(n):
        graph[i].append((2 * i + 1) % n)
        graph[i] += [(3 * i) % n]
    frontier, depth = [0], {0: 0}
    while frontier:
        following = []
        for node in frontier:
            for other in graph[node]:
                if other not in depth:
                    depth[other] = depth[node] + 1
                    following.append(other)
        frontier = following
    return depth


def pascal(n):
    row, rows = [1], []
    for _ in range(n):
        rows.append(row)
        row = [a + b for a, b in zip([0, *row], [*row, 0], strict=True)]
    return rows


def swapped_rows(n):
    previous, current = [0] * (n + 1), []
    for i in range(n):
        current.clear()
        current.extend(x + i for x in previous)
        previous, current = current, previous
    return previous


def best_so_far(n):
    best = None
    for i in range(n):
        candidate = [i % 3, i]
        if best is None or candidate > best:
            best = candidate
    return best


def sometimes_bound(n):
    if n > 2:
        items = [n, 1]
    return items[1]


def closure(n):
    found = []

    def note(x):
        found.append({"value": x})

    for i in range(n):
        note(i)
    return found


def shared_rows(n):
    grid = [[0] * 2] * n
    grid[0][1] = 7
    return grid


def changed_through_a_tuple(n):
    pair = ([1], {"a": 1})
    pair[0].append(n)
    pair[1]["b"] = n
    return pair


def changed_through_a_loop(n):
    a, b = [1], [2]
    for each in [a, b]:
        each.append(n)
    return a, b


def changed_through_a_default(n):
    spare = []
    {1: [1]}.get(n, spare).append(n)
    return spare


def growing_while_iterated(n):
    items = [n]
    for x in items:
        if x > 0:
            items.append(x // 2)
    return items


def caught(n):
    table, stack, missed = {2: [1]}, [], 0
    for i in range(n):
        try:
            stack.append(table[i] * 2)
            stack.pop(3)
        except KeyError:
            missed += 1
        except IndexError:
            missed += 100
    return stack, missed


def starred(n):
    first, *middle, last = range(n)
    a, b = middle[:2]
    return first, middle, last, a, b


def early_result(n):
    if n < 2:
        return {}
    return {"n": [n]}


def dijkstra(n):
    heap, settled = [], {}
    heapq.heappush(heap, (0, 1))
    while heap and len(settled) < n:
        cost, node = heapq.heappop(heap)
        if settled.setdefault(node, cost) == cost:
            for step in (2, 3):
                heapq.heappush(heap, (cost + step, node * step))
    return settled


def builtins_over_containers(n):
    table = {i: i * i % 7 for i in range(n)}
    return max(table, key=table.get), min(table.values()), sum(set(table)), any(table), list(map(abs, table))


def matched(n):
    match list(range(n)):
        case [only]:
            return only - 1
        case [_, second, *rest]:
            return second + len(rest)
    return 0


def views_of_arrays(n):
    data = np.arange(6.0)
    parts = [data[:2]]
    for _ in range(n):
        parts.append(data[::2] + 1)
        parts.append(data[::3])
    parts[0][0] = 9
    return parts, data


@njit
def memoised(n, memo):
    if n not in memo:
        memo[n] = n if n < 2 else memoised(n - 1, memo) + memoised(n - 2, memo)
    return memo[n]


def recursion_with_a_memo(n):
    memo = {}
    return memoised(5 * n, memo), memo


@njit
def permutations(items):
    if not items:
        return [[]]
    return [[x, *rest] for i, x in enumerate(items) for rest in permutations(items[:i] + items[i + 1 :])]


def recursion_with_nested_results(n):
    return permutations(list(range(min(n, 3))))


PROGRAMS = [each for each in list(globals().values()) if type(each) is type(agree) and each.__module__ == __name__]


@pytest.mark.parametrize("program", PROGRAMS, ids=lambda program: program.__name__)
def test_program(program):
    agree(program, (1,), (2,), (7,))
