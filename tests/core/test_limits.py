"""Large and endless programs, small stacks, and the lifetime of code."""

import gc
import multiprocessing
import subprocess
import sys
import threading
import weakref
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest
from agreement import agree, define

from jitney import TypingError, _core, njit


def function_of(lines, parameters="x"):
    return define("\n ".join([f"def f({parameters}):", *lines]))


def chain(length, body, **options):
    function = njit(lambda x: x)
    for _ in range(length):
        function = njit(define(f"lambda x: {body}", g=function), **options)
    return function


def recursive(body):
    function = function_of([body], "x, n=3")
    function.__globals__["f"] = compiled = njit(function)
    return compiled


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: recursive("return f((x,), n - 1) if n else 0"), "more than 64"),
        (lambda: recursive("return f((x, 1), n - 1) if n else f((x, 1.0), n)"), "more than 64"),
        (lambda: recursive("return f((x, x), n - 1) if n else 0"), "more than 100000 parts"),
        (lambda: recursive("return f([x], n - 1) if n else 0"), "nest|recursive"),
        (lambda: njit(function_of(["x = None", *["x = (x, x)"] * 40, "return 0"])), "more than 100000 parts"),
        (lambda: njit(function_of([*["x = (x,)"] * 110, "return 0"])), "more than 100 levels"),
        (lambda: njit(function_of([f"v{k} = 0" for k in range(20_001)])), "more than 20000 variables"),
        (lambda: njit(lambda x: np.zeros((1,) * 33)), "at most 32 dimensions"),
        (lambda: njit(function_of(["return np.zeros(1)[" + "None, " * 32 + "]"])), "at most 32 dimensions"),
        (lambda: chain(70, "g(x) + 1", inline="never"), "more than 64 functions"),
        (lambda: chain(110, "g(x) + 1", inline="always"), "more than 100 functions"),
    ],
)
def test_past_a_limit(make, message):
    with pytest.raises(TypingError, match=message):
        make()(1)


def test_an_argument_of_too_many_parts():
    value = 0
    for _ in range(30):
        value = (value, value)
    with pytest.raises(TypingError, match="more than 100000 parts"):
        njit(lambda x: 0)(value)


def test_many_variables_branches_and_loops():
    lines = ["v0 = x[0]"]
    for k in range(1, 40):
        lines += [f"v{k} = v{k - 1} * 0.5", f"if v{k} < {k % 3}: v{k} += 1.5"]
        lines += [f"for i in range(n): v{k // 2} += x[i]"] * (k % 4 == 0)
    lines.append("return " + " + ".join(f"v{k}" for k in range(40)))
    agree(function_of(lines, "x, n"), (np.arange(9.0), 9), (np.arange(9.0), 10))


def test_a_long_function_is_compiled_in_pieces():
    lines = ["b = a * 2", "s = 0", "for t in range(2):", " for i in range(n): s += int(a[i])"]
    lines += [f" s = (s * 3 + (n ^ {k}) + t) // 4; b[{k % 7}] += s" for k in range(1000)]
    compiled = agree(function_of([*lines, "return s, b"], "a, n"), *((np.arange(size), 5) for size in (9, 6, 4)))
    assert compiled.inspect_ir(compiled.signatures[0]).count("function") > 3


def test_an_old_iterator_is_advanced_by_a_later_loop():
    lines = ["items = iter(range(x))", *(f"v{k} = x" for k in range(80)), "s = 0", "for i in range(x - 2):"]
    agree(function_of([*lines, " s += next(items)", "return s, next(items)"]), (9,))


def on_a_thread(stack_size, work):
    before = threading.stack_size(stack_size)
    try:
        with ThreadPoolExecutor(1) as pool:
            return pool.submit(work).result()
    finally:
        threading.stack_size(before)


def test_a_small_stack_is_never_overrun():
    fused = function_of([*["x = x * 0.5 + 1"] * 150, "return x.sum()"])
    assert on_a_thread(192 << 10, lambda: njit(fused)(np.ones(4))) == fused(np.ones(4))
    with pytest.raises(TypingError, match="too little stack"):
        on_a_thread(192 << 10, lambda: chain(95, "g(x) + 1", inline="always")(1))


def long_function():
    """Its front end has run, so a call has only the passes and LLVM left to do."""
    compiled = njit(function_of([*(f"x = (x * {k} + (x >> 3)) & 0xFFFF" for k in range(400)), "return x"]))
    _core.result_type(compiled, [_core.specializations(SAMPLE)[0][1][0]])
    return compiled


SAMPLE = njit(lambda x: x)
SAMPLE(1)


def compiling(function):
    """A thread that has got as far as giving up the GIL, which nothing but compiling makes it do."""
    before = sys.getswitchinterval()
    sys.setswitchinterval(1000)
    results = []
    thread = threading.Thread(target=lambda: results.append(function(1)))
    try:
        thread.start()
        assert not results
    finally:
        sys.setswitchinterval(before)
    return thread


@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_compiling_lets_other_threads_run_and_fork():
    compiled = long_function()
    thread = compiling(compiled)
    child = multiprocessing.get_context("fork").Process(target=lambda: sys.exit(compiled(1) != compiled.py_func(1)))
    child.daemon = True
    child.start()
    child.join(60)
    thread.join()
    assert child.exitcode == 0


def executable_bytes():
    rows = [line.split() for line in Path("/proc/self/maps").read_text().splitlines()]
    ranges = [row[0].split("-") for row in rows if "x" in row[1] and len(row) == 5]
    return sum(int(end, 16) - int(start, 16) for start, end in ranges)


@pytest.mark.parametrize(
    "source",
    [
        "def f(x):\n return x + 1",
        "def f(x):\n g = f\n return g(x - 1) if x else 0",
        "def f(x):\n yield x",
        "def f(x):\n a = np.zeros(9)\n for i in range(x): a[i - 1] = i\n return a",
        "def g(x): return x\ndef h(k, x): return k(x)\ndef f(x):\n return h(g, x)",
    ],
)
def test_code_is_freed_with_its_function(source):
    def use():
        function = define(source)
        function.__globals__["f"] = compiled = njit(function)
        result = compiled(3)
        assert executable_bytes() > before and result is not None
        return weakref.ref(compiled)

    gc.collect()
    before = executable_bytes()
    watcher = use()
    gc.collect()
    assert watcher() is None and executable_bytes() == before


def test_code_is_loaded_in_one_piece_among_distant_holes():
    script = """
import mmap, numpy as np, jitney
def view(a): return np.diagonal(a)
for _ in range(3): jitney.njit(view, cache=False)(np.eye(3))
holes = [mmap.mmap(-1, mmap.PAGESIZE) for _ in range(400)]
kept = [mmap.mmap(-1, 3 << 30, mmap.MAP_PRIVATE, prot=0) for _ in range(8)]
for k in range(40):
    holes.pop(k * 3).close()
    kept.append(f := jitney.njit(view, cache=False))
    assert f(np.eye(3)).tolist() == [1, 1, 1]
    kept.append(mmap.mmap(-1, 3 << 30, mmap.MAP_PRIVATE, prot=0))
"""
    assert subprocess.run([sys.executable, "-c", script], check=False).returncode == 0
