"""Run time of the array-style kernels beside the best of Numba, NumPy and Pythran, on one thread.

Pythran's modules are built with `-O3 -march=native` and xsimd, and kept in build/pythran.
"""

import os

os.environ |= {"OPENBLAS_NUM_THREADS": "1", "BENCHMARK_PACKAGE": ""}

import ast
import importlib
import inspect
import statistics
import subprocess
import sys
from pathlib import Path

import harness
import numba
import numpy as np
import race

import jitney

ELSEWHERE = "autocorrelation eliminate_by_rows gelu haversine heat_3d layer_norm periodogram softmax_rows".split()
BUILD = Path(__file__).parents[1] / "build" / "pythran"


def with_pythran(function, arguments):
    """None if Pythran refuses it."""
    name = function.__name__
    module = f"pythran_{name}"
    source = BUILD / f"{module}.py"
    if not source.exists():
        definition = ast.parse(inspect.getsource(function)).body[0]
        definition.decorator_list = []
        types = (f"{a.dtype}{'[]' * a.ndim}" if isinstance(a, np.ndarray) else type(a).__name__ for a in arguments)
        source.write_text(
            f"#pythran export {name}({', '.join(types)})\nimport numpy as np\n{ast.unparse(definition)}\n"
        )
        options = ["-O3", "-march=native", "-DUSE_XSIMD", "--config", "compiler.blas=none"]
        subprocess.run(
            [sys.executable, "-m", "pythran.run", *options, source], cwd=BUILD, capture_output=True, check=False
        )
    return getattr(importlib.import_module(module), name) if any(BUILD.glob(f"{module}.*.so")) else None


def best_time(function, arguments, expected):
    """Infinite for a wrong result."""
    first, result = race.timed(function, arguments)
    if not np.allclose(race.digest(result), expected, rtol=1e-5):
        return np.inf
    return min(first, *(race.timed(function, arguments)[0] for _ in range(1 if inspect.isfunction(function) else 7)))


def main():
    race.load_kernels()
    BUILD.mkdir(parents=True, exist_ok=True)
    sys.path.append(str(BUILD))
    ratios = []
    print(f"{'ms':22}{'NumPy':>10}{'Numba':>10}{'Pythran':>10}{'Jitney':>10}")
    for name, (family, make_arguments, function) in harness.KERNELS.items():
        if family != "arrays" and name not in ELSEWHERE:
            continue
        arguments = make_arguments(np.random.default_rng(0))
        expected = race.digest(race.timed(function, arguments)[1])
        versions = function, numba.njit(function), with_pythran(function, arguments), jitney.njit(function)
        times = [best_time(each, arguments, expected) if each else np.inf for each in versions]
        ratios.append(min(times[:-1]) / times[-1])
        print(f"{name:22}{''.join(f'{time * 1e3:10.2f}' for time in times)}{ratios[-1]:9.2f}x", flush=True)
    print(f"{len(ratios)} kernels: {statistics.geometric_mean(ratios):.2f}x (worst {min(ratios):.2f}x)")


if __name__ == "__main__":
    main()
