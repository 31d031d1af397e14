import multiprocessing
import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from agreement import agree, define

import jitney
from jitney import njit, prange

VALUES = np.random.default_rng(0).integers(-50, 50, 70_000)


@njit(inline="never")
def fill_row(row, value):
    row[:] = value


def loop_over(body):
    """`a` holds integers; `s` is an int, `t` a float, `out` a vector and `m` a matrix."""
    source = (
        "def f(a):\n s, t, out, m = 1, 0.5, np.zeros(len(a) + 1), np.zeros((len(a), 3))\n for i in prange(len(a)):\n"
    )
    source += "".join(f"  {line}\n" for line in body.split("\n")) + " return s, t, out, m"
    return define(source, prange=prange, fill_row=fill_row)


@pytest.mark.parametrize(
    ("body", "verdict"),
    [
        ("out[i] = a[i] * 2", "parallel"),
        ("out[i + 1] += a[i - 1]", "parallel"),
        ("s += int(a[i])\nif a[i] > 0: s -= 2", "parallel"),
        ("t += a[i]", "parallel"),
        ("if a[i] > t: t = a[i] * 1.0", "serial"),
        ("v = a[i] * 1.0\nif v > t: t = v", "parallel"),
        ("v = int(a[i])\nif v < s: s = v", "parallel"),
        ("m[i] = np.arange(3) * a[i]", "parallel"),
        ("fill_row(m[i], a[i])", "parallel"),
        ("if a[i] > 99: raise KeyError(i)\nout[i] = 1", "parallel"),
        ("s = (s * 3 + int(a[i])) % 1000", "serial, as a variable depends"),
        ("out[i + 1] = out[i] + 1", "serial, as an array is read"),
        ("out[a[i]] += 1", "parallel, with copies"),
        ("out[i : i + 2] += 1", "parallel, with copies"),
        ("fill_row(out[i : i + 2], i)", "parallel, if an inspection"),
        ("out[0] = i", "serial, as an array is written"),
        ("if a[i] == 49: break\nout[i] = 1", "serial, as it can be left"),
    ],
)
def test_parallel_loops_give_the_serial_answer(body, verdict, capsys):
    agree(loop_over(body), (VALUES,), (VALUES[:0],), parallel=True).parallel_diagnostics()
    assert f"line 3: {verdict}" in capsys.readouterr().out


def test_the_earliest_error_reaches_the_caller():
    compiled = njit(parallel=True)(loop_over("if i % 30_000 == 29_999: raise KeyError(i)"))
    with pytest.raises(KeyError, match="29999"):
        compiled(VALUES)


def test_a_python_int_still_overflows():
    with pytest.raises(OverflowError):
        njit(parallel=True)(loop_over("s += int(a[i])"))(np.full(70_000, 2**48))


def test_arguments_that_overlap_run_in_order():
    @njit(parallel=True)
    def step(source, target):
        for i in prange(len(target)):
            target[i] = source[i] + 1

    chain = np.zeros(100_001)
    step(chain[:-1], chain[1:])
    assert chain[-1] == 100_000


def test_array_expressions():
    agree(lambda a: ((a * 2 + 1).sum(), a[::-1] + a, a.max()), (VALUES,), parallel=True)


@njit(parallel=True)
def histogram(a):
    counts = np.zeros((jitney.get_num_threads(), 100))
    for i in prange(len(a)):
        counts[jitney.get_thread_id(), a[i] + 50] += 1
    return counts


def is_right():
    return np.array_equal(histogram(VALUES).sum(axis=0), np.bincount(VALUES + 50))


def test_thread_settings(capsys):
    before = jitney.get_num_threads()
    assert is_right() and len(histogram(VALUES)) == before
    histogram.parallel_diagnostics()
    assert "serial" not in capsys.readouterr().out
    jitney.set_num_threads(1)
    try:
        assert len(histogram(VALUES)) == 1
    finally:
        jitney.set_num_threads(before)
    with jitney.parallel_chunksize(1000):
        assert is_right() and njit(lambda: jitney.get_parallel_chunksize())() == 1000
    with pytest.raises(ValueError):
        jitney.set_num_threads(0)


@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_several_callers_and_fork():
    with ThreadPoolExecutor(3) as pool:
        assert all(pool.map(lambda _: is_right(), range(30)))
    child = multiprocessing.get_context("fork").Process(target=lambda: sys.exit(not is_right()))
    child.start()
    child.join(20)
    assert child.exitcode == 0
