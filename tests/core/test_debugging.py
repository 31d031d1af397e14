"""Debuggers, profilers, type checkers, and running without the compiler."""

import ast
import cProfile
import ctypes
import inspect
import os
import pstats
import re
import shutil
import struct
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from agreement import agree, assert_same, define

import jitney
from jitney import cfunc, config, guvectorize, njit, stencil, vectorize

PROGRAM = """\
import ctypes, os, jitney
getppid = ctypes.CFUNCTYPE(ctypes.c_int)(("getppid", ctypes.CDLL(None)))
@jitney.njit(inline="always")
def inlined():
    return getppid() + 1
@jitney.njit(inline="never")
def middle():
    return inlined() + 1
@jitney.njit
def outer():
    return middle() + 1
print(os.getpid(), outer())
"""


@pytest.fixture
def program(tmp_path):
    (tmp_path / "program.py").write_text(PROGRAM)
    return [sys.executable, tmp_path / "program.py"]


@pytest.mark.skipif(not shutil.which("gdb"), reason="needs gdb")
def test_gdb_stops_at_a_python_line_and_shows_the_frames(program):
    steps = ["set breakpoint pending on", "break program.py:5", "run", "backtrace 3"]
    command = ["gdb", "-nx", "-batch", *(f"-ex={step}" for step in steps), "--args", *program]
    done = subprocess.run(command, env=os.environ | {"JITNEY_DEBUGINFO": "1"}, capture_output=True, text=True)
    if "ptrace" in done.stderr:
        pytest.skip("this system lets no process be traced")
    frames = [line for line in done.stdout.splitlines() if line.startswith("#")]
    for frame, name, line in zip(frames, ("inlined", "middle", "outer"), (5, 8, 11), strict=True):
        assert f" {name} ()" in frame and frame.endswith(f"program.py:{line}")


def test_perf_is_told_the_names_and_lines(program, tmp_path):
    settings = os.environ | {"JITNEY_ENABLE_PROFILING": "1", "JITDUMPDIR": str(tmp_path)}
    process = subprocess.check_output(program, env=settings, text=True).split()[0]
    names = Path(f"/tmp/perf-{process}.map")
    rows = [line.split() for line in names.read_text().splitlines()]
    names.unlink()
    spans = {name: range(int(start, 16), int(start, 16) + int(size, 16)) for start, size, name in rows}
    dump = (tmp_path / f"jit-{process}.dump").read_bytes()
    entries = re.findall(b"(.{12})\0{4}" + re.escape(bytes(program[1])), dump, re.DOTALL)
    places = [struct.unpack("QI", entry) for entry in entries]
    lines = {name: {line for address, line in places if address in span} for name, span in spans.items()}
    assert 5 in lines["python.middle"] and 11 in lines["python.outer"] - lines["python.middle"]


def test_code_with_lines_gives_the_same_results():
    recursive = define("def f(n):\n return 1 if n < 2 else n * f(n - 1)")
    recursive.__globals__["f"] = compiled = njit(recursive, debug=True)
    assert compiled(5) == 120 and "DILocation(line: 2" in compiled.inspect_llvm(compiled.signatures[0])
    agree(lambda a, n: (sum(a[i] for i in range(n)), a * 2), (np.ones(9), 9), (np.ones(9), 10), debug=True)
    assert cfunc("float64(float64)", debug=True)(lambda x: x * 2).ctypes(4.0) == 8.0
    assert vectorize(debug=True)(lambda x: x * 2)(np.ones(3)).sum() == 6


def divide(x, y):
    """Divides."""
    return x / y


def spread(row, scale, out):
    """Spreads."""
    out[0] = (row.max() - row.min()) * scale


def smooth(a, weights):
    """Smooths."""
    return a[-1, 0] * weights[0] + a[0, 1] * weights[1]


GRID = np.arange(1, 13, dtype=np.float32).reshape(3, 4)
DECORATED = {
    "njit": (njit, divide, lambda f: f(1, 2)),
    "vectorize": (vectorize, divide, lambda f: f(GRID, GRID[0] - 1)),
    "vectorize with signatures": (
        vectorize(["f4(f4, f4)", "f8(f8, f8)"]),
        divide,
        lambda f: (f(GRID, 2), f(GRID, np.arange(4)), f.reduce(GRID), f.accumulate(GRID[0]), f.outer(GRID, GRID[0])),
    ),
    "guvectorize": (guvectorize(["(f8[:], f8, f8[:])"], "(n),()->()"), spread, lambda f: f(GRID, np.ones((2, 1)))),
    "stencil": (stencil(standard_indexing="weights", cval=7), smooth, lambda f: f(GRID, np.array([0.5, 2]))),
    "cfunc": (
        cfunc("float64(float64, float64)"),
        divide,
        lambda f: ctypes.CFUNCTYPE(*[ctypes.c_double] * 3)(f.address)(1, 4),
    ),
}


@pytest.mark.parametrize("name", DECORATED)
def test_decorators_keep_the_signature_and_can_be_disabled(name, monkeypatch):
    decorate, function, use = DECORATED[name]
    compiled = decorate(function)
    with np.errstate(all="ignore"):
        wanted = use(compiled)
    assert compiled.__name__ == function.__name__ and function.__doc__ in compiled.__doc__
    # A ufunc has NumPy's parameters.
    assert isinstance(compiled, np.ufunc) or inspect.signature(compiled) == inspect.signature(function)

    monkeypatch.setattr(config, "DISABLE_JIT", 1)
    interpreted = []
    sys.setprofile(lambda frame, event, _: interpreted.append(frame.f_code))
    try:
        got = use((stencil(**decorate.keywords) if name == "stencil" else decorate)(function))
    finally:
        sys.setprofile(None)
    assert function.__code__ in interpreted
    assert_same(got, wanted)


def test_the_stub_names_all_that_is_public():
    stub = ast.parse(Path(jitney.__file__).with_suffix(".pyi").read_text())
    named = {each.asname for node in stub.body if isinstance(node, ast.ImportFrom) for each in node.names}
    assert named == {*jitney.__all__, *jitney._SUBMODULES}


@pytest.mark.skipif(sys.version_info[:2] == (3, 12), reason="3.12 does not tell whether cProfile is on")
def test_cprofile_counts_calls_under_the_name_of_the_function():
    @njit
    def divide(a, b=2, *rest):
        return a // b + len(rest)

    with cProfile.Profile() as profile:
        assert [divide(7), divide(b=7, a=7), divide(7, 1, 0, 0)] == [3, 1, 9]
        with pytest.raises(ZeroDivisionError):
            divide(1, 0)
    code = divide.py_func.__code__
    assert pstats.Stats(profile).stats[code.co_filename, code.co_firstlineno, "divide"][0] == 4


def test_the_control_flow_graph_has_the_loop():
    f = njit(lambda a: sum([x for x in a if x > 0]))
    f(np.ones(3))
    graph = f.inspect_cfg(f.signatures[0])
    assert graph.dot.startswith("digraph") and graph.dot.count("->") > 3
    assert list(f.inspect_cfg()) == f.signatures
