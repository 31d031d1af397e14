"""What needs neither a GPU nor the mock."""

import math
import os
import pickle
import re
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from mock_cuda.assembler import PTXAS, TOOLKIT, assemble

import jitney
from jitney import TypingError, cuda, njit
from jitney.cuda import _devices, _libdevice
from jitney.extending import intrinsic
from jitney.llvm import ir

SOURCES = Path(__file__).parents[2] / "src"


def features(a, counts):
    tile = cuda.shared.array(32, np.float32)
    i = cuda.grid(1)
    tile[cuda.laneid] = cuda.shfl_xor_sync(cuda.activemask(), a[i], 1)
    cuda.nanosleep(cuda.syncthreads_count(i > 2))
    cuda.atomic.add(a, cuda.match_any_sync(-1, i), tile[0])
    cuda.atomic.inc(counts, 0, 5)
    print(i)


@pytest.mark.skipif(not PTXAS, reason="this needs ptxas")
@pytest.mark.parametrize("cc", [(7, 5), (8, 0), (9, 0), (12, 0)])
def test_each_architecture_assembles(cc):
    ptx, result = cuda.compile_ptx(features, "void(f8[:], u8[:])", cc=cc, max_registers=40)
    assert ".target sm_{}{}".format(*cc) in ptx and ".maxnreg 40" in ptx and result == jitney.void
    assert not assemble(ptx, "sm_{}{}".format(*cc))


def test_the_oldest_architecture_and_unknown_ones():
    assert ".target sm_70" in cuda.compile_ptx(features, "void(f8[:], u8[:])", cc=(7, 0))[0]
    assert ".target sm_90" in cuda.compile_ptx(lambda: None, (), cc=(9, 9))[0]
    with pytest.raises(ValueError, match=r"7\.0 or later, not 6\.1"):
        cuda.compile_ptx(lambda: None, (), cc=(6, 1))


def test_device_functions_have_the_convention_of_c():
    def exp(x, n):
        return x * 1j / n

    ptx, result = cuda.compile_ptx(exp, "(f8, i4)", device=True)
    assert result == jitney.complex128 and re.search(r"\.visible \.func .*\[16\]\) exp\(", ptx) and "trap" in ptx
    assert not assemble(ptx, "sm_75", "--compile-only")


def test_proven_checks_cost_nothing():
    def scale(a):
        for i in range(cuda.grid(1), len(a), cuda.gridsize(1)):
            a[i] *= 2

    ptx, _ = cuda.compile_ptx(scale, "void(f4[::1])")
    assert "exit" not in ptx and "ld.global.b32" in ptx


@njit
def countdown(n):
    return countdown(n - 1) if n else 0


def allocates(a):
    a[0] = np.sort(np.zeros(len(a)))[0]  # here


def handles(a):
    try:
        a[1] = 0  # here
    except IndexError:
        pass


def raises_a_value(a):
    raise ValueError(a[0])  # here


def formats(a):
    a[0] = len(str(a[0]))  # here


def shares_too_late(a):
    a[0] = cuda.shared.array(len(a), np.int32)[0]  # here


def bad_grid(a):
    a[0] = cuda.grid(4)  # here


def bad_atomic(a):
    cuda.atomic.xor(a, 0, 1)  # here


def prints_an_array(a):
    print(a)  # here


def returns(a):  # here
    return 1


@pytest.mark.parametrize(
    ("function", "message"),
    [
        (allocates, "cannot allocate"),
        (handles, "cannot handle exceptions"),
        (raises_a_value, "cannot call back into Python"),
        (formats, "which a kernel cannot call"),
        (shares_too_late, "must be known at compile time"),
        (bad_grid, "1, 2 and 3"),
        (bad_atomic, "takes an array of integers"),
        (prints_an_array, "cannot print array"),
        (returns, "cannot return int64"),
    ],
)
def test_what_a_device_cannot_do_is_refused_at_its_line(function, message):
    with pytest.raises(TypingError, match=f"(?s){message}.*# here"):
        cuda.compile_ptx(function, "(f8[:],)")


def test_recursion_is_refused():
    with pytest.raises(TypingError, match=r"(?s)cannot be recursive.*countdown\(n - 1\)"):
        cuda.compile_ptx(countdown, "(i8,)", device=True)


def test_intrinsics_mean_nothing_on_the_cpu():
    with pytest.raises(TypingError, match=r"cuda\.grid\(int64\) is not supported"):
        njit(lambda: cuda.grid(1))()
    with pytest.raises(RuntimeError, match="only in a kernel"):
        cuda.syncthreads()


