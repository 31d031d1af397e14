import gc
import io
import os
import signal
import subprocess
import sys
import threading
import traceback
import weakref
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from agreement import define

import jitney
from jitney import TypingError, float32, float64, int32, int64, jit, njit, typeof, types
from jitney.extending import overload, overload_attribute, overload_method, register_jitable


def add(a, b=1):
    """Adds."""
    total = a + b
    return total


def run(source, **settings):
    return subprocess.check_output([sys.executable, "-c", source], env=os.environ | settings, text=True).strip()


def test_lazy_compilation():
    compiled = jit(add)
    assert (compiled(1), compiled(1.5, b=2), compiled(np.int64(1), 2)) == (2, 3.5, 3)
    assert compiled.signatures == [(int64, int64), (float64, int64)]
    assert (compiled.py_func, compiled.__name__, compiled.__doc__) == (add, "add", "Adds.")


@pytest.mark.parametrize(
    "signature", ["float32(int32, f8)", float32(int32, float64), ["f4(i4, f8)", "f8[:](f8[:], f8[:])"]]
)
def test_signatures_convert(signature):
    compiled = njit(signature)(add)
    assert compiled.signatures[0] == (int32, float64)
    assert compiled(2**32 + 1, 0.1) == np.float32(1.1)
    with pytest.raises(TypeError, match="No matching definition"):
        compiled(np.zeros(1), 1)


def test_array_and_optional_signatures():
    compiled = njit("(float64[:, ::1], optional(int64))")(lambda a, i: a[0, 0 if i is None else i])
    assert (compiled(np.eye(2), None), compiled(np.eye(2), 1)) == (1, 0)
    with pytest.raises(TypeError):
        compiled(np.eye(4)[::2, ::2], 1)


def test_a_signature_reports_errors_at_once_and_runs_nothing():
    with pytest.raises(TypingError):
        njit("void(int64)")(lambda x: x[0])
    with pytest.raises(NameError, match="not a type"):
        njit("print(1)")(add)


def test_typeof():
    assert typeof((1, 2.0, None)) == types.Tuple([int64, float64, types.none])
    assert typeof((1, 2)) == types.UniTuple(int64, 2)
    assert [typeof(a) for a in (np.eye(2), np.eye(2).T, np.eye(3)[:, ::2])] == [
        float64[:, ::1],
        float64[::1, :],
        float64[:, :],
    ]
    with pytest.raises(ValueError):
        typeof(object())


def test_locals():
    assert njit(locals={"total": int32})(add)(2**31, 0) == -(2**31)


@pytest.mark.parametrize(
    "options", [{"fastmaths": True}, {"error_model": "c"}, {"fastmath": {"quick"}}, {"inline": "often"}]
)
def test_bad_options(options):
    with pytest.raises((TypeError, ValueError)):
        njit(**options)(add)


def test_bad_calls():
    for args, kwargs in [((), {}), ((1, 2, 3), {}), ((1,), {"a": 1}), ((1,), {"c": 1})]:
        with pytest.raises(TypeError, match="add"):
            njit(add)(*args, **kwargs)


def test_inspection():
    compiled = njit(add)
    compiled(1.0)
    assert "fadd" in compiled.inspect_llvm(compiled.signatures[0])
    assert "add" in compiled.inspect_asm()[compiled.signatures[0]]
    compiled.inspect_types(file=(text := io.StringIO()))
    assert "total = a + b  # total: float64" in text.getvalue()


def test_typing_error_shows_the_place():
    @njit
    def größe(x):
        return "é" and x - (1, 2)

    with pytest.raises(TypingError) as caught:
        njit(lambda x: größe(x))(1.5)
    lines = str(caught.value).splitlines()
    assert "float64 and UniTuple(int64 x 2)" in lines[0] and len(lines) < 15
    assert f'"{__file__}", line {größe.py_func.__code__.co_firstlineno + 2}, in größe' in lines[1]
    assert sys.version_info < (3, 11) or lines[3].index("^") == lines[2].index("x - ")
    assert "called from" in lines[4]


@pytest.mark.parametrize("inline", ["always", "never"])
def test_traceback_has_the_users_lines(inline):
    inner = njit(inline=inline)(define("def f(a):\n\n return a[5]"))
    with pytest.raises(IndexError, match="index 5 is out of bounds for axis 0 with size 2") as caught:
        njit(define("def f(a):\n return inner(a)", inner=inner))(np.zeros(2))
    assert [frame.lineno for frame in traceback.extract_tb(caught.tb)[-2:]] == [2, 3]


@pytest.mark.parametrize(
    "body",
    ["import os", "class C: pass", "global g; g = 1", "return lambda: 1", "return undefined", "return open('x')"],
)
def test_what_cannot_be_compiled_is_a_typing_error(body):
    with pytest.raises(TypingError):
        njit(define(f"def f():\n {body}"))()


