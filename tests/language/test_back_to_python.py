import copy
import math
import pickle
import subprocess
import sys
from fractions import Fraction

import numpy as np
import pytest
from agreement import agree, define

import jitney
from jitney import jit, njit, objmode

VECTOR = jitney.float64[:]


def test_objmode_blocks():
    def f(a, n):
        total = 0.0
        for i in range(n):
            with objmode(part="float64", b=VECTOR):
                import statistics

                part = statistics.median([float(Fraction(i, 2 - k)) for k in range(i + 1)])
                b = np.fft.fft(a).real.copy()
                a[0] += 1
            total += part + b[0]
        return total

    agree(f, (np.ones(3), 0), (np.ones(3), 2), (np.ones(3), 3))


def test_objmode_branches_errors_and_undeclared_results():
    log = []

    def f(n):
        kept = 1
        try:
            with objmode(kept="int64"):
                log.append(n)
                if n:
                    kept = int("x" if n == 2 else "7")
                ratio = Fraction(n, 4)
        except ValueError:
            return -1.0
        with objmode():
            pass
        return kept + float(ratio)

    assert [njit(f)(n) for n in range(3)] == [1.0, 7.25, -1.0] and log == [0, 1, 2]


def test_objmode_loses_no_change_to_a_container():
    @njit
    def f(change):
        rows, shared = [[1], [2]], jitney.typed.List([1])
        with objmode(size="int64"):
            shared.append(5)
            size = len(repr(rows))
            if change:
                rows[1].append(3)
        return size, shared[1]

    assert f(False) == (10, 5)
    with pytest.raises(RuntimeError, match="changed its copy of 'rows'"):
        f(True)


def test_objmode_misuse():
    @njit
    def wrong_type():
        with objmode(x="int64"):
            x = 1.5
        return x

    @njit
    def returns():
        with objmode():
            return 1

    @njit
    def breaks():
        for _ in range(2):
            with objmode():
                break

    with pytest.raises(TypeError, match="expected int64 from Python, but got float"):
        wrong_type()
    with pytest.raises(jitney.TypingError, match="cannot hold `return`"):
        returns()
    with pytest.raises(jitney.TypingError, match="cannot leave an objmode block"):
        breaks()
    with pytest.raises(jitney.TypingError, match="needs the source"):
        njit(define("def f():\n with objmode(): print()", objmode=objmode))()


def test_forceobj():
    f = jit(forceobj=True)(lambda x: Fraction(x) / 3)
    assert f("1/2") == Fraction(1, 6) == pickle.loads(pickle.dumps(f))("1/2")


def test_jit_module():
    namespace = {"__name__": "sample", "imported": define}
    exec(
        "import jitney\ndef f(x): return g(x)\ndef g(x): return 1 / x\njitney.jit_module(error_model='numpy')",
        namespace,
    )
    assert namespace["f"](0.0) == math.inf and namespace["imported"] is define


@njit
def importable(x):
    return x + 1


def test_pickling_by_name():
    assert pickle.loads(pickle.dumps(importable)) is importable is copy.deepcopy(importable)
    assert len(pickle.dumps(importable)) < 100


def test_pickling_by_value():
    step = np.arange(3)

    def even(n):
        return n == 0 or not even(n - 1)

    @njit(error_model="numpy")
    def f(n, scale=2):
        return math.floor(f(n - 1)) + step[even(n) + 1] * scale if n else 0

    declared = njit("float32(int64)")(lambda n: f(n) / 3)
    script = "import pickle, sys; d = sys.stdin.buffer.read(); f = pickle.loads(d); print(f(4), f is pickle.loads(d))"
    child = subprocess.run([sys.executable, "-c", script], input=pickle.dumps(declared), capture_output=True)
    assert child.stdout.decode().split() == [str(declared(4)), "True"], child.stderr.decode()

    load, (_, *arguments), *_ = f.__reduce__()
    with pytest.raises(pickle.UnpicklingError, match="format 99"):
        load(99, *arguments)