@pytest.mark.parametrize(
    ("name", "outcome"),
    [
        ("llvm.fabs.f64", "abs.f64"),
        ("llvm.x86.flags.read.u64", "only the CPU can run"),
        ("llvm.exp.f64", "Cannot select"),
    ],
)
def test_intrinsics_of_users_compile_or_are_refused(name, outcome):
    @intrinsic
    def call(context, x):
        def generate(context, builder, signature, arguments):
            kind = (
                ir.FunctionType(ir.IntType(64), [])
                if "x86" in name
                else ir.FunctionType(ir.DoubleType(), [ir.DoubleType()])
            )
            result = builder.call(ir.Function(builder.module, kind, name), arguments[: len(kind.args)])
            return builder.bitcast(result, ir.DoubleType())

        return x(x), generate

    try:
        shown = cuda.compile_ptx(lambda x: call(x), "(f8,)", device=True)[0]
    except (ValueError, RuntimeError) as error:
        shown = str(error)
    assert outcome in shown


def test_libdevice_is_needed_only_for_its_functions(monkeypatch):
    monkeypatch.setattr(_libdevice, "find", lambda: b"")
    assert (
        "sqrt.rn.f64" in cuda.compile_ptx(lambda x: math.sqrt(x), "(f8,)", device=True, abi_info={"abi_name": "f"})[0]
    )
    with pytest.raises(ImportError, match="needs __nv_sin from NVIDIA's libdevice"):
        cuda.compile_ptx(lambda x: math.sin(x), "(f8,)", device=True)


def test_kernels_pickle():
    offset = 3
    kernel = pickle.loads(pickle.dumps(cuda.jit("void(i8[:])", max_registers=32)(lambda a: a.fill(offset))))
    assert re.search(r"(?s)\.maxnreg 32.*, 3;", kernel.inspect_asm("(i8[:],)"))


def run(source, **environment):
    done = subprocess.run([sys.executable, "-c", source], env=os.environ | environment, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return done


def test_without_a_driver():
    source = """
import sys, jitney.compat
jitney.compat.install()
from numba import cuda
assert not cuda.is_available() and not cuda.list_devices() and "numpy" not in sys.modules
kernel = cuda.jit("void(i8)")(lambda a: None)
for use in (lambda: kernel[1, 1](1), lambda: cuda.to_device([1]), cuda.stream, cuda.synchronize, lambda: cuda.gpus[0]):
    try:
        use()
    except cuda.CudaSupportError as error:
        print(error)
"""
    lines = run(source, JITNEY_CUDA_DRIVER="libabsent.so").stdout.splitlines()
    assert len(lines) == 5 and all("driver is not installed (libabsent.so" in line for line in lines)


def test_the_disk_cache_tells_constants_apart(tmp_path):
    source = """
import os, numpy as np
from jitney import config, cuda
def make(last):
    table = np.array([1, last], np.uint8)
    ptx = cuda.compile_ptx(lambda a: a.fill(table[len(a)]), "(i8[:],)")[0]
    assert f"{{1, {last}}}" in ptx
    print(len(files := list(os.scandir(config.CACHE_DIR))), end=" ")
    return {each.inode() for each in files}
assert make(7) == make(7) < make(8)
"""
    assert run(source, JITNEY_CACHE_DIR=str(tmp_path), JITNEY_CACHE_MEGABYTES="1").stdout == "1 1 2 "


@pytest.mark.skipif(not (TOOLKIT / "include/cuda.h").exists(), reason="this needs the toolkit's cuda.h")
def test_our_declarations_agree_with_nvidias_header():
    source = """
#include <cuda.h>
#include "runtime/cuda/driver.h"
using namespace jitney::runtime::cuda;
template <class T> constexpr int size = sizeof(T);
template <class T> requires std::is_scalar_v<T> constexpr int size<T*> = 100 + sizeof(T);
template <class... Theirs, class... Ours>
constexpr bool agree(CUresult (*)(Theirs...), DriverFunction<Ours...>) { return ((size<Theirs> == size<Ours>) && ...); }
#define X(name, symbol, ...) static_assert(agree(symbol, Driver().name));
JITNEY_DRIVER_FUNCTIONS(X)
#define Y(name, theirs, value) static_assert(name == theirs);
JITNEY_DRIVER_CONSTANTS(Y)
static_assert(+invalid_value == CUDA_ERROR_INVALID_VALUE && +out_of_memory == CUDA_ERROR_OUT_OF_MEMORY);
static_assert(+not_ready == CUDA_ERROR_NOT_READY);
"""
    source += "".join(f"static_assert(CU_DEVICE_ATTRIBUTE_{name} == {n});" for name, n in _devices.ATTRIBUTES.items())
    command = ["c++", "-std=c++20", "-fsyntax-only", "-w", f"-I{TOOLKIT}/include", f"-I{SOURCES}", "-xc++", "-"]
    subprocess.run(command, input=source, text=True, check=True)


@pytest.mark.skipif(
    not (TOOLKIT / "lib64/stubs/libcuda.so").exists(), reason="this needs the toolkit's stub of the driver"
)
def test_nvidias_stub_has_every_symbol():
    source = "from jitney import cuda; cuda.detect()"
    assert "cuInit failed" in run(source, JITNEY_CUDA_DRIVER=str(TOOLKIT / "lib64/stubs/libcuda.so")).stdout