@pytest.mark.parametrize("nogil", [False, True])
@pytest.mark.parametrize("loop", ["while x != -1", "for _ in range(2**62)"])
def test_signals_interrupt_loops(loop, nogil):
    spin = njit(define(f"def f(x):\n {loop}:\n  x = (x * 31 + 7) & 0xFFFF\n return x"), nogil=nogil)
    spin.compile((int64,))
    previous = signal.signal(signal.SIGALRM, signal.default_int_handler)
    try:
        with pytest.raises(KeyboardInterrupt):
            signal.setitimer(signal.ITIMER_REAL, 0.2)
            spin(1)
    finally:
        signal.signal(signal.SIGALRM, previous)


def test_threads_compile_and_call_one_function():
    total = njit(lambda a, n: sum(a[i - 1] for i in range(n)), nogil=True)
    barrier = threading.Barrier(6)

    def work(dtype):
        barrier.wait()
        return [total(np.ones(9, dtype), 9) for _ in range(50)]

    with ThreadPoolExecutor(6) as pool:
        assert list(pool.map(work, ["i8", "f8", "i4"] * 2)) == [[9] * 50] * 6


def test_a_dropped_function_is_freed():
    compiled = njit(lambda x: x + 1)
    compiled(1)
    watcher = weakref.ref(compiled)
    del compiled
    gc.collect()
    assert watcher() is None


def test_settings_fall_back_to_numbas_names():
    source = "import jitney; print(type(jitney.njit(lambda: 1)).__name__)"
    assert run(source, NUMBA_DISABLE_JIT="1") == "function"
    assert run(source, NUMBA_DISABLE_JIT="1", JITNEY_DISABLE_JIT="0") == "Dispatcher"


def test_overloads():
    def describe(x):
        raise NotImplementedError

    @overload(describe)
    def _describe(x):
        if isinstance(x, types.IntegerLiteral):
            value = x.literal_value
            return lambda x: -value
        return (lambda x: x.ndim) if isinstance(x, types.Array) else None

    @overload_method(types.Array, "first_times")
    def _first_times(a, factor=2):
        return lambda a, factor=2: a[0] * factor

    @overload_attribute(types.Integer, "doubled")
    def _doubled(k):
        return lambda k: 2 * k

    @register_jitable(error_model="numpy")
    def inverse(x):
        return 1 / x

    assert njit(lambda a: (describe(a), describe(7), a.first_times(factor=5), len(a).doubled, inverse(0)))(
        np.ones(3)
    ) == (1, -7, 5, 6, np.inf)
    with pytest.raises(TypingError):
        njit(lambda: describe(1.5))()


def test_public_names_exist():
    assert all(getattr(jitney, name) is not None for name in jitney.__all__)


def test_python_ints_wrap_on_request():
    source = """
import math, jitney
f = jitney.njit(lambda k: (k * 0x9E3779B97F4A7C15, k + k, -k - k - k, k << 3, k ** 3, -k ^ 2**63, 2 ** -1, k // 3))
print(f(2**62 + 1))
try:
    jitney.njit(lambda n: math.factorial(n))(21)
except OverflowError:
    print("exact")
"""
    k = 2**62 + 1
    exact = k * 0x9E3779B97F4A7C15, k + k, -3 * k, k << 3, k**3, -k ^ 2**63
    wrapped = [(each + 2**63) % 2**64 - 2**63 for each in exact]
    assert run(source, JITNEY_NUMBA_SCALARS="1") == f"{(*wrapped, 0.5, k // 3)}\nexact"


def test_settings_are_read_again(monkeypatch):
    monkeypatch.setattr(jitney.config, "DEBUGINFO", 7)
    with monkeypatch.context() as changed:
        changed.setenv("NUMBA_DISABLE_JIT", "1")
        jitney.config.reload_config()
        disabled = jit(add)
    jitney.config.reload_config()
    assert disabled is add and jit(add) is not add and jitney.config.DEBUGINFO == 7


def test_isinstance_has_numbas_answers_on_request():
    source = """
import numpy as np, jitney
f = jitney.njit(lambda x: [isinstance(x, bool), isinstance(x, int), isinstance(x, (np.int64, np.float64))])
print(*("".join(str(int(k)) for k in f(x)) for x in (np.True_, np.int64(1), np.int32(1), 1, 1.0, np.float32(1))))
"""
    assert run(source) == "000 001 000 010 000 000"
    assert run(source, JITNEY_NUMBA_SCALARS="1") == "100 011 000 011 001 000"


def test_python_numbers_are_stored_as_by_astype_on_request():
    source = """
import numpy as np, jitney
@jitney.njit
def store(a, k):
    a[:] = np.nan
    a[0], a[1:] = k, -1
    return a
print(store(np.ones(3, "u1"), 300))
"""
    assert run(source, JITNEY_NUMBA_SCALARS="1") == "[ 44 255 255]"
