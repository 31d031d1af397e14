import functools
import heapq

import numpy as np
import pytest
from agreement import agree, define

import jitney
from jitney import njit
from jitney.core.runtime import rtsys

EXPRESSIONS = [
    "[i * i for i in range(n) if i % 3]",
    "[[j for j in range(i)] for i in range(n)]",
    "[0.5] * n + [1.5, 2.5]",
    "list(range(n))[::-2], list(range(n))[1:-1], list(range(n))[9:]",
    "list(range(n))[4]",
    "[n, 2, 3][n - 2]",
    "[*range(n), 7, *[1, 2]]",
    "[(i, 'ab', np.ones(i)) for i in range(n)]",
    "list(reversed(list(range(n))))",
    "[n, 1] == [n, 1], [n] != [2], list(range(n)) < [0, 1, 3], [[n]] >= [[3]], [n] == (n,)",
    "3 in list(range(n)), [n, 5, 5].count(5), [1, 5, 0, 5].index(n, 2)",
    "sorted([i * 7919 % 1013 - 500 for i in range(200 * n)], reverse=n > 3)",
    "sorted(range(300 * n), key=lambda v: (v % 3, -(v % 7) / 2), reverse=n > 3)",
    "sorted([[i % 3, -i] for i in range(9 * n)], key=lambda v: v[:1], reverse=n > 3)",
    "sorted([0.0, -0.0, -1.5, n / 2, 0.0, -np.inf])",
    "functools.reduce(lambda a, b: a * 2 + b, range(n))",
    "functools.reduce(lambda a, b: a + [b], range(n), [9])",
    "heapq.nlargest(2, range(n)), heapq.nsmallest(3, range(n), key=lambda v: -v)",
    "list(zip([1, 2, 3], list(range(n)))), list(enumerate([n] * n))",
    "np.array([i / 2 for i in range(n)]), np.array(list(range(n + 1)), np.int8), np.sum([1.5] * n)",
    "np.array([[(i, 0.5)] * 2 for i in range(n + 1)]), np.array([[1] * 2, [0.5] * n])",
    "np.array([np.arange(i + 1) for i in range(n % 5 + 1)])",
    "np.arange(2 * n, dtype=np.uint8).reshape(n, 2).tolist(), np.ones(n, np.float32).tolist()",
    "list(zip([0] * n, [1] * 2, strict=True))",
    "[n] == np.arange(1, 3), [n] != None, [1, 2] + np.arange(2)",
    "[float(x) for x in (n, 2.5) if x > 3], {k: 1 for k in ('a', 'b') if n > 3}, [x for x in (n,) if x]",
    "MIXED[n % 2] * 1.0, range(MIXED[0]), np.array(MIXED), np.array([MIXED, [n, n]])",
    "sorted([('long prefix'[: i % 12] + 'aÿĀ😀\\0'[i % 5] * (i % 3), -i) for i in range(150 * n)], reverse=n > 3)",
    "sorted(range(30 * n), key=lambda v: 'ĀāÿĀ'[v % 4] + 'ba'[v % 3 % 2], reverse=n > 3), sorted('hello' * n)",
    "[] if n < 3 else [n]",
]


@pytest.mark.parametrize("expression", EXPRESSIONS)
def test_expression(expression):
    agree(define(f"lambda n: ({expression})", functools=functools, heapq=heapq, MIXED=[1, 2.5]), (0,), (2,), (5,))


def test_items_are_inferred_from_later_use():
    def f(n):
        rows, slots, alias = [], [None] * n, []
        other = alias if n > 2 else []
        for i in range(n):
            rows.append([])
            rows[i // 2].append(i / 2)
            slots[i // 2] = (i, "x")
            other.append(i)
        return rows, slots, alias

    agree(f, (0,), (2,), (5,))


def test_ints_widen_to_floats():
    @njit
    def f():
        items = [0, 1]
        copy = items[:]
        copy.append(0.5)
        return items, copy

    assert repr(f()) == "([0, 1], [0.0, 1.0, 0.5])"


@njit(inline="never")
def fill(items, n):
    for i in range(n):
        items.append(i / 2)


@njit(inline="never")
def empty():
    return []


@njit
def subsets(n, chosen, found):
    if n == 0:
        found.append(chosen)
        return
    subsets(n - 1, chosen, found)
    subsets(n - 1, [*chosen, n], found)


@njit
def countdown(n):
    if n == 0:
        return []
    rest = countdown(n - 1)
    rest.append(n)
    return rest


@njit
def quicksort(items):
    if len(items) < 2:
        return items
    first, *rest = items
    return quicksort([x for x in rest if x < first]) + [first] + quicksort([x for x in rest if x >= first])


def test_inference_crosses_calls():
    @njit
    def f(n):
        items, made, found = [], empty(), []
        fill(items, n)
        made.append((n, n))
        subsets(2, [], found)
        return items, made, found, countdown(n), quicksort([3, n, 1, 2])

    assert f(3) == ([0.0, 0.5, 1.0], [(3, 3)], [[], [1], [2], [2, 1]], [1, 2, 3], [1, 2, 3, 3])


def test_heap():
    def f(n):
        heap = [(i * 37 % 11, i) for i in range(n)]
        heapq.heapify(heap)
        heapq.heappush(heap, (3, -1))
        return heapq.heappushpop(heap, (5, 5)), heapq.heapreplace(heap, (9, 9)), heapq.heappop(heap), heap

    agree(f, (0,), (1,), (30,))


def test_heap_of_references():
    def f(n):
        heap = []
        for i in range(n):
            heapq.heappush(heap, [i * 7 % 5, i])
        return [heapq.heappop(heap) for _ in range(3)], heap

    agree(f, (2,), (3,), (20,))


def test_a_table_is_made_once():
    @njit
    def f(n):
        squares, names = [0, 1, 4, 9, 16, 25, 36, 49, 64, 81], {"a": 1, "b": 2}
        total = 0
        for i in range(n):
            total += squares[i % 10] + names["ab"[i % 2]]
        return total

    assert f(10) == 300
    before = rtsys.get_allocation_stats().alloc
    f(1000)
    assert rtsys.get_allocation_stats().alloc - before == 2


def test_a_list_that_is_only_read_takes_no_memory():
    f = njit(lambda x: np.array([x, 2.0, max(*[x, 1.0])]))
    f(1.0)
    assert "new_list" not in f.inspect_ir(f.signatures[0])


@pytest.mark.parametrize(
    ("source", "message"),
    [
        ("def f():\n a = [1]\n a.append('x')", "would be both int64 and"),
        ("def f():\n a = []\n a.append(a)", "holds itself"),
        ("def f():\n a = []\n a.append(lambda: 1)", "cannot hold function"),
    ],
)
def test_refusals(source, message):
    with pytest.raises(jitney.TypingError, match=message):
        njit(define(source))()


@pytest.mark.parametrize("use", ["[1:]", "[::-2]", "[1:3][0]", ".copy()[1]", ".count(n)", ".index(2)", ".index('b')"])
def test_reading_a_written_out_list_of_mixed_items(use):
    wrap = "tuple" if use.endswith(":]") or use.endswith("2]") else ""
    agree(define(f"lambda n: {wrap}([n, 'a', 2, (3, 4)]{use})"), (2,), (5,))


def test_a_copy_of_a_mixed_list_is_not_changed_in_silence():
    with pytest.raises(jitney.TypingError):
        njit(define("def f(n):\n a = [n, 'a']\n b = a.copy()\n b[0] = 7\n return a[0], b[0]"))(1)
