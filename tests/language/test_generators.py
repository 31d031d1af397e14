import gc

import numpy as np
import pytest
from agreement import agree, define, live_objects

import jitney
from jitney import _core, njit


def count(n):
    for i in range(n):  # noqa: UP028
        yield i


def odd_tails(a):
    for i in range(len(a)):
        tail = a[i:] * 2
        if i % 2:
            yield tail
        for j in range(i):
            if j == 1:
                yield tail + j
        tail[0] += 1


def summing(n):
    total = 0
    for i in count(n):
        total += i
        yield i
    return total


def delegating(n):
    total = yield from summing(n)
    yield from (total, -1)
    yield from range(2)


def guarded(n, log):
    try:
        for i in range(n):
            try:
                yield 6 // (2 - i)
            except ZeroDivisionError:
                yield -1
    finally:
        log[0] += 1


def tree(low, high):
    if low < high:
        middle = (low + high) // 2
        yield from tree(low, middle)
        yield middle
        for item in tree(middle + 1, high):  # noqa: UP028
            yield item


def endless():
    a, b = 0, 1
    while True:
        yield a
        a, b = b, a + b


def widening(n):
    x = 1.0
    for _ in range(n):
        yield x, str(x)
        x /= 2


def pairs(items):
    while True:
        yield next(items), next(items)


GENERATORS = {each.__name__: each for each in (count, odd_tails, summing, delegating, guarded, tree, endless, pairs)}

BODIES = [
    "return sum(delegating(n))",
    "return list(tree(0, n))",
    "return next(count(n))",
    "return next((i for i in range(n) if i > 2), -1)",
    "g = count(n)\n return next(g, -1), next(g, -2), sum(g), next(g, -3)",
    "g = endless()\n return [next(g) for _ in range(n)]",
    "return [a * b for a, b in zip(endless(), count(n))]",
    "return [a * b for a, b in zip(range(n), (i * n for i in range(9)))]",
    "return [a + b for a, b in zip(range(n), map(lambda v: v * n, count(3)))]",
    "g = count(n)\n for x in g:\n  if x == 1: break\n return list(g)",
    "g = count(n)\n return sum(g), sum(g)",
    "a, b, c = count(n)\n return a + b * c",
    "return [a * b for a in count(n) for b in count(a)]",
    "g = delegating(n)\n next(g)\n return list(g)",
    "gs = [count(k) for k in range(n + 1)]\n return [next(g, -1) for g in gs] + [sum(g) for g in gs]",
    "g = count(n) if n > 2 else tree(-3, n)\n return list(g)",
    "g = odd_tails(np.arange(n + 2))\n return next(g), [t.sum() for t in g]",
    "return list(guarded(n, log)), log[0]",
    "for x in guarded(n, log):\n  if x < 0: break\n return log[0]",
    "for x in guarded(n, log): log[1] = 1 // (x + 1)\n return 0",
    "g = guarded(n, log)\n next(g, 0)\n g.close()\n return log[0], next(g, 77)",
    "try:\n  for x in count(n): log[1] = 6 // (x - 2)\n except ZeroDivisionError: return -1\n return 0",
    "return list(pairs(count(n)))",
    "def inner(k):\n  yield k + n\n  if k: yield from inner(k - 1)\n return list(inner(3))",
    "it = iter(range(n))\n return next(it, -1), sum(x for x in it)",
]


@pytest.mark.parametrize("body", BODIES)
def test_in_compiled_code(body):
    function = define(f"def f(n, log):\n {body}", **GENERATORS)
    agree(function, *((n, np.zeros(2, int)) for n in (0, 1, 3, 5)))


@pytest.mark.parametrize(
    ("function", "args"),
    [(count, (4,)), (count, (0,)), (delegating, (4,)), (tree, (0, 20)), (widening, (3,)), (odd_tails, (np.arange(5),))],
)
def test_stepped_from_python(function, args):
    compiled = njit(function)
    np.testing.assert_equal(list(compiled(*args)), list(function(*args)))
    before = live_objects()
    next(compiled(*args), None)
    assert live_objects() == before


def test_python_sees_the_result_and_can_close():
    generator = njit(summing)(3)
    assert iter(generator) is generator and [next(generator) for _ in range(3)] == [0, 1, 2]
    for result in (3, None):
        with pytest.raises(StopIteration) as stop:
            next(generator)
        assert stop.value.value == result

    log, compiled = np.zeros(1, int), njit(guarded)
    first, second, unstarted = compiled(3, log), compiled(3, log), compiled(3, log)
    assert (next(first), next(second), log[0]) == (3, 3, 0)
    first.close()
    assert log[0] == 1 and list(first) == []
    del second, unstarted
    assert log[0] == 2


def test_an_error_ends_it():
    generator = njit(define("def f(n):\n for i in range(n): yield 1 // (1 - i)"))(3)
    assert next(generator) == 1
    with pytest.raises(ZeroDivisionError):
        next(generator)
    assert list(generator) == []


def test_it_outlives_its_function_and_goes_back_in():
    generator = njit(lambda a, k: (x * k for x in a))(np.arange(4), 3)
    gc.collect()
    assert next(generator) == 0
    assert njit(lambda items: sum(items))(generator) == 18


def test_consuming_in_place_allocates_nothing():
    f = njit(lambda n: sum(x * x for x in delegating(n)) + next(i for i in count(n) if i > 3))
    made = _core.allocation_counts()[0]
    assert f(10) == f.py_func(10)
    assert _core.allocation_counts()[0] == made


def test_deep_recursion_raises():
    def down(n):
        yield from down(n + 1)
        yield n

    with pytest.raises(RecursionError):
        next(njit(down)(0))


def test_limits_are_reported():
    with pytest.raises(RuntimeError, match="reassigned between its steps"):
        njit(define("def f(k):\n g = (x * k for x in range(5))\n next(g)\n k += 1\n return next(g)"))(1)
    with pytest.raises(jitney.TypingError, match="must be kept between steps"):
        njit(define("def f(a):\n g = (i for i, x in enumerate(a))\n return next(g) + next(g)"))(np.ones(3))
    with pytest.raises(jitney.TypingError, match="yields both"):
        njit(define("def f():\n yield 1\n yield 'a'"))()
