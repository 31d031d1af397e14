"""Random loops over a shared array. A race seldom shows, so this tests the verdict: where a loop gets threads, CPython
must give the same answer whatever the order of the iterations."""

import itertools
import os
import random

import numpy as np
import pytest
from agreement import define

import jitney

COUNT = 4
INDEXES = [
    *("i", "j", "i + 1", "i - 2", "-i", "2 * i", "i // 2", "i % 3", "k", "0", "i + k", "np.uint64(i)"),
    *("i * k + j", "j * k + i", "i * 2 + j", "p[i]", "p[i + j]", "q[i]", "q[i] + j", "i * i - i", "k - i * 3 - j"),
]
PLACES = [
    *("a[{}]", "a[{}]", "a[1:][{}]", "a[{}:][{}]", "a[::2][{}]", "a[{} :: 2][{}]", "a[::-1][{}]"),
    *("a.reshape(8, 12)[{}, {}]", "a.reshape(12, 8).T[{}][{}]", "a[i * k : i * k + 6].reshape(3, 2)[j, 1]"),
    *("m[{}, {}]", "m[{}, {}]", "m.T[{}, {}]", "m[{}:, {}][1]", "m.ravel()[{}]", "m[:, {}][{}]"),
]
VIEWS = ["a[{} : {}]", "a[i * k : (i + 1) * k]", "a[q[i] : q[i + 1]]", "m[{}]", "m[:, {}]", "m[{}, {} :]"]
STATEMENTS = ["{place} = i + 1", "{place} += i + 1", "{place} = {place} * 2 + i", "{view}[:] = i", "{view}.sort()"]
STATEMENTS += ["{place} = {view}.sum() + i", "if {index} > 1: {place} = -i", "{view}[:] += j"]


def random_loop(seed):
    choose = random.Random(seed).choice
    array = choose("am")
    indexes = [choose(INDEXES) for _ in range(3)]

    def fill(patterns):
        pattern = choose([each for each in patterns if each[0] == array])
        return pattern.format(*(choose(indexes) for _ in range(pattern.count("{}"))))

    def statement():
        first, *rest = choose(STATEMENTS).format(place="\0", view=fill(VIEWS), index=choose(indexes)).split("\0")
        return first + "".join(fill(PLACES) + each for each in rest)

    body = "".join(f"   {statement()}\n" for _ in range(choose([1, 1, 2])))
    return f"def f(a, m, p, q, k):\n for i in prange({COUNT}):\n  for j in range(k):\n{body}"


def result_of(function):
    a, m = np.arange(96) * 37 % 96, np.arange(144).reshape(12, 12) * 37 % 96
    function(a, m, np.array([3, 0, 5, 1, 3, 2, 7]), np.array([0, 3, 6, 9, 11]), 3)
    return a.tolist(), m.tolist()


@pytest.mark.skipif(jitney.get_num_threads() < 2, reason="needs two cores")
def test_random_loops(capsys):
    threaded = 0
    for seed in range(int(os.environ.get("JITNEY_RANDOM_PROGRAMS", 100))):
        source = random_loop(seed)
        try:
            want = result_of(define(source, prange=range))
        except (IndexError, OverflowError, TypeError):
            continue
        compiled = jitney.njit(parallel=True)(define(source, prange=jitney.prange))
        assert result_of(compiled) == want, source
        compiled.parallel_diagnostics()
        if "used threads" in capsys.readouterr().out:
            threaded += 1
            for order in itertools.permutations(range(COUNT)):
                assert result_of(define(source, prange=lambda _, order=order: order)) == want, source
    assert threaded >= 10
