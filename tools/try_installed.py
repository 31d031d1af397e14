"""Checks that an installed Jitney is whole. tools/check-packages runs it outside the checkout, beside heat.py."""

import importlib.metadata
import math
import os
import runpy
import sys
from pathlib import Path

os.environ.update(JITNEY_NUM_THREADS="2", JITNEY_CACHE_DIR=os.path.abspath("cache"))

import numpy as np

import jitney
from jitney.llvm import binding


@jitney.njit
def waves(x: np.ndarray) -> np.ndarray:
    out = np.empty_like(x)
    for i in range(len(x)):
        out[i] = math.erf(x[i]) * math.cos(x[i])
    return out


@jitney.njit(parallel=True)
def threads_used(n: int) -> int:
    ids = np.empty(n, np.int64)
    for i in jitney.prange(n):
        ids[i] = jitney.get_thread_id()
    return len(np.unique(ids))


assert runpy.run_path("heat.py", run_name="__main__")["result"].sum() > 0

x = np.linspace(-3, 3, 1000)
np.testing.assert_allclose(waves(x), waves.py_func(x), rtol=1e-14)
assert "Sleef_erf" in waves.inspect_llvm(waves.signatures[0]), "no vector maths"
assert jitney.threading_layer() == "tbb"
# On a busy machine, one thread may finish a loop before the other starts.
assert any(threads_used(10**6) == 2 for _ in range(1000)), "no threads"
assert jitney.njit(lambda a: np.median(np.linalg.inv(a)))(np.eye(1)) == 1
binding.parse_assembly("define void @f() { ret void }").verify()

files = {Path(each).name for each in importlib.metadata.files("jitney") or ()}
notices = {f"{name}.txt" for name in ("llvm", "nanobind", "numpy-random", "onetbb", "sleef", "zstd")}
assert not (missing := {"LICENSE", "libsleef.so.3", "sitecustomize.py", *notices} - files), missing
print(f"Jitney works with NumPy {np.__version__} and Python {sys.version.split()[0]}, from {jitney.__path__[0]}")
