"""Calling and compiling from many threads at once. It bites hardest on a free-threaded CPython."""

import gc
import subprocess
import sys
import sysconfig
import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from jitney import njit, prange, typed, types, vectorize
from jitney.experimental import jitclass

THREADS = 6
DTYPES = ["i1", "i2", "i4", "i8", "f4", "f8"]

free_threaded = pytest.mark.skipif(not sysconfig.get_config_var("Py_GIL_DISABLED"), reason="needs free threading")


def together(work):
    """The results of `work(k)` on threads that start at the same moment."""
    barrier = threading.Barrier(THREADS)

    def start(k):
        barrier.wait()
        return work(k)

    with ThreadPoolExecutor(THREADS) as pool:
        return list(pool.map(start, range(THREADS)))


def test_first_uses_race_in_a_new_process():
    program = """
import sys, threading
barrier, results = threading.Barrier(4), []
def work():
    barrier.wait()
    from jitney._core import classes, containers, extensions, flow, foreign, llvm_binding, llvm_ir, ufuncs
    results.append(ufuncs.make is not None and containers.List is not None)
import jitney
threads = [threading.Thread(target=work) for _ in range(4)]
[each.start() for each in threads]
[each.join() for each in threads]
print(results, getattr(sys, "_is_gil_enabled", lambda: True)())
"""
    run = subprocess.run([sys.executable, "-W", "error", "-c", program], capture_output=True, text=True, timeout=60)
    assert (run.stdout, run.stderr) == (f"{[True] * 4} {not sysconfig.get_config_var('Py_GIL_DISABLED')}\n", "")


def test_one_function_is_compiled_called_and_forgotten():
    @njit(parallel=True)
    def total(a, word):
        result = 0.0
        for i in prange(len(a)):
            result += a[i]
        return result, word.upper(), {word: [len(a)]}

    def work(k):
        for turn in range(300):
            assert total(np.ones(100, DTYPES[(k + turn) % 6]), "é") == (100, "É", {"é": [100]})
            if k == 0 and turn == 150:
                total.recompile()

    together(work)
    assert len(set(total.signatures)) == len(total.signatures) == 6


def test_a_ufunc_gains_loops():
    double = vectorize(lambda x: x + x)
    assert together(lambda k: [double(np.ones(3, dtype)).sum() for dtype in DTYPES[k:] + DTYPES]) == [
        [6] * (12 - k) for k in range(THREADS)
    ]


def test_typed_containers_are_shared():
    @njit
    def add(items, counts, key):
        items.append(str(key))
        counts[key % 7] = counts.get(key % 7, 0) + 1

    items, counts = typed.List(["first"]), typed.Dict.empty(types.int64, types.int64)

    def work(k):
        for turn in range(2000):
            add(items, counts, turn)
            items.append("other")
            counts[-1 - turn - 2000 * k] = len(items[-1]) * 0

    together(work)
    assert len(items) == 1 + THREADS * 4000 and sum(counts.values()) == THREADS * 2000


def test_objects_come_and_go_while_others_box_them():
    @jitclass([("text", types.unicode_type)])
    class Note:
        def __init__(self):
            self.text = "new"

    notes, rows = typed.List([Note()]), typed.List([typed.List([1])])

    def work(k):
        for turn in range(3000):
            notes[0].text = f"note {turn}"
            assert notes[0].text.startswith("note") and rows[0][0] == 1

    together(work)


def test_a_generator_is_shared():
    @njit
    def count(limit):
        yield from range(limit)

    numbers = count(20_000)
    assert sum(together(lambda _: sum(numbers))) == sum(range(20_000))


@free_threaded
def test_compiled_code_does_not_hold_up_a_collection():
    @njit
    def wait_for(flags):
        flags[0] = 1
        while flags[1] == 0:
            np.random.seed(0)  # A call, so that the flag is read again.

    flags = np.zeros(2, int)
    waiter = threading.Thread(target=wait_for, args=(flags,))
    waiter.start()
    while not flags[0]:
        pass
    gc.collect()
    flags[1] = 1
    waiter.join()
    assert not sys._is_gil_enabled()
